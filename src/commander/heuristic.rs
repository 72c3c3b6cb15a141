//! The built-in Commander. This file picks what the squad is about; its modules do each thing.

mod defence;
mod distractions;
pub(crate) mod errand;
pub(crate) mod fight;
mod guidance;
mod plan_builder;
pub(crate) mod rescue;
mod roles;
mod routine;
pub(crate) mod search;

use std::collections::BTreeMap;

use bevy::prelude::*;

pub use fight::TacticTuning;
pub use plan_builder::Guidance;
pub use roles::RoleTuning;
pub use routine::beat::BeatTuning;
pub use search::SearchTuning;

use super::{CommanderPlan, CommanderPolicy, CommanderView, MemberView, Role, Tactic};
use crate::actor::{AlertLevel, Reason};
use crate::knowledge::Contact;
use crate::perception::Subject;
use crate::sim::{Shared, StableId, Tick, encode, parse};
use errand::ObjectiveTask;
use fight::Fight;
use plan_builder::PlanBuilder;
use search::Search;

/// Seconds between decisions in a fight or a search.
const BRISK: f32 = 0.5;

/// The policy that a [`Commander`](crate::commander::Commander) uses unless it is given another.
///
/// A policy of the game's own can hold one, ask it, and change its plan.
#[derive(Reflect, Clone, Debug, Default)]
#[reflect(Serialize, Deserialize)]
pub struct HeuristicCommander {
    pub(crate) roles: BTreeMap<StableId, Role>,
    pub(crate) business: Activity,
    pub(crate) errand: Option<Shared<ObjectiveTask>>,
    pub(crate) rescues: rescue::Rescues,
    /// Alarming contacts up to this tick have been acted on.
    pub(crate) handled: Tick,
    pub(crate) wary_until: Tick,
    /// Those that nothing else tied up on the last decision.
    #[reflect(ignore)]
    pub(crate) free: Vec<StableId>,
}

/// What the members that no objective ties up are doing.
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
    /// Decides with some of the choices made for it.
    pub fn guided(&mut self, view: &CommanderView, mut guidance: Guidance) -> CommanderPlan {
        guidance
            .place
            .take_if(|at| !view.layout.axes.point(*at).is_usable());
        self.roles = roles::assign(view, &self.roles);
        let mut desk = PlanBuilder::new(view, self.roles.clone(), guidance);
        let enemy = self.take_stock(&mut desk);

        let (watchers, mut free): (Vec<_>, Vec<_>) = desk
            .available()
            .partition(|member| matches!(desk.role(member), Role::Sentinel));
        for sentinel in watchers {
            routine::keep_watch(&mut desk, sentinel, enemy);
        }
        if enemy.is_none() {
            self.rescues.step(&mut desk, &mut free);
        }
        distractions::keep_to_leashes(&mut desk, &mut free, enemy);
        ObjectiveTask::follow(&mut self.errand, view);
        if let Some(errand) = &mut self.errand {
            let is_busy = !matches!(self.business, Activity::Routine);
            errand.step(&mut desk, &mut free, enemy, is_busy);
        }
        self.free.clear();
        self.free.extend(free.iter().map(|member| member.id));
        if enemy.is_some() || free.is_empty() || !self.heed(&mut desk, &free) {
            self.go_about_business(&mut desk, &free, enemy);
        }

        let mut plan = desk.finish();
        if !view.clock.reached(self.wary_until) {
            plan.alert
                .get_or_insert((AlertLevel::Suspicious, Reason::CalmingDown));
        }
        if plan.status.tactic != Tactic::Routine {
            plan.again_in = Some(BRISK);
        }
        plan
    }

    /// Starts or ends a fight or a search on what has been reported, and gives the enemy to fight.
    fn take_stock<'a>(&mut self, desk: &mut PlanBuilder<'a>) -> Option<&'a Contact> {
        let view = desk.view;
        let searching = matches!(self.business, Activity::Search(_));
        // In a search a mere glimpse or footstep is the quarry.
        let least = if searching {
            AlertLevel::Suspicious
        } else {
            AlertLevel::Alert
        };
        let news = view
            .contacts
            .iter()
            .filter(|it| it.tick > self.handled && it.alarm >= least);
        let current = match &self.business {
            Activity::Fight(fight) => Some(fight.target),
            _ => None,
        };
        let enemies = news.clone().filter(|contact| contact.enemy().is_some());
        let named = enemies
            .clone()
            .find(|it| it.enemy() == desk.guidance.target);
        if let Some(enemy) = named.or_else(|| fight::choose_target(view, enemies, current)) {
            let fight = match std::mem::take(&mut self.business) {
                Activity::Fight(fight) => fight,
                _ => Fight::new(view),
            };
            let fight = fight.against(enemy);
            if !fight.is_lost(desk, enemy) {
                self.business = Activity::Fight(fight);
                return Some(enemy);
            }
            self.business = Activity::Fight(fight);
        }
        let newest = news.clone().max_by_key(|contact| contact.tick);
        self.business = match (std::mem::take(&mut self.business), newest) {
            (Activity::Fight(fight), _) => {
                let is_down = view
                    .contacts
                    .iter()
                    .any(|it| it.subject == Subject::Body(fight.target));
                if is_down {
                    self.stand_down(desk, Reason::TargetDown)
                } else {
                    Activity::Search(fight.into_search(view).into())
                }
            }
            (Activity::Search(mut search), Some(odd)) if search.covers(view, odd.position) => {
                news.for_each(|odd| search.add(view, odd));
                Activity::Search(search)
            }
            // One member looks into a small thing elsewhere, and the search goes on.
            (search @ Activity::Search(_), Some(odd)) if odd.alarm < AlertLevel::Alert => search,
            (_, Some(odd)) => Activity::Search(Search::around(view, odd).into()),
            (business, None) => business,
        };
        self.handled = newest.map_or(self.handled, |contact| contact.tick);
        None
    }

    fn go_about_business(
        &mut self,
        desk: &mut PlanBuilder,
        free: &[&MemberView],
        enemy: Option<&Contact>,
    ) {
        match (&mut self.business, enemy) {
            (Activity::Fight(fight), Some(enemy)) => return fight.step(desk, free, enemy),
            (Activity::Search(search), _) => {
                let (mut searchers, view) = (free.to_vec(), desk.view);
                distractions::look_into(desk, &mut searchers, |odd| {
                    !search.covers(view, odd.position)
                });
                if search.step(desk, &searchers) {
                    return;
                }
                self.business = self.stand_down(desk, Reason::GivingUp);
            }
            _ => {}
        }
        routine::step(desk, free);
    }

    fn stand_down(&mut self, desk: &mut PlanBuilder, reason: Reason) -> Activity {
        self.wary_until = desk.view.clock.after(desk.view.tuning.search.wary_for);
        desk.standing_down = Some(reason);
        Activity::Routine
    }
}
