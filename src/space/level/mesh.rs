//! Level geometry in 3D, and the `.obj` format.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::{decode, file::FileError};
use crate::sim::{Axes, Plane};
use crate::space::{
    Blocks,
    geometry::{placed_mesh::PlacedMesh, triangles::Triangles},
};

const MAX_TRIANGLES: usize = 2_000_000;
const TOO_MANY: &str = "it has more than 2000000 triangles";

/// Triangles of a 3D level at this entity's transform: floors, stairs, walls and ceilings.
///
/// They stop sight. With the `recast` feature NPCs also walk on those that face up, and on nothing
/// else. The inside of a closed mesh is solid. It can be spawned, moved and despawned at any time: only
/// the navmesh around it is baked again, and NPCs that stand on it ride along.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::space::LevelMesh;
/// let floor = (LevelMesh::cuboid(Vec3::new(20.0, 0.2, 20.0)), Transform::from_xyz(0.0, -0.1, 0.0));
/// let ramp = LevelMesh::from_obj(b"v 0 0 0\nv 0 0 2\nv 4 1 2\nv 4 1 0\nf 1 2 3 4")?;
/// assert_eq!(ramp.triangles().len(), 2);
/// # Ok::<(), bevy_ai_director::sim::FileError>(())
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug)]
#[serde(from = "LevelMeshFile", into = "LevelMeshFile")]
#[reflect(opaque, Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[type_path = "bevy_ai_director::space::level_mesh"]
#[require(Transform)]
pub struct LevelMesh {
    triangles: Arc<Triangles>,
    /// What the mesh blocks. A mesh that does not block movement is not walked on either.
    pub blocks: Blocks,
}

/// A [`LevelMesh`] as a scene has it.
#[derive(Serialize, Deserialize)]
#[serde(rename = "LevelMesh")]
struct LevelMeshFile {
    triangles: Vec<Triangle3d>,
    blocks: Blocks,
    #[serde(default)]
    is_two_sided: bool,
}

impl From<LevelMeshFile> for LevelMesh {
    fn from(listed: LevelMeshFile) -> Self {
        Self {
            triangles: Triangles::new(listed.triangles, listed.is_two_sided),
            blocks: listed.blocks,
        }
    }
}

impl From<LevelMesh> for LevelMeshFile {
    fn from(mesh: LevelMesh) -> Self {
        Self {
            triangles: mesh.triangles.all.clone(),
            blocks: mesh.blocks,
            is_two_sided: mesh.triangles.is_two_sided,
        }
    }
}

impl PartialEq for LevelMesh {
    fn eq(&self, other: &Self) -> bool {
        (self.triangles.digest, self.blocks) == (other.triangles.digest, other.blocks)
    }
}

impl LevelMesh {
    /// Triangles whose corners run anticlockwise as seen from outside, such as `Mesh::triangles`
    /// gives. This indexes them, so make a large mesh on a loading thread. Clones share their storage.
    pub fn new(triangles: impl IntoIterator<Item = Triangle3d>) -> Self {
        Self {
            triangles: Triangles::new(triangles.into_iter().collect(), false),
            blocks: default(),
        }
    }

    /// Triangles that are walkable in either winding order.
    pub fn two_sided(triangles: impl IntoIterator<Item = Triangle3d>) -> Self {
        Self {
            triangles: Triangles::new(triangles.into_iter().collect(), true),
            blocks: default(),
        }
    }

    /// A box of this size, centred on the transform.
    pub fn cuboid(size: Vec3) -> Self {
        let faces = (0..3).flat_map(|axis| [-1.0, 1.0].map(|side| (axis, side)));
        Self::new(faces.flat_map(|(axis, side)| {
            let [out, u, v] =
                [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size.abs() / 2.0);
            let (out, u) = (out * side, u * side);
            [(u, v), (-u, -v)].map(|(u, v)| Triangle3d::new(out + u + v, out - u + v, out + u - v))
        }))
    }

    /// Reads the faces of a Wavefront `.obj` file, which must be convex.
    pub fn from_obj(bytes: &[u8]) -> Result<Self, FileError> {
        // `tobj` does not accept trailing comments, so strip them.
        let text = decode(bytes)?;
        let without_comment = |line| [str::split(line, '#').next().unwrap_or(line), "\n"];
        let text = String::from_iter(text.lines().flat_map(without_comment));
        let options = tobj::LoadOptions {
            triangulate: true,
            ignore_points: true,
            ignore_lines: true,
            ..default()
        };
        let mut unread = text.as_bytes();
        let read = tobj::load_obj_buf(&mut unread, &options, |_| Ok(default()));
        let refuse = |cause: &str| Err(FileError::Inconsistent(cause.to_owned()));
        let models = match read {
            Ok((models, _)) => models,
            Err(tobj::LoadError::FaceVertexOutOfBounds) => {
                return refuse("a face names a vertex that the file does not have");
            }
            Err(fault) => {
                let line = text[..text.len() - unread.len()].lines().count();
                return Err(FileError::at(line, 1, fault));
            }
        };
        let triangles = models.iter().flat_map(|tobj::Model { mesh, .. }| {
            let corner = |index: u32| Vec3::from_slice(&mesh.positions[index as usize * 3..]);
            mesh.indices
                .chunks_exact(3)
                .map(move |face| Triangle3d::new(corner(face[0]), corner(face[1]), corner(face[2])))
        });
        let triangles = Vec::from_iter(triangles.take(MAX_TRIANGLES + 1));
        let is_finite = |triangle: &Triangle3d| triangle.vertices.iter().all(|at| at.is_finite());
        match triangles.len() {
            0 => refuse("the file has no faces"),
            count if count > MAX_TRIANGLES => refuse(TOO_MANY),
            _ if !triangles.iter().all(is_finite) => refuse("a vertex is not three finite numbers"),
            _ => Ok(Self::new(triangles)),
        }
    }

    /// Sets what it stops.
    pub fn blocking(self, blocks: Blocks) -> Self {
        Self { blocks, ..self }
    }

    /// Its triangles, relative to the transform.
    pub fn triangles(&self) -> &[Triangle3d] {
        &self.triangles.all
    }

    /// Its triangles in the world, or why it has none.
    pub(crate) fn placed(&self, at: Affine3A, axes: &Axes) -> Result<PlacedMesh, &'static str> {
        if axes.plane() != Plane::Xz {
            return Err("a `LevelMesh` is for 3D games");
        }
        if self.triangles().len() > MAX_TRIANGLES {
            return Err(TOO_MANY);
        }
        let to_metres = Affine3A::from_scale(Vec3::splat(axes.units_per_metre().recip()));
        PlacedMesh::new(self.triangles.clone(), to_metres * at, self.blocks)
    }
}
