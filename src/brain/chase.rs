//! The usual way of carrying out an Attack order.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{
    AttackKind, BrainView, Intent, Notes, Progress, Travel, approach,
    carry_out::expected_position,
    tasks::{ON_THE_SPOT, THEREABOUTS, go, refuge},
    tokens::Turn,
};
use crate::orders::{Failure, Gait};
use crate::perception::{Meter, Subject};
use crate::sim::StableId;

/// Seconds out of sight after which an enemy's last known position may be found empty.
const SLIPPED_AWAY: f32 = 0.5;

/// The stage of one that is running out of a corner.
const BREAKING_OUT: u32 = 1;

pub(super) fn attack(
    view: &BrainView,
    notes: &mut Notes,
    target: StableId,
    from: Option<Vec3>,
) -> Progress {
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
        let going = view.going_to(spot, ON_THE_SPOT).attacking(target);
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
    if let Some(step) = make_room(view, notes, there) {
        return step.facing(there).attacking(target).into();
    }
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
            .or_closest()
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
    if in_sight && distance <= reach * share && has_a_clear_attack(view, there, distance) {
        return stand.into();
    }
    let within = if view.falls_short {
        ON_THE_SPOT
    } else if reach > 0.0 {
        THEREABOUTS.min(reach * closing)
    } else {
        THEREABOUTS
    };
    // Leading or flanking one that cannot be walked to would only take it off the nearest spot.
    let chase = match in_sight && !view.falls_short {
        true => approach::close_in(view, notes, (contact, there), within),
        false => Intent::go(there, within, gait),
    };
    let chase = chase.or_closest().attacking(target);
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

/// Whether it has a gun for this distance, or else no fence or the like would stop a blow.
fn has_a_clear_attack(view: &BrainView, enemy: Vec3, distance: f32) -> bool {
    let [from, to] = [view.position, enemy].map(|at| view.layout.axes.point(at));
    let mut attacks = view.attacks.iter().filter(|attack| attack.enabled);
    attacks.any(|attack| attack.kind == AttackKind::Ranged && attack.min_range <= distance)
        || !view.layout.stops_a_blow(from, to)
}

/// Gets further from an enemy that is too near for all of its attacks. Out of a corner it runs past that enemy.
fn make_room(view: &BrainView, notes: &mut Notes, enemy: Vec3) -> Option<Intent> {
    const BEARINGS: u8 = 16;
    if notes.stage == BREAKING_OUT {
        let is_over = matches!(view.travel, Travel::Arrived | Travel::Blocked(_));
        match notes.spot.filter(|_| !is_over) {
            Some(spot) => return Some(Intent::go(spot, ON_THE_SPOT, Gait::Run)),
            None => (notes.stage, notes.spot) = (0, None),
        }
    }
    let enabled = view.attacks.iter().filter(|attack| attack.enabled);
    let least = enabled.map(|attack| attack.min_range).reduce(f32::min)?;
    if view.distance_to(enemy) >= least || !view.reach().can_hit(enemy) {
        return None;
    }
    let step =
        approach::back_off(view, enemy).filter(|_| !matches!(view.travel, Travel::Blocked(_)));
    step.or_else(|| {
        let (layout, radius) = (view.layout, view.figure.radius);
        let ways =
            (0..BEARINGS).map(|turn| Vec2::from_angle(f32::from(turn) / f32::from(BEARINGS) * TAU));
        let spots = ways.map(|way| enemy + layout.axes.vector(way * (least + 2.0)));
        let spots = spots.filter(|&spot| layout.is_reachable(view.position, spot, radius));
        let rank = |&spot: &Vec3| {
            (
                !layout.can_see(spot, enemy, view.figure.eye_height),
                view.distance_to(spot).to_bits(),
            )
        };
        let spot = spots.min_by_key(rank)?;
        (notes.stage, notes.spot) = (BREAKING_OUT, Some(spot));
        Some(Intent::go(spot, ON_THE_SPOT, Gait::Run))
    })
}
