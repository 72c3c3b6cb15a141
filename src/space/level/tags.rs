//! Game-defined labels on actors, noises and places, passed on to policies.

use std::{collections::BTreeSet, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Labels that mean something to the game, on an actor, a noise or a place.
///
/// The crate only carries them into contacts and views, for the game's policies to read.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq)]
#[type_path = "bevy_ai_director::space::tags"]
#[reflect(opaque)]
#[reflect(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Tags(Option<Arc<BTreeSet<String>>>);

impl Tags {
    /// A set of tags. Clones of it share their storage.
    pub fn new(tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let set: BTreeSet<_> = tags.into_iter().map(Into::into).collect();
        Self((!set.is_empty()).then(|| Arc::new(set)))
    }

    /// Whether `tag` is one of them.
    pub fn contains(&self, tag: &str) -> bool {
        self.0.as_ref().is_some_and(|set| set.contains(tag))
    }

    /// The tags, in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|set| set.iter().map(String::as_str))
    }
}

impl From<Vec<String>> for Tags {
    fn from(tags: Vec<String>) -> Self {
        Self::new(tags)
    }
}

impl From<Tags> for Vec<String> {
    fn from(tags: Tags) -> Self {
        tags.iter().map(str::to_owned).collect()
    }
}
