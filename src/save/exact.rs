//! The exact-resume part of a save: runtime structs serialized as they are, which only the same revision reads.

use bevy::prelude::*;

use super::schema::ExactResume;
use crate::sim::{Restore, RunState, SaveSection, SaveSections};

/// Raise this when a section's layout or meaning changes. A test catches layout changes only.
pub(crate) const REVISION: u32 = 7;

pub(crate) fn take(state: &RunState, world: &World) -> ExactResume {
    ExactResume {
        revision: REVISION,
        sections: SaveSection::write_all(&state.exact, world),
    }
}

/// Whether this build can resume from `saved`. A build with different features has different sections.
pub(crate) fn is_compatible(saved: &ExactResume, state: &RunState) -> bool {
    let mut sections = state.exact.iter();
    saved.revision == REVISION
        && saved.sections.len() == sections.len()
        && sections.all(|section| saved.sections.contains_key(section.name))
}

/// Parses each section, ready to restore it. With `None`, restoring clears the sections.
pub(crate) fn read(saved: Option<&ExactResume>, state: &RunState) -> Result<Vec<Restore>, String> {
    let nothing = SaveSections::new();
    let sections = saved.map_or(&nothing, |saved| &saved.sections);
    SaveSection::read_all(&state.exact, sections)
}
