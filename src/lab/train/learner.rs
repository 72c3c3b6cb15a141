//! The losses that teach one network: imitation, and then the policy gradient.

use bevy::math::ops;

use super::{
    Course,
    examples::{Example, odds},
    fit::{Outputs, Problem},
};
use crate::sim::{RunSeed, StableId, Tick};
use crate::trained::{choice::Head, network::Network};

/// The share of the odds that imitation spreads over all open options, so that the first rounds try them.
const SMOOTHING: f32 = 0.4;

/// The weight of the KL divergence from the last round's odds, at a step of 1.
const KL_PENALTY: f32 = 0.3;

/// The penalty on moving the weights in a round, at a step of 1. It keeps the policy from fitting the round's luck.
const STIFFNESS: f64 = 0.04;

/// The reward for keeping the odds spread, in the first round. It falls to nothing by the last.
const ENTROPY_BONUS: f32 = 0.01;

pub(super) struct Learner {
    head: Head,
    pub actor: Network,
    /// Estimates the gain of a choice before it is made, in units of `scale`.
    critic: Network,
    scale: f32,
}

fn random_network(inputs: usize, seed: u64) -> Network {
    let mut random = RunSeed::new(seed).stream(StableId::default(), "weights", Tick(0));
    let weight = |index| match index < Network::first_layer(inputs) {
        true => random.between(-0.3, 0.3),
        false => random.between(-0.1, 0.1),
    };
    Network((0..Network::size(inputs)).map(weight).collect())
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1) as f32;
    (values.map(|it| it * it).sum::<f32>() / count)
        .sqrt()
        .max(1e-6)
}

fn of_head(head: Head, examples: &[Example]) -> Vec<&Example> {
    examples.iter().filter(|it| it.head == head).collect()
}

impl Learner {
    /// Learns to choose as the examples do, of which at least one is for this head.
    pub fn imitating(head: Head, examples: &[Example], seed: u64) -> Self {
        let own = of_head(head, examples);
        let cross_entropy = |number: usize, scores: &Outputs| {
            let Example { open, chosen, .. } = *own[number];
            let (mut errors, mut loss) = (odds(scores, open), 0.0);
            let share = SMOOTHING / open.iter().count() as f32;
            for option in open.iter() {
                let wanted = share + (1.0 - SMOOTHING) * f32::from(option == chosen);
                loss -= wanted * ops::ln(errors[option]);
                errors[option] -= wanted;
            }
            (loss, errors)
        };
        let problem = Problem {
            inputs: &Vec::from_iter(own.iter().map(|it| &it.inputs[..])),
            loss: &cross_entropy,
            start: &random_network(head.inputs(), seed),
            stiffness: 3e-4,
        };
        let mut learner = Self {
            head,
            actor: problem.solve(80),
            critic: random_network(own[0].hindsight.len(), seed),
            scale: root_mean_square(own.iter().map(|it| it.gain)),
        };
        learner.fit_critic(&own, 0.003);
        learner
    }

    fn fit_critic(&mut self, examples: &[&Example], stiffness: f64) {
        let squared_error = |number: usize, outputs: &Outputs| {
            let mut errors = Outputs::default();
            errors[0] = outputs[0] - examples[number].gain / self.scale;
            (0.5 * errors[0] * errors[0], errors)
        };
        let problem = Problem {
            inputs: &Vec::from_iter(examples.iter().map(|it| &it.hindsight[..])),
            loss: &squared_error,
            start: &self.critic,
            stiffness,
        };
        self.critic = problem.solve(15);
    }

    /// Makes the choices that did better than the critic expected more likely. `progress` is the share of the rounds
    /// that are done.
    pub fn improve(&mut self, examples: &[Example], course: &Course, progress: f32) {
        let own = of_head(self.head, examples);
        let surprise =
            |it: &&Example| it.gain / self.scale - self.critic.run(&it.hindsight).outputs[0];
        let mut advantages = Vec::from_iter(own.iter().map(surprise));
        let middle = advantages.iter().sum::<f32>() / advantages.len().max(1) as f32;
        let spread = root_mean_square(advantages.iter().map(|it| it - middle));
        advantages
            .iter_mut()
            .for_each(|it| *it = ((*it - middle) / spread).clamp(-4.0, 4.0));
        let step = course.step * (1.0 - 0.7 * progress);
        let (kl_penalty, bonus) = (KL_PENALTY / step, ENTROPY_BONUS * (1.0 - progress));
        let surrogate = |number: usize, scores: &Outputs| {
            let (example, advantage) = (own[number], advantages[number]);
            let (old, new) = (example.odds, odds(scores, example.open));
            let logs = new.map(|it| if it > 0.0 { ops::ln(it) } else { 0.0 });
            let entropy = -new.iter().zip(logs).map(|(it, log)| it * log).sum::<f32>();
            let gain = advantage * new[example.chosen] / old[example.chosen].max(0.01);
            let (mut loss, mut errors) = (-gain - bonus * entropy, Outputs::default());
            for option in example.open.iter() {
                loss -= kl_penalty * old[option] * logs[option];
                errors[option] = gain * (new[option] - f32::from(option == example.chosen))
                    + kl_penalty * (new[option] - old[option])
                    + bonus * new[option] * (logs[option] + entropy);
            }
            (loss, errors)
        };
        let problem = Problem {
            inputs: &Vec::from_iter(own.iter().map(|it| &it.inputs[..])),
            loss: &surrogate,
            start: &self.actor,
            stiffness: STIFFNESS / f64::from(step),
        };
        self.actor = problem.solve(8);
        self.fit_critic(&own, 0.1);
    }
}
