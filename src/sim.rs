//! The deterministic simulation core: the tick and its sets, time, axes, stable ids and random streams.

mod axes;
pub(crate) mod clock;
mod hierarchy;
mod id;
mod messages;
pub(crate) mod parallel;
mod random;
mod reflection;
mod schedule;
pub(crate) mod shared;
pub(crate) mod state;
pub(crate) mod time_slicing;

use bevy::prelude::*;

pub use crate::settings::{OutOfRange, file::FileError};
pub use axes::{Axes, Plane};
pub use clock::{Clock, Tick};
pub use id::{StableId, StableIds};
pub use random::{RandomStream, RunSeed};
pub use schedule::{BackendSystems, DirectorSystems};

pub(crate) use axes::Point;
pub(crate) use clock::cadence::Cadence;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use messages::{
    inbox::{Inbox, InboxAppExt, Unread},
    outbox::Outbox,
};
pub(crate) use random::SeedSource;
pub(crate) use reflection::{not_cloned, register_set, replace_on_load};
pub(crate) use schedule::{Step, StepAppExt, TickSchedule};
pub(crate) use shared::Shared;
pub(crate) use state::{
    RunState, StateAppExt, StateComponent,
    entity_map::EntityMap,
    required::RequiredAppExt,
    section::{
        Restore, SaveSection, SaveSections, components_by_id, encode, overwrite_components, parse,
    },
};

/// A query filter that lets disabled entities through.
pub(crate) type EvenDisabled = bevy::ecs::query::Allow<bevy::ecs::entity_disabling::Disabled>;

pub(crate) fn plugin(app: &mut App) {
    use state::{
        copies::{StepBegan, note_step},
        required::restore_resources,
    };
    app.init_resource::<RunState>()
        .init_resource::<StepBegan>()
        .register_type::<(Axes, RunSeed)>()
        .add_plugins((schedule::plugin, id::plugin))
        .register_saved_resource::<Clock>()
        .register_exact_state::<Cadence, Option<u8>>(
            "cadences",
            |world| world.resource::<Clock>().block,
            |block, world| world.resource_mut::<Clock>().block = block.flatten(),
        )
        .add_step(
            Step::Begin,
            (
                restore_resources,
                note_step,
                random::resolve_seed,
                clock::advance,
            ),
        );
}
