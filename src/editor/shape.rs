//! The shape that an object was drawn with.

use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::sim::Axes;

/// What an object was drawn as, in its own space. An editor's package inserts it beside the marker.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::editor"]
#[non_exhaustive]
pub enum AiShape {
    /// Polygons on the ground.
    Polygons(Vec<Vec<Vec2>>),
    /// A line on the ground through these points. As a wall it is 10 cm thick.
    Line(Vec<Vec2>),
    /// Convex solids, each given by its corners.
    Solids(Vec<Vec<Vec3>>),
}

/// A shape seen from above.
pub(super) struct Footprint {
    pub outlines: Vec<Vec<Vec2>>,
    /// Its lowest and highest points, along the axis that is up.
    pub bottom: f32,
    pub top: f32,
}

impl AiShape {
    /// A rectangle on the ground.
    pub fn rectangle(rect: Rect) -> Self {
        let Rect { min, max } = rect;
        Self::Polygons(vec![vec![min, min.with_x(max.x), max, min.with_y(max.y)]])
    }

    /// Its corners, in the order in which they were drawn.
    pub fn points(&self, axes: &Axes) -> Vec<Vec3> {
        match self {
            Self::Polygons(outlines) => {
                outlines.iter().flatten().map(|&at| axes.lift(at)).collect()
            }
            Self::Line(points) => points.iter().map(|&at| axes.lift(at)).collect(),
            Self::Solids(solids) => solids.concat(),
        }
    }

    /// The polygons that it covers on the ground. Any that has no area is left out.
    pub fn outlines(&self, axes: &Axes) -> Vec<Vec<Vec2>> {
        self.footprint(Affine3A::IDENTITY, axes).outlines
    }

    pub(super) fn footprint(&self, placed: Affine3A, axes: &Axes) -> Footprint {
        /// Half a line's thickness, in metres.
        const HALF_THICKNESS: f32 = 0.05;
        /// Less than this many square metres is no area.
        const LEAST_AREA: f32 = 1e-4;
        let metre = axes.units_per_metre();
        let above = |at: Vec3| axes.flatten(placed.transform_point3(at));
        let moved = |points: &[Vec2]| Vec::from_iter(points.iter().map(|&at| above(axes.lift(at))));
        let thick = |ends: &[Vec2]| {
            let way = (ends[1] - ends[0]).normalize_or_zero() * HALF_THICKNESS * metre;
            let (a, b, side) = (ends[0] - way, ends[1] + way, way.perp());
            vec![a - side, b - side, b + side, a + side]
        };
        let mut outlines = match self {
            Self::Polygons(outlines) => outlines.iter().map(|outline| moved(outline)).collect(),
            Self::Line(points) => moved(points).windows(2).map(thick).collect(),
            Self::Solids(solids) => {
                let hull = |solid: &Vec<Vec3>| match convex_hull(
                    solid.iter().map(|&at| above(at)).collect(),
                ) {
                    // An upright plane is a line from above.
                    hull if area(&hull) < LEAST_AREA * metre * metre && hull.len() > 1 => {
                        let furthest = |from: Vec2| {
                            hull.iter()
                                .copied()
                                .max_by_key(|at| at.distance(from).to_bits())
                        };
                        let end = furthest(hull[0]).unwrap_or_default();
                        thick(&[furthest(end).unwrap_or_default(), end])
                    }
                    hull => hull,
                };
                Vec::from_iter(solids.iter().map(hull))
            }
        };
        outlines.retain(|outline| area(outline) >= LEAST_AREA * metre * metre);
        let points = self.points(axes);
        let heights = || {
            points
                .iter()
                .map(|&at| placed.transform_point3(at).dot(*axes.up()))
        };
        Footprint {
            outlines,
            bottom: heights().fold(f32::MAX, f32::min),
            top: heights().fold(f32::MIN, f32::max),
        }
    }
}

fn area(outline: &[Vec2]) -> f32 {
    let sides = outline.windows(2);
    let twice: f32 = sides
        .map(|side| (side[0] - outline[0]).perp_dot(side[1] - outline[0]))
        .sum();
    twice.abs() / 2.0
}

/// Andrew's monotone chain.
fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    let half = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut chain: Vec<Vec2> = Vec::new();
        for &next in points {
            while let [.., a, b] = chain[..]
                && (b - a).perp_dot(next - b) <= 0.0
            {
                chain.pop();
            }
            chain.push(next);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

/// The smallest rectangle round a footprint.
pub(super) struct OrientedBox {
    pub middle: Vec2,
    /// The unit vector along its longer side.
    pub along: Vec2,
    /// The longer side, and then the shorter.
    pub size: Vec2,
}

impl Footprint {
    pub fn oriented_box(&self) -> Option<OrientedBox> {
        let hull = convex_hull(self.outlines.concat());
        let sides = hull.iter().zip(hull.iter().cycle().skip(1));
        let boxes = sides
            .filter_map(|(&a, &b)| (b - a).try_normalize())
            .map(|along| {
                let turned = hull
                    .iter()
                    .map(|&at| Vec2::new(along.dot(at), along.perp_dot(at)));
                let bounds = turned.fold(Rect::EMPTY, |all, at| all.union_point(at));
                let (middle, size) = (along.rotate(bounds.center()), bounds.size());
                let (along, size) = if size.x >= size.y {
                    (along, size)
                } else {
                    (along.perp(), size.yx())
                };
                OrientedBox {
                    middle,
                    along,
                    size,
                }
            });
        boxes.min_by(|a, b| {
            a.size
                .element_product()
                .total_cmp(&b.size.element_product())
        })
    }
}
