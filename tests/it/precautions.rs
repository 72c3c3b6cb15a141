//! Free patrols, what they do after an incident, and radio checks.

use bevy_ai_director::{
    orders::Duty,
    space::{Zone, ZoneOf},
};

use crate::harness::*;

fn yard(guards: u8, turf: Turf) -> (Game, Entity, Vec<Entity>) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    let guards =
        Vec::from_iter((0..guards).map(|y| game.of_type("guard", at(0.0, f32::from(y)), EAST)));
    let squad = game.squad(None, &guards);
    game.insert(squad, turf);
    (game, squad, guards)
}

fn with_reason(game: &Game, guards: &[Entity], reason: &Reason) -> Vec<Entity> {
    let has_it = |npc: &Entity| {
        game.get::<Duty>(*npc)
            .order()
            .is_some_and(|order| order.reason == *reason)
    };
    guards.iter().copied().filter(has_it).collect()
}

#[test]
fn a_free_patrol_covers_the_whole_turf_and_what_is_worth_more_more_often() {
    let (mut game, squad, guards) = yard(1, Turf::new(Vec3::ZERO, 20.0).with_free_patrols(1));
    let base = game.spawn(Director::default());
    game.insert(squad, SquadOf(base));
    let spots = [at(14.0, 0.0), at(-14.0, 0.0), at(0.0, 14.0), at(0.0, -14.0)];
    for (spot, worth) in spots.into_iter().zip([5.0, 0.0, 0.0, 0.0]) {
        game.spawn((
            edited(|zone: &mut Zone| (zone.radius, zone.worth, zone.garrison) = (3.0, worth, 0)),
            ZoneOf(base),
            placed(spot, EAST),
        ));
    }
    let mut near = [0; 4];
    game.until(400.0, |game| {
        for (ticks, spot) in near.iter_mut().zip(spots) {
            *ticks += u32::from(game.position(guards[0]).distance(spot) < 6.5);
        }
        false
    });
    assert!(
        near[1..]
            .iter()
            .all(|&ticks| ticks > 0 && ticks * 3 < near[0] * 2),
        "{near:?}"
    );
    assert_eq!(game.alarms(), [""; 0]);
}

#[test]
fn after_an_incident_a_pair_watches_the_way_that_the_intruder_came_and_the_rest_pair_up() {
    let (mut game, squad, guards) = yard(4, Turf::new(Vec3::ZERO, 14.0).with_free_patrols(4));
    let player = game.player(at(7.0, 1.0));
    game.until(10.0, |game| game.alert(squad) == AlertLevel::Combat)
        .unwrap();
    game.despawn(player);
    game.until(120.0, |game| game.alert(squad) == AlertLevel::Calm)
        .unwrap();
    game.run(30.0);
    let watchers = with_reason(&game, &guards, &Reason::WatchingEntry);
    assert_eq!(
        (
            watchers.len(),
            guards
                .iter()
                .filter(|&&npc| game.doing(npc) == Some(OrderKind::Follow))
                .count()
        ),
        (2, 1)
    );
    assert!(
        watchers
            .iter()
            .all(|&npc| game.position(npc).x > 0.0 && game.facing(npc).x > 0.0)
    );
    game.run(300.0);
    assert_eq!(with_reason(&game, &guards, &Reason::WatchingEntry), []);
}

#[test]
fn only_a_radio_check_finds_out_that_a_guard_is_missing() {
    for interval in [0.0, 20.0] {
        let (mut game, squad, guards) =
            yard(1, Turf::new(Vec3::ZERO, 4.0).with_radio_check(interval));
        game.wall(at(20.0, 0.0), 1.0, 30.0);
        let victim = game.sentry(at(30.0, 0.0));
        game.insert(victim, MemberOf(squad));
        game.run(3.0);
        game.insert(victim, Condition::Dead);
        let sent = game.until(30.0, |game| {
            !with_reason(game, &guards, &Reason::MissingGuard).is_empty()
        });
        let found = game.until(30.0, |game| game.alert(squad) >= AlertLevel::Alert);
        assert_eq!(
            (sent.is_some_and(|seconds| seconds > 15.0), found.is_some()),
            (interval > 0.0, interval > 0.0)
        );
    }
}
