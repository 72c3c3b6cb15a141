//! A scene's meshes as the level's, and as the shapes of its doors and areas.

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::{PrimitiveTopology, skinning::SkinnedMesh};
use bevy::prelude::*;
use bevy_ai_director::{
    actor::Actor,
    editor::{
        AiArea, AiBase, AiDoor, AiLamp, AiNpc, AiPlace, AiShape, AiSpawnPoint, AiSquad, AiStop,
        AiWall, AiZone, LevelFault,
    },
    space::{Blocks, Door, LevelMesh},
};

use crate::BlenderLevel;

/// An object whose meshes are not walls.
type IsNoWall = Or<(
    With<Actor>,
    With<Door>,
    With<AiNpc>,
    With<AiDoor>,
    With<AiArea>,
    With<AiStop>,
    With<AiPlace>,
    With<AiLamp>,
    With<AiSpawnPoint>,
    With<AiSquad>,
    With<AiBase>,
    With<AiZone>,
)>;

#[derive(SystemParam)]
pub(crate) struct Scene<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    transforms: Query<'w, 's, &'static Transform>,
    primitives: Query<'w, 's, &'static Mesh3d, Without<SkinnedMesh>>,
    levels: Query<'w, 's, &'static BlenderLevel>,
    walls: Query<'w, 's, &'static AiWall>,
    others: Query<'w, 's, (), IsNoWall>,
    meshes: Res<'w, Assets<Mesh>>,
}

impl Scene<'_, '_> {
    fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        [entity]
            .into_iter()
            .chain(self.parents.iter_ancestors(entity))
    }

    /// What a mesh stops, by the nearest object above it that says. It is `None` if it is not part of a level.
    fn blocks(&self, primitive: Entity) -> Option<Blocks> {
        let level = self.levels.iter_many(self.lineage(primitive)).next()?;
        let said = self
            .lineage(primitive)
            .find_map(|node| match self.others.contains(node) {
                true => Some(Blocks::Nothing),
                false => self.walls.get(node).ok().map(|wall| wall.blocks),
            });
        let usual = (*level == BlenderLevel::Meshes).then_some(Blocks::MovementAndSight);
        said.or(usual).filter(|&blocks| blocks != Blocks::Nothing)
    }

    /// From the space of an entity to that of one of its ancestors.
    fn relative(&self, entity: Entity, ancestor: Entity) -> Affine3A {
        let between = self
            .transforms
            .iter_many(self.lineage(entity).take_while(|&node| node != ancestor));
        between.fold(Affine3A::IDENTITY, |inner, outer| {
            outer.compute_affine() * inner
        })
    }

    /// A mesh's triangles in the space of an ancestor. Points and lines have none.
    fn triangles(&self, primitive: Entity, ancestor: Entity) -> Result<Vec<Triangle3d>, String> {
        let mesh = self
            .primitives
            .get(primitive)
            .ok()
            .and_then(|mesh| self.meshes.get(mesh));
        let Some(mesh) = mesh.filter(|mesh| {
            matches!(
                mesh.primitive_topology(),
                PrimitiveTopology::TriangleList | PrimitiveTopology::TriangleStrip
            )
        }) else {
            return Ok(Vec::new());
        };
        let placed = self.relative(primitive, ancestor);
        let positions = mesh
            .try_attribute(Mesh::ATTRIBUTE_POSITION)
            .map_err(|fault| format!("its mesh cannot be read: {fault}"))?;
        let triangles = match mesh.indices() {
            Some(_) => Vec::from_iter(
                mesh.triangles()
                    .map_err(|fault| format!("its mesh cannot be read: {fault}"))?,
            ),
            None => {
                let corners = positions
                    .as_float3()
                    .unwrap_or_default()
                    .as_chunks::<3>()
                    .0
                    .iter();
                corners
                    .map(|face| Triangle3d {
                        vertices: face.map(Vec3::from),
                    })
                    .collect()
            }
        };
        let moved = triangles
            .iter()
            .map(|face| face.vertices.map(|at| placed.transform_point3(at)));
        Ok(moved.map(|vertices| Triangle3d { vertices }).collect())
    }
}

/// glTF has a mesh for each of an object's materials. They are joined again, so that a closed object is solid.
pub(crate) fn make_level_meshes(
    new: Query<(Entity, &ChildOf), Added<Mesh3d>>,
    scene: Scene,
    mut commands: Commands,
) {
    let mut objects = BTreeMap::<(Entity, Blocks), Vec<Entity>>::new();
    for (primitive, object) in &new {
        if let Some(blocks) = scene
            .blocks(primitive)
            .filter(|_| scene.primitives.contains(primitive))
        {
            objects
                .entry((object.parent(), blocks))
                .or_default()
                .push(primitive);
        }
    }
    // Objects that share their meshes share one index of the triangles.
    let mut made = BTreeMap::<Vec<_>, LevelMesh>::new();
    for ((object, blocks), primitives) in objects {
        let primitives = BTreeSet::from_iter(primitives);
        let ordered = Vec::from_iter(
            scene
                .children
                .relationship_sources::<Children>(object)
                .filter(|child| primitives.contains(child)),
        );
        let identity = |&primitive: &Entity| {
            let placed = scene
                .relative(primitive, object)
                .to_cols_array()
                .map(f32::to_bits);
            (
                scene.primitives.get(primitive).ok().map(|mesh| mesh.id()),
                placed,
            )
        };
        let mesh = made
            .entry(ordered.iter().map(identity).collect())
            .or_insert_with(|| {
                let triangles: Result<Vec<_>, _> = ordered
                    .iter()
                    .map(|&primitive| scene.triangles(primitive, object))
                    .collect();
                let triangles = triangles.unwrap_or_else(|cause| {
                    commands.entity(object).queue(LevelFault::report(cause));
                    Vec::new()
                });
                // Blender draws both sides of a face, so a designer does not see that a floor faces down.
                LevelMesh::two_sided(triangles.concat())
            });
        commands.spawn((mesh.clone().blocking(blocks), ChildOf(object)));
    }
}

type NeedsAShape = (
    Or<(Added<AiDoor>, Added<AiArea>, Added<AiWall>)>,
    Without<AiShape>,
);

/// An object's shape is its meshes or, for an Empty, the cube that Blender shows for it.
pub(crate) fn shape_doors_and_areas(
    markers: Query<(Entity, Has<AiArea>), NeedsAShape>,
    scene: Scene,
    mut commands: Commands,
) {
    for (marker, is_area) in &markers {
        if scene
            .levels
            .iter_many(scene.lineage(marker))
            .next()
            .is_none()
        {
            continue;
        }
        let below = [marker]
            .into_iter()
            .chain(scene.children.iter_descendants(marker));
        let mut triangles = Vec::from_iter(
            below
                .flat_map(|part| scene.triangles(part, marker))
                .flatten(),
        );
        let mut commands = commands.entity(marker);
        if triangles.is_empty() && scene.children.get(marker).is_err() {
            let cube = LevelMesh::cuboid(Vec3::splat(2.0));
            triangles = cube.triangles().to_vec();
            if let Ok(wall) = scene.walls.get(marker) {
                commands.with_child(cube.blocking(wall.blocks));
            }
        }
        if is_area {
            commands.insert(Visibility::Hidden);
        }
        if scene.others.contains(marker) {
            commands.insert(shape(
                &triangles,
                is_area,
                scene.transforms.get(marker).copied().unwrap_or_default(),
            ));
        }
    }
}

/// An area may be concave, so each of its faces that is not upright is a part of its own.
fn shape(triangles: &[Triangle3d], is_area: bool, transform: Transform) -> AiShape {
    let is_lying = |face: &&Triangle3d| {
        let placed = Triangle3d {
            vertices: face.vertices.map(|at| transform.transform_point(at)),
        };
        placed.normal().is_ok_and(|normal| normal.y.abs() > 0.01)
    };
    AiShape::Solids(match is_area {
        true => triangles
            .iter()
            .filter(is_lying)
            .map(|face| face.vertices.into())
            .collect(),
        false => vec![triangles.iter().flat_map(|face| face.vertices).collect()],
    })
}
