//! One suite for each dimension, run against Avian and against Rapier.
#![allow(clippy::duplicate_mod)]

mod avian_2d;
mod avian_3d;
mod rapier_2d;
mod rapier_3d;
