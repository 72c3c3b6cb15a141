//! The true state of every actor on this tick, sorted by id and indexed by position.
//!
//! AI decisions must not read enemies from it, which would be cheating. It serves perception, pacing, spawning,
//! melee hit tests, what friends know of each other, and tools such as the watchdog.

mod nearest;
pub(super) mod update;

use bevy::prelude::*;

use super::{Alliances, Condition, Exposure, Faction};
use crate::sim::{Point, StableId};
use crate::space::{Layout, SpatialGrid};
use nearest::Group;

/// Where an actor was last put in the [`ActorIndex`]. It is out of date for one that is not there now.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct IndexRow(u32);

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
    /// Whether its enemies may not take it for one: it is disguised, hiding, or a companion.
    pub may_pass: bool,
    pub is_hiding: bool,
    pub is_civilian: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Posture {
    Standing,
    Fallen,
}

impl IndexedActor {
    /// Its position, height and radius, as the [grid](ActorIndex::grid) holds them.
    #[inline]
    fn point(&self) -> Vec4 {
        Vec4::new(
            self.at.ground.x,
            self.at.ground.y,
            self.at.height,
            self.radius,
        )
    }

    /// Whether the two are at most `margin` metres apart, with nothing solid in between.
    pub fn touches(&self, other: &Self, margin: f32, layout: &Layout) -> bool {
        self.at.distance(other.at) <= self.radius + other.radius + margin
            && !(self.is_hiding || other.is_hiding)
            // A door that is shut on an actor bars the way to it, and stops no blow.
            && !(layout.is_barred(self.at, other.at) && layout.blocks_melee(self.at, other.at))
    }

    /// Whether it is an NPC that counts as a threat to its enemies.
    #[inline]
    pub fn is_combatant(&self) -> bool {
        self.kind == ActorKind::Npc && !self.is_civilian
    }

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
    groups: Vec<Group>,
    stunned: Group,
    npcs: usize,
    /// The entity of each entry, for a test that reads little.
    entities: Vec<Entity>,
    usual_radius: f32,
    largest_radius: f32,
    /// The input of `grid`, by row.
    points: Vec<Vec4>,
    grid: SpatialGrid,
    /// The rows of those in the grid who are larger than its cells are made for.
    large: Vec<u32>,
    /// The rows of the bystanders in the grid.
    bystanders: Vec<u32>,
    /// The rows of the civilians in the grid.
    civilians: Vec<u32>,
    /// Whether an actor may have come, gone or changed its kind.
    is_stale: bool,
}

impl ActorIndex {
    /// Whether an actor is an NPC that is on its feet and against the players.
    #[inline]
    pub fn is_enemy(&self, actor: &IndexedActor, alliances: &Alliances) -> bool {
        actor.is_combatant()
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

    /// Everyone who is standing, sorted by cell, and then the protagonists unsorted. Each point is a ground
    /// position, a height and a radius. The cells suit the usual radius, and leave out the largest eighth.
    pub fn grid(&self) -> &SpatialGrid {
        &self.grid
    }

    /// The slots of those in the grid who are too large for their neighbours to find in the next cell.
    pub fn large(&self) -> impl Iterator<Item = usize> {
        self.large
            .iter()
            .filter_map(|&row| self.grid.slot(row as usize))
    }

    /// The bystanders in the grid, each with its slot.
    pub fn bystanders(&self) -> impl Iterator<Item = (usize, &IndexedActor)> {
        let rows = self.bystanders.iter().map(|&row| row as usize);
        rows.filter_map(|row| Some((self.grid.slot(row)?, &self.entries[row])))
    }

    /// An actor's slot in the grid.
    #[inline]
    pub fn slot(&self, entity: Entity, row: IndexRow) -> Option<usize> {
        let row = row.0 as usize;
        self.grid.slot(row).filter(|_| self.entities[row] == entity)
    }

    /// Who is in a slot of the grid, if it is a sorted one.
    #[inline]
    pub fn entity_in(&self, slot: usize) -> Option<Entity> {
        (slot < self.grid.len()).then(|| self.entities[self.grid.item(slot)])
    }

    /// [`Self::get`], with no search.
    #[inline]
    pub fn at_row(&self, entity: Entity, row: IndexRow) -> Option<&IndexedActor> {
        self.entries
            .get(row.0 as usize)
            .filter(|actor| actor.entity == entity)
    }

    /// Visits everyone but the protagonists who stands within `range` of a point along the ground. The order is
    /// the same in every run.
    #[inline]
    pub fn for_each_near<'a>(
        &'a self,
        at: Point,
        range: f32,
        mut visit: impl FnMut(&'a IndexedActor),
    ) {
        let visit = |slot| visit(&self.entries[self.grid.item(slot)]);
        self.grid.for_each_within(at.ground, range, visit);
    }

    /// The greatest radius of anyone in the grid, in metres.
    pub fn largest_radius(&self) -> f32 {
        self.largest_radius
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
