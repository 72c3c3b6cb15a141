//! Rewards: announces each kill of an enemy once, whatever the game does with the body.

use std::collections::BTreeSet;

use bevy::ecs::{entity_disabling::Disabled, lifecycle::Discard, query::QueryData};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{
    ActorIndex, Alliances, Condition, Faction, Pose, Threat, Vitals, type_name::NpcTypeName,
};
use crate::pacing::{Challenge, Difficulty, PacingTuning};
use crate::settings::{Edits, Live};
use crate::sim::{Axes, Clock, EvenDisabled, StableId, StableIds, StateAppExt};
use crate::space::Tags;
use crate::spawning::Reward;

/// Seconds between two checks of which of the dead have gone or come back to life.
const CHECK_INTERVAL: f32 = 0.25;

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Kill {
    pub id: StableId,
    pub kind: String,
    pub threat: Threat,
    pub faction: Faction,
    pub tags: Tags,
    pub position: Vec3,
}

#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Resource, Serialize, Deserialize)]
pub(crate) struct Kills {
    /// The NPCs whose present death has been counted.
    pub counted: BTreeSet<StableId>,
    pub unannounced: Vec<Kill>,
}

impl Kills {
    fn count(&mut self, kill: Kill) {
        // A leftover of an earlier run was not killed in this one.
        if !kill.id.is_pooled() && self.counted.insert(kill.id) {
            self.unannounced.push(kill);
        }
    }
}

#[derive(QueryData)]
pub(crate) struct Victim {
    id: &'static StableId,
    condition: &'static Condition,
    vitals: &'static Vitals,
    threat: &'static Threat,
    faction: &'static Faction,
    tags: &'static Tags,
    pose: &'static Pose,
    transform: &'static Transform,
    kind: Option<&'static NpcTypeName>,
    is_disabled: Has<Disabled>,
}

impl VictimItem<'_, '_> {
    fn is_pooled(&self) -> bool {
        self.is_disabled || *self.condition == Condition::Absent
    }

    fn is_dead(&self) -> bool {
        *self.condition == Condition::Dead || (self.is_pooled() && self.vitals.health <= 0.0)
    }

    fn is_alive(&self) -> bool {
        self.condition.is_standing() && !self.is_disabled && self.vitals.health > 0.0
    }

    fn kill(&self, axes: &Axes) -> Kill {
        Kill {
            id: *self.id,
            kind: self.kind.map_or("", NpcTypeName::name).to_owned(),
            threat: *self.threat,
            faction: *self.faction,
            tags: self.tags.clone(),
            position: self
                .pose
                .position(axes)
                .unwrap_or(self.transform.translation),
        }
    }
}

/// Catches a death that no tick may see, because the game despawns, pools or reuses the NPC at once.
fn on_leaving(
    event: On<Discard, (Condition, Vitals)>,
    (npcs, axes): (Query<Victim, EvenDisabled>, Res<Axes>),
    mut commands: Commands,
) {
    let entity = event.entity;
    let Some(npc) = npcs
        .get(entity)
        .ok()
        .filter(|npc| npc.is_dead() || npc.vitals.health <= 0.0)
    else {
        return;
    };
    let (kill, was_dead) = (npc.kill(&axes), npc.is_dead());
    commands.queue(move |world: &mut World| {
        let now = world
            .get_entity(entity)
            .ok()
            .and_then(|npc| npc.get_components::<Victim>().ok());
        // One that had no health and is still here may be getting up again.
        let has_left = now.is_none_or(|now| now.is_pooled() || *now.id != kill.id);
        if was_dead || has_left {
            world.get_resource_or_init::<Kills>().count(kill);
        }
    });
}

type ChangedVictims<'w, 's> = Query<'w, 's, Victim, (Changed<Condition>, EvenDisabled)>;

pub(crate) fn announce(
    (changed, edits, disabled): (
        ChangedVictims,
        Edits<Condition>,
        Query<Victim, With<Disabled>>,
    ),
    (npcs, ids, clock): (Query<Victim, EvenDisabled>, Res<StableIds>, Res<Clock>),
    (actors, alliances, axes): (Res<ActorIndex>, Res<Alliances>, Res<Axes>),
    (difficulty, challenge, tuning): (Res<Difficulty>, Res<Challenge>, Res<Live<PacingTuning>>),
    mut kills: ResMut<Kills>,
    mut rewards: MessageWriter<Reward>,
) {
    let changed = edits.any().then(|| changed.iter()).into_iter().flatten();
    for npc in changed.chain(&disabled).filter(VictimItem::is_dead) {
        if !npc.id.is_pooled() && !kills.counted.contains(npc.id) {
            kills.count(npc.kill(&axes));
        }
    }
    let mut fallen = std::mem::take(&mut kills.unannounced);
    fallen.retain(|kill| {
        !kill.threat.is_civilian && alliances.is_enemy(kill.faction, actors.protagonists())
    });
    fallen.sort_unstable_by_key(|kill| kill.id);
    let factor = difficulty.reward(&challenge, &tuning.difficulty) * challenge.reward;
    rewards.write_batch(fallen.into_iter().map(
        |Kill {
             id,
             kind,
             threat,
             tags,
             position,
             ..
         }| Reward {
            amount: threat.cost * factor,
            npc: id,
            kind,
            threat,
            tags,
            position,
        },
    ));
    if clock.begins_period(CHECK_INTERVAL) {
        let still_dead = |id| Some(!npcs.get(ids.entity(id)?).ok()?.is_alive());
        kills.counted.retain(|&id| still_dead(id) == Some(true));
    }
}

/// Starts afresh, with no reward for the bodies that are already there.
pub(crate) fn forget_the_dead(world: &mut World) {
    let mut npcs = world.query_filtered::<Victim, EvenDisabled>();
    let counted = npcs
        .iter(world)
        .filter(VictimItem::is_dead)
        .map(|npc| *npc.id)
        .filter(|id| !id.is_pooled())
        .collect();
    world.insert_resource(Kills {
        counted,
        ..default()
    });
}

pub(crate) fn plugin(app: &mut App) {
    app.register_saved_resource::<Kills>()
        .after_reset(forget_the_dead)
        .add_output_message::<Reward>()
        .add_observer(on_leaving);
}
