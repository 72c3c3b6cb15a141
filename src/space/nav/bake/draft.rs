//! A tile's polygons as a bake leaves them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::relief::Relief;
use crate::sim::Point;
use crate::space::geometry::solid::AreaKind;

/// An area that a polygon is in or beside.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cover {
    pub kind: AreaKind,
    /// It is well inside. Only there does a cheap area count as cheap, so that paths keep on a road and
    /// not beside it.
    pub is_core: bool,
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Face {
    /// Convex and anticlockwise.
    pub outline: Vec<Vec2>,
    /// The index of its heights. Flat ground has none.
    pub relief: Option<u32>,
    /// The index of the set of areas that it is in.
    pub areas: u32,
}

/// A way from one polygon of a tile into another, with its ends as seen when going through.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
pub(crate) struct LocalPortal {
    pub from: u32,
    pub to: u32,
    pub left: Vec2,
    pub right: Vec2,
    /// The index of the door that it is.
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
pub(crate) struct Draft {
    pub faces: Vec<Face>,
    pub portals: Vec<LocalPortal>,
    pub reliefs: Vec<Relief>,
    area_sets: Vec<Vec<Cover>>,
}

impl Draft {
    /// The index of a set of areas, which is added if it is new.
    pub fn number_of(&mut self, areas: Vec<Cover>) -> u32 {
        let known = self.area_sets.iter().position(|set| *set == areas);
        known.unwrap_or_else(|| {
            self.area_sets.push(areas);
            self.area_sets.len() - 1
        }) as u32
    }

    #[inline]
    pub fn areas(&self, face: u32) -> &[Cover] {
        &self.area_sets[self.faces[face as usize].areas as usize]
    }

    /// The height of a point of a face, unless the ground is flat.
    #[inline]
    pub fn height(&self, face: u32, at: Vec2) -> Option<f32> {
        Some(self.reliefs[self.faces[face as usize].relief? as usize].height(at))
    }

    /// Whether one that was read from a file can be used.
    pub fn is_sound(&self) -> bool {
        let is_usable = |at: &Vec2| Point::new(*at / 2.0, 0.0).is_usable();
        self.faces.iter().all(|face| {
            face.outline.len() >= 3
                && face.outline.iter().all(is_usable)
                && face
                    .relief
                    .is_none_or(|index| (index as usize) < self.reliefs.len())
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
    /// The left and the right end of the way from it into another edge's polygon, if the two lie
    /// against each other at heights that differ by less than `same_floor` metres.
    pub fn opening(
        &self,
        (own, theirs): (&Draft, &Draft),
        other: &Self,
        same_floor: f32,
    ) -> Option<[Vec2; 2]> {
        /// How far apart they may be, in metres.
        const APART: f32 = 0.003;
        /// The narrowest opening, in metres.
        const NARROWEST: f32 = 0.01;
        let (way, back) = (self.b - self.a, other.a - other.b);
        let is_apart = (self.a.min(self.b) - APART)
            .cmpgt(other.a.max(other.b))
            .any()
            || (other.a.min(other.b) - APART)
                .cmpgt(self.a.max(self.b))
                .any();
        if is_apart || way.dot(back) <= 0.0 {
            return None;
        }
        let (length, unit) = (way.length(), way.normalize());
        let [left, right] = [other.a, other.b].map(|end| match unit.dot(end - self.a) {
            along if along >= length => self.b,
            along if along <= 0.0 => self.a,
            _ => end,
        });
        let is_on_both = |at: Vec2| {
            unit.perp_dot(at - self.a).abs() <= APART
                && back.normalize().perp_dot(at - other.b).abs() <= APART
        };
        let middle = left.midpoint(right);
        let is_level = || {
            let heights = own
                .height(self.polygon, middle)
                .zip(theirs.height(other.polygon, middle));
            heights.is_none_or(|(mine, theirs)| (mine - theirs).abs() < same_floor)
        };
        (unit.dot(left - right) > NARROWEST && is_on_both(left) && is_on_both(right) && is_level())
            .then_some([left, right])
    }
}
