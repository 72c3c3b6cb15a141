//! Buffered message readers: unread messages last until a tick reads them, and are part of a save.

use std::marker::PhantomData;

use bevy::ecs::{
    change_detection::Tick,
    entity::MapEntities,
    message::{MessageCursor, MessageUpdateSystems},
    system::SystemParam,
};
use bevy::prelude::*;

use crate::sim::{
    StateAppExt,
    state::copies::{Part, Respawned, Slot, Span, refill},
};

/// The messages of one kind that one reader has yet to read.
#[derive(Resource)]
pub(crate) struct Unread<M: Message, Reader: Send + Sync + 'static> {
    cursor: MessageCursor<M>,
    /// Messages from a save or an earlier frame. They are not sent again, because the game has already seen them.
    kept: Vec<M>,
    reader: PhantomData<Reader>,
}

/// A message reader whose unread messages are saved. `Reader` distinguishes two inboxes of one message type.
#[derive(SystemParam)]
pub(crate) struct Inbox<'w, M: Message, Reader: Send + Sync + 'static = ()> {
    unread: ResMut<'w, Unread<M, Reader>>,
    messages: Res<'w, Messages<M>>,
}

impl<M: Message + Clone, Reader: Send + Sync> Inbox<'_, M, Reader> {
    pub fn read(&mut self) -> Vec<M> {
        let mut all = std::mem::take(&mut self.unread.kept);
        all.extend(self.unread.cursor.read(&self.messages).cloned());
        all
    }

    /// Requeues a message for the next `read`.
    pub fn put_back(&mut self, message: M) {
        self.unread.kept.push(message);
    }
}

/// Bevy drops a message after two updates, and the AI may be paused for longer.
fn keep_unread<M: Message + Clone, Reader: Send + Sync>(mut inbox: Inbox<M, Reader>) {
    inbox.unread.kept = inbox.read();
}

impl<M: Message, Reader: Send + Sync> Unread<M, Reader> {
    /// Maps each unread message without consuming it.
    pub fn peek<T>(world: &World, map: impl FnMut(&M) -> T) -> Vec<T> {
        let unread = world.resource::<Self>();
        let mut cursor = unread.cursor.clone();
        let all = unread.kept.iter().chain(cursor.read(world.resource()));
        all.map(map).collect()
    }

    /// Skips all that has been sent so far, and makes `kept` the unread messages.
    pub fn replace(world: &mut World, kept: Vec<M>) {
        let cursor = world.resource::<Messages<M>>().get_cursor_current();
        let mut unread = world.resource_mut::<Self>();
        (unread.cursor, unread.kept) = (cursor, kept);
    }
}

/// Copies the unread messages for rollback.
struct UnreadCopy<M, Reader>(PhantomData<(M, Reader)>);

impl<M: Message + Clone + MapEntities, Reader: Send + Sync + 'static> Part
    for UnreadCopy<M, Reader>
{
    fn take(&mut self, world: &mut World, slot: &mut Option<Slot>, _: Tick) {
        refill(slot, |kept| {
            *kept = Unread::<M, Reader>::peek(world, M::clone)
        });
    }

    fn write(&mut self, world: &mut World, slot: &Slot, _: Span, respawned: &mut Respawned) {
        let mut kept = slot.downcast_ref::<Vec<M>>().cloned().unwrap_or_default();
        kept.map_entities(respawned);
        Unread::<M, Reader>::replace(world, kept);
    }
}

pub(crate) trait InboxAppExt {
    /// Adds a message, and the one [`Inbox`] of this reader for it.
    fn add_inbox<M: Message + Clone + MapEntities, Reader: Send + Sync + 'static>(
        &mut self,
    ) -> &mut Self;
}

impl InboxAppExt for App {
    fn add_inbox<M: Message + Clone + MapEntities, Reader: Send + Sync + 'static>(
        &mut self,
    ) -> &mut Self {
        let empty = Unread::<M, Reader> {
            cursor: default(),
            kept: Vec::new(),
            reader: PhantomData,
        };
        self.add_message::<M>()
            .insert_resource(empty)
            .add_systems(First, keep_unread::<M, Reader>.before(MessageUpdateSystems))
            .register_state::<Unread<M, Reader>>(
                |world| Unread::<M, Reader>::replace(world, Vec::new()),
                UnreadCopy::<M, Reader>(PhantomData),
            )
    }
}
