//! The exact-resume part of a save: running structs as they are, which only the same revision reads.

use bevy::prelude::*;

use super::schema::ExactResume;
use crate::sim::{Restore, RunState, SaveSections};

/// Raise it when a section changes its layout or its meaning. A test notices the first.
pub(crate) const REVISION: u32 = 4;

pub(crate) fn take(state: &RunState, world: &World) -> ExactResume {
    let sections = state.exact.iter();
    ExactResume {
        revision: REVISION,
        sections: sections
            .map(|section| (section.name.to_owned(), section.write(world).into()))
            .collect(),
    }
}

/// Whether this build can go on from it. One with other features has other sections.
pub(crate) fn fits(saved: &ExactResume, state: &RunState) -> bool {
    let mut sections = state.exact.iter();
    saved.revision == REVISION
        && saved.sections.len() == sections.len()
        && sections.all(|section| saved.sections.contains_key(section.name))
}

/// What puts each section back, or with `None` clears it.
pub(crate) fn read(saved: Option<&ExactResume>, state: &RunState) -> Result<Vec<Restore>, String> {
    let nothing = SaveSections::new();
    let sections = saved.map_or(&nothing, |saved| &saved.sections);
    let read = state.exact.iter().map(|section| section.read(sections));
    read.collect()
}
