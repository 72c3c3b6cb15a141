//! The player: walking, using what is at hand, shoving, and being caught.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{
    brain::Impulse,
    prelude::*,
    sim::{Clock, Tick},
    space::{Door, Layout, NavLink},
};

use super::{
    doors,
    ladders::Climbing,
    level::{Plans, START, WAIST},
};

/// How far its hands reach, in metres.
const REACH: f32 = 1.7;

/// What the player asks for, and how the run stands.
#[derive(Component, Default)]
pub struct Intruder {
    /// On the ground axes, at full speed if it is a unit long.
    pub movement: Vec2,
    pub runs: bool,
    pub deed: Option<Deed>,
    pub has_plans: bool,
    pub caught: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    /// Knock out a guard who is not watching, or else use a door or the ladder.
    Use,
    /// Knock a guard back, and stun it.
    Shove,
}

/// A guard on the ground, whom nobody bumps into.
#[derive(Component)]
pub struct Out;

/// When a stun wears off.
#[derive(Component)]
pub struct Reeling(Tick);

pub fn walk(intruder: Single<(&Intruder, &mut LinearVelocity, &mut Transform)>) {
    let (intruder, mut velocity, mut transform) = intruder.into_inner();
    // Footsteps are heard from an actor's speed, and a creep is under the default for that.
    let wanted = intruder.movement.clamp_length_max(1.0) * if intruder.runs { 4.2 } else { 1.45 };
    velocity.0 = Vec3::new(wanted.x, velocity.y.min(0.5), wanted.y);
    if wanted != Vec2::ZERO {
        transform.look_to(velocity.with_y(0.0), Vec3::Y);
    }
}

type Guard<'a> = (Entity, &'a Transform, &'a Awareness, &'a mut Condition);

pub fn act(
    intruder: Single<(Entity, &StableId, &mut Intruder, &Transform), Without<Climbing>>,
    mut guards: Query<Guard, Without<Climbing>>,
    mut doors: Query<(Entity, &Transform, &mut Door)>,
    ladders: Query<(&Transform, &NavLink)>,
    plans: Query<(Entity, &Transform), With<Plans>>,
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut commands: Commands,
) {
    let (me, &id, mut intruder, at) = intruder.into_inner();
    let (at, feet) = (at.translation, at.translation - Vec3::Y * WAIST);
    for (plans, _) in plans
        .iter()
        .filter(|goal| goal.1.translation.distance(at) < 1.0)
    {
        commands.entity(plans).despawn();
        intruder.has_plans = true;
        info!("the plans are taken");
    }
    let Some(deed) = intruder.deed.take() else {
        return;
    };
    let is_at_hand = |there: Vec3| there.distance(at) < REACH && layout.can_see(at, there, 0.0);
    let guard = guards.iter_mut().find(|(_, there, awareness, condition)| {
        condition.is_standing()
            && is_at_hand(there.translation)
            && (deed == Deed::Shove
                || !condition.can_act()
                || !awareness.of(id).is_some_and(|meter| meter.is_watched()))
    });
    match (deed, guard) {
        (Deed::Shove, Some((guard, there, _, mut condition))) => {
            *condition = Condition::Stunned;
            commands.entity(guard).insert(Reeling(clock.after(1.5)));
            commands.write_message(Impulse::new(
                guard,
                (there.translation - at).normalize_or_zero() * 7.0,
            ));
        }
        (Deed::Shove, None) => {}
        (Deed::Use, Some((guard, _, _, mut condition))) => {
            *condition = Condition::Unconscious;
            commands.entity(guard).remove::<Reeling>().insert(Out);
        }
        (Deed::Use, None) => {
            if let Some((entity, _, mut door)) = doors
                .iter_mut()
                .find(|door| door.1.translation.distance(feet) < REACH)
            {
                doors::toggle(commands.entity(entity), &mut door);
            }
            let ends = ladders
                .iter()
                .map(|(foot, link)| [foot.translation, foot.transform_point(link.to)]);
            if let Some([from, to]) = ends
                .flat_map(|[a, b]| [[a, b], [b, a]])
                .find(|ends| ends[0].distance(feet) < REACH)
            {
                commands.entity(me).insert(Climbing::new(from, to));
            }
        }
    }
}

type Dazed<'a> = (
    Entity,
    &'a mut Condition,
    Option<&'a Reeling>,
    Has<Out>,
    Has<ColliderDisabled>,
);

/// Ends stuns, and takes the fallen out of physics until they are woken.
pub fn come_to(mut guards: Query<Dazed>, clock: Res<Clock>, mut commands: Commands) {
    for (guard, mut condition, reeling, is_out, is_ghost) in &mut guards {
        if reeling.is_some_and(|reeling| clock.reached(reeling.0)) {
            *condition = Condition::Active;
            commands.entity(guard).remove::<Reeling>();
        }
        match (is_out, is_ghost) {
            (true, false) => {
                _ = commands
                    .entity(guard)
                    .insert((ColliderDisabled, RigidBodyDisabled))
            }
            (false, true) => {
                _ = commands
                    .entity(guard)
                    .remove::<(ColliderDisabled, RigidBodyDisabled)>()
            }
            _ => {}
        }
    }
}

pub fn suffer(
    mut strikes: MessageReader<Strike>,
    mut victims: Query<(&mut Intruder, &mut Vitals, &mut Transform)>,
    mut commands: Commands,
) {
    for strike in strikes.read() {
        if let Ok((mut intruder, mut vitals, mut transform)) = victims.get_mut(strike.target) {
            vitals.health -= strike.damage * 2.0;
            if vitals.health <= 0.0 {
                (*vitals, transform.translation) = (Vitals::full(vitals.max), START);
                intruder.caught += 1;
                commands
                    .entity(strike.target)
                    .remove::<(Climbing, RigidBodyDisabled)>();
            }
        }
    }
}
