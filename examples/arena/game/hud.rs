//! What is written over the game, with egui, and the style and the layout that its parts share.

mod briefing;
mod labels;
mod mind;
mod narration;
mod status;
mod toolbar;

use bevy::prelude::*;
use bevy_ai_director::{debug::Workbench, sandbox::Scenario};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{self, Align2, Color32, Ui},
};

/// The gap between a panel and the screen's edge or another panel, in logical pixels.
const GAP: f32 = 8.0;

const TEXT: Color32 = Color32::from_rgb(232, 236, 244);
const FAINT: Color32 = Color32::from_rgb(160, 170, 188);
const GOLD: Color32 = Color32::from_rgb(250, 204, 21);

/// The panels that are hidden until they are asked for.
#[derive(Resource, Default)]
pub struct Panels {
    /// What the AI knows and plans.
    pub mind: bool,
    pub keys: bool,
}

/// The screen's size, and how far down the panels that have been laid out on this frame reach.
#[derive(Resource, Default)]
pub struct Screen {
    size: Vec2,
    toolbar_bottom: f32,
    status_bottom: f32,
}

impl Screen {
    /// Whether the panels at the top go under each other, as on an upright phone.
    fn is_narrow(&self) -> bool {
        self.size.x < 600.0
    }

    /// Whether there is little height, as on a phone that is on its side.
    fn is_short(&self) -> bool {
        self.size.y < 500.0
    }
}

fn measure(mut contexts: EguiContexts, mut screen: ResMut<Screen>) -> Result {
    let size = contexts.ctx_mut()?.content_rect().size();
    screen.size = Vec2::new(size.x, size.y);
    Ok(())
}

/// On a narrow screen the workbench covers the game, which therefore waits until it is closed.
fn pause_under_workbench(
    (workbench, screen): (Res<Workbench>, Res<Screen>),
    mut time: ResMut<Time<Virtual>>,
    mut was_covered: Local<bool>,
) {
    let is_covered = *workbench == Workbench::Open && screen.is_narrow();
    match (std::mem::replace(&mut *was_covered, is_covered), is_covered) {
        (false, true) => time.pause(),
        (true, false) => time.unpause(),
        _ => {}
    }
}

/// A panel that is anchored to a corner or an edge, and `inset` further from the top or the bottom.
fn area(name: &str, corner: Align2, inset: f32) -> egui::Area {
    let offset = corner.to_sign() * -egui::vec2(GAP, GAP + inset);
    let area = egui::Area::new(egui::Id::new(name));
    area.anchor(corner, offset).interactable(false)
}

/// Shows a panel, and returns where its bottom edge is.
fn panel(context: &egui::Context, area: egui::Area, contents: impl FnOnce(&mut Ui)) -> f32 {
    let frame = egui::Frame::NONE
        .fill(Color32::from_rgba_unmultiplied(10, 13, 22, 242))
        .stroke((1.0_f32, Color32::from_white_alpha(18)))
        .inner_margin(8)
        .corner_radius(8);
    let shown = area.show(context, |ui| {
        ui.visuals_mut().override_text_color = Some(TEXT);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.style_mut().interaction.selectable_labels = false;
        frame.show(ui, contents)
    });
    shown.response.rect.bottom()
}

fn color32(color: impl Into<Srgba>) -> Color32 {
    let [red, green, blue, _] = color.into().to_u8_array();
    Color32::from_rgb(red, green, blue)
}

pub fn plugin(app: &mut App) {
    let shows_mind = |panels: Res<Panels>| panels.mind;
    let is_playing = |workbench: Res<Workbench>| *workbench == Workbench::Closed;
    let parts = (
        measure,
        (labels::pointers, labels::awareness, labels::barks).chain(),
        (pause_under_workbench, toolbar::show).chain(),
        (status::show, narration::show, briefing::notice).chain(),
        (mind::beliefs, mind::panel).chain().run_if(shows_mind),
        (briefing::show, briefing::keys).chain().run_if(is_playing),
    );
    app.init_resource::<Panels>()
        .init_resource::<Screen>()
        .add_plugins((narration::plugin, mind::plugin))
        .add_systems(
            EguiPrimaryContextPass,
            parts.chain().run_if(resource_exists::<Scenario>),
        );
}
