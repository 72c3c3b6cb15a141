//! The lab's commands that take no experiment file.

pub(crate) mod blockout;
pub(crate) mod campaign;
pub(crate) mod crowd;
pub(crate) mod fairness;
pub(crate) mod navmesh;
pub(crate) mod run;
pub(crate) mod shakedown;
pub(crate) mod stealth;
pub(crate) mod survivors;
mod validator;
pub(crate) mod walk;
mod wanderer;

use bevy::{app::Plugins, prelude::*};

use super::{output::progress, play};
use crate::orders::OrderId;
use crate::prelude::*;
use crate::sandbox::use_one_thread;

/// An app with these plugins, whose systems all run on the calling thread.
fn one_thread_app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins(plugins);
    use_one_thread(&mut app);
    app
}

fn drain<M: Message>(world: &mut World) -> Vec<M> {
    world.resource_mut::<Messages<M>>().drain().collect()
}

/// Spawns an NPC at the start of a route, and orders it to run to the end within `seconds`.
fn spawn_runner(
    world: &mut World,
    (brain, radius): (Brain, f32),
    [from, to]: [Vec3; 2],
    seconds: f32,
) -> (Entity, OrderId) {
    let transform = Transform::from_translation(from);
    let npc = world
        .spawn((brain, Figure::with_radius(radius), transform))
        .id();
    let order = Order::move_to(to).at(Gait::Run).lasting(seconds);
    (npc, world.resource_mut::<Orders>().issue(npc, order))
}

/// Runs jobs on every core with a progress bar, and gives their results in order.
fn run_with_progress<J: Sync, R: Send + 'static>(
    jobs: &[J],
    work: impl Fn(&J) -> R + Send + Sync,
) -> Vec<R> {
    let bar = progress(jobs.len());
    let results = play::run_jobs(jobs, play::cores(), |job| {
        let result = work(job);
        bar.inc(1);
        result
    });
    bar.finish_and_clear();
    results
}
