//! One fight comes out the same in pixels, after a reset and on a network client.

use std::collections::BTreeMap;

use bevy_ai_director::{
    brain::Impulse,
    save::ResetRun,
    space::{Door, DoorState, LinkKind, NavLink},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::harness::*;

/// A squad in a walled yard with a door and a vault, and a player who runs about, at any scale.
struct Skirmish {
    game: Game,
    actors: Vec<Entity>,
    scale: f32,
}

impl Skirmish {
    fn new(scale: f32) -> Self {
        let mut game = Game::with(DirectorPlugin::xy().units_per_metre(scale).seed(3));
        let spot = |x: f32, y: f32| Transform::from_xyz(x * scale, y * scale, 7.0);
        game.insert_resource(LevelBounds(Rect::new(0.0, 0.0, 24.0 * scale, 24.0 * scale)));
        game.spawn((Obstacle::rectangle(10.0 * scale, scale), spot(5.0, 12.0)));
        game.spawn((Obstacle::circle(scale), spot(15.0, 7.0)));
        game.spawn((
            Door::new(2.0 * scale).with_state(DoorState::Locked),
            spot(11.0, 12.0),
        ));
        game.spawn((
            NavLink::new(LinkKind::Vault, Vec3::Y * 3.0 * scale),
            spot(1.0, 10.5),
        ));
        let mut actors = vec![game.spawn(Protagonist)];
        for kind in ["guard", "guard", "grunt"] {
            actors.push(game.of_type(kind, Vec3::ZERO, EAST));
        }
        let squad = game.squad(None, &actors[1..]);
        let base = game.spawn(Director::default());
        game.insert(squad, SquadOf(base));
        game.insert_resource(Pacing::On);
        let mut skirmish = Self {
            game,
            actors,
            scale,
        };
        skirmish.line_up();
        skirmish
    }

    fn line_up(&mut self) {
        for (&actor, x) in self.actors.iter().zip([14.0, 4.0, 6.0, 8.0]) {
            self.game.insert(
                actor,
                placed(Vec3::new(x * self.scale, 4.0 * self.scale, 7.0), EAST),
            );
        }
    }

    fn step(&mut self, tick: u16) {
        let route = [at(14.0, 4.0), at(18.0, 8.0), at(15.0, 17.0), at(4.0, 18.0)];
        let goal = route[usize::from(tick / 256) % 4] * self.scale + Vec3::Z * 7.0;
        let next = self
            .game
            .position(self.actors[0])
            .move_towards(goal, self.scale * 3.0 / HZ);
        self.game.teleport(self.actors[0], next);
        if tick % 300 == 299 {
            self.game
                .send(Impulse::new(self.actors[1], at(-5.0, 0.0) * self.scale));
            self.game
                .send(Noise::gunfire(next, 20.0).by(self.actors[0]));
        }
        self.game.tick();
    }
}

#[test]
fn a_2d_game_at_32_units_per_metre_plays_out_as_it_does_in_metres() {
    let (mut metres, mut pixels) = (Skirmish::new(1.0), Skirmish::new(32.0));
    for tick in 0..1600 {
        metres.step(tick);
        pixels.step(tick);
        for (&one, &other) in metres.actors.iter().zip(&pixels.actors) {
            let (one, other) = (metres.game.position(one), pixels.game.position(other));
            assert!(
                one.xy().distance(other.xy() / 32.0) < 1e-3 && other.z == 7.0,
                "tick {tick}: {one} {other}"
            );
        }
    }
    let blows = |skirmish: &Skirmish| {
        (
            skirmish.game.log::<Strike>().len(),
            skirmish.game.log::<Shot>().len(),
            skirmish.game.log::<OrderIssued>().len(),
        )
    };
    assert_eq!(blows(&metres), blows(&pixels));
    assert!(
        blows(&metres).0 > 0 && blows(&metres).1 > 0,
        "{:?}",
        blows(&metres)
    );
}

#[test]
fn a_reset_gives_a_fresh_apps_hash_on_every_tick() {
    let (mut used, mut fresh) = (Skirmish::new(1.0), Skirmish::new(1.0));
    (0..620).for_each(|tick| used.step(tick));
    used.line_up();
    for skirmish in [&mut used, &mut fresh] {
        ResetRun::with_seed(9).apply(skirmish.game.world_mut());
    }
    for tick in 0..400 {
        assert_eq!(used.game.hash(), fresh.game.hash(), "tick {tick}");
        used.step(tick);
        fresh.step(tick);
    }
}

/// Sends each component that changed since the last call as text, and counts those.
fn replicate<C: Component + Serialize + DeserializeOwned>(
    server: &mut World,
    client: &mut World,
    twins: &mut BTreeMap<Entity, Entity>,
) -> usize {
    let changed = |query: Query<(Entity, &C), Changed<C>>| -> Vec<(Entity, String)> {
        query
            .iter()
            .map(|(entity, shown)| (entity, ron::to_string(shown).unwrap()))
            .collect()
    };
    let packets = server.run_system_cached(changed).unwrap();
    for (entity, text) in &packets {
        let twin = *twins
            .entry(*entity)
            .or_insert_with(|| client.spawn_empty().id());
        client
            .entity_mut(twin)
            .insert(ron::from_str::<C>(text).unwrap());
    }
    packets.len()
}

#[test]
fn a_client_with_no_plugin_shows_the_same_from_only_what_changed() {
    let (mut server, mut client, mut twins) = (Skirmish::new(1.0), App::new(), BTreeMap::new());
    let (mut sent, mut swings, mut was) = (0, 0, Vec::new());
    for tick in 0..1600 {
        server.step(tick);
        let (from, to) = (server.game.world_mut(), client.world_mut());
        let phases = replicate::<Attacking>(from, to, &mut twins);
        sent += phases
            + replicate::<Awareness>(from, to, &mut twins)
            + replicate::<AlertLevel>(from, to, &mut twins);
        to.insert_resource(
            ron::from_str::<Mood>(&ron::to_string(from.resource::<Mood>()).unwrap()).unwrap(),
        );
        assert_eq!(to.resource::<Mood>(), from.resource::<Mood>());
        let shown = |world: &World, npc| {
            (
                *world.get::<Attacking>(npc).unwrap(),
                world.get::<Awareness>(npc).unwrap().clone(),
                *world.get::<AlertLevel>(npc).unwrap(),
            )
        };
        let now: Vec<_> = server.actors[1..]
            .iter()
            .map(|&npc| shown(from, npc))
            .collect();
        assert_eq!(
            now,
            server.actors[1..]
                .iter()
                .map(|npc| shown(to, twins[npc]))
                .collect::<Vec<_>>()
        );
        let new: Vec<_> = now.iter().map(|row| row.0).collect();
        if tick > 0 {
            assert_eq!(phases, new.iter().zip(&was).filter(|(a, b)| a != b).count());
        }
        swings += usize::from(new.iter().any(|attacking| attacking.swing().is_some()));
        was = new;
    }
    assert!(
        swings > 50 && sent < 600,
        "{swings} ticks of attacks in {sent} packets"
    );
}
