//! The client's half: a jitter buffer that puts the log's steps in order, and plays them at the server's pace.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, sim::Tick};

use crate::ShownTick;
use crate::mirror::Mirror;
use crate::wire::{Change, RecentSteps, Step, dequantise, mood_fields};

/// How much faster playback runs for each second by which the buffer is too full.
const SPEED_GAIN: f32 = 2.0;
const SLOWEST: f32 = 0.75;
const FASTEST: f32 = 2.0;

#[derive(Resource, Default)]
pub(crate) struct Playback {
    buffer: Duration,
    catch_up_limit: Duration,
    /// Steps that came after a gap, by number.
    early: BTreeMap<u64, Step>,
    /// The number of the first step that has not come.
    awaited: u64,
    /// Steps with no gap before them, each with its tick and the time at which it ends.
    ready: VecDeque<(Tick, Duration, Step)>,
    /// The tick and the length of the last step that became ready.
    clock: (Tick, Duration),
    /// The time at which that step ends. Times count from the start of the log.
    received: Duration,
    /// The time that is being shown.
    position: Duration,
    tick: Tick,
    mood: Mood,
    mirrors: BTreeMap<Entity, Mirror>,
}

impl Playback {
    pub fn new(buffer: Duration, catch_up_limit: Duration) -> Self {
        Self {
            buffer,
            catch_up_limit,
            ..default()
        }
    }

    fn receive(&mut self, message: RecentSteps) {
        let numbered = (message.first..u64::MAX).zip(message.steps);
        self.early
            .extend(numbered.filter(|&(number, _)| number >= self.awaited));
        while let Some(step) = self.early.remove(&self.awaited) {
            self.clock = match step.first() {
                Some(&Change::Clock(tick, length)) => (tick, length),
                _ => (Tick(self.clock.0.0.saturating_add(1)), self.clock.1),
            };
            self.received = self.received.saturating_add(self.clock.1);
            self.ready.push_back((self.clock.0, self.received, step));
            self.awaited += 1;
        }
    }

    /// The time before which the log is too old to be played one change after another.
    fn stale_before(&self) -> Duration {
        let most_behind = self.buffer.saturating_add(self.catch_up_limit);
        self.received.saturating_sub(most_behind)
    }

    /// Moves the position on by about `elapsed`, at the speed that brings the buffer back to its size.
    fn advance(&mut self, elapsed: Duration) {
        let excess = (self.received - self.position).as_secs_f32() - self.buffer.as_secs_f32();
        let speed = (1.0 + excess * SPEED_GAIN).clamp(SLOWEST, FASTEST);
        let wanted = self.position.saturating_add(elapsed.mul_f32(speed));
        self.position = wanted.clamp(self.stale_before(), self.received);
    }

    /// Takes the steps up to the position, and gives each entity its entries.
    fn take_due_steps(&mut self) {
        let position = self.position;
        while let Some((tick, time, step)) = self.ready.pop_front_if(|step| step.1 <= position) {
            self.tick = tick;
            for change in step {
                match change {
                    Change::Clock(..) => {}
                    Change::Mood(field, value) => {
                        if let Some(field) = mood_fields(&mut self.mood).get_mut(usize::from(field))
                        {
                            **field = dequantise(value);
                        }
                    }
                    Change::Entity(entity, entry) => {
                        self.mirrors.entry(entity).or_default().push(time, entry);
                    }
                }
            }
        }
    }
}

pub(crate) fn play(world: &mut World) {
    world.try_resource_scope(|world, mut playback: Mut<Playback>| {
        if let Some(mut messages) = world.get_resource_mut::<Messages<RecentSteps>>() {
            messages.drain().for_each(|it| playback.receive(it));
        }
        let time = world.get_resource::<Time<Real>>();
        playback.advance(time.map(Time::delta).unwrap_or_default());
        let stale_before = playback.stale_before();
        playback.take_due_steps();
        show(world, playback.tick, playback.mood);
        playback
            .mirrors
            .retain(|&entity, mirror| mirror.play(world, entity, stale_before));
    });
}

pub(crate) fn reset(world: &mut World) {
    if let Some(mut playback) = world.get_resource_mut::<Playback>() {
        *playback = Playback::new(playback.buffer, playback.catch_up_limit);
    }
    show(world, default(), default());
}

fn show(world: &mut World, tick: Tick, mood: Mood) {
    world
        .get_resource_or_init::<ShownTick>()
        .set_if_neq(ShownTick(tick));
    world.get_resource_or_init::<Mood>().set_if_neq(mood);
}
