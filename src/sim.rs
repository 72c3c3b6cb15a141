//! The ground rules of a run: the tick and its sets, time, axes, stable ids and random streams.

mod axes;
mod binding;
mod clock;
mod commented;
pub(crate) mod few;
mod file;
mod id;
mod inbox;
mod locate;
mod outbox;
mod overlay;
mod patch;
pub(crate) mod queue;
mod random;
mod reflection;
mod schedule;
mod settings;
mod shared;
pub(crate) mod spread;
mod state;

use bevy::prelude::*;

pub use axes::{Axes, Plane};
pub use clock::{Clock, Tick};
pub use file::FileError;
pub use id::{StableId, StableIds};
pub use random::{RandomStream, RunSeed};
pub use schedule::{BackendSystems, DirectorSystems};
pub use settings::OutOfRange;

pub(crate) use axes::Point;
pub(crate) use binding::{Binding, Namer, Who};
pub(crate) use clock::Cadence;
pub(crate) use commented::commented;
pub(crate) use few::Few;
pub(crate) use file::{LARGEST_FILE, by_name, decode, read_ron};
pub(crate) use inbox::{Inbox, InboxAppExt, Letter};
pub(crate) use outbox::Outbox;
pub(crate) use overlay::{Beside, FieldName, Overlay};
pub(crate) use patch::{Named, carry_over};
pub(crate) use random::SeedSource;
pub(crate) use reflection::{not_cloned, register_set, replace_on_load};
pub(crate) use schedule::{Step, StepAppExt, TickSchedule};
pub(crate) use settings::{Bounds, InRange, Live, Meaning, check, clamp_changed, settings};
pub(crate) use shared::Shared;
pub(crate) use state::{Mind, Parts, Put, RunState, StateAppExt, encode, needs_no_load, parse};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<RunState>()
        .register_type::<Axes>()
        .add_plugins((schedule::plugin, id::plugin))
        .run_state("seed", random::write_seed, random::put_seed, |_| {})
        .run_resource::<Clock>("clock")
        .add_step(Step::Begin, (random::settle_seed, clock::advance));
    app.register_type::<RunSeed>();
}
