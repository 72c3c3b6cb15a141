//! Generates a beat, the short patrol of a guard with no post or route: its home and nearby lookouts.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::actor::Stop;
use crate::commander::{CommanderView, MemberView};
use crate::settings::settings;
use crate::sim::Tick;

/// How many directions are sampled, both for lookout positions and for the view from each.
const BEARINGS: u8 = 12;

/// A guard within this many metres of a doorway is standing in it, so does not watch it.
const TOO_NEAR: f32 = 1.5;

/// What a near doorway straight ahead adds to a lookout's worth. An open view all round is worth 12.
const DOORWAY_WORTH: f32 = 10.0;

/// A spot that a guard may look out from.
struct Lookout {
    position: Vec3,
    facing: Vec2,
    worth: f32,
    watches_a_doorway: bool,
}

settings! {
    /// The round of a guard that was placed in a turf with no routes.
    pub struct BeatTuning {
        /// How far its lookouts are from where it was placed, in metres. At 0 it stands there.
        radius: f32 = 3.0, [0, 50, "m"];
        /// How many lookouts it has, at most.
        lookouts: u32 = 2, [0, 8];
        /// About how many seconds it spends at each stop.
        wait: f32 = 3.0, [0, 600, "s"];
        /// The arc that it looks over there, in degrees.
        scan: f32 = 200.0, [0, 360, "°"];
        /// About how many seconds it spends at a lookout from which it watches a doorway.
        doorway_wait: f32 = 8.0, [0, 600, "s"];
        /// The arc that it looks over there, in degrees.
        doorway_scan: f32 = 90.0, [0, 360, "°"];
    }
}

/// The stops of a guard's beat, home first. The other stops and the waits vary with the guard and the seed.
pub(crate) fn stops(view: &CommanderView, member: &MemberView) -> Vec<Stop> {
    let (layout, tuning, home) = (&view.layout, &view.tuning.beat, member.home);
    let mut random = view.seed.stream(member.id, "beat", Tick(0));
    let first = random.direction();
    let bearings = || {
        (0..BEARINGS)
            .map(|turn| Vec2::from_angle(f32::from(turn) / f32::from(BEARINGS) * TAU).rotate(first))
    };
    let range = member.senses.sight_range.min(30.0);
    let (eye_height, field_of_view) = (member.figure.eye_height, member.senses.field_of_view);
    let lookout = |position: Vec3| {
        (view.budget.spent).add(usize::from(BEARINGS) * 3 / 2 * layout.steps_per_ray());
        let stretches = bearings().map(|way| {
            let to = position + layout.axes.vector(way * range);
            way * layout.sight_hit(position, to, eye_height).unwrap_or(1.0)
        });
        let (open, openness) = stretches.fold((Vec2::ZERO, 0.0), |(sum, length), stretch| {
            (sum + stretch * stretch.length(), length + stretch.length())
        });
        let doorways = view.turf.doorways().iter().filter(|&&doorway| {
            (TOO_NEAR..range).contains(&view.distance(position, doorway))
                && layout.can_see(position, doorway, eye_height)
        });
        let doorways =
            Vec::from_iter(doorways.map(|&doorway| layout.axes.ground(doorway - position)));
        let watch = bearings()
            .map(|way| (way, doorway_score(way, &doorways, field_of_view, range)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .filter(|&(_, worth)| worth > 0.0);
        let outward = layout.axes.flatten(position - home).normalize_or_zero();
        let (facing, worth) = watch.unwrap_or((open + outward, 0.0));
        Lookout {
            position,
            facing,
            worth: openness + worth * DOORWAY_WORTH,
            watches_a_doorway: watch.is_some(),
        }
    };
    let spot = |way| {
        let step = layout.axes.vector(way * tuning.radius);
        layout.slide_with_margin(home, step, member.figure.radius, 0.2)
    };
    let mut lookouts = Vec::from_iter(bearings().map(spot).map(lookout));
    lookouts.sort_by(|a, b| b.worth.total_cmp(&a.worth));

    let mut stop = |at: Vec3, way: Vec3, (wait, scan): (f32, f32)| {
        let wait = wait * random.between(0.7, 1.3);
        let stop = Stop::at(at).waiting(wait).scanning(scan);
        Dir3::new(way).map_or(stop, |facing| stop.facing(facing))
    };
    let mut stops = vec![stop(home, member.home_facing, (tuning.wait, tuning.scan))];
    let least_gap = (tuning.radius * 0.8 + 0.5)
        .min(tuning.radius * 0.95)
        .max(0.5);
    for lookout in lookouts {
        let is_apart = stops
            .iter()
            .all(|other| view.distance(other.position, lookout.position) > least_gap);
        if is_apart && stops.len() <= tuning.lookouts as usize {
            let pause = match lookout.watches_a_doorway {
                true => (tuning.doorway_wait, tuning.doorway_scan),
                false => (tuning.wait, tuning.scan),
            };
            let facing = layout.axes.lift(lookout.facing);
            stops.push(stop(lookout.position, facing, pause));
        }
    }
    stops
}

/// Scores how well a guard facing `way` sees doorways, each given as an offset in metres. Near and
/// central doorways score higher.
fn doorway_score(way: Vec2, doorways: &[Vec2], field_of_view: f32, range: f32) -> f32 {
    let worth = |&doorway: &Vec2| {
        let off_centre = way.angle_to(doorway).abs().to_degrees() / field_of_view;
        (off_centre < 0.5).then(|| (1.3 - off_centre) * (1.2 - doorway.length() / range))
    };
    doorways.iter().filter_map(worth).sum()
}
