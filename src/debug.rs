//! Tools for looking inside the AI. They only read it, apart from the edits that a designer makes.

#[cfg(feature = "gizmos")]
mod gizmos;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "inspector")]
mod sliders;

#[cfg(feature = "gizmos")]
pub use gizmos::{DirectorGizmosPlugin, Layers, alert_color};
#[cfg(feature = "inspector")]
pub use inspector::{DirectorInspectorPlugin, Inspector};
