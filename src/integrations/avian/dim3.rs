//! The 3D plugin for Avian.

use avian3d::{parry, physics_transform::PhysicsTransformConfig, prelude::*};
use bevy::prelude::*;

crate::integrations::physics::triangles::triangles!();

super::plugin::avian_plugin! {
    /// Connects the AI to `avian3d`. The [module's docs](super) say how. Floors need `recast` too.
    Avian3dPlugin
}

type Direction = Dir3;
