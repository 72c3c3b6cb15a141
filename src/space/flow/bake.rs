//! Bakes a flow map: floods the level's cells from the start and from the exit, and groups them into patches.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{Distances, FlowMap, Patch, SQUARE, bit_of};
use crate::sim::Point;
use crate::space::{
    DoorState, Layout, TerrainGrid, level::passages::Passage, walls::walkable_cells::SPOTS,
};

/// The most ground that has flow, in square metres.
const MOST_GROUND: f32 = 1_100_000.0;

/// On a level with no edge, how far flow reaches past the walls and the markers, in metres.
const MARGIN: f32 = 64.0;

/// How far above or below its first cell a patch reaches, in metres.
const PATCH_RISE: f32 = 0.5;

const NONE: u32 = u32::MAX;

/// A step to another cell. A shut one is through a locked door, over a disabled link, or up a one-way link.
#[derive(Clone, Copy)]
struct Edge {
    to: usize,
    length: f32,
    /// Whether it is shut on the way there, and on the way back.
    is_shut: [bool; 2],
}

struct Graph<'a> {
    grid: TerrainGrid<'a>,
    links: HashMap<usize, Vec<Edge>>,
    locked: Vec<(usize, usize)>,
}

/// The best way to a cell: that through the fewest shut edges, and then the shortest.
#[derive(Clone, Copy)]
struct Way {
    shut: u32,
    metres: f32,
    from: u32,
}

impl Graph<'_> {
    fn each_step(&self, cell: usize, mut each: impl FnMut(Edge)) {
        // A diagonal step would cut past the barred steps of a locked door.
        let is_at_a_lock = |cell: usize| {
            self.locked
                .binary_search_by_key(&cell, |&(from, _)| from)
                .is_ok()
        };
        self.grid.each_step(cell, |to, length| {
            if length == 1.0 || !(is_at_a_lock(cell) || is_at_a_lock(to)) {
                let is_shut = [self.locked.binary_search(&(cell, to)).is_ok(); 2];
                each(Edge {
                    to,
                    length,
                    is_shut,
                });
            }
        });
    }

    fn each_edge(&self, cell: usize, mut each: impl FnMut(Edge)) {
        self.each_step(cell, &mut each);
        self.links
            .get(&cell)
            .into_iter()
            .flatten()
            .copied()
            .for_each(each);
    }

    /// Dijkstra's algorithm from `sources`, or toward them if `is_backward`.
    fn flood(&self, sources: &[usize], is_backward: bool) -> Vec<Way> {
        let unreached = Way {
            shut: NONE,
            metres: 0.0,
            from: NONE,
        };
        let (mut ways, mut open) = (vec![unreached; self.grid.len()], BinaryHeap::new());
        let rank = |way: Way| (way.shut, way.metres.to_bits());
        for &cell in sources {
            ways[cell].shut = 0;
            open.push(Reverse((rank(ways[cell]), cell as u32)));
        }
        while let Some(Reverse((queued, from))) = open.pop() {
            let way = ways[from as usize];
            if queued != rank(way) {
                continue;
            }
            self.each_edge(from as usize, |edge| {
                let shut = way.shut + u32::from(edge.is_shut[usize::from(is_backward)]);
                let next = Way {
                    shut,
                    metres: way.metres + edge.length,
                    from,
                };
                if rank(next) < rank(ways[edge.to]) {
                    ways[edge.to] = next;
                    open.push(Reverse((rank(next), edge.to as u32)));
                }
            });
        }
        ways
    }

    fn add_links(&mut self, layout: &Layout) {
        for passage in layout.walls.passages.iter() {
            if let Passage::Link {
                id, ends, two_way, ..
            } = *passage
                && let [Some(from), Some(to)] = ends.map(|end| self.grid.cell_near(end))
            {
                let is_off = layout.gates.get(id) == Some(DoorState::Locked);
                let (length, back) = (ends[0].distance(ends[1]), is_off || !two_way);
                for (from, to, is_shut) in [(from, to, [is_off, back]), (to, from, [back, is_off])]
                {
                    self.links.entry(from).or_default().push(Edge {
                        to,
                        length,
                        is_shut,
                    });
                }
            }
        }
    }

    /// The cells of the patch that begins at `first`. Each is marked in `owners`.
    fn grow(&self, first: usize, owner: u32, owners: &mut [u32]) -> Vec<usize> {
        let square = |cell| self.grid.coordinates(cell).div_euclid(IVec2::splat(SQUARE));
        let height = |cell| self.grid.point(cell).height;
        let (mut cells, mut next) = (vec![first], 0);
        owners[first] = owner;
        while let Some(&cell) = cells.get(next) {
            next += 1;
            self.each_step(cell, |Edge { to, is_shut, .. }| {
                if owners[to] == NONE
                    && !is_shut[0]
                    && square(to) == square(first)
                    && (height(to) - height(first)).abs() <= PATCH_RISE
                {
                    owners[to] = owner;
                    cells.push(to);
                }
            });
        }
        cells
    }

    fn patch(&self, cells: &[usize], floods: [&[Way]; 2]) -> Patch {
        let ground = |cell: usize| self.grid.ground(cell);
        let middle = cells.iter().map(|&cell| ground(cell)).sum::<Vec2>() / cells.len() as f32;
        let nearest = cells
            .iter()
            .min_by_key(|&&cell| ground(cell).distance_squared(middle).to_bits());
        let centre = nearest.copied().unwrap_or_default();
        // Least squares along each axis.
        let gradient = |flood: &[Way]| {
            let (mut rise, mut run) = (Vec2::ZERO, Vec2::ZERO);
            for &cell in cells {
                let offset = ground(cell) - middle;
                rise += offset * (flood[cell].metres - flood[centre].metres);
                run += offset * offset;
            }
            (rise / run.max(Vec2::splat(0.25))).clamp_length_max(1.0)
        };
        let bits = |&cell: &usize| {
            let column = self.grid.coordinates(cell);
            let is_its_spot = |&spot: &[f32; 2]| {
                (column.as_vec2() + Vec2::from(spot)).distance(ground(cell)) < 0.1
            };
            (SPOTS.iter().position(is_its_spot).unwrap_or(0) as u64 + 1) << (bit_of(column) * 4)
        };
        let [from_start, to_exit] = floods.map(|flood| flood[centre].metres);
        Patch {
            centre: self.grid.point(centre),
            distances: Distances {
                from_start,
                to_exit,
            },
            gradients: floods.map(gradient),
            cells: cells.iter().map(bits).fold(0, |all, own| all | own),
            ..default()
        }
    }
}

/// The level, cut down around the markers if it is too large.
fn ground_to_cover(layout: &Layout, markers: Rect) -> Result<Rect, String> {
    let walls = &layout.walls;
    let shapes = walls
        .solids
        .extent()
        .into_iter()
        .chain(walls.meshes.extent());
    let margin = if layout.has_floors() { 0.0 } else { MARGIN };
    let level = walls.bounds.unwrap_or_else(|| {
        shapes
            .fold(markers, |all, more| all.union(more))
            .inflate(margin)
    });
    let margins = (0..=64_u8)
        .rev()
        .map(|step| f32::from(step) * f32::from(step) + 2.0);
    let mut areas = margins.map(|margin| markers.inflate(margin).intersect(level.union(markers)));
    let area = areas.find(|area| (area.size() + 2.0).element_product() <= MOST_GROUND);
    area.ok_or("the box round the start and the exit is over a square kilometre".to_owned())
}

/// Bakes the map between the nearest start and exit, or says why there is none.
pub(super) fn bake(layout: &Layout, starts: &[Point], exits: &[Point]) -> Result<FlowMap, String> {
    let markers = starts
        .iter()
        .chain(exits)
        .fold(Rect::EMPTY, |all, at| all.union_point(at.ground));
    let (steps, height) = (default(), starts.first().map_or(0.0, |start| start.height));
    let mut grid = TerrainGrid::covering(layout, ground_to_cover(layout, markers)?, height, &steps);
    let mut locked = grid.unlock_doors();
    locked.sort_unstable();
    let mut graph = Graph {
        grid,
        locked,
        links: default(),
    };
    graph.add_links(layout);
    let cells_at = |markers: &[Point], what: &str| -> Result<Vec<_>, String> {
        let fault = |at| {
            format!(
                "the {what} at {} is not on walkable ground",
                layout.axes.position(at)
            )
        };
        markers
            .iter()
            .map(|&at| graph.grid.cell_near(at).ok_or_else(|| fault(at)))
            .collect()
    };
    let (starts, exits) = (cells_at(starts, "start")?, cells_at(exits, "exit")?);
    let (forward, backward) = (graph.flood(&starts, false), graph.flood(&exits, true));
    let exits = exits.into_iter().filter(|&exit| forward[exit].shut != NONE);
    let exit = exits.min_by_key(|&exit| (forward[exit].shut, forward[exit].metres.to_bits()));
    let exit = exit.ok_or(
        "no way leads from the start to the exit; a drop, a jump or a lift needs a `NavLink`",
    )?;

    let mut map = FlowMap {
        length: forward[exit].metres,
        ..default()
    };
    let way_back = std::iter::successors(Some(exit), |&cell| {
        Some(forward[cell].from)
            .filter(|&from| from != NONE)
            .map(|from| from as usize)
    });
    map.route
        .extend(way_back.map(|cell| (graph.grid.point(cell), forward[cell].metres)));
    map.route.reverse();

    let (mut owners, mut patches) = (vec![NONE; graph.grid.len()], Vec::new());
    for cell in 0..owners.len() {
        if owners[cell] == NONE && forward[cell].shut != NONE && backward[cell].shut != NONE {
            let cells = graph.grow(cell, patches.len() as u32, &mut owners);
            patches.push((graph.patch(&cells, [&forward, &backward]), cells));
        }
    }
    patches.sort_by_key(|(patch, _)| map.flow(patch.distances).to_bits());
    for (index, (_, cells)) in (0..).zip(&patches) {
        cells.iter().for_each(|&cell| owners[cell] = index);
    }
    for (mut patch, cells) in patches {
        for &cell in &cells {
            graph.each_edge(cell, |edge| {
                let next = (owners[edge.to], !edge.is_shut[1]);
                if next.0 != owners[cell] && next.0 != NONE && !patch.neighbours.contains(&next) {
                    patch.neighbours.push(next);
                }
            });
        }
        patch.cells_before = map.area();
        map.patches.push(patch);
    }
    Ok(map)
}
