//! Notable decisions, as lines for the game to voice.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::CommanderTuning;
use crate::actor::{Condition, MemberOf, Reason};
use crate::brain::Brain;
use crate::knowledge::AlertChanged;
use crate::orders::{Issuer, OrderIssued};
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, Tick};

/// Seconds between sweeps for cool-downs that are over.
const TIDY_EVERY: f32 = 1.0;

settings! {
    /// How often NPCs speak up.
    pub struct BarkTuning {
        /// Seconds for which an NPC says nothing more.
        per_npc: f32 = 2.5, [0, 600, "s"];
        /// Seconds for which its squad does not say the same again. NPCs with no squad count as one.
        per_line: f32 = 10.0, [0, 600, "s"];
    }
}

/// An NPC says why it is doing something. The game picks the words, or shows the reason as it is.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Bark {
    /// Who speaks.
    pub npc: Entity,
    /// What about.
    pub reason: Reason,
}

/// Until when each NPC, and each line of each squad, is cooling down.
#[derive(Resource, Reflect, Serialize, Deserialize, Default)]
#[reflect(Resource, Serialize, Deserialize)]
pub(crate) struct BarkCooldowns {
    pub npcs: BTreeMap<StableId, Tick>,
    pub lines: BTreeMap<(Option<StableId>, Reason), Tick>,
}

fn is_notable(reason: &Reason) -> bool {
    use Reason::*;
    !matches!(
        reason,
        Unstated
            | Routine
            | NoOrders
            | Tipped
            | SquadAlerted
            | BaseAlerted
            | CalmingDown
            | Scouting
            | StayingClose
            | FollowingObjective
            | Searching
    )
}

pub(crate) fn speak(
    (mut alerts, mut orders): (MessageReader<AlertChanged>, MessageReader<OrderIssued>),
    npcs: Query<(&StableId, &Condition, Option<&MemberOf>), With<Brain>>,
    ids: Query<&StableId>,
    (clock, tuning): (Res<Clock>, Res<Live<CommanderTuning>>),
    mut hush: ResMut<BarkCooldowns>,
    mut barks: MessageWriter<Bark>,
) {
    let is_quiet = |until: &Tick| !clock.reached(*until);
    if clock.begins_period(TIDY_EVERY) {
        hush.npcs.retain(|_, until| is_quiet(until));
        hush.lines.retain(|_, until| is_quiet(until));
    }
    let noticed = alerts.read().map(|alert| (alert.who, &alert.reason));
    let decided = orders.read().filter(|issued| issued.issuer != Issuer::Game);
    let decided = decided.map(|issued| (issued.npc, &issued.order.reason));
    for (npc, reason) in noticed
        .chain(decided)
        .filter(|(_, reason)| is_notable(reason))
    {
        let Some((&id, _, squad)) = npcs
            .get(npc)
            .ok()
            .filter(|(_, condition, _)| condition.can_act())
        else {
            continue;
        };
        let line = (
            squad.and_then(|squad| ids.get(squad.0).ok()).copied(),
            reason.clone(),
        );
        if !hush.npcs.get(&id).is_some_and(is_quiet) && !hush.lines.get(&line).is_some_and(is_quiet)
        {
            hush.npcs.insert(id, clock.after(tuning.barks.per_npc));
            hush.lines.insert(line, clock.after(tuning.barks.per_line));
            barks.write(Bark {
                npc,
                reason: reason.clone(),
            });
        }
    }
}
