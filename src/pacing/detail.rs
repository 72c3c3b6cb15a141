//! Assigns each NPC a level of detail, from its distance to the nearest player, with hysteresis.

use bevy::prelude::*;

use super::{Challenge, PacingTuning};
use crate::actor::{ActorIndex, Detail, DetailHints, IndexedActor, Pose, ThinkRate, Vulnerability};
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, parallel};

/// Seconds between updates for an NPC that coasts. For one at rest it is twice that.
const INTERVAL_IN_CROWD: f32 = 0.25;

settings! {
    /// Where each level of [`Detail`] starts, in metres from the nearest player. The difficulty
    /// scales the first three.
    pub struct DetailTuning {
        /// Whether there are levels at all. If not, every NPC is at high detail.
        enabled: bool = true;
        /// Where medium starts.
        medium_from: f32 = 45.0, [0, 100_000, "m"];
        /// Where low starts.
        low_from: f32 = 70.0, [0, 100_000, "m"];
        /// Where culled starts.
        culled_from: f32 = 100.0, [0, 100_000, "m"];
        /// How far inside a border an NPC must come to get its finer level or its shadow back.
        hysteresis: f32 = 3.0, [0, 1000, "m"];
        /// The distance within which it casts shadows.
        shadow_range: f32 = 40.0, [0, 100_000, "m"];
        /// Whether [`DetailHints::can_be_damaged`] is false below high detail.
        spares_the_distant: bool = false;
    }
}

type DetailData<'a> = (
    &'a Pose,
    &'a Vulnerability,
    &'a mut Detail,
    &'a mut DetailHints,
    &'a StableId,
    Option<&'a ThinkRate>,
);

pub(crate) fn assign_levels(
    mut npcs: Query<DetailData>,
    clock: Res<Clock>,
    (actors, challenge, tuning): (Res<ActorIndex>, Res<Challenge>, Res<Live<PacingTuning>>),
) {
    let tuning = &tuning.detail;
    let levels = [
        (Detail::Culled, tuning.culled_from),
        (Detail::Low, tuning.low_from),
        (Detail::Medium, tuning.medium_from),
    ];
    let players = if tuning.enabled {
        actors.protagonists()
    } else {
        &[]
    };
    let [cadence, at_rest] = [1.0, 2.0].map(|slower| clock.every(INTERVAL_IN_CROWD * slower));
    parallel::scan(
        &mut npcs,
        move |&mut (.., &id, rate)| match rate {
            None | Some(ThinkRate::EveryTick) => true,
            Some(ThinkRate::Regular | ThinkRate::ByDetail) => cadence.is_due(id),
            Some(ThinkRate::Asleep | ThinkRate::Down) => at_rest.is_due(id),
        },
        |(pose, vulnerability, mut detail, mut hints, ..)| {
            let distance = |player: &IndexedActor| Some(player.at.distance(pose.at?));
            let nearest = players.iter().filter_map(distance).reduce(f32::min);
            let is_beyond = |border: f32, was: bool| {
                nearest.is_some_and(|gap| gap > border - if was { tuning.hysteresis } else { 0.0 })
            };
            let mut beyond = levels.iter().filter(|(level, from)| {
                is_beyond(from * challenge.grade.detail_range, *detail >= *level)
            });
            let level = beyond.next().map_or(Detail::High, |(level, _)| *level);
            detail.set_if_neq(level);
            hints.set_if_neq(DetailHints {
                casts_shadows: !is_beyond(tuning.shadow_range, !hints.casts_shadows),
                can_be_damaged: level == Detail::High
                    || !tuning.spares_the_distant
                    || *vulnerability == Vulnerability::Always,
            });
        },
    );
}
