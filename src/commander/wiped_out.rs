//! Fails an objective from the game once its squad has nobody left standing.

use bevy::prelude::*;

use super::{Commander, SquadStatus};
use crate::actor::{Condition, Members};
use crate::brain::Brain;
use crate::orders::{Failure, Issuer, Mission, Objective, OrderLog, Outcome};
use crate::sim::{EvenDisabled, StableId};

type Squad<'a> = (
    Entity,
    &'a StableId,
    &'a Commander,
    Option<&'a Members>,
    &'a mut Mission,
    &'a mut SquadStatus,
);

/// Fails only the game's objectives: failing a Director's would tell the base of deaths that nobody has
/// found. A squad that has never had a member keeps its objective until members arrive.
pub(crate) fn fail_objectives(
    mut squads: Query<Squad>,
    npcs: Query<&Condition, (With<Brain>, EvenDisabled)>,
    mut log: ResMut<OrderLog<Objective>>,
) {
    for (squad, &id, commander, members, mut mission, mut status) in &mut squads {
        if members.is_none() {
            status.set_if_neq(default());
        }
        let is_anyone_standing = || {
            let members = members.into_iter().flat_map(|members| members.iter());
            npcs.iter_many(members)
                .any(|condition| condition.is_standing())
        };
        if mission.issuer() == Some(Issuer::Game)
            && commander.has_decided()
            && !is_anyone_standing()
        {
            let outcome = Outcome::Failed(Failure::OutOfAction);
            mission.slot.end((id, squad), outcome, &mut log);
        }
    }
}
