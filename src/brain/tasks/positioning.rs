//! Combat positioning: flanking arcs, stand-off range and the waiting ring.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::view::BrainView;
use crate::brain::{AttackKind, Intent, Notes, attack::token::AttackToken};
use crate::knowledge::Contact;
use crate::orders::Gait;

/// The furthest that a flanker heads off the straight line, in radians.
const MAX_VEER: f32 = 1.15;

/// How far one step of kiting looks ahead, in metres.
const KITE_STEP: f32 = 3.0;

/// The directive's multiplier on the distance that ranged attacks are used from.
pub(crate) fn range_factor(view: &BrainView) -> f32 {
    1.0 + view.directive.hold_range * view.tuning.directive.range
}

/// The NPC's preferred stand-off distance, if it has one.
pub(crate) fn stand_off(view: &BrainView) -> Option<f32> {
    let (least, most) = (view.approach.stand_off_min, view.approach.stand_off_max);
    let share = (view.variation.stand_off + view.directive.hold_range).clamp(0.0, 1.0);
    (least > 0.0).then(|| least.lerp(most.max(least), share))
}

/// The distance to hold, if it is waiting for a melee attack token.
pub(crate) fn waiting_distance(view: &BrainView) -> Option<f32> {
    let AttackToken::Waiting(claim) = view.token else {
        return None;
    };
    let attack = view.attacks.get(claim.attack as usize)?;
    let is_blow = attack.kind == AttackKind::Melee && attack.min_range == 0.0;
    is_blow.then_some(attack.range + view.tuning.tokens.ring)
}

/// A step away from an enemy, to the side if the way straight back is walled.
pub(crate) fn back_off(view: &BrainView, enemy: Vec3) -> Option<Intent> {
    let axes = view.layout.axes;
    let away = axes
        .ground(view.position - enemy)
        .normalize_or(-axes.flatten(view.facing));
    let side = view.variation.flank.signum();
    let turns = [0.04, 0.14, -0.14, 0.24, -0.24].into_iter();
    let mut steps = turns.map(|turn| Vec2::from_angle(turn * side * TAU).rotate(away) * KITE_STEP);
    let (from, hull) = (axes.point(view.position), view.locomotion.hull(view.figure));
    let step = steps.find(|&step| {
        view.layout.has_room(from, step, hull)
            && (view.locomotion.flies || view.layout.fits(from.moved(step), hull.radius))
    })?;
    let spot = view.position + axes.vector(step);
    Some(Intent::go(spot, 0.1, Gait::Run))
}

/// Pursuit with flanking: runs at an enemy in sight, a little ahead of it and from this NPC's own side.
///
/// The flanking arc is a budget that is used up by `commit_range`, so the NPC never orbits its enemy.
pub(crate) fn close_in(
    view: &BrainView,
    notes: &mut Notes,
    enemy: (&Contact, Vec3),
    within: f32,
) -> Intent {
    let (style, directive, tuning) = (view.approach, &view.directive, &view.tuning.directive);
    let ((contact, there), gait) = (enemy, view.order.gait);
    let distance = view.distance_to(there);
    let speed = view.locomotion.speed(gait).max(0.1);
    let lead = (style.lead + directive.aim_lead * tuning.lead).min(distance / speed / 2.0);
    let step = contact.velocity * lead;
    let ahead = view.layout.slide(there, step, view.figure.radius);
    let mut intent = Intent::go(ahead, within, gait);

    let arc = (style.flank_arc + directive.flank_bias * tuning.flank_arc)
        * (1.0 + directive.encircle * tuning.encircle_arc)
        * (1.0 - directive.rush_bias * tuning.rush_straightens);
    let left = arc.min(180.0).to_radians() * view.variation.flank.abs() - notes.amount;
    let curves = left > 0.0 && distance > style.commit_range && distance < style.flank_from;
    let (mut veer, mut sprint) = (0.0, 0.0);
    if curves {
        veer = ops::atan2(left, ops::ln(distance / style.commit_range)).min(MAX_VEER);
        sprint = directive.encircle * tuning.encircle_speed;
    }
    let pace = 1.0 + directive.rush_bias * tuning.rush_speed + sprint;
    notes.amount += speed * pace * ops::sin(veer) * view.elapsed / distance.max(0.1);
    if let Some(go) = &mut intent.go {
        go.veer = veer * view.variation.flank.signum();
        go.pace = pace;
    }
    intent
}
