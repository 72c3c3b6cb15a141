//! An order to attack comes with what the Commander knows of the target.
//!
//! A member may have missed the report, and a mere glimpse is not passed to the whole squad.

use bevy::prelude::*;

use super::Contacts;
use crate::perception::Subject;
use crate::sim::{Axes, Clock, StableId};

/// A member that its Commander has just ordered to attack someone.
pub(crate) struct Briefing {
    pub squad: Entity,
    pub member: Entity,
    pub target: StableId,
}

pub(crate) fn brief(
    In(briefings): In<Vec<Briefing>>,
    mut contacts: Query<&mut Contacts>,
    (axes, clock): (Res<Axes>, Res<Clock>),
) {
    for briefing in briefings {
        let [actor, body] = [Subject::Actor, Subject::Body].map(|kind| kind(briefing.target));
        if let Ok([squad, mut member]) = contacts.get_many_mut([briefing.squad, briefing.member])
            && member.about(body).is_none()
            && let Some(contact) = squad.about(actor)
            && (member.about(actor)).is_none_or(|known| known.tick < contact.tick)
        {
            member.learn(contact.reported(), &axes, &clock);
        }
    }
}
