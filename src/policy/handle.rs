//! A shared pointer to a game's policy, so that a snapshot can give it back to a respawned entity.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) struct Handle<P: ?Sized>(Arc<Mutex<Box<P>>>);

impl<P: ?Sized> Handle<P> {
    pub fn new(policy: Box<P>) -> Self {
        Self(Arc::new(Mutex::new(policy)))
    }

    /// The lock is never contended: only one entity runs a policy, and no snapshot is taken meanwhile.
    pub fn lock(&self) -> MutexGuard<'_, Box<P>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<P: ?Sized> Clone for Handle<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
