//! The course file: what a policy is trained on, and for what reward.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use serde::Deserialize;

use crate::lab::{
    Lab, LabError, Testbed,
    experiments::{experiment_section, lab_file, shipped},
    files::read,
    limits::Count,
    play::{Series, Side, policy::Choosers, variant::Variant},
};
use crate::settings::ron::by_name;
use crate::space::TileGrid;
use crate::trained::choice::{Chooser, Head};

/// The critic has an input for each lesson.
const MOST_LESSONS: usize = 256;

experiment_section! {
    struct Lesson in "standard" {
        /// A `.map` level to play it on.
        map: Option<String> = None;
    }
}

#[derive(Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum Role {
    Commander,
    Director,
}

/// What to train a policy on, for [`Lab::train`]. The manual has the format.
#[derive(Deserialize, Clone, Debug)]
#[serde(default, deny_unknown_fields)]
pub struct Course {
    #[serde(rename = "version")]
    _version: u32,
    roles: Vec<Role>,
    /// The weight of each metric in the reward, which the policy tries to raise.
    #[serde(deserialize_with = "by_name")]
    reward: BTreeMap<String, f64>,
    pub(super) lessons: Vec<Lesson>,
    /// The runs of the heuristic that it imitates.
    pub(super) imitation: Count,
    pub(super) rounds: u32,
    /// The runs of each round.
    pub(super) runs: Count,
    /// The fresh seeds of each lesson that the result plays.
    pub(super) confirm: Count,
    /// The seconds after which a reward counts for 1/e as much toward a choice.
    pub(super) horizon: f64,
    /// Scales how far a round moves the policy.
    pub(super) step: f32,
    #[serde(skip)]
    pub(super) path: PathBuf,
}

impl Default for Course {
    fn default() -> Self {
        Self {
            _version: 1,
            roles: vec![Role::Commander],
            reward: BTreeMap::new(),
            lessons: Vec::new(),
            imitation: Count(100),
            rounds: 50,
            runs: Count(100),
            confirm: Count(30),
            horizon: 12.0,
            step: 1.0,
            path: PathBuf::new(),
        }
    }
}

lab_file!(Course, "course");

impl Course {
    fn fault(&self) -> Option<String> {
        let faults = [
            (self.roles.is_empty(), "`roles` is empty"),
            (
                self.reward.is_empty(),
                "it needs a `reward`, such as {\"score\": 1}",
            ),
            (
                !self.reward.values().all(|it| it.is_finite()),
                "a weight of `reward` is not a number",
            ),
            (
                !(1..=MOST_LESSONS).contains(&self.lessons.len()),
                "it needs from 1 to 256 `lessons`",
            ),
            (
                self.rounds > Count::MOST,
                "`rounds` must be at most 1000000",
            ),
            (self.confirm.0 < 2, "`confirm` must be at least 2"),
            (
                !(1.0..=1e6).contains(&self.horizon),
                "`horizon` must be from 1 to 1000000 seconds",
            ),
            (
                !(0.01..=100.0).contains(&self.step),
                "`step` must be from 0.01 to 100",
            ),
        ];
        let found = faults.into_iter().find(|&(is_found, _)| is_found);
        found.map(|(_, cause)| cause.to_owned())
    }

    pub(super) fn total_runs(&self) -> usize {
        let checks = 2 * self.confirm.0 as usize * self.lessons.len();
        self.imitation.0 as usize + self.rounds as usize * self.runs.0 as usize + checks
    }

    /// Puts a chooser in each role that is trained.
    pub(super) fn choosers(&self, chooser: Arc<dyn Chooser>) -> Choosers {
        let in_role = |role| self.roles.contains(&role).then(|| chooser.clone());
        Choosers {
            commander: in_role(Role::Commander),
            director: in_role(Role::Director),
        }
    }

    pub(super) fn untaught_role(&self, is_taught: impl Fn(Head) -> bool) -> Option<&'static str> {
        let heads = self.roles.iter().map(|role| match role {
            Role::Commander => (Head::Tactic, "Commander"),
            Role::Director => (Head::Objective, "Director"),
        });
        heads
            .filter(|&(head, _)| !is_taught(head))
            .map(|it| it.1)
            .next()
    }

    pub(super) fn sides<T: Testbed>(
        &self,
        lab: &Lab<T>,
    ) -> Result<Vec<Side<T::Scenario>>, LabError> {
        if let Some(cause) = self.fault() {
            return Err(crate::lab::files::refuse(&self.path, cause));
        }
        let metrics = Vec::from_iter(self.reward.keys().map(String::as_str));
        let map = |name: &String| match shipped::<T>(name) {
            Some(file) => {
                TileGrid::from_map(file).map_err(|fault| LabError::File(name.into(), fault))
            }
            None => read(&self.path.with_file_name(name), TileGrid::from_map),
        };
        let sides = (1..).zip(&self.lessons).map(|(number, lesson): (u32, _)| {
            let setup = lesson.setup();
            let name = lesson
                .name
                .clone()
                .unwrap_or_else(|| format!("lesson {number}"));
            let mut side = lab.side(&self.path, setup, (&name, &Variant::default()), &metrics)?;
            side.map = lesson.map.as_ref().map(map).transpose()?;
            side.series = Series::Sum(self.reward.clone());
            Ok(side)
        });
        sides.collect()
    }
}
