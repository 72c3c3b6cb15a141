//! Optional integrations: physics, decision models and big-brain.

#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub mod avian;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "big-brain")]
pub mod thinker;
