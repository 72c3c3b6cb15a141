//! The nearest actors of one faction or condition, from a grid for each group that is built on first use.

use std::sync::OnceLock;

use super::{ActorIndex, IndexedActor, Posture};
use crate::actor::Faction;
use crate::sim::Point;
use crate::space::NearestIndex;

/// Actors that are searched together. A grid of everyone would make a search pass over all the friends in between.
#[derive(Default)]
pub(super) struct Group {
    pub key: Option<(Faction, Posture)>,
    pub rows: Vec<u32>,
    pub index: OnceLock<NearestIndex>,
}

impl ActorIndex {
    /// How many NPCs of the factions that are `wanted` are on their feet, civilians aside.
    pub fn standing_npcs(&self, wanted: impl Fn(Faction) -> bool) -> usize {
        let is_wanted = |(faction, posture)| posture == Posture::Standing && wanted(faction);
        let groups = self
            .groups
            .iter()
            .filter(|group| group.key.is_some_and(is_wanted));
        let bystanders = self.bystanders().filter(|(_, actor)| wanted(actor.faction));
        let civilians = self.civilians.iter();
        let civilians = civilians.filter(|&&row| wanted(self.entries[row as usize].faction));
        groups.map(|group| group.rows.len()).sum::<usize>() - bystanders.count() - civilians.count()
    }

    /// Metres to the nearest standing actor that passes `filter`, protagonists aside.
    pub fn distance_to_nearest(
        &self,
        at: Point,
        filter: impl Fn(&IndexedActor) -> bool,
    ) -> Option<f32> {
        [4.0, 16.0, 64.0, f32::INFINITY]
            .into_iter()
            .find_map(|range| {
                let mut least = f32::INFINITY;
                self.for_each_near(at, range, |actor| {
                    let metres = actor.at.distance(at);
                    if metres < least && filter(actor) {
                        least = metres;
                    }
                });
                (least < range).then_some(least)
            })
    }

    /// The `most` nearest stunned actors that pass `filter`, within a range of a point.
    pub fn nearest_stunned(
        &self,
        within: (Point, f32),
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = &IndexedActor> {
        let stunned = Some(&self.stunned).filter(|group| !group.rows.is_empty());
        (stunned.into_iter()).flat_map(move |group| self.nearest(group, within, most, filter))
    }

    /// For each faction that is `wanted`, its `most` nearest actors that pass `filter`, nearest first.
    pub fn nearest_by_faction(
        &self,
        within: (Point, f32),
        posture: Posture,
        wanted: impl Fn(Faction) -> bool,
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = impl Iterator<Item = &IndexedActor>> {
        let is_wanted = move |(faction, of)| of == posture && wanted(faction);
        let groups = self
            .groups
            .iter()
            .filter(move |group| group.key.is_some_and(&is_wanted));
        groups.map(move |group| self.nearest(group, within, most, filter))
    }

    fn nearest<'a>(
        &'a self,
        group: &'a Group,
        within: (Point, f32),
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = &'a IndexedActor> {
        let actor = move |row: u32| &self.entries[row as usize];
        let points = || group.rows.iter().map(|&row| (actor(row).at, row)).collect();
        let index = group.index.get_or_init(|| NearestIndex::new(points()));
        index
            .nearest(within, most, move |row| filter(actor(row)))
            .map(actor)
    }
}
