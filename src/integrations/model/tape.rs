//! The tape format: a model's replies and their ticks as JSON Lines, for deterministic replay.

use serde::{Deserialize, Serialize};

use super::{ModelSettings, queue::Reply};
use crate::settings::{check, decode, file::FileError};
use crate::sim::{StableId, Tick};

const VERSION: u32 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    #[serde(default)]
    settings: ModelSettings,
}

/// Each line after the header: one request.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) struct Entry {
    pub who: StableId,
    pub asked: Tick,
    /// A hash of the request, to detect a replay that has diverged.
    pub request: String,
    /// The reply and its tick, or `None` if no reply arrived before the request was dropped.
    pub reply: Option<(Tick, Reply)>,
}

pub(crate) fn write(settings: ModelSettings, entries: &[Entry]) -> Vec<u8> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| (entry.asked, entry.who));
    let header = Header {
        version: VERSION,
        settings,
    };
    let entries = entries.into_iter().map(serde_json::to_string);
    let lines = [serde_json::to_string(&header)].into_iter().chain(entries);
    // Serializing these types cannot fail.
    lines
        .flatten()
        .flat_map(|line| (line + "\n").into_bytes())
        .collect()
}

pub(crate) fn read(file: &[u8]) -> Result<(ModelSettings, Vec<Entry>), FileError> {
    fn parse<'a, T: Deserialize<'a>>((number, line): (usize, &'a str)) -> Result<T, FileError> {
        serde_json::from_str(line).map_err(|fault| {
            let cause = fault.to_string();
            let cause = cause.split(" at line").next().unwrap_or_default();
            FileError::at(number, fault.column(), cause)
        })
    }
    let text = decode(file)?;
    let mut lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let header: Header = parse(lines.next().unwrap_or((1, "")))?;
    if !(1..=VERSION).contains(&header.version) {
        return Err(FileError::Version {
            found: header.version,
            newest: VERSION,
        });
    }
    check(&header.settings)?;
    Ok((header.settings, lines.map(parse).collect::<Result<_, _>>()?))
}
