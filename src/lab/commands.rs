//! The lab's commands that take no experiment file.

pub(crate) mod blockout;
pub(crate) mod crowd;
pub(crate) mod fairness;
pub(crate) mod navmesh;
pub(crate) mod run;
pub(crate) mod shakedown;
pub(crate) mod walk;
mod wanderer;

use super::{output::progress, play};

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
