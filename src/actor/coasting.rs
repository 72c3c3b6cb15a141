//! Coasting: in a crowd, an NPC skips its thinking on most ticks and only steers, until something wakes it.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Condition;
use crate::sim::EvenDisabled;

/// Whether an NPC only steers on this tick. It is a separate component, so that systems can skip a coasting NPC
/// without loading its large components.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(crate) struct Coasting(pub bool);

/// A fast pre-filter for NPCs that are not [`Coasting`]. After a load it matches all, so test `Coasting` too.
pub(crate) type NeedsUpdate = Changed<Coasting>;

impl Coasting {
    /// Sets it for the next tick. Only waking marks it as changed, which is what [`NeedsUpdate`] tests.
    #[inline]
    pub fn set(this: &mut Mut<Self>, coasts: bool) {
        match coasts {
            true => this.bypass_change_detection().0 = true,
            false => this.0 = false,
        }
    }
}

/// An NPC that is stunned or downed must be updated at once.
pub(crate) fn wake_incapacitated(mut npcs: Query<(&Condition, &mut Coasting), Changed<Condition>>) {
    let unable = npcs.iter_mut().filter(|(state, _)| !state.can_act());
    unable.for_each(|(_, mut coasting)| coasting.0 = false);
}

/// Wakes a re-enabled NPC, because change detection missed whatever changed while it was disabled.
pub(crate) fn wake_on_enable(
    enabled: On<Remove, Disabled>,
    mut npcs: Query<(&mut Coasting, &mut Condition), EvenDisabled>,
) {
    if let Ok((mut coasting, mut condition)) = npcs.get_mut(enabled.entity) {
        coasting.set_changed();
        condition.set_changed();
    }
}
