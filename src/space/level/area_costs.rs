//! Per-NPC path costs of areas, and the areas that an NPC never enters.

use std::collections::{BTreeMap, BTreeSet};
use std::{ops::RangeInclusive, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::space::geometry::{solid::AreaKind, triangles::digest_of};

const COST_RANGE: RangeInclusive<f32> = 0.1..=1000.0;
pub(crate) const FORBIDDEN: f32 = f32::INFINITY;

/// An NPC's path cost per metre in each kind of [`Area`](crate::space::Area), and the kinds that
/// it never enters.
///
/// Plain ground costs 1. Unlisted names fall back to [`DefaultAreaCosts`]. Changing the costs
/// rebuilds nothing, and NPCs plan again. A file gives it as
/// `(costs: {"road": 0.5}, forbids: ["fire"])`.
///
/// ```
/// # use bevy_ai_director::space::AreaCosts;
/// let guard = AreaCosts::default().with("road", 0.4).forbidding("fire");
/// let hound = AreaCosts::default().with("water", 2.0);
/// assert_eq!(guard.cost("road"), Some(0.4));
/// assert!(guard.forbids("fire") && !hound.forbids("water"));
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(opaque)]
#[reflect(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(try_from = "AreaCostsFile", into = "AreaCostsFile")]
pub struct AreaCosts(Option<Arc<Table>>);

#[derive(Debug, PartialEq)]
struct Table {
    digest: u64,
    by_name: BTreeMap<String, f32>,
    by_kind: Vec<(AreaKind, f32)>,
}

/// The costs of areas for every NPC whose own [`AreaCosts`] do not name them.
///
/// It starts with `"water"` forbidden.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::space::DefaultAreaCosts;
/// fn nobody_walks_in_fire(mut costs: ResMut<DefaultAreaCosts>) {
///     costs.0 = costs.0.clone().forbidding("fire");
/// }
/// ```
#[derive(Resource, Reflect, Clone, Debug, PartialEq)]
#[reflect(Resource)]
pub struct DefaultAreaCosts(pub AreaCosts);

impl Default for DefaultAreaCosts {
    fn default() -> Self {
        Self(AreaCosts::default().forbidding(WATER))
    }
}

impl AreaCosts {
    /// Allows an area, at a cost from 0.1 to 1000. A cost outside that range is logged and clamped.
    pub fn with(self, name: impl Into<String>, cost: f32) -> Self {
        let name = name.into();
        if !COST_RANGE.contains(&cost) {
            error!("{}", out_of_range(&name, cost));
        }
        self.set(name, cost.min(*COST_RANGE.end()).max(*COST_RANGE.start()))
    }

    /// Forbids an area.
    pub fn forbidding(self, name: impl Into<String>) -> Self {
        self.set(name.into(), FORBIDDEN)
    }

    /// An area's cost, or `None` if the area is unlisted or forbidden.
    pub fn cost(&self, name: &str) -> Option<f32> {
        self.get(AreaKind::named(name))
            .filter(|&cost| cost != FORBIDDEN)
    }

    /// Whether it lists an area as forbidden.
    pub fn forbids(&self, name: &str) -> bool {
        self.get(AreaKind::named(name)) == Some(FORBIDDEN)
    }

    /// A hash of the costs, or 0 if none are listed.
    #[inline]
    pub(crate) fn digest(&self) -> u64 {
        self.0.as_ref().map_or(0, |table| table.digest)
    }

    /// The cost per metre of a kind of area, or 1 if it is not listed.
    #[inline]
    pub(crate) fn rate(&self, kind: AreaKind) -> f32 {
        self.get(kind).unwrap_or(1.0)
    }

    /// The least that a metre can cost.
    pub(crate) fn least(&self) -> f32 {
        self.entries().map(|(_, cost)| cost).fold(1.0, f32::min)
    }

    /// These costs, falling back to `base` for unlisted names.
    pub(crate) fn over(&self, base: &Self) -> Self {
        match self.0 {
            None => base.clone(),
            Some(_) => Self::of(base.entries().chain(self.entries())),
        }
    }

    /// For each area the higher of two costs.
    pub(crate) fn max_per_area(&self, other: &Self) -> Self {
        let names = self.entries().chain(other.entries()).map(|(name, _)| name);
        Self::of(names.map(|name| {
            let kind = AreaKind::named(name);
            (name, self.rate(kind).max(other.rate(kind)))
        }))
    }

    fn get(&self, kind: AreaKind) -> Option<f32> {
        let mut listed = self.0.as_ref()?.by_kind.iter();
        listed.find_map(|&(other, cost)| (other == kind).then_some(cost))
    }

    fn entries(&self) -> impl Iterator<Item = (&str, f32)> {
        let entries = self.0.iter().flat_map(|table| &table.by_name);
        entries.map(|(name, &cost)| (name.as_str(), cost))
    }

    fn set(self, name: String, cost: f32) -> Self {
        Self::of(self.entries().chain([(name.as_str(), cost)]))
    }

    /// If a name is repeated, the last entry wins.
    fn of<'a>(entries: impl Iterator<Item = (&'a str, f32)>) -> Self {
        let mut by_name = BTreeMap::new();
        by_name.extend(entries.map(|(name, cost)| (name.to_owned(), cost)));
        let with_kind = |(name, &cost): (&String, &f32)| (AreaKind::named(name), cost);
        let by_kind = Vec::from_iter(by_name.iter().map(with_kind));
        let mix = |digest: u64, &(kind, cost): &(AreaKind, f32)| digest_of(digest ^ kind.0, [cost]);
        Self((!by_kind.is_empty()).then(|| {
            Arc::new(Table {
                digest: by_kind.iter().fold(0, mix),
                by_name,
                by_kind,
            })
        }))
    }
}

fn out_of_range(name: &str, cost: f32) -> String {
    let (least, most) = COST_RANGE.into_inner();
    format!("the cost of the area {name:?} is {cost}, but must be from {least} to {most}")
}

/// [`AreaCosts`] as a file has them.
#[derive(Serialize, Deserialize, Default)]
#[serde(rename = "AreaCosts", default, deny_unknown_fields)]
struct AreaCostsFile {
    costs: BTreeMap<String, f32>,
    forbids: BTreeSet<String>,
}

impl TryFrom<AreaCostsFile> for AreaCosts {
    type Error = String;

    fn try_from(AreaCostsFile { costs, forbids }: AreaCostsFile) -> Result<Self, String> {
        if let Some((name, &cost)) = costs.iter().find(|(_, cost)| !COST_RANGE.contains(cost)) {
            return Err(out_of_range(name, cost));
        }
        if let Some(name) = forbids.iter().find(|name| costs.contains_key(*name)) {
            return Err(format!("the area {name:?} has a cost and is forbidden too"));
        }
        let allowed = costs.iter().map(|(name, &cost)| (name.as_str(), cost));
        let forbidden = forbids.iter().map(|name| (name.as_str(), FORBIDDEN));
        Ok(Self::of(allowed.chain(forbidden)))
    }
}

impl From<AreaCosts> for AreaCostsFile {
    fn from(areas: AreaCosts) -> Self {
        let mut listed = Self::default();
        for (name, cost) in areas.entries() {
            if cost == FORBIDDEN {
                listed.forbids.insert(name.to_owned());
            } else {
                listed.costs.insert(name.to_owned(), cost);
            }
        }
        listed
    }
}

/// The area name for `W` cells in a `.map` file.
pub(crate) const WATER: &str = "water";
