//! What the AI knows and plans, for whoever asks: beliefs, searches, orders and the rhythm.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_ai_director::{
    commander::SquadStatus,
    debug::alert_color,
    orders::{Duty, Mission},
    pacing::{CounterTactics, Difficulty, Phase},
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_egui::{
    EguiContexts,
    egui::{self, Align2, Color32, FontId, LayerId, Stroke, pos2},
};

use super::{FAINT, GAP, Screen, area, color32, labels::on_screen, status::look_of};
use crate::game::{Session, art::Animation, camera::View};

/// Seconds that the plot shows, and between its points.
const SPAN: f32 = 120.0;
const SAMPLE: f32 = 0.5;

/// The most NPCs whose orders are written.
const MOST_LABELS: usize = 16;

const BELIEF: Color32 = Color32::from_rgb(232, 121, 249);

/// Seconds into the run, the intensity and the phase.
#[derive(Resource, Default)]
pub struct Samples(VecDeque<(f32, f32, Phase)>);

fn record(
    (clock, rhythm, intensity): (Res<Clock>, Res<Rhythm>, Res<Intensity>),
    mut samples: ResMut<Samples>,
) {
    let now = clock.since(Tick(0));
    (samples.0).retain(|(time, ..)| (0.0..SPAN).contains(&(now - time)));
    if (samples.0.back()).is_none_or(|(time, ..)| now - time >= SAMPLE) {
        (samples.0).push_back((now, intensity.highest(), rhythm.phase()));
    }
}

pub fn beliefs(
    mut contexts: EguiContexts,
    (bases, squads): (Query<&Contacts, With<Director>>, Query<&SquadStatus>),
    npcs: Query<(&Animation, &Duty, &Condition)>,
    view: Res<View>,
) -> Result {
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    let write = |at: Vec2, words: String, color: Color32| {
        let at = on_screen(&view, at - Vec2::Y * 0.9);
        painter.text(
            at,
            Align2::CENTER_TOP,
            words,
            FontId::proportional(12.0),
            color,
        );
    };
    for status in &squads {
        let most = status.belief.iter().map(|cell| cell.1).fold(0.0, f32::max);
        for &(cell, chance) in &status.belief {
            let [min, max] = [0.1, 0.9].map(|inset| on_screen(&view, cell.xy().floor() + inset));
            let pink = BELIEF.gamma_multiply(0.4 * chance / most.max(f32::EPSILON));
            painter.rect_filled(egui::Rect::from_two_pos(min, max), 2.0, pink);
        }
    }
    for contact in bases
        .iter()
        .flat_map(Contacts::all)
        .filter(|contact| contact.enemy().is_some())
    {
        let [middle, rim] = [0.0, contact.radius.max(0.7)]
            .map(|out| on_screen(&view, contact.position.xy() + Vec2::X * out));
        painter.circle_stroke(middle, middle.distance(rim), (1.5_f32, BELIEF));
        write(
            contact.position.xy(),
            "the base thinks you are here".to_owned(),
            BELIEF,
        );
    }
    let shown = npcs.iter().filter(|(animation, _, condition)| {
        condition.is_standing() && view.shows(animation.at, 0.0)
    });
    let orders = shown.filter_map(|(animation, duty, _)| Some((animation.at, duty.order()?)));
    let mut taken = Vec::<egui::Rect>::new();
    for (at, order) in orders {
        let room = egui::Rect::from_center_size(on_screen(&view, at), egui::vec2(150.0, 30.0));
        if taken.len() == MOST_LABELS || taken.iter().any(|other| other.intersects(room)) {
            continue;
        }
        taken.push(room);
        write(at, format!("{}: {}", order.kind(), order.reason), FAINT);
    }
    Ok(())
}

fn plot(ui: &mut egui::Ui, samples: &Samples, now: f32, aim: f32) {
    let (area, _) = ui.allocate_exact_size([200.0, 48.0].into(), egui::Sense::empty());
    let place = |time: f32, level: f32| {
        pos2(
            area.right() - (now - time) / SPAN * area.width(),
            area.bottom() - level * area.height(),
        )
    };
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 0.0, Color32::from_gray(20));
    for &(time, _, phase) in &samples.0 {
        let band = egui::Rect::from_two_pos(place(time, 0.0), place(time + SAMPLE * 2.0, 1.0));
        painter.rect_filled(band, 0.0, color32(look_of(phase).1.darker(0.08)));
    }
    painter.hline(
        area.x_range(),
        place(now, aim).y,
        Stroke::new(1.0_f32, FAINT),
    );
    let line = samples.0.iter().map(|&(time, level, _)| place(time, level));
    painter.line(line.collect(), Stroke::new(1.5_f32, Color32::WHITE));
}

pub fn panel(
    mut contexts: EguiContexts,
    squads: Query<(&StableId, &Name, &AlertLevel, &Mission, &SquadStatus)>,
    (samples, clock, session, screen): (Res<Samples>, Res<Clock>, Res<Session>, Res<Screen>),
    (rhythm, intensity, heat): (Res<Rhythm>, Res<Intensity>, Res<Heat>),
    (counter, difficulty, personality): (Res<CounterTactics>, Res<Difficulty>, Res<Personality>),
    (spawner, plan): (Res<Spawner>, Res<SpawnPlan>),
) -> Result {
    let place = area("mind", Align2::LEFT_TOP, screen.status_bottom - GAP / 2.0);
    super::panel(contexts.ctx_mut()?, place, |ui| {
        for (_, name, &level, mission, status) in squads.iter().sort::<&StableId>() {
            let told = mission
                .objective()
                .map(|objective| format!(", told to {}", objective.kind));
            let words = format!(
                "{name}: {level:?}, {:?}{}",
                status.tactic,
                told.unwrap_or_default()
            );
            ui.colored_label(color32(alert_color(level)), words);
        }
        ui.label(format!("Heat {:.1}: {:?}", heat.get(), *personality));
        let preset = session.preset.map(|preset| format!(" · {preset:?}"));
        ui.label(format!(
            "{:?}{} · You: {:?}",
            *difficulty,
            preset.unwrap_or_default(),
            counter.strategy()
        ));
        if !plan.textures.is_empty() {
            ui.label(format!(
                "Intensity {:.2} · Wave {}",
                intensity.highest(),
                spawner.wave().0
            ));
            plot(ui, &samples, clock.since(Tick(0)), rhythm.aim());
        }
        if let Some((_, why)) = spawner.waiting().next() {
            ui.colored_label(FAINT, format!("Spawns wait: {why}"));
        }
    });
    Ok(())
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Samples>().add_systems(Update, record);
}
