//! The ground rules of a run: the tick and its sets, time, axes, stable ids and random streams.

mod axes;
mod brackets;
mod clock;
mod commented;
mod entity_map;
pub(crate) mod few;
mod file;
mod hierarchy;
mod id;
mod inbox;
#[cfg(test)]
pub(crate) mod layout;
mod locate;
mod outbox;
mod overlay;
mod part;
mod patch;
pub(crate) mod queue;
mod random;
mod reflection;
mod required;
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
pub(crate) use clock::Cadence;
pub(crate) use commented::commented;
pub(crate) use entity_map::EntityMap;
pub(crate) use few::Few;
pub(crate) use file::{LARGEST_FILE, by_name, decode, dialect, read_ron};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use inbox::{Inbox, InboxAppExt, Unread};
pub(crate) use outbox::Outbox;
pub(crate) use overlay::{Beside, FieldName, Overlay};
pub(crate) use part::{Part, Parts, Put, components_by_id, encode, overwrite_components, parse};
pub(crate) use patch::{Named, carry_over};
pub(crate) use random::SeedSource;
pub(crate) use reflection::{not_cloned, register_set, replace_on_load};
pub(crate) use required::RequiredAppExt;
pub(crate) use schedule::{Step, StepAppExt, TickSchedule};
pub(crate) use settings::{Bounds, InRange, Live, Meaning, check, clamp_changed, settings};
pub(crate) use shared::Shared;

/// A query filter that lets disabled entities through.
pub(crate) type EvenDisabled = bevy::ecs::query::Allow<bevy::ecs::entity_disabling::Disabled>;

pub(crate) use state::{Mind, RunState, StateAppExt, StateComponent, needs_no_load};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<RunState>()
        .register_type::<Axes>()
        .add_plugins((schedule::plugin, id::plugin, clock::plugin))
        .add_step(
            Step::Begin,
            (
                required::restore_resources,
                random::settle_seed,
                clock::advance,
            ),
        );
    app.register_type::<RunSeed>();
}
