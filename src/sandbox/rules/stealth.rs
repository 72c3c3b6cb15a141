//! The player's stealth actions: takedowns, decoys and dragging bodies.

use bevy::{ecs::query::QueryData, prelude::*};

use super::combat::{Hit, HitQueue};
use crate::actor::{CompanionOf, status::awareness::Meter};
use crate::prelude::*;
use crate::sandbox::{Controls, Player, Scenario, Score};
use crate::sim::Clock;
use crate::space::Layout;

/// How far behind the player a dragged body trails, in metres.
const DRAG_DISTANCE: f32 = 0.7;

type Actor<'a> = (Entity, &'a StableId, &'a Condition, &'a Transform);

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Npc {
    entity: Entity,
    id: &'static StableId,
    condition: &'static Condition,
    awareness: &'static Awareness,
    vitals: &'static Vitals,
    transform: &'static mut Transform,
}

pub(crate) fn stealth_actions(
    mut players: Query<(Actor, &Controls, &mut Player)>,
    mut npcs: Query<Npc, (Without<Player>, Without<CompanionOf>)>,
    (scenario, layout, clock): (Res<Scenario>, Res<Layout>, Res<Clock>),
    (mut queue, mut score): (ResMut<HitQueue>, ResMut<Score>),
    mut noises: MessageWriter<Noise>,
) {
    let rules = &scenario.player;
    for ((entity, &id, condition, transform), controls, mut player) in &mut players {
        let (at, able) = (transform.translation, condition.can_act());
        let nearest = |wanted: &dyn Fn(&Condition, &Awareness) -> bool| {
            let gap = |there: &Transform| there.translation.xy().distance(at.xy());
            let near = npcs.iter().filter(|npc| {
                gap(npc.transform) <= rules.reach
                    && wanted(npc.condition, npc.awareness)
                    && layout.can_see(at, npc.transform.translation, 1.0)
            });
            let nearest = near.min_by_key(|npc| (gap(npc.transform).to_bits(), *npc.id));
            nearest.map(|npc| npc.entity)
        };
        let unaware = |condition: &Condition, awareness: &Awareness| {
            condition.is_standing() && !awareness.of(id).is_some_and(Meter::is_watched)
        };
        let takes_down = able && controls.take_down;
        let victim = takes_down.then(|| nearest(&unaware)).flatten();
        let held = player.dragging.filter(|&body| npcs.contains(body));
        let body = || held.or_else(|| nearest(&|condition, _| condition.is_body()));
        player.dragging = (able && controls.drag).then(body).flatten();

        if let Some(victim) = victim.and_then(|victim| npcs.get(victim).ok()) {
            score.takedowns += 1;
            queue.pending.push(Hit {
                victim: victim.entity,
                attacker: entity,
                damage: victim.vitals.health,
                direction: Vec3::ZERO,
            });
        }
        if let Some(npc) = player.dragging.and_then(|body| npcs.get_mut(body).ok()) {
            let mut body = npc.transform;
            let behind = (body.translation - at)
                .with_z(0.0)
                .clamp_length_max(DRAG_DISTANCE);
            body.translation = layout.slide(at, behind, 0.2).with_z(body.translation.z);
        }
        if able && controls.decoy && controls.aim.is_finite() && clock.reached(player.next_decoy) {
            player.next_decoy = clock.after(rules.decoy_interval);
            let throw = controls.aim.clamp_length_max(rules.decoy_range).extend(0.0);
            let wall = layout.sight_hit(at, at + throw, 1.0);
            let share = wall.map_or(1.0, |share| share * 0.95);
            noises.write(Noise::disturbance(at + throw * share, rules.decoy_noise).thrown_from(at));
        }
    }
}
