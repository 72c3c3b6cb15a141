//! Meshes and light for the lamps, the ruled areas and the things that people use.

use bevy::{color::palettes::tailwind::*, light::NotShadowCaster, prelude::*};
use bevy_ai_director::{
    LampFromLight, brain::SmartObject, perception::PerceptionTuning, prelude::*, sim::Clock,
    space::Lamp,
};

use crate::{
    game::{
        alarm::Alarm,
        gun::Bullet,
        household::{AREAS, Laundry},
    },
    looks::Workshop,
};

/// The red light over the alarm panel.
#[derive(Component)]
struct Beacon;

/// The beam of a guard's torch.
#[derive(Component)]
struct Beam;

fn dress(
    lamps: Query<(Entity, &Lamp)>,
    objects: Query<(Entity, &SmartObject)>,
    laundry: Single<Entity, With<Laundry>>,
    npcs: Query<(Entity, &Senses)>,
    mut shop: Workshop,
) {
    for (entity, lamp) in &lamps {
        let light = PointLight {
            color: AMBER_100.into(),
            intensity: lamp.range * 4e4,
            range: lamp.range,
            shadow_maps_enabled: true,
            ..default()
        };
        shop.commands
            .entity(entity)
            .insert((light, LampFromLight::default()));
        shop.add_glowing(entity, Sphere::new(0.2), AMBER_100)
            .insert(NotShadowCaster);
    }
    for (entity, object) in &objects {
        let (size, color) = match object.activity.as_str() {
            SmartObject::ALARM => {
                shop.add(entity, Cuboid::new(0.6, 0.8, 0.2), RED_600, default());
                let light = PointLight {
                    color: RED_500.into(),
                    intensity: 0.0,
                    range: 25.0,
                    ..default()
                };
                shop.commands.spawn((
                    Beacon,
                    light,
                    Transform::from_xyz(0.0, 1.0, 1.5),
                    ChildOf(entity),
                ));
                continue;
            }
            SmartObject::GUN => {
                let barrel = Transform::from_xyz(0.0, 1.4, -0.4);
                shop.add_glowing(entity, Cuboid::new(0.18, 0.18, 1.3), ZINC_400)
                    .insert(barrel);
                (Vec3::new(0.2, 1.4, 0.2), ZINC_700)
            }
            SmartObject::HIDE => (Vec3::new(0.9, 2.0, 0.6), TEAL_700),
            "stove" => (Vec3::new(1.4, 0.9, 0.7), ZINC_700),
            _ => (Vec3::new(1.4, 0.4, 0.5), AMBER_700),
        };
        shop.add(
            entity,
            Cuboid::from_size(size),
            color,
            Transform::from_xyz(0.0, size.y / 2.0, 0.0),
        );
    }
    shop.add_glowing(*laundry, Cuboid::new(0.1, 1.0, 1.0), SLATE_300);
    for (name, middle, size) in AREAS {
        let (height, color) = match name {
            "bush" => (1.8, GREEN_700.with_alpha(0.6)),
            "gravel" => (0.03, STONE_400),
            _ => (0.03, RED_800),
        };
        let area = shop
            .commands
            .spawn(Transform::from_translation(middle + Vec3::Y * height / 2.0))
            .id();
        shop.add(area, Cuboid::new(size.x, height, size.y), color, default())
            .insert(NotShadowCaster);
    }
    for (npc, senses) in npcs.iter().filter(|(_, senses)| senses.torch > 0.0) {
        let outer_angle = PerceptionTuning::default().torch_cone.to_radians() / 2.0;
        let beam = SpotLight {
            intensity: 1.5e6,
            range: senses.torch,
            outer_angle,
            inner_angle: outer_angle * 0.7,
            ..default()
        };
        shop.commands.spawn((
            Beam,
            beam,
            Transform::from_xyz(0.0, 0.3, -0.4),
            ChildOf(npc),
        ));
    }
}

fn switch(
    mut beacon: Single<&mut PointLight, With<Beacon>>,
    mut beams: Query<(&ChildOf, &mut Visibility), With<Beam>>,
    (conditions, alarm, clock): (Query<&Condition>, Res<Alarm>, Res<Clock>),
) {
    let is_lit = !clock.reached(alarm.0) && clock.tick().0 % 48 < 32;
    beacon.intensity = if is_lit { 2e6 } else { 0.0 };
    for (bearer, mut visibility) in &mut beams {
        let is_held = conditions
            .get(bearer.parent())
            .is_ok_and(|it| it.is_standing());
        visibility.set_if_neq(if is_held {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}

fn dress_bullet(added: On<Add, Bullet>, mut shop: Workshop) {
    shop.add_glowing(added.entity, Sphere::new(0.12), ORANGE_400)
        .insert(NotShadowCaster);
}

pub fn plugin(app: &mut App) {
    app.insert_resource(bevy::light::PointLightShadowMap { size: 256 })
        .add_systems(PostStartup, dress.before(TransformSystems::Propagate))
        .add_systems(Update, switch)
        .add_observer(dress_bullet);
}
