//! The list of the crate's records: each one's name in a file, and the state that it is taken from.

use std::{collections::BTreeMap, sync::LazyLock};

use bevy::ecs::relationship::Relationship;
use bevy::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use super::{
    convert::{EntityNames, Recorded, RecordedWithEntities},
    schema::{campaign, policies, run, spawning},
};
use crate::actor::{
    AlertLevel, CompanionOf, Crime, Detail, DetailHints, Fired, HidingIn, Home, Hurt, LinkOf,
    MemberOf, Noise, Pose, Split, SquadOf, WaveNumber, status::awareness::Awareness,
};
use crate::behaviour::{Behaviour, BehaviourState, Composure, trespass::Challenges};
use crate::brain::SlotClaims;
use crate::brain::{
    Attacking, DesiredMotion, Dodging, DriveAttack, Effects, EndCrossing, Impulse, Route, Shield,
    Stance,
    attack::{cooldowns::AttackCooldowns, token::AttackToken},
    combat::dodge::DodgeReflex,
    tasks::progress::OrderProgress,
};
use crate::commander::{Commander, SquadStatus, barks::BarkCooldowns};
use crate::director::Director;
use crate::knowledge::{AlertDecay, Contacts, Forget, Losses, Radio, Tip};
use crate::orders::{Duty, Mission, Objective, Order, OrderLog, Orders};
use crate::pacing::{
    Challenge, CounterTactics, EffectiveKnobs, Flow, Heat, Intensity, KillStreak, Mood, Need,
    PacingInputs, Personality, Players, Pressure, Rhythm, RunProgress,
    difficulty::adaptive::Adaptive,
};
use crate::perception::{IncomingShot, senses::SeenObjects};
use crate::perception::{KnownDisguises, deeds::Deeds};
use crate::policy::HasPolicy;
use crate::sim::{
    Axes, Clock, EntityMap, EvenDisabled, RunSeed, SaveSection, SeedSource, StableId, StableIds,
    StateComponent, Unread, components_by_id, encode, overwrite_components, parse,
};
use crate::space::ZoneOf;
use crate::spawning::{
    SpawnTicket, Spawner, context,
    population::rewards::{Kills, forget_the_dead},
    waves::cues,
};

pub(crate) const SEED: &str = "seed";

/// A component's record is a map keyed by stable id, which omits components that have their default value.
pub(crate) static RECORDS: LazyLock<Vec<SaveSection>> = LazyLock::new(|| {
    vec![
        section::<Clock, _>("clock", take_clock, put_clock),
        section::<RunSeed, _>(SEED, take_seed, put_seed),
        section::<StableIds, _>("last_id", take_last_id, put_last_id),
        relationship::<MemberOf>("member_of"),
        relationship::<SquadOf>("squad_of"),
        relationship::<LinkOf>("link_of"),
        relationship::<ZoneOf>("zone_of"),
        relationship::<CompanionOf>("companion_of"),
        relationship::<HidingIn>("hiding_in"),
        component::<Pose>("pose"),
        component::<Home>("home"),
        component::<WaveNumber>("wave_number"),
        component::<Detail>("detail"),
        component::<DetailHints>("detail_hints"),
        // Knowledge.
        component::<Awareness>("awareness"),
        component::<IncomingShot>("incoming_shot"),
        component::<SeenObjects>("seen_bodies_and_objects"),
        component::<Contacts>("contacts"),
        component::<AlertLevel>("alert_level"),
        component::<AlertDecay>("alert_decay"),
        component::<Radio>("radio"),
        component::<Losses>("losses"),
        component::<KnownDisguises>("known_disguises"),
        resource::<Deeds>("deeds"),
        // Orders.
        component::<Duty>("order"),
        component::<Mission>("objective"),
        resource_with_entities::<Orders>("game_orders"),
        resource_with_entities::<OrderLog<Order>>("ended_orders"),
        resource_with_entities::<OrderLog<Objective>>("ended_objectives"),
        // Brains.
        component::<OrderProgress>("order_progress"),
        component::<Route>("journey"),
        section::<DesiredMotion, _>("knock_back", take_components::<DesiredMotion>, put_motion),
        component::<Attacking>("attack"),
        component::<AttackCooldowns>("attack_cooldowns"),
        component::<AttackToken>("attack_token"),
        component::<Dodging>("dodge"),
        component::<DodgeReflex>("dodge_reflex"),
        component::<Effects>("effects"),
        component::<Shield>("shield"),
        component::<Stance>("stance"),
        // Behaviours.
        section::<BehaviourState, _>("behaviour", take_behaviours, put_behaviours),
        component::<Composure>("composure"),
        resource::<SlotClaims>("slot_claims"),
        resource::<Challenges>("challenges"),
        // Policies.
        policy_holder::<Commander>("commander"),
        policy_holder::<Director>("director"),
        component::<SquadStatus>("squad_status"),
        resource::<BarkCooldowns>("bark_cooldowns"),
        // Pacing.
        resource::<Rhythm>("rhythm"),
        resource::<Intensity>("intensity"),
        resource::<RunProgress>("run_progress"),
        resource::<CounterTactics>("counter_tactics"),
        resource::<Adaptive>("adaptive"),
        resource::<Challenge>("challenge"),
        resource::<KillStreak>("kill_streak"),
        resource::<PacingInputs>("pacing_inputs"),
        resource::<Pressure>("pressure"),
        resource::<Heat>("heat"),
        resource::<Mood>("mood"),
        resource::<Personality>("personality"),
        resource::<EffectiveKnobs>("effective_knobs"),
        resource::<Flow>("flow"),
        resource::<Need>("need"),
        // Spawning.
        section::<context::ActivePlan, _>("spawn_script", take_script, put_script),
        resource::<Spawner>("spawner"),
        section::<SpawnTicket, _>("spawn_ticket", take_tickets, put_tickets),
        section::<Kills, _>(
            "kills",
            |world| world.resource::<Kills>().record(),
            put_kills,
        ),
        // Unread messages.
        messages::<Noise, ()>("noises"),
        messages::<Hurt, ()>("wounds_to_feel"),
        messages::<Hurt, Players>("wounds_to_count"),
        messages::<Fired, ()>("shots_fired"),
        messages::<Fired, Deeds>("shots_to_witness"),
        messages::<Crime, ()>("crimes"),
        messages::<Split, ()>("splits"),
        messages::<Tip, ()>("tips"),
        messages::<Forget, ()>("forgettings"),
        messages::<Impulse, ()>("impulses"),
        messages::<DriveAttack, ()>("attack_drives"),
        messages::<EndCrossing, ()>("crossing_ends"),
    ]
});

trait Record: Serialize + DeserializeOwned + PartialEq + 'static {}

impl<T: Serialize + DeserializeOwned + PartialEq + 'static> Record for T {}

type ById<T> = BTreeMap<StableId, T>;

fn section<State, T: Record>(
    name: &'static str,
    take: fn(&World) -> T,
    put: fn(Option<T>, &mut World, &mut EntityMap),
) -> SaveSection {
    SaveSection::new::<State, T>(name, move |world| encode(&take(world)), parse, put)
}

fn take_components<C>(world: &World) -> ById<C::Record>
where
    C: StateComponent + Recorded<Record: Record>,
{
    let default_record = C::default().record();
    let all = components_by_id::<C>(world).map(|(id, component)| (id, component.record()));
    all.filter(|(_, record)| *record != default_record)
        .collect()
}

fn component<C: StateComponent + Recorded<Record: Record>>(name: &'static str) -> SaveSection {
    section::<C, _>(name, take_components::<C>, |saved, world, entities| {
        overwrite_components(saved, C::restore, world, entities);
    })
}

fn resource<R: Resource + Default + Recorded<Record: Record>>(name: &'static str) -> SaveSection {
    let take = |world: &World| world.resource::<R>().record();
    section::<R, _>(name, take, |saved, world, _| {
        world.insert_resource(saved.map_or_else(R::default, R::restore));
    })
}

fn resource_with_entities<R>(name: &'static str) -> SaveSection
where
    R: Resource + Default + RecordedWithEntities<Record: Record>,
{
    section::<R, _>(
        name,
        |world| world.resource::<R>().record(&mut EntityNames::new(world)),
        |saved, world, entities| {
            let restored = saved.map(|record| R::restore(record, entities));
            world.insert_resource(restored.unwrap_or_default());
        },
    )
}

fn messages<M, Reader: Send + Sync + 'static>(name: &'static str) -> SaveSection
where
    M: Message + RecordedWithEntities<Record: Record>,
{
    section::<Unread<M, Reader>, _>(
        name,
        |world| {
            let mut names = EntityNames::new(world);
            Unread::<M, Reader>::peek(world, |message| message.record(&mut names))
        },
        |saved, world, entities| {
            let saved = saved.into_iter().flatten();
            let unread = saved.map(|record| M::restore(record, entities));
            Unread::<M, Reader>::replace(world, unread.collect());
        },
    )
}

/// A map from each entity to the one that it is related to.
fn relationship<R: Relationship>(name: &'static str) -> SaveSection {
    let take = |world: &World| {
        let ids = world.resource::<StableIds>().iter();
        ids.filter_map(|(id, entity)| Some((id, *world.get(world.get::<R>(entity)?.get())?)))
            .collect()
    };
    section::<R, ById<StableId>>(name, take, |saved, world, entities| {
        let saved = saved.unwrap_or_default();
        for (id, entity) in entities.matched() {
            let wanted = saved.get(&id).and_then(|&to| entities.entity(to));
            let wanted = wanted.filter(|&to| to != entity);
            let now = world.get::<R>(entity).map(R::get);
            let now = now.filter(|&to| world.get::<StableId>(to).is_some());
            match (world.get_entity_mut(entity), wanted) {
                _ if wanted == now => {}
                (Ok(mut entity), Some(to)) => _ = entity.insert(R::from(to)),
                (Ok(mut entity), None) => _ = entity.remove::<R>(),
                (Err(_), _) => {}
            }
        }
    })
}

fn policy_holder<M: HasPolicy + Recorded<Record: Record>>(name: &'static str) -> SaveSection {
    let take = |world: &World| {
        let record = |holder: &M| policies::WithPolicy {
            state: holder.record(),
            policy: holder.runner().save().map(ByteBuf::from),
        };
        let holders = components_by_id::<M>(world);
        holders.map(|(id, holder)| (id, record(holder))).collect()
    };
    section::<M, ById<policies::WithPolicy<M::Record>>>(name, take, |saved, world, entities| {
        for (entity, saved) in entities.pair(saved.unwrap_or_default()) {
            let id = world.get::<StableId>(entity).copied().unwrap_or_default();
            let Some(mut holder) = world.get_mut::<M>(entity) else {
                continue;
            };
            let (state, policy) = saved.map(|saved| (saved.state, saved.policy)).unzip();
            holder.resume(state.map(M::restore));
            if let Some(bytes) = policy.flatten()
                && let Err(cause) = holder.runner_mut().load(&bytes)
            {
                warn!("the policy of {id} starts afresh: {cause}");
                entities.reset_policies.push(id);
            }
        }
    })
}

fn take_clock(world: &World) -> run::Clock {
    let clock = world.resource::<Clock>();
    run::Clock {
        tick: clock.tick,
        tick_length: Some(clock.tick_length),
        timestep: Some(clock.dt),
        remainder: clock.remainder,
        steps: clock.steps,
    }
}

fn put_clock(saved: Option<run::Clock>, world: &mut World, _: &mut EntityMap) {
    let mut clock = Clock::default();
    if let Some(saved) = saved {
        let time = world.get_resource::<Time<Fixed>>();
        let timestep = time.map_or(clock.dt, |time| time.timestep().as_secs_f32());
        let or_timestep = |seconds: Option<f32>| {
            let is_a_length = |seconds: &f32| seconds.is_normal() && *seconds > 0.0;
            seconds.filter(is_a_length).unwrap_or(timestep)
        };
        (clock.tick, clock.steps) = (saved.tick, saved.steps);
        (clock.tick_length, clock.dt) =
            (or_timestep(saved.tick_length), or_timestep(saved.timestep));
        if saved.remainder.abs() <= 0.5 {
            clock.remainder = saved.remainder;
        }
    }
    world.insert_resource(clock);
}

fn take_seed(world: &World) -> run::Seed {
    run::Seed {
        value: world.resource::<RunSeed>().get(),
        is_settled: *world.resource::<SeedSource>() == SeedSource::Settled,
    }
}

fn put_seed(saved: Option<run::Seed>, world: &mut World, _: &mut EntityMap) {
    if let Some(saved) = saved {
        world.insert_resource(RunSeed::new(saved.value));
        world.insert_resource(match saved.is_settled {
            true => SeedSource::Settled,
            false => SeedSource::Game,
        });
    }
}

fn take_last_id(world: &World) -> u64 {
    world.resource::<StableIds>().last()
}

fn put_last_id(saved: Option<u64>, world: &mut World, _: &mut EntityMap) {
    if let Some(last) = saved {
        world.resource_mut::<StableIds>().set_last(last);
    }
}

/// Each NPC keeps the velocity of its pose, so that replanning does not stop it.
fn put_motion(saved: Option<ById<Vec3>>, world: &mut World, entities: &mut EntityMap) {
    overwrite_components(saved, DesiredMotion::restore, world, entities);
    let axes = *world.resource::<Axes>();
    let mut npcs = world.query_filtered::<(&Pose, &mut DesiredMotion), EvenDisabled>();
    for (pose, mut motion) in npcs.iter_mut(world) {
        motion.velocity = pose.velocity(&axes) - motion.push;
    }
}

fn take_script(world: &World) -> spawning::SpawnScript {
    let script = world.resource::<context::ActivePlan>();
    let is_current = world.get_resource() == Some(&script.plan);
    spawning::SpawnScript {
        is_the_games_plan: script.is_the_games_plan || is_current,
        ..script.record()
    }
}

fn put_script(saved: Option<spawning::SpawnScript>, world: &mut World, _: &mut EntityMap) {
    cues::take_up(saved.map(Recorded::restore).unwrap_or_default(), world);
}

fn put_kills(saved: Option<campaign::Kills>, world: &mut World, _: &mut EntityMap) {
    match saved {
        Some(saved) => world.insert_resource(Kills::restore(saved)),
        None => forget_the_dead(world),
    }
}

fn take_behaviours(world: &World) -> ById<super::schema::stealth::BehaviourState> {
    let states = components_by_id::<BehaviourState>(world);
    states.map(|(id, state)| (id, state.record())).collect()
}

/// Only NPCs with a behaviour have a state. One that the save lacks is given a fresh one on the next tick.
fn put_behaviours(
    saved: Option<ById<super::schema::stealth::BehaviourState>>,
    world: &mut World,
    entities: &mut EntityMap,
) {
    let states = saved
        .map(ById::<BehaviourState>::restore)
        .unwrap_or_default();
    super::insert_or_remove(states, world, entities);
    let mut behaviours = world.query_filtered::<&mut Behaviour, EvenDisabled>();
    behaviours
        .iter_mut(world)
        .for_each(|mut behaviour| behaviour.set_changed());
}

fn take_tickets(world: &World) -> ById<spawning::Ticket> {
    let tickets = components_by_id::<SpawnTicket>(world);
    tickets.map(|(id, ticket)| (id, ticket.record())).collect()
}

fn put_tickets(saved: Option<ById<spawning::Ticket>>, world: &mut World, entities: &mut EntityMap) {
    let tickets = saved.map(ById::<SpawnTicket>::restore).unwrap_or_default();
    super::insert_or_remove(tickets, world, entities);
}
