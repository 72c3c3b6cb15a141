//! Guard statistics from ground truth: when the player was found, and how well zones were manned.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Score;
use crate::actor::{Pose, status::awareness::Meter};
use crate::prelude::*;
use crate::sandbox::Player;
use crate::sim::{Axes, Clock, Tick};
use crate::space::Zone;

/// Seconds out of all NPCs' sight after which a stationary player counts as hidden.
const HIDDEN_AFTER: f32 = 2.0;

/// Metres within which an NPC is near the player.
const NEARBY: f32 = 15.0;

/// For how many seconds a zone has been under its garrison.
#[derive(Component, Serialize, Deserialize, Clone, Default)]
pub(crate) struct UncoveredTime(f32);

/// A guard of a squad whose Commander the scenario leaves out.
#[derive(Component, Serialize, Deserialize, Clone)]
pub(crate) struct Leaderless;

type IsGuard = Or<(With<MemberOf>, With<Leaderless>)>;

pub(crate) fn track_sightings(
    watchers: Query<&Awareness>,
    players: Query<(&StableId, &Pose), With<Player>>,
    (clock, axes): (Res<Clock>, Res<Axes>),
    mut score: ResMut<Score>,
) {
    let now = clock.since(Tick(0));
    for (&id, pose) in &players {
        let mut meters = watchers.iter().filter_map(|npc| npc.of(id));
        if meters.any(Meter::is_watched) {
            score.last_seen = now;
            score.spotted_at.get_or_insert(now);
            if score.hid_at.is_some() {
                score.found_at.get_or_insert(now);
            }
        }
        let is_hidden =
            now - score.last_seen >= HIDDEN_AFTER && pose.velocity(&axes).length() < 0.1;
        if is_hidden && score.spotted_at.is_some() && score.hid_at.is_none() {
            score.hid_at = Some(score.last_seen);
        }
    }
}

pub(crate) fn track_coverage(
    mut zones: Query<(&Zone, &Transform, &mut UncoveredTime)>,
    guards: Query<(&Transform, &Condition), IsGuard>,
    players: Query<&Transform, With<Player>>,
    clock: Res<Clock>,
    mut score: ResMut<Score>,
) {
    let standing = guards.iter();
    let standing = standing.filter(|(_, condition)| condition.is_standing());
    let within = |middle: &Transform, radius: f32| {
        let gap = |at: &Transform| at.translation.xy().distance(middle.translation.xy());
        standing.clone().filter(|(at, _)| gap(at) <= radius).count() as u32
    };
    let needed: u32 = zones.iter().map(|(zone, ..)| zone.garrison).sum();
    let are_enough = standing.clone().count() as u32 >= needed;
    for (zone, middle, mut uncovered) in &mut zones {
        if are_enough && within(middle, zone.radius) < zone.garrison {
            uncovered.0 += clock.dt();
            score.uncovered += clock.dt();
        } else {
            uncovered.0 = 0.0;
        }
        score.longest_uncovered = score.longest_uncovered.max(uncovered.0);
    }
    for player in &players {
        score.most_nearby = score.most_nearby.max(within(player, NEARBY));
    }
}
