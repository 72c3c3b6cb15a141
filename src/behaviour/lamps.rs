//! Relighting: an NPC that looks around beside a doused lamp lights it again.

use bevy::prelude::*;

use crate::actor::ActorIndex;
use crate::brain::tasks::progress::OrderProgress;
use crate::orders::{Duty, OrderKind};
use crate::perception::Senses;
use crate::sim::{Clock, Hierarchy, StableId};
use crate::space::{Lamp, LampState, Layout};

/// How near the ground under a lamp an NPC must be, in metres.
const REACH: f32 = 2.5;

/// Seconds that it takes.
const LIGHTING_TIME: f32 = 1.0;

/// An NPC has lit a doused lamp again.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LampLit {
    /// Who did it.
    pub npc: Entity,
    /// The lamp, which is now on.
    pub lamp: Entity,
}

pub(super) fn relight(
    mut lamps: Query<(Entity, &StableId, &mut Lamp)>,
    npcs: Query<(&Duty, &OrderProgress, &Senses)>,
    (actors, layout, transforms, clock): (Res<ActorIndex>, Res<Layout>, Hierarchy, Res<Clock>),
    mut messages: crate::sim::Outbox<LampLit>,
) {
    for (lamp, &id, mut light) in &mut lamps {
        let placed = (light.state == LampState::Doused).then(|| transforms.placement(lamp));
        let at = placed
            .flatten()
            .map(|placed| layout.axes.point(placed.translation()));
        let Some(under) = at
            .filter(|at| at.is_usable())
            .map(|at| layout.floor_below(at))
        else {
            continue;
        };
        let mut first = None;
        actors.for_each_near(under, REACH, |actor| {
            let is_at_it = npcs
                .get(actor.entity)
                .is_ok_and(|(duty, progress, senses)| {
                    let arrived = progress.notes.as_ref().and_then(|notes| notes.since);
                    senses.minds_bodies
                        && duty
                            .order()
                            .is_some_and(|order| order.kind() == OrderKind::Investigate)
                        && progress.order == duty.id()
                        && arrived.is_some_and(|tick| clock.since(tick) >= LIGHTING_TIME)
                });
            if is_at_it && actor.condition.can_act() && actor.at.distance(under) <= REACH {
                first = first.or(Some(actor.entity));
            }
        });
        if let Some(npc) = first {
            light.state = LampState::On;
            messages.push(id, LampLit { npc, lamp });
        }
    }
    messages.send();
}
