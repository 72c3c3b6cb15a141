//! Melee and ranged attacks, and the knobs that bend them.

use bevy_ai_director::brain::AttackPhase;

use crate::harness::*;

fn duel(attack: Attack, distance: f32) -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let npc = game.npc(Vec3::ZERO, EAST);
    game.insert(npc, (Senses::horde(), Attacks::new([attack])));
    let player = game.player(at(distance, 0.0));
    (game, npc, player)
}

fn phase(game: &Game, npc: Entity) -> Option<AttackPhase> {
    game.get::<Attacking>(npc).swing().map(|swing| swing.phase)
}

#[test]
fn melee_closes_in_and_hits_once_per_swing_without_touching_health() {
    let (mut game, npc, player) = duel(Attack::melee(), 8.0);
    game.until(5.0, |game| phase(game, npc) == Some(AttackPhase::WindUp))
        .unwrap();
    assert!(game.position(npc).distance(at(8.0, 0.0)) <= 1.5);
    assert!(game.log::<Strike>().is_empty());
    game.until(2.0, |game| phase(game, npc).is_none()).unwrap();
    let hits: Vec<_> = game
        .log::<Strike>()
        .iter()
        .map(|strike| (strike.target, strike.damage))
        .collect();
    assert_eq!(hits, [(player, 10.0)]);
    assert_eq!(game.get::<Vitals>(player).health, 100.0);
}

#[test]
fn stepping_away_or_a_stun_in_the_wind_up_avoids_the_blow() {
    for stun in [false, true] {
        let (mut game, npc, player) = duel(Attack::melee(), 1.0);
        game.until(1.0, |game| phase(game, npc).is_some()).unwrap();
        match stun {
            true => game.insert(npc, Condition::Stunned),
            false => game.teleport(player, at(3.0, 0.0)),
        }
        game.run(0.8);
        assert!(game.log::<Strike>().is_empty());
    }
}

#[test]
fn a_shot_needs_range_and_a_sight_line() {
    let (mut game, npc, _) = duel(Attack::ranged(), 25.0);
    game.until(10.0, |game| !game.log::<Shot>().is_empty())
        .unwrap();
    let shot = game.log::<Shot>()[0].clone();
    assert!(shot.from.distance(at(25.0, 0.0)) <= 14.0);
    assert_near(shot.velocity.x, 16.0, 0.05);

    game.insert(npc, Locomotion::fixed());
    game.wall(at(20.0, 0.0), 1.0, 4.0);
    game.run(5.0);
    assert_eq!(game.log::<Shot>().len(), 1);
}

#[test]
fn attack_is_done_on_seeing_the_target_fall_and_fails_on_losing_it() {
    for (fate, wanted) in [
        (Condition::Dead, Outcome::Done),
        (Condition::Absent, Outcome::Failed(Failure::LostTarget)),
    ] {
        let (mut game, npc, player) = duel(Attack::melee(), 6.0);
        game.run(0.2);
        let id = game.order(npc, Order::attack(game.id(player)));
        game.run(0.2);
        game.insert(player, fate);
        game.run(3.0);
        assert_eq!(game.outcome(id), Some(wanted));
    }
}

#[test]
fn the_fire_rate_knob_scales_shots_and_suppress_firing_stops_them() {
    let shots = |turn: fn(&mut Knobs)| {
        let (mut game, ..) = duel(Attack::ranged(), 6.0);
        game.insert_resource(edited(turn));
        game.run(28.0);
        game.log::<Shot>().len()
    };
    assert_eq!(shots(|_| {}), 20);
    assert_eq!(shots(|knobs| knobs.fire_rate = 2.0), 40);
    assert_eq!(shots(|knobs| knobs.suppress_firing = true), 0);
}

#[test]
fn force_retreat_makes_only_the_wounded_break_off_and_they_come_back() {
    for (forced, health, retreats) in [
        (true, 30.0, true),
        (false, 30.0, false),
        (true, 90.0, false),
    ] {
        let (mut game, npc, _) = duel(Attack::melee(), 1.0);
        game.res_mut::<Knobs>().force_retreat = forced;
        game.get_mut::<Vitals>(npc).health = health;
        let gone = game.until(4.0, |game| game.position(npc).length() > 7.0);
        assert_eq!(gone.is_some(), retreats);
        assert!(
            game.until(8.0, |game| !game.log::<Strike>().is_empty())
                .is_some()
        );
    }
}

#[test]
fn hostile_factions_fight_with_no_protagonist_and_allies_do_not() {
    for allied in [false, true] {
        let mut game = Game::new();
        let (red, blue) = (game.npc(Vec3::ZERO, EAST), game.npc(at(4.0, 0.0), WEST));
        game.insert(blue, Faction(2));
        if allied {
            game.res_mut::<bevy_ai_director::actor::Alliances>()
                .ally(Faction::ENEMIES, Faction(2));
        }
        game.run(20.0);
        let was_hit = |npc| {
            game.log::<Strike>()
                .iter()
                .any(|strike| strike.target == npc)
        };
        assert_eq!([red, blue].map(was_hit), [!allied; 2]);
    }
}
