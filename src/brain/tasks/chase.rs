//! The usual way of carrying out an Attack order.

use bevy::prelude::*;

use super::{ON_THE_SPOT, THEREABOUTS, go, positioning, refuge, view::BrainView};
use crate::actor::status::awareness::Meter;
use crate::brain::{
    Attack, AttackKind, Destination, Intent, Notes, Progress, Travel, attack::token::AttackToken,
    intent::expected_position,
};
use crate::orders::{Failure, Gait};
use crate::perception::Subject;
use crate::sim::{StableId, Tick};

/// Seconds out of sight after which an enemy's last known position may be found empty.
const SLIPPED_AWAY: f32 = 0.5;

/// Seconds for which one that has got there waits for another sign of the enemy.
const LINGER: f32 = 1.5;
/// The same for one that can only get near, and so cannot tell whether the place is empty.
const LINGER_SHORT_OF_IT: f32 = 4.0;
/// How far from an enemy that it cannot get at it is content to watch, in metres.
const WATCH_WITHIN: f32 = 7.0;
/// Seconds between looks at whether a blow could reach an enemy that no way leads to.
const RECHECK: f32 = 0.5;

/// The values of a chase's `Notes::count`.
const IN_REACH: u32 = 0;
/// No blow can reach the enemy, so it uses its gun if it has one.
const OUT_OF_REACH: u32 = 1;
/// Nor can it see the enemy from as near as it can get, so it stays where it can.
pub(crate) const WATCHING: u32 = 2;

/// The stage of one that is running to `Notes::spot`, to get room or a view.
const BREAKING_OUT: u32 = 1;

pub(crate) fn attack(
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
    if from.is_none() {
        judge_reach(view, notes, there);
    }
    let mut guns = (0..)
        .zip(view.attacks.iter())
        .filter(|(_, attack)| attack.enabled && attack.kind == AttackKind::Ranged);
    let gun = guns.next().filter(|_| notes.count != IN_REACH);
    let using = gun.map(|(index, _)| index);
    let stand = Intent { using, ..default() }
        .facing(there)
        .attacking(target);
    if let Some(spot) = from {
        return attack_from(view, spot, (target, there));
    }
    let unseen = !in_sight && view.clock.since(contact.tick) > SLIPPED_AWAY;
    let reach = match gun {
        Some((_, gun)) => gun.range,
        None if view.approach.charges => view.attacks.ranges().reduce(f32::min).unwrap_or(0.0),
        None => view.attacks.reach(),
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
    if let Some(step) = make_room(view, notes, (there, in_sight), gun.map(|(_, gun)| gun)) {
        return step.facing(there).attacking(target).into();
    }
    // Friends are on its target, and it has come to a stop with no view of that.
    if !in_sight
        && matches!(view.travel, Travel::Arrived | Travel::Idle)
        && view.clock.since(contact.tick) <= LINGER
        && let Some((enemy, at)) = other_shot(view, target)
    {
        return Intent::default().facing(at).attacking(enemy).into();
    }
    if notes.count == OUT_OF_REACH
        && unseen
        && view.travel == Travel::Arrived
        && let Some(step) = step_back_to_watch(view, notes, there)
    {
        return step.facing(there).attacking(target).into();
    }
    if notes.count == WATCHING && in_sight && gun.is_none() {
        match distance < WATCH_WITHIN {
            true => return stand.into(),
            false => notes.count = OUT_OF_REACH,
        }
    }
    if let Some(wanted) = positioning::stand_off(view)
        .or(positioning::ring(view))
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
                .then(|| back_off_in_view(view, there))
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
    if reach == 0.0 && positioning::stand_off(view).is_none() {
        return Progress::failed(Failure::Unable);
    }
    // Once stopped it lets the gap open a little, so that it does not start and stop all the time.
    let shoots = gun.is_some()
        || (!view.approach.charges
            && view
                .attacks
                .iter()
                .any(|attack| attack.kind == AttackKind::Ranged));
    let factor = if shoots {
        positioning::range_factor(view)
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
        true => positioning::close_in(view, notes, (contact, there), within),
        false => Intent::go(there, within, gait),
    };
    let chase = chase.or_closest().attacking(target);
    let patience = if view.falls_short {
        LINGER_SHORT_OF_IT
    } else {
        LINGER
    };
    let is_lost = unseen && view.clock.since(contact.tick) > patience;
    match view.travel {
        Travel::Arrived if is_lost => Progress::failed(Failure::LostTarget),
        Travel::Blocked(why) if is_lost => Progress::failed(why),
        // With a turn in hand it faces its enemy, or the attack could not start.
        Travel::Going
            if !in_sight
                || (distance > reach * 2.0 && !matches!(view.turn, AttackToken::Granted(_))) =>
        {
            chase.into()
        }
        _ => chase.facing(there).into(),
    }
}

fn has_a_shot(view: &BrainView, (enemy, at): (StableId, Vec3)) -> bool {
    view.awareness.of(enemy).is_some_and(Meter::is_watched) && view.reach().can_attack(at)
}

/// An enemy other than its target that it could attack from where it stands.
fn other_shot(view: &BrainView, target: StableId) -> Option<(StableId, Vec3)> {
    let contacts = view.contacts.all().iter();
    let mut enemies = contacts.filter_map(|contact| Some((contact.enemy()?, contact.position)));
    enemies.find(|&enemy| enemy.0 != target && has_a_shot(view, enemy))
}

/// Goes to a spot and attacks from there. While its target does not show, it fires at any other enemy that does.
fn attack_from(view: &BrainView, spot: Vec3, target: (StableId, Vec3)) -> Progress {
    let is_there = view.travel != Travel::Going;
    let other = is_there.then(|| other_shot(view, target.0)).flatten();
    let (enemy, there) = other
        .filter(|_| !has_a_shot(view, target))
        .unwrap_or(target);
    let going = view.going_to(spot, ON_THE_SPOT).attacking(enemy);
    let looks = is_there || view.awareness.of(enemy).is_some_and(Meter::is_in_sight);
    go(view, if looks { going.facing(there) } else { going })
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

/// Notes whether one that would strike can get near enough to.
fn judge_reach(view: &BrainView, notes: &mut Notes, enemy: Vec3) {
    let is_due = (view.falls_short || notes.count != IN_REACH)
        && view.clock.since(Tick(0)) % RECHECK < view.elapsed;
    if is_due
        && view
            .attacks
            .iter()
            .any(|attack| attack.enabled && attack.kind == AttackKind::Melee)
    {
        notes.count = if view.reach().can_get_in_a_blow(enemy) {
            IN_REACH
        } else {
            notes.count.max(OUT_OF_REACH)
        };
    }
}

/// Steps back from a ledge that has come between it and an enemy on top, to where it can watch that enemy.
fn step_back_to_watch(view: &BrainView, notes: &mut Notes, enemy: Vec3) -> Option<Intent> {
    let has_a_view = |&spot: &Vec3| view.layout.can_see(spot, enemy, view.figure.eye_height);
    let mut spots = [1.0, 3.0]
        .into_iter()
        .filter_map(|metres| view.reach().spot_beyond(metres, enemy));
    notes.count = WATCHING;
    let spot = spots.find(has_a_view)?;
    (notes.stage, notes.spot) = (BREAKING_OUT, Some(spot));
    Some(Intent::go(spot, ON_THE_SPOT, Gait::Run))
}

/// A step away from an enemy, unless that would lose sight of it.
fn back_off_in_view(view: &BrainView, enemy: Vec3) -> Option<Intent> {
    let keeps_it_in_view =
        |go: Destination| view.layout.can_see(go.to, enemy, view.figure.eye_height);
    positioning::back_off(view, enemy).filter(|step| step.go.is_some_and(keeps_it_in_view))
}

/// Gets further from an enemy in sight that is too near for `only`, or for all of its attacks. Out of a corner it
/// runs past that enemy.
fn make_room(
    view: &BrainView,
    notes: &mut Notes,
    (enemy, in_sight): (Vec3, bool),
    only: Option<&Attack>,
) -> Option<Intent> {
    if notes.stage == BREAKING_OUT {
        let is_over = matches!(view.travel, Travel::Arrived | Travel::Blocked(_));
        match notes.spot.filter(|_| !is_over) {
            Some(spot) => return Some(Intent::go(spot, ON_THE_SPOT, Gait::Run)),
            None => (notes.stage, notes.spot) = (0, None),
        }
    }
    let enabled = view.attacks.iter().filter(|attack| attack.enabled);
    let least = only
        .or(enabled.min_by_key(|attack| attack.min_range.to_bits()))?
        .min_range;
    if !in_sight || view.distance_to(enemy) >= least {
        return None;
    }
    let step = back_off_in_view(view, enemy).filter(|_| !matches!(view.travel, Travel::Blocked(_)));
    step.or_else(|| {
        let spot = view.reach().spot_beyond(least, enemy)?;
        (notes.stage, notes.spot) = (BREAKING_OUT, Some(spot));
        Some(Intent::go(spot, ON_THE_SPOT, Gait::Run))
    })
}
