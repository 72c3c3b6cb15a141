//! A big-brain `Thinker` as a Commander or a Director.
//!
//! big-brain's last release is for Bevy 0.15, so this feature compiles that version too, and is off by
//! default. Each Thinker runs in a private 0.15 world that holds only its view. It starts afresh after a load.
//!
//! ```
//! use bevy_ai_director::{
//!     commander::{CommanderView, Tactic},
//!     prelude::*,
//!     thinker::{Thinking, action, big_brain::prelude::*, scorer},
//! };
//!
//! let is_alone = scorer(|view: &CommanderView| f32::from(view.members.len() == 1));
//! let fall_back = action(|_: &CommanderView, draft| {
//!     draft.guidance = Tactic::FallBack.into();
//!     ActionState::Success
//! });
//! let thinker = Thinker::build().picker(FirstToScore::new(0.5)).when(is_alone, fall_back);
//! let commander = Commander::new(Thinking::commander(thinker));
//! ```

mod closures;
mod resources;
mod world;

use std::collections::BTreeMap;

pub use bevy015;
pub use big_brain;
use big_brain::thinker::ThinkerBuilder;

pub use closures::{action, scorer};
pub use resources::{Draft, Seen};

use crate::commander::{
    CommanderPlan, CommanderPolicy, CommanderView, Guidance, HeuristicCommander,
};
use crate::director::{DirectorPlan, DirectorPolicy, DirectorView, HeuristicDirector};
use crate::orders::Order;
use crate::sim::StableId;
use world::ThinkerWorld;

mod sealed {
    pub trait Sealed: Clone + Send + Sync + 'static {
        type Heuristic: Default + Send + Sync;
    }
}

/// [`CommanderView`] or [`DirectorView`].
pub trait View: sealed::Sealed {
    /// What a Thinker's actions fill in.
    type Draft: Default + PartialEq + Send + Sync + 'static;
}

impl sealed::Sealed for CommanderView {
    type Heuristic = HeuristicCommander;
}

impl View for CommanderView {
    type Draft = CommanderDraft;
}

impl sealed::Sealed for DirectorView {
    type Heuristic = HeuristicDirector;
}

impl View for DirectorView {
    type Draft = DirectorPlan;
}

/// What a Thinker decides for a squad.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CommanderDraft {
    /// Choices that the heuristic turns into orders.
    pub guidance: Guidance,
    /// Orders for individual NPCs, which override the heuristic's.
    pub orders: BTreeMap<StableId, Order>,
}

/// A policy that runs a Thinker. If the Thinker leaves the draft empty, the heuristic decides.
pub struct Thinking<V: View> {
    world: ThinkerWorld<V>,
    heuristic: V::Heuristic,
}

impl Thinking<CommanderView> {
    /// For `Commander::new`.
    pub fn commander(thinker: ThinkerBuilder) -> Self {
        Self {
            world: ThinkerWorld::new(thinker),
            heuristic: Default::default(),
        }
    }
}

impl Thinking<DirectorView> {
    /// For `Director::new`.
    pub fn director(thinker: ThinkerBuilder) -> Self {
        Self {
            world: ThinkerWorld::new(thinker),
            heuristic: Default::default(),
        }
    }
}

impl<V: View> Thinking<V> {
    /// Adds system-based scorers and actions to the private app's `Update`. They read [`Seen`] and
    /// write [`Draft`]. big-brain's derive macros name `::bevy`, so implement its builder traits by hand.
    pub fn with_systems(
        mut self,
        add: impl Fn(&mut bevy015::app::App) + Send + Sync + 'static,
    ) -> Self {
        self.world.extend(add);
        self
    }
}

impl<V: View> std::fmt::Debug for Thinking<V> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Thinking").finish_non_exhaustive()
    }
}

/// Only the heuristic's state is saved.
macro_rules! saving {
    () => {
        fn save(&self) -> Vec<u8> {
            self.heuristic.save()
        }

        fn load(&mut self, state: &[u8]) -> bevy::prelude::Result {
            self.heuristic.load(state)
        }

        fn reset(&mut self) {
            self.heuristic.reset();
            self.world.reset();
        }
    };
}

impl CommanderPolicy for Thinking<CommanderView> {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let draft = self.world.think(view).unwrap_or_default();
        let mut plan = self.heuristic.guided(view, draft.guidance);
        plan.orders.extend(draft.orders);
        plan
    }

    saving!();
}

impl DirectorPolicy for Thinking<DirectorView> {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        self.world
            .think(view)
            .unwrap_or_else(|| self.heuristic.decide(view))
    }

    saving!();
}
