//! Damage and death, and the upgrades that act when a blow lands.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::combat::{Blow, Blows, Expires};
use crate::actor::{DetailHints, Modifiers};
use crate::brain::Shield;
use crate::prelude::*;
use crate::sandbox::{Loadout, Player, Score, Upgrade, player::loadout::Triggers};
use crate::sim::{Clock, Tick};

/// Seconds for which a body lies there, if no friend would mind it.
const FADES: f32 = 1.5;
/// The share of the damage left that each grant of armour stops.
const ARMOUR: f32 = 0.15;
/// The health that each grant of vampire gives for a kill.
const VAMPIRE: f32 = 3.0;
/// The share of its pace left that each grant of frost takes from a victim.
const FROST: f32 = 0.25;
/// Seconds for which that lasts.
const FROST_LASTS: f32 = 2.0;

/// When a slowed NPC gets its pace back.
#[derive(Component, Serialize, Deserialize, Clone)]
pub(crate) struct Thaws(Tick);

type Victim<'a> = (
    &'a mut Vitals,
    &'a mut Condition,
    Option<&'a mut Player>,
    Option<&'a Senses>,
);

#[derive(SystemParam)]
pub(crate) struct Wounds<'w, 's> {
    victims: Query<'w, 's, Victim<'static>>,
    defences: Query<
        'w,
        's,
        (
            Option<&'static Shield>,
            &'static DetailHints,
            &'static Transform,
        ),
    >,
    modifiers: Query<'w, 's, &'static mut Modifiers>,
    score: ResMut<'w, Score>,
    streak: ResMut<'w, KillStreak>,
    triggers: ResMut<'w, Triggers>,
    clock: Res<'w, Clock>,
    hurts: MessageWriter<'w, Hurt>,
    commands: Commands<'w, 's>,
}

impl Wounds<'_, '_> {
    /// Takes the health, and says how much that was and whether the victim died. It is `None` if
    /// the blow does nothing.
    fn land(&mut self, blow: &Blow) -> Option<(f32, bool)> {
        let victim = self.victims.get_mut(blow.victim).ok();
        let (mut vitals, mut condition, player, senses) = victim.filter(|it| it.1.is_standing())?;
        if self
            .defences
            .get(blow.victim)
            .is_ok_and(|(shield, hints, at)| {
                !hints.can_be_damaged || shield.is_some_and(|it| it.stops(*at.up(), blow.direction))
            })
        {
            self.score.blocked += 1;
            return None;
        }
        if player.as_ref().is_some_and(|it| it.god_mode) {
            return None;
        }
        let damage = blow.damage.min(vitals.health);
        vitals.health -= damage;
        let dies = vitals.health <= 0.0;
        if dies {
            *condition = Condition::Dead;
        }
        let hurt = Hurt::new(blow.victim, damage).by(blow.attacker);
        self.hurts.write(hurt.travelling(blow.direction));
        let score = &mut *self.score;
        if let Some(mut player) = player {
            player.hurt = self.clock.tick();
            score.damage_taken += damage;
            score.deaths += u32::from(dies);
            return Some((damage, dies));
        }
        score.damage_dealt += damage;
        score.hits += u32::from(blow.direction != Vec3::ZERO);
        if dies {
            (score.kills, score.last_kill) = (score.kills + 1, self.clock.tick());
            self.streak.0 += 1;
            if senses.is_some_and(|senses| !senses.minds_bodies) {
                let expires = Expires(self.clock.after(FADES));
                self.commands.entity(blow.victim).try_insert(expires);
            }
        }
        Some((damage, dies))
    }

    fn on_player(&mut self, mut blow: Blow, loadout: &Loadout) {
        blow.damage *= loadout.left_after(Upgrade::Armour, ARMOUR);
        let Some((damage, _)) = self.land(&blow) else {
            return;
        };
        self.triggers.note(loadout, Upgrade::Armour);
        let back = Blow {
            victim: blow.attacker,
            attacker: blow.victim,
            damage: damage * loadout.count(Upgrade::Thorns) as f32,
            direction: Vec3::ZERO,
        };
        if back.damage > 0.0 && self.land(&back).is_some() {
            self.triggers.note(loadout, Upgrade::Thorns);
        }
    }

    fn by_player(&mut self, blow: Blow, loadout: &Loadout) {
        let Some((_, died)) = self.land(&blow) else {
            return;
        };
        if died && let Ok((mut vitals, condition, ..)) = self.victims.get_mut(blow.attacker) {
            let healed =
                (VAMPIRE * loadout.count(Upgrade::Vampire) as f32).min(vitals.max - vitals.health);
            if healed > 0.0 && condition.is_standing() {
                vitals.health += healed;
                self.triggers.note(loadout, Upgrade::Vampire);
            }
        }
        let pace = loadout.left_after(Upgrade::Frost, FROST);
        if !died
            && pace < 1.0
            && let Ok(mut modifiers) = self.modifiers.get_mut(blow.victim)
        {
            (modifiers.speed, modifiers.attack_rate) = (pace, pace);
            let thaws = Thaws(self.clock.after(FROST_LASTS));
            self.commands.entity(blow.victim).try_insert(thaws);
            self.triggers.note(loadout, Upgrade::Frost);
        }
    }
}

pub(crate) fn deal(mut blows: ResMut<Blows>, loadouts: Query<&Loadout>, mut wounds: Wounds) {
    for blow in blows.0.drain(..) {
        match (loadouts.get(blow.victim), loadouts.get(blow.attacker)) {
            (Ok(loadout), _) => wounds.on_player(blow, loadout),
            (_, Ok(loadout)) => wounds.by_player(blow, loadout),
            _ => _ = wounds.land(&blow),
        }
    }
}

pub(crate) fn thaw(
    mut slowed: Query<(Entity, &Thaws, &mut Modifiers)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (npc, _, mut modifiers) in slowed.iter_mut().filter(|it| clock.reached(it.1.0)) {
        (modifiers.speed, modifiers.attack_rate) = (1.0, 1.0);
        commands.entity(npc).try_remove::<Thaws>();
    }
}
