//! The experiment runner: loads each side's scenario, and spreads the runs over the cores.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::{Experiments, shipped};
use crate::lab::{
    LabError, Stopper, Testbed,
    play::{End, Job, Run, SharedSetup, Side, variant::Variant},
};
use crate::settings::{decode, file::FileError, ron::merge::merged};
use crate::sim::RunSeed;
use crate::space::TileGrid;

/// Runs experiments on a game. The results depend on the seed, and not on the number of threads.
pub struct Lab<T> {
    pub(crate) game: T,
    pub(crate) seed: u64,
    threads: NonZeroUsize,
    map: Option<TileGrid>,
    subscribers: Vec<Box<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) stopper: Stopper,
}

/// How far an experiment has come. It is sent when one begins, and after each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The runs that have finished or failed.
    pub done: usize,
    /// All its runs.
    pub total: usize,
}

impl<T: Testbed> Lab<T> {
    /// A lab that uses every core and the seed 20260416.
    pub fn new(game: T) -> Self {
        Self {
            game,
            seed: RunSeed::default().get(),
            threads: crate::lab::play::cores(),
            map: None,
            subscribers: Vec::new(),
            stopper: Stopper::default(),
        }
    }

    /// Sets the first seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many runs are played in parallel.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Moves every run onto this level, with [`Testbed::on_map`].
    pub fn on_map(self, map: TileGrid) -> Self {
        let map = Some(map);
        Self { map, ..self }
    }

    /// Subscribes to progress.
    pub fn on_progress(mut self, subscriber: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.subscribers.push(Box::new(subscriber));
        self
    }

    /// A handle that stops the lab from any thread.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Reads the scenario of one side. `label` tells it from the experiment's other sides.
    pub(crate) fn side(
        &self,
        file: &Experiments,
        setup: SharedSetup,
        (label, variant): (&str, &Variant),
        metrics: &[&str],
    ) -> Result<Side<T::Scenario>, LabError> {
        let changes = setup.both.changes.iter().chain(&variant.changes);
        let refuse = |cause| file.refuse(format!("in {:?}: {cause}", setup.name));
        let path = file.path.with_file_name(setup.scenario);
        Ok(Side {
            name: label.to_owned(),
            scenario: scenario(&self.game, (setup.scenario, &path), changes, refuse)?,
            set_up: setup.both.named.clone(),
            warm_up: setup.warm_up,
            variant: variant.named.clone(),
            seconds: setup.seconds,
            metrics: metrics.iter().map(|&name| name.to_owned()).collect(),
            end: End::OnTime,
        })
    }

    /// `count` consecutive seeds, starting at the lab's seed.
    pub(crate) fn seeds(&self, count: u32) -> impl Iterator<Item = u64> + use<T> {
        let first = self.seed;
        (0..count).map(move |offset| first.wrapping_add(offset.into()))
    }

    /// Plays groups of jobs. A run is `None` if the lab was stopped before it finished.
    pub(crate) fn play(&self, groups: &[Vec<Job<T::Scenario>>]) -> Vec<Vec<Option<Run>>> {
        let jobs: Vec<_> = groups.iter().flatten().collect();
        let notify = |done| {
            let total = jobs.len();
            for subscriber in &self.subscribers {
                subscriber(Progress { done, total });
            }
        };
        notify(0);
        // Locked while subscribers are notified, so that they never see the count go down.
        let done = Mutex::new(0);
        let runs = crate::lab::play::run_jobs(&jobs, self.threads, |job| {
            let run = job.play(&self.game, self.map.as_ref(), &self.stopper)?;
            if let Ok(mut done) = done.lock() {
                *done += 1;
                notify(*done);
            }
            Some(run)
        });
        let mut runs = runs.into_iter();
        let regrouped = groups
            .iter()
            .map(|group| runs.by_ref().take(group.len()).collect());
        regrouped.collect()
    }
}

/// The shipped scenario of this name, or else the file, with changes laid over it. `refuse` makes
/// the error for a missing file, or for a problem caused by the changes.
pub(crate) fn scenario<'a, T: Testbed>(
    game: &T,
    (name, path): (&str, &Path),
    changes: impl IntoIterator<Item = &'a String>,
    refuse: impl Fn(String) -> LabError,
) -> Result<T::Scenario, LabError> {
    let (source, bytes) = match shipped::<T>(name) {
        Some(bytes) => (PathBuf::from(name), bytes.to_vec()),
        None => {
            let bytes = crate::lab::files::contents(path).map_err(|fault| {
                let names = T::SHIPPED.iter().map(|&(name, _)| name);
                let names = names.filter(|&name| name != "experiments");
                let (path, names) = (path.display(), Vec::from_iter(names));
                refuse(format!(
                    "{path}: {fault}; the shipped scenarios are {names:?}"
                ))
            })?;
            (path.to_owned(), bytes)
        }
    };
    // Parse the unchanged file first, so that its own errors have the right line numbers.
    let in_source = |fault| LabError::File(source.clone(), fault);
    let plain = game.read(&bytes).map_err(in_source)?;
    let mut changes = changes.into_iter().peekable();
    if changes.peek().is_none() {
        return Ok(plain);
    }
    let text = decode(&bytes).map_err(in_source)?.into_owned();
    let text = changes.try_fold(text, |text, change| merged(&text, change));
    let text =
        text.ok_or_else(|| refuse("the scenario has no named fields to change".to_owned()))?;
    game.read(text.as_bytes()).map_err(|fault| match fault {
        FileError::At { cause, .. } => refuse(cause),
        other => refuse(other.to_string()),
    })
}
