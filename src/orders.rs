//! Orders for NPCs and objectives for Commanders, and how each ends.
//!
//! Every order and objective ends exactly once, with an [`Outcome`]. One that the game gives through
//! [`Orders`] outranks any policy's until it ends or is released.

mod announce;
pub(crate) mod log;
mod objective;
mod order;
mod outcome;
pub(crate) mod script;
pub(crate) mod slot;

use bevy::prelude::*;

pub use log::{ObjectiveEnded, ObjectiveIssued, OrderEnded, OrderIssued};
pub use objective::{Objective, ObjectiveKind};
pub use order::{Gait, Order, OrderKind, Task};
pub use outcome::{Failure, Issuer, OrderId, Outcome};
pub use script::Orders;
pub use slot::{Duty, Mission};

pub(crate) use log::OrderLog;

use crate::sim::{StateAppExt, Step, StepAppExt};

pub(crate) fn plugin(app: &mut App) {
    OrderLog::<Order>::add(app);
    OrderLog::<Objective>::add(app);
    app.add_output_message::<OrderIssued>()
        .add_output_message::<OrderEnded>()
        .add_output_message::<ObjectiveIssued>()
        .add_output_message::<ObjectiveEnded>()
        .add_plugins(script::plugin)
        .register_saved_component::<Duty>()
        .register_saved_component::<Mission>()
        .add_step(Step::GameOrders, (slot::expire, script::apply))
        .add_step(Step::Announce, announce::announce);
}
