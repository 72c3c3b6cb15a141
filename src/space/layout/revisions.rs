//! A revision counter for changes that may outdate a path, with the areas of the latest ones.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The most changed areas that are remembered.
#[cfg(feature = "navmesh")]
const MAX_PLACES: usize = 256;

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Revisions {
    /// The number of the last change.
    pub latest: u32,
    /// The areas that each recent revision changed, oldest first.
    places: Arc<Vec<Vec<Rect>>>,
}

impl Revisions {
    /// Counts a change that may matter anywhere, such as a door's.
    pub fn change_all(&mut self) {
        (self.latest, self.places) = (self.latest.wrapping_add(1), default());
    }

    #[cfg(feature = "navmesh")]
    pub fn change(&mut self, places: Vec<Rect>) {
        self.latest = self.latest.wrapping_add(1);
        let all = Arc::make_mut(&mut self.places);
        all.push(places);
        while all.iter().map(|areas| areas.len() + 1).sum::<usize>() > MAX_PLACES {
            all.remove(0);
        }
    }

    /// Where the level has changed since a revision, or `None` if that may be anywhere.
    pub fn places_since(&self, revision: u32) -> Option<impl Iterator<Item = Rect> + Clone> {
        let behind = self.latest.wrapping_sub(revision) as usize;
        let first = self.places.len().checked_sub(behind)?;
        Some(self.places[first..].iter().flatten().copied())
    }
}
