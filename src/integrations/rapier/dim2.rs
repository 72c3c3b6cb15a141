//! The 2D plugin for Rapier.

use bevy::prelude::*;
use bevy_rapier2d::{parry, prelude::*};

crate::integrations::physics::outlines::outlines!();

super::plugin::rapier_plugin! {
    /// Connects the AI to `bevy_rapier2d`, for a game seen from above. The [module's docs](super) say how.
    Rapier2dPlugin
}

fn to_quat(pose: &parry::math::Pose) -> Quat {
    Quat::from_rotation_z(pose.rotation.angle())
}
