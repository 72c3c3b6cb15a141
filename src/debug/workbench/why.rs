//! The Ask why panel: the selection's order, alert level and beliefs, and why spawns were refused.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_egui::egui::{CollapsingHeader, Ui};

use super::{
    alarms, color32, format_time,
    moment::{Belief, Moment, Record, RecordKind, Tense},
    timeline::Timeline,
    tree::name,
    words,
};
use crate::actor::status::awareness::Awareness;
use crate::behaviour::{Behaviour, BehaviourState, Behaviours};
use crate::brain::Travel;
use crate::commander::Commander;
use crate::debug::{
    alert_color,
    gizmos::{BELIEF_COLOR, rule_color},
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
        Some(Some(record)) => {
            heading(ui, world, record, selected);
            current_order(ui, world, moment, record);
            alarms::of(ui, world, record.id);
            let entity = world.resource::<StableIds>().entity(record.id);
            if let Some(entity) = entity.filter(|_| tense == Tense::Present) {
                live_details(ui, world, entity);
            }
            let beliefs = moment.beliefs(record);
            ui.strong(match beliefs {
                [] => "It knows of nothing.",
                _ => "It knows of:",
            });
            for known in beliefs {
                belief(ui, world, moment, record, known);
            }
        }
    }
    ui.separator();
    CollapsingHeader::new("Refused spawns")
        .default_open(true)
        .show(ui, |ui| refusals(ui, world, (moment, tense)));
}

fn heading(ui: &mut Ui, world: &World, record: &Record, selected: &mut Option<StableId>) {
    ui.horizontal_wrapped(|ui| {
        ui.heading(name(world, record.id));
        if let RecordKind::Npc(Some(role), _) = record.kind {
            ui.label(words(role));
        }
        if let Some(parent) = record.parent {
            ui.label("in");
            if ui.link(name(world, parent)).clicked() {
                *selected = Some(parent);
            }
        }
    });
    let mut text = format!("Alert level: {}", words(record.alert));
    text.extend(
        record
            .alerted_by
            .iter()
            .map(|why| format!(", because: {why}")),
    );
    ui.colored_label(color32(alert_color(record.alert)), text);
}

fn current_order(ui: &mut Ui, world: &World, moment: &Moment, record: &Record) {
    let (noun, state) = match record.kind {
        RecordKind::Npc(_, Travel::Blocked(cause)) => {
            ("Order", format!("Travel: blocked, because {cause}"))
        }
        RecordKind::Npc(_, travel) => ("Order", format!("Travel: {}", words(travel))),
        RecordKind::Squad(tactic) => ("Objective", format!("Tactic: {}", words(tactic))),
        _ => {
            for squad in &moment.records {
                if let Some(decision) = &squad.decision
                    && squad.parent == Some(record.id)
                {
                    let (name, what) = (name(world, squad.id), decision.what.words());
                    ui.label(format!("{name} is to {what}. Reason: {}", decision.reason));
                }
            }
            return;
        }
    };
    match (&record.decision, record.ended) {
        (Some(decision), _) => {
            let target = decision.target.map(|id| name(world, id));
            let (what, target) = (decision.what.words(), target.unwrap_or_default());
            let issuer = match decision.issuer {
                Issuer::Fallback => "its fallback",
                Issuer::Routine => "its routine",
                Issuer::Reaction => "its own reaction",
                Issuer::Commander => "its Commander",
                Issuer::Director => "its Director",
                Issuer::Game => "the game",
            };
            let (reason, age) = (&decision.reason, moment.clock.since(decision.since));
            ui.strong(format!("{noun}: {what} {target}"));
            ui.label(format!("Reason: {reason}. From {issuer}, {age:.1} s ago."));
        }
        (None, Some(Outcome::Failed(cause))) => {
            _ = ui.strong(format!("{noun}: none. The last failed, because {cause}."))
        }
        (None, Some(outcome)) => {
            _ = ui.strong(format!("{noun}: none. The last: {}.", words(outcome)))
        }
        (None, None) => _ = ui.strong(format!("{noun}: none")),
    }
    match record.body.filter(|body| !body.condition.can_act()) {
        Some(body) => ui.label(format!("Condition: {}", words(body.condition))),
        None => ui.label(state),
    };
}

pub(crate) fn describe_report(report: &PolicyReport) -> String {
    let (fallbacks, tries) = (report.fallbacks, report.tries);
    format!("{fallbacks} of {tries} tries fell back. {}", report.state)
}

/// Shows details that the timeline does not record, so they exist only for the present.
fn live_details(ui: &mut Ui, world: &mut World, entity: Entity) {
    if let Some((named, state)) = world.get(entity).zip(world.get(entity)) {
        behaviour(ui, world, named, state);
    }
    let awareness = world.get::<Awareness>(entity);
    for meter in awareness.into_iter().flat_map(Awareness::iter) {
        let sight = match meter.is_in_sight() {
            true => "in sight",
            false => "out of sight",
        };
        let (target, level) = (name(world, meter.target()), meter.level() * 100.0);
        ui.label(format!("Awareness of {target}: {level:.0}%, {sight}"));
    }
    if world.get::<Radio>(entity).is_some_and(Radio::is_jammed) {
        ui.label("It is jammed, so it neither reports nor is told anything.");
    }
    let squad = world.get::<Commander>(entity).and_then(Commander::report);
    if let Some(report) = squad.or(world.get::<Director>(entity).and_then(Director::report)) {
        ui.label(format!("Policy: {}", describe_report(&report)));
    }
    let zones =
        world.run_system_cached_with(|In(base): In<Entity>, all: Garrisons| all.of(base), entity);
    for (view, units) in zones.into_iter().flatten() {
        let (least, most) = (view.zone.garrison, view.zone.capacity);
        ui.label(format!(
            "The zone of {} has {units}, and needs {least} to {most}.",
            name(world, view.id)
        ));
    }
}

fn belief(ui: &mut Ui, world: &World, moment: &Moment, holder: &Record, belief: &Belief) {
    let what = subject(world, belief.subject);
    let how = match belief.source {
        Source::Sight => "Seen",
        Source::Sound => "Heard",
        Source::Damage => "Given away by an attack, noticed",
        Source::Touch => "Bumped into",
        Source::Report => "Reported",
        Source::Hint => "Tipped off",
    };
    let witness = belief.witness.map(|id| match id == holder.id {
        true => " by itself".to_owned(),
        false => format!(" by {}", name(world, id)),
    });
    let axes = world.resource::<Axes>();
    let error = moment.truth(belief).map(|at| {
        let metres = axes.distance(at, belief.position);
        format!(" It is really {metres:.1} m from there.")
    });
    let Vec3 { x, y, z } = belief.position;
    ui.colored_label(
        color32(BELIEF_COLOR),
        format!("{what} at {x:.1}, {y:.1}, {z:.1}"),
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
        .filter(|refusal| moment.clock.reached(refusal.tick))
        .take(REFUSALS)
        .peekable();
    if earlier.peek().is_none() {
        ui.weak("No spawn has had to wait.");
    }
    for refusal in earlier {
        let what = refusal.source.map_or("withdrawn".to_owned(), words);
        let time = format_time(refusal.tick.0 as f32 * moment.clock.tick_length);
        ui.label(format!("{time} {what}: {}", refusal.rule));
    }
}

/// Shows how many of the last spawn candidates each rule rejected, in the gizmo layer's colours.
pub(crate) fn places_tried(ui: &mut Ui, world: &World) {
    let mut counts = BTreeMap::<_, u32>::new();
    for &(_, rule) in world.resource::<TriedPlaces>().iter() {
        *counts.entry(rule).or_default() += 1;
    }
    if !counts.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.label("Places last tried:");
            for (rule, count) in counts {
                let verdict = rule.map_or("fair".to_owned(), words);
                ui.colored_label(color32(rule_color(rule)), format!("{count} {verdict}"));
            }
        });
    }
}

/// Lists the steps of the routine or the reaction that runs, and says why that one does.
fn behaviour(ui: &mut Ui, world: &World, behaviour: &Behaviour, state: &BehaviourState) {
    let why = match (state.reaction(), state.cause()) {
        (None, _) => "its routine, as no reaction's condition holds".to_owned(),
        (Some(reaction), None) => format!("the reaction {reaction:?}"),
        (Some(reaction), Some(cause)) => {
            let what = subject(world, cause.subject);
            format!(
                "the reaction {reaction:?}, because of {what} ({:?})",
                cause.source
            )
        }
    };
    ui.label(format!("Behaviour {:?}: {why}.", behaviour.name()));
    for step in world.resource::<Behaviours>().steps_of(behaviour, state) {
        match step.is_running {
            true => ui.strong(format!("> {}", step.text)),
            false => ui.weak(format!("   {}", step.text)),
        };
    }
    if let Some((step, why)) = state.failure() {
        ui.label(format!("{step} failed: {why:?}."));
    }
}

fn subject(world: &World, subject: Subject) -> String {
    match subject {
        Subject::Actor(id) | Subject::Object(id) => name(world, id),
        Subject::Body(id) => format!("the body of {}", name(world, id)),
        Subject::Unknown => "something".to_owned(),
    }
}
