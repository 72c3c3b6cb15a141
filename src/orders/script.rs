//! Scripted control: orders and objectives that the game gives.

use bevy::prelude::*;

use super::{
    Duty, Failure, Issuer, Mission, Objective, Order, OrderId, OrderKind, OrderLog, Outcome,
    slot::{Held, Slot},
};
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Axes, Clock, RequiredAppExt, StableId, StateAppExt};

#[derive(Reflect, Clone, Debug)]
pub(crate) enum Request {
    Order(OrderId, Order),
    Objective(OrderId, Objective),
    Release,
    Finish(Outcome),
}

/// Lets the game command NPCs and squads, for a cutscene or a script.
///
/// Requests take effect on the next tick, in the order they were made.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::prelude::*;
/// fn walk_to_the_gate(mut orders: ResMut<Orders>, guard: Single<Entity, With<Brain>>) {
///     let id = orders.issue(*guard, Order::move_to(Vec3::new(0.0, 0.0, 20.0)));
///     // Wait for the `OrderEnded` message with this id.
/// }
/// ```
#[derive(Resource, Reflect, Clone, Debug, Default)]
#[reflect(Resource)]
pub struct Orders {
    pub(crate) issued: u64,
    pub(crate) requests: Vec<(Entity, Request)>,
}

impl Orders {
    /// Gives an NPC an order, which no policy overrules.
    pub fn issue(&mut self, npc: Entity, order: Order) -> OrderId {
        let id = self.next_id();
        self.requests.push((npc, Request::Order(id, order)));
        id
    }

    /// Gives a Commander an objective, which its Director does not overrule.
    pub fn assign(&mut self, commander: Entity, objective: Objective) -> OrderId {
        let id = self.next_id();
        let request = Request::Objective(id, objective);
        self.requests.push((commander, request));
        id
    }

    /// Hands an NPC or a Commander back to its policy. The game's order or objective ends as `Replaced`.
    pub fn release(&mut self, who: Entity) {
        self.requests.push((who, Request::Release));
    }

    /// Ends an NPC's Interact order as done, or the action that its behaviour is waiting on.
    pub fn complete_interaction(&mut self, npc: Entity) {
        self.requests.push((npc, Request::Finish(Outcome::Done)));
    }

    /// Ends either of those as refused.
    pub fn fail_interaction(&mut self, npc: Entity) {
        let refused = Outcome::Failed(Failure::Refused);
        self.requests.push((npc, Request::Finish(refused)));
    }

    fn next_id(&mut self) -> OrderId {
        self.issued = self.issued.wrapping_add(1);
        OrderId {
            owner: None,
            serial: self.issued,
        }
    }
}

fn give<T: Clone + PartialEq + Send + Sync>(
    who @ (_, entity): (StableId, Entity),
    slot: Option<&mut Slot<T>>,
    held: Held<T>,
    fault: Option<&str>,
    log: &mut OrderLog<T>,
) {
    let failure = match (slot, fault) {
        (Some(slot), None) => return slot.begin(who, held, log),
        (None, _) => Failure::Gone,
        (_, Some(fault)) => {
            error!("what {entity} was told to do is refused: {fault}");
            Failure::Invalid
        }
    };
    log.record_end(who, held.id, Outcome::Failed(failure));
}

pub(crate) fn apply(
    mut script: ResMut<Orders>,
    mut holders: Query<(&StableId, Option<&mut Duty>, Option<&mut Mission>)>,
    (mut orders, mut objectives): (ResMut<OrderLog<Order>>, ResMut<OrderLog<Objective>>),
    (clock, axes): (Res<Clock>, Res<Axes>),
) {
    for (entity, request) in script.requests.drain(..) {
        let (id, duty, mission) = match holders.get_mut(entity) {
            Ok((&id, duty, mission)) => (id, duty, mission),
            Err(_) => default(),
        };
        let who = (id, entity);
        let duty = duty.map(|duty| &mut duty.into_inner().slot);
        let mission = mission.map(|mission| &mut mission.into_inner().slot);
        match request {
            Request::Order(id, order) => {
                let fault = order.fault(&axes);
                let held = Held::new(id, order, Issuer::Game, &clock);
                give(who, duty, held, fault, &mut orders);
            }
            Request::Objective(id, objective) => {
                let fault = objective.fault(&axes);
                let held = Held::new(id, objective, Issuer::Game, &clock);
                give(who, mission, held, fault, &mut objectives);
            }
            Request::Release => {
                if let Some(slot) = duty.filter(|slot| slot.issuer() == Some(Issuer::Game)) {
                    slot.end(who, Outcome::Replaced, &mut orders);
                }
                if let Some(slot) = mission.filter(|slot| slot.issuer() == Some(Issuer::Game)) {
                    slot.end(who, Outcome::Replaced, &mut objectives);
                }
            }
            Request::Finish(outcome) => {
                let interacts = |held: &Held<Order>| match held.what.kind() {
                    OrderKind::Hold => matches!(held.issuer, Issuer::Routine | Issuer::Reaction),
                    kind => kind == OrderKind::Interact,
                };
                if let Some(slot) = duty.filter(|slot| slot.current().is_some_and(interacts)) {
                    slot.end(who, outcome, &mut orders);
                }
            }
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    let copy = ResourceCopy::mapped_by(|orders: &mut Orders, respawned| {
        for (who, _) in &mut orders.requests {
            *who = respawned.get_mapped(*who);
        }
    });
    app.keep_resource::<Orders>()
        .register_type::<Orders>()
        .register_state::<Orders>(|world| world.insert_resource(Orders::default()), copy);
}
