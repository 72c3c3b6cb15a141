//! The systems of spawning, which step the spawner and pass on what comes of it.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{
    Reclaim, SpawnRequest, SpawnWaiting, Spawner, Telegraph, TelegraphCancelled, Tried, WaveEnded,
    WaveFailed,
    field::Field,
    situation::{Holder, News, Welcome},
};
use crate::actor::{MemberOf, Split};
use crate::director::ReinforcementsRequested;
use crate::knowledge::Tip;
use crate::pacing::Rhythm;
use crate::perception::Subject;
use crate::sim::{Inbox, StableId, StableIds};
use crate::space::{PlayerSight, SightAnswers, SightLines};

#[derive(SystemParam)]
pub(super) struct Mouth<'w, 's> {
    telegraphs: MessageWriter<'w, Telegraph>,
    cancelled: MessageWriter<'w, TelegraphCancelled>,
    requests: MessageWriter<'w, SpawnRequest>,
    waiting: MessageWriter<'w, SpawnWaiting>,
    reclaims: MessageWriter<'w, Reclaim>,
    ended: MessageWriter<'w, WaveEnded>,
    failed: MessageWriter<'w, WaveFailed>,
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
        self.failed.write_batch(news.failed);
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

/// Gives a game's sight back end the lines that [`spawn`] will test.
pub(super) fn ask_the_back_end(
    field: Field,
    (spawner, rhythm, answers): (Res<Spawner>, Res<Rhythm>, Res<SightAnswers>),
    mut lines: ResMut<SightLines>,
    mut holders: Local<Vec<Holder>>,
) {
    if !(spawner.jobs.is_empty() && spawner.living.is_empty()) {
        PlayerSight::new(&field.layout, &answers).ask(&mut lines, |sight| {
            field.with_situation(sight, &mut holders, |now| spawner.rehearse(now, &rhythm));
        });
    }
}

pub(super) fn spawn(
    (field, answers, names): (Field, Res<SightAnswers>, Query<&StableId>),
    (mut splits, mut calls): (Inbox<Split>, MessageReader<ReinforcementsRequested>),
    (mut spawner, mut rhythm): (ResMut<Spawner>, ResMut<Rhythm>),
    (mut mouth, ids): (Mouth, Res<StableIds>),
    mut holders: Local<Vec<Holder>>,
) {
    let sight = PlayerSight::new(&field.layout, &answers);
    field.with_situation(&sight, &mut holders, |now| {
        for split in splits.read() {
            spawner.split(&split, now);
        }
        for call in calls.read() {
            if let Ok(&squad) = names.get(call.commander) {
                spawner.reinforce((squad, call.position), call.units, now);
            }
        }
        mouth.tell(spawner.step(now, &mut rhythm), &ids, now.tuning.hint_blur);
    });
}
