//! One wish to get somewhere, and the path that a corridor of portals makes for it.

use std::{cell::RefCell, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;

use super::{Scratch, Search, straighten::pull_straight};
use crate::sim::Point;
use crate::space::{
    NoPath, Path,
    nav::{
        access::{Access, Way},
        mesh::{Ends, NavMesh, portal::Portal, tile_set::Spot},
    },
};

pub(crate) struct Trip {
    pub mesh: Arc<NavMesh>,
    pub from: Point,
    pub to: Point,
    pub access: Access,
}

impl Trip {
    pub(crate) fn find(self, snap: f32, longest: f32) -> Result<Path, NoPath> {
        thread_local!(static SCRATCH: RefCell<Scratch> = default());
        match self.ends(snap) {
            ControlFlow::Break(answer) => answer,
            ControlFlow::Continue(ends) => SCRATCH.with_borrow_mut(|scratch| {
                let found = Search::new(self, ends, longest, scratch).run(u32::MAX, scratch);
                found.unwrap_or(Err(NoPath::Unreachable))
            }),
        }
    }

    /// The spots to search between, or the answer if that needs no search.
    pub(crate) fn ends(&self, snap: f32) -> ControlFlow<Result<Path, NoPath>, Ends> {
        ControlFlow::Break(
            match self.mesh.ends([self.from, self.to], snap, &self.access) {
                Ok(Some(ends)) if ends.start.polygon != ends.goal.polygon => {
                    return ControlFlow::Continue(ends);
                }
                Ok(Some(ends)) => Ok(self.path(ends, &[])),
                Ok(None) => Ok(Path::walk([self.level_goal()])),
                Err(why) => Err(why),
            },
        )
    }

    /// The whole way.
    pub(crate) fn path(&self, Ends { start, goal }: Ends, corridor: &[Portal]) -> Path {
        let beyond = self
            .mesh
            .is_beyond(self.to.ground)
            .then(|| self.level_goal());
        self.stretch(start, corridor, goal).then_walk(beyond)
    }

    pub(crate) fn stretch(&self, mut start: Spot, mut corridor: &[Portal], end: Spot) -> Path {
        let mesh = &*self.mesh;
        let place = |spot: Spot| {
            self.access
                .axes
                .position(mesh.tiles.raise(spot, self.from.height))
        };
        let walk = |path: Path, start: Spot, corridor: &[Portal], end: Spot| {
            let (corners, corridor) =
                pull_straight((mesh, &self.access), start.at, corridor, end.at);
            path.then_walk(corners.into_iter().map(|(at, index)| {
                place(Spot {
                    polygon: corridor
                        .get(index)
                        .map_or(end.polygon, |portal| portal.from),
                    at,
                })
            }))
        };
        // One that starts off the mesh first steps onto it, unless it is only leaning on a wall.
        let mut path =
            Path::walk((start.at.distance(self.from.ground) > 0.2).then(|| place(start)));
        let crossing = |(index, portal): (usize, &Portal)| {
            let gate = **portal.gate.as_ref()?;
            match self.access.way(&gate) {
                Way::Cross(id) => Some((index, id, gate)),
                _ => None,
            }
        };
        while let Some((index, id, gate)) = corridor.iter().enumerate().find_map(crossing) {
            let entry = corridor[index].middle();
            let exit = Spot {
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
        self.access
            .axes
            .position(Point::new(self.to.ground, self.from.height))
    }
}
