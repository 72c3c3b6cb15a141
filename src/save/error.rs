//! Why a save could not be made or was refused.

use crate::sim::Axes;

/// Why a save could not be made or was refused. A world is never changed by one that is refused.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SaveError {
    /// The world has no AI.
    #[error("saving and loading need `DirectorPlugin`")]
    NoPlugin,
    /// The bytes are of some other kind.
    #[error("this is not a save of the AI's")]
    NotASave,
    /// The end is missing.
    #[error("the save is cut short: it has {found} bytes, and needs {wanted}")]
    #[non_exhaustive]
    Truncated {
        /// Its length.
        found: u64,
        /// The least that it should have.
        wanted: u64,
    },
    /// It is not as it was written.
    #[error("the save is damaged: {0}")]
    Damaged(String),
    /// It is from a later release.
    #[error("the save has format version {found}, and this release reads versions 1 to {newest}")]
    #[non_exhaustive]
    Newer {
        /// Its version.
        found: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// It is past the limit.
    #[error("the save holds more than {most} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The limit, before compression.
        most: u64,
    },
    /// Its positions would mean something else here.
    #[error("the save is for {saved:?}, and this game has {here:?}")]
    #[non_exhaustive]
    OtherAxes {
        /// The save's.
        saved: Axes,
        /// The world's.
        here: Axes,
    },
    /// A record of the game's own could not be written or read.
    #[error("the game's record {name:?}: {cause}")]
    #[non_exhaustive]
    Record {
        /// Its name.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
}

impl SaveError {
    pub(super) fn record(name: &str, cause: impl Into<String>) -> Self {
        let (name, cause) = (name.to_owned(), cause.into());
        Self::Record { name, cause }
    }
}
