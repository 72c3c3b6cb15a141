//! Custom order behaviour: a hook for a game to replace how one kind of order is carried out.

use std::{fmt, sync::Arc};

use bevy::prelude::*;

use super::view::BrainView;
use crate::brain::{Notes, Progress};
use crate::orders::OrderKind;

/// Carries out one kind of order, a tick at a time. Put one in an NPC's [`Ways`].
///
/// It keeps no state of its own, so one instance serves every NPC of a type and needs no save support. Per-NPC
/// state goes in the [`Notes`]. A closure with the same signature also implements this trait.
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

    pub(crate) fn of(&self, kind: OrderKind) -> Option<&dyn CarryOut> {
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
            .entries(self.all().iter().map(|(kind, _)| kind))
            .finish()
    }
}
