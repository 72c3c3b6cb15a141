//! Nearest-neighbour queries over actors, from spatial indexes that are built on first use.

use std::sync::OnceLock;

use crate::actor::{ActorIndex, Condition, Faction, IndexedActor, Posture};
use crate::sim::Point;
use crate::space::NearestIndex;

pub(super) struct NearbyActors<'a> {
    all: &'a [IndexedActor],
    groups: Vec<((Faction, Posture), OnceLock<NearestIndex>)>,
    stunned: OnceLock<Option<NearestIndex>>,
}

impl<'a> NearbyActors<'a> {
    pub fn new(actors: &'a ActorIndex) -> Self {
        let groups = actors.groups().iter();
        Self {
            all: actors.all(),
            groups: groups.map(|&group| (group, OnceLock::new())).collect(),
            stunned: OnceLock::new(),
        }
    }

    /// The `most` nearest stunned actors that pass `filter`, within a range of a point.
    pub fn stunned(
        &self,
        within: (Point, f32),
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = &'a IndexedActor> {
        let index = self.stunned.get_or_init(|| {
            let stunned = self.positions(|actor| actor.condition == Condition::Stunned);
            (!stunned.is_empty()).then(|| NearestIndex::new(stunned))
        });
        index
            .iter()
            .flat_map(move |index| self.nearest(index, within, most, filter))
    }

    /// For each faction that is `wanted`, its `most` nearest actors that pass `filter`, nearest first.
    pub fn by_faction(
        &self,
        within: (Point, f32),
        posture: Posture,
        wanted: impl Fn(Faction) -> bool,
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = impl Iterator<Item = &'a IndexedActor>> {
        let groups = self.groups.iter();
        let groups = groups.filter(move |((faction, of), _)| *of == posture && wanted(*faction));
        groups.map(move |(group, index)| {
            let build = || NearestIndex::new(self.positions(|actor| actor.group() == Some(*group)));
            self.nearest(index.get_or_init(build), within, most, filter)
        })
    }

    /// The position of each actor that passes `filter`, and its index in `all`.
    fn positions(&self, filter: impl Fn(&IndexedActor) -> bool) -> Vec<(Point, u32)> {
        let chosen = (0..).zip(self.all).filter(|(_, actor)| filter(actor));
        chosen.map(|(place, actor)| (actor.at, place)).collect()
    }

    fn nearest(
        &self,
        index: &NearestIndex,
        within: (Point, f32),
        most: usize,
        filter: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = &'a IndexedActor> {
        let all = self.all;
        let places = index.nearest(within, most, move |place| filter(&all[place as usize]));
        places.map(move |place| &all[place as usize])
    }
}
