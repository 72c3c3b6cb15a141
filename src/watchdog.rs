//! The watchdog: detects idle NPCs, repeated orders and waves that cannot end, and says why.
//!
//! It watches any game, and changes nothing in a run. The workbench and `lab run` add it.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::{prelude::*, watchdog::{Alarm, WatchdogPlugin}};
//! fn fail_the_test(mut alarms: MessageReader<Alarm>) {
//!     if let Some(alarm) = alarms.read().next() {
//!         panic!("{alarm}");
//!     }
//! }
//!
//! App::new().add_plugins((DirectorPlugin::default(), WatchdogPlugin)).add_systems(Update, fail_the_test);
//! ```

mod idling;
mod repeats;
mod waves;

use std::{collections::VecDeque, fmt};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::Serialize;

use crate::sim::{Clock, DirectorSystems, RequiredAppExt, StableId, Tick, TickSchedule};

/// The most alarms that are kept.
const MOST_KEPT: usize = 256;
/// The most alarms that are logged.
const MOST_LOGGED: u64 = 20;

/// Adds the [`Watchdog`]. Add it after [`DirectorPlugin`](crate::DirectorPlugin).
#[derive(Clone, Copy, Debug, Default)]
pub struct WatchdogPlugin;

impl Plugin for WatchdogPlugin {
    /// Not unique, because the workbench and the lab also add this plugin.
    fn is_unique(&self) -> bool {
        false
    }

    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<Messages<Alarm>>() {
            return;
        }
        let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
            error!("`WatchdogPlugin` does nothing unless it is added after `DirectorPlugin`");
            return;
        };
        let systems = (reset_on_jump, idling::watch, repeats::watch, waves::watch).chain();
        let set = WatchdogSystems.after(DirectorSystems::Execution);
        app.keep_resource::<Watchdog>()
            .init_resource::<Trackers>()
            .add_message::<Alarm>()
            .add_systems(schedule, systems.in_set(WatchdogSystems))
            .configure_sets(schedule, set.in_set(DirectorSystems::All));
    }
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WatchdogSystems;

/// What the watchdog has found in this run.
#[derive(Resource, Clone, Debug)]
pub struct Watchdog {
    /// Seconds for which an NPC may do nothing about an enemy. A wave is given three times as long.
    pub patience: f32,
    alarms: VecDeque<Alarm>,
    count: u64,
}

impl Default for Watchdog {
    fn default() -> Self {
        Self {
            patience: 10.0,
            alarms: default(),
            count: 0,
        }
    }
}

impl Watchdog {
    /// The last 256 alarms, oldest first.
    pub fn alarms(&self) -> impl DoubleEndedIterator<Item = &Alarm> {
        self.alarms.iter()
    }

    /// How many alarms have been raised in this run.
    pub fn count(&self) -> u64 {
        self.count
    }
}

/// Behaviour that a player would see as a bug. It is raised once, however long the behaviour lasts.
#[derive(Message, Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alarm {
    /// When it was found.
    pub tick: Tick,
    /// What a player would see.
    pub symptom: Symptom,
    /// The NPC concerned, or `None` for an alarm about a wave.
    pub npc: Option<StableId>,
    /// Why, in plain words.
    pub cause: String,
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.npc {
            Some(npc) => write!(f, "{npc} {}: {}", self.symptom, self.cause),
            None => write!(f, "{}: {}", self.symptom, self.cause),
        }
    }
}

/// What an [`Alarm`] is about.
#[derive(thiserror::Error, Serialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Symptom {
    /// An NPC knows of an enemy, but does not approach, attack, wait for an attack token, hide or guard.
    #[error("does nothing about an enemy")]
    Idle,
    /// An NPC is given one order over and over.
    #[error("is given one order over and over")]
    RepeatedOrder,
    /// A wave cannot end.
    #[error("a wave cannot end")]
    EndlessWave,
}

#[derive(Resource, Default)]
struct Trackers {
    steps: u64,
    idling: idling::Tracker,
    repeats: repeats::Tracker,
    waves: waves::Tracker,
}

/// Clears everything when a load or a reset makes the clock jump.
fn reset_on_jump(
    clock: Res<Clock>,
    mut trackers: ResMut<Trackers>,
    mut watchdog: ResMut<Watchdog>,
) {
    if trackers.steps.wrapping_add(1) != clock.steps() {
        *trackers = default();
        (watchdog.alarms, watchdog.count) = default();
    }
    trackers.steps = clock.steps();
}

#[derive(SystemParam)]
struct AlarmWriter<'w> {
    watchdog: ResMut<'w, Watchdog>,
    messages: MessageWriter<'w, Alarm>,
    clock: Res<'w, Clock>,
}

impl AlarmWriter<'_> {
    fn raise(&mut self, symptom: Symptom, npc: Option<StableId>, cause: String) {
        let alarm = Alarm {
            tick: self.clock.tick(),
            symptom,
            npc,
            cause,
        };
        let Watchdog { alarms, count, .. } = &mut *self.watchdog;
        *count += 1;
        if *count <= MOST_LOGGED {
            warn!("watchdog: {alarm}");
        }
        if alarms.len() == MOST_KEPT {
            alarms.pop_front();
        }
        alarms.push_back(alarm.clone());
        self.messages.write(alarm);
    }
}
