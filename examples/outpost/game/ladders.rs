//! Climbing, for guards and for the intruder.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{
    brain::{Crossing, EndCrossing},
    space::LinkKind,
};

use super::level::WAIST;

/// In metres per second.
const SPEED: f32 = 2.0;

/// Where a climber's transform is to go, the next place last. Physics lets go of it meanwhile.
#[derive(Component)]
#[require(RigidBodyDisabled)]
pub struct Climbing(Vec<Vec3>);

impl Climbing {
    /// Between two places for the feet: up and then in, or out and then down.
    pub fn new(from: Vec3, to: Vec3) -> Self {
        let top = if to.y > from.y {
            from.with_y(to.y)
        } else {
            to.with_y(from.y)
        };
        Self([to, top].map(|feet| feet + Vec3::Y * WAIST).into())
    }
}

pub fn mount(mut crossings: MessageReader<Crossing>, mut commands: Commands) {
    for crossing in crossings
        .read()
        .filter(|crossing| crossing.kind == LinkKind::Ladder)
    {
        commands
            .entity(crossing.npc)
            .insert(Climbing::new(crossing.from, crossing.to));
    }
}

pub fn climb(
    mut climbers: Query<(Entity, &mut Climbing, &mut Transform)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (climber, mut climbing, mut transform) in &mut climbers {
        let Some(&next) = climbing.0.last() else {
            commands
                .entity(climber)
                .remove::<(Climbing, RigidBodyDisabled)>();
            commands.write_message(EndCrossing::Done(climber));
            continue;
        };
        transform.translation = transform
            .translation
            .move_towards(next, SPEED * time.delta_secs());
        climbing.0.pop_if(|_| transform.translation == next);
    }
}
