//! Messages that a later tick reads, and that a save must therefore hold.

use std::marker::PhantomData;

use bevy::ecs::{message::MessageCursor, system::SystemParam};
use bevy::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{Binding, Namer, StateAppExt, encode};

/// A message that can be saved.
pub(crate) trait Letter: Message + Clone {
    type Saved: Serialize + DeserializeOwned;
    fn save(&self, namer: &mut Namer) -> Self::Saved;
    fn load(saved: Self::Saved, binding: &Binding) -> Self;
}

#[derive(Resource)]
struct Mail<M: Letter, Reader: Send + Sync + 'static> {
    cursor: MessageCursor<M>,
    /// Those from a save. They are not sent again, because the game has had them.
    kept: Vec<M>,
    reader: PhantomData<Reader>,
}

/// A message reader whose unread messages are state. `Reader` tells two of one message apart.
#[derive(SystemParam)]
pub(crate) struct Inbox<'w, M: Letter, Reader: Send + Sync + 'static = ()> {
    mail: ResMut<'w, Mail<M, Reader>>,
    messages: Res<'w, Messages<M>>,
}

impl<M: Letter, Reader: Send + Sync> Inbox<'_, M, Reader> {
    pub fn read(&mut self) -> Vec<M> {
        let mut all = std::mem::take(&mut self.mail.kept);
        all.extend(self.mail.cursor.read(&self.messages).cloned());
        all
    }
}

impl<M: Letter, Reader: Send + Sync> Mail<M, Reader> {
    fn write(world: &World) -> Vec<u8> {
        let (mail, mut namer) = (world.resource::<Self>(), Namer::new(world));
        let mut cursor = mail.cursor.clone();
        let unread = mail.kept.iter().chain(cursor.read(world.resource()));
        encode(&Vec::from_iter(
            unread.map(|letter| letter.save(&mut namer)),
        ))
    }

    /// Passes over whatever has been sent so far.
    fn replace(world: &mut World, kept: Vec<M>) {
        let cursor = world.resource::<Messages<M>>().get_cursor_current();
        world.insert_resource(Self {
            cursor,
            kept,
            reader: PhantomData,
        });
    }
}

pub(crate) trait InboxAppExt {
    /// Adds a message, and the one [`Inbox`] of this reader for it.
    fn add_inbox<M: Letter, Reader: Send + Sync + 'static>(
        &mut self,
        name: &'static str,
    ) -> &mut Self;
}

impl InboxAppExt for App {
    fn add_inbox<M: Letter, Reader: Send + Sync + 'static>(
        &mut self,
        name: &'static str,
    ) -> &mut Self {
        let empty = Mail::<M, Reader> {
            cursor: default(),
            kept: Vec::new(),
            reader: PhantomData,
        };
        self.add_message::<M>().insert_resource(empty).run_state(
            name,
            Mail::<M, Reader>::write,
            |saved: Vec<M::Saved>, world, binding| {
                Mail::<M, Reader>::replace(
                    world,
                    saved.into_iter().map(|it| M::load(it, binding)).collect(),
                );
            },
            |world| Mail::<M, Reader>::replace(world, Vec::new()),
        )
    }
}
