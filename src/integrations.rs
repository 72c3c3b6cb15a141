//! Optional integrations: physics, decision models and big-brain.

#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub mod avian;
#[cfg(feature = "lights")]
pub(crate) mod lights;
#[cfg(feature = "model")]
pub mod model;
#[cfg(any(
    feature = "avian2d",
    feature = "avian3d",
    feature = "rapier2d",
    feature = "rapier3d"
))]
mod physics;
#[cfg(any(feature = "rapier2d", feature = "rapier3d"))]
pub mod rapier;
#[cfg(feature = "big-brain")]
pub mod thinker;
