//! Off-mesh link crossings: hands an NPC to the game at a door or a link, and takes it back.

use bevy::ecs::entity::MapEntities;
use bevy::ecs::{entity_disabling::Disabled, query::QueryData};
use bevy::prelude::*;

use super::traversal::{ManualCrossings, ManualLinks};
use crate::actor::{Condition, DueList, Figure, Pose};
use crate::brain::{BrainTuning, Route, Travel};
use crate::settings::Live;
use crate::sim::{Clock, Inbox, Outbox, Point, StableId, StableIds};
use crate::space::{DoorState, Layout, LinkKind, STOREY};

/// How near a link an NPC must be to cross it, beyond its radius, in metres.
const LINK_REACH: f32 = 0.35;

/// An NPC has reached a closed door or a link. After a quarter of a second it opens the door or crosses the
/// link, unless the game has sent [`EndCrossing`], has moved the NPC, or has set [`ManualCrossings`].
///
/// Until the crossing ends, the NPC neither attacks nor dodges, and any new order waits.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Crossing {
    /// Who is there.
    pub npc: Entity,
    /// The `Door` or the `NavLink`. For a drop or a jump that the bake found it is `Entity::PLACEHOLDER`.
    pub link: Entity,
    /// The kind of crossing, such as a door or a jump.
    pub kind: LinkKind,
    /// Where its feet are.
    pub from: Vec3,
    /// Where its feet are to end up. For a door it is the doorway.
    pub to: Vec3,
}

/// The game's answer to a [`Crossing`], at once or after an animation.
#[derive(Message, MapEntities, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndCrossing {
    /// The door is open, or the NPC is across. It is put at the far end of a link, unless its
    /// mover is the game.
    Done(#[entities] Entity),
    /// It did not get across. It looks for another way, and its order fails if there is none.
    Failed(#[entities] Entity),
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Crosser {
    entity: Entity,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    has_manual_links: Has<ManualLinks>,
    route: &'static mut Route,
}

pub(crate) fn update_crossings(
    mut npcs: Query<Crosser>,
    (layout, ids, due): (Res<Layout>, Res<StableIds>, Res<DueList>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    (manual, disabled): (Res<ManualCrossings>, Query<(), With<Disabled>>),
    mut inbox: Inbox<EndCrossing>,
    mut crossings: Outbox<Crossing>,
) {
    let (ends, tuning) = (inbox.read(), &tuning.route);
    for &end in &ends {
        let (EndCrossing::Done(npc) | EndCrossing::Failed(npc)) = end;
        if disabled.contains(npc) {
            inbox.put_back(end);
        }
    }
    due.for_each_busy(&mut npcs, |npc| {
        let (mut route, condition) = (npc.route, npc.condition);
        let is_crossing = route.travel() == Travel::Crossing;
        let Some((link, kind, to)) = route.links.next() else {
            // The NPC landed on the last tick, and only now has an up-to-date pose to plan from.
            if is_crossing {
                route.replan();
            }
            return;
        };
        let give_up = |route: &mut Route| {
            let record = route.links.edit();
            record.shunned.push((link, clock.after(tuning.shun_time)));
            record.failures = record.failures.saturating_add(1);
            if record.failures > tuning.tries {
                route.give_up()
            } else {
                route.replan()
            }
        };
        if is_crossing {
            if !condition.is_standing() {
                route.replan();
            } else if ends.contains(&EndCrossing::Done(npc.entity)) {
                let record = route.links.edit();
                (record.next, record.landing) = (None, (kind != LinkKind::Door).then_some(to));
            } else if ends.contains(&EndCrossing::Failed(npc.entity))
                || (route.is_traversing(&clock)
                    && layout.gates.get(link) == Some(DoorState::Locked))
            {
                give_up(&mut route);
            } else if clock.reached(route.links.edit().deadline) {
                warn_once!(
                    "an NPC was not across a door or a link in time, which counts as a failure"
                );
                give_up(&mut route);
            }
            return;
        }
        let is_there = |(at, entry): &(Point, Point)| {
            at.ground.distance(entry.ground) <= npc.figure.radius + LINK_REACH
                && (at.height - entry.height).abs() < STOREY
        };
        let leg = npc.pose.at.zip(route.last_corner());
        let Some((at, _)) = leg.filter(|leg| condition.can_act() && is_there(leg)) else {
            return;
        };
        let found = link.is_of_found_link().then_some(Entity::PLACEHOLDER);
        match (ids.entity(link).or(found), layout.gates.get(link)) {
            (None, _) | (_, Some(DoorState::Locked)) => give_up(&mut route),
            (_, Some(DoorState::Open)) => route.replan(),
            (Some(entity), _) => {
                route.stop(Travel::Crossing);
                let record = route.links.edit();
                record.next = Some((link, kind, to));
                record.deadline = clock.after(tuning.crossing_time);
                let is_manual =
                    manual.covers(kind) || (npc.has_manual_links && kind != LinkKind::Door);
                record.automatic = (!is_manual).then(|| (at, clock.after(tuning.answer_time)));
                let crossing = Crossing {
                    npc: npc.entity,
                    link: entity,
                    kind,
                    from: layout.axes.position(at),
                    to: layout.axes.position(to),
                };
                crossings.push(*npc.id, crossing);
            }
        }
    });
    crossings.send();
}
