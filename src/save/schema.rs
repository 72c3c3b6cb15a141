//! The records of a save: a run's state as plain data, independent of the runtime structs.
//!
//! These types are the file format, so a change to one needs a new [`VERSION`] and a step in
//! [`migrate`](crate::save::migrate). A record holds numbers, other records, and the public types that
//! games write and store themselves, such as an order, a plan or a component that the game sets.
//!
//! A `Tick` is a time, in units of [`Clock::tick_length`]. Positions are in the game's axes and units
//! unless they are a [`Point`].

pub(crate) use file::*;
pub(crate) use messages::*;
pub(crate) use orders::*;

/// The version of the format that this release writes.
pub(crate) const VERSION: u32 = 2;

/// Declares records. An unknown field is an error, so that no data is silently dropped.
macro_rules! records {
    ($($record:item)*) => {
        $(
            #[derive(serde::Serialize, serde::Deserialize, Clone, PartialEq)]
            #[serde(deny_unknown_fields)]
            $record
        )*
    };
}

pub(crate) mod brain;
pub(crate) mod campaign;
pub(crate) mod file;
pub(crate) mod knowledge;
mod messages;
pub(crate) mod orders;
pub(crate) mod pacing;
pub(crate) mod policies;
pub(crate) mod run;
pub(crate) mod spawning;
pub(crate) mod stealth;
