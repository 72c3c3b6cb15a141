//! Times each NPC's radio call to its Commander, and collects the reports from finished calls.

use bevy::prelude::*;

use super::{Contact, Contacts, KnowledgeTuning, Losses, Radio, network::Report};
use crate::actor::{ActorIndex, Condition, DueList, MemberOf, Pose};
use crate::settings::Live;
use crate::sim::{
    Axes, Clock, StableId,
    time_slicing::{DueWork, defer_excess},
};

type Caller<'a> = (
    Entity,
    &'a StableId,
    &'a Condition,
    &'a mut Radio,
    Option<&'a MemberOf>,
    &'a Pose,
);

/// The cost of a call in the time-slicing budget, where one NPC's decision costs 1.
const CALL_COST: usize = 2;

/// Starts and finishes calls, and returns the reports of the finished ones, each with its squad.
pub(crate) fn advance_calls(
    mut npcs: Query<Caller>,
    thinkers: Res<DueList>,
    (contacts, squads): (Query<&Contacts>, Query<(), With<Losses>>),
    (actors, axes, clock): (Res<ActorIndex>, Res<Axes>, Res<Clock>),
    tuning: Res<Live<KnowledgeTuning>>,
) -> Vec<(Entity, Report)> {
    let mut finished = Vec::new();
    thinkers.for_each(&mut npcs, |(npc, &id, condition, mut radio, squad, _)| {
        if radio.call.is_none() {
            return;
        }
        let squad = squad.filter(|squad| squads.contains(squad.0));
        let Some(squad) = squad.filter(|_| condition.can_act() && !radio.jammed) else {
            if radio.call_ends().is_some() {
                radio.start_call_again();
            }
            return;
        };
        let ends = radio.call_ends().unwrap_or_else(|| {
            let ends = clock.after(tuning.call_time);
            radio.end_call_at(Some(ends));
            ends
        });
        if clock.reached(ends) {
            finished.push(DueWork {
                mind: (npc, squad.0),
                id,
                since: ends,
                work: CALL_COST,
            });
        }
    });
    defer_excess(&mut finished, actors.npcs());
    finished.sort_unstable_by_key(|call| call.id);
    let mut reports = Vec::new();
    for due in finished {
        let (npc, squad) = due.mind;
        let Ok((.., mut radio, _, pose)) = npcs.get_mut(npc) else {
            continue;
        };
        let Some(call) = radio.call.take() else {
            continue;
        };
        let all_clear = call.all_clear.as_deref().copied().map(Report::AllClear);
        let known = contacts.get(npc).map_or(&[][..], Contacts::all);
        let fresh = known.iter().filter(|contact| {
            contact.witness == Some(due.id) && call.unreported.contains(&contact.subject)
        });
        // In a battle, reporting every enemy would overflow the squad's contacts, so only the nearest is sent.
        let is_one_of_many = |contact: &&Contact| {
            clock.is_crowded() && contact.enemy().is_some_and(|id| !actors.is_protagonist(id))
        };
        let distance = |contact: &&Contact| {
            pose.at
                .map(|at| at.distance(axes.point(contact.position)).to_bits())
        };
        let nearest = fresh.clone().filter(is_one_of_many).min_by_key(distance);
        let told = fresh
            .filter(|contact| !is_one_of_many(contact))
            .chain(nearest);
        let said = all_clear
            .into_iter()
            .chain(told.cloned().map(Report::Contact));
        reports.extend(said.map(|report| (squad, report)));
    }
    reports
}
