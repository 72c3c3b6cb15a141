//! The ground rules of a run: the tick and its sets, time, axes, stable ids and random streams.

mod axes;
mod clock;
mod file;
mod id;
mod outbox;
mod overlay;
pub(crate) mod queue;
mod random;
mod schedule;
mod settings;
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
pub(crate) use clock::Cadence;
pub(crate) use file::{decode, read_ron};
pub(crate) use outbox::Outbox;
#[cfg(feature = "lab")]
pub(crate) use overlay::FieldName;
pub(crate) use overlay::Overlay;
pub(crate) use random::SeedSource;
pub(crate) use schedule::{Step, StepAppExt, TickSchedule};
pub(crate) use settings::{Bounds, InRange, Live, check, clamp_changed, settings};
pub(crate) use state::{RunState, StateAppExt};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<RunState>()
        .register_type::<Axes>()
        .add_plugins((schedule::plugin, id::plugin))
        .run_resource::<Clock>()
        .add_step(Step::Begin, (random::settle_seed, clock::advance));
    app.register_type::<RunSeed>();
}
