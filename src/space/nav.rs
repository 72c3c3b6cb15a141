//! Navigation: paths and requests, and the built-in navmesh with its bake and searches.
//!
//! Searches know polygons and portals by id and never by position, so one graph holds floors
//! above each other, and links between far polygons.

#[cfg(feature = "navmesh")]
pub(crate) mod access;
pub(crate) mod agent;
#[cfg(feature = "navmesh")]
pub(crate) mod bake;
pub(crate) mod floors;
#[cfg(feature = "navmesh")]
pub(crate) mod mesh;
pub(crate) mod paths;
#[cfg(feature = "navmesh")]
pub(crate) mod search;
