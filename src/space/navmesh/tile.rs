//! The walkable ground of one square of the level, cut into convex polygons.

use std::collections::BTreeMap;

use bevy::prelude::*;
use geo::{
    BooleanOps, Buffer, Coord, LineString, MultiPolygon, Polygon,
    algorithm::buffer::{BufferStyle, LineJoin},
};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use crate::space::{
    Walls,
    obstacle::corners,
    solid::{encloses, sides},
};

/// Corners sharper than this many radians are cut off instead of growing a long spike.
const SHARPEST_MITRE: f64 = 1.0;

/// How far a solid can affect the mesh, in agent radii.
pub(super) const INFLUENCE: f32 = 2.5;

/// One side of a polygon, with the polygon on its left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub polygon: u32,
    pub a: Vec2,
    pub b: Vec2,
}

#[derive(Debug, Default)]
pub(super) struct Tile {
    pub area: Rect,
    /// Convex and anticlockwise.
    pub polygons: Vec<Vec<Vec2>>,
    /// Each edge between two of the polygons, from both sides, with the polygon beyond it.
    pub inner: Vec<(Edge, u32)>,
    /// The edges with nothing beyond them in this tile.
    pub outer: Vec<Edge>,
}

impl Tile {
    pub fn bake(walls: &Walls, area: Rect, radius: f32) -> Self {
        let (points, triangles) = triangulate(&free_outlines(walls, area, radius));
        let (polygons, owners) = merge(&points, triangles);
        let mut tile = Self { area, ..default() };
        let mut numbers = Vec::new();
        for polygon in &polygons {
            numbers.push(tile.polygons.len() as u32);
            if !polygon.is_empty() {
                tile.polygons
                    .push(polygon.iter().map(|&at| points[at]).collect());
            }
        }
        for (&(a, b), &owner) in &owners {
            let edge = Edge {
                polygon: numbers[owner],
                a: points[a],
                b: points[b],
            };
            match owners.get(&(b, a)) {
                Some(&beyond) => tile.inner.push((edge, numbers[beyond])),
                None => tile.outer.push(edge),
            }
        }
        tile
    }
}

/// The outlines, holes included, of where an agent's centre may be.
fn free_outlines(walls: &Walls, area: Rect, radius: f32) -> Vec<Vec<Vec2>> {
    let polygon = |outline: &[Vec2]| {
        let ring = outline.iter().map(|at| (f64::from(at.x), f64::from(at.y)));
        Polygon::new(ring.collect::<LineString>(), Vec::new())
    };
    let near = walls.solids_in(area.inflate(radius * INFLUENCE));
    let near = near.into_iter().map(|index| &walls.solids[index]);
    let solids: Vec<_> = near
        .filter(|solid| solid.is_in_the_way())
        .map(|solid| polygon(&solid.outline))
        .collect();
    let mut free = MultiPolygon::from(polygon(&corners(area)));
    if !solids.is_empty() {
        let style = BufferStyle::new(f64::from(radius)).line_join(LineJoin::Miter(SHARPEST_MITRE));
        free = free.difference(&geo::unary_union(&solids).buffer_with_style(style));
    }
    // Rounding to a millimetre puts the corners that neighbouring tiles share on the same line.
    let round =
        |at: &Coord| Vec2::from([at.x, at.y].map(|v| ((v * 1024.0).round() / 1024.0) as f32));
    free.iter()
        .flat_map(|piece| [piece.exterior()].into_iter().chain(piece.interiors()))
        .map(|ring| ring.coords().skip(1).map(round).collect())
        .collect()
}

fn triangulate(outlines: &[Vec<Vec2>]) -> (Vec<Vec2>, Vec<Vec<usize>>) {
    let mut mesh = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
    let mut insert = |at: Vec2| mesh.insert(Point2::new(at.x.into(), at.y.into())).ok();
    let edges: Vec<_> = outlines
        .iter()
        .flat_map(|outline| sides(outline))
        .filter_map(|(a, b)| insert(a).zip(insert(b)))
        .collect();
    for (a, b) in edges {
        // Rounding can make the sides of a sliver cross. Such a side is left out.
        if a != b {
            mesh.try_add_constraint(a, b);
        }
    }
    let points = mesh.vertices().map(|vertex| vertex.position());
    let points: Vec<_> = points
        .map(|at| Vec2::new(at.x as f32, at.y as f32))
        .collect();
    let triangles = mesh
        .inner_faces()
        .map(|face| face.vertices().map(|vertex| vertex.fix().index()))
        .filter(|triangle| {
            let middle = triangle.iter().map(|&at| points[at]).sum::<Vec2>() / 3.0;
            outlines.iter().filter(|o| encloses(o, middle)).count() % 2 == 1
        })
        .map(Vec::from)
        .collect();
    (points, triangles)
}

/// Which polygon has each directed edge.
type Owners = BTreeMap<(usize, usize), usize>;

/// Removes shared edges, longest first, wherever the result stays convex. A polygon that was merged
/// into another is left empty.
fn merge(points: &[Vec2], mut polygons: Vec<Vec<usize>>) -> (Vec<Vec<usize>>, Owners) {
    let edges = |polygon: &[usize]| -> Vec<_> {
        let next = polygon.iter().cycle().skip(1);
        polygon.iter().copied().zip(next.copied()).collect()
    };
    let mut owners = Owners::new();
    for (index, polygon) in polygons.iter().enumerate() {
        owners.extend(edges(polygon).into_iter().map(|edge| (edge, index)));
    }
    let length = |&(a, b): &(usize, usize)| points[a].distance_squared(points[b]);
    let mut shared: Vec<_> = owners.keys().copied().filter(|(a, b)| a < b).collect();
    shared.sort_by(|x, y| length(y).total_cmp(&length(x)));
    for (a, b) in shared {
        let Some((&kept, &gone)) = owners.get(&(a, b)).zip(owners.get(&(b, a))) else {
            continue;
        };
        let from = |polygon: usize, first: usize| {
            let corners = polygons[polygon].iter().copied().cycle();
            let corners = corners.skip_while(move |&corner| corner != first);
            corners.take(polygons[polygon].len() - 1)
        };
        let joined: Vec<_> = from(kept, b).chain(from(gone, a)).collect();
        let corner = |index: usize| points[joined[index % joined.len()]].as_dvec2();
        let convex = (0..joined.len())
            .all(|i| (corner(i + 1) - corner(i)).perp_dot(corner(i + 2) - corner(i + 1)) >= 0.0);
        if convex && kept != gone {
            owners.remove(&(a, b));
            owners.remove(&(b, a));
            owners.extend(edges(&joined).into_iter().map(|edge| (edge, kept)));
            polygons[kept] = joined;
            polygons[gone].clear();
        }
    }
    (polygons, owners)
}
