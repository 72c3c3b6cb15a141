//! The built-in Commander: a state machine over routine, fight and search, with a module for each.
//!
//! [`fight`] says how to add a tactic. The field names of the state here and in the modules are
//! stored in saves, and must stay.

mod assignment;
mod defence;
mod distractions;
pub(crate) mod fight;
mod guidance;
pub(crate) mod objective_task;
pub(crate) mod objects;
mod plan_builder;
pub(crate) mod rescue;
mod roles;
pub(crate) mod routine;
pub(crate) mod search;

use std::collections::BTreeMap;

use bevy::prelude::*;

pub use assignment::Assignment;
pub use fight::TacticTuning;
pub use plan_builder::Guidance;
pub use roles::RoleTuning;
pub use routine::{beat::BeatTuning, free_patrols::PatrolTuning};
pub use search::SearchTuning;

use super::{CommanderPlan, CommanderPolicy, CommanderView, MemberView, Role, Tactic};
use crate::actor::{AlertLevel, Reason};
use crate::knowledge::Contact;
use crate::perception::Subject;
use crate::sim::{Clock, Shared, StableId, Tick, encode, parse};
use fight::Fight;
use objective_task::ObjectiveTask;
use plan_builder::PlanBuilder;
use search::Search;

/// Seconds between decisions in a fight or a search.
const ACTIVE_INTERVAL: f32 = 0.5;

/// The policy that a [`Commander`](crate::commander::Commander) uses unless it is given another.
///
/// A custom policy can wrap this one: call it, then edit the plan that it returns.
#[derive(Reflect, Clone, Debug, Default)]
#[reflect(Serialize, Deserialize)]
pub struct HeuristicCommander {
    pub(crate) roles: BTreeMap<StableId, Role>,
    /// The current activity.
    pub(crate) business: Activity,
    /// The objective in progress.
    pub(crate) errand: Option<Shared<ObjectiveTask>>,
    pub(crate) rescues: rescue::Rescues,
    pub(crate) unusable: objects::Unusable,
    pub(crate) patrols: routine::free_patrols::FreePatrols,
    pub(crate) radio_check: routine::radio_check::RadioCheck,
    /// Alarming contacts up to this tick have been acted on.
    pub(crate) handled: Tick,
    pub(crate) wary_until: Tick,
    /// The members left over after objectives, rescues and leashes on the last decision.
    #[reflect(ignore)]
    pub(crate) free: Vec<StableId>,
}

/// The state of the state machine. It drives the members that are not assigned to an objective.
#[derive(Reflect, Clone, Debug, Default)]
pub(crate) enum Activity {
    #[default]
    Routine,
    Fight(Fight),
    Search(Shared<Search>),
}

impl CommanderPolicy for HeuristicCommander {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        self.guided(view, default())
    }

    fn save(&self) -> Vec<u8> {
        encode(self)
    }

    fn load(&mut self, state: &[u8]) -> Result {
        *self = parse(state)?;
        Ok(())
    }

    fn reset(&mut self) {
        *self = default();
    }
}

impl HeuristicCommander {
    /// Makes a plan that follows the tactic, target and place in `guidance`, where those are given.
    pub fn guided(&mut self, view: &CommanderView, guidance: Guidance) -> CommanderPlan {
        self.assigning(view, guidance, &BTreeMap::new())
    }

    /// The same, and in a fight each member in `assignments` does that in place of its part in the tactic. An
    /// assignment that does not [suit](Assignment::suits) the member is ignored. Give them again on each decision.
    pub fn assigning(
        &mut self,
        view: &CommanderView,
        mut guidance: Guidance,
        assignments: &BTreeMap<StableId, Assignment>,
    ) -> CommanderPlan {
        guidance
            .place
            .take_if(|at| !view.layout.axes.point(*at).is_usable());
        self.roles = roles::assign(view, &self.roles);
        let mut builder = PlanBuilder::new(view, self.roles.clone(), guidance);
        builder.assignments = Some(assignments);
        let enemy = self.update_activity(&mut builder);

        let available = Vec::from_iter(view.members.iter().filter(|member| !member.scripted));
        let (sentinels, mut free) = builder.split_by_role(&available, Role::Sentinel);
        for sentinel in sentinels {
            routine::keep_watch(&mut builder, sentinel, enemy);
        }
        self.radio_check.update(view);
        self.patrols
            .update(view, !matches!(self.business, Activity::Routine));
        self.unusable.step(&mut builder, &mut free, enemy);
        if enemy.is_none() {
            self.rescues.step(&mut builder, &mut free);
        }
        distractions::keep_to_leashes(&mut builder, &mut free, enemy);
        ObjectiveTask::follow(&mut self.errand, view);
        if let Some(errand) = &mut self.errand {
            let is_busy = !matches!(self.business, Activity::Routine);
            errand.step(&mut builder, &mut free, enemy, is_busy);
        }
        self.free.clear();
        self.free.extend(free.iter().map(|member| member.id));
        if enemy.is_some() || free.is_empty() || !self.follow_guidance(&mut builder, &free) {
            self.run_activity(&mut builder, &free, enemy);
        }

        let mut plan = builder.plan;
        if !view.clock.reached(self.wary_until) {
            plan.alert
                .get_or_insert((AlertLevel::Suspicious, Reason::CalmingDown));
        }
        if plan.status.tactic != Tactic::Routine {
            plan.again_in = Some(ACTIVE_INTERVAL);
        }
        plan
    }

    /// Whether it is in its routine, with nothing left over from a fight, a search, a rescue or an objective.
    pub(crate) fn is_idle(&self, clock: &Clock) -> bool {
        matches!(self.business, Activity::Routine)
            && self.errand.is_none()
            && self.rescues.0.is_empty()
            && clock.reached(self.wary_until)
    }

    /// Starts or ends a fight or a search from the reported contacts, and returns the enemy to fight.
    fn update_activity<'a>(&mut self, builder: &mut PlanBuilder<'a>) -> Option<&'a Contact> {
        let view = builder.view;
        let searching = matches!(self.business, Activity::Search(_));
        // During a search, even a glimpse or a footstep is taken to be the enemy.
        let least = if searching {
            AlertLevel::Suspicious
        } else {
            AlertLevel::Alert
        };
        let is_news = |contact: &&Contact| contact.tick > self.handled && contact.alarm >= least;
        let news = view.contacts.iter().filter(is_news);
        let current = match &self.business {
            Activity::Fight(fight) => Some(fight.target),
            _ => None,
        };
        let enemies = news.clone().filter(|contact| contact.enemy().is_some());
        let is_named = |contact: &&Contact| contact.enemy() == builder.guidance.target;
        let named = enemies.clone().find(is_named);
        if let Some(enemy) = named.or_else(|| fight::targets::choose(view, enemies, current)) {
            let fight = match std::mem::take(&mut self.business) {
                Activity::Fight(fight) => fight,
                _ => Fight::new(view),
            };
            let fight = fight.against(enemy);
            let is_lost = fight.is_lost(builder, enemy);
            self.business = Activity::Fight(fight);
            if !is_lost {
                return Some(enemy);
            }
        }
        let newest = news.clone().max_by_key(|contact| contact.tick);
        self.business = match (std::mem::take(&mut self.business), newest) {
            (Activity::Fight(fight), _) => {
                let body = Subject::Body(fight.target);
                if view.contacts.iter().any(|contact| contact.subject == body) {
                    self.stand_down(builder, Reason::TargetDown)
                } else {
                    Activity::Search(Search::after(view, fight.trail).into())
                }
            }
            (Activity::Search(mut search), Some(clue)) if search.covers(view, clue.position) => {
                news.for_each(|clue| search.add(view, clue));
                Activity::Search(search)
            }
            // One member investigates a minor contact elsewhere, and the search goes on.
            (search @ Activity::Search(_), Some(clue)) if clue.alarm < AlertLevel::Alert => search,
            (_, Some(clue)) => Activity::Search(Search::around(view, clue).into()),
            (business, None) => business,
        };
        self.handled = newest.map_or(self.handled, |contact| contact.tick);
        None
    }

    fn run_activity(
        &mut self,
        builder: &mut PlanBuilder,
        free: &[&MemberView],
        enemy: Option<&Contact>,
    ) {
        match (&mut self.business, enemy) {
            (Activity::Fight(fight), Some(enemy)) => return fight.step(builder, free, enemy),
            (Activity::Search(search), _) => {
                let (mut searchers, view) = (free.to_vec(), builder.view);
                distractions::investigate(builder, &mut searchers, |clue| {
                    !search.covers(view, clue.position)
                });
                if search.step(builder, &searchers) {
                    return;
                }
                self.business = self.stand_down(builder, Reason::GivingUp);
            }
            _ => {}
        }
        let mut idle = free.to_vec();
        distractions::investigate(builder, &mut idle, |_| true);
        if self.radio_check.call(builder, &mut idle) {
            let view = builder.view;
            self.wary_until = view.clock.after(view.tuning.search.wary_for);
            self.patrols.incident = Some(view.clock.tick());
        }
        self.patrols.step(builder, &mut idle);
        routine::step(builder, idle, &self.unusable);
    }

    fn stand_down(&mut self, builder: &mut PlanBuilder, reason: Reason) -> Activity {
        let view = builder.view;
        self.wary_until = view.clock.after(view.tuning.search.wary_for);
        builder.standing_down = Some(reason);
        Activity::Routine
    }
}
