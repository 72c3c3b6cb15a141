//! The mesh and the material of each kind of thing, which all of that kind share.

use bevy::{color::palettes::tailwind::*, platform::collections::HashMap, prelude::*};

/// Frames for which every look is drawn at the start, so that a first spawn never stalls.
const WARM_UP: u32 = 30;

#[derive(Clone)]
pub struct Look {
    pub mesh: Handle<Mesh>,
    pub paint: Handle<ColorMaterial>,
}

#[derive(Resource)]
pub struct Wardrobe {
    by_name: HashMap<&'static str, Look>,
    pub fallen: Handle<ColorMaterial>,
    pub flash: Handle<ColorMaterial>,
}

impl Wardrobe {
    pub fn get(&self, name: &str) -> &Look {
        self.by_name.get(name).unwrap_or(&self.by_name["other"])
    }
}

fn joined(mut body: Mesh, part: impl Into<Mesh>) -> Mesh {
    _ = body.merge(&part.into());
    body
}

fn dart(length: f32, width: f32) -> Mesh {
    Triangle2d::new(
        Vec2::Y * length,
        Vec2::new(-width, -1.2),
        Vec2::new(width, -1.2),
    )
    .into()
}

/// A disc with a pointed nose, a little larger than a circle of radius 1.
fn pawn(sides: u32) -> Mesh {
    let nose = Triangle2d::new(
        Vec2::new(0.0, 2.4),
        Vec2::new(-0.6, 0.8),
        Vec2::new(0.6, 0.8),
    );
    joined(RegularPolygon::new(1.35, sides).into(), nose)
}

/// Copies of a part, turned about the middle by equal angles.
fn rosette(part: Mesh, copies: u8) -> Mesh {
    let turn =
        |copy| Quat::from_rotation_z(f32::from(copy) / f32::from(copies) * std::f32::consts::TAU);
    (1..copies).fold(part.clone(), |all, copy| {
        joined(all, part.clone().rotated_by(turn(copy)))
    })
}

fn ahead(shape: impl Into<Mesh>, by: f32) -> Mesh {
    shape.into().translated_by(Vec3::Y * by)
}

impl FromWorld for Wardrobe {
    fn from_world(world: &mut World) -> Self {
        let looks = [
            ("player", pawn(24), GREEN_400),
            ("teammate", pawn(24), EMERALD_700),
            ("guard", pawn(24), SKY_300),
            ("watchman", pawn(24), SKY_300),
            ("companion", pawn(24), EMERALD_700),
            ("civilian", pawn(24), STONE_400),
            ("cook", pawn(24), STONE_100),
            ("animal", dart(1.6, 1.0), AMBER_700),
            ("infantry", pawn(4), TEAL_200),
            ("gunner", pawn(5), INDIGO_400),
            ("fox", dart(2.0, 1.3), ORANGE_300),
            ("camera", pawn(3), SLATE_100),
            ("grunt", dart(2.0, 1.4), ROSE_400),
            ("wanderer", dart(2.0, 1.4), ROSE_200),
            ("brute", Rectangle::new(2.3, 2.1).into(), RED_500),
            ("warden", rosette(dart(1.9, 0.7), 7), FUCHSIA_600),
            ("lurker", rosette(dart(2.2, 1.0), 3), ORANGE_500),
            ("spitter", rosette(dart(2.4, 0.6), 4), LIME_300),
            ("runner", dart(3.0, 0.7), YELLOW_300),
            ("tank", Rectangle::new(2.3, 2.1).into(), RED_700),
            ("boss", rosette(dart(1.9, 0.7), 7), FUCHSIA_600),
            (
                "sniper",
                joined(
                    Rhombus::new(2.6, 2.6).into(),
                    ahead(Rectangle::new(0.45, 3.6), 2.2),
                ),
                CYAN_400,
            ),
            ("revenant", rosette(dart(2.4, 0.6), 4), VIOLET_400),
            ("bulwark", CircularSector::new(1.3, 2.0).into(), BLUE_500),
            (
                "splitter",
                rosette(ahead(Circle::new(0.7), 0.8), 3),
                LIME_500,
            ),
            ("shard", Circle::new(1.3).into(), LIME_500),
            (
                "leaper",
                joined(ahead(dart(1.0, 1.9), 1.2), ahead(dart(1.0, 1.9), -0.6)),
                ORANGE_500,
            ),
            (
                "howler",
                joined(Annulus::new(1.2, 1.8).into(), Circle::new(0.6)),
                SLATE_100,
            ),
            ("other", pawn(6), VIOLET_300),
            ("own shot", Circle::new(0.13).into(), LIME_200),
            ("enemy shot", Circle::new(0.16).into(), ORANGE_400),
            (
                "medkit",
                rosette(Rectangle::new(1.0, 0.34).into(), 4),
                RED_400,
            ),
            ("upgrade", Rhombus::new(0.8, 1.0).into(), SKY_400),
            ("goal", Rhombus::new(1.0, 1.3).into(), YELLOW_400),
        ];
        let looks = looks.map(|(name, mesh, color)| {
            let (mesh, paint) = (world.add_asset(mesh), world.add_asset(Color::from(color)));
            (name, Look { mesh, paint })
        });
        Self {
            by_name: looks.into(),
            fallen: world.add_asset(Color::from(STONE_500)),
            flash: world.add_asset(Color::WHITE),
        }
    }
}

#[derive(Component)]
struct Mannequin;

/// Draws each look in view, too small to see, and then takes them away.
fn warm_up(
    wardrobe: Res<Wardrobe>,
    camera: Single<Entity, With<Camera>>,
    mannequins: Query<Entity, With<Mannequin>>,
    mut frame: Local<u32>,
    mut commands: Commands,
) {
    if *frame == 0 {
        let spare =
            [&wardrobe.fallen, &wardrobe.flash].map(|paint| (&wardrobe.get("other").mesh, paint));
        for (mesh, paint) in wardrobe
            .by_name
            .values()
            .map(|look| (&look.mesh, &look.paint))
            .chain(spare)
        {
            let tiny = Transform::from_xyz(0.0, 0.0, -20.0).with_scale(Vec3::splat(0.001));
            commands.spawn((
                Mannequin,
                Mesh2d(mesh.clone()),
                MeshMaterial2d(paint.clone()),
                tiny,
                ChildOf(*camera),
            ));
        }
    } else if *frame == WARM_UP {
        mannequins
            .iter()
            .for_each(|entity| commands.entity(entity).despawn());
    }
    *frame = frame.saturating_add(1);
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Wardrobe>().add_systems(Update, warm_up);
}
