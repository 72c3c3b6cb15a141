//! The built-in Director: rules that raise the alarm, send help, and keep zones garrisoned.

use bevy::prelude::*;

use super::{
    DirectorPlan, DirectorPolicy, DirectorView, SquadView,
    coverage::{Coverage, distance_to},
};
use crate::actor::{AlertLevel, Reason};
use crate::knowledge::Contact;
use crate::orders::{Failure, Objective, ObjectiveKind, Outcome};
use crate::perception::{Source, Subject};
use crate::sim::{Tick, encode, parse};

/// The policy that a [`Director`](crate::director::Director) uses unless it is given another.
///
/// A custom policy can wrap this one: call it, then edit the plan that it returns.
#[derive(Reflect, Clone, Debug, Default)]
pub struct HeuristicDirector {
    // These field names are stored in saves, and must stay.
    /// The enemy's last known position in the current fight.
    pub(crate) fight: Option<Vec3>,
    /// Tips and gunfire up to this tick have been looked into.
    pub(crate) looked_into: Tick,
    pub(crate) next_request: Tick,
}

impl DirectorPolicy for HeuristicDirector {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        let (mut plan, mut coverage) = (DirectorPlan::default(), Coverage::of(view));
        // Bodies and mere suspicions are left to the squad that found them.
        let alarming = view.contacts.iter().filter(|contact| {
            contact.alarm >= AlertLevel::Alert
                && !matches!(contact.subject, Subject::Body(_))
                && contact.reason() != Reason::Recurring
                && view.age(contact) < view.tuning.fight_lasts
        });
        // With two fights going on, prefer the current one.
        let is_current = |contact: &Contact| {
            let is_near = |at| view.distance(at, contact.position) <= view.tuning.scene_radius;
            contact.alarm == AlertLevel::Combat && self.fight.is_some_and(is_near)
        };
        let worst = alarming.max_by_key(|known| (known.alarm, is_current(known), known.tick));
        let raised = worst.filter(|contact| contact.alarm >= view.alert);
        plan.alert = raised.map(|contact| (contact.alarm, contact.reason()));
        withdraw_mauled(view, &mut plan);
        match worst {
            Some(enemy) if enemy.alarm == AlertLevel::Combat => {
                self.fight = Some(enemy.position);
                send_help(view, enemy, &mut coverage, &mut plan);
            }
            Some(clue) => self.investigate(view, clue, &mut coverage, &mut plan),
            None => self.sweep_after_fight(view, &mut plan),
        }
        if view.tuning.corrects {
            coverage.correct(&mut plan);
        }
        self.request_units(view, &coverage, &mut plan);
        let mut squads = view.squads.iter();
        let is_alarmed = squads.any(|squad| squad.alert > AlertLevel::Calm);
        plan.again_in = (is_alarmed || worst.is_some()).then_some(view.tuning.alarm_interval);
        plan
    }

    fn save(&self) -> Vec<u8> {
        encode(self)
    }

    fn load(&mut self, state: &[u8]) -> Result {
        *self = parse(state)?;
        Ok(())
    }

    fn reset(&mut self) {
        *self = default();
    }
}

impl HeuristicDirector {
    /// Sends two units to investigate a tip or gunfire, unless some are already going there.
    fn investigate(
        &mut self,
        view: &DirectorView,
        clue: &Contact,
        coverage: &mut Coverage,
        plan: &mut DirectorPlan,
    ) {
        // Give the squad that sensed the clue a moment to respond by itself.
        let is_theirs = clue.source != Source::Hint && view.age(clue) < view.tuning.alarm_interval;
        if clue.tick <= self.looked_into || is_theirs {
            return;
        }
        self.looked_into = clue.tick;
        if heading_for(view, clue.position) == 0 {
            dispatch(view, ObjectiveKind::Investigate, (clue, 2), coverage, plan);
        }
    }

    /// When a fight goes quiet, has the reinforcing squads sweep the area.
    fn sweep_after_fight(&mut self, view: &DirectorView, plan: &mut DirectorPlan) {
        let Some(last) = self.fight.take() else {
            return;
        };
        for squad in &view.squads {
            if let Some(help) = reinforcing(squad) {
                let mut sweep = Objective::new(ObjectiveKind::Sweep, last)
                    .within(view.tuning.scene_radius)
                    .lasting(view.tuning.objective_lasts);
                sweep.units = help.units;
                plan.assign(squad.id, sweep.because(Reason::LostTarget));
            }
        }
    }

    /// Requests replacements for the known losses of squads that are mauled, or whose zone is under its garrison.
    fn request_units(&mut self, view: &DirectorView, coverage: &Coverage, plan: &mut DirectorPlan) {
        if !view.clock.reached(self.next_request) {
            return;
        }
        for squad in &view.squads {
            let is_short = || {
                coverage
                    .zone_at(squad.turf)
                    .is_some_and(|zone| coverage.shortfall(zone) > 0)
            };
            let lost = squad.full_strength - squad.units.len() as u32;
            if lost > 0 && (is_short() || is_mauled(view, squad)) {
                plan.reinforcements.insert(squad.id, lost);
                self.next_request = view.clock.after(view.tuning.request_interval);
            }
        }
    }
}

/// The squad's objective, if that is to reinforce.
fn reinforcing(squad: &SquadView) -> Option<&Objective> {
    let objective = squad.objective.as_ref();
    objective.filter(|objective| objective.kind == ObjectiveKind::Reinforce)
}

fn is_mauled(view: &DirectorView, squad: &SquadView) -> bool {
    squad.units.len() as f32 <= squad.full_strength as f32 * view.tuning.mauled_at
}

/// Recalls each squad that has lost most of its units while away on an objective.
fn withdraw_mauled(view: &DirectorView, plan: &mut DirectorPlan) {
    for squad in view.squads.iter().filter(|squad| is_mauled(view, squad)) {
        if let Some(objective) = &squad.objective
            && !matches!(
                objective.kind,
                ObjectiveKind::Hold | ObjectiveKind::Withdraw
            )
            && !squad.units.is_empty()
        {
            let home = Objective::new(ObjectiveKind::Withdraw, squad.turf)
                .lasting(view.tuning.objective_lasts);
            plan.assign(squad.id, home.because(Reason::HeavyLosses));
        }
    }
}

fn send_help(
    view: &DirectorView,
    enemy: &Contact,
    coverage: &mut Coverage,
    plan: &mut DirectorPlan,
) {
    let tuning = &view.tuning;
    let mut coming = heading_for(view, enemy.position);
    for squad in &view.squads {
        // Redirect reinforcements when the fight moves.
        if let Some(mut help) = reinforcing(squad).cloned()
            && !plan.objectives.contains_key(&squad.id)
            && view.distance(help.position, enemy.position) > tuning.scene_radius
        {
            coming += help.units.unwrap_or(squad.units.len() as u32);
            help.position = enemy.position;
            plan.assign(squad.id, help);
        }
    }
    let zone = coverage.zone_at(enemy.position).filter(|_| tuning.corrects);
    let room = zone.map_or(u32::MAX, |zone| {
        let capacity = view.zones[zone].zone.capacity;
        capacity.saturating_sub(coverage.count(zone))
    });
    let wanted = tuning.wanted_in_a_fight.saturating_sub(coming).min(room);
    let kind = ObjectiveKind::Reinforce;
    dispatch(view, kind, (enemy, wanted), coverage, plan);
}

/// How many units are at a place or on their way to it.
fn heading_for(view: &DirectorView, place: Vec3) -> u32 {
    let is_there = |at| view.distance(at, place) <= view.tuning.scene_radius;
    let counts = view.squads.iter().map(|squad| {
        let is_sent =
            |sent: &&Objective| sent.kind != ObjectiveKind::Hold && is_there(sent.position);
        let sent = squad.objective.as_ref().filter(is_sent);
        let units = squad.units.iter();
        let going =
            units.filter(|unit| squad.alert >= AlertLevel::Alert && is_there(unit.bound_for));
        (going.count() as u32).max(sent.and_then(|sent| sent.units).unwrap_or(0))
    });
    counts.sum()
}

/// Draws units from the nearest squads that have nothing else to do.
fn dispatch(
    view: &DirectorView,
    kind: ObjectiveKind,
    (to, mut wanted): (&Contact, u32),
    coverage: &mut Coverage,
    plan: &mut DirectorPlan,
) {
    if wanted == 0 {
        return;
    }
    let tuning = &view.tuning;
    let is_free = |squad: &SquadView| {
        let is_idle = squad.objective.as_ref().is_none_or(|held| {
            held.kind != kind
                && matches!(held.kind, ObjectiveKind::Sweep | ObjectiveKind::Investigate)
        });
        let has_no_way = squad.ended.as_ref().is_some_and(|(last, outcome)| {
            matches!(outcome, Outcome::Failed(Failure::NoPath(_)))
                && view.distance(last.position, to.position) <= last.radius
        });
        is_idle
            && !has_no_way
            && !squad.scripted
            && squad.alert < AlertLevel::Combat
            && !is_mauled(view, squad)
            && distance_to(view, squad, to.position) <= tuning.help_range
    };
    let mut squads = Vec::from_iter(view.squads.iter().enumerate());
    squads.retain(|(_, squad)| is_free(squad));
    squads.sort_by_cached_key(|(_, squad)| distance_to(view, squad, to.position).to_bits());
    let zone = coverage.zone_at(to.position);
    for (row, squad) in squads {
        let all = squad.units.iter().filter(|unit| unit.can_move).count() as u32;
        let is_home = zone.is_some() && coverage.zone_at(squad.turf) == zone;
        let units = wanted.min(if tuning.corrects && !is_home {
            coverage.spare(row, zone)
        } else {
            all
        });
        if units > 0 {
            coverage.send(row, zone, units);
            wanted -= units;
            let reason = match kind {
                ObjectiveKind::Reinforce => Reason::SendingHelp,
                _ => to.reason(),
            };
            let objective = Objective::new(kind, to.position).with_units(units);
            let objective = objective.lasting(tuning.objective_lasts);
            plan.assign(squad.id, objective.because(reason));
        }
        if wanted == 0 {
            break;
        }
    }
}
