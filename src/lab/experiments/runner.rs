//! The experiment runner: loads each side's scenario, and spreads the runs over the cores.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Mutex,
};

use xxhash_rust::xxh3::xxh3_64;

use super::shipped;
use crate::lab::{
    LabError, Stopper, Testbed,
    files::refuse,
    play::{
        End, Job, Run, RunOutput, Series, SharedSetup, Side, journal::Journal, run_jobs,
        variant::Variant, variant_file::VariantFile,
    },
};
use crate::settings::{decode, file::FileError, ron::merge::merged};
use crate::sim::{RunSeed, encode};
use crate::space::TileGrid;

/// Runs experiments on a game. The results depend on the seed, and not on the number of threads.
pub struct Lab<T> {
    pub(crate) game: T,
    pub(crate) seed: u64,
    threads: NonZeroUsize,
    pub(crate) map: Option<TileGrid>,
    pub(crate) journal: Journal,
    /// The index of its shard, and the number of shards.
    shard: (usize, usize),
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

impl Progress {
    pub(crate) fn of(total: usize) -> Self {
        Self { done: 0, total }
    }
}

/// Why a search ended early.
pub(crate) enum Halt {
    Stopped,
    Failed(LabError),
}

impl From<LabError> for Halt {
    fn from(fault: LabError) -> Self {
        Self::Failed(fault)
    }
}

impl Halt {
    /// The result of a search, or what `stopped` makes if the lab was stopped.
    pub fn finish<R>(result: Result<R, Self>, stopped: impl FnOnce() -> R) -> Result<R, LabError> {
        result.or_else(|halt| match halt {
            Self::Stopped => Ok(stopped()),
            Self::Failed(fault) => Err(fault),
        })
    }
}

impl<T: Testbed> Lab<T> {
    /// A lab that uses every core and the seed 20260416.
    pub fn new(game: T) -> Self {
        Self {
            game,
            seed: RunSeed::default().get(),
            threads: crate::lab::play::cores(),
            map: None,
            journal: Journal::default(),
            shard: (0, 1),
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

    /// Keeps each finished run in a file, and does not play the runs that are there already. So an experiment or a
    /// search that was stopped goes on where it was. Training keeps nothing there.
    ///
    /// One run of each side is played again. If one ends differently, all of the file's are errors.
    pub fn journal(mut self, path: impl AsRef<Path>) -> Result<Self, LabError> {
        self.journal.keep_in(path.as_ref())?;
        Ok(self)
    }

    /// Reads the runs of a [journal](Self::journal), such as a shard's, and does not write to it.
    pub fn merging(mut self, path: impl AsRef<Path>) -> Result<Self, LabError> {
        self.journal.merge(path.as_ref())?;
        Ok(self)
    }

    /// Plays only one share of an experiment's runs, counted from 1. Its results count as interrupted, so give it a
    /// [journal](Self::journal). A search needs each result before its next run, and is not split.
    pub fn shard(self, number: usize, of: usize) -> Result<Self, LabError> {
        match (1..=of).contains(&number) {
            true => Ok(Self {
                shard: (number - 1, of),
                ..self
            }),
            false => Err(LabError::Refused(format!(
                "there is no shard {number} of {of}"
            ))),
        }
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
        file: &Path,
        setup: SharedSetup,
        (label, variant): (&str, &Variant),
        metrics: &[&str],
    ) -> Result<Side<T::Scenario>, LabError> {
        let changes = setup.both.changes.iter().chain(&variant.changes);
        let refuse = |cause| refuse(file, format!("in {:?}: {cause}", setup.name));
        let path = file.with_file_name(setup.scenario);
        let (scenario, source) = scenario(&self.game, (setup.scenario, &path), changes, refuse)?;
        let mut files = BTreeMap::new();
        for (name, _) in setup.both.named.iter().chain(&variant.named) {
            files.extend(VariantFile::read(name, file)?.map(|it| (name.clone(), it)));
        }
        let names = format!("{:?}", (setup.name, label, &variant.named));
        Ok(Side {
            kind: xxh3_64(names.as_bytes()),
            name: label.to_owned(),
            scenario,
            source,
            map: None,
            files,
            series: Series::None,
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
        let own = (0..jobs.len()).filter(|&number| is_in_shard(number, self.shard));
        let mut progress = Progress::of(own.count());
        let mut runs = self.play_some(&jobs, self.shard, &mut progress).into_iter();
        let regrouped = groups
            .iter()
            .map(|group| runs.by_ref().take(group.len()).collect());
        regrouped.collect()
    }

    /// Plays one step of a search, which cannot go on without every run.
    pub(crate) fn play_whole(
        &self,
        jobs: &[Job<T::Scenario>],
        progress: &mut Progress,
    ) -> Result<Vec<RunOutput>, Halt> {
        let runs = self.play_some(&Vec::from_iter(jobs), (0, 1), progress);
        let whole = jobs.iter().zip(runs).map(|(job, run)| {
            let failed = |cause| {
                LabError::Refused(format!("{:?}, seed {}: {cause}", job.side.name, job.seed))
            };
            Ok(run.ok_or(Halt::Stopped)?.map_err(failed)?)
        });
        whole.collect()
    }

    /// Each job's key in the journal. `ab` plays the same job twice on purpose, so a repeat has a key of its own.
    fn keys(&self, jobs: &[&Job<T::Scenario>]) -> Vec<Option<u64>> {
        let (map, mut repeats) = (xxh3_64(&encode(&self.map)), BTreeMap::new());
        let key = |job: &&Job<_>| {
            let key = (self.journal.is_used() && job.choosers.is_none()).then(|| job.key())?;
            let repeat = repeats
                .entry(key)
                .and_modify(|it| *it += 1)
                .or_insert(0_u32);
            Some(xxh3_64(&encode(&(key, map, *repeat))))
        };
        jobs.iter().map(key).collect()
    }

    /// Plays one recorded run of each kind from each file again, since a key says nothing of the game's code.
    fn check_journal<'a>(&self, jobs: impl Iterator<Item = (&'a Job<'a, T::Scenario>, u64)>)
    where
        T::Scenario: 'a,
    {
        let samples = BTreeMap::from_iter(jobs.filter_map(|(job, key)| {
            let source = self.journal.unchecked_source(key, job.side.kind)?;
            Some(((source, job.side.kind), (job, key)))
        }));
        let samples = Vec::from_iter(samples.into_values());
        run_jobs(&samples, self.threads, |&(job, key)| {
            if let Some(again) = job.play(&self.game, self.map.as_ref(), &self.stopper) {
                self.journal.check(key, job.side.kind, &again);
            }
        });
    }

    fn play_some(
        &self,
        jobs: &[&Job<T::Scenario>],
        shard: (usize, usize),
        progress: &mut Progress,
    ) -> Vec<Option<Run>> {
        let notify = |progress| self.subscribers.iter().for_each(|it| it(progress));
        notify(*progress);
        // Locked while subscribers are notified, so that they never see the count go down.
        let progress = Mutex::new(progress);
        let jobs = Vec::from_iter(jobs.iter().zip(self.keys(jobs)).enumerate());
        self.check_journal(
            jobs.iter()
                .filter_map(|&(_, (&job, key))| Some((job, key?))),
        );
        run_jobs(&jobs, self.threads, |&(number, (job, key))| {
            let play = || job.play(&self.game, self.map.as_ref(), &self.stopper);
            let run = match key {
                _ if !is_in_shard(number, shard) || self.stopper.is_stopped() => None,
                Some(key) => self.journal.recall_or(key, play),
                None => play(),
            }?;
            if let Ok(mut progress) = progress.lock() {
                progress.done += 1;
                notify(**progress);
            }
            Some(run)
        })
    }
}

/// Jobs are dealt two at a time, which keeps the sides of a comparison's seed on one machine.
fn is_in_shard(job: usize, (index, shards): (usize, usize)) -> bool {
    job / 2 % shards == index
}

/// The shipped scenario of this name, or else the file, with changes laid over it, and a hash of its text. `refuse` makes
/// the error for a missing file, or for a problem caused by the changes.
pub(crate) fn scenario<'a, T: Testbed>(
    game: &T,
    (name, path): (&str, &Path),
    changes: impl IntoIterator<Item = &'a String>,
    refuse: impl Fn(String) -> LabError,
) -> Result<(T::Scenario, u64), LabError> {
    let (source, bytes) = match shipped::<T>(name) {
        Some(bytes) => (PathBuf::from(name), bytes.to_vec()),
        None => {
            let bytes = crate::lab::files::contents(path).map_err(|fault| {
                let names = T::SHIPPED.iter().map(|&(name, _)| name);
                let names = names.filter(|name| {
                    !["experiments", "wish", "course", "hunts"].contains(name)
                        && !name.ends_with(".map")
                });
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
        return Ok((plain, xxh3_64(&bytes)));
    }
    let text = decode(&bytes).map_err(in_source)?.into_owned();
    let text = changes.try_fold(text, |text, change| merged(&text, change));
    let text =
        text.ok_or_else(|| refuse("the scenario has no named fields to change".to_owned()))?;
    let changed = game.read(text.as_bytes()).map_err(|fault| match fault {
        FileError::At { cause, .. } => refuse(cause),
        other => refuse(other.to_string()),
    });
    Ok((changed?, xxh3_64(text.as_bytes())))
}
