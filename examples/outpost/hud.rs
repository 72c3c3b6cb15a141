//! The briefing, the squads' alert levels, and what guards say.

use bevy::prelude::*;
use bevy_ai_director::{
    actor::{CompanionOf, Disguise},
    commander::Bark,
    debug::alert_color,
    perception::Illumination,
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{self, Align2, Color32, FontId},
};

use crate::{
    game::{alarm::Alarm, intruder::Intruder, level::START},
    input::KEYS,
};

/// A guard's last line, and until when it shows.
#[derive(Component)]
struct Saying(String, Tick);

fn listen(mut barks: MessageReader<Bark>, clock: Res<Clock>, mut commands: Commands) {
    for bark in barks.read() {
        info!("someone says: {}", bark.reason);
        commands
            .entity(bark.npc)
            .insert(Saying(bark.reason.to_string(), clock.after(2.5)));
    }
}

fn draw(
    mut contexts: EguiContexts,
    intruder: Single<(
        &Intruder,
        &Vitals,
        &Transform,
        &Illumination,
        Option<&Disguise>,
    )>,
    squads: Query<(&Name, &AlertLevel), With<Commander>>,
    guards: Query<(&Transform, &Awareness, Option<&Saying>), Without<CompanionOf>>,
    camera: Single<(&Camera, &GlobalTransform)>,
    (alarm, clock): (Res<Alarm>, Res<Clock>),
) -> Result {
    let context = contexts.ctx_mut()?;
    let (painter, screen) = (
        context.layer_painter(egui::LayerId::background()),
        context.content_rect().shrink(12.0),
    );
    let write = |at, anchor, text: &str, color: Color| {
        let [red, green, blue, _] = color.to_srgba().to_u8_array();
        let color = Color32::from_rgb(red, green, blue);
        let text = painter.layout_no_wrap(text.to_owned(), FontId::proportional(16.0), color);
        let area = Align2::anchor_size(anchor, at, text.size());
        painter.rect_filled(area.expand(3.0), 4.0, Color32::from_black_alpha(190));
        painter.galley(area.min, text, color);
    };
    let (intruder, vitals, at, light, disguise) = *intruder;
    let task = match (intruder.has_plans, at.translation.distance(START) < 3.0) {
        (false, _) => {
            "Take the plans from the upper office: by the shadows, in a disguise, or by force."
        }
        (true, false) => "Get back to the corner that you came from.",
        (true, true) => "You got away with the plans.",
    };
    let state = format!(
        "{task}\nLight {:.0}% · Dressed as {} · Health {:.0} · Caught {} times",
        light.get() * 100.0,
        disguise.map_or("a thief", |disguise| &disguise.role),
        vitals.health,
        intruder.caught
    );
    write(screen.left_top(), Align2::LEFT_TOP, &state, Color::WHITE);
    write(
        screen.center_bottom(),
        Align2::CENTER_BOTTOM,
        KEYS,
        Color::WHITE,
    );
    let ringing = (!clock.reached(alarm.0)).then(|| ("ALARM".to_owned(), AlertLevel::Combat));
    let lines = squads
        .iter()
        .sort::<&Name>()
        .map(|(name, &level)| (format!("{name}: {level:?}"), level));
    for (row, (line, level)) in (0_u8..).zip(lines.chain(ringing)) {
        write(
            screen.right_top() + egui::vec2(0.0, f32::from(row) * 26.0),
            Align2::RIGHT_TOP,
            &line,
            alert_color(level),
        );
    }
    for (placed, awareness, saying) in &guards {
        let meter = || {
            Some(awareness.highest())
                .filter(|&level| level > 0.0)
                .map(|level| format!("{:.0}%", level * 100.0))
        };
        let line = saying
            .filter(|notice| !clock.reached(notice.1))
            .map(|notice| notice.0.clone())
            .or_else(meter);
        if let Some((line, at)) = line.zip(
            camera
                .0
                .world_to_viewport(camera.1, placed.translation + Vec3::Y * 1.5)
                .ok(),
        ) {
            write(
                egui::pos2(at.x, at.y),
                Align2::CENTER_BOTTOM,
                &line,
                Color::WHITE,
            );
        }
    }
    Ok(())
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, listen)
        .add_systems(EguiPrimaryContextPass, draw);
}
