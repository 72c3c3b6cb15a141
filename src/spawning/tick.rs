//! The systems of spawning, which step the spawner and pass on what comes of it.

#[cfg(feature = "camera")]
mod camera;
mod gather;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{
    Reclaim, SpawnRequest, SpawnWaiting, Spawner, Telegraph, TelegraphCancelled, TriedPlaces,
    WaveEnded, WaveFailed,
    context::{Holder, SpawnContext, SpawnOutput, Welcome},
    job::SpawnJob,
};
use crate::actor::{MemberOf, Split};
use crate::director::ReinforcementsRequested;
use crate::knowledge::Tip;
use crate::pacing::Rhythm;
use crate::perception::Subject;
use crate::sim::{Clock, Inbox, StableId, StableIds};
use crate::space::{PlayerSight, SightAnswers, SightLines};
use gather::Field;

#[derive(SystemParam)]
pub(super) struct SpawnWriters<'w, 's> {
    telegraphs: MessageWriter<'w, Telegraph>,
    cancelled: MessageWriter<'w, TelegraphCancelled>,
    requests: MessageWriter<'w, SpawnRequest>,
    waiting: MessageWriter<'w, SpawnWaiting>,
    reclaims: MessageWriter<'w, Reclaim>,
    ended: MessageWriter<'w, WaveEnded>,
    failed: MessageWriter<'w, WaveFailed>,
    tips: MessageWriter<'w, Tip>,
    tried: Option<ResMut<'w, TriedPlaces>>,
    commands: Commands<'w, 's>,
}

impl SpawnWriters<'_, '_> {
    fn tell(&mut self, news: SpawnOutput, ids: &StableIds, blur: f32) {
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
pub(crate) fn ask_the_back_end(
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

pub(crate) fn spawn(
    (field, answers, names): (Field, Res<SightAnswers>, Query<&StableId>),
    (mut splits, mut calls): (Inbox<Split>, MessageReader<ReinforcementsRequested>),
    (mut spawner, mut rhythm): (ResMut<Spawner>, ResMut<Rhythm>),
    (mut mouth, ids): (SpawnWriters, Res<StableIds>),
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

impl Spawner {
    /// Whether the next step will try or check a place.
    pub(super) fn is_about_to_place(&self, clock: &Clock) -> bool {
        let is_tried = |job: &SpawnJob| {
            job.terms.source.is_fair()
                && job.is_waiting()
                && clock.reached(job.retry.max(self.next_batch))
        };
        self.jobs.iter().any(is_tried)
            || self
                .telegraphs()
                .any(|telegraph| clock.reached(telegraph.due))
    }

    /// Makes the tests of sight that the next step will, and changes nothing.
    pub(super) fn rehearse(&self, now: &SpawnContext, rhythm: &Rhythm) {
        self.look_for_stragglers(now);
        if self.is_about_to_place(&now.clock) {
            let mut copy = Self {
                jobs: self.jobs.clone(),
                kinds: self.kinds.clone(),
                shares: self.shares.clone(),
                tickets: self.tickets,
                next_batch: self.next_batch,
                ..default()
            };
            copy.bring_on(now, rhythm, &mut default());
        }
    }

    /// One tick. It depends on nothing but its arguments.
    pub(super) fn step(&mut self, now: &SpawnContext, rhythm: &mut Rhythm) -> SpawnOutput {
        let mut news = SpawnOutput::default();
        self.shares.keep_score(now);
        self.settle_requests(now, &mut news);
        self.follow_the_living(now, &mut news);
        self.hint_the_lost(now, rhythm, &mut news);
        self.follow_cues(now, rhythm);
        self.follow_rhythm(now, rhythm, &mut news);
        self.fail_waves(now, &mut news);
        self.bring_on(now, rhythm, &mut news);
        self.jobs.retain(|job| !job.is_done());
        self.end_waves(&mut news);
        news
    }
}
