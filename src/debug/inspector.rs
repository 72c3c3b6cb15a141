//! A window that edits the knobs and the tuning while the game runs.

use std::collections::VecDeque;

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy_egui::{EguiContext, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext, egui};
use bevy_inspector_egui::{DefaultInspectorConfigPlugin, bevy_inspector};
use egui_plot::{Legend, Line, Plot};

use super::sliders;
use crate::knowledge::Contacts;
use crate::pacing::{Heat, Knobs, Pressure};
use crate::sim::{Clock, Tick};
use crate::tuning::Tuning;

/// Seconds between the points of the plot.
const SAMPLE: f32 = 0.25;

/// How many points the plot keeps.
const SAMPLES: usize = 480;

/// Adds the [`Inspector`] window. Add it after the game's own `EguiPlugin`, if there is one.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorInspectorPlugin;

impl Plugin for DirectorInspectorPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        if !app.is_plugin_added::<DefaultInspectorConfigPlugin>() {
            app.add_plugins(DefaultInspectorConfigPlugin);
        }
        app.init_resource::<Inspector>()
            .init_resource::<History>()
            .add_systems(Update, record.run_if(resource_exists::<Clock>))
            .add_systems(
                EguiPrimaryContextPass,
                show.run_if(resource_equals(Inspector::Open)),
            );
    }
}

/// Whether the inspector's window is showing. The game binds a key to it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inspector {
    /// It is showing.
    #[default]
    Open,
    /// It is not.
    Closed,
}

impl Inspector {
    /// Opens it if it is closed, and closes it if it is open.
    pub fn toggle(&mut self) {
        *self = if *self == Self::Open {
            Self::Closed
        } else {
            Self::Open
        };
    }
}

/// Seconds into the run, heat and pressure.
#[derive(Resource, Default)]
struct History(VecDeque<[f32; 3]>);

fn record(
    clock: Res<Clock>,
    heat: Res<Heat>,
    pressure: Res<Pressure>,
    mut history: ResMut<History>,
) {
    let now = clock.since(Tick(0));
    history.0.retain(|[time, ..]| *time <= now);
    if history
        .0
        .back()
        .is_none_or(|[time, ..]| now - time >= SAMPLE)
    {
        if history.0.len() == SAMPLES {
            history.0.pop_front();
        }
        history.0.push_back([now, heat.get(), pressure.total()]);
    }
}

fn section<R>(ui: &mut egui::Ui, world: &mut World, title: &str, open: bool)
where
    R: Resource<Mutability = Mutable> + PartialReflect,
{
    if let Some(mut settings) = world.get_resource_mut::<R>() {
        egui::CollapsingHeader::new(title)
            .default_open(open)
            .show(ui, |ui| {
                if sliders::edit(ui, settings.bypass_change_detection()) {
                    settings.set_changed();
                }
            });
    }
}

fn plot(ui: &mut egui::Ui, history: &History) {
    let line = |name: &str, column: usize, scale: f32| {
        let points = history
            .0
            .iter()
            .map(|row| [row[0], row[column] * scale].map(f64::from));
        Line::new(name, points.collect::<Vec<_>>())
    };
    let plot = Plot::new("pacing")
        .height(120.0)
        .include_y(0.0)
        .include_y(10.0);
    plot.legend(Legend::default())
        .allow_scroll(false)
        .show(ui, |plot| {
            plot.line(line("heat", 1, 1.0));
            plot.line(line("pressure x 10", 2, 10.0));
        });
}

fn show(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let Ok(context) = contexts
        .single_mut(world)
        .map(|mut it| it.get_mut().clone())
    else {
        return;
    };
    let mut open = true;
    let corner = context.content_rect().right_top() + egui::vec2(-350.0, 10.0);
    let window = egui::Window::new("AI inspector")
        .default_pos(corner)
        .default_size([330.0, 520.0]);
    window.open(&mut open).vscroll(true).show(&context, |ui| {
        plot(ui, world.resource());
        section::<Knobs>(ui, world, "Knobs", true);
        section::<Tuning>(ui, world, "Tuning", true);
        #[cfg(feature = "gizmos")]
        section::<super::Layers>(ui, world, "Layers", false);
        ui.collapsing("Bases, squads and NPCs", |ui| {
            let minds = bevy_inspector::Filter::<With<Contacts>>::all();
            bevy_inspector::ui_for_entities_filtered(world, ui, false, &minds);
        });
    });
    if !open {
        world.insert_resource(Inspector::Closed);
    }
}
