//! The file that lists a game's experiments.

pub(crate) mod ab;
pub(crate) mod calibrate;
pub(crate) mod compare;
pub(crate) mod gauntlet;
pub(crate) mod paired;
pub(crate) mod results;
pub(crate) mod runner;
pub(crate) mod search;
pub(crate) mod sequence;
pub(crate) mod sweep;

use std::path::PathBuf;

use serde::Deserialize;

use super::{LabError, Testbed, files::refuse, limits::Count};
use ab::AbTest;
use compare::Comparison;
use gauntlet::Gauntlet;
use sequence::Entry;
use sweep::Sweep;

/// The experiments of one RON file, with a section for each kind.
#[derive(Deserialize, Clone, Debug, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Experiments {
    #[serde(rename = "version")]
    _version: u32,
    pub(super) ab: Vec<AbTest>,
    pub(super) sweep: Sweep,
    pub(super) gauntlet: Gauntlet,
    pub(super) compare: Vec<Comparison>,
    pub(super) sequence: Vec<Entry>,
    /// The experiment file's path. Scenario files are looked up in its folder.
    #[serde(skip)]
    pub(super) path: PathBuf,
}

lab_file!(Experiments, "experiments");

impl Experiments {
    /// Keeps only the tests, variants, weapons, comparisons and entries that have these names.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self, LabError> {
        let mut known = Vec::new();
        let mut is_wanted = |name: &str| {
            known.push(name.to_owned());
            names.iter().any(|wanted| wanted.as_ref() == name)
        };
        self.ab
            .retain(|test| is_wanted(test.name()) | is_wanted(&test.variant));
        self.sweep
            .variants
            .retain(|swept| is_wanted(&swept.variant));
        self.gauntlet.weapons.retain(|weapon| is_wanted(weapon));
        self.compare.retain(|test| is_wanted(test.name()));
        self.sequence.retain(|entry| is_wanted(entry.name()));
        known.sort();
        known.dedup();
        let mut names = names.iter().map(AsRef::as_ref);
        match names.find(|name| !known.iter().any(|known| known == name)) {
            Some(name) => {
                Err(self.refuse(format!("nothing is named {name:?}; there are {known:?}")))
            }
            None => Ok(self),
        }
    }

    /// Plays this many seeds in each comparison and each entry of the sequence.
    pub(super) fn with_seeds(mut self, seeds: u32) -> Self {
        let seeds = Count(seeds.clamp(1, Count::MOST));
        self.compare.iter_mut().for_each(|test| test.seeds = seeds);
        self.sequence
            .iter_mut()
            .for_each(|entry| entry.seeds = seeds);
        self
    }

    pub(super) fn refuse(&self, cause: impl Into<String>) -> LabError {
        refuse(&self.path, cause)
    }

    /// Refuses a section that is empty, because a gate that checks nothing would always pass.
    pub(super) fn needs<T>(&self, list: &[T], section: &str) -> Result<(), LabError> {
        match list {
            [] => Err(self.refuse(format!("there is nothing to run in `{section}`"))),
            _ => Ok(()),
        }
    }
}

pub(super) fn shipped<T: Testbed>(name: &str) -> Option<&'static [u8]> {
    let found = T::SHIPPED.iter().find(|(known, _)| *known == name);
    found.map(|(_, file)| *file)
}

/// Declares a section of the file: the fields of a `SharedSetup`, and then its own.
macro_rules! experiment_section {
    ($(#[$meta:meta])* struct $name:ident in $scenario:literal {
        $($(#[$about:meta])* $field:ident: $type:ty = $default:expr;)*
    }) => {
        $(#[$meta])*
        #[derive(serde::Deserialize, Clone, Debug)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct $name {
            name: Option<String>,
            scenario: String,
            both: $crate::lab::play::variant::Variant,
            warm_up: $crate::lab::limits::Seconds,
            seconds: $crate::lab::limits::Seconds,
            $($(#[$about])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    name: None,
                    scenario: $scenario.to_owned(),
                    both: Default::default(),
                    warm_up: Default::default(),
                    seconds: $crate::lab::limits::Seconds(20.0),
                    $($field: $default,)*
                }
            }
        }

        impl $name {
            pub fn setup(&self) -> $crate::lab::play::SharedSetup<'_> {
                $crate::lab::play::SharedSetup {
                    name: self.name.as_deref().unwrap_or(&self.scenario),
                    scenario: &self.scenario,
                    both: &self.both,
                    warm_up: self.warm_up,
                    seconds: self.seconds,
                }
            }
        }
    };
}
pub(super) use experiment_section;

/// Gives a type that has a `path` the ways to read it. `$name` is what a game ships it as.
macro_rules! lab_file {
    ($type:ty, $name:literal) => {
        impl $type {
            /// Reads RON. The files that it names are looked for in the working folder.
            pub fn from_ron(file: &[u8]) -> Result<Self, $crate::settings::file::FileError> {
                let read: Self = $crate::settings::read_ron(file, 1, std::marker::PhantomData)?;
                let path = $name.into();
                Ok(Self { path, ..read })
            }

            /// Reads a file. The files that it names are looked for beside it.
            pub fn load(
                path: impl AsRef<std::path::Path>,
            ) -> Result<Self, $crate::lab::files::LabError> {
                let path = path.as_ref().to_owned();
                let read = $crate::lab::files::read(&path, Self::from_ron)?;
                Ok(Self { path, ..read })
            }

            #[doc = concat!("The one that a game ships under the name `\"", $name, "\"`.")]
            pub fn shipped<T: $crate::lab::Testbed>() -> Result<Self, $crate::lab::files::LabError>
            {
                use $crate::lab::files::LabError;
                let found = T::SHIPPED.iter().find(|(name, _)| *name == $name);
                let none =
                    || LabError::refused(concat!("this game ships no ", $name, ", so name a file"));
                Self::from_ron(found.ok_or_else(none)?.1)
                    .map_err(|fault| LabError::File($name.into(), fault))
            }
        }
    };
}
pub(crate) use lab_file;
