//! Brushes as the level's meshes, and liquids as its areas.

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ai_director::{
    editor::{AiArea, AiShape, AiWall},
    space::{Blocks, LevelMesh},
};
#[cfg(feature = "bsp")]
use bevy_trenchbroom::bsp::BrushHullsAsset;
use bevy_trenchbroom::{
    brush::Brush,
    geometry::{BrushGeometry, Brushes, BrushesAsset, LocalSpaceBrushes},
};

use crate::{DirectorTrenchBroomPlugin, polyhedron::triangles};

/// The classes whose brushes are the level. A game adds one of its own by giving it an `AiWall`.
const SOLID_CLASSES: [&str; 7] = [
    "worldspawn",
    "func_group",
    "func_detail",
    "func_detail_wall",
    "func_detail_fence",
    "func_wall",
    "func_generic",
];

/// What fills a brush, by the conventions of Quake's textures.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Solid,
    /// An unseen wall.
    Clip,
    /// The area of this name.
    Liquid(&'static str),
    /// A trigger, or a hint for a compiler.
    Empty,
}

impl Contents {
    fn of_texture(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        match name.as_str() {
            "clip" => Self::Clip,
            "trigger" | "hint" | "hintskip" | "origin" => Self::Empty,
            _ if name.starts_with(['*', '#']) || name.starts_with("star_") => Self::Liquid(
                ["lava", "slime"]
                    .into_iter()
                    .find(|kind| name.contains(kind))
                    .unwrap_or("water"),
            ),
            _ => Self::Solid,
        }
    }

    /// A face that is not drawn says nothing, and a brush with any solid face is solid.
    fn of(brush: &Brush) -> Self {
        let drawn = brush
            .surfaces
            .iter()
            .filter(|face| !face.texture.ends_with("skip") && face.texture != "__TB_empty");
        let all = Vec::from_iter(drawn.map(|face| Self::of_texture(&face.texture)));
        all.first()
            .copied()
            .filter(|_| !all.contains(&Self::Solid))
            .unwrap_or(Self::Solid)
    }
}

/// One brush, in the space of its entity.
pub(crate) struct Solid {
    pub triangles: Vec<Triangle3d>,
    contents: Contents,
}

type BrushEntity = (
    Option<&'static Brushes>,
    &'static Transform,
    Has<LocalSpaceBrushes>,
    Option<&'static Children>,
);

#[derive(SystemParam)]
pub(crate) struct BrushEntities<'w, 's> {
    entities: Query<'w, 's, BrushEntity>,
    faces: Query<'w, 's, (&'static Mesh3d, &'static Name), With<BrushGeometry>>,
    lists: Res<'w, Assets<BrushesAsset>>,
    #[cfg(feature = "bsp")]
    hulls: Res<'w, Assets<BrushHullsAsset>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
}

impl BrushEntities<'_, '_> {
    pub fn solids(&self, entity: Entity) -> Vec<Solid> {
        let Ok((brushes, transform, is_local, children)) = self.entities.get(entity) else {
            return Vec::new();
        };
        let textured = |brush: &Brush| Solid {
            triangles: triangles(brush),
            contents: Contents::of(brush),
        };
        let mut solids: Vec<Solid> = match brushes {
            Some(Brushes::Owned(list)) => list.iter().map(textured).collect(),
            Some(Brushes::Shared(list)) => self
                .lists
                .get(list)
                .iter()
                .flat_map(|list| list.iter())
                .map(textured)
                .collect(),
            #[cfg(feature = "bsp")]
            Some(Brushes::Bsp(hulls)) => {
                let hulls = self.hulls.get(hulls).into_iter().flat_map(|hulls| &hulls.0);
                hulls
                    .map(|hull| Solid {
                        triangles: triangles(hull),
                        contents: Contents::Solid,
                    })
                    .collect()
            }
            _ => self.drawn_faces(children).into_iter().collect(),
        };
        // A brush entity's angle is the way that it opens, and does not turn its brushes.
        let origin = if is_local || brushes.is_none() {
            Vec3::ZERO
        } else {
            transform.translation
        };
        for corner in solids
            .iter_mut()
            .flat_map(|solid| &mut solid.triangles)
            .flat_map(|face| &mut face.vertices)
        {
            *corner = transform.rotation.inverse() * (*corner - origin);
        }
        // A `.bsp` lists a brush once for each leaf that it is in.
        let mut seen = HashSet::new();
        let bits = |solid: &Solid| {
            Vec::from_iter(
                solid
                    .triangles
                    .iter()
                    .flat_map(|face| face.vertices)
                    .map(|at| at.to_array().map(f32::to_bits)),
            )
        };
        solids.retain(|solid| !solid.triangles.is_empty() && seen.insert(bits(solid)));
        solids
    }

    /// What there is to go by in a `.bsp` that was compiled without its brushes.
    fn drawn_faces(&self, children: Option<&Children>) -> Option<Solid> {
        let faces = self
            .faces
            .iter_many(children?)
            .filter(|(_, texture)| Contents::of_texture(texture) == Contents::Solid);
        let meshes =
            faces.filter_map(|(mesh, _)| self.meshes.as_ref()?.get(mesh)?.triangles().ok());
        Some(Solid {
            triangles: meshes.flatten().collect(),
            contents: Contents::Solid,
        })
    }
}

type IsNew = Or<(Added<Brushes>, Added<BrushGeometry>)>;

pub(crate) fn read_brushes(
    new: Query<(Entity, Option<&ChildOf>, Has<Brushes>), IsNew>,
    classes: Query<(&Name, Option<&AiWall>)>,
    (brushes, plugin): (BrushEntities, Res<DirectorTrenchBroomPlugin>),
    mut commands: Commands,
) {
    let owners = new.iter().filter_map(|(entity, parent, has_brushes)| {
        if has_brushes {
            Some(entity)
        } else {
            parent.map(ChildOf::parent)
        }
    });
    for entity in std::collections::BTreeSet::from_iter(owners) {
        // `bevy_trenchbroom` names an entity after its class, and then its target name.
        let blocks = match classes.get(entity) {
            Ok((_, Some(wall))) => wall.blocks,
            Ok((name, _)) if name.starts_with("func_detail_fence") => Blocks::Movement,
            Ok((name, _))
                if name
                    .split(' ')
                    .next()
                    .is_some_and(|class| SOLID_CLASSES.contains(&class)) =>
            {
                default()
            }
            _ => continue,
        };
        for Solid {
            triangles,
            contents,
        } in brushes.solids(entity)
        {
            match contents {
                Contents::Liquid(name) => {
                    let corners = triangles.iter().flat_map(|face| face.vertices).collect();
                    commands.spawn((
                        AiArea::new(name),
                        AiShape::Solids(vec![corners]),
                        ChildOf(entity),
                    ));
                }
                Contents::Solid | Contents::Clip if !plugin.has_colliders => {
                    let blocks = if contents == Contents::Clip && blocks.movement() {
                        Blocks::Movement
                    } else {
                        blocks
                    };
                    commands.spawn((LevelMesh::new(triangles).blocking(blocks), ChildOf(entity)));
                }
                _ => {}
            }
        }
    }
}
