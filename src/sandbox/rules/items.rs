//! Supplies: makes the items that the director picks, and lets players take and use them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::prelude::*;
use crate::sandbox::{Loadout, Player, Scenario, Score, Upgrade};
use crate::spawning::SupplyChanged;

/// How near a player must come, in metres.
const PICKUP_RADIUS: f32 = 1.0;

/// What lies at this supply spot.
#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// The item's name.
    pub name: String,
    /// How many are left.
    pub count: u32,
}

impl Item {
    pub(crate) fn is_of_use(&self, player: &Player, scenario: &Scenario) -> bool {
        self.name != Scenario::MEDKIT || player.medkits < scenario.player.most_medkits
    }
}

pub(crate) fn restock(mut changes: MessageReader<SupplyChanged>, mut commands: Commands) {
    for change in changes.read() {
        match change.item.clone() {
            Some(name) => commands.entity(change.spot).try_insert(Item {
                name,
                count: change.count,
            }),
            None => commands.entity(change.spot).try_remove::<Item>(),
        };
    }
}

type Taker<'a> = (
    &'a StableId,
    &'a Transform,
    &'a Condition,
    &'a mut Player,
    &'a mut Loadout,
);

pub(crate) fn pick_up(
    mut items: Query<(&StableId, Entity, &mut Item, &Transform)>,
    mut players: Query<Taker>,
    scenario: Res<Scenario>,
    mut commands: Commands,
) {
    for (_, spot, mut item, at) in items.iter_mut().sort::<&StableId>() {
        let near = players.iter_mut().filter(|(_, own, condition, player, _)| {
            own.translation.xy().distance(at.translation.xy()) < PICKUP_RADIUS
                && condition.can_act()
                && item.is_of_use(player, &scenario)
        });
        let first = near.min_by_key(|(id, _, _, player, _)| (player.medkits, **id));
        let Some((.., mut player, mut loadout)) = first else {
            continue;
        };
        match Upgrade::ALL
            .iter()
            .find(|upgrade| upgrade.name() == item.name)
        {
            Some(&upgrade) => loadout.grant(upgrade, 1),
            None => player.medkits += 1,
        }
        item.count = item.count.saturating_sub(1);
        if item.count == 0 {
            commands.entity(spot).try_remove::<Item>();
        }
    }
}

pub(crate) fn use_medkits(
    mut players: Query<(&mut Player, &Condition, &mut Vitals)>,
    (scenario, mut score): (Res<Scenario>, ResMut<Score>),
) {
    let medkit = scenario.player.medkit;
    for (mut player, condition, mut vitals) in &mut players {
        if player.medkits > 0 && condition.can_act() && vitals.max - vitals.health >= medkit {
            player.medkits -= 1;
            vitals.health += medkit;
            score.healed += medkit;
        }
    }
}
