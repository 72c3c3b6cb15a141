//! An actor's size and pose.

pub(crate) mod figure;
pub(crate) mod pose;
