//! Level geometry in 3D, and the `.obj` format.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Blocks, placed_mesh::PlacedMesh, triangles::Triangles};
use crate::sim::{Axes, FileError, Plane, decode};

const MOST_TRIANGLES: usize = 2_000_000;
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
#[serde(from = "Listed", into = "Listed")]
#[reflect(opaque, Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[require(Transform)]
pub struct LevelMesh {
    triangles: Arc<Triangles>,
    /// What it stops. What does not stop movement is not walked on either.
    pub blocks: Blocks,
}

/// A [`LevelMesh`] as a scene has it.
#[derive(Serialize, Deserialize)]
#[serde(rename = "LevelMesh")]
struct Listed {
    triangles: Vec<Triangle3d>,
    blocks: Blocks,
    #[serde(default)]
    is_two_sided: bool,
}

impl From<Listed> for LevelMesh {
    fn from(listed: Listed) -> Self {
        Self {
            triangles: Triangles::new(listed.triangles, listed.is_two_sided),
            blocks: listed.blocks,
        }
    }
}

impl From<LevelMesh> for Listed {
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

    /// Triangles that are walked on whichever way their corners run.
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

    /// Reads the `v` and `f` lines of a Wavefront `.obj` file. Faces must be convex.
    pub fn from_obj(bytes: &[u8]) -> Result<Self, FileError> {
        let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(decode(bytes)?.lines()) {
            let refuse = |cause: String| FileError::at(number, 1, cause);
            let mut words = line
                .split('#')
                .next()
                .unwrap_or_default()
                .split_whitespace();
            match words.next() {
                Some("v") => {
                    let mut next = || {
                        words
                            .next()?
                            .parse::<f32>()
                            .ok()
                            .filter(|it| it.is_finite())
                    };
                    let (Some(x), Some(y), Some(z)) = (next(), next(), next()) else {
                        return Err(refuse("a vertex needs three numbers".to_owned()));
                    };
                    vertices.push(Vec3::new(x, y, z));
                }
                Some("f") => {
                    let corner = |word| {
                        let count = vertices.len();
                        vertex(&vertices, word).ok_or_else(|| {
                            refuse(format!(
                                "{word:?} is not one of the {count} vertices so far"
                            ))
                        })
                    };
                    let corners: Vec<_> = words.map(corner).collect::<Result<_, _>>()?;
                    if triangles.len() + corners.len() > MOST_TRIANGLES + 2 {
                        return Err(refuse(TOO_MANY.to_owned()));
                    }
                    if corners.len() < 3 {
                        return Err(refuse("a face needs three corners".to_owned()));
                    }
                    triangles.extend(
                        corners[1..]
                            .windows(2)
                            .map(|it| Triangle3d::new(corners[0], it[0], it[1])),
                    );
                }
                _ => {}
            }
        }
        if triangles.is_empty() {
            return Err(FileError::Inconsistent("the file has no faces".to_owned()));
        }
        Ok(Self::new(triangles))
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
    pub(super) fn placed(&self, at: Affine3A, axes: &Axes) -> Result<PlacedMesh, &'static str> {
        if axes.plane() != Plane::Xz {
            return Err("a `LevelMesh` is for 3D games");
        }
        if self.triangles().len() > MOST_TRIANGLES {
            return Err(TOO_MANY);
        }
        let to_metres = Affine3A::from_scale(Vec3::splat(axes.units_per_metre().recip()));
        PlacedMesh::new(self.triangles.clone(), to_metres * at, self.blocks)
    }
}

/// A face's corner counts from 1, or back from the last vertex if it is negative.
fn vertex(vertices: &[Vec3], corner: &str) -> Option<Vec3> {
    let number: isize = corner.split('/').next()?.parse().ok()?;
    let index = match number {
        ..0 => vertices.len().checked_add_signed(number),
        _ => number.unsigned_abs().checked_sub(1),
    };
    vertices.get(index?).copied()
}
