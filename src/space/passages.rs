//! Doors and links as the level holds them: their shapes, and apart from those their states.

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Door, DoorState, Layout, LinkKind, NavLink,
    solid::{Solid, Span},
};
use crate::sim::{Point, StableId};

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(super) enum Passage {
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
pub(crate) struct Gates(BTreeMap<StableId, DoorState>);

impl Gates {
    pub const NONE: &Self = &Self(BTreeMap::new());

    pub fn get(&self, id: StableId) -> Option<DoorState> {
        self.0.get(&id).copied()
    }

    /// Whether a solid is there just now, as all are but an open door's.
    pub(super) fn is_there(&self, solid: &Solid) -> bool {
        solid
            .door
            .is_none_or(|id| self.get(id).is_some_and(|it| it != DoorState::Open))
    }
}

pub(super) fn read_gates(
    doors: Query<(&StableId, &Door)>,
    links: Query<(&StableId, &NavLink), Without<Door>>,
    mut layout: ResMut<Layout>,
) {
    let links = links.iter().map(|(&id, link)| {
        (
            id,
            if link.enabled {
                DoorState::Closed
            } else {
                DoorState::Locked
            },
        )
    });
    let states = doors
        .iter()
        .map(|(&id, door)| (id, door.state))
        .chain(links);
    let old = &layout.gates;
    if states.clone().count() != old.0.len()
        || states.clone().any(|(id, state)| old.get(id) != Some(state))
    {
        layout.gates = Arc::new(Gates(states.collect()));
        layout.revisions.change_all();
    }
}
