//! The overlay on the game's view: draws the selection and a past moment, and picks NPCs by click.

use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Color32, FontId, LayerId, Painter, Pos2, Stroke};

use super::{
    color32, format_time,
    moment::{Belief, Moment, Record, RecordKind, Tense},
};
use crate::debug::{
    Layers, alert_color,
    camera::DebugView,
    gizmos::{BELIEF_COLOR, circle},
};
use crate::sim::{Axes, StableId};

/// How near to an actor a click must be, in points.
const PICK_RADIUS: f32 = 30.0;

struct Screen {
    painter: Painter,
    camera: Camera,
    transform: GlobalTransform,
    /// From the camera's logical pixels to egui's points.
    scale: f32,
    axes: Axes,
}

/// The screen area that shows the game. A docked panel shares the overlay's egui layer, so it is excluded.
pub(crate) fn beside(ui: &egui::Ui) -> egui::Rect {
    let (screen, dock) = (ui.ctx().content_rect(), ui.max_rect());
    let sides = [
        screen.with_max_x(dock.min.x),
        screen.with_min_x(dock.max.x),
        screen.with_max_y(dock.min.y),
        screen.with_min_y(dock.max.y),
    ];
    let largest = sides
        .into_iter()
        .max_by(|a, b| a.area().total_cmp(&b.area()));
    largest
        .filter(|_| ui.layer_id() == LayerId::background())
        .unwrap_or(screen)
}

pub(crate) fn show(
    (context, view): (&egui::Context, egui::Rect),
    world: &mut World,
    (moment, tense): (&Moment, Tense),
    selected: &mut Option<StableId>,
) {
    let camera = world.run_system_cached(|view: DebugView| {
        view.camera()
            .map(|(camera, placed)| (camera.clone(), *placed))
    });
    let Ok(Some((camera, transform))) = camera else {
        return;
    };
    let screen = Screen {
        painter: context
            .layer_painter(LayerId::background())
            .with_clip_rect(view),
        scale: camera.target_scaling_factor().unwrap_or(1.0) / context.pixels_per_point(),
        camera,
        transform,
        axes: *world.resource(),
    };
    let click = context.input(|input| {
        let is_pressed = input.pointer.secondary_pressed();
        input.pointer.interact_pos().filter(|_| is_pressed)
    });
    if let Some(click) = click.filter(|&at| view.contains(at) && !context.is_pointer_over_egui()) {
        let gaps = moment.records.iter().filter_map(|record| {
            let gap = screen.point(record.body?.position)?.distance(click);
            (matches!(record.kind, RecordKind::Npc(..)) && gap < PICK_RADIUS)
                .then_some((gap, record.id))
        });
        let nearest = gaps.min_by(|(a, _), (b, _)| a.total_cmp(b));
        *selected = nearest.map(|(_, id)| id);
    }
    let chosen = selected.and_then(|id| moment.get(id));
    if tense == Tense::Past {
        let layers = world.get_resource::<Layers>();
        let most = layers.map_or(0, |layers| layers.most_npcs as usize);
        screen.past(moment, most);
        // With nothing selected, show the beliefs at the top of each chain of command.
        let is_root = |record: &&Record| chosen.is_none() && record.parent.is_none();
        let roots = moment.records.iter().filter(is_root);
        for belief in roots.flat_map(|root| moment.beliefs(root)).take(most) {
            screen.belief(moment, belief);
        }
    }
    if let Some(record) = chosen {
        screen.selection(moment, record);
    }
}

impl Screen {
    fn point(&self, at: Vec3) -> Option<Pos2> {
        let point = self.camera.world_to_viewport(&self.transform, at).ok()? * self.scale;
        Some(Pos2::new(point.x, point.y))
    }

    fn line(&self, points: impl IntoIterator<Item = Vec3>, color: Color32) {
        if let Some(points) = points.into_iter().map(|at| self.point(at)).collect() {
            self.painter.line(points, Stroke::new(1.5, color));
        }
    }

    fn text(&self, at: Vec3, text: String, color: Color32) {
        if let Some(point) = self.point(at) {
            let (at, font) = (point - egui::vec2(0.0, 12.0), FontId::proportional(12.0));
            self.painter
                .text(at, Align2::CENTER_BOTTOM, text, font, color);
        }
    }

    /// Dims the live view and draws actors at their past positions, with order labels if at most `most_labels` show.
    fn past(&self, moment: &Moment, most_labels: usize) {
        let view = self.painter.clip_rect();
        self.painter
            .rect_filled(view, 0.0, Color32::from_black_alpha(150));
        let title = format!("As it was at {}", format_time(moment.seconds()));
        self.painter.text(
            view.center_top() + egui::vec2(0.0, 56.0),
            Align2::CENTER_TOP,
            title,
            FontId::proportional(20.0),
            Color32::WHITE,
        );
        let shown = Vec::from_iter(moment.records.iter().filter_map(|record| {
            let point = self.point(record.body?.position)?;
            view.contains(point)
                .then_some((record, record.body?, point))
        }));
        for &(record, body, point) in &shown {
            let color = match record.kind {
                _ if !body.condition.is_standing() => Color32::GRAY,
                RecordKind::Npc(..) => color32(alert_color(record.alert)),
                _ => Color32::WHITE,
            };
            self.painter.circle_filled(point, 5.0, color);
            let ahead = body.position + body.facing * self.axes.units_per_metre();
            self.line([body.position, ahead], color);
            let is_labelled = shown.len() <= most_labels;
            if let Some(decision) = record.decision.as_ref().filter(|_| is_labelled) {
                self.text(body.position, decision.what.words(), color);
            }
        }
    }

    fn belief(&self, moment: &Moment, belief: &Belief) {
        let (at, color) = (belief.position, color32(BELIEF_COLOR));
        self.line(circle(self.axes, at, 0.5, 4), color);
        let (faint, age) = (color.gamma_multiply(0.5), moment.clock.since(belief.tick));
        self.line(circle(self.axes, at, belief.radius, 48), faint);
        self.text(at, format!("believed, {age:.1} s old"), color);
        if let Some(truth) = moment.truth(belief) {
            self.line([at, truth], faint);
        }
    }

    fn selection(&self, moment: &Moment, chosen: &Record) {
        let is_under = |record: &Record| record.parent == Some(chosen.id);
        let own = moment.records.iter().filter(|record| {
            let squad = record.parent.and_then(|id| moment.get(id));
            let is_in_base = chosen.kind == RecordKind::Base && squad.is_some_and(is_under);
            record.id == chosen.id || is_under(record) || is_in_base
        });
        for record in own {
            let at = record.body.map(|body| body.position);
            let goal = record.decision.as_ref().and_then(|decision| decision.goal);
            if let Some(point) = at.and_then(|at| self.point(at)) {
                self.painter
                    .circle_stroke(point, 12.0, Stroke::new(2.0, Color32::WHITE));
            }
            if let Some(goal) = goal {
                self.line(at.into_iter().chain([goal]), Color32::LIGHT_GREEN);
                self.line(circle(self.axes, goal, 0.3, 4), Color32::LIGHT_GREEN);
            }
        }
        for belief in moment.beliefs(chosen) {
            self.belief(moment, belief);
        }
    }
}
