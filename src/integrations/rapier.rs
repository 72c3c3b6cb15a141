//! Rapier physics: its colliders are the level, and NPCs move as its rigid bodies or its character controllers.
//!
//! Add `Rapier3dPlugin` or `Rapier2dPlugin` after [`DirectorPlugin`](crate::DirectorPlugin), and in Rapier's default context:
//!
//! - Colliders in the `sight` groups stop sight lines, unless they are sensors or belong to an actor.
//! - Colliders in the `ground` groups that would block an NPC's body become level geometry, if they have no body, a
//!   fixed one, or a kinematic one that is at least a metre across. Each is given a `LevelMesh` in 3D, and an
//!   `Obstacle` in 2D. Colliders that are part of a [`Door`](crate::space::Door) are skipped.
//! - An NPC with [`Mover::Physics`](crate::brain::Mover) and a `KinematicCharacterController` is moved by that, with
//!   gravity in 3D. One with a dynamic body has its velocity set on each tick: lock its rotation, and give it little friction.

mod bodies;
#[cfg(feature = "rapier2d")]
mod dim2;
#[cfg(feature = "rapier3d")]
mod dim3;
mod plugin;

#[cfg(feature = "rapier2d")]
pub use dim2::Rapier2dPlugin;
#[cfg(feature = "rapier3d")]
pub use dim3::Rapier3dPlugin;

pub use super::physics::Translucent;
