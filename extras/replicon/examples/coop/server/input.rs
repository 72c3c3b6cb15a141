//! Validates what clients send.
//!
//! An input only replaces the last one, and a tick applies one input. So a client gains no speed by sending more.

use bevy::prelude::*;
use bevy_replicon::prelude::*;

use super::players::{Avatar, Controls};
use crate::protocol::Input;

/// Twice what a client needs.
const INPUTS_PER_SECOND: f32 = 128.0;
/// Enough for the backlog of the longest stall that a connection survives.
const LARGEST_BURST: f32 = 1024.0;

/// A leaky bucket of the inputs that a client has sent.
#[derive(Component, Default)]
struct RecentInputs(f32);

/// The input with its vectors no longer than 1, unless it holds NaN or an infinity.
fn validated(input: Input) -> Option<Input> {
    // Dividing by the larger component first keeps the squared length of a huge vector finite.
    let limit = |vector: Vec2| (vector / vector.abs().max_element().max(1.0)).clamp_length_max(1.0);
    (input.movement.is_finite() && input.fire.is_finite()).then(|| Input {
        movement: limit(input.movement),
        fire: limit(input.fire),
    })
}

fn receive(
    mut inputs: MessageReader<FromClient<Input>>,
    mut clients: Query<(&mut RecentInputs, Option<&Avatar>)>,
    mut players: Query<&mut Controls>,
) {
    for received in inputs.read() {
        let client = received.client_id.entity();
        let Some((mut recent, avatar)) = client.and_then(|it| clients.get_mut(it).ok()) else {
            continue;
        };
        recent.0 += 1.0;
        if let Some((avatar, input)) = avatar.zip(validated(received.message))
            && let Ok(mut controls) = players.get_mut(avatar.0)
        {
            *controls = Controls { input, age: 0.0 };
        }
    }
}

fn drop_flooders(
    mut clients: Query<(Entity, &mut RecentInputs)>,
    time: Res<Time<Real>>,
    mut disconnects: MessageWriter<DisconnectRequest>,
) {
    for (client, mut recent) in &mut clients {
        recent.0 = (recent.0 - INPUTS_PER_SECOND * time.delta_secs()).max(0.0);
        if recent.0 > LARGEST_BURST {
            warn!("{client} sends too many inputs, and is disconnected");
            disconnects.write(DisconnectRequest { client });
        }
    }
}

pub fn plugin(app: &mut App) {
    let systems = (receive, drop_flooders).chain();
    app.register_required_components::<ConnectedClient, RecentInputs>()
        .add_systems(PreUpdate, systems.after(ServerSystems::Receive));
}
