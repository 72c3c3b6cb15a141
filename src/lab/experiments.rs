//! The file that lists a game's experiments.

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{
    LabError, Testbed, ab::AbTest, compare::Comparison, files::read, gauntlet::Gauntlet,
    sequence::Entry, sweep::Sweep,
};
use crate::sim::{FileError, read_ron};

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
    /// Scenario files are looked for beside it.
    #[serde(skip)]
    pub(super) path: PathBuf,
}

impl Experiments {
    /// Reads RON. The scenario files that it names are looked for in the working folder.
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        let experiments: Self = read_ron(file, 1, PhantomData)?;
        Ok(experiments.at("experiments".as_ref()))
    }

    /// Reads a file. The scenario files that it names are looked for beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LabError> {
        Ok(read(path.as_ref(), Self::from_ron)?.at(path.as_ref()))
    }

    /// The ones that a game ships under the name `"experiments"`.
    pub fn shipped<T: Testbed>() -> Result<Self, LabError> {
        let file = shipped::<T>("experiments").ok_or_else(|| {
            LabError::Refused("this game ships no experiments, so name a file".to_owned())
        })?;
        Self::from_ron(file).map_err(|fault| LabError::File("experiments".into(), fault))
    }

    /// Keeps only the tests, variants, weapons, comparisons and entries that have these names.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self, LabError> {
        let mut known = Vec::new();
        let mut is_wanted = |name: &str| {
            known.push(name.to_owned());
            names.iter().any(|wanted| wanted.as_ref() == name)
        };
        self.ab
            .retain(|it| is_wanted(it.name()) | is_wanted(&it.variant));
        self.sweep.variants.retain(|it| is_wanted(&it.variant));
        self.gauntlet.weapons.retain(|it| is_wanted(it));
        self.compare.retain(|it| is_wanted(it.name()));
        self.sequence.retain(|it| is_wanted(it.name()));
        known.sort();
        known.dedup();
        let mut names = names.iter().map(AsRef::as_ref);
        match names.find(|name| !known.iter().any(|it| it == name)) {
            Some(name) => {
                Err(self.refuse(format!("nothing is named {name:?}; there are {known:?}")))
            }
            None => Ok(self),
        }
    }

    /// Plays this many seeds in each comparison and each entry of the sequence.
    pub fn with_seeds(mut self, seeds: u32) -> Self {
        let seeds = Count(seeds.clamp(1, Count::MOST));
        self.compare.iter_mut().for_each(|it| it.seeds = seeds);
        self.sequence.iter_mut().for_each(|it| it.seeds = seeds);
        self
    }

    fn at(mut self, path: &Path) -> Self {
        self.path = path.to_owned();
        self
    }

    pub(super) fn refuse(&self, cause: impl Into<String>) -> LabError {
        LabError::File(self.path.clone(), FileError::Inconsistent(cause.into()))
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

/// A length of simulated time.
#[derive(Deserialize, Clone, Copy, Debug, Default)]
#[serde(try_from = "f32")]
pub(super) struct Seconds(pub f32);

impl TryFrom<f32> for Seconds {
    type Error = String;

    fn try_from(seconds: f32) -> Result<Self, String> {
        match (0.0..=1e6).contains(&seconds) {
            true => Ok(Self(seconds)),
            false => Err(format!("{seconds} is not from 0 to 1000000 seconds")),
        }
    }
}

/// A number of seeds or repeats, or a level.
#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(try_from = "u32")]
pub(super) struct Count(pub u32);

impl Count {
    const MOST: u32 = 1_000_000;
}

impl TryFrom<u32> for Count {
    type Error = String;

    fn try_from(count: u32) -> Result<Self, String> {
        match (1..=Self::MOST).contains(&count) {
            true => Ok(Self(count)),
            false => Err(format!("{count} is not from 1 to {}", Self::MOST)),
        }
    }
}

/// Declares a part of the file that says where it is played, beside its own fields.
macro_rules! staged {
    ($(#[$meta:meta])* struct $name:ident in $scenario:literal {
        $($(#[doc = $doc:tt])* $field:ident: $type:ty = $default:expr;)*
    }) => {
        $(#[$meta])*
        #[derive(serde::Deserialize, Clone, Debug)]
        #[serde(default, deny_unknown_fields)]
        pub(super) struct $name {
            name: Option<String>,
            scenario: String,
            both: super::variant::Variant,
            warm_up: super::experiments::Seconds,
            seconds: super::experiments::Seconds,
            $($(#[doc = $doc])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    name: None,
                    scenario: $scenario.to_owned(),
                    both: Default::default(),
                    warm_up: Default::default(),
                    seconds: super::experiments::Seconds(20.0),
                    $($field: $default,)*
                }
            }
        }

        impl $name {
            pub fn stage(&self) -> super::play::Stage<'_> {
                super::play::Stage {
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
pub(super) use staged;
