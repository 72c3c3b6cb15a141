//! The model-backed policy: when to query, whether an answer still applies, and falling back to the heuristic.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Advisor, Answers, ModelSettings, Question, Request, advisor::Call, queue::LastServed,
    stats::Dropped,
};
use crate::actor::AlertLevel;
use crate::commander::{CommanderPolicy, HeuristicCommander};
use crate::director::{DirectorPolicy, HeuristicDirector};
use crate::knowledge::Contact;
use crate::perception::Subject;
use crate::policy::PolicyReport;
use crate::sim::{Axes, Clock, StableId, Tick, encode, parse};

/// A heuristic that can take a model's advice.
pub(crate) trait Advisable:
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
    fn prompt(&self, view: &Self::View, settings: &ModelSettings) -> Prompt<Self::Pick>;
    /// Whether the picks that passed the probability threshold are enough to act on.
    fn is_enough(picks: &[Self::Pick]) -> bool;
    /// Makes a plan from the picks, and may mark them as used. With no picks, the heuristic decides alone.
    fn plan(&mut self, view: &Self::View, picks: &mut [Self::Pick]) -> Self::Plan;
}

pub(crate) type View<H> = <H as Advisable>::View;
pub(crate) type Plan<H> = <H as Advisable>::Plan;

/// The state that advice was based on. When that changes, the advice is dropped.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) struct Situation {
    forces: Vec<StableId>,
    enemies: Vec<(StableId, Vec3)>,
    /// Every other contact.
    leads: Vec<(Subject, Vec3)>,
    alarm: Option<AlertLevel>,
    /// How many metres a contact may move before the situation counts as changed.
    leeway: f32,
}

impl Situation {
    pub fn new(forces: impl Iterator<Item = StableId>, contacts: &[Contact], leeway: f32) -> Self {
        let enemy = |contact: &Contact| Some((contact.enemy()?, contact.position));
        let leads = contacts.iter().filter(|contact| contact.enemy().is_none());
        Self {
            forces: forces.collect(),
            enemies: contacts.iter().filter_map(enemy).collect(),
            leads: leads.map(|lead| (lead.subject, lead.position)).collect(),
            alarm: contacts.iter().map(|contact| contact.alarm).max(),
            leeway,
        }
    }

    fn is_similar(&self, now: &Self, axes: &Axes) -> bool {
        let mut enemies = self.enemies.iter().zip(&now.enemies);
        let is_near = |was, is| axes.distance(was, is) <= self.leeway;
        let was_known = |&(subject, at): &(Subject, Vec3)| {
            let mut leads = self.leads.iter();
            leads.any(|&(old, was)| old == subject && is_near(was, at))
        };
        (&self.forces, self.alarm, self.enemies.len())
            == (&now.forces, now.alarm, now.enemies.len())
            && enemies.all(|(&(old, was), &(new, is))| old == new && is_near(was, is))
            && now.leads.iter().all(was_known)
    }
}

/// One option of a question.
pub(crate) struct Choice<P> {
    name: String,
    meaning: String,
    pick: P,
}

impl<P> Choice<P> {
    pub fn new(name: impl Into<String>, meaning: impl Into<String>, pick: P) -> Self {
        let (name, meaning) = (name.into(), meaning.into());
        Self {
            name,
            meaning,
            pick,
        }
    }
}

/// A request, and what each option of each question stands for.
pub(crate) struct Prompt<P> {
    pub request: Request,
    questions: BTreeMap<String, Vec<Choice<P>>>,
}

impl<P: Clone> Prompt<P> {
    pub fn new(state: String) -> Self {
        let questions = default();
        Self {
            request: Request { state, questions },
            questions: default(),
        }
    }

    /// Adds a question, unless it has fewer than two options.
    pub fn ask(&mut self, name: &str, text: &str, choices: impl IntoIterator<Item = Choice<P>>) {
        let choices = Vec::from_iter(choices);
        if choices.len() > 1 {
            let option = |choice: &Choice<P>| (choice.name.clone(), choice.meaning.clone());
            let question = Question {
                instructions: text.to_owned(),
                options: choices.iter().map(option).collect(),
            };
            self.request.questions.insert(name.to_owned(), question);
            self.questions.insert(name.to_owned(), choices);
        }
    }
}

struct Pending<P> {
    call: Call,
    deadline: Tick,
    about: Situation,
    questions: BTreeMap<String, Vec<Choice<P>>>,
}

impl<P: Clone> Pending<P> {
    /// The picks whose probability is at least `least`.
    fn read(&self, answers: &Answers, least: f32) -> Result<Vec<P>, Dropped> {
        let picks = self.questions.iter().map(|(name, menu)| {
            let illegal = || Dropped::Illegal(name.clone());
            let answer = answers.get(name).ok_or_else(illegal)?;
            let chosen = menu.iter().find(|choice| choice.name == answer.choice);
            let chosen = chosen.ok_or_else(illegal)?;
            Ok((answer.probability >= least).then(|| chosen.pick.clone()))
        });
        picks.filter_map(Result::transpose).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Advice<P> {
    picks: Vec<P>,
    about: Situation,
    /// When the advice expires: the deadline of the next request, once that request is made.
    until: Option<Tick>,
}

/// The policy's saved state. Save migrations do not touch a policy's bytes, so this type must stay able to read
/// all of its earlier formats.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Memory<H: Advisable> {
    heuristic: H,
    standing: Option<Advice<H::Pick>>,
    next_request: Tick,
}

impl<H: Advisable> Default for Memory<H> {
    fn default() -> Self {
        Self {
            heuristic: default(),
            standing: None,
            next_request: default(),
        }
    }
}

pub(crate) struct ModelPolicy<H: Advisable> {
    advisor: Advisor,
    memory: Memory<H>,
    pending: Option<Pending<H::Pick>>,
    /// A good answer that is waiting for the next decision.
    arrived: Option<Advice<H::Pick>>,
    last_served: LastServed,
    report: PolicyReport,
}

impl<H: Advisable> ModelPolicy<H> {
    pub fn new(advisor: Advisor) -> Self {
        Self {
            advisor,
            memory: default(),
            pending: None,
            arrived: None,
            last_served: default(),
            report: default(),
        }
    }

    fn count_outcome(&mut self, fault: Option<Dropped>) {
        self.advisor.count(fault.as_ref());
        self.report.count(fault);
    }

    /// Returns whether a usable answer has arrived. Only that may trigger an early decision, or a broken
    /// model would change what the heuristic does.
    fn poll_reply(&mut self, clock: &Clock) -> bool {
        let Some(mut pending) = self.pending.take() else {
            return false;
        };
        let picks = match self.advisor.collect(&mut pending.call, clock.tick()) {
            Some(reply) => reply.map_err(Dropped::from).and_then(|answers| {
                pending.read(&answers, self.advisor.settings().least_probability)
            }),
            None if clock.reached(pending.deadline) => Err(Dropped::Late),
            None => {
                self.pending = Some(pending);
                return false;
            }
        };
        match picks {
            Ok(picks) if H::is_enough(&picks) => {
                self.arrived = Some(Advice {
                    picks,
                    about: pending.about,
                    until: None,
                })
            }
            Ok(_) => self.count_outcome(Some(Dropped::Unsure)),
            Err(fault) => self.count_outcome(Some(fault)),
        }
        self.arrived.is_some()
    }

    fn decide_with_advice(&mut self, view: &H::View) -> H::Plan {
        let ((id, clock, axes), now) = (H::identify(view), H::situation(view));
        let is_outdated = |pending: &mut Pending<_>| !pending.about.is_similar(&now, &axes);
        if self.pending.take_if(is_outdated).is_some() {
            self.count_outcome(Some(Dropped::Outdated));
        }
        match self.arrived.take() {
            Some(advice) if advice.about.is_similar(&now, &axes) => {
                self.memory.standing = Some(advice);
                self.count_outcome(None);
            }
            Some(_) => self.count_outcome(Some(Dropped::Outdated)),
            None => {}
        }
        let Memory {
            heuristic,
            standing,
            next_request,
        } = &mut self.memory;
        standing.take_if(|advice| {
            !advice.about.is_similar(&now, &axes)
                || advice.until.is_some_and(|tick| clock.reached(tick))
        });
        let plan = heuristic.plan(
            view,
            standing
                .as_mut()
                .map_or(&mut [], |advice| &mut advice.picks),
        );
        if self.pending.is_none() && clock.reached(*next_request) {
            let (interval, timeout) = H::timing(self.advisor.settings());
            let (Prompt { request, questions }, deadline) = (
                heuristic.prompt(view, self.advisor.settings()),
                clock.after(timeout),
            );
            *next_request = clock.after(interval);
            if let Some(advice) = standing {
                advice.until.get_or_insert(deadline);
            }
            if !questions.is_empty() {
                let call =
                    self.advisor
                        .ask((id, clock.tick()), request, &self.last_served, timeout);
                self.pending = Some(Pending {
                    call,
                    deadline,
                    about: now,
                    questions,
                });
            }
        }
        plan
    }

    fn cancel(&mut self) {
        if self.pending.take().is_some() | self.arrived.take().is_some() {
            self.advisor.count(Some(&Dropped::Outdated));
        }
    }

    fn status(&self) -> PolicyReport {
        let mut report = self.report.clone();
        let mut state = String::from(match self.memory.standing {
            Some(_) => "following the model",
            None => "on the heuristic",
        });
        state.extend(self.pending.is_some().then_some(", and asking"));
        state.extend((report.fallbacks > 0).then_some("; last fallback: "));
        report.state.insert_str(0, &state);
        report
    }
}

impl<H: Advisable> Drop for ModelPolicy<H> {
    fn drop(&mut self) {
        self.cancel();
    }
}

macro_rules! policy {
    ($policy:ident, $heuristic:ident) => {
        impl $policy for ModelPolicy<$heuristic> {
            fn decide(&mut self, view: &View<$heuristic>) -> Plan<$heuristic> {
                self.decide_with_advice(view)
            }

            fn poll(&mut self, clock: &Clock) -> bool {
                self.poll_reply(clock)
            }

            fn report(&self) -> Option<PolicyReport> {
                Some(self.status())
            }

            fn save(&self) -> Vec<u8> {
                encode(&self.memory)
            }

            fn load(&mut self, state: &[u8]) -> Result {
                self.memory = parse(state)?;
                Ok(())
            }

            fn reset(&mut self) {
                self.cancel();
                self.memory = default();
            }
        }
    };
}

policy!(CommanderPolicy, HeuristicCommander);
policy!(DirectorPolicy, HeuristicDirector);

impl Advisor {
    /// A policy for one Commander. The model picks its tactic, target and place.
    pub fn commander(&self) -> impl CommanderPolicy + use<> {
        ModelPolicy::<HeuristicCommander>::new(self.clone())
    }

    /// A policy for one Director. The model picks objectives, the alert level, and who fills a zone.
    pub fn director(&self) -> impl DirectorPolicy + use<> {
        ModelPolicy::<HeuristicDirector>::new(self.clone())
    }
}
