//! Records the choices of a run, and credits each with the reward that followed it.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::math::ops;

use super::Course;
use crate::lab::play::Series;
use crate::sim::{RunSeed, StableId, Tick};
use crate::trained::{
    Networks,
    choice::{Chooser, Head, Open, Question},
    network::OUTPUTS,
};

/// A probability for each option.
pub(super) type Odds = [f32; OUTPUTS];

/// The softmax over the open options.
pub(super) fn odds(scores: &[f32; OUTPUTS], open: Open) -> Odds {
    let best = open.iter().map(|it| scores[it]).fold(f32::MIN, f32::max);
    let mut odds = [0.0; OUTPUTS];
    for option in open.iter() {
        odds[option] = ops::exp((scores[option] - best).max(-30.0));
    }
    let sum: f32 = odds.iter().sum();
    odds.map(|it| it / sum)
}

/// One choice.
pub(super) struct Example {
    pub head: Head,
    pub inputs: Vec<f32>,
    pub open: Open,
    pub chosen: usize,
    /// The odds that it was drawn from.
    pub odds: Odds,
    /// The discounted reward that followed it.
    pub gain: f32,
    /// The inputs, and what only the critic is told: the lesson, and how much of the run was left.
    pub hindsight: Vec<f32>,
    /// The time in seconds, and who it was about.
    when: (f32, StableId),
}

impl Example {
    pub fn is_chosen_by(&self, policy: &Networks) -> bool {
        policy.best(self.head, &self.inputs, self.open) == Some(self.chosen)
    }
}

/// Answers by drawing from a policy's odds, or with no policy watches the heuristic.
pub(super) struct Recorder {
    policy: Option<Arc<Networks>>,
    seed: RunSeed,
    examples: Mutex<Vec<Example>>,
}

impl Recorder {
    pub fn new(policy: Option<Arc<Networks>>, seed: u64) -> Self {
        Self {
            policy,
            seed: RunSeed::new(seed),
            examples: Mutex::default(),
        }
    }

    fn record(&self, question: &Question, chosen: usize, odds: Odds) {
        let mut all = self.examples.lock().unwrap_or_else(PoisonError::into_inner);
        all.push(Example {
            head: question.head,
            inputs: question.inputs.to_vec(),
            open: question.open,
            chosen,
            odds,
            gain: 0.0,
            hindsight: Vec::new(),
            when: (question.clock.since(Tick(0)), question.about),
        });
    }

    /// Takes the run's choices. `rewards` is the total reward at each step of a [`Series`].
    pub fn examples(&self, course: &Course, lesson: usize, rewards: &[f64]) -> Vec<Example> {
        let mut all =
            std::mem::take(&mut *self.examples.lock().unwrap_or_else(PoisonError::into_inner));
        // Squads may have decided on several threads.
        all.sort_by_key(|it| (it.when.0.to_bits(), it.when.1));
        let discount = (-Series::STEP / course.horizon).exp();
        let mut gains = vec![0.0; rewards.len().max(1)];
        for step in (1..rewards.len()).rev() {
            gains[step - 1] = rewards[step] - rewards[step - 1] + discount * gains[step];
        }
        let warm_up = course.lessons[lesson].setup().warm_up.0;
        for example in &mut all {
            let step = (f64::from(example.when.0 - warm_up) / Series::STEP) as usize;
            let step = step.min(gains.len() - 1);
            let left = (gains.len() - 1 - step) as f64;
            let lessons = (0..course.lessons.len()).map(|other| f32::from(other == lesson));
            let time = [discount.powf(left) as f32, left as f32 / gains.len() as f32];
            example.gain = gains[step] as f32;
            example.hindsight = example
                .inputs
                .iter()
                .copied()
                .chain(lessons)
                .chain(time)
                .collect();
        }
        all
    }
}

impl Chooser for Recorder {
    fn choose(&self, question: &Question) -> Option<usize> {
        let network = self.policy.as_ref()?.get(question.head)?;
        let odds = odds(&network.run(question.inputs).outputs, question.open);
        let purpose = ["tactic", "assignment", "objective"][question.head as usize];
        let mut left = self
            .seed
            .stream(question.about, purpose, question.clock.tick())
            .unit();
        let drawn = question.open.iter().find(|&option| {
            left -= odds[option];
            left < 0.0
        });
        let chosen = drawn.or(question.open.iter().last())?;
        self.record(question, chosen, odds);
        Some(chosen)
    }

    fn witness(&self, question: &Question, chosen: usize) {
        if self.policy.is_none() {
            self.record(question, chosen, Odds::default());
        }
    }
}
