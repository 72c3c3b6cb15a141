//! What makes the outpost a place to sneak through: lamps, ruled areas, things to use, and those who live there.

use bevy::prelude::*;
use bevy_ai_director::{
    behaviour::{Behaviour, Behaviours},
    brain::SmartObject,
    perception::Daylight,
    prelude::*,
    space::{Area, AreaRules, Lamp},
};

use super::level::{UPSTAIRS, body};

/// A cook's clothes on a line, for the taking.
#[derive(Component)]
pub struct Laundry;

pub const LAUNDRY: Vec3 = Vec3::new(-15.5, 1.0, 5.0);
pub const PANEL: Vec3 = Vec3::new(1.5, 1.3, 5.05);

/// Each area's name, middle and size on the ground.
pub const AREAS: [(&str, Vec3, Vec2); 4] = [
    ("office", Vec3::new(4.7, UPSTAIRS, 0.0), Vec2::new(4.2, 9.6)),
    ("gravel", Vec3::new(-3.0, 0.0, 9.3), Vec2::new(3.0, 8.6)),
    ("bush", Vec3::new(-14.5, 0.0, -1.5), Vec2::new(3.5, 4.0)),
    ("bush", Vec3::new(5.0, 0.0, 11.5), Vec2::new(5.0, 3.0)),
];

const AREA_RULES: &[u8] = br#"(areas: {
    "office": (allows: ["guard"]),
    "gravel": (loudness: 1.8),
    "bush": (opacity: 0.6),
})"#;

const BEHAVIOURS: &[u8] = br#"(behaviours: {
    "cook": (extends: "civilian", routine: [Use("stove", 20), Say("time for a break"), Use("sit", 10)]),
})"#;

pub fn build(types: Res<NpcTypes>, mut commands: Commands) -> Result {
    commands.insert_resource(Daylight::Dark);
    commands.insert_resource(AreaRules::default().overlaid(AREA_RULES)?);
    commands.insert_resource(Behaviours::default().overlaid(BEHAVIOURS)?);
    for (name, middle, size) in AREAS {
        commands.spawn((
            Area::rectangle(name, size.x, size.y),
            Transform::from_translation(middle),
        ));
    }
    for (range, at) in [
        (10.0, [-1.5, 2.3, 6.0]),
        (9.0, [8.2, 2.3, 3.5]),
        (7.0, [-1.5, 2.3, 0.0]),
        (6.0, [4.7, 2.3, -1.0]),
        (6.0, [4.7, UPSTAIRS + 2.2, -2.5]),
    ] {
        commands.spawn((Lamp::new(range), Transform::from_translation(at.into())));
    }
    // Each object is a little ahead of where its user stands.
    for (activity, at, facing) in [
        ("stove", [4.7, 0.0, -4.4], Vec3::NEG_Z),
        (SmartObject::HIDE, [-6.4, 0.0, 3.5], Vec3::NEG_X),
        (SmartObject::HIDE, [1.8, UPSTAIRS, 4.3], Vec3::Z),
    ] {
        let object = SmartObject::new(activity).with_slots([Vec3::Z * 0.7]);
        commands.spawn((
            object,
            Transform::from_translation(at.into()).looking_to(facing, Vec3::Y),
        ));
    }
    commands.spawn((
        SmartObject::new("sit"),
        Transform::from_xyz(8.0, 0.0, -1.5).looking_to(Vec3::X, Vec3::Y),
    ));
    let panel = SmartObject::new(SmartObject::ALARM).with_slots([Vec3::new(0.0, -PANEL.y, 0.7)]);
    commands.spawn((panel, Transform::from_translation(PANEL)));
    commands.spawn((Laundry, Transform::from_translation(LAUNDRY)));

    let mut spawn = |kind: &str, feet: Vec3| -> Result<Entity> {
        let kind = types.get(kind).ok_or("a shipped type is missing")?;
        Ok(commands
            .spawn(kind.components())
            .insert((Mover::Physics, body(feet)))
            .id())
    };
    spawn("animal", Vec3::new(13.0, 0.0, -6.0))?;
    let cook = spawn("civilian", Vec3::new(4.7, 0.0, -3.0))?;
    commands.entity(cook).insert(Behaviour::new("cook"));
    Ok(())
}
