//! Passes a report from a Commander to its squad and its bases.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Alarms, Contact, Contacts, Losses, Radio, contacts::AllClear};
use crate::actor::{
    AlertLevel, Condition, DueList, LinkOf, Links, Members, Reason, SquadOf, Squads,
};
use crate::perception::{KnownDisguises, Source, Subject};
use crate::sim::{Axes, Clock, StableId, Tick};

pub(crate) enum Report {
    Contact(Contact),
    AllClear(AllClear),
}

/// The NPCs, Commanders and Directors that a report can reach.
#[derive(SystemParam)]
pub(crate) struct Network<'w, 's> {
    npcs: Query<'w, 's, (&'static Condition, &'static mut Radio)>,
    disguises: Query<'w, 's, &'static mut KnownDisguises>,
    forces: Query<'w, 's, &'static Squads>,
    ids: Query<'w, 's, &'static StableId>,
    contacts: Query<'w, 's, (&'static mut Contacts, Option<&'static mut Losses>)>,
    squads: Query<'w, 's, (Option<&'static Members>, Option<&'static SquadOf>), With<Losses>>,
    links: Query<'w, 's, (Option<&'static LinkOf>, Option<&'static Links>)>,
    alarms: Alarms<'w, 's>,
    due: ResMut<'w, DueList>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
}

impl Network<'_, '_> {
    /// Gives a contact to an NPC, a Commander or a Director. A Commander passes it on to its squad and its bases.
    pub fn tell(&mut self, who: Entity, contact: &Contact) {
        let (members, base) = self.squads.get(who).unwrap_or_default();
        let Ok((_, losses)) = self.contacts.get(who) else {
            return;
        };
        if losses.is_some_and(|losses| losses.covers(contact.subject)) {
            return;
        }
        for owner in [who].into_iter().chain(self.bases(base)) {
            if let Ok((mut contacts, losses)) = self.contacts.get_mut(owner) {
                if contacts.all().is_empty() {
                    self.due.wake(owner);
                }
                contacts.learn(contact.clone(), &self.axes, &self.clock);
                if let Some(mut losses) = losses {
                    losses.record(contact);
                }
            }
        }
        self.alarms.raise(who, contact.alarm, contact.reason());
        if let Some((actor, role)) = contact.exposed() {
            let squads = self
                .bases(base)
                .into_iter()
                .flat_map(|base| self.forces.relationship_sources(base));
            let members = self
                .squads
                .iter_many(squads.chain([who]))
                .filter_map(|(members, _)| members);
            for npc in members.flat_map(|members| members.iter()).chain([who]) {
                let is_in_touch = |(condition, radio): (&Condition, &Radio)| {
                    condition.is_standing() && !radio.jammed
                };
                if (npc == who || self.npcs.get(npc).is_ok_and(is_in_touch))
                    && let Ok(mut known) = self.disguises.get_mut(npc)
                {
                    known.entry(actor, role).is_blown = true;
                }
            }
        }
        // A mere suspicion is for the Commander to act on, and is not passed to the whole squad.
        if contact.alarm == AlertLevel::Suspicious && contact.source != Source::Hint {
            return;
        }
        for member in members.iter().flat_map(|members| members.iter()) {
            if let Ok((condition, radio)) = self.npcs.get(member)
                && condition.can_act()
                && !radio.jammed
                && let Ok((mut contacts, _)) = self.contacts.get_mut(member)
            {
                if contacts.all().is_empty() {
                    self.due.wake(member);
                }
                contacts.learn(contact.reported(), &self.axes, &self.clock);
                if matches!(contact.subject, Subject::Body(_)) && contact.alarm > AlertLevel::Calm {
                    self.alarms.make_wary(member, contact.position);
                }
                self.alarms
                    .raise(member, contact.alarm, Reason::SquadAlerted);
            }
        }
    }

    /// Gives an NPC a contact face to face. It is news to that NPC, who calls it in as its own.
    pub fn hand_over(&mut self, npc: Entity, mut contact: Contact) {
        let lasted = contact.expires.0.saturating_sub(contact.tick.0);
        contact.tick = self.clock.tick();
        contact.expires = Tick(contact.tick.0.saturating_add(lasted));
        contact.witness = self.ids.get(npc).ok().copied();
        if let Ok((_, mut radio)) = self.npcs.get_mut(npc) {
            radio.queue_report(contact.subject);
        }
        if matches!(contact.subject, Subject::Body(_)) {
            self.alarms.make_wary(npc, contact.position);
        }
        self.tell(npc, &contact);
    }

    /// The contacts of an NPC, a Commander or a Director.
    pub fn known_to(&self, who: Entity) -> &[Contact] {
        self.contacts
            .get(who)
            .map_or(&[], |(contacts, _)| contacts.all())
    }

    /// How many a contact that is given to `who` reaches, but for its bases.
    pub fn audience(&self, who: Entity) -> usize {
        let (members, _) = self.squads.get(who).unwrap_or_default();
        members.map_or(1, |members| members.len() + 1)
    }

    pub fn forget(&mut self, who: Entity, subject: Subject) {
        if let Ok((mut contacts, _)) = self.contacts.get_mut(who) {
            contacts.forget(subject);
        }
        if let (Subject::Actor(actor), Ok(mut known)) = (subject, self.disguises.get_mut(who)) {
            known.forget(actor);
        }
    }

    pub fn announce(&mut self) {
        self.alarms.announce();
    }

    /// A squad's base, and every base that is linked to it, by breadth-first search.
    fn bases(&self, base: Option<&SquadOf>) -> SmallVec<[Entity; 4]> {
        let mut bases = SmallVec::<[_; 4]>::from_iter(base.map(|base| base.0));
        let mut next = 0;
        while let Some(&base) = bases.get(next) {
            let (up, down) = self.links.get(base).unwrap_or_default();
            let down = down.into_iter().flat_map(|links| links.iter());
            for linked in down.chain(up.map(|link| link.0)) {
                if !bases.contains(&linked) {
                    bases.push(linked);
                }
            }
            next += 1;
        }
        // Drop anything else that is linked, so that a miswired link to an NPC cannot leak contacts to it.
        bases.retain(|base| self.squads.contains(*base));
        bases
    }

    fn clear(&mut self, squad: Entity, empty: AllClear) {
        let (members, base) = self.squads.get(squad).unwrap_or_default();
        let members = members.into_iter().flat_map(|members| members.iter());
        let told = members.filter(|&npc| self.npcs.get(npc).is_ok_and(|(_, radio)| !radio.jammed));
        for owner in told.chain([squad]).chain(self.bases(base)) {
            if let Ok((mut contacts, _)) = self.contacts.get_mut(owner) {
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
