//! Elite modifiers: named multipliers that make any type a stronger and dearer one.

use super::{NpcType, NpcTypes};
use crate::settings::{OutOfRange, check, settings};
use crate::space::Tags;

settings! {
    /// What makes an NPC of any type an elite, such as armoured or swift. The NPC gets its name as a tag.
    pub struct EliteModifier {
        /// Multiplies its cost, and so its reward.
        cost: f32 = 2.0, [1.01, 1000, "×"];
        /// Multiplies its health.
        health: f32 = 1.0, [0.01, 1000, "×"];
        /// Multiplies its damage.
        damage: f32 = 1.0, [0, 1000, "×"];
        /// Multiplies its speed at every gait.
        speed: f32 = 1.0, [0, 10, "×"];
        /// Multiplies how often it attacks.
        attack_rate: f32 = 1.0, [0.01, 100, "×"];
        /// Multiplies how far it is knocked back.
        knock_back: f32 = 1.0, [0, 1, "×"];
    }
}

impl EliteModifier {
    pub(super) fn apply(&self, name: &str, kind: &mut NpcType) {
        kind.threat.cost *= self.cost;
        kind.health *= self.health;
        let moves = &mut kind.locomotion;
        for speed in [&mut moves.sneak, &mut moves.walk, &mut moves.run] {
            *speed *= self.speed;
        }
        moves.knock_back_resistance = 1.0 - (1.0 - moves.knock_back_resistance) * self.knock_back;
        for attack in kind.attacks.iter_mut() {
            attack.damage *= self.damage;
            attack.interval /= self.attack_rate;
        }
        kind.tags = Tags::new(kind.tags.iter().chain([name]));
    }
}

impl NpcTypes {
    /// The elite modifier with this name.
    pub fn modifier(&self, name: &str) -> Option<&EliteModifier> {
        self.modifiers.get(name)
    }

    /// Adds an elite modifier, replacing any of the same name. Fails if a setting is out of range.
    pub fn insert_modifier(
        &mut self,
        name: impl Into<String>,
        modifier: EliteModifier,
    ) -> Result<(), OutOfRange> {
        let name = name.into();
        check(&modifier).map_err(|fault| fault.within(&name))?;
        self.modifiers.insert(name, modifier);
        Ok(())
    }
}
