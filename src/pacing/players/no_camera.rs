//! Stands in for `camera` in a build without that feature.

use std::marker::PhantomData;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::actor::PlayerView;
use crate::sim::Axes;

#[derive(SystemParam)]
pub(crate) struct Cameras<'w, 's>(PhantomData<(&'w (), &'s ())>);

impl Cameras<'_, '_> {
    pub fn view_of(&self, _player: Vec3, _axes: &Axes) -> Option<PlayerView> {
        None
    }
}
