//! Records of orders and objectives, with their ids.

use super::SavedEntity;
use crate::orders::{Issuer, Objective, Order, Outcome};
use crate::sim::{StableId, Tick};

records! {
    /// Names an order or an objective.
    pub struct OrderId {
        /// Who a policy gave it to. The game's have none.
        pub owner: Option<StableId>,
        /// Counts that owner's.
        pub serial: u64,
    }

    /// An NPC's order.
    pub struct Duty {
        /// The order.
        pub slot: Slot<Order>,
        /// When it last heard from its Commander.
        pub heard: Option<Tick>,
        /// The last order that it could not carry out, and when that failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub failed: Option<(Order, Tick)>,
    }

    /// A Commander's objective.
    pub struct Mission {
        /// The objective.
        pub slot: Slot<Objective>,
        /// Whether a member's order has ended since it last decided.
        pub member_is_free: bool,
    }

    /// The one order or objective that someone has.
    pub struct Slot<T> {
        /// The last that it was given.
        pub latest: Latest<T>,
        /// How many policies have given it.
        pub issued: u64,
    }

    /// The last order or objective that someone was given.
    pub enum Latest<T> {
        /// There has been none.
        Nothing,
        /// It is under way.
        Held(Held<T>),
        /// It is over.
        Ended(T, Outcome),
    }

    /// An order or an objective that is under way.
    pub struct Held<T> {
        /// Its id.
        pub id: OrderId,
        /// What it says.
        pub what: T,
        /// Who gave it.
        pub issuer: Issuer,
        /// When, which its duration counts from.
        pub since: Tick,
    }

    /// An order or an objective that a despawn ended, and that the next tick announces.
    pub struct Ended {
        /// The id that its holder had.
        pub holder: StableId,
        /// Its holder.
        pub entity: SavedEntity,
        /// What ended.
        pub id: OrderId,
        /// How.
        pub outcome: Outcome,
    }

    /// The game's own orders.
    pub struct GameOrders {
        /// How many ids it has been given.
        pub issued: u64,
        /// What it has asked of whom since the last tick, in order.
        pub requests: Vec<(SavedEntity, Request)>,
    }

    /// One call on `Orders`.
    pub enum Request {
        /// `issue`.
        Order(OrderId, Order),
        /// `assign`.
        Objective(OrderId, Objective),
        /// `release`.
        Release,
        /// `complete_interaction` or `fail_interaction`.
        Finish(Outcome),
    }
}
