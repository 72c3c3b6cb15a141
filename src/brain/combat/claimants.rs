//! The list of NPCs that have an attack token, want one or are attacking, so that no pass visits the others.

use bevy::{ecs::entity::EntityIndexSet, prelude::*};

use crate::brain::{Attacking, attack::token::AttackToken};
use crate::sim::StateAppExt;
use crate::sim::state::copies::{ResourceCopy, Respawned};
use bevy::ecs::entity::MapEntities;

/// It is in no particular order, and may hold NPCs that have since finished.
#[derive(Resource, Clone, Default, Deref, DerefMut)]
pub(crate) struct Claimants(EntityIndexSet);

pub(super) fn is_claimant(token: &AttackToken, attacking: &Attacking) -> bool {
    *token != AttackToken::None || attacking.swing().is_some()
}

/// After a load anyone may be a claimant. The next tick drops those who are not.
fn list_everyone(_: Option<()>, world: &mut World) {
    let mut npcs = world.query_filtered::<Entity, With<AttackToken>>();
    let everyone = Claimants(npcs.iter(world).collect());
    world.insert_resource(everyone);
}

pub(crate) fn plugin(app: &mut App) {
    let map = |all: &mut Claimants, respawned: &mut Respawned| {
        MapEntities::map_entities(&mut all.0, respawned)
    };
    app.init_resource::<Claimants>()
        .copy_with::<Claimants>(ResourceCopy::mapped_by(map))
        .register_exact_state::<Claimants, ()>("claimants", |_| (), list_everyone);
}
