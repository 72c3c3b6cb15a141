//! Starts the plan afresh when a run goes on to another level.

use bevy::prelude::*;

use crate::pacing::{Rhythm, rhythm::RhythmScript};
use crate::spawning::{
    Spawner, TelegraphCancelled, Wait, WaveFailed, When,
    context::{SpawnContext, SpawnOutput},
    job::{Allowance, SpawnStage},
    spawner::campaign::Campaign,
};

impl Spawner {
    pub(crate) fn follow_route(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &mut Rhythm,
        output: &mut SpawnOutput,
    ) {
        if self.campaign.route == ctx.flow.routes {
            return;
        }
        let campaign = Campaign {
            route: ctx.flow.routes,
            settled: ctx.flow.furthest(),
            ..default()
        };
        if std::mem::replace(&mut self.campaign, campaign).route != 0 {
            self.leave_level(ctx, rhythm, output);
        }
    }

    /// Drops what had yet to come on the last level, and lets the cues that go by place fire again.
    fn leave_level(&mut self, ctx: &SpawnContext, rhythm: &mut Rhythm, output: &mut SpawnOutput) {
        let cancelled = self.telegraphs().map(|telegraph| TelegraphCancelled {
            ticket: telegraph.ticket,
            why: Wait::NoRoom,
        });
        output.cancelled.extend(cancelled);
        for job in self
            .jobs
            .iter_mut()
            .filter(|job| job.terms.source.is_telegraphed())
        {
            job.members
                .retain(|member| matches!(member.stage, SpawnStage::Asked(_)));
            job.allowance = Allowance::NOTHING;
        }
        let open = std::mem::take(&mut self.open).into_iter();
        output
            .failed
            .extend(open.map(|(wave, (terms, _))| WaveFailed {
                wave,
                name: terms.name,
            }));
        if matches!(rhythm.script, RhythmScript::Holding(_)) {
            rhythm.hand_back();
        }
        for (cue, key) in ctx.plan().cues.iter().zip(&ctx.active_plan.keys) {
            if matches!(cue.when, When::Flow(_) | When::Enter(_)) {
                self.turns.remove(key);
            }
        }
        self.named_cues.clear();
        self.supplies.clear();
    }
}
