//! Doorways that open, close and lock with no rebuild.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{obstacle::Obstacle, tags::Tags};
use crate::sim::{Axes, Plane, StableId};
use crate::space::Blocks;

/// How thick a shut door is, in metres.
const THICKNESS: f32 = 0.1;

/// A doorway along the X axis of this entity's transform, which is at the middle of its sill.
///
/// Keep this entity still, and animate the door's leaf as a separate entity. A change of state takes effect on
/// the same tick, and rebuilds nothing.
///
/// An NPC opens a closed door on reaching it, so animate the leaf when the state changes. To open doors
/// itself, a game sets [`ManualCrossings`](crate::brain::ManualCrossings), and answers each `Crossing`:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{brain::{Crossing, EndCrossing}, space::{Door, DoorState}};
/// fn open_doors(
///     mut crossings: MessageReader<Crossing>,
///     mut doors: Query<&mut Door>,
///     mut ends: MessageWriter<EndCrossing>,
/// ) {
///     for crossing in crossings.read() {
///         if let Ok(mut door) = doors.get_mut(crossing.link) {
///             door.state = DoorState::Open;
///             ends.write(EndCrossing::Done(crossing.npc));
///         }
///     }
/// }
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::door"]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct Door {
    /// From post to post, in the game's units.
    pub width: f32,
    /// From sill to lintel, in the game's units. It is not read in 2D.
    pub height: f32,
    /// Whether it is open, closed or locked.
    pub state: DoorState,
    /// What it stops while it is not open.
    pub blocks: Blocks,
}

/// Whether a [`Door`] lets anyone through.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DoorState {
    /// NPCs, sight and sound pass.
    Open,
    /// An NPC that uses doors plans through it, stops at it, announces a `Crossing` and opens it.
    #[default]
    Closed,
    /// No path leads through it.
    Locked,
}

impl Door {
    /// A closed door, 2.2 units high.
    pub fn new(width: f32) -> Self {
        Self {
            width,
            height: 2.2,
            state: default(),
            blocks: default(),
        }
    }

    /// Sets its state.
    pub fn with_state(self, state: DoorState) -> Self {
        Self { state, ..self }
    }

    pub(crate) fn leaf(&self, axes: &Axes) -> Obstacle {
        let mut leaf = Obstacle::rectangle(self.width, THICKNESS * axes.units_per_metre())
            .blocking(self.blocks);
        leaf.height = (axes.plane() == Plane::Xz).then_some(self.height);
        leaf
    }
}
