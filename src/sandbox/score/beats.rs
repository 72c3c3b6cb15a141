//! Pacing statistics: the number, intensity and length of a run's peaks and lulls.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Score;
use crate::pacing::{CounterTactics, Phase, PhaseCause, PhaseChanged, Strategy};
use crate::prelude::*;
use crate::sim::{Clock, Tick};
use crate::spawning::SpawnRequest;

/// The peaks and lulls of a run so far.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Beats {
    /// How many peaks there have been.
    pub peaks: u32,
    /// Of those, the ones that a time-out forced.
    pub forced_peaks: u32,
    /// The mean intensity during peaks.
    pub peak_intensity: f32,
    /// The mean intensity during lulls.
    pub lull_intensity: f32,
    /// The fewest seconds from the start of a lull to its end, or to a spawn if one came sooner.
    pub shortest_lull: Option<f32>,
    /// The strategy that the player is taken to have.
    pub strategy: Strategy,
    #[serde(skip)]
    pub(crate) ticks: [u32; 2],
    #[serde(skip)]
    pub(crate) lull_began: Option<Tick>,
}

pub(crate) fn measure(
    (mut changes, mut requests): (MessageReader<PhaseChanged>, MessageReader<SpawnRequest>),
    (rhythm, intensity, counter): (Res<Rhythm>, Res<Intensity>, Res<CounterTactics>),
    clock: Res<Clock>,
    mut score: ResMut<Score>,
) {
    let beats = &mut score.beats;
    for change in changes.read() {
        match change.phase {
            Phase::Peak => {
                beats.peaks += 1;
                beats.forced_peaks += u32::from(change.cause == PhaseCause::TimeOut);
            }
            Phase::Relax => beats.lull_began = Some(clock.tick()),
            _ => {}
        }
    }
    let has_spawned = requests
        .read()
        .filter(|spawn| spawn.source.is_telegraphed())
        .count()
        > 0;
    let is_lull_over = has_spawned || rhythm.phase() != Phase::Relax;
    if let Some(began) = beats.lull_began.take_if(|_| is_lull_over) {
        let shortest = beats.shortest_lull.unwrap_or(f32::MAX);
        beats.shortest_lull = Some(clock.since(began).min(shortest));
    }
    beats.strategy = counter.strategy();
    let (mean, ticks) = match rhythm.phase() {
        Phase::Peak => (&mut beats.peak_intensity, &mut beats.ticks[0]),
        Phase::Relax => (&mut beats.lull_intensity, &mut beats.ticks[1]),
        _ => return,
    };
    *ticks += 1;
    *mean += (intensity.highest() - *mean) / *ticks as f32;
}
