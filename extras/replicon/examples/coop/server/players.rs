//! Gives each client a player, moves it, revives it, and removes it when the client leaves.

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, sim::Clock, space::Layout};
use bevy_replicon::{prelude::*, shared::backend::connected_client::NetworkId};

use super::combat::{Fallen, Gun};
use crate::protocol::{Input, Placement, Player};

const START: Vec3 = Vec3::new(-25.0, 0.0, 0.0);
const HEALTH: f32 = 250.0;
/// In metres per second.
const SPEED: f32 = 4.8;
const DEAD_SECONDS: f32 = 2.0;
/// Seconds for which a player goes on as it was when its client falls silent.
const INPUT_SECONDS: f32 = 0.5;

/// A client's player.
#[derive(Component)]
pub struct Avatar(pub Entity);

/// A player's last valid input.
#[derive(Component, Default)]
pub struct Controls {
    pub input: Input,
    /// Seconds since it came.
    pub age: f32,
}

fn join(add: On<Add, AuthorizedClient>, clients: Query<&NetworkId>, mut commands: Commands) {
    let Ok(id) = clients.get(add.entity).map(NetworkId::get) else {
        return;
    };
    let transform = Transform::from_translation(START);
    let player = commands.spawn((
        (Protagonist, Vitals::full(HEALTH), transform),
        (Replicated, Player(id), Placement::of(&transform)),
        (Controls::default(), Gun::default()),
    ));
    let avatar = Avatar(player.id());
    commands.entity(add.entity).try_insert(avatar);
    info!("client {id} joined");
}

fn leave(
    remove: On<Remove, Avatar>,
    clients: Query<(&Avatar, &NetworkId)>,
    mut commands: Commands,
) {
    if let Ok((avatar, id)) = clients.get(remove.entity) {
        commands.entity(avatar.0).try_despawn();
        info!("client {} left", id.get());
    }
}

pub fn walk(
    mut players: Query<(&mut Controls, &mut Transform, &Condition, &Figure)>,
    (layout, clock): (Res<Layout>, Res<Clock>),
) {
    for (mut controls, mut transform, condition, figure) in &mut players {
        controls.age += clock.dt();
        if controls.age > INPUT_SECONDS || !condition.can_act() {
            controls.input = default();
        }
        let Input { movement, fire } = controls.input;
        let step = (movement * SPEED * clock.dt()).extend(0.0);
        transform.translation = layout.slide(transform.translation, step, figure.radius);
        if let Some(facing) = fire.try_normalize().or(movement.try_normalize()) {
            transform.rotation = Quat::from_rotation_z(Vec2::Y.angle_to(facing));
        }
    }
}

pub fn revive(
    players: Query<(Entity, &Fallen), With<Player>>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (player, fallen) in &players {
        if clock.since(fallen.0) >= DEAD_SECONDS {
            let start = Transform::from_translation(START);
            let fresh = (Condition::Active, Vitals::full(HEALTH), start);
            commands.entity(player).remove::<Fallen>().insert(fresh);
        }
    }
}

pub fn plugin(app: &mut App) {
    app.add_observer(join).add_observer(leave);
}
