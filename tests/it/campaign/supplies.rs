//! Which spots hold what, and the need that it follows.

use bevy_ai_director::{
    pacing::{Intensity, Need},
    space::Tags,
};

use super::*;

const PLAN: &str = r#"(supplies: [(item: "medkit", density: 5, need: 1), (item: "rifle", density: 1000, tag: "rack")])"#;

/// The street with four spots between each pair of walls.
fn stocked(plan: &str) -> (Game, Entity, Vec<Entity>) {
    let (mut game, player) = street(plan);
    record::<SupplyChanged>(&mut game);
    game.insert_resource(Pacing::On);
    game.res_mut::<Tuning>().pacing.need.middling_for = 0.0;
    let spots = (0..80_u8).map(|index| {
        at(
            f32::from(index / 2) * 5.0 + 2.5,
            f32::from(index % 2) * 11.0 + 1.0,
        )
    });
    let spots = spots
        .map(|at| mark(&mut game, PlaceKind::Supply, at))
        .collect();
    (game, player, spots)
}

fn holding(game: &Game, spots: &[Entity], item: &str) -> usize {
    spots
        .iter()
        .filter(|&&spot| game.res::<Spawner>().supply(game.id(spot)) == Some(item))
        .count()
}

fn wound(game: &mut Game, player: Entity, health: f32) {
    game.get_mut::<Vitals>(player).health = health;
    game.tick();
}

#[test]
fn their_number_follows_the_density_and_the_need() {
    let found = [100.0, 70.0, 30.0].map(|health| {
        let (mut game, player, spots) = stocked(PLAN);
        wound(&mut game, player, health);
        holding(&game, &spots, "medkit") as f32 / game.res::<Flow>().length().unwrap() * 100.0
    });
    assert_eq!(found[0], 0.0);
    assert_near(found[1], 5.0, 1.0);
    assert_near(found[2], 10.0, 1.5);
}

#[test]
fn a_steep_need_multiplies_the_top_and_leaves_some_for_a_scratch() {
    let found = [85.0, 30.0].map(|health| {
        let (mut game, player, spots) =
            stocked(r#"(supplies: [(item: "medkit", density: 4, need: 3)])"#);
        wound(&mut game, player, health);
        holding(&game, &spots, "medkit") as f32 / game.res::<Flow>().length().unwrap() * 100.0
    });
    assert_near(found[0], 2.0, 0.6);
    assert_near(found[1], 16.0, 2.0);
}

#[test]
fn one_that_has_been_seen_never_changes_and_none_changes_in_view() {
    let (mut game, player, spots) = stocked(PLAN);
    game.tick();
    let (mut seen_for, mut checked) = (vec![0; spots.len()], 0);
    travel(&mut game, player, at(125.0, 6.5), |game| {
        let need = (game.res::<Clock>().tick().0 / 64 % 2) as f32;
        game.res_mut::<Spawner>().set_need("medkit", need);
        for (&spot, ticks) in spots.iter().zip(&mut seen_for) {
            let is_in_view = game
                .layout()
                .can_see(game.position(player), game.position(spot), 1.0);
            let has_changed = game.log::<SupplyChanged>()[checked..]
                .iter()
                .any(|change| change.spot == spot);
            assert!(!(has_changed && (is_in_view || *ticks >= 16)));
            *ticks = if is_in_view || *ticks >= 16 {
                *ticks + 1
            } else {
                0
            };
        }
        checked = game.log::<SupplyChanged>().len();
    });
    let changes = game.log::<SupplyChanged>();
    assert!(
        changes.len() > 15 && changes.iter().any(|change| change.item.is_none()),
        "{}",
        changes.len()
    );
}

#[test]
fn an_item_keeps_to_its_tag_and_out_of_forbidden_areas() {
    let (mut game, _, spots) = stocked(&PLAN.replace("])", r#"], forbidden: ["safe"])"#));
    for index in [40, 60] {
        game.insert(spots[index], Tags::new(["rack"]));
    }
    game.spawn((
        Area::circle("safe", 2.0),
        Transform::from_translation(game.position(spots[60])),
    ));
    game.run(1.1);
    assert_eq!(
        (
            holding(&game, &spots, "rifle"),
            holding(&game, &spots[40..41], "rifle")
        ),
        (1, 1)
    );
}

#[test]
fn a_wound_adds_need_only_in_a_fight_that_the_player_takes_part_in() {
    let (mut game, player, _) = stocked(PLAN);
    game.tick();
    game.send(Fired::by(player));
    wound(&mut game, player, 80.0);
    game.puppet(START + Vec3::X * 3.0, EAST);
    game.run(2.0);
    wound(&mut game, player, 60.0);
    assert_eq!(game.res::<Need>().get(), 0.0);
    game.send(Fired::by(player));
    wound(&mut game, player, 30.0);
    assert_near(game.res::<Need>().get(), 0.5, 1e-3);
}

#[test]
fn need_outlasts_the_healing_and_wears_off() {
    let (mut game, player, _) = stocked(PLAN);
    game.puppet(START + Vec3::X * 3.0, EAST);
    game.tick();
    wound(&mut game, player, 40.0);
    wound(&mut game, player, 100.0);
    game.run(27.0);
    assert_near(game.res::<Need>().get(), 0.5, 0.01);
    game.run(28.0);
    assert_eq!(game.res::<Need>().get(), 0.0);
}

#[test]
fn a_spot_holds_one_for_each_player_unless_the_plan_says_otherwise() {
    for (more, count) in [("", 3), (", per_player: 0.5", 2), (", per_player: 0", 1)] {
        let (mut game, ..) = stocked(&format!(
            r#"(supplies: [(item: "ammo", density: 5{more})])"#
        ));
        game.player(START + Vec3::X);
        game.player(START - Vec3::X);
        game.tick();
        let changes = game.log::<SupplyChanged>();
        assert!(changes.len() > 5 && changes.iter().all(|change| change.count == count));
    }
}

#[test]
fn a_run_begins_in_middling_need_and_wounds_from_before_the_first_attack_are_struck_off() {
    let (mut game, player, _) = stocked(PLAN);
    game.res_mut::<Tuning>().pacing.need.middling_for = 2.0;
    game.puppet(START + Vec3::X * 3.0, EAST);
    game.run(1.0);
    assert_eq!(game.res::<Need>().get(), 0.5);
    game.run(1.5);
    wound(&mut game, player, 40.0);
    assert_near(game.res::<Need>().get(), 1.0, 1e-3);
    game.send(Fired::by(player));
    game.tick();
    assert_near(game.res::<Need>().get(), 0.0, 1e-3);
}

#[test]
fn wounds_that_are_given_away_buy_no_intensity_above_half_health() {
    let (mut game, player, _) = stocked(PLAN);
    game.puppet(START + Vec3::X * 3.0, EAST);
    game.tick();
    let intensity = |game: &Game| game.res::<Intensity>().highest();
    wound(&mut game, player, 80.0);
    assert_near(intensity(&game), 0.2, 1e-3);
    game.send(Fired::by(player));
    game.tick();
    assert_near(intensity(&game), 0.0, 1e-3);
    wound(&mut game, player, 70.0);
    assert_near(intensity(&game), 0.1, 1e-3);
    game.run(1.5);
    wound(&mut game, player, 55.0);
    assert_near(intensity(&game), 0.1, 1e-3);
    wound(&mut game, player, 35.0);
    assert_near(intensity(&game), 0.3, 1e-3);
}
