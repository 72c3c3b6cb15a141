//! The Watch panel: the watchdog, the route, plots of pacing and spawning, stage times, and the state of each policy.

mod route;

use bevy::color::palettes::tailwind::{AMBER_400, BLUE_400, GREEN_400, RED_500};
use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Grid, ProgressBar, Ui};

use super::{
    alarms, color32,
    metrics::{History, Metrics, Series, phase_color, shade},
    timeline::Timeline,
    tree::name,
    words,
};
use crate::commander::Commander;
use crate::diagnostics::{COUNTS, TIMES};
use crate::director::Director;
use crate::pacing::{PacingTuning, Personality, Phase};
use crate::settings::Live;
use crate::sim::{Clock, StableId};
use crate::watchdog::Watchdog;

const PRESSURE: &[Series] = &[
    ("pressure", |sample| sample.pressure.total()),
    ("health", |sample| sample.pressure.health),
    ("enemies", |sample| sample.pressure.enemies),
    ("projectiles", |sample| sample.pressure.projectiles),
    ("streak", |sample| sample.pressure.streak),
];
pub(crate) const INTENSITY: &[Series] = &[
    ("intensity", |sample| sample.intensity),
    ("aim", |sample| sample.rhythm.aim()),
];
const MOOD: &[Series] = &[
    ("tension", |sample| sample.mood.tension),
    ("chaos", |sample| sample.mood.chaos),
    ("dread", |sample| sample.mood.dread),
    ("triumph", |sample| sample.mood.triumph),
    ("calm", |sample| sample.mood.calm),
    ("death proximity", |sample| sample.mood.death_proximity),
    ("combat density", |sample| sample.mood.combat_density),
];
const BUDGET: &[Series] = &[
    ("spent in this beat", |sample| sample.spent),
    ("saved up", |sample| sample.savings),
];
const POPULATION: &[Series] = &[
    ("standing", |sample| sample.enemies as f32),
    ("telegraphed", |sample| sample.coming as f32),
];

/// The most policies that are listed.
const MOST_POLICIES: usize = 40;

fn section(ui: &mut Ui, title: &str, now: String, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(format!("{title}{now}"))
        .id_salt(title)
        .default_open(true)
        .show_unindented(ui, body);
}

fn legend(ui: &mut Ui, entries: impl IntoIterator<Item = (String, Srgba)>) {
    ui.horizontal(|ui| {
        for (text, color) in entries {
            ui.colored_label(color32(color), text);
        }
    });
}

pub(crate) fn show(ui: &mut Ui, world: &mut World, selected: &mut Option<StableId>) {
    let count = world.resource::<Watchdog>().count();
    section(ui, "Watchdog", format!(": {count}"), |ui| {
        alarms::all(ui, world, selected)
    });
    route::show(ui, world);
    let (now, history) = (Metrics::read(world), world.resource::<Timeline>().history());
    let plot = |ui: &mut Ui, title, value, series, top| {
        section(ui, title, value, |ui| history.plot(ui, series, top, |_| {}));
    };
    let value = format!(": {:.2}", now.pressure.total());
    plot(ui, "Pressure", value, PRESSURE, 1.0);
    let personality = words(world.resource::<Personality>());
    let value = format!(": {:.1}, {personality}", now.heat);
    section(ui, "Heat", value, |ui| heat(ui, world, history));
    let value = format!(": {:.2}, {}", now.intensity, words(now.rhythm.phase()));
    section(ui, "Intensity", value, |ui| {
        history.plot(ui, INTENSITY, 1.0, |plot| history.phases(plot));
        let phases = [Phase::BuildUp, Phase::Peak, Phase::Fade, Phase::Relax];
        legend(ui, phases.map(|phase| (words(phase), phase_color(phase))));
    });
    plot(ui, "Mood", default(), MOOD, 1.0);
    let value = format!(": {:.1} spent in this beat", now.spent);
    plot(ui, "Budget", value, BUDGET, 10.0);
    let value = format!(": {} of at most {}", now.enemies, now.cap);
    plot(ui, "Population", value, POPULATION, 10.0);
    section(ui, "Stage times", default(), |ui| stages(ui, world));
    section(ui, "Policies and models", default(), |ui| {
        policies(ui, world)
    });
}

fn heat(ui: &mut Ui, world: &World, history: History) {
    use Personality::{Conductor, Demon, Guardian, Predator};
    let from = world.resource::<Live<PacingTuning>>().personality;
    let (low, middle, high) = (from.conductor_from, from.predator_from, from.demon_from);
    let edges = [1.0, low, middle, high, 10.0].map(f64::from);
    let bands = [
        (Guardian, BLUE_400),
        (Conductor, GREEN_400),
        (Predator, AMBER_400),
        (Demon, RED_500),
    ];
    history.plot(ui, &[("heat", |sample| sample.heat)], 10.0, |plot| {
        for (edges, (_, color)) in edges.windows(2).zip(bands) {
            shade(plot, history.span(), [edges[0], edges[1]], color);
        }
    });
    legend(ui, bands.map(|(band, color)| (words(band), color)));
}

fn stages(ui: &mut Ui, world: &World) {
    let tick = f64::from(world.resource::<Clock>().dt()) * 1000.0;

    let store = world.get_resource::<DiagnosticsStore>();
    Grid::new("stages").show(ui, |ui| {
        for path in TIMES.iter().chain(&COUNTS) {
            let Some(value) = store.and_then(|store| store.get(path)?.smoothed()) else {
                continue;
            };
            let name = path.components().last().unwrap_or_default();
            ui.label(name.replace('_', " "));
            if TIMES.contains(path) {
                let bar = ProgressBar::new((value / tick) as f32)
                    .desired_width(200.0)
                    .text(format!("{value:.2} ms"));
                ui.add(bar)
                    .on_hover_text(format!("A whole tick is {tick:.1} ms."));
            } else {
                ui.label(format!("{value:.0}"));
            }
            ui.end_row();
        }
    });
}

fn policies(ui: &mut Ui, world: &mut World) {
    #[cfg(feature = "model")]
    if let Some(advisor) = world.get_resource::<crate::integrations::model::Advisor>() {
        let stats = advisor.stats();
        ui.label(format!(
            "The model: {} asked, {} used, {} late, {} refused, {} outdated, {} failed. It takes {} ms, and at worst {} ms.",
            stats.asked, stats.used, stats.late, stats.refused, stats.outdated, stats.failed,
            stats.latency.as_millis(), stats.worst_latency.as_millis()
        ));
    }
    let mut minds = world.query::<(&StableId, AnyOf<(&Commander, &Director)>)>();
    let reports = minds.iter(world).filter_map(|(&id, (squad, base))| {
        let squad = squad.and_then(Commander::report);
        Some((id, squad.or(base.and_then(Director::report))?))
    });
    let mut reports = Vec::from_iter(reports);
    reports.sort_by_key(|(id, report)| (std::cmp::Reverse(report.fallbacks > 0), *id));
    for (id, report) in reports.iter().take(MOST_POLICIES) {
        ui.label(format!(
            "{}: {}",
            name(world, *id),
            super::why::describe_report(report)
        ));
    }
    if reports.is_empty() {
        ui.weak("Every Commander and Director is the heuristic.");
    } else if reports.len() > MOST_POLICIES {
        ui.weak(format!("And {} more.", reports.len() - MOST_POLICIES));
    }
}
