//! Supplies: makes the items that the director picks, and lets players take them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::sandbox::{Loadout, Player, Scenario, Score, Upgrade};
use crate::spawning::SupplyChanged;

/// How near a player must come, in metres.
const PICKUP_RADIUS: f32 = 1.0;

/// The name of the item that lies at this supply spot.
#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct Item(pub String);

impl Item {
    /// Whether a player with this much health would take it. A medkit is left if most of it would be wasted.
    pub(crate) fn is_of_use(&self, vitals: &Vitals, scenario: &Scenario) -> bool {
        self.0 != Scenario::MEDKIT || vitals.max - vitals.health >= scenario.player.medkit / 2.0
    }
}

pub(crate) fn restock(mut changes: MessageReader<SupplyChanged>, mut commands: Commands) {
    for change in changes.read() {
        match change.item.clone() {
            Some(item) => commands.entity(change.spot).try_insert(Item(item)),
            None => commands.entity(change.spot).try_remove::<Item>(),
        };
    }
}

type Taker<'a> = (
    &'a StableId,
    &'a Transform,
    &'a Condition,
    &'a mut Vitals,
    &'a mut Loadout,
);

pub(crate) fn pick_up(
    items: Query<(&StableId, Entity, &Item, &Transform)>,
    mut players: Query<Taker, With<Player>>,
    (scenario, mut score): (Res<Scenario>, ResMut<Score>),
    mut commands: Commands,
) {
    for (_, spot, item, at) in items.iter().sort::<&StableId>() {
        let near = players.iter_mut().filter(|(_, own, condition, vitals, _)| {
            own.translation.xy().distance(at.translation.xy()) < PICKUP_RADIUS
                && condition.can_act()
                && item.is_of_use(vitals, &scenario)
        });
        let Some((.., mut vitals, mut loadout)) = near.min_by_key(|(id, ..)| **id) else {
            continue;
        };
        match Upgrade::ALL.iter().find(|upgrade| upgrade.name() == item.0) {
            Some(&upgrade) => loadout.grant(upgrade, 1),
            None => {
                let healed = scenario.player.medkit.min(vitals.max - vitals.health);
                vitals.health += healed;
                score.healed += healed;
            }
        }
        commands.entity(spot).try_remove::<Item>();
    }
}
