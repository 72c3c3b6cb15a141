//! Copies a Commander or a Director for rollback, with the game's policy.

use std::{marker::PhantomData, sync::Arc};

use bevy::prelude::*;

use super::{HasPolicy, Policy, PolicyReport, PolicyRunner, handle::Handle};
use crate::sim::state::copies::Copier;

enum KeptPolicy<P: ?Sized> {
    Cloned(Box<P>),
    /// The running policy itself, and the state to load into it.
    Saved(Handle<P>, Vec<u8>),
}

impl<P: Policy + ?Sized> KeptPolicy<P> {
    fn of(handle: &Handle<P>) -> Self {
        let policy = handle.lock();
        let saved = || Self::Saved(handle.clone(), policy.state());
        policy.duplicate().map_or_else(saved, Self::Cloned)
    }

    fn revive(&self) -> Option<Handle<P>> {
        let (handle, state) = match self {
            Self::Cloned(policy) => return policy.duplicate().map(Handle::new),
            Self::Saved(handle, state) => (handle, state),
        };
        let mut policy = handle.lock();
        if policy.state() != *state {
            policy.clear_state();
            if let Err(cause) = policy.set_state(state) {
                warn_once!("a policy starts afresh after each rollback: {cause}");
                policy.clear_state();
            }
        }
        Some(handle.clone())
    }
}

pub(crate) struct KeptHolder<H: HasPolicy> {
    holder: H,
    plans: PolicyReport,
    policy: Option<KeptPolicy<H::Policy>>,
}

pub(crate) struct HolderCopier<H>(PhantomData<H>);

impl<H: HasPolicy> Copier for HolderCopier<H> {
    type Live = H;
    type Kept = Arc<KeptHolder<H>>;

    const SHARES_ROWS: bool = true;

    fn keep(live: &[H], into: &mut Vec<Self::Kept>) {
        into.extend(live.iter().map(|holder| {
            Arc::new(KeptHolder {
                holder: holder.without_policy(),
                plans: holder.runner().plans.clone(),
                policy: holder.runner().policy.as_ref().map(KeptPolicy::of),
            })
        }));
    }

    fn revive(kept: &Self::Kept) -> H {
        let mut holder = kept.holder.without_policy();
        *holder.runner_mut() = PolicyRunner {
            policy: kept.policy.as_ref().and_then(KeptPolicy::revive),
            plans: kept.plans.clone(),
        };
        holder
    }

    fn share(kept: &Self::Kept) -> Option<Self::Kept> {
        Some(kept.clone())
    }
}
