//! Where everyone was at one time, what they believed, and what they had been told to do.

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

/// Whether a moment is the world as it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tense {
    Present,
    Past,
}

pub(crate) struct Moment {
    pub clock: Clock,
    /// In the order of their ids.
    pub parties: Box<[Party]>,
    beliefs: Box<[Belief]>,
}

/// A base, a squad or an actor.
pub(crate) struct Party {
    pub id: StableId,
    pub rank: Rank,
    /// Its squad or its base.
    pub above: Option<StableId>,
    pub body: Option<Body>,
    pub alert: AlertLevel,
    pub alerted_by: Option<Reason>,
    pub decision: Option<Decision>,
    /// How its last order or objective ended, if it has had none since.
    pub ended: Option<Outcome>,
    beliefs: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rank {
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
    pub what: Directed,
    pub target: Option<StableId>,
    pub goal: Option<Vec3>,
    pub reason: Reason,
    pub issuer: Issuer,
    pub since: Tick,
}

#[derive(Clone, Copy)]
pub(super) enum Directed {
    Order(OrderKind),
    Objective(ObjectiveKind),
}

impl Directed {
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
pub(super) struct Parts {
    entity: Entity,
    id: &'static StableId,
    body: Option<(&'static Pose, &'static Condition)>,
    mind: Option<(&'static Contacts, &'static AlertLevel)>,
    npc: Option<(&'static Duty, &'static Route, Option<&'static MemberOf>)>,
    squad: Option<(
        &'static Mission,
        &'static SquadStatus,
        Option<&'static SquadOf>,
    )>,
    marks: (Has<Director>, Has<Protagonist>),
}

impl PartsItem<'_, '_> {
    fn decision(&self) -> Option<Decision> {
        let order = self
            .npc
            .and_then(|it| it.0.slot.current())
            .map(|held| Decision {
                what: Directed::Order(held.what.kind()),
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
            self.squad?.0.slot.current().map(|held| Decision {
                what: Directed::Objective(held.what.kind),
                target: None,
                goal: Some(held.what.position),
                reason: held.what.reason.clone(),
                issuer: held.issuer,
                since: held.since,
            })
        })
    }

    fn ended(&self) -> Option<Outcome> {
        let order = self.npc.and_then(|it| Some(it.0.slot.ended()?.1));
        order.or_else(|| Some(self.squad?.0.slot.ended()?.1))
    }
}

impl Moment {
    /// `alerts` has the reason for each mind's last change of alert level.
    pub fn take(world: &mut World, alerts: &EntityHashMap<Reason>) -> Self {
        let mut all = world.query_filtered::<Parts, Or<(With<Pose>, With<Contacts>)>>();
        let (axes, mut beliefs) = (world.resource::<Axes>(), Vec::new());
        let parties = all.iter(world).map(|it| {
            let first = beliefs.len() as u32;
            beliefs.extend(it.mind.iter().flat_map(|it| it.0.all()).map(|it| Belief {
                subject: it.subject,
                source: it.source,
                witness: it.witness,
                position: it.position,
                radius: it.radius,
                confidence: it.confidence,
                tick: it.tick,
            }));
            let above = it
                .npc
                .and_then(|it| Some(it.2?.0))
                .or(it.squad.and_then(|it| Some(it.2?.0)));
            let role =
                above.and_then(|squad| world.get::<SquadStatus>(squad)?.roles.get(it.id).copied());
            Party {
                id: *it.id,
                rank: match (it.npc, it.squad, it.marks) {
                    (Some((_, route, _)), ..) => Rank::Npc(role, route.travel()),
                    (_, Some((_, status, _)), _) => Rank::Squad(status.tactic),
                    (.., (true, _)) => Rank::Base,
                    (.., (_, true)) => Rank::Protagonist,
                    _ => Rank::Bystander,
                },
                above: above.and_then(|it| world.get(it).copied()),
                body: it.body.and_then(|(pose, &condition)| {
                    let position = pose
                        .position(axes)
                        .filter(|_| condition != Condition::Absent)?;
                    Some(Body {
                        position,
                        facing: pose.facing(axes),
                        condition,
                    })
                }),
                alert: it.mind.map_or(AlertLevel::Calm, |it| *it.1),
                alerted_by: alerts.get(&it.entity).cloned(),
                decision: it.decision(),
                ended: it.ended(),
                beliefs: first..beliefs.len() as u32,
            }
        });
        let mut parties = Box::from_iter(parties);
        parties.sort_unstable_by_key(|it| it.id);
        Self {
            clock: *world.resource(),
            parties,
            beliefs: beliefs.into(),
        }
    }

    pub fn seconds(&self) -> f32 {
        self.clock.since(Tick(0))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.parties) + size_of_val(&*self.beliefs)
    }

    pub fn get(&self, id: StableId) -> Option<&Party> {
        self.parties
            .binary_search_by_key(&id, |it| it.id)
            .ok()
            .map(|index| &self.parties[index])
    }

    pub fn position(&self, id: StableId) -> Option<Vec3> {
        Some(self.get(id)?.body?.position)
    }

    /// Where the thing that a belief is about really was.
    pub fn truth(&self, belief: &Belief) -> Option<Vec3> {
        match belief.subject {
            Subject::Actor(id) | Subject::Body(id) => self.position(id),
            _ => None,
        }
    }

    pub fn beliefs(&self, party: &Party) -> &[Belief] {
        &self.beliefs[party.beliefs.start as usize..party.beliefs.end as usize]
    }
}
