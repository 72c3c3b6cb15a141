//! Drives the workbench with a pointer, and reads what it shows, with no window.

use bevy::{gizmos::GizmoPlugin, mesh::MeshPlugin};
use bevy_ai_director::debug::{Workbench, WorkbenchPlugin};
use bevy_egui::egui::{self, Event, PointerButton, Pos2, Shape};

use crate::harness::*;

#[derive(Deref, DerefMut)]
pub struct Designer {
    #[deref]
    game: Game,
    context: egui::Context,
    texts: Vec<(String, egui::Rect)>,
}

impl Designer {
    pub fn new(
        plugin: DirectorPlugin,
        workbench: WorkbenchPlugin,
        extend: impl FnOnce(&mut App),
    ) -> Self {
        let game = Game::extended(plugin, |app| {
            app.add_plugins((
                TaskPoolPlugin::default(),
                AssetPlugin::default(),
                MeshPlugin,
                GizmoPlugin,
                workbench,
            ));
            extend(app);
        });
        Self {
            game,
            context: default(),
            texts: default(),
        }
    }

    fn draw(&mut self, events: Vec<Event>) {
        let screen = egui::Rect::from_min_size(Pos2::ZERO, egui::vec2(420.0, 2400.0));
        let input = egui::RawInput {
            screen_rect: Some(screen),
            events,
            ..default()
        };
        let output = self
            .context
            .run_ui(input, |ui| Workbench::show(ui, self.game.world_mut()));
        let texts = output
            .shapes
            .into_iter()
            .filter_map(|clipped| match clipped.shape {
                Shape::Text(text) => {
                    Some((text.galley.text().to_owned(), text.visual_bounding_rect()))
                }
                _ => None,
            });
        self.texts = texts.collect();
    }

    /// All the text that shows, a piece to a line.
    pub fn read(&mut self) -> String {
        self.draw(vec![]);
        self.texts
            .iter()
            .map(|label| label.0.clone() + "\n")
            .collect()
    }

    #[track_caller]
    fn start_of(&mut self, text: &str) -> Pos2 {
        let all = self.read();
        let found = self
            .texts
            .iter()
            .find(|label| label.0 == text)
            .or(self.texts.iter().find(|label| label.0.starts_with(text)));
        let found = found.unwrap_or_else(|| panic!("no {text:?} in {all}"));
        found.1.left_center()
    }

    /// Clicks so far to the right of the start of a piece of text.
    #[track_caller]
    pub fn click_beside(&mut self, text: &str, points: f32) {
        let pos = self.start_of(text) + egui::vec2(points, 0.0);
        self.press_and_release(pos, pos);
    }

    /// Drags from the start of one piece of text to the start of another.
    #[track_caller]
    pub fn drag(&mut self, from: &str, to: &str) {
        let (from, to) = (self.start_of(from), self.start_of(to));
        self.press_and_release(from, to);
    }

    fn press_and_release(&mut self, from: Pos2, to: Pos2) {
        for (pos, pressed) in [(from, true), (to, false)] {
            self.draw(vec![Event::PointerMoved(pos)]);
            self.draw(vec![Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: default(),
            }]);
        }
        self.draw(vec![Event::PointerGone]);
        // Long enough for a section to unfold.
        (0..20).for_each(|_| self.draw(vec![]));
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.click_beside(text, 3.0);
    }

    pub fn type_in(&mut self, field: &str, text: &str) {
        self.click(field);
        self.draw(vec![Event::Text(text.to_owned())]);
    }
}
