//! Reads and writes the RON file of NPC types and steering profiles.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{NpcType, NpcTypes, Profile};
use crate::settings::{
    NamedFields, by_name, check, commented, file::FileError, parse_untyped, read_ron,
};

const VERSION: u32 = 1;

#[derive(Reflect, Serialize, Deserialize, Default)]
#[serde(rename = "NpcTypes", default, deny_unknown_fields)]
struct TypesFile {
    version: u32,
    #[serde(deserialize_with = "by_name")]
    profiles: BTreeMap<String, Profile>,
    #[serde(deserialize_with = "by_name")]
    types: BTreeMap<String, NpcType>,
}

/// `old` with the fields that the file names copied from `read`, or just `read` if there is no old value.
fn patched<T: PartialReflect + Clone>(old: Option<&T>, read: T, named: Option<NamedFields>) -> T {
    let Some((old, named)) = old.zip(named) else {
        return read;
    };
    let mut new = old.clone();
    named.copy(&read, &mut new);
    new
}

impl NpcTypes {
    /// Returns these types overlaid with a RON file. For an existing type or profile, the
    /// file names only what it changes; a list of attacks is replaced whole.
    ///
    /// ```
    /// # use bevy_ai_director::prelude::*;
    /// let types = NpcTypes::default().overlaid(br#"(types: {"fox": (health: 75)})"#)?;
    /// let fox = types.get("fox").unwrap();
    /// assert_eq!((fox.health, fox.locomotion.run), (75.0, 6.0));
    /// # Ok::<(), bevy_ai_director::sim::FileError>(())
    /// ```
    pub fn overlaid(mut self, file: &[u8]) -> Result<Self, FileError> {
        let read: TypesFile = read_ron(file, VERSION, PhantomData)?;
        let untyped = parse_untyped(file)?;
        let profiles = NamedFields(&untyped).get("profiles");
        for (name, profile) in read.profiles {
            let named = profiles.and_then(|profiles| profiles.get(&name));
            let profile = patched(self.profiles.get(&name), profile, named);
            check(&profile)
                .map_err(|fault| FileError::from(fault.within(&name)).located(file, "profiles"))?;
            for kind in self.types.values_mut() {
                if kind.steers_as.as_ref() == Some(&name) {
                    (kind.locomotion, kind.approach) = (profile.locomotion, profile.approach);
                }
            }
            self.profiles.insert(name, profile);
        }
        self.with_types(read.types, file)
    }

    /// Overlays what was read from the field `types` of a file.
    pub(crate) fn with_types(
        mut self,
        types: BTreeMap<String, NpcType>,
        file: &[u8],
    ) -> Result<Self, FileError> {
        let untyped = parse_untyped(file)?;
        let named_types = NamedFields(&untyped).get("types");
        for (name, read) in types {
            let named = named_types.and_then(|types| types.get(&name));
            let names = |field| named.is_some_and(|named| named.get(field).is_some());
            let own = (read.locomotion, read.approach);
            let mut new = patched(self.types.get(&name), read, named);
            if names("steers_as") && new.steers_as.is_some() {
                (new.locomotion, new.approach) = own;
            } else if names("locomotion") || names("approach") {
                // The type keeps the profile's other values, but no longer follows changes to the profile.
                new.steers_as = None;
            }
            self.insert(&name, new).map_err(|fault| match fault {
                FileError::OutOfRange(_) => fault.located(file, "types"),
                _ => fault.located(file, &format!("types.{name}.steers_as")),
            })?;
        }
        Ok(self)
    }

    /// A RON file of every type and profile, with each setting's meaning and range.
    pub fn to_ron(&self) -> String {
        commented(&TypesFile {
            version: VERSION,
            profiles: self.profiles.clone(),
            types: self.types.clone(),
        })
    }
}
