//! Gathers a snapshot of each player for the rhythm, counter-tactics, difficulty and spawning.

#[cfg(feature = "camera")]
mod camera;
#[cfg(not(feature = "camera"))]
mod no_camera;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[cfg(feature = "camera")]
pub(crate) use camera::Cameras;
#[cfg(not(feature = "camera"))]
pub(crate) use no_camera::Cameras;

use super::PacingTuning;
use crate::actor::{
    ActorIndex, Alliances, Condition, Fired, Hurt, IndexedActor, Vitals,
    status::awareness::{Awareness, Meter},
};
use crate::settings::Live;
use crate::sim::{Inbox, StableId};
use crate::space::{Layout, PlayerSight, SightAnswers, SightLines};

/// How many of the nearest enemies are tested for line of sight.
const MAX_TESTED: usize = 8;

/// One protagonist on one tick.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PlayerSnapshot {
    /// The protagonist's id.
    pub id: StableId,
    /// Where its feet are.
    pub position: Vec3,
    /// Its speed, in metres per second.
    pub speed: f32,
    /// Its health.
    pub vitals: Vitals,
    /// Whether it is on its feet.
    pub condition: Condition,
    /// The health that it lost on this tick.
    pub damage: f32,
    /// The enemies that fell near it on this tick, each counting from 1 at its feet to 0 at
    /// [`IntensityTuning::kill_range`](crate::pacing::IntensityTuning::kill_range).
    pub close_kills: f32,
    /// Metres to the nearest enemy in line of sight.
    pub nearest_enemy: Option<f32>,
    /// Whether no enemy nearby has noticed it and has it in sight.
    pub is_unwatched: bool,
    /// The attacks that it made on this tick.
    pub shots: u32,
    /// The wounds that it dealt on this tick.
    pub hits: u32,
    /// The kills that it made on this tick.
    pub kills: u32,
}

#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Default, Deref)]
#[reflect(Resource)]
pub(crate) struct Players {
    /// In the order of their ids.
    #[deref]
    all: Vec<PlayerSnapshot>,
    /// A player, an enemy and their closeness, as of the last tick.
    close: Vec<(StableId, StableId, f32)>,
}

/// The standing enemies in range of a player, each with its distance in metres.
fn enemies_near<'a>(
    player: &IndexedActor,
    (actors, alliances): (&'a ActorIndex, &Alliances),
    tuning: &PacingTuning,
) -> Vec<(f32, &'a IndexedActor)> {
    let reach = f32::max(tuning.intensity.kill_range, tuning.intensity.engaged_range)
        .max(tuning.counter_tactics.fight_range);
    let is_enemy = |actor: &IndexedActor| {
        actor.is_combatant() && alliances.are_hostile(actor.faction, player.faction)
    };
    let mut near = Vec::new();
    actors.for_each_near(player.at, reach, |actor| {
        let gap = actor.at.distance(player.at);
        if gap < reach && is_enemy(actor) {
            near.push((gap, actor));
        }
    });
    near
}

/// The enemies to test for line of sight, nearest first.
fn nearest(mut near: Vec<(f32, &IndexedActor)>) -> Vec<(f32, &IndexedActor)> {
    let rank = |(gap, enemy): &(f32, &IndexedActor)| (gap.to_bits(), enemy.id);
    if near.len() > MAX_TESTED {
        near.select_nth_unstable_by_key(MAX_TESTED, rank);
        near.truncate(MAX_TESTED);
    }
    near.sort_unstable_by_key(rank);
    near
}

fn sees(player: &IndexedActor, enemy: &IndexedActor, sight: &PlayerSight) -> bool {
    let [eye, target] = [player, enemy].map(|actor| actor.at.raised(actor.seen_height));
    sight.sees_any(player.entity, eye, [target])
}

/// Gives a game's sight back end the lines that [`gather`] will test.
pub(crate) fn request_sight_lines(
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (tuning, answers): (Res<Live<PacingTuning>>, Res<SightAnswers>),
    mut lines: ResMut<SightLines>,
) {
    PlayerSight::new(&layout, &answers).ask(&mut lines, |sight| {
        for player in actors.protagonists() {
            for (_, enemy) in nearest(enemies_near(player, (&actors, &alliances), &tuning)) {
                sees(player, enemy, sight);
            }
        }
    });
}

pub(crate) fn gather(
    (mut wounds, mut shots): (Inbox<Hurt, Players>, Inbox<Fired>),
    (states, meters): (Query<(&Vitals, &Condition)>, Query<&Awareness>),
    (actors, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PacingTuning>>,
    answers: Res<SightAnswers>,
    mut players: ResMut<Players>,
) {
    let sight = PlayerSight::new(&layout, &answers);
    let (mut wounds, shots) = (wounds.read(), shots.read());
    wounds.retain(|wound| wound.amount.is_finite());
    let before = std::mem::take(&mut *players);
    let kill_range = tuning.intensity.kill_range;
    for player in actors.protagonists() {
        let near = enemies_near(player, (&actors, &alliances), &tuning);
        let close = near.iter().filter(|(gap, _)| *gap < kill_range);
        let close = close.map(|(gap, enemy)| (player.id, enemy.id, 1.0 - gap / kill_range));
        players.close.extend(close);
        let watches = |(_, enemy): &(f32, &IndexedActor)| {
            let awareness = meters.get(enemy.entity);
            awareness.is_ok_and(|meters| meters.of(player.id).is_some_and(Meter::is_watched))
        };
        let is_unwatched = !near.iter().any(watches);
        let nearest_enemy = nearest(near)
            .into_iter()
            .find(|(_, enemy)| sees(player, enemy, &sight))
            .map(|(gap, _)| gap);

        // Many games despawn the dead at once, so an enemy that is gone counts as fallen.
        let is_standing = |enemy: &IndexedActor| enemy.condition.is_standing();
        let fallen = before.close.iter().filter(|&&(near_to, enemy, _)| {
            near_to == player.id && !actors.get(enemy).is_some_and(is_standing)
        });
        let me = player.entity;
        let is_dealt = |wound: &&Hurt| wound.attacker == Some(me) && wound.target != me;
        let dealt = wounds.iter().filter(is_dealt);
        let mut killed: Vec<_> = dealt.clone().map(|wound| wound.target).collect();
        killed.retain(|&npc| !states.get(npc).is_ok_and(|(_, state)| state.is_standing()));
        killed.sort_unstable();
        killed.dedup();

        let state = states.get(me);
        let vitals = state.map_or(default(), |(vitals, _)| vitals.or_unhurt());
        let last = before.iter().find(|last| last.id == player.id);
        let lost = last.map_or(0.0, |last| {
            (last.vitals.share() - vitals.share()) * vitals.max
        });
        let taken = wounds.iter().filter(|wound| wound.target == me);
        let reported: f32 = taken.map(|wound| wound.amount).sum();
        players.all.push(PlayerSnapshot {
            id: player.id,
            position: layout.axes.position(player.at),
            speed: player.velocity.length(),
            vitals,
            condition: player.condition,
            // An empty sum is -0, and which of two zeros `max` returns depends on the platform.
            damage: lost.max(reported).max(0.0).abs(),
            close_kills: fallen.map(|(.., closeness)| closeness).sum(),
            nearest_enemy,
            is_unwatched,
            shots: shots.iter().filter(|shot| shot.shooter == me).count() as u32,
            hits: dealt.count() as u32,
            kills: killed.len() as u32,
        });
    }
}
