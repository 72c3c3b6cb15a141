//! A quick save: the game's own half, beside the AI's.

#[cfg(feature = "lab")]
pub(crate) mod file;

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;

use super::{
    Bot, Bullet, Controls, Goal, InScenario, Loadout, Player, Scenario, Score,
    ground::Ground,
    player::loadout::Triggers,
    rules::{
        combat::{Blows, Expires},
        wounds::Thaws,
    },
    score::guards::{Leaderless, Uncovered},
    setup::clear,
};
use crate::actor::{Modifiers, Threat, Vulnerability};
use crate::brain::{Approach, Dodge, Specialty};
use crate::config::npc_type::NpcTypeName;
use crate::pacing::{Difficulty, IntensityCurve, Wager};
use crate::perception::Daylight;
use crate::prelude::*;
use crate::save::{ActorRole, Restored, SaveError, Snapshot};
use crate::space::{Place, Tags, Zone};

/// The new entity for each of the old ones.
pub(super) struct Successors(pub BTreeMap<Entity, Entity>);

impl EntityMapper for Successors {
    fn get_mapped(&mut self, old: Entity) -> Entity {
        self.0.get(&old).copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, old: Entity, new: Entity) {
        self.0.insert(old, new);
    }
}

/// Puts a copy of a component or a resource into a world.
type Keepsake = Box<dyn Fn(&mut World, &mut Successors) + Send + Sync>;

/// A run of the sandbox at one moment, kept in memory.
pub struct Checkpoint {
    /// The AI's half.
    pub snapshot: Snapshot,
    entities: Vec<(Entity, Option<StableId>)>,
    copies: Vec<Keepsake>,
}

fn component<C: Component + Clone>(
    world: &World,
    entities: &[(Entity, Option<StableId>)],
) -> Keepsake {
    let all: Vec<_> = entities
        .iter()
        .filter_map(|&(entity, _)| Some((entity, world.get::<C>(entity)?.clone())))
        .collect();
    Box::new(move |world, successors| {
        for (old, mut component) in all.iter().cloned() {
            C::map_entities(&mut component, successors);
            world
                .entity_mut(successors.get_mapped(old))
                .insert(component);
        }
    })
}

fn resource<R: Resource + Clone>(world: &World) -> Keepsake {
    let copy = world.get_resource::<R>().cloned();
    Box::new(move |world, _| copy.iter().for_each(|it| world.insert_resource(it.clone())))
}

impl Checkpoint {
    /// The run that a world is in the middle of.
    pub fn take(world: &mut World) -> Result<Self, SaveError> {
        let mut all = world.query_filtered::<(Entity, Option<&StableId>), With<InScenario>>();
        let entities: Vec<_> = all
            .iter(world)
            .map(|(entity, id)| (entity, id.copied()))
            .collect();
        macro_rules! copies {
            ([$($resource:ty),*], [$($component:ty),*]) => {
                vec![$(resource::<$resource>(world),)* $(component::<$component>(world, &entities),)*]
            };
        }
        #[rustfmt::skip]
        let copies = copies!(
            [Scenario, Ground, Score, Blows, Triggers, SpawnPlan, IntensityCurve, Difficulty, Wager,
             Tuning, Knobs, Daylight, NpcTypes],
            [Transform, Name, Player, Controls, Loadout, Bot, Bullet, Projectile, Expires, Thaws, Goal,
             Uncovered, Leaderless, TileGrid, Obstacle, Place, Zone, Turf, Brain, NpcTypeName, Vitals,
             Condition, Faction, Exposure, Modifiers, Tags, Figure, Senses, Locomotion, Approach,
             Attacks, Dodge, Specialty, Threat, Vulnerability, crate::space::AreaCosts]
        );
        Ok(Self {
            snapshot: Snapshot::take(world)?,
            entities,
            copies,
        })
    }

    /// Clears away any run that a world has, and goes on with this one in new entities. Commanders
    /// and Directors are the heuristic ones.
    pub fn load(&self, world: &mut World) -> Result<Restored, SaveError> {
        self.snapshot.check(world)?;
        clear(world);
        let roles: BTreeMap<_, _> = self
            .snapshot
            .actors()
            .iter()
            .map(|it| (it.id, it.role))
            .collect();
        let mut successors = Successors(default());
        for &(old, id) in &self.entities {
            let mut new = world.spawn(InScenario);
            if let Some(id) = id {
                new.insert(id);
            }
            match id.and_then(|id| roles.get(&id)) {
                Some(ActorRole::Commander) => _ = new.insert(Commander::default()),
                Some(ActorRole::Director) => _ = new.insert(Director::default()),
                _ => {}
            }
            successors.set_mapped(old, new.id());
        }
        for copy in &self.copies {
            copy(world, &mut successors);
        }
        self.snapshot.restore(world)
    }
}
