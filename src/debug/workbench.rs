//! The window in which a designer tunes, watches, asks why and looks back.

mod alarms;
mod back;
mod gauges;
mod moment;
mod overlay;
mod timeline;
mod transport;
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

use super::{DirectorGizmosPlugin, Layers, gizmos::LayerSystems, lens::Lens};
use crate::diagnostics::DirectorDiagnosticsPlugin;
use crate::sim::{StableId, TickSchedule};
use crate::watchdog::WatchdogPlugin;
use timeline::Timeline;

/// Adds the [`Workbench`], with the gizmos and the diagnostics. Add it after
/// [`DirectorPlugin`](crate::DirectorPlugin), and after the game's own `EguiPlugin` if there is one.
///
/// While nothing in it is touched, a run is the same with it as without.
#[derive(Clone, Debug, Default)]
pub struct WorkbenchPlugin {
    file: Option<PathBuf>,
}

impl WorkbenchPlugin {
    /// Saves edits to this file, in place of the last tuning file of the
    /// [`DesignFiles`](crate::files::DesignFiles).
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
        let is_now = |timeline: Res<Timeline>| timeline.visited.is_none();
        app.add_plugins((
            DirectorGizmosPlugin,
            DirectorDiagnosticsPlugin,
            WatchdogPlugin,
        ))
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
        transport::install(app, tick);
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
        .add_systems(Update, follow_the_camera);
    // egui's own choice is the first camera ever, which may be a menu's that is then despawned.
    app.world_mut()
        .resource_mut::<EguiGlobalSettings>()
        .auto_create_primary_context = false;
}

fn follow_the_camera(
    lens: Lens,
    hosts: Query<(), With<PrimaryEguiContext>>,
    mut commands: Commands,
) {
    if let Some(camera) = lens.entity().filter(|_| hosts.is_empty()) {
        commands.entity(camera).try_insert(PrimaryEguiContext);
    }
}

/// Whether the workbench's window is showing. The game binds a key to it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Workbench {
    /// It is showing.
    #[default]
    Open,
    /// It is not. The timeline is still recorded.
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
    /// Opens it if it is closed, and closes it if it is open.
    pub fn toggle(&mut self) {
        *self = if *self == Self::Open {
            Self::Closed
        } else {
            Self::Open
        };
    }

    /// Draws the panels inside a window or a dock of the game's own. Keep the workbench's own window closed.
    pub fn show(ui: &mut egui::Ui, world: &mut World) {
        let shown =
            world.try_resource_scope(|world, mut desk: Mut<WorkbenchState>| desk.show(ui, world));
        if shown.is_none() {
            ui.label("The workbench needs `DirectorPlugin`, and then `WorkbenchPlugin`.");
        }
    }
}

impl WorkbenchState {
    fn show(&mut self, ui: &mut egui::Ui, world: &mut World) {
        use Panel::{Back, See, Tune, Watch, Why};
        let view = overlay::beside(ui);
        transport::show(ui, world);
        ui.horizontal(|ui| {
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
                let past = if self.panel == Back {
                    back::show(ui, world)
                } else {
                    None
                };
                let tense = past
                    .as_ref()
                    .map_or(moment::Tense::Present, |_| moment::Tense::Past);
                let moment = past.unwrap_or_else(|| timeline::present(world));
                overlay::show(
                    (ui.ctx(), view),
                    world,
                    (&moment, tense),
                    &mut self.selected,
                );
                self.tree.show(ui, world, &moment, &mut self.selected);
                why::show(ui, world, (&moment, tense), &mut self.selected);
            }
            See => see(ui, world),
        });
    }
}

fn see(ui: &mut egui::Ui, world: &mut World) {
    tune::sliders::edit::<Layers>(ui, world, "");
    if world.get_resource::<Layers>().is_some_and(|it| it.spawns) {
        ui.separator();
        why::places_tried(ui, world);
    }
}

fn window(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let Ok(context) = contexts
        .single_mut(world)
        .map(|mut it| it.get_mut().clone())
    else {
        return;
    };
    let (mut open, screen) = (true, context.content_rect());
    egui::Window::new("AI workbench")
        .default_pos(screen.right_top() + egui::vec2(-410.0, 8.0))
        .default_size([390.0, screen.height() - 70.0])
        .open(&mut open)
        .show(&context, |ui| Workbench::show(ui, world));
    if !open {
        world.insert_resource(Workbench::Closed);
    }
}

fn ink(color: impl Into<Srgba>) -> egui::Color32 {
    let [red, green, blue, alpha] = color.into().to_u8_array();
    egui::Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// The name of an enum's case in plain words, such as "pin and flank".
fn words(case: impl std::fmt::Debug) -> String {
    let spaced = |it: char| {
        it.is_uppercase()
            .then_some(' ')
            .into_iter()
            .chain(it.to_lowercase())
    };
    String::from_iter(format!("{case:?}").chars().flat_map(spaced))
        .trim()
        .to_owned()
}

/// Seconds as minutes and seconds.
fn time_of(seconds: f32) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
