//! Passes a report from a Commander to its squad and its bases.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{Alarms, Contact, Contacts, Losses, Radio, contacts::AllClear};
use crate::actor::{AlertLevel, Condition, LinkOf, Links, Members, Reason, SquadOf};
use crate::perception::{Source, Subject};
use crate::sim::{Axes, Clock};

pub(crate) enum Report {
    Contact(Contact),
    AllClear(AllClear),
}

/// Everyone that news can reach.
#[derive(SystemParam)]
pub(crate) struct Network<'w, 's> {
    npcs: Query<'w, 's, (&'static Condition, &'static Radio)>,
    minds: Query<'w, 's, (&'static mut Contacts, Option<&'static mut Losses>)>,
    squads: Query<'w, 's, (Option<&'static Members>, Option<&'static SquadOf>), With<Losses>>,
    links: Query<'w, 's, (Option<&'static LinkOf>, Option<&'static Links>)>,
    alarms: Alarms<'w, 's>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
}

impl Network<'_, '_> {
    /// Gives a contact to one mind, and from a Commander on to its squad and its base.
    pub fn tell(&mut self, who: Entity, contact: &Contact) {
        let (members, base) = self.squads.get(who).unwrap_or_default();
        let Ok((_, losses)) = self.minds.get(who) else {
            return;
        };
        if losses.is_some_and(|losses| losses.covers(contact.subject)) {
            return;
        }
        for mind in [who].into_iter().chain(self.bases(base)) {
            if let Ok((mut contacts, losses)) = self.minds.get_mut(mind) {
                contacts.learn(contact.clone(), &self.axes, &self.clock);
                if let Some(mut losses) = losses {
                    losses.record(contact);
                }
            }
        }
        self.alarms.raise(who, contact.alarm, contact.reason());
        // A mere suspicion is for the Commander to act on, and does not unsettle the whole squad.
        if contact.alarm == AlertLevel::Suspicious && contact.source != Source::Hint {
            return;
        }
        for member in members.iter().flat_map(|members| members.iter()) {
            if let Ok((condition, radio)) = self.npcs.get(member)
                && condition.can_act()
                && !radio.jammed
                && let Ok((mut contacts, _)) = self.minds.get_mut(member)
            {
                let mut told = contact.clone();
                if told.source != Source::Hint {
                    told.source = Source::Report;
                }
                contacts.learn(told, &self.axes, &self.clock);
                if matches!(contact.subject, Subject::Body(_)) && contact.alarm > AlertLevel::Calm {
                    self.alarms.shake(member, contact.position);
                }
                self.alarms
                    .raise(member, contact.alarm, Reason::SquadAlerted);
            }
        }
    }

    pub fn forget(&mut self, who: Entity, subject: Subject) {
        if let Ok((mut contacts, _)) = self.minds.get_mut(who) {
            contacts.forget(subject);
        }
    }

    pub fn announce(&mut self) {
        self.alarms.announce();
    }

    /// A squad's base, and every base that is linked to it.
    fn bases(&self, base: Option<&SquadOf>) -> Vec<Entity> {
        let mut bases = Vec::from_iter(base.map(|base| base.0));
        let mut next = 0;
        while let Some((up, down)) = bases
            .get(next)
            .map(|&base| self.links.get(base).unwrap_or_default())
        {
            for linked in down
                .into_iter()
                .flat_map(|links| links.iter())
                .chain(up.map(|link| link.0))
            {
                if !bases.contains(&linked) {
                    bases.push(linked);
                }
            }
            next += 1;
        }
        // A link to an NPC must not tell it anything.
        bases.retain(|&base| self.squads.contains(base));
        bases
    }

    fn clear(&mut self, squad: Entity, empty: AllClear) {
        let (members, base) = self.squads.get(squad).unwrap_or_default();
        let members = members.into_iter().flat_map(|members| members.iter());
        let told = members.filter(|&npc| self.npcs.get(npc).is_ok_and(|npc| !npc.1.jammed));
        for mind in told.chain([squad]).chain(self.bases(base)) {
            if let Ok((mut contacts, _)) = self.minds.get_mut(mind) {
                contacts.clear(empty, &self.axes);
            }
        }
    }
}

pub(crate) fn deliver(In(reports): In<Vec<(Entity, Report)>>, mut network: Network) {
    for (squad, report) in reports {
        match report {
            Report::Contact(contact) => network.tell(squad, &contact),
            Report::AllClear(empty) => network.clear(squad, empty),
        }
    }
    network.announce();
}
