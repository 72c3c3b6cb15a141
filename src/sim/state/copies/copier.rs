//! The ways to copy one value of a component.

use std::{marker::PhantomData, sync::Arc};

use bevy::ecs::component::Mutable;
use bevy::prelude::*;

/// How a component is copied.
pub(crate) trait Copier: Send + Sync + 'static {
    type Live: Component<Mutability = Mutable>;
    type Kept: Send + Sync + 'static;

    /// Whether [`share`](Self::share) gives anything.
    const SHARES_ROWS: bool = false;

    fn keep(live: &[Self::Live], into: &mut Vec<Self::Kept>);
    fn revive(kept: &Self::Kept) -> Self::Live;

    /// Another reference to a copy, for the next snapshot if the value has not changed.
    fn share(_: &Self::Kept) -> Option<Self::Kept> {
        None
    }
}

/// Copies with `Clone`.
pub(crate) struct Cloned<C>(PhantomData<C>);

impl<C: Component<Mutability = Mutable> + Clone> Copier for Cloned<C> {
    type Live = C;
    type Kept = C;

    fn keep(live: &[C], into: &mut Vec<C>) {
        into.extend_from_slice(live);
    }

    #[inline]
    fn revive(kept: &C) -> C {
        kept.clone()
    }
}

/// Copies with `Clone`, and shares a copy between snapshots until its row changes. For a component that owns memory.
pub(crate) struct SharedRows<C>(PhantomData<C>);

impl<C: Component<Mutability = Mutable> + Clone> Copier for SharedRows<C> {
    type Live = C;
    type Kept = Arc<C>;

    const SHARES_ROWS: bool = true;

    fn keep(live: &[C], into: &mut Vec<Arc<C>>) {
        into.extend(live.iter().map(|value| Arc::new(value.clone())));
    }

    fn revive(kept: &Arc<C>) -> C {
        C::clone(kept)
    }

    fn share(kept: &Arc<C>) -> Option<Arc<C>> {
        Some(kept.clone())
    }
}
