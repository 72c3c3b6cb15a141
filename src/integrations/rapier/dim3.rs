//! The 3D plugin for Rapier.

use bevy::prelude::*;
use bevy_rapier3d::{parry, prelude::*};

crate::integrations::physics::triangles::triangles!();

super::plugin::rapier_plugin! {
    /// Connects the AI to `bevy_rapier3d`. The [module's docs](super) say how. Floors need `recast` too.
    Rapier3dPlugin
}

fn to_quat(pose: &parry::math::Pose) -> Quat {
    pose.rotation
}
