//! NPCs of `bevy_ai_director` that [Tnua](https://crates.io/crates/bevy-tnua) moves, on any of its 3D back ends.
//!
//! Add [`DirectorTnuaPlugin`] for a control scheme whose basis is `TnuaBuiltinWalk`. Every NPC with that scheme's
//! `TnuaController` is then driven through it. The manual's page on physics has the rest.

mod links;

use bevy::ecs::{
    query::QueryData,
    schedule::{InternedScheduleLabel, ScheduleLabel},
};
use bevy::prelude::*;
use bevy_ai_director::{
    actor::{Pose, Turning},
    brain::{ManualCrossings, ManualLinks, RootMotion},
    prelude::*,
    sim::{Axes, Clock},
    space::LinkKind,
};
use bevy_tnua::{
    TnuaScheme,
    builtins::{TnuaBuiltinClimb, TnuaBuiltinJump, TnuaBuiltinWalk},
    prelude::{TnuaController, TnuaUserControlsSystems},
};

/// Drives each NPC that has a `TnuaController<S>`.
///
/// It sets the NPC's `Mover` to `Game`, and its `Figure::foot_offset` to Tnua's float height. It takes the kinds of link
/// that the scheme has no action for out of `Locomotion::uses`, unless `ManualCrossings` leaves links to the game.
#[derive(Resource)]
pub struct DirectorTnuaPlugin<S> {
    jump: Option<fn(TnuaBuiltinJump) -> S>,
    climb: Option<fn(TnuaBuiltinClimb) -> S>,
    schedule: InternedScheduleLabel,
}

impl<S> DirectorTnuaPlugin<S> {
    /// For NPCs that only walk. `schedule` is the one that both Tnua and the AI run in.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self {
            jump: None,
            climb: None,
            schedule: schedule.intern(),
        }
    }

    /// Names the scheme's jump, with which NPCs take jumps and vaults.
    pub fn jumping(self, action: fn(TnuaBuiltinJump) -> S) -> Self {
        Self {
            jump: Some(action),
            ..self
        }
    }

    /// Names the scheme's climb, with which NPCs take ladders.
    pub fn climbing(self, action: fn(TnuaBuiltinClimb) -> S) -> Self {
        Self {
            climb: Some(action),
            ..self
        }
    }
}

impl<S: TnuaScheme<Basis = TnuaBuiltinWalk>> Plugin for DirectorTnuaPlugin<S> {
    fn build(&self, app: &mut App) {
        let drive = (walk::<S>, links::begin::<S>, links::cross::<S>).chain();
        app.insert_resource(Self { ..*self })
            .add_systems(self.schedule, adapt::<S>.before(DirectorSystems::All))
            .add_systems(
                self.schedule,
                drive
                    .in_set(TnuaUserControlsSystems)
                    .after(DirectorSystems::All),
            )
            .add_observer(
                |removed: On<Remove, Brain>, mut controllers: Query<&mut TnuaController<S>>| {
                    if let Ok(mut controller) = controllers.get_mut(removed.entity) {
                        controller.basis.desired_motion = Vec3::ZERO;
                    }
                },
            );
    }
}

/// Whether the game takes NPCs along links itself.
fn are_links_manual(manual: &ManualCrossings) -> bool {
    matches!(manual, ManualCrossings::Links | ManualCrossings::All)
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Settings {
    entity: Entity,
    mover: &'static mut Mover,
    figure: &'static mut Figure,
    locomotion: &'static mut Locomotion,
    has_manual_links: Has<ManualLinks>,
}

fn adapt<S: TnuaScheme<Basis = TnuaBuiltinWalk>>(
    mut npcs: Query<(&TnuaController<S>, Settings), With<Brain>>,
    (plugin, manual, axes): (Res<DirectorTnuaPlugin<S>>, Res<ManualCrossings>, Res<Axes>),
    mut commands: Commands,
) {
    let (jumps, climbs) = (plugin.jump.is_some(), plugin.climb.is_some());
    let kinds = [
        (LinkKind::Jump, jumps),
        (LinkKind::Vault, jumps),
        (LinkKind::Ladder, climbs),
    ];
    let lacking = kinds
        .into_iter()
        .filter(|&(_, has)| !has && !are_links_manual(&manual));
    for (controller, mut npc) in &mut npcs {
        npc.mover.set_if_neq(Mover::Game);
        if let Some(config) = &controller.basis_config {
            let height = config.float_height / axes.units_per_metre();
            npc.figure
                .map_unchanged(|figure| &mut figure.foot_offset)
                .set_if_neq(height);
        }
        let uses = lacking
            .clone()
            .fold(npc.locomotion.uses, |uses, (kind, _)| uses.without(kind));
        npc.locomotion
            .map_unchanged(|locomotion| &mut locomotion.uses)
            .set_if_neq(uses);
        if !npc.has_manual_links {
            commands.entity(npc.entity).try_insert(ManualLinks);
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Walker {
    motion: &'static DesiredMotion,
    root: Option<&'static RootMotion>,
    pose: &'static Pose,
    figure: &'static Figure,
    transform: &'static mut Transform,
}

/// Sets the velocity to walk at, which Tnua takes as a share of its own top speed.
fn set_velocity<S: TnuaScheme<Basis = TnuaBuiltinWalk>>(
    controller: &mut TnuaController<S>,
    velocity: Vec3,
) {
    let top_speed = controller
        .basis_config
        .as_ref()
        .map(|config| config.speed)
        .filter(|&speed| speed > 0.0);
    controller.basis.desired_motion =
        top_speed.map_or(Vec3::ZERO, |speed| velocity.with_y(0.0) / speed);
}

fn walk<S: TnuaScheme<Basis = TnuaBuiltinWalk>>(
    mut npcs: Query<(&mut TnuaController<S>, Walker), With<Brain>>,
    (axes, clock, mut last_step): (Res<Axes>, Res<Clock>, Local<u64>),
) {
    let is_paused = std::mem::replace(&mut *last_step, clock.steps()) == clock.steps();
    for (mut controller, mut npc) in &mut npcs {
        let velocity = if is_paused {
            Vec3::ZERO
        } else {
            npc.motion.total_velocity(npc.root, &axes)
        };
        set_velocity(&mut controller, velocity);
        // The transform is turned here, because Tnua cannot turn a body whose rotation is locked.
        let (from, to) = (npc.pose.facing(&axes).zx(), npc.motion.facing.zx());
        if !is_paused
            && npc.figure.turning == Turning::WithTransform
            && from != to
            && from != Vec2::ZERO
            && to != Vec2::ZERO
        {
            npc.transform
                .rotate_y(ops::atan2(from.perp_dot(to), from.dot(to)));
        }
    }
}
