//! Intensity and the rhythm, mostly as plain steps with no app.

use bevy_ai_director::{
    pacing::{
        IntensityCurve, Phase, PhaseCause, PlayerSnapshot, RhythmTuning, RunProgress, Takeover,
    },
    sim::{RunSeed, Tick},
    tuning::Preset,
};

use crate::harness::*;
use Phase::*;

const DT: f32 = 1.0 / HZ;

/// Steps until the phase changes: the new phase, why, and the seconds that it took.
fn next(
    rhythm: &mut Rhythm,
    intensity: f32,
    tuning: &RhythmTuning,
) -> Option<(Phase, PhaseCause, f32)> {
    let mut random = RunSeed::new(rhythm.beat().into()).stream(default(), "test", Tick(0));
    (1..=64 * 200_u16).find_map(|tick| {
        let change = rhythm.step((intensity, 0.8), DT, tuning, &mut random)?;
        Some((change.phase, change.cause, f32::from(tick) * DT))
    })
}

fn in_a_lull() -> Rhythm {
    let mut rhythm = Rhythm::default();
    while next(&mut rhythm, 0.0, &default()).unwrap().0 != Relax {}
    rhythm
}

#[test]
fn intensity_rises_with_wounds_and_close_kills_and_decays_only_out_of_a_fight() {
    let mut intensity = Intensity::default();
    let mut run = |seconds: f32, edit: fn(&mut PlayerSnapshot)| {
        let mut players = [edited(edit), PlayerSnapshot::default()];
        players[1].id = StableId::chosen(1);
        (0..(seconds * HZ) as u32).for_each(|_| intensity.step(&players, DT, &default()));
        assert_eq!(intensity.of(StableId::chosen(1)), 0.0);
        intensity.highest()
    };
    assert_near(run(DT, |it| it.damage = 25.0), 0.25, 1e-6);
    assert_near(run(DT, |it| it.close_kills = 0.5), 0.29, 1e-6);
    assert_eq!(run(DT, |it| it.damage = 500.0), 1.0);
    assert_eq!(run(60.0, |it| it.nearest_enemy = Some(5.0)), 1.0);
    assert_near(run(2.0 + 15.0, |_| {}), 0.5, 1e-2);
    assert_eq!(run(15.1, |_| {}), 0.0);
}

#[test]
fn the_cycle_keeps_its_lengths() {
    let (mut rhythm, tuning) = (Rhythm::default(), default());
    for _ in 0..20 {
        assert_eq!(
            next(&mut rhythm, 0.8, &tuning),
            Some((Peak, PhaseCause::Intensity, 15.0))
        );
        let (phase, _, held) = next(&mut rhythm, 0.0, &tuning).unwrap();
        assert!(phase == Fade && (3.0..=5.0 + DT).contains(&held));
        assert_eq!(
            next(&mut rhythm, 0.5, &tuning),
            Some((Relax, PhaseCause::Intensity, DT))
        );
        let (phase, _, rested) = next(&mut rhythm, 1.0, &tuning).unwrap();
        assert!(phase == BuildUp && (30.0..=45.0 + DT).contains(&rested));
    }
}

#[test]
fn neither_an_untouched_player_nor_one_who_never_calms_down_stalls_it() {
    let (mut rhythm, tuning) = (Rhythm::default(), RhythmTuning::default());
    assert_eq!(
        next(&mut rhythm, 0.0, &tuning),
        Some((Peak, PhaseCause::TimeOut, tuning.build_up_max))
    );
    next(&mut rhythm, 1.0, &tuning);
    assert_eq!(
        next(&mut rhythm, 1.0, &tuning),
        Some((Relax, PhaseCause::TimeOut, tuning.fade_max))
    );
}

#[test]
fn only_a_script_that_says_so_cuts_a_lull_short() {
    let hasty = edited(|it: &mut RhythmTuning| (it.relax_min, it.relax_max) = (1.0, 1.0));
    assert!(next(&mut in_a_lull(), 0.0, &hasty).unwrap().2 >= 30.0);
    let after = |takeover| {
        let mut rhythm = in_a_lull();
        rhythm.take_over(takeover);
        next(&mut rhythm, 0.0, &hasty).unwrap().2
    };
    assert_eq!(after(Takeover::new(Peak)), 30.0);
    assert!(after(Takeover::new(Fade).lasting(1.0)) >= 30.0);
    assert_eq!(after(Takeover::new(Peak).overriding_lull()), DT);
}

#[test]
fn a_script_that_asks_for_a_build_up_during_a_peak_waits_for_the_rest() {
    let (mut rhythm, tuning) = (Rhythm::default(), default());
    next(&mut rhythm, 1.0, &tuning);
    rhythm.take_over(Takeover::new(BuildUp));
    let [fade, relax, held] = [(); 3].map(|()| next(&mut rhythm, 0.0, &tuning).unwrap());
    assert_eq!(
        (fade.0, relax.0, held),
        (Fade, Relax, (BuildUp, PhaseCause::Script, 30.0))
    );
}

#[test]
fn a_script_holds_its_phase_and_rest_follows_a_finale() {
    let (mut rhythm, tuning) = (Rhythm::default(), default());
    rhythm.take_over(Takeover::new(Peak));
    assert_eq!(
        next(&mut rhythm, 0.0, &tuning),
        Some((Peak, PhaseCause::Script, DT))
    );
    assert_eq!(next(&mut rhythm, 0.0, &tuning), None);
    rhythm.hand_back();
    assert_eq!(
        next(&mut rhythm, 0.0, &tuning),
        Some((Fade, PhaseCause::Script, DT))
    );
}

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
        .map(|it| Tuning::default().with_preset(it));
    assert_eq!(cyclic, Tuning::default());
    assert_eq!(steady.with_preset(Preset::Cyclic), cyclic);
    assert!(steady != cyclic && chaotic != cyclic && steady != chaotic);
}
