//! Commanders and Directors that `lab train` has taught. They run in the game's process, and need no feature.
//!
//! A small network picks among the options that are open, and the heuristic turns the picks into orders.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_ai_director::{prelude::*, trained::TrainedPolicy};
//!
//! fn spawn_squad(mut commands: Commands) {
//!     commands.spawn(Commander::new(TrainedPolicy::shipped().commander()));
//! }
//! ```

pub(crate) mod choice;
mod commander;
mod director;
pub(crate) mod network;

use std::{
    marker::PhantomData,
    sync::{Arc, LazyLock},
};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use commander::{Choices, TrainedCommander};
pub use director::TrainedDirector;

use crate::settings::{
    asset::AssetFile,
    file::{FileError, at_most},
    read_ron,
};
use choice::{Chooser, Head, Open, Question};
use network::Network;

/// The format's version. It fixes the meaning of each input and output, so a change to those needs a new one.
const VERSION: u32 = 1;

/// The size limit of a file, in bytes.
const LARGEST: usize = 1 << 20;

/// The file. A question with no network is left to the heuristic.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct Networks {
    version: u32,
    #[serde(default)]
    tactic: Option<Network>,
    #[serde(default)]
    assignment: Option<Network>,
    #[serde(default)]
    objective: Option<Network>,
}

impl Networks {
    /// Takes a network for each of [`Head::ALL`].
    #[cfg(feature = "lab")]
    pub fn new([tactic, assignment, objective]: [Option<Network>; 3]) -> Self {
        Self {
            version: VERSION,
            tactic,
            assignment,
            objective,
        }
    }

    pub fn get(&self, head: Head) -> Option<&Network> {
        match head {
            Head::Tactic => self.tactic.as_ref(),
            Head::Assignment => self.assignment.as_ref(),
            Head::Objective => self.objective.as_ref(),
        }
    }

    /// The open option with the highest score.
    pub fn best(&self, head: Head, inputs: &[f32], open: Open) -> Option<usize> {
        let scores = self.get(head)?.run(inputs).outputs;
        open.iter().max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
    }
}

impl Chooser for Networks {
    fn choose(&self, question: &Question) -> Option<usize> {
        self.best(question.head, question.inputs, question.open)
    }
}

/// The weights that `lab train` wrote. Clones share them.
///
/// It is also an asset, which the asset server loads from a file whose name ends in `.policy.ron`.
#[derive(Asset, TypePath, Clone, Debug, PartialEq)]
pub struct TrainedPolicy(pub(crate) Arc<Networks>);

impl TrainedPolicy {
    /// The policy that the crate ships. It has a Commander, and was trained on the sandbox's rules.
    pub fn shipped() -> Self {
        static SHIPPED: LazyLock<TrainedPolicy> = LazyLock::new(|| {
            TrainedPolicy::from_ron(SHIPPED_FILE).expect("a test reads the shipped policy")
        });
        SHIPPED.clone()
    }

    /// Reads and checks a file of at most 1 MiB.
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        let networks: Networks = read_ron(at_most(LARGEST, file)?, VERSION, PhantomData)?;
        for head in Head::ALL {
            if let Some(fault) = networks.get(head).and_then(|it| it.fault(head.inputs())) {
                let name = format!("{head:?}").to_lowercase();
                return Err(FileError::Inconsistent(format!("`{name}` {fault}")));
            }
        }
        Ok(Self(Arc::new(networks)))
    }

    /// The text of its file.
    pub fn to_ron(&self) -> String {
        let layout = ron::ser::PrettyConfig::new().compact_arrays(true);
        // Serializing numbers cannot fail.
        ron::ser::to_string_pretty(&*self.0, layout.new_line("\n")).unwrap_or_default() + "\n"
    }

    /// A policy for one squad. If no Commander was trained, it decides as the heuristic does.
    pub fn commander(&self) -> TrainedCommander {
        TrainedCommander::new(self.0.clone())
    }

    /// A policy for one base. If no Director was trained, it decides as the heuristic does.
    pub fn director(&self) -> TrainedDirector {
        TrainedDirector::new(self.0.clone())
    }
}

pub(crate) const SHIPPED_FILE: &[u8] = include_bytes!("../assets/policies/commander.policy.ron");

impl AssetFile for TrainedPolicy {
    const LARGEST: usize = LARGEST;
    const EXTENSIONS: &[&str] = &["policy.ron"];

    fn from_bytes(bytes: Vec<u8>) -> Result<Self, FileError> {
        Self::from_ron(&bytes)
    }
}
