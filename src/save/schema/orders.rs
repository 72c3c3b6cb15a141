//! Records of orders and objectives, with their ids.

use super::SavedEntity;
use crate::orders::{Issuer, Objective, Order, Outcome};
use crate::sim::{StableId, Tick};

records! {
    /// Names an order or an objective.
    pub struct OrderId {
        /// The recipient, if a policy issued it. `None` if the game issued it.
        pub owner: Option<StableId>,
        /// A serial number, counted per owner.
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

    /// The single order of an NPC, or the single objective of a Commander.
    pub struct Slot<T> {
        /// The latest order or objective.
        pub latest: Latest<T>,
        /// How many orders or objectives policies have issued to this slot.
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
        /// The order or objective itself.
        pub what: T,
        /// Who gave it.
        pub issuer: Issuer,
        /// When it was issued. Its duration counts from then.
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
        /// How many order ids the game has been given.
        pub issued: u64,
        /// The game's requests since the last tick, in order, each with its recipient.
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
