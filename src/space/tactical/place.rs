//! Designer-placed markers: posts, patrol stops, cover, choke points, exits, spawn points and supply spots.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::StableId;
use crate::space::Tags;

/// A designer's marker, at this entity's transform. It belongs to every turf that it is in.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::place"]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct Place {
    /// What it is for.
    pub kind: PlaceKind,
    /// Seconds that a patrol waits at this stop, facing the way that the transform does. With `None` it
    /// pauses as usual, and faces the way that it came.
    #[serde(default)]
    pub wait: Option<f32>,
}

impl Place {
    /// A place of the given kind.
    pub fn new(kind: PlaceKind) -> Self {
        Self { kind, wait: None }
    }

    /// Makes a patrol wait so many seconds at this stop, facing the way that the transform does.
    pub fn waiting(self, seconds: f32) -> Self {
        let wait = Some(seconds);
        Self { wait, ..self }
    }
}

/// What a [`Place`] is for.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PlaceKind {
    /// Where a guard stands, facing the way the transform does.
    Post,
    /// A stop on a patrol route.
    PatrolStop {
        /// Stops with the same number make one route.
        route: u32,
        /// Its place in the order of that route.
        stop: u32,
    },
    /// A good spot to hide or to shoot from.
    Cover,
    /// A narrow way through, which is worth watching.
    ChokePoint,
    /// A way out of a turf, facing out. Civilians escape by it.
    Exit,
    /// Where a wave may appear, if its spawn plan asks for the designer's points.
    SpawnPoint,
    /// Something to use, such as an alarm panel: the target of an Interact order.
    Interactive,
    /// Where the players begin. With a `LevelExit` it gives the level its [`Flow`](crate::pacing::Flow).
    LevelStart,
    /// Where the players are heading.
    LevelExit,
    /// A spot that may hold one of a spawn plan's [supplies](crate::spawning::Supply).
    Supply,
}
