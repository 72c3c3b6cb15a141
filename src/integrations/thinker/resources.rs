//! The resources that a Thinker's scorers and actions read and write.

use std::ops::{Deref, DerefMut};

use bevy015::prelude::Resource;

use super::View;

/// The view that is being decided on, as a resource of the private world.
#[derive(Debug)]
pub struct Seen<V>(pub V);

impl<V: View> Resource for Seen<V> {}

/// The decision so far, as a resource of the private world. It is final after the first update that writes to it.
pub struct Draft<V: View> {
    pub(crate) value: V::Draft,
    pub(crate) is_written: bool,
}

impl<V: View> Resource for Draft<V> {}

impl<V: View> Deref for Draft<V> {
    type Target = V::Draft;

    fn deref(&self) -> &V::Draft {
        &self.value
    }
}

impl<V: View> DerefMut for Draft<V> {
    fn deref_mut(&mut self) -> &mut V::Draft {
        self.is_written = true;
        &mut self.value
    }
}
