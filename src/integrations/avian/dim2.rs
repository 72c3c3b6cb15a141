//! The 2D plugin for Avian.

use avian2d::{parry, physics_transform::PhysicsTransformConfig, prelude::*};
use bevy::prelude::*;

crate::integrations::physics::outlines::outlines!();

super::plugin::avian_plugin! {
    /// Connects the AI to `avian2d`, for a game seen from above. The [module's docs](super) say how.
    Avian2dPlugin
}

type Direction = Dir2;
