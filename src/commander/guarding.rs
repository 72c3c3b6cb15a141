//! Builds the orders to guard a post or patrol a route, for both instinct and the heuristic Commander.

use bevy::prelude::*;

use crate::actor::{Pause, Scan, Station, Stop};
use crate::orders::{Order, Task};
use crate::sim::Point;
use crate::space::Layout;

/// A guard within this many metres of a stop, or of the segment between two stops, counts as on it.
const ON_ROUTE_WITHIN: f32 = 1.5;
/// Two positions within this many metres are the same place.
const SAME_PLACE: f32 = 0.1;
/// The distance from a guard to the point that it is told to watch, in metres.
const WATCH_DISTANCE: f32 = 8.0;

/// The order to stand at a position, facing along a unit vector.
pub(crate) fn post(at: Vec3, facing: Vec3, scan: Option<Scan>, layout: &Layout) -> Order {
    let toward = at + facing * WATCH_DISTANCE * layout.axes.units_per_metre();
    let order = scan.map_or(Order::hold_at(at, Some(toward)), |scan| {
        Order::scan_from(at, toward, scan)
    });
    order.or_closest()
}

/// The order to patrol a loop. It starts at the nearest stop, or at the next if the guard is already past that.
pub(crate) fn route(stops: &[Stop], from: Vec3, layout: &Layout) -> Order {
    let at = layout.axes.point(from);
    let point = |index: usize| layout.axes.point(stops[index % stops.len()].position);
    // Penalise a stop behind a wall, because the walk to it is longer than the straight line.
    let gap = |to: Point| at.distance(to) * if layout.is_barred(at, to) { 3.0 } else { 1.0 };
    let nearest = (0..stops.len())
        .min_by_key(|&index| gap(point(index)).to_bits())
        .unwrap_or(0);
    let is_on_the_way_on = || {
        let (start, end) = (Vec3::from(point(nearest)), Vec3::from(point(nearest + 1)));
        let along = (Vec3::from(at) - start).dot((end - start).normalize_or_zero());
        along > ON_ROUTE_WITHIN
            && start.move_towards(end, along).distance(at.into()) < ON_ROUTE_WITHIN
    };
    let first = nearest + usize::from(!stops.is_empty() && is_on_the_way_on());
    Order::patrol_stops(stops.iter().copied().cycle().skip(first).take(stops.len())).or_closest()
}

/// The order to guard a [`Station`]. A post with no facing uses `usual_facing`.
pub(crate) fn station(
    station: &Station,
    scan: Option<Scan>,
    (from, usual_facing): (Vec3, Vec3),
    layout: &Layout,
) -> Order {
    let [Stop { position, pause }] = station.stops[..] else {
        return route(&station.stops, from, layout);
    };
    let period = pause.wait.unwrap_or(Scan::default().period);
    let period = period.clamp(0.5, 3600.0);
    let own = (pause.scan > 0.0).then(|| Scan::new(pause.scan.min(360.0), period));
    let facing = pause.facing.map_or(usual_facing, |facing| *facing);
    post(position, facing, own.or(scan), layout)
}

/// Whether two orders guard the same post or patrol the same loop, whichever stop they start at.
pub(crate) fn is_the_same(one: &Order, other: &Order, layout: &Layout) -> bool {
    let is_at = |a: Vec3, b: Vec3| layout.axes.distance(a, b) < SAME_PLACE;
    match (&one.task, &other.task) {
        (
            &Task::Hold {
                at: Some(a),
                toward: Some(ahead),
                scan,
            },
            &Task::Hold {
                at: Some(b),
                toward: Some(other_ahead),
                scan: other_scan,
            },
        ) => {
            is_at(a, b)
                && layout.axes.distance(ahead, other_ahead) < WATCH_DISTANCE / 10.0
                && scan == other_scan
        }
        (
            Task::Patrol { route, pauses },
            Task::Patrol {
                route: other_route,
                pauses: other_pauses,
            },
        ) => {
            let pause = |all: &[Pause], index: usize| all.get(index).copied().unwrap_or_default();
            let is_turned_by = |by: usize| {
                (0..route.len()).all(|own| {
                    let other = (own + by) % route.len();
                    is_at(route[own], other_route[other])
                        && pause(pauses, own) == pause(other_pauses, other)
                })
            };
            route.len() == other_route.len() && (0..route.len()).any(is_turned_by)
        }
        (one, other) => one == other,
    }
}
