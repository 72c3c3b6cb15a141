//! Detects moving meshes, and keeps a `MovingPlatform` for each.

use std::sync::Arc;

use bevy::ecs::system::RunSystemOnce;
use bevy::math::{Affine3A, bounding::BoundingVolume};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    piece::{HasShape, ShapeParts},
    tracking::{LevelTracker, bits},
};
use crate::sim::state::copies::Respawned;
use crate::sim::{Axes, Clock, Hierarchy, Point};
use crate::space::{
    Layout, MovingPlatform,
    geometry::{placed_mesh::transformed, triangles::digest_of},
    layout::moving_platform::Member,
    walls::{Walls, WallsEdit},
};

/// Seconds for which a platform must be still to have stopped. A game may move it only once a frame.
const STOP_TIME: f32 = 0.15;
/// A platform that moves further than this many metres in a tick was teleported, and carries no riders.
const TELEPORT_DISTANCE: f32 = 4.0;
const MAX_PLATFORMS: usize = 256;

/// A platform's world pose in metres, and its root entity's transform on the platform in the game's units.
///
/// The platform's up is the entity's axis that is nearest to the world's.
fn frame(root: Entity, own: Transform, hierarchy: &Hierarchy, axes: &Axes) -> (Affine3A, Affine3A) {
    let outward = |(rotation, scale): (Quat, Vec3), (_, outer): (_, Transform)| {
        (outer.rotation * rotation, outer.scale * scale)
    };
    let ancestors = hierarchy.above(root);
    let (rotation, scale) = ancestors.fold((own.rotation, own.scale), outward);
    let up = rotation.inverse() * Vec3::Y;
    let axis = up.abs().max_position();
    let upright = Quat::from_rotation_arc(Vec3::AXES[axis] * up[axis].signum(), Vec3::Y);
    let origin = Vec3::from(hierarchy.global(root, own).translation) / axes.units_per_metre();
    (
        Affine3A::from_rotation_translation((rotation * upright.inverse()).normalize(), origin),
        Affine3A::from_scale_rotation_translation(scale, upright, Vec3::ZERO),
    )
}

/// The pieces at and below a platform's root that move with it.
fn members(
    root: (Entity, Affine3A),
    platforms: &[Entity],
    tracker: &LevelTracker,
    hierarchy: &Hierarchy,
) -> Vec<Member> {
    let (mut members, mut open) = (Vec::new(), vec![root]);
    while let Some((entity, placed)) = open.pop() {
        let edit_count = tracker.entries.get(&entity).map(|entry| entry.edit_count);
        members.extend(edit_count.map(|edit_count| Member {
            entity,
            placed,
            edit_count,
        }));
        for &child in hierarchy.children.get(entity).into_iter().flatten() {
            if tracker.nodes.contains_key(&child) && !platforms.contains(&child) {
                open.push((child, placed * hierarchy.own(child).compute_affine()));
            }
        }
    }
    members
}

fn walls_of(
    members: &[Member],
    parts: &Query<ShapeParts, HasShape>,
    layout: &Layout,
) -> Arc<Walls> {
    let piece = |member: &Member| {
        let parts = parts.get(member.entity).ok()?;
        parts.piece(member.placed, &layout.axes, &[]).ok()
    };
    let pieces = Vec::from_iter(members.iter().filter_map(piece));
    let mut edit = WallsEdit::default();
    edit.meshes.added = Vec::from_iter(pieces.iter().filter_map(|piece| piece.mesh.clone()));
    edit.passages = Some(pieces.iter().filter_map(|piece| piece.passage).collect());
    let (floors, mut edit) = (Arc::<Walls>::default().edited(edit), WallsEdit::default());
    for piece in &pieces {
        let fit = |solid| piece.fit_to_floors(solid, &floors, layout.tuning.floors.headroom);
        edit.solids.added.extend(piece.solids.iter().map(fit));
    }
    floors.edited(edit)
}

/// A hash that tells a platform's root from other entities in the same place, in any world.
fn fingerprint(root: Entity, tracker: &LevelTracker, hierarchy: &Hierarchy) -> u64 {
    let mesh = tracker.mesh(root).map_or(0, |mesh| mesh.triangles.digest);
    digest_of(mesh, [hierarchy.above(root).count() as f32])
}

pub(crate) fn update_platforms(
    tracker: Res<LevelTracker>,
    clock: Res<Clock>,
    hierarchy: Hierarchy,
    parts: Query<ShapeParts, HasShape>,
    mut layout: ResMut<Layout>,
) {
    if layout.platforms.is_empty() && (tracker.moved.is_empty() || !layout.has_mesh()) {
        return;
    }
    let axes = layout.axes;
    let mut platforms = layout.platforms.to_vec();
    platforms.retain(|platform| tracker.nodes.contains_key(&platform.root));
    let has_mesh = |node| tracker.mesh(node).is_some();
    let is_new = |&&(root, _): &&(Entity, _)| {
        platforms.iter().all(|platform| platform.root != root)
            && (has_mesh(root) || hierarchy.children.iter_descendants(root).any(has_mesh))
    };
    let mut new = Vec::from_iter(tracker.moved.iter().filter(is_new).map(|&(root, last)| {
        let (pose, _) = frame(root, last, &hierarchy, &axes);
        MovingPlatform::new(root, fingerprint(root, &tracker, &hierarchy), pose)
    }));
    new.sort_by_key(|platform| (bits(&platform.pose), platform.fingerprint));
    new.truncate(MAX_PLATFORMS.saturating_sub(platforms.len()));
    platforms.extend(new);

    let roots = Vec::from_iter(platforms.iter().map(|platform| platform.root));
    let to_metres = Affine3A::from_scale(Vec3::splat(axes.units_per_metre().recip()));
    let mut member_lists = Vec::new();
    platforms.retain_mut(|platform| {
        let (root, last) = (platform.root, platform.pose.translation);
        let (pose, placed) = frame(root, hierarchy.own(root), &hierarchy, &axes);
        if !pose.is_finite() || pose.translation.distance(last) > TELEPORT_DISTANCE {
            return false;
        }
        let members = members((root, placed), &roots, &tracker, &hierarchy);
        let meshes = members.iter().filter_map(|member| {
            let bounds = tracker.mesh(member.entity)?.triangles.bounds?;
            Some(transformed(&bounds, &(to_metres * member.placed)))
        });
        platform.own_bounds = meshes.reduce(|a, b| a.merge(&b));
        platform.move_to(pose, clock.dt());
        let stays = platform.still_for < STOP_TIME || layout.is_rebuilding_in(platform.area());
        member_lists.extend(stays.then_some(members));
        stays
    });
    attach_cargo(&mut platforms, &mut member_lists, &axes);
    for (platform, members) in platforms.iter_mut().zip(member_lists) {
        if *platform.members != members || platform.tuning != layout.tuning.floors {
            platform.set_walls(walls_of(&members, &parts, &layout), &layout);
            platform.members = members.into();
        }
    }
    layout.platforms = platforms.into();
}

/// Merges each platform that moves with a larger one into that platform, as if it were a child entity.
fn attach_cargo(platforms: &mut [MovingPlatform], members: &mut [Vec<Member>], axes: &Axes) {
    let mut by_size = Vec::from_iter(0..platforms.len());
    let size = |index: usize| platforms[index].footprint();
    by_size.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    for (rank, &index) in by_size.iter().enumerate() {
        let carries = |&&other: &&usize| {
            !platforms[other].is_cargo && platforms[index].moves_with(&platforms[other])
        };
        let carrier = by_size[..rank].iter().find(carries).copied();
        platforms[index].is_cargo = carrier.is_some();
        let Some(carrier) = carrier else {
            continue;
        };
        // Round the offset, so that float noise does not change it from tick to tick.
        let mut offset = platforms[carrier].pose.inverse() * platforms[index].pose;
        let cells = offset.matrix3.to_cols_array();
        offset.matrix3 =
            Mat3A::from_cols_array(&cells.map(|cell| (cell * 1024.0).round() / 1024.0));
        offset.translation = (offset.translation * 64.0).round() / 64.0 * axes.units_per_metre();
        let cargo = members[index].iter().map(|member| Member {
            placed: offset * member.placed,
            ..*member
        });
        let cargo = Vec::from_iter(cargo);
        members[carrier].extend(cargo);
    }
}

/// Points each platform at the entities that a rollback has respawned.
pub(crate) fn map_entities(layout: &mut Layout, respawned: &mut Respawned) {
    if layout.platforms.is_empty() {
        return;
    }
    for platform in Arc::make_mut(&mut layout.platforms) {
        platform.root = respawned.get_mapped(platform.root);
        for member in Arc::make_mut(&mut platform.members) {
            member.entity = respawned.get_mapped(member.entity);
        }
    }
}

/// A saved platform. Level entities have no stable ids, so a load finds it by fingerprint and position.
#[derive(Serialize, Deserialize)]
pub(crate) struct PlatformRecord {
    fingerprint: u64,
    pose: [f32; 12],
    still_for: f32,
    speed: f32,
}

impl PlatformRecord {
    pub fn of(platform: &MovingPlatform) -> Self {
        Self {
            fingerprint: platform.fingerprint,
            pose: platform.pose.to_cols_array(),
            still_for: platform.still_for,
            speed: platform.speed,
        }
    }
}

pub(crate) fn restore(saved: Vec<PlatformRecord>, world: &mut World) -> Arc<[MovingPlatform]> {
    if saved.is_empty() {
        return default();
    }
    let find = |In(saved): In<Vec<PlatformRecord>>,
                hierarchy: Hierarchy,
                tracker: Res<LevelTracker>,
                axes: Res<Axes>| {
        let mut nodes = Vec::from_iter(tracker.nodes.iter().map(|(&node, &own)| {
            let at = axes.point(hierarchy.global(node, own).translation.into());
            (node, fingerprint(node, &tracker, &hierarchy), at)
        }));
        let platform = |record: PlatformRecord| {
            let pose = Some(Affine3A::from_cols_array(&record.pose)).filter(Affine3A::is_finite)?;
            let origin = Point::new(pose.translation.xz(), pose.translation.y);
            let (index, _) = (nodes.iter().enumerate())
                .filter(|&(_, &(_, other, _))| other == record.fingerprint)
                .min_by_key(|(_, (_, _, at))| at.distance(origin).to_bits())?;
            let (root, ..) = nodes.swap_remove(index);
            let mut platform = MovingPlatform::new(root, record.fingerprint, pose);
            (platform.still_for, platform.speed) = (record.still_for, record.speed);
            Some(platform)
        };
        Vec::from_iter(saved.into_iter().take(MAX_PLATFORMS).filter_map(platform))
    };
    let platforms = world.run_system_once_with(find, saved);
    platforms.unwrap_or_default().into()
}
