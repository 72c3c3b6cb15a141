//! Drawing the player, NPCs, shots, goals and items.

use bevy::prelude::*;
use bevy_ai_director::{
    actor::Detail,
    brain::AttackPhase,
    prelude::*,
    sandbox::{Goal, Item, Player, Teammate},
    space::Place,
};

use crate::wardrobe::Wardrobe;

/// Whatever moves further than this many metres in a tick has been teleported.
const JUMP: f32 = 2.0;

/// The child that shows its parent, between where that was on the last two ticks.
#[derive(Component)]
#[require(Mesh2d, MeshMaterial2d<ColorMaterial>, Visibility)]
struct Puppet {
    before: Vec3,
}

type IsNew = Or<(Added<Figure>, Added<Projectile>, Added<Goal>, Added<Place>)>;

fn dress(newcomers: Query<(Entity, &Transform), IsNew>, mut commands: Commands) {
    for (entity, transform) in &newcomers {
        let puppet = Puppet {
            before: transform.translation,
        };
        commands
            .entity(entity)
            .insert(Visibility::default())
            .with_child(puppet);
    }
}

fn remember(mut puppets: Query<(&mut Puppet, &ChildOf)>, owners: Query<&Transform>) {
    for (mut puppet, owner) in &mut puppets {
        if let Ok(owner) = owners.get(owner.parent()) {
            puppet.before = owner.translation;
        }
    }
}

type Shown<'a> = (
    &'a mut Transform,
    &'a mut Mesh2d,
    &'a mut MeshMaterial2d<ColorMaterial>,
    &'a mut Visibility,
);

type Owner<'a> = (
    &'a Transform,
    (
        Option<&'a Name>,
        Option<&'a Projectile>,
        Has<Player>,
        Has<Goal>,
    ),
    (Has<Teammate>, Has<Place>, Option<&'a Item>),
    Option<(&'a Figure, &'a Condition)>,
    Option<(&'a Attacking, &'a Detail)>,
);

/// The look is picked anew on each frame, because a pooled NPC comes back as another type.
fn pose(
    mut puppets: Query<(&Puppet, &ChildOf, Shown)>,
    owners: Query<Owner, Without<Puppet>>,
    (wardrobe, time): (Res<Wardrobe>, Res<Time<Fixed>>),
) {
    for (puppet, owner, (mut transform, mut mesh, mut paint, mut visibility)) in &mut puppets {
        let Ok((owner, what, (is_teammate, is_place, item), actor, npc)) =
            owners.get(owner.parent())
        else {
            continue;
        };
        let look = wardrobe.get(match what {
            _ if is_teammate => "teammate",
            _ if item.is_some_and(|item| item.name == "medkit") => "medkit",
            _ if is_place => "upgrade",
            (_, Some(shot), ..) if shot.faction == Faction::PLAYERS => "own shot",
            (_, Some(_), ..) => "enemy shot",
            (_, _, true, _) => "player",
            (.., true) => "goal",
            (name, ..) => name.map_or("other", Name::as_str),
        });
        let is_hidden = (is_place && item.is_none())
            || actor.is_some_and(|(_, condition)| *condition == Condition::Absent)
            || npc.is_some_and(|(_, detail)| *detail == Detail::Culled);
        let is_down = actor.is_some_and(|(_, condition)| condition.is_body());
        let step = Some(puppet.before - owner.translation).filter(|step| step.length() < JUMP);
        let lag = step.unwrap_or_default() * (1.0 - time.overstep_fraction());
        transform.translation =
            (owner.rotation.inverse() * lag).with_z(if is_down { -1.8 } else { -1.0 });
        transform.scale = Vec3::splat(actor.map_or(1.0, |(figure, _)| figure.radius));
        let wanted = match npc
            .and_then(|(attacking, _)| attacking.swing())
            .map(|swing| swing.phase)
        {
            _ if is_down => &wardrobe.fallen,
            Some(AttackPhase::Strike) => &wardrobe.flash,
            _ => &look.paint,
        };
        mesh.set_if_neq(Mesh2d(look.mesh.clone()));
        paint.set_if_neq(MeshMaterial2d(wanted.clone()));
        visibility.set_if_neq(if is_hidden {
            Visibility::Hidden
        } else {
            Visibility::Inherited
        });
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(FixedFirst, remember).add_systems(
        PostUpdate,
        (dress, pose).chain().before(TransformSystems::Propagate),
    );
}
