//! Words over the level: each guard's order, barks, and what the base believes.

use bevy::prelude::*;
use bevy_ai_director::{commander::Bark, orders::Duty, prelude::*, sandbox::Goal};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{Align2, Color32, FontId, LayerId, pos2},
};

fn write(
    mut contexts: EguiContexts,
    camera: Single<(&Camera, &GlobalTransform)>,
    guards: Query<(&Transform, &Duty), With<MemberOf>>,
    bases: Query<&Contacts, With<Director>>,
    goals: Query<&Transform, With<Goal>>,
) -> Result {
    let context = contexts.ctx_mut()?;
    let painter = context.layer_painter(LayerId::background());
    let place = |at: Vec3| {
        camera
            .0
            .world_to_viewport(camera.1, at)
            .ok()
            .map(|at| pos2(at.x, at.y))
    };
    let say = |at: Vec3, words: &str, color| {
        if let Some(at) = place(at - Vec3::Y) {
            painter.text(
                at,
                Align2::CENTER_TOP,
                words,
                FontId::proportional(12.0),
                color,
            );
        }
    };
    for (transform, duty) in &guards {
        if let Some(order) = duty.order() {
            say(
                transform.translation,
                &order.kind().to_string(),
                Color32::from_gray(170),
            );
        }
    }
    for contact in bases
        .iter()
        .flat_map(Contacts::all)
        .filter(|contact| contact.enemy().is_some())
    {
        say(
            contact.position,
            "the base thinks you are here",
            Color32::from_rgb(232, 121, 249),
        );
    }
    // A goal that is off the screen is named at the edge, in its direction.
    let screen = context.content_rect().shrink2([30.0, 70.0].into());
    for at in goals
        .iter()
        .filter_map(|goal| place(goal.translation - Vec3::Y * 1.4))
    {
        let words = if screen.contains(at) {
            "file"
        } else {
            "to a file"
        };
        let gold = Color32::from_rgb(250, 204, 21);
        painter.text(
            screen.clamp(at),
            Align2::CENTER_CENTER,
            words,
            FontId::proportional(13.0),
            gold,
        );
    }
    Ok(())
}

/// Seconds for which a bark stays up.
const BARK: f32 = 2.2;

fn bark(
    mut contexts: EguiContexts,
    camera: Single<(&Camera, &GlobalTransform)>,
    (mut barks, time): (MessageReader<Bark>, Res<Time>),
    speakers: Query<&Transform, With<MemberOf>>,
    mut bubbles: Local<Vec<(Bark, f32)>>,
) -> Result {
    let now = time.elapsed_secs();
    bubbles.extend(barks.read().map(|bark| (bark.clone(), now + BARK)));
    bubbles.retain(|(_, until)| now < *until);
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    for (bark, _) in &bubbles {
        let above = speakers
            .get(bark.npc)
            .map(|npc| npc.translation + Vec3::Y * 1.6);
        if let Some(at) = above
            .ok()
            .and_then(|at| camera.0.world_to_viewport(camera.1, at).ok())
        {
            let words = painter.layout_no_wrap(
                bark.reason.to_string(),
                FontId::proportional(13.0),
                Color32::BLACK,
            );
            let area = Align2::CENTER_CENTER.anchor_size(pos2(at.x, at.y), words.size());
            painter.rect_filled(area.expand(3.0), 4.0, Color32::from_gray(235));
            painter.galley(area.min, words, Color32::BLACK);
        }
    }
    Ok(())
}

pub fn plugin(app: &mut App) {
    app.add_systems(EguiPrimaryContextPass, (write, bark).chain());
}
