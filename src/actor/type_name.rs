//! The name of the type that an NPC was made from.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The name of the type that an NPC was made from. Hot reloading uses it to find the NPCs of a changed type.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::npc_type"]
pub struct NpcTypeName(pub(crate) String);

impl NpcTypeName {
    /// The name. It is empty for an [`NpcType`](crate::npc_type::NpcType) that is not one of the
    /// [`NpcTypes`](crate::npc_type::NpcTypes).
    pub fn name(&self) -> &str {
        &self.0
    }
}
