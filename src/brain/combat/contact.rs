//! Contact damage: NPCs that hurt an enemy by touching it.

use bevy::prelude::*;

use crate::actor::{ActorIndex, Alliances, DueList, IndexRow, Modifiers};
use crate::brain::{
    AttackKind, Attacks, Effects, Strike,
    attack::{cooldowns::AttackCooldowns, reach::CONTACT_MARGIN},
};
use crate::pacing::EffectiveKnobs;
use crate::sim::{Clock, Outbox, StableId};
use crate::space::Layout;

/// An NPC, and an enemy that it may be touching.
pub(crate) type Touch = (Entity, StableId);

type Toucher<'a> = (
    &'a IndexRow,
    &'a Attacks,
    &'a Modifiers,
    &'a Effects,
    &'a mut AttackCooldowns,
);

/// A protagonist is hurt by anyone who touches it, and any other actor only by those who are attacking it.
pub(crate) fn hurt_by_contact(
    In(mut touches): In<Vec<Touch>>,
    mut npcs: Query<Toucher>,
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (clock, knobs): (Res<Clock>, Res<EffectiveKnobs>),
    (mut due, mut strikes): (ResMut<DueList>, Outbox<Strike>),
) {
    for player in actors.protagonists() {
        let reach = player.radius + actors.largest_radius() + CONTACT_MARGIN;
        actors.for_each_near(player.at, reach, |npc| {
            touches.push((npc.entity, player.id))
        });
    }
    for (entity, target) in touches {
        let Ok((&row, attacks, modifiers, effects, mut cooldowns)) = npcs.get_mut(entity) else {
            continue;
        };
        let mut listed = attacks.iter().enumerate();
        let Some((index, attack)) =
            listed.find(|(_, attack)| attack.enabled && attack.kind == AttackKind::Contact)
        else {
            continue;
        };
        let Some((me, victim)) = actors.at_row(entity, row).zip(actors.get(target)) else {
            continue;
        };
        let may_attack = me.condition.can_act()
            && !knobs.suppress_firing
            && knobs.fire_rate * modifiers.attack_rate > 0.0;
        let is_enemy =
            victim.condition.is_standing() && alliances.are_hostile(me.faction, victim.faction);
        if !(may_attack && is_enemy && me.touches(victim, CONTACT_MARGIN, &layout)) {
            continue;
        }
        // Its cool-down runs only while it thinks.
        due.wake(entity);
        if cooldowns.is_ready(index as u32) {
            let state = &mut **cooldowns.0.get_or_insert_default();
            state.cooled = clock.tick();
            state.waits.resize(attacks.len(), 0.0);
            state.waits[index] = attack.interval;
            let way = (victim.at.ground - me.at.ground).normalize_or(Vec2::X);
            let strike = Strike {
                attacker: entity,
                target: victim.entity,
                attack: attack.name.clone(),
                damage: attack.damage * effects.damage * modifiers.damage,
                direction: layout.axes.lift(way),
            };
            strikes.push(me.id, strike);
        }
    }
    strikes.send();
}
