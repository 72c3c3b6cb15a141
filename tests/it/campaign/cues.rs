//! Panic events, safe rooms and finales, and the names of waves and cues.

use bevy_ai_director::pacing::Phase;

use super::*;

#[test]
fn a_finale_fires_by_flow_and_its_messages_and_its_state_go_by_its_name() {
    let (mut game, player) = street(
        r#"(cues: [(when: Flow(0.5), action: Wave(name: "finale", budget: 2, mix: {"grunt": 1}))])"#,
    );
    record::<Telegraph>(&mut game);
    let state = |game: &Game| game.res::<Spawner>().cue("finale");
    game.teleport(player, at(85.0, 6.5));
    game.run(1.0);
    assert_eq!(
        (state(&game), game.res::<Spawner>().cue("finael")),
        (Some(CueState::Waiting), None)
    );
    game.teleport(player, at(115.0, 6.5));
    game.run(3.0);
    assert_eq!(state(&game), Some(CueState::Running));
    kill_all(&mut game);
    game.tick();
    assert_eq!(state(&game), Some(CueState::Done));
    let names = [
        &game.log::<Telegraph>()[0].wave_name,
        &game.log::<SpawnRequest>()[0].wave_name,
        &game.log::<WaveEnded>()[0].name,
    ];
    assert_eq!(names.map(Option::as_deref), [Some("finale"); 3]);
}

#[test]
fn a_safe_room_holds_a_lull_while_everyone_is_in_it_and_a_panic_event_fires_once() {
    let plan = r#"(safe_rooms: ["safe"], cues: [(name: "alarm", when: Enter("safe"), action: Place(kind: "camera", at: (1, 1, 0)))])"#;
    let (mut game, first) = street(plan);
    game.insert_resource(Pacing::On);
    let rhythm = &mut game.res_mut::<Tuning>().into_inner().pacing.rhythm;
    (rhythm.relax_min, rhythm.relax_max) = (1.0, 1.0);
    let (second, room) = (game.player(START), at(45.0, 6.5));
    game.spawn((
        Area::rectangle("safe", 8.0, 13.0),
        Transform::from_translation(room),
    ));
    let rests = |game: &mut Game, player, to| {
        game.teleport(player, to);
        game.run(2.0);
        game.res::<Rhythm>().phase() == Phase::Relax
    };
    for _ in 0..2 {
        assert!(!rests(&mut game, first, room) && rests(&mut game, second, room));
        assert!(!rests(&mut game, first, START) && !rests(&mut game, second, START));
    }
    assert_eq!(
        (
            game.log::<SpawnRequest>().len(),
            game.res::<Spawner>().cue("alarm")
        ),
        (1, Some(CueState::Done))
    );
}

const FINALE: &str = r#"(
    safe_rooms: ["safe"],
    wanderers: (mix: {"wanderer": 1}, density: 3),
    cues: [
        (when: Flow(0.9), action: TakeOver(phase: peak, overrides_lull: true)),
        (when: Flow(0.9), action: Wave(name: "finale", budget: 20, mix: {"grunt": 1}, then: "won")),
        (when: On("won"), action: HandBack),
    ],
)"#;

#[test]
fn a_safe_room_does_not_stop_a_finale_and_holds_its_lull_after_one() {
    let (mut game, player) = street(FINALE);
    game.insert_resource(Pacing::On);
    game.spawn((Area::circle("safe", 3.0), Transform::from_translation(EXIT)));
    game.teleport(player, EXIT);
    game.run(8.0);
    assert_eq!(
        (
            from_source(&game, SpawnSource::Wave).len(),
            game.res::<Rhythm>().phase()
        ),
        (20, Phase::Peak)
    );
    kill_all(&mut game);
    game.run(50.0);
    assert_eq!(
        (
            game.res::<Spawner>().cue("finale"),
            game.res::<Rhythm>().phase()
        ),
        (Some(CueState::Done), Phase::Relax)
    );
}

#[test]
fn the_next_level_has_its_own_wanderers_and_finale_even_in_the_same_place() {
    let (mut game, player) = street(FINALE);
    record::<WaveFailed>(&mut game);
    game.insert_resource(Pacing::On);
    game.tick();
    travel(&mut game, player, EXIT, |_| {});
    assert_eq!(game.res::<Spawner>().cue("finale"), Some(CueState::Running));

    let mut level = game
        .world_mut()
        .query_filtered::<Entity, Or<(With<Place>, With<TileGrid>, With<Brain>)>>();
    Vec::from_iter(level.iter(game.world()))
        .into_iter()
        .for_each(|entity| game.despawn(entity));
    lay_street(&mut game);
    game.teleport(player, START);
    let before = game.log::<SpawnRequest>().len();
    game.run(3.0);
    let (flow, spawner) = (game.res::<Flow>(), game.res::<Spawner>());
    assert!(flow.share() < Some(0.01) && !flow.is_cleared(at(105.0, 6.5)));
    assert!(
        spawner.cue("finale") == Some(CueState::Waiting) && !game.res::<Rhythm>().is_scripted()
    );
    let since = &game.log::<SpawnRequest>()[before..];
    assert!(
        !since.is_empty()
            && since
                .iter()
                .all(|request| request.source == SpawnSource::Wanderer)
    );
    assert_eq!(
        (
            game.log::<WaveFailed>().len(),
            game.log::<WaveEnded>().len()
        ),
        (1, 0)
    );
    game.teleport(player, EXIT);
    game.run(0.1);
    assert_eq!(game.res::<Spawner>().cue("finale"), Some(CueState::Running));
}
