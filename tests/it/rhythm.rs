//! The intensity curve, player intensity and presets, in an app.

use bevy_ai_director::{
    pacing::{IntensityCurve, RunProgress},
    tuning::Preset,
};

use crate::harness::*;

#[test]
fn the_curve_sets_the_aim_by_the_games_progress() {
    let mut game = Game::new();
    game.insert_resource(Pacing::On)
        .insert_resource(IntensityCurve::new([(1.0, 1.0), (0.5, 0.4)]).unwrap());
    for (progress, aim) in [(0.0, 0.4), (0.75, 0.7), (9.0, 1.0)] {
        game.res_mut::<RunProgress>().set(progress);
        game.tick();
        assert_near(game.res::<Rhythm>().aim(), aim, 1e-6);
    }
    assert!(IntensityCurve::new([(0.5, f32::NAN)]).is_err());
}

#[test]
fn an_app_counts_lost_health_and_enemies_that_are_despawned_nearby() {
    let mut game = Game::new();
    game.insert_resource(Pacing::On);
    let player = game.player(Vec3::ZERO);
    let [near, far] = [10.0, 30.0].map(|x| game.puppet(at(x, 0.0), EAST));
    game.tick();
    game.get_mut::<Vitals>(player).health = 90.0;
    game.send(Hurt::new(player, 10.0));
    game.despawn(near);
    game.despawn(far);
    game.run(0.1);
    let tuning = game.res::<Tuning>().pacing.intensity;
    assert_near(
        game.res::<Intensity>().highest(),
        tuning.from_damage * 0.1 + tuning.from_kill * 0.5,
        1e-5,
    );
}

#[test]
fn cyclic_is_the_default_and_the_other_presets_differ() {
    let [steady, cyclic, chaotic] = [Preset::Steady, Preset::Cyclic, Preset::Chaotic]
        .map(|preset| Tuning::default().with_preset(preset));
    assert_eq!(cyclic, Tuning::default());
    assert_eq!(steady.with_preset(Preset::Cyclic), cyclic);
    assert!(steady != cyclic && chaotic != cyclic && steady != chaotic);
}
