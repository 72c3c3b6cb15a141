//! The workbench: an egui window to tune settings, plot pacing, inspect NPCs and scrub through history.

mod alarms;
mod metrics;
mod moment;
mod overlay;
mod playback;
mod scrubber;
mod timeline;
mod tree;
mod tune;
mod watch;
mod why;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy_egui::{
    EguiContext, EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext, egui,
};

use super::{DirectorGizmosPlugin, Layers, camera::DebugView, gizmos::LayerSystems};
use crate::diagnostics::DirectorDiagnosticsPlugin;
use crate::sim::{StableId, TickSchedule};
use crate::watchdog::WatchdogPlugin;
use {moment::Tense, timeline::Timeline};

/// Adds the [`Workbench`], with the gizmos and the diagnostics. Add it after
/// [`DirectorPlugin`](crate::DirectorPlugin), and after the game's own `EguiPlugin` if there is one.
///
/// The workbench does not affect the simulation until a designer uses one of its controls.
#[derive(Clone, Debug, Default)]
pub struct WorkbenchPlugin {
    file: Option<PathBuf>,
}

impl WorkbenchPlugin {
    /// Saves edits to this file, in place of the last tuning file of the
    /// [`DesignFiles`](crate::files::DesignFiles). In a browser it names the download.
    pub fn saving_to(mut self, file: impl Into<PathBuf>) -> Self {
        self.file = Some(file.into());
        self
    }
}

impl Plugin for WorkbenchPlugin {
    fn build(&self, app: &mut App) {
        let Some(&TickSchedule(tick)) = app.world().get_resource() else {
            error!("`WorkbenchPlugin` does nothing unless it is added after `DirectorPlugin`");
            return;
        };
        if !app.is_plugin_added::<EguiPlugin>() {
            add_egui(app);
        }
        let store = tune::store::Store::new(self.file.clone(), app);
        let is_now = |timeline: Res<Timeline>| timeline.scrubbed_to.is_none();
        app.add_plugins((DirectorGizmosPlugin, DirectorDiagnosticsPlugin))
            .add_plugins(WatchdogPlugin)
            .init_resource::<Workbench>()
            .init_resource::<Timeline>()
            .insert_resource(WorkbenchState {
                panel: default(),
                selected: None,
                tune: tune::Tune::new(store),
                tree: default(),
            })
            .configure_sets(Update, LayerSystems.run_if(is_now))
            .add_systems(Update, timeline::record.before(LayerSystems))
            .add_systems(
                EguiPrimaryContextPass,
                window.run_if(resource_equals(Workbench::Open)),
            );
        playback::install(app, tick);
    }
}

fn add_egui(app: &mut App) {
    if !app.is_plugin_added::<WindowPlugin>() || !app.is_plugin_added::<RenderPlugin>() {
        warn!(
            "the workbench has no window, unless it is added after `DefaultPlugins` with a renderer"
        );
        return;
    }
    app.add_plugins(EguiPlugin::default())
        .add_systems(Update, attach_egui_to_camera);
    // By default egui attaches to the first camera spawned, which may be a menu camera that is later despawned.
    app.world_mut()
        .resource_mut::<EguiGlobalSettings>()
        .auto_create_primary_context = false;
}

fn attach_egui_to_camera(
    camera: DebugView,
    hosts: Query<(), With<PrimaryEguiContext>>,
    mut commands: Commands,
) {
    if let Some(camera) = camera.entity().filter(|_| hosts.is_empty()) {
        commands.entity(camera).try_insert(PrimaryEguiContext);
    }
}

/// Whether the workbench's window is showing. The game binds a key to it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Workbench {
    /// The window is shown.
    #[default]
    Open,
    /// The window is hidden. The timeline is still recorded.
    Closed,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Panel {
    #[default]
    Tune,
    Watch,
    Why,
    Back,
    See,
}

/// What the panels remember between frames.
#[derive(Resource)]
struct WorkbenchState {
    panel: Panel,
    selected: Option<StableId>,
    tune: tune::Tune,
    tree: tree::Tree,
}

impl Workbench {
    /// Opens or closes the window.
    pub fn toggle(&mut self) {
        *self = match self {
            Self::Open => Self::Closed,
            Self::Closed => Self::Open,
        };
    }

    /// Draws the panels inside a window or a dock of the game's own. Keep the workbench's own window closed.
    pub fn show(ui: &mut egui::Ui, world: &mut World) {
        let shown =
            world.try_resource_scope(|world, mut state: Mut<WorkbenchState>| state.show(ui, world));
        if shown.is_none() {
            ui.label("The workbench needs `DirectorPlugin`, and then `WorkbenchPlugin`.");
        }
    }
}

impl WorkbenchState {
    fn show(&mut self, ui: &mut egui::Ui, world: &mut World) {
        use Panel::{Back, See, Tune, Watch, Why};
        let view = overlay::beside(ui);
        playback::show(ui, world);
        ui.horizontal_wrapped(|ui| {
            for (panel, title) in [
                (Tune, "Tune"),
                (Watch, "Watch"),
                (Why, "Ask why"),
                (Back, "Look back"),
                (See, "See"),
            ] {
                ui.selectable_value(&mut self.panel, panel, title);
            }
        });
        ui.separator();
        let body = egui::ScrollArea::vertical()
            .id_salt(self.panel as u8)
            .auto_shrink(false);
        body.show(ui, |ui| match self.panel {
            Tune => self.tune.show(ui, world),
            Watch => watch::show(ui, world, &mut self.selected),
            Why | Back => {
                let past = (self.panel == Back).then(|| scrubber::show(ui, world));
                let (moment, tense) = match past.flatten() {
                    Some(past) => (past, Tense::Past),
                    None => (timeline::present(world), Tense::Present),
                };
                let selected = &mut self.selected;
                overlay::show((ui.ctx(), view), world, (&moment, tense), selected);
                self.tree.show(ui, world, &moment, selected);
                why::show(ui, world, (&moment, tense), selected);
            }
            See => show_layers(ui, world),
        });
    }
}

fn show_layers(ui: &mut egui::Ui, world: &mut World) {
    tune::sliders::edit::<Layers>(ui, world, "");
    if let Some(Layers { spawns: true, .. }) = world.get_resource() {
        ui.separator();
        why::places_tried(ui, world);
    }
}

fn window(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let Ok(mut context) = contexts.single_mut(world) else {
        return;
    };
    let context = context.get_mut().clone();
    let (mut open, screen) = (true, context.content_rect());
    let width = (screen.width() - 30.0).min(390.0);
    egui::Window::new("AI workbench")
        .default_pos(screen.right_top() + egui::vec2(-width - 20.0, 8.0))
        .default_size([width, screen.height() - 70.0])
        .open(&mut open)
        .show(&context, |ui| Workbench::show(ui, world));
    if !open {
        world.insert_resource(Workbench::Closed);
    }
}

fn color32(color: impl Into<Srgba>) -> egui::Color32 {
    let [red, green, blue, alpha] = color.into().to_u8_array();
    egui::Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// An enum variant's name in plain words, such as "pin and flank".
fn words(case: impl std::fmt::Debug) -> String {
    let mut text = String::new();
    for letter in format!("{case:?}").chars() {
        text.extend(letter.is_uppercase().then_some(' '));
        text.extend(letter.to_lowercase());
    }
    text.trim().to_owned()
}

/// Seconds as minutes and seconds.
fn format_time(seconds: f32) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
