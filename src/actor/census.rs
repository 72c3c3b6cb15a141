//! The truth about every actor on this tick, in the order of their ids.
//!
//! Only perception, pacing, a strike's hit test and personal space among friends may read it.

use bevy::prelude::*;

use super::{Condition, Exposure, Faction, Figure, Npc, Pose, Protagonist};
use crate::sim::{Clock, Point, StableId, queue::CROWD};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Protagonist,
    Npc,
    Bystander,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub id: StableId,
    pub entity: Entity,
    pub at: Point,
    pub velocity: Vec2,
    pub radius: f32,
    pub seen_height: f32,
    pub exposure: Exposure,
    pub faction: Faction,
    pub condition: Condition,
    pub role: Role,
}

#[derive(Resource, Default)]
pub(crate) struct Census {
    entries: Vec<Entry>,
    protagonists: Vec<Entry>,
}

impl Census {
    /// The NPCs that are on their feet and against the players.
    pub fn enemies(&self, alliances: &super::Alliances) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|it| {
            it.role == Role::Npc
                && it.condition.is_standing()
                && alliances.is_enemy(it.faction, &self.protagonists)
        })
    }

    /// Everyone who is in the world.
    pub fn all(&self) -> &[Entry] {
        &self.entries
    }

    pub fn protagonists(&self) -> &[Entry] {
        &self.protagonists
    }

    /// The same as [`Self::get`], and quicker for ids that follow each other. `last` keeps its place.
    pub fn get_after(&self, id: StableId, last: &mut usize) -> Option<&Entry> {
        *last = match self.entries.get(*last + 1) {
            Some(next) if next.id == id => *last + 1,
            _ => self
                .entries
                .binary_search_by_key(&id, |entry| entry.id)
                .ok()?,
        };
        self.entries.get(*last)
    }

    pub fn get(&self, id: StableId) -> Option<&Entry> {
        if let Some(player) = self.protagonists.iter().find(|it| it.id == id) {
            return Some(player);
        }
        let index = self.entries.binary_search_by_key(&id, |entry| entry.id);
        index.ok().map(|index| &self.entries[index])
    }
}

type Counted<'a> = (
    (Entity, &'a StableId, &'a Pose, &'a Figure),
    (&'a Exposure, &'a Faction, &'a Condition),
    (Has<Protagonist>, Has<Npc>),
);

pub(super) fn take(actors: Query<Counted>, mut census: ResMut<Census>, mut clock: ResMut<Clock>) {
    let Census {
        entries,
        protagonists,
    } = &mut *census;
    entries.clear();
    for ((entity, &id, pose, figure), (&exposure, &faction, &condition), marks) in &actors {
        if let Some(at) = pose.at.filter(|_| condition != Condition::Absent) {
            entries.push(Entry {
                id,
                entity,
                at,
                velocity: pose.velocity,
                radius: figure.radius,
                seen_height: figure.seen_height,
                exposure,
                faction,
                condition,
                role: match marks {
                    (true, _) => Role::Protagonist,
                    (_, true) => Role::Npc,
                    _ => Role::Bystander,
                },
            });
        }
    }
    // Each table is mostly in order already, which only the stable sort makes use of.
    entries.sort_by_key(|entry| entry.id);
    clock.is_crowded = entries.len() > CROWD;
    protagonists.clear();
    protagonists.extend(entries.iter().filter(|e| e.role == Role::Protagonist));
}
