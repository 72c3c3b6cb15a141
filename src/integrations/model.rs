//! A local decision model as a Commander or a Director.
//!
//! The model is asked a few multiple-choice questions about a view, and code turns its answers into a
//! plan. The tick never waits: the heuristic's plan is in force until a good answer comes in time.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::{model::{Advisor, ModelServer}, prelude::*};
//! fn setup(mut commands: Commands) -> Result {
//!     let advisor = Advisor::new(ModelServer::new("http://127.0.0.1:8080", "my-model")?);
//!     let base = commands.spawn(Director::new(advisor.director())).id();
//!     commands.spawn((Commander::new(advisor.commander()), SquadOf(base)));
//!     commands.insert_resource(advisor);
//!     Ok(())
//! }
//! ```

mod advisor;
mod commander;
mod director;
mod policy;
mod protocol;
mod queue;
mod server;
mod settings;
mod stats;
mod tape;
mod text;
mod training_log;

pub use advisor::Advisor;
pub use protocol::{Answer, Answers, Model, ModelError, Question, Request};
pub use server::ModelServer;
pub use settings::{ModelSettings, Pace};
pub use stats::ModelStats;
pub use training_log::TrainingLog;

/// The serialized layouts of the state that model-backed Commanders and Directors save.
#[cfg(test)]
pub(crate) fn saved_layouts() -> [crate::sim::state::layout::SerializedLayout; 2] {
    use crate::sim::state::layout::SerializedLayout;
    [
        SerializedLayout::of::<policy::Memory<crate::commander::HeuristicCommander>>(),
        SerializedLayout::of::<policy::Memory<crate::director::HeuristicDirector>>(),
    ]
}
