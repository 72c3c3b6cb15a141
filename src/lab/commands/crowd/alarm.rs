//! The `alarm` case: an alarm in an ordinary base.

use bevy::prelude::*;

use super::{Options, scene::Scene};
use crate::prelude::*;
use crate::settings::file::FileError;

pub(super) struct Alarm;

impl Alarm {
    pub fn plan(_map: TileGrid, _options: &Options) -> Result<Self, FileError> {
        todo!()
    }
}

impl Scene for Alarm {
    fn map(&self) -> Option<&TileGrid> {
        todo!()
    }

    fn spawn(&mut self, _world: &mut World) {}

    fn step(&mut self, _world: &mut World, _tick: usize) {}

    fn npcs(&self) -> &[Entity] {
        todo!()
    }
}
