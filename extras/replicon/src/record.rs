//! The server's half: logs each change that a client may know of, and sends the log.

use std::{collections::VecDeque, time::Duration};

use bevy::ecs::{entity::EntityHashMap, system::SystemParam};
use bevy::prelude::*;
use bevy_ai_director::{
    brain::Rallied,
    commander::Bark,
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
};

use crate::ShownTick;
use crate::state::{ShownState, Sources};
use crate::wire::{Action, Change, Entry, MOOD_FIELDS, RecentSteps, Step, mood_fields, quantise};

/// How many consecutive messages carry each step. At 5% loss, one step in 8,000 waits for the transport's resend.
const COPIES: usize = 3;

/// Looks up each visibility filter that has no bearing on the AI.
#[derive(Resource, Clone, Debug, Default)]
pub(crate) struct IgnoredFilters(pub Vec<fn(&FilterRegistry) -> Option<FilterBit>>);

/// What one client has been told, and the steps that are still to be sent to it.
#[derive(Component, Default)]
pub(crate) struct ClientLog {
    clock: Option<(Tick, Duration)>,
    mood: [u8; MOOD_FIELDS],
    entities: EntityHashMap<ShownState>,
    steps: VecDeque<Step>,
    /// The number of the first of `steps`.
    first: u64,
    /// How many of `steps` were new in each of the last messages, oldest first.
    sent: VecDeque<usize>,
}

impl ClientLog {
    fn log_clock(&mut self, tick: Tick, length: Duration, step: &mut Step) {
        let last = self.clock.replace((tick, length));
        let implied = last.map(|(tick, length)| (Tick(tick.0.saturating_add(1)), length));
        if implied != self.clock {
            step.push(Change::Clock(tick, length));
        }
    }

    fn log_mood(&mut self, mut mood: Mood, step: &mut Step) {
        let values = mood_fields(&mut mood).map(|value| quantise(*value));
        for (field, (told, value)) in (0..).zip(self.mood.iter_mut().zip(values)) {
            if std::mem::replace(told, value) != value {
                step.push(Change::Mood(field, value));
            }
        }
    }

    fn log_state(&mut self, entity: Entity, state: ShownState, step: &mut Step) {
        let told = self.entities.entry(entity).or_default();
        let parts = state.changes_from(told);
        step.extend(parts.map(|part| Change::Entity(entity, Entry::Part(part))));
        *told = state;
    }

    /// The next message, unless no step has been logged since the last.
    fn next_message(&mut self) -> Option<RecentSteps> {
        let new = self.steps.len() - self.sent.iter().sum::<usize>();
        if new == 0 {
            return None;
        }
        let message = RecentSteps {
            first: self.first,
            steps: self.steps.iter().cloned().collect(),
        };
        self.sent.push_back(new);
        if self.sent.len() == COPIES
            && let Some(done) = self.sent.pop_front()
        {
            self.steps.drain(..done);
            self.first += done as u64;
        }
        Some(message)
    }
}

#[derive(SystemParam)]
pub(crate) struct Actions<'w, 's> {
    strikes: MessageReader<'w, 's, Strike>,
    shots: MessageReader<'w, 's, Shot>,
    barks: MessageReader<'w, 's, Bark>,
    rallies: MessageReader<'w, 's, Rallied>,
}

impl Actions<'_, '_> {
    fn read(&mut self) -> Vec<Action> {
        let strikes = self.strikes.read().cloned().map(Action::Strike);
        let shots = self.shots.read().cloned().map(Action::Shot);
        let barks = self.barks.read().cloned().map(Action::Bark);
        let rallies = self.rallies.read().copied().map(Action::Rallied);
        strikes.chain(shots).chain(barks).chain(rallies).collect()
    }
}

/// NPCs, squads and bases that the game replicates.
type IsShown = (
    With<Replicated>,
    Or<(With<AlertLevel>, With<Attacking>, With<Awareness>)>,
);
type IsPlayer = (With<Replicated>, With<Protagonist>);

pub(crate) fn follow_clock(clock: Option<Res<Clock>>, mut shown: ResMut<ShownTick>) {
    if let Some(clock) = clock {
        shown.set_if_neq(ShownTick(clock.tick()));
    }
}

/// Logs one step for each client. A new client has been told nothing, so its first step holds the whole state.
pub(crate) fn record_step(
    mut clients: Query<(&mut ClientLog, &ClientVisibility), With<AuthorizedClient>>,
    shown: Query<(Entity, Sources), IsShown>,
    players: Query<(Entity, &StableId), IsPlayer>,
    replicated: Query<(), With<Replicated>>,
    (clock, mood): (Option<Res<Clock>>, Option<Res<Mood>>),
    (filters, ignored, time): (Res<FilterRegistry>, Res<IgnoredFilters>, Res<Time<Fixed>>),
    mut actions: Actions,
) {
    let actions = actions.read();
    let tick = clock.map(|clock| clock.tick()).unwrap_or_default();
    let ignored = Vec::from_iter(ignored.0.iter().filter_map(|find| find(&filters)));
    for (mut log, visibility) in &mut clients {
        let is_visible = |entity| {
            visibility
                .get(entity)
                .iter()
                .all(|it| ignored.contains(&it))
        };
        let players = players.iter().filter(|&(player, _)| is_visible(player));
        let players = Vec::from_iter(players.map(|(_, &id)| id));
        let mut step = Step::new();
        log.log_clock(tick, time.timestep(), &mut step);
        if let Some(mood) = &mood {
            log.log_mood(**mood, &mut step);
        }
        for (entity, sources) in shown.iter().filter(|&(entity, _)| is_visible(entity)) {
            log.log_state(entity, ShownState::read(&sources, &players), &mut step);
        }
        // Before departures, so that an NPC which is despawned as it strikes is still seen to strike.
        for action in &actions {
            let actor = action.actor();
            if log.entities.contains_key(&actor) && is_visible(actor) {
                let action = action.mapped(|entity| {
                    let is_known =
                        replicated.contains(entity) || log.entities.contains_key(&entity);
                    match is_known && is_visible(entity) {
                        true => entity,
                        false => Entity::PLACEHOLDER,
                    }
                });
                step.push(Change::Entity(actor, Entry::Action(action)));
            }
        }
        log.entities.retain(|&entity, told| {
            if is_visible(entity) && shown.contains(entity) {
                return true;
            }
            if is_visible(entity) && replicated.contains(entity) {
                // It stays on the client, but has lost the AI's components.
                let removals = ShownState::default().changes_from(told);
                step.extend(removals.map(|part| Change::Entity(entity, Entry::Part(part))));
            }
            step.push(Change::Entity(entity, Entry::Left));
            false
        });
        log.steps.push_back(step);
    }
}

pub(crate) fn send_logs(
    mut clients: Query<(Entity, &mut ClientLog), With<AuthorizedClient>>,
    mut messages: MessageWriter<ToClients<RecentSteps>>,
) {
    for (client, mut log) in &mut clients {
        if let Some(message) = log.next_message() {
            let targets = SendTargets::Single(client.into());
            messages.write(ToClients { targets, message });
        }
    }
}
