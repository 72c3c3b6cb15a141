//! Avian physics: its colliders are the level, and NPCs move as its rigid bodies.
//!
//! Add `Avian3dPlugin` or `Avian2dPlugin` after [`DirectorPlugin`](crate::DirectorPlugin), and:
//!
//! - Colliders on the `sight` layers stop sight lines, unless they are sensors or belong to an actor.
//! - Colliders on the `ground` layers that would block an NPC's body become level geometry, if they belong to a
//!   static body, or to a kinematic body that is at least a metre across. Each is given a `LevelMesh`
//!   in 3D, and an `Obstacle` in 2D. Colliders that are part of a [`Door`](crate::space::Door) are skipped.
//! - An NPC with [`Mover::Physics`](crate::brain::Mover) has the velocity of its body set on each tick. Give it
//!   a dynamic body with its rotation locked, and little friction.

#[cfg(feature = "avian2d")]
mod dim2;
#[cfg(feature = "avian3d")]
mod dim3;
mod plugin;

#[cfg(feature = "avian2d")]
pub use dim2::Avian2dPlugin;
#[cfg(feature = "avian3d")]
pub use dim3::Avian3dPlugin;

pub use super::physics::Translucent;
