//! `train`: teaches a policy to imitate the heuristic, and then improves it on the game's reward.
//!
//! The improvement is proximal policy optimisation with a KL penalty, and a critic that estimates the return.

mod course;
mod examples;
mod fit;
mod learner;

use std::sync::Arc;

use serde::Serialize;

pub use course::Course;

use super::{
    Lab, LabError, Progress, Testbed,
    experiments::{paired::Paired, results::mean, runner::Halt},
    files::refuse,
    play::{Job, RunOutput, Side},
};
use crate::trained::{Networks, TrainedPolicy, choice::Head};
use examples::{Example, Recorder};
use learner::Learner;

/// What [`Lab::train`] made.
#[derive(Serialize, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trained {
    /// Whether it beats the heuristic over all lessons with an interval that excludes zero, and is worse in none.
    pub passed: bool,
    /// Whether the lab was stopped. The policy is then that of the last whole round, and has not been checked.
    pub interrupted: bool,
    /// How many runs it took, with those that check the result.
    pub runs: usize,
    /// The share of the heuristic's choices that the policy made too, after imitation.
    pub imitated: f64,
    /// The mean reward of each round's runs, in which the policy explores.
    pub rewards: Vec<f64>,
    /// The reward against the heuristic's on fresh seeds: for each lesson, and then for all.
    pub results: Vec<TrainedRow>,
    /// The policy, unless the lab was stopped before there was one.
    #[serde(skip)]
    pub policy: Option<TrainedPolicy>,
}

/// A trained policy's reward and the heuristic's, on paired seeds.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrainedRow {
    /// The lesson, or `all`.
    pub name: String,
    /// The heuristic's mean.
    pub heuristic: f64,
    /// The policy's mean.
    pub trained: f64,
    /// The policy's less the heuristic's.
    pub difference: f64,
    /// The low end of its 95% interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

struct Trainer<'a, T: Testbed> {
    lab: &'a Lab<T>,
    course: &'a Course,
    sides: Vec<Side<T::Scenario>>,
    seeds_used: u64,
    progress: Progress,
}

fn reward(run: &RunOutput) -> f64 {
    run.series
        .last()
        .zip(run.series.first())
        .map_or(0.0, |(end, start)| end - start)
}

impl<T: Testbed> Trainer<'_, T> {
    /// The lesson and a fresh seed for each of `count` runs.
    fn draw(&mut self, count: usize) -> Vec<(usize, u64)> {
        let first = self.seeds_used;
        self.seeds_used += count as u64;
        let run = |number: u64| {
            (
                number as usize % self.sides.len(),
                self.lab.seed.wrapping_add(number),
            )
        };
        (first..self.seeds_used).map(run).collect()
    }

    /// Plays runs in which a policy explores, or with `None` the heuristic decides. Returns every choice, and the
    /// mean reward.
    fn gather(
        &mut self,
        count: usize,
        policy: Option<Arc<Networks>>,
    ) -> Result<(Vec<Example>, f64), Halt> {
        let drawn = self.draw(count);
        let recorders = drawn
            .iter()
            .map(|&(_, seed)| Arc::new(Recorder::new(policy.clone(), seed)));
        let recorders = Vec::from_iter(recorders);
        let jobs = drawn
            .iter()
            .zip(&recorders)
            .map(|(&(lesson, seed), recorder)| Job {
                choosers: Some(self.course.choosers(recorder.clone())),
                ..self.sides[lesson].job(seed, false)
            });
        let runs = self
            .lab
            .play_whole(&Vec::from_iter(jobs), &mut self.progress)?;
        let mut examples = Vec::new();
        for ((recorder, run), (lesson, _)) in recorders.iter().zip(&runs).zip(drawn) {
            examples.extend(recorder.examples(self.course, lesson, &run.series));
        }
        let rewards = Vec::from_iter(runs.iter().map(reward));
        Ok((examples, mean(&rewards).unwrap_or(0.0)))
    }

    fn run(&mut self, trained: &mut Trained) -> Result<(), Halt> {
        let course = self.course;
        let (examples, _) = self.gather(course.imitation.0 as usize, None)?;
        let mut learners = Head::ALL.map(|head| {
            let is_taught = examples.iter().any(|example| example.head == head);
            is_taught.then(|| Learner::imitating(head, &examples, self.lab.seed))
        });
        if let Some(role) = course.untaught_role(|head| learners[head as usize].is_some()) {
            let cause =
                format!("no {role} met an enemy in these lessons, so there is nothing to learn");
            return Err(refuse(&course.path, cause).into());
        }
        let networks = |learners: &[Option<Learner>; 3]| {
            let all = learners
                .each_ref()
                .map(|it| it.as_ref().map(|it| it.actor.clone()));
            Arc::new(Networks::new(all))
        };
        let mut policy = networks(&learners);
        let agreeing = examples
            .iter()
            .filter(|example| example.is_chosen_by(&policy));
        trained.imitated = agreeing.count() as f64 / examples.len() as f64;
        trained.policy = Some(TrainedPolicy(policy.clone()));
        for round in 0..course.rounds {
            let (examples, reward) = self.gather(course.runs.0 as usize, Some(policy))?;
            let progress = round as f32 / course.rounds as f32;
            for learner in learners.iter_mut().flatten() {
                learner.improve(&examples, course, progress);
            }
            policy = networks(&learners);
            trained.policy = Some(TrainedPolicy(policy.clone()));
            trained.rewards.push(reward);
        }
        trained.results = self.confirm(policy)?;
        let is_better = trained.results.last().is_some_and(|all| all.low > 0.0);
        trained.passed = is_better && trained.results.iter().all(|row| row.high >= 0.0);
        Ok(())
    }

    fn confirm(&mut self, policy: Arc<Networks>) -> Result<Vec<TrainedRow>, Halt> {
        let drawn = self.draw(self.course.confirm.0 as usize * self.sides.len());
        let jobs = drawn.iter().flat_map(|&(lesson, seed)| {
            [None, Some(self.course.choosers(policy.clone()))].map(|choosers| Job {
                choosers,
                ..self.sides[lesson].job(seed, false)
            })
        });
        let runs = self
            .lab
            .play_whole(&Vec::from_iter(jobs), &mut self.progress)?;
        let row = |name: &str, only: Option<usize>| {
            let pairs = runs.chunks(2).zip(&drawn);
            let pairs = pairs.filter(|(_, (lesson, _))| only.is_none_or(|it| it == *lesson));
            let pairs = pairs.map(|(runs, _)| (reward(&runs[0]), reward(&runs[1])));
            Paired::of(&Vec::from_iter(pairs)).map(|paired| TrainedRow {
                name: name.to_owned(),
                heuristic: paired.baseline,
                trained: paired.variant,
                difference: paired.difference,
                low: paired.low,
                high: paired.high,
            })
        };
        let each = self.sides.iter().enumerate();
        let each = each.filter_map(|(lesson, side)| row(&side.name, Some(lesson)));
        Ok(each.chain(row("all", None)).collect())
    }
}

impl<T: Testbed> Lab<T> {
    /// Trains a policy on a course, and plays it against the heuristic on fresh seeds.
    pub fn train(&self, course: &Course) -> Result<Trained, LabError> {
        let mut trainer = Trainer {
            lab: self,
            course,
            sides: course.sides(self)?,
            seeds_used: 0,
            progress: Progress::of(course.total_runs()),
        };
        let mut trained = Trained::default();
        trained.interrupted = Halt::finish(trainer.run(&mut trained).map(|()| false), || true)?;
        trained.runs = trainer.progress.done;
        Ok(trained)
    }
}
