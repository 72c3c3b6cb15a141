//! The pacing cycle: a state machine of build-up, peak, fade and relax, which a script can take over.

pub(crate) mod intensity;
pub(crate) mod progress;
#[cfg(test)]
mod tests;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;
use crate::sim::RandomStream;

settings! {
    /// The lengths of the [`Rhythm`]'s phases, in seconds, and what ends them.
    pub struct RhythmTuning {
        /// The shortest build-up.
        build_up_min: f32 = 15.0, [0, 3600, "s"];
        /// A build-up that has lasted this long peaks, whatever the intensity.
        build_up_max: f32 = 70.0, [1, 3600, "s"];
        /// The intensity that starts a peak, where no curve says otherwise.
        peak_from: f32 = 0.8, [0.05, 1];
        /// The shortest peak.
        peak_min: f32 = 3.0, [0, 3600, "s"];
        /// The longest peak.
        peak_max: f32 = 5.0, [0, 3600, "s"];
        /// The share of the peak's aim that intensity must fall to for the fade to end.
        fade_to: f32 = 0.75, [0, 1];
        /// A fade that has lasted this long ends, whatever the intensity.
        fade_max: f32 = 40.0, [0, 3600, "s"];
        /// The lull's floor: the shortest rest.
        relax_min: f32 = 30.0, [0, 3600, "s"];
        /// The longest rest, unless the floor is longer.
        relax_max: f32 = 45.0, [0, 3600, "s"];
    }
}

/// A part of the [`Rhythm`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Threats arrive at a growing rate.
    #[default]
    BuildUp,
    /// The player's intensity is held at its target.
    Peak,
    /// No new threat comes, and the fight plays out.
    Fade,
    /// The lull: no new threat comes.
    Relax,
}

impl Phase {
    /// Whether new threats are held back.
    pub fn is_quiet(self) -> bool {
        matches!(self, Self::Fade | Self::Relax)
    }
}

/// Why a [`Phase`] ended.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PhaseCause {
    /// Intensity reached the phase's threshold.
    Intensity,
    /// The phase ran for its full duration.
    Elapsed,
    /// The phase timed out before intensity reached the threshold.
    TimeOut,
    /// A script took over or handed back, or the team came into a safe room.
    Script,
    /// The team has moved on along the level.
    Flow,
}

/// The [`Rhythm`] went into another phase.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PhaseChanged {
    /// The previous phase.
    pub from: Phase,
    /// The new phase.
    pub phase: Phase,
    /// Why the previous phase ended.
    pub cause: PhaseCause,
}

/// A scripted override of the [`Rhythm`]. The phase is frozen, and the rhythm spawns nothing.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Takeover {
    /// The phase to hold: `Relax` for a safe room, `Peak` for a finale, `BuildUp` for an opening.
    pub phase: Phase,
    /// Seconds after which the takeover ends by itself.
    #[serde(default)]
    pub seconds: Option<f32>,
    /// Whether the takeover may skip a lull or cut one short. If not, it waits out the lull's minimum length.
    #[serde(default)]
    pub overrides_lull: bool,
}

impl Takeover {
    /// Holds a phase until the game calls `Rhythm::hand_back`.
    pub fn new(phase: Phase) -> Self {
        Self {
            phase,
            seconds: None,
            overrides_lull: false,
        }
    }

    /// Ends the takeover automatically after this many seconds.
    pub fn lasting(self, seconds: f32) -> Self {
        Self {
            seconds: Some(seconds),
            ..self
        }
    }

    /// Lets the takeover cut a fade or a lull short.
    pub fn overriding_lull(self) -> Self {
        Self {
            overrides_lull: true,
            ..self
        }
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum RhythmScript {
    #[default]
    None,
    Waiting(Takeover),
    /// A takeover is active. Holds the seconds left, if it is timed.
    Holding(Option<f32>),
}

/// Where the run is in its cycle of threat and rest. The game may take it over for a while.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
pub struct Rhythm {
    pub(crate) phase: Phase,
    pub(crate) elapsed: f32,
    /// The random length of a peak or a lull, in seconds.
    pub(crate) length: f32,
    /// The lull's minimum length as it was when the lull began, so that an edit cannot shorten it.
    pub(crate) floor: f32,
    pub(crate) beat: u32,
    pub(crate) aim: f32,
    pub(crate) script: RhythmScript,
    /// The team's furthest flow when the phase began, in metres.
    pub(crate) began_at: f32,
    /// Whether the whole team is in a safe room. Spawning writes it.
    pub(crate) is_sheltered: bool,
}

impl Rhythm {
    /// The current phase.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Seconds since the current phase began.
    pub fn elapsed(&self) -> f32 {
        self.elapsed
    }

    /// How many times threats have started again after a rest.
    pub fn beat(&self) -> u32 {
        self.beat
    }

    /// The intensity that the next peak aims for.
    pub fn aim(&self) -> f32 {
        self.aim
    }

    /// Whether a takeover is active or pending.
    pub fn is_scripted(&self) -> bool {
        self.script != RhythmScript::None
    }

    /// Requests a takeover, replacing any other.
    pub fn take_over(&mut self, takeover: Takeover) {
        self.script = RhythmScript::Waiting(takeover);
    }

    /// Ends a takeover. The cycle resumes from the held phase, so a rest follows a finale.
    pub fn hand_back(&mut self) {
        self.script = match self.script {
            RhythmScript::Holding(_) => RhythmScript::Holding(Some(0.0)),
            _ => RhythmScript::None,
        };
    }

    /// Whether threats will still be allowed in this many seconds, as far as can be told.
    pub(crate) fn stays_open_for(&self, seconds: f32) -> bool {
        match (self.phase, self.script) {
            (Phase::Fade | Phase::Relax, _) => false,
            (Phase::Peak, RhythmScript::None) => self.elapsed + seconds < self.length,
            _ => true,
        }
    }

    /// Advances by `dt` seconds, given the highest player intensity and the target intensity of peaks.
    pub(super) fn step(
        &mut self,
        intensity: f32,
        aim: f32,
        dt: f32,
        tuning: &RhythmTuning,
        random: &mut RandomStream,
    ) -> Option<PhaseChanged> {
        (self.elapsed, self.aim) = (self.elapsed + dt, aim);
        let (phase, cause) = match self.script {
            RhythmScript::Waiting(takeover) if self.allows(takeover) => {
                self.script = RhythmScript::Holding(takeover.seconds);
                // If the script asks for a quiet phase during a lull, continue the lull.
                let stays = self.phase == Phase::Relax && takeover.phase.is_quiet();
                let phase = if stays { self.phase } else { takeover.phase };
                (phase, PhaseCause::Script)
            }
            RhythmScript::Holding(left) if left.is_none_or(|left| left > dt) => {
                self.script = RhythmScript::Holding(left.map(|left| left - dt));
                return None;
            }
            RhythmScript::Holding(_) => {
                self.script = RhythmScript::None;
                if self.phase == Phase::BuildUp {
                    self.elapsed = 0.0;
                }
                (self.phase == Phase::Peak).then_some((Phase::Fade, PhaseCause::Script))?
            }
            _ if self.is_sheltered => (Phase::Relax, PhaseCause::Script),
            _ => self.next_phase(intensity, tuning)?,
        };
        self.enter((phase, cause), tuning, random)
    }

    /// Ends a fade, or a lull that has had its floor, once the team has gone that many metres further.
    pub(super) fn move_on(
        &mut self,
        furthest: f32,
        [fade, lull]: [f32; 2],
        tuning: &RhythmTuning,
        random: &mut RandomStream,
    ) -> Option<PhaseChanged> {
        let covered = furthest - self.began_at;
        let phase = match self.phase {
            _ if self.is_sheltered || matches!(self.script, RhythmScript::Holding(_)) => {
                return None;
            }
            Phase::Fade if covered >= fade => Phase::Relax,
            Phase::Relax if covered >= lull && self.elapsed >= self.floor => Phase::BuildUp,
            _ => return None,
        };
        self.enter((phase, PhaseCause::Flow), tuning, random)
    }

    /// Pins the rhythm at the start of a phase. Unlike a takeover, this lets the rhythm keep spawning.
    pub(super) fn pin(
        &mut self,
        phase: Phase,
        aim: f32,
        tuning: &RhythmTuning,
        random: &mut RandomStream,
    ) -> Option<PhaseChanged> {
        (self.elapsed, self.aim) = (0.0, aim);
        self.enter((phase, PhaseCause::Script), tuning, random)
    }

    fn enter(
        &mut self,
        (phase, cause): (Phase, PhaseCause),
        tuning: &RhythmTuning,
        random: &mut RandomStream,
    ) -> Option<PhaseChanged> {
        let from = std::mem::replace(&mut self.phase, phase);
        if from == phase {
            return None;
        }
        self.beat = (self.beat).wrapping_add((from.is_quiet() && !phase.is_quiet()).into());
        let (least, most) = match phase {
            Phase::Relax => (tuning.relax_min, tuning.relax_max),
            _ => (tuning.peak_min, tuning.peak_max),
        };
        (self.elapsed, self.floor) = (0.0, least);
        self.length = random.between(least, most.max(least));
        Some(PhaseChanged { from, phase, cause })
    }

    fn allows(&self, takeover: Takeover) -> bool {
        let has_rested = self.phase == Phase::Relax && self.elapsed >= self.floor;
        let is_owed_rest =
            self.phase.is_quiet() || (self.phase, takeover.phase) == (Phase::Peak, Phase::BuildUp);
        !is_owed_rest || has_rested || takeover.phase.is_quiet() || takeover.overrides_lull
    }

    fn next_phase(&self, intensity: f32, tuning: &RhythmTuning) -> Option<(Phase, PhaseCause)> {
        use PhaseCause::{Elapsed, Intensity, TimeOut};
        let after = |seconds: f32| self.elapsed >= seconds;
        Some(match self.phase {
            Phase::BuildUp if !after(tuning.build_up_min) => return None,
            Phase::BuildUp if intensity >= self.aim => (Phase::Peak, Intensity),
            Phase::BuildUp if after(tuning.build_up_max) => (Phase::Peak, TimeOut),
            Phase::Peak if after(self.length) => (Phase::Fade, Elapsed),
            Phase::Fade if intensity <= self.aim * tuning.fade_to => (Phase::Relax, Intensity),
            Phase::Fade if after(tuning.fade_max) => (Phase::Relax, TimeOut),
            Phase::Relax if after(self.length) => (Phase::BuildUp, Elapsed),
            _ => return None,
        })
    }
}
