//! What areas mean for stealth: loud or quiet ground, foliage and smoke, shade, and who may be there.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::{OutOfRange, by_name, check, file::FileError, read_ron, settings};

const VERSION: u32 = 1;

type Roles = Option<Vec<String>>;

settings! {
    /// What the [`Area`](crate::space::Area)s with one name mean for stealth.
    pub struct AreaRule: Clone {
        /// Multiplies how far footsteps on it carry: above 1 for gravel, below for a carpet.
        loudness: f32 = 1.0, [0, 10, "×"];
        /// The share of what is left of a sight line that each metre of it hides, as foliage and smoke do.
        opacity: f32 = 0.0, [0, 1, "/m"];
        /// The share of the daylight that it keeps out, as a cellar does. Lamps shine there as anywhere.
        darkness: f32 = 0.0, [0, 1];
        /// The roles of the [`Disguise`](crate::actor::Disguise)s that may be in it. With `None` all may.
        allows: Roles = None;
        /// Whether a trespasser is attacked with no warning.
        attack_on_sight: bool = false;
    }
}

impl AreaRule {
    pub(crate) fn forbids(&self, role: &str) -> bool {
        let allowed = self.allows.as_ref();
        allowed.is_some_and(|roles| roles.iter().all(|allowed| allowed != role))
    }
}

/// The [`AreaRule`] for each name of area. The game writes it, or names a file in
/// [`DesignFiles`](crate::files::DesignFiles).
///
/// ```
/// # use bevy_ai_director::space::AreaRules;
/// let rules = AreaRules::default().overlaid(br#"(areas: {
///     "gravel": (loudness: 2),
///     "bush": (opacity: 0.6),
///     "kitchen": (allows: ["cook", "guard"]),
/// })"#)?;
/// assert_eq!(rules.get("gravel").unwrap().loudness, 2.0);
/// # Ok::<(), bevy_ai_director::sim::FileError>(())
/// ```
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Resource)]
pub struct AreaRules(BTreeMap<String, AreaRule>);

#[derive(Serialize, Deserialize, Default)]
#[serde(rename = "AreaRules", default, deny_unknown_fields)]
struct RulesFile {
    version: u32,
    #[serde(deserialize_with = "by_name")]
    areas: BTreeMap<String, AreaRule>,
}

impl AreaRules {
    /// These rules with those of a RON file, each of which replaces any of its name.
    pub fn overlaid(mut self, file: &[u8]) -> Result<Self, FileError> {
        let read: RulesFile = read_ron(file, VERSION, PhantomData)?;
        for (name, rule) in read.areas {
            self.insert(name, rule)
                .map_err(|fault| FileError::from(fault).located(file, "areas"))?;
        }
        Ok(self)
    }

    /// Sets the rule for a name of area, unless a setting is out of range.
    pub fn insert(&mut self, name: impl Into<String>, rule: AreaRule) -> Result<(), OutOfRange> {
        let name = name.into();
        check(&rule).map_err(|fault| fault.within(&name))?;
        self.0.insert(name, rule);
        Ok(())
    }

    /// The rule for a name of area.
    pub fn get(&self, name: &str) -> Option<&AreaRule> {
        self.0.get(name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &AreaRule)> {
        self.0.iter()
    }

    /// Applies what differs between two readings of the files, so that the game's own rules stay.
    pub(crate) fn apply_changes(&mut self, old: &Self, new: &Self) {
        self.0
            .retain(|name, _| old.get(name).is_none() || new.get(name).is_some());
        for (name, rule) in new
            .iter()
            .filter(|&(name, rule)| old.get(name) != Some(rule))
        {
            self.0.insert(name.clone(), rule.clone());
        }
    }
}
