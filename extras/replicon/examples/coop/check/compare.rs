//! Compares a client's history with the server's.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ai_director::{prelude::*, sim::Tick};

use super::history::{History, Topic, Value};

/// Half of the 255th to which mood is rounded, and a little for the arithmetic.
const MOOD_TOLERANCE: f32 = 0.5 / 255.0 + 1e-6;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The values that the server had while the client was there.
    pub expected: usize,
    /// Those that the client never showed.
    pub missed: usize,
    /// Values that the client showed out of order, or that the server never had.
    pub wrong: usize,
    /// Entities whose state differed once everything had arrived.
    pub stale: usize,
    /// The ticks from each change on the server to the frame that showed it, but for the state on joining.
    pub lags: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub tallies: BTreeMap<Topic, Tally>,
    /// The client's frames since it first had a tick to show.
    pub frames: usize,
    /// The largest difference between a frame's mood and the server's on the tick that the frame showed.
    pub mood_error: f32,
    /// Frames that showed an earlier tick than the frame before.
    pub reversals: usize,
    /// Whether the last frame showed the server's last tick.
    pub caught_up: bool,
}

impl Comparison {
    /// `joined` is the server's time of the first tick that the client should show.
    pub fn of(server: &History, client: &History, joined: u64) -> Self {
        let mut comparison = Self::default();
        let keys = BTreeSet::from_iter(server.tracks.keys().chain(client.tracks.keys()));
        for key @ &(entity, topic) in keys {
            let [had, shown] =
                [server, client].map(|it| it.tracks.get(key).map_or(&[][..], |it| it));
            let mut first = had.partition_point(|&(time, _)| time < joined);
            // The state on joining is the last value up to then, unless that is the one that every track starts with.
            let present = had.partition_point(|&(time, _)| time <= joined);
            let existed = server.last_seen.get(&entity) >= Some(&joined);
            if !topic.is_message() && present > 0 && existed {
                first = present - usize::from(had[present - 1].1 != Value::Nothing);
            }
            let tally = comparison.tallies.entry(topic).or_default();
            tally.add(topic, &had[first..], shown, joined);
        }
        comparison.compare_moods(server, client);
        comparison
    }

    fn compare_moods(&mut self, server: &History, client: &History) {
        let had = BTreeMap::from_iter(server.moods.iter().copied());
        let mut last = Tick(0);
        for (tick, shown) in client.moods.iter().skip_while(|(tick, _)| tick.0 == 0) {
            let error = had.get(tick).map_or(1.0, |had| difference(had, shown));
            self.mood_error = self.mood_error.max(error);
            self.reversals += usize::from(*tick < last);
            self.frames += 1;
            last = *tick;
        }
        self.caught_up = had.keys().next_back() == Some(&last);
    }

    /// Why the client fails. It passes if there is no reason.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (&topic, tally) in &self.tallies {
            // A meter is continuous, so a frame shows only the latest of its values.
            let missed = if topic == Topic::Meters {
                0
            } else {
                tally.missed
            };
            let counts = [
                (missed, "missed"),
                (tally.wrong, "wrong"),
                (tally.stale, "stale"),
            ];
            let counts = counts.into_iter().filter(|&(count, _)| count > 0);
            faults.extend(counts.map(|(count, how)| format!("{topic:?}: {count} {how}")));
        }
        for topic in [Topic::Phases, Topic::Alerts] {
            if self.tallies.get(&topic).is_none_or(|it| it.expected == 0) {
                faults.push(format!("{topic:?}: none happened, so nothing was tested"));
            }
        }
        if self.mood_error > MOOD_TOLERANCE {
            faults.push(format!("Mood: off by {}", self.mood_error));
        }
        if self.reversals > 0 {
            faults.push(format!("Tick: went back {} times", self.reversals));
        }
        if !self.caught_up {
            faults.push("Tick: never reached the server's last".to_owned());
        }
        faults
    }
}

impl Tally {
    /// Matches each shown value with the next equal one that the server had.
    fn add(&mut self, topic: Topic, had: &[(u64, Value)], shown: &[(u64, Value)], joined: u64) {
        let (mut rest, mut matched) = (had, 0);
        for (seen, value) in shown {
            let is_match = |(time, had): &(u64, Value)| had == value && time <= seen;
            let Some(index) = rest.iter().position(is_match) else {
                self.wrong += 1;
                continue;
            };
            let changed = rest[index].0;
            self.lags.extend((changed > joined).then(|| seen - changed));
            (rest, matched) = (&rest[index + 1..], matched + 1);
        }
        self.expected += had.len();
        self.missed += had.len() - matched;
        let [had, shown] = [had, shown].map(|it| it.last().map_or(&Value::Nothing, |it| &it.1));
        self.stale += usize::from(!topic.is_message() && had != shown);
    }
}

/// The largest difference in any field. NaN counts as 1.
fn difference(a: &Mood, b: &Mood) -> f32 {
    let differences = [
        a.tension - b.tension,
        a.chaos - b.chaos,
        a.dread - b.dread,
        a.triumph - b.triumph,
        a.calm - b.calm,
        a.death_proximity - b.death_proximity,
        a.combat_density - b.combat_density,
        a.urgency - b.urgency,
        a.heat_feel - b.heat_feel,
        a.reward_moment - b.reward_moment,
    ];
    let sizes = differences.map(|it| it.abs().min(1.0));
    sizes.into_iter().fold(0.0, f32::max)
}
