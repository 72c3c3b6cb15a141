//! One path query: finds its ends on the mesh, and turns a corridor of portals into a [`Path`].

use std::{cell::RefCell, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;

use super::{Scratch, Search, straighten::pull_straight};
use crate::sim::Point;
use crate::space::nav::access::{Access, Traversal};
use crate::space::nav::mesh::{Endpoints, NavMesh, portal::Portal, tile_set::MeshPoint};
use crate::space::{NoPath, Path};

#[derive(Clone)]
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
            Ok(Some(ends)) => Ok(self.builder().path(ends, &[])),
            Ok(None) => Ok(Path::walk([self.builder().level_goal()])),
            Err(why) => Err(why),
        })
    }

    pub fn builder(&self) -> PathBuilder<'_> {
        PathBuilder {
            mesh: &self.mesh,
            access: &self.access,
            from: self.from,
            to: self.to,
        }
    }
}

/// Turns corridors into the path for one query, in the game's axes.
pub(crate) struct PathBuilder<'a> {
    pub mesh: &'a NavMesh,
    pub access: &'a Access,
    pub from: Point,
    pub to: Point,
}

impl PathBuilder<'_> {
    /// The whole path.
    pub fn path(&self, Endpoints { start, goal }: Endpoints, corridor: &[Portal]) -> Path {
        self.finish(self.segment(start, corridor, goal))
    }

    /// An agent that starts off the mesh first steps onto it, unless it is only touching a wall.
    #[inline]
    pub fn begin(&self, start: MeshPoint) -> Path {
        Path::walk((start.at.distance(self.from.ground) > 0.2).then(|| self.place(start)))
    }

    /// Appends any last leg over the open ground beyond the mesh.
    #[inline]
    pub fn finish(&self, path: Path) -> Path {
        let is_beyond = self.mesh.is_beyond(self.to.ground);
        path.then_walk(is_beyond.then(|| self.level_goal()))
    }

    /// A mesh point as a position in the game.
    #[inline]
    pub fn place(&self, spot: MeshPoint) -> Vec3 {
        let raised = self.mesh.tiles.raise(spot, self.from.height);
        self.access.axes.position(raised)
    }

    pub fn segment(&self, mut start: MeshPoint, mut corridor: &[Portal], end: MeshPoint) -> Path {
        let walk = |path: Path, start: MeshPoint, corridor: &[Portal], end: MeshPoint| {
            let (corners, corridor) =
                pull_straight(self.mesh, self.access, start.at, corridor, end.at);
            path.then_walk(corners.iter().map(|&(at, index)| {
                let portal = corridor.get(index);
                let polygon = portal.map_or(end.polygon, |portal| portal.from);
                self.place(MeshPoint { polygon, at })
            }))
        };
        let mut path = self.begin(start);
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
            path = walk(path, start, &corridor[..index], entry).then_cross(
                id,
                gate.kind,
                self.place(exit),
            );
            (start, corridor) = (exit, &corridor[index + 1..]);
        }
        walk(path, start, corridor, end)
    }

    fn level_goal(&self) -> Vec3 {
        let goal = Point::new(self.to.ground, self.from.height);
        self.access.axes.position(goal)
    }
}
