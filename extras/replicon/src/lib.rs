//! Shows the NPCs of `bevy_ai_director` on the clients of a [`bevy_replicon`] game.
//!
//! Add [`DirectorRepliconPlugin`] to the server and to the client, and mark NPCs and protagonists as `Replicated`. The
//! client needs no `DirectorPlugin`. It reads the same components and messages as a game with no network does.
//!
//! ```
//! use bevy::{prelude::*, state::app::StatesPlugin};
//! use bevy_ai_director::prelude::*;
//! use bevy_ai_director_replicon::{DirectorRepliconPlugin, ShownTick};
//! use bevy_replicon::prelude::*;
//!
//! fn animate(npcs: Query<&Attacking>, now: Res<ShownTick>) {
//!     for swing in npcs.iter().filter_map(Attacking::swing) {
//!         info!("{:?} is {} done", swing.phase, swing.progress(now.0));
//!     }
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins))
//!     .add_plugins(DirectorRepliconPlugin::default())
//!     .add_systems(Update, animate);
//! ```
//!
//! Replicon sends only a component's latest value, so a short phase can be lost. This plugin sends a log of every
//! change instead, and the client plays it back in order. The manual's page on networks has the rest.

mod mirror;
mod playback;
mod record;
mod state;
mod wire;

use std::time::Duration;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use bevy_ai_director::{brain::Rallied, commander::Bark, prelude::*, sim::Tick};
use bevy_replicon::{
    prelude::*,
    server::{server_tick::ServerTick, visibility::registry::FilterRegistry},
};

use playback::Playback;
use record::{ClientLog, Disclosure};
use wire::RecentSteps;

/// The server's tick that the AI's components now show. Give it to `Swing::progress`.
///
/// Where the AI itself runs, as on a listen server, it is the `Clock`'s tick.
#[derive(Resource, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
pub struct ShownTick(pub Tick);

/// The plugin's systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DirectorRepliconSystems {
    /// The server logs what changed after each tick of the AI, in `FixedPostUpdate` or the schedule that was named.
    /// While virtual time is paused, it runs in `PostUpdate`.
    Record,
    /// The client writes components, `Mood`, [`ShownTick`] and messages, in `PreUpdate`.
    Show,
}

/// Replicates what a client shows of the AI. Add it after `RepliconPlugins`, on both sides, and at the same place among
/// the game's own registrations.
#[derive(Clone, Debug)]
pub struct DirectorRepliconPlugin {
    schedule: InternedScheduleLabel,
    buffer: Duration,
    catch_up_limit: Duration,
    disclosure: Disclosure,
}

impl Default for DirectorRepliconPlugin {
    fn default() -> Self {
        Self {
            schedule: FixedPostUpdate.intern(),
            buffer: Duration::from_millis(60),
            catch_up_limit: Duration::from_secs(2),
            disclosure: default(),
        }
    }
}

impl DirectorRepliconPlugin {
    /// Names the AI's schedule, if that is not `FixedUpdate`.
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        let schedule = schedule.intern();
        Self { schedule, ..self }
    }

    /// Sets how much of the log a client holds back, so that a lost packet does not pause playback. About twice the time
    /// between the server's sends is enough. The default is 60 ms.
    pub fn buffer(self, buffer: Duration) -> Self {
        Self { buffer, ..self }
    }

    /// Sets how far a client may fall behind, as after an outage, before it skips the oldest changes and messages. The
    /// default is 2 s.
    pub fn catch_up_limit(self, catch_up_limit: Duration) -> Self {
        Self {
            catch_up_limit,
            ..self
        }
    }

    /// Names a visibility filter that hides only some of the game's own components.
    ///
    /// Replicon does not tell what a filter hides. So a client is told nothing of an entity to which any other filter
    /// denies it access.
    pub fn ignoring_filter<F: VisibilityFilter>(mut self) -> Self {
        self.disclosure
            .ignored_filters
            .push(FilterRegistry::get_bit::<F>);
        self
    }

    /// Sends the whole mood to a client from which actors are hidden. Use it if filters only save bandwidth.
    ///
    /// The mood tells how many enemies stand, how near the nearest is, and how hurt the players are. So by default a
    /// client that has once been denied an actor gets only the three fields that the game writes.
    pub fn always_sending_mood(mut self) -> Self {
        self.disclosure.always_sends_mood = true;
        self
    }
}

impl Plugin for DirectorRepliconPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<RepliconSharedPlugin>() {
            error!("add `RepliconPlugins` before `DirectorRepliconPlugin`; no AI is replicated");
            return;
        }
        // Independent of replication, so that a lost spawn of one entity does not hold up the log of the others.
        app.add_server_message::<RecentSteps>(Channel::Unordered)
            .make_message_independent::<RecentSteps>()
            .replicate_filtered::<StableId, With<Protagonist>>()
            .add_message::<Strike>()
            .add_message::<Shot>()
            .add_message::<Bark>()
            .add_message::<Rallied>()
            .register_type::<ShownTick>()
            .init_resource::<ShownTick>()
            .init_resource::<Mood>();

        let record = (
            record::follow_clock.run_if(in_state(ClientState::Disconnected)),
            record::record_step::<true>.run_if(in_state(ServerState::Running)),
        );
        let record = record
            .in_set(DirectorRepliconSystems::Record)
            .after(DirectorSystems::All);
        let record_in_pause = record::record_step::<false>
            .run_if(in_state(ServerState::Running))
            .run_if(|time: Res<Time<Virtual>>| time.effective_speed() == 0.0)
            .in_set(DirectorRepliconSystems::Record)
            .before(record::send_logs);
        let send = record::send_logs
            .after(ServerSystems::IncrementTick)
            .before(ServerSystems::Send)
            .run_if(resource_exists_and_changed::<ServerTick>);
        app.insert_resource(self.disclosure.clone())
            .register_required_components::<AuthorizedClient, ClientLog>()
            .add_systems(self.schedule, record)
            .add_systems(PostUpdate, (record_in_pause, send));

        let show = playback::play
            .in_set(DirectorRepliconSystems::Show)
            .after(ClientSystems::Receive)
            .run_if(in_state(ClientState::Connected));
        app.insert_resource(Playback::new(self.buffer, self.catch_up_limit))
            .add_systems(PreUpdate, show)
            .add_systems(OnExit(ClientState::Connected), playback::reset);
    }
}
