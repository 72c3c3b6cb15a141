//! In-memory quick save: copies of the sandbox's components, beside the AI's snapshot.

#[cfg(feature = "lab")]
pub(crate) mod file;

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;

use super::{
    Bot, Controls, Goal, InScenario, Item, Loadout, Player, Scenario, Score, Teammate,
    ground::WalkableArea,
    player::loadout::TriggerCounts,
    rules::combat::{Bullet, Expires, HitQueue},
    rules::damage::SlowedUntil,
    score::guards::{Leaderless, UncoveredTime},
    setup::clear,
};
use crate::actor::{Disguise, Modifiers, Threat, Vulnerability};
use crate::behaviour::{Behaviour, Behaviours};
use crate::brain::{Approach, Dodge, SmartObject, Specialty};
use crate::config::npc_type::NpcTypeName;
use crate::pacing::{Difficulty, IntensityCurve, Wager};
use crate::perception::Daylight;
use crate::prelude::*;
use crate::rollback::RollbackAppExt;
use crate::save::{ActorRole, Restored, SaveError, Snapshot};
use crate::space::{Area, AreaCosts, AreaRules, Lamp, Place, Tags, Zone};

/// The new entity for each of the old ones.
pub(super) struct EntityRemap(pub BTreeMap<Entity, Entity>);

impl EntityMapper for EntityRemap {
    fn get_mapped(&mut self, old: Entity) -> Entity {
        self.0.get(&old).copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, old: Entity, new: Entity) {
        self.0.insert(old, new);
    }
}

/// Puts a copy of a component or a resource into a world.
type Restorer = Box<dyn Fn(&mut World, &mut EntityRemap) + Send + Sync>;

/// A run of the sandbox at one moment, kept in memory.
pub struct Checkpoint {
    /// The AI's state.
    pub snapshot: Snapshot,
    entities: Vec<(Entity, Option<StableId>)>,
    copies: Vec<Restorer>,
}

fn component<C: Component + Clone>(world: &World, entities: &[Entity]) -> Restorer {
    let copy = |&entity: &Entity| Some((entity, world.get::<C>(entity)?.clone()));
    let all = Vec::from_iter(entities.iter().filter_map(copy));
    Box::new(move |world, remap| {
        for (old, mut component) in all.iter().cloned() {
            C::map_entities(&mut component, remap);
            let new = remap.get_mapped(old);
            world.entity_mut(new).insert(component);
        }
    })
}

fn resource<R: Resource + Clone>(world: &World) -> Restorer {
    let copy = world.get_resource::<R>().cloned();
    Box::new(move |world, _| {
        if let Some(copy) = &copy {
            world.insert_resource(copy.clone());
        }
    })
}

impl Checkpoint {
    /// Captures the world's current run.
    pub fn take(world: &mut World) -> Result<Self, SaveError> {
        let mut all = world.query_filtered::<(Entity, Option<&StableId>), With<InScenario>>();
        let entities = Vec::from_iter(all.iter(world).map(|(entity, id)| (entity, id.copied())));
        let owners = Vec::from_iter(entities.iter().map(|&(entity, _)| entity));
        macro_rules! copies {
            ([$($resource:ty),*], [$($component:ty),*]) => {
                vec![$(resource::<$resource>(world),)* $(component::<$component>(world, &owners),)*]
            };
        }
        #[rustfmt::skip]
        let copies = copies!(
            [Scenario, WalkableArea, Score, HitQueue, TriggerCounts, SpawnPlan, IntensityCurve, Difficulty, Wager,
             Tuning, Knobs, Daylight, NpcTypes, Behaviours, AreaRules],
            [Transform, Name, Player, Controls, Loadout, Bot, Bullet, Projectile, Expires, SlowedUntil, Goal,
             UncoveredTime, Leaderless, TileGrid, Obstacle, Place, Zone, Turf, Brain, NpcTypeName, Vitals,
             Condition, Faction, Exposure, Modifiers, Tags, Figure, Senses, Locomotion, Approach,
             Attacks, Dodge, Specialty, Threat, Vulnerability, AreaCosts, Area, Item, Teammate, Lamp, SmartObject,
             Behaviour, Disguise, PlayerView]
        );
        Ok(Self {
            snapshot: Snapshot::take(world)?,
            entities,
            copies,
        })
    }

    /// Replaces the world's current run with this checkpoint, in new entities. Commanders
    /// and Directors get the default heuristic policies.
    pub fn load(&self, world: &mut World) -> Result<Restored, SaveError> {
        self.snapshot.check(world)?;
        clear(world);
        let actors = self.snapshot.actors();
        let roles = BTreeMap::from_iter(actors.iter().map(|actor| (actor.id, actor.role)));
        let mut remap = EntityRemap(default());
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
            remap.set_mapped(old, new.id());
        }
        for copy in &self.copies {
            copy(world, &mut remap);
        }
        self.snapshot.restore(world)
    }
}

/// Adds the sandbox's own state to each [`MemorySnapshot`](crate::rollback::MemorySnapshot).
pub(super) fn roll_back_the_game(app: &mut App) {
    app.roll_back_resource::<Scenario>()
        .roll_back_resource::<WalkableArea>()
        .roll_back_resource::<Score>()
        .roll_back_resource::<HitQueue>()
        .roll_back_resource::<TriggerCounts>()
        .roll_back_component::<InScenario>()
        .roll_back_component::<Player>()
        .roll_back_component::<Teammate>()
        .roll_back_component::<Controls>()
        .roll_back_component::<Loadout>()
        .roll_back_component::<Bot>()
        .roll_back_component::<Bullet>()
        .roll_back_component::<Expires>()
        .roll_back_component::<SlowedUntil>()
        .roll_back_component::<Goal>()
        .roll_back_component::<Item>()
        .roll_back_component::<UncoveredTime>()
        .roll_back_component::<Leaderless>();
}
