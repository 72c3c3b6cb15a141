//! Routines and reactions from a file, civilians, animals and panic.

use bevy_ai_director::{
    behaviour::{
        Acting, ActionPhase, Behaviour, BehaviourState, Behaviours, Composure, ObjectUsed, Reported,
    },
    brain::SmartObject,
    sandbox::Scenario,
    space::AreaRules,
};

use crate::{files::assert_refused, harness::*};

fn read(behaviour: &str) -> Result<Behaviours, bevy_ai_director::sim::FileError> {
    Behaviours::default().overlaid(format!("(behaviours: {{\n\"own\": {behaviour}}})").as_bytes())
}

fn with_behaviour(behaviour: &str) -> (Game, Entity) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    record::<Acting>(&mut game);
    record::<ObjectUsed>(&mut game);
    record::<Reported>(&mut game);
    game.insert_resource(read(behaviour).unwrap());
    let npc = game.of_type("civilian", Vec3::ZERO, EAST);
    game.insert(npc, Behaviour::new("own"));
    (game, npc)
}

fn actions(game: &Game) -> Vec<String> {
    let all = game.log::<Acting>().iter();
    all.map(|it| format!("{} {:?}", it.action, it.phase))
        .collect()
}

fn reaction(game: &Game, npc: Entity) -> Option<&str> {
    game.get::<BehaviourState>(npc).reaction()
}

#[test]
fn a_cook_works_takes_a_break_flees_from_a_body_and_fetches_a_guard() {
    let (mut game, cook) =
        with_behaviour(r#"(extends: "civilian", routine: [Use("stove", 6), Use("sit", 3)])"#);
    let [stove, seat] = [("stove", 2.0), ("sit", -3.0)]
        .map(|(kind, x)| game.spawn((SmartObject::new(kind), placed(at(x, 0.0), EAST))));
    game.wall(at(-20.0, 0.0), 1.0, 20.0);
    let guard = game.of_type("guard", at(-30.0, 0.0), WEST);
    game.run(22.0);
    let begun = game
        .log::<ObjectUsed>()
        .iter()
        .filter(|it| it.phase == ActionPhase::Began);
    assert_eq!(
        Vec::from_iter(begun.map(|it| it.object)),
        [stove, seat, stove]
    );
    let victim = game.puppet(at(6.0, 0.0), EAST);
    game.insert(victim, Condition::Dead);
    game.until(6.0, |game| {
        *game.get::<Composure>(cook) == Composure::Fleeing
    })
    .unwrap();
    assert_eq!(
        (reaction(&game, cook), game.alert(guard)),
        (Some("witness"), AlertLevel::Calm)
    );
    game.until(20.0, |game| !game.log::<Reported>().is_empty())
        .unwrap();
    game.until(25.0, |game| {
        game.position(guard).distance(at(6.0, 0.0)) < 3.0
    })
    .unwrap();
    assert_eq!(game.alarms(), [""; 0]);
}

#[test]
fn a_step_that_a_reaction_or_the_game_interrupts_resumes_with_the_time_that_it_had_left() {
    let file = r#"(routine: [Do("sweep", 6), Do("rest", 60)], reactions: [(name: "jump", when: Disturbance, steps: [Wait(2)], cooldown: 60)])"#;
    for is_ordered in [false, true] {
        let (mut game, npc) = with_behaviour(file);
        game.run(4.0);
        match is_ordered {
            true => _ = game.order(npc, Order::hold().lasting(2.0)),
            false => game.send(Noise::disturbance(at(-4.0, 0.0), 10.0)),
        }
        assert_near(
            game.until(20.0, |game| actions(game).len() == 5).unwrap(),
            4.2,
            0.5,
        );
        assert_eq!(
            actions(&game),
            [
                "sweep Began",
                "sweep Interrupted",
                "sweep Began",
                "sweep Done",
                "rest Began"
            ]
        );
    }
}

#[test]
fn a_reaction_gives_way_only_to_one_above_it() {
    let (mut game, npc) = with_behaviour(
        r#"(reactions: [(name: "shot", when: Gunfire, steps: [Wait(5)]), (name: "noise", when: Disturbance, steps: [Wait(5)])])"#,
    );
    let noises = [Noise::disturbance, Noise::gunfire, Noise::disturbance];
    for (noise, wanted) in noises.into_iter().zip(["noise", "shot", "shot"]) {
        game.send(noise(at(-4.0, 0.0), 10.0));
        game.run(1.0);
        assert_eq!(reaction(&game, npc), Some(wanted));
    }
}

#[test]
fn conditions_flags_and_the_games_own_end_of_an_action_steer_the_steps() {
    let (mut game, npc) = with_behaviour(
        r#"(routine: [If(Flag("fed"), [Do("nap", 1), Clear("fed")], [Do("eat", 1000), Set("fed")])])"#,
    );
    game.run(3.0);
    let steps = game
        .res::<Behaviours>()
        .steps_of(game.get(npc), game.get(npc));
    assert_eq!(
        steps.iter().find(|step| step.is_running).unwrap().text,
        r#"Do("eat", 1000.0)"#
    );
    game.res_mut::<Orders>().complete_interaction(npc);
    game.run(5.0);
    assert_eq!(
        actions(&game),
        [
            "eat Began",
            "eat Done",
            "nap Began",
            "nap Done",
            "eat Began"
        ]
    );
}

#[test]
fn an_edit_restarts_only_the_steps_that_it_changed() {
    let (mut game, _) = with_behaviour(r#"(routine: [Do("sweep", 60)])"#);
    for edit in [
        r#"(routine: [Do("sweep", 60)], reactions: [(name: "a", when: Hurt, steps: [])])"#,
        r#"(routine: [Do("dust", 60)])"#,
    ] {
        game.run(1.0);
        game.insert_resource(read(edit).unwrap());
    }
    game.run(1.0);
    assert_eq!(
        actions(&game),
        ["sweep Began", "sweep Interrupted", "dust Began"]
    );
}

#[test]
fn a_routine_that_can_do_nothing_says_why_and_neither_hangs_nor_alarms() {
    for routine in [
        r#"[Set("a"), Clear("a")]"#,
        r#"[Use("stove", 5), GoTo(Place("market"))]"#,
    ] {
        let (mut game, npc) = with_behaviour(&format!("(routine: {routine})"));
        game.run(40.0);
        let failure = game
            .get::<BehaviourState>(npc)
            .failure()
            .map(|(_, why)| why);
        assert_eq!(
            (failure, game.alarms()),
            (
                routine.contains("Use").then_some(Failure::Missing),
                Vec::new()
            )
        );
    }
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    assert_refused(read("(routine: [Wiat(1)])"), &["line 2", "Wiat", "Wait"]);
    assert_refused(
        read("(routine: [Wait(-1)])"),
        &["line 2", "Wait(-1", "from 0"],
    );
    assert_refused(
        read("(routine: [Report])"),
        &["line 2", "belongs in a reaction"],
    );
    assert_refused(
        read(r#"(extends: "nobody")"#),
        &["line 2", "nobody", "civilian"],
    );
    assert_refused(read(r#"(extends: "own")"#), &["circle"]);
    assert_refused(
        read(&format!(
            "(routine: [{}{}])",
            "OneOf([[".repeat(5000),
            "]])".repeat(5000)
        )),
        &["line 2"],
    );
    assert_refused(
        AreaRules::default().overlaid(b"(areas: {\n\"fog\": (opacity: 2)})"),
        &["line 2", "opacity"],
    );
    assert_refused(
        Scenario::from_ron(br#"(types: {"cook": (behaviour: "cok")})"#),
        &["cok", "civilian"],
    );
}

#[test]
fn panic_passes_by_sight_or_sound_and_not_through_a_wall_or_from_an_animal() {
    for (kind, has_wall, is_caught) in [
        ("civilian", false, true),
        ("civilian", true, false),
        ("animal", false, false),
    ] {
        let (mut game, onlooker) = with_behaviour(r#"(extends: "civilian", routine: [])"#);
        if has_wall {
            game.wall(at(5.0, 0.0), 0.5, 200.0);
        }
        let first = game.of_type(kind, at(9.0, 0.0), EAST);
        game.tick();
        game.send(Noise::gunfire(at(11.0, 0.0), 4.0));
        game.run(2.0);
        assert!(game.get::<BehaviourState>(first).is_panicking());
        assert_eq!(
            game.get::<BehaviourState>(onlooker).is_panicking(),
            is_caught,
            "{kind} {has_wall}"
        );
    }
}

#[test]
fn a_crowd_that_has_panicked_calms_down_and_animals_bolt_from_a_player() {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    let people = Vec::from_iter(
        (0..20_u8).map(|x| game.of_type("civilian", at(f32::from(x) * 2.0, 0.0), EAST)),
    );
    let deer = game.of_type("animal", at(0.0, 300.0), EAST);
    game.player(at(4.0, 300.0));
    game.tick();
    game.send(Noise::gunfire(at(-2.0, 0.0), 6.0));
    let panicking = |game: &Game| {
        people
            .iter()
            .filter(|&&npc| game.get::<BehaviourState>(npc).is_panicking())
            .count()
    };
    game.until(15.0, |game| panicking(game) == 20).unwrap();
    game.until(8.0, |game| {
        game.position(deer).distance(at(4.0, 300.0)) > 15.0
    })
    .unwrap();
    game.until(60.0, |game| panicking(game) == 0).unwrap();
    assert_eq!(game.until(30.0, |game| panicking(game) > 0), None);
    assert_eq!(game.alarms(), [""; 0]);
}
