//! Records what an app's components and messages held, on each tick of the server and each frame of a client.
//!
//! It reads them as a game would, and shares no code with the plugin.

use std::collections::BTreeMap;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ai_director::{
    brain::{Dodging, Rallied, Shield, Stance, Swing},
    commander::Bark,
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_ai_director_replicon::ShownTick;
use bevy_replicon::{
    prelude::*,
    shared::{backend::connected_client::NetworkId, server_entity_map::ServerEntityMap},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Phases,
    Alerts,
    Dodges,
    Shields,
    Stances,
    Meters,
    Strikes,
    Shots,
    Barks,
    Rallies,
}

impl Topic {
    /// Whether its values are one-off messages, and not states.
    pub fn is_message(self) -> bool {
        use Topic::*;
        matches!(self, Strikes | Shots | Barks | Rallies)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No attack, a calm alert level, no such component, and so on. Every state starts as this.
    Nothing,
    Swing(Swing),
    Alert(AlertLevel),
    Vector(Vec3),
    Number(f32),
    Text(String),
    /// A strike's target and damage.
    Hit(Entity, f32),
}

/// The values that one topic of one entity took, each with the server's time when it was recorded, in ticks.
pub type Track = Vec<(u64, Value)>;

#[derive(Resource, Clone, Default)]
pub struct History {
    /// The server's time in ticks, which goes on while its AI is paused. The check sets it on clients.
    pub now: u64,
    /// By the server's entity.
    pub tracks: BTreeMap<(Entity, Topic), Track>,
    /// The last time at which each entity existed.
    pub last_seen: BTreeMap<Entity, u64>,
    /// The AI's tick and the mood, on each tick of the server or frame of a client.
    pub moods: Vec<(Tick, Mood)>,
    /// On the server, the time of the first tick after each client was authorized.
    pub joins: BTreeMap<u64, u64>,
}

impl History {
    fn note(&mut self, entity: Entity, topic: Topic, value: Option<Value>) {
        self.last_seen.insert(entity, self.now);
        let value = value.unwrap_or(Value::Nothing);
        let track = self.tracks.entry((entity, topic)).or_default();
        let last = track.last().map_or(&Value::Nothing, |(_, last)| last);
        if topic.is_message() || *last != value {
            track.push((self.now, value));
        }
    }
}

type States<'a> = (
    (Option<&'a Attacking>, Option<&'a AlertLevel>),
    (Option<&'a Dodging>, Option<&'a Shield>, Option<&'a Stance>),
    Option<&'a Awareness>,
);
type IsShared = Or<(With<Replicated>, With<Remote>)>;

#[derive(SystemParam)]
pub struct Observed<'w, 's> {
    entities: Query<'w, 's, (Entity, States<'static>), IsShared>,
    mood: Res<'w, Mood>,
    strikes: MessageReader<'w, 's, Strike>,
    shots: MessageReader<'w, 's, Shot>,
    barks: MessageReader<'w, 's, Bark>,
    rallies: MessageReader<'w, 's, Rallied>,
}

impl Observed<'_, '_> {
    fn record(&mut self, history: &mut History, tick: Tick, to_server: impl Fn(Entity) -> Entity) {
        history.moods.push((tick, *self.mood));
        let mut note = |entity, topic, value| history.note(to_server(entity), topic, value);
        for (entity, ((attacking, alert), (dodging, shield, stance), awareness)) in &self.entities {
            let swing = attacking.and_then(Attacking::swing);
            let alert = alert.copied().filter(|&it| it != AlertLevel::Calm);
            let dodge = dodging.and_then(Dodging::velocity);
            let stage = stance.map(|it| it.notes().stage as f32);
            // The fullest meter, in the 255ths that a client is promised. Only a full one is 255.
            let meter = awareness.map(Awareness::highest).map(|level| match level {
                1.0 => 255.0,
                _ => (level * 255.0).round().min(254.0),
            });
            let number = |it: Option<f32>| it.filter(|&it| it != 0.0).map(Value::Number);
            note(entity, Topic::Phases, swing.map(Value::Swing));
            note(entity, Topic::Alerts, alert.map(Value::Alert));
            note(entity, Topic::Dodges, dodge.map(Value::Vector));
            note(entity, Topic::Shields, number(shield.and_then(Shield::arc)));
            note(entity, Topic::Stances, number(stage));
            note(entity, Topic::Meters, number(meter));
        }
        for strike in self.strikes.read() {
            let hit = Value::Hit(to_server(strike.target), strike.damage);
            note(strike.attacker, Topic::Strikes, Some(hit));
        }
        for shot in self.shots.read() {
            let velocity = Value::Vector(shot.velocity);
            note(shot.shooter, Topic::Shots, Some(velocity));
        }
        for bark in self.barks.read() {
            let words = Value::Text(bark.reason.to_string());
            note(bark.npc, Topic::Barks, Some(words));
        }
        for rallied in self.rallies.read() {
            let radius = Value::Number(rallied.rally.radius);
            note(rallied.npc, Topic::Rallies, Some(radius));
        }
    }
}

pub fn record_server(
    mut observed: Observed,
    clients: Query<&NetworkId, With<AuthorizedClient>>,
    clock: Res<Clock>,
    mut history: ResMut<History>,
) {
    history.now += 1;
    let now = history.now;
    for client in &clients {
        history.joins.entry(client.get()).or_insert(now);
    }
    observed.record(&mut history, clock.tick(), |entity| entity);
}

pub fn record_client(
    mut observed: Observed,
    (shown, map): (Res<ShownTick>, Res<ServerEntityMap>),
    mut history: ResMut<History>,
) {
    observed.record(&mut history, shown.0, |entity| {
        let found = map.to_server().get(&entity);
        found.copied().unwrap_or(Entity::PLACEHOLDER)
    });
}
