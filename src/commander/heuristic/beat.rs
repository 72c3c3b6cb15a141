//! The short round of a guard that was placed with no post or route: its own spot, and lookouts near that.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::actor::Stop;
use crate::commander::{CommanderView, MemberView};
use crate::sim::{Tick, settings};

/// How many directions are tried, for lookouts and for views.
const BEARINGS: u8 = 12;

settings! {
    /// The round of a guard that was placed in a turf with no routes.
    pub struct BeatTuning {
        /// How far its lookouts are from where it was placed, in metres. At 0 it stands there.
        radius: f32 = 4.0, [0, 50, "m"];
        /// How many lookouts it has, at most.
        lookouts: u32 = 4, [0, 8];
        /// About how many seconds it spends at each stop.
        wait: f32 = 3.0, [0, 600, "s"];
        /// The arc that it looks over there, in degrees.
        scan: f32 = 200.0, [0, 360, "°"];
    }
}

/// Its own spot is first. The rest, and its waits, vary with the guard and the seed.
pub(super) fn stops(view: &CommanderView, member: &MemberView) -> Vec<Stop> {
    let (layout, tuning, home) = (&view.layout, &view.tuning.beat, member.home);
    let mut random = view.seed.stream(member.id, "beat", Tick(0));
    let first = random.direction();
    let bearings = || {
        (0..BEARINGS)
            .map(|turn| Vec2::from_angle(f32::from(turn) / f32::from(BEARINGS) * TAU).rotate(first))
    };
    // The sum of the open stretches around a spot, each along its own direction, and their whole length.
    let outlook = |from: Vec3| {
        let stretches = bearings().map(|way| {
            let to = from
                + layout
                    .axes
                    .vector(way * member.senses.sight_range.min(30.0));
            way * layout
                .sight_hit(from, to, member.figure.eye_height)
                .unwrap_or(1.0)
        });
        stretches.fold((Vec2::ZERO, 0.0), |(sum, length), open| {
            (sum + open * open.length(), length + open.length())
        })
    };
    let spots = bearings().map(|way| {
        layout.slide(
            home,
            layout.axes.vector(way * tuning.radius),
            member.figure.radius + 0.2,
        )
    });
    let mut spots = Vec::from_iter(spots.map(|at| (at, outlook(at))));
    spots.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let mut stop = |at: Vec3, way: Vec3| {
        let stop = Stop::at(at)
            .waiting(tuning.wait * random.between(0.7, 1.3))
            .scanning(tuning.scan);
        Dir3::new(way).map_or(stop, |facing| stop.facing(facing))
    };
    let mut stops = vec![stop(home, member.home_facing)];
    for (at, (open, _)) in spots {
        let is_apart = stops.iter().all(|other| {
            view.distance(other.position, at)
                > (tuning.radius * 0.8 + 0.5)
                    .min(tuning.radius * 0.95)
                    .max(0.5)
        });
        if is_apart && stops.len() <= tuning.lookouts as usize {
            let outward = layout.axes.flatten(at - home).normalize_or_zero();
            stops.push(stop(at, layout.axes.lift(open + outward)));
        }
    }
    stops
}
