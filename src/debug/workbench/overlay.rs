//! Marks over the game's picture: the selection and a past moment. Picking in the world.

use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Color32, FontId, LayerId, Painter, Pos2, Stroke};

use super::{
    ink,
    moment::{Belief, Moment, Party, Rank, Tense},
    time_of,
};
use crate::debug::{
    Layers, alert_color,
    gizmos::{BELIEF, circle},
    lens::Lens,
};
use crate::sim::{Axes, StableId};

/// How near to an actor a click must be, in points.
const REACH: f32 = 30.0;

struct Screen {
    painter: Painter,
    camera: (Camera, GlobalTransform),
    /// From the camera's logical pixels to egui's points.
    scale: f32,
    axes: Axes,
}

/// The part of the screen that is the game's. A dock shares its layer with the marks, so it is left out.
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
    let camera = world.run_system_cached(|lens: Lens| {
        lens.camera()
            .map(|(camera, placed)| (camera.clone(), *placed))
    });
    let Ok(Some(camera)) = camera else {
        return;
    };
    let screen = Screen {
        painter: context
            .layer_painter(LayerId::background())
            .with_clip_rect(view),
        scale: camera.0.target_scaling_factor().unwrap_or(1.0) / context.pixels_per_point(),
        camera,
        axes: *world.resource(),
    };
    let click = context.input(|it| {
        it.pointer
            .interact_pos()
            .filter(|_| it.pointer.secondary_pressed())
    });
    if let Some(click) = click.filter(|&at| view.contains(at) && !context.is_pointer_over_egui()) {
        let npcs = moment
            .parties
            .iter()
            .filter(|it| matches!(it.rank, Rank::Npc(..)));
        let gaps =
            npcs.filter_map(|it| Some((screen.point(it.body?.position)?.distance(click), it.id)));
        *selected = gaps
            .filter(|it| it.0 < REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|it| it.1);
    }
    let chosen = selected.and_then(|id| moment.get(id));
    if tense == Tense::Past {
        let most = world
            .get_resource::<Layers>()
            .map_or(0, |it| it.most_npcs as usize);
        screen.past(moment, most);
        // With nobody selected, those at the top speak for all.
        let heads = moment
            .parties
            .iter()
            .filter(|it| chosen.is_none() && it.above.is_none());
        heads
            .flat_map(|it| moment.beliefs(it))
            .take(most)
            .for_each(|it| screen.belief(moment, it));
    }
    if let Some(party) = chosen {
        screen.selection(moment, party);
    }
}

impl Screen {
    fn point(&self, at: Vec3) -> Option<Pos2> {
        let point = self.camera.0.world_to_viewport(&self.camera.1, at).ok()? * self.scale;
        Some(Pos2::new(point.x, point.y))
    }

    fn line(&self, points: impl IntoIterator<Item = Vec3>, color: Color32) {
        if let Some(points) = points.into_iter().map(|at| self.point(at)).collect() {
            self.painter.line(points, Stroke::new(1.5, color));
        }
    }

    fn text(&self, at: Vec3, text: String, color: Color32) {
        if let Some(point) = self.point(at) {
            self.painter.text(
                point - egui::vec2(0.0, 12.0),
                Align2::CENTER_BOTTOM,
                text,
                FontId::proportional(12.0),
                color,
            );
        }
    }

    /// Dims the present, and draws everyone where they were. A few have their orders written over them.
    fn past(&self, moment: &Moment, most_labels: usize) {
        let view = self.painter.clip_rect();
        self.painter
            .rect_filled(view, 0.0, Color32::from_black_alpha(150));
        let title = format!("As it was at {}", time_of(moment.seconds()));
        self.painter.text(
            view.center_top() + egui::vec2(0.0, 56.0),
            Align2::CENTER_TOP,
            title,
            FontId::proportional(20.0),
            Color32::WHITE,
        );
        let placed = moment
            .parties
            .iter()
            .filter_map(|it| Some((it, it.body?, self.point(it.body?.position)?)));
        let shown = Vec::from_iter(placed.filter(|it| view.contains(it.2)));
        for &(party, body, point) in &shown {
            let color = match party.rank {
                _ if !body.condition.is_standing() => Color32::GRAY,
                Rank::Npc(..) => ink(alert_color(party.alert)),
                _ => Color32::WHITE,
            };
            self.painter.circle_filled(point, 5.0, color);
            self.line(
                [
                    body.position,
                    body.position + body.facing * self.axes.units_per_metre(),
                ],
                color,
            );
            if let Some(it) = party
                .decision
                .as_ref()
                .filter(|_| shown.len() <= most_labels)
            {
                self.text(body.position, it.what.words(), color);
            }
        }
    }

    fn belief(&self, moment: &Moment, belief: &Belief) {
        let (at, color) = (belief.position, ink(BELIEF));
        self.line(circle(self.axes, at, 0.5, 4), color);
        self.line(
            circle(self.axes, at, belief.radius, 48),
            color.gamma_multiply(0.5),
        );
        self.text(
            at,
            format!("believed, {:.1} s old", moment.clock.since(belief.tick)),
            color,
        );
        if let Some(truth) = moment.truth(belief) {
            self.line([at, truth], color.gamma_multiply(0.5));
        }
    }

    fn selection(&self, moment: &Moment, chosen: &Party) {
        let is_under = |party: &Party| party.above == Some(chosen.id);
        let own = moment.parties.iter().filter(|it| {
            it.id == chosen.id
                || is_under(it)
                || (chosen.rank == Rank::Base
                    && it.above.and_then(|id| moment.get(id)).is_some_and(is_under))
        });
        for party in own {
            let at = party.body.map(|it| it.position);
            let goal = party.decision.as_ref().and_then(|it| it.goal);
            if let Some(point) = at.and_then(|at| self.point(at)) {
                self.painter
                    .circle_stroke(point, 12.0, Stroke::new(2.0, Color32::WHITE));
            }
            if let Some(goal) = goal {
                self.line(at.into_iter().chain([goal]), Color32::LIGHT_GREEN);
                self.line(circle(self.axes, goal, 0.3, 4), Color32::LIGHT_GREEN);
            }
        }
        moment
            .beliefs(chosen)
            .iter()
            .for_each(|it| self.belief(moment, it));
    }
}
