//! Runs a custom policy: validates its plan, falls back to the heuristic on a bad one, and saves its state.

mod copy;
mod fault;
mod handle;
mod report;

use bevy::prelude::*;

pub(crate) use copy::HolderCopier;
pub use fault::{PlanFault, PlanRefused};
use handle::Handle;
pub use report::PolicyReport;

use crate::sim::{Clock, EvenDisabled, StateComponent};

/// The interface that [`PolicyRunner`] uses for both `CommanderPolicy` and `DirectorPolicy`.
pub(crate) trait Policy: Send + Sync + 'static {
    type View;
    type Plan;

    /// Decides, and checks the plan against the view.
    fn checked_plan(&mut self, view: &Self::View) -> Result<Self::Plan, PlanFault>;
    fn is_ready(&mut self, clock: &Clock) -> bool;
    fn own_report(&self) -> Option<PolicyReport>;
    fn state(&self) -> Vec<u8>;
    fn set_state(&mut self, state: &[u8]) -> Result;
    fn clear_state(&mut self);
    fn duplicate(&self) -> Option<Box<Self>>;
}

/// Declares a public policy trait for a view type and a plan type.
macro_rules! policy_trait {
    ($(#[$meta:meta])* $name:ident: $view:ty => $plan:ty) => {
        $(#[$meta])*
        ///
        /// It must depend on nothing but its views and its own state, or runs will not replay.
        pub trait $name: Send + Sync + 'static {
            /// Makes a plan. If the plan is invalid it is refused, and the heuristic decides instead.
            fn decide(&mut self, view: &$view) -> $plan;

            /// Called on every tick. Return true to bring the next decision forward, for example when
            /// background work has finished.
            fn poll(&mut self, _clock: &$crate::sim::Clock) -> bool {
                false
            }

            /// Custom statistics, reported in place of the default count of refused plans.
            fn report(&self) -> Option<$crate::policy::PolicyReport> {
                None
            }

            /// Serializes the policy's state, for saves and the state hash. A stateless policy can omit this.
            fn save(&self) -> Vec<u8> {
                Vec::new()
            }

            /// Restores the state from [`save`](Self::save), which may come from an earlier build of the game.
            /// The policy is reset first, and is left reset if this fails.
            fn load(&mut self, state: &[u8]) -> Result {
                match state {
                    [] => Ok(()),
                    _ => Err("it saved a state, and has no `load`".into()),
                }
            }

            /// Forgets its state, because a new run begins or a save is loaded.
            fn reset(&mut self) {}

            /// A clone of the policy, for [rollback](crate::rollback). Without one, a rollback uses
            /// [`save`](Self::save) and [`load`](Self::load).
            fn clone_box(&self) -> Option<Box<dyn $name>> {
                None
            }
        }

        impl<F: FnMut(&$view) -> $plan + Send + Sync + 'static> $name for F {
            fn decide(&mut self, view: &$view) -> $plan {
                self(view)
            }
        }

        impl $crate::policy::Policy for dyn $name {
            type View = $view;
            type Plan = $plan;

            fn checked_plan(&mut self, view: &$view) -> Result<$plan, $crate::policy::PlanFault> {
                let plan = self.decide(view);
                plan.check(view).map(|()| plan)
            }
            fn is_ready(&mut self, clock: &$crate::sim::Clock) -> bool { self.poll(clock) }
            fn own_report(&self) -> Option<$crate::policy::PolicyReport> { self.report() }
            fn state(&self) -> Vec<u8> { self.save() }
            fn set_state(&mut self, state: &[u8]) -> Result { self.load(state) }
            fn clear_state(&mut self) { self.reset() }
            fn duplicate(&self) -> Option<Box<Self>> {
                self.clone_box()
            }
        }
    };
}
pub(crate) use policy_trait;

/// Holds the game's policy, if there is one, and counts its refused plans.
pub(crate) struct PolicyRunner<P: ?Sized> {
    policy: Option<Handle<P>>,
    plans: PolicyReport,
}

impl<P: ?Sized> Default for PolicyRunner<P> {
    fn default() -> Self {
        let (policy, plans) = default();
        Self { policy, plans }
    }
}

impl<P: Policy + ?Sized> PolicyRunner<P> {
    pub fn new(policy: Box<P>) -> Self {
        let (policy, plans) = (Some(Handle::new(policy)), default());
        Self { policy, plans }
    }

    /// Whether the game has given it a policy.
    pub fn is_custom(&self) -> bool {
        self.policy.is_some()
    }

    /// The policy's plan, or else the heuristic's, with the fault if the policy's was refused.
    pub fn decide(
        &mut self,
        view: &P::View,
        heuristic: impl FnOnce() -> P::Plan,
    ) -> (P::Plan, Option<PlanFault>) {
        let Some(policy) = &self.policy else {
            return (heuristic(), None);
        };
        let plan = policy.lock().checked_plan(view);
        let fault = plan.as_ref().err().copied();
        self.plans.count(fault);
        (plan.unwrap_or_else(|_| heuristic()), fault)
    }

    pub fn report(&self) -> Option<PolicyReport> {
        let own = self.policy.as_ref()?.lock().own_report();
        Some(own.unwrap_or_else(|| self.plans.clone()))
    }

    pub fn save(&self) -> Option<Vec<u8>> {
        self.policy.as_ref().map(|policy| policy.lock().state())
    }

    /// A policy that fails to load is left reset.
    pub fn load(&mut self, state: &[u8]) -> Result {
        let policy = self.policy.as_ref().map(Handle::lock);
        let mut policy = policy.ok_or("it had a policy of the game's, and now has none")?;
        let loaded = policy.set_state(state);
        loaded.inspect_err(|_| policy.clear_state())
    }
}

/// A component that holds a [`PolicyRunner`]: a Commander or a Director.
pub(crate) trait HasPolicy: StateComponent {
    type Policy: Policy + ?Sized;

    fn runner(&self) -> &PolicyRunner<Self::Policy>;
    fn runner_mut(&mut self) -> &mut PolicyRunner<Self::Policy>;

    /// A clone with the default runner.
    fn without_policy(&self) -> Self;

    /// Replaces the component with a saved or default state. The current policy is kept, and reset.
    fn resume(&mut self, saved: Option<Self>) {
        let policy = self.runner_mut().policy.take();
        policy.iter().for_each(|policy| policy.lock().clear_state());
        *self = saved.unwrap_or_default();
        self.runner_mut().policy = policy;
    }
}

/// Whether the game's policy asks to decide now. A poll may change the policy, so it counts as an edit of the holder.
pub(crate) fn poll<H: HasPolicy>(holder: &mut Mut<H>, clock: &Clock) -> bool {
    holder.runner().is_custom()
        && (holder.runner_mut().policy.as_ref()).is_some_and(|it| it.lock().is_ready(clock))
}

/// Resets every Commander or every Director, for a new run.
pub(crate) fn reset_all<H: HasPolicy>(world: &mut World) {
    let mut holders = world.query_filtered::<&mut H, EvenDisabled>();
    for mut holder in holders.iter_mut(world) {
        holder.resume(None);
    }
}
