//! The phases of the pacing cycle, stepped with no app.

use super::{Phase::*, PhaseCause::*, *};
use crate::sim::{RunSeed, Tick};

const DT: f32 = 1.0 / 64.0;

/// Steps until the phase changes: the new phase, why, and the seconds that it took.
fn next(
    rhythm: &mut Rhythm,
    intensity: f32,
    tuning: &RhythmTuning,
) -> Option<(Phase, PhaseCause, f32)> {
    let mut random = RunSeed::new(rhythm.beat().into()).stream(default(), "test", Tick(0));
    (1..=64 * 200_u16).find_map(|tick| {
        let change = rhythm.step(intensity, 0.8, DT, tuning, &mut random)?;
        Some((change.phase, change.cause, f32::from(tick) * DT))
    })
}

fn in_a_lull() -> Rhythm {
    let mut rhythm = Rhythm::default();
    while rhythm.phase() != Relax {
        next(&mut rhythm, 0.0, &default()).unwrap();
    }
    rhythm
}

#[test]
fn the_cycle_keeps_its_lengths() {
    let (mut rhythm, tuning) = (Rhythm::default(), default());
    for _ in 0..20 {
        let change = next(&mut rhythm, 0.8, &tuning);
        assert_eq!(change, Some((Peak, Intensity, 15.0)));
        let (phase, _, held) = next(&mut rhythm, 0.0, &tuning).unwrap();
        assert!(phase == Fade && (3.0..=5.0 + DT).contains(&held));
        let change = next(&mut rhythm, 0.5, &tuning);
        assert_eq!(change, Some((Relax, Intensity, DT)));
        let (phase, _, rested) = next(&mut rhythm, 1.0, &tuning).unwrap();
        assert!(phase == BuildUp && (30.0..=45.0 + DT).contains(&rested));
    }
}

#[test]
fn neither_an_untouched_player_nor_one_who_never_calms_down_stalls_it() {
    let (mut rhythm, tuning) = (Rhythm::default(), RhythmTuning::default());
    let change = next(&mut rhythm, 0.0, &tuning);
    assert_eq!(change, Some((Peak, TimeOut, tuning.build_up_max)));
    next(&mut rhythm, 1.0, &tuning);
    let change = next(&mut rhythm, 1.0, &tuning);
    assert_eq!(change, Some((Relax, TimeOut, tuning.fade_max)));
}

#[test]
fn only_a_script_that_says_so_cuts_a_lull_short() {
    let hasty = RhythmTuning {
        relax_min: 1.0,
        relax_max: 1.0,
        ..default()
    };
    let (.., rested) = next(&mut in_a_lull(), 0.0, &hasty).unwrap();
    assert!(rested >= 30.0);
    let after = |takeover| {
        let mut rhythm = in_a_lull();
        rhythm.take_over(takeover);
        let (.., rested) = next(&mut rhythm, 0.0, &hasty).unwrap();
        rested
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
    let [(fade, ..), (relax, ..), held] =
        [(); 3].map(|()| next(&mut rhythm, 0.0, &tuning).unwrap());
    assert_eq!((fade, relax), (Fade, Relax));
    assert_eq!(held, (BuildUp, Script, 30.0));
}

#[test]
fn a_script_holds_its_phase_and_rest_follows_a_finale() {
    let (mut rhythm, tuning) = (Rhythm::default(), default());
    rhythm.take_over(Takeover::new(Peak));
    assert_eq!(next(&mut rhythm, 0.0, &tuning), Some((Peak, Script, DT)));
    assert_eq!(next(&mut rhythm, 0.0, &tuning), None);
    rhythm.hand_back();
    assert_eq!(next(&mut rhythm, 0.0, &tuning), Some((Fade, Script, DT)));
}
