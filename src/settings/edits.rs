//! A quick test of whether any component of a type has changed, which spares a pass over them all.

use bevy::ecs::{entity_disabling::Disabled, query::ArchetypeFilter, system::SystemParam};
use bevy::prelude::*;

/// Scans the change ticks of whole tables with vector instructions, which a `Changed` filter cannot.
#[derive(SystemParam)]
pub(crate) struct Edits<'w, 's, C: Component, F: ArchetypeFilter + 'static = ()> {
    /// Naming `Disabled` lets disabled entities in.
    all: Query<'w, 's, (Ref<'static, C>, Has<Disabled>), F>,
}

impl<C: Component, F: ArchetypeFilter> Edits<'_, '_, C, F> {
    /// Whether any `C` may have been added or changed since the system last ran.
    pub fn any(&self) -> bool {
        let Ok(mut tables) = self.all.contiguous_iter() else {
            return true;
        };
        tables.any(|(table, _)| {
            let now = table.this_run_tick().get();
            let since = now.wrapping_sub(table.last_run_tick().get());
            let ticks = table.changed_ticks_slice().iter();
            ticks.fold(false, |any, tick| {
                any | (now.wrapping_sub(tick.get()) < since)
            })
        })
    }
}
