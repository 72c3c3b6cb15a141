//! What an NPC does when nobody commands it.

use bevy_ai_director::orders::{Duty, Issuer};

use crate::harness::*;

fn order_kinds(game: &Game) -> Vec<OrderKind> {
    let mut kinds: Vec<_> = game
        .log::<OrderIssued>()
        .iter()
        .map(|issued| issued.order.kind())
        .collect();
    kinds.dedup();
    kinds
}

#[test]
fn it_patrols_a_small_ring_investigates_a_noise_and_goes_back() {
    let mut game = Game::new();
    let npc = game.npc(Vec3::ZERO, EAST);
    assert_eq!(
        game.until(20.0, |game| game.position(npc).length() > 3.5),
        None
    );
    assert!(game.position(npc).length() > 1.5);
    game.send(Noise::disturbance(at(15.0, 0.0), 30.0));
    assert!(
        game.until(15.0, |game| game.position(npc).x > 11.0)
            .is_some()
    );
    assert!(
        game.until(20.0, |game| game.position(npc).length() < 3.5)
            .is_some()
    );
    assert_eq!(
        order_kinds(&game),
        [OrderKind::Patrol, OrderKind::Investigate, OrderKind::Patrol]
    );
}

#[test]
fn it_hunts_what_it_hears_and_looks_where_it_lost_it() {
    use OrderKind::*;
    let mut game = Game::new();
    let (npc, player) = (game.npc(Vec3::ZERO, EAST), game.player(at(-300.0, 0.0)));
    game.run(1.0);
    game.send(Noise::gunfire(at(-8.0, 0.0), 30.0).by(player));
    game.run(20.0);
    assert_eq!(order_kinds(&game), [Patrol, Attack, Investigate, Patrol]);
    assert!(game.contacts(npc).is_empty());
}

#[test]
fn it_does_not_flap_between_two_equal_threats() {
    let mut game = Game::new();
    let npc = game.npc(Vec3::ZERO, EAST);
    game.insert(
        npc,
        (
            Senses::horde(),
            Locomotion::fixed(),
            Attacks::new([Attack::ranged()]),
        ),
    );
    let players = [1.0, -1.0].map(|side| (game.player(at(10.0 * side, 0.0)), side));
    for tick in 0..60 * 64 {
        for (player, side) in players {
            game.teleport(
                player,
                at(10.0 * side + 0.1 * ops::sin(tick as f32 / 20.0), 0.0),
            );
        }
        game.tick();
    }
    let attacks = game
        .log::<OrderIssued>()
        .iter()
        .filter(|issued| issued.order.kind() == OrderKind::Attack);
    assert_eq!(attacks.count(), 1);
}

#[test]
fn each_fallback_takes_over_when_the_commander_goes() {
    for (fallback, kind, issuer) in [
        (Fallback::Instinct, OrderKind::Attack, Issuer::Fallback),
        (Fallback::Hold, OrderKind::Hold, Issuer::Fallback),
        (Fallback::Patrol, OrderKind::Patrol, Issuer::Fallback),
        (Fallback::KeepOrder, OrderKind::Attack, Issuer::Commander),
    ] {
        let mut game = Game::new();
        let npc = game.spawn((Brain::new(fallback), Senses::horde()));
        let squad = game.squad(None, &[npc]);
        game.player(at(4.0, 0.0));
        game.run(3.0);
        game.despawn(squad);
        game.run(0.5);
        assert_eq!(
            (game.doing(npc), game.get::<Duty>(npc).issuer()),
            (Some(kind), Some(issuer))
        );
    }
}

#[test]
fn the_guard_of_the_guide_patrols_notices_raises_the_alarm_and_attacks() {
    let mut game = Game::with(DirectorPlugin::default());
    let player = game.player(Vec3::new(0.0, 0.0, 30.0));
    game.wall(Vec3::new(0.0, 0.0, 12.0), 8.0, 1.0);
    let base = game.spawn(Director::default());
    let squad = game.spawn((Commander::default(), SquadOf(base)));
    let guard = game.spawn((Brain::default(), MemberOf(squad), Transform::default()));
    assert!(
        game.until(20.0, |game| game.position(guard).length() > 2.0)
            .is_some()
    );
    assert_eq!(game.alert(base), AlertLevel::Calm);
    game.teleport(player, Vec3::new(0.0, 0.0, 2.0));
    assert!(
        game.until(60.0, |game| !game.log::<Strike>().is_empty())
            .is_some()
    );
    assert_eq!(
        (game.alert(base), game.position(guard).y),
        (AlertLevel::Combat, 0.0)
    );
}
