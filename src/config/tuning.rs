//! Every number that a designer might change, in one resource and one file.

use std::marker::PhantomData;

use bevy::prelude::*;

use crate::behaviour::BehaviourTuning;
use crate::brain::BrainTuning;
use crate::commander::CommanderTuning;
use crate::director::DirectorTuning;
use crate::knowledge::KnowledgeTuning;
use crate::pacing::{IntensityCurve, Knobs, PacingTuning};
use crate::perception::PerceptionTuning;
use crate::settings::{
    FieldDocs, Live, OutOfRange, Overlay, OverlayWithExtra, check, commented, file::FileError,
    read_ron, settings,
};
use crate::sim::{RequiredAppExt, Step, StepAppExt};
use crate::space::SpaceTuning;
use crate::spawning::SpawningTuning;

settings! {
    /// Every number that all NPCs share. The game may edit it at any time.
    ///
    /// An edit takes effect on the next tick. One that puts a value out of range is logged, and the
    /// last good values stay in force until it is fixed.
    #[derive(Resource)]
    #[reflect(Resource)]
    #[type_path = "bevy_ai_director::tuning"]
    pub struct Tuning {
        /// The version of the file format.
        version: u32 = Tuning::VERSION, [1, Tuning::VERSION];
        /// Budgets for paths.
        space: SpaceTuning = default();
        /// Heat, mood, rhythm, counter-tactics and difficulty.
        pacing: PacingTuning = default();
        /// Sight and hearing.
        perception: PerceptionTuning = default();
        /// Memory, calls and alerts.
        knowledge: KnowledgeTuning = default();
        /// Carrying out orders.
        brain: BrainTuning = default();
        /// Squads and instinct.
        commander: CommanderTuning = default();
        /// Behaviours, panic, trespass, hiding places and companions.
        behaviour: BehaviourTuning = default();
        /// Bases.
        director: DirectorTuning = default();
        /// The cap, budgets and fairness.
        spawning: SpawningTuning = default();
    }
}

/// Ready-made tuning for the rhythm and its spawn budgets. Each preset is a file in `assets/tuning`.
#[derive(serde::Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// An even trickle, with low peaks and short rests.
    Steady,
    /// Clear waves of tension and long rests: the defaults.
    Cyclic,
    /// Sudden mobs, and rests that cannot be counted on to last.
    Chaotic,
    /// For a [`Horde`](crate::spawning::Horde): no rests, no retreats, no counter-tactics, and a cap of 10,000.
    Survivors,
}

impl Preset {
    /// The presets that change only the rhythm and its budgets, and so can replace each other during a run.
    pub const ALL: &[Self] = &[Self::Steady, Self::Cyclic, Self::Chaotic];
}

impl Tuning {
    const VERSION: u32 = 1;

    /// This tuning with a RON file laid over it. The file names only what it changes. Its `knobs`
    /// and its `curve` are checked, and are for [`Knobs::overlaid`] and [`IntensityCurve::overlaid`].
    ///
    /// ```
    /// # use bevy_ai_director::prelude::*;
    /// let slow_calls = Tuning::default().overlaid(b"(knowledge: (call_time: 2))")?;
    /// assert_eq!(slow_calls.knowledge.call_time, 2.0);
    /// # Ok::<(), bevy_ai_director::sim::FileError>(())
    /// ```
    pub fn overlaid(self, file: &[u8]) -> Result<Self, FileError> {
        read(file, (self, default())).map(|(tuning, _)| tuning)
    }

    /// A tuning file of every setting and these knobs, each with its meaning and its range.
    pub fn to_ron(&self, knobs: Knobs) -> String {
        let [own, section] = [commented(self), commented(&KnobsSection { knobs })];
        let unclosed = own.trim_end().trim_end_matches(')');
        [unclosed, section.trim_start_matches(['(', '\n'])].concat()
    }

    /// This tuning with the rhythm and the budgets of a preset, and whatever else its file names.
    pub fn with_preset(mut self, preset: Preset) -> Self {
        let file: &[u8] = match preset {
            Preset::Steady => include_bytes!("../../assets/tuning/steady.ron"),
            Preset::Cyclic => include_bytes!("../../assets/tuning/cyclic.ron"),
            Preset::Chaotic => include_bytes!("../../assets/tuning/chaotic.ron"),
            Preset::Survivors => include_bytes!("../../assets/tuning/survivors.ron"),
        };
        (self.pacing.rhythm, self.spawning.budget) = default();
        // Ranges are checked on the way in, so the rest of this tuning need not be in range yet.
        if let Err(fault) = read_ron(file, Self::VERSION, Overlay(&mut self)) {
            error!("the preset {preset:?} cannot be read: {fault}");
        }
        self
    }

    /// Reports the first setting that is outside its range.
    pub fn check(&self) -> Result<(), OutOfRange> {
        check(self)
    }
}

/// The part of a tuning file that is not in [`Tuning`].
#[derive(Reflect, serde::Serialize)]
struct KnobsSection {
    #[reflect(@FieldDocs("The designer's controls over all NPCs."))]
    knobs: Knobs,
}

impl Knobs {
    /// Returns these knobs overlaid with the `knobs` section of a tuning file.
    ///
    /// ```
    /// # use bevy_ai_director::prelude::*;
    /// assert_eq!(Knobs::default().overlaid(b"(knobs: (fire_rate: 2))")?.fire_rate, 2.0);
    /// # Ok::<(), bevy_ai_director::sim::FileError>(())
    /// ```
    pub fn overlaid(self, file: &[u8]) -> Result<Self, FileError> {
        read(file, (default(), self)).map(|(_, knobs)| knobs)
    }
}

impl IntensityCurve {
    /// The `curve` of a tuning file, or this one if the file has none.
    pub fn overlaid(&self, file: &[u8]) -> Result<Self, FileError> {
        read(file, default())?;
        Ok(read_curve(file)?.unwrap_or_else(|| self.clone()))
    }
}

fn read_curve(file: &[u8]) -> Result<Option<IntensityCurve>, FileError> {
    #[derive(serde::Deserialize)]
    #[serde(rename = "Tuning")]
    struct CurveSection {
        curve: Option<IntensityCurve>,
    }
    let section: CurveSection = read_ron(file, Tuning::VERSION, PhantomData)?;
    Ok(section.curve)
}

/// Lays a tuning file over the world's tuning, knobs and curve.
#[cfg(feature = "lab")]
pub(crate) fn lay_over(file: &[u8], world: &mut World) -> Result<(), FileError> {
    let old = world
        .get_resource()
        .copied()
        .zip(world.get_resource().copied());
    let none = || FileError::Inconsistent("a tuning needs a game that has `DirectorPlugin`".into());
    let (tuning, knobs) = read(file, old.ok_or_else(none)?)?;
    world.insert_resource(tuning);
    world.insert_resource(knobs);
    if let Some(curve) = read_curve(file)? {
        world.insert_resource(curve);
    }
    Ok(())
}

/// Overlays a tuning file on the tuning and the knobs.
pub(crate) fn read(
    file: &[u8],
    (mut tuning, mut knobs): (Tuning, Knobs),
) -> Result<(Tuning, Knobs), FileError> {
    let overlay = OverlayWithExtra {
        group: &mut tuning,
        extra: ("knobs", Overlay(&mut knobs)),
        skipped: "curve",
    };
    read_ron(file, Tuning::VERSION, overlay)?;
    read_curve(file)?;
    tuning.check()?;
    Ok((tuning, knobs))
}

/// Validates an edited [`Tuning`], and copies each section to the [`Live`] resource that systems read.
fn apply_tuning(world: &mut World) {
    // Not a run condition, which would consume a change made while the AI is paused.
    if !world.is_resource_changed::<Tuning>() {
        return;
    }
    let tuning = *world.resource::<Tuning>();
    if let Err(fault) = tuning.check() {
        error!("Tuning: {fault}; the last good values stay in force");
        return;
    }
    world.insert_resource(Live(tuning.space));
    world.insert_resource(Live(tuning.pacing));
    world.insert_resource(Live(tuning.perception));
    world.insert_resource(Live(tuning.knowledge));
    world.insert_resource(Live(tuning.brain));
    world.insert_resource(Live(tuning.commander));
    world.insert_resource(Live(tuning.behaviour));
    world.insert_resource(Live(tuning.director));
    world.insert_resource(Live(tuning.spawning));
}

pub(crate) fn plugin(app: &mut App) {
    app.keep_resource::<Tuning>()
        .register_type::<Tuning>()
        .add_step(Step::Configure, apply_tuning);
}
