//! One path query: finds its ends on the mesh, and turns a corridor of portals into a [`Path`].

use std::{cell::RefCell, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;

use super::{Scratch, Search, straighten::pull_straight};
use crate::sim::Point;
use crate::space::nav::access::{Access, Traversal};
use crate::space::nav::mesh::{Endpoints, NavMesh, portal::Portal, tile_set::MeshPoint};
use crate::space::{NoPath, Path};

pub(crate) struct PathQuery {
    pub mesh: Arc<NavMesh>,
    pub from: Point,
    pub to: Point,
    pub access: Access,
}

impl PathQuery {
    pub fn find(self, snap: f32, longest: f32) -> Result<Path, NoPath> {
        thread_local!(static SCRATCH: RefCell<Scratch> = default());
        match self.ends(snap) {
            ControlFlow::Break(answer) => answer,
            ControlFlow::Continue(ends) => SCRATCH.with_borrow_mut(|scratch| {
                let found = Search::new(self, ends, longest, scratch).run(u32::MAX, scratch);
                found.unwrap_or(Err(NoPath::Unreachable))
            }),
        }
    }

    /// The mesh points to search between, or the answer if that needs no search.
    pub fn ends(&self, snap: f32) -> ControlFlow<Result<Path, NoPath>, Endpoints> {
        let ends = self.mesh.ends([self.from, self.to], snap, &self.access);
        ControlFlow::Break(match ends {
            Ok(Some(ends)) if ends.start.polygon != ends.goal.polygon => {
                return ControlFlow::Continue(ends);
            }
            Ok(Some(ends)) => Ok(self.path(ends, &[])),
            Ok(None) => Ok(Path::walk([self.level_goal()])),
            Err(why) => Err(why),
        })
    }

    /// The whole path, including any last leg over the open ground beyond the mesh.
    pub fn path(&self, Endpoints { start, goal }: Endpoints, corridor: &[Portal]) -> Path {
        let is_beyond = self.mesh.is_beyond(self.to.ground);
        let beyond = is_beyond.then(|| self.level_goal());
        self.segment(start, corridor, goal).then_walk(beyond)
    }

    pub fn segment(&self, mut start: MeshPoint, mut corridor: &[Portal], end: MeshPoint) -> Path {
        let (mesh, access) = (&*self.mesh, &self.access);
        let raise = |spot| mesh.tiles.raise(spot, self.from.height);
        let place = |spot| access.axes.position(raise(spot));
        let walk = |path: Path, start: MeshPoint, corridor: &[Portal], end: MeshPoint| {
            let (corners, corridor) = pull_straight(mesh, access, start.at, corridor, end.at);
            path.then_walk(corners.into_iter().map(|(at, index)| {
                let portal = corridor.get(index);
                let polygon = portal.map_or(end.polygon, |portal| portal.from);
                place(MeshPoint { polygon, at })
            }))
        };
        // An agent that starts off the mesh first steps onto it, unless it is only touching a wall.
        let mut path =
            Path::walk((start.at.distance(self.from.ground) > 0.2).then(|| place(start)));
        let crossing = |(index, portal): (usize, &Portal)| {
            let gate = **portal.gate.as_ref()?;
            match self.access.traversal(&gate) {
                Traversal::Cross(id) => Some((index, id, gate)),
                _ => None,
            }
        };
        while let Some((index, id, gate)) = corridor.iter().enumerate().find_map(crossing) {
            let entry = corridor[index].middle();
            let exit = MeshPoint {
                polygon: corridor[index].to,
                at: gate.link.map_or(entry.at, |link| link.exit),
            };
            path =
                walk(path, start, &corridor[..index], entry).then_cross(id, gate.kind, place(exit));
            (start, corridor) = (exit, &corridor[index + 1..]);
        }
        walk(path, start, corridor, end)
    }

    fn level_goal(&self) -> Vec3 {
        let goal = Point::new(self.to.ground, self.from.height);
        self.access.axes.position(goal)
    }
}
