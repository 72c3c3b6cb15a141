//! Save migration: upgrades a save of an earlier version to the newest.
//!
//! Each step turns one version into the next. It works on CBOR values and names no type of the
//! crate's, so it stays right however those change.

mod value;
mod version_1;

use ciborium::Value;

use crate::sim::{encode, parse};

/// The step from version 1, then from version 2, and so on.
const STEPS: [fn(Value) -> Result<Value, String>; super::schema::VERSION as usize - 1] =
    [version_1::upgrade];

/// Upgrades a file's contents from `version` to the newest format.
pub(crate) fn to_newest(contents: Vec<u8>, version: u32) -> Result<Vec<u8>, String> {
    let steps = STEPS.get(version as usize - 1..).unwrap_or_default();
    if steps.is_empty() {
        return Ok(contents);
    }
    let upgraded = steps
        .iter()
        .try_fold(parse(&contents)?, |old, step| step(old))?;
    Ok(encode(&upgraded))
}
