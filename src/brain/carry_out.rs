//! The contract between an order and the code that carries it out.

use std::{fmt, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Approach, Attacks, BrainTuning, Locomotion, Swing, approach::Quirks, reach::Reach, tokens::Turn,
};
use crate::actor::{Figure, Vitals};
use crate::knowledge::{Contact, Contacts};
use crate::orders::{Failure, Gait, Order, OrderKind, Outcome};
use crate::pacing::{Directive, Knobs};
use crate::perception::{Awareness, Subject};
use crate::sim::{Axes, Clock, StableId, Tick};
use crate::space::Layout;

/// Carries out one kind of order, a tick at a time. Put one in an NPC's [`Ways`].
///
/// It keeps no state of its own, so that one serves every NPC of a type and saves need no help from
/// it: what it must remember goes in the [`Notes`]. A closure with the same signature is one too.
pub trait CarryOut: Send + Sync + 'static {
    /// Says what to do on this tick. [`BrainView::as_usual`] gives what the crate would do.
    fn step(&self, view: &BrainView, notes: &mut Notes) -> Progress;
}

impl<F: Fn(&BrainView, &mut Notes) -> Progress + Send + Sync + 'static> CarryOut for F {
    fn step(&self, view: &BrainView, notes: &mut Notes) -> Progress {
        self(view, notes)
    }
}

/// An NPC's own ways of carrying out orders. Any other kind is carried out as usual.
///
/// Clones share their storage, so make one per NPC type.
#[derive(Component, Clone, Default)]
pub struct Ways(Option<Arc<[Way]>>);

type Way = (OrderKind, Arc<dyn CarryOut>);

impl Ways {
    /// Replaces how one kind of order is carried out.
    pub fn with(self, kind: OrderKind, way: impl CarryOut) -> Self {
        let new: (_, Arc<dyn CarryOut>) = (kind, Arc::new(way));
        let others = self.all().iter().filter(|(other, _)| *other != kind);
        Self(Some(others.cloned().chain([new]).collect()))
    }

    pub(super) fn of(&self, kind: OrderKind) -> Option<&dyn CarryOut> {
        let own = self.all().iter().find(|(other, _)| *other == kind);
        own.map(|(_, way)| &**way)
    }

    fn all(&self) -> &[Way] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl fmt::Debug for Ways {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list()
            .entries(self.all().iter().map(|way| way.0))
            .finish()
    }
}

/// Everything that a brain knows. No enemy's true position is in it.
#[non_exhaustive]
pub struct BrainView<'a> {
    /// The NPC.
    pub id: StableId,
    /// Where its feet are.
    pub position: Vec3,
    /// The way it faces, as a unit vector.
    pub facing: Vec3,
    /// Its order. It has already passed the order's `via` positions.
    pub order: &'a Order,
    /// The target of an Interact order or the leader of a Follow order, if that is there: its
    /// position, and the way it faces.
    pub landmark: Option<(Vec3, Vec3)>,
    /// How going to the last intent's destination is getting on.
    pub travel: Travel,
    /// Whether its path ends short of that destination, as no way leads there.
    pub falls_short: bool,
    /// What it believes.
    pub contacts: &'a Contacts,
    /// Who it has in sight.
    pub awareness: &'a Awareness,
    /// Its health.
    pub vitals: &'a Vitals,
    /// Its size.
    pub figure: &'a Figure,
    /// Its speeds.
    pub locomotion: &'a Locomotion,
    /// How it closes with an enemy.
    pub approach: &'a Approach,
    /// Its attacks.
    pub attacks: &'a Attacks,
    /// The attack that it is in the middle of.
    pub swing: Option<Swing>,
    /// The knobs in force.
    pub knobs: &'a Knobs,
    /// The answer to the player's strategy.
    pub directive: Directive,
    /// The tuning in force.
    pub tuning: &'a BrainTuning,
    /// The level.
    pub layout: &'a Layout,
    /// The time.
    pub clock: &'a Clock,
    /// Seconds from one step of an order to the next, while nothing hurries it.
    pub(super) elapsed: f32,
    /// Its senses' own, in metres.
    pub(super) sight_range: f32,
    pub(super) quirks: Quirks,
    pub(super) turn: Turn,
}

impl BrainView<'_> {
    /// What the crate would do on this tick. It uses the notes too.
    pub fn as_usual(&self, notes: &mut Notes) -> Progress {
        super::tasks::step(self, notes)
    }

    /// Where it believes an enemy to be, if it has a contact for it.
    pub fn whereabouts(&self, enemy: StableId) -> Option<Vec3> {
        let contact = self.contacts.about(Subject::Actor(enemy))?;
        Some(expected_position(contact, self.clock))
    }

    /// Metres from the NPC to a position.
    pub fn distance_to(&self, position: Vec3) -> f32 {
        self.layout.axes.distance(self.position, position)
    }

    /// The intent to go to a position in the way that its order says.
    pub(super) fn going_to(&self, to: Vec3, within: f32) -> Intent {
        let intent = Intent::go(to, within, self.order.gait);
        if self.order.or_closest {
            intent.or_closest()
        } else {
            intent
        }
    }

    pub(super) fn reach(&self) -> Reach<'_> {
        Reach {
            position: self.position,
            figure: self.figure,
            locomotion: self.locomotion,
            attacks: self.attacks,
            layout: self.layout,
        }
    }
}

/// What a brain remembers about its order. It starts blank with each new one.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Notes {
    /// How far it has got, such as the stop of a patrol.
    pub stage: u32,
    /// How often something has happened, such as a failure.
    pub count: u32,
    /// How much of something it has done, such as the angle that it has flanked.
    pub amount: f32,
    /// When something began, such as a pause.
    pub since: Option<Tick>,
    /// A position or a direction that it chose.
    pub spot: Option<Vec3>,
}

/// The result of one step of an order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// The order goes on.
    Going(Intent),
    /// The order is over.
    Ended(Outcome),
}

impl Progress {
    /// The order is done.
    pub const DONE: Self = Self::Ended(Outcome::Done);

    /// The order has failed.
    pub fn failed(why: Failure) -> Self {
        Self::Ended(Outcome::Failed(why))
    }
}

impl From<Intent> for Progress {
    fn from(intent: Intent) -> Self {
        Self::Going(intent)
    }
}

/// What an NPC wants on one tick. The default is to stand still.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Intent {
    /// Where to go. The brain finds the path, and keeps it while this stays about the same.
    pub go: Option<Destination>,
    /// A position to face. With `None` it faces the way it goes.
    pub face: Option<Vec3>,
    /// An enemy to attack, once that is in sight and in range.
    pub attack: Option<StableId>,
    /// The only one of its attacks to use, by index. With `None` it is the first that fits.
    pub using: Option<u32>,
    /// What to announce `Interacting` with, once per order.
    pub interact: Option<StableId>,
}

impl Intent {
    /// Go to a position, and get within `within` metres of it.
    pub fn go(to: Vec3, within: f32, gait: Gait) -> Self {
        Self {
            go: Some(Destination {
                to,
                within,
                gait,
                pace: 1.0,
                veer: 0.0,
                or_closest: false,
            }),
            ..default()
        }
    }

    pub(super) fn is_usable(&self, axes: &Axes) -> bool {
        let mut positions = self.go.map(|go| go.to).into_iter().chain(self.face);
        positions.all(|at| axes.point(at).is_usable())
            && self
                .go
                .is_none_or(|go| go.veer.is_finite() && (0.0..=100.0).contains(&go.pace))
    }

    /// Goes as near to its destination as it can, if no way leads there.
    pub fn or_closest(self) -> Self {
        let go = self.go.map(|go| Destination {
            or_closest: true,
            ..go
        });
        Self { go, ..self }
    }

    /// Faces a position.
    pub fn facing(self, position: Vec3) -> Self {
        let face = Some(position);
        Self { face, ..self }
    }

    /// Attacks an enemy.
    pub fn attacking(self, target: StableId) -> Self {
        let attack = Some(target);
        Self { attack, ..self }
    }
}

/// Where an [`Intent`] leads.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Destination {
    /// The goal.
    pub to: Vec3,
    /// How near is near enough, in metres.
    pub within: f32,
    /// How fast to go.
    pub gait: Gait,
    /// Multiplies that gait's speed.
    pub pace: f32,
    /// The angle to head off the straight line by, in radians, where there is room.
    pub veer: f32,
    /// Whether to go as near as it can if no way leads there, and not be blocked.
    pub or_closest: bool,
}

/// How going somewhere is getting on.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Travel {
    /// It has no destination.
    #[default]
    Idle,
    /// It is waiting for its first path.
    Planning,
    /// It is on its way.
    Going,
    /// It is at a door or on a link, and waits for the game.
    Crossing,
    /// It is there, or as near as walls and friends allow. It goes on when they no longer stand in its way.
    Arrived,
    /// It cannot get there. It tries again when the destination or the level changes, and if it was stuck, now and then.
    Blocked(Failure),
}

/// Where a contact will have got to since the last look, which is too short a time to change course.
pub(super) fn expected_position(contact: &Contact, clock: &Clock) -> Vec3 {
    const LONGEST_GUESS: f32 = 0.2;
    contact.position + contact.velocity * clock.since(contact.tick).min(LONGEST_GUESS)
}
