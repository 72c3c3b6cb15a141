//! Where an NPC would head for to get at a player.

use std::cell::RefCell;

use bevy::prelude::*;

use super::SpawnContext;

/// What keeps one type of NPC from a player that it has no path to.
#[derive(Clone, Copy)]
struct Refuge {
    /// The ground beside the crate that the player stands on.
    foot: Option<Vec3>,
    is_shut_in: bool,
}

/// Each player's refuge from each type on this tick. One takes milliseconds to work out, and a search may ask about
/// hundreds of places.
#[derive(Default)]
pub(crate) struct Refuges(RefCell<Vec<(Vec3, String, Refuge)>>);

impl SpawnContext<'_> {
    /// The path goal for approaching a player: the player, the foot of the crate that the player stands on, or the
    /// wall of the room that the player is locked in.
    pub fn approach_goal(&self, kind: &str, player: Vec3, from: Vec3) -> Option<Vec3> {
        let npc_type = self.npc_type(kind);
        let (layout, agent) = (npc_type.layout_for(self.layout), npc_type.agent());
        if layout.connects(from, player, agent) {
            return Some(player);
        }
        let mut refuges = self.refuges.0.borrow_mut();
        let known = refuges
            .iter()
            .find(|(at, name, _)| *at == player && name == kind)
            .map(|&(.., refuge)| refuge);
        let refuge = known.unwrap_or_else(|| {
            let refuge = Refuge {
                foot: layout.ground_beside_perch(player, agent),
                is_shut_in: layout.is_shut_in(player, agent),
            };
            refuges.push((player, kind.to_owned(), refuge));
            refuge
        });
        let foot = refuge
            .foot
            .filter(|&foot| layout.connects(from, foot, agent));
        foot.or_else(|| {
            refuge
                .is_shut_in
                .then(|| layout.outside_of_room(player, from, agent))?
        })
    }
}
