//! A wave ends only when it has come and been fought, and whatever holds spawning up says so.

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::save::{Recycle, ResetRun};

use super::*;

fn boss() -> Wave {
    Wave::new(1.0, Composition::of("boss"))
}

fn has_ended(game: &Game) -> bool {
    !game.log::<WaveEnded>().is_empty()
}

/// Waits for the next request, and gives it.
fn request(game: &mut Game) -> SpawnRequest {
    let before = spawns(game);
    game.until(20.0, |game| spawns(game) > before)
        .expect("no request");
    game.log::<SpawnRequest>()[before].clone()
}

fn spawn(game: &mut Game, request: &SpawnRequest) -> Entity {
    let npc = game.res::<NpcTypes>().bundle_for(request).unwrap();
    game.spawn(npc)
}

#[test]
fn a_boss_that_is_refused_is_asked_for_until_it_comes() {
    let (mut game, _) = deaf_field();
    send(&mut game, boss());
    for _ in 0..6 {
        let ticket = request(&mut game).ticket;
        game.res_mut::<Spawner>().refuse(ticket);
        game.tick();
        assert_eq!((has_ended(&game), why(&game)), (false, Some(Wait::Refused)));
    }
    let request = request(&mut game);
    let npc = spawn(&mut game, &request);
    game.run(1.0);
    assert!(!has_ended(&game));
    game.despawn(npc);
    game.tick();
    assert!(has_ended(&game));
}

#[test]
fn a_wave_whose_type_has_gone_fails_once_and_does_not_end() {
    let (mut game, _) = field();
    record::<WaveFailed>(&mut game);
    send(&mut game, boss());
    game.tick();
    game.insert_resource(NpcTypes::empty());
    game.run(30.0);
    assert_eq!(
        (game.log::<WaveFailed>().len(), has_ended(&game), why(&game)),
        (1, false, None)
    );
}

#[test]
fn a_boss_that_is_spawned_disabled_or_is_disabled_for_a_while_holds_its_wave_open() {
    let (mut game, _) = deaf_field();
    send(&mut game, boss());
    let request = request(&mut game);
    let npc = spawn(&mut game, &request);
    for _ in 0..2 {
        game.insert(npc, Disabled);
        game.run(10.0);
        game.world_mut().entity_mut(npc).remove::<Disabled>();
        game.run(0.5);
    }
    assert_eq!((spawns(&game), has_ended(&game)), (1, false));
    game.insert(npc, (Condition::Dead, Disabled));
    game.tick();
    assert!(has_ended(&game));
}

#[test]
fn a_wave_does_not_end_between_a_death_and_its_split() {
    let (mut game, _) = field();
    send(&mut game, Wave::new(1.0, Composition::of("splitter")));
    game.run(2.0);
    let splitter = npcs(&mut game)[0];
    game.insert(splitter, Condition::Dead);
    game.run(1.0);
    assert_eq!((spawns(&game), has_ended(&game)), (4, false));
}

#[test]
fn a_hurt_boss_that_is_outrun_stays_and_any_other_comes_back_as_it_was() {
    for (kind, metres, requests) in [("boss", 100.0, 1), ("boss", 500.0, 2), ("grunt", 100.0, 2)] {
        let (mut game, player) = field();
        game.insert(player, PlayerView::Around(Vec2::splat(24.0)));
        send(&mut game, Wave::new(1.0, Composition::of(kind)));
        game.run(2.0);
        let first = npcs(&mut game)[0];
        game.get_mut::<Vitals>(first).health = 10.0;
        game.teleport(player, at(metres, 0.0));
        game.run(15.0);
        let npc = npcs(&mut game)[0];
        assert_eq!(
            (spawns(&game), has_ended(&game)),
            (requests, false),
            "{kind} at {metres} m"
        );
        assert_near(game.get::<Vitals>(npc).health, 10.0, 0.01);
    }
}

#[test]
fn a_wave_that_has_lost_its_player_hunts_it_down() {
    let (mut game, player) = deaf_field();
    game.insert(player, PlayerView::Around(Vec2::splat(24.0)));
    // A yard whose way in is on the far side.
    for (middle, width, depth) in [
        (at(25.0, 0.0), 1.0, 13.0),
        (at(31.0, 6.0), 12.0, 1.0),
        (at(31.0, -6.0), 12.0, 1.0),
    ] {
        game.wall(middle, width, depth);
    }
    send(&mut game, Wave::new(1.0, Composition::of("guard")));
    let request = request(&mut game);
    let npc = spawn(&mut game, &request);
    game.teleport(npc, at(-10.0, 0.0));
    game.tick();
    game.teleport(player, at(28.0, 0.0));
    assert!(game.until(90.0, |game| game.watches(npc, player)).is_some());
}

#[test]
fn every_wait_of_the_rhythm_has_its_reason() {
    let reason = |set_up: fn(&mut Game, Entity)| {
        let (mut game, player) = field();
        record::<SpawnWaiting>(&mut game);
        game.insert_resource(Pacing::On);
        game.insert_resource(
            SpawnPlan::default().with_texture(Texture::new(Composition::of("grunt"))),
        );
        set_up(&mut game, player);
        game.run(1.0);
        let said = Vec::from_iter(game.log::<SpawnWaiting>().iter().map(|waiting| waiting.why));
        assert_eq!(said, Vec::from_iter(why(&game)));
        why(&game)
    };
    assert_eq!(reason(|_, _| {}), None);
    assert_eq!(
        reason(|game, player| game.send(Hurt::new(player, 95.0))),
        Some(Wait::Intensity)
    );
    assert_eq!(
        reason(|game, _| game.res_mut::<Knobs>().enemy_count = 0.0),
        Some(Wait::Budget)
    );
    assert_eq!(
        reason(|game, _| game.res_mut::<SpawnPlan>().textures[0].from = 0.5),
        Some(Wait::NoTexture)
    );
    assert_eq!(
        reason(|game, _| game
            .res_mut::<Rhythm>()
            .take_over(Takeover::new(Phase::Peak))),
        Some(Wait::Scripted)
    );
    assert_eq!(reason(|game, _| send(game, grunts(40))), Some(Wait::Queued));
}

/// Sends a wave of one splitter, and gives it as soon as it is spawned.
fn splitter(game: &mut Game) -> Entity {
    send(game, Wave::new(1.0, Composition::of("splitter")));
    let request = request(game);
    spawn(game, &request)
}

#[test]
fn shards_that_are_outrun_are_sent_again() {
    let (mut game, player) = field();
    game.insert(player, PlayerView::Around(Vec2::splat(24.0)));
    send(&mut game, Wave::new(1.0, Composition::of("splitter")));
    game.run(2.0);
    let splitter = npcs(&mut game)[0];
    game.insert(splitter, Condition::Dead);
    game.run(1.0);
    game.teleport(player, at(200.0, 0.0));
    game.run(15.0);
    assert_eq!((spawns(&game), has_ended(&game)), (1 + 3 + 3, false));
}

#[test]
fn shards_that_are_refused_are_asked_for_again_and_then_come_with_their_wave() {
    let (mut game, _) = deaf_field();
    let splitter = splitter(&mut game);
    game.tick();
    game.insert(splitter, Condition::Dead);
    let mut sources = Vec::new();
    for _ in 0..4 {
        sources.push(request(&mut game).source);
        for request in game.log::<SpawnRequest>().to_vec() {
            game.res_mut::<Spawner>().refuse(request.ticket);
        }
    }
    use SpawnSource::{Split, Wave};
    assert_eq!(sources, [Split, Split, Split, Wave]);
    assert_eq!((spawns(&game), has_ended(&game)), (1 + 4 * 3, false));
}

#[test]
fn one_that_dies_as_it_is_spawned_has_come_and_splits() {
    let ways: [fn(&mut Game, Entity); 3] = [
        |game, npc| game.insert(npc, Disabled),
        |game, npc| game.despawn(npc),
        |game, npc| Recycle.apply(game.world_mut().entity_mut(npc)),
    ];
    for (index, way) in ways.into_iter().enumerate() {
        let (mut game, _) = deaf_field();
        let splitter = splitter(&mut game);
        game.insert(splitter, Condition::Dead);
        way(&mut game, splitter);
        game.tick();
        let requests = game.log::<SpawnRequest>().to_vec();
        assert_eq!(requests.len(), 4, "way {index}");
        for shard in &requests[1..] {
            let [there, here] = [&requests[0], shard].map(|spawn| spawn.transform.translation);
            assert!(here.distance(there) < 2.0);
            let shard = spawn(&mut game, shard);
            game.despawn(shard);
        }
        game.run(6.0);
        assert_eq!((spawns(&game), has_ended(&game)), (4, true), "way {index}");
    }
}

#[test]
fn a_reclaimed_splitter_does_not_split_if_the_game_pools_or_despawns_it_as_dead() {
    for is_despawned in [false, true] {
        let (mut game, _) = deaf_field();
        record::<Reclaim>(&mut game);
        let splitter = splitter(&mut game);
        game.teleport(splitter, at(300.0, 0.0));
        game.until(10.0, |game| !game.log::<Reclaim>().is_empty())
            .unwrap();
        game.insert(splitter, (Condition::Dead, Disabled));
        if is_despawned {
            game.despawn(splitter);
        }
        assert_eq!(request(&mut game).kind, "splitter");
    }
}

#[test]
fn a_boss_from_a_distant_gate_is_left_to_walk_in() {
    let (mut game, _) = deaf_field();
    record::<Reclaim>(&mut game);
    game.spawn((
        Place::new(PlaceKind::SpawnPoint),
        Transform::from_translation(at(90.0, 0.0)),
    ));
    let mut wave = boss();
    wave.shape = Shape::Points;
    send(&mut game, wave);
    let request = request(&mut game);
    let npc = spawn(&mut game, &request);
    let arrival = game.until(90.0, |game| game.position(npc).length() < 10.0);
    assert!(arrival.is_some() && game.log::<Reclaim>().is_empty());
}

#[test]
fn one_that_is_pooled_as_it_is_spawned_changes_nothing_in_the_next_run() {
    for ticks in 0..2 {
        let (mut game, _) = deaf_field();
        let first = splitter(&mut game);
        let id = *game.get::<StableId>(first);
        game.insert(first, Condition::Absent);
        (0..ticks).for_each(|_| game.tick());
        ResetRun::with_seed(1).apply(game.world_mut());
        let second = splitter(&mut game);
        assert_eq!(*game.get::<StableId>(second), id);
        assert!(game.world().get::<SpawnTicket>(first).is_none());
    }
}
