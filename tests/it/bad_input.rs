//! What is wrong is said once, nothing panics, and other NPCs play on as they would have.

use bevy_ai_director::{
    actor::{LinkOf, Modifiers},
    brain::Impulse,
    knowledge::Tip,
    space::{Door, Zone, ZoneOf},
};

use crate::{harness::*, logs::assert_logs, unpack};

const FAR: Vec3 = Vec3::new(300.0, 0.0, 0.0);

/// Where a guard ends up, and how often it strikes, in a fight far from some mischief.
fn fight(mischief: impl FnOnce(&mut Game)) -> (Vec3, usize) {
    let mut game = Game::new();
    let guard = game.of_type("grunt", Vec3::ZERO, EAST);
    game.player(at(6.0, 0.0));
    mischief(&mut game);
    game.run(5.0);
    assert_eq!(unpack::state_with_nan(game.world()), [""; 0]);
    (
        game.position(guard),
        game.log::<Strike>()
            .iter()
            .filter(|strike| strike.attacker == guard)
            .count(),
    )
}

fn npc_with(bundle: impl Bundle) -> impl FnOnce(&mut Game) {
    |game| {
        let npc = game.npc(FAR, EAST);
        game.squad(None, &[npc]);
        game.insert(npc, bundle);
    }
}

fn thing(bundle: impl Bundle) -> impl FnOnce(&mut Game) {
    |game| {
        let thing = game.spawn(Transform::from_translation(FAR));
        game.insert(thing, bundle);
    }
}

#[track_caller]
fn assert_harmless(case: &str, words: &[&str], mischief: impl FnOnce(&mut Game)) {
    assert_logs(case, words, || {
        let plain = fight(|_| {});
        assert!(plain.1 > 0);
        assert_eq!(fight(mischief), plain);
    });
}

#[test]
fn numbers_that_are_not_numbers() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let case = |name: &str| format!("{name} {bad}");
        let nowhere = Transform::from_xyz(bad, 0.0, 0.0);
        assert_harmless(
            &case("npc"),
            &["position is not a number"],
            npc_with(nowhere),
        );
        assert_harmless(
            &case("player"),
            &["position is not a number"],
            thing((Protagonist, nowhere)),
        );
        assert_harmless(
            &case("wall"),
            &["left out of the level"],
            thing((Obstacle::circle(1.0), nowhere)),
        );
        assert_harmless(&case("health"), &["counts as unhurt"], |game| {
            game.insert_resource(Pacing::On);
            game.res_mut::<Tuning>().pacing.heat.rate = 0.0;
            thing((Protagonist, Vitals::new(bad, 100.0)))(game);
        });
        assert_harmless(&case("knob"), &["`fire_rate`"], |game| {
            game.res_mut::<Knobs>().fire_rate = bad
        });
        assert_harmless(&case("tuning"), &["`knowledge.call_time`"], |game| {
            game.res_mut::<Tuning>().knowledge.call_time = bad;
        });
        assert_harmless(
            &case("modifier"),
            &["`speed`"],
            npc_with(edited(|modifiers: &mut Modifiers| modifiers.speed = bad)),
        );
        assert_harmless(&case("noise"), &["a noise"], |game| {
            game.send(Noise::gunfire(at(bad, 0.0), 9.0))
        });
        assert_harmless(
            &case("messages"),
            &["a tip", "an impulse", "is refused"],
            |game| {
                let npc = game.npc(FAR, EAST);
                game.send(Tip::new(npc, Subject::Unknown, at(bad, 0.0)));
                game.send(Impulse::new(npc, at(bad, 0.0)));
                game.send(Hurt::new(npc, bad).travelling(at(bad, 0.0)));
                game.order(npc, Order::move_to(at(bad, 0.0)));
            },
        );
    }
}

#[test]
fn sizes_and_health_of_zero_or_less() {
    for bad in [0.0, -1.0] {
        let case = |name: &str| format!("{name} {bad}");
        assert_harmless(
            &case("radius"),
            &["`radius`"],
            npc_with(edited(|figure: &mut Figure| figure.radius = bad)),
        );
        assert_harmless(
            &case("health"),
            &["counts as unhurt"],
            npc_with(Vitals::full(bad)),
        );
        assert_harmless(
            &case("turf"),
            &["`radius`"],
            thing((Commander::default(), Turf::new(FAR, bad))),
        );
        assert_harmless(&case("zone"), &["`radius`"], thing(Zone::new(bad, 1, 2)));
    }
}

#[test]
fn obstacles_with_no_shape() {
    let corners =
        |all: &[(f32, f32)]| Obstacle::polygon(all.iter().map(|&corner| Vec2::from(corner)));
    let left_out = &["left out of the level"];
    assert_harmless("empty", left_out, thing(corners(&[])));
    assert_harmless(
        "line",
        left_out,
        thing(corners(&[(0.0, 0.0), (1.0, 1.0), (2.0, 2.0)])),
    );
    assert_harmless(
        "bow tie",
        left_out,
        thing(corners(&[(0.0, 0.0), (2.0, 2.0), (2.0, 0.0), (0.0, 2.0)])),
    );
    assert_harmless("point", left_out, thing(Obstacle::circle(0.0)));
    assert_harmless("flat", left_out, thing(Obstacle::rectangle(3.0, 0.0)));
    assert_harmless("vast", left_out, thing(Obstacle::rectangle(1e30, 1e30)));
    assert_harmless("door", left_out, thing(Door::new(0.0)));
    let ring = (0..20_000).map(|step| Vec2::from_angle(step as f32 * 3e-4) * 9.0);
    assert_harmless("intricate", left_out, thing(Obstacle::polygon(ring)));
}

#[test]
fn chains_of_command_that_are_short_or_lead_astray() {
    assert_harmless("no members", &[], |game| {
        let base = game.spawn(Director::default());
        game.squad(Some(base), &[]);
        game.spawn(Director::default());
    });
    assert_harmless("no base", &[], npc_with(()));
    assert_harmless("member of a base", &["has no `Commander`"], |game| {
        let base = game.spawn(Director::default());
        thing((Brain::default(), MemberOf(base)))(game);
    });
    assert_harmless("squad of a squad", &["has no `Director`"], |game| {
        let squad = game.squad(None, &[]);
        game.squad(Some(squad), &[]);
    });
    assert_harmless(
        "npc in a base",
        &["joins a squad with `MemberOf`"],
        |game| {
            let base = game.spawn(Director::default());
            thing((Brain::default(), SquadOf(base)))(game);
        },
    );
    assert_harmless("link to a rock", &["`LinkOf`"], |game| {
        let rock = game.spawn(());
        game.spawn((Director::default(), LinkOf(rock)));
    });
    assert_harmless("zone of a rock", &["`ZoneOf`"], |game| {
        let rock = game.spawn(());
        thing((Zone::new(5.0, 1, 2), ZoneOf(rock)))(game);
    });
}

#[test]
fn what_a_game_has_too_much_or_too_little_of() {
    assert_harmless("no asset plugin", &["`AssetPlugin`"], |game| {
        game.insert_resource(DesignFiles::default().tuning("tuning.ron"));
    });
    assert_harmless("too many", &["`brain.most_npcs` is 3"], |game| {
        game.res_mut::<Tuning>().brain.most_npcs = 3;
        (0..9).for_each(|_| _ = game.npc(FAR, EAST));
    });
    assert_logs("no protagonist", &[], || {
        let mut game = Game::new();
        game.insert_resource(Pacing::On)
            .insert_resource(shipped("horde").spawns);
        let npc = game.npc(Vec3::ZERO, EAST);
        game.run(10.0);
        assert_eq!(game.doing(npc), Some(OrderKind::Patrol));
    });
}

#[test]
fn a_guard_goes_round_a_wall_and_strikes_about_as_often_at_every_tick_rate() {
    for rate in [10, 20, 30, 50, 64, 144, 240] {
        assert_logs(&format!("{rate} Hz"), &[], || {
            let [usual, found] = [64, rate].map(|rate| {
                let mut game = Game::new();
                game.insert_resource(Time::<Fixed>::from_hz(rate.into()));
                let (npc, player) = (
                    game.of_type("grunt", Vec3::ZERO, EAST),
                    game.player(at(8.0, 0.0)),
                );
                game.spawn((
                    Obstacle::rectangle(0.2, 6.0).blocking(Blocks::Movement),
                    placed(at(4.0, 0.0), Vec2::Y),
                ));
                for _ in 0..20 * rate {
                    game.tick();
                    let off = (game.position(npc) - at(4.0, 0.0)).abs();
                    assert!(off.x > 0.1 || off.y > 3.0);
                }
                game.log::<Strike>()
                    .iter()
                    .filter(|strike| strike.target == player)
                    .count() as f32
            });
            assert!(usual > 5.0);
            assert_near(found, usual, usual * 0.25);
        });
    }
}
