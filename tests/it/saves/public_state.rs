//! All that a game can read of a run through the public API, as JSON.

use bevy_ai_director::{
    actor::{Detail, DetailHints, Home, LinkOf, Pose, WaveNumber},
    brain::{Dodging, Effects, Route, Shield, Stance, Travel},
    commander::SquadStatus,
    knowledge::{Losses, Radio},
    orders::{Duty, Mission},
    pacing::{Challenge, CounterTactics, EffectiveKnobs, PacingInputs, Pressure, RunProgress},
    sim::{Axes, Clock, RunSeed, StableIds, Tick},
    space::ZoneOf,
    spawning::SpawnTicket,
};
use serde_json::{Value, json};

use crate::harness::*;

/// One line for the run, and one for each entity that has an id.
pub fn read(world: &World) -> Vec<Value> {
    let ids = world.resource::<StableIds>().iter();
    let entities = ids.map(|(id, entity)| read_entity(world, id, world.entity(entity)));
    [read_run(world)].into_iter().chain(entities).collect()
}

fn read_run(world: &World) -> Value {
    let (clock, rhythm) = (world.resource::<Clock>(), world.resource::<Rhythm>());
    let (spawner, challenge) = (world.resource::<Spawner>(), world.resource::<Challenge>());
    let counter = world.resource::<CounterTactics>();
    json!({
        "tick": clock.tick(),
        "seconds": clock.since(Tick(0)),
        "seed": world.resource::<RunSeed>().get(),
        "heat": world.resource::<Heat>().get(),
        "mood": world.resource::<Mood>(),
        "personality": world.resource::<Personality>(),
        "pressure": world.resource::<Pressure>(),
        "inputs": world.resource::<PacingInputs>(),
        "streak": world.resource::<KillStreak>().0,
        "knobs": **world.resource::<EffectiveKnobs>(),
        "progress": world.resource::<RunProgress>().get(),
        "phase": rhythm.phase(),
        "phase_elapsed": rhythm.elapsed(),
        "beat": rhythm.beat(),
        "aim": rhythm.aim(),
        "scripted": rhythm.is_scripted(),
        "strategy": counter.strategy(),
        "directive": counter.directive(),
        "grade": challenge.grade,
        "lean": challenge.lean,
        "spawn_rate": challenge.spawn_rate,
        "reward": challenge.reward,
        "wave": spawner.wave(),
        "spent": spawner.spent(),
        "telegraphs": Vec::from_iter(spawner.telegraphs()),
        "waiting": Vec::from_iter(spawner.waiting()),
    })
}

fn read_entity(world: &World, id: StableId, entity: EntityRef) -> Value {
    let axes = world.resource::<Axes>();
    let id_of = |other: Entity| world.get::<StableId>(other);
    let meters = |awareness: &Awareness| {
        Vec::from_iter(awareness.iter().map(|meter| {
            let (target, level) = (meter.target(), meter.level());
            (target, level, meter.is_in_sight(), meter.is_watched())
        }))
    };
    let pose = entity.get::<Pose>();
    let intensity = world.resource::<Intensity>().of(id);
    let mut line = json!({
        "id": id,
        "squad": entity.get::<MemberOf>().and_then(|squad| id_of(squad.0)),
        "base": entity.get::<SquadOf>().and_then(|base| id_of(base.0)),
        "linked_to": entity.get::<LinkOf>().and_then(|base| id_of(base.0)),
        "zone_of": entity.get::<ZoneOf>().and_then(|base| id_of(base.0)),
        "position": pose.and_then(|pose| pose.position(axes)),
        "velocity": pose.map(|pose| pose.velocity(axes)),
        "facing": pose.map(|pose| pose.facing(axes)),
        "home": entity.get::<Home>().map(|home| (home.position(), home.facing())),
        "intensity": entity.contains::<Protagonist>().then_some(intensity),
        "alert": entity.get::<AlertLevel>(),
        "contacts": entity.get::<Contacts>().map(Contacts::all),
        "losses": entity.get::<Losses>().map(|losses| losses.to_vec()),
        "meters": entity.get::<Awareness>().map(meters),
        "radio": entity.get::<Radio>().map(|radio| (radio.call_ends(), radio.is_jammed())),
        "order": entity.get::<Duty>().map(|duty| (duty.id(), duty.issuer(), duty.order())),
        "objective": entity.get::<Mission>().map(|own| (own.id(), own.issuer(), own.objective())),
        "status": entity.get::<SquadStatus>(),
        "crossing": entity.get::<Route>().map(|route| route.travel() == Travel::Crossing),
        "push": entity.get::<DesiredMotion>().map(|motion| motion.push),
        "swing": entity.get::<Attacking>().and_then(Attacking::swing),
        "dodge": entity.get::<Dodging>().and_then(Dodging::velocity),
        "effects": entity.get::<Effects>(),
        "shield": entity.get::<Shield>().and_then(Shield::arc),
        "stance": entity.get::<Stance>().map(Stance::notes),
        "detail": entity.get::<Detail>(),
        "hints": entity.get::<DetailHints>(),
        "wave": entity.get::<WaveNumber>(),
        "ticket": entity.get::<SpawnTicket>(),
    });
    let fields = line.as_object_mut().unwrap();
    fields.retain(|name, value| !value.is_null() || ["squad", "swing"].contains(&name.as_str()));
    line
}

/// Where `now` lacks or contradicts something that `kept` has. It may have gained fields.
pub fn difference(now: &Value, kept: &Value) -> Option<String> {
    match (now, kept) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().find_map(|(name, kept)| {
            difference(&now[name], kept).map(|inner| format!(".{name}{inner}"))
        }),
        (Value::Array(now), Value::Array(kept)) if now.len() == kept.len() => {
            now.iter().zip(kept).find_map(|(a, b)| difference(a, b))
        }
        (Value::Number(a), Value::Number(b))
            if a.is_f64() && a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32) =>
        {
            None
        }
        _ => (now != kept).then(|| format!(" is {now}, and was {kept}")),
    }
}
