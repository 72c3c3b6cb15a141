//! How an NPC closes with an enemy: curving in from the side, or keeping its distance.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{AttackKind, BrainView, Intent, Notes, tokens::Turn};
use crate::knowledge::Contact;
use crate::orders::Gait;
use crate::sim::{RunSeed, StableId, Tick, settings};

/// The furthest that a flanker heads off the straight line, in radians.
const STEEPEST: f32 = 1.15;

/// How far one step of kiting looks ahead, in metres.
const STEP_BACK: f32 = 3.0;

settings! {
    /// How an NPC closes with an enemy. Lengths are in metres. The default goes straight in.
    #[derive(Component)]
    #[reflect(Component)]
    #[require(Quirks)]
    pub struct Approach {
        /// The furthest round an enemy that one of its kind curves on the way in, in degrees.
        flank_arc: f32 = 0.0, [0, 180, "°"];
        /// The distance from which it starts to curve.
        flank_from: f32 = 22.0, [0, 1000, "m"];
        /// The distance inside which it goes straight.
        commit_range: f32 = 5.0, [0.1, 1000, "m"];
        /// How many seconds ahead of a moving enemy it heads.
        lead: f32 = 0.0, [0, 10, "s"];
        /// The share by which one of its kind may be faster or slower than the rest.
        speed_trim: f32 = 0.0, [0, 0.9];
        /// Whether it closes to its shortest attack's range, and uses longer ones on the way.
        charges: bool = false;
        /// The nearest that one of its kind likes to keep. At 0 it closes to its attacks' range.
        stand_off_min: f32 = 0.0, [0, 10_000, "m"];
        /// The furthest.
        stand_off_max: f32 = 0.0, [0, 10_000, "m"];
    }
}

settings! {
    /// What a full [`Directive`](crate::pacing::Directive) does to an NPC.
    pub struct DirectiveTuning {
        /// The degrees of flanking that flank bias adds.
        flank_arc: f32 = 60.0, [0, 180, "°"];
        /// The share by which encircle pressure widens flanking.
        encircle_arc: f32 = 0.3, [0, 2];
        /// The share of speed that it adds on the way round, so that the long way costs no time.
        encircle_speed: f32 = 0.35, [0, 2];
        /// The share of flanking that rush bias takes away.
        rush_straightens: f32 = 0.7, [0, 1];
        /// The share of speed that rush bias adds in a chase.
        rush_speed: f32 = 0.2, [0, 2];
        /// The seconds that aim lead adds to how far ahead a chaser heads.
        lead: f32 = 0.8, [0, 10, "s"];
        /// The share by which hold range moves the distance that a gun is used from. One with a
        /// stand-off moves to that end of its own ring instead.
        range: f32 = 0.3, [0, 0.9];
    }
}

/// What sets one NPC apart from the rest of its kind. It is rolled once, from the NPC's own stream.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(crate) struct Quirks {
    /// The side by its sign, and the strength from 0 to 1. It is never 0 once rolled.
    pub flank: f32,
    /// From -1 to 1.
    pub trim: f32,
    /// From 0 to 1.
    pub stand_off: f32,
}

pub(super) fn roll(mut npcs: Query<(&StableId, &mut Quirks)>, seed: Res<RunSeed>) {
    npcs.iter_mut()
        .filter(|(_, quirks)| quirks.flank == 0.0)
        .for_each(|(&id, mut quirks)| {
            let mut random = seed.stream(id, "quirks", Tick(0));
            // Neighbours in spawn order take opposite sides, so that no batch comes all one way.
            let side = if (id.get() ^ seed.get()).is_multiple_of(2) {
                1.0
            } else {
                -1.0
            };
            *quirks = Quirks {
                flank: side * random.between(0.01, 1.0).sqrt(),
                trim: random.between(-1.0, 1.0),
                stand_off: random.unit(),
            };
        });
}

/// What the directive multiplies the distance that a gun is used from by.
pub(super) fn range_factor(view: &BrainView) -> f32 {
    1.0 + view.directive.hold_range * view.tuning.directive.range
}

/// The distance that it likes to keep, if it is one that does.
pub(super) fn stand_off(view: &BrainView) -> Option<f32> {
    let (least, most) = (view.approach.stand_off_min, view.approach.stand_off_max);
    let share = (view.quirks.stand_off + view.directive.hold_range).clamp(0.0, 1.0);
    (least > 0.0).then(|| least.lerp(most.max(least), share))
}

/// The distance to hold, if it is waiting for its turn to strike.
pub(super) fn ring(view: &BrainView) -> Option<f32> {
    let Turn::Waiting(claim) = view.turn else {
        return None;
    };
    let attack = view.attacks.get(claim.attack as usize)?;
    let is_blow = attack.kind == AttackKind::Melee && attack.min_range == 0.0;
    is_blow.then_some(attack.range + view.tuning.tokens.ring)
}

/// A step away from an enemy, to the side if the way straight back is walled.
pub(super) fn back_off(view: &BrainView, enemy: Vec3) -> Option<Intent> {
    let axes = view.layout.axes;
    let away = axes
        .ground(view.position - enemy)
        .normalize_or(-axes.flatten(view.facing));
    let side = view.quirks.flank.signum();
    let turns = [0.04, 0.14, -0.14, 0.24, -0.24].into_iter();
    let mut steps = turns.map(|turn| Vec2::from_angle(turn * side * TAU).rotate(away) * STEP_BACK);
    let (from, hull) = (axes.point(view.position), view.locomotion.hull(view.figure));
    let step = steps.find(|&step| {
        view.layout.has_room(from, step, hull)
            && (view.locomotion.flies || view.layout.fits(from.moved(step), hull.radius))
    })?;
    Some(Intent::go(
        view.position + axes.vector(step),
        0.1,
        Gait::Run,
    ))
}

/// Runs at an enemy that is in sight: a little ahead of it, and from this NPC's own side.
///
/// The arc is a budget that the curve spends by the time it commits, so there is no orbit.
pub(super) fn close_in(
    view: &BrainView,
    notes: &mut Notes,
    enemy: (&Contact, Vec3),
    within: f32,
) -> Intent {
    let (style, directive, tuning) = (view.approach, &view.directive, &view.tuning.directive);
    let ((contact, there), gait) = (enemy, view.order.gait);
    let (distance, speed) = (
        view.distance_to(there),
        view.locomotion.speed(gait).max(0.1),
    );
    let lead = (style.lead + directive.aim_lead * tuning.lead).min(distance / speed / 2.0);
    let ahead = view
        .layout
        .slide(there, contact.velocity * lead, view.figure.radius);
    let mut intent = Intent::go(ahead, within, gait);

    let arc = (style.flank_arc + directive.flank_bias * tuning.flank_arc)
        * (1.0 + directive.encircle * tuning.encircle_arc)
        * (1.0 - directive.rush_bias * tuning.rush_straightens);
    let left = arc.min(180.0).to_radians() * view.quirks.flank.abs() - notes.amount;
    let curves = left > 0.0 && distance > style.commit_range && distance < style.flank_from;
    let veer = if curves {
        ops::atan2(left, ops::ln(distance / style.commit_range)).min(STEEPEST)
    } else {
        0.0
    };
    let sprint = if curves {
        directive.encircle * tuning.encircle_speed
    } else {
        0.0
    };
    let pace = 1.0 + directive.rush_bias * tuning.rush_speed + sprint;
    notes.amount += speed * pace * ops::sin(veer) * view.elapsed / distance.max(0.1);
    if let Some(go) = &mut intent.go {
        go.veer = veer * view.quirks.flank.signum();
        go.pace = pace;
    }
    intent
}
