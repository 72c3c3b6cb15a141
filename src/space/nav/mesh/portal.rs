//! Portals: the shared edges and off-mesh links between navmesh polygons.

use std::sync::Arc;

use bevy::prelude::*;

use super::tile_set::{MeshPoint, PolygonId, TileKey};
use crate::sim::StableId;
use crate::space::LinkKind;
use crate::space::nav::access::{Gate, OffMeshLink};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PortalId {
    pub tile: TileKey,
    pub index: u32,
}

/// A directed connection between two polygons, with its ends as seen when going through.
#[derive(Clone, Debug)]
pub(crate) struct Portal {
    pub from: PolygonId,
    pub to: PolygonId,
    pub left: Vec2,
    pub right: Vec2,
    /// Its door or off-mesh link, if it has one.
    pub gate: Option<Arc<Gate>>,
}

impl Portal {
    /// Its middle, on the near side.
    pub fn middle(&self) -> MeshPoint {
        let (polygon, at) = (self.from, self.left.midpoint(self.right));
        MeshPoint { polygon, at }
    }

    #[inline]
    pub fn link(&self) -> Option<OffMeshLink> {
        self.gate.as_ref()?.link
    }

    /// The portal that leads back through it.
    #[inline]
    pub fn reversed(&self) -> Self {
        let mut back = Self {
            from: self.to,
            to: self.from,
            left: self.right,
            right: self.left,
            gate: self.gate.clone(),
        };
        if let Some((gate, link)) = self.gate.as_deref().zip(self.link()) {
            (back.left, back.right) = (link.exit, link.exit);
            let link = Some(OffMeshLink {
                exit: self.left,
                forward: link.backward,
                backward: link.forward,
            });
            back.gate = Some(Arc::new(Gate { link, ..*gate }));
        }
        back
    }

    /// An off-mesh link between two points. `cost` is its whole cost, in metres.
    pub fn of_link(
        id: StableId,
        kind: LinkKind,
        [near, far]: [MeshPoint; 2],
        cost: f32,
        two_way: bool,
    ) -> Self {
        let link = Some(OffMeshLink {
            exit: far.at,
            forward: true,
            backward: two_way,
        });
        Self {
            from: near.polygon,
            to: far.polygon,
            left: near.at,
            right: near.at,
            gate: Some(Arc::new(Gate {
                id,
                other_leaf: None,
                kind,
                link,
                cost,
            })),
        }
    }
}
