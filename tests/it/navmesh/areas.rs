//! Area costs: ground that costs more or less, or is forbidden.

use bevy_ai_director::{
    brain::Impulse,
    space::{Area, AreaCosts, DefaultAreaCosts, PositionQuery},
};

use super::*;

fn costs() -> AreaCosts {
    AreaCosts::default()
}

/// A game of each kind, and what makes a position in it.
fn both() -> [(Game, Place); 2] {
    [(Game::new(), at), (on_ground(100.0), on)]
}

fn put(game: &mut Game, area: Area, at: Vec3) -> Entity {
    game.spawn((area, Transform::from_translation(at)))
}

#[test]
fn a_guard_keeps_to_a_road_that_is_worth_the_detour_and_a_new_cost_rebuilds_nothing() {
    for (mut game, place) in both() {
        game.insert_resource(NpcTypes::empty());
        put(
            &mut game,
            Area::rectangle("road", 70.0, 3.0),
            place(0.0, 8.0),
        );
        game.tick();
        game.layout().bake_now(0.3);
        let baked = game.layout().tiles_baked();
        for (cost, on_the_road) in [(0.4, 0.65..0.9), (0.98, 0.0..0.01)] {
            let npc = game.puppet_at(place(-30.0, 0.0));
            game.insert(npc, costs().with("road", cost));
            let (outcome, trail) = run_to(&mut game, npc, place(30.0, 0.0));
            let share =
                trail.iter().filter(|at| at.y + at.z > 6.5).count() as f32 / trail.len() as f32;
            assert!(
                outcome == DONE && on_the_road.contains(&share),
                "{cost}: {outcome:?}, {share}"
            );
            game.despawn(npc);
        }
        assert_eq!(game.layout().tiles_baked(), baked);
    }
}

#[test]
fn a_maps_water_is_swum_only_by_those_who_can_and_its_swamp_is_gone_round_by_those_who_mind() {
    let walk = |rows: &[&str], own: AreaCosts| {
        let mut game = Game::new();
        game.level(rows);
        let npc = game.puppet(at(0.5, 0.5), EAST);
        game.insert(npc, own);
        let (outcome, trail) = run_to(&mut game, npc, at(6.5, 0.5));
        assert!(game.layout().can_see(at(0.5, 0.5), at(6.5, 0.5), 1.0));
        (outcome == DONE).then(|| length(&trail))
    };
    let river = ["..WWW..", "..WWW.."];
    assert_eq!(walk(&river, costs()), None);
    assert_near(walk(&river, costs().with("water", 2.0)).unwrap(), 6.0, 0.2);
    let swamp = [".......", "..SSS..", "..SSS.."];
    assert_near(walk(&swamp, costs()).unwrap(), 6.0, 0.2);
    assert_near(walk(&swamp, costs().with("swamp", 5.0)).unwrap(), 7.9, 0.4);
}

#[test]
fn nobody_enters_a_forbidden_area_in_a_crowd_or_when_thrown() {
    for (mut game, place) in both() {
        game.insert_resource(DefaultAreaCosts(costs().forbidding("fire")));
        for side in [-1.0, 1.0] {
            put(
                &mut game,
                Area::rectangle("fire", 6.0, 20.0),
                place(0.0, side * 11.2),
            );
        }
        let crowd = Vec::from_iter((0..120_u8).map(|index| {
            let goal = place(
                30.0 - f32::from(index / 12) * 2.0,
                f32::from(index % 12) * 2.0 - 11.0,
            );
            let npc = game.puppet_at(place(
                -4.0 - f32::from(index / 12) * 0.7,
                f32::from(index % 12) * 0.7 - 4.0,
            ));
            game.order(npc, Order::move_to(goal).at(Gait::Run));
            npc
        }));
        let mut ticks = 0;
        game.until(25.0, |game| {
            ticks += 1;
            game.send(Impulse::new(
                crowd[ticks % crowd.len()],
                place(4.0, 9.0) * f32::from(ticks < 400),
            ));
            for at in crowd.iter().map(|&npc| game.position(npc)) {
                assert!(
                    at.x.abs() >= 3.0 || !(1.2..21.2).contains(&(at.y + at.z).abs()),
                    "{at}"
                );
            }
            false
        });
        assert!(
            crowd
                .iter()
                .filter(|&&npc| game.position(npc).x > 3.0)
                .count()
                > 100
        );
    }
}

#[test]
fn a_fire_that_appears_is_gone_round_and_one_that_is_caught_in_it_gets_out() {
    for (mut game, place) in both() {
        let [walker, caught] = [place(-12.0, 0.0), place(0.5, 0.5)].map(|at| game.puppet_at(at));
        for npc in [walker, caught] {
            game.insert(npc, costs().forbidding("fire"));
        }
        let id = game.order(walker, Order::move_to(place(12.0, 0.0)).at(Gait::Run));
        game.run(1.0);
        put(&mut game, Area::circle("fire", 5.0), Vec3::ZERO);
        game.run(0.5);
        let out = game.order(caught, Order::move_to(place(0.0, -12.0)).at(Gait::Run));
        game.until(12.0, |game| {
            assert!(game.position(walker).length() > 5.0);
            false
        });
        assert_eq!([game.outcome(id), game.outcome(out)], [DONE; 2]);
    }
}

#[test]
fn changing_an_npcs_costs_makes_it_plan_again() {
    let mut game = Game::new();
    put(&mut game, Area::rectangle("mud", 4.0, 16.0), Vec3::ZERO);
    let npc = game.puppet(at(-10.0, 0.0), EAST);
    let id = game.order(npc, Order::move_to(at(10.0, 0.0)).at(Gait::Run));
    game.run(0.5);
    game.insert(npc, costs().with("mud", 20.0));
    game.until(12.0, |game| {
        assert!(!Rect::new(-2.0, -8.0, 2.0, 8.0).contains(game.position(npc).xy()));
        game.outcome(id).is_some()
    });
    assert_eq!(game.outcome(id), DONE);
}

#[test]
fn a_horde_that_shares_a_field_keeps_to_its_own_costs() {
    let mut game = Game::new();
    let mut grid = TileGrid::new(120, 60);
    for cell in (0..120 * 60).map(|index| IVec2::new(index % 120, index / 120)) {
        if (95..98).contains(&cell.x) && cell.y < 52 {
            grid.mark(cell, "water");
        } else if cell % 4 == IVec2::ZERO && cell.x > 24 {
            grid.block(cell);
        }
    }
    game.spawn(grid);
    let all = Vec::from_iter((0..160_u8).map(|index| {
        let npc = game.puppet(
            at(
                2.0 + f32::from(index / 20) * 2.0,
                2.0 + f32::from(index % 20),
            ),
            EAST,
        );
        game.insert(
            npc,
            if index % 2 == 0 {
                costs().with("water", 1.5)
            } else {
                costs()
            },
        );
        game.order(npc, Order::move_to(at(110.5, 10.5)).at(Gait::Run));
        npc
    }));
    let mut by_the_ford = [0, 0];
    let mut has_crossed = vec![false; all.len()];
    game.until(60.0, |game| {
        for (index, at) in all.iter().map(|&npc| game.position(npc)).enumerate() {
            if at.x > 96.5 && !std::mem::replace(&mut has_crossed[index], true) {
                by_the_ford[index % 2] += usize::from(at.y > 52.0);
            }
        }
        has_crossed.iter().all(|&has| has)
    });
    assert_eq!(by_the_ford, [0, 80]);
}

#[test]
fn a_bridge_over_water_is_not_water() {
    for river in [
        Area::rectangle("water", 4.0, 40.0).with_height(0.5),
        Area::rectangle("water", 4.0, 40.0),
    ] {
        let mut game = on_ground(30.0);
        put(&mut game, river, Vec3::ZERO);
        game.spawn(cuboid([-4.0, 2.2, 5.0], [4.0, 2.4, 7.0]));
        for (step, side) in (0..5_u8)
            .map(f32::from)
            .flat_map(|step| [(step, -1.0), (step, 1.0)])
        {
            let x = side * (4.25 + step * 0.5);
            game.spawn(cuboid(
                [x - 0.25, 0.0, 5.0],
                [x + 0.25, 2.0 - step * 0.4, 7.0],
            ));
        }
        let npc = game.puppet_at(on(-10.0, 0.0));
        let (outcome, trail) = run_to(&mut game, npc, on(10.0, 0.0));
        assert_eq!(outcome, DONE);
        assert!(trail.iter().all(|at| at.x.abs() > 2.0 || at.y > 2.3));
    }
}

#[test]
fn cover_searches_and_spawns_keep_out_of_what_is_forbidden() {
    for (mut game, place) in both() {
        record::<SpawnRequest>(&mut game);
        game.spawn((
            Obstacle::rectangle(4.0, 1.0),
            Transform::from_translation(place(0.0, 4.0)),
        ));
        put(
            &mut game,
            Area::rectangle("fire", 100.0, 50.0),
            place(0.0, 25.0 + 2.0),
        );
        game.tick();
        let cover = PositionQuery::cover(Vec3::ZERO, place(0.0, -10.0));
        let find = |own| cover.find(&game.layout().with_costs(&own), &mut default());
        assert!(find(costs()).is_some() && find(costs().forbidding("fire")).is_none());

        let mut types = game.res::<NpcTypes>().clone();
        let mut shy = types.get("grunt").unwrap().clone();
        shy.areas = costs().forbidding("fire");
        types.insert("shy", shy).unwrap();
        game.insert_resource(types);
        let player = game.player(place(0.0, -3.0));
        game.insert(player, PlayerView::Around(Vec2::splat(10.0)));
        let plan = br#"(cues: [(when: Every(seconds: 0.5), action: Wave(budget: 12, mix: {"shy": 1}, shape: Ring))])"#;
        game.insert_resource(SpawnPlan::from_ron(plan).unwrap());
        game.run(4.0);
        let spawns = Vec::from_iter(
            game.log::<SpawnRequest>()
                .iter()
                .map(|request| request.transform.translation),
        );
        assert!(
            spawns.len() > 5 && spawns.iter().all(|at| at.y + at.z < 2.0),
            "{spawns:?}"
        );
    }
}

#[test]
fn a_squad_searches_only_ground_that_it_may_walk_on() {
    let mut game = Game::new();
    put(
        &mut game,
        Area::rectangle("water", 100.0, 50.0),
        at(0.0, 27.0),
    );
    let guards = [0.0, -2.0].map(|y| game.npc(at(0.0, y), EAST));
    let (squad, player) = (game.squad(None, &guards), game.player(at(6.0, 0.0)));
    assert!(
        game.until(10.0, |game| game.alert(squad) == AlertLevel::Combat)
            .is_some()
    );
    game.teleport(player, at(500.0, 0.0));
    let mut believed = 0;
    game.until(20.0, |game| {
        let belief = &game
            .get::<bevy_ai_director::commander::SquadStatus>(squad)
            .belief;
        believed += belief.len();
        assert!(
            belief.iter().all(|(at, _)| at.y < 2.0)
                && guards.iter().all(|&guard| game.position(guard).y < 2.0)
        );
        false
    });
    assert!(believed > 0);
}

#[test]
fn a_type_gives_its_costs_in_a_file_and_a_bad_one_is_refused() {
    let read = |areas: &str| {
        NpcTypes::default()
            .overlaid(format!(r#"(types: {{"hound": (areas: {areas})}})"#).as_bytes())
    };
    let types = read(r#"(costs: {"water": 2}, forbids: ["fire"])"#).unwrap();
    assert_eq!(
        types.get("hound").unwrap().areas,
        costs().with("water", 2.0).forbidding("fire")
    );
    for (areas, words) in [
        (r#"(costs: {"road": 0})"#, "from 0.1 to 1000"),
        (
            r#"(costs: {"fire": 2}, forbids: ["fire"])"#,
            "forbidden too",
        ),
        (r#"(cost: {})"#, "cost"),
    ] {
        let cause = read(areas).unwrap_err().to_string();
        assert!(cause.contains(words), "{cause}");
    }
}

#[test]
fn a_save_keeps_an_npcs_costs_and_its_way_by_them() {
    let make = || {
        let mut game = Game::new();
        put(&mut game, Area::rectangle("mud", 4.0, 8.0), Vec3::ZERO);
        let npc = game.puppet(at(-4.0, 0.0), EAST);
        game.insert(npc, costs().with("mud", 20.0));
        game.order(npc, Order::move_to(at(10.0, 0.0)));
        game
    };
    assert_resumes(make, |game, _| game.tick(), 20);
    let (mut saved, mut fresh) = (make(), Game::new());
    saved.tick();
    let npc = Snapshot::take(saved.world())
        .unwrap()
        .rebuild_actors(fresh.world_mut())
        .unwrap()[0];
    assert_eq!(fresh.get::<AreaCosts>(npc).cost("mud"), Some(20.0));
}

#[test]
fn a_sea_with_no_bed_is_not_on_the_boat_above_it() {
    for depth in [1.0, 50.0] {
        let mut game = on_ground(10.0);
        put(
            &mut game,
            Area::rectangle("water", 40.0, 40.0),
            Vec3::NEG_Y * depth,
        );
        game.tick();
        assert_eq!(way(&game, on(-3.0, 0.0), on(3.0, 0.0)), Some(6.0));
    }
}

#[test]
fn a_dear_area_is_gone_round_as_a_wall_is() {
    let mut game = Game::new();
    put(&mut game, Area::rectangle("mud", 6.0, 30.0), Vec3::ZERO);
    game.tick();
    let [from, to] = [-10.0, 10.0].map(|x| at(x, 0.0));
    for own in [costs().with("mud", 1000.0), costs().forbidding("mud")] {
        let path = game.layout().with_costs(&own).path(from, to, 0.3).unwrap();
        assert_near(path.length(from, &game.layout().axes()), 40.0, 0.1);
    }
}

#[test]
fn one_that_is_caught_in_a_wall_of_fire_leaves_on_the_side_of_its_goal() {
    let mut game = on_ground(40.0);
    put(&mut game, Area::rectangle("fire", 4.0, 40.0), on(1.0, 0.0));
    let npc = game.puppet_at(Vec3::ZERO);
    game.insert(npc, costs().forbidding("fire"));
    assert_eq!(run_to(&mut game, npc, on(15.0, 0.0)).0, DONE);
}
