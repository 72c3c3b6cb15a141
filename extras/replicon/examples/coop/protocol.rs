//! What the server and its clients share: the level, and the game's own components and messages.
//!
//! The ground is XY and a unit is a metre. Nothing here is about the AI, which `DirectorRepliconPlugin` replicates.

use std::{f32::consts::TAU, time::Duration};

use bevy::prelude::*;
use bevy_ai_director::prelude::*;
use bevy_replicon::{prelude::*, server::increment_tick};
use bevy_replicon_renet::RepliconRenetPlugins;
use serde::{Deserialize, Serialize};

/// Bevy's default timestep.
pub const TICK: Duration = Duration::from_micros(15_625);
const TICKS_PER_SEND: u32 = 2;

pub const GROUND: Vec2 = Vec2::new(56.0, 32.0);

pub const BULLET_SECONDS: f32 = 1.2;

/// The middle and the size of each wall.
pub const WALLS: [(Vec2, Vec2); 6] = [
    (Vec2::new(-21.0, 0.0), Vec2::new(1.0, 8.0)),
    (Vec2::new(-9.0, 8.0), Vec2::new(4.0, 1.0)),
    (Vec2::new(-9.0, -8.0), Vec2::new(4.0, 1.0)),
    (Vec2::new(0.0, 0.0), Vec2::new(2.0, 5.0)),
    (Vec2::new(12.0, 9.0), Vec2::new(1.0, 5.0)),
    (Vec2::new(12.0, -9.0), Vec2::new(1.0, 5.0)),
];

/// A player, with the network id of its client.
#[derive(Component, Serialize, Deserialize, Clone, Copy)]
pub struct Player(pub u64);

/// A compact transform: a position in centimetres, and a facing in 256ths of a turn.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Default, PartialEq)]
pub struct Placement {
    centimetres: [i16; 2],
    turn: u8,
}

impl Placement {
    pub fn of(transform: &Transform) -> Self {
        let centimetres = (transform.translation.xy() * 100.0).round();
        let turns = transform.up().xy().to_angle() / TAU;
        Self {
            centimetres: centimetres.as_i16vec2().to_array(),
            turn: (turns * 256.0).round() as i32 as u8,
        }
    }

    pub fn position(self) -> Vec2 {
        Vec2::from_array(self.centimetres.map(f32::from)) / 100.0
    }

    pub fn facing(self) -> Vec2 {
        Vec2::from_angle(f32::from(self.turn) / 256.0 * TAU)
    }
}

/// A bullet was fired, and clients fly it for show.
///
/// It is not a replicated entity, because each lost spawn holds up every position until it is sent again.
#[derive(Message, Serialize, Deserialize, Clone, Copy)]
pub struct Launch {
    pub from: Vec2,
    pub velocity: Vec2,
    pub is_friendly: bool,
}

/// What a player asks for. A client sends it on every tick, so a lost one needs no resend.
#[derive(Message, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// A length of 1 is full speed.
    pub movement: Vec2,
    /// The way to shoot, or zero to hold fire.
    pub fire: Vec2,
}

fn is_time_to_send(mut ticks: Local<u32>) -> bool {
    *ticks = (*ticks + 1) % TICKS_PER_SEND;
    *ticks == 0
}

pub fn plugin(app: &mut App) {
    let server = ServerPlugin {
        tick_schedule: None,
        ..default()
    };
    let send = increment_tick
        .run_if(in_state(ServerState::Running))
        .run_if(is_time_to_send);
    app.add_plugins((RepliconPlugins.set(server), RepliconRenetPlugins))
        .replicate::<Player>()
        .replicate::<Placement>()
        .replicate::<Vitals>()
        .replicate::<Condition>()
        .add_server_message::<Launch>(Channel::Unreliable)
        .make_message_independent::<Launch>()
        .add_client_message::<Input>(Channel::Unreliable)
        .add_systems(FixedPostUpdate, send);
}
