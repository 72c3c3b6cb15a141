//! Who thinks on this tick. In a crowd an NPC coasts on most ticks, and only steers, until it is due or is woken.

use bevy::ecs::{
    entity::EntityIndexSet,
    entity_disabling::Disabled,
    query::{IterQueryData, QueryFilter},
};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Condition;
use crate::sim::{EvenDisabled, parallel};

/// When an NPC in a crowd thinks next. It is one byte, so that a scan for who is due reads little.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
pub(crate) enum ThinkRate {
    #[default]
    EveryTick,
    /// At the think interval, whatever its detail, because it has a timer running.
    Regular,
    /// At the think interval, which each level of detail doubles.
    ByDetail,
    /// It is at rest and knows of nothing. It thinks at the slowest rate, and neither steers nor moves.
    Asleep,
    /// Like `Asleep`, for one that is not on its feet.
    Down,
}

impl ThinkRate {
    #[inline]
    pub fn is_dormant(self) -> bool {
        matches!(self, Self::Asleep | Self::Down)
    }

    /// Whether this rate still holds in a condition. It compares values, because a load marks everything as changed.
    pub(super) fn suits(self, condition: Condition) -> bool {
        match self {
            Self::EveryTick => true,
            Self::Down => !condition.is_standing(),
            _ => condition.can_act(),
        }
    }
}

/// The filter of a query that is given to a [`DueList`].
pub(crate) type Thinks = With<ThinkRate>;

/// The NPCs that think on this tick, in no particular order. It is made anew on each tick.
#[derive(Resource, Default)]
pub(crate) struct DueList {
    /// If not, everyone thinks, and the lists are empty.
    is_crowded: bool,
    all: EntityIndexSet,
    /// Those that were woken, or whose rate is `EveryTick` or `Regular`. No other has a timer or a rare state.
    busy: EntityIndexSet,
}

impl DueList {
    pub fn begin(&mut self, is_crowded: bool) {
        self.is_crowded = is_crowded;
        self.all.clear();
        self.busy.clear();
    }

    /// Makes an NPC think on this tick, in the passes that are still to come.
    #[inline]
    pub fn wake(&mut self, npc: Entity) {
        if self.is_crowded && self.busy.insert(npc) {
            self.all.insert(npc);
        }
    }

    /// Adds an NPC that is due only because time has passed.
    #[inline]
    pub fn add_routine(&mut self, npc: Entity) {
        self.all.insert(npc);
    }

    #[inline]
    pub fn contains(&self, npc: Entity) -> bool {
        !self.is_crowded || self.all.contains(&npc)
    }

    /// [`Self::for_each`] for a pass that concerns only timers and rare states, such as a dodge or a crossing.
    #[inline]
    pub fn for_each_busy<'s, D: IterQueryData, F: QueryFilter>(
        &self,
        npcs: &mut Query<'_, 's, D, F>,
        mut work: impl FnMut(D::Item<'_, 's>),
    ) {
        match self.is_crowded {
            true => npcs.iter_many_unique_mut(&self.busy).for_each(&mut work),
            false => npcs.iter_mut().for_each(&mut work),
        }
    }

    /// Does something light for each NPC, on this thread.
    #[inline]
    pub fn for_each<'s, D: IterQueryData, F: QueryFilter>(
        &self,
        npcs: &mut Query<'_, 's, D, F>,
        mut work: impl FnMut(D::Item<'_, 's>),
    ) {
        match self.is_crowded {
            true => npcs.iter_many_unique_mut(&self.all).for_each(&mut work),
            false => npcs.iter_mut().for_each(&mut work),
        }
    }

    /// Does something heavy for each NPC, on the task pool if there are enough of them.
    #[inline]
    pub fn par_for_each<'w, 's, D: IterQueryData<Item<'w, 's>: Send>, F: QueryFilter>(
        &self,
        npcs: &'w mut Query<'_, 's, D, F>,
        work: impl Fn(D::Item<'w, 's>) + Send + Sync,
    ) {
        match self.is_crowded {
            true => parallel::for_each_listed(&self.all, npcs, &work),
            false => npcs.iter_mut().for_each(&work),
        }
    }
}

/// Wakes a re-enabled NPC, because change detection missed whatever changed while it was disabled.
pub(crate) fn wake_on_enable(
    enabled: On<Remove, Disabled>,
    mut npcs: Query<(&mut ThinkRate, &mut Condition), EvenDisabled>,
) {
    if let Ok((mut rate, mut condition)) = npcs.get_mut(enabled.entity) {
        *rate = ThinkRate::EveryTick;
        condition.set_changed();
    }
}
