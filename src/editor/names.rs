//! Matching the names that a designer typed, and suggesting the nearest when one matches nothing.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// Marks the root of one level. A name is looked for in its own level first, so two levels may use the same ones.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NameScope;

#[derive(SystemParam)]
pub(super) struct Scopes<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    roots: Query<'w, 's, (), With<NameScope>>,
}

impl Scopes<'_, '_> {
    /// The root of the level that an entity is in.
    pub fn of(&self, entity: Entity) -> Option<Entity> {
        let mut above = self.parents.iter_ancestors(entity);
        above.find(|&node| self.roots.contains(node))
    }
}

/// A name in lower case, with `_` between its words, since editors change both.
pub(super) fn normalised(name: &str) -> String {
    let words = name.split(|letter: char| letter.is_whitespace() || "_-.".contains(letter));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.join("_").to_lowercase()
}

/// One of the crate's own words with no case or spacing, so that `ai_spawn_point` is `AiSpawnPoint`.
pub(super) fn keyword(name: &str) -> String {
    normalised(name).replace('_', "")
}

/// The Levenshtein distance.
pub(super) fn edit_distance(a: &str, b: &str) -> usize {
    /// Longer names are compared by their beginnings.
    const LONGEST: usize = 64;
    let b = Vec::from_iter(b.chars().take(LONGEST));
    let mut row = Vec::from_iter(0..=b.len());
    for (line, letter) in (1..).zip(a.chars().take(LONGEST)) {
        let mut diagonal = std::mem::replace(&mut row[0], line);
        for (column, &other) in (1..).zip(&b) {
            let swapped = diagonal + usize::from(letter != other);
            let best = swapped.min(row[column] + 1).min(row[column - 1] + 1);
            diagonal = std::mem::replace(&mut row[column], best);
        }
    }
    row[b.len()]
}

/// Says that no `noun` has this name, and which is the nearest.
pub(super) fn no_match<'a>(
    noun: &str,
    wanted: &str,
    names: impl Iterator<Item = &'a str>,
) -> String {
    let distance = |name: &&str| edit_distance(&normalised(wanted), &normalised(name));
    match names.min_by_key(distance) {
        Some(nearest) => format!("no {noun} is named {wanted:?}; the nearest is {nearest:?}"),
        None => format!("no {noun} is named {wanted:?}, and there is none at all"),
    }
}

struct Named<T> {
    name: String,
    scope: Option<Entity>,
    value: T,
}

/// Things of one kind, by name.
pub(super) struct Names<T> {
    noun: &'static str,
    all: BTreeMap<String, Vec<Named<T>>>,
}

impl<T> Names<T> {
    pub fn new(noun: &'static str) -> Self {
        let all = BTreeMap::new();
        Self { noun, all }
    }

    pub fn add(&mut self, name: &str, scope: Option<Entity>, value: T) {
        if !name.trim().is_empty() {
            let same = self.all.entry(normalised(name)).or_default();
            let name = name.to_owned();
            same.push(Named { name, scope, value });
        }
    }

    /// Those of this name in `scope`, or else outside any level, or else in the one level that has some.
    pub fn all(&self, name: &str, scope: Option<Entity>) -> Result<Vec<&T>, String> {
        let Some(same) = self.all.get(&normalised(name)) else {
            let names = self.all.values().map(|same| same[0].name.as_str());
            return Err(no_match(self.noun, name, names));
        };
        let within = |scope| same.iter().filter(move |named| named.scope == scope);
        let only = Some(same[0].scope).filter(|&first| within(first).count() == same.len());
        let mut scopes = [scope, None].into_iter().chain(only);
        match scopes.find(|&scope| within(scope).next().is_some()) {
            Some(scope) => Ok(within(scope).map(|named| &named.value).collect()),
            None => Err(format!(
                "several other levels have a {} named {name:?}",
                self.noun
            )),
        }
    }

    /// [`Self::all`], for a name that only one may have.
    pub fn one(&self, name: &str, scope: Option<Entity>) -> Result<&T, String> {
        match self.all(name, scope)?[..] {
            [only] => Ok(only),
            _ => Err(format!("more than one {} is named {name:?}", self.noun)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_counts_letters_added_dropped_and_changed() {
        for (a, b, distance) in [
            ("gate", "gate", 0),
            ("gaet", "gate", 2),
            ("", "ab", 2),
            ("tor", "tür", 1),
        ] {
            assert_eq!([edit_distance(a, b), edit_distance(b, a)], [distance; 2]);
        }
    }
}
