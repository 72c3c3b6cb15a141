//! Local avoidance: steers round the friends that an NPC would otherwise meet within its time horizon.
//!
//! Each friend on a collision course asks for the sideways velocity that makes the two just miss, as the edge of a
//! velocity obstacle does. That alone jams two dense streams, so an NPC that faces one also keeps right, and those
//! behind it follow suit before they can see why. This forms lanes in a corridor, and a roundabout at a crossing.

use bevy::prelude::*;

use super::{
    crowd::Crowd,
    lanes::{Lanes2, combined_correction, only, saturate, sums},
    target::{SteeringTarget, WaypointKind},
};
use crate::space::Neighbours;

/// The gap at which two NPCs aim to pass, in metres.
const MARGIN: f32 = 0.2;
/// An oncoming friend is passed on the right unless it is further to the right than this share of their radii.
const RIGHT_BIAS: f32 = 0.5;
/// How much of its speed an NPC assumes that it has, against the velocity that it does have.
const OPTIMISM: f32 = 0.7;
/// The least time to a collision that is believed, in seconds, which bounds the correction.
const MIN_TIME: f32 = 0.15;
/// How much of a leader's keeping right is lost over each metre back to its follower.
const FADE_PER_METRE: f32 = 0.02;

/// What to add to an NPC's heading, and how hard it is keeping right.
#[inline(never)]
pub(super) fn look_ahead(
    crowd: &Crowd,
    (slot, target): (usize, &SteeringTarget),
    (heading, speed): (Vec2, f32),
    found: &mut Neighbours,
) -> (Vec2, f32) {
    let (grid, tuning, all) = (crowd.grid, crowd.tuning, Vec4::splat);
    let (motion, point) = (crowd.motions[slot], grid.points()[slot]);
    // A circle that reaches `avoid_range` ahead, and a fifth as far behind.
    let range = tuning.avoid_range + point.w;
    found.clear();
    grid.find_neighbours(slot, point.xy() + heading * range * 0.4, range * 0.6, found);
    found.pad(grid);

    let left = match target.leg {
        WaypointKind::End => point.xy().distance(target.toward),
        WaypointKind::Corner => f32::MAX,
    };
    let speed = speed.max(0.1);
    let horizon = tuning.avoid_horizon.min(left / speed);
    let velocity = Lanes2::splat(motion.velocity.lerp(heading * speed, OPTIMISM));
    let (ahead, right) = (Lanes2::splat(heading), -heading.perp());
    let (mut dodge, [mut squares, mut oncoming, mut in_the_way, mut led]) =
        (Lanes2::default(), [Vec4::ZERO; 4]);
    for &four in found.quads() {
        let others = crowd.lanes(point, four);
        let (level, friends) = crowd.classify(motion.faction, &others);
        let (counts, touching) = (level & friends, others.radius + point.w);
        let along = others.heading.dot(ahead);
        let opposition = (-along).max(Vec4::ZERO);

        let closing = velocity - others.velocity;
        let per_speed = closing.dot(closing).max(all(1e-4)).sqrt().recip();
        let time = others.offset.dot(closing) * per_speed * per_speed;
        let aside = closing.perp() * -per_speed;
        let (miss, clearance) = (others.offset.dot(aside), touching + MARGIN);
        let collides = counts
            & time.cmpgt(Vec4::ZERO)
            & time.cmplt(all(horizon))
            & miss.abs().cmplt(clearance);
        let goes_right = miss.cmplt(touching * RIGHT_BIAS * opposition.max(all(0.05)));
        let needed = Vec4::select(goes_right, miss + clearance, miss - clearance);
        // The one in front does half as much as the one behind.
        let is_in_front = (ahead + others.heading)
            .dot(others.offset)
            .cmplt(Vec4::ZERO);
        let share = Vec4::select(is_in_front, all(0.5), Vec4::ONE) * (1.0 - time / horizon);
        let needed = only(collides, needed * share / time.max(all(MIN_TIME)));
        (dodge, squares) = (dodge + aside * needed, squares + needed * needed);

        let (forward, across) = (
            others.offset.dot(ahead),
            others.offset.dot(Lanes2::splat(right)),
        );
        let counts = counts & forward.cmpgt(Vec4::ZERO);
        let faces = only(counts & along.cmplt(all(-0.3)), opposition);
        oncoming += faces;
        in_the_way = in_the_way.max(faces * saturate((across / touching + 1.08) * 1.2));
        let leads = counts & along.cmpgt(all(0.7)) & across.abs().cmplt(touching * 0.83);
        // The half metre keeps two that are abreast from holding each other at the same level.
        let faded = others.keeping_right - (forward + 0.5) * FADE_PER_METRE;
        led = led.max(only(leads, faded));
    }
    let totals = sums([dodge.x, dodge.y, squares, oncoming]);
    // One oncoming friend is no stream, and is passed on whichever side is nearer.
    let stream = ((totals.w - 1.0) / 2.0).clamp(0.0, 1.0);
    let keeping_right = (in_the_way.max_element() * stream).max(led.max_element());
    let steer = combined_correction(totals, 1.0) * (tuning.avoidance / speed)
        + right * (keeping_right * tuning.keep_right * (left / range).min(1.0));
    (steer, keeping_right)
}
