//! Plays the log of one of the server's entities onto its counterpart on the client.

use std::{collections::VecDeque, time::Duration};

use bevy::prelude::*;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;

use crate::state::ShownState;
use crate::wire::Entry;

#[derive(Default)]
pub(crate) struct Mirror {
    /// Entries that are due and not yet shown, each with its time.
    queue: VecDeque<(Duration, Entry)>,
    /// `None` before the first part, and once the entity has left.
    state: Option<ShownState>,
    /// The client's entity that the state was last written to. It may have been despawned since.
    local: Option<Entity>,
}

impl Mirror {
    pub fn push(&mut self, time: Duration, entry: Entry) {
        self.queue.push_back((time, entry));
    }

    /// Shows one frame's worth of entries, and says whether the mirror is still needed.
    ///
    /// An entry waits until replicon has spawned the entity, and until the value that it replaces has been shown for a
    /// frame. One from before `stale_before` waits for neither, and is dropped if it is a message.
    pub fn play(&mut self, world: &mut World, remote: Entity, stale_before: Duration) -> bool {
        let local = to_local(world, remote).or(self.local);
        // Replicon spawns a new entity when one that was hidden is visible again.
        let mut needs_writing = std::mem::replace(&mut self.local, local) != local;
        let mut changed = 0;
        while let Some((time, entry)) = self.queue.pop_front() {
            let is_stale = time < stale_before;
            let bit = match &entry {
                Entry::Part(part) => self.state.get_or_insert_default().discrete_bit(part),
                Entry::Action(_) => 0,
                Entry::Left => u8::MAX,
            };
            if !is_stale && (self.local.is_none() || changed & bit != 0) {
                self.queue.push_front((time, entry));
                break;
            }
            match entry {
                Entry::Part(part) => {
                    self.state.get_or_insert_default().set(part);
                    needs_writing = true;
                    changed |= if is_stale { 0 } else { bit };
                }
                Entry::Action(_) if is_stale => {}
                Entry::Action(action) => {
                    let action = action.mapped(|entity| {
                        let actor = self.local.filter(|_| entity == remote);
                        let found = actor.or_else(|| to_local(world, entity));
                        found.unwrap_or(Entity::PLACEHOLDER)
                    });
                    action.write(world);
                }
                Entry::Left => {
                    // Replicon may keep the entity, which must not freeze in mid-attack.
                    self.state = Some(default());
                    self.write(world);
                    (self.state, self.local) = (None, to_local(world, remote));
                }
            }
        }
        if needs_writing {
            self.write(world);
        }
        self.state.is_some() || !self.queue.is_empty()
    }

    fn write(&self, world: &mut World) {
        if let Some((state, local)) = self.state.as_ref().zip(self.local) {
            state.write(world, local);
        }
    }
}

fn to_local(world: &World, remote: Entity) -> Option<Entity> {
    let map = world.get_resource::<ServerEntityMap>()?;
    map.to_client().get(&remote).copied()
}
