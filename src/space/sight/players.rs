//! Whether a player has a clear line to a place, by the level and by the game's own sight back end.
//!
//! A back end runs once a tick. A system that needs its answers therefore runs its tests twice: first with
//! [`PlayerSight::ask`] before the back end runs, and again afterwards.

use std::{cell::RefCell, collections::BTreeSet};

use bevy::prelude::*;

use super::{SightLine, SightLines};
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Point, RequiredAppExt, StateAppExt, Step, StepAppExt};
use crate::space::Layout;

/// The back end's results for the players' lines on this tick.
#[derive(Resource, Clone, Default)]
pub(crate) struct SightAnswers {
    /// Whether a back end ran in the last sight pass.
    has_back_end: bool,
    blocked: BTreeSet<[[u32; 3]; 2]>,
}

fn key(from: Vec3, to: Vec3) -> [[u32; 3]; 2] {
    [from, to].map(|end| end.to_array().map(f32::to_bits))
}

/// Tests lines from players' eyes. A line that the back end was not asked about is judged by the level alone.
pub(crate) struct PlayerSight<'a> {
    layout: &'a Layout,
    answers: &'a SightAnswers,
    questions: Option<&'a RefCell<Vec<SightLine>>>,
}

impl<'a> PlayerSight<'a> {
    pub fn new(layout: &'a Layout, answers: &'a SightAnswers) -> Self {
        Self {
            layout,
            answers,
            questions: None,
        }
    }

    /// Runs `tests` against the level alone, and queues each clear line in `lines` for the back end. With no
    /// back end it does nothing.
    pub fn ask(self, lines: &mut SightLines, tests: impl FnOnce(&PlayerSight)) {
        if self.has_back_end() {
            let questions = RefCell::default();
            tests(&PlayerSight {
                questions: Some(&questions),
                ..self
            });
            lines.0.extend(questions.into_inner());
        }
    }

    pub fn is_asking(&self) -> bool {
        self.questions.is_some()
    }

    pub fn has_back_end(&self) -> bool {
        self.answers.has_back_end
    }

    pub fn sees_any(
        &self,
        player: Entity,
        eye: Point,
        points: impl IntoIterator<Item = Point>,
    ) -> bool {
        let axes = self.layout.axes;
        let from = axes.position(eye);
        let is_clear = |&point: &Point| self.layout.sees(eye, point);
        let mut clear = points
            .into_iter()
            .filter(is_clear)
            .map(|point| axes.position(point));
        let Some(questions) = &self.questions else {
            return clear.any(|to| !self.answers.blocked.contains(&key(from, to)));
        };
        let mut lines = questions.borrow_mut();
        let before = lines.len();
        lines.extend(clear.map(|to| SightLine {
            observer: player,
            target: Entity::PLACEHOLDER,
            from,
            to,
            clarity: 1.0,
        }));
        lines.len() > before
    }
}

fn collect_answers(mut lines: ResMut<SightLines>, mut answers: ResMut<SightAnswers>) {
    let SightLines(all, has_run) = &mut *lines;
    let latest_first = all.iter().rev();
    let asked = latest_first.take_while(|line| line.target == Entity::PLACEHOLDER);
    let blocked = asked.filter(|line| line.clarity == 0.0);
    answers.blocked = blocked.map(|line| key(line.from, line.to)).collect();
    answers.has_back_end = std::mem::take(has_run);
}

pub(crate) fn plugin(app: &mut App) {
    app.keep_resource::<SightLines>()
        .init_resource::<SightAnswers>()
        .register_exact_state::<SightAnswers, bool>(
            "has_sight_back_end",
            |world| world.resource::<SightAnswers>().has_back_end,
            |saved, world| {
                world.resource_mut::<SightAnswers>().has_back_end = saved.unwrap_or(false)
            },
        )
        .register_state::<SightAnswers>(
            |world| world.insert_resource(SightAnswers::default()),
            ResourceCopy::<SightAnswers>::default(),
        )
        .add_step(Step::CollectSight, collect_answers);
}
