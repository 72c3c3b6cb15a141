//! Sends the messages for orders and objectives that were issued or ended on this tick.

use bevy::prelude::*;

use super::{
    Mission, Objective, ObjectiveEnded, ObjectiveIssued, Order, OrderEnded, OrderIssued, OrderLog,
};
use crate::actor::MemberOf;

pub(crate) fn announce(
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    (members, mut missions): (Query<&MemberOf>, Query<&mut Mission>),
    mut order_issued: MessageWriter<OrderIssued>,
    mut order_ended: MessageWriter<OrderEnded>,
    mut objective_issued: MessageWriter<ObjectiveIssued>,
    mut objective_ended: MessageWriter<ObjectiveEnded>,
) {
    orders.sort();
    objectives.sort();
    for (holder, id, order, issuer) in orders.issued.drain(..) {
        order_issued.write(OrderIssued {
            npc: holder.entity,
            id,
            order: Order::clone(&order),
            issuer,
        });
    }
    for (holder, id, outcome) in orders.ended.drain(..) {
        let npc = holder.entity;
        order_ended.write(OrderEnded { npc, id, outcome });
        if outcome.is_reported()
            && let Ok(mut mission) = members.get(npc).and_then(|squad| missions.get_mut(squad.0))
        {
            mission.member_is_free = true;
        }
    }
    for (holder, id, objective, issuer) in objectives.issued.drain(..) {
        objective_issued.write(ObjectiveIssued {
            commander: holder.entity,
            id,
            objective: Objective::clone(&objective),
            issuer,
        });
    }
    for (holder, id, outcome) in objectives.ended.drain(..) {
        objective_ended.write(ObjectiveEnded {
            commander: holder.entity,
            id,
            outcome,
        });
    }
}
