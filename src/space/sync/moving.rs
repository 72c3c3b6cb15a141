//! Noticing which meshes are on the move, and keeping a deck for each.

use std::sync::Arc;

use bevy::math::{Affine3A, bounding::BoundingVolume};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    piece::{HasShape, Parts},
    tracking::{Tracked, bits},
};
use crate::sim::{Axes, Clock, Hierarchy, Point};
use crate::space::{
    Layout, MovingPlatform,
    geometry::{placed_mesh::transformed, triangles::digest_of},
    layout::deck::Member,
    walls::{Walls, WallsEdit},
};

/// Seconds for which a deck must be still to have stopped. A game may move it only once a frame.
const STOPPED: f32 = 0.15;
/// What moves further than this many metres in a tick was teleported, and carries nobody.
const TELEPORT: f32 = 4.0;
const MOST_DECKS: usize = 256;

/// Where an entity's deck is in metres, and where the entity is on that deck in the game's units.
///
/// The deck's up is the entity's axis that is nearest to the world's.
fn frame(root: Entity, own: Transform, hierarchy: &Hierarchy, axes: &Axes) -> (Affine3A, Affine3A) {
    let outward = |(rotation, scale): (Quat, Vec3), (_, outer): (_, Transform)| {
        (outer.rotation * rotation, outer.scale * scale)
    };
    let (rotation, scale) = hierarchy
        .above(root)
        .fold((own.rotation, own.scale), outward);
    let up = rotation.inverse() * Vec3::Y;
    let axis = up.abs().max_position();
    let upright = Quat::from_rotation_arc(Vec3::AXES[axis] * up[axis].signum(), Vec3::Y);
    let origin = Vec3::from(hierarchy.global(root, own).translation) / axes.units_per_metre();
    (
        Affine3A::from_rotation_translation((rotation * upright.inverse()).normalize(), origin),
        Affine3A::from_scale_rotation_translation(scale, upright, Vec3::ZERO),
    )
}

/// The pieces at and below a deck's root that move with it.
fn members(
    root: (Entity, Affine3A),
    decks: &[Entity],
    (tracked, hierarchy): (&Tracked, &Hierarchy),
) -> Vec<Member> {
    let (mut members, mut open) = (Vec::new(), vec![root]);
    while let Some((entity, placed)) = open.pop() {
        let edition = tracked.entries.get(&entity).map(|entry| entry.edition);
        members.extend(edition.map(|edition| Member {
            entity,
            placed,
            edition,
        }));
        for &child in hierarchy.children.get(entity).into_iter().flatten() {
            if tracked.nodes.contains_key(&child) && !decks.contains(&child) {
                open.push((child, placed * hierarchy.own(child).compute_affine()));
            }
        }
    }
    members
}

fn walls_of(members: &[Member], parts: &Query<Parts, HasShape>, layout: &Layout) -> Arc<Walls> {
    let piece = |member: &Member| {
        parts
            .get(member.entity)
            .ok()?
            .piece(member.placed, &layout.axes)
            .ok()
    };
    let (pieces, mut edit) = (
        Vec::from_iter(members.iter().filter_map(piece)),
        WallsEdit::default(),
    );
    edit.meshes
        .added
        .extend(pieces.iter().filter_map(|piece| piece.mesh.clone()));
    edit.passages = Some(pieces.iter().filter_map(|piece| piece.passage).collect());
    let (floors, mut edit) = (Arc::<Walls>::default().edited(edit), WallsEdit::default());
    for piece in &pieces {
        let standing = |solid| piece.among(solid, &floors, layout.tuning.floors.headroom);
        edit.solids.added.extend(piece.solids.iter().map(standing));
    }
    floors.edited(edit)
}

/// What tells a deck's root from other entities in the same place, in any world.
fn likeness(root: Entity, tracked: &Tracked, depth: usize) -> u64 {
    let mesh = tracked
        .entries
        .get(&root)
        .and_then(|entry| entry.piece.mesh.as_ref());
    digest_of(mesh.map_or(0, |mesh| mesh.triangles.digest), [depth as f32])
}

pub(crate) fn follow(
    (tracked, clock): (Res<Tracked>, Res<Clock>),
    (hierarchy, parts): (Hierarchy, Query<Parts, HasShape>),
    mut layout: ResMut<Layout>,
) {
    if layout.decks.is_empty() && (tracked.moved.is_empty() || !layout.has_mesh()) {
        return;
    }
    let axes = layout.axes;
    let mut decks = layout.decks.to_vec();
    decks.retain(|deck| tracked.nodes.contains_key(&deck.root));
    let has_mesh = |node| {
        tracked
            .entries
            .get(&node)
            .is_some_and(|entry| entry.piece.mesh.is_some())
    };
    let is_new = |&&(root, _): &&(Entity, _)| {
        decks.iter().all(|deck| deck.root != root)
            && (has_mesh(root) || hierarchy.children.iter_descendants(root).any(has_mesh))
    };
    let mut new = Vec::from_iter(tracked.moved.iter().filter(is_new).map(|&(root, last)| {
        let likeness = likeness(root, &tracked, hierarchy.above(root).count());
        MovingPlatform::new(root, likeness, frame(root, last, &hierarchy, &axes).0)
    }));
    new.sort_by_key(|deck| (bits(&deck.pose), deck.likeness));
    decks.extend(new.into_iter().take(MOST_DECKS.saturating_sub(decks.len())));

    let (roots, mut own) = (
        Vec::from_iter(decks.iter().map(|deck| deck.root)),
        Vec::new(),
    );
    decks.retain_mut(|deck| {
        let (pose, placed) = frame(deck.root, hierarchy.own(deck.root), &hierarchy, &axes);
        if !pose.is_finite() || pose.translation.distance(deck.pose.translation) > TELEPORT {
            return false;
        }
        let members = members((deck.root, placed), &roots, (&tracked, &hierarchy));
        let meshes = members.iter().filter_map(|member| {
            let bounds = tracked.entries[&member.entity]
                .piece
                .mesh
                .as_ref()?
                .triangles
                .bounds?;
            Some(transformed(&bounds, &(in_metres(&axes) * member.placed)))
        });
        deck.own_bounds = meshes.reduce(|a, b| a.merge(&b));
        deck.move_to(pose, clock.dt());
        let stays = deck.still_for < STOPPED || layout.is_rebuilding_in(deck.area());
        own.extend(stays.then_some(members));
        stays
    });
    load_cargo(&mut decks, &mut own, &axes);
    for (deck, members) in decks.iter_mut().zip(own) {
        if *deck.members != members || deck.tuning != layout.tuning.floors {
            deck.refit(walls_of(&members, &parts, &layout), &layout);
            deck.members = members.into();
        }
    }
    layout.decks = decks.into();
}

fn in_metres(axes: &Axes) -> Affine3A {
    Affine3A::from_scale(Vec3::splat(axes.units_per_metre().recip()))
}

/// Makes each deck that moves with a larger one a part of that, as a child would be.
fn load_cargo(decks: &mut [MovingPlatform], members: &mut [Vec<Member>], axes: &Axes) {
    let mut by_size = Vec::from_iter(0..decks.len());
    by_size.sort_by(|&a, &b| decks[b].size().total_cmp(&decks[a].size()));
    for (rank, &index) in by_size.iter().enumerate() {
        let carries =
            |&&other: &&usize| !decks[other].is_cargo && decks[index].moves_with(&decks[other]);
        let carrier = by_size[..rank].iter().find(carries).copied();
        decks[index].is_cargo = carrier.is_some();
        let Some(carrier) = carrier else {
            continue;
        };
        // Rounded, so that it is the same on every tick.
        let mut offset = decks[carrier].pose.inverse() * decks[index].pose;
        offset.matrix3 = Mat3A::from_cols_array(
            &offset
                .matrix3
                .to_cols_array()
                .map(|part| (part * 1024.0).round() / 1024.0),
        );
        offset.translation = (offset.translation * 64.0).round() / 64.0 * axes.units_per_metre();
        let cargo = members[index].iter().map(|member| Member {
            placed: offset * member.placed,
            ..*member
        });
        let cargo = Vec::from_iter(cargo);
        members[carrier].extend(cargo);
    }
}

/// A deck as a save holds it. The level's entities have no ids, so it is known by its place.
#[derive(Serialize, Deserialize)]
pub(crate) struct DeckRecord {
    likeness: u64,
    pose: [f32; 12],
    still_for: f32,
    speed: f32,
}

impl DeckRecord {
    pub fn of(deck: &MovingPlatform) -> Self {
        Self {
            likeness: deck.likeness,
            pose: deck.pose.to_cols_array(),
            still_for: deck.still_for,
            speed: deck.speed,
        }
    }
}

pub(crate) fn restore(saved: Vec<DeckRecord>, world: &mut World) -> Arc<[MovingPlatform]> {
    if saved.is_empty() {
        return default();
    }
    let find = |In(saved): In<Vec<DeckRecord>>,
                hierarchy: Hierarchy,
                tracked: Res<Tracked>,
                axes: Res<Axes>| {
        let mut nodes = Vec::from_iter(tracked.nodes.iter().map(|(&node, &own)| {
            let at = axes.point(hierarchy.global(node, own).translation.into());
            (
                node,
                likeness(node, &tracked, hierarchy.above(node).count()),
                at,
            )
        }));
        let deck = |record: DeckRecord| {
            let pose = Some(Affine3A::from_cols_array(&record.pose)).filter(Affine3A::is_finite)?;
            let origin = Point::new(pose.translation.xz(), pose.translation.y);
            let alike = nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.1 == record.likeness);
            let (index, _) = alike.min_by_key(|(_, node)| node.2.distance(origin).to_bits())?;
            let mut deck = MovingPlatform::new(nodes.swap_remove(index).0, record.likeness, pose);
            (deck.still_for, deck.speed) = (record.still_for, record.speed);
            Some(deck)
        };
        Vec::from_iter(saved.into_iter().take(MOST_DECKS).filter_map(deck))
    };
    let decks = bevy::ecs::system::RunSystemOnce::run_system_once_with(world, find, saved);
    decks.unwrap_or_default().into()
}
