//! `tune`: finds a tuning that meets a designer's wish, and checks it on fresh seeds.

mod effects;
mod fields;
mod judge;
mod optimise;
mod refine;
mod surface;
mod wish;

use std::slice::from_ref;

use serde::Serialize;

pub(crate) use wish::Method;
pub use wish::Wish;

use super::{Lab, LabError, Testbed, experiments::runner::Halt, files::refuse};
use fields::Fields;
use judge::Judge;

/// The most seeds that the starting tuning plays. Each test of a field plays a fifth as many. Neither decides whether a
/// target is met, so a larger `confirm` goes to the result alone.
const MOST_SEEDS_BEFORE: usize = 100;

/// What [`Lab::tune`] found.
#[derive(Serialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tuned {
    /// Whether every target and limit is met on fresh seeds, and a curve's error is within what was asked.
    pub passed: bool,
    /// Whether the lab was stopped. Nothing else is filled in then.
    pub interrupted: bool,
    /// How many runs it took, with those that check the result.
    pub runs: usize,
    /// How far the start is from the wish, on the fresh seeds: the sum of the squares of the misses, each in units of
    /// its tolerance.
    pub loss_before: f64,
    /// The same for the result.
    pub loss: f64,
    /// The targets, and then the curve's error.
    pub targets: Vec<TargetRow>,
    /// The limits.
    pub limits: Vec<TargetRow>,
    /// The fields, the one that mattered most first.
    pub fields: Vec<FieldRow>,
    /// The tuning file. If the wish is not met, it is the nearest that was found.
    #[serde(skip)]
    pub file: String,
}

/// One target or limit, on fresh seeds.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TargetRow {
    /// What was measured. It is `curve_error` for the curve.
    pub metric: String,
    /// Who played, or `None` for the scenario's own bot.
    pub bot: Option<String>,
    /// The target, or the limit's nearer bound.
    pub wanted: f64,
    /// The mean with the tuning that it started from.
    pub before: Option<f64>,
    /// The mean with the result. It is `None` if no run had a value.
    pub got: Option<f64>,
    /// The standard error of that mean.
    pub error: Option<f64>,
    /// Whether it is met.
    pub met: bool,
    /// Why it is not.
    pub reason: Option<String>,
}

/// One field that was free to move.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldRow {
    /// Its path in a tuning file.
    pub field: String,
    /// Its value at the start, as a file has it.
    pub from: String,
    /// Its value in the result. A field that the wish does not need is left as it was.
    pub to: String,
    /// How much the loss grows if it alone is put back.
    pub effect: f64,
    /// Whether that is more than one target's tolerance, and more than its own standard error.
    pub mattered: bool,
}

impl<T: Testbed> Lab<T> {
    /// Searches the wish's fields for a tuning that meets it.
    ///
    /// It is an error if the wish contradicts itself, names what the game lacks, or a run fails. A wish that is out of
    /// reach gives a result that has not `passed`, with a reason in each row that is not met.
    pub fn tune(&self, wish: &Wish) -> Result<Tuned, LabError> {
        Halt::finish(self.try_tune(wish), || Tuned {
            interrupted: true,
            ..Tuned::default()
        })
    }

    fn try_tune(&self, wish: &Wish) -> Result<Tuned, Halt> {
        wish.fault()
            .map_or(Ok(()), |cause| Err(refuse(&wish.path, cause)))?;
        let mut judge = Judge::new(self, wish)?;
        let fields = Fields::new(wish, judge.start()?)?;
        let seeds_after = wish.confirm.0 as usize;
        let seeds_before = seeds_after.min(MOST_SEEDS_BEFORE);
        let testing = seeds_before.div_ceil(5);
        let all_tests = testing * (fields.groups().len() + 5);
        judge.expect_further_seeds(all_tests + seeds_before + seeds_after);
        let best = optimise::search(&mut judge, &fields, wish)?;
        let tried = judge.ranges_seen();
        let (file, rows) = effects::keep_what_matters(&mut judge, &fields, &best, testing)?;

        let seeds = judge.fresh_seeds(seeds_after);
        let before = &judge.measure(from_ref(&fields.base), &seeds[..seeds_before])?[0];
        let after = &judge.measure(from_ref(&file), &seeds)?[0];
        let moved = Vec::from_iter(rows.iter().filter(|row| row.from != row.to));
        let was_moved = |path: &str| moved.iter().any(|row| row.field == path);
        let ends = fields.at_their_ends(&best, was_moved);
        let (targets, limits) = judge.rows((before, after), &tried, &ends);
        Ok(Tuned {
            passed: targets.iter().chain(&limits).all(|row| row.met),
            interrupted: false,
            runs: judge.runs(),
            loss_before: judge.loss(before),
            loss: judge.loss(after),
            targets,
            limits,
            fields: rows,
            file,
        })
    }
}
