//! Sound around walls, calls, jamming, hidden bodies and barks.

use bevy_ai_director::{
    commander::Bark,
    knowledge::{Jammer, Losses},
    orders::{Duty, Issuer},
};

use crate::harness::*;

#[test]
fn sound_goes_around_a_wall_and_weakens_on_the_way() {
    let is_heard = |range: f32, wall: f32| {
        let mut game = Game::new();
        let npc = game.puppet(at(-3.0, 0.0), EAST);
        game.wall(at(0.0, 0.0), 1.0, wall);
        game.send(Noise::disturbance(at(3.0, 0.0), range));
        game.tick();
        !game.contacts(npc).is_empty()
    };
    // The way round is 13.1 m with two corners, and the way through counts for 30 m.
    assert!(!is_heard(14.0, 10.0) && is_heard(16.0, 10.0));
    assert!(!is_heard(29.0, 100.0) && is_heard(31.0, 100.0));
}

#[test]
fn a_decoy_draws_one_guard_to_where_it_landed_and_not_to_the_thrower() {
    let mut game = Game::new();
    let npcs = [0.0, 2.0].map(|y| game.npc(at(0.0, y), EAST));
    let (squad, player) = (game.squad(None, &npcs), game.player(at(-40.0, 0.0)));
    game.run(1.0);
    game.send(Noise::disturbance(at(18.0, 0.0), 30.0));
    game.run(1.0);
    let looking: Vec<_> = npcs
        .into_iter()
        .filter(|&npc| game.doing(npc) == Some(OrderKind::Investigate))
        .collect();
    assert_eq!(looking.len(), 1);
    assert!(
        game.until(20.0, |game| game
            .position(looking[0])
            .distance(at(18.0, 0.0))
            < 3.6)
            .is_some()
    );
    assert!(game.contact(squad, player).is_none());
}

fn witness(call_time: f32) -> (Game, Entity, Entity, Entity) {
    let mut game = Game::new();
    game.res_mut::<Tuning>().knowledge.call_time = call_time;
    let npc = game.spawn((Brain::default(), Senses::horde()));
    let (squad, player) = (game.squad(None, &[npc]), game.player(at(9.0, 0.0)));
    (game, npc, squad, player)
}

#[test]
fn a_call_takes_its_tuned_time_down_to_none() {
    for call_time in [0.0, 0.6, 2.0] {
        let (mut game, npc, squad, player) = witness(call_time);
        game.until(1.0, |game| game.watches(npc, player));
        let told = |game: &mut Game| game.contact(squad, player).is_some();
        let took = if told(&mut game) {
            Some(0.0)
        } else {
            game.until(3.0, told)
        };
        assert_near(took.unwrap(), call_time, 0.02);
    }
}

#[test]
fn a_caller_that_is_killed_first_tells_nobody() {
    let (mut game, npc, squad, player) = witness(0.6);
    game.until(1.0, |game| game.watches(npc, player));
    game.run(0.5);
    game.insert(npc, Condition::Dead);
    game.run(5.0);
    assert!(game.contacts(squad).is_empty() && game.alert(squad) == AlertLevel::Calm);
}

#[test]
fn a_jammed_npc_fights_on_instinct_and_reports_when_the_jamming_stops() {
    let (mut game, npc, squad, player) = witness(0.6);
    let jammer = game.spawn(Jammer::new(30.0));
    game.run(6.0);
    assert!(game.contacts(squad).is_empty() && !game.log::<Strike>().is_empty());
    assert_eq!(game.get::<Duty>(npc).issuer(), Some(Issuer::Fallback));
    game.despawn(jammer);
    game.run(1.0);
    assert!(game.contact(squad, player).is_some());
}

#[test]
fn a_member_hears_of_a_mere_noise_only_with_an_order_to_attack_its_maker() {
    for is_searching in [false, true] {
        let mut game = Game::new();
        let [near, far] = [0.0, 20.0].map(|x| game.of_type("guard", at(x, 0.0), EAST));
        game.insert(near, Mover::Game);
        let squad = game.squad(None, &[near, far]);
        let player = game.player(at(-60.0, 0.0));
        if is_searching {
            game.send(Noise::gunfire(at(25.0, 0.0), 10.0));
        }
        game.run(2.0);
        game.send(Noise::disturbance(at(-8.0, 0.0), 12.0).by(player));
        game.run(1.5);
        let alarm = |who| {
            let mut contacts = game.get::<Contacts>(who).all().iter();
            contacts.find(|it| it.enemy().is_some()).map(|it| it.alarm)
        };
        assert_eq!(alarm(squad), Some(AlertLevel::Suspicious));
        assert_eq!(alarm(far).is_some(), is_searching);
        let mut ended = game.log::<OrderEnded>().iter();
        assert!(ended.all(|it| it.outcome != Outcome::Failed(Failure::LostTarget)));
    }
}

#[test]
fn a_body_that_is_moved_into_a_bush_is_not_found() {
    for hidden in [true, false] {
        let mut game = Game::new();
        let npcs = [0.0, 2.0].map(|y| game.npc(at(0.0, y), EAST));
        let squad = game.squad(None, &npcs);
        game.spawn((
            Obstacle::circle(1.0).blocking(Blocks::Sight),
            Transform::from_xyz(0.0, 12.0, 0.0),
        ));
        game.insert(npcs[0], Condition::Dead);
        game.teleport(npcs[0], at(if hidden { 0.0 } else { 2.0 }, 12.0));
        game.run(60.0);
        assert_eq!(game.get::<Losses>(squad).is_empty(), hidden);
        assert_eq!(
            game.log::<Bark>()
                .iter()
                .any(|bark| bark.reason == Reason::FoundBody),
            !hidden
        );
    }
}

#[test]
fn a_squad_says_a_line_once_until_it_has_cooled_down() {
    let mut game = Game::new();
    let npcs = [0.0, 2.0, 4.0]
        .map(|y| game.spawn((Brain::default(), Senses::horde(), placed(at(0.0, y), EAST))));
    game.squad(None, &npcs);
    game.player(at(30.0, 0.0));
    game.run(2.0);
    let spotted = |game: &Game| {
        game.log::<Bark>()
            .iter()
            .filter(|bark| bark.reason == Reason::EnemySpotted)
            .count()
    };
    assert_eq!(spotted(&game), 1);
    assert!(
        game.log::<OrderIssued>()
            .iter()
            .all(|issued| issued.order.reason != Reason::Unstated)
    );
}
