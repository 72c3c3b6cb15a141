//! Spreading independent jobs over threads.

use std::{
    num::NonZeroUsize,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use super::output::progress;

pub(super) fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// [`spread`] over every core, with a progress bar.
pub(super) fn map<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    let bar = progress(jobs.len());
    let results = spread(jobs, cores(), |job| {
        let result = work(job);
        bar.inc(1);
        result
    });
    bar.finish_and_clear();
    results
}

/// The result of each job, in the order of the jobs however many threads ran them.
pub(super) fn spread<J: Sync, R: Send>(
    jobs: &[J],
    threads: NonZeroUsize,
    work: impl Fn(&J) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = indices.map_while(|index| Some((index, work(jobs.get(index)?))));
        done.collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let count = threads.get().min(jobs.len());
        let workers: Vec<_> = (0..count).map(|_| scope.spawn(worker)).collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
