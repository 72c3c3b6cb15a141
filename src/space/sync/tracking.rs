//! Noticing which of the level's entities have changed, so that only those cost anything.

use std::sync::Arc;

use bevy::ecs::{
    entity::{EntityHashMap, EntityHashSet},
    entity_disabling::Disabled,
    query::Allow,
    system::SystemParam,
};
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::piece::{HasShape, IsChanged, Parts, Piece};
use crate::settings::Live;
use crate::sim::{Axes, Hierarchy};
use crate::space::{
    Area, Door, Layout, LevelBounds, LevelMesh, NavLink, Obstacle, SpaceTuning, TileGrid,
    geometry::{
        chunks::{Edit, Shape, touches},
        solid::Solid,
    },
    walls::{Walls, WallsEdit},
};

/// What an entity was last turned into.
pub(super) struct Entry {
    placed: Affine3A,
    /// Which of the parts it had.
    parts: [bool; 6],
    /// Counts edits of its parts.
    pub edition: u32,
    fault: Option<&'static str>,
    pub piece: Piece,
    /// Each of the piece's solids as the level has it.
    standing: Vec<Arc<Solid>>,
}

#[derive(Resource, Default)]
pub(crate) struct Tracked {
    pub entries: EntityHashMap<Entry>,
    /// The last transform of each of those entities, and of their ancestors.
    pub nodes: EntityHashMap<Transform>,
    /// The nodes whose own transform has just changed, each with the one that it had.
    pub moved: Vec<(Entity, Transform)>,
    /// Those that have lost a component, which change detection does not show.
    stale: Vec<Entity>,
    /// The entries that have a grid or a passage.
    listed: EntityHashSet,
    /// The entries whose solids depend on the floors.
    on_floors: EntityHashSet,
    /// The ground that the grids cover.
    grids: Option<Rect>,
    /// What the entries add up to. After a load the layout may have others.
    walls: Arc<Walls>,
    headroom: f32,
    /// Whether any entry has had a parent.
    has_branches: bool,
}

type Branches<'w, 's> = Query<
    'w,
    's,
    Entity,
    (
        With<Children>,
        Or<(Changed<Transform>, Changed<ChildOf>)>,
        Allow<Disabled>,
    ),
>;

#[derive(SystemParam)]
pub(super) struct Shapes<'w, 's> {
    all: Query<'w, 's, Entity, HasShape>,
    changed: Query<'w, 's, Entity, (HasShape, IsChanged)>,
    parts: Query<'w, 's, Parts, HasShape>,
    branches: Branches<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    axes: Res<'w, Axes>,
}

/// By bits, so that a transform that is not a number does not count as moving for ever.
pub(crate) fn bits(placed: &Affine3A) -> [u32; 12] {
    placed.to_cols_array().map(f32::to_bits)
}

/// One tick's changes.
#[derive(Default)]
struct Changes {
    edit: WallsEdit,
    /// The entries whose solids have yet to be put in.
    fresh: Vec<Entity>,
    is_relisted: bool,
}

impl Tracked {
    pub fn starting_from(walls: Arc<Walls>) -> Self {
        Self { walls, ..default() }
    }

    /// The entities that may have changed.
    fn suspects(&mut self, shapes: &Shapes) -> Vec<Entity> {
        let (mut nodes, hierarchy) = (std::mem::take(&mut self.stale), &shapes.hierarchy);
        nodes.extend(&shapes.changed);
        if self.has_branches {
            nodes.extend(
                shapes
                    .branches
                    .iter()
                    .filter(|node| self.nodes.contains_key(node)),
            );
        }
        nodes.sort_unstable();
        nodes.dedup();
        self.moved.clear();
        let mut suspects = nodes.clone();
        for node in nodes {
            let own = hierarchy.own(node);
            if let Some(last) = self.nodes.get_mut(&node).filter(|last| **last != own) {
                self.moved.push((node, std::mem::replace(last, own)));
            }
            let below = hierarchy.children.iter_descendants(node);
            suspects.extend(below.filter(|entity| self.entries.contains_key(entity)));
        }
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }

    /// Brings one entity's entry up to date.
    fn read(&mut self, entity: Entity, shapes: &Shapes, changes: &mut Changes) {
        let Ok(parts) = shapes.parts.get(entity) else {
            self.take_out(entity, changes);
            if !shapes.hierarchy.children.contains(entity) {
                self.nodes.remove(&entity);
            }
            return;
        };
        let (own, edits) = (shapes.hierarchy.own(entity), parts.edits());
        self.has_branches |= shapes.hierarchy.parents.contains(entity);
        self.nodes
            .extend(shapes.hierarchy.above(entity).chain([(entity, own)]));
        let (placed, has) = (
            shapes.hierarchy.global(entity, own),
            edits.map(|edit| edit.is_some()),
        );
        let last = self.entries.get(&entity);
        let is_edited = edits.contains(&Some(true)) || last.is_none_or(|last| last.parts != has);
        if !is_edited && last.is_some_and(|last| bits(&last.placed) == bits(&placed)) {
            return;
        }
        let (piece, last) = (
            parts.piece(placed, &shapes.axes),
            self.take_out(entity, changes),
        );
        let (edition, last_fault) = last.map_or((0, None), |last| (last.edition, last.fault));
        let fault = piece.as_ref().err().copied();
        if let Some(cause) = fault.filter(|_| fault != last_fault) {
            error!("{entity} is left out of the level: {cause}");
        }
        let piece = piece.unwrap_or_default();
        changes.edit.meshes.added.extend(piece.mesh.clone());
        changes.fresh.push(entity);
        if piece.covers.is_some() || piece.passage.is_some() {
            changes.is_relisted |= self.listed.insert(entity);
        }
        if piece.depends_on_floors() {
            self.on_floors.insert(entity);
        }
        let entry = Entry {
            edition: edition.wrapping_add(is_edited.into()),
            standing: Vec::new(),
            parts: has,
            placed,
            fault,
            piece,
        };
        self.entries.insert(entity, entry);
    }

    fn take_out(&mut self, entity: Entity, changes: &mut Changes) -> Option<Entry> {
        let mut entry = self.entries.remove(&entity)?;
        changes.edit.meshes.removed.extend(entry.piece.mesh.clone());
        changes.edit.solids.removed.append(&mut entry.standing);
        changes.is_relisted |= self.listed.remove(&entity);
        self.on_floors.remove(&entity);
        Some(entry)
    }

    fn apply(&mut self, changes: Changes, bounds: Option<Rect>, headroom: f32) {
        /// More changed meshes than this are taken as one area.
        const FEW: usize = 16;
        let Changes {
            mut edit,
            fresh,
            is_relisted,
        } = changes;
        if is_relisted {
            let listed = || self.listed.iter().map(|entity| &self.entries[entity].piece);
            edit.passages = Some(listed().filter_map(|piece| piece.passage).collect());
            self.grids = listed()
                .filter_map(|piece| piece.covers)
                .reduce(|a, b| a.union(b));
        }
        let (mut solids, had_floors) = (std::mem::take(&mut edit.solids), self.walls.has_floors());
        let mut refloored = Vec::from_iter(edit.meshes.shapes().map(Shape::bounds));
        edit.bounds = bounds.or(self.grids);
        let (bounds, walls) = (edit.bounds, self.walls.edited(edit));
        let is_retuned = std::mem::replace(&mut self.headroom, headroom) != headroom;
        if is_retuned || had_floors != walls.has_floors() {
            refloored = vec![Rect::from_center_size(Vec2::ZERO, Vec2::MAX)];
        } else if refloored.len() > FEW {
            refloored = Vec::from_iter(refloored.into_iter().reduce(|a, b| a.union(b)));
        }
        if !refloored.is_empty() {
            self.stand_again(&refloored, &walls, &mut solids);
        }
        for entity in fresh {
            if let Some(Entry {
                piece, standing, ..
            }) = self.entries.get_mut(&entity)
            {
                standing.extend(
                    piece
                        .solids
                        .iter()
                        .map(|own| piece.among(own, &walls, headroom)),
                );
                solids.added.extend(standing.iter().cloned());
            }
        }
        self.walls = walls.edited(WallsEdit {
            solids,
            bounds,
            ..default()
        });
    }

    /// Fits the solids in some areas to the floors as they now are.
    fn stand_again(&mut self, areas: &[Rect], walls: &Walls, edit: &mut Edit<Solid>) {
        for entity in &self.on_floors {
            let Some(Entry {
                piece, standing, ..
            }) = self.entries.get_mut(entity)
            else {
                continue;
            };
            for (own, standing) in piece.solids.iter().zip(standing) {
                if areas.iter().any(|&area| touches(area, own.bounds)) {
                    let now = piece.among(own, walls, self.headroom);
                    edit.removed.push(std::mem::replace(standing, now.clone()));
                    edit.added.push(now);
                }
            }
        }
    }
}

pub(crate) fn track(
    shapes: Shapes,
    (bounds, tuning): (Option<Res<LevelBounds>>, Res<Live<SpaceTuning>>),
    mut tracked: ResMut<Tracked>,
    mut layout: ResMut<Layout>,
) {
    if layout.tuning != **tuning {
        layout.tuning = **tuning;
    }
    let (mut changes, suspects) = (Changes::default(), tracked.suspects(&shapes));
    for &entity in &suspects {
        tracked.read(entity, &shapes, &mut changes);
    }
    // A new run has read nothing yet, and a game may disable entities in ways of its own.
    if tracked.entries.len() != shapes.all.iter().len() {
        let gone = tracked
            .entries
            .keys()
            .filter(|&&entity| !shapes.all.contains(entity));
        let new = shapes
            .all
            .iter()
            .filter(|entity| !tracked.entries.contains_key(entity));
        for entity in Vec::from_iter(gone.copied().chain(new)) {
            tracked.read(entity, &shapes, &mut changes);
        }
    }
    let bounds = bounds.and_then(|bounds| bounds.metres(&shapes.axes));
    tracked.apply(changes, bounds, tuning.floors.headroom);
    if !Arc::ptr_eq(&layout.walls, &tracked.walls) {
        layout.walls = tracked.walls.clone();
    }
}

pub(crate) fn plugin(app: &mut App) {
    type Lost = (
        Obstacle,
        TileGrid,
        LevelMesh,
        Area,
        Door,
        NavLink,
        ChildOf,
        Children,
    );
    app.add_observer(|lost: On<Remove, Lost>, mut tracked: ResMut<Tracked>| {
        if tracked.nodes.contains_key(&lost.entity) {
            tracked.stale.push(lost.entity);
        }
    })
    .add_observer(
        |enabled: On<Remove, Disabled>,
         shapes: Query<(), (HasShape, Allow<Disabled>)>,
         mut tracked: ResMut<Tracked>| {
            if shapes.contains(enabled.entity) {
                tracked.stale.push(enabled.entity);
            }
        },
    );
}
