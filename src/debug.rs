//! Debug tools: gizmos and the workbench. They only read the AI, apart from a designer's edits.

mod camera;
mod gizmos;
mod route;
#[cfg(feature = "inspector")]
mod workbench;

pub use camera::DebugCamera;
pub use gizmos::{DirectorGizmosPlugin, Layers, alert_color};
#[cfg(feature = "inspector")]
pub use workbench::{Workbench, WorkbenchPlugin};
