//! Gathering what spawning goes by, and passing on what comes of it.

use bevy::ecs::{query::QueryItem, system::SystemParam};
use bevy::prelude::*;

use super::{
    Catalogue, Lead, Reclaim, SpawnRequest, SpawnTicket, SpawnWaiting, Spawner, SpawningTuning,
    Telegraph, TelegraphCancelled, Tried, Wait, WaveEnded,
    cues::Script,
    situation::{Headcount, Holder, News, Player, Situation, Welcome},
};
use crate::actor::{
    Alliances, Census, Condition, Faction, Figure, MemberOf, Npc, PlayerView, Pose, Split, Threat,
};
use crate::director::ReinforcementsRequested;
use crate::knowledge::Tip;
use crate::pacing::{Challenge, EffectiveKnobs, Intensity, Pacing, Players, Rhythm, RunProgress};
use crate::perception::Subject;
use crate::sim::{Clock, Inbox, Live, RunSeed, StableId, StableIds, spread};
use crate::space::{Layout, Place, PlaceKind, Tags};

type Enemy<'a> = (&'a Threat, &'a Condition, &'a Faction, Has<SpawnTicket>);

#[derive(SystemParam)]
pub(super) struct Field<'w, 's> {
    players: Res<'w, Players>,
    screens: Query<'w, 's, (&'static PlayerView, &'static Figure, Option<&'static Lead>)>,
    enemies: Query<'w, 's, Enemy<'static>, With<Npc>>,
    holders: Query<
        'w,
        's,
        (
            &'static SpawnTicket,
            &'static StableId,
            &'static Condition,
            &'static Pose,
        ),
    >,
    places: Query<'w, 's, (Entity, &'static StableId, &'static Place, &'static Tags)>,
    names: Query<'w, 's, &'static StableId>,
    transforms: TransformHelper<'w, 's>,
    census: Res<'w, Census>,
    alliances: Res<'w, Alliances>,
    ids: Res<'w, StableIds>,
    layout: Res<'w, Layout>,
}

impl Field<'_, '_> {
    fn players(&self) -> Vec<Player> {
        let players = self.players.iter().filter_map(|&snapshot| {
            let (&view, figure, lead) = self.screens.get(self.ids.entity(snapshot.id)?).ok()?;
            Some(Player {
                snapshot,
                view,
                eye_height: figure.eye_height,
                lead: lead.map(|it| it.0),
            })
        });
        players.collect()
    }

    fn standing(&self) -> Headcount {
        let count = |heads: &mut Headcount, enemy: QueryItem<Enemy>| {
            let (threat, condition, &faction, is_ours) = enemy;
            if condition.is_standing()
                && (is_ours || self.alliances.is_enemy(faction, self.census.protagonists()))
            {
                heads.add(threat.class);
            }
        };
        let parts = spread::tally(&self.enemies, 4 * spread::SUMMED, count);
        parts.into_iter().fold(default(), Headcount::plus)
    }

    fn points(&self) -> Vec<(Vec3, Tags)> {
        let mut places: Vec<_> = self
            .places
            .iter()
            .filter(|it| it.2.kind == PlaceKind::SpawnPoint)
            .collect();
        places.sort_unstable_by_key(|it| *it.1);
        let points = places.into_iter().filter_map(|(entity, .., tags)| {
            let at = self.layout.axes.point(
                self.transforms
                    .compute_global_transform(entity)
                    .ok()?
                    .translation(),
            );
            at.is_usable()
                .then(|| (self.layout.axes.position(at), tags.clone()))
        });
        points.collect()
    }
}

#[derive(SystemParam)]
pub(super) struct Mouth<'w, 's> {
    telegraphs: MessageWriter<'w, Telegraph>,
    cancelled: MessageWriter<'w, TelegraphCancelled>,
    requests: MessageWriter<'w, SpawnRequest>,
    waiting: MessageWriter<'w, SpawnWaiting>,
    reclaims: MessageWriter<'w, Reclaim>,
    ended: MessageWriter<'w, WaveEnded>,
    tips: MessageWriter<'w, Tip>,
    tried: Option<ResMut<'w, Tried>>,
    commands: Commands<'w, 's>,
}

impl Mouth<'_, '_> {
    fn tell(&mut self, news: News, ids: &StableIds, blur: f32) {
        self.telegraphs.write_batch(news.telegraphs);
        self.cancelled.write_batch(news.cancelled);
        self.requests.write_batch(news.requests);
        self.waiting.write_batch(news.waiting);
        self.ended.write_batch(news.ended);
        if let Some(tried) = self.tried.as_mut().filter(|_| !news.tried.is_empty()) {
            **tried = news.tried;
        }
        let stragglers = news.reclaimed.into_iter().filter_map(|id| ids.entity(id));
        self.reclaims
            .write_batch(stragglers.map(|npc| Reclaim { npc }));
        for (npc, welcome) in news
            .welcomes
            .into_iter()
            .filter_map(|(id, it)| Some((ids.entity(id)?, it)))
        {
            match welcome {
                Welcome::Hint(player, at) => {
                    _ = self
                        .tips
                        .write(Tip::new(npc, Subject::Actor(player), at).within(blur))
                }
                Welcome::Squad(squad) => {
                    if let Some(squad) = ids.entity(squad) {
                        self.commands.entity(npc).try_insert(MemberOf(squad));
                    }
                }
            }
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Rules<'w> {
    pacing: Res<'w, Pacing>,
    intensity: Res<'w, Intensity>,
    progress: Res<'w, RunProgress>,
    knobs: Res<'w, EffectiveKnobs>,
    challenge: Res<'w, Challenge>,
    script: Res<'w, Script>,
    catalogue: Res<'w, Catalogue>,
    tuning: Res<'w, Live<SpawningTuning>>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
}

pub(super) fn spawn(
    (field, rules): (Field, Rules),
    (mut splits, mut calls): (Inbox<Split>, MessageReader<ReinforcementsRequested>),
    (mut spawner, mut rhythm): (ResMut<Spawner>, ResMut<Rhythm>),
    mut mouth: Mouth,
    mut holders: Local<Vec<Holder>>,
) {
    holders.clear();
    holders.extend(
        field
            .holders
            .iter()
            .map(|(&ticket, &id, condition, pose)| Holder {
                ticket,
                id,
                standing: condition.is_standing(),
                position: pose.position(&field.layout.axes),
            }),
    );
    holders.sort_unstable_by_key(|holder| (holder.ticket, holder.id));
    holders.dedup_by_key(|holder| holder.ticket);
    let now = Situation {
        players: &field.players(),
        holders: &holders,
        standing: field.standing(),
        points: &field.points(),
        pacing: *rules.pacing,
        intensity: rules.intensity.highest(),
        progress: rules.progress.get(),
        knobs: **rules.knobs,
        challenge: *rules.challenge,
        script: &rules.script,
        catalogue: &rules.catalogue,
        tuning: &rules.tuning,
        layout: &field.layout,
        clock: *rules.clock,
        seed: *rules.seed,
    };
    for split in splits.read() {
        spawner.split(&split, &now);
    }
    for call in calls.read() {
        if let Ok(&squad) = field.names.get(call.commander) {
            spawner.reinforce((squad, call.position), call.units, &now);
        }
    }
    let news = spawner.step(&now, &mut rhythm);
    if spawner.spent() == 0.0
        && news.waiting.iter().any(|it| it.why == Wait::InSight)
        && now.players.iter().any(|it| it.view == PlayerView::AllRound)
    {
        warn_once!(
            "nothing can spawn yet, because every place is in a player's sight; on open ground, give the player a `PlayerView` that says what the camera shows"
        );
    }
    mouth.tell(news, &field.ids, rules.tuning.hint_blur);
}
