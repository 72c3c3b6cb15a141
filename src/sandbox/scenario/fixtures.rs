//! The parts of a scenario that stand in the level for NPCs to go round, see by, use or go to.

use bevy::prelude::*;
use serde::Deserialize;

use super::{Scenario, placed_facing};
use crate::brain::SmartObject;
use crate::settings::{check, file::FileError};
use crate::space::{Blocks, Lamp, Place, PlaceKind, Tags};

/// A round or rectangular obstacle.
#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Prop {
    /// Its middle.
    pub at: Vec2,
    /// Its width and depth. With `None` it is round.
    #[serde(default)]
    pub size: Option<Vec2>,
    /// Its radius, if it is round.
    #[serde(default)]
    pub radius: f32,
    /// What it stops.
    #[serde(default)]
    pub blocks: Blocks,
}

/// A round patch in which the player is harder to see.
#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Shade {
    /// Its middle.
    pub at: Vec2,
    /// Its radius.
    pub radius: f32,
}

/// A light.
#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LampSetup {
    /// Where it is.
    pub at: Vec2,
    /// The way that its beam points, in degrees anticlockwise from east.
    #[serde(default)]
    pub facing: f32,
    /// Its range, cone, brightness and state.
    #[serde(default)]
    pub lamp: Lamp,
}

/// A smart object with one slot.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ObjectSetup {
    /// What it is for.
    pub activity: String,
    /// Where its user stands.
    pub at: Vec2,
    /// The way that its user faces, in degrees anticlockwise from east.
    #[serde(default)]
    pub facing: f32,
}

/// A marked place.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlaceSetup {
    /// Where it is.
    pub at: Vec2,
    /// The way that it faces, in degrees anticlockwise from east.
    #[serde(default)]
    pub facing: f32,
    /// What it is for. Without one it is only somewhere that a behaviour can name.
    #[serde(default)]
    pub kind: Option<PlaceKind>,
    /// What behaviours call it.
    #[serde(default)]
    pub tags: Tags,
}

impl Scenario {
    pub(super) fn check_fixtures(&self) -> Result<(), FileError> {
        for LampSetup { at, lamp, .. } in &self.lamps {
            check(lamp).map_err(|fault| fault.within(format!("the lamp at {at}")))?;
        }
        let lamps = self.lamps.iter().map(|it| ("lamp", it.at, it.facing));
        let objects = self.objects.iter().map(|it| ("object", it.at, it.facing));
        let places = self.places.iter().map(|it| ("place", it.at, it.facing));
        let fault = lamps
            .chain(objects)
            .chain(places)
            .find_map(
                |(what, at, facing)| match (self.is_free(at), facing.is_finite()) {
                    (false, _) => Some(self.misplaced(what, at)),
                    (_, false) => Some(format!("the {what} at {at} faces {facing}")),
                    _ => None,
                },
            );
        fault.map_or(Ok(()), |cause| Err(FileError::Inconsistent(cause)))
    }

    pub(in crate::sandbox) fn spawn_fixtures(&self, world: &mut World) {
        for setup in &self.lamps {
            world.spawn((setup.lamp, placed_facing(setup.at, setup.facing)));
        }
        for setup in &self.objects {
            let object = SmartObject::new(&setup.activity);
            world.spawn((object, placed_facing(setup.at, setup.facing)));
        }
        for setup in &self.places {
            let place = Place::new(setup.kind.unwrap_or(PlaceKind::Interactive));
            world.spawn((
                place,
                setup.tags.clone(),
                placed_facing(setup.at, setup.facing),
            ));
        }
    }

    pub(super) fn fixture_positions(&mut self) -> impl Iterator<Item = &mut Vec2> {
        let lamps = self.lamps.iter_mut().map(|it| &mut it.at);
        let objects = self.objects.iter_mut().map(|it| &mut it.at);
        (lamps.chain(objects)).chain(self.places.iter_mut().map(|it| &mut it.at))
    }
}
