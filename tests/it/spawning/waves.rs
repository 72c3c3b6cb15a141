//! A wave ends only when it has come and been fought, and whatever holds spawning up says so.

use bevy::ecs::entity_disabling::Disabled;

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
