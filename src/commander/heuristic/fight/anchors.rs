//! Anchors in a fight: a heavy gun holds a small area, and moves up when the fight is out of its reach.

use crate::actor::Reason;
use crate::commander::MemberView;
use crate::commander::heuristic::defence::{COMMITMENT, defend};
use crate::commander::heuristic::plan_builder::PlanBuilder;
use crate::knowledge::Contact;
use crate::orders::{Order, Task};
use crate::space::PlaceKind;

/// Has an anchor defend a nearby post, or else the spot where it stands.
pub(super) fn hold(builder: &mut PlanBuilder, anchor: &MemberView, enemy: &Contact) {
    let (view, radius) = (builder.view, builder.view.tuning.roles.anchor_radius);
    // Measure from the anchor's destination, so that the choice does not change on the way there.
    let is_holding = anchor.has_reason(Reason::HoldingGround);
    let held = anchor.destination().filter(|_| is_holding);
    let at = held.unwrap_or(anchor.position);
    let posts = view.turf.of_kind(PlaceKind::Post).map(|post| post.position);
    let post = posts
        .chain([anchor.home])
        .min_by_key(|&post| view.distance(at, post).to_bits());
    let near = post.filter(|&post| view.distance(at, post) <= radius + 0.5);
    defend(builder, anchor, (near.unwrap_or(at), radius), Some(enemy));
}

/// Sends an anchor that has no shot toward the enemy, and returns whether it is on its way. One at a post that the
/// designer gave it stays there.
pub(super) fn move_up(builder: &mut PlanBuilder, anchor: &MemberView, enemy: &Contact) -> bool {
    /// The share of its range at which it stops, so that a step back does not take the enemy out of reach.
    const STOPS_AT: f32 = 0.9;
    let (view, radius) = (builder.view, builder.view.tuning.roles.anchor_radius);
    let mut posts = view.turf.marked(PlaceKind::Post);
    let is_posted = anchor.station.is_some()
        || posts.any(|post| builder.distance(anchor, post.position) <= radius + 0.5);
    let is_moving = anchor.has_reason(Reason::Advancing);
    let Some(target) = enemy.enemy().filter(|_| is_moving || !is_posted) else {
        return false;
    };
    let is_new = anchor.order_age < COMMITMENT;
    if is_moving && anchor.is_attacking(target) {
        return is_new || !builder.can_hit(anchor, enemy, STOPS_AT);
    }
    let is_setting_up = is_new && matches!(anchor.task(), Some(Task::Attack { .. }));
    let goes = !is_setting_up
        && view.age(enemy) < view.tuning.tactics.lost_after
        && !builder.can_hit(anchor, enemy, 1.0);
    if goes {
        builder.give(anchor, Order::attack(target), Reason::Advancing);
    }
    goes
}
