//! The truth about every actor on this tick, in the order of their ids.
//!
//! Only perception, pacing, a strike's hit test and personal space among friends may read it.

use bevy::ecs::query::QueryItem;
use bevy::prelude::*;

use super::{Condition, Exposure, Faction, Figure, Npc, Pose, Protagonist, SightPoints};
use crate::sim::{Clock, Point, StableId};
use crate::space::Tags;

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
    /// Whether it has any `Tags`, and any `SightPoints`. Few do, and looking them up is slow.
    pub is_tagged: bool,
    pub is_outlined: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Posture {
    Standing,
    Fallen,
}

impl Entry {
    /// Those that it is looked for among. A protagonist on its feet is looked for by itself.
    #[inline]
    pub fn group(&self) -> Option<(Faction, Posture)> {
        if self.condition.is_body() {
            Some((self.faction, Posture::Fallen))
        } else {
            (self.role != Role::Protagonist).then_some((self.faction, Posture::Standing))
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct Census {
    entries: Vec<Entry>,
    protagonists: Vec<Entry>,
    groups: Vec<(Faction, Posture)>,
    npcs: usize,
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

    /// Each [group](Entry::group) that has anyone in it, in order.
    pub fn groups(&self) -> &[(Faction, Posture)] {
        &self.groups
    }

    pub fn npcs(&self) -> usize {
        self.npcs
    }

    pub fn is_protagonist(&self, id: StableId) -> bool {
        self.protagonists.iter().any(|it| it.id == id)
    }

    #[inline]
    pub fn get(&self, id: StableId) -> Option<&Entry> {
        if let Some(player) = self.protagonists.iter().find(|it| it.id == id) {
            return Some(player);
        }
        // It is no further from the end than its id is from the last, and just so far if none is skipped.
        let behind = self.entries.last()?.id.get().checked_sub(id.get())?;
        let first = (self.entries.len() as u64 - 1).saturating_sub(behind);
        let rest = &self.entries[first as usize..];
        if rest[0].id == id {
            return rest.first();
        }
        let index = rest.binary_search_by_key(&id, |entry| entry.id);
        index.ok().map(|index| &rest[index])
    }
}

type Counted<'a> = (
    (Entity, &'a StableId, &'a Pose, &'a Figure),
    (&'a Exposure, &'a Faction, &'a Condition, &'a Tags),
    (Has<Protagonist>, Has<Npc>, Has<SightPoints>),
);

pub(super) fn take(
    players: Query<Counted, With<Protagonist>>,
    others: Query<Counted, Without<Protagonist>>,
    mut census: ResMut<Census>,
    mut clock: ResMut<Clock>,
) {
    let Census {
        entries,
        protagonists,
        groups,
        npcs,
    } = &mut *census;
    entries.clear();
    protagonists.clear();
    groups.clear();
    *npcs = 0;
    let mut is_sorted = true;
    let mut count = |(
        (entity, &id, pose, figure),
        (&exposure, &faction, &condition, tags),
        marks,
    ): QueryItem<Counted>| {
        if let Some(at) = pose.at.filter(|_| condition != Condition::Absent) {
            is_sorted &= entries.last().is_none_or(|last| last.id < id);
            let entry = Entry {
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
                    (true, ..) => Role::Protagonist,
                    (_, true, _) => Role::Npc,
                    _ => Role::Bystander,
                },
                is_tagged: *tags != Tags::default(),
                is_outlined: marks.2,
            };
            entries.push(entry);
            *npcs += usize::from(entry.role == Role::Npc);
            if marks.0 {
                protagonists.push(entry);
            }
            if let Some(group) = entry.group().filter(|it| !groups.contains(it)) {
                groups.push(group);
            }
        }
    };
    // Players tend to be spawned first, and then there is nothing to sort.
    players.iter().for_each(&mut count);
    others.iter().for_each(count);
    if !is_sorted {
        // Each table is mostly in order already, which only the stable sort makes use of.
        entries.sort_by_key(|entry| entry.id);
    }
    protagonists.sort_unstable_by_key(|entry| entry.id);
    groups.sort_unstable();
    clock.count_heads(entries.len());
}
