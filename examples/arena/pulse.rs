//! The rhythm on screen: a plot of intensity and phase, a feed of callouts, and telegraphs.

use std::collections::VecDeque;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    actor::Class,
    pacing::{
        Challenge, CounterTactics, Difficulty, Phase, PhaseChanged, Strategy, StrategyCountered,
    },
    prelude::*,
    sandbox::Scenario,
    sim::{Clock, Tick},
    spawning::Telegraph,
};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{self, Align2, Color32, RichText, Stroke, pos2},
};

use crate::{hud::panel, session::Session};

/// Seconds that the plot shows.
const SPAN: f32 = 120.0;

/// Seconds between its points.
const SAMPLE: f32 = 0.5;

/// Seconds for which a callout stays up.
const CALLOUT: f32 = 6.0;

#[derive(Resource, Default)]
struct Pulse {
    /// Seconds into the run, the intensity and the phase.
    samples: VecDeque<(f32, f32, Phase)>,
    callouts: Vec<(f32, String)>,
}

fn look_of(phase: Phase) -> (&'static str, Color32) {
    match phase {
        Phase::BuildUp => ("Building up", Color32::from_rgb(120, 90, 20)),
        Phase::Peak => ("Peak", Color32::from_rgb(190, 40, 40)),
        Phase::Fade => ("Fading", Color32::from_rgb(90, 55, 110)),
        Phase::Relax => ("Lull", Color32::from_rgb(25, 80, 95)),
    }
}

fn record(
    (clock, rhythm, intensity): (Res<Clock>, Res<Rhythm>, Res<Intensity>),
    (mut phases, mut counters): (
        MessageReader<PhaseChanged>,
        MessageReader<StrategyCountered>,
    ),
    mut telegraphs: MessageReader<Telegraph>,
    mut pulse: ResMut<Pulse>,
) {
    let now = clock.since(Tick(0));
    pulse
        .samples
        .retain(|(time, ..)| (0.0..SPAN).contains(&(now - time)));
    pulse
        .callouts
        .retain(|(time, _)| (0.0..CALLOUT).contains(&(now - time)));
    if pulse
        .samples
        .back()
        .is_none_or(|(time, ..)| now - time >= SAMPLE)
    {
        pulse
            .samples
            .push_back((now, intensity.highest(), rhythm.phase()));
    }
    let phases = phases.read().filter_map(|change| match change.phase {
        Phase::BuildUp => Some("They are coming again"),
        Phase::Relax => Some("Catch your breath"),
        _ => None,
    });
    let counters = counters.read().map(|countered| match countered.strategy {
        Strategy::Camping => "You are camping: they spread out to surround you",
        Strategy::Kiting => "You are kiting: they rush to cut you off",
        Strategy::Brawling => "You fight up close: their guns hang back",
        _ => "You fight from afar: they close in from the sides",
    });
    let big = telegraphs
        .read()
        .filter(|telegraph| telegraph.class >= Class::Elite);
    let big = big.map(|telegraph| format!("A {} is coming", telegraph.kind));
    let lines = phases.chain(counters).map(str::to_owned).chain(big);
    pulse.callouts.extend(lines.map(|line| (now, line)));
}

fn plot(ui: &mut egui::Ui, pulse: &Pulse, now: f32, aim: f32) {
    let (area, _) = ui.allocate_exact_size([260.0, 64.0].into(), egui::Sense::hover());
    let place = |time: f32, level: f32| {
        pos2(
            area.right() - (now - time) / SPAN * area.width(),
            area.bottom() - level * area.height(),
        )
    };
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 0.0, Color32::from_gray(20));
    for &(time, _, phase) in &pulse.samples {
        let band = egui::Rect::from_two_pos(place(time, 0.0), place(time + SAMPLE * 2.0, 1.0));
        painter.rect_filled(band, 0.0, look_of(phase).1);
    }
    painter.hline(
        area.x_range(),
        place(now, aim).y,
        Stroke::new(1.0_f32, Color32::from_gray(130)),
    );
    let line = pulse
        .samples
        .iter()
        .map(|&(time, level, _)| place(time, level));
    painter.line(line.collect(), Stroke::new(1.5_f32, Color32::WHITE));
}

fn show(
    mut contexts: EguiContexts,
    (pulse, clock, session): (Res<Pulse>, Res<Clock>, Res<Session>),
    (rhythm, intensity, spawner): (Res<Rhythm>, Res<Intensity>, Res<Spawner>),
    (counter, difficulty, challenge): (Res<CounterTactics>, Res<Difficulty>, Res<Challenge>),
) -> Result {
    panel(contexts.ctx_mut()?, "pulse", Align2::RIGHT_TOP, |ui| {
        let scripted = if rhythm.is_scripted() {
            " (scripted)"
        } else {
            ""
        };
        let phase = look_of(rhythm.phase()).0;
        ui.label(format!(
            "{phase}{scripted} · Intensity {:.2} · Wave {}",
            intensity.highest(),
            spawner.wave().0
        ));
        plot(ui, &pulse, clock.since(Tick(0)), rhythm.aim());
        let feel = session
            .preset
            .map_or("Own tuning".to_owned(), |preset| format!("{preset:?}"));
        let lean = if challenge.lean == 0.0 {
            String::new()
        } else {
            format!(" {:+.2}", challenge.lean)
        };
        ui.label(format!(
            "{feel} · {:?}{lean} · You: {:?}",
            *difficulty,
            counter.strategy()
        ));
        if let Some((_, why)) = spawner.waiting().next() {
            ui.label(RichText::new(format!("Spawns wait: {why}")).size(11.0));
        }
        for (_, line) in &pulse.callouts {
            ui.label(RichText::new(line).color(Color32::from_rgb(253, 186, 116)));
        }
    });
    Ok(())
}

/// Rings that close on the spot, and a tick beside the player that points to it.
fn telegraphs(
    spawner: Res<Spawner>,
    clock: Res<Clock>,
    player: Single<&Transform, crate::IsYou>,
    mut gizmos: Gizmos,
) {
    for telegraph in spawner.telegraphs() {
        let done = (clock.tick().0 - telegraph.began.0) as f32
            / (telegraph.due.0 - telegraph.began.0).max(1) as f32;
        let (at, size) = (
            telegraph.position.xy(),
            if telegraph.class >= Class::Elite {
                2.0
            } else {
                1.0
            },
        );
        gizmos.circle_2d(at, size * 0.4, RED_500);
        gizmos.circle_2d(
            at,
            size * (1.6 - 1.2 * done),
            RED_400.with_alpha(0.3 + 0.7 * done),
        );
        let (from, way) = (
            player.translation.xy(),
            (at - player.translation.xy()).normalize_or_zero(),
        );
        gizmos
            .arrow_2d(
                from + way * 2.2,
                from + way * (2.2 + 0.7 * size),
                RED_400.with_alpha(0.8),
            )
            .with_tip_length(0.25);
    }
}

pub fn plugin(app: &mut App) {
    let spawns = |scenario: Option<Res<Scenario>>| {
        scenario.is_some_and(|scenario| scenario.spawns != default())
    };
    app.init_resource::<Pulse>()
        .add_systems(Update, (record, telegraphs))
        .add_systems(EguiPrimaryContextPass, show.run_if(spawns));
}
