//! Spawns the base and its squads, and replaces each NPC that dies.

use bevy::prelude::*;
use bevy_ai_director::{brain::Specialty, prelude::*, sim::Clock};
use bevy_replicon::prelude::*;

use super::{Game, combat::Fallen};
use crate::protocol::Placement;

/// Between them they shoot, strike, dodge, shield, leap and rally.
const KINDS: [&str; 12] = [
    "gunner", "bulwark", "runner", "guard", "infantry", "fox", "guard", "leaper", "infantry",
    "guard", "howler", "fox",
];
const SQUAD_SIZE: u32 = 4;
const TURFS: [Vec2; 6] = [
    Vec2::new(-12.0, 0.0),
    Vec2::new(-4.0, 11.0),
    Vec2::new(-4.0, -11.0),
    Vec2::new(20.0, 10.0),
    Vec2::new(20.0, 0.0),
    Vec2::new(20.0, -10.0),
];
const BODY_SECONDS: f32 = 3.0;

/// What it takes to spawn an NPC's replacement.
#[derive(Component, Clone, Copy)]
pub struct Post {
    kind: &'static str,
    squad: Entity,
    position: Vec2,
}

impl Post {
    fn fill(self, commands: &mut Commands, types: &NpcTypes) {
        let Some(kind) = types.get(self.kind) else {
            error_once!("there is no NPC type named {}", self.kind);
            return;
        };
        let transform = Transform::from_translation(self.position.extend(0.0));
        let network = (Replicated, Placement::of(&transform));
        let squad = MemberOf(self.squad);
        commands.spawn((kind.components(), squad, transform, network, self));
    }
}

pub fn spawn(mut commands: Commands, game: Res<Game>, types: Res<NpcTypes>) {
    // The base is replicated for its alert level. Its knowledge and its plans stay here.
    let base = commands.spawn((Director::default(), Replicated)).id();
    let mut kinds = KINDS.into_iter().cycle();
    let firsts = (0..game.npcs).step_by(SQUAD_SIZE as usize);
    for (first, middle) in firsts.zip(TURFS.into_iter().cycle()) {
        let turf = Turf::new(middle.extend(0.0), 6.0);
        let squad = commands.spawn((Commander::default(), SquadOf(base), turf));
        let squad = squad.id();
        for (number, kind) in (first..game.npcs.min(first + SQUAD_SIZE)).zip(&mut kinds) {
            let position = middle + Vec2::from_angle(number as f32 * 2.4) * 2.0;
            let post = Post {
                kind,
                squad,
                position,
            };
            post.fill(&mut commands, &types);
        }
    }
}

pub fn replace_the_dead(
    bodies: Query<(Entity, &Post, Ref<Fallen>)>,
    (types, clock): (Res<NpcTypes>, Res<Clock>),
    mut commands: Commands,
) {
    for (body, post, fallen) in &bodies {
        if fallen.is_added() {
            // A body's alert level would go on cooling, and a change just before the despawn would come too late to show.
            let mut body = commands.entity(body);
            body.remove::<Brain>()
                .remove::<(AlertLevel, Awareness, Specialty)>();
        } else if clock.since(fallen.0) >= BODY_SECONDS {
            commands.entity(body).despawn();
            post.fill(&mut commands, &types);
        }
    }
}
