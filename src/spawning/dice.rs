//! Weighted rolls with neither long repeats nor long droughts.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::RandomStream;

/// An option that is owed this many turns gets the next one.
const OVERDUE: f32 = 1.25;

/// How many turns each option is owed. Only one that is owed something can come up, so over any
/// stretch each gets its share to within about two turns.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct WeightedPicker<K: Ord>(pub BTreeMap<K, f32>);

impl<K: Ord + Clone> WeightedPicker<K> {
    pub fn roll(&mut self, options: &[(K, f32)], random: &mut RandomStream) -> Option<K> {
        let total: f32 = options.iter().map(|(_, weight)| weight).sum();
        let owed = options
            .iter()
            .filter(|(_, weight)| *weight > 0.0)
            .map(|(key, weight)| {
                let owed = self.0.entry(key.clone()).or_default();
                *owed += weight / total;
                (key, owed.max(0.0), *owed)
            });
        let owed: Vec<_> = owed.collect();
        let (mut chosen, most, _) = *owed.iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        if most < OVERDUE {
            let mut left = random.unit() * owed.iter().map(|it| it.1).sum::<f32>();
            let drawn = owed.iter().find(|it| {
                left -= it.1;
                left < 0.0
            });
            chosen = drawn.map_or(chosen, |it| it.0);
        }
        *self.0.get_mut(chosen)? -= 1.0;
        Some(chosen.clone())
    }

    /// Gives an option the next turn.
    pub fn owe(&mut self, key: K) {
        self.0.insert(key, OVERDUE);
    }

    pub fn retain(&mut self, keep: impl Fn(&K) -> bool) {
        self.0.retain(|key, _| keep(key));
    }
}
