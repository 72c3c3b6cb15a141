//! What the selected one knows and is doing, and why spawns were refused.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Ui};

use super::{
    alarms, ink,
    moment::{Belief, Moment, Party, Rank, Tense},
    time_of,
    timeline::Timeline,
    tree::name,
    words,
};
use crate::actor::status::awareness::Awareness;
use crate::brain::Travel;
use crate::commander::Commander;
use crate::debug::{
    alert_color,
    gizmos::{BELIEF, rule_color},
};
use crate::director::{Director, Garrisons};
use crate::knowledge::Radio;
use crate::orders::{Issuer, Outcome};
use crate::perception::{Source, Subject};
use crate::policy::PolicyReport;
use crate::sim::{Axes, StableId, StableIds};
use crate::spawning::{Spawner, TriedPlaces};

/// How many past refusals are listed.
const REFUSALS: usize = 8;

pub(crate) fn show(
    ui: &mut Ui,
    world: &mut World,
    (moment, tense): (&Moment, Tense),
    selected: &mut Option<StableId>,
) {
    match selected.map(|id| moment.get(id)) {
        None => _ = ui.weak("Select a base, a squad or an NPC."),
        Some(None) => _ = ui.weak("The selected one is not there at this time."),
        Some(Some(party)) => {
            heading(ui, world, party, selected);
            doing(ui, world, moment, party);
            alarms::of(ui, world, party.id);
            if let Some(entity) = world
                .resource::<StableIds>()
                .entity(party.id)
                .filter(|_| tense == Tense::Present)
            {
                just_now(ui, world, entity);
            }
            ui.strong(if moment.beliefs(party).is_empty() {
                "It knows of nothing."
            } else {
                "It knows of:"
            });
            moment
                .beliefs(party)
                .iter()
                .for_each(|it| belief(ui, world, moment, party, it));
        }
    }
    ui.separator();
    CollapsingHeader::new("Refused spawns")
        .default_open(true)
        .show(ui, |ui| refusals(ui, world, (moment, tense)));
}

fn heading(ui: &mut Ui, world: &World, party: &Party, selected: &mut Option<StableId>) {
    ui.horizontal_wrapped(|ui| {
        ui.heading(name(world, party.id));
        if let Rank::Npc(Some(role), _) = party.rank {
            ui.label(words(role));
        }
        if let Some(above) = party.above {
            ui.label("in");
            if ui.link(name(world, above)).clicked() {
                *selected = Some(above);
            }
        }
    });
    let cause = party
        .alerted_by
        .as_ref()
        .map(|it| format!(", because: {it}"))
        .unwrap_or_default();
    ui.colored_label(
        ink(alert_color(party.alert)),
        format!("Alert level: {}{cause}", words(party.alert)),
    );
}

fn doing(ui: &mut Ui, world: &World, moment: &Moment, party: &Party) {
    let (noun, state) = match party.rank {
        Rank::Npc(_, Travel::Blocked(cause)) => {
            ("Order", format!("Travel: blocked, because {cause}"))
        }
        Rank::Npc(_, travel) => ("Order", format!("Travel: {}", words(travel))),
        Rank::Squad(tactic) => ("Objective", format!("Tactic: {}", words(tactic))),
        _ => {
            for squad in moment
                .parties
                .iter()
                .filter(|it| it.above == Some(party.id))
            {
                if let Some(it) = &squad.decision {
                    ui.label(format!(
                        "{} is to {}. Reason: {}",
                        name(world, squad.id),
                        it.what.words(),
                        it.reason
                    ));
                }
            }
            return;
        }
    };
    match (&party.decision, party.ended) {
        (Some(it), _) => {
            let target = it.target.map(|id| name(world, id)).unwrap_or_default();
            let issuer = match it.issuer {
                Issuer::Fallback => "its fallback",
                Issuer::Commander => "its Commander",
                Issuer::Director => "its Director",
                Issuer::Game => "the game",
            };
            ui.strong(format!("{noun}: {} {target}", it.what.words()));
            ui.label(format!(
                "Reason: {}. From {issuer}, {:.1} s ago.",
                it.reason,
                moment.clock.since(it.since)
            ));
        }
        (None, Some(Outcome::Failed(cause))) => {
            _ = ui.strong(format!("{noun}: none. The last failed, because {cause}."))
        }
        (None, Some(outcome)) => {
            _ = ui.strong(format!("{noun}: none. The last: {}.", words(outcome)))
        }
        (None, None) => _ = ui.strong(format!("{noun}: none")),
    }
    match party.body.filter(|it| !it.condition.can_act()) {
        Some(body) => ui.label(format!("Condition: {}", words(body.condition))),
        None => ui.label(state),
    };
}

pub(crate) fn account(report: &PolicyReport) -> String {
    format!(
        "{} of {} tries fell back. {}",
        report.fallbacks, report.tries, report.state
    )
}

/// What the timeline does not keep.
fn just_now(ui: &mut Ui, world: &mut World, entity: Entity) {
    for meter in world
        .get::<Awareness>(entity)
        .into_iter()
        .flat_map(Awareness::iter)
    {
        let sight = if meter.is_in_sight() {
            "in sight"
        } else {
            "out of sight"
        };
        ui.label(format!(
            "Awareness of {}: {:.0}%, {sight}",
            name(world, meter.target()),
            meter.level() * 100.0
        ));
    }
    if world.get::<Radio>(entity).is_some_and(Radio::is_jammed) {
        ui.label("It is jammed, so it neither reports nor is told anything.");
    }
    let squad = world.get::<Commander>(entity).and_then(Commander::report);
    if let Some(report) = squad.or(world.get::<Director>(entity).and_then(Director::report)) {
        ui.label(format!("Policy: {}", account(&report)));
    }
    let zones =
        world.run_system_cached_with(|In(base): In<Entity>, all: Garrisons| all.of(base), entity);
    for (it, units) in zones.into_iter().flatten() {
        let (least, most) = (it.zone.garrison, it.zone.capacity);
        ui.label(format!(
            "The zone of {} has {units}, and needs {least} to {most}.",
            name(world, it.id)
        ));
    }
}

fn belief(ui: &mut Ui, world: &World, moment: &Moment, holder: &Party, belief: &Belief) {
    let what = match belief.subject {
        Subject::Actor(id) | Subject::Object(id) => name(world, id),
        Subject::Body(id) => format!("the body of {}", name(world, id)),
        Subject::Unknown => "something".to_owned(),
    };
    let how = match belief.source {
        Source::Sight => "Seen",
        Source::Sound => "Heard",
        Source::Damage => "Given away by an attack, noticed",
        Source::Touch => "Bumped into",
        Source::Report => "Reported",
        Source::Hint => "Tipped off",
    };
    let witness = belief.witness.map(|id| {
        if id == holder.id {
            " by itself".to_owned()
        } else {
            format!(" by {}", name(world, id))
        }
    });
    let axes = world.resource::<Axes>();
    let error = moment.truth(belief).map(|at| {
        format!(
            " It is really {:.1} m from there.",
            axes.distance(at, belief.position)
        )
    });
    let at = belief.position;
    ui.colored_label(
        ink(BELIEF),
        format!("{what} at {:.1}, {:.1}, {:.1}", at.x, at.y, at.z),
    );
    ui.label(format!(
        "{how}{} {:.1} s ago. {:.0}% sure, to within {:.1} m.{}",
        witness.unwrap_or_default(),
        moment.clock.since(belief.tick),
        belief.confidence * 100.0,
        belief.radius,
        error.unwrap_or_default()
    ));
}

fn refusals(ui: &mut Ui, world: &World, (moment, tense): (&Moment, Tense)) {
    if tense == Tense::Present {
        for (source, rule) in world.resource::<Spawner>().waiting().take(REFUSALS) {
            ui.strong(format!("Waiting now ({}): {rule}", words(source)));
        }
        places_tried(ui, world);
    }
    let all = world.resource::<Timeline>().refusals.iter().rev();
    let mut earlier = all
        .filter(|it| moment.clock.reached(it.tick))
        .take(REFUSALS)
        .peekable();
    if earlier.peek().is_none() {
        ui.weak("No spawn has had to wait.");
    }
    for it in earlier {
        let what = it.source.map_or("withdrawn".to_owned(), words);
        ui.label(format!(
            "{} {what}: {}",
            time_of(it.tick.0 as f32 * moment.clock.tick_length),
            it.rule
        ));
    }
}

/// How many places of the last batch each rule refused, in the colours of the layer.
pub(crate) fn places_tried(ui: &mut Ui, world: &World) {
    let mut counts = BTreeMap::<_, u32>::new();
    world
        .resource::<TriedPlaces>()
        .iter()
        .for_each(|it| *counts.entry(it.1).or_default() += 1);
    if !counts.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.label("Places last tried:");
            for (rule, count) in counts {
                ui.colored_label(
                    ink(rule_color(rule)),
                    format!("{count} {}", rule.map_or("fair".to_owned(), words)),
                );
            }
        });
    }
}
