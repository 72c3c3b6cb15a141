//! Drawing the ground, the walls and the props.

use bevy::prelude::*;
use bevy_ai_director::{
    brain::SmartObject,
    perception::Daylight,
    prelude::*,
    sandbox::{InScenario, Scenario},
};

fn draw(
    scenario: Res<Scenario>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let (square, disc) = (
        meshes.add(Rectangle::new(1.0, 1.0)),
        meshes.add(Circle::new(0.5)),
    );
    let mut paint =
        |red, green, blue, alpha| materials.add(Color::srgba_u8(red, green, blue, alpha));
    let mut put = |mesh: &Handle<Mesh>, paint: &Handle<ColorMaterial>, at: Vec2, size: Vec2, z| {
        let placed = Transform::from_translation(at.extend(z)).with_scale(size.extend(1.0));
        commands.spawn((
            InScenario,
            Mesh2d(mesh.clone()),
            MeshMaterial2d(paint.clone()),
            placed,
        ));
    };
    let size = scenario.ground.size().as_vec2();
    let floor = match scenario.daylight {
        Daylight::Dark => paint(12, 15, 26, 255),
        Daylight::Night => paint(22, 27, 42, 255),
        _ => paint(32, 38, 48, 255),
    };
    put(&square, &floor, size / 2.0, size, -9.0);
    let dark = paint(0, 0, 6, 170);
    for shade in &scenario.shades {
        put(
            &disc,
            &dark,
            shade.at,
            Vec2::splat(shade.radius * 2.0),
            -8.0,
        );
    }
    let safe = paint(60, 160, 110, 40);
    let (thicket, surface) = (paint(46, 125, 70, 110), paint(150, 150, 150, 14));
    for area in &scenario.areas {
        let paint = match scenario.area_rules.get(&area.name) {
            Some(rule) if rule.opacity > 0.0 => &thicket,
            Some(_) => &surface,
            None => &safe,
        };
        put(&square, paint, area.at, area.size, -8.5);
    }
    let (alarm, furniture) = (paint(220, 60, 60, 255), paint(128, 104, 74, 140));
    for object in &scenario.objects {
        let paint = if object.activity == SmartObject::ALARM {
            &alarm
        } else {
            &furniture
        };
        put(&square, paint, object.at, Vec2::splat(0.7), -3.0);
    }
    let wall = paint(92, 104, 124, 255);
    for cells in scenario.ground.blocked_rectangles() {
        put(
            &square,
            &wall,
            cells.as_rect().center(),
            cells.as_rect().size(),
            -2.0,
        );
    }
    let (leaves, wire, wood) = (
        paint(46, 125, 70, 200),
        paint(150, 170, 190, 110),
        paint(128, 104, 74, 255),
    );
    for prop in &scenario.props {
        let (paint, z) = match prop.blocks {
            Blocks::Sight => (&leaves, -1.5),
            Blocks::Movement => (&wire, -2.0),
            _ => (&wood, -2.0),
        };
        match prop.size {
            Some(size) => put(&square, paint, prop.at, size, z),
            None => put(&disc, paint, prop.at, Vec2::splat(prop.radius * 2.0), z),
        }
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(
        PostUpdate,
        draw.run_if(resource_exists_and_changed::<Scenario>)
            .before(TransformSystems::Propagate),
    );
}
