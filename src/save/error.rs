//! Why a save could not be made or was refused.

use crate::sim::Axes;

/// Why a save could not be made or was refused. A refused save never changes the world.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SaveError {
    /// The world has no `DirectorPlugin`.
    #[error("saving and loading need `DirectorPlugin`")]
    NoPlugin,
    /// The bytes are not one of this crate's saves.
    #[error("this is not a save of the AI's")]
    NotASave,
    /// The end is missing.
    #[error("the save is cut short: it has {found} bytes, and needs {wanted}")]
    #[non_exhaustive]
    Truncated {
        /// The file's length, in bytes.
        found: u64,
        /// The minimum expected length, in bytes.
        wanted: u64,
    },
    /// The save is corrupt.
    #[error("the save is damaged: {0}")]
    Damaged(String),
    /// The save is from a later release.
    #[error("the save has format version {found}, and this release reads versions 1 to {newest}")]
    #[non_exhaustive]
    Newer {
        /// The save's format version.
        found: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// The save exceeds the size limit.
    #[error("the save holds more than {most} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The limit, before compression.
        most: u64,
    },
    /// The save uses different axes or units from this world.
    #[error("the save is for {saved:?}, and this game has {here:?}")]
    #[non_exhaustive]
    OtherAxes {
        /// The save's axes.
        saved: Axes,
        /// The world's axes.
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
