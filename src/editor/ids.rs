//! Stable ids for what a level places, which do not depend on when or in what order it loads.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::markers::{AiBase, AiLamp, AiNpc, AiObject, AiPlace, AiSpawnPoint, AiSquad, AiZone};
use crate::sim::{EvenDisabled, Hierarchy, StableId, StableIds};

/// How an editor knows an object. A marker with none goes by its `Name`.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default)]
#[non_exhaustive]
pub struct EditorId {
    /// What stays the same when the level is edited. The object's `StableId` is a hash of it.
    pub key: String,
    /// What a designer can find the object by, for messages.
    pub label: String,
}

impl EditorId {
    /// An id with this key and this label.
    pub fn new(key: impl Into<String>, label: impl Into<String>) -> Self {
        let (key, label) = (key.into(), label.into());
        Self { key, label }
    }
}

pub(super) type Identity<'a> = (Option<&'a EditorId>, Option<&'a Name>);

pub(super) fn key_of<'a>((id, name): Identity<'a>) -> &'a str {
    let key = id.map(|id| id.key.as_str());
    key.or(name.map(Name::as_str)).unwrap_or_default()
}

/// The hashes of an object's key and of its position. The second tells apart objects that share a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct IdSeed(u64, u64);

impl IdSeed {
    pub fn new(entity: Entity, identity: Identity, hierarchy: &Hierarchy) -> Self {
        // Adding zero turns -0 into 0.
        let hash = |at: Vec3| xxh3_64((at + 0.0).to_array().map(f32::to_le_bytes).as_flattened());
        // Where the game put a level tells two copies of it apart.
        let copy = hierarchy
            .above(entity)
            .last()
            .map_or(0, |(_, root)| hash(root.translation));
        Self(
            xxh3_64_with_seed(key_of(identity).as_bytes(), copy),
            hash(hierarchy.space(entity).translation()),
        )
    }
}

/// The ids of the markers that were placed as this entity's children. It outlasts them, so that a load can put them back.
#[derive(Component, Default)]
struct PlacedChildren(BTreeSet<StableId>);

/// The parent that each id was placed under, in the levels that are loaded.
pub(crate) fn placed_parents(world: &mut World) -> BTreeMap<StableId, Entity> {
    let mut parents = world.query_filtered::<(Entity, &PlacedChildren), EvenDisabled>();
    let all = parents
        .iter(world)
        .flat_map(|(parent, children)| children.0.iter().map(move |&id| (id, parent)));
    all.collect()
}

impl EntityCommand for IdSeed {
    type Out = ();

    fn apply(self, mut entity: EntityWorldMut) {
        /// The upper half of the chosen ids, which leaves small numbers to the game.
        const FIRST: u32 = 1 << 31;
        let others =
            (0..u64::MAX).map(|attempt| xxh3_64_with_seed(&attempt.to_le_bytes(), self.0 ^ self.1));
        let mut ids = [self.0]
            .into_iter()
            .chain(others)
            .map(|hash| StableId::chosen(hash as u32 | FIRST));
        if let Some(id) = ids.find(|&id| entity.resource::<StableIds>().entity(id).is_none()) {
            let parent = entity.insert(id).get::<ChildOf>().map(ChildOf::parent);
            if let Some(mut parent) =
                parent.and_then(|parent| entity.into_world_mut().get_entity_mut(parent).ok())
            {
                parent
                    .entry::<PlacedChildren>()
                    .or_default()
                    .into_mut()
                    .0
                    .insert(id);
            }
        }
    }
}

pub(super) type NeedsAnId = Or<(
    With<AiNpc>,
    With<AiSquad>,
    With<AiBase>,
    With<AiZone>,
    With<AiPlace>,
    With<AiObject>,
    With<AiLamp>,
    With<AiSpawnPoint>,
)>;

pub(super) fn choose_ids(
    markers: Query<(Entity, Identity), (NeedsAnId, Without<StableId>)>,
    hierarchy: Hierarchy,
    mut commands: Commands,
) {
    let seeds = markers
        .iter()
        .map(|(entity, identity)| (IdSeed::new(entity, identity, &hierarchy), entity));
    let mut seeds = Vec::from_iter(seeds);
    seeds.sort_unstable();
    for (seed, entity) in seeds {
        commands.entity(entity).queue_silenced(seed);
    }
}
