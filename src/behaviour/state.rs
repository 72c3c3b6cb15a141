//! Which behaviour an NPC has, where it has got to in it, and the messages that tell the game.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::knowledge::Contact;
use crate::orders::{Failure, OrderId};
use crate::sim::{StableId, Tick};

/// The name of the NPC's behaviour among the [`Behaviours`](crate::behaviour::Behaviours). The default is none.
///
/// An NPC type's `behaviour` sets it, and the game may change it at any time.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(opaque)]
#[reflect(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(from = "String", into = "String")]
pub struct Behaviour(Option<Arc<String>>);

impl Behaviour {
    /// The behaviour with this name.
    pub fn new(name: impl Into<String>) -> Self {
        name.into().into()
    }

    /// Its name, which is empty for none.
    pub fn name(&self) -> &str {
        self.0.as_ref().map_or("", |name| name)
    }
}

impl From<String> for Behaviour {
    fn from(name: String) -> Self {
        Self((!name.is_empty()).then(|| Arc::new(name)))
    }
}

impl From<Behaviour> for String {
    fn from(behaviour: Behaviour) -> Self {
        behaviour.name().to_owned()
    }
}

/// How an NPC with a behaviour carries itself, for animation. The crate writes it, only on change.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[non_exhaustive]
pub enum Composure {
    /// It is in no step that shows fear.
    #[default]
    Calm,
    /// It is in a `Startle` step.
    Startled,
    /// It is in a `Cower` step.
    Cowering,
    /// It is in a `Flee`, an `Escape` or a `Report` step.
    Fleeing,
}

/// A place in a routine or a reaction.
#[derive(Reflect, Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    /// That of the steps that `step` is an index into.
    pub digest: u64,
    pub step: u32,
    /// Seconds that count toward the step's time. They are kept when it is interrupted.
    pub spent: f32,
}

/// What set a reaction off.
#[derive(Reflect, Clone, Debug)]
pub(crate) struct Cause {
    pub position: Vec3,
    pub contact: Option<Contact>,
    /// When the panic began, if that is the cause.
    pub panic: Option<Tick>,
}

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Running {
    pub name: String,
    pub cursor: Cursor,
    pub cause: Cause,
    /// When the panic that it now spreads began, from its `Panic` step on.
    pub panic: Option<Tick>,
}

/// Where an NPC has got to in its [`Behaviour`]. The crate adds it and writes it.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component)]
#[require(Composure)]
pub struct BehaviourState {
    pub(crate) routine: Cursor,
    /// The routine starts its next round no sooner than this.
    pub(crate) next_round: Tick,
    pub(crate) reaction: Option<Running>,
    /// When each reaction last ended, and when it may start again.
    pub(crate) ended: BTreeMap<String, (Tick, Tick)>,
    pub(crate) flags: BTreeSet<String>,
    /// The order of the step that runs. With none, the step has yet to begin or to begin again.
    pub(crate) order: Option<OrderId>,
    /// The game's action that the step announced.
    pub(crate) action: Option<String>,
    /// The objects that it could not use, and when it found that out.
    pub(crate) unusable: BTreeMap<StableId, Tick>,
    /// The last step that failed in this round of the routine or in the latest reaction, and why.
    pub(crate) failure: Option<(String, Failure)>,
    /// What it set out to report, and has yet to tell anyone.
    pub(crate) untold: Option<Cause>,
    /// A panic that it has seen or heard since it last checked its reactions: the danger, and when it began.
    pub(crate) caught: Option<(Vec3, Tick)>,
    /// It catches only a panic that began after this, or two groups would pass one back and forth.
    pub(crate) calmed: Tick,
}

impl BehaviourState {
    /// The name of the reaction that it is in. With `None` it is in its routine, or under other orders.
    pub fn reaction(&self) -> Option<&str> {
        self.reaction.as_ref().map(|running| running.name.as_str())
    }

    /// The contact that set that reaction off, as it was then.
    pub fn cause(&self) -> Option<&Contact> {
        self.reaction.as_ref()?.cause.contact.as_ref()
    }

    /// Whether it is in a panic that others can catch.
    pub fn is_panicking(&self) -> bool {
        (self.reaction.as_ref()).is_some_and(|running| running.panic.is_some())
    }

    /// The action of the `Do` step that it is in.
    pub fn action(&self) -> Option<&str> {
        self.action.as_deref()
    }

    /// The last step that lately failed, and why.
    pub fn failure(&self) -> Option<(&str, Failure)> {
        let (step, why) = self.failure.as_ref()?;
        Some((step, *why))
    }

    /// Whether a `Set` step has set this flag, and no `Clear` step has cleared it.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.contains(flag)
    }
}

/// How far an action or the use of an object has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActionPhase {
    /// It has begun, or begun again.
    Began,
    /// It has run its course.
    Done,
    /// It has stopped short.
    Interrupted,
}

/// An NPC began or ended one of the game's named actions, in a `Do` step.
///
/// The step ends when its time is up, or sooner on [`Orders::complete_interaction`](crate::orders::Orders).
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Acting {
    /// Who acts.
    pub npc: Entity,
    /// The name in the file.
    pub action: String,
    /// Whether it begins or ends.
    pub phase: ActionPhase,
}

/// A witness has told a guard what it knows, in a `Report` step.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reported {
    /// Who told.
    pub witness: Entity,
    /// Who was told.
    pub guard: Entity,
}
