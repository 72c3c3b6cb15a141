//! Weighted random choice with deficit counters, which prevent long repeats and long droughts.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::RandomStream;

/// Once an option's deficit reaches this many picks, the most overdue option is picked next.
const OVERDUE: f32 = 1.25;

/// Each option's deficit: how many picks it is owed. Only an option with a positive deficit can be picked, so
/// over any stretch each option gets its share to within about two picks.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct WeightedPicker<K: Ord>(pub BTreeMap<K, f32>);

impl<K: Ord + Clone> WeightedPicker<K> {
    pub fn roll(&mut self, options: &[(K, f32)], random: &mut RandomStream) -> Option<K> {
        let total: f32 = options.iter().map(|(_, weight)| weight).sum();
        let mut deficits = Vec::new();
        for (key, weight) in options.iter().filter(|(_, weight)| *weight > 0.0) {
            let owed = self.0.entry(key.clone()).or_default();
            *owed += weight / total;
            deficits.push((key, *owed));
        }
        let (mut chosen, most) = *deficits.iter().max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        if most.max(0.0) < OVERDUE {
            let sum: f32 = deficits.iter().map(|(_, owed)| owed.max(0.0)).sum();
            let mut left = random.unit() * sum;
            let drawn = deficits.iter().find(|(_, owed)| {
                left -= owed.max(0.0);
                left < 0.0
            });
            chosen = drawn.map_or(chosen, |&(key, _)| key);
        }
        *self.0.get_mut(chosen)? -= 1.0;
        Some(chosen.clone())
    }

    /// Marks an option as overdue, so that it is picked next.
    pub fn prioritize(&mut self, key: K) {
        self.0.insert(key, OVERDUE);
    }
}
