//! Moves, heals and respawns the player.

use bevy::prelude::*;

use crate::prelude::*;
use crate::sandbox::{Controls, Player, Scenario};
use crate::sim::Clock;
use crate::space::Layout;

type Walker<'a> = (&'a Player, &'a Controls, &'a Condition, &'a Figure);

pub(crate) fn move_players(
    mut players: Query<(Walker, &mut Transform, &mut Exposure)>,
    (scenario, layout, clock): (Res<Scenario>, Res<Layout>, Res<Clock>),
) {
    let rules = &scenario.player;
    for ((player, controls, condition, figure), mut transform, mut exposure) in &mut players {
        if !condition.can_act() {
            continue;
        }
        let slow = controls.sneak || player.dragging.is_some();
        let speed = if slow { rules.sneak_speed } else { rules.speed };
        let step = controls.movement.clamp_length_max(1.0) * speed * clock.dt();
        if step.is_finite() {
            transform.translation =
                layout.slide(transform.translation, step.extend(0.0), figure.radius);
        }
        if let Some(aim) = controls.aim.try_normalize() {
            transform.rotation = Quat::from_rotation_z(ops::atan2(-aim.x, aim.y));
        }
        let light = scenario.visibility_at(transform.translation.xy());
        exposure.visibility = light * if slow { rules.sneak_visibility } else { 1.0 };
        exposure.loudness = if slow { 0.0 } else { 1.0 };
    }
}

pub(crate) fn heal_and_respawn(
    mut players: Query<(&Player, &mut Vitals, &mut Condition, &mut Transform)>,
    (scenario, clock): (Res<Scenario>, Res<Clock>),
) {
    let rules = &scenario.player;
    for (player, mut vitals, mut condition, mut transform) in &mut players {
        let since_hurt = clock.since(player.hurt);
        if condition.is_body() && since_hurt >= rules.comes_back_after {
            (*condition, vitals.health) = (Condition::Active, vitals.max);
            if scenario.exit.is_none() {
                transform.translation = scenario.start.extend(transform.translation.z);
            }
        } else if *condition == Condition::Dead && scenario.exit.is_some() {
            *condition = Condition::Downed;
        } else if condition.is_standing() && since_hurt >= rules.heals_after {
            vitals.health = (vitals.health + rules.healing * clock.dt()).min(vitals.max);
        }
    }
}
