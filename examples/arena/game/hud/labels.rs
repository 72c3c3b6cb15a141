//! Marks over the level: the way to the goal, each guard's awareness, and what guards say.

use bevy::prelude::*;
use bevy_ai_director::{
    commander::Bark,
    debug::alert_color,
    pacing::Flow,
    prelude::*,
    sandbox::{Goal, Scenario},
};
use bevy_egui::{
    EguiContexts,
    egui::{self, Align2, Color32, FontId, LayerId, Pos2, Stroke, pos2, vec2},
};

use super::{GOLD, color32};
use crate::game::{IsYou, art::Animation, camera::View};

/// Seconds for which a bark stays up.
const BARK: f32 = 2.2;

/// How far from the player the arrow to the goal is, in logical pixels.
const ARROW: f32 = 40.0;

/// How far along a route it looks, in metres.
const LOOK_AHEAD: f32 = 7.0;

pub fn on_screen(view: &View, at: Vec2) -> Pos2 {
    let at = view.to_screen(at);
    pos2(at.x, at.y)
}

/// An arrow beside the player: along the route if there is one, and else to the nearest goal.
pub fn pointers(
    mut contexts: EguiContexts,
    (player, goals): (Single<&Animation, IsYou>, Query<&Transform, With<Goal>>),
    (flow, view, scenario): (Res<Flow>, Res<View>, Res<Scenario>),
) -> Result {
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    let write = |at: Pos2, words: &str, color: Color32| {
        let font = FontId::proportional(14.0);
        painter.text(at, Align2::CENTER_CENTER, words, font, color);
    };
    let below = |at: Vec2| on_screen(&view, at - Vec2::Y) + vec2(0.0, 10.0);
    if player.at.distance(scenario.start) < 1.0 {
        write(below(player.at), "you", Color32::from_rgb(134, 239, 172));
    }
    for goal in &goals {
        write(below(goal.translation.xy()), "file", GOLD);
    }
    let along_route = flow.at(player.at.extend(0.0)).and_then(|here| {
        let is_ahead = |&at: &Vec3| flow.at(at).is_some_and(|there| there > here + LOOK_AHEAD);
        Some((flow.route().find(is_ahead)?.xy(), "exit"))
    });
    let goals = goals.iter().map(|goal| goal.translation.xy());
    let nearest = goals.min_by_key(|at| at.distance(player.at).to_bits());
    if let Some((goal, words)) = along_route.or(nearest.map(|at| (at, "file"))) {
        let [from, to] = [player.at, goal].map(|at| on_screen(&view, at));
        let way = (to - from).normalized();
        let corners = [way * 18.0, way.rot90() * 5.5, way.rot90() * -5.5];
        let corners = corners.map(|corner| from + way * ARROW + corner);
        painter.add(egui::Shape::convex_polygon(
            corners.into(),
            GOLD,
            Stroke::NONE,
        ));
        write(from + way * (ARROW + 36.0), words, GOLD);
    }
    Ok(())
}

type Watcher<'a> = (
    &'a Animation,
    &'a Awareness,
    &'a AlertLevel,
    &'a Senses,
    &'a Condition,
);

/// A badge that fills as an NPC notices the player: a question mark, and then an exclamation mark.
pub fn awareness(mut contexts: EguiContexts, npcs: Query<Watcher>, view: Res<View>) -> Result {
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    for (animation, awareness, &alert, senses, condition) in &npcs {
        let level = awareness.highest().min(1.0);
        let can_be_fooled = senses.notice_time > 0.0 && !senses.omniscient;
        let is_stirred = (level > 0.0 || alert > AlertLevel::Calm) && animation.hidden < 0.5;
        if !(can_be_fooled && is_stirred && condition.can_act() && view.shows(animation.at, 1.0)) {
            continue;
        }
        let (mark, color) = match level >= 1.0 {
            true => ("!", AlertLevel::Combat),
            false => ("?", alert.clamp(AlertLevel::Suspicious, AlertLevel::Alert)),
        };
        let color = color32(alert_color(color));
        let at = on_screen(&view, animation.at + Vec2::Y * 0.9) - vec2(0.0, 9.0);
        painter.circle(at, 9.0, Color32::from_black_alpha(200), (1.5_f32, color));
        painter.circle_filled(at, 9.0 * level.sqrt(), color.gamma_multiply(0.8));
        painter.text(
            at,
            Align2::CENTER_CENTER,
            mark,
            FontId::monospace(14.0),
            Color32::WHITE,
        );
    }
    Ok(())
}

pub fn barks(
    mut contexts: EguiContexts,
    (mut barks, time, view): (MessageReader<Bark>, Res<Time>, Res<View>),
    speakers: Query<(&Animation, &Condition, &Senses)>,
    mut bubbles: Local<Vec<(Bark, f32)>>,
) -> Result {
    let now = time.elapsed_secs();
    bubbles.extend(barks.read().map(|bark| (bark.clone(), now + BARK)));
    bubbles.retain(|(_, until)| now < *until);
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    let mut taken = Vec::<egui::Rect>::new();
    for (bark, _) in bubbles.iter() {
        // People mind bodies, and monsters have no words.
        let speaker = speakers.get(bark.npc).ok();
        let Some((speaker, ..)) =
            speaker.filter(|(_, condition, senses)| condition.can_act() && senses.minds_bodies)
        else {
            continue;
        };
        let words = painter.layout_no_wrap(
            bark.reason.to_string(),
            FontId::proportional(13.0),
            Color32::BLACK,
        );
        let at = on_screen(&view, speaker.at + Vec2::Y * 0.9) - vec2(0.0, 25.0);
        let area = Align2::CENTER_BOTTOM.anchor_size(at, words.size());
        let bubble = area.expand2(vec2(5.0, 2.0));
        if !taken.iter().any(|other| other.intersects(bubble)) {
            painter.rect_filled(bubble, 6.0, Color32::from_gray(235));
            painter.galley(area.min, words, Color32::BLACK);
            taken.push(bubble);
        }
    }
    Ok(())
}
