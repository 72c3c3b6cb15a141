//! Who is near an observer, nearest first, from indexes that are built only when asked for.

use std::sync::OnceLock;

use bevy::prelude::*;

use crate::actor::{ActorIndex, Condition, Faction, IndexedActor, Posture};
use crate::sim::Point;
use crate::space::NearestIndex;

pub(crate) struct Surroundings<'a> {
    census: &'a ActorIndex,
    groups: Vec<((Faction, Posture), OnceLock<NearestIndex>)>,
    stunned: OnceLock<Option<NearestIndex>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(census: &'a ActorIndex) -> Self {
        let groups = census.groups().iter();
        let groups = groups.map(|&group| (group, OnceLock::new())).collect();
        Self {
            census,
            groups,
            stunned: default(),
        }
    }

    /// The `most` nearest stunned actors within `reach` of `at` that `count`.
    pub fn nearest_stunned(
        &self,
        (at, reach): (Point, f32),
        most: usize,
        counts: impl Fn(&IndexedActor) -> bool + Copy,
    ) -> impl Iterator<Item = &'a IndexedActor> {
        let all = self.census.all();
        let scatter = self.stunned.get_or_init(|| {
            let stunned = (0..)
                .zip(all)
                .filter(|(_, actor)| actor.condition == Condition::Stunned);
            let stunned = Vec::from_iter(stunned.map(|(index, actor)| (actor.at, index)));
            (!stunned.is_empty()).then(|| NearestIndex::new(stunned))
        });
        scatter
            .iter()
            .flat_map(move |scatter| {
                scatter.nearest((at, reach), most, move |index| counts(&all[index as usize]))
            })
            .map(move |index| &all[index as usize])
    }

    /// For each faction that is `wanted`, the `most` nearest of its actors within `reach` of `at` that
    /// `count`, nearest first.
    pub fn near(
        &self,
        (at, reach): (Point, f32),
        (posture, wanted): (Posture, impl Fn(Faction) -> bool),
        (most, counts): (usize, impl Fn(&IndexedActor) -> bool + Copy),
    ) -> impl Iterator<Item = impl Iterator<Item = &'a IndexedActor>> {
        let all = self.census.all();
        let groups = self.groups.iter();
        let groups = groups.filter(move |((faction, of), _)| *of == posture && wanted(*faction));
        groups.map(move |(group, scatter)| {
            let scatter = scatter.get_or_init(|| {
                let own = (0..)
                    .zip(all)
                    .filter(|(_, actor)| actor.group() == Some(*group));
                NearestIndex::new(own.map(|(index, actor)| (actor.at, index)).collect())
            });
            scatter
                .nearest((at, reach), most, move |index| counts(&all[index as usize]))
                .map(move |index| &all[index as usize])
        })
    }
}
