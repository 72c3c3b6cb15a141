//! Calls from an NPC to its Commander, and from there to the squad and the base.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Alarms, Contact, Contacts, KnowledgeTuning, Losses, contacts::AllClear};
use crate::actor::{
    AlertLevel, Awake, Census, Coasting, Condition, LinkOf, Links, MemberOf, Members, Pose, Reason,
    SquadOf,
};
use crate::perception::{Source, Subject};
use crate::sim::{
    Axes, Clock, Few, Hierarchy, Live, Shared, StableId, Tick, few,
    queue::{Waiting, put_off},
    settings,
    spread::{self, Finds},
};

settings! {
    /// Cuts off the NPCs around this entity's transform: they neither report nor are told anything,
    /// and drop off their Commander's roster until they leave.
    #[derive(Component)]
    #[reflect(Component)]
    #[require(Transform)]
    pub struct Jammer {
        /// How far it reaches, in metres.
        radius: f32 = 10.0, [0, 100_000, "m"];
    }
}

impl Jammer {
    /// A jammer that reaches `radius` metres.
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }
}

/// An NPC's line to its Commander. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
pub struct Radio {
    /// `None` while it has nothing to say.
    pub(crate) call: Option<Shared<Call>>,
    pub(crate) jammed: bool,
}

/// What an NPC has yet to tell its Commander.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub(crate) struct Call {
    #[serde(with = "few")]
    pub unreported: Few<Subject>,
    pub all_clear: Option<Shared<AllClear>>,
    /// `None` until it gets to speak.
    pub ends: Option<Tick>,
}

impl Radio {
    /// When the call that it is making will be through. Stop it before then and nobody learns.
    pub fn call_ends(&self) -> Option<Tick> {
        self.call.as_ref()?.ends
    }

    /// Whether it is within reach of a [`Jammer`].
    pub fn is_jammed(&self) -> bool {
        self.jammed
    }

    pub(super) fn note(&mut self, subject: Subject) {
        // An NPC with nobody to call would otherwise collect every subject of its life.
        const MOST: usize = 16;
        let call = self.call.get_or_insert_default();
        if !call.unreported.contains(&subject) {
            if call.unreported.len() == MOST {
                call.unreported.remove(0);
            }
            call.unreported.push(subject);
        }
    }

    pub(super) fn start_call_again(&mut self) {
        self.end_call_at(None);
    }

    fn end_call_at(&mut self, tick: Option<Tick>) {
        if let Some(call) = &mut self.call {
            call.ends = tick;
        }
    }

    /// Clears the NPC's contacts around a place where it found nobody, and calls that in.
    pub(crate) fn found_nobody(
        &mut self,
        contacts: &mut Contacts,
        (position, radius): (Vec3, f32),
        since: Tick,
        axes: &Axes,
    ) {
        let empty = AllClear {
            position,
            radius,
            tick: since,
        };
        contacts.clear(empty, axes);
        self.call.get_or_insert_default().all_clear = Some(empty.into());
    }
}

pub(super) fn jam(
    jammers: Query<(Entity, &Jammer)>,
    transforms: Hierarchy,
    mut radios: Query<(&Pose, &mut Radio, &Coasting), Awake>,
    axes: Res<Axes>,
) {
    let areas = jammers.iter().filter_map(|(entity, jammer)| {
        let placed = transforms.placement(entity)?;
        Some((axes.point(placed.translation()), jammer.radius))
    });
    let areas: Vec<_> = areas.collect();
    spread::skim(&mut radios, |(pose, mut radio, coasting)| {
        if coasting.0 {
            return;
        }
        let inside = |at| {
            areas
                .iter()
                .any(|(middle, radius)| middle.distance(at) < *radius)
        };
        let jammed = !areas.is_empty() && pose.at.is_some_and(inside);
        if radio.jammed != jammed {
            radio.jammed = jammed;
        }
    });
}

pub(super) enum Report {
    Contact(Contact),
    AllClear(AllClear),
}

type Caller<'a> = (
    Entity,
    &'a StableId,
    &'a Condition,
    &'a mut Radio,
    Option<&'a MemberOf>,
    (&'a Coasting, &'a Pose),
);

/// Everyone that news can reach.
#[derive(SystemParam)]
pub(super) struct Network<'w, 's> {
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

/// What a call takes, against deciding for one NPC.
const CALL: usize = 2;

/// Ends the calls that are through, and gives what each says to whom.
pub(super) fn call(
    mut npcs: Query<Caller, Awake>,
    (minds, squads): (Query<&Contacts>, Query<(), With<Losses>>),
    (census, axes, clock): (Res<Census>, Res<Axes>, Res<Clock>),
    tuning: Res<Live<KnowledgeTuning>>,
) -> Vec<(Entity, Report)> {
    let through = Finds::default();
    spread::skim(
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
                through.push(Waiting {
                    mind: (npc, squad.0),
                    id,
                    since: ends,
                    work: CALL,
                });
            }
        },
    );
    let mut through = through.sorted(|call| (call.since, call.id));
    put_off(&mut through, census.npcs());
    through.sort_unstable_by_key(|call| call.id);
    let mut reports = Vec::new();
    for Waiting {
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

pub(super) fn deliver(In(reports): In<Vec<(Entity, Report)>>, mut network: Network) {
    for (squad, report) in reports {
        match report {
            Report::Contact(contact) => network.tell(squad, &contact),
            Report::AllClear(empty) => network.clear(squad, empty),
        }
    }
    network.announce();
}
