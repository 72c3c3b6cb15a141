//! Variants that are files: a trained policy, or a tuning.

use std::path::Path;

use bevy::prelude::*;

use super::policy::{self, Choosers};
use crate::config::tuning::{Tuning, lay_over};
use crate::lab::{LabError, files};
use crate::sim::encode;
use crate::trained::TrainedPolicy;

pub(crate) enum VariantFile {
    Policy(TrainedPolicy),
    Tuning(Vec<u8>),
}

impl VariantFile {
    /// Reads the file that a variant names, from beside the file `experiment`. It is `None` for a variant of the game's.
    pub fn read(name: &str, experiment: &Path) -> Result<Option<Self>, LabError> {
        let path = experiment.with_file_name(name);
        let tuning = |file: &[u8]| Tuning::default().overlaid(file).map(|_| file.to_vec());
        Ok(if name.ends_with(policy::EXTENSION) {
            Some(Self::Policy(policy::read(&path)?))
        } else if name.ends_with(".ron") {
            Some(Self::Tuning(files::read(&path, tuning)?))
        } else {
            None
        })
    }

    pub fn apply(&self, world: &mut World) -> Result<(), String> {
        match self {
            Self::Policy(policy) => Choosers::from(policy).install(world),
            Self::Tuning(file) => lay_over(file, world).map_err(|fault| fault.to_string())?,
        }
        Ok(())
    }

    /// What a run's result depends on.
    pub fn contents(&self) -> Vec<u8> {
        match self {
            Self::Policy(policy) => encode(&*policy.0),
            Self::Tuning(file) => file.clone(),
        }
    }
}
