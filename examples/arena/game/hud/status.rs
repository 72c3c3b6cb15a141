//! The player's panel: health, the mood and how the goal stands.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    pacing::{Flow, Phase},
    prelude::*,
    sandbox::{Loadout, Player, Scenario, Score},
};
use bevy_egui::{
    EguiContexts,
    egui::{Align2, Color32, FontId, RichText, Sense, Ui, vec2},
};

use super::{FAINT, GAP, Screen, TEXT, area, color32, panel};
use crate::game::IsYou;

/// The width of a bar, where the screen has room, in logical pixels.
const WIDTH: f32 = 200.0;

pub fn look_of(phase: Phase) -> (&'static str, Srgba) {
    match phase {
        Phase::BuildUp => ("Building up", AMBER_600),
        Phase::Peak => ("Peak", RED_600),
        Phase::Fade => ("Fading", PURPLE_600),
        Phase::Relax => ("Lull", CYAN_700),
    }
}

fn bar(ui: &mut Ui, width: f32, (words, share, color): (String, f32, Srgba)) {
    let (whole, _) = ui.allocate_exact_size(vec2(width, 20.0), Sense::empty());
    let filled = whole.with_max_x(whole.left() + width * share.clamp(0.0, 1.0));
    let painter = ui.painter();
    painter.rect_filled(whole, 5.0, Color32::from_rgb(30, 36, 52));
    painter.rect_filled(filled, 5.0, color32(color));
    let at = whole.left_center() + vec2(7.0, 0.0);
    painter.text(
        at,
        Align2::LEFT_CENTER,
        words,
        FontId::proportional(13.0),
        TEXT,
    );
}

pub fn show(
    mut contexts: EguiContexts,
    player: Single<(&Vitals, &Loadout, &Player), IsYou>,
    (scenario, score, flow): (Res<Scenario>, Res<Score>, Res<Flow>),
    (mood, rhythm): (Res<Mood>, Res<Rhythm>),
    bases: Query<&AlertLevel, With<Director>>,
    npcs: Query<&Condition, With<Brain>>,
    mut screen: ResMut<Screen>,
) -> Result {
    let (vitals, loadout, player) = *player;
    let mut bars = vec![(
        format!("Health {:.0}", vitals.health),
        vitals.share(),
        GREEN_700,
    )];
    if let Some(&level) = bases.iter().max() {
        let color = [CYAN_800, AMBER_700, ORANGE_700, RED_700][level as usize];
        bars.push((
            format!("Base: {level:?}"),
            f32::from(level as u8 + 1) / 4.0,
            color,
        ));
    }
    if scenario.spawns.horde.is_some() {
        bars.push(("Tension".to_owned(), mood.tension, RED_600));
    } else if !scenario.spawns.textures.is_empty() {
        let (phase, color) = look_of(rhythm.phase());
        bars.push((phase.to_owned(), mood.tension, color));
    }
    if let Some(length) = flow.length() {
        let words = format!("{:.0} m to go", (length - flow.furthest()).max(0.0));
        bars.push((words, flow.furthest() / length, BLUE_700));
    }
    let mut facts = Vec::new();
    if !scenario.goals.is_empty() {
        facts.push(format!("Files {} of {}", score.goals, scenario.goals.len()));
        facts.push(score.spotted_at.map_or("unseen", |_| "seen").to_owned());
    } else {
        let alive = npcs.iter().filter(|condition| condition.is_standing());
        facts.extend([
            format!("{} enemies", alive.count()),
            format!("{} kills", score.kills),
        ]);
    }
    facts.extend((player.medkits > 0).then(|| format!("{} medkits", player.medkits)));
    facts.push(loadout.weapon.name().to_owned());

    let is_narrow = screen.is_narrow();
    let below = if is_narrow {
        screen.toolbar_bottom - GAP / 2.0
    } else {
        0.0
    };
    let shared = (screen.size.x - GAP * 4.0 + 2.0) / bars.len() as f32 - 4.0;
    screen.status_bottom = panel(
        contexts.ctx_mut()?,
        area("status", Align2::LEFT_TOP, below),
        |ui| {
            ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
            if is_narrow {
                ui.horizontal(|ui| bars.into_iter().for_each(|one| bar(ui, shared, one)));
            } else {
                bars.into_iter().for_each(|one| bar(ui, WIDTH, one));
            }
            ui.label(RichText::new(facts.join(" · ")).size(13.0).color(FAINT));
        },
    );
    Ok(())
}
