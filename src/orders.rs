//! Orders for NPCs and objectives for Commanders, and how each ends.
//!
//! Every order and objective ends exactly once, with an [`Outcome`]. One that the game gives through
//! [`Orders`] outranks any policy's until it ends or is released.

pub(crate) mod ledger;
mod objective;
mod order;
mod outcome;
pub(crate) mod script;
pub(crate) mod slot;

use bevy::prelude::*;

pub use ledger::{ObjectiveEnded, ObjectiveIssued, OrderEnded, OrderIssued};
pub use objective::{Objective, ObjectiveKind};
pub use order::{Gait, Order, OrderKind, Task};
pub use outcome::{Failure, Issuer, OrderId, Outcome};
pub use script::Orders;
pub use slot::{Duty, Mission};

pub(crate) use ledger::Ledger;

use crate::sim::{StateAppExt, Step, StepAppExt};

pub(crate) fn plugin(app: &mut App) {
    Ledger::<Order>::add(app);
    Ledger::<Objective>::add(app);
    app.add_announcement::<OrderIssued>()
        .add_announcement::<OrderEnded>()
        .add_announcement::<ObjectiveIssued>()
        .add_announcement::<ObjectiveEnded>()
        .add_plugins(script::plugin)
        .run_component::<Duty>()
        .run_component::<Mission>()
        .add_step(Step::Script, (slot::expire, script::apply))
        .add_step(Step::Announce, ledger::announce);
}
