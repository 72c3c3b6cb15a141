//! The buttons that choose a scene and open the tools, and the slider for a horde's size.

use bevy::prelude::*;
use bevy_ai_director::{
    debug::Workbench,
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_egui::{
    EguiContexts,
    egui::{Align2, Button, Color32, RichText, Sense, Slider, SliderClamping, Ui, vec2},
};

use super::{GAP, Panels, Screen, area, panel};
use crate::game::{
    Session,
    input::{Action, Requested},
};

/// The scenarios that have a button, with its words.
const SCENES: [(&str, &str); 3] = [
    ("stealth", "Stealth base"),
    ("campaign", "Campaign"),
    ("swarm", "Horde"),
];

/// The width of the buttons' rows, where the screen has room, and the height of a button, in logical pixels.
const WIDTH: f32 = 340.0;
const HEIGHT: f32 = 30.0;

/// The width that the workbench takes at the right edge. The buttons move aside for it, if there is room.
const WORKBENCH: f32 = 410.0;

/// A row of buttons of one width, from their words and whether they are on. Returns which was clicked.
fn row(ui: &mut Ui, width: f32, buttons: &[(&str, bool)]) -> Option<usize> {
    let gap = ui.spacing().item_spacing.x;
    let size = vec2((width + gap) / buttons.len() as f32 - gap, HEIGHT);
    let clicked = ui.horizontal(|ui| {
        let clicks = Vec::from_iter(buttons.iter().map(|&(words, is_on)| {
            let fill = match is_on {
                true => Color32::from_rgb(37, 99, 235),
                false => Color32::from_rgb(38, 45, 64),
            };
            let button = Button::new(RichText::new(words).size(14.0));
            // It takes no focus, so that Space and Tab stay the game's.
            let button = button.fill(fill).corner_radius(6).sense(Sense::CLICK);
            ui.add_sized(size, button).clicked()
        }));
        clicks.iter().position(|&is_clicked| is_clicked)
    });
    clicked.inner
}

pub fn show(
    mut contexts: EguiContexts,
    (mut session, mut plan): (ResMut<Session>, ResMut<SpawnPlan>),
    (mut screen, panels, clock): (ResMut<Screen>, Res<Panels>, Res<Clock>),
    (mut requests, workbench): (MessageWriter<Requested>, Res<Workbench>),
    mut commands: Commands,
) -> Result {
    let width = if screen.is_narrow() {
        screen.size.x - GAP * 4.0 - 2.0
    } else {
        WIDTH
    };
    let is_workbench_open = *workbench == Workbench::Open;
    if is_workbench_open && screen.size.x < WORKBENCH + WIDTH * 1.8 {
        return Ok(());
    }
    let offset = vec2(-GAP - WORKBENCH * f32::from(is_workbench_open), GAP);
    let place = area("toolbar", Align2::RIGHT_TOP, 0.0).interactable(true);
    let place = place.anchor(Align2::RIGHT_TOP, offset);
    screen.toolbar_bottom = panel(contexts.ctx_mut()?, place, |ui| {
        ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
        let scenes = SCENES.map(|(name, words)| (words, session.name() == name));
        if let Some(index) = row(ui, width, &scenes)
            && session.choose(SCENES[index].0).is_ok()
        {
            commands.queue(session.start());
        }
        let tools = [
            (Action::Bot, ("Bot plays", session.bot.is_some())),
            (Action::Mind, ("AI's mind", panels.mind)),
            (Action::Workbench, ("Workbench", is_workbench_open)),
            (Action::Restart, ("Restart", false)),
        ];
        if let Some(index) = row(ui, width, &tools.map(|(_, button)| button)) {
            requests.write(Requested(tools[index].0));
        }
        if let Some(horde) = &plan.horde {
            let mut size = horde.count_at(clock.since(Tick(0))) as u32;
            let slid = ui.horizontal(|ui| {
                (
                    ui.spacing_mut().slider_width,
                    ui.spacing_mut().interact_size.y,
                ) = (width - 118.0, HEIGHT - 4.0);
                let slider = Slider::new(&mut size, Session::HORDE_SIZES)
                    .logarithmic(true)
                    .clamping(SliderClamping::Edits);
                let slider = ui.add(slider.show_value(false).trailing_fill(true));
                ui.label(RichText::new(format!("Horde of {size}")).size(14.0));
                slider.surrender_focus();
                slider.changed()
            });
            if slid.inner {
                session.horde_size = Some(size);
                session.resize_horde(&mut plan);
            }
        }
    });
    Ok(())
}
