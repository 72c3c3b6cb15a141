//! Change detection for the level's entities, so that only those that changed are read again.

use std::sync::Arc;

use bevy::ecs::{
    entity::{EntityHashMap, EntityHashSet},
    entity_disabling::Disabled,
    query::Allow,
    system::SystemParam,
};
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::piece::{HasShape, IsChanged, Piece, ShapeParts};
use crate::settings::Live;
use crate::sim::{Axes, Hierarchy, Shared, state::copies::Respawned};
use crate::space::{
    Area, Door, Layout, LevelBounds, LevelExtent, LevelMesh, NavLink, Obstacle, SpaceTuning,
    TileGrid,
    geometry::{
        chunks::{Edit, Shape, touches},
        placed_mesh::PlacedMesh,
        solid::Solid,
    },
    level::extent::gaps,
    walls::{Walls, WallsEdit},
};

/// The cached result of converting one entity to level geometry.
#[derive(Clone)]
pub(super) struct Entry {
    placed: Affine3A,
    /// Which of the shape components the entity had.
    parts: [bool; 7],
    /// Counts edits of its parts.
    pub edit_count: u32,
    fault: Option<&'static str>,
    pub piece: Piece,
    /// The piece's solids, fitted to the level's floors.
    fitted: Vec<Arc<Solid>>,
}

/// Its maps are copy-on-write, so that a rollback snapshot of an unchanged level copies none of them.
#[derive(Resource, Clone, Default)]
pub(crate) struct LevelTracker {
    pub entries: Shared<EntityHashMap<Entry>>,
    /// The last transform of each entity in `entries`, and of its ancestors.
    pub nodes: Shared<EntityHashMap<Transform>>,
    /// The nodes whose local transform has just changed, each with its previous transform.
    pub moved: Vec<(Entity, Transform)>,
    /// Entities that have lost a component, which change detection does not report.
    stale: Vec<Entity>,
    /// The entries that have a grid, an extent or a passage.
    with_grid_or_passage: Shared<EntityHashSet>,
    /// The entries whose solids depend on the floors.
    on_floors: Shared<EntityHashSet>,
    /// The ground that the extents cover, or else the grids.
    grids: Option<Rect>,
    /// What lies between the extents.
    gaps: Vec<Arc<Solid>>,
    /// The geometry built from the entries. After a load, the layout's may differ.
    walls: Arc<Walls>,
    headroom: f32,
    /// Whether any entry has had a parent.
    has_parents: bool,
}

type MovedParent = (With<Children>, Or<(Changed<Transform>, Changed<ChildOf>)>);

#[derive(SystemParam)]
pub(super) struct Shapes<'w, 's> {
    all: Query<'w, 's, Entity, HasShape>,
    changed: Query<'w, 's, Entity, (HasShape, IsChanged)>,
    parts: Query<'w, 's, ShapeParts, HasShape>,
    moved_parents: Query<'w, 's, Entity, (MovedParent, Allow<Disabled>)>,
    hierarchy: Hierarchy<'w, 's>,
    axes: Res<'w, Axes>,
}

/// A transform's bits, for comparing, so that a NaN transform does not count as moving for ever.
pub(crate) fn bits(placed: &Affine3A) -> [u32; 12] {
    placed.to_cols_array().map(f32::to_bits)
}

/// One tick's changes.
#[derive(Default)]
struct Changes {
    edit: WallsEdit,
    /// The entries whose solids have yet to be fitted and added to `edit`.
    fresh: Vec<Entity>,
    grids_or_passages_changed: bool,
}

impl LevelTracker {
    pub fn starting_from(walls: Arc<Walls>) -> Self {
        Self { walls, ..default() }
    }

    pub fn mesh(&self, entity: Entity) -> Option<&PlacedMesh> {
        self.entries.get(&entity)?.piece.mesh.as_deref()
    }

    /// Moves what is known of each entity that a rollback has respawned to its new entity.
    pub fn map_entities(&mut self, respawned: &mut Respawned) {
        let known = respawned
            .replaced()
            .filter(|old| self.nodes.contains_key(old));
        for old in Vec::from_iter(known) {
            let new = respawned.get_mapped(old);
            if let Some(transform) = self.nodes.remove(&old) {
                self.nodes.insert(new, transform);
            }
            if let Some(entry) = self.entries.remove(&old) {
                self.entries.insert(new, entry);
            }
            for set in [&mut self.with_grid_or_passage, &mut self.on_floors] {
                if set.remove(&old) {
                    set.insert(new);
                }
            }
        }
        for entity in &mut self.stale {
            *entity = respawned.get_mapped(*entity);
        }
    }

    /// The entities that may have changed.
    fn dirty_entities(&mut self, shapes: &Shapes) -> Vec<Entity> {
        let (mut nodes, hierarchy) = (std::mem::take(&mut self.stale), &shapes.hierarchy);
        nodes.extend(&shapes.changed);
        if self.has_parents {
            let parents = shapes.moved_parents.iter();
            nodes.extend(parents.filter(|node| self.nodes.contains_key(node)));
        }
        nodes.sort_unstable();
        nodes.dedup();
        self.moved.clear();
        let mut dirty = nodes.clone();
        for node in nodes {
            let own = hierarchy.own(node);
            if let Some(&last) = self.nodes.get(&node).filter(|last| **last != own) {
                self.nodes.insert(node, own);
                self.moved.push((node, last));
            }
            let below = hierarchy.children.iter_descendants(node);
            dirty.extend(below.filter(|entity| self.entries.contains_key(entity)));
        }
        dirty.sort_unstable();
        dirty.dedup();
        dirty
    }

    /// Brings one entity's entry up to date.
    fn read(&mut self, entity: Entity, shapes: &Shapes, changes: &mut Changes) {
        let hierarchy = &shapes.hierarchy;
        let Ok(parts) = shapes.parts.get(entity) else {
            self.remove_entry(entity, changes);
            if !hierarchy.children.contains(entity) {
                self.nodes.remove(&entity);
            }
            return;
        };
        let (own, edits) = (hierarchy.own(entity), parts.edits());
        self.has_parents |= hierarchy.parents.contains(entity);
        for (node, transform) in hierarchy.above(entity).chain([(entity, own)]) {
            if self.nodes.get(&node) != Some(&transform) {
                self.nodes.insert(node, transform);
            }
        }
        let placed = hierarchy.global(entity, own);
        let has = edits.map(|edit| edit.is_some());
        let last = self.entries.get(&entity);
        let is_edited = edits.contains(&Some(true)) || last.is_none_or(|last| last.parts != has);
        let unmoved = last.filter(|last| bits(&last.placed) == bits(&placed));
        if !is_edited && unmoved.is_some() {
            return;
        }
        let piece = parts.piece(
            placed,
            &shapes.axes,
            unmoved.map_or(&[], |last| &last.piece.runs),
        );
        let last = self.remove_entry(entity, changes);
        let (edit_count, last_fault) = last.map_or((0, None), |last| (last.edit_count, last.fault));
        let fault = piece.as_ref().err().copied();
        if let Some(cause) = fault.filter(|_| fault != last_fault) {
            error!("{entity} is left out of the level: {cause}");
        }
        let piece = piece.unwrap_or_default();
        changes.edit.meshes.added.extend(piece.mesh.clone());
        changes.fresh.push(entity);
        if piece.covers.is_some() || piece.extent.is_some() || piece.passage.is_some() {
            changes.grids_or_passages_changed |= self.with_grid_or_passage.insert(entity);
        }
        if piece.depends_on_floors() {
            self.on_floors.insert(entity);
        }
        let entry = Entry {
            edit_count: edit_count.wrapping_add(is_edited.into()),
            fitted: Vec::new(),
            parts: has,
            placed,
            fault,
            piece,
        };
        self.entries.insert(entity, entry);
    }

    fn remove_entry(&mut self, entity: Entity, changes: &mut Changes) -> Option<Entry> {
        let mut entry = self.entries.remove(&entity)?;
        changes.edit.meshes.removed.extend(entry.piece.mesh.clone());
        changes.edit.solids.removed.append(&mut entry.fitted);
        changes.grids_or_passages_changed |= self.with_grid_or_passage.remove(&entity);
        self.on_floors.remove(&entity);
        Some(entry)
    }

    fn apply(&mut self, changes: Changes, bounds: Option<Rect>, headroom: f32) {
        /// More changed meshes than this are taken as one area.
        const MAX_AREAS: usize = 16;
        let mut edit = changes.edit;
        if changes.grids_or_passages_changed {
            let entities = self.with_grid_or_passage.iter();
            let pieces = entities.map(|entity| &self.entries[entity].piece);
            edit.passages = Some(pieces.clone().filter_map(|piece| piece.passage).collect());
            let extents = Vec::from_iter(pieces.clone().filter_map(|piece| piece.extent.as_ref()));
            let whole = extents
                .iter()
                .map(|extent| extent.bounds)
                .reduce(|a, b| a.union(b));
            let grids = pieces.filter_map(|piece| piece.covers);
            self.grids = whole.or(grids.reduce(|a, b| a.union(b)));
            edit.solids.removed.append(&mut self.gaps);
            self.gaps = whole.map_or(Vec::new(), |whole| gaps(&extents, whole));
            edit.solids.added.extend(self.gaps.iter().cloned());
        }
        let (mut solids, had_floors) = (std::mem::take(&mut edit.solids), self.walls.has_floors());
        let mut changed_floors = Vec::from_iter(edit.meshes.shapes().map(Shape::bounds));
        edit.bounds = bounds.or(self.grids);
        let (bounds, walls) = (edit.bounds, self.walls.edited(edit));
        let is_retuned = std::mem::replace(&mut self.headroom, headroom) != headroom;
        if is_retuned || had_floors != walls.has_floors() {
            changed_floors = vec![Rect::from_center_size(Vec2::ZERO, Vec2::MAX)];
        } else if changed_floors.len() > MAX_AREAS {
            changed_floors = Vec::from_iter(changed_floors.into_iter().reduce(|a, b| a.union(b)));
        }
        if !changed_floors.is_empty() {
            self.refit_solids(&changed_floors, &walls, &mut solids);
        }
        for entity in changes.fresh {
            if let Some(Entry { piece, fitted, .. }) = self.entries.get_mut(&entity) {
                let fit = |solid| piece.fit_to_floors(solid, &walls, headroom);
                fitted.extend(piece.solids.iter().map(fit));
                solids.added.extend(fitted.iter().cloned());
            }
        }
        self.walls = walls.edited(WallsEdit {
            solids,
            bounds,
            ..default()
        });
    }

    /// Fits the solids in some areas to the floors as they now are.
    fn refit_solids(&mut self, areas: &[Rect], walls: &Walls, edit: &mut Edit<Solid>) {
        for entity in self.on_floors.iter() {
            let Some(Entry { piece, fitted, .. }) = self.entries.get_mut(entity) else {
                continue;
            };
            for (own, fitted) in piece.solids.iter().zip(fitted) {
                if areas.iter().any(|&area| touches(area, own.bounds)) {
                    let now = piece.fit_to_floors(own, walls, self.headroom);
                    edit.removed.push(std::mem::replace(fitted, now.clone()));
                    edit.added.push(now);
                }
            }
        }
    }
}

pub(crate) fn track_level(
    shapes: Shapes,
    bounds: Option<Res<LevelBounds>>,
    tuning: Res<Live<SpaceTuning>>,
    mut tracker: ResMut<LevelTracker>,
    mut layout: ResMut<Layout>,
) {
    if layout.tuning != **tuning {
        layout.tuning = **tuning;
    }
    let mut changes = Changes::default();
    for entity in tracker.dirty_entities(&shapes) {
        tracker.read(entity, &shapes, &mut changes);
    }
    // Rescan if the counts differ: a new run has read nothing yet, and a game may disable entities its own way.
    if tracker.entries.len() != shapes.all.iter().len() {
        let (entries, all) = (&tracker.entries, &shapes.all);
        let gone = entries.keys().filter(|&&entity| !all.contains(entity));
        let new = all.iter().filter(|entity| !entries.contains_key(entity));
        for entity in Vec::from_iter(gone.copied().chain(new)) {
            tracker.read(entity, &shapes, &mut changes);
        }
    }
    let bounds = bounds.and_then(|bounds| bounds.metres(&shapes.axes));
    tracker.apply(changes, bounds, tuning.floors.headroom);
    if !Arc::ptr_eq(&layout.walls, &tracker.walls) {
        layout.walls = tracker.walls.clone();
    }
}

pub(crate) fn plugin(app: &mut App) {
    type LevelComponents = (
        Obstacle,
        TileGrid,
        LevelMesh,
        Area,
        Door,
        NavLink,
        LevelExtent,
    );
    type Watched = (LevelComponents, ChildOf, Children);
    app.add_observer(
        |removed: On<Remove, Watched>, mut tracker: ResMut<LevelTracker>| {
            if tracker.nodes.contains_key(&removed.entity) {
                tracker.stale.push(removed.entity);
            }
        },
    )
    .add_observer(
        |enabled: On<Remove, Disabled>,
         shapes: Query<(), (HasShape, Allow<Disabled>)>,
         mut tracker: ResMut<LevelTracker>| {
            if shapes.contains(enabled.entity) {
                tracker.stale.push(enabled.entity);
            }
        },
    );
}
