//! A snapshot for the timeline: the position, beliefs and current order of every base, squad and actor.

use std::ops::Range;

use bevy::ecs::{entity::EntityHashMap, query::QueryData};
use bevy::prelude::*;

use crate::actor::{AlertLevel, Condition, MemberOf, Pose, Protagonist, Reason, SquadOf};
use crate::brain::{Route, Travel};
use crate::commander::{Role, SquadStatus, Tactic};
use crate::director::Director;
use crate::knowledge::Contacts;
use crate::orders::{Duty, Issuer, Mission, ObjectiveKind, OrderKind, Outcome, Task};
use crate::perception::{Source, Subject};
use crate::sim::{Axes, Clock, StableId, Tick};

/// Whether a moment is live or recorded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tense {
    Present,
    Past,
}

pub(crate) struct Moment {
    pub clock: Clock,
    /// Sorted by id, for binary search.
    pub records: Box<[Record]>,
    beliefs: Box<[Belief]>,
}

/// A base, a squad or an actor.
pub(crate) struct Record {
    pub id: StableId,
    pub kind: RecordKind,
    /// An NPC's squad, or a squad's base.
    pub parent: Option<StableId>,
    pub body: Option<Body>,
    pub alert: AlertLevel,
    pub alerted_by: Option<Reason>,
    pub decision: Option<Decision>,
    /// How its last order or objective ended, if it has had none since.
    pub ended: Option<Outcome>,
    beliefs: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RecordKind {
    Base,
    Squad(Tactic),
    Npc(Option<Role>, Travel),
    Protagonist,
    Bystander,
}

#[derive(Clone, Copy)]
pub(super) struct Body {
    pub position: Vec3,
    pub facing: Vec3,
    pub condition: Condition,
}

pub(super) struct Decision {
    pub what: DecisionKind,
    pub target: Option<StableId>,
    pub goal: Option<Vec3>,
    pub reason: Reason,
    pub issuer: Issuer,
    pub since: Tick,
}

#[derive(Clone, Copy)]
pub(super) enum DecisionKind {
    Order(OrderKind),
    Objective(ObjectiveKind),
}

impl DecisionKind {
    pub fn words(self) -> String {
        match self {
            Self::Order(kind) => super::words(kind),
            Self::Objective(kind) => super::words(kind),
        }
    }
}

pub(crate) struct Belief {
    pub subject: Subject,
    pub source: Source,
    pub witness: Option<StableId>,
    pub position: Vec3,
    pub radius: f32,
    pub confidence: f32,
    pub tick: Tick,
}

#[derive(QueryData)]
struct RecordData {
    entity: Entity,
    id: &'static StableId,
    body: Option<(&'static Pose, &'static Condition)>,
    mind: Option<(&'static Contacts, &'static AlertLevel)>,
    npc: Option<NpcData>,
    squad: Option<SquadData>,
    is_base: Has<Director>,
    is_protagonist: Has<Protagonist>,
}

#[derive(QueryData)]
struct NpcData {
    duty: &'static Duty,
    route: &'static Route,
    squad: Option<&'static MemberOf>,
}

#[derive(QueryData)]
struct SquadData {
    mission: &'static Mission,
    status: &'static SquadStatus,
    base: Option<&'static SquadOf>,
}

impl RecordDataItem<'_, '_> {
    fn decision(&self) -> Option<Decision> {
        let order = self.npc.as_ref().and_then(|npc| npc.duty.slot.current());
        let order = order.map(|held| Decision {
            what: DecisionKind::Order(held.what.kind()),
            target: match held.what.task {
                Task::Attack { target, .. }
                | Task::Interact { target }
                | Task::Follow { leader: target, .. } => Some(target),
                _ => None,
            },
            goal: held.what.destination(),
            reason: held.what.reason.clone(),
            issuer: held.issuer,
            since: held.since,
        });
        order.or_else(|| {
            let objective = self.squad.as_ref()?.mission.slot.current();
            objective.map(|held| Decision {
                what: DecisionKind::Objective(held.what.kind),
                target: None,
                goal: Some(held.what.position),
                reason: held.what.reason.clone(),
                issuer: held.issuer,
                since: held.since,
            })
        })
    }

    fn ended(&self) -> Option<Outcome> {
        let order = self.npc.as_ref().and_then(|npc| npc.duty.slot.ended());
        let objective = || Some(self.squad.as_ref()?.mission.slot.ended()?.1);
        order.map(|(_, outcome)| outcome).or_else(objective)
    }
}

impl Moment {
    /// `alerts` holds the reason for each entity's last change of alert level.
    pub fn take(world: &mut World, alerts: &EntityHashMap<Reason>) -> Self {
        let mut all = world.query_filtered::<RecordData, Or<(With<Pose>, With<Contacts>)>>();
        let (axes, mut beliefs) = (world.resource::<Axes>(), Vec::new());
        let records = all.iter(world).map(|data| {
            let first = beliefs.len() as u32;
            let contacts = data.mind.iter().flat_map(|(contacts, _)| contacts.all());
            beliefs.extend(contacts.map(|contact| Belief {
                subject: contact.subject,
                source: contact.source,
                witness: contact.witness,
                position: contact.position,
                radius: contact.radius,
                confidence: contact.confidence,
                tick: contact.tick,
            }));
            let (npc, squad) = (data.npc.as_ref(), data.squad.as_ref());
            let parent = npc.and_then(|npc| Some(npc.squad?.0));
            let parent = parent.or(squad.and_then(|squad| Some(squad.base?.0)));
            let role = parent.and_then(|squad| world.get::<SquadStatus>(squad)?.roles.get(data.id));
            Record {
                id: *data.id,
                kind: match (npc, squad) {
                    (Some(npc), _) => RecordKind::Npc(role.copied(), npc.route.travel()),
                    (_, Some(squad)) => RecordKind::Squad(squad.status.tactic),
                    _ if data.is_base => RecordKind::Base,
                    _ if data.is_protagonist => RecordKind::Protagonist,
                    _ => RecordKind::Bystander,
                },
                parent: parent.and_then(|entity| world.get(entity).copied()),
                body: data.body.and_then(|(pose, &condition)| {
                    (condition != Condition::Absent).then_some(Body {
                        position: pose.position(axes)?,
                        facing: pose.facing(axes),
                        condition,
                    })
                }),
                alert: data.mind.map_or(AlertLevel::Calm, |(_, &alert)| alert),
                alerted_by: alerts.get(&data.entity).cloned(),
                decision: data.decision(),
                ended: data.ended(),
                beliefs: first..beliefs.len() as u32,
            }
        });
        let mut records = Box::from_iter(records);
        records.sort_unstable_by_key(|record| record.id);
        Self {
            clock: *world.resource(),
            records,
            beliefs: beliefs.into(),
        }
    }

    pub fn seconds(&self) -> f32 {
        self.clock.since(Tick(0))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.records) + size_of_val(&*self.beliefs)
    }

    pub fn get(&self, id: StableId) -> Option<&Record> {
        let index = self.records.binary_search_by_key(&id, |record| record.id);
        self.records.get(index.ok()?)
    }

    pub fn position(&self, id: StableId) -> Option<Vec3> {
        Some(self.get(id)?.body?.position)
    }

    /// The true position of a belief's subject at this moment.
    pub fn truth(&self, belief: &Belief) -> Option<Vec3> {
        match belief.subject {
            Subject::Actor(id) | Subject::Body(id) => self.position(id),
            _ => None,
        }
    }

    pub fn beliefs(&self, record: &Record) -> &[Belief] {
        &self.beliefs[record.beliefs.start as usize..record.beliefs.end as usize]
    }
}
