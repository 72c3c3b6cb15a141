//! The horde of a survivors game, as a plan describes it.

use bevy::prelude::*;

use super::{Composition, Directions, check_amount};
use crate::settings::settings;

type Curve = Vec<(f32, u32)>;
type LaterMixes = Vec<(f32, Composition)>;

settings! {
    /// Enemies that are kept alive in a number that follows a curve. They appear just out of view on all sides, with
    /// no telegraph and no rest, and those that are left behind are replaced.
    ///
    /// ```
    /// # use bevy_ai_director::{prelude::*, spawning::{Composition, Horde}, tuning::Preset};
    /// let horde = Horde::new(Composition::of("swarmer"), [(0.0, 50), (600.0, 5000)]);
    /// assert_eq!(horde.count_at(300.0), 2525.0);
    /// let plan = SpawnPlan::default().with_horde(horde);
    /// let tuning = Tuning::default().with_preset(Preset::Survivors);
    /// ```
    pub struct Horde: Clone {
        /// Who comes.
        mix: Composition = default();
        /// `(seconds, enemies)` in the order of their times, joined by straight lines and flat beyond both ends.
        curve: Curve = default();
        /// `(seconds, mix)` in the order of their times: who comes instead from then on.
        later: LaterMixes = default();
        /// Where they come from, by the way that the player moves. With no shares, the emptiest sides are filled.
        directions: Directions = default();
    }
}

impl Horde {
    /// A horde of this mix, along a curve of `(seconds, enemies)`.
    pub fn new(mix: Composition, curve: impl IntoIterator<Item = (f32, u32)>) -> Self {
        Self {
            mix,
            curve: curve.into_iter().collect(),
            ..default()
        }
    }

    /// The curve's number so many seconds into the run, before the count knob, the difficulty and the wager.
    pub fn count_at(&self, seconds: f32) -> f32 {
        let (before, after) = self
            .curve
            .split_at(self.curve.partition_point(|&(time, _)| time <= seconds));
        match (before.last(), after.first()) {
            (Some(&(from, low)), Some(&(to, high))) => {
                (low as f32).lerp(high as f32, (seconds - from) / (to - from))
            }
            (last, first) => last.or(first).map_or(0.0, |&(_, count)| count as f32),
        }
    }

    pub(crate) fn mix_at(&self, seconds: f32) -> &Composition {
        let latest = self.later.iter().rfind(|(from, _)| *from <= seconds);
        latest.map_or(&self.mix, |(_, mix)| mix)
    }

    pub(super) fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        let curve = Vec::from_iter(self.curve.iter().map(|&(time, _)| time));
        let later = Vec::from_iter(self.later.iter().map(|&(time, _)| time));
        if curve.is_empty() {
            return Err("its `curve` needs a point".to_owned());
        }
        for (field, times) in [("curve", curve), ("later", later)] {
            times
                .iter()
                .try_for_each(|&time| check_amount(field, time))?;
            if !times.is_sorted() {
                return Err(format!("the times of `{field}` are out of order"));
            }
        }
        let later = self.later.iter().map(|(_, mix)| mix);
        later
            .chain([&self.mix])
            .try_for_each(|mix| mix.check(is_known))
    }
}
