//! The level's shape as a save holds it.
//!
//! The level is the game's, but paths lag behind it, so a run only goes on as it would have from
//! the shapes that the AI last knew.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Walls,
    passages::Passage,
    solid::Solid,
    triangles::{Triangle, Triangles},
};
use crate::sim::Point;

#[derive(Serialize, Deserialize)]
pub(super) struct WallsRecord {
    solids: Vec<Solid>,
    bounds: Option<Rect>,
    passages: Vec<Passage>,
    /// With `None` they are those that the level has, which may be very many.
    triangles: Option<Vec<Triangle>>,
}

impl WallsRecord {
    pub fn new(walls: &Walls, level: &Walls) -> Self {
        let are_the_levels =
            !walls.triangles.all.is_empty() && walls.triangles.digest == level.triangles.digest;
        Self {
            solids: walls.solids.clone(),
            bounds: walls.bounds,
            passages: walls.passages.clone(),
            triangles: (!are_the_levels).then(|| walls.triangles.all.clone()),
        }
    }

    /// Shapes are checked as the game's own are, because a file may hold anything.
    pub fn walls(self, level: &Walls) -> Walls {
        let is_usable = |at: Vec2| Point::new(at, 0.0).is_usable();
        let solids = self.solids.into_iter().filter_map(|it| {
            Some(Solid {
                door: it.door,
                ..Solid::new(it.outline, it.span, it.blocks).ok()?
            })
        });
        let bounds = self
            .bounds
            .filter(|it| is_usable(it.min) && is_usable(it.max) && !it.is_empty());
        let passages = self.passages.into_iter().filter(|it| match *it {
            Passage::Doorway { posts, .. } => posts.into_iter().all(is_usable),
            Passage::Link { ends, cost, .. } => {
                ends.iter().all(|it| it.is_usable()) && (0.0..=1e6).contains(&cost)
            }
        });
        let triangles = self.triangles.map_or(level.triangles.clone(), |mut all| {
            all.retain(|it| {
                it.corners
                    .iter()
                    .all(|at| Point::new(at.xz(), at.y).is_usable())
            });
            Arc::new(Triangles::new(all))
        });
        Walls::new(solids.collect(), bounds, triangles, passages.collect())
    }
}
