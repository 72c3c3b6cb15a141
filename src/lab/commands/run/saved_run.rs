//! The file of `--save` and `--load`: the game's snapshot, with what the command line had set.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::tuning::Tuning;
use crate::lab::{LabError, Testbed, files::cause};
use crate::pacing::{IntensityCurve, Knobs};
use crate::save::{Resume, Snapshot};

const RECORD: &str = "lab";

/// What a loaded run keeps unless a flag says otherwise.
#[derive(Serialize, Deserialize, Default)]
struct Flags {
    /// The scenario's file name, with no folder or extension.
    scenario: Option<String>,
    /// The value of `--bot`.
    bot: Option<String>,
    /// The tuning and the knobs in force, as a tuning file.
    tuning: Option<String>,
    /// The curve in force, which a tuning file may have set.
    #[serde(default)]
    curve: Option<IntensityCurve>,
}

/// A save that has been read, and is yet to be loaded.
pub(crate) struct SavedRun {
    path: PathBuf,
    snapshot: Snapshot,
    flags: Flags,
}

fn refusal(path: &Path, why: impl std::fmt::Display) -> LabError {
    LabError::Refused(format!("{}: {why}", path.display()))
}

fn name_of(scenario: &Path) -> Option<String> {
    Some(scenario.file_stem()?.to_string_lossy().into_owned())
}

/// Serializes the run as a save file.
pub(crate) fn take(
    game: &impl Testbed,
    world: &mut World,
    (scenario, bot): (&Path, Option<&String>),
) -> Result<Vec<u8>, LabError> {
    let knobs = world.get_resource::<Knobs>().copied();
    let tuning = world.get_resource::<Tuning>().zip(knobs);
    let flags = Flags {
        scenario: name_of(scenario),
        bot: bot.cloned(),
        tuning: tuning.map(|(tuning, knobs)| tuning.to_ron(knobs)),
        curve: world.get_resource().cloned(),
    };
    let saved = game.save(world).and_then(|mut snapshot| {
        snapshot.insert_record(RECORD, &flags)?;
        Ok(snapshot.to_bytes())
    });
    saved.map_err(|fault| LabError::Refused(format!("--save: {}", cause(&fault))))
}

impl SavedRun {
    /// Reads a save. Fails if it was made with another scenario.
    pub fn read(path: &Path, scenario: &Path) -> Result<Self, LabError> {
        /// A limit on the bytes read, in case the path is an endless device file.
        const LONGEST: u64 = 1 << 31;
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LONGEST).read_to_end(&mut bytes))
            .map_err(LabError::io(path))?;
        let snapshot = Snapshot::from_bytes(&bytes).map_err(|fault| refusal(path, fault))?;
        let flags = snapshot.record(RECORD);
        let flags: Flags = (flags.map_err(|fault| refusal(path, fault))?).unwrap_or_default();
        if let Some(own) = &flags.scenario
            && flags.scenario != name_of(scenario)
        {
            let why = format!("it is a save of the scenario {own:?}");
            return Err(refusal(path, why));
        }
        Ok(Self {
            path: path.to_owned(),
            flags,
            snapshot,
        })
    }

    pub fn bot(&self) -> Option<&String> {
        self.flags.bot.as_ref()
    }

    /// The save's seed. Fails if `--seed` gives a different one.
    pub fn seed(&self, given: Option<u64>) -> Result<u64, LabError> {
        let why = match (self.snapshot.seed().map(|seed| seed.get()), given) {
            (Some(own), Some(other)) if own != other => {
                format!("its seed is {own}, and `--seed` is {other}")
            }
            (Some(own), _) => return Ok(own),
            (None, _) => "the save is damaged: it has no seed".to_owned(),
        };
        Err(refusal(&self.path, why))
    }

    /// Loads the save into a newly built run. Fails with the differences if the two do not match.
    pub fn load(&self, game: &impl Testbed, world: &mut World) -> Result<Resume, LabError> {
        if let Some(file) = &self.flags.tuning {
            let read = crate::config::tuning::read(file.as_bytes(), default());
            let (tuning, knobs) = read.map_err(|fault| LabError::File(self.path.clone(), fault))?;
            world.insert_resource(tuning);
            world.insert_resource(knobs);
        }
        if let Some(curve) = self.flags.curve.clone() {
            world.insert_resource(curve);
        }
        let restored = game.load(world, &self.snapshot);
        let restored = restored.map_err(|fault| refusal(&self.path, cause(&fault)))?;
        if restored.is_whole() {
            return Ok(restored.resume);
        }
        let why = format!("it is not a save of this scenario: {restored}");
        Err(refusal(&self.path, why))
    }
}
