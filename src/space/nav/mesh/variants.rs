//! The navmeshes of one state of the level: one for each size of agent.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{NavMesh, source::NavSource, tile_set::TileSet};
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
    pub source: Arc<NavSource>,
    variants: Mutex<Variants>,
}

/// The tile set of any existing variant with this clearance.
fn tiles_for(variants: &Variants, clearance: u8) -> Option<Arc<TileSet>> {
    let mut all = variants.iter();
    let (_, mesh) = all.find(|(known, _)| known.clearance == clearance)?;
    Some(mesh.tiles.clone())
}

impl NavMeshes {
    #[inline]
    pub fn has_floors(&self) -> bool {
        self.source.has_floors()
    }

    /// The geometry that the meshes are baked from.
    pub fn walls(&self) -> &Walls {
        &self.source.walls
    }

    pub fn is_retuned(&self, tuning: FloorTuning) -> bool {
        self.source.tuning != tuning
    }

    /// Whether the two have the same polygons in an area.
    pub fn is_the_same_in(&self, other: &Self, area: Rect) -> bool {
        let around = area.inflate(self.source.side * 1.5);
        self.source.is_tiled_like(&other.source)
            && self.walls().is_the_same_in(other.walls(), around)
    }

    pub fn get(&self, agent: Agent) -> Arc<NavMesh> {
        let mesh = self.of_variant(self.variant(agent));
        mesh.mark_as_used();
        mesh
    }

    /// The meshes for another state of the level, sharing every unchanged tile with these.
    pub fn updated_to(&self, walls: &Arc<Walls>, tuning: FloorTuning) -> Arc<Self> {
        let new = Self {
            source: Arc::new(NavSource::new(
                walls.clone(),
                tuning,
                self.source.library.clone(),
            )),
            variants: default(),
        };
        new.inherit_variants(self);
        Arc::new(new)
    }

    /// Adds each missing variant by updating the one that an earlier state of the level has.
    pub fn inherit_variants(&self, earlier: &Self) {
        let (earlier_variants, mut changes) = (earlier.variants().clone(), None);
        let mut variants = self.variants();
        for (variant, old) in earlier_variants {
            if !variants.contains_key(&variant) {
                let tiles = tiles_for(&variants, variant.clearance).unwrap_or_else(|| {
                    let changes =
                        changes.get_or_insert_with(|| self.source.changes(&earlier.source));
                    Arc::new(old.tiles.updated(self.source.clone(), changes))
                });
                variants.insert(variant, Arc::new(old.updated(tiles)));
            }
        }
    }

    pub fn variant(&self, agent: Agent) -> Variant {
        let clearance = (agent.radius * 20.0 - 0.01).ceil() as u8;
        let (clearance, jumps) = match self.has_floors() {
            // With floors the minimum radius is 15 cm, so that an agent cannot fit in a crack.
            true => (clearance.max(3), agent.jumps),
            false => (clearance.max(1), default()),
        };
        Variant { clearance, jumps }
    }

    pub fn of_variant(&self, variant: Variant) -> Arc<NavMesh> {
        let mut variants = self.variants();
        if let Some(mesh) = variants.get(&variant) {
            return mesh.clone();
        }
        let radius = f32::from(variant.clearance) / 20.0;
        let new = || Arc::new(TileSet::new(self.source.clone(), radius));
        let tiles = tiles_for(&variants, variant.clearance).unwrap_or_else(new);
        let mesh = Arc::new(NavMesh::new(tiles, variant.jumps));
        variants.insert(variant, mesh.clone());
        mesh
    }

    pub fn variants(&self) -> MutexGuard<'_, Variants> {
        self.variants.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
