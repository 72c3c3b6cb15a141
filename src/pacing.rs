//! Pacing: decides how intense the game should be now. Heat and mood, knobs, rhythm, counter-tactics and difficulty.
//!
//! Pacing reads the true state of the players, and reaches NPCs only as numbers with no position in them.

mod counter_tactics;
mod detail;
pub(crate) mod difficulty;
pub(crate) mod flow;
mod heat;
mod inputs;
mod knobs;
mod mood;
mod personality;
mod players;
mod pressure;
pub(crate) mod rhythm;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use counter_tactics::{
    CounterTactics, CounterTacticsTuning, Directive, Strategy, StrategyCountered,
};
pub use detail::DetailTuning;
pub use difficulty::{
    Challenge, Difficulty, DifficultyTuning, Grade, Wager,
    adaptive::AdaptiveTuning,
    need::{Need, NeedTuning},
};
pub use flow::{Flow, FlowTuning, PlayerFlow};
pub use heat::{Heat, HeatTuning};
pub use inputs::{KillStreak, PacingInputs};
pub use knobs::{EffectiveKnobs, Knobs};
pub use mood::{Mood, MoodTuning};
pub use personality::{Personality, PersonalityTuning, Temper};
pub use pressure::{Pressure, PressureTuning};
pub use rhythm::{
    Phase, PhaseCause, PhaseChanged, Rhythm, RhythmTuning, Takeover,
    intensity::{Intensity, IntensityTuning},
    progress::{BadCurvePoint, IntensityCurve, RunProgress},
};

pub(crate) use players::{Cameras, PlayerSnapshot, Players};

use crate::actor::Hurt;
use crate::settings::{Live, settings};
use crate::sim::{
    Axes, Clock, InboxAppExt, RequiredAppExt, RunSeed, StateAppExt, Step, StepAppExt,
};
use difficulty::adaptive::Adaptive;

settings! {
    /// Every number in pacing.
    pub struct PacingTuning {
        /// How pressure on the player is measured.
        pressure: PressureTuning = default();
        /// How heat follows pressure.
        heat: HeatTuning = default();
        /// What heat does to NPCs.
        personality: PersonalityTuning = default();
        /// How mood follows the run.
        mood: MoodTuning = default();
        /// How each player's intensity rises and falls.
        intensity: IntensityTuning = default();
        /// The cycle of threat and rest.
        rhythm: RhythmTuning = default();
        /// Seconds that a run takes, unless the level has flow or the game sets its progress.
        run_length: f32 = 600.0, [1, 1e6, "s"];
        /// What follows distance along the level.
        flow: FlowTuning = default();
        /// How the team's need of supplies is measured.
        need: NeedTuning = default();
        /// Reading and answering the player's strategy.
        counter_tactics: CounterTacticsTuning = default();
        /// Difficulty and wagers.
        difficulty: DifficultyTuning = default();
        /// The distances for NPCs' levels of detail.
        detail: DetailTuning = default();
    }
}

/// Whether pacing runs. The game writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum Pacing {
    /// Pacing updates as the run goes on.
    #[default]
    On,
    /// Pacing is frozen, except for what the game sets. The rhythm neither spawns nor holds waves back.
    /// Knobs, personality and difficulty still apply.
    Off,
}

/// The values that the workbench holds fixed.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct Pins {
    pub heat: Option<Heat>,
    pub phase: Option<Phase>,
}

/// A command that resets all pacing state and the kill streak to their values at the start of a run.
///
/// What the designer or the player chose stays: [`Knobs`], the curve, difficulty and wager.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResetPacing;

impl Command for ResetPacing {
    type Out = ();

    fn apply(self, world: &mut World) {
        let Some(&Live(tuning)) = world.get_resource::<Live<PacingTuning>>() else {
            error!("`ResetPacing` needs `DirectorPlugin`");
            return;
        };
        let heat = Heat::new(tuning.heat.start);
        world.insert_resource(heat);
        world.insert_resource(Personality::at(heat, &tuning.personality));
        world.insert_resource(Pressure::default());
        world.insert_resource(Mood::default());
        world.insert_resource(PacingInputs::default());
        world.insert_resource(KillStreak::default());
        world.insert_resource(Intensity::default());
        world.insert_resource(Rhythm::default());
        world.insert_resource(RunProgress::default());
        world.insert_resource(CounterTactics::default());
        world.insert_resource(Adaptive::default());
        world.insert_resource(Need::default());
        world.insert_resource(Challenge::default());
    }
}

fn update_heat_and_mood(
    (inputs, clock, tuning): (Res<PacingInputs>, Res<Clock>, Res<Live<PacingTuning>>),
    pins: Res<Pins>,
    mut pressure: ResMut<Pressure>,
    mut heat: ResMut<Heat>,
    mut mood: ResMut<Mood>,
) {
    *pressure = Pressure::of(&inputs, &tuning.pressure);
    *heat = pins
        .heat
        .unwrap_or(heat.step(*pressure, clock.dt(), &tuning.heat));
    mood.set_if_neq(mood.step(&inputs, *pressure, clock.dt(), &tuning.mood));
}

fn update_rhythm(
    (players, curve, pins): (Res<Players>, Res<IntensityCurve>, Res<Pins>),
    (difficulty, adaptive): (Res<Difficulty>, Res<Adaptive>),
    (flow, need): (Res<Flow>, Res<Need>),
    (clock, seed, tuning): (Res<Clock>, Res<RunSeed>, Res<Live<PacingTuning>>),
    (mut intensity, mut progress): (ResMut<Intensity>, ResMut<RunProgress>),
    mut rhythm: ResMut<Rhythm>,
    mut changes: MessageWriter<PhaseChanged>,
) {
    let snapshots = players.iter().map(|&player| match *difficulty {
        Difficulty::Adaptive => {
            adaptive.without_deliberate_damage(player, &tuning.difficulty.adaptive)
        }
        _ => player,
    });
    intensity.step(
        &snapshots.collect::<Vec<_>>(),
        clock.dt(),
        &tuning.intensity,
    );
    // On a route an early rest is ground gained, so nobody may buy one with wounds at any difficulty.
    if flow.length().is_some() && *difficulty != Difficulty::Adaptive {
        let bluff_above = tuning.difficulty.adaptive.bluff_above;
        for player in players.iter().filter(|it| it.vitals.share() > bluff_above) {
            let wounds = need.newly_given_away(player, &tuning.need);
            intensity.strike_off(player.id, wounds, &tuning.intensity);
        }
    }
    match flow.share().filter(|_| tuning.flow.drives_progress) {
        Some(share) => progress.timed = share.into(),
        None => progress.step(clock.dt(), tuning.run_length),
    }
    let aim = curve.at(progress.get()).unwrap_or(tuning.rhythm.peak_from);
    let mut random = seed.stream(default(), "rhythm", clock.tick());
    let (highest, timing) = (intensity.highest(), &tuning.rhythm);
    let change = match pins.phase {
        Some(phase) => rhythm.pin(phase, aim, timing, &mut random),
        None => rhythm
            .step(highest, aim, clock.dt(), timing, &mut random)
            .or_else(|| {
                let limits = [tuning.flow.fade_distance, tuning.flow.lull_distance];
                rhythm.move_on(
                    flow.length().map(|_| flow.furthest())?,
                    limits,
                    timing,
                    &mut random,
                )
            }),
    };
    if change.is_some() || flow.furthest() < rhythm.began_at {
        rhythm.began_at = flow.furthest();
    }
    changes.write_batch(change);
}

fn adapt_to_players(
    (players, difficulty): (Res<Players>, Res<Difficulty>),
    (clock, axes, tuning): (Res<Clock>, Res<Axes>, Res<Live<PacingTuning>>),
    (mut counter, mut adaptive, mut need): (ResMut<CounterTactics>, ResMut<Adaptive>, ResMut<Need>),
    mut countered: MessageWriter<StrategyCountered>,
) {
    countered.write_batch(counter.step(&players, &axes, clock.dt(), &tuning.counter_tactics));
    need.step(&players, &clock, &tuning.need);
    if *difficulty == Difficulty::Adaptive {
        adaptive.step(&players, clock.dt(), &tuning.difficulty.adaptive);
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::replace_on_load::<IntensityCurve>(app);
    let on = || resource_exists_and_equals(Pacing::On);
    app.init_resource::<Live<PacingTuning>>()
        .keep_resource::<Pacing>()
        .init_resource::<Pins>()
        .keep_resource::<Knobs>()
        .register_saved_resource::<KillStreak>()
        .add_inbox::<Hurt, Players>()
        .keep_resource::<IntensityCurve>()
        .keep_resource::<Difficulty>()
        .keep_resource::<Wager>()
        .add_output_message::<PhaseChanged>()
        .add_output_message::<StrategyCountered>()
        .register_type::<(Pacing, Knobs, IntensityCurve, Difficulty, Wager)>()
        .register_exact_resource::<Players>("players")
        .register_saved_resource::<Intensity>()
        .register_saved_resource::<Rhythm>()
        .register_saved_resource::<RunProgress>()
        .register_saved_resource::<CounterTactics>()
        .register_saved_resource::<Adaptive>()
        .register_saved_resource::<Need>()
        .register_saved_resource::<Flow>()
        .register_saved_resource::<Challenge>()
        .register_saved_resource::<PacingInputs>()
        .register_saved_resource::<Pressure>()
        .register_saved_resource::<Heat>()
        .register_saved_resource::<Mood>()
        .register_saved_resource::<Personality>()
        .register_saved_resource::<EffectiveKnobs>()
        .after_reset(|world| ResetPacing.apply(world))
        .add_step(Step::AskForPacing, players::request_sight_lines)
        .add_step(
            Step::Pace,
            (
                heat::apply_start,
                players::gather,
                flow::follow_players,
                flow::clearing::clear_seen_ground,
                (
                    inputs::gather,
                    update_heat_and_mood,
                    update_rhythm,
                    adapt_to_players,
                )
                    .chain()
                    .run_if(on()),
                difficulty::update_challenge,
                detail::assign_levels,
                personality::follow_heat,
                knobs::update_effective,
            ),
        );
}
