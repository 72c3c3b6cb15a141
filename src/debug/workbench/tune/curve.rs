//! A drawing of the intensity that a designer wants over a run, which is saved as a wish for `lab tune`.

use bevy::prelude::*;
use bevy_egui::egui::{Align2, Button, DragValue, FontId, Pos2, Rect, Sense, Shape, Ui, vec2};

use super::store::Store;
use crate::config::tuning::Tuning;
use crate::pacing::{Intensity, IntensityCurve, RunProgress};

/// The number of its points, which are evenly spaced.
const KNOTS: usize = 21;

#[derive(Default)]
pub(super) struct Drawing {
    /// The intensity at each point. With `None` nothing has been drawn, and it shows the game's own curve.
    knots: Option<[f32; KNOTS]>,
    /// The length of the run. With `None` it is the tuning's.
    seconds: Option<f32>,
    /// Where the pointer was on the last frame of a stroke, as progress and intensity.
    pen: Option<Vec2>,
    outcome: Option<Result<String, String>>,
}

fn progress_of(knot: usize) -> f32 {
    knot as f32 / (KNOTS - 1) as f32
}

/// Moves every point between the ends of a straight stroke onto it.
fn stroke(knots: &mut [f32; KNOTS], ends: [Vec2; 2]) {
    let [from, to] = ends.map(|end| (end.x * (KNOTS - 1) as f32).round());
    let up_to_last = knots.iter_mut().enumerate().take(from.max(to) as usize + 1);
    for (index, knot) in up_to_last.skip(from.min(to) as usize) {
        let left = (to - index as f32).abs() / (to - from).abs().max(1.0);
        *knot = (ends[1].y.lerp(ends[0].y, left) * 100.0).round() / 100.0;
    }
}

fn on_screen(canvas: Rect, progress: f32, intensity: f32) -> Pos2 {
    canvas.lerp_inside(vec2(progress, 1.0 - intensity))
}

impl Drawing {
    pub fn show(&mut self, ui: &mut Ui, world: &mut World, store: &Store) {
        let tuning = world.get_resource::<Tuning>().copied().unwrap_or_default();
        let own = world.get_resource::<IntensityCurve>();
        let in_force = |knot| own.and_then(|curve| curve.at(progress_of(knot)));
        let in_force = |knot| in_force(knot).unwrap_or(tuning.pacing.rhythm.peak_from);
        let mut knots = self.knots.unwrap_or_else(|| std::array::from_fn(in_force));
        self.canvas(ui, world, &mut knots);

        let points = Vec::from_iter((0..KNOTS).map(progress_of).zip(knots));
        let mut seconds = self.seconds.unwrap_or(tuning.pacing.run_length);
        ui.horizontal_wrapped(|ui| {
            let length = DragValue::new(&mut seconds).range(10.0..=3600.0);
            if ui.add(length.prefix("over ").suffix(" s")).changed() {
                self.seconds = Some(seconds);
            }
            let is_drawn = self.knots.is_some();
            let button = ui.add_enabled(is_drawn, Button::new("Keep as a wish"));
            let hint = "Writes wish.ron. `lab tune wish.ron` then finds a tuning that follows it.";
            if button.on_hover_text(hint).clicked() {
                let fields = [
                    ("curve", format!("{points:?}")),
                    ("seconds", format!("{seconds:?}")),
                ];
                self.outcome = Some(store.keep_wish(&fields, world));
            }
            if ui.add_enabled(is_drawn, Button::new("Clear")).clicked() {
                *self = default();
            }
        });
        match &self.outcome {
            Some(Ok(message)) => _ = ui.weak(message),
            Some(Err(fault)) => _ = ui.colored_label(ui.visuals().error_fg_color, fault),
            None => {}
        }
    }

    fn canvas(&mut self, ui: &mut Ui, world: &World, knots: &mut [f32; KNOTS]) {
        let (area, painter) = ui.allocate_painter(vec2(ui.available_width(), 130.0), Sense::drag());
        let canvas = area.rect.shrink(6.0);
        let pen = area.interact_pointer_pos().map(|at| {
            let share = (canvas.clamp(at) - canvas.min) / canvas.size().max(vec2(1.0, 1.0));
            Vec2::new(share.x, 1.0 - share.y)
        });
        if let Some(pen) = pen {
            stroke(knots, [self.pen.unwrap_or(pen), pen]);
            (self.knots, self.outcome) = (Some(*knots), None);
        }
        self.pen = pen;

        let style = ui.visuals();
        painter.rect_filled(area.rect, 2.0, style.extreme_bg_color);
        for (corner, text) in [
            (Align2::LEFT_TOP, "intense"),
            (Align2::LEFT_BOTTOM, "calm"),
            (Align2::RIGHT_BOTTOM, "end of the run"),
            (Align2::CENTER_CENTER, "Drag to draw"),
        ] {
            if corner != Align2::CENTER_CENTER || self.knots.is_none() {
                let (at, font) = (corner.pos_in_rect(&canvas), FontId::proportional(11.0));
                painter.text(at, corner, text, font, style.weak_text_color());
            }
        }
        let line = (0..KNOTS).map(|knot| on_screen(canvas, progress_of(knot), knots[knot]));
        painter.add(Shape::line(line.collect(), (2.0, style.hyperlink_color)));
        let now = world.get_resource::<RunProgress>();
        if let Some((progress, intensity)) = now.zip(world.get_resource::<Intensity>()) {
            let at = on_screen(canvas, progress.get(), intensity.highest());
            painter.circle_filled(at, 3.5, style.warn_fg_color);
        }
    }
}
