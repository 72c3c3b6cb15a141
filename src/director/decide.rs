//! Gathering each Director's view when a decision is due, and applying its plan.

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

type Squad<'a> = (
    &'a StableId,
    &'a mut Mission,
    Option<&'a Members>,
    &'a Commander,
    &'a Turf,
);

/// The squads and NPCs under any Director.
#[derive(SystemParam)]
pub(super) struct Forces<'w, 's> {
    squads: Query<'w, 's, Squad<'static>>,
    units: Units<'w, 's>,
    alarms: Alarms<'w, 's>,
    ledger: ResMut<'w, OrderLog<Objective>>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<DirectorTuning>>,
}

impl Forces<'_, '_> {
    fn are_ready(&self, squads: Option<&Squads>) -> bool {
        let mut squads = self
            .squads
            .iter_many(squads.into_iter().flat_map(|it| it.iter()));
        squads.all(|it| it.2.is_none() || it.3.has_decided())
    }

    fn strength(&self, squads: Option<&Squads>) -> usize {
        let squads = self
            .squads
            .iter_many(squads.into_iter().flat_map(|it| it.iter()));
        squads
            .map(|it| it.2.map_or(0, |members| members.len()))
            .sum()
    }

    /// Each squad that has begun work, and the zone that its turf would make.
    fn view(
        &self,
        director: &mut Director,
        squads: &[Entity],
        known: Known,
    ) -> (Vec<SquadView>, Vec<ZoneView>) {
        let mut before = std::mem::take(&mut director.musters);
        let views = squads.iter().filter_map(|&squad| {
            let (&id, mission, members, commander, turf) = self.squads.get(squad).ok()?;
            let middle = commander.middle(turf)?;
            let muster = director
                .musters
                .entry(id)
                .or_insert(before.remove(&id).unwrap_or_default());
            self.units.count(
                muster,
                members.map_or(&[], |members| members.as_slice()),
                known,
            );
            let view = SquadView {
                id,
                alert: self.alarms.level(squad),
                turf: middle,
                units: muster.units.clone(),
                full_strength: muster.full_strength,
                objective: mission.objective().cloned(),
                ended: mission.slot.ended().map(|(what, how)| (what.clone(), how)),
                scripted: mission.issuer() == Some(Issuer::Game),
            };
            Some((
                view,
                derived_zone(
                    id,
                    (middle, turf.radius),
                    muster.full_strength,
                    &self.tuning,
                ),
            ))
        });
        let mut views: Vec<_> = views.collect();
        views.sort_unstable_by_key(|(squad, _)| squad.id);
        views.into_iter().unzip()
    }

    fn apply(&mut self, base: Entity, squads: &[Entity], mut plan: DirectorPlan) {
        let spread = plan
            .alert
            .as_ref()
            .map(|(level, _)| AlertLevel::Alert.min(*level));
        if let Some((level, reason)) = plan.alert {
            self.alarms.set(base, level, reason);
        }
        for &squad in squads {
            let Ok((&id, mut mission, members, ..)) = self.squads.get_mut(squad) else {
                continue;
            };
            let (who, ledger) = ((id, squad), &mut *self.ledger);
            match plan.objectives.remove(&id) {
                Some(Some(new)) => {
                    mission
                        .slot
                        .offer(who, new, Issuer::Director, &self.clock, ledger)
                }
                Some(None) if mission.issuer() == Some(Issuer::Director) => {
                    mission.slot.end(who, Outcome::Replaced, ledger);
                }
                _ => {}
            }
            let Some(level) = spread else {
                continue;
            };
            let members = members.into_iter().flat_map(|members| members.iter());
            for mind in members
                .filter(|&npc| self.units.is_in_touch(npc))
                .chain([squad])
            {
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

pub(crate) fn direct(
    mut bases: Query<Base>,
    (mut forces, marked, ids): (Forces, MarkedZones, Res<StableIds>),
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    (mut refusals, mut requests): (Outbox<PlanRefused>, Outbox<ReinforcementsRequested>),
) {
    let routine = clock.every_for_minds(forces.tuning.interval);
    let now = clock.tick();
    let due = bases.iter_mut().filter_map(|mut base| {
        let is_due = base.director.bypass_change_detection().policy.poll(&clock)
            || base.director.again.is_none_or(|tick| tick <= now)
            || base.contacts.news
            || routine.is_due(*base.id);
        is_due.then_some(base)
    });
    // In a crowd its Commanders may take many ticks to get their first turns.
    let due = due.filter(|base| !clock.is_crowded() || forces.are_ready(base.squads));
    let mut due: Vec<_> = due
        .map(|it| DueWork {
            id: *it.id,
            since: it.director.again.unwrap_or_default().min(now),
            work: forces.strength(it.squads),
            mind: it,
        })
        .collect();
    for mut late in defer_excess(&mut due, forces.units.total()) {
        // One that has yet to decide at all stays due as it is.
        late.mind.director.again = late.mind.director.again.and(Some(late.since));
    }
    for DueWork { mind: mut base, .. } in due {
        base.contacts.news = false;
        let director = &mut *base.director;
        let commanders = base.squads.map_or(&[][..], |squads| squads.as_slice());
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
