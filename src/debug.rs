//! Tools for looking inside the AI. They only read it, apart from the edits that a designer makes.

mod gizmos;
mod lens;
#[cfg(feature = "inspector")]
mod workbench;

pub use gizmos::{DirectorGizmosPlugin, Layers, alert_color};
pub use lens::DebugCamera;
#[cfg(feature = "inspector")]
pub use workbench::{Workbench, WorkbenchPlugin};
