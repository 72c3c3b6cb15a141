//! The usual way of carrying out each of the eight orders.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{
    AttackKind, BrainView, Intent, Notes, Progress, Travel, approach, carry_out::expected_position,
    tokens::Turn,
};
use crate::orders::{Failure, Gait, Task};
use crate::perception::{Meter, Subject};
use crate::sim::{Point, StableId};
use crate::space::STOREY;

/// How near counts as on a spot, in metres.
const ON_THE_SPOT: f32 = 0.15;

/// How near counts as at a place, in metres.
const THEREABOUTS: f32 = 0.8;

/// Seconds out of sight after which an enemy's last known position may be found empty.
const SLIPPED_AWAY: f32 = 0.5;

pub(super) fn step(view: &BrainView, notes: &mut Notes) -> Progress {
    let gait = view.order.gait;
    match view.order.task {
        Task::Move { to } => match view.travel {
            Travel::Arrived => Progress::DONE,
            _ => go(view, Intent::go(to, ON_THE_SPOT, gait)),
        },
        Task::Attack { target, from } => attack(view, notes, target, from),
        Task::Flee { from, distance } => flee(view, notes, from, distance),
        Task::Interact { target } => interact(view, target),
        Task::Hold { at, toward } => {
            let spot = at.unwrap_or_else(|| *notes.spot.get_or_insert(view.position));
            let mut intent = Intent::go(spot, ON_THE_SPOT, gait);
            intent.face = toward.filter(|_| view.travel != Travel::Going);
            go(view, intent)
        }
        Task::Patrol { ref route } => patrol(view, notes, route),
        Task::Investigate { at } => investigate(view, notes, at),
        Task::Follow { offset, .. } => follow(view, offset),
    }
}

/// Goes on with an intent, unless the way is blocked.
fn go(view: &BrainView, intent: Intent) -> Progress {
    match view.travel {
        Travel::Blocked(why) => Progress::failed(why),
        _ => intent.into(),
    }
}

fn attack(view: &BrainView, notes: &mut Notes, target: StableId, from: Option<Vec3>) -> Progress {
    if view.contacts.about(Subject::Body(target)).is_some() {
        return Progress::DONE;
    }
    let Some(contact) = view.contacts.about(Subject::Actor(target)) else {
        return Progress::failed(Failure::LostTarget);
    };
    let there = expected_position(contact, view.clock);
    if let Some(spot) = retreat(view, notes, there) {
        return Intent::go(spot, THEREABOUTS, Gait::Run).into();
    }
    let meter = view.awareness.of(target);
    let (in_sight, gait) = (meter.is_some_and(Meter::is_in_sight), view.order.gait);
    let stand = Intent::default().facing(there).attacking(target);
    if let Some(spot) = from {
        let going = Intent::go(spot, ON_THE_SPOT, gait).attacking(target);
        let looks = in_sight || view.travel != Travel::Going;
        return go(view, if looks { going.facing(there) } else { going });
    }
    let unseen = !in_sight && view.clock.since(contact.tick) > SLIPPED_AWAY;
    let reach = match view.approach.charges {
        true => view.attacks.ranges().reduce(f32::min).unwrap_or(0.0),
        false => view.attacks.reach(),
    };
    if !view.locomotion.can_move() {
        let gone = unseen && view.clock.since(contact.tick) > view.tuning.look_around;
        return if gone {
            Progress::failed(Failure::LostTarget)
        } else {
            stand.into()
        };
    }
    let distance = view.distance_to(there);
    if let Some(wanted) = approach::stand_off(view)
        .or(approach::ring(view))
        .filter(|_| in_sight)
    {
        // It goes on until it is at the distance, and then lets the gap change a little.
        let slack = if view.travel == Travel::Idle {
            0.8
        } else {
            0.2
        };
        if distance <= wanted + slack {
            let step = (distance < wanted - slack)
                .then(|| approach::back_off(view, there))
                .flatten();
            return step
                .map_or(stand, |step| step.facing(there).attacking(target))
                .into();
        }
        return Intent::go(there, THEREABOUTS, gait)
            .facing(there)
            .attacking(target)
            .into();
    }
    if reach == 0.0 && approach::stand_off(view).is_none() {
        return Progress::failed(Failure::Unable);
    }
    // Once stopped it lets the gap open a little, so that it does not start and stop all the time.
    let shoots =
        !view.approach.charges && view.attacks.iter().any(|it| it.kind == AttackKind::Ranged);
    let factor = if shoots {
        approach::range_factor(view)
    } else {
        1.0
    };
    let closing = (view.tuning.closing_range * factor).min(1.0);
    let share = if view.travel == Travel::Idle {
        closing.midpoint(1.0)
    } else {
        closing
    };
    if in_sight && distance <= reach * share {
        return stand.into();
    }
    let within = if reach > 0.0 {
        THEREABOUTS.min(reach * closing)
    } else {
        THEREABOUTS
    };
    let chase = match in_sight {
        true => approach::close_in(view, notes, (contact, there), within),
        false => Intent::go(there, within, gait),
    };
    let chase = chase.attacking(target);
    match view.travel {
        Travel::Arrived if unseen => Progress::failed(Failure::LostTarget),
        Travel::Blocked(why) if unseen => Progress::failed(why),
        // With a turn in hand it faces its enemy, or the attack could not start.
        Travel::Going
            if !in_sight || (distance > reach * 2.0 && !matches!(view.turn, Turn::Granted(_))) =>
        {
            chase.into()
        }
        _ => chase.facing(there).into(),
    }
}

/// Where a wounded NPC is breaking off to, while retreat is forced.
fn retreat(view: &BrainView, notes: &mut Notes, enemy: Vec3) -> Option<Vec3> {
    let tuning = view.tuning;
    let wounded = view.vitals.share() < tuning.wounded_below;
    if !view.knobs.force_retreat || !wounded || !view.locomotion.can_move() {
        return None;
    }
    let cycle = tuning.retreat_time + tuning.retreat_rest;
    let elapsed = notes.since.map(|since| view.clock.since(since));
    if elapsed.is_none_or(|elapsed| elapsed >= cycle) {
        notes.since = Some(view.clock.tick());
        let distance = view.distance_to(enemy) + view.locomotion.run * tuning.retreat_time;
        notes.spot = refuge(view, enemy, distance);
    } else if elapsed >= Some(tuning.retreat_time) {
        notes.spot = None;
    }
    notes.spot
}

/// A reachable spot that is further from a danger, and as near to `distance` from it as can be.
fn refuge(view: &BrainView, danger: Vec3, distance: f32) -> Option<Vec3> {
    const BEARINGS: [f32; 9] = [0.0, 0.08, -0.08, 0.16, -0.16, 0.25, -0.25, 0.33, -0.33];
    let axes = view.layout.axes;
    let gap = view.distance_to(danger);
    let away = axes
        .ground(view.position - danger)
        .normalize_or(-axes.flatten(view.facing));
    let spots = [1.0, 0.5, 0.2].into_iter().flat_map(|share| {
        let run = (distance - gap) * share + THEREABOUTS * 2.0;
        BEARINGS.map(|turn| {
            view.position + axes.vector(Vec2::from_angle(turn * TAU).rotate(away) * run)
        })
    });
    spots
        .filter(|&spot| axes.distance(spot, danger) > gap + THEREABOUTS * 1.5)
        .find(|&spot| {
            view.layout
                .is_reachable(view.position, spot, view.figure.radius)
        })
}

fn flee(view: &BrainView, notes: &mut Notes, danger: Vec3, distance: f32) -> Progress {
    if view.distance_to(danger) >= distance {
        return Progress::DONE;
    }
    if notes.spot.is_none() || view.travel == Travel::Arrived {
        notes.count = notes.count.saturating_add(1);
        notes.spot = refuge(view, danger, distance);
    }
    // In a crush it can arrive again and again without getting anywhere.
    const MOST_LEGS: u32 = 32;
    match notes.spot.filter(|_| notes.count <= MOST_LEGS) {
        Some(spot) => go(view, Intent::go(spot, THEREABOUTS, view.order.gait)),
        None => Progress::failed(Failure::Cornered),
    }
}

fn interact(view: &BrainView, target: StableId) -> Progress {
    let Some((there, _)) = view.landmark else {
        return Progress::failed(Failure::Missing);
    };
    let axes = view.layout.axes;
    let range = view.tuning.interact_range + view.figure.radius;
    // A panel is on a wall, or a little inside one.
    let toward = (there - view.position).normalize_or_zero() * axes.units_per_metre();
    let in_front = there - toward * view.figure.radius.min(view.distance_to(there));
    let (at, eye) = (axes.point(view.position), view.figure.eye_height);
    let in_reach = axes.ground(there - view.position).length() <= range
        && (-STOREY / 2.0..eye + 0.6).contains(&(axes.point(there).height - at.height))
        && view.layout.sees(
            at.raised(eye),
            Point::new(axes.ground(in_front), at.height + eye),
        );
    if in_reach {
        let mut intent = Intent::default().facing(there);
        intent.interact = Some(target);
        intent.into()
    } else if view.travel == Travel::Arrived {
        Progress::failed(Failure::Unable)
    } else {
        go(view, Intent::go(there, ON_THE_SPOT, view.order.gait))
    }
}

fn patrol(view: &BrainView, notes: &mut Notes, route: &[Vec3]) -> Progress {
    let stop = |notes: &Notes| {
        route
            .get(notes.stage as usize % route.len().max(1))
            .copied()
    };
    match (view.travel, notes.since) {
        (_, Some(since)) if view.clock.since(since) < view.tuning.patrol_pause => {
            return Intent::default().into();
        }
        (_, Some(_)) => (notes.since, notes.stage) = (None, notes.stage.wrapping_add(1)),
        (Travel::Arrived, _) => {
            (notes.since, notes.count) = (Some(view.clock.tick()), 0);
            return Intent::default().into();
        }
        (Travel::Blocked(why), _) => {
            (notes.count, notes.stage) =
                (notes.count.saturating_add(1), notes.stage.wrapping_add(1));
            if notes.count as usize >= route.len() {
                return Progress::failed(why);
            }
        }
        _ => {}
    }
    match stop(notes) {
        Some(stop) => Intent::go(stop, THEREABOUTS / 2.0, view.order.gait).into(),
        None => Progress::failed(Failure::Invalid),
    }
}

fn investigate(view: &BrainView, notes: &mut Notes, at: Vec3) -> Progress {
    let fixed = !view.locomotion.can_move();
    if notes.since.is_none() && (view.travel == Travel::Arrived || fixed) {
        (notes.since, notes.spot) = (Some(view.clock.tick()), Some(view.facing));
    }
    let Some((since, ahead)) = notes.since.zip(notes.spot) else {
        return go(view, Intent::go(at, THEREABOUTS, view.order.gait));
    };
    let share = view.clock.since(since) / view.tuning.look_around;
    if share < 1.0 {
        let axes = view.layout.axes;
        let way = Vec2::from_angle(share * TAU).rotate(axes.flatten(ahead));
        let look = if fixed {
            at
        } else {
            view.position + axes.vector(way)
        };
        Intent::default().facing(look).into()
    } else {
        Progress::DONE
    }
}

fn follow(view: &BrainView, offset: Vec2) -> Progress {
    /// Metres behind at which a follower breaks into a run.
    const LAGGING: f32 = 3.0;
    let Some((leader, heading)) = view.landmark else {
        return Progress::failed(Failure::Missing);
    };
    let axes = view.layout.axes;
    let ahead = axes.flatten(heading);
    let step = axes.vector(ahead * offset.y + axes.right_of(ahead) * offset.x);
    let spot = view.layout.slide(leader, step, view.figure.radius);
    let gait = if view.distance_to(spot) > LAGGING {
        Gait::Run
    } else {
        view.order.gait
    };
    let mut intent = Intent::go(spot, THEREABOUTS, gait);
    if view.travel == Travel::Arrived {
        intent.face = Some(view.position + heading);
    }
    go(view, intent)
}
