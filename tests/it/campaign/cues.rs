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
fn a_safe_room_holds_while_everyone_is_in_it_and_a_panic_event_fires_once() {
    let plan = r#"(cues: [
        (when: AllInside("safe"), action: TakeOver(phase: relax)),
        (when: Leave("safe"), action: HandBack),
        (name: "alarm", when: Enter("safe"), action: Place(kind: "camera", at: (1, 1, 0))),
    ])"#;
    let (mut game, first) = street(plan);
    game.insert_resource(Pacing::On);
    let (second, room) = (game.player(START), at(45.0, 6.5));
    game.spawn((
        Area::rectangle("safe", 8.0, 13.0),
        Transform::from_translation(room),
    ));
    let moved = |game: &mut Game, player, to| {
        game.teleport(player, to);
        game.run(0.1);
        game.res::<Rhythm>().is_scripted()
    };
    for _ in 0..2 {
        assert!(!moved(&mut game, first, room));
        assert!(moved(&mut game, second, room) && game.res::<Rhythm>().phase() == Phase::Relax);
        assert!(!moved(&mut game, first, START) && !moved(&mut game, second, START));
    }
    assert_eq!(
        (
            game.log::<SpawnRequest>().len(),
            game.res::<Spawner>().cue("alarm")
        ),
        (1, Some(CueState::Done))
    );
}
