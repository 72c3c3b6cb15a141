//! Damage and death, and the upgrades that act on a hit.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::combat::{Expires, Hit, HitQueue};
use crate::actor::{DetailHints, Modifiers};
use crate::brain::Shield;
use crate::prelude::*;
use crate::sandbox::{Loadout, Player, Score, Upgrade, player::loadout::TriggerCounts};
use crate::sim::{Clock, Tick};

/// Seconds for which a body stays, if its type does not react to bodies.
const BODY_LIFETIME: f32 = 1.5;
/// The fraction of the remaining damage that each grant of armour blocks.
const ARMOUR: f32 = 0.15;
/// The health that each grant of vampire gives for a kill.
const VAMPIRE: f32 = 3.0;
/// The share of its remaining speed that each grant of frost takes from a victim.
const FROST: f32 = 0.25;
/// How long frost slows a victim, in seconds.
const FROST_DURATION: f32 = 2.0;

/// When a slowed NPC gets its speed back.
#[derive(Component, Serialize, Deserialize, Clone)]
pub(crate) struct SlowedUntil(Tick);

type Victim<'a> = (
    &'a mut Vitals,
    &'a mut Condition,
    Option<&'a mut Player>,
    Option<&'a Senses>,
);

type Defence<'a> = (Option<&'a Shield>, &'a DetailHints, &'a Transform);

#[derive(SystemParam)]
pub(crate) struct Damage<'w, 's> {
    victims: Query<'w, 's, Victim<'static>>,
    defences: Query<'w, 's, Defence<'static>>,
    modifiers: Query<'w, 's, &'static mut Modifiers>,
    score: ResMut<'w, Score>,
    streak: ResMut<'w, KillStreak>,
    triggers: ResMut<'w, TriggerCounts>,
    clock: Res<'w, Clock>,
    hurts: MessageWriter<'w, Hurt>,
    commands: Commands<'w, 's>,
}

impl Damage<'_, '_> {
    /// Applies a hit, and returns the health lost and whether the victim died. Returns `None` if
    /// the hit does nothing.
    fn apply(&mut self, hit: &Hit) -> Option<(f32, bool)> {
        let (mut vitals, mut condition, player, senses) = self.victims.get_mut(hit.victim).ok()?;
        if !condition.is_standing() {
            return None;
        }
        if let Ok((shield, hints, at)) = self.defences.get(hit.victim)
            && (!hints.can_be_damaged
                || shield.is_some_and(|shield| shield.stops(*at.up(), hit.direction)))
        {
            self.score.blocked += 1;
            return None;
        }
        if player.as_ref().is_some_and(|player| player.god_mode) {
            return None;
        }
        let damage = hit.damage.min(vitals.health);
        vitals.health -= damage;
        let dies = vitals.health <= 0.0;
        if dies {
            *condition = Condition::Dead;
        }
        let hurt = Hurt::new(hit.victim, damage).by(hit.attacker);
        self.hurts.write(hurt.travelling(hit.direction));
        let score = &mut *self.score;
        if let Some(mut player) = player {
            player.hurt = self.clock.tick();
            score.damage_taken += damage;
            score.deaths += u32::from(dies);
            return Some((damage, dies));
        }
        score.damage_dealt += damage;
        score.hits += u32::from(hit.direction != Vec3::ZERO);
        if dies {
            (score.kills, score.last_kill) = (score.kills + 1, self.clock.tick());
            self.streak.0 += 1;
            if senses.is_some_and(|senses| !senses.minds_bodies) {
                let expires = Expires(self.clock.after(BODY_LIFETIME));
                self.commands.entity(hit.victim).try_insert(expires);
            }
        }
        Some((damage, dies))
    }

    fn on_player(&mut self, mut hit: Hit, loadout: &Loadout) {
        hit.damage *= loadout.left_after(Upgrade::Armour, ARMOUR);
        let Some((damage, _)) = self.apply(&hit) else {
            return;
        };
        self.triggers.note(loadout, Upgrade::Armour);
        let reflected = Hit {
            victim: hit.attacker,
            attacker: hit.victim,
            damage: damage * loadout.count(Upgrade::Thorns) as f32,
            direction: Vec3::ZERO,
        };
        if reflected.damage > 0.0 && self.apply(&reflected).is_some() {
            self.triggers.note(loadout, Upgrade::Thorns);
        }
    }

    fn by_player(&mut self, hit: Hit, loadout: &Loadout) {
        let Some((_, died)) = self.apply(&hit) else {
            return;
        };
        if died && let Ok((mut vitals, condition, ..)) = self.victims.get_mut(hit.attacker) {
            let healed =
                (VAMPIRE * loadout.count(Upgrade::Vampire) as f32).min(vitals.max - vitals.health);
            if healed > 0.0 && condition.is_standing() {
                vitals.health += healed;
                self.triggers.note(loadout, Upgrade::Vampire);
            }
        }
        let speed = loadout.left_after(Upgrade::Frost, FROST);
        if !died
            && speed < 1.0
            && let Ok(mut modifiers) = self.modifiers.get_mut(hit.victim)
        {
            (modifiers.speed, modifiers.attack_rate) = (speed, speed);
            let slowed = SlowedUntil(self.clock.after(FROST_DURATION));
            self.commands.entity(hit.victim).try_insert(slowed);
            self.triggers.note(loadout, Upgrade::Frost);
        }
    }
}

pub(crate) fn apply_hits(
    mut queue: ResMut<HitQueue>,
    loadouts: Query<&Loadout>,
    mut damage: Damage,
) {
    for hit in queue.pending.drain(..) {
        match (loadouts.get(hit.victim), loadouts.get(hit.attacker)) {
            (Ok(loadout), _) => damage.on_player(hit, loadout),
            (_, Ok(loadout)) => damage.by_player(hit, loadout),
            _ => _ = damage.apply(&hit),
        }
    }
}

pub(crate) fn end_slowdowns(
    mut slowed: Query<(Entity, &SlowedUntil, &mut Modifiers)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (npc, ends, mut modifiers) in &mut slowed {
        if clock.reached(ends.0) {
            (modifiers.speed, modifiers.attack_rate) = (1.0, 1.0);
            commands.entity(npc).try_remove::<SlowedUntil>();
        }
    }
}
