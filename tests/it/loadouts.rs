//! The sandbox's weapons, upgrades and timed actions.

use bevy_ai_director::{
    lab::{Experiments, Lab, Verdict},
    sandbox::{BotKind, Headless, Loadout, Sandbox, Scenario, Start, Upgrade, Weapon},
};

use crate::harness::*;

fn play(file: &str, bot: BotKind, seconds: f32) -> Headless {
    let start = Start::new(Scenario::from_ron(file.as_bytes()).unwrap(), 1).played_by(bot);
    let mut game = Headless::new(start, default());
    game.run_for(seconds);
    game
}

#[test]
fn every_upgrade_is_proven_by_the_shipped_tests() {
    let results = Lab::new(Sandbox)
        .ab(&Experiments::shipped::<Sandbox>().unwrap())
        .unwrap();
    let found: Vec<_> = results
        .rows
        .iter()
        .map(|row| (&*row.name, row.verdict))
        .collect();
    let wanted: Vec<_> = Upgrade::ALL
        .iter()
        .map(|upgrade| (upgrade.name(), Verdict::Proven))
        .collect();
    assert_eq!(found, wanted, "{:#?}", results.rows);
}

#[test]
fn every_weapon_does_more_at_a_higher_level() {
    let weapons: Vec<_> = Weapon::ALL.iter().map(|weapon| weapon.name()).collect();
    let file = format!("(gauntlet: (weapons: {weapons:?}, levels: [1, 20], seconds: 3))");
    let results = Lab::new(Sandbox)
        .gauntlet(&Experiments::from_ron(file.as_bytes()).unwrap())
        .unwrap();
    assert_eq!(results.rows.len(), weapons.len() * 2);
    for levels in results.rows.chunks(2) {
        let [low, high] = [0, 1].map(|level| levels[level].damage_per_second.unwrap());
        assert!(low > 0.0 && high > low * 1.5, "{levels:?}");
        assert_eq!(levels[0].damage.map(|damage| damage / 3.0), Some(low));
    }
}

#[test]
fn one_shot_hurts_as_many_as_its_weapon_says() {
    let hurt = |loadout: &str| {
        let spots = ["24, 20", "25, 20", "26, 20", "27, 20", "24.3, 21"];
        let loners = spots
            .map(|at| format!("(kind: \"post\", at: ({at}))"))
            .join(",");
        let file = format!(
            r#"(loadout: ({loadout}), player: (shot_interval: 9), loners: [{loners}],
                types: {{"post": (attacks: [], locomotion: (sneak: 0, walk: 0, run: 0))}})"#
        );
        let mut game = play(&file, BotKind::Turret, 1.0);
        let world = game.world_mut();
        world
            .query::<&Vitals>()
            .iter(world)
            .filter(|vitals| vitals.health < vitals.max)
            .count()
    };
    let loadouts = [
        "weapon: pistol",
        "upgrades: {pierce: 1}",
        "weapon: railgun",
        "weapon: launcher",
        "weapon: shotgun",
    ];
    assert_eq!(loadouts.map(hurt), [1, 2, 3, 3, 2]);
}

#[test]
fn the_standard_fight_is_twelve_at_four_metres_and_six_more_each_second() {
    let mut game = Headless::new(Start::new(shipped("standard"), 1), default());
    let mut gaps_after = |seconds| {
        game.run_for(seconds);
        let world = game.world_mut();
        let mut npcs = world.query_filtered::<&Transform, With<Brain>>();
        npcs.iter(world)
            .map(|npc| npc.translation.distance(at(20.0, 20.0)))
            .collect::<Vec<_>>()
    };
    let first = gaps_after(1.0 / HZ);
    assert_eq!(first.len(), 12);
    first.iter().for_each(|&gap| assert_near(gap, 4.0, 0.06));
    assert_eq!(
        [0.9, 0.2, 2.0].map(|seconds| gaps_after(seconds).len()),
        [12, 18, 30]
    );
}

#[test]
fn timed_actions_happen_on_time_and_are_not_scored() {
    let file = r#"(heat: 9, spawner: false,
        spawns: (cues: [(when: On("go"), action: Place(kind: "grunt", at: (2, 2, 0)))]),
        actions: [
            (act: Wound(30)), (act: Trigger("go")),
            (at: 1, act: Heal(10)), (at: 1, act: Teleport(to: (21, 22))), (at: 1, act: Equip(railgun, 5)),
            (at: 1, every: 0.25, act: Grant(armour)), (at: 1, act: Knobs(fire_rate: 2)), (at: 1, act: Heat(2)),
            (at: 1, act: GodMode(true)), (at: 1, act: Ring(kind: "grunt", count: 2, radius: 1)),
            (at: 1, act: Spawner(true)), (at: 1.5, act: Trigger("go")),
        ])"#;
    let mut game = play(file, BotKind::Still, 0.9);
    let state = |game: &mut Headless| {
        let world = game.world_mut();
        let (vitals, at, loadout) = world
            .query::<(&Vitals, &Transform, &Loadout)>()
            .single(world)
            .unwrap();
        let armour = loadout.upgrades.get(&Upgrade::Armour).copied();
        let player = (
            vitals.health,
            at.translation.xy().to_array(),
            loadout.weapon,
            armour,
        );
        (
            player,
            world.resource::<Heat>().get().round(),
            world.resource::<Knobs>().fire_rate,
            game.score().spawned,
        )
    };
    assert_eq!(
        state(&mut game),
        ((70.0, [20.0, 20.0], Weapon::Pistol, None), 9.0, 1.0, 0)
    );
    record::<Strike>(&mut game);
    game.run_for(2.0);
    assert_eq!(
        state(&mut game),
        ((80.0, [21.0, 22.0], Weapon::Railgun, Some(8)), 2.0, 2.0, 1)
    );
    assert!(!logged::<Strike>(game.world()).is_empty());
    assert_eq!(game.score().damage_taken, 0.0);
}

#[test]
fn a_rate_of_fire_between_two_ticks_is_kept() {
    let shots = |interval: f32| {
        let file = format!(
            r#"(player: (shot_interval: {interval}, shot_damage: 0.01), loners: [(kind: "post", at: (24, 20))],
            types: {{"post": (attacks: [], locomotion: (sneak: 0, walk: 0, run: 0))}})"#
        );
        play(&file, BotKind::Turret, 10.0).score().shots as f32
    };
    assert_near(shots(0.1), 100.0, 1.0);
    assert_near(shots(0.096), 104.0, 1.0);
}

#[test]
fn what_only_seems_to_work_fails() {
    let file = |text: &str| Experiments::from_ron(text.as_bytes()).unwrap();
    let lab = Lab::new(Sandbox);
    let swapped = r#"(gauntlet: (weapons: ["shotgun"], levels: [1], seconds: 1, both: (actions: [
        (act: Equip(pistol, 1)), (act: Ring(kind: "grunt", count: 1, radius: 4))])))"#;
    assert_eq!(lab.gauntlet(&file(swapped)).unwrap().failures, 1);
    let valueless = file(r#"(compare: [(metrics: ["won_at"], seeds: 2, seconds: 0.1)])"#);
    assert_eq!(lab.compare(&valueless).unwrap().failures, 1);
    assert_eq!(lab.calibrate(&valueless, 1).unwrap().failures, 1);
    let two_in_line = r#"(ab: [(variant: "pierce", metric: "kills", seconds: 1, both: ["railgun", (actions: [
        (act: Ring(kind: "grunt", count: 1, radius: 4))], loners: [(kind: "grunt", at: (22, 20)), (kind: "grunt", at: (23, 20))])])])"#;
    assert_eq!(
        lab.ab(&file(two_in_line)).unwrap().rows[0].verdict,
        Verdict::Broken
    );
}

#[test]
fn a_scenario_s_tuning_is_laid_over_its_preset() {
    let read = |file: &str| Scenario::from_ron(file.as_bytes()).unwrap().tuning;
    let mut wanted = read("(preset: Steady)");
    assert_ne!(wanted, Tuning::default());
    wanted.spawning.budget.income = 7.0;
    assert_eq!(
        read("(preset: Steady, tuning: (spawning: (budget: (income: 7))))"),
        wanted
    );
}
