//! The `noise` case: a noise among many listeners.

use bevy::prelude::*;

use super::{Options, scene::Scene};
use crate::prelude::*;
use crate::settings::file::FileError;

pub(super) struct Noises;

impl Noises {
    pub fn plan(_map: TileGrid, _options: &Options) -> Result<Self, FileError> {
        todo!()
    }
}

impl Scene for Noises {
    fn map(&self) -> Option<&TileGrid> {
        todo!()
    }

    fn spawn(&mut self, _world: &mut World) {}

    fn step(&mut self, _world: &mut World, _tick: usize) {}

    fn npcs(&self) -> &[Entity] {
        todo!()
    }
}
