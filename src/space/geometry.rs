//! Shapes, and the grids and trees that index them.

pub(crate) mod bvh;
pub(crate) mod cells;
pub(crate) mod chunk_cache;
pub(crate) mod chunks;
#[cfg(feature = "navmesh")]
pub(crate) mod disjoint_sets;
pub(crate) mod placed_mesh;
#[cfg(feature = "recast")]
pub(crate) mod shells;
pub(crate) mod sides;
pub(crate) mod solid;
pub(crate) mod sparse_grid;
pub(crate) mod triangles;
