//! The output of a bake: one tile's polygons, and the portals between them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::detail_mesh::DetailMesh;
use crate::sim::Point;
use crate::space::geometry::solid::AreaKind;

/// An area that a polygon is in or beside.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct AreaTag {
    pub kind: AreaKind,
    /// Whether the polygon is well inside the area. A cost below 1 applies only there, so that paths stay on a
    /// road and not beside it.
    pub is_core: bool,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Face {
    /// Convex and anticlockwise.
    pub outline: Vec<Vec2>,
    /// The index of its detail mesh. Flat ground has none.
    pub detail: Option<u32>,
    /// The index of the set of areas that it is in.
    pub areas: u32,
}

/// A portal between two polygons of one tile, with its ends as seen when going through.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
pub(crate) struct LocalPortal {
    pub from: u32,
    pub to: u32,
    pub left: Vec2,
    pub right: Vec2,
    /// The index of its door's gate.
    #[serde(skip)]
    pub gate: Option<u32>,
}

impl LocalPortal {
    pub fn new(from: u32, to: u32, [left, right]: [Vec2; 2]) -> Self {
        Self {
            from,
            to,
            left,
            right,
            gate: None,
        }
    }

    pub fn reversed(self) -> Self {
        Self {
            gate: self.gate,
            ..Self::new(self.to, self.from, [self.right, self.left])
        }
    }
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct BakedTile {
    pub faces: Vec<Face>,
    pub portals: Vec<LocalPortal>,
    pub details: Vec<DetailMesh>,
    area_sets: Vec<Vec<AreaTag>>,
}

impl BakedTile {
    /// The index of a set of areas, which is added if it is new.
    pub fn intern_areas(&mut self, areas: Vec<AreaTag>) -> u32 {
        let known = self.area_sets.iter().position(|set| *set == areas);
        known.unwrap_or_else(|| {
            self.area_sets.push(areas);
            self.area_sets.len() - 1
        }) as u32
    }

    #[inline]
    pub fn areas(&self, face: u32) -> &[AreaTag] {
        &self.area_sets[self.faces[face as usize].areas as usize]
    }

    /// The height of a point of a face, unless the ground is flat.
    #[inline]
    pub fn height(&self, face: u32, at: Vec2) -> Option<f32> {
        Some(self.details[self.faces[face as usize].detail? as usize].height(at))
    }

    /// Whether a tile that was read from a file is safe to use.
    pub fn is_valid(&self) -> bool {
        let is_usable = |at: &Vec2| Point::new(*at / 2.0, 0.0).is_usable();
        let is_detail = |index: u32| (index as usize) < self.details.len();
        self.faces.iter().all(|face| {
            face.outline.len() >= 3
                && face.outline.iter().all(is_usable)
                && face.detail.is_none_or(is_detail)
                && (face.areas as usize) < self.area_sets.len()
        }) && self.portals.iter().all(|portal| {
            (portal.from.max(portal.to) as usize) < self.faces.len()
                && [portal.left, portal.right].iter().all(is_usable)
        })
    }
}

/// One side of a polygon, with the polygon on its left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub polygon: u32,
    pub a: Vec2,
    pub b: Vec2,
}

impl Edge {
    /// The left and right ends of the portal from this edge's polygon into another's, if the two edges
    /// coincide at heights that differ by less than `same_floor` metres.
    pub fn opening(
        &self,
        (own, theirs): (&BakedTile, &BakedTile),
        other: &Self,
        same_floor: f32,
    ) -> Option<[Vec2; 2]> {
        /// How far apart they may be, in metres.
        const MAX_GAP: f32 = 0.003;
        /// The narrowest opening, in metres.
        const MIN_WIDTH: f32 = 0.01;
        let (direction, back) = (self.b - self.a, other.a - other.b);
        let is_past = |edge: &Self, other: &Self| {
            let beyond = (edge.a.min(edge.b) - MAX_GAP).cmpgt(other.a.max(other.b));
            beyond.any()
        };
        if is_past(self, other) || is_past(other, self) || direction.dot(back) <= 0.0 {
            return None;
        }
        let (length, unit) = (direction.length(), direction.normalize());
        let [left, right] = [other.a, other.b].map(|end| match unit.dot(end - self.a) {
            along if along >= length => self.b,
            along if along <= 0.0 => self.a,
            _ => end,
        });
        let is_on_both = |at: Vec2| {
            unit.perp_dot(at - self.a).abs() <= MAX_GAP
                && back.normalize().perp_dot(at - other.b).abs() <= MAX_GAP
        };
        let middle = left.midpoint(right);
        let is_level = || {
            let mine = own.height(self.polygon, middle);
            let heights = mine.zip(theirs.height(other.polygon, middle));
            heights.is_none_or(|(mine, theirs)| (mine - theirs).abs() < same_floor)
        };
        (unit.dot(left - right) > MIN_WIDTH && is_on_both(left) && is_on_both(right) && is_level())
            .then_some([left, right])
    }
}
