//! The navmeshes of one state of the level: one for each size of agent.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{NavMesh, site::Site, tile_set::TileSet};
use crate::space::{Agent, FloorTuning, JumpLimits, walls::Walls};

/// Agents of one variant share a mesh.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant {
    /// The radius, rounded up to steps of 5 cm.
    clearance: u8,
    jumps: JumpLimits,
}

type Variants = BTreeMap<Variant, Arc<NavMesh>>;

/// The meshes of one state of the level.
#[derive(Debug, Default)]
pub(crate) struct NavMeshes {
    pub(crate) site: Arc<Site>,
    variants: Mutex<Variants>,
}

/// The tiles that some variant has for a radius.
fn tiles_for(variants: &Variants, clearance: u8) -> Option<Arc<TileSet>> {
    let (_, mesh) = variants
        .iter()
        .find(|(known, _)| known.clearance == clearance)?;
    Some(mesh.tiles.clone())
}

impl NavMeshes {
    #[inline]
    pub fn has_floors(&self) -> bool {
        self.site.has_floors()
    }

    /// What they are baked from.
    pub fn walls(&self) -> &Walls {
        &self.site.walls
    }

    pub fn is_retuned(&self, tuning: FloorTuning) -> bool {
        self.site.tuning != tuning
    }

    /// Whether the two have the same polygons in an area.
    pub fn is_the_same_in(&self, other: &Self, area: Rect) -> bool {
        self.site.is_tiled_like(&other.site)
            && self
                .walls()
                .is_the_same_in(other.walls(), area.inflate(self.site.side * 1.5))
    }

    pub fn get(&self, agent: Agent) -> Arc<NavMesh> {
        let mesh = self.of_variant(self.variant(agent));
        mesh.mark_as_used();
        mesh
    }

    /// The meshes of another state of the level. They share with these every tile that is the same.
    pub fn updated_to(&self, walls: &Arc<Walls>, tuning: FloorTuning) -> Arc<Self> {
        let new = Self {
            site: Arc::new(Site::new(walls.clone(), tuning, self.site.library.clone())),
            variants: default(),
        };
        new.take_over(self);
        Arc::new(new)
    }

    /// Makes each variant that it lacks from the one that an earlier state has.
    pub(crate) fn take_over(&self, earlier: &Self) {
        let (earlier_variants, mut changes) = (earlier.variants().clone(), None);
        let mut variants = self.variants();
        for (variant, old) in earlier_variants {
            if !variants.contains_key(&variant) {
                let tiles = tiles_for(&variants, variant.clearance).unwrap_or_else(|| {
                    let changes = changes.get_or_insert_with(|| self.site.changes(&earlier.site));
                    Arc::new(old.tiles.updated(self.site.clone(), changes))
                });
                variants.insert(variant, Arc::new(old.updated(tiles)));
            }
        }
    }

    pub(crate) fn variant(&self, agent: Agent) -> Variant {
        let clearance = (agent.radius * 20.0 - 0.01).ceil() as u8;
        match self.has_floors() {
            // A narrower agent could not be told from one that stands in a crack.
            true => Variant {
                clearance: clearance.max(3),
                jumps: agent.jumps,
            },
            false => Variant {
                clearance: clearance.max(1),
                jumps: default(),
            },
        }
    }

    pub(crate) fn of_variant(&self, variant: Variant) -> Arc<NavMesh> {
        let mut variants = self.variants();
        if let Some(mesh) = variants.get(&variant) {
            return mesh.clone();
        }
        let new = || {
            Arc::new(TileSet::new(
                self.site.clone(),
                f32::from(variant.clearance) / 20.0,
            ))
        };
        let tiles = tiles_for(&variants, variant.clearance).unwrap_or_else(new);
        let mesh = Arc::new(NavMesh::new(tiles, variant.jumps));
        variants.insert(variant, mesh.clone());
        mesh
    }

    pub(crate) fn variants(&self) -> MutexGuard<'_, Variants> {
        self.variants.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
