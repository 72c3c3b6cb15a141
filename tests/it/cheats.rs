//! What players do to switch enemies off: crates, fences, locked doors and crowds.

use bevy_ai_director::{
    brain::Attacks,
    space::{Door, DoorState, LevelMesh},
};

use crate::harness::*;

fn flat() -> Game {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    game.insert_resource(LevelBounds(Rect::new(-60.0, -60.0, 60.0, 60.0)));
    game
}

/// A floor with a crate of a side and a height at the origin.
fn with_crate(side: f32, height: f32) -> Game {
    let mut game = Game::on_defaults(DirectorPlugin::default());
    for (size, y) in [
        (Vec3::new(60.0, 1.0, 60.0), -0.5),
        (Vec3::new(side, height, side), height / 2.0),
    ] {
        game.spawn((LevelMesh::cuboid(size), Transform::from_xyz(0.0, y, 0.0)));
    }
    game
}

fn upright(game: &mut Game, kind: &str, position: Vec3) -> Entity {
    let components = game.res::<NpcTypes>().get(kind).unwrap().components();
    game.spawn((
        components,
        Transform::from_translation(position).looking_at(Vec3::Y * position.y, Vec3::Y),
    ))
}

fn strikes_on(game: &Game, player: Entity) -> usize {
    game.log::<Strike>()
        .iter()
        .filter(|strike| strike.target == player)
        .count()
}

#[test]
fn a_grunt_comes_to_a_crate_and_strikes_if_it_reaches() {
    for is_commanded in [false, true] {
        for (side, height, x, reaches) in [
            (2.0, 1.0, 0.0, false),
            (2.0, 1.0, 0.7, true),
            (1.0, 0.8, 0.0, true),
            (2.0, 2.5, 0.9, false),
        ] {
            let mut game = with_crate(side, height);
            let player = game.player(Vec3::new(x, height, 0.0));
            let grunt = upright(&mut game, "grunt", Vec3::X * 15.0);
            if is_commanded {
                game.squad(None, &[grunt]);
            }
            game.run(20.0);
            let case = format!("{side} by {height} at {x}, commanded: {is_commanded}");
            let gap = game.position(grunt).xz().abs().max_element() - side / 2.0;
            assert!(gap < 0.9, "{case}: {gap} m from the crate");
            assert_eq!(strikes_on(&game, player) > 3, reaches, "{case}");
            assert_eq!(game.alarms(), [""; 0], "{case}");
        }
    }
}

#[test]
fn grunts_take_the_player_that_they_can_reach() {
    for is_commanded in [false, true] {
        let mut game = with_crate(4.0, 2.0);
        game.player(Vec3::Y * 2.0);
        let on_the_floor = game.player(Vec3::new(-4.0, 0.0, 16.0));
        let grunts = Vec::from_iter((0..10_u8).map(|row| {
            upright(
                &mut game,
                "grunt",
                Vec3::new(12.0, 0.0, f32::from(row) - 5.0),
            )
        }));
        if is_commanded {
            game.squad(None, &grunts);
        }
        game.run(20.0);
        assert!(
            strikes_on(&game, on_the_floor) > 5,
            "commanded: {is_commanded}"
        );
        let places = Vec::from_iter(grunts.iter().map(|&grunt| game.position(grunt)));
        assert!(
            places
                .iter()
                .all(|at| at.distance(game.position(on_the_floor)) < 7.0),
            "commanded: {is_commanded}, {places:?}"
        );

        assert_eq!(game.alarms(), [""; 0]);
    }
}

#[test]
fn a_grunt_walks_round_a_fence_that_the_player_leans_on() {
    for kind in [
        "grunt", "runner", "tank", "fox", "leaper", "bulwark", "shard",
    ] {
        let mut game = flat();
        game.fence(Vec3::ZERO, 0.1, 4.0);
        let player = game.player(at(-0.36, 0.0));
        let npc = game.of_type(kind, at(0.62, 0.0), WEST);
        assert!(
            game.until(8.0, |game| strikes_on(game, player) > 0)
                .is_some(),
            "{kind}"
        );
        assert!(
            game.position(npc).x < 0.3,
            "{kind} struck through the fence"
        );
    }
}

#[test]
fn a_grunt_commits_to_one_end_of_a_fence_that_the_player_sways_behind() {
    for length in [4.0, 10.0] {
        let mut game = flat();
        game.fence(Vec3::ZERO, 0.2, length);
        let (player, grunt) = (
            game.player(at(-1.0, 0.0)),
            game.of_type("grunt", at(2.0, 0.2), WEST),
        );
        let comes_round = game.until(8.0, |game| {
            game.teleport(player, at(-1.0, -game.position(grunt).y));
            game.position(grunt).x < 0.0
        });
        assert!(comes_round.is_some(), "{length} m");
    }
}

#[test]
fn one_that_loses_sight_of_the_player_at_the_foot_of_a_crate_steps_back_and_watches() {
    for kind in ["fox", "grunt"] {
        let mut game = with_crate(3.0, 2.0);
        let (player, npc) = (
            game.player(Vec3::Y * 2.0),
            upright(&mut game, kind, Vec3::X * 8.0),
        );
        game.run(15.0);
        let leaves = game.until(30.0, |game| {
            !game.watches(npc, player) || game.position(npc).length() > 6.5
        });
        assert_eq!((leaves, game.alarms()), (None, vec![]), "{kind}");
        let watched_from = game.position(npc);
        game.send(Hurt::new(npc, 1.0).by(player));
        assert!(
            game.until(3.0, |game| game.position(npc).distance(watched_from) > 1.0)
                .is_some(),
            "{kind} stands under fire"
        );
    }
}

#[test]
fn one_that_ran_from_a_crate_turns_back_when_the_player_steps_down_and_never_runs_far() {
    for steps_down in [true, false] {
        let mut game = with_crate(3.0, 2.0);
        game.spawn((
            LevelMesh::cuboid(Vec3::new(200.0, 1.0, 200.0)),
            Transform::from_xyz(0.0, -0.5, 0.0),
        ));
        let (player, grunt) = (
            game.player(Vec3::Y * 2.0),
            upright(&mut game, "grunt", Vec3::X * 8.0),
        );
        game.run(4.0);
        let mut furthest = 0.0_f32;
        for second in 0..40 {
            if second == 3 && steps_down {
                game.teleport(player, Vec3::X * 3.0);
            }
            game.send(Hurt::new(grunt, 1.0).by(player));
            game.run(1.0);
            furthest = furthest.max(game.position(grunt).length());
        }
        assert_eq!(strikes_on(&game, player) > 5, steps_down);
        assert!(
            furthest < if steps_down { 20.0 } else { 46.0 },
            "{furthest} m"
        );
    }
}

#[test]
fn a_guard_goes_for_a_sniper_that_it_can_walk_to() {
    for (is_commanded, metres) in [(false, 30.0), (true, 30.0), (true, 45.0)] {
        let mut game = flat();
        let (player, guard) = (
            game.player(at(-metres, 0.0)),
            game.of_type("guard", Vec3::ZERO, EAST),
        );
        if is_commanded {
            game.squad(None, &[guard]);
        }
        for _ in 0..10 {
            game.send(Hurt::new(guard, 1.0).by(player));
            game.run(3.0);
        }
        assert!(
            !game.log::<Shot>().is_empty(),
            "from {metres} m, commanded: {is_commanded}"
        );
    }
}

#[test]
fn foxes_that_are_shot_from_a_crate_take_the_player_on_the_floor() {
    for is_commanded in [false, true] {
        let mut game = with_crate(4.0, 2.0);
        let [perched, on_the_floor] =
            [Vec3::Y * 2.0, Vec3::new(1.0, 0.0, 5.0)].map(|at| game.player(at));
        let foxes = [-1.0, 1.0].map(|z| upright(&mut game, "fox", Vec3::new(7.0, 0.0, z)));
        if is_commanded {
            game.squad(None, &foxes);
        }
        for &fox in foxes.iter().cycle().take(12) {
            game.run(1.0);
            game.send(Hurt::new(fox, 1.0).by(perched));
        }
        assert!(
            strikes_on(&game, on_the_floor) > 3,
            "commanded: {is_commanded}"
        );
    }
}

#[test]
fn a_boss_shoots_at_a_player_that_it_cannot_reach() {
    for kind in ["boss", "revenant"] {
        let mut game = flat();
        game.fence(at(0.5, 0.0), 0.1, 120.0);
        game.player(Vec3::ZERO);
        game.of_type(kind, at(2.0, 0.0), WEST);
        game.run(15.0);
        assert!(game.log::<Shot>().len() > 1, "{kind}");
    }
}

#[test]
fn a_wave_comes_to_a_player_on_a_crate_or_in_a_locked_room() {
    use bevy_ai_director::spawning::{Action, Composition, Wave, When};
    for is_locked_in in [false, true] {
        let mut game = flat();
        for side in [-2.0, 2.0].into_iter().filter(|_| is_locked_in) {
            game.wall(at(side, 0.0), 0.3, 4.3);
            game.wall(at(0.0, side), 4.3, 0.3);
        }
        if !is_locked_in {
            game.fence(Vec3::ZERO, 5.0, 5.0);
        }
        game.spawn((
            Protagonist,
            PlayerView::Around(Vec2::splat(20.0)),
            Transform::default(),
        ));
        let wave = Action::Wave(Wave::new(3.0, Composition::of("grunt")));
        game.insert_resource(SpawnPlan::default().with_cue(When::At(1.0), wave));
        record::<SpawnRequest>(&mut game);
        game.run(10.0);
        assert!(
            !game.log::<SpawnRequest>().is_empty(),
            "locked in: {is_locked_in}"
        );
    }
}

#[test]
fn a_player_that_a_door_is_locked_on_is_seen_and_struck() {
    for x in [-0.05, 0.0, 0.05] {
        let mut game = flat();
        game.wall(at(0.0, 30.5), 0.3, 59.0);
        game.wall(at(0.0, -30.5), 0.3, 59.0);
        let door = Door::new(2.0).with_state(DoorState::Locked);
        game.spawn((door, placed(Vec3::ZERO, EAST)));
        game.player(at(x, 0.0));
        game.of_type("grunt", at(8.0, 0.0), WEST);
        game.run(10.0);
        assert!(!game.log::<Strike>().is_empty(), "at {x}");
    }
}

#[test]
fn a_sniper_whose_target_is_only_reported_fires_at_a_player_that_it_sees() {
    use bevy_ai_director::{knowledge::Tip, perception::Subject};
    let mut game = flat();
    let middle = at(4.0, 3.0);
    for side in [-1.0, 1.0] {
        game.wall(middle + at(side, 0.0), 0.3, 2.3);
        game.wall(middle + at(0.0, side), 2.3, 0.3);
    }
    let hidden = game.player(middle);
    game.player(at(22.0, -2.0));
    let sniper = game.of_type("sniper", Vec3::ZERO, EAST);
    game.run(3.0);
    let (id, before) = (*game.get::<StableId>(hidden), game.log::<Shot>().len());
    for second in 0..12 {
        game.send(Tip::new(sniper, Subject::Actor(id), middle));
        game.tick();
        if second == 0 {
            game.order(sniper, Order::attack(id));
        }
        game.run(1.0);
    }
    assert!(game.log::<Shot>().len() > before);
}

#[test]
fn a_locked_door_is_besieged_and_entered_when_it_opens() {
    let mut game = flat();
    game.wall(at(0.0, 30.5), 0.3, 59.0);
    game.wall(at(0.0, -30.5), 0.3, 59.0);
    let door = game.spawn((Door::new(2.0), placed(Vec3::ZERO, EAST)));
    game.get_mut::<Door>(door).state = DoorState::Open;
    let player = game.player(at(-3.0, 0.0));
    let grunt = game.of_type("grunt", at(15.0, 0.0), WEST);
    game.run(1.0);
    game.get_mut::<Door>(door).state = DoorState::Locked;
    game.run(6.0);
    assert!(
        game.position(grunt).length() < 4.0,
        "{}",
        game.position(grunt)
    );
    game.get_mut::<Door>(door).state = DoorState::Open;
    assert!(
        game.until(8.0, |game| strikes_on(game, player) > 0)
            .is_some()
    );
    assert_eq!(game.alarms(), [""; 0]);
}

#[test]
fn guards_who_are_shot_from_behind_a_fence_hide_shoot_back_or_withdraw() {
    for (kind, is_commanded, has_cover) in cases(["guard", "fox", "grunt"]) {
        let mut game = flat();
        game.fence(at(-18.0, 0.0), 0.1, 120.0);
        if has_cover {
            game.wall(at(3.0, 7.0), 0.5, 4.0);
        }
        let player = game.player(at(-36.0, 0.0));
        let npcs = [-2.0, 0.0, 2.0].map(|y| game.of_type(kind, at(-16.0, y), WEST));
        if is_commanded {
            game.squad(None, &npcs);
        }
        // The gun carries 35 m, and fires at whoever it can see twice a second.
        let mut wounds = 0;
        for shot in 0..60 {
            let is_exposed = |&npc: &Entity| {
                let [from, to] = [player, npc].map(|actor| game.position(actor));
                from.distance(to) < 35.0 && game.layout().can_see(from, to, 1.5)
            };
            if let Some(npc) = npcs.into_iter().cycle().skip(shot).take(3).find(is_exposed) {
                game.send(Hurt::new(npc, 1.0).by(player));
                game.send(Noise::gunfire(game.position(player), 50.0).by(player));
                wounds += 1;
            }
            game.run(0.5);
        }
        let case = format!("{kind}, commanded: {is_commanded}, cover: {has_cover}");
        assert!(wounds < 30, "{case}: {wounds} of 60 shots had a target");
        assert_eq!(game.alarms(), [""; 0], "{case}");
    }
}

fn cases<const N: usize>(kinds: [&str; N]) -> impl Iterator<Item = (&str, bool, bool)> {
    kinds.into_iter().flat_map(|kind| {
        [
            (kind, false, false),
            (kind, false, true),
            (kind, true, false),
            (kind, true, true),
        ]
    })
}

#[test]
fn guards_find_a_shot_across_a_fence() {
    for is_commanded in [false, true] {
        let mut game = flat();
        game.fence(at(-12.0, 0.0), 0.1, 120.0);
        let player = game.player(at(-20.0, 0.0));
        let npcs = [-2.0, 0.0, 2.0].map(|y| game.of_type("guard", at(0.0, y), WEST));
        if is_commanded {
            game.squad(None, &npcs);
        }
        for &npc in npcs.iter().cycle().take(12) {
            game.send(Hurt::new(npc, 1.0).by(player));
            game.run(1.0);
        }
        assert!(game.log::<Shot>().len() > 3, "commanded: {is_commanded}");
    }
}

#[test]
fn those_who_stopped_behind_others_go_on_when_those_die() {
    for (count, dying, within) in [(60_u16, 30, 3.0), (1600, 100, 2.5)] {
        let mut game = flat();
        game.res_mut::<Tuning>().brain.tokens.per_target = 1000.0;
        let player = game.player(Vec3::ZERO);
        // A spiral with one NPC to each square metre.
        let spot = |index| {
            Vec2::from_angle(f32::from(index) * 2.4) * (16.0 + f32::from(index) / 3.0).sqrt()
        };
        let mut npcs = Vec::from_iter(
            (0..count).map(|index| game.of_type("grunt", spot(index).extend(0.0), WEST)),
        );
        game.run(6.0);
        npcs.sort_by_key(|&npc| game.position(npc).length().to_bits());
        npcs.drain(..dying).for_each(|npc| game.despawn(npc));
        let before = strikes_on(&game, player);
        game.run(6.0);
        let near = npcs
            .iter()
            .filter(|&&npc| game.position(npc).length() < within)
            .count();
        assert!(
            near >= 15 && strikes_on(&game, player) > before + 5,
            "{near} of {count} came near"
        );
    }
}

#[test]
fn a_friend_that_stands_far_from_the_goal_does_not_make_an_arrival() {
    let mut game = flat();
    game.wall(at(0.0, 30.3), 6.0, 59.6);
    game.wall(at(0.0, -30.3), 6.0, 59.6);
    let goal = at(25.0, 0.0);
    let [first, second] = [-5.0, -6.0].map(|x| game.puppet(at(x, 0.0), EAST));
    game.order(first, Order::move_to(goal));
    let id = game.order(second, Order::move_to(goal));
    game.run(3.0);
    game.insert(first, Condition::Stunned);
    game.run(3.0);
    game.insert(first, Condition::Active);
    game.until(40.0, |game| game.outcome(id).is_some());
    assert!(
        game.position(second).distance(goal) < 1.5,
        "{}",
        game.position(second)
    );
}

#[test]
fn shots_head_for_the_point_that_is_seen() {
    for (eye_height, seen_height) in [(1.6, 0.5), (4.0, 1.3), (4.0, 0.5), (0.4, 1.3)] {
        let mut game = with_crate(0.1, 0.1);
        let player = game.player(Vec3::X * 2.0);
        game.get_mut::<Figure>(player).seen_height = seen_height;
        let guard = upright(&mut game, "guard", Vec3::X * 10.0);
        game.get_mut::<Figure>(guard).eye_height = eye_height;
        game.get_mut::<Attacks>(guard)
            .iter_mut()
            .for_each(|attack| attack.spread = 0.0);
        game.until(10.0, |game| !game.log::<Shot>().is_empty())
            .unwrap();
        let shot = &game.log::<Shot>()[0];
        let mark = Vec3::new(2.0, seen_height, 0.0);
        let miss = (mark - shot.from).reject_from(shot.velocity).length();
        assert!(
            miss < 0.1,
            "from {eye_height} m at {seen_height} m it misses by {miss} m"
        );
    }
}

#[test]
fn an_order_that_cannot_be_carried_out_is_not_given_again_at_once_and_leaves_nobody_idle() {
    use bevy_ai_director::commander::{CommanderPlan, CommanderView};
    let mut game = flat();
    game.fence(at(-12.0, 0.0), 0.1, 120.0);
    let grunt = game.of_type("grunt", Vec3::ZERO, WEST);
    let squad = game.squad(None, &[grunt]);
    let stubborn = |view: &CommanderView| {
        let mut plan = CommanderPlan::default();
        plan.orders.extend(
            view.members
                .iter()
                .map(|member| (member.id, Order::move_to(at(-30.0, 0.0)))),
        );
        plan
    };
    game.insert(squad, Commander::new(stubborn));
    let player = game.player(at(6.0, 0.0));
    game.run(20.0);
    let moves = game
        .log::<OrderIssued>()
        .iter()
        .filter(|issued| issued.order.kind() == OrderKind::Move);
    assert!(moves.count() <= 5);
    assert!(strikes_on(&game, player) > 3);
}

#[test]
fn grunts_that_cannot_reach_the_top_of_a_crate_leave_the_turns_to_a_tank_that_can() {
    let mut game = with_crate(1.0, 1.52);
    game.res_mut::<Tuning>().brain.tokens.per_target = 2.0;
    let player = game.player(Vec3::Y * 1.52);
    for z in [-1.0, 0.0, 1.0] {
        upright(&mut game, "grunt", Vec3::new(-4.0, 0.0, z));
    }
    upright(&mut game, "tank", Vec3::X * 8.0);
    game.run(20.0);
    assert!(
        strikes_on(&game, player) >= 5,
        "{}",
        strikes_on(&game, player)
    );
}

#[test]
fn an_attacker_whose_way_round_is_walled_off_still_comes_as_near_as_it_can() {
    let mut game = flat();
    game.fence(Vec3::ZERO, 0.1, 120.0);
    let player = game.player(at(-10.0, 0.0));
    let grunt = game.of_type("grunt", at(40.0, 0.0), WEST);
    game.run(0.2);
    let order = Order::attack(game.id(player)).via([at(-10.0, 1.0)]);
    game.order(grunt, order);
    game.run(20.0);
    assert!(game.position(grunt).x < 8.0, "{}", game.position(grunt));
}

#[test]
fn a_large_friends_personal_space_does_not_stop_a_swarmer_that_has_room() {
    let mut game = flat();
    let player = game.player(Vec3::ZERO);
    let large = game.puppet(at(1.0, 0.6), WEST);
    game.get_mut::<Locomotion>(large).personal_space = 2.5;
    game.order(large, Order::move_to(Vec3::ZERO).or_closest());
    game.run(3.0);
    game.of_type("swarmer", at(8.0, 0.0), WEST);
    game.run(15.0);
    assert!(strikes_on(&game, player) > 3);
}
