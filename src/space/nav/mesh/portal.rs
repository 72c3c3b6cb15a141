//! Portals: the edges and links between navmesh polygons.

use std::sync::Arc;

use bevy::prelude::*;

use super::tile_set::{PolygonId, Spot, TileKey};
use crate::sim::StableId;
use crate::space::{
    LinkKind,
    nav::access::{Gate, Link},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PortalId {
    pub tile: TileKey,
    pub index: u32,
}

/// A way from one polygon into the next, with its ends as seen when going through.
#[derive(Clone, Debug)]
pub(crate) struct Portal {
    pub from: PolygonId,
    pub to: PolygonId,
    pub left: Vec2,
    pub right: Vec2,
    /// The door or the link that it is.
    pub gate: Option<Arc<Gate>>,
}

impl Portal {
    /// Its middle, on the near side.
    pub fn middle(&self) -> Spot {
        Spot {
            polygon: self.from,
            at: self.left.midpoint(self.right),
        }
    }

    #[inline]
    pub fn link(&self) -> Option<Link> {
        self.gate.as_ref()?.link
    }

    /// The portal that leads back through it.
    pub fn turned(&self) -> Self {
        let mut back = Self {
            from: self.to,
            to: self.from,
            left: self.right,
            right: self.left,
            gate: self.gate.clone(),
        };
        if let Some((gate, link)) = self.gate.as_deref().zip(self.link()) {
            (back.left, back.right) = (link.exit, link.exit);
            let link = Some(Link {
                exit: self.left,
                with: link.against,
                against: link.with,
            });
            back.gate = Some(Arc::new(Gate { link, ..*gate }));
        }
        back
    }

    /// A link between two spots. `cost` is all that it counts for, in metres.
    pub fn of_link(
        id: StableId,
        kind: LinkKind,
        [near, far]: [Spot; 2],
        (cost, two_way): (f32, bool),
    ) -> Self {
        let link = Some(Link {
            exit: far.at,
            with: true,
            against: two_way,
        });
        Self {
            from: near.polygon,
            to: far.polygon,
            left: near.at,
            right: near.at,
            gate: Some(Arc::new(Gate {
                id,
                beside: None,
                kind,
                link,
                cost,
            })),
        }
    }
}
