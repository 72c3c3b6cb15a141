//! The graph of polygons and portals, and which parts of it lead to which.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use bevy::prelude::*;

use super::{
    access::{Access, Gate, Link, Way},
    bake::{Site, Source},
    draft::{Draft, Face},
    surface::Relief,
};
use crate::sim::Point;
use crate::space::{
    NoPath,
    cells::{Buckets, Cells},
    passages::Passage,
    solid::clip,
    stands::Stands,
};

/// How far the end of a link may be from where an NPC can stand, beyond its radius, in metres.
pub(super) const LINK_REACH: f32 = 1.0;

/// What a mesh covers, and what lies beyond.
#[derive(Clone, Copy, Debug)]
pub(super) enum Extent {
    /// Nothing: there is no obstacle and no edge.
    Featureless,
    /// The obstacles, with open ground all around.
    Open(Rect),
    /// The whole level.
    Bounded(Rect),
}

impl Extent {
    pub fn area(self) -> Option<Rect> {
        match self {
            Self::Featureless => None,
            Self::Open(area) | Self::Bounded(area) => Some(area),
        }
    }
}

/// A way from one polygon into the next, with its ends as seen when going through.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub from: u32,
    pub to: u32,
    pub left: Vec2,
    pub right: Vec2,
    /// The index of the door or the link that it is.
    pub gate: Option<u32>,
}

impl Portal {
    /// Its middle, on the near side.
    pub fn middle(&self) -> Spot {
        Spot {
            polygon: self.from,
            at: self.left.midpoint(self.right),
        }
    }

    pub fn reversed(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
            left: self.right,
            right: self.left,
            gate: self.gate,
        }
    }
}

#[derive(Debug)]
struct Polygon {
    corners: Range<usize>,
    portals: Range<usize>,
    relief: Option<Arc<Relief>>,
    /// The same for all polygons that can be walked between through no gate.
    room: u32,
}

/// A point on the mesh.
#[derive(serde::Serialize, serde::Deserialize, Clone, Copy, Debug)]
pub(super) struct Spot {
    pub polygon: u32,
    pub at: Vec2,
}

#[derive(Debug)]
pub(in crate::space) struct NavMesh {
    pub(super) portals: Vec<Portal>,
    /// Kept for the next rebuild.
    pub(super) source: Source,
    pub(super) cells: Cells,
    pub(super) near: Buckets<u32>,
    pub(super) stands: Stands,
    extent: Extent,
    polygons: Vec<Polygon>,
    corners: Vec<Vec2>,
    gates: Vec<Gate>,
    /// A room, a room that it leads to, and the gate between, in order.
    joins: Vec<(u32, u32, u32)>,
}

impl NavMesh {
    pub(super) fn new(
        extent: Extent,
        mut draft: Draft,
        site: &Site,
        radius: f32,
        source: Source,
    ) -> Self {
        let passages = &site.walls.passages;
        for passage in passages {
            if let Passage::Doorway { id, posts, span } = *passage {
                draft.cut_doorway(id, posts, span.floors(site.tuning.headroom), radius);
            }
        }
        let cells = Cells::new(extent.area().unwrap_or_default(), 4.0);
        let (mut polygons, mut corners, mut near) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Face { outline, relief }) in (0..).zip(draft.faces) {
            let bounds = outline.iter().fold(Rect::EMPTY, |r, &at| r.union_point(at));
            near.extend(cells.touching(bounds).map(|cell| (cell, index)));
            polygons.push(Polygon {
                corners: corners.len()..corners.len() + outline.len(),
                portals: 0..0,
                relief,
                room: u32::MAX,
            });
            corners.extend(outline);
        }
        let mut mesh = Self {
            near: Buckets::new(&cells, &near),
            portals: draft.portals,
            gates: draft.gates,
            stands: default(),
            joins: Vec::new(),
            source,
            extent,
            polygons,
            corners,
            cells,
        };
        passages
            .iter()
            .for_each(|passage| mesh.add_link(passage, radius));
        mesh.find_rooms();
        mesh
    }

    fn add_link(&mut self, passage: &Passage, radius: f32) {
        let Passage::Link {
            id,
            kind,
            ends,
            two_way,
            cost,
        } = *passage
        else {
            return;
        };
        let [Some(near), Some(far)] = ends.map(|end| self.locate(end, radius + LINK_REACH)) else {
            warn!(
                "the link {id} is left out for a radius of {radius} m: an end is not near walkable ground"
            );
            return;
        };
        // A field spreads against the way that NPCs go, so a one-way link has both portals too.
        let first = self.gates.len() as u32;
        for (index, from, to, height) in [
            (0, near, far, ends[1].height),
            (1, far, near, ends[0].height),
        ] {
            let cost = cost + ends[0].distance(ends[1]).max(from.at.distance(to.at));
            let link = Link {
                exit: self.raise(to, height),
                twin: first + 1 - index,
                with: index == 0 || two_way,
                against: index == 1 || two_way,
            };
            self.gates.push(Gate {
                id,
                beside: None,
                kind,
                link: Some(link),
                cost,
            });
            self.portals.push(Portal {
                from: from.polygon,
                to: to.polygon,
                left: from.at,
                right: from.at,
                gate: Some(first + index),
            });
        }
    }

    fn find_rooms(&mut self) {
        let Self {
            portals, polygons, ..
        } = self;
        portals.sort_by_key(|portal| portal.from);
        let mut first = 0;
        for own in portals.chunk_by(|a, b| a.from == b.from) {
            polygons[own[0].from as usize].portals = first..first + own.len();
            first += own.len();
        }
        let mut stack = Vec::new();
        for seed in 0..polygons.len() as u32 {
            stack.push(seed);
            while let Some(index) = stack.pop() {
                let polygon = &mut polygons[index as usize];
                if polygon.room == u32::MAX {
                    polygon.room = seed;
                    stack.extend(
                        portals[polygon.portals.clone()]
                            .iter()
                            .filter(|it| it.gate.is_none())
                            .map(|it| it.to),
                    );
                }
            }
        }
        let room = |polygon: u32| polygons[polygon as usize].room;
        self.joins = portals
            .iter()
            .filter_map(|it| Some((room(it.from), room(it.to), it.gate?)))
            .collect();
        self.joins.sort_unstable();
        self.joins.dedup();
    }

    pub fn connects(&self, trip: [Point; 2], snap: f32, access: &Access) -> bool {
        self.ends(trip, snap, access).is_ok()
    }

    pub fn outlines(&self) -> impl Iterator<Item = impl Iterator<Item = Point>> {
        (0..self.polygons.len() as u32).map(move |polygon| {
            self.outline(polygon)
                .iter()
                .map(move |&at| self.raise(Spot { polygon, at }, 0.0))
        })
    }

    pub(super) fn portals_of(&self, polygon: u32) -> Range<usize> {
        self.polygons[polygon as usize].portals.clone()
    }

    pub(super) fn gate(&self, portal: &Portal) -> Option<&Gate> {
        portal.gate.map(|index| &self.gates[index as usize])
    }

    pub(super) fn is_link(&self, portal: &Portal) -> bool {
        self.gate(portal).is_some_and(|gate| gate.link.is_some())
    }

    /// The portal that leads back through one.
    pub(super) fn turned(&self, portal: &Portal) -> Portal {
        match self.gate(portal).and_then(|gate| gate.link) {
            Some(Link { exit, twin, .. }) => Portal {
                left: exit.ground,
                right: exit.ground,
                gate: Some(twin),
                ..portal.reversed()
            },
            None => portal.reversed(),
        }
    }

    pub(super) fn polygon_count(&self) -> usize {
        self.polygons.len()
    }

    pub(super) fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.corners[self.polygons[polygon as usize].corners.clone()]
    }

    pub(super) fn relief(&self, polygon: u32) -> Option<&Relief> {
        self.polygons[polygon as usize].relief.as_deref()
    }

    /// Whether a point is on the open ground around the mesh.
    pub(super) fn is_beyond(&self, at: Vec2) -> bool {
        matches!(self.extent, Extent::Open(area) if !area.contains(at))
    }

    /// Where a trip starts and ends on the mesh, or `None` if it never touches it.
    pub(super) fn ends(
        &self,
        [mut from, mut to]: [Point; 2],
        snap: f32,
        access: &Access,
    ) -> Result<Option<(Spot, Spot)>, NoPath> {
        match self.extent {
            Extent::Featureless => return Ok(None),
            Extent::Bounded(_) => {}
            Extent::Open(area) => {
                let Some((enter, leave)) = clip(area, from.ground, to.ground) else {
                    return Ok(None);
                };
                (from.ground, to.ground) = (
                    from.ground.lerp(to.ground, enter),
                    from.ground.lerp(to.ground, leave),
                );
            }
        }
        let start = self.locate(from, snap).ok_or(NoPath::StartOffMesh)?;
        let goal = self.locate(to, snap).ok_or(NoPath::GoalOffMesh)?;
        let room = |spot: Spot| self.polygons[spot.polygon as usize].room;
        if room(start) != room(goal) && !self.leads(room(start), room(goal), access) {
            return Err(NoPath::Unreachable);
        }
        Ok(Some((start, goal)))
    }

    /// Whether gates that may be passed lead from one room to another.
    fn leads(&self, from: u32, to: u32, access: &Access) -> bool {
        let (mut seen, mut open) = (BTreeSet::from([from]), vec![from]);
        while let Some(room) = open.pop() {
            let joins = self.joins[self.joins.partition_point(|it| it.0 < room)..]
                .iter()
                .take_while(|it| it.0 == room);
            for &(_, next, gate) in joins {
                if access.way(&self.gates[gate as usize]) != Way::Barred && seen.insert(next) {
                    open.push(next);
                }
            }
            if seen.contains(&to) {
                return true;
            }
        }
        false
    }
}
