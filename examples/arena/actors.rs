//! Drawing the player, NPCs, shots and goals, from meshes and materials that they share.

use bevy::{color::palettes::tailwind::*, platform::collections::HashMap, prelude::*};
use bevy_ai_director::{
    brain::AttackPhase,
    prelude::*,
    sandbox::{Goal, Player},
};

#[derive(Clone)]
struct Look {
    mesh: Handle<Mesh>,
    paint: Handle<ColorMaterial>,
}

#[derive(Resource)]
struct Wardrobe {
    by_name: HashMap<&'static str, Look>,
    fallen: Handle<ColorMaterial>,
    flash: Handle<ColorMaterial>,
}

/// A disc with a pointed nose, a little larger than a circle of radius 1.
fn pawn(sides: u32) -> Mesh {
    let mut body = Mesh::from(RegularPolygon::new(1.35, sides));
    let nose = Triangle2d::new(
        Vec2::new(0.0, 2.4),
        Vec2::new(-0.6, 0.8),
        Vec2::new(0.6, 0.8),
    );
    _ = body.merge(&nose.into());
    body
}

impl FromWorld for Wardrobe {
    fn from_world(world: &mut World) -> Self {
        let dart = Triangle2d::new(
            Vec2::new(0.0, 2.0),
            Vec2::new(-1.3, -1.2),
            Vec2::new(1.3, -1.2),
        );
        let looks = [
            ("player", pawn(24), GREEN_400),
            ("guard", pawn(24), SKY_300),
            ("infantry", pawn(4), TEAL_200),
            ("gunner", pawn(5), INDIGO_400),
            ("fox", dart.into(), ORANGE_300),
            ("camera", pawn(3), SLATE_100),
            ("grunt", dart.into(), ROSE_400),
            ("other", pawn(6), VIOLET_300),
            ("own shot", Circle::new(0.13).into(), LIME_200),
            ("enemy shot", Circle::new(0.16).into(), ORANGE_400),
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

/// The child that shows its parent, between where that was on the last two ticks.
#[derive(Component)]
struct Puppet {
    paint: Handle<ColorMaterial>,
    before: Vec3,
}

type Newcomer<'a> = (
    Entity,
    &'a Transform,
    Option<&'a Name>,
    Option<&'a Projectile>,
    Has<Player>,
    Has<Goal>,
);
type IsNew = Or<(Added<Figure>, Added<Projectile>, Added<Goal>)>;

fn dress(newcomers: Query<Newcomer, IsNew>, wardrobe: Res<Wardrobe>, mut commands: Commands) {
    for (entity, transform, name, projectile, is_player, is_goal) in &newcomers {
        let name = match projectile {
            Some(shot) if shot.faction == Faction::PLAYERS => "own shot",
            Some(_) => "enemy shot",
            None if is_player => "player",
            None if is_goal => "goal",
            None => name.map_or("other", Name::as_str),
        };
        let look = wardrobe
            .by_name
            .get(name)
            .unwrap_or(&wardrobe.by_name["other"])
            .clone();
        let puppet = Puppet {
            paint: look.paint.clone(),
            before: transform.translation,
        };
        let child = (puppet, Mesh2d(look.mesh), MeshMaterial2d(look.paint));
        commands
            .entity(entity)
            .insert(Visibility::default())
            .with_child(child);
    }
}

fn remember(mut puppets: Query<(&mut Puppet, &ChildOf)>, owners: Query<&Transform>) {
    for (mut puppet, owner) in &mut puppets {
        if let Ok(owner) = owners.get(owner.parent()) {
            puppet.before = owner.translation;
        }
    }
}

type Owner<'a> = (
    &'a Transform,
    Option<(&'a Figure, &'a Condition)>,
    Option<&'a Attacking>,
);

fn pose(
    mut puppets: Query<(
        &Puppet,
        &ChildOf,
        &mut Transform,
        &mut MeshMaterial2d<ColorMaterial>,
    )>,
    owners: Query<Owner, Without<Puppet>>,
    (wardrobe, time): (Res<Wardrobe>, Res<Time<Fixed>>),
) {
    for (puppet, owner, mut transform, mut paint) in &mut puppets {
        let Ok((owner, actor, attacking)) = owners.get(owner.parent()) else {
            continue;
        };
        let is_down = actor.is_some_and(|(_, condition)| condition.is_body());
        let lag = (puppet.before - owner.translation) * (1.0 - time.overstep_fraction());
        transform.translation =
            (owner.rotation.inverse() * lag).with_z(if is_down { -1.8 } else { -1.0 });
        transform.scale = Vec3::splat(actor.map_or(1.0, |(figure, _)| figure.radius));
        let phase = attacking
            .and_then(Attacking::swing)
            .map(|swing| swing.phase);
        let wanted = match phase {
            _ if is_down => &wardrobe.fallen,
            Some(AttackPhase::Strike) => &wardrobe.flash,
            _ => &puppet.paint,
        };
        paint.set_if_neq(MeshMaterial2d(wanted.clone()));
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Wardrobe>()
        .add_systems(FixedFirst, remember)
        .add_systems(
            PostUpdate,
            (dress, pose).chain().before(TransformSystems::Propagate),
        );
}
