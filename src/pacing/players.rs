//! The snapshot of each player that the rhythm, counter-tactics, difficulty and spawning step from.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::PacingTuning;
use crate::actor::{
    ActorIndex, ActorKind, Alliances, Condition, Fired, Hurt, IndexedActor, Vitals,
    status::awareness::{Awareness, Meter},
};
use crate::settings::Live;
use crate::sim::{Inbox, StableId, parallel};
use crate::space::{Layout, PlayerSight, SightAnswers, SightLines};

/// How many of the nearest enemies are tried for a sight line.
const MOST_TRIED: usize = 8;

/// One protagonist on one tick.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlayerSnapshot {
    /// Who it is.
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
    /// Metres to the nearest enemy that it has a clear line to.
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

#[derive(Resource, Reflect, Serialize, Deserialize, Default, Deref)]
#[reflect(Resource)]
pub(crate) struct Players {
    /// In the order of their ids.
    #[deref]
    all: Vec<PlayerSnapshot>,
    /// A player, an enemy and their closeness, as of the last tick.
    close: Vec<(StableId, StableId, f32)>,
}

#[derive(SystemParam)]
pub(super) struct Deeds<'w, 's> {
    wounds: Inbox<'w, Hurt, Players>,
    shots: Inbox<'w, Fired>,
    actors: Query<'w, 's, (&'static Vitals, &'static Condition)>,
    meters: Query<'w, 's, &'static Awareness>,
}

/// Each with its distance in metres.
fn enemies_near<'a>(
    player: &IndexedActor,
    (census, alliances): (&'a ActorIndex, &Alliances),
    tuning: &PacingTuning,
) -> Vec<(f32, &'a IndexedActor)> {
    let reach = tuning
        .intensity
        .kill_range
        .max(tuning.intensity.engaged_range)
        .max(tuning.counter_tactics.fight_range);
    let is_enemy = |actor: &IndexedActor| {
        actor.role == ActorKind::Npc
            && actor.condition.is_standing()
            && alliances.are_hostile(actor.faction, player.faction)
    };
    let near = parallel::map_chunks(
        census.all(),
        parallel::MIN_CHUNK_IF_CHEAP,
        |first, actors| {
            let mut near = Vec::new();
            for (place, actor) in (first..).zip(actors) {
                let gap = actor.at.distance(player.at);
                if gap < reach && is_enemy(actor) {
                    near.push((gap, place));
                }
            }
            near
        },
    );
    let near = near.into_iter().flatten();
    near.map(|(gap, place)| (gap, &census.all()[place]))
        .collect()
}

/// Those that are tried for a sight line, the nearest first.
fn nearest(mut near: Vec<(f32, &IndexedActor)>) -> Vec<(f32, &IndexedActor)> {
    let rank = |(gap, enemy): &(f32, &IndexedActor)| (gap.to_bits(), enemy.id);
    if near.len() > MOST_TRIED {
        near.select_nth_unstable_by_key(MOST_TRIED, rank);
        near.truncate(MOST_TRIED);
    }
    near.sort_unstable_by_key(rank);
    near
}

fn sees(player: &IndexedActor, enemy: &IndexedActor, sight: &PlayerSight) -> bool {
    sight.sees_any(
        player.entity,
        player.at.raised(player.seen_height),
        [enemy.at.raised(enemy.seen_height)],
    )
}

/// Gives a game's sight back end the lines that [`gather`] will test.
pub(crate) fn ask_the_back_end(
    (census, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    (tuning, answers): (Res<Live<PacingTuning>>, Res<SightAnswers>),
    mut lines: ResMut<SightLines>,
) {
    PlayerSight::new(&layout, &answers).ask(&mut lines, |sight| {
        for player in census.protagonists() {
            for (_, enemy) in nearest(enemies_near(player, (&census, &alliances), &tuning)) {
                sees(player, enemy, sight);
            }
        }
    });
}

pub(crate) fn gather(
    mut deeds: Deeds,
    (census, alliances, layout): (Res<ActorIndex>, Res<Alliances>, Res<Layout>),
    tuning: Res<Live<PacingTuning>>,
    answers: Res<SightAnswers>,
    mut players: ResMut<Players>,
) {
    let sight = PlayerSight::new(&layout, &answers);
    let (mut wounds, shots) = (deeds.wounds.read(), deeds.shots.read());
    wounds.retain(|it| it.amount.is_finite());
    let before = std::mem::take(&mut *players);
    let kill_range = tuning.intensity.kill_range;
    for player in census.protagonists() {
        let near = enemies_near(player, (&census, &alliances), &tuning);
        let close = near.iter().filter(|(gap, _)| *gap < kill_range);
        players
            .close
            .extend(close.map(|(gap, enemy)| (player.id, enemy.id, 1.0 - gap / kill_range)));
        let watches = |(_, enemy): &(f32, &IndexedActor)| {
            let meters = deeds.meters.get(enemy.entity).ok();
            meters
                .and_then(|all| all.of(player.id))
                .is_some_and(Meter::is_watched)
        };
        let is_unwatched = !near.iter().any(watches);
        let nearest_enemy = nearest(near)
            .into_iter()
            .find(|(_, enemy)| sees(player, enemy, &sight))
            .map(|(gap, _)| gap);

        // Many games despawn the dead at once, so whoever has gone has fallen too.
        let fallen = before.close.iter().filter(|(to, enemy, _)| {
            *to == player.id
                && census
                    .get(*enemy)
                    .is_none_or(|it| !it.condition.is_standing())
        });
        let dealt = wounds
            .iter()
            .filter(|it| it.attacker == Some(player.entity) && it.target != player.entity);
        let mut killed: Vec<_> = dealt.clone().map(|it| it.target).collect();
        killed.retain(|&victim| !deeds.actors.get(victim).is_ok_and(|it| it.1.is_standing()));
        killed.sort_unstable();
        killed.dedup();

        let vitals = deeds
            .actors
            .get(player.entity)
            .map_or(default(), |it| it.0.or_unhurt());
        let was = before.iter().find(|it| it.id == player.id);
        let lost = was.map_or(0.0, |was| {
            (was.vitals.share() - vitals.share()) * vitals.max
        });
        let told: f32 = wounds
            .iter()
            .filter(|it| it.target == player.entity)
            .map(|it| it.amount)
            .sum();
        players.all.push(PlayerSnapshot {
            id: player.id,
            position: layout.axes.position(player.at),
            speed: player.velocity.length(),
            vitals,
            condition: player.condition,
            damage: lost.max(told).max(0.0),
            close_kills: fallen.map(|(.., closeness)| closeness).sum(),
            nearest_enemy,
            is_unwatched,
            shots: shots
                .iter()
                .filter(|it| it.shooter == player.entity)
                .count() as u32,
            hits: dealt.count() as u32,
            kills: killed.len() as u32,
        });
    }
}
