//! What a first-time player needs: the goal, what to watch and the controls. Also the notices that replace it.

use bevy::prelude::*;
use bevy_ai_director::{
    prelude::*,
    sandbox::{Controls, Scenario, Score},
    sim::{Clock, Tick},
};
use bevy_egui::{
    EguiContexts,
    egui::{Align2, Grid, RichText, TextWrapMode},
};

use super::{FAINT, GAP, GOLD, Panels, Screen, area, panel};
use crate::game::{IsYou, Session, input::KEYS, session::Notice, touch::TouchControls};

/// Seconds for which the briefing stays up once the player has moved, and for which the news of a win does.
const AFTER_MOVING: f32 = 4.0;
const AFTER_WINNING: f32 = 10.0;

/// Seconds for which a `Notice` stays up.
const NOTICE: f32 = 3.0;

/// What shows the AI at work in a scenario of this kind.
fn what_to_watch(scenario: &Scenario) -> &'static str {
    match scenario {
        _ if scenario.spawns.horde.is_some() => {
            "Every enemy finds its own way to you. Drag the slider for more of them."
        }
        _ if scenario.exit.is_some() => {
            "A director places enemies and medkits out of your sight, and eases off after each fight."
        }
        _ if !scenario.bases.is_empty() => {
            "Guards know only what they see and hear. If one spots you, hide, and watch them search."
        }
        _ => "Enemies flank, dodge and take turns. Red ground shows where a blow will land.",
    }
}

pub fn show(
    mut contexts: EguiContexts,
    player: Single<(&Condition, &Controls), IsYou>,
    (scenario, score, session): (Res<Scenario>, Res<Score>, Res<Session>),
    (clock, time): (Res<Clock>, Res<Time<Virtual>>),
    (screen, touch, panels): (Res<Screen>, Res<TouchControls>, Res<Panels>),
    mut moved_at: Local<Option<f32>>,
) -> Result {
    let ((condition, controls), now) = (*player, clock.since(Tick(0)));
    if scenario.is_changed() || moved_at.is_some_and(|moved| moved > now) {
        *moved_at = None;
    }
    if controls.movement != Vec2::ZERO || controls.fire {
        moved_at.get_or_insert(now);
    }
    let controls = match touch.is_in_use {
        true => "Left thumb moves, and sneaks if gentle. Right thumb shoots.",
        false => "W A S D to move · mouse to aim and shoot · Shift to sneak · H for all keys",
    };
    let (headline, details) = match score.won_at.filter(|won| now - won < AFTER_WINNING) {
        _ if time.is_paused() => ("Paused. P or the workbench resumes.".to_owned(), None),
        _ if condition.is_body() => (
            "You are down, and will be back in a moment.".to_owned(),
            None,
        ),
        Some(won) => (
            format!("Done in {won:.0} s, with {} deaths.", score.deaths),
            None,
        ),
        _ if panels.mind || panels.keys || session.bot.is_some() => return Ok(()),
        _ if moved_at.is_some_and(|moved| now - moved > AFTER_MOVING) => return Ok(()),
        _ => (scenario.briefing.clone(), Some(what_to_watch(&scenario))),
    };
    // It goes wherever it covers neither the other panels nor the player.
    let (between_panels, margin) = (screen.size.x - 2.0 * 380.0, GAP * 4.0 + 2.0);
    let (edge, inset, width) = if screen.is_short() {
        (
            Align2::CENTER_BOTTOM,
            58.0,
            (screen.size.x - 320.0).clamp(240.0, 520.0),
        )
    } else if screen.is_narrow() {
        (
            Align2::CENTER_TOP,
            screen.status_bottom - GAP / 2.0,
            screen.size.x - margin,
        )
    } else if between_panels > 420.0 {
        (
            Align2::CENTER_TOP,
            0.0,
            between_panels.min(560.0) - GAP * 2.0,
        )
    } else {
        (
            Align2::CENTER_TOP,
            screen.toolbar_bottom.max(screen.status_bottom),
            520.0,
        )
    };
    let size = if screen.is_narrow() || screen.is_short() {
        13.0
    } else {
        15.0
    };
    panel(contexts.ctx_mut()?, area("briefing", edge, inset), |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Wrap);
        ui.set_width(width);
        ui.vertical_centered(|ui| {
            ui.label(RichText::new(headline).size(size + 2.0).color(GOLD));
            if let Some(details) = details {
                ui.label(RichText::new(details).size(size));
                ui.label(RichText::new(controls).size(size - 1.0).color(FAINT));
            }
        });
    });
    Ok(())
}

pub fn notice(
    mut contexts: EguiContexts,
    (mut notices, time): (MessageReader<Notice>, Res<Time<Real>>),
    mut latest: Local<(String, f32)>,
) -> Result {
    if let Some(Notice(words)) = notices.read().last() {
        *latest = (words.clone(), time.elapsed_secs() + NOTICE);
    }
    if time.elapsed_secs() < latest.1 {
        panel(
            contexts.ctx_mut()?,
            area("notice", Align2::CENTER_BOTTOM, 130.0),
            |ui| {
                ui.label(RichText::new(&latest.0).size(17.0).color(GOLD));
            },
        );
    }
    Ok(())
}

pub fn keys(mut contexts: EguiContexts, panels: Res<Panels>) -> Result {
    if panels.keys {
        panel(
            contexts.ctx_mut()?,
            area("keys", Align2::CENTER_CENTER, 0.0),
            |ui| {
                Grid::new("keys").spacing([14.0, 4.0]).show(ui, |ui| {
                    for row in KEYS.chunks(2) {
                        for &(key, action) in row {
                            ui.label(RichText::new(key).size(15.0).color(GOLD));
                            ui.label(RichText::new(action).size(15.0));
                        }
                        ui.end_row();
                    }
                });
            },
        );
    }
    Ok(())
}
