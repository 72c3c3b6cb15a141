//! Doors: guards open them and shut them behind themselves, and the intruder may not.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{
    actor::Actor,
    brain::{Crossing, EndCrossing},
    perception::Noticeable,
    sim::{Clock, Tick},
    space::{Door, DoorState, Tags},
};

use super::alarm::LEFT_OPEN;

/// Seconds for which a guard leaves a door open.
const HELD: f32 = 2.0;

/// The collider of a shut door.
#[derive(Component)]
pub struct Leaf;

/// A door that a guard opened shuts on this tick, or once nobody is in it.
#[derive(Component)]
pub struct Shuts(Tick);

/// The intruder's hand on a door.
pub fn toggle(mut entity: EntityCommands, door: &mut Door) {
    if door.state == DoorState::Open {
        door.state = DoorState::Closed;
        entity.remove::<(Noticeable, Shuts)>();
    } else {
        door.state = DoorState::Open;
        entity.insert((Noticeable::default(), Tags::new([LEFT_OPEN])));
    }
}

pub fn let_guards_through(
    mut crossings: MessageReader<Crossing>,
    mut doors: Query<&mut Door>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for crossing in crossings.read() {
        if let Ok(mut door) = doors.get_mut(crossing.link) {
            door.state = DoorState::Open;
            commands
                .entity(crossing.link)
                .insert(Shuts(clock.after(HELD)));
            commands.write_message(EndCrossing::Done(crossing.npc));
        }
    }
}

pub fn swing(
    mut doors: Query<(Entity, &mut Door, &Transform, Option<&Shuts>)>,
    leaves: Query<(Entity, &ChildOf, Has<ColliderDisabled>), With<Leaf>>,
    actors: Query<&Transform, With<Actor>>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (leaf, parent, is_open) in &leaves {
        let Ok((entity, mut door, sill, shuts)) = doors.get_mut(parent.parent()) else {
            continue;
        };
        let is_clear = || {
            actors
                .iter()
                .all(|actor| actor.translation.distance(sill.translation) > 1.5)
        };
        if shuts.is_some_and(|shuts| clock.reached(shuts.0)) && is_clear() {
            door.state = DoorState::Closed;
            commands.entity(entity).remove::<Shuts>();
        }
        match (door.state == DoorState::Open, is_open) {
            (true, false) => _ = commands.entity(leaf).insert(ColliderDisabled),
            (false, true) => _ = commands.entity(leaf).remove::<ColliderDisabled>(),
            _ => {}
        }
    }
}
