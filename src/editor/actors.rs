//! Gives the markers that are points their components: an NPC its type's, a squad its Commander, and so on.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{
    faults::{GRACE, LevelFault, Unmatched},
    markers::{
        AiBase, AiFacing, AiLamp, AiNpc, AiObject, AiPlace, AiSpawnPoint, AiSquad, AiZone, tags,
    },
    names::{no_match, normalised},
};
use crate::actor::{Figure, Pose, Turning};
use crate::brain::Locomotion;
use crate::brain::SmartObject;
use crate::commander::Commander;
use crate::config::npc_type::{NpcType, NpcTypes};
use crate::director::Director;
use crate::settings::check;
use crate::sim::{Axes, Clock, Hierarchy, Plane};
use crate::space::Lamp;
use crate::space::{Layout, Place, PlaceKind, Tags, Zone};

/// On an NPC that has its type's components: how it was placed, which it does not stay.
#[derive(Component)]
pub(super) struct Placement {
    pub transform: Transform,
    /// In the space of `transform`.
    pub facing: Dir3,
}

#[derive(QueryData)]
pub(super) struct NewNpc {
    entity: Entity,
    marker: Ref<'static, AiNpc>,
    tags: Option<&'static Tags>,
}

type NewPlace<'a> = (
    Entity,
    Option<&'a AiPlace>,
    Option<&'a AiSpawnPoint>,
    Option<&'a AiFacing>,
);
type IsNewPlace = Or<(Changed<AiPlace>, Changed<AiSpawnPoint>)>;

pub(super) fn place_actors(
    npcs: Query<NewNpc, Without<Placement>>,
    (squads, bases): (Query<Entity, Added<AiSquad>>, Query<Entity, Added<AiBase>>),
    zones: Query<(Entity, &AiZone), Changed<AiZone>>,
    places: Query<NewPlace, IsNewPlace>,
    (types, axes, hierarchy): (Res<NpcTypes>, Res<Axes>, Hierarchy),
    (mut unmatched, mut commands): (ResMut<Unmatched>, Commands),
) {
    for npc in npcs
        .iter()
        .filter(|npc| npc.marker.is_changed() || types.is_changed())
    {
        if let Some(kind) =
            unmatched.check((npc.entity, "kind"), find_type(&npc.marker.kind, &types))
        {
            // Components that the entity has already, such as those set in Blender, are kept.
            let tags = tags(&npc.marker.tags, npc.tags.or(Some(&kind.tags)));
            commands
                .entity(npc.entity)
                .try_insert((tags, Unchecked(GRACE)))
                .try_insert_if_new(kind.components());
        }
    }
    for squad in &squads {
        commands
            .entity(squad)
            .try_insert_if_new(Commander::default());
    }
    for base in &bases {
        commands.entity(base).try_insert_if_new(Director::default());
    }
    for (entity, marker) in &zones {
        let zone = Zone::new(marker.radius, marker.garrison, marker.capacity).worth(marker.worth);
        match check(&zone) {
            Ok(()) => commands
                .entity(entity)
                .try_insert((zone, tags(&marker.tags, None))),
            Err(fault) => commands
                .entity(entity)
                .queue_silenced(LevelFault::report(fault.to_string())),
        };
    }
    for (entity, place, spawn_point, facing) in &places {
        let place = place.map(|place| (place.kind, &place.tags));
        let spawn_point = spawn_point.map(|point| (PlaceKind::SpawnPoint, &point.tags));
        if let Some((kind, listed)) = place.or(spawn_point) {
            let facing = facing.map_or(axes.forward(), |facing| facing.0);
            let turned = turned(hierarchy.own(entity), [axes.forward(), facing], &axes);
            let components = (Place::new(kind), tags(listed, None), turned);
            commands
                .entity(entity)
                .try_insert(components)
                .try_remove::<AiFacing>();
        }
    }
}

type NewFixture<'a> = (
    Entity,
    AnyOf<(&'a AiObject, &'a AiLamp)>,
    Option<&'a AiFacing>,
);
type IsNewFixture = Or<(Changed<AiObject>, Changed<AiLamp>)>;

pub(super) fn place_fixtures(
    fixtures: Query<NewFixture, IsNewFixture>,
    (axes, hierarchy): (Res<Axes>, Hierarchy),
    mut commands: Commands,
) {
    for (entity, (object, lamp), facing) in &fixtures {
        let facing = facing.map_or(axes.forward(), |facing| facing.0);
        let turned = turned(hierarchy.own(entity), [axes.forward(), facing], &axes);
        let mut fixture = commands.entity(entity);
        fixture.try_insert(turned).try_remove::<AiFacing>();
        if let Some(marker) = object {
            let object = SmartObject::new(marker.activity.trim());
            fixture.try_insert((object, tags(&marker.tags, None)));
        }
        if let Some(lamp) = lamp.map(|marker| Lamp::new(marker.range).with_cone(marker.cone)) {
            match check(&lamp) {
                Ok(()) => fixture.try_insert(lamp),
                Err(fault) => fixture.queue_silenced(LevelFault::report(fault.to_string())),
            };
        }
    }
}

fn find_type<'a>(name: &str, types: &'a NpcTypes) -> Result<&'a NpcType, String> {
    let mut alike = types
        .iter()
        .filter(|(known, _)| normalised(known) == normalised(name));
    let found = types.get(name).or_else(|| Some(alike.next()?.1));
    found.ok_or_else(|| no_match("NPC type", name, types.iter().map(|(known, _)| known)))
}

/// A transform that is turned so that one of its own directions points where another did.
fn turned(transform: Transform, directions: [Dir3; 2], axes: &Axes) -> Transform {
    match directions.map(|direction| axes.flatten(*direction).try_normalize()) {
        [Some(from), Some(to)] if from != to => {
            transform.with_rotation(transform.rotation * axes.turn(from, to))
        }
        _ => transform,
    }
}

type Standing<'a> = (Entity, &'a Figure, Option<&'a AiFacing>);

/// Stands each new NPC on its marker. It runs after the game's observers, which may have changed its figure.
pub(super) fn stand_npcs(
    npcs: Query<Standing, (With<Unchecked>, Without<Placement>)>,
    (hierarchy, axes): (Hierarchy, Res<Axes>),
    mut commands: Commands,
) {
    for (npc, figure, facing) in &npcs {
        let (transform, world) = (hierarchy.own(npc), hierarchy.space(npc).affine());
        let forward = figure.forward.unwrap_or(axes.forward());
        let facing = facing.map_or(forward, |facing| facing.0);
        let mut standing = match figure.turning {
            Turning::WithTransform => turned(transform, [forward, facing], &axes),
            Turning::Apart => {
                let ahead = axes.flatten(world.transform_vector3(*facing));
                commands
                    .entity(npc)
                    .try_insert(Pose::facing_along(ahead.normalize_or_zero()));
                transform
            }
        };
        let to_parent = transform.compute_affine() * world.inverse();
        let lift =
            to_parent.transform_vector3(Vec3::Y * figure.foot_offset * axes.units_per_metre());
        if axes.plane() == Plane::Xz && lift.is_finite() {
            standing.translation += lift;
        }
        commands
            .entity(npc)
            .try_insert((standing, Placement { transform, facing }));
    }
}

/// On a new NPC: the seconds until it is checked against the level, which may still be loading.
#[derive(Component)]
pub(super) struct Unchecked(f32);

type Checked<'a> = (
    Entity,
    &'a mut Unchecked,
    &'a AiNpc,
    &'a Pose,
    &'a Figure,
    &'a Locomotion,
);

/// Reports an NPC that is meant to walk, and was placed where it cannot.
pub(super) fn report_stranded(
    mut npcs: Query<Checked>,
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut commands: Commands,
) {
    for (npc, mut unchecked, marker, pose, figure, locomotion) in &mut npcs {
        unchecked.0 -= clock.dt();
        if unchecked.0 > 0.0 {
            continue;
        }
        let walks = locomotion.can_move() && !locomotion.flies && !marker.sentry;
        let mut commands = commands.entity(npc);
        if walks
            && pose
                .at
                .is_some_and(|at| layout.is_stranded(at, figure.radius))
        {
            commands.queue_silenced(LevelFault::report(
                "it is not on ground that it can walk; move it, or make it a `sentry`",
            ));
        }
        commands.try_remove::<Unchecked>();
    }
}
