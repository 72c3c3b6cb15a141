//! The player's quiet moves: takedowns, decoys and dragging bodies.

use bevy::prelude::*;

use super::combat::{Blow, Blows};
use crate::actor::status::awareness::Meter;
use crate::prelude::*;
use crate::sandbox::{Controls, Player, Scenario, Score};
use crate::sim::Clock;
use crate::space::Layout;

/// How far behind the player a dragged body trails, in metres.
const TRAIL: f32 = 0.7;

type Actor<'a> = (
    Entity,
    &'a StableId,
    &'a Condition,
    &'a Transform,
    &'a Controls,
    &'a mut Player,
);
type Npc<'a> = (
    Entity,
    &'a StableId,
    &'a Condition,
    &'a Awareness,
    &'a Vitals,
    &'a mut Transform,
);

pub(crate) fn act(
    mut players: Query<Actor>,
    mut npcs: Query<Npc, Without<Player>>,
    (scenario, layout, clock): (Res<Scenario>, Res<Layout>, Res<Clock>),
    (mut blows, mut score): (ResMut<Blows>, ResMut<Score>),
    mut noises: MessageWriter<Noise>,
) {
    let rules = &scenario.player;
    for (entity, &id, condition, transform, controls, mut player) in &mut players {
        let (at, able) = (transform.translation, condition.can_act());
        let nearest = |wanted: &dyn Fn(&Condition, &Awareness) -> bool| {
            let near = npcs
                .iter()
                .filter(|(_, _, condition, awareness, _, there)| {
                    there.translation.xy().distance(at.xy()) <= rules.reach
                        && wanted(condition, awareness)
                        && layout.can_see(at, there.translation, 1.0)
                });
            let gap = |there: &Transform| there.translation.xy().distance(at.xy()).to_bits();
            near.min_by_key(|npc| (gap(npc.5), *npc.1)).map(|npc| npc.0)
        };
        let unaware = |condition: &Condition, awareness: &Awareness| {
            condition.is_standing() && !awareness.of(id).is_some_and(Meter::is_watched)
        };
        let victim = (able && controls.take_down)
            .then(|| nearest(&unaware))
            .flatten();
        let held = player.dragging.filter(|&body| npcs.contains(body));
        let body = || held.or_else(|| nearest(&|condition, _| condition.is_body()));
        player.dragging = (able && controls.drag).then(body).flatten();

        if let Some((victim, .., vitals, _)) = victim.and_then(|victim| npcs.get(victim).ok()) {
            score.takedowns += 1;
            blows.0.push(Blow {
                victim,
                attacker: entity,
                damage: vitals.health,
                direction: Vec3::ZERO,
            });
        }
        if let Some((.., mut body)) = player.dragging.and_then(|body| npcs.get_mut(body).ok()) {
            let behind = (body.translation - at).with_z(0.0).clamp_length_max(TRAIL);
            body.translation = layout.slide(at, behind, 0.2).with_z(body.translation.z);
        }
        if able && controls.decoy && controls.aim.is_finite() && clock.reached(player.next_decoy) {
            player.next_decoy = clock.after(rules.decoy_interval);
            let throw = controls.aim.clamp_length_max(rules.decoy_range).extend(0.0);
            let share = layout
                .sight_hit(at, at + throw, 1.0)
                .map_or(1.0, |share| share * 0.95);
            noises.write(Noise::disturbance(at + throw * share, rules.decoy_noise).thrown_from(at));
        }
    }
}
