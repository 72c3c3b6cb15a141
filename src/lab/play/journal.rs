//! A file of finished runs. A command that finds its runs there does not play them again, which is how it resumes and
//! how shards merge.
//!
//! The format is [`MAGIC`] and then one CBOR item for each run. It is a cache, and another release refuses it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    sync::{Mutex, PoisonError},
};

use super::Run;
use crate::lab::LabError;
use crate::sim::encode;

const MAGIC: &[u8] = b"bevy_ai_director journal 1\n";

/// A file that has been read.
struct Source {
    path: PathBuf,
    /// Whether one of its runs has ended differently in this build of the game.
    is_stale: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Journal {
    sources: Vec<Source>,
    /// Each run by its key, with the index of its source.
    runs: BTreeMap<u64, (usize, Run)>,
    output: Option<(PathBuf, Mutex<File>)>,
    /// The pairs of a source and a kind of run of which one has been played again.
    checked: Mutex<BTreeSet<(usize, u64)>>,
    recalled: AtomicUsize,
}

impl Journal {
    /// Adds the runs of a file.
    pub fn merge(&mut self, path: &Path) -> Result<(), LabError> {
        let mut file = File::open(path).map_err(LabError::io(path))?;
        self.read(&mut file, path).map(drop)
    }

    /// Adds the runs of a file if it exists, and appends new ones to it.
    pub fn keep_in(&mut self, path: &Path) -> Result<(), LabError> {
        let mut options = File::options();
        let opened = options.read(true).append(true).create(true).open(path);
        let mut file = opened.map_err(LabError::io(path))?;
        if file.try_lock().is_err() {
            let cause = format!("{}: another command is writing it", path.display());
            return Err(LabError::Refused(cause));
        }
        let whole = match file.metadata().map_err(LabError::io(path))?.len() {
            0 => file.write_all(MAGIC).map(|()| MAGIC.len() as u64),
            _ => Ok(self.read(&mut file, path)?),
        };
        // A process that was killed may have left half of a run.
        let cut = whole.and_then(|length| file.set_len(length));
        cut.map_err(LabError::io(path))?;
        self.output = Some((path.to_owned(), Mutex::new(file)));
        Ok(())
    }

    /// Returns the length of the part that is whole.
    fn read(&mut self, file: &mut File, path: &Path) -> Result<u64, LabError> {
        let (mut input, mut magic) = (io::BufReader::new(file), [0; MAGIC.len()]);
        if input.read_exact(&mut magic).is_err() || magic != MAGIC {
            let cause = format!("{}: it is not a journal of this release", path.display());
            return Err(LabError::Refused(cause));
        }
        let source = self.sources.len();
        self.sources.push(Source {
            path: path.to_owned(),
            is_stale: AtomicBool::new(false),
        });
        loop {
            let whole = input.stream_position().map_err(LabError::io(path))?;
            match ciborium::from_reader(&mut input) {
                Ok((key, run)) => _ = self.runs.insert(key, (source, run)),
                Err(_) => return Ok(whole),
            }
        }
    }

    pub fn is_used(&self) -> bool {
        !self.sources.is_empty() || self.output.is_some()
    }

    /// How many runs it has given in place of playing them.
    pub fn recalled(&self) -> usize {
        self.recalled.load(Ordering::Relaxed)
    }

    /// The source of a recorded run, if no run of this kind from that source has been checked.
    pub fn unchecked_source(&self, key: u64, kind: u64) -> Option<usize> {
        let &(source, _) = self.runs.get(&key)?;
        let checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        (!checked.contains(&(source, kind))).then_some(source)
    }

    /// Compares a recorded run with the same played again. If they differ, its source gives only errors.
    pub fn check(&self, key: u64, kind: u64, again: &Run) {
        if let Some((source, recorded)) = self.runs.get(&key) {
            let differs = encode(again) != encode(recorded);
            (self.sources[*source].is_stale).fetch_or(differs, Ordering::Relaxed);
            let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
            checked.insert((*source, kind));
        }
    }

    /// The recorded run, or else what `play` gives, which is recorded.
    pub fn recall_or(&self, key: u64, play: impl FnOnce() -> Option<Run>) -> Option<Run> {
        let Some((source, recorded)) = self.runs.get(&key) else {
            let run = play()?;
            return Some(self.append(key, &run).and(run));
        };
        let source = &self.sources[*source];
        if source.is_stale.load(Ordering::Relaxed) {
            let path = source.path.display();
            return Some(Err(format!(
                "a run in {path} now ends differently; the game has changed, so delete that file"
            )));
        }
        self.recalled.fetch_add(1, Ordering::Relaxed);
        Some(recorded.clone())
    }

    fn append(&self, key: u64, run: &Run) -> Result<(), String> {
        let Some((path, file)) = &self.output else {
            return Ok(());
        };
        let mut file = file.lock().map_err(|fault| fault.to_string())?;
        let written = file.write_all(&encode(&(key, run)));
        written.map_err(|fault| format!("{}: {fault}", path.display()))
    }
}
