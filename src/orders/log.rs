//! What was issued and what ended on this tick, and the messages that tell the game.

use bevy::prelude::*;

use super::{Issuer, Objective, Order, OrderId, Outcome};
use crate::sim::state::copies::{ResourceCopy, Respawned};
use crate::sim::{Shared, StableId, StateAppExt};

/// An NPC was given an order.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct OrderIssued {
    /// Who got it.
    pub npc: Entity,
    /// Its id.
    pub id: OrderId,
    /// What it says.
    pub order: Order,
    /// Who gave it.
    pub issuer: Issuer,
}

/// An order ended. Each does so exactly once.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OrderEnded {
    /// Who had it. It may have been despawned.
    pub npc: Entity,
    /// Its id.
    pub id: OrderId,
    /// How it ended.
    pub outcome: Outcome,
}

/// A Commander was given an objective.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectiveIssued {
    /// Who got it.
    pub commander: Entity,
    /// Its id.
    pub id: OrderId,
    /// What it says.
    pub objective: Objective,
    /// Who gave it.
    pub issuer: Issuer,
}

/// An objective ended. Each does so exactly once.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ObjectiveEnded {
    /// Who had it. It may have been despawned.
    pub commander: Entity,
    /// Its id.
    pub id: OrderId,
    /// How it ended.
    pub outcome: Outcome,
}

/// The NPC or Commander that has an order or an objective.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub id: StableId,
    pub entity: Entity,
}

#[derive(Resource, Clone)]
pub(crate) struct OrderLog<T: Send + Sync + 'static> {
    pub issued: Vec<(Holder, OrderId, Shared<T>, Issuer)>,
    pub ended: Vec<(Holder, OrderId, Outcome)>,
    /// The most recently issued value, which `share` reuses.
    pub latest: Option<Shared<T>>,
}

impl<T: Send + Sync> Default for OrderLog<T> {
    fn default() -> Self {
        Self {
            issued: Vec::new(),
            ended: Vec::new(),
            latest: None,
        }
    }
}

impl<T: Send + Sync> OrderLog<T> {
    pub(super) fn add(app: &mut App)
    where
        T: Clone,
    {
        app.init_resource::<Self>().register_state::<Self>(
            |world| world.insert_resource(Self::default()),
            ResourceCopy::mapped_by(Self::map_holders),
        );
    }

    fn map_holders(&mut self, respawned: &mut Respawned) {
        let issued = self.issued.iter_mut().map(|(holder, ..)| holder);
        for holder in issued.chain(self.ended.iter_mut().map(|(holder, ..)| holder)) {
            holder.entity = respawned.get_mapped(holder.entity);
        }
    }

    /// Interns an order: most of a horde is given the same one, and so shares one copy.
    pub(super) fn share(&mut self, what: Shared<T>) -> Shared<T>
    where
        T: Clone + PartialEq,
    {
        self.latest.take_if(|latest| *latest != what);
        self.latest.get_or_insert(what).clone()
    }

    pub(super) fn record_end(
        &mut self,
        (id, entity): (StableId, Entity),
        order: OrderId,
        how: Outcome,
    ) {
        self.ended.push((Holder { id, entity }, order, how));
    }

    /// The entities for which something was issued or ended on this tick.
    pub fn concerned(&self) -> impl Iterator<Item = Entity> {
        let issued = self.issued.iter().map(|(holder, ..)| holder.entity);
        issued.chain(self.ended.iter().map(|(holder, ..)| holder.entity))
    }

    pub(crate) fn sort(&mut self) {
        self.issued.sort_by_key(|(holder, ..)| holder.id);
        self.ended.sort_by_key(|(holder, ..)| holder.id);
    }
}

impl Outcome {
    /// Whether the NPC reports this outcome to its Commander. A replaced order, or an NPC that is down, gives no report.
    pub(crate) fn is_reported(self) -> bool {
        use super::Failure::{Gone, OutOfAction};
        !matches!(self, Self::Replaced | Self::Failed(Gone | OutOfAction))
    }
}
