//! Target selection: picks the squad's enemy, and other targets for members that cannot attack that enemy.

use bevy::prelude::*;

use crate::actor::{AlertLevel, Reason};
use crate::commander::heuristic::plan_builder::{PlanBuilder, centroid};
use crate::commander::{CommanderView, MemberView};
use crate::knowledge::Contact;
use crate::orders::{Order, OrderKind};
use crate::sim::StableId;

/// The nearest enemy, preferring those sensed recently. Hysteresis favours the `current` target.
pub(crate) fn choose<'a>(
    view: &CommanderView,
    enemies: impl Iterator<Item = &'a Contact>,
    current: Option<StableId>,
) -> Option<&'a Contact> {
    let (tuning, middle) = (&view.tuning.tactics, centroid(&view.members)?);
    enemies.min_by_key(|contact| {
        let mut distance = view.distance(middle, contact.position);
        if contact.enemy() == current {
            distance *= tuning.switch_within;
        }
        (view.age(contact) > tuning.lost_after, distance.to_bits())
    })
}

/// Retargets members that cannot reach the squad's enemy to an enemy that they can reach, and waiting
/// members to an enemy that they have a shot at. Returns the members that were not retargeted.
pub(super) fn retarget<'m>(
    builder: &mut PlanBuilder,
    free: &[&'m MemberView],
    enemy: &Contact,
) -> Vec<&'m MemberView> {
    let (view, tuning) = (builder.view, &builder.view.tuning.tactics);
    let is_fresh = |contact: &Contact| view.age(contact) < tuning.lost_after;
    let locate = |contact: &Contact| Some((contact.enemy()?, contact.position));
    let others = view.contacts.iter().filter(|other| {
        other.subject != enemy.subject && other.alarm >= AlertLevel::Alert && is_fresh(other)
    });
    let others = Vec::from_iter(others.filter_map(locate));
    let mut rest = free.to_vec();
    rest.retain(|member| {
        let reach = member.reach(&view.layout);
        let is_waiting = member.order.as_ref().map(Order::kind) == Some(OrderKind::Hold)
            && !member.has_reason(Reason::HoldingGround);
        // A tactic may make a member hold fire on the squad's enemy, but only for a limited time.
        let is_overdue = member.order_age > tuning.commitment * 3.0 && is_fresh(enemy);
        let overdue = locate(enemy).filter(|_| is_overdue);
        let has_a_shot = |&&(_, at): &&(StableId, Vec3)| {
            builder.distance(member, at) <= member.senses.sight_range && reach.can_attack(at)
        };
        if is_waiting
            && member.order_age > tuning.commitment
            && let Some(&(other, _)) = others.iter().chain(&overdue).find(has_a_shot)
        {
            builder.give(member, Order::attack(other), Reason::Covering);
            return false;
        }
        let is_blocked = member.falls_short || member.has_reason(Reason::OutOfReach);
        // A few steps toward the other enemy can bring the squad's back within reach, and must not undo the choice.
        let is_committed =
            member.has_reason(Reason::OutOfReach) && member.order_age < tuning.commitment;
        if others.is_empty()
            || !is_blocked
            || !member.is_armed()
            || (!is_committed && reach.can_engage(enemy.position))
        {
            return true;
        }
        let in_reach = others.iter().filter(|(_, at)| reach.can_engage(*at));
        let best = in_reach.min_by_key(|&&(id, at)| {
            (
                !member.is_attacking(id),
                builder.distance(member, at).to_bits(),
            )
        });
        if let Some(&(other, _)) = best {
            builder.give(member, Order::attack(other), Reason::OutOfReach);
        }
        best.is_none()
    });
    rest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commander::view::fixtures::{enemy, squad};

    #[test]
    fn the_target_changes_only_for_a_much_nearer_or_a_fresher_enemy() {
        let (mut view, current) = (squad(&[3.5]), Some(StableId::chosen(7)));
        let is_kept = |view: &CommanderView, other: Contact| {
            let enemies = [enemy(7, 10.0), other];
            choose(view, enemies.iter(), current).unwrap().enemy() == current
        };
        assert!(is_kept(&view, enemy(8, 7.0)));
        assert!(!is_kept(&view, enemy(8, 5.0)));
        view.clock.tick = view.clock.after(10.0);
        let mut fresh = enemy(8, 30.0);
        fresh.tick = view.clock.tick();
        assert!(!is_kept(&view, fresh));
    }
}
