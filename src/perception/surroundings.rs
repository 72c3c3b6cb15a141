//! Who is near an observer, nearest first, from indexes that are built only when asked for.

use std::sync::OnceLock;

use bevy::prelude::*;

use crate::actor::{Census, Entry, Faction, Role};
use crate::sim::Point;
use crate::space::Scatter;

/// Which actors an index holds. Protagonists on their feet are in none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Posture {
    Standing,
    Fallen,
}

pub(super) struct Surroundings<'a> {
    census: &'a Census,
    groups: Vec<((Faction, Posture), OnceLock<Scatter>)>,
}

fn group_of(actor: &Entry) -> Option<(Faction, Posture)> {
    if actor.condition.is_body() {
        Some((actor.faction, Posture::Fallen))
    } else {
        (actor.role != Role::Protagonist).then_some((actor.faction, Posture::Standing))
    }
}

impl<'a> Surroundings<'a> {
    pub fn new(census: &'a Census) -> Self {
        let mut groups: Vec<(_, OnceLock<Scatter>)> = Vec::new();
        for group in census.all().iter().filter_map(group_of) {
            if groups.iter().all(|(known, _)| *known != group) {
                groups.push((group, OnceLock::new()));
            }
        }
        Self { census, groups }
    }

    /// For each faction that is `wanted`, its actors within `reach` of `at`, nearest first.
    pub fn near(
        &self,
        at: Point,
        reach: f32,
        posture: Posture,
        wanted: impl Fn(Faction) -> bool,
    ) -> impl Iterator<Item = impl Iterator<Item = &'a Entry>> {
        let all = self.census.all();
        let groups = self.groups.iter();
        let groups = groups.filter(move |((faction, of), _)| *of == posture && wanted(*faction));
        groups.map(move |(group, scatter)| {
            let scatter = scatter.get_or_init(|| {
                let own = (0..)
                    .zip(all)
                    .filter(|(_, actor)| group_of(actor) == Some(*group));
                Scatter::new(own.map(|(index, actor)| (actor.at, index)).collect())
            });
            scatter
                .outward(at, reach)
                .map(move |index| &all[index as usize])
        })
    }
}
