//! Save files: the sandbox adds its own record to a snapshot, and loads it on top of the restarted scenario.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::EntityRemap;
use crate::config::npc_type::NpcTypeName;
use crate::prelude::*;
use crate::sandbox::{
    Bot, BotKind, Controls, Goal, InScenario, Item, Loadout, Player, Scenario, Score,
    player::loadout::{TriggerCounts, variant_names},
    rules::combat::{Bullet, Expires, HitQueue},
    rules::damage::SlowedUntil,
    score::guards::{Leaderless, UncoveredTime},
};
use crate::save::{Restored, SaveError};
use crate::sim::{StableIds, Tick, components_by_id, encode, parse};

const NAME: &str = "sandbox";

type ById<T> = BTreeMap<StableId, T>;

/// What has changed since the scenario began, beyond what a snapshot lists about its actors. Saves
/// already on disk contain this record, so a new field needs a default.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The level, to detect a load on another one.
    ground: TileGrid,
    plan: SpawnPlan,
    score: Score,
    /// The score's `last_seen` and `last_kill`, and its beats' `ticks` and `lull_began`.
    score_keeping: (f32, Tick, [u32; 2], Option<Tick>),
    shots_fired: u64,
    triggers: BTreeMap<String, u32>,
    goals_left: BTreeSet<usize>,
    /// The `Entity` that each id had when saved, to remap the references in players and bullets.
    entities: ById<Entity>,
    players: ById<(Player, Controls, Loadout)>,
    /// Each bot's encoded state. A bot whose state cannot be read starts afresh.
    bots: ById<(BotKind, ByteBuf)>,
    bullets: Vec<(Bullet, Projectile, Expires, Transform)>,
    fading: ById<Expires>,
    slowed: ById<SlowedUntil>,
    uncovered: ById<UncoveredTime>,
    leaderless: ById<Leaderless>,
    #[serde(default)]
    items: ById<Item>,
}

fn copies<C: Component + Clone>(world: &World) -> ById<C> {
    let all = components_by_id::<C>(world);
    all.map(|(id, component)| (id, component.clone())).collect()
}

fn insert_all<B: Bundle>(world: &mut World, all: impl IntoIterator<Item = (StableId, B)>) {
    for (id, bundle) in all {
        if let Some(entity) = world.resource::<StableIds>().entity(id) {
            world.entity_mut(entity).insert(bundle);
        }
    }
}

pub(crate) fn save(world: &mut World) -> Result<Snapshot, SaveError> {
    let mut goals = world.query::<&Goal>();
    let mut players = world.query::<(&StableId, &Player, &Controls, &Loadout)>();
    let mut bullets = world.query::<(&Bullet, &Projectile, &Expires, &Transform)>();
    let (score, triggers) = (
        *world.resource::<Score>(),
        world.resource::<TriggerCounts>(),
    );
    let (ticks, lull_began) = (score.beats.ticks, score.beats.lull_began);
    let record = Record {
        ground: world.resource::<Scenario>().ground.clone(),
        plan: world.resource::<SpawnPlan>().clone(),
        score,
        score_keeping: (score.last_seen, score.last_kill, ticks, lull_began),
        shots_fired: world.resource::<HitQueue>().shots_fired,
        triggers: (triggers.0.iter())
            .map(|(&name, &count)| (name.to_owned(), count))
            .collect(),
        goals_left: goals.iter(world).map(|goal| goal.index).collect(),
        entities: world.resource::<StableIds>().iter().collect(),
        players: (players.iter(world))
            .map(|(&id, &player, &controls, loadout)| (id, (player, controls, loadout.clone())))
            .collect(),
        bots: components_by_id::<Bot>(world)
            .map(|(id, bot)| (id, (bot.kind(), encode(bot).into())))
            .collect(),
        bullets: (bullets.iter(world))
            .map(|(bullet, &shot, expires, &at)| (bullet.clone(), shot, expires.clone(), at))
            .collect(),
        fading: copies(world),
        slowed: copies(world),
        uncovered: copies(world),
        leaderless: copies(world),
        items: copies(world),
    };
    let mut snapshot = Snapshot::take(world)?;
    snapshot.insert_record(NAME, &record)?;
    Ok(snapshot)
}

/// Loads a snapshot into a world whose scenario has just started. A snapshot with no sandbox record
/// restores only the actors and the AI, and the score starts from zero.
pub(crate) fn load(world: &mut World, snapshot: &Snapshot) -> Result<Restored> {
    let record: Option<Record> = snapshot.record(NAME)?;
    let ground = &world.resource::<Scenario>().ground;
    if record.as_ref().is_some_and(|saved| saved.ground != *ground) {
        return Err("it was saved on another level; name the same scenario and `--map`".into());
    }
    for entity in snapshot.rebuild_actors(world)? {
        world.entity_mut(entity).insert(InScenario);
    }
    let mut unnamed = world.query_filtered::<(Entity, &NpcTypeName), Without<Name>>();
    let names = unnamed.iter(world);
    let names = names.map(|(npc, kind)| (npc, Name::new(kind.name().to_owned())));
    world.insert_batch(Vec::from_iter(names));
    if let Some(record) = record {
        record.restore(world);
    }
    Ok(snapshot.restore(world)?)
}

impl Record {
    fn restore(mut self, world: &mut World) {
        let (score, (last_seen, last_kill, ticks, lull_began)) =
            (&mut self.score, self.score_keeping);
        (score.last_seen, score.last_kill) = (last_seen, last_kill);
        (score.beats.ticks, score.beats.lull_began) = (ticks, lull_began);
        let triggers = variant_names().filter_map(|name| Some((name, *self.triggers.get(name)?)));
        world.insert_resource(TriggerCounts(triggers.collect()));
        world.insert_resource(self.score);
        world.insert_resource(self.plan);
        world.insert_resource(HitQueue {
            pending: Vec::new(),
            shots_fired: self.shots_fired,
        });

        let mut goals = world.query::<(Entity, &Goal)>();
        let goals = goals.iter(world);
        let collected = goals.filter(|(_, goal)| !self.goals_left.contains(&goal.index));
        for goal in Vec::from_iter(collected.map(|(entity, _)| entity)) {
            world.despawn(goal);
        }

        let ids = world.resource::<StableIds>();
        let remap = self.entities.into_iter();
        let remap = remap.filter_map(|(id, old)| Some((old, ids.entity(id)?)));
        let mut remap = EntityRemap(remap.collect());
        for (player, ..) in self.players.values_mut() {
            Player::map_entities(player, &mut remap);
        }
        for (mut bullet, projectile, expires, at) in self.bullets {
            Bullet::map_entities(&mut bullet, &mut remap);
            world.spawn((bullet, projectile, expires, at, InScenario));
        }
        let wanted = copies::<Bot>(world);
        let bots = self.bots.into_iter().filter_map(|(id, (kind, memory))| {
            wanted.get(&id).filter(|wanted| wanted.kind() == kind)?;
            Some((id, parse::<Bot>(&memory).ok()?))
        });
        insert_all(world, bots);
        insert_all(world, self.players);
        insert_all(world, self.fading);
        insert_all(world, self.slowed);
        insert_all(world, self.uncovered);
        insert_all(world, self.leaderless);
        insert_all(world, self.items);
    }
}
