//! Shields and rallies: the buffs that specialists give themselves and their friends.

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Deserialize, Serialize};

use crate::actor::{ActorIndex, Alliances, DueList, Thinks};
use crate::settings::settings;
use crate::sim::{Clock, StableId, Tick};

/// The frontal shield of an NPC that has a `Specialty`. The crate writes it, only on change, and the game applies it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub struct Shield(pub(crate) Option<f32>);

impl Shield {
    /// Its whole width in degrees, while it is up.
    pub fn arc(&self) -> Option<f32> {
        self.0
    }

    /// Whether it stops a blow or a shot that is travelling this way, given the way the NPC faces.
    pub fn stops(&self, facing: Vec3, travelling: Vec3) -> bool {
        let cosine = -facing.normalize().dot(travelling.normalize());
        self.0
            .is_some_and(|arc| cosine >= ops::cos(arc.to_radians() / 2.0))
    }
}

settings! {
    /// Strengthens the friends around an NPC for a while. Rallies do not stack.
    pub struct Rally {
        /// How far it reaches, in metres.
        radius: f32 = 12.0, [0, 10_000, "m"];
        /// Multiplies their speed.
        speed: f32 = 1.25, [0, 100, "×"];
        /// Multiplies their damage.
        damage: f32 = 1.5, [0, 1000, "×"];
        /// How long it lasts, in seconds.
        lasts: f32 = 5.0, [0, 3600, "s"];
    }
}

/// An NPC has rallied its friends.
#[derive(Message, MapEntities, Serialize, Deserialize, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rallied {
    /// The NPC that started the rally.
    #[entities]
    pub npc: Entity,
    /// The rally's radius, strength and duration.
    pub rally: Rally,
}

/// The speed and damage buffs that other NPCs have given this NPC. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct Effects {
    /// Multiplies its speed.
    pub speed: f32,
    /// Multiplies its damage.
    pub damage: f32,
    /// When they wear off, if there are any.
    pub until: Option<Tick>,
}

impl Default for Effects {
    fn default() -> Self {
        Self {
            speed: 1.0,
            damage: 1.0,
            until: None,
        }
    }
}

pub(crate) fn apply_rallies(
    mut rallies: MessageReader<Rallied>,
    (mut npcs, ids): (Query<&mut Effects, Thinks>, Query<&StableId>),
    (actors, alliances, clock): (Res<ActorIndex>, Res<Alliances>, Res<Clock>),
    mut due: ResMut<DueList>,
) {
    due.for_each_busy(&mut npcs, |mut effects| {
        if effects.until.is_some_and(|tick| clock.reached(tick)) {
            *effects = default();
        }
    });
    // In reverse, so that the first rally to reach an NPC is the one that it keeps.
    for &Rallied { npc, rally } in Vec::from_iter(rallies.read()).into_iter().rev() {
        let Some(leader) = ids.get(npc).ok().and_then(|&id| actors.get(id)) else {
            continue;
        };
        actors.for_each_near(leader.at, rally.radius + 0.01, |friend| {
            if friend.entity != npc
                && friend.at.distance(leader.at) <= rally.radius
                && !alliances.are_hostile(friend.faction, leader.faction)
                && let Ok(mut effects) = npcs.get_mut(friend.entity)
            {
                (effects.speed, effects.damage) = (rally.speed, rally.damage);
                effects.until = Some(clock.after(rally.lasts));
                due.wake(friend.entity);
            }
        });
    }
}
