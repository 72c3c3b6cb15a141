//! Barks: reports notable alerts and orders for the game to voice, with cooldowns against repetition.

use std::collections::BTreeMap;

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Deserialize, Serialize};

use super::CommanderTuning;
use crate::actor::{Condition, MemberOf, Reason};
use crate::brain::Brain;
use crate::knowledge::AlertChanged;
use crate::orders::{Issuer, OrderIssued};
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, Tick};

/// Seconds between removals of expired cooldowns.
const CLEANUP_INTERVAL: f32 = 1.0;

settings! {
    /// How often NPCs speak up.
    pub struct BarkTuning {
        /// Seconds for which an NPC says nothing more.
        per_npc: f32 = 2.5, [0, 600, "s"];
        /// Seconds for which its squad does not say the same again. NPCs with no squad count as one.
        per_line: f32 = 10.0, [0, 600, "s"];
    }
}

/// A voice-line cue: why an NPC is acting. The game picks the words, or shows the reason as it is.
#[derive(Message, MapEntities, Serialize, Deserialize, Clone, Debug)]
#[non_exhaustive]
pub struct Bark {
    /// Who speaks.
    #[entities]
    pub npc: Entity,
    /// What the line is about.
    pub reason: Reason,
}

/// The tick on which the cooldown ends, for each NPC and for each line of each squad.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Default)]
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
            | Reacting
            | TakingCover
    )
}

pub(crate) fn emit_barks(
    (mut alerts, mut orders): (MessageReader<AlertChanged>, MessageReader<OrderIssued>),
    npcs: Query<(&StableId, &Condition, Option<&MemberOf>), With<Brain>>,
    ids: Query<&StableId>,
    (clock, tuning): (Res<Clock>, Res<Live<CommanderTuning>>),
    mut cooldowns: ResMut<BarkCooldowns>,
    mut barks: MessageWriter<Bark>,
) {
    let is_running = |until: &Tick| !clock.reached(*until);
    if clock.begins_period(CLEANUP_INTERVAL) {
        cooldowns.npcs.retain(|_, until| is_running(until));
        cooldowns.lines.retain(|_, until| is_running(until));
    }
    let noticed = alerts.read().map(|alert| (alert.who, &alert.reason));
    let decided = orders.read().filter(|issued| issued.issuer != Issuer::Game);
    let decided = decided.map(|issued| (issued.npc, &issued.order.reason));
    for (npc, reason) in noticed
        .chain(decided)
        .filter(|(_, reason)| is_notable(reason))
    {
        let Ok((&id, condition, squad)) = npcs.get(npc) else {
            continue;
        };
        if !condition.can_act() {
            continue;
        }
        let squad = squad.and_then(|squad| ids.get(squad.0).ok()).copied();
        let (line, reason) = ((squad, reason.clone()), reason.clone());
        let timers = [cooldowns.npcs.get(&id), cooldowns.lines.get(&line)];
        if !timers.into_iter().flatten().any(is_running) {
            let barking = &tuning.barks;
            cooldowns.npcs.insert(id, clock.after(barking.per_npc));
            cooldowns.lines.insert(line, clock.after(barking.per_line));
            barks.write(Bark { npc, reason });
        }
    }
}
