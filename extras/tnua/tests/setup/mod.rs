//! A game in which Tnua moves NPCs, on either engine.

use avian3d::prelude as avian;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ai_director::{
    avian::Avian3dPlugin, brain::Fallback, orders::Duty, prelude::*, rapier::Rapier3dPlugin,
    space::LevelMesh,
};
use bevy_ai_director_tnua::DirectorTnuaPlugin;
use bevy_rapier3d::prelude as rapier;
use bevy_tnua::{builtins::*, prelude::*};
use bevy_tnua_avian3d::{TnuaAvian3dPlugin, TnuaAvian3dSensorShape};
use bevy_tnua_rapier3d::{TnuaRapier3dPlugin, TnuaRapier3dSensorShape};

/// An NPC's capsule, in metres.
#[derive(Clone, Copy)]
pub struct Body {
    /// The clearance that the NPC asks for, which is a little more than the capsule's.
    pub radius: f32,
    /// The length between its two half spheres.
    pub length: f32,
    /// How far its middle is above its feet.
    pub middle: f32,
}

#[derive(TnuaScheme)]
#[scheme(basis = TnuaBuiltinWalk)]
pub enum Moves {
    Jump(TnuaBuiltinJump),
    Climb(TnuaBuiltinClimb),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Engine {
    Avian,
    Rapier,
}

pub struct Game {
    pub app: App,
    pub body: Body,
    engine: Engine,
}

impl Game {
    pub fn new(engine: Engine, plugin: DirectorTnuaPlugin<Moves>) -> Self {
        let mut app = App::new();
        app.add_plugins((
            MinimalPlugins,
            TransformPlugin,
            AssetPlugin::default(),
            DirectorPlugin::default(),
        ))
        .add_plugins((
            bevy::mesh::MeshPlugin,
            bevy::world_serialization::WorldSerializationPlugin,
        ))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_plugins((TnuaControllerPlugin::<Moves>::new(FixedUpdate), plugin));
        match engine {
            Engine::Avian => app.add_plugins((
                avian::PhysicsPlugins::default(),
                TnuaAvian3dPlugin::new(FixedUpdate),
                Avian3dPlugin::default(),
            )),
            Engine::Rapier => app
                .insert_resource(rapier::TimestepMode::Fixed {
                    dt: 1.0 / 64.0,
                    substeps: 1,
                })
                .add_plugins(rapier::RapierPhysicsPlugin::<()>::default().in_fixed_schedule())
                .add_plugins((
                    TnuaRapier3dPlugin::new(FixedUpdate),
                    Rapier3dPlugin::default(),
                )),
        };
        app.finish();
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.update();
        let body = Body {
            radius: 0.3,
            length: 0.44,
            middle: 1.0,
        };
        Self { app, body, engine }
    }

    /// Spawns a fixed collider of these triangles.
    pub fn solid(&mut self, mesh: &LevelMesh, at: Vec3) {
        let corners = Vec::from_iter(
            mesh.triangles()
                .iter()
                .flat_map(|triangle| triangle.vertices),
        );
        let faces = (0..corners.len() as u32)
            .step_by(3)
            .map(|first| [first, first + 1, first + 2])
            .collect();
        let mut entity = self.app.world_mut().spawn(Transform::from_translation(at));
        match self.engine {
            Engine::Avian => entity.insert((
                avian::RigidBody::Static,
                avian::Collider::trimesh(corners, faces),
            )),
            Engine::Rapier => {
                entity.insert(rapier::Collider::trimesh(corners, faces).expect("some triangles"))
            }
        };
    }

    /// Spawns an NPC whose body floats above its feet.
    pub fn npc(&mut self, feet: Vec3, locomotion: Locomotion) -> Entity {
        let Body {
            radius,
            length,
            middle,
        } = self.body;
        let config = self
            .app
            .world_mut()
            .resource_mut::<Assets<MovesConfig>>()
            .add(MovesConfig {
                basis: TnuaBuiltinWalkConfig {
                    float_height: middle,
                    ..default()
                },
                jump: TnuaBuiltinJumpConfig {
                    height: 1.6,
                    ..default()
                },
                climb: TnuaBuiltinClimbConfig {
                    climb_speed: 2.0,
                    anchor_speed: 2.0,
                    ..default()
                },
            });
        let mut npc = self.app.world_mut().spawn((
            Brain::new(Fallback::KeepOrder),
            (locomotion, Figure::with_radius(radius)),
            Transform::from_translation(feet + Vec3::Y * middle),
            TnuaController::<Moves>::default(),
            TnuaConfig::<Moves>(config),
        ));
        match self.engine {
            Engine::Avian => npc.insert((
                (
                    avian::RigidBody::Dynamic,
                    avian::LockedAxes::ROTATION_LOCKED,
                    avian::Collider::capsule(radius - 0.02, length),
                ),
                TnuaAvian3dSensorShape(avian::Collider::cylinder(radius - 0.05, 0.0)),
            )),
            Engine::Rapier => npc.insert((
                (
                    rapier::RigidBody::Dynamic,
                    rapier::LockedAxes::ROTATION_LOCKED,
                    rapier::Collider::capsule_y(length / 2.0, radius - 0.02),
                ),
                TnuaRapier3dSensorShape(rapier::Collider::cylinder(0.0, radius - 0.05).raw),
            )),
        };
        npc.id()
    }

    pub fn feet(&self, npc: Entity) -> Vec3 {
        self.app
            .world()
            .get::<Transform>(npc)
            .expect("an NPC")
            .translation
            - Vec3::Y * self.body.middle
    }

    /// Orders an NPC to run to a goal, and updates until that has ended or so many seconds have passed.
    pub fn run_to(&mut self, npc: Entity, goal: Vec3, seconds: u32) {
        let order = self
            .app
            .world_mut()
            .resource_mut::<Orders>()
            .issue(npc, Order::move_to(goal).at(Gait::Run));
        for _ in 0..seconds * 64 {
            self.app.update();
            if self.app.world().get::<Duty>(npc).and_then(Duty::id) != Some(order) {
                break;
            }
        }
    }
}
