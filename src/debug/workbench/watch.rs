//! The Watch panel: the watchdog, plots of pacing and spawning, stage times, and the state of each policy.

use bevy::color::palettes::tailwind::{AMBER_400, BLUE_400, GREEN_400, RED_500};
use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Grid, ProgressBar, Ui};

use super::{
    alarms,
    gauges::{Gauges, History, Series, phase_color, shade},
    ink,
    timeline::Timeline,
    tree::name,
    words,
};
use crate::commander::Commander;
use crate::diagnostics::DirectorDiagnosticsPlugin as Measured;
use crate::director::Director;
use crate::pacing::{PacingTuning, Personality, Phase};
use crate::settings::Live;
use crate::sim::{Clock, StableId};
use crate::watchdog::Watchdog;

const PRESSURE: &[Series] = &[
    ("pressure", |it| it.pressure.total()),
    ("health", |it| it.pressure.health),
    ("enemies", |it| it.pressure.enemies),
    ("projectiles", |it| it.pressure.projectiles),
    ("streak", |it| it.pressure.streak),
];
pub(crate) const INTENSITY: &[Series] = &[
    ("intensity", |it| it.intensity),
    ("aim", |it| it.rhythm.aim()),
];
const MOOD: &[Series] = &[
    ("tension", |it| it.mood.tension),
    ("chaos", |it| it.mood.chaos),
    ("dread", |it| it.mood.dread),
    ("triumph", |it| it.mood.triumph),
    ("calm", |it| it.mood.calm),
    ("death proximity", |it| it.mood.death_proximity),
    ("combat density", |it| it.mood.combat_density),
];
const BUDGET: &[Series] = &[
    ("spent in this beat", |it| it.spent),
    ("saved up", |it| it.savings),
];
const POPULATION: &[Series] = &[
    ("standing", |it| it.enemies as f32),
    ("telegraphed", |it| it.coming as f32),
];

/// The most policies that are listed.
const MOST_POLICIES: usize = 40;

fn section(ui: &mut Ui, title: &str, now: String, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(format!("{title}{now}"))
        .id_salt(title)
        .default_open(true)
        .show_unindented(ui, body);
}

fn key(ui: &mut Ui, entries: impl IntoIterator<Item = (String, Srgba)>) {
    ui.horizontal(|ui| {
        entries
            .into_iter()
            .for_each(|(text, color)| _ = ui.colored_label(ink(color), text))
    });
}

pub(crate) fn show(ui: &mut Ui, world: &mut World, selected: &mut Option<StableId>) {
    let count = world.resource::<Watchdog>().count();
    section(ui, "Watchdog", format!(": {count}"), |ui| {
        alarms::all(ui, world, selected)
    });
    let (now, history) = (Gauges::read(world), world.resource::<Timeline>().history());
    section(
        ui,
        "Pressure",
        format!(": {:.2}", now.pressure.total()),
        |ui| history.plot(ui, PRESSURE, 1.0, |_| {}),
    );
    let personality = words(world.resource::<Personality>());
    section(
        ui,
        "Heat",
        format!(": {:.1}, {personality}", now.heat),
        |ui| heat(ui, world, history),
    );
    section(
        ui,
        "Intensity",
        format!(": {:.2}, {}", now.intensity, words(now.rhythm.phase())),
        |ui| {
            history.plot(ui, INTENSITY, 1.0, |plot| history.phases(plot));
            key(
                ui,
                [Phase::BuildUp, Phase::Peak, Phase::Fade, Phase::Relax]
                    .map(|it| (words(it), phase_color(it))),
            );
        },
    );
    section(ui, "Mood", default(), |ui| {
        history.plot(ui, MOOD, 1.0, |_| {})
    });
    section(
        ui,
        "Budget",
        format!(": {:.1} spent in this beat", now.spent),
        |ui| history.plot(ui, BUDGET, 10.0, |_| {}),
    );
    section(
        ui,
        "Population",
        format!(": {} of at most {}", now.enemies, now.cap),
        |ui| history.plot(ui, POPULATION, 10.0, |_| {}),
    );
    section(ui, "Stage times", default(), |ui| stages(ui, world));
    section(ui, "Policies and models", default(), |ui| {
        policies(ui, world)
    });
}

fn heat(ui: &mut Ui, world: &World, history: History) {
    use Personality::{Conductor, Demon, Guardian, Predator};
    let from = world.resource::<Live<PacingTuning>>().personality;
    let edges = [
        1.0,
        from.conductor_from,
        from.predator_from,
        from.demon_from,
        10.0,
    ]
    .map(f64::from);
    let bands = [
        (Guardian, BLUE_400),
        (Conductor, GREEN_400),
        (Predator, AMBER_400),
        (Demon, RED_500),
    ];
    history.plot(ui, &[("heat", |it| it.heat)], 10.0, |plot| {
        for (edges, (_, color)) in edges.windows(2).zip(bands) {
            shade(plot, history.span(), [edges[0], edges[1]], color);
        }
    });
    key(ui, bands.map(|(band, color)| (words(band), color)));
}

fn stages(ui: &mut Ui, world: &World) {
    let tick = f64::from(world.resource::<Clock>().dt()) * 1000.0;
    let times = [
        Measured::PERCEPTION,
        Measured::KNOWLEDGE,
        Measured::DECISION,
        Measured::EXECUTION,
    ];
    let counts = [
        Measured::NPCS,
        Measured::SIGHT_LINES,
        Measured::WAITING_FOR_PATHS,
        Measured::FIELDS,
    ];
    let store = world.get_resource::<DiagnosticsStore>();
    Grid::new("stages").show(ui, |ui| {
        for path in times.iter().chain(&counts) {
            let Some(value) = store.and_then(|it| it.get(path)?.smoothed()) else {
                continue;
            };
            ui.label(
                path.components()
                    .last()
                    .unwrap_or_default()
                    .replace('_', " "),
            );
            if times.contains(path) {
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
    if let Some(it) = world
        .get_resource::<crate::integrations::model::Advisor>()
        .map(|it| it.stats())
    {
        ui.label(format!(
            "The model: {} asked, {} used, {} late, {} refused, {} outdated, {} failed. It takes {} ms, and at worst {} ms.",
            it.asked, it.used, it.late, it.refused, it.outdated, it.failed, it.latency.as_millis(), it.worst_latency.as_millis()
        ));
    }
    let mut minds = world.query::<(&StableId, AnyOf<(&Commander, &Director)>)>();
    let reports = minds.iter(world).filter_map(|(&id, (squad, base))| {
        Some((
            id,
            squad
                .and_then(Commander::report)
                .or(base.and_then(Director::report))?,
        ))
    });
    let mut reports = Vec::from_iter(reports);
    reports.sort_by_key(|(id, it)| (std::cmp::Reverse(it.fallbacks > 0), *id));
    for (id, it) in reports.iter().take(MOST_POLICIES) {
        ui.label(format!("{}: {}", name(world, *id), super::why::account(it)));
    }
    match reports.len() {
        0 => _ = ui.weak("Every Commander and Director is the heuristic."),
        count if count > MOST_POLICIES => {
            _ = ui.weak(format!("And {} more.", count - MOST_POLICIES))
        }
        _ => {}
    }
}
