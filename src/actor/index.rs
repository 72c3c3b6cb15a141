//! The true state of every actor on this tick, sorted by id.
//!
//! AI decisions must not read enemies from it, which would be cheating. It serves perception, pacing, spawning,
//! melee hit tests, what friends know of each other, and tools such as the watchdog.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{
    Actor, Alliances, Condition, Exposure, Faction, Figure, Npc, Pose, Protagonist, SightPoints,
};
use crate::sim::{Clock, Point, StableId};
use crate::space::Tags;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ActorKind {
    Protagonist,
    Npc,
    Bystander,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexedActor {
    pub id: StableId,
    pub entity: Entity,
    pub at: Point,
    pub velocity: Vec2,
    pub radius: f32,
    pub seen_height: f32,
    pub exposure: Exposure,
    pub faction: Faction,
    pub condition: Condition,
    pub kind: ActorKind,
    /// Whether it has any `Tags`, and any `SightPoints`. Few do, and looking them up is slow.
    pub has_tags: bool,
    pub has_sight_points: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Posture {
    Standing,
    Fallen,
}

impl IndexedActor {
    /// The group whose spatial index holds this actor. Standing protagonists have none, and are tested directly.
    #[inline]
    pub fn group(&self) -> Option<(Faction, Posture)> {
        if self.condition.is_body() {
            Some((self.faction, Posture::Fallen))
        } else {
            (self.kind != ActorKind::Protagonist).then_some((self.faction, Posture::Standing))
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct ActorIndex {
    entries: Vec<IndexedActor>,
    protagonists: Vec<IndexedActor>,
    groups: Vec<(Faction, Posture)>,
    npcs: usize,
}

impl ActorIndex {
    /// Whether an actor is an NPC that is on its feet and against the players.
    #[inline]
    pub fn is_enemy(&self, actor: &IndexedActor, alliances: &Alliances) -> bool {
        actor.kind == ActorKind::Npc
            && actor.condition.is_standing()
            && alliances.is_enemy(actor.faction, &self.protagonists)
    }

    /// Every actor that is in the world.
    pub fn all(&self) -> &[IndexedActor] {
        &self.entries
    }

    pub fn protagonists(&self) -> &[IndexedActor] {
        &self.protagonists
    }

    /// Each [group](IndexedActor::group) that has anyone in it, in order.
    pub fn groups(&self) -> &[(Faction, Posture)] {
        &self.groups
    }

    pub fn npcs(&self) -> usize {
        self.npcs
    }

    pub fn is_protagonist(&self, id: StableId) -> bool {
        self.protagonists.iter().any(|player| player.id == id)
    }

    #[inline]
    pub fn get(&self, id: StableId) -> Option<&IndexedActor> {
        if let Some(player) = self.protagonists.iter().find(|player| player.id == id) {
            return Some(player);
        }
        // Ids are sorted and unique, so `last id - id` bounds the distance from the end. With no gaps it is exact.
        let behind = self.entries.last()?.id.get().checked_sub(id.get())?;
        let first = (self.entries.len() as u64 - 1).saturating_sub(behind);
        let rest = &self.entries[first as usize..];
        if rest[0].id == id {
            return rest.first();
        }
        rest.get(rest.binary_search_by_key(&id, |entry| entry.id).ok()?)
    }
}

#[derive(QueryData)]
pub(super) struct ActorData {
    entity: Entity,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    exposure: &'static Exposure,
    faction: &'static Faction,
    condition: &'static Condition,
    tags: &'static Tags,
    is_protagonist: Has<Protagonist>,
    is_npc: Has<Npc>,
    has_sight_points: Has<SightPoints>,
}

impl ActorIndex {
    #[inline]
    fn add(&mut self, actor: ActorDataItem) {
        let is_present = *actor.condition != Condition::Absent;
        let Some(at) = actor.pose.at.filter(|_| is_present) else {
            return;
        };
        let entry = IndexedActor {
            id: *actor.id,
            entity: actor.entity,
            at,
            velocity: actor.pose.velocity,
            radius: actor.figure.radius,
            seen_height: actor.figure.seen_height,
            exposure: *actor.exposure,
            faction: *actor.faction,
            condition: *actor.condition,
            kind: match (actor.is_protagonist, actor.is_npc) {
                (true, _) => ActorKind::Protagonist,
                (_, true) => ActorKind::Npc,
                _ => ActorKind::Bystander,
            },
            has_tags: *actor.tags != Tags::default(),
            has_sight_points: actor.has_sight_points,
        };
        self.npcs += usize::from(entry.kind == ActorKind::Npc);
        if actor.is_protagonist {
            self.protagonists.push(entry);
        }
        if let Some(group) = entry.group().filter(|group| !self.groups.contains(group)) {
            self.groups.push(group);
        }
        self.entries.push(entry);
    }
}

/// Rebuilds the index, and gives the clock the actor count, which it uses to stagger work.
pub(super) fn rebuild(
    players: Query<ActorData, With<Protagonist>>,
    others: Query<ActorData, (With<Actor>, Without<Protagonist>)>,
    mut index: ResMut<ActorIndex>,
    mut clock: ResMut<Clock>,
) {
    let mut entries = std::mem::take(&mut index.entries);
    entries.clear();
    *index = ActorIndex {
        entries,
        ..default()
    };
    let index = &mut *index;
    // Players tend to be spawned first, and then there is nothing to sort.
    (players.iter().chain(&others)).for_each(|actor| index.add(actor));
    // Each ECS table is mostly in order already, and only the stable sort exploits presorted runs.
    if !index.entries.is_sorted_by_key(|entry| entry.id) {
        index.entries.sort_by_key(|entry| entry.id);
    }
    index.protagonists.sort_unstable_by_key(|entry| entry.id);
    index.groups.sort_unstable();
    clock.set_stagger_block(index.entries.len());
}

impl Alliances {
    /// Whether a faction is hostile to any of `players`, or to `Faction::PLAYERS` if there are none.
    #[inline]
    pub(crate) fn is_enemy(&self, faction: Faction, players: &[IndexedActor]) -> bool {
        let fights = |player: &IndexedActor| self.are_hostile(faction, player.faction);
        match players {
            [] => self.are_hostile(faction, Faction::PLAYERS),
            _ => players.iter().any(fights),
        }
    }
}
