//! Knock-back: impulses that push an NPC along the ground and decay with drag.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use crate::actor::{Condition, DueList, Thinks};
use crate::brain::{BrainTuning, DesiredMotion, Locomotion, Route, Travel};
use crate::settings::Live;
use crate::sim::{Axes, Clock, Inbox};

/// The most that impulses add up to, in metres per second.
const MAX_PUSH_SPEED: f32 = 90.0;

/// Knocks an NPC along the ground, whatever it is doing. The mover never takes it through a wall or
/// off a floor, and its order goes on from where it ends up.
#[derive(Message, MapEntities, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Impulse {
    /// Who is knocked.
    #[entities]
    pub npc: Entity,
    /// The velocity that it gains, in the game's units per second. By default 6 m/s goes about 1 m.
    /// The NPC's `knock_back_resistance` takes its share off.
    pub velocity: Vec3,
}

impl Impulse {
    /// Adds this velocity to an NPC.
    pub fn new(npc: Entity, velocity: Vec3) -> Self {
        Self { npc, velocity }
    }
}

pub(crate) fn apply_impulses(
    mut impulses: Inbox<Impulse>,
    mut npcs: Query<(&Condition, &Route, &mut DesiredMotion), Thinks>,
    locomotions: Query<&Locomotion>,
    mut due: ResMut<DueList>,
    (axes, clock, tuning): (Res<Axes>, Res<Clock>, Res<Live<BrainTuning>>),
) {
    let is_held = |condition: &Condition, route: &Route| {
        *condition == Condition::Absent || route.travel() == Travel::Crossing
    };
    let drag = tuning.steering.push_drag * clock.dt() * axes.units_per_metre();
    due.for_each_busy(&mut npcs, |(condition, route, mut motion)| {
        if motion.push != Vec3::ZERO {
            motion.push = match is_held(condition, route) {
                true => Vec3::ZERO,
                false => motion.push.move_towards(Vec3::ZERO, drag),
            };
        }
    });
    for impulse in impulses.read() {
        let resisted = locomotions
            .get(impulse.npc)
            .map_or(0.0, |own| own.knock_back_resistance);
        let gain = axes.ground(impulse.velocity) * (1.0 - resisted);
        if !gain.length_squared().is_finite() {
            warn_once!("an impulse of {} is ignored", impulse.velocity);
        } else if let Ok((condition, route, mut motion)) = npcs.get_mut(impulse.npc)
            && !is_held(condition, route)
        {
            due.wake(impulse.npc);
            motion.push =
                axes.vector((axes.ground(motion.push) + gain).clamp_length_max(MAX_PUSH_SPEED));
        }
    }
}
