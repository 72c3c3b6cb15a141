//! Tactical position selection, as in an environment query system: generate, filter, score, reserve.

use bevy::prelude::*;

use super::terrain_grid::TerrainGrid;
use crate::sim::{Point, time_slicing::StepCounter};
use crate::space::{Hull, Layout, walls::walkable_cells::CLEARANCE};

/// The most cells that one query scores. In a larger area it samples every second or third cell.
const MAX_CANDIDATES: f32 = 600.0;

/// Among triangles, a vantage query with more cells than this judges every other one.
const MAX_VIEWS: usize = 64;

/// How far beyond the straight line a walk may stray, in metres.
const DETOUR: f32 = 10.0;

/// If the walker is over this many metres from the query's middle, the flood fill starts from the middle.
const MAX_TRACED: f32 = 70.0;

/// The cost per metre of ground in a threat's sight, where hidden ground costs 1.
const EXPOSURE: f32 = 6.0;

/// The lower exposure cost for a flanker, whose enemy is distracted.
const FLANKING_EXPOSURE: f32 = 2.0;

/// How far a threat is taken to see, in metres.
const THREAT_SIGHT: f32 = 25.0;

/// The score bonus for a designer's spot, in metres of walking.
const PREFERRED_BONUS: f32 = 8.0;

/// What a field of view that is open all round is worth to a vantage point, in metres of walking.
const VIEW_WORTH: f32 = 60.0;

/// How far from a designer's spot its cell may be, in metres.
const PREFERRED_REACH: f32 = 4.0;

/// Two reserved spots are at least this many metres apart.
const MIN_SPACING: f32 = 1.8;

/// Spots that are already taken. Make a new one for each decision, so that no reservation outlives it.
#[derive(Clone, Debug, Default)]
pub struct Reservations(Vec<Vec3>);

impl Reservations {
    /// Keeps later queries away from a position.
    pub fn reserve(&mut self, position: Vec3) {
        self.0.push(position);
    }
}

/// One position that a [`PositionQuery`] is judging.
pub struct Candidate<'a> {
    grid: &'a TerrainGrid<'a>,
    layout: &'a Layout,
    position: Vec3,
    walk: f32,
}

impl Candidate<'_> {
    /// Where it is.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// Metres of walking to get there. A metre in sight of an avoided threat counts for more.
    pub fn walk(&self) -> f32 {
        self.walk
    }

    /// Metres from it to a position, in a straight line.
    pub fn distance(&self, to: Vec3) -> f32 {
        self.layout.axes.distance(self.position, to)
    }

    /// Whether someone standing here can see someone standing at a position.
    pub fn sees(&self, other: Vec3) -> bool {
        let other = self.layout.axes.point(other);
        self.grid.can_see(self.point(), other)
    }

    /// Whether someone here stays unseen from a position, even if either leans to the side.
    pub fn is_hidden_from(&self, other: Vec3) -> bool {
        let (here, there) = (self.point(), self.layout.axes.point(other));
        let lean = (there.ground - here.ground).normalize_or_zero().perp() * 0.5;
        [Vec2::ZERO, lean, -lean]
            .iter()
            .all(|&lean| !self.grid.can_see(here.moved(lean), there.moved(lean)))
    }

    /// Whether a dash of a few steps from here brings a position into sight.
    pub fn is_near_sight_of(&self, other: Vec3) -> bool {
        const DASH: f32 = 2.5;
        let (here, there) = (self.point(), self.layout.axes.point(other));
        let ahead = (there.ground - here.ground).normalize_or_zero();
        [ahead, ahead.perp(), -ahead.perp()].into_iter().any(|way| {
            let end = self.layout.shift(here, way * DASH, Hull::walker(CLEARANCE));
            self.grid.can_see(end, there)
        })
    }

    /// How much ground can be seen from here, from 0 for none to 1 for open ground all round.
    pub fn field_of_view(&self) -> f32 {
        self.grid.outlook(self.point()).0
    }

    fn point(&self) -> Point {
        self.layout.axes.point(self.position)
    }
}

/// The answer to a [`PositionQuery`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spot {
    /// Where to stand.
    pub position: Vec3,
    /// The way there that keeps clear of what the query avoids, for `Order::via`.
    pub via: Vec<Vec3>,
    /// The way to face there to see the most, as a unit vector.
    pub outlook: Vec3,
}

type CandidateFn<'a, T> = Box<dyn Fn(&Candidate) -> T + 'a>;

/// Finds the best place for someone to stand.
///
/// It generates the cells that can be walked to in an area, drops those that are reserved or fail a
/// filter, and takes the highest score. Scores are in metres: each metre of walking costs 1.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::space::{Layout, PositionQuery, Reservations};
/// fn hide(layout: &Layout, me: Vec3, threat: Vec3) -> Option<Vec3> {
///     let spot = PositionQuery::cover(me, threat)
///         .score(|candidate| candidate.distance(threat))
///         .find(layout, &mut Reservations::default())?;
///     Some(spot.position)
/// }
/// ```
pub struct PositionQuery<'a> {
    walker: Vec3,
    middle: Vec3,
    radius: f32,
    clearance: f32,
    threats: Vec<Vec3>,
    exposure: f32,
    preferred: Vec<Vec3>,
    filters: Vec<CandidateFn<'a, bool>>,
    scores: Vec<CandidateFn<'a, f32>>,
    /// The most that `scores` add up to for a candidate that passes the filters.
    ceiling: f32,
    /// Whether a score traces many lines for each candidate.
    scores_views: bool,
}

impl<'a> PositionQuery<'a> {
    /// Any spot within `radius` metres of `middle`, for someone who is at `walker`.
    pub fn new(walker: Vec3, middle: Vec3, radius: f32) -> Self {
        Self {
            walker,
            middle,
            radius,
            clearance: CLEARANCE,
            threats: Vec::new(),
            exposure: EXPOSURE,
            preferred: Vec::new(),
            filters: Vec::new(),
            scores: Vec::new(),
            ceiling: 0.0,
            scores_views: false,
        }
    }

    /// A spot within 12 m that a threat cannot see, and a way there that keeps out of its sight.
    pub fn cover(walker: Vec3, threat: Vec3) -> Self {
        Self::new(walker, walker, 12.0)
            .avoiding(threat)
            .filter(move |spot| spot.distance(threat) > 3.0 && spot.is_hidden_from(threat))
    }

    /// A spot that sees a target from well within `range` metres.
    pub fn firing(walker: Vec3, target: Vec3, range: f32) -> Self {
        Self::new(walker, target, range * 0.85)
            .avoiding(target)
            .filter(move |spot| spot.distance(target) > range * 0.2 && spot.sees(target))
            .score_up_to(-range * 0.2, move |spot| -spot.distance(target))
    }

    /// A firing spot from which the target is at least 60 degrees round from `front`.
    pub fn flanking(walker: Vec3, target: Vec3, range: f32, front: Vec3) -> Self {
        let ahead = (front - target).normalize_or_zero();
        let turn = move |spot: &Candidate| (spot.position - target).normalize_or_zero().dot(ahead);
        let firing = Self::firing(walker, target, range).filter(move |spot| turn(spot) < 0.5);
        Self {
            exposure: FLANKING_EXPOSURE,
            ..firing
        }
    }

    /// A spot that a threat cannot see from where it is, and that sees a trap from within `range`.
    pub fn ambush(walker: Vec3, threat: Vec3, trap: Vec3, range: f32) -> Self {
        Self::new(walker, trap, range * 0.7)
            .avoiding(threat)
            .filter(move |spot| {
                spot.distance(trap) > 2.0 && spot.sees(trap) && spot.is_hidden_from(threat)
            })
    }

    /// A spot within `radius` metres of `middle` with a wide field of view.
    pub fn vantage(walker: Vec3, middle: Vec3, radius: f32) -> Self {
        let worth = |spot: &Candidate| VIEW_WORTH * spot.field_of_view();
        Self {
            scores_views: true,
            ..Self::new(walker, middle, radius).score_up_to(VIEW_WORTH, worth)
        }
    }

    /// Searches another area instead.
    pub fn within(self, middle: Vec3, radius: f32) -> Self {
        Self {
            middle,
            radius,
            ..self
        }
    }

    /// Sets the radius of the NPC that will stand there, in metres.
    pub fn with_clearance(self, clearance: f32) -> Self {
        Self { clearance, ..self }
    }

    /// Makes the way there keep out of a threat's sight, where a detour allows.
    pub fn avoiding(mut self, threat: Vec3) -> Self {
        self.threats.push(threat);
        self
    }

    /// Adds a designer's spots to the candidates, and favours them.
    pub fn preferring(mut self, spots: impl IntoIterator<Item = Vec3>) -> Self {
        self.preferred.extend(spots);
        self
    }

    /// Drops the candidates that fail a test.
    pub fn filter(mut self, test: impl Fn(&Candidate) -> bool + 'a) -> Self {
        self.filters.push(Box::new(test));
        self
    }

    /// Adds to each candidate's score.
    pub fn score(self, worth: impl Fn(&Candidate) -> f32 + 'a) -> Self {
        self.score_up_to(f32::INFINITY, worth)
    }

    /// Adds a score that is never over `most`, which lets the search stop early.
    fn score_up_to(mut self, most: f32, worth: impl Fn(&Candidate) -> f32 + 'a) -> Self {
        self.ceiling += most;
        self.scores.push(Box::new(worth));
        self
    }

    /// Finds the best spot, if there is any, and reserves it.
    pub fn find(&self, layout: &Layout, reserved: &mut Reservations) -> Option<Spot> {
        self.find_counting(layout, reserved, &default())
    }

    /// Like [`Self::find`], and adds its work to `steps`.
    ///
    /// It is a branch and bound: candidates are judged cheapest walk first, until none that is left can win.
    pub(crate) fn find_counting(
        &self,
        layout: &Layout,
        reserved: &mut Reservations,
        steps: &StepCounter,
    ) -> Option<Spot> {
        let axes = layout.axes;
        let gap = axes.distance(self.walker, self.middle);
        if !gap.is_finite() || self.radius.is_nan() {
            return None;
        }
        let start = if gap > MAX_TRACED {
            self.middle
        } else {
            self.walker
        };
        let radius = self.radius.min(MAX_TRACED);
        let corners = [-radius, radius].map(|side| self.middle + axes.vector(Vec2::splat(side)));
        let margin = if self.threats.is_empty() {
            DETOUR / 2.0
        } else {
            DETOUR
        };
        let grid = TerrainGrid::new(layout, &[start, corners[0], corners[1]], margin, steps);
        let threats = Vec::from_iter(self.threats.iter().map(|&threat| axes.point(threat)));
        let longest = (axes.distance(start, self.middle) + radius) * 1.5 + DETOUR * 2.0;
        let weight = |cell| {
            let at = grid.point(cell);
            let sees =
                |&threat: &Point| threat.distance(at) < THREAT_SIGHT && grid.can_see(threat, at);
            let is_exposed = threats.iter().any(sees);
            if is_exposed { self.exposure } else { 1.0 }
        };

        let spacing = (radius * radius * 3.0 / MAX_CANDIDATES).sqrt();
        let stride = spacing.ceil().max(1.0) as i32;
        let is_in_range = |at: Vec3| axes.distance(at, self.middle) <= radius;
        let middle = axes.point(self.middle);
        let mut generated = Vec::from_iter(grid.free_cells_near(middle, radius).filter(|&cell| {
            (stride == 1 || grid.coordinates(cell) % stride == IVec2::ZERO)
                && is_in_range(grid.position(cell))
        }));
        if self.scores_views && layout.has_mesh() && generated.len() > MAX_VIEWS {
            // A chequerboard keeps cells in every corridor.
            generated.retain(|&cell| (grid.coordinates(cell) / stride).element_sum() % 2 == 0);
        }
        generated.sort_unstable();
        let generated = generated
            .into_iter()
            .map(|cell| (cell, grid.position(cell), 0.0));
        let with_bonus = |&at: &Vec3| Some((grid.cell_at(at)?, at, PREFERRED_BONUS));
        let preferred = self.preferred.iter().filter(|&&at| is_in_range(at));
        let candidates = generated.chain(preferred.filter_map(with_bonus));
        // Each one's rank, and its cell, position and bonus. Of two that score the same, the higher rank wins.
        let mut candidates = Vec::from_iter(candidates.enumerate());
        let most_bonus = candidates.last().map(|&(_, (.., bonus))| bonus)?;
        candidates.sort_by_key(|&(_, (cell, ..))| cell);
        let mut has_candidates = vec![false; grid.len()];
        for &(_, (cell, ..)) in &candidates {
            has_candidates[cell] = true;
        }
        steps.add(candidates.len());

        let judge = |position: Vec3, walk: f32| {
            let candidate = Candidate {
                grid: &grid,
                layout,
                position,
                walk,
            };
            let is_clear_of = |&taken: &Vec3| candidate.distance(taken) >= MIN_SPACING;
            steps.add(layout.steps_per_ray() / 2);
            let passes = reserved.0.iter().all(is_clear_of)
                && layout.is_walkable(position, self.clearance)
                && self.filters.iter().all(|test| test(&candidate));
            let scores = self.scores.iter().map(|score| score(&candidate));
            passes.then(|| scores.sum::<f32>())
        };
        let (mut best, mut left) = (None::<((f32, usize), usize, Vec3)>, candidates.len());
        let reach = radius
            + if most_bonus > 0.0 {
                PREFERRED_REACH
            } else {
                0.0
            };
        let goal = Some((middle.ground, reach));
        let flood = grid.flood_until(grid.cell_at(start), longest, goal, weight, |settled| {
            let most = self.ceiling + most_bonus - settled.least_cost;
            if best.is_some_and(|((score, _), ..)| score > most) {
                return true;
            }
            if !has_candidates[settled.cell] {
                return false;
            }
            let first = candidates.partition_point(|&(_, (cell, ..))| cell < settled.cell);
            let here = candidates[first..].iter();
            for &(rank, (cell, position, bonus)) in
                here.take_while(|(_, (cell, ..))| *cell == settled.cell)
            {
                left -= 1;
                let walk = settled.way.cost;
                if let Some(score) = judge(position, walk).map(|score| score + bonus - walk)
                    && !score.is_nan()
                    && best.is_none_or(|(best, ..)| (score, rank) > best)
                {
                    best = Some(((score, rank), cell, position));
                }
            }
            left == 0
        });
        let (_, cell, position) = best?;
        reserved.reserve(position);
        let traced = !threats.is_empty() && gap <= MAX_TRACED;
        let via = traced.then(|| grid.waypoints(&flood, cell));
        let (_, facing) = grid.outlook(axes.point(position));
        Some(Spot {
            position,
            via: via.unwrap_or_default(),
            outlook: axes.lift(facing),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The spot that a query finds on open ground, and the steps that it takes.
    fn counted(query: PositionQuery) -> (Option<Vec3>, usize) {
        let steps = StepCounter::default();
        let spot = query.find_counting(&default(), &mut default(), &steps);
        (spot.map(|spot| spot.position), steps.get())
    }

    #[test]
    fn a_query_stops_once_no_other_spot_can_win() {
        let query = || PositionQuery::new(Vec3::splat(0.5).with_y(0.0), Vec3::X * 40.0, 12.0);
        let (spot, steps) = counted(query());
        // A game's score has no known ceiling, so every candidate is judged.
        let (best, all_steps) = counted(query().score(|_| 0.0));
        assert!(spot.is_some() && spot == best, "{spot:?}, {best:?}");
        assert!(steps * 2 < all_steps, "{steps} of {all_steps}");
    }
}
