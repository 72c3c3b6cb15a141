//! Reads and writes the RON file of NPC types, steering profiles and elite modifiers.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{EliteModifier, NpcType, NpcTypes, Profile};
use crate::settings::{
    NamedFields, by_name, check, commented, file::FileError, inherit, parse_untyped, read_ron,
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
    #[serde(deserialize_with = "by_name")]
    modifiers: BTreeMap<String, EliteModifier>,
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

/// Takes out a type whose parent is not among the rest. If they make a circle, it is one that is in the circle.
fn pop_eldest(types: &mut BTreeMap<String, NpcType>) -> Option<(String, NpcType)> {
    let parent = |name: &&String| {
        types[*name]
            .extends
            .as_ref()
            .filter(|parent| types.contains_key(*parent))
    };
    let eldest = std::iter::successors(types.keys().next(), parent)
        .take(types.len() + 1)
        .last()?;
    types.remove_entry(&eldest.clone())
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
        let modifiers = NamedFields(&untyped).get("modifiers");
        for (name, modifier) in read.modifiers {
            let named = modifiers.and_then(|modifiers| modifiers.get(&name));
            self.insert_modifier(&name, patched(self.modifier(&name), modifier, named))
                .map_err(|fault| FileError::from(fault).located(file, "modifiers"))?;
        }
        self.with_types(read.types, file)
    }

    /// Overlays what was read from the field `types` of a file.
    pub(crate) fn with_types(
        mut self,
        mut types: BTreeMap<String, NpcType>,
        file: &[u8],
    ) -> Result<Self, FileError> {
        let untyped = parse_untyped(file)?;
        let named_types = NamedFields(&untyped).get("types");
        while let Some((name, read)) = pop_eldest(&mut types) {
            let named = named_types.and_then(|types| types.get(&name));
            let names = |field| named.is_some_and(|named| named.get(field).is_some());
            let own = (read.locomotion, read.approach);
            let old = self.types.get(&name).cloned();
            let is_new_parent = |parent: &&String| {
                old.as_ref().and_then(|old| old.extends.as_ref()) != Some(parent)
            };
            let parent = read.extends.as_ref().filter(is_new_parent).map(|parent| {
                let parent = match types.contains_key(parent) {
                    // Any other parent in this file has been read by now.
                    true => Err(FileError::Inconsistent(format!(
                        "{name:?} extends {parent:?}, which makes a circle"
                    ))),
                    false => self.parent_of(&name, parent),
                };
                parent.map_err(|fault| fault.located(file, &format!("types.{name}.extends")))
            });
            let mut new = patched(parent.transpose()?.or(old.as_ref()), read, named);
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
            if let Some(old) = old {
                self.pass_on(&name, &old, self.types.len());
            }
        }
        Ok(self)
    }

    /// Passes a change to a type on to the types that extend it, in each setting that they had left as it was.
    fn pass_on(&mut self, parent: &str, old: &NpcType, generations: usize) {
        let Some(new) = self
            .get(parent)
            .filter(|&new| new != old && generations > 0)
            .cloned()
        else {
            return;
        };
        let children = self
            .iter()
            .filter(|(_, kind)| kind.extends.as_deref() == Some(parent));
        for before in Vec::from_iter(children.map(|(_, kind)| kind.clone())) {
            let mut after = before.clone();
            inherit(old, &new, &mut after);
            let steering = (after.locomotion, after.approach);
            let follows = |name: &String| {
                self.profiles
                    .get(name)
                    .is_some_and(|own| (own.locomotion, own.approach) == steering)
            };
            after.steers_as.take_if(|name| !follows(name));
            self.types.insert(before.name.clone(), after);
            self.pass_on(&before.name, &before, generations - 1);
        }
    }

    /// A RON file of every type, profile and modifier, with each setting's meaning and range.
    pub fn to_ron(&self) -> String {
        commented(&TypesFile {
            version: VERSION,
            profiles: self.profiles.clone(),
            types: self.types.clone(),
            modifiers: self.modifiers.clone(),
        })
    }
}
