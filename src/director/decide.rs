//! Gathering each Director's view when a decision is due, and applying its plan.

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{
    Director, DirectorPlan, DirectorPolicy, DirectorTuning, DirectorView, SquadView, UnitView,
};
use crate::actor::{AlertLevel, Condition, Members, Pose, Reason, Squads};
use crate::commander::{Commander, PlanRefused};
use crate::knowledge::{Alarms, Contacts, Losses, Radio};
use crate::orders::{Issuer, Ledger, Mission, Objective, Outcome};
use crate::sim::{Axes, Clock, Live, Outbox, RunSeed, StableId};
use crate::space::Layout;

type Squad<'a> = (&'a StableId, &'a mut Mission, Option<&'a Members>);

/// The squads and NPCs under any Director.
#[derive(SystemParam)]
pub(super) struct Forces<'w, 's> {
    squads: Query<'w, 's, Squad<'static>, With<Commander>>,
    npcs: Query<
        'w,
        's,
        (
            &'static StableId,
            &'static Pose,
            &'static Condition,
            &'static Radio,
        ),
    >,
    alarms: Alarms<'w, 's>,
    ledger: ResMut<'w, Ledger<Objective>>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
}

impl Forces<'_, '_> {
    fn view(&self, squad: Entity) -> Option<SquadView> {
        let (&id, mission, members) = self.squads.get(squad).ok()?;
        let members = members.into_iter().flat_map(|members| members.iter());
        let units = members.filter_map(|npc| {
            let (&id, pose, condition, _) = self.npcs.get(npc).ok()?;
            let position = pose
                .position(&self.axes)
                .filter(|_| condition.is_standing())?;
            Some(UnitView { id, position })
        });
        let mut units: Vec<_> = units.collect();
        units.sort_unstable_by_key(|unit| unit.id);
        Some(SquadView {
            id,
            alert: self.alarms.level(squad),
            units,
            objective: mission.objective().cloned(),
            ended: mission.slot.last.clone(),
            scripted: mission.issuer() == Some(Issuer::Game),
        })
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
            let Ok((&id, mut mission, members)) = self.squads.get_mut(squad) else {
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
            let listening = members.filter(|&npc| {
                let npc = self.npcs.get(npc);
                npc.is_ok_and(|(.., condition, radio)| condition.can_act() && !radio.is_jammed())
            });
            for mind in listening.chain([squad]) {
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
    losses: &'static Losses,
    director: &'static mut Director,
    contacts: &'static mut Contacts,
}

pub(super) fn direct(
    mut bases: Query<Base>,
    mut forces: Forces,
    (layout, clock, seed): (Res<Layout>, Res<Clock>, Res<RunSeed>),
    tuning: Res<Live<DirectorTuning>>,
    mut refusals: Outbox<PlanRefused>,
) {
    let routine = clock.every(tuning.interval);
    for mut base in &mut bases {
        if base.director.decided.is_some() && !base.contacts.news && !routine.is_due(*base.id) {
            continue;
        }
        (base.director.decided, base.contacts.news) = (Some(clock.tick()), false);
        let commanders = base.squads.map_or(&[][..], |squads| squads.as_slice());
        let mut squads: Vec<_> = commanders
            .iter()
            .filter_map(|&squad| forces.view(squad))
            .collect();
        squads.sort_unstable_by_key(|squad| squad.id);
        let view = DirectorView {
            id: *base.id,
            clock: *clock,
            alert: forces.alarms.level(base.entity),
            squads,
            contacts: base.contacts.all().to_vec(),
            losses: base.losses.to_vec(),
            tuning: **tuning,
            layout: layout.clone(),
            seed: *seed,
        };
        let director = &mut *base.director;
        let own = director.policy.as_mut().map(|policy| policy.decide(&view));
        let own = own.filter(|plan| {
            let refuse = |fault| refusals.push(view.id, PlanRefused::new(base.entity, fault));
            plan.check(&view).map_err(refuse).is_ok()
        });
        let plan = own.unwrap_or_else(|| director.heuristic.decide(&view));
        forces.apply(base.entity, commanders, plan);
    }
    forces.alarms.announce();
    refusals.send();
}
