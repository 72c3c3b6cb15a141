//! The systems that keep the navmesh up to date and answer path requests.

#[cfg(feature = "navmesh")]
pub(crate) mod background;
#[cfg(feature = "navmesh")]
pub(crate) mod baked;
#[cfg(feature = "navmesh")]
pub(crate) mod queue;
#[cfg(feature = "navmesh")]
pub(crate) mod rebuild;

#[cfg(feature = "navmesh")]
use bevy::ecs::{schedule::ScheduleConfigs, system::ScheduleSystem};
use bevy::prelude::*;

use super::PathRequests;
use crate::sim::{StateAppExt, Step, StepAppExt};
#[cfg(not(feature = "navmesh"))]
use crate::{sim::Axes, space::Path};

/// Without a navmesh, every request gets a straight line.
#[cfg(not(feature = "navmesh"))]
fn serve(mut requests: ResMut<PathRequests>, axes: Res<Axes>) {
    while let Some(request) = requests.take() {
        let level = request.from + axes.vector(axes.ground(request.to - request.from));
        requests.answer(request.ticket, Ok(Path::walk([level])));
    }
}

pub(crate) fn plugin(app: &mut App) {
    #[cfg(feature = "navmesh")]
    use queue::serve;
    app.register_exact_resource::<PathRequests>("path_requests")
        .add_step(Step::FindPaths, serve);
}

/// The systems that keep the meshes up to date, in order.
#[cfg(feature = "navmesh")]
pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (
        baked::collect_prebaked,
        rebuild::rebuild,
        background::bake_ahead,
    )
        .chain()
}

/// Registers the navmesh's own state. It must come after the level's state, which a load restores first.
#[cfg(feature = "navmesh")]
pub(super) fn navmesh_plugin(app: &mut App) {
    baked::register_loader(app);
    app.add_plugins((rebuild::plugin, background::plugin, queue::plugin));
}
