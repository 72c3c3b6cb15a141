//! Durations and counts that are range-checked as they are read.

use serde::Deserialize;

/// A length of simulated time.
#[derive(Deserialize, Clone, Copy, Debug, Default)]
#[serde(try_from = "f32")]
pub(crate) struct Seconds(pub f32);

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
pub(crate) struct Count(pub u32);

impl Count {
    pub(crate) const MOST: u32 = 1_000_000;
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

/// Parses a length of simulated time.
pub(crate) fn seconds(text: &str) -> Result<Seconds, String> {
    let seconds: f32 = text.parse().map_err(|_| "it must be a number")?;
    seconds.try_into()
}
