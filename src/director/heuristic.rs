//! The built-in Director: raise the alarm, send help, and keep the base manned.

use bevy::prelude::*;

use super::{
    DirectorPlan, DirectorPolicy, DirectorView, SquadView,
    coverage::{Coverage, gap},
};
use crate::actor::{AlertLevel, Reason};
use crate::knowledge::Contact;
use crate::orders::{Failure, Objective, ObjectiveKind, Outcome};
use crate::perception::{Source, Subject};
use crate::sim::{Tick, encode, parse};

/// The policy that a [`Director`](crate::director::Director) uses unless it is given another.
///
/// A policy of the game's own can hold one, ask it, and change its plan.
#[derive(Reflect, Clone, Debug, Default)]
pub struct HeuristicDirector {
    /// Where the enemy of the fight that is going on was last.
    pub(crate) fight: Option<Vec3>,
    /// Tips and gunfire up to this tick have been looked into.
    pub(crate) looked_into: Tick,
    pub(crate) next_request: Tick,
}

impl DirectorPolicy for HeuristicDirector {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        let (mut plan, mut coverage) = (DirectorPlan::default(), Coverage::of(view));
        // A body is its own squad's affair, and a mere suspicion too.
        let alarming = view.contacts.iter().filter(|contact| {
            contact.alarm >= AlertLevel::Alert
                && !matches!(contact.subject, Subject::Body(_))
                && contact.reason() != Reason::Recurring
                && view.age(contact) < view.tuning.fight_lasts
        });
        // Of two fights it keeps to the one that it is in.
        let is_current = |it: &Contact| {
            it.alarm == AlertLevel::Combat
                && self
                    .fight
                    .is_some_and(|at| view.distance(at, it.position) <= view.tuning.scene_radius)
        };
        let worst = alarming.max_by_key(|it| (it.alarm, is_current(it), it.tick));
        let raised = worst.filter(|contact| contact.alarm >= view.alert);
        plan.alert = raised.map(|contact| (contact.alarm, contact.reason()));
        pull_out_the_mauled(view, &mut plan);
        match worst {
            Some(enemy) if enemy.alarm == AlertLevel::Combat => {
                self.fight = Some(enemy.position);
                send_help(view, enemy, &mut coverage, &mut plan);
            }
            Some(odd) => self.look_into(view, odd, &mut coverage, &mut plan),
            None => self.sweep_up(view, &mut plan),
        }
        if view.tuning.corrects {
            coverage.correct(&mut plan);
        }
        self.ask_for_more(view, &coverage, &mut plan);
        let is_stirred = view
            .squads
            .iter()
            .any(|squad| squad.alert > AlertLevel::Calm);
        plan.again_in = (is_stirred || worst.is_some()).then_some(view.tuning.alarm_interval);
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
    /// Sends a pair to a tip or to gunfire that nobody is going to.
    fn look_into(
        &mut self,
        view: &DirectorView,
        odd: &Contact,
        coverage: &mut Coverage,
        plan: &mut DirectorPlan,
    ) {
        // Whoever heard it has a moment to go of its own accord.
        let is_theirs = odd.source != Source::Hint && view.age(odd) < view.tuning.alarm_interval;
        if odd.tick <= self.looked_into || is_theirs {
            return;
        }
        self.looked_into = odd.tick;
        if heading_for(view, odd.position) == 0 {
            dispatch(view, ObjectiveKind::Investigate, (odd, 2), coverage, plan);
        }
    }

    /// When a fight has gone quiet, those who came to help search the place.
    fn sweep_up(&mut self, view: &DirectorView, plan: &mut DirectorPlan) {
        let Some(last) = self.fight.take() else {
            return;
        };
        for squad in &view.squads {
            if let Some(help) = squad
                .objective
                .as_ref()
                .filter(|it| it.kind == ObjectiveKind::Reinforce)
            {
                let mut sweep =
                    Objective::new(ObjectiveKind::Sweep, last).within(view.tuning.scene_radius);
                sweep.units = help.units;
                plan.assign(
                    squad.id,
                    sweep
                        .lasting(view.tuning.objective_lasts)
                        .because(Reason::LostTarget),
                );
            }
        }
    }

    /// Asks to make up the known losses of squads that are badly down, or whose zone is left short.
    fn ask_for_more(&mut self, view: &DirectorView, coverage: &Coverage, plan: &mut DirectorPlan) {
        if !view.clock.reached(self.next_request) {
            return;
        }
        for squad in &view.squads {
            let short = view
                .zone_at(squad.turf)
                .map_or(0, |zone| coverage.shortfall(zone));
            let lost = squad.full_strength - squad.units.len() as u32;
            if lost > 0 && (short > 0 || is_mauled(view, squad)) {
                plan.reinforcements.insert(squad.id, lost);
                self.next_request = view.clock.after(view.tuning.request_interval);
            }
        }
    }
}

fn is_mauled(view: &DirectorView, squad: &SquadView) -> bool {
    squad.units.len() as f32 <= squad.full_strength as f32 * view.tuning.mauled_at
}

/// A squad that has lost most of its units on an errand is called home.
fn pull_out_the_mauled(view: &DirectorView, plan: &mut DirectorPlan) {
    for squad in view
        .squads
        .iter()
        .filter(|squad| is_mauled(view, squad) && !squad.units.is_empty())
    {
        let is_home =
            |it: &Objective| matches!(it.kind, ObjectiveKind::Hold | ObjectiveKind::Withdraw);
        if squad.objective.as_ref().is_some_and(|it| !is_home(it)) {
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
    for squad in view
        .squads
        .iter()
        .filter(|squad| !plan.objectives.contains_key(&squad.id))
        .collect::<Vec<_>>()
    {
        // Help that is on its way follows the fight.
        let help = squad
            .objective
            .as_ref()
            .filter(|it| it.kind == ObjectiveKind::Reinforce);
        if let Some(help) =
            help.filter(|it| view.distance(it.position, enemy.position) > tuning.scene_radius)
        {
            coming += help.units.unwrap_or(squad.units.len() as u32);
            plan.assign(
                squad.id,
                Objective {
                    position: enemy.position,
                    ..help.clone()
                },
            );
        }
    }
    let zone = view.zone_at(enemy.position).filter(|_| tuning.corrects);
    let room = zone.map_or(u32::MAX, |zone| {
        view.zones[zone]
            .zone
            .capacity
            .saturating_sub(coverage.count(zone))
    });
    let wanted = tuning.wanted_in_a_fight.saturating_sub(coming).min(room);
    dispatch(
        view,
        ObjectiveKind::Reinforce,
        (enemy, wanted),
        coverage,
        plan,
    );
}

/// How many units are at a place or on their way to it.
fn heading_for(view: &DirectorView, place: Vec3) -> u32 {
    let is_there = |at| view.distance(at, place) <= view.tuning.scene_radius;
    let counts = view.squads.iter().map(|squad| {
        let sent = squad
            .objective
            .as_ref()
            .filter(|it| it.kind != ObjectiveKind::Hold && is_there(it.position));
        let going = squad
            .units
            .iter()
            .filter(|unit| is_there(unit.bound_for) && squad.alert >= AlertLevel::Alert);
        (going.count() as u32).max(sent.and_then(|it| it.units).unwrap_or(0))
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
    let tuning = &view.tuning;
    let is_free = |squad: &SquadView| {
        let is_idle = squad.objective.as_ref().is_none_or(|it| {
            it.kind != kind && matches!(it.kind, ObjectiveKind::Sweep | ObjectiveKind::Investigate)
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
            && gap(view, squad, to.position) <= tuning.help_range
    };
    let mut rows: Vec<_> = (0..view.squads.len())
        .filter(|&row| is_free(&view.squads[row]))
        .collect();
    rows.sort_by_key(|&row| gap(view, &view.squads[row], to.position).to_bits());
    let zone = view.zone_at(to.position);
    for row in rows {
        let squad = &view.squads[row];
        let all = squad.units.iter().filter(|unit| unit.can_move).count() as u32;
        let is_home = zone.is_some() && view.zone_at(squad.turf) == zone;
        let units = wanted.min(if tuning.corrects && !is_home {
            coverage.spare(row, zone)
        } else {
            all
        });
        if units > 0 {
            coverage.send(row, zone, units);
            wanted -= units;
            let reason = if kind == ObjectiveKind::Reinforce {
                Reason::SendingHelp
            } else {
                to.reason()
            };
            let objective = Objective::new(kind, to.position).with_units(units);
            plan.assign(
                squad.id,
                objective.lasting(tuning.objective_lasts).because(reason),
            );
        }
    }
}
