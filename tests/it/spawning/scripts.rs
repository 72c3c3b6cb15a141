//! Cues and take-overs beside the rhythm.

use super::*;

#[test]
fn a_script_fires_by_place_and_trigger_and_hands_back_when_its_wave_ends() {
    let (mut game, player) = field();
    let plan = br#"(
        textures: [(mix: {"runner": 1})],
        cues: [
            (when: At(0), action: TakeOver(phase: build_up)),
            (when: Near(at: (9, 0, 0), radius: 2), action: Place(kind: "sniper", at: (9, 1, 0))),
            (when: On("alarm"), action: Wave(budget: 2, mix: {"grunt": 1}, then: "cleared")),
            (when: On("cleared"), action: HandBack),
        ],
    )"#;
    game.insert_resource(Pacing::On)
        .insert_resource(SpawnPlan::from_ron(plan).unwrap());
    game.run(10.0);
    game.teleport(player, at(8.0, 0.0));
    game.res_mut::<Spawner>().trigger("alarm");
    game.run(10.0);
    // An edit does not fire again what has fired.
    let plan = game.res::<SpawnPlan>().clone();
    game.insert_resource(plan.with_cue(
        When::On("never".into()),
        Action::TakeOver(Takeover::new(Phase::Relax)),
    ));
    kill_all(&mut game);
    game.run(2.0);
    let kinds: Vec<_> = game
        .log::<SpawnRequest>()
        .iter()
        .map(|request| request.kind.as_str())
        .collect();
    assert_eq!(kinds[..4], ["sniper", "grunt", "grunt", "runner"]);
}

#[test]
fn a_boss_that_the_rhythm_had_rolled_does_not_hold_up_a_finale() {
    let (mut game, _) = field();
    let boss = || Composition::of("boss");
    game.insert_resource(Pacing::On)
        .insert_resource(SpawnPlan::default().with_texture(Texture::new(boss())));
    game.until(5.0, |game| !game.log::<Telegraph>().is_empty())
        .unwrap();
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(Phase::Peak));
    // Nor does a smaller count leave the finale without its boss.
    game.res_mut::<Knobs>().enemy_count = 0.5;
    send(&mut game, Wave::new(20.0, boss()));
    game.run(6.0);
    assert!(
        game.log::<SpawnRequest>()
            .iter()
            .map(|request| request.source)
            .eq([SpawnSource::Wave])
    );
}

#[test]
fn a_batch_that_cannot_come_does_not_stop_the_rhythm() {
    let (mut game, _) = field();
    let mut texture = Texture::new(Composition::of("grunt"));
    texture.shapes = vec![Shape::Tagged("nowhere".into()), Shape::Ring];
    game.insert_resource(Pacing::On)
        .insert_resource(SpawnPlan::default().with_texture(texture));
    game.until(30.0, |game| why(game) == Some(Wait::NoPoints))
        .unwrap();
    let before = game.log::<Telegraph>().len();
    game.until(30.0, |game| game.log::<Telegraph>().len() > before)
        .unwrap();
}

#[test]
fn a_lull_holds_nothing_back_once_pacing_is_off() {
    let (mut game, _) = field();
    game.insert_resource(Pacing::On);
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(Phase::Relax));
    game.tick();
    game.insert_resource(Pacing::Off);
    send(&mut game, grunts(1));
    game.run(2.0);
    assert_eq!(
        (game.res::<Rhythm>().phase(), spawns(&game)),
        (Phase::Relax, 1)
    );
}

#[test]
fn waves_that_trigger_each_other_do_not_multiply() {
    let (mut game, _) = field();
    let mut empty = grunts(0);
    empty.then = Some("again".into());
    let cue =
        |plan: SpawnPlan| plan.with_cue(When::On("again".into()), Action::Wave(empty.clone()));
    game.insert_resource(cue(cue(default())));
    game.res_mut::<Spawner>().trigger("again");
    game.run(8.0 / HZ);
    assert_eq!(game.log::<WaveEnded>().len(), 16);
}
