//! Occupancy map: the chance that a lost enemy is in each cell. It diffuses, and looking clears it.

use bevy::prelude::*;

use crate::commander::{CommanderView, MemberView};
use crate::sim::{Point, Tick};
use crate::space::TerrainGrid;

/// The path cost of a metre that a member is watching, against 1 for an unwatched metre.
const WATCHED_COST: f32 = 5.0;

/// How likely a cell that can be seen from the last known position is, against a hidden one.
const IN_PLAIN_VIEW: f32 = 0.3;

/// How much likelier the way that the enemy was going is than the ways to either side.
const HEADING_BIAS: f32 = 0.6;

/// The share of a cell's chance that moves to its neighbours each second.
const DIFFUSION: f32 = 0.1;

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Belief {
    pub middle: Vec3,
    pub radius: f32,
    /// When the enemy set out from the middle, and at how many metres per second.
    pub began: Tick,
    pub speed: f32,
    pub updated: Tick,
    /// The cells that the enemy cannot have reached yet, nearest last, as (index, walking distance, chance).
    pub ahead: Vec<(u32, f32, f32)>,
    /// The chance for each grid cell. Together with those in `ahead`, they summed to 1 at the start.
    pub chances: Vec<f32>,
}

/// A member's sight cone.
struct Cone {
    eye: Point,
    facing: Vec2,
    /// The cosine of half its angle.
    cosine: f32,
    range: f32,
    /// The chance of overlooking someone at its far end.
    far_miss: f32,
}

impl Cone {
    /// The cone of each member that can act.
    fn all(view: &CommanderView) -> Vec<Self> {
        let axes = view.layout.axes;
        let cone = |member: &MemberView| Self {
            eye: axes.point(member.position),
            facing: axes.flatten(member.facing),
            cosine: ops::cos(member.senses.field_of_view.to_radians() / 2.0),
            range: member.senses.sight_range,
            far_miss: if member.senses.notice_time > 0.0 {
                0.7
            } else {
                0.0
            },
        };
        let active = view.members.iter().filter(|npc| npc.condition.can_act());
        active.map(cone).collect()
    }

    /// The chance that the member notices someone who stands at a point for a second.
    #[inline]
    fn detection_chance(&self, grid: &TerrainGrid, at: Point) -> f32 {
        let distance = self.eye.distance(at);
        let ahead = self.facing.dot(at.ground - self.eye.ground);
        let is_in_cone = ahead >= distance * self.cosine || distance < 1.0;
        if distance >= self.range || !is_in_cone || !grid.can_see(self.eye, at) {
            return 0.0;
        }
        let depth = distance / self.range;
        1.0 - depth * depth * depth * self.far_miss
    }
}

/// A test of sight for each cell. In a crowd, cells side by side share the first answer, which saves most rays.
fn sampled<'a>(
    view: &CommanderView,
    grid: &'a TerrainGrid,
    test: impl Fn(Point) -> bool + 'a,
) -> impl FnMut(usize) -> bool + 'a {
    let mut answers = vec![
        None;
        if view.clock.is_crowded() {
            grid.len()
        } else {
            0
        }
    ];
    move |cell| match answers.get_mut(grid.corner_of_square(cell)) {
        Some(answer) => *answer.get_or_insert_with(|| test(grid.point(cell))),
        None => test(grid.point(cell)),
    }
}

impl Belief {
    /// The belief for an enemy that fled from `middle` at `velocity` on tick `began`, up to a walk of `radius`.
    pub fn of_flight(
        view: &CommanderView,
        (middle, velocity, began): (Vec3, Vec3, Tick),
        radius: f32,
    ) -> Self {
        let (layout, tuning) = (&view.layout, &view.tuning.search);
        let (from, heading) = (layout.axes.point(middle), layout.axes.ground(velocity));
        let (grid, cones) = (view.grid(middle, radius), Cone::all(view));
        let mut is_watched = sampled(view, &grid, |at| {
            cones
                .iter()
                .any(|cone| cone.detection_chance(&grid, at) > 0.0)
        });
        let mut is_exposed = sampled(view, &grid, |at| grid.can_see(from, at));
        let flood = grid.flood(grid.cell_at(middle), radius, |cell| {
            if is_watched(cell) { WATCHED_COST } else { 1.0 }
        });
        let ahead = flood.iter().map(|(cell, way)| {
            let at = grid.point(cell);
            let direction = (at.ground - from.ground).normalize_or_zero();
            let onward = direction.dot(heading.normalize_or_zero());
            let hiding = if is_exposed(cell) { IN_PLAIN_VIEW } else { 1.0 };
            let chance =
                ops::exp(-way.cost / tuning.falloff) * hiding * (1.0 + HEADING_BIAS * onward);
            (cell as u32, way.walked, chance)
        });
        let speed = heading.length().max(tuning.least_speed);
        Self::new(view, &grid, (middle, radius), (began, speed), ahead)
    }

    /// A uniform belief over the cells within a walk of `radius` from `middle`.
    pub fn of_area(view: &CommanderView, middle: Vec3, radius: f32) -> Self {
        let grid = view.grid(middle, radius);
        let flood = grid.flood(grid.cell_at(middle), radius, |_| 1.0);
        let ahead = flood.iter().map(|(cell, _)| (cell as u32, 0.0, 1.0));
        let start = (view.clock.tick(), 0.0);
        Self::new(view, &grid, (middle, radius), start, ahead)
    }

    fn new(
        view: &CommanderView,
        grid: &TerrainGrid,
        (middle, radius): (Vec3, f32),
        (began, speed): (Tick, f32),
        ahead: impl Iterator<Item = (u32, f32, f32)>,
    ) -> Self {
        let mut ahead = Vec::from_iter(ahead);
        let total: f32 = ahead.iter().map(|(.., chance)| chance).sum();
        let total = total.max(f32::MIN_POSITIVE);
        ahead.iter_mut().for_each(|(.., chance)| *chance /= total);
        grid.count_steps(ahead.len());
        // Distances are not negative, so they sort as their bits do.
        ahead.sort_unstable_by_key(|&(cell, walk, _)| {
            u64::from(!walk.to_bits()) << 32 | u64::from(cell)
        });
        Self {
            middle,
            radius,
            began,
            speed,
            updated: view.clock.tick(),
            ahead,
            chances: vec![0.0; grid.len()],
        }
    }

    /// The grid that `chances` is indexed by.
    pub fn grid<'a>(&self, view: &'a CommanderView) -> TerrainGrid<'a> {
        view.grid(self.middle, self.radius)
    }

    /// Adds a share of chance to the ground within a short walk of a position.
    pub fn add(&mut self, view: &CommanderView, around: Vec3, share: f32) {
        const WALK: f32 = 6.0;
        let grid = self.grid(view);
        let flood = grid.flood(grid.cell_at(around), WALK, |_| 1.0);
        let each = share / flood.iter().count() as f32;
        for (cell, _) in flood.iter() {
            if let Some(chance) = self.chances.get_mut(cell) {
                *chance += each;
            }
        }
    }

    /// Each cell that the enemy may be in by now, with its chance.
    pub fn likely_cells(&self) -> impl Iterator<Item = (usize, f32)> {
        self.chances
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, chance)| chance > 0.0)
    }

    /// The share of all the chance that has not been ruled out.
    pub fn left(&self) -> f32 {
        let ahead = self.ahead.iter().map(|(.., chance)| chance);
        self.chances.iter().chain(ahead).sum()
    }

    /// Spreads the chance as far as the enemy could have moved by now, and reduces it in cells that members see.
    pub fn update(&mut self, view: &CommanderView, grid: &TerrainGrid) {
        /// Chances under this are dropped, so that they do not diffuse over the whole grid.
        const NEGLIGIBLE: f32 = 1e-7;
        let seconds = view.clock.since(self.updated).min(1.0);
        self.updated = view.clock.tick();
        // Rebuild a belief from a version-1 save, whose numbering of floor cells depended on that run's bake.
        if !self.chances.len().is_multiple_of(grid.columns()) {
            let (left, speed) = (self.left(), self.speed);
            *self = Self::of_flight(view, (self.middle, Vec3::ZERO, self.began), self.radius);
            self.speed = speed;
            for (.., chance) in &mut self.ahead {
                *chance *= left;
            }
        }
        let front = view.clock.since(self.began) * self.speed;
        self.chances.resize(grid.len(), 0.0);
        // No diffusion while the wavefront is expanding, or the chance would outrun the enemy.
        if self.ahead.is_empty() {
            let before = self.chances.clone().into_iter().enumerate();
            for (cell, chance) in before.filter(|(_, chance)| *chance > NEGLIGIBLE) {
                let share = chance * DIFFUSION * seconds / 4.0;
                for next in grid.beside(cell) {
                    self.chances[next] += share;
                    self.chances[cell] -= share;
                }
            }
        }
        while let Some((cell, _, chance)) = self.ahead.pop_if(|(_, walk, _)| *walk <= front) {
            if let Some(known) = self.chances.get_mut(cell as usize) {
                *known += chance;
            }
        }
        let (cells, cones) = (self.chances.iter_mut().enumerate(), Cone::all(view));
        for (cell, chance) in cells.filter(|(_, chance)| **chance > 0.0) {
            let at = grid.point(cell);
            grid.count_steps(1);
            for cone in &cones {
                *chance *= 1.0 - cone.detection_chance(grid, at);
            }
            if *chance < NEGLIGIBLE {
                *chance = 0.0;
            }
        }
    }
}
