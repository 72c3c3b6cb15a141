//! Contacts that the game gives or takes away.

use std::collections::BTreeSet;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use super::{Contact, KnowledgeTuning, network::Network};
use crate::actor::{ActorIndex, AlertLevel, Disguise};
use crate::perception::recognition::{Guise, Verdict};
use crate::perception::{Source, Subject};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Inbox, Tick, clock::cadence::CROWD};
use crate::space::Tags;

/// Gives a contact to an NPC, a Commander or a Director, as a tripwire or an informer would.
///
/// A Commander passes it on to its squad and its base. Among more than 256 actors, tips to very many at once are
/// spread over about a quarter of a second.
#[derive(Message, MapEntities, Clone, Debug)]
#[non_exhaustive]
pub struct Tip {
    /// Who is told.
    #[entities]
    pub to: Entity,
    /// What it is about.
    pub subject: Subject,
    /// Where that is said to be.
    pub position: Vec3,
    /// The uncertainty of the position, in metres.
    pub radius: f32,
    /// How alarming it is.
    pub alarm: AlertLevel,
    /// Carried into the contact.
    pub tags: Tags,
    /// When it was first read, if it has had to wait.
    pub(crate) read: Option<Tick>,
}

impl Tip {
    /// A tip with an exact position, which raises the recipient to Alert.
    pub fn new(to: Entity, subject: Subject, position: Vec3) -> Self {
        Self {
            to,
            subject,
            position,
            radius: 0.0,
            alarm: AlertLevel::Alert,
            tags: default(),
            read: None,
        }
    }

    /// Sets the uncertainty of the position, in metres.
    pub fn within(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Sets how alarming the tip is.
    pub fn alarming(self, alarm: AlertLevel) -> Self {
        Self { alarm, ..self }
    }

    /// Adds the game's tags.
    pub fn tagged(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }
}

/// Makes one NPC, Commander or Director forget a subject, and any disguise of it that was blown.
#[derive(Message, MapEntities, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Forget {
    /// Who forgets.
    #[entities]
    pub who: Entity,
    /// What is forgotten.
    pub subject: Subject,
}

impl Forget {
    /// Makes `who` forget `subject`.
    pub fn new(who: Entity, subject: Subject) -> Self {
        Self { who, subject }
    }
}

pub(crate) fn apply(
    (mut tips, mut forgotten): (Inbox<Tip>, Inbox<Forget>),
    (axes, clock, tuning): (Res<Axes>, Res<Clock>, Res<Live<KnowledgeTuning>>),
    (mut network, actors): (Network, Res<ActorIndex>),
    disguises: Query<&Disguise>,
) {
    /// In a crowd, a tick tells one NPC in this many. A long queue raises that, so that it cannot grow without limit.
    const BUDGET_DIVISOR: usize = 16;
    let (mut waiting, mut cancelled) = (tips.read(), BTreeSet::new());
    for forget in forgotten.read() {
        network.forget(forget.who, forget.subject);
        cancelled.insert((forget.who, forget.subject));
    }
    waiting.retain(|tip| tip.read.is_none() || !cancelled.contains(&(tip.to, tip.subject)));
    let mut budget = match clock.is_crowded() {
        true => CROWD.max(actors.npcs().max(waiting.len() * 8) / BUDGET_DIVISOR),
        false => usize::MAX,
    };
    for mut tip in waiting {
        let tick = *tip.read.get_or_insert(clock.tick());
        if budget == 0 {
            tips.put_back(tip);
            continue;
        }
        budget = budget.saturating_sub(network.audience(tip.to));
        let at = axes.point(tip.position);
        if !at.is_usable() || !(0.0..f32::INFINITY).contains(&tip.radius) {
            let (position, radius) = (tip.position, tip.radius);
            warn_once!("a tip at {position} with radius {radius} is ignored");
            continue;
        }
        // An alarming tip that names an actor describes it too, or whoever came would walk past it.
        let disguise = match tip.subject {
            Subject::Actor(id) if tip.alarm >= AlertLevel::Alert => actors
                .get(id)
                .and_then(|actor| disguises.get(actor.entity).ok()),
            _ => None,
        };
        let contact = Contact {
            subject: tip.subject,
            source: Source::Hint,
            position: axes.position(at),
            velocity: Vec3::ZERO,
            confidence: 1.0,
            radius: tip.radius,
            alarm: tip.alarm,
            tick,
            expires: clock.after(tuning.hint_memory),
            witness: None,
            condition: None,
            tags: tip.tags.clone(),
            is_recurring: false,
            guise: disguise.map(|it| {
                Guise {
                    role: it.role.clone(),
                    verdict: Verdict::Exposed,
                }
                .into()
            }),
        };
        network.tell(tip.to, &contact);
    }
    network.announce();
}
