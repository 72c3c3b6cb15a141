//! Runs behaviours: starts the most urgent reaction that holds, steps through it, and then resumes the routine.

pub(super) mod reports;

use std::cell::OnceCell;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::conditions::Evaluation;
use super::file::Step;
use super::program::{Instruction, Program, Sequence};
use super::state::{Cause, Cursor, Running};
use super::steps::{AVOIDED_FOR, Mind, Npc, Surroundings};
use super::{Acting, ActionPhase, Behaviour, BehaviourState, Behaviours, Composure};
use crate::actor::{AlertLevel, Reason};
use crate::brain::Fallback;
use crate::commander::Bark;
use crate::orders::{Duty, Failure, Issuer, Order, OrderLog, Outcome, Task};
use crate::settings::Edits;
use crate::sim::{Clock, EvenDisabled, Outbox, StableId};
use reports::Testimony;

/// The most instructions that one NPC runs on one tick.
const MOST_INSTRUCTIONS: usize = 64;

/// The fewest seconds that a round of a routine takes.
const SHORTEST_ROUND: f32 = 2.0;

/// Seconds that are added to that, or to a reaction's cooldown, when an order has failed.
const AFTER_FAILURE: f32 = 8.0;

/// Seconds that a `Startle` step takes.
const STARTLE_TIME: f32 = 0.7;

/// How near a guard a witness must be to tell it, in metres.
const TELLING_RANGE: f32 = 4.0;

type Assigned<'a> = (Entity, &'a Behaviour, Has<BehaviourState>);

/// Gives a state to each NPC that has a behaviour, so that the rest cost nothing.
pub(super) fn attach_states(
    changed: Query<Assigned, (Changed<Behaviour>, EvenDisabled)>,
    edits: Edits<Behaviour>,
    mut orphans: Query<(Entity, &StableId, &mut Duty, Option<&Behaviour>), With<BehaviourState>>,
    (behaviours, mut log): (Res<Behaviours>, ResMut<OrderLog<Order>>),
    mut commands: Commands,
) {
    for (npc, behaviour, has_state) in edits.any().then(|| changed.iter()).into_iter().flatten() {
        if !has_state && !behaviour.name().is_empty() {
            commands.entity(npc).try_insert(BehaviourState::default());
        }
        if !behaviour.name().is_empty() && !behaviours.contains(behaviour.name()) {
            let (name, known) = (behaviour.name(), Vec::from_iter(behaviours.names()));
            error_once!("{npc} has the behaviour {name:?}, but the behaviours are {known:?}");
        }
    }
    for (npc, &id, mut duty, behaviour) in &mut orphans {
        if behaviour.is_none_or(|behaviour| behaviour.name().is_empty()) {
            if matches!(duty.issuer(), Some(Issuer::Routine | Issuer::Reaction)) {
                duty.slot.end((id, npc), Outcome::Replaced, &mut log);
            }
            commands
                .entity(npc)
                .try_remove::<(BehaviourState, Composure)>();
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Output<'w, 's> {
    log: ResMut<'w, OrderLog<Order>>,
    actions: Outbox<'w, 's, Acting>,
    barks: Outbox<'w, 's, Bark>,
}

pub(super) fn run_behaviours(
    mut npcs: Query<(Npc, &mut BehaviourState, &mut Composure, &mut Duty)>,
    (world, behaviours): (Surroundings, Res<Behaviours>),
    mut output: Output,
) -> Vec<Testimony> {
    let (cadence, held) = (world.clock.every(world.tuning.interval), OnceCell::new());
    let mut testimonies = Vec::new();
    for (npc, mut state, mut composure, mut duty) in &mut npcs {
        let is_due = cadence.is_due(*npc.id);
        if !is_due && (state.order.is_none() || state.order == duty.id()) {
            continue;
        }
        let layout = world.layouts.of(npc.costs);
        let program = behaviours.get(npc.behaviour.name());
        let Some((program, position)) = program.zip(npc.pose.position(&layout.axes)) else {
            continue;
        };
        let mut runner = Runner {
            mind: &Mind {
                npc: &npc,
                world: &world,
                position,
                layout,
                held: &held,
            },
            program,
            state: &mut state,
            duty: &mut duty,
            output: &mut output,
            testimonies: &mut testimonies,
        };
        runner.run(if is_due { cadence.seconds } else { 0.0 });
        composure.set_if_neq(runner.composure());
    }
    output.actions.send();
    output.barks.send();
    testimonies.sort_by_key(|&(witness, ..)| witness);
    testimonies
}

/// What became of a step.
enum Status {
    Running,
    /// It has lost its order, and begins again.
    Again,
    Done,
    Failed(Failure),
}

struct Runner<'a, 'n, 'w, 's, 'ow, 'os> {
    mind: &'a Mind<'a, 'n, 'w, 's>,
    program: &'a Program,
    state: &'a mut BehaviourState,
    duty: &'a mut Duty,
    output: &'a mut Output<'ow, 'os>,
    testimonies: &'a mut Vec<Testimony>,
}

impl<'a> Runner<'a, '_, '_, '_, '_, '_> {
    fn clock(&self) -> &'a Clock {
        &self.mind.world.clock
    }

    fn who(&self) -> (StableId, Entity) {
        (*self.mind.npc.id, self.mind.npc.entity)
    }

    fn cursor(&mut self) -> &mut Cursor {
        match &mut self.state.reaction {
            Some(running) => &mut running.cursor,
            None => &mut self.state.routine,
        }
    }

    /// The steps that run, or `None` in a reaction that the file no longer has.
    fn sequence(&self) -> Option<&'a Sequence> {
        match &self.state.reaction {
            Some(running) => Some(self.program.reaction(&running.name)?.1),
            None => Some(&self.program.routine),
        }
    }

    fn step(&mut self) -> Option<&'a Step> {
        match self
            .sequence()?
            .instructions
            .get(self.cursor().step as usize)?
        {
            Instruction::Act(step) => Some(step),
            _ => None,
        }
    }

    fn composure(&mut self) -> Composure {
        match self.state.order.and(self.step()) {
            Some(Step::Startle) => Composure::Startled,
            Some(Step::Cower(_)) => Composure::Cowering,
            Some(Step::Flee(_) | Step::Escape | Step::Report) => Composure::Fleeing,
            _ => Composure::Calm,
        }
    }

    fn run(&mut self, seconds: f32) {
        let (condition, clock) = (*self.mind.npc.condition, self.clock());
        (self.state.unusable).retain(|_, tick| clock.since(*tick) < AVOIDED_FOR);
        let is_own = self.state.order.is_some() && self.state.order == self.duty.id();
        let is_overruled = !is_own && self.duty.issuer().is_some_and(Issuer::outranks_policies);
        // One that is knocked out goes on with its reaction when it comes round, so it still tells what it saw.
        if is_overruled || !condition.is_standing() {
            self.state.caught = None;
            return self.leave_step(ActionPhase::Interrupted);
        } else if !condition.can_act() {
            return;
        }
        self.follow_edits();
        self.start_reaction();
        if let Some(step) = self.state.order.and(self.step()) {
            match self.poll(step, seconds) {
                Status::Running => return,
                Status::Again => self.leave_step(ActionPhase::Interrupted),
                Status::Done => self.finish_step(None),
                Status::Failed(why) => {
                    self.state.next_round = self.state.next_round.max(clock.after(AFTER_FAILURE));
                    self.finish_step(Some((step, why)));
                }
            }
        }
        for _ in 0..MOST_INSTRUCTIONS {
            if !self.advance() {
                break;
            }
        }
        // With no step to run, it gives up the order of the last.
        let is_left_over = matches!(self.duty.issuer(), Some(Issuer::Routine | Issuer::Reaction));
        if self.state.order.is_none() && is_left_over {
            let who = self.who();
            self.duty.slot.end(who, Outcome::Done, &mut self.output.log);
        }
    }

    /// Starts a sequence again if its file has changed it, and ends a reaction that is gone.
    fn follow_edits(&mut self) {
        match self.sequence() {
            Some(Sequence { digest, .. }) if *digest == self.cursor().digest => {}
            Some(&Sequence { digest, .. }) => {
                self.leave_step(ActionPhase::Interrupted);
                *self.cursor() = Cursor {
                    digest,
                    ..default()
                };
            }
            None => self.end_reaction(),
        }
    }

    fn start_reaction(&mut self) {
        let (state, mut handled) = (&*self.state, None);
        let running = state
            .reaction()
            .and_then(|name| self.program.reaction(name));
        let more_urgent = running.map_or(usize::MAX, |(rank, _)| rank);
        let mut reactions = self.program.reactions.iter().take(more_urgent);
        let started = reactions.find_map(|(reaction, sequence)| {
            let ended = state.ended.get(&reaction.name);
            // What a more urgent reaction has dealt with is no news to this one.
            handled = handled.max(ended.map(|&(tick, _)| tick));
            let mut evaluation = Evaluation {
                mind: self.mind,
                state,
                since: handled,
                salt: &reaction.name,
                cause: None,
            };
            let is_ready = ended.is_none_or(|&(_, ready)| self.clock().reached(ready));
            (is_ready && evaluation.holds(&reaction.when)).then(|| Running {
                name: reaction.name.clone(),
                cursor: Cursor {
                    digest: sequence.digest,
                    ..default()
                },
                cause: evaluation.cause.unwrap_or(Cause {
                    position: self.mind.position,
                    contact: None,
                    panic: None,
                }),
                panic: None,
            })
        });
        self.state.caught = None;
        if started.is_some() {
            self.leave_step(ActionPhase::Interrupted);
            self.end_reaction();
            (self.state.reaction, self.state.failure) = (started, None);
        }
    }

    fn end_reaction(&mut self) {
        let (Some(running), clock) = (self.state.reaction.take(), self.clock()) else {
            return;
        };
        self.leave_step(ActionPhase::Interrupted);
        if running.panic.is_some() {
            self.state.calmed = clock.tick();
        }
        if let Some((rank, _)) = self.program.reaction(&running.name) {
            let mut ready = clock.after(self.program.reactions[rank].0.cooldown);
            if self.state.failure.is_some() {
                ready = ready.max(self.state.next_round);
            }
            self.state.ended.insert(running.name, (clock.tick(), ready));
        }
    }

    fn leave_step(&mut self, phase: ActionPhase) {
        self.state.order = None;
        if let Some(action) = self.state.action.take() {
            let (id, npc) = self.who();
            self.output.actions.push(id, Acting { npc, action, phase });
        }
    }

    fn finish_step(&mut self, failure: Option<(&Step, Failure)>) {
        self.leave_step(failure.map_or(ActionPhase::Done, |_| ActionPhase::Interrupted));
        if failure.is_none() && self.step() == Some(&Step::Report) {
            self.state.untold = None;
        }
        if let Some((step, why)) = failure {
            self.state.failure = Some((format!("{step:?}"), why));
        }
        let next = self.cursor().step as usize + 1;
        self.jump(next);
    }

    fn jump(&mut self, to: usize) {
        let cursor = self.cursor();
        (cursor.step, cursor.spent) = (to as u32, 0.0);
    }

    /// Whether nobody who outranks the routine has work for the NPC.
    fn is_free_for_routine(&self) -> bool {
        let npc = self.mind.npc;
        match (self.duty.issuer(), self.duty.order()) {
            (Some(Issuer::Routine), _) => true,
            (Some(Issuer::Commander | Issuer::Fallback), Some(order)) => order.is_routine(),
            _ => {
                *npc.alert == AlertLevel::Calm
                    || (npc.brain.fallback == Fallback::KeepOrder && !npc.is_in_a_squad)
            }
        }
    }

    /// Runs one instruction, and says whether to run the next on this tick.
    fn advance(&mut self) -> bool {
        self.follow_edits();
        let (index, clock) = (self.cursor().step as usize, self.clock());
        if self.state.reaction.is_none() && !self.is_free_for_routine() {
            return false;
        }
        match self.sequence().and_then(|it| it.instructions.get(index)) {
            None if self.state.reaction.is_some() => self.end_reaction(),
            None if index == 0 || !clock.reached(self.state.next_round) => return false,
            None => {
                self.state.next_round = clock.after(SHORTEST_ROUND);
                self.jump(0);
            }
            Some(&Instruction::Jump(to)) => self.jump(to),
            Some(Instruction::Pick(starts)) => {
                let start = self
                    .mind
                    .random(&format!("pick {index}"))
                    .pick(starts)
                    .copied();
                self.jump(start.unwrap_or(index + 1));
            }
            Some(Instruction::Unless(when, otherwise)) => {
                let mut evaluation = Evaluation {
                    mind: self.mind,
                    state: self.state,
                    since: None,
                    salt: &format!("if {index}"),
                    cause: self.state.reaction.as_ref().map(|it| it.cause.clone()),
                };
                let next = if evaluation.holds(when) {
                    index + 1
                } else {
                    *otherwise
                };
                self.jump(next);
            }
            Some(Instruction::Act(step)) => match self.begin(step) {
                Status::Running | Status::Again => return false,
                Status::Done => self.finish_step(None),
                Status::Failed(why) => self.finish_step(Some((step, why))),
            },
        }
        true
    }

    fn begin(&mut self, step: &Step) -> Status {
        let (who @ (id, npc), clock) = (self.who(), self.clock());
        match (step, &mut self.state.reaction) {
            (Step::Say(words), _) => {
                let reason = Reason::Custom(words.clone());
                self.output.barks.push(id, Bark { npc, reason });
            }
            (Step::Report, Some(running)) => self.state.untold = Some(running.cause.clone()),
            (Step::Set(flag), _) => _ = self.state.flags.insert(flag.clone()),
            (Step::Clear(flag), _) => _ = self.state.flags.remove(flag),
            (Step::Panic, Some(running)) => {
                running.panic = running.cause.panic.or(Some(clock.tick()))
            }
            _ => {}
        }
        let mut order = match self.mind.order_for(step, self.state) {
            Ok(Some(order)) => order,
            Ok(None) => return Status::Done,
            Err(why) => return Status::Failed(why),
        };
        let (issuer, reason) = match self.state.reaction {
            Some(_) => (Issuer::Reaction, Reason::Reacting),
            None => (Issuer::Routine, Reason::Routine),
        };
        if order.reason == Reason::Unstated {
            order.reason = reason;
        }
        self.duty
            .offer(who, order, issuer, clock, &mut self.output.log);
        self.state.order = self.duty.id();
        if let Step::Do(action, _) = step {
            let (action, phase) = (action.clone(), ActionPhase::Began);
            self.state.action = Some(action.clone());
            self.output.actions.push(id, Acting { npc, action, phase });
        }
        Status::Running
    }

    /// Checks on a step that has begun, after so many more seconds.
    fn poll(&mut self, step: &Step, seconds: f32) -> Status {
        let (id, world) = (*self.mind.npc.id, self.mind.world);
        if self.state.order != self.duty.id() {
            return match (step, self.duty.slot.ended()) {
                (_, None | Some((_, Outcome::Replaced))) => Status::Again,
                (Step::Use(..) | Step::Report, Some((order, Outcome::Failed(why)))) => {
                    match order.task {
                        Task::Interact { target } if why != Failure::Taken => {
                            self.state.unusable.insert(target, world.clock.tick());
                        }
                        Task::Follow { .. } if why != Failure::Missing => {
                            return Status::Failed(why);
                        }
                        _ => {}
                    }
                    Status::Again
                }
                (_, Some((_, Outcome::Failed(why)))) => Status::Failed(why),
                _ => Status::Done,
            };
        }
        let guard = match self.duty.order().map(|order| &order.task) {
            Some(&Task::Follow { leader, .. }) => world.actors.get(leader),
            Some(&Task::Interact { target })
                if *step == Step::Report && self.mind.is_held_by_an_enemy(target) =>
            {
                self.state.unusable.insert(target, world.clock.tick());
                return Status::Again;
            }
            _ => None,
        };
        let (length, counts) = match *step {
            Step::Wait(time)
            | Step::Do(_, time)
            | Step::Cower(time)
            | Step::Patrol(_, time)
            | Step::Follow(_, time) => (time, true),
            Step::Startle => (STARTLE_TIME, true),
            Step::Use(_, time) => (time, world.claims.used_by(id).is_some()),
            Step::Report if let Some(guard) = guard => {
                let (layout, there) = (self.mind.layout, self.mind.layout.axes.position(guard.at));
                let is_heard = guard.condition.can_act()
                    && self.mind.distance(there) < TELLING_RANGE
                    && layout.can_see(self.mind.position, there, guard.seen_height);
                (world.tuning.report_time, is_heard)
            }
            _ => return Status::Running,
        };
        let cursor = self.cursor();
        cursor.spent += if counts { seconds } else { 0.0 };
        if !counts || cursor.spent < length {
            return Status::Running;
        }
        if let (Step::Report, Some(guard), Some(running)) = (step, guard, &self.state.reaction) {
            self.testimonies.push((id, guard.id, running.cause.clone()));
        }
        Status::Done
    }
}
