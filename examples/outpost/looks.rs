//! The house, the actors, the moon and the camera.

use std::f32::consts::FRAC_PI_2;

use bevy::{
    color::palettes::tailwind::*, core_pipeline::tonemapping::Tonemapping,
    ecs::system::SystemParam, prelude::*,
};
use bevy_ai_director::{
    actor::{Actor, Disguise, HidingIn},
    behaviour::{Behaviour, Composure},
    debug::alert_color,
    prelude::*,
    space::{Door, DoorState, Lamp, NavLink},
};

use crate::game::{
    intruder::Intruder,
    level::{Block, HOUSE, Plans, Stuff, UPSTAIRS, WAIST},
};

/// What turns on an entity: a door's leaf, or a guard's figure.
#[derive(Component)]
struct Hinge;

#[derive(SystemParam)]
pub struct Workshop<'w, 's> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    pub commands: Commands<'w, 's>,
}

impl Workshop<'_, '_> {
    /// Adds a part that shows in the dark.
    pub fn add_glowing(
        &mut self,
        parent: Entity,
        mesh: impl Into<Mesh>,
        color: Srgba,
    ) -> EntityCommands<'_> {
        let material = self.materials.add(StandardMaterial {
            unlit: true,
            ..Color::from(color).into()
        });
        let mut part = self.add(parent, mesh, color, default());
        part.insert(MeshMaterial3d(material));
        part
    }

    pub fn add(
        &mut self,
        parent: Entity,
        mesh: impl Into<Mesh>,
        color: Srgba,
        at: Transform,
    ) -> EntityCommands<'_> {
        let material = StandardMaterial {
            perceptual_roughness: 1.0,
            ..Color::from(color).into()
        };
        self.commands
            .entity(parent)
            .insert_if_new(Visibility::default());
        self.commands.spawn((
            Mesh3d(self.meshes.add(mesh)),
            MeshMaterial3d(self.materials.add(material)),
            at,
            ChildOf(parent),
        ))
    }
}

fn dress_level(
    blocks: Query<(Entity, &Block, &Transform)>,
    doors: Query<(Entity, &Door)>,
    ladders: Query<Entity, With<NavLink>>,
    plans: Query<Entity, With<Plans>>,
    mut shop: Workshop,
) {
    for (entity, &Block(stuff, size), placed) in &blocks {
        let color = match stuff {
            Stuff::Ground => Srgba::rgb(0.2, 0.27, 0.22),
            Stuff::Floor | Stuff::Stairs => STONE_500,
            Stuff::Wall => STONE_400,
            Stuff::Crate => AMBER_800,
            Stuff::Glass => SKY_300.with_alpha(0.25),
        };
        if stuff != Stuff::Stairs {
            shop.add(entity, Cuboid::from_size(size), color, default());
            continue;
        }
        for step in (0..15_u8).map(f32::from) {
            let at = Transform::from_xyz(((step + 0.5) / 15.0 - 0.5) * size.x, 0.0, 0.0);
            shop.add(
                entity,
                Cuboid::new(0.42, 0.2, size.z),
                color,
                at.with_rotation(placed.rotation.inverse()),
            );
        }
    }
    for (entity, door) in &doors {
        let leaf = Mesh::from(Cuboid::new(door.width, door.height, 0.1))
            .translated_by(Vec3::new(door.width, door.height, 0.0) / 2.0);
        shop.add(
            entity,
            leaf,
            ORANGE_700,
            Transform::from_xyz(-door.width / 2.0, 0.0, 0.0),
        )
        .insert(Hinge);
    }
    for ladder in &ladders {
        for z in [-0.35, 0.35] {
            shop.add(
                ladder,
                Cuboid::new(0.08, 3.8, 0.08),
                YELLOW_400,
                Transform::from_xyz(0.42, 1.9, z),
            );
        }
        for rung in (1..9_u8).map(f32::from) {
            shop.add(
                ladder,
                Cuboid::new(0.06, 0.06, 0.7),
                YELLOW_400,
                Transform::from_xyz(0.42, rung * 0.37, 0.0),
            );
        }
    }
    for plans in &plans {
        shop.add_glowing(plans, Cuboid::new(0.7, 0.15, 0.5), YELLOW_300);
    }
}

fn dress_actors(actors: Query<(Entity, Option<&Behaviour>), With<Actor>>, mut shop: Workshop) {
    for (actor, behaviour) in &actors {
        let is_dog = behaviour.is_some_and(|behaviour| behaviour.name() == "animal");
        let shape = match is_dog {
            true => Mesh::from(Cuboid::new(0.4, 0.5, 0.9)).translated_by(Vec3::Y * -0.6),
            false => Capsule3d::new(0.3, 1.2).into(),
        };
        let figure = shop.add_glowing(actor, shape, LIME_400).insert(Hinge).id();
        shop.add(
            figure,
            Cuboid::new(0.44, 0.16, 0.3),
            SLATE_900,
            Transform::from_translation(if is_dog {
                Vec3::new(0.0, -0.4, -0.5)
            } else {
                Vec3::new(0.0, 0.6, -0.2)
            }),
        );
    }
    let moon = DirectionalLight {
        color: SKY_200.into(),
        illuminance: 220.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let shadows = bevy::light::CascadeShadowConfigBuilder {
        num_cascades: 1,
        maximum_distance: 50.0,
        ..default()
    };
    shop.commands.spawn((
        moon,
        shadows.build(),
        Transform::default().looking_to(Vec3::new(0.5, -1.0, -0.3), Vec3::Y),
    ));
    shop.commands.spawn((
        Camera3d::default(),
        Tonemapping::None,
        Msaa::Off,
        AmbientLight {
            brightness: 45.0,
            ..default()
        },
    ));
}

type Look<'a> = (
    &'a Condition,
    Option<(&'a AlertLevel, &'a Attacking)>,
    (Option<&'a Composure>, Option<&'a Disguise>),
    (Has<MemberOf>, Has<HidingIn>),
);

fn pose(
    mut hinges: Query<(&ChildOf, &mut Transform, &MeshMaterial3d<StandardMaterial>), With<Hinge>>,
    (doors, actors): (Query<&Door>, Query<Look>),
    (time, mut materials): (Res<Time>, ResMut<Assets<StandardMaterial>>),
) {
    for (parent, mut hinge, material) in &mut hinges {
        let (mut rotation, mut height) = (Quat::IDENTITY, 0.0);
        if doors
            .get(parent.parent())
            .is_ok_and(|door| door.state == DoorState::Open)
        {
            rotation = Quat::from_rotation_y(FRAC_PI_2);
        }
        if let Ok((condition, npc, (composure, disguise), (is_guard, is_hiding))) =
            actors.get(parent.parent())
        {
            (rotation, height) = match (condition, npc.and_then(|(_, attacking)| attacking.swing()))
            {
                _ if is_hiding => (Quat::IDENTITY, -1.6),
                _ if composure == Some(&Composure::Cowering) => (Quat::from_rotation_x(-0.5), -0.5),
                _ if condition.is_body() => (Quat::from_rotation_x(FRAC_PI_2), 0.3 - WAIST),
                (Condition::Stunned, _) => (Quat::from_rotation_x(0.4), 0.0),
                (_, swing) => (Quat::from_rotation_x(swing.map_or(0.0, |_| -0.35)), 0.0),
            };
            let color: Color = match (npc, disguise.map(|disguise| disguise.role.as_str())) {
                _ if condition.is_body() => SLATE_400.into(),
                (Some((&alert, _)), _) if is_guard => alert_color(alert),
                (Some(_), _) if composure.is_some() => STONE_200.into(),
                (Some(_), _) => EMERALD_600.into(),
                (None, Some("guard")) => TEAL_300.into(),
                (None, Some(_)) => LIME_100.into(),
                (None, None) => LIME_400.into(),
            };
            if materials
                .get(material)
                .is_some_and(|material| material.base_color != color)
                && let Some(mut material) = materials.get_mut(material)
            {
                material.base_color = color;
            }
        }
        let share = (time.delta_secs() * 12.0).min(1.0);
        hinge.rotation = hinge.rotation.slerp(rotation, share);
        hinge.translation.y = hinge.translation.y.lerp(height, share);
    }
}

/// Not a lamp, since hiding its light would switch it off.
type Root = (
    Without<ChildOf>,
    Without<Camera>,
    Without<DirectionalLight>,
    Without<Lamp>,
);

/// Follows the player, and takes the upper storey away while that would hide it.
fn follow(
    intruder: Single<&Transform, (With<Intruder>, Without<Camera>)>,
    mut camera: Single<&mut Transform, With<Camera>>,
    mut things: Query<(&Transform, &mut Visibility), Root>,
) {
    let at = intruder.translation;
    let middle = at * Vec3::new(0.25, 0.5, 0.35) + Vec3::Z * 1.5;
    **camera = Transform::from_translation(middle + Vec3::new(0.0, 25.0, 15.0))
        .looking_at(middle, Vec3::Y);
    let hidden_ground = Rect::from_corners(HOUSE.min - Vec2::Y * 3.0, HOUSE.max);
    let is_under = at.y < UPSTAIRS - 0.3 && hidden_ground.contains(at.xz());
    for (placed, mut visibility) in &mut things {
        let is_cut = is_under && placed.translation.y > UPSTAIRS - 0.2;
        visibility.set_if_neq(if is_cut {
            Visibility::Hidden
        } else {
            Visibility::Inherited
        });
    }
}

pub fn plugin(app: &mut App) {
    // Cones lie on the floor, and would flicker in it.
    app.world_mut()
        .resource_mut::<GizmoConfigStore>()
        .config_mut::<DefaultGizmoConfigGroup>()
        .0
        .depth_bias = -0.01;
    app.insert_resource(ClearColor(SLATE_900.into()))
        .add_systems(
            PostStartup,
            (dress_level, dress_actors).before(TransformSystems::Propagate),
        )
        .add_systems(Update, (pose, follow));
}
