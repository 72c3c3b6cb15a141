//! A message writer that sorts by stable id, so that the order does not depend on query iteration.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::sim::StableId;

#[derive(SystemParam)]
pub(crate) struct Outbox<'w, 's, M: Message> {
    queued: Local<'s, Vec<(StableId, M)>>,
    writer: MessageWriter<'w, M>,
}

impl<M: Message> Outbox<'_, '_, M> {
    pub fn push(&mut self, from: StableId, message: M) {
        self.queued.push((from, message));
    }

    pub fn send(&mut self) {
        if !self.queued.is_empty() {
            self.queued.sort_by_key(|(id, _)| *id);
            let queued = std::mem::take(&mut *self.queued).into_iter();
            self.writer.write_batch(queued.map(|(_, message)| message));
        }
    }
}
