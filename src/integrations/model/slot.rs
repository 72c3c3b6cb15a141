//! One Commander's or Director's dealings with a model: when to ask, and what to make of the answer.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Advisor, Answers, ModelSettings, Question, Request, advisor::Call, queue::Turn, stats::Dropped,
};
use crate::actor::AlertLevel;
use crate::commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander};
use crate::director::{DirectorPlan, DirectorPolicy, DirectorView, HeuristicDirector};
use crate::knowledge::Contact;
use crate::perception::Subject;
use crate::policy::PolicyReport;
use crate::sim::{Axes, Clock, StableId, Tick, encode, parse};

/// A heuristic that can take a model's advice.
pub(crate) trait Office:
    Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    type View;
    type Plan;
    /// What one option stands for.
    type Pick: Clone + Serialize + DeserializeOwned + Send + Sync;

    /// Seconds between requests, and until an answer is late.
    fn timing(settings: &ModelSettings) -> (f32, f32);
    fn identify(view: &Self::View) -> (StableId, Clock, Axes);
    fn situation(view: &Self::View) -> Situation;
    /// What to ask, straight after a decision on this view.
    fn brief(&self, view: &Self::View) -> Brief<Self::Pick>;
    /// Whether these choices, the rest being too unsure, are enough to act on.
    fn is_enough(picks: &[Self::Pick]) -> bool;
    /// Decides by the picks, which it may use up. With none it is the heuristic's decision.
    fn plan(&mut self, view: &Self::View, picks: &mut [Self::Pick]) -> Self::Plan;
}

/// What advice was given about. When that changes, the advice is void.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) struct Situation {
    forces: Vec<StableId>,
    enemies: Vec<(StableId, Vec3)>,
    /// Every other contact.
    leads: Vec<(Subject, Vec3)>,
    alarm: Option<AlertLevel>,
    /// How many metres a contact may move.
    leeway: f32,
}

impl Situation {
    pub fn new(forces: impl Iterator<Item = StableId>, contacts: &[Contact], leeway: f32) -> Self {
        let enemies = contacts
            .iter()
            .filter_map(|it| Some((it.enemy()?, it.position)))
            .collect();
        let leads = contacts.iter().filter(|it| it.enemy().is_none());
        Self {
            forces: forces.collect(),
            enemies,
            leads: leads.map(|it| (it.subject, it.position)).collect(),
            alarm: contacts.iter().map(|it| it.alarm).max(),
            leeway,
        }
    }

    fn is_like(&self, now: &Self, axes: &Axes) -> bool {
        let mut enemies = self.enemies.iter().zip(&now.enemies);
        let was_known = |lead: &(Subject, Vec3)| {
            let mut leads = self.leads.iter();
            leads.any(|it| it.0 == lead.0 && axes.distance(it.1, lead.1) <= self.leeway)
        };
        (&self.forces, self.alarm, self.enemies.len())
            == (&now.forces, now.alarm, now.enemies.len())
            && enemies.all(|(was, is)| was.0 == is.0 && axes.distance(was.1, is.1) <= self.leeway)
            && now.leads.iter().all(was_known)
    }
}

/// A request, and what each option of each question stands for.
pub(crate) struct Brief<P> {
    pub request: Request,
    menus: BTreeMap<String, Vec<(String, P)>>,
}

impl<P: Clone> Brief<P> {
    pub fn new(state: String) -> Self {
        Self {
            request: Request {
                state,
                questions: default(),
            },
            menus: default(),
        }
    }

    /// Adds a question from each option's name, meaning and pick, unless there is no choice.
    pub fn ask(&mut self, name: &str, instructions: &str, options: Vec<(String, String, P)>) {
        if options.len() > 1 {
            let (options, picks) = options
                .into_iter()
                .map(|(key, meaning, pick)| ((key.clone(), meaning), (key, pick)))
                .unzip();
            self.request.questions.insert(
                name.to_owned(),
                Question {
                    instructions: instructions.to_owned(),
                    options,
                },
            );
            self.menus.insert(name.to_owned(), picks);
        }
    }
}

struct Pending<P> {
    call: Call,
    deadline: Tick,
    about: Situation,
    menus: BTreeMap<String, Vec<(String, P)>>,
}

impl<P: Clone> Pending<P> {
    /// The picks that the model is sure enough of.
    fn read(&self, answers: &Answers, least: f32) -> Result<Vec<P>, Dropped> {
        let picks = self.menus.iter().map(|(name, menu)| {
            let chosen = answers
                .get(name)
                .and_then(|answer| Some((answer, menu.iter().find(|it| it.0 == answer.choice)?)));
            let (answer, (_, pick)) = chosen.ok_or_else(|| Dropped::Illegal(name.clone()))?;
            Ok((answer.probability >= least).then(|| pick.clone()))
        });
        picks.filter_map(Result::transpose).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Advice<P> {
    picks: Vec<P>,
    about: Situation,
    /// The deadline of the next request, once that has been made.
    until: Option<Tick>,
}

/// What a save holds. No migration reaches a policy's bytes, so it must go on reading every form that
/// it has had.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Memory<O: Office> {
    heuristic: O,
    standing: Option<Advice<O::Pick>>,
    next_request: Tick,
}

impl<O: Office> Default for Memory<O> {
    fn default() -> Self {
        Self {
            heuristic: default(),
            standing: None,
            next_request: default(),
        }
    }
}

pub(crate) struct Slot<O: Office> {
    advisor: Advisor,
    memory: Memory<O>,
    pending: Option<Pending<O::Pick>>,
    /// A good answer that is waiting for the next decision.
    arrived: Option<Advice<O::Pick>>,
    turn: Turn,
    report: PolicyReport,
}

impl<O: Office> Slot<O> {
    pub fn new(advisor: Advisor) -> Self {
        Self {
            advisor,
            memory: default(),
            pending: None,
            arrived: None,
            turn: default(),
            report: default(),
        }
    }

    fn settle(&mut self, fault: Option<Dropped>) {
        self.advisor.count(fault.as_ref());
        self.report.count(fault);
    }

    /// Says whether a good answer has come. Nothing else may bring a decision forward, or a broken
    /// model would change what the heuristic does.
    fn listen(&mut self, clock: &Clock) -> bool {
        let Some(mut pending) = self.pending.take() else {
            return false;
        };
        let picks = match self.advisor.collect(&mut pending.call, clock.tick()) {
            Some(reply) => reply
                .map_err(Dropped::from)
                .and_then(|it| pending.read(&it, self.advisor.settings().least_probability)),
            None if clock.reached(pending.deadline) => Err(Dropped::Late),
            None => {
                self.pending = Some(pending);
                return false;
            }
        };
        match picks {
            Ok(picks) if O::is_enough(&picks) => {
                self.arrived = Some(Advice {
                    picks,
                    about: pending.about,
                    until: None,
                })
            }
            Ok(_) => self.settle(Some(Dropped::Unsure)),
            Err(fault) => self.settle(Some(fault)),
        }
        self.arrived.is_some()
    }

    fn think(&mut self, view: &O::View) -> O::Plan {
        let ((id, clock, axes), now) = (O::identify(view), O::situation(view));
        if self
            .pending
            .take_if(|it| !it.about.is_like(&now, &axes))
            .is_some()
        {
            self.settle(Some(Dropped::Outdated));
        }
        match self.arrived.take() {
            Some(advice) if advice.about.is_like(&now, &axes) => {
                self.memory.standing = Some(advice);
                self.settle(None);
            }
            Some(_) => self.settle(Some(Dropped::Outdated)),
            None => {}
        }
        let Memory {
            heuristic,
            standing,
            next_request,
        } = &mut self.memory;
        standing.take_if(|it| {
            !it.about.is_like(&now, &axes) || it.until.is_some_and(|tick| clock.reached(tick))
        });
        let plan = heuristic.plan(view, standing.as_mut().map_or(&mut [], |it| &mut it.picks));
        if self.pending.is_none() && clock.reached(*next_request) {
            let (interval, patience) = O::timing(self.advisor.settings());
            let (Brief { request, menus }, deadline) =
                (heuristic.brief(view), clock.after(patience));
            *next_request = clock.after(interval);
            standing
                .iter_mut()
                .for_each(|it| _ = it.until.get_or_insert(deadline));
            if !menus.is_empty() {
                let call = self
                    .advisor
                    .ask((id, clock.tick()), request, &self.turn, patience);
                self.pending = Some(Pending {
                    call,
                    deadline,
                    about: now,
                    menus,
                });
            }
        }
        plan
    }

    fn hang_up(&mut self) {
        if self.pending.take().is_some() | self.arrived.take().is_some() {
            self.advisor.count(Some(&Dropped::Outdated));
        }
    }

    fn account(&self) -> PolicyReport {
        let mut report = self.report.clone();
        let doing = if self.memory.standing.is_some() {
            "following the model"
        } else {
            "on the heuristic"
        };
        let asking = if self.pending.is_some() {
            ", and asking"
        } else {
            ""
        };
        let last = if report.fallbacks > 0 {
            "; last fallback: "
        } else {
            ""
        };
        report.state = format!("{doing}{asking}{last}{}", report.state);
        report
    }
}

impl<O: Office> Drop for Slot<O> {
    fn drop(&mut self) {
        self.hang_up();
    }
}

macro_rules! policy {
    ($policy:ident, $office:ident, $view:ident, $plan:ident) => {
        impl $policy for Slot<$office> {
            fn decide(&mut self, view: &$view) -> $plan {
                self.think(view)
            }

            fn poll(&mut self, clock: &Clock) -> bool {
                self.listen(clock)
            }

            fn report(&self) -> Option<PolicyReport> {
                Some(self.account())
            }

            fn save(&self) -> Vec<u8> {
                encode(&self.memory)
            }

            fn load(&mut self, state: &[u8]) -> Result {
                self.memory = parse(state)?;
                Ok(())
            }

            fn reset(&mut self) {
                self.hang_up();
                self.memory = default();
            }
        }
    };
}

policy!(
    CommanderPolicy,
    HeuristicCommander,
    CommanderView,
    CommanderPlan
);
policy!(
    DirectorPolicy,
    HeuristicDirector,
    DirectorView,
    DirectorPlan
);

impl Advisor {
    /// A policy for one Commander. The model picks its tactic, target and place.
    pub fn commander(&self) -> impl CommanderPolicy + use<> {
        Slot::<HeuristicCommander>::new(self.clone())
    }

    /// A policy for one Director. The model picks objectives, the alert level, and who fills a zone.
    pub fn director(&self) -> impl DirectorPolicy + use<> {
        Slot::<HeuristicDirector>::new(self.clone())
    }
}
