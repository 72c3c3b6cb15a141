//! Pressure, heat, personality, mood and knobs.

use bevy_ai_director::pacing::{EffectiveKnobs, Pressure, ResetPacing};

use crate::harness::*;

/// Half health, 20 enemies of which the nearest is 7 m off, 15 projectiles and a streak of 3.
fn hard_fight() -> Game {
    let mut game = Game::new();
    game.insert_resource(Pacing::On)
        .insert_resource(KillStreak(3));
    let player = game.player(Vec3::ZERO);
    game.insert(player, Vitals::new(50.0, 100.0));
    for index in 0..20 {
        game.puppet(at(7.0 + 2.0 * index as f32, 0.0), EAST);
    }
    let dead = game.puppet(at(1.0, 0.0), EAST);
    game.insert(dead, Condition::Dead);
    for _ in 0..15 {
        game.spawn(Projectile::new(Faction::ENEMIES, Vec3::X));
    }
    game.spawn(Projectile::new(Faction::PLAYERS, Vec3::X));
    game
}

#[test]
fn a_hard_fight_gives_the_stated_pressure_heat_and_personality() {
    let mut game = hard_fight();
    game.run(10.0);
    let pressure = *game.res::<Pressure>();
    assert_near(pressure.total(), 0.8, 1e-6);
    let parts = [
        pressure.health,
        pressure.enemies,
        pressure.projectiles,
        pressure.streak,
    ];
    for (part, wanted) in parts.into_iter().zip([0.3, 0.24, 0.1, 0.16]) {
        assert_near(part, wanted, 1e-6);
    }
    assert_near(game.res::<Heat>().get(), 7.024, 5e-4);
    assert_eq!(*game.res::<Personality>(), Personality::Predator);
}

#[test]
fn each_mood_moves_toward_its_target_at_its_own_rate() {
    let mut game = hard_fight();
    game.res_mut::<Mood>().urgency = 0.7;
    game.run(0.5);
    let mood = *game.res::<Mood>();
    for (value, target, factor) in [
        (mood.tension, 0.8, 1.0),
        (mood.chaos, 1.0, 1.0),
        (mood.dread, 0.62, 0.6),
        (mood.triumph, 0.1875, 1.0),
        (mood.calm, 0.0, 0.5),
        (mood.death_proximity, 0.5, 0.8),
        (mood.combat_density, 0.6, 1.0),
    ] {
        assert_near(
            value,
            target * (1.0 - ops::powf(1.0 - 2.5 * factor / HZ, 32.0)),
            1e-4,
        );
    }
    assert_eq!(mood.urgency, 0.7);
}

#[test]
fn the_personality_multiplies_the_knobs_and_leaves_them_alone() {
    let mut game = Game::new();
    let knobs = edited::<Knobs>(|knobs| knobs.fire_rate = 2.0);
    game.insert_resource(knobs);
    for (heat, personality, fire_rate, aggro_range, retreat) in [
        (2.99, Personality::Guardian, 0.7, 0.8, false),
        (3.0, Personality::Conductor, 1.0, 1.0, false),
        (6.0, Personality::Predator, 1.3, 1.2, true),
        (9.0, Personality::Demon, 1.6, 1.3, true),
    ] {
        game.insert_resource(Heat::new(heat));
        game.tick();
        let effective = game.res::<EffectiveKnobs>();
        assert_eq!(*game.res::<Personality>(), personality);
        assert_eq!(
            (effective.fire_rate, effective.aggro_range),
            (2.0 * fire_rate, aggro_range)
        );
        assert_eq!(effective.force_retreat, retreat);
        assert_eq!(*game.res::<Knobs>(), knobs);
    }
}

#[test]
fn pacing_can_be_switched_off_and_reset() {
    let mut game = hard_fight();
    game.run(2.0);
    game.insert_resource(Pacing::Off);
    let held = (*game.res::<Heat>(), *game.res::<Mood>());
    game.run(2.0);
    assert_eq!((*game.res::<Heat>(), *game.res::<Mood>()), held);

    game.res_mut::<Mood>().reward_moment = 1.0;
    ResetPacing.apply(game.world_mut());
    assert_eq!(
        (game.res::<Heat>().get(), *game.res::<Mood>()),
        (5.0, Mood::default())
    );
}

#[test]
fn values_out_of_range_leave_the_last_good_ones_in_force() {
    let mut game = hard_fight();
    game.tick();
    game.res_mut::<Knobs>().fire_rate = f32::NAN;
    game.res_mut::<Tuning>().pacing.pressure.enemies = 0.0;
    game.tick();
    assert_eq!(game.res::<EffectiveKnobs>().fire_rate, 1.0);
    assert_near(game.res::<Pressure>().enemies, 0.24, 1e-6);

    game.res_mut::<Tuning>().pacing.pressure.enemies = 40.0;
    game.tick();
    assert_near(game.res::<Pressure>().enemies, 0.15, 1e-6);
}
