//! The panels: the player, pacing, the base and its squads, and the keys.

use std::collections::BTreeMap;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ai_director::{
    actor::Members,
    commander::SquadStatus,
    debug::alert_color,
    orders::{Duty, Mission},
    pacing::Flow,
    prelude::*,
    sandbox::{Loadout, Player, Scenario, Score},
    sim::{Clock, Tick},
};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{self, Align2, Color32, ProgressBar, RichText, Ui},
};

use crate::{input::KEYS, session::Session};

/// Seconds for which the briefing, and the news of a win, stay up.
const BANNER: f32 = 10.0;

pub fn panel(context: &egui::Context, name: &str, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    let inset = corner.to_sign() * -8.0;
    let frame = egui::Frame::NONE
        .fill(Color32::from_black_alpha(200))
        .inner_margin(8)
        .corner_radius(6);
    let area = egui::Area::new(egui::Id::new(name))
        .anchor(corner, inset)
        .interactable(false);
    area.show(context, |ui| {
        ui.visuals_mut().override_text_color = Some(Color32::from_gray(220));
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        frame.show(ui, contents)
    });
}

fn alert(ui: &mut Ui, name: &Name, level: AlertLevel) {
    let [red, green, blue, _] = alert_color(level).to_srgba().to_u8_array();
    ui.label(
        RichText::new(format!("{name}: {level:?}")).color(Color32::from_rgb(red, green, blue)),
    );
}

type Squad<'a> = (
    &'a StableId,
    &'a Name,
    &'a AlertLevel,
    (&'a Mission, &'a SquadStatus),
    Option<&'a Members>,
);

#[derive(SystemParam)]
struct Forces<'w, 's> {
    bases: Query<'w, 's, (&'static Name, &'static AlertLevel), With<Director>>,
    squads: Query<'w, 's, Squad<'static>>,
    duties: Query<'w, 's, &'static Duty>,
}

impl Forces<'_, '_> {
    fn show(&self, ui: &mut Ui) {
        for (name, &level) in &self.bases {
            ui.separator();
            alert(ui, name, level);
        }
        for (_, name, &level, (mission, status), members) in self.squads.iter().sort::<&StableId>()
        {
            ui.horizontal(|ui| {
                alert(ui, name, level);
                ui.label(format!("{:?}", status.tactic));
                if let Some(objective) = mission.objective() {
                    ui.label(format!("(told to {})", objective.kind));
                }
            });
            let mut counts = BTreeMap::new();
            let members = self
                .duties
                .iter_many(members.into_iter().flat_map(|members| members.iter()));
            for order in members.filter_map(Duty::order) {
                *counts.entry((order.kind(), &order.reason)).or_insert(0) += 1;
            }
            for ((kind, reason), count) in counts {
                ui.label(RichText::new(format!("    {count} × {kind}: {reason}")).size(11.0));
            }
        }
    }
}

fn status(
    mut contexts: EguiContexts,
    player: Single<(&Vitals, &Loadout, &Player), crate::IsYou>,
    (scenario, score, streak): (Res<Scenario>, Res<Score>, Res<KillStreak>),
    (heat, personality, flow): (Res<Heat>, Res<Personality>, Res<Flow>),
    forces: Forces,
) -> Result {
    let (vitals, loadout, player) = *player;
    panel(contexts.ctx_mut()?, "status", Align2::LEFT_TOP, |ui| {
        ui.set_width(220.0);
        let health = ProgressBar::new(vitals.share()).fill(Color32::from_rgb(22, 128, 70));
        ui.add(health.text(format!("Health {:.0}", vitals.health)));
        let bar = ProgressBar::new(heat.get() / 10.0).fill(Color32::from_rgb(170, 70, 20));
        ui.add(bar.text(format!("Heat {:.1}: {:?}", heat.get(), *personality)));
        if let Some(length) = flow.length() {
            let bar =
                ProgressBar::new(flow.furthest() / length).fill(Color32::from_rgb(40, 90, 150));
            ui.add(bar.text(format!("Route {:.0} of {length:.0} m", flow.furthest())));
            ui.label(format!("Medkits {}", player.medkits));
        }
        ui.label(format!(
            "Kills {} · Streak {} · Deaths {}",
            score.kills, streak.0, score.deaths
        ));
        ui.label(format!("{:?}, level {}", loadout.weapon, loadout.level));
        if !scenario.goals.is_empty() {
            let seen = score
                .spotted_at
                .map_or("unseen so far", |_| "you have been seen");
            ui.label(format!(
                "Files {} of {} · {seen}",
                score.goals,
                scenario.goals.len()
            ));
        }
        forces.show(ui);
    });
    Ok(())
}

fn notices(
    mut contexts: EguiContexts,
    condition: Single<&Condition, crate::IsYou>,
    (scenario, score, session): (Res<Scenario>, Res<Score>, Res<Session>),
    (clock, time): (Res<Clock>, Res<Time<Virtual>>),
) -> Result {
    let context = contexts.ctx_mut()?;
    panel(context, "keys", Align2::CENTER_BOTTOM, |ui| {
        _ = ui.label(KEYS)
    });
    let now = clock.since(Tick(0));
    let banner = match (score.won_at.filter(|won| now - won < BANNER), session.bot) {
        _ if time.is_paused() => "Paused".to_owned(),
        _ if condition.is_body() => "You are down, and will be back in a moment.".to_owned(),
        (Some(won), _) => format!(
            "Done in {won:.0} s, with {} deaths. R plays again, N moves on.",
            score.deaths
        ),
        (_, Some(bot)) => format!("The {bot} bot is playing. B takes control."),
        _ if now < BANNER => scenario.briefing.clone(),
        _ => return Ok(()),
    };
    panel(context, "banner", Align2::CENTER_TOP, |ui| {
        ui.set_max_width(520.0);
        ui.add(egui::Label::new(RichText::new(banner).size(16.0)).wrap());
    });
    Ok(())
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        EguiPrimaryContextPass,
        (status, notices).run_if(resource_exists::<Scenario>),
    );
}
