//! Runs each Director that is due: builds its view, calls its policy, and applies the plan.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Director, DirectorPlan, DirectorPolicy, DirectorTuning, DirectorView, ReinforcementsRequested,
    SquadView, ZoneView,
    roster::{Known, MarkedZones, Units, derived_zone},
};
use crate::actor::{AlertLevel, Members, Reason, Squads};
use crate::commander::{Commander, Turf};
use crate::knowledge::{Alarms, Contacts, Losses};
use crate::orders::{Issuer, Mission, Objective, OrderLog, Outcome};
use crate::policy::PlanRefused;
use crate::settings::Live;
use crate::sim::{
    Clock, Outbox, RunSeed, StableId, StableIds,
    time_slicing::{DueWork, defer_excess},
};
use crate::space::{Layout, Zones};

#[derive(QueryData)]
#[query_data(mutable)]
struct Squad {
    id: &'static StableId,
    mission: &'static mut Mission,
    members: Option<&'static Members>,
    commander: &'static Commander,
    turf: &'static Turf,
}

fn members_of(members: Option<&Members>) -> &[Entity] {
    members.map_or(&[], |members| members.as_slice())
}

/// The squads and NPCs under any Director.
#[derive(SystemParam)]
pub(super) struct Forces<'w, 's> {
    squads: Query<'w, 's, Squad>,
    units: Units<'w, 's>,
    alarms: Alarms<'w, 's>,
    log: ResMut<'w, OrderLog<Objective>>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<DirectorTuning>>,
}

impl Forces<'_, '_> {
    fn are_ready(&self, squads: &[Entity]) -> bool {
        let mut squads = self.squads.iter_many(squads);
        squads.all(|squad| squad.members.is_none() || squad.commander.has_decided())
    }

    fn strength(&self, squads: &[Entity]) -> usize {
        let squads = self.squads.iter_many(squads);
        squads.map(|squad| members_of(squad.members).len()).sum()
    }

    /// A view of each squad whose turf is known, and the zone derived from each turf.
    fn view(
        &self,
        director: &mut Director,
        squads: &[Entity],
        known: Known,
    ) -> (Vec<SquadView>, Vec<ZoneView>) {
        let views = squads.iter().filter_map(|&entity| {
            let squad = self.squads.get(entity).ok()?;
            let (id, mission) = (*squad.id, squad.mission);
            let middle = squad.commander.middle(squad.turf)?;
            let roster = director.rosters.entry(id).or_default();
            self.units.update(roster, members_of(squad.members), known);
            let view = SquadView {
                id,
                alert: self.alarms.level(entity),
                turf: middle,
                units: roster.units.clone(),
                full_strength: roster.full_strength,
                objective: mission.objective().cloned(),
                ended: mission.slot.ended().map(|(what, how)| (what.clone(), how)),
                scripted: mission.issuer() == Some(Issuer::Game),
            };
            let turf = (middle, squad.turf.radius);
            let zone = derived_zone(id, turf, roster.full_strength, &self.tuning);
            Some((view, zone))
        });
        let count = squads.len();
        let (mut squads, mut zones) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for (squad, zone) in views {
            squads.push(squad);
            zones.push(zone);
        }
        squads.sort_unstable_by_key(|squad| squad.id);
        zones.sort_unstable_by_key(|zone| zone.id);
        if director.rosters.len() > squads.len() {
            let is_listed =
                |id: &StableId| squads.binary_search_by_key(id, |squad| squad.id).is_ok();
            director.rosters.retain(|id, _| is_listed(id));
        }
        (squads, zones)
    }

    fn apply(&mut self, base: Entity, squads: &[Entity], mut plan: DirectorPlan) {
        let level = plan.alert.as_ref().map(|&(level, _)| level);
        if let Some((level, reason)) = plan.alert {
            self.alarms.set(base, level, reason);
        }
        for &entity in squads {
            let Ok(mut squad) = self.squads.get_mut(entity) else {
                continue;
            };
            let (who, log) = ((*squad.id, entity), &mut *self.log);
            match plan.objectives.remove(squad.id) {
                Some(Some(new)) => {
                    let slot = &mut squad.mission.slot;
                    slot.offer(who, new, Issuer::Director, &self.clock, log);
                }
                Some(None) if squad.mission.issuer() == Some(Issuer::Director) => {
                    squad.mission.slot.end(who, Outcome::Replaced, log);
                }
                _ => {}
            }
            let Some(level) = level.map(|level| AlertLevel::Alert.min(level)) else {
                continue;
            };
            let members = members_of(squad.members).iter().copied();
            let in_touch = members.filter(|&npc| self.units.is_in_touch(npc));
            for mind in in_touch.chain([entity]) {
                self.alarms.raise(mind, level, Reason::BaseAlerted);
            }
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Base {
    entity: Entity,
    id: &'static StableId,
    squads: Option<&'static Squads>,
    zones: Option<&'static Zones>,
    losses: &'static Losses,
    director: &'static mut Director,
    contacts: &'static mut Contacts,
}

fn squads_of(squads: Option<&Squads>) -> &[Entity] {
    squads.map_or(&[], |squads| squads.as_slice())
}

pub(crate) fn run_directors(
    mut bases: Query<Base>,
    (mut forces, marked, ids): (Forces, MarkedZones, Res<StableIds>),
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    (mut refusals, mut requests): (Outbox<PlanRefused>, Outbox<ReinforcementsRequested>),
) {
    let routine = clock.every_for_policies(forces.tuning.interval);
    let now = clock.tick();
    let due = bases.iter_mut().filter_map(|mut base| {
        let is_due = crate::policy::poll(&mut base.director, &clock)
            || base.director.again.is_none_or(|tick| tick <= now)
            || base.contacts.news
            || routine.is_due(*base.id);
        is_due.then_some(base)
    });
    // With many actors, time slicing can delay the Commanders' first decisions by many ticks, so wait for them.
    let due = due.filter(|base| !clock.is_crowded() || forces.are_ready(squads_of(base.squads)));
    let mut due: Vec<_> = due
        .map(|base| DueWork {
            id: *base.id,
            since: base.director.again.unwrap_or_default().min(now),
            work: forces.strength(squads_of(base.squads)),
            mind: base,
        })
        .collect();
    for mut late in defer_excess(&mut due, forces.units.total()) {
        // A Director that has never decided keeps `again` as `None`, which already makes it due.
        late.mind.director.again = late.mind.director.again.and(Some(late.since));
    }
    for DueWork { mind: mut base, .. } in due {
        base.contacts.news = false;
        let director = &mut *base.director;
        let commanders = squads_of(base.squads);
        let (squads, derived) =
            forces.view(director, commanders, (base.contacts.all(), base.losses));
        // A new Commander has no turf until it has decided once.
        let is_early = director.again.is_none() && squads.len() < commanders.len();
        let zones = marked.of(base.zones);
        let view = DirectorView {
            id: *base.id,
            clock: *clock,
            alert: forces.alarms.level(base.entity),
            zones: if zones.is_empty() { derived } else { zones },
            squads,
            contacts: base.contacts.all().to_vec(),
            losses: base.losses.to_vec(),
            tuning: **forces.tuning,
            layout: layout.clone(),
            seed: *seed,
        };
        if is_early {
            director.again = Some(clock.after(clock.dt()));
            continue;
        }
        let (plan, fault) = (director.policy).decide(&view, || director.heuristic.decide(&view));
        if let Some(fault) = fault {
            refusals.push(view.id, PlanRefused::new(base.entity, fault));
        }
        director.again = Some(clock.after(plan.again_in.unwrap_or(f32::INFINITY)));
        for (&squad, &units) in &plan.reinforcements {
            if let Some((commander, wanting)) = ids.entity(squad).zip(view.squad(squad)) {
                let request = ReinforcementsRequested {
                    base: base.entity,
                    commander,
                    position: wanting.turf,
                    units,
                };
                requests.push(view.id, request);
            }
        }
        forces.apply(base.entity, commanders, plan);
    }
    forces.alarms.announce();
    refusals.send();
    requests.send();
}
