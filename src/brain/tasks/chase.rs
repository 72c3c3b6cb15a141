//! The Attack order: chases a target, keeps a firing distance, and gives up when it is lost.

use bevy::prelude::*;

use super::{EXACT_RADIUS, NEAR_RADIUS, flee_spot, go, positioning, view::BrainView};
use crate::actor::status::awareness::Meter;
use crate::brain::{
    Attack, AttackKind, Destination, Intent, Notes, Progress, Travel, attack::token::AttackToken,
    intent::expected_position,
};
use crate::orders::{Failure, Gait};
use crate::perception::Subject;
use crate::sim::{StableId, Tick};

/// Seconds out of sight after which an enemy's last known position may be found empty.
const UNSEEN_AFTER: f32 = 0.5;

/// Seconds without a sign of the enemy after which an NPC at the last known position gives up.
const LOST_AFTER: f32 = 1.5;
/// `LOST_AFTER` for an NPC that cannot reach that position, and so cannot tell whether it is empty.
const LOST_AFTER_IF_UNREACHABLE: f32 = 4.0;
/// How far from an unreachable enemy an NPC may stand and watch, in metres.
const WATCH_WITHIN: f32 = 7.0;
/// Seconds between checks of whether melee could hit an enemy that there is no path to.
const REACH_CHECK_INTERVAL: f32 = 0.5;

/// An enemy that is slower than this many metres per second is standing still.
const STILL_SPEED: f32 = 0.3;

/// A chase keeps its reach state in `Notes::count`. This value means that melee can reach the enemy.
const IN_REACH: u32 = 0;
/// Melee cannot reach the enemy, so the NPC uses a ranged attack if it has one.
const OUT_OF_REACH: u32 = 1;
/// Out of reach and also hidden from the closest reachable point, so the NPC watches from further back.
pub(crate) const WATCHING: u32 = 2;

/// The `Notes::stage` of an NPC that is running to `Notes::spot`, to gain distance or line of sight.
const REPOSITIONING: u32 = 1;
/// The `Notes::stage` of an NPC that is stepping back to its minimum range.
const BACKING_OFF: u32 = 2;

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
        return Intent::go(spot, NEAR_RADIUS, Gait::Run).into();
    }
    let meter = view.awareness.of(target);
    let (in_sight, gait) = (meter.is_some_and(Meter::is_in_sight), view.order.gait);
    if from.is_none() {
        update_melee_reach(view, notes, there);
    }
    let mut guns = (0..)
        .zip(view.attacks.iter())
        .filter(|(_, attack)| attack.enabled && attack.kind == AttackKind::Ranged);
    let gun = guns.next().filter(|_| notes.count != IN_REACH);
    let using = gun.map(|(index, _)| index);
    let engage = |intent: Intent| intent.facing(there).attacking(target);
    let stand = engage(Intent { using, ..default() });
    if let Some(spot) = from {
        return attack_from(view, spot, (target, there));
    }
    let contact_age = view.clock.since(contact.tick);
    let unseen = !in_sight && contact_age > UNSEEN_AFTER;
    let reach = match gun {
        Some((_, gun)) => gun.range,
        None if view.approach.charges => view.attacks.ranges().reduce(f32::min).unwrap_or(0.0),
        None => view.attacks.reach(),
    };
    if !view.locomotion.can_move() {
        if unseen && contact_age > view.tuning.look_around {
            return Progress::failed(Failure::LostTarget);
        }
        return stand.into();
    }
    let distance = view.distance_to(there);
    if let Some(step) = keep_min_range(view, notes, (there, in_sight), gun.map(|(_, gun)| gun)) {
        return engage(step).into();
    }
    // The NPC has stopped with no view of a target that is still being reported, so it attacks another enemy.
    if !in_sight
        && matches!(view.travel, Travel::Arrived | Travel::Idle)
        && contact_age <= LOST_AFTER
        && let Some((enemy, at)) = other_target(view, target)
    {
        return Intent::default().facing(at).attacking(enemy).into();
    }
    if notes.count == OUT_OF_REACH
        && unseen
        && view.travel == Travel::Arrived
        && let Some(step) = step_back_to_watch(view, notes, there)
    {
        return engage(step).into();
    }
    if notes.count == WATCHING && in_sight && gun.is_none() {
        match distance < WATCH_WITHIN {
            true => return stand.into(),
            false => notes.count = OUT_OF_REACH,
        }
    }
    let is_stopped = view.travel == Travel::Idle;
    if let Some(wanted) = positioning::stand_off(view)
        .or(positioning::waiting_distance(view))
        .filter(|_| in_sight)
    {
        // Hysteresis: the NPC moves until it is at the wanted distance, then tolerates a larger error while stopped.
        let slack = if is_stopped { 0.8 } else { 0.2 };
        if distance <= wanted + slack {
            let step = (distance < wanted - slack)
                .then(|| back_off_in_view(view, there))
                .flatten();
            return step.map_or(stand, engage).into();
        }
        return engage(Intent::go(there, NEAR_RADIUS, gait).or_closest()).into();
    }
    if reach == 0.0 && positioning::stand_off(view).is_none() {
        return Progress::failed(Failure::Unable);
    }
    let is_ranged = |attack: &Attack| attack.kind == AttackKind::Ranged;
    let shoots = gun.is_some() || (!view.approach.charges && view.attacks.iter().any(is_ranged));
    let mut closing = view.tuning.closing_range;
    if shoots {
        closing *= positioning::range_factor(view);
    }
    let closing = closing.min(1.0);
    // Hysteresis: once stopped it lets the gap open a little, so that it does not keep starting and stopping.
    let share = if is_stopped {
        closing.midpoint(1.0)
    } else {
        closing
    };
    let presses = view.attacks.is_only_contact();
    // One that has just hurt a still enemy is touching it. Pushing on would only have it count as stuck.
    if presses
        && view.cooldowns.is_running()
        && view.layout.axes.ground(contact.velocity).length() < STILL_SPEED
    {
        return stand.into();
    }
    if !presses
        && in_sight
        && distance <= reach * share
        && has_a_clear_attack(view, there, distance)
    {
        return stand.into();
    }
    let within = if view.falls_short || presses {
        EXACT_RADIUS
    } else if reach > 0.0 {
        NEAR_RADIUS.min(reach * closing)
    } else {
        NEAR_RADIUS
    };
    // Leading or flanking an unreachable enemy would only pull the NPC off the closest reachable spot.
    let chase = match in_sight && !view.falls_short {
        true => positioning::close_in(view, notes, (contact, there), within),
        false => Intent::go(there, within, gait),
    };
    let chase = chase.or_closest().attacking(target);
    let patience = if view.falls_short {
        LOST_AFTER_IF_UNREACHABLE
    } else {
        LOST_AFTER
    };
    let is_lost = unseen && contact_age > patience;
    match view.travel {
        Travel::Arrived if is_lost => Progress::failed(Failure::LostTarget),
        Travel::Blocked(why) if is_lost => Progress::failed(why),
        // With an attack token it faces its enemy, or the attack could not start.
        Travel::Going
            if !in_sight
                || (distance > reach * 2.0 && !matches!(view.token, AttackToken::Granted(_))) =>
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
fn other_target(view: &BrainView, target: StableId) -> Option<(StableId, Vec3)> {
    let contacts = view.contacts.all().iter();
    let mut enemies = contacts.filter_map(|contact| Some((contact.enemy()?, contact.position)));
    enemies.find(|&(enemy, at)| enemy != target && has_a_shot(view, (enemy, at)))
}

/// Goes to a spot and attacks from there. With no shot at its target, the NPC attacks any other enemy that it can.
fn attack_from(view: &BrainView, spot: Vec3, target: (StableId, Vec3)) -> Progress {
    let is_there = view.travel != Travel::Going || view.distance_to(spot) < NEAR_RADIUS * 2.0;
    let other = is_there.then(|| other_target(view, target.0)).flatten();
    let (enemy, there) = other
        .filter(|_| !has_a_shot(view, target))
        .unwrap_or(target);
    let going = view.going_to(spot, EXACT_RADIUS).attacking(enemy);
    let looks = is_there || view.awareness.of(enemy).is_some_and(Meter::is_in_sight);
    go(view, if looks { going.facing(there) } else { going })
}

/// The spot that a wounded NPC retreats to, while the `force_retreat` knob is on.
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
        notes.spot = flee_spot(view, enemy, distance);
    } else if elapsed >= Some(tuning.retreat_time) {
        notes.spot = None;
    }
    notes.spot
}

/// Whether the NPC has a ranged attack usable this close, or else a melee line that no fence or the like blocks.
fn has_a_clear_attack(view: &BrainView, enemy: Vec3, distance: f32) -> bool {
    let [from, to] = [view.position, enemy].map(|at| view.layout.axes.point(at));
    let mut attacks = view.attacks.enabled();
    attacks.any(|attack| attack.kind == AttackKind::Ranged && attack.min_range <= distance)
        || !view.layout.blocks_melee(from, to)
}

/// Periodically records in `notes.count` whether a melee NPC can get within striking range.
fn update_melee_reach(view: &BrainView, notes: &mut Notes, enemy: Vec3) {
    let is_due = (view.falls_short || notes.count != IN_REACH)
        && view.clock.since(Tick(0)) % REACH_CHECK_INTERVAL < view.elapsed;
    let is_melee = |attack: &Attack| attack.kind != AttackKind::Ranged;
    if is_due && view.attacks.enabled().any(is_melee) {
        notes.count = if view.reach().can_reach_melee(enemy) {
            IN_REACH
        } else {
            notes.count.max(OUT_OF_REACH)
        };
    }
}

/// Steps back from a ledge that hides an enemy on top of it, to a spot with line of sight.
fn step_back_to_watch(view: &BrainView, notes: &mut Notes, enemy: Vec3) -> Option<Intent> {
    let has_a_view = |&spot: &Vec3| view.layout.can_see(spot, enemy, view.figure.eye_height);
    let mut spots = [1.0, 3.0]
        .into_iter()
        .filter_map(|metres| view.reach().spot_beyond(metres, enemy));
    notes.count = WATCHING;
    let spot = spots.find(has_a_view)?;
    (notes.stage, notes.spot) = (REPOSITIONING, Some(spot));
    Some(Intent::go(spot, EXACT_RADIUS, Gait::Run))
}

/// A step away from an enemy, unless that would lose sight of it.
fn back_off_in_view(view: &BrainView, enemy: Vec3) -> Option<Intent> {
    let keeps_it_in_view =
        |go: Destination| view.layout.can_see(go.to, enemy, view.figure.eye_height);
    positioning::back_off(view, enemy).filter(|step| step.go.is_some_and(keeps_it_in_view))
}

/// Backs away from a visible enemy that is inside the minimum range of `only`, or of every attack if that is
/// `None`. A cornered NPC runs past the enemy. One that loses sight of it on the way, as in foliage, runs on.
fn keep_min_range(
    view: &BrainView,
    notes: &mut Notes,
    (enemy, in_sight): (Vec3, bool),
    only: Option<&Attack>,
) -> Option<Intent> {
    if notes.stage == REPOSITIONING {
        let is_over = matches!(view.travel, Travel::Arrived | Travel::Blocked(_));
        match notes.spot.filter(|_| !is_over) {
            Some(spot) => return Some(Intent::go(spot, EXACT_RADIUS, Gait::Run)),
            None => (notes.stage, notes.spot) = (0, None),
        }
    }
    let enabled = view.attacks.enabled();
    let least = only
        .or(enabled.min_by_key(|attack| attack.min_range.to_bits()))?
        .min_range;
    let was_backing_off = std::mem::take(&mut notes.stage) == BACKING_OFF;
    if !(in_sight || was_backing_off) || view.distance_to(enemy) >= least {
        return None;
    }
    let may_step = in_sight && !matches!(view.travel, Travel::Blocked(_));
    let step = back_off_in_view(view, enemy).filter(|_| may_step);
    if step.is_some() {
        notes.stage = BACKING_OFF;
    }
    step.or_else(|| {
        let spot = view.reach().spot_beyond(least, enemy)?;
        (notes.stage, notes.spot) = (REPOSITIONING, Some(spot));
        Some(Intent::go(spot, EXACT_RADIUS, Gait::Run))
    })
}
