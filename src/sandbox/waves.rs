//! The swarm, which comes in timed waves.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Ground, Player, Scenario, Score, setup::placed};
use crate::knowledge::Tip;
use crate::pacing::EffectiveKnobs;
use crate::perception::Subject;
use crate::prelude::*;
use crate::sim::{Clock, RunSeed, Tick, settings};
use crate::space::Layout;

settings! {
    /// When the swarm comes, and how many.
    pub struct WaveRules: Clone {
        /// The name of their type.
        kind: String = "grunt".to_owned();
        /// Seconds until the first wave.
        first: f32 = 20.0, [0, 100_000];
        /// Seconds between waves.
        every: f32 = 25.0, [0.1, 100_000];
        /// How many the first has.
        size: u32 = 5, [0, 10_000];
        /// How many more each has than the last.
        growth: u32 = 2, [0, 10_000];
        /// The most NPCs that may be standing.
        cap: u32 = 80, [0, 100_000];
        /// The least distance from the player at which they appear, in metres.
        distance: f32 = 15.0, [0, 1000];
    }
}

/// How many waves have come.
#[derive(Resource, Default)]
pub(super) struct Waves(u32);

#[derive(SystemParam)]
pub(super) struct Field<'w, 's> {
    players: Query<'w, 's, (&'static StableId, &'static Transform), With<Player>>,
    npcs: Query<'w, 's, &'static Condition, With<Brain>>,
    ground: Res<'w, Ground>,
    layout: Res<'w, Layout>,
}

pub(super) fn send(
    field: Field,
    (scenario, knobs): (Res<Scenario>, Res<EffectiveKnobs>),
    (clock, seed): (Res<Clock>, Res<RunSeed>),
    (mut waves, mut score): (ResMut<Waves>, ResMut<Score>),
    mut tips: MessageWriter<Tip>,
    mut commands: Commands,
) {
    let Some((rules, (&player, at))) = scenario.waves.as_ref().zip(field.players.iter().next())
    else {
        return;
    };
    let due = clock.since(Tick(0)) >= rules.first + rules.every * waves.0 as f32;
    let Some(mut archetype) = scenario.types.get(&rules.kind).filter(|_| due).cloned() else {
        return;
    };
    archetype.health *= knobs.enemy_health;
    let size = (rules.size + rules.growth * waves.0) as f32 * knobs.enemy_count;
    let standing = field.npcs.iter().filter(|npc| npc.is_standing()).count();
    let size = (size.round() as usize).min((rules.cap as usize).saturating_sub(standing));
    waves.0 += 1;
    let mut random = seed.stream(player, "wave", clock.tick());
    let (at, hint) = (
        at.translation,
        at.translation + random.direction().extend(0.0) * 2.0,
    );
    let spots = (0..size * 200)
        .map(|_| field.ground.spot(&mut random))
        .filter(|spot| {
            (rules.distance..rules.distance * 2.5).contains(&spot.distance(at.xy()))
                && field
                    .layout
                    .is_walkable(spot.extend(0.0), archetype.figure.radius)
                && !field.layout.can_see(at, spot.extend(0.0), 1.0)
        });
    for spot in spots.take(size) {
        let npc = (
            archetype.components(),
            Name::new(rules.kind.clone()),
            placed(spot),
        );
        tips.write(Tip::new(commands.spawn(npc).id(), Subject::Actor(player), hint).within(2.0));
        score.spawned += 1;
    }
}
