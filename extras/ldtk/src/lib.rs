//! Levels made in [LDtk](https://ldtk.io), for `bevy_ai_director`. The manual's page on level editors has the rest.
//!
//! Add [`DirectorLdtkPlugin`] beside `bevy_ecs_ldtk`'s own plugin. The values of IntGrid layers are then walls and
//! areas, by their [names](bevy_ai_director::editor::TileNames), and the entities of [`write_palette`] are markers.

mod entities;
mod int_grid;
mod palette;

use bevy::ecs::{entity::EntityHashSet, system::SystemParam};
use bevy::prelude::*;
use bevy_ai_director::{
    editor::{NameScope, TileNames},
    space::LevelExtent,
};
use bevy_ecs_ldtk::{
    assets::LdtkProjectData,
    ldtk::{Definitions, loaded_level::LoadedLevel},
    prelude::*,
    systems::process_ldtk_levels,
};

pub use palette::write_palette;

/// Makes every LDtk level that is spawned part of the AI's level.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorLdtkPlugin;

impl Plugin for DirectorLdtkPlugin {
    fn build(&self, app: &mut App) {
        let systems = (read_levels, int_grid::follow_changed_cells).chain();
        app.add_systems(PreUpdate, systems.after(process_ldtk_levels))
            .add_observer(int_grid::clear_despawned_cell);
    }
}

#[derive(SystemParam)]
struct Levels<'w, 's> {
    levels: Query<'w, 's, (&'static LevelIid, &'static ChildOf)>,
    worlds: Query<'w, 's, &'static LdtkProjectHandle>,
    projects: Res<'w, Assets<LdtkProject>>,
    external: Res<'w, Assets<LdtkExternalLevel>>,
}

impl Levels<'_, '_> {
    /// What the file says of a spawned level. A game's own bundles may keep none of that on its entities.
    fn get(&self, level: Entity) -> Option<(LoadedLevel<'_>, &Definitions)> {
        let (iid, world) = self.levels.get(level).ok()?;
        let project = self.projects.get(self.worlds.get(world.parent()).ok()?)?;
        let level = match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(iid.get()),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(&self.external, iid.get())
            }
        };
        Some((level?, &project.json_data().defs))
    }
}

fn read_levels(
    new_layers: Query<&ChildOf, Added<LayerMetadata>>,
    (children, layers): (Query<&Children>, Query<(Entity, &LayerMetadata)>),
    objects: Query<(Entity, &EntityIid, &Transform)>,
    (levels, names): (Levels, Res<TileNames>),
    mut commands: Commands,
) {
    for root in EntityHashSet::from_iter(new_layers.iter().map(ChildOf::parent)) {
        let Some((level, definitions)) = levels.get(root) else {
            continue;
        };
        let size = Vec2::new(*level.px_wid() as f32, *level.px_hei() as f32);
        commands.entity(root).insert((
            NameScope,
            LevelExtent::rectangle(Rect::from_corners(Vec2::ZERO, size)),
        ));
        for layer in level.layer_instances() {
            let mut spawned = layers.iter_many(children.relationship_sources::<Children>(root));
            let spawned = spawned
                .find(|(_, metadata)| metadata.iid == layer.iid)
                .map(|(entity, _)| entity);
            let definition = definitions
                .layers
                .iter()
                .find(|known| known.uid == layer.layer_def_uid);
            if let Some(definition) = definition.filter(|_| !layer.int_grid_csv.is_empty()) {
                int_grid::spawn((layer, definition), (root, spawned), &names, &mut commands);
            } else if let Some(spawned) = spawned.filter(|_| !layer.entity_instances.is_empty()) {
                let objects = objects.iter_many(children.relationship_sources::<Children>(spawned));
                entities::mark(objects, layer, &level, &mut commands);
            }
        }
    }
}
