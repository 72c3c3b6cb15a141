//! The player: what it can do, moving, healing and coming back.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Loadout, Scenario};
use crate::prelude::*;
use crate::sim::{Clock, Tick, settings};
use crate::space::Layout;

settings! {
    /// What the player can do. Lengths are in metres and times in seconds.
    pub struct PlayerRules {
        /// Its health when unhurt.
        health: f32 = 100.0, [1, 1e9];
        /// Health regained per second, once it has been left alone.
        healing: f32 = 8.0, [0, 1e9, "/s"];
        /// How long it must be left alone for that.
        heals_after: f32 = 4.0, [0, 3600, "s"];
        /// How long it lies dead before it comes back.
        comes_back_after: f32 = 2.0, [0, 3600, "s"];
        /// Its speed, in metres per second.
        speed: f32 = 4.8, [0, 50, "m/s"];
        /// Its speed when it sneaks, which is silent.
        sneak_speed: f32 = 2.4, [0, 50, "m/s"];
        /// How visible it is when it sneaks.
        sneak_visibility: f32 = 0.6, [0, 1];
        /// How visible it is in a shade.
        shade_visibility: f32 = 0.35, [0, 1];
        /// The damage of one shot.
        shot_damage: f32 = 14.0, [0, 1e9];
        /// The time between shots.
        shot_interval: f32 = 13.0 / 64.0, [0.01, 60, "s"];
        /// The speed of a shot, in metres per second.
        shot_speed: f32 = 30.0, [1, 1000, "m/s"];
        /// How far a shot is heard.
        shot_noise: f32 = 22.0, [0, 1000, "m"];
        /// How near it must be to take an NPC down or to drag a body.
        reach: f32 = 1.6, [0, 100, "m"];
        /// How far it throws a decoy.
        decoy_range: f32 = 12.0, [0, 100, "m"];
        /// How far a decoy is heard.
        decoy_noise: f32 = 12.0, [0, 1000, "m"];
        /// The time between decoys.
        decoy_interval: f32 = 3.0, [0, 3600, "s"];
        /// The time without a kill that ends a streak.
        streak_lasts: f32 = 5.0, [0, 3600, "s"];
    }
}

/// The sandbox's protagonist.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[require(Protagonist, Controls, Loadout, PlayerView = PlayerView::AllRound)]
pub struct Player {
    /// Whether nothing can hurt it.
    pub god_mode: bool,
    pub(super) next_shot: Tick,
    /// Seconds that rounding to ticks took off its last interval, which the next makes up for.
    pub(super) shot_lag: f32,
    pub(super) next_decoy: Tick,
    pub(super) hurt: Tick,
    #[entities]
    pub(super) dragging: Option<Entity>,
}

/// What a player is asking for. A person's input or a [`Bot`](super::Bot) writes it.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// The way to go, at full speed if it is a unit long.
    pub movement: Vec2,
    /// From the player to what it is aiming at, in metres.
    pub aim: Vec2,
    /// Move slowly and silently.
    pub sneak: bool,
    /// Shoot.
    pub fire: bool,
    /// Kill an NPC within reach that is not watching, silently.
    pub take_down: bool,
    /// Throw something noisy along the aim.
    pub decoy: bool,
    /// Drag a body that is within reach.
    pub drag: bool,
}

type Walker<'a> = (&'a Player, &'a Controls, &'a Condition, &'a Figure);

pub(super) fn walk(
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
        let at = transform.translation.xy();
        let shaded = scenario
            .shades
            .iter()
            .any(|shade| shade.at.distance(at) < shade.radius);
        let light = if shaded { rules.shade_visibility } else { 1.0 };
        exposure.visibility = light * if slow { rules.sneak_visibility } else { 1.0 };
        exposure.loudness = if slow { 0.0 } else { 1.0 };
    }
}

pub(super) fn recover(
    mut players: Query<(&Player, &mut Vitals, &mut Condition, &mut Transform)>,
    (scenario, clock): (Res<Scenario>, Res<Clock>),
) {
    let rules = &scenario.player;
    for (player, mut vitals, mut condition, mut transform) in &mut players {
        let left_alone = clock.since(player.hurt);
        if *condition == Condition::Dead && left_alone >= rules.comes_back_after {
            (*condition, vitals.health) = (Condition::Active, vitals.max);
            transform.translation = scenario.start.extend(transform.translation.z);
        } else if condition.is_standing() && left_alone >= rules.heals_after {
            vitals.health = (vitals.health + rules.healing * clock.dt()).min(vitals.max);
        }
    }
}
