//! Doors and links inside the level: their shapes, and their states, which change with no rebuild.

use std::collections::BTreeMap;

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    door::{Door, DoorState},
    link::{BAD_CUSTOM_KIND, LinkKind, NavLink},
};
use crate::sim::{Axes, Point, StableId};
use crate::space::geometry::solid::{Solid, Span};

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Passage {
    Doorway {
        id: StableId,
        posts: [Vec2; 2],
        span: Span,
    },
    Link {
        id: StableId,
        kind: LinkKind,
        ends: [Point; 2],
        two_way: bool,
        cost: f32,
    },
}

impl Passage {
    pub fn id(&self) -> StableId {
        let (Self::Doorway { id, .. } | Self::Link { id, .. }) = *self;
        id
    }

    /// A door's extent, or each end of a link.
    pub fn places(&self) -> impl Iterator<Item = Rect> + use<> {
        let places = match *self {
            Self::Doorway { posts: [a, b], .. } => [Some(Rect::from_corners(a, b)), None],
            Self::Link { ends, .. } => {
                ends.map(|end| Some(Rect::from_corners(end.ground, end.ground)))
            }
        };
        places.into_iter().flatten()
    }
}

/// The state of each door and link. A link is closed while it is enabled, and locked otherwise.
#[derive(Serialize, Deserialize, Debug, Default, PartialEq, Eq)]
pub(crate) struct PassageStates(pub BTreeMap<StableId, DoorState>);

impl PassageStates {
    pub const NONE: &Self = &Self(BTreeMap::new());

    pub fn get(&self, id: StableId) -> Option<DoorState> {
        self.0.get(&id).copied()
    }

    /// Whether a solid currently blocks. Only the leaf of an open door does not.
    pub(crate) fn is_active(&self, solid: &Solid) -> bool {
        let is_shut = |id| self.get(id).is_some_and(|state| state != DoorState::Open);
        solid.door.is_none_or(is_shut)
    }
}

impl NavLink {
    pub(crate) fn passage(
        &self,
        id: StableId,
        at: Affine3A,
        axes: &Axes,
    ) -> Result<Passage, &'static str> {
        let ends = [Vec3::ZERO, self.to].map(|end| axes.point(at.transform_point3(end)));
        if !ends.iter().all(|end| end.is_usable()) {
            return Err("an end is not a number, or is over 100 km from the origin");
        }
        if !(0.0..=1e6).contains(&self.cost) {
            return Err("its cost is not from 0 to 1000000");
        }
        self.kind.bit().ok_or(BAD_CUSTOM_KIND)?;
        Ok(Passage::Link {
            id,
            kind: self.kind,
            ends,
            two_way: self.two_way,
            cost: self.cost,
        })
    }
}

impl Door {
    /// Its closed leaf and its doorway, or why it has no shape.
    pub(crate) fn shape(
        &self,
        id: StableId,
        at: Affine3A,
        axes: &Axes,
    ) -> Result<(Solid, Option<Passage>), &'static str> {
        let solid = self.leaf(axes).solids(at, axes)?[0].with(|leaf| leaf.door = Some(id));
        let posts =
            [-0.5, 0.5].map(|side| axes.ground(at.transform_point3(Vec3::X * self.width * side)));
        let span = solid.span;
        let doorway = Passage::Doorway { id, posts, span };
        Ok((solid, self.blocks.movement().then_some(doorway)))
    }
}
