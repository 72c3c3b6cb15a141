//! What every client has, with or without a window: its player's id, and a bot that can play it.

use bevy::prelude::*;
use bevy_ai_director::{npc_type::NpcTypeName, prelude::*};
use bevy_replicon::prelude::*;

use crate::protocol::{Input, Placement, Player};

/// The distance that the bot tries to keep from the nearest NPC, in metres.
const BOT_DISTANCE: f32 = 4.0;
/// The distance within which it fires.
const BOT_RANGE: f32 = 9.0;

/// This client's network id, which its [`Player`] has too.
#[derive(Resource)]
pub struct OwnId(pub u64);

/// Whether the bot sends this client's input.
#[derive(Resource, PartialEq)]
pub struct BotPlays(pub bool);

/// Closes with the nearest NPC, circles it and fires. It knows only what the client has been sent.
fn play(
    players: Query<(&Player, &Placement)>,
    npcs: Query<(&Placement, &Condition), With<NpcTypeName>>,
    (id, time): (Res<OwnId>, Res<Time>),
    mut inputs: MessageWriter<Input>,
) {
    let Some((_, own)) = players.iter().find(|(player, _)| player.0 == id.0) else {
        return;
    };
    let standing = npcs.iter().filter(|(_, condition)| condition.is_standing());
    let nearest = standing
        .map(|(npc, _)| npc.position() - own.position())
        .min_by(|a, b| a.length().total_cmp(&b.length()));
    let offset = nearest.unwrap_or(own.facing());
    let (toward, distance) = (offset.normalize_or_zero(), offset.length());
    // Going sideways also takes it round walls. It changes side every six seconds.
    let is_clockwise = (time.elapsed().as_secs() / 6 % 2 == 0) == id.0.is_multiple_of(2);
    let sideways = toward.perp() * if is_clockwise { 0.7 } else { -0.7 };
    let fires = nearest.is_some() && distance < BOT_RANGE;
    inputs.write(Input {
        movement: toward * (distance - BOT_DISTANCE).clamp(-0.3, 1.0) + sideways,
        fire: if fires { toward } else { Vec2::ZERO },
    });
}

pub fn plugin(app: &mut App) {
    let play = play
        .run_if(in_state(ClientState::Connected))
        .run_if(resource_equals(BotPlays(true)));
    app.insert_resource(BotPlays(true))
        .add_systems(FixedUpdate, play);
}
