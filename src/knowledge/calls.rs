//! Times each NPC's call to its Commander, and collects the reports of those that finish.

use bevy::{prelude::*, utils::Parallel};

use super::{Contact, Contacts, KnowledgeTuning, Losses, Radio, network::Report};
use crate::actor::{ActorIndex, Awake, Coasting, Condition, MemberOf, Pose};
use crate::settings::Live;
use crate::sim::{
    Axes, Clock, StableId, parallel,
    time_slicing::{DueWork, defer_excess},
};

type Caller<'a> = (
    Entity,
    &'a StableId,
    &'a Condition,
    &'a mut Radio,
    Option<&'a MemberOf>,
    (&'a Coasting, &'a Pose),
);

/// What a call takes, against deciding for one NPC.
const CALL: usize = 2;

/// Ends the calls that are through, and gives what each says to whom.
pub(crate) fn call(
    mut npcs: Query<Caller, Awake>,
    (minds, squads): (Query<&Contacts>, Query<(), With<Losses>>),
    (census, axes, clock): (Res<ActorIndex>, Res<Axes>, Res<Clock>),
    tuning: Res<Live<KnowledgeTuning>>,
) -> Vec<(Entity, Report)> {
    let through = Parallel::<Vec<_>>::default();
    parallel::for_each_cheap(
        &mut npcs,
        |(npc, &id, condition, mut radio, squad, (coasting, _))| {
            if coasting.0 || radio.call.is_none() {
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
                through.borrow_local_mut().push(DueWork {
                    mind: (npc, squad.0),
                    id,
                    since: ends,
                    work: CALL,
                });
            }
        },
    );
    let mut through = parallel::sorted(through, |call| (call.since, call.id));
    defer_excess(&mut through, census.npcs());
    through.sort_unstable_by_key(|call| call.id);
    let mut reports = Vec::new();
    for DueWork {
        mind: (npc, squad),
        id,
        ..
    } in through
    {
        let Ok((.., mut radio, _, (_, pose))) = npcs.get_mut(npc) else {
            continue;
        };
        let Some(call) = radio.call.take() else {
            continue;
        };
        let empty = call.all_clear.as_deref().copied().map(Report::AllClear);
        let known = minds.get(npc).map_or(&[][..], Contacts::all);
        let fresh = known.iter().filter(|contact| {
            contact.witness == Some(id) && call.unreported.contains(&contact.subject)
        });
        // In a battle, everyone's every foe would only crowd each other out of the squad's minds.
        let is_one_of_many = |contact: &&Contact| {
            clock.is_crowded() && contact.enemy().is_some_and(|it| !census.is_protagonist(it))
        };
        let gap = |contact: &&Contact| {
            pose.at
                .map(|at| at.distance(axes.point(contact.position)).to_bits())
        };
        let nearest = fresh.clone().filter(is_one_of_many).min_by_key(gap);
        let told = fresh.filter(|it| !is_one_of_many(it)).chain(nearest);
        let said = empty.into_iter().chain(told.cloned().map(Report::Contact));
        reports.extend(said.map(|report| (squad, report)));
    }
    reports
}
