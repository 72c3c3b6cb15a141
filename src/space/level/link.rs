//! Off-mesh links: ladders, vaults and jumps.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::tags::Tags;
use crate::sim::StableId;

/// An off-mesh link from this entity's transform to another place on the navmesh, for a route that is not walked.
///
/// An NPC that gets to it announces a `Crossing` and waits for the game.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::space::{LinkKind, NavLink};
/// let ladder = NavLink::new(LinkKind::Ladder, Vec3::new(0.0, 3.0, -1.0));
/// let drop = NavLink::new(LinkKind::Jump, Vec3::new(0.0, -3.0, 1.5)).one_way();
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::link"]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct NavLink {
    /// The kind of link. Only NPCs that can use this kind take it.
    pub kind: LinkKind,
    /// The far end, relative to the transform.
    pub to: Vec3,
    /// Whether it can be taken from the far end too.
    pub two_way: bool,
    /// What taking it costs on top of its length, in metres of walking.
    pub cost: f32,
    /// Whether paths may lead over it. Switching this rebuilds nothing.
    pub enabled: bool,
}

impl NavLink {
    /// A link that can be taken both ways, at a cost of 2 m.
    pub fn new(kind: LinkKind, to: Vec3) -> Self {
        Self {
            kind,
            to,
            two_way: true,
            cost: 2.0,
            enabled: true,
        }
    }

    /// Lets it be taken only toward the far end.
    pub fn one_way(self) -> Self {
        Self {
            two_way: false,
            ..self
        }
    }
}

pub(crate) const BAD_CUSTOM_KIND: &str = "a custom kind of link must be from 0 to 15";

/// The action needed to cross a [`NavLink`] or a closed [`Door`](crate::space::Door).
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkKind {
    /// Opening a door.
    Door,
    /// Climbing.
    Ladder,
    /// Getting over something low.
    Vault,
    /// Jumping a gap, or down from a ledge.
    Jump,
    /// One of the game's own, from 0 to 15.
    Custom(u8),
}

impl LinkKind {
    pub(crate) fn bit(self) -> Option<u32> {
        match self {
            Self::Door => Some(1),
            Self::Ladder => Some(2),
            Self::Vault => Some(4),
            Self::Jump => Some(8),
            Self::Custom(number) => (1_u32 << 16)
                .checked_shl(number.into())
                .filter(|&bit| bit != 0),
        }
    }
}

/// The kinds of link that an NPC can use. A file gives them as a list.
///
/// The default is every kind but the custom ones.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[reflect(opaque, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(try_from = "Vec<LinkKind>", into = "Vec<LinkKind>")]
pub struct LinkKinds(u32);

impl Default for LinkKinds {
    fn default() -> Self {
        Self::NAMED.into_iter().fold(Self::NONE, Self::with)
    }
}

impl LinkKinds {
    /// No links: the NPC only walks, and so passes only open doors.
    pub const NONE: Self = Self(0);
    const NAMED: [LinkKind; 4] = [
        LinkKind::Door,
        LinkKind::Ladder,
        LinkKind::Vault,
        LinkKind::Jump,
    ];

    /// This set with `kind` added.
    pub fn with(self, kind: LinkKind) -> Self {
        Self(self.0 | kind.bit().unwrap_or(0))
    }

    /// This set with `kind` removed.
    pub fn without(self, kind: LinkKind) -> Self {
        Self(self.0 & !kind.bit().unwrap_or(0))
    }

    /// Whether `kind` is in this set.
    pub fn contains(self, kind: LinkKind) -> bool {
        kind.bit().is_some_and(|bit| self.0 & bit != 0)
    }
}

impl TryFrom<Vec<LinkKind>> for LinkKinds {
    type Error = &'static str;

    fn try_from(kinds: Vec<LinkKind>) -> Result<Self, Self::Error> {
        kinds.iter().try_fold(Self::NONE, |all, kind| {
            Ok(Self(all.0 | kind.bit().ok_or(BAD_CUSTOM_KIND)?))
        })
    }
}

impl From<LinkKinds> for Vec<LinkKind> {
    fn from(kinds: LinkKinds) -> Self {
        let all = LinkKinds::NAMED
            .into_iter()
            .chain((0..16).map(LinkKind::Custom));
        all.filter(|&kind| kinds.contains(kind)).collect()
    }
}
