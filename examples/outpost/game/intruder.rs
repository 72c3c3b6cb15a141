//! The player: walking, using what is at hand, shoving, and being caught.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{
    actor::{CompanionOf, Crime, Disguise, HidingIn},
    brain::Impulse,
    prelude::*,
    sim::{Clock, Tick},
    space::{Door, Layout, NavLink},
};

use super::{
    doors,
    gun::Hit,
    ladders::Climbing,
    level::{Plans, START, WAIST},
};

/// How far its hands reach, in metres.
pub const REACH: f32 = 1.7;

/// Seconds that the partner has to get the intruder up again.
const BLEEDS_FOR: f32 = 8.0;

/// What the player asks for, and how the run stands.
#[derive(Component, Default)]
pub struct Intruder {
    /// On the ground axes, at full speed if it is a unit long.
    pub movement: Vec2,
    pub runs: bool,
    pub deed: Option<Deed>,
    pub has_plans: bool,
    pub caught: u32,
    /// When it last went down.
    fell: Tick,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    /// Knock out a guard who is not watching, or else use a door or the ladder.
    Use,
    /// Knock a guard back, and stun it.
    Shove,
    /// Take clothes, put out a lamp, cut the alarm, or get into or out of a locker.
    Trick,
}

/// A guard on the ground, whom nobody bumps into.
#[derive(Component)]
pub struct Out;

/// When a stun wears off.
#[derive(Component)]
pub struct Reeling(Tick);

type Walker<'a> = (
    &'a mut Intruder,
    &'a mut LinearVelocity,
    &'a mut Transform,
    &'a Condition,
    Has<HidingIn>,
);

pub fn walk(intruder: Single<Walker>) {
    let (mut intruder, mut velocity, mut transform, condition, is_hiding) = intruder.into_inner();
    if is_hiding || !condition.can_act() {
        intruder.movement = Vec2::ZERO;
        intruder
            .deed
            .take_if(|deed| !is_hiding || *deed != Deed::Trick);
    }
    // Footsteps are heard from an actor's speed, and a creep is under the default for that.
    let wanted = intruder.movement.clamp_length_max(1.0) * if intruder.runs { 4.2 } else { 1.45 };
    velocity.0 = Vec3::new(wanted.x, velocity.y.min(0.5), wanted.y);
    if wanted != Vec2::ZERO {
        transform.look_to(velocity.with_y(0.0), Vec3::Y);
    }
}

type Guard<'a> = (Entity, &'a Transform, &'a Awareness, &'a mut Condition);

type IsInReach = (Without<Climbing>, Without<CompanionOf>);

pub fn act(
    intruder: Single<(Entity, &StableId, &mut Intruder, &Transform), Without<Climbing>>,
    mut guards: Query<Guard, IsInReach>,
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
        commands.write_message(Crime::by(me));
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
            commands.write_message(Hurt::new(guard, 0.0).by(me));
            commands.entity(guard).insert(Reeling(clock.after(1.5)));
            commands.write_message(Impulse::new(
                guard,
                (there.translation - at).normalize_or_zero() * 7.0,
            ));
        }
        (Deed::Shove, None) | (Deed::Trick, _) => {}
        (Deed::Use, Some((guard, _, _, mut condition))) => {
            *condition = Condition::Unconscious;
            commands.write_message(Crime::by(me));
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

/// Blows and bullets wear a guard down until it is out. The intruder goes down, and is caught unless its partner gets it up.
pub fn suffer(
    (mut strikes, mut hits): (MessageReader<Strike>, MessageReader<Hit>),
    mut victims: Query<(&mut Vitals, &mut Condition), Without<CompanionOf>>,
    intruder: Single<(Entity, &mut Intruder, &mut Transform)>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    let (me, mut intruder, mut transform) = intruder.into_inner();
    let blows = strikes
        .read()
        .map(|it| (it.attacker, it.target, it.damage * 2.0));
    let bullets = hits.read().map(|it| (it.shooter, it.target, it.damage));
    for (attacker, target, damage) in blows.chain(bullets) {
        let victim = victims.get_mut(target).ok();
        let Some((mut vitals, mut condition)) = victim.filter(|victim| victim.1.is_standing())
        else {
            continue;
        };
        vitals.health = (vitals.health - damage).max(0.0);
        commands.write_message(Hurt::new(target, damage).by(attacker));
        if vitals.health == 0.0 && target == me {
            (*condition, intruder.fell) = (Condition::Downed, clock.tick());
        } else if vitals.health == 0.0 {
            *condition = Condition::Unconscious;
            commands.entity(target).remove::<Reeling>().insert(Out);
        }
    }
    if let Ok((mut vitals, mut condition)) = victims.get_mut(me)
        && *condition == Condition::Downed
        && clock.since(intruder.fell) > BLEEDS_FOR
    {
        (*vitals, *condition, transform.translation) =
            (Vitals::full(vitals.max), Condition::Active, START);
        intruder.caught += 1;
        commands
            .entity(me)
            .remove::<(Climbing, RigidBodyDisabled, Disguise, HidingIn)>();
    }
}
