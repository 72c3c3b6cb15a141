//! Where a lost enemy may be: a chance for each cell, which spreads and is cleared by looking.

use bevy::prelude::*;

use crate::commander::{CommanderView, MemberView};
use crate::sim::{Point, Tick};
use crate::space::{Layout, TerrainGrid};

/// How many metres of unwatched ground a metre under a member's eyes counts for.
const WATCHED: f32 = 5.0;

/// How likely a cell that can be seen from the last known position is, against a hidden one.
const IN_PLAIN_VIEW: f32 = 0.3;

/// How much likelier the way that the enemy was going is than the ways to either side.
const ONWARD: f32 = 0.6;

/// The share of a cell's chance that moves to its neighbours each second.
const CREEP: f32 = 0.1;

#[derive(Reflect, Clone, Debug)]
pub(crate) struct Belief {
    pub middle: Vec3,
    pub radius: f32,
    /// When the enemy set out from the middle, and at how many metres per second.
    pub began: Tick,
    pub speed: f32,
    pub updated: Tick,
    /// The cells that it cannot have got to yet, the nearest last: index, walk and chance.
    pub ahead: Vec<(u32, f32, f32)>,
    /// For each cell of the survey. With those ahead they came to 1 at the start.
    pub chances: Vec<f32>,
}

/// How sure a member is to notice someone who stands at a point for a second.
fn scrutiny(member: &MemberView, survey: &TerrainGrid, layout: &Layout, at: Point) -> f32 {
    let axes = layout.axes;
    let (eye, senses) = (axes.point(member.position), &member.senses);
    let (distance, ahead) = (
        eye.distance(at),
        axes.flatten(member.facing).dot(at.ground - eye.ground),
    );
    let in_cone =
        || ahead >= distance * ops::cos(senses.field_of_view.to_radians() / 2.0) || distance < 1.0;
    if distance >= senses.sight_range
        || !member.condition.can_act()
        || !in_cone()
        || !survey.can_see(eye, at)
    {
        return 0.0;
    }
    let depth = distance / senses.sight_range;
    1.0 - depth * depth * depth * if senses.notice_time > 0.0 { 0.7 } else { 0.0 }
}

impl Belief {
    /// An enemy that left a position at a velocity on a tick, and is now within a walk of `radius`.
    pub fn of_flight(
        view: &CommanderView,
        (middle, velocity, began): (Vec3, Vec3, Tick),
        radius: f32,
    ) -> Self {
        let (layout, tuning) = (&view.layout, &view.tuning.search);
        let (from, heading) = (layout.axes.point(middle), layout.axes.ground(velocity));
        let survey = TerrainGrid::new(layout, &[middle], radius);
        let flood = survey.flood(survey.cell_at(middle), radius, |cell| {
            let at = survey.point(cell);
            let is_watched = view
                .members
                .iter()
                .any(|it| scrutiny(it, &survey, layout, at) > 0.0);
            if is_watched { WATCHED } else { 1.0 }
        });
        let ahead = flood.iter().map(|(cell, way)| {
            let at = survey.point(cell);
            let onward = (at.ground - from.ground)
                .normalize_or_zero()
                .dot(heading.normalize_or_zero());
            let hiding = if survey.can_see(from, at) {
                IN_PLAIN_VIEW
            } else {
                1.0
            };
            let chance = ops::exp(-way.cost / tuning.falloff) * hiding * (1.0 + ONWARD * onward);
            (cell as u32, way.walked, chance)
        });
        let speed = heading.length().max(tuning.least_speed);
        Self::new(
            view,
            &survey,
            (middle, radius),
            (began, speed),
            ahead.collect(),
        )
    }

    /// Someone who may be anywhere within a walk of `radius` of a position.
    pub fn of_area(view: &CommanderView, middle: Vec3, radius: f32) -> Self {
        let survey = TerrainGrid::new(&view.layout, &[middle], radius);
        let flood = survey.flood(survey.cell_at(middle), radius, |_| 1.0);
        let ahead = flood.iter().map(|(cell, _)| (cell as u32, 0.0, 1.0));
        Self::new(
            view,
            &survey,
            (middle, radius),
            (view.clock.tick(), 0.0),
            ahead.collect(),
        )
    }

    fn new(
        view: &CommanderView,
        survey: &TerrainGrid,
        (middle, radius): (Vec3, f32),
        (began, speed): (Tick, f32),
        mut ahead: Vec<(u32, f32, f32)>,
    ) -> Self {
        let total = ahead
            .iter()
            .map(|(.., chance)| chance)
            .sum::<f32>()
            .max(f32::MIN_POSITIVE);
        ahead.iter_mut().for_each(|(.., chance)| *chance /= total);
        ahead.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self {
            middle,
            radius,
            began,
            speed,
            updated: view.clock.tick(),
            ahead,
            chances: vec![0.0; survey.len()],
        }
    }

    pub fn middle(&self) -> Vec3 {
        self.middle
    }

    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// The cells that the chances are for.
    pub fn survey<'a>(&self, layout: &'a Layout) -> TerrainGrid<'a> {
        TerrainGrid::new(layout, &[self.middle], self.radius)
    }

    pub fn chances(&self) -> &[f32] {
        &self.chances
    }

    /// Adds a share of chance to the ground within a short walk of a position.
    pub fn add(&mut self, view: &CommanderView, around: Vec3, share: f32) {
        const WALK: f32 = 6.0;
        let survey = self.survey(&view.layout);
        let flood = survey.flood(survey.cell_at(around), WALK, |_| 1.0);
        let each = share / flood.iter().count() as f32;
        for (cell, _) in flood.iter() {
            if let Some(chance) = self.chances.get_mut(cell) {
                *chance += each;
            }
        }
    }

    /// The share of all the chance that has not been ruled out.
    pub fn left(&self) -> f32 {
        self.chances
            .iter()
            .chain(self.ahead.iter().map(|(.., chance)| chance))
            .sum()
    }

    /// Spreads it as far as the enemy can have got by now, and clears what members are looking at.
    pub fn update(&mut self, view: &CommanderView, survey: &TerrainGrid) {
        /// Chances under this are dropped, so that they do not creep over the whole survey.
        const NEGLIGIBLE: f32 = 1e-7;
        let seconds = view
            .clock
            .since(std::mem::replace(&mut self.updated, view.clock.tick()))
            .min(1.0);
        // A version-1 save numbered the cells of floors in a way that only its own bake could repeat.
        if !self.chances.len().is_multiple_of(survey.columns()) {
            let (left, speed) = (self.left(), self.speed);
            *self = Self {
                speed,
                ..Self::of_flight(view, (self.middle, Vec3::ZERO, self.began), self.radius)
            };
            self.ahead
                .iter_mut()
                .for_each(|(.., chance)| *chance *= left);
        }
        let front = view.clock.since(self.began) * self.speed;
        self.chances.resize(survey.len(), 0.0);
        let before = self.chances.clone();
        for (cell, chance) in before
            .into_iter()
            .enumerate()
            .filter(|(_, chance)| *chance > NEGLIGIBLE)
        {
            // Until the front has passed, only it says how far the enemy can have got.
            let share = if self.ahead.is_empty() {
                chance * CREEP * seconds / 4.0
            } else {
                0.0
            };
            for next in survey.beside(cell) {
                self.chances[next] += share;
                self.chances[cell] -= share;
            }
        }
        while let Some((cell, _, chance)) = self.ahead.pop_if(|(_, walk, _)| *walk <= front) {
            if let Some(known) = self.chances.get_mut(cell as usize) {
                *known += chance;
            }
        }
        for (cell, chance) in self
            .chances
            .iter_mut()
            .enumerate()
            .filter(|(_, chance)| **chance > 0.0)
        {
            let at = survey.point(cell);
            for member in &view.members {
                *chance *= 1.0 - scrutiny(member, survey, &view.layout, at);
            }
            if *chance < NEGLIGIBLE {
                *chance = 0.0;
            }
        }
    }
}
