//! Movement systems: path requests, steering, crossings and the mover.

pub(crate) mod crossing;
pub(crate) mod glide;
pub(crate) mod impulse;
pub(crate) mod mover;
pub(crate) mod navigation;
pub(crate) mod path_requests;
pub(crate) mod riding;
pub(crate) mod steering;
pub(crate) mod traversal;
