//! Where spawns come from, whom they go for, and where they may not be.

use bevy_ai_director::space::{Door, DoorState, LevelMesh, LinkKind, NavLink};

use super::*;

fn wave(budget: f32, kind: &str, directions: &[(Direction, f32)]) -> Wave {
    Wave::new(budget, Composition::of(kind)).coming_from(Directions::new(directions.to_vec()))
}

/// Sends a wave, and gives where its NPCs came.
fn arrivals(game: &mut Game, wave: Wave) -> Vec<Vec3> {
    let (before, count) = (game.log::<SpawnRequest>().len(), wave.budget as usize);
    game.res_mut::<Spawner>().send(wave);
    game.until(10.0, |game| {
        game.log::<SpawnRequest>().len() >= before + count
    });
    game.tick();
    kill_all(game);
    game.log::<SpawnRequest>()[before..]
        .iter()
        .map(|request| request.transform.translation)
        .collect()
}

#[test]
fn shares_hold_where_there_is_a_choice_and_nothing_is_owed_where_there_is_none() {
    let (mut game, player) = street("()");
    let spawning = &mut game.res_mut::<Tuning>().into_inner().spawning;
    (spawning.telegraph, spawning.batch_gap) = (0.1, 0.1);
    let shares = [(Direction::Ahead, 1.0), (Direction::Behind, 3.0)];
    let ahead_of_20 = |game: &mut Game| {
        let spots =
            Vec::from_iter((0..20).flat_map(|_| arrivals(game, wave(1.0, "grunt", &shares))));
        assert_eq!(spots.len(), 20);
        spots
            .into_iter()
            .filter(|&at| flow_at(game, at) > flow_at(game, game.position(player)))
            .count()
    };
    assert_eq!(ahead_of_20(&mut game), 20);
    game.teleport(player, at(105.0, 6.5));
    assert!((4..=6).contains(&ahead_of_20(&mut game)));
}

#[test]
fn with_no_flow_they_go_by_the_players_heading() {
    let mut game = Game::new();
    record::<SpawnRequest>(&mut game);
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    game.spawn((
        Protagonist,
        PlayerView::Around(Vec2::splat(20.0)),
        placed(Vec3::ZERO, EAST),
    ));
    type IsThere = fn(Vec3) -> bool;
    let tests: [(_, IsThere); 3] = [
        (Direction::Ahead, |at| at.x >= at.y.abs()),
        (Direction::Behind, |at| -at.x >= at.y.abs()),
        (Direction::Flank, |at| at.y.abs() >= at.x.abs()),
    ];
    for (direction, is_there) in tests {
        let spots = arrivals(&mut game, wave(6.0, "grunt", &[(direction, 1.0)]));
        assert!(
            spots.len() == 6 && spots.iter().copied().all(is_there),
            "{direction:?}: {spots:?}"
        );
        assert_eq!(
            game.log::<SpawnRequest>().last().unwrap().direction,
            Some(direction)
        );
    }
    // Flat ground has nothing above, and the wave still comes.
    assert_eq!(
        arrivals(&mut game, wave(2.0, "grunt", &[(Direction::Above, 1.0)])).len(),
        2
    );
    assert_eq!(game.log::<SpawnRequest>().last().unwrap().direction, None);
}

#[test]
fn above_is_a_higher_floor_with_a_way_down() {
    let mut game = Game::solid();
    record::<SpawnRequest>(&mut game);
    game.add_systems(FixedUpdate, answer.after(DirectorSystems::All));
    game.spawn((
        LevelMesh::cuboid(Vec3::new(60.0, 0.2, 60.0)),
        Transform::from_xyz(0.0, -0.1, 0.0),
    ));
    game.spawn((
        LevelMesh::cuboid(Vec3::new(12.0, 0.2, 12.0)),
        Transform::from_xyz(20.0, 3.9, 0.0),
    ));
    game.spawn((
        NavLink::new(LinkKind::Jump, Vec3::new(-2.0, -4.0, 0.0)).one_way(),
        Transform::from_xyz(15.0, 4.0, 0.0),
    ));
    game.spawn((Protagonist, PlayerView::Around(Vec2::splat(10.0))));
    game.run(0.6);
    let spots = arrivals(&mut game, wave(3.0, "grunt", &[(Direction::Above, 1.0)]));
    assert!(
        spots.len() == 3 && spots.iter().all(|at| at.y > 3.9),
        "{spots:?}"
    );
}

#[test]
fn a_special_keeps_off_cleared_ground_where_a_mob_does_not() {
    let (mut game, player) = street("()");
    game.tick();
    travel(&mut game, player, at(105.0, 6.5), |_| {});
    let is_cleared = |game: &Game, spots: Vec<Vec3>| {
        Vec::from_iter(
            spots
                .into_iter()
                .map(|at| game.res::<Flow>().is_cleared(at)),
        )
    };
    let mob = arrivals(&mut game, wave(1.0, "grunt", &[(Direction::Behind, 1.0)]));
    assert_eq!(is_cleared(&game, mob), [true]);
    let special = arrivals(&mut game, wave(3.0, "sniper", &[(Direction::Behind, 1.0)]));
    assert_eq!(is_cleared(&game, special), [false]);
    // A wave must come, so once all has been seen it waits only for a while.
    travel(&mut game, player, EXIT, |_| {});
    let spot = arrivals(&mut game, wave(3.0, "sniper", &[]));
    assert_eq!(is_cleared(&game, spot), [true]);
}

#[test]
fn nothing_appears_in_a_forbidden_area_or_where_the_games_filter_says_no() {
    let (mut game, player) = street(
        r#"(forbidden: ["safe"], wanderers: (mix: {"wanderer": 1}, density: 10, most: 20))"#,
    );
    game.teleport(player, at(105.0, 6.5));
    game.spawn((
        Area::rectangle("safe", 100.0, 13.0),
        Transform::from_xyz(50.0, 6.5, 0.0),
    ));
    game.insert_resource(SpawnFilter::new(|spawn| {
        spawn.position.y > 6.0 || spawn.kind != "grunt"
    }));
    game.run(1.0);
    arrivals(&mut game, wave(10.0, "grunt", &[]));
    game.run(2.0);
    let [wanderers, mob] = [SpawnSource::Wanderer, SpawnSource::Wave].map(|source| {
        Vec::from_iter(
            from_source(&game, source)
                .into_iter()
                .map(|request| request.transform.translation),
        )
    });
    assert!(
        mob.len() == 10 && mob.iter().all(|at| at.x >= 100.3 && at.y > 6.0),
        "{mob:?}"
    );
    assert!(wanderers.iter().all(|at| at.x >= 100.3) && wanderers.iter().any(|at| at.y < 6.0));

    game.insert_resource(SpawnFilter::new(|_| false));
    game.res_mut::<Spawner>().send(wave(1.0, "grunt", &[]));
    game.run(2.0);
    assert!(
        game.res::<Spawner>()
            .waiting()
            .eq([(SpawnSource::Wave, Wait::Forbidden)])
    );
}

#[test]
fn a_wave_can_favour_a_player_who_strays_or_is_down() {
    for (favours, condition, share) in [
        ("()", Condition::Active, 4),
        ("(strayed: 4)", Condition::Active, 8),
        ("()", Condition::Downed, 0),
        ("(downed: 2)", Condition::Downed, 6),
    ] {
        let plan = format!(
            r#"(cues: [(when: At(0), action: Wave(budget: 12, mix: {{"grunt": 1}}, favours: {favours}))])"#
        );
        let (mut game, _) = street(&plan);
        game.player(START + Vec3::X);
        let other = game.player(at(165.0, 6.5));
        game.insert(other, condition);
        game.run(3.0);
        let near = game
            .log::<SpawnRequest>()
            .iter()
            .filter(|request| request.transform.translation.x > 100.0);
        assert!(
            near.clone().count().abs_diff(share) <= 1,
            "{favours}: {}",
            near.count()
        );
    }
}

#[test]
fn the_rhythm_sends_guns_at_a_camper_for_no_more_budget() {
    let [off, on] = [0.0, 1.0].map(|strength| {
        let (mut game, player) = street(r#"(textures: [(mix: {"grunt": 8, "sniper": 1})])"#);
        game.teleport(player, at(105.0, 6.5));
        game.spawn((
            Brain::new(Fallback::KeepOrder),
            Senses::horde(),
            Transform::from_xyz(105.0, 10.0, 0.0),
        ));
        game.insert_resource(Pacing::On);
        let tuning = game.res_mut::<Tuning>().into_inner();
        (
            tuning.pacing.counter_tactics.strength,
            tuning.spawning.budget.specials.first,
        ) = (strength, 20);
        tuning.spawning.budget.per_beat = 45.0;
        game.run(55.0);
        let guns = game
            .log::<SpawnRequest>()
            .iter()
            .filter(|request| request.kind == "sniper");
        (guns.count(), game.res::<Spawner>().spent())
    });
    // Both reach the beat's limit, to within the cost of a grunt.
    assert!(
        on.0 >= off.0 * 3 / 2 && on.0 > 5 && (on.1 - off.1).abs() <= 1.0,
        "{off:?} {on:?}"
    );
}

#[test]
fn a_mob_does_not_come_from_behind_a_locked_door() {
    let (mut game, player) = street("()");
    game.spawn((
        Door::new(4.0).with_state(DoorState::Locked),
        placed(at(100.5, 11.0), EAST),
    ));
    game.teleport(player, at(95.0, 6.5));
    let spots = arrivals(
        &mut game,
        wave(
            6.0,
            "grunt",
            &[(Direction::Ahead, 9.0), (Direction::Behind, 1.0)],
        ),
    );
    assert!(
        spots.len() == 6 && spots.iter().all(|at| at.x < 95.0),
        "{spots:?}"
    );
}
