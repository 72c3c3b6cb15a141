//! The truth about every actor on this tick, in the order of their ids.
//!
//! Only perception, pacing, a strike's hit test and personal space among friends may read it.

use bevy::ecs::query::QueryItem;
use bevy::prelude::*;

use super::{Actor, Condition, Exposure, Faction, Figure, Npc, Pose, Protagonist, SightPoints};
use crate::sim::{Clock, Point, StableId, spread};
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
    /// Holds a place while the census is taken.
    fn absent() -> Self {
        Self {
            id: default(),
            entity: Entity::PLACEHOLDER,
            at: default(),
            velocity: Vec2::ZERO,
            radius: 0.0,
            seen_height: 0.0,
            exposure: default(),
            faction: default(),
            condition: Condition::Absent,
            role: Role::Bystander,
            is_tagged: false,
            is_outlined: false,
        }
    }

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
    /// Whether an actor is an NPC that is on its feet and against the players.
    #[inline]
    pub fn is_enemy(&self, actor: &Entry, alliances: &super::Alliances) -> bool {
        actor.role == Role::Npc
            && actor.condition.is_standing()
            && alliances.is_enemy(actor.faction, &self.protagonists)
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

/// What a part of the census adds up to.
#[derive(Default)]
struct Tally {
    protagonists: Vec<Entry>,
    groups: Vec<(Faction, Posture)>,
    npcs: usize,
    absent: usize,
    /// The first id and the last.
    span: Option<(StableId, StableId)>,
    is_unsorted: bool,
}

impl Tally {
    #[inline]
    fn count(&mut self, actor: QueryItem<Counted>) -> Entry {
        let ((entity, &id, pose, figure), (&exposure, &faction, &condition, tags), marks) = actor;
        let first = self.span.map_or(id, |(first, last)| {
            self.is_unsorted |= id < last;
            first
        });
        self.span = Some((first, id));
        let Some(at) = pose.at.filter(|_| condition != Condition::Absent) else {
            self.absent += 1;
            return Entry::absent();
        };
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
        self.npcs += usize::from(entry.role == Role::Npc);
        if marks.0 {
            self.protagonists.push(entry);
        }
        if let Some(group) = entry.group().filter(|it| !self.groups.contains(it)) {
            self.groups.push(group);
        }
        entry
    }
}

pub(super) fn take(
    players: Query<Counted, With<Protagonist>>,
    others: Query<Counted, (With<Actor>, Without<Protagonist>)>,
    mut census: ResMut<Census>,
    mut clock: ResMut<Clock>,
) {
    let mut entries = std::mem::take(&mut census.entries);
    entries.resize(players.iter().len() + others.iter().len(), Entry::absent());
    // Players tend to be spawned first, and then there is nothing to sort.
    let (first, rest) = entries.split_at_mut(players.iter().len());
    let count = |tally: &mut Tally, _, actor: QueryItem<Counted>| tally.count(actor);
    let mut tallies = spread::list(&players, (first, spread::COPIED), count);
    tallies.extend(spread::list(&others, (rest, spread::COPIED), count));

    if tallies.iter().any(|it| it.absent > 0) {
        entries.retain(|it| it.condition != Condition::Absent);
    }
    let ends = tallies.iter().filter_map(|it| it.span);
    if tallies.iter().any(|it| it.is_unsorted) || !ends.flat_map(<[_; 2]>::from).is_sorted() {
        // Each table is mostly in order already, which only the stable sort makes use of.
        entries.sort_by_key(|entry| entry.id);
    }
    clock.count_heads(entries.len());
    *census = Census {
        entries,
        ..default()
    };
    for tally in tallies {
        census.npcs += tally.npcs;
        census.protagonists.extend(tally.protagonists);
        census.groups.extend(tally.groups);
    }
    census.protagonists.sort_unstable_by_key(|entry| entry.id);
    census.groups.sort_unstable();
    census.groups.dedup();
}
