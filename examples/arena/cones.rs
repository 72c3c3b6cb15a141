//! Light, sight cones and the belief of each search, filled, as one mesh that is made again each frame.

use bevy::{
    asset::RenderAssetUsages, camera::visibility::NoFrustumCulling, mesh::PrimitiveTopology,
    prelude::*,
};
use bevy_ai_director::{
    actor::Modifiers,
    commander::SquadStatus,
    debug::alert_color,
    perception::Eyesight,
    prelude::*,
    sandbox::Scenario,
    space::{Lamp, LampState, Layout},
};

/// A horde sees further than this many metres, and its cones would cover the screen.
const LONGEST: f32 = 100.0;

#[derive(Resource)]
struct Cones(Handle<Mesh>);

fn triangles(mut corners: Vec<(Vec3, Color)>) -> Mesh {
    // A mesh may not be empty.
    corners.extend([(Vec3::ZERO, Color::NONE); 3]);
    let corners = corners
        .into_iter()
        .map(|(at, color)| (at, color.to_linear().to_f32_array()));
    let (positions, colors): (Vec<_>, Vec<_>) = corners.unzip();
    Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::default(),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
    .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

fn spawn(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let mesh = meshes.add(triangles(Vec::new()));
    let glass = MeshMaterial2d(materials.add(ColorMaterial::default()));
    commands.spawn((
        Mesh2d(mesh.clone()),
        glass,
        NoFrustumCulling,
        Transform::from_xyz(0.0, 0.0, -5.0),
    ));
    commands.insert_resource(Cones(mesh));
}

fn fill(
    npcs: Query<(&Transform, &Senses, &Modifiers, &AlertLevel, &Condition)>,
    (eyesight, layout, cones): (Eyesight, Res<Layout>, Res<Cones>),
    (squads, scenario): (Query<&SquadStatus>, Res<Scenario>),
    lamps: Query<(&Transform, &Lamp)>,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    let mut corners = Vec::new();
    let lamps = lamps.iter().filter(|(_, lamp)| lamp.state == LampState::On);
    let bearers = npcs
        .iter()
        .filter(|npc| npc.1.torch > 0.0 && npc.4.is_standing());
    let torches = bearers.map(|npc| (npc.0, (npc.1.torch, scenario.tuning.perception.torch_cone)));
    for (transform, size) in lamps
        .map(|(at, lamp)| (at, (lamp.range, lamp.cone)))
        .chain(torches)
    {
        let source = transform.translation;
        let corner = |at: Vec3| {
            let glow = (1.0 - at.distance(source) / size.0).max(0.0);
            (at, Color::srgba(1.0, 0.85, 0.5, 0.2 * glow))
        };
        for pair in Vec::from_iter(layout.cone(source, *transform.up(), size, 1.0)).windows(2) {
            corners.extend([source, pair[0], pair[1]].map(corner));
        }
    }
    for status in &squads {
        let most = status
            .belief
            .iter()
            .map(|(_, chance)| *chance)
            .fold(0.0, f32::max);
        for &(cell, chance) in &status.belief {
            let pink = Color::srgba(0.9, 0.35, 1.0, 0.22 * chance / most);
            let square = [
                (0.1, 0.1),
                (0.9, 0.1),
                (0.9, 0.9),
                (0.1, 0.1),
                (0.9, 0.9),
                (0.1, 0.9),
            ];
            corners.extend(square.map(|(x, y)| (cell.floor() + Vec3::new(x, y, 0.0), pink)));
        }
    }
    for (transform, senses, modifiers, &alert, condition) in &npcs {
        let (eye, range) = (
            transform.translation,
            eyesight.range_when(alert, senses, modifiers),
        );
        // In a campaign only those who can still be slipped past have a cone.
        let is_in_a_mob = scenario.exit.is_some() && alert >= AlertLevel::Alert;
        if !condition.can_act() || range > LONGEST || is_in_a_mob {
            continue;
        }
        let edge = layout.cone(eye, *transform.up(), (range, senses.field_of_view), 1.0);
        let corner = |at: Vec3| {
            (
                at,
                alert_color(alert).with_alpha(0.11_f32.lerp(0.015, at.distance(eye) / range)),
            )
        };
        for pair in edge.collect::<Vec<_>>().windows(2) {
            corners.extend([eye, pair[0], pair[1]].map(corner));
        }
    }
    if let Some(mut mesh) = meshes.get_mut(&cones.0) {
        *mesh = triangles(corners);
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, fill);
}
