//! The server's half: logs each change that a client may know of, and sends the log.

use std::{collections::VecDeque, time::Duration};

use bevy::ecs::{entity::EntityHashMap, system::SystemParam};
use bevy::prelude::*;
use bevy_ai_director::{
    actor::Actor,
    brain::Rallied,
    commander::Bark,
    npc_type::NpcTypeName,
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
use crate::state::{ShownState, Sources, SourcesItem};
use crate::wire::{Action, Change, Entry, MOOD_FIELDS, RecentSteps, Step, mood_fields, quantise};

/// How many consecutive messages carry each step. At 5% loss, one step in 8,000 waits for the transport's resend.
const COPIES: usize = 3;

/// What a client may be told in spite of the game's visibility filters.
#[derive(Resource, Clone, Debug, Default)]
pub(crate) struct Disclosure {
    /// Looks up each filter that has no bearing on the AI.
    pub ignored_filters: Vec<fn(&FilterRegistry) -> Option<FilterBit>>,
    pub always_sends_mood: bool,
}

/// What one client has been told, and the steps that are still to be sent to it.
#[derive(Component, Default)]
pub(crate) struct ClientLog {
    clock: Option<(Tick, Duration)>,
    mood: [u8; MOOD_FIELDS],
    /// Whether an actor has ever been hidden from it. If this were cleared, the mood would tell when one is.
    has_hidden_actors: bool,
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
            step.insert(0, Change::Clock(tick, length));
        }
    }

    fn log_mood(&mut self, mut mood: Mood, step: &mut Step) {
        if self.has_hidden_actors {
            let all = std::mem::take(&mut mood);
            (mood.urgency, mood.heat_feel) = (all.urgency, all.heat_feel);
            mood.reward_moment = all.reward_moment;
        }
        let values = mood_fields(&mut mood).map(|value| quantise(*value));
        for (field, (told, value)) in (0..).zip(self.mood.iter_mut().zip(values)) {
            if std::mem::replace(told, value) != value {
                step.push(Change::Mood(field, value));
            }
        }
    }

    fn log_state(
        &mut self,
        entity: Entity,
        sources: &SourcesItem,
        players: &[StableId],
        step: &mut Step,
    ) {
        let told = self.entities.entry(entity).or_default();
        let state = ShownState::read(sources, players, told);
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
    Or<(
        With<AlertLevel>,
        With<Attacking>,
        With<Awareness>,
        With<NpcTypeName>,
    )>,
);
type IsPlayer = (With<Replicated>, With<Protagonist>);

type Players<'w, 's> = Query<'w, 's, (Entity, &'static StableId), IsPlayer>;

type Times<'w> = (Res<'w, Time<Fixed>>, Res<'w, Time<Virtual>>);

pub(crate) fn follow_clock(clock: Option<Res<Clock>>, mut shown: ResMut<ShownTick>) {
    if let Some(clock) = clock {
        shown.set_if_neq(ShownTick(clock.tick()));
    }
}

/// Logs one step for each client. A new client has been told nothing, so its first step holds the whole state.
///
/// `IS_TICK` is false while virtual time is paused. A step then has no length and no messages, and is logged only if
/// something has changed.
pub(crate) fn record_step<const IS_TICK: bool>(
    mut clients: Query<(&mut ClientLog, &ClientVisibility), With<AuthorizedClient>>,
    shown: Query<(Entity, Sources), IsShown>,
    (players, actors): (Players, Query<Entity, With<Actor>>),
    replicated: Query<(), With<Replicated>>,
    (clock, mood): (Option<Res<Clock>>, Option<Res<Mood>>),
    ((filters, disclosure), (fixed, pace)): ((Res<FilterRegistry>, Res<Disclosure>), Times),
    mut actions: Actions,
) {
    let (actions, length) = match IS_TICK {
        // A client plays the log back in real time. It waits for a slow server without being told.
        true => (
            actions.read(),
            fixed.timestep().div_f64(pace.relative_speed_f64().max(1.0)),
        ),
        false => default(),
    };
    let tick = clock.map(|clock| clock.tick()).unwrap_or_default();
    let ignored = Vec::from_iter(
        disclosure
            .ignored_filters
            .iter()
            .filter_map(|find| find(&filters)),
    );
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
        if !disclosure.always_sends_mood && !log.has_hidden_actors && !actors.iter().all(is_visible)
        {
            log.has_hidden_actors = true;
            info_once!(
                "a client is denied an actor, and so gets no mood; see `always_sending_mood`"
            );
        }
        if let Some(mood) = &mood {
            log.log_mood(**mood, &mut step);
        }
        for (entity, sources) in shown.iter().filter(|&(entity, _)| is_visible(entity)) {
            log.log_state(entity, &sources, &players, &mut step);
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
        log.entities.retain(|&entity, _| {
            let stays = is_visible(entity) && shown.contains(entity);
            step.extend((!stays).then_some(Change::Entity(entity, Entry::Left)));
            stays
        });
        if IS_TICK || !step.is_empty() || log.clock.is_none() {
            log.log_clock(tick, length, &mut step);
            log.steps.push_back(step);
        }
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
