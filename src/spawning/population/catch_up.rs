//! Catching up: what a fast team outruns of the rhythm comes as more wanderers, from ahead.

use super::{
    arrivals::is_held_by_rhythm,
    band::INTERVAL,
    wanderers::{MOST_PER_PASS, detour, is_emptied, place_on},
};
use crate::pacing::Rhythm;
use crate::space::FlowMap;
use crate::spawning::{
    SpawnSource, Spawner, Wanderers,
    context::{SpawnContext, SpawnOutput},
    job::JobSettings,
};

/// The most metres of the route that a team can be owed for, or be in credit by.
const MOST_OWED: f32 = 60.0;

/// The metres at the start of a route that earn nothing, since any team is fast before its first fight.
const HEAD_START: f32 = 20.0;

/// The longest detour from the team's way to the exit at which one appears, in metres: if it only waits, and if it
/// is told where the team is.
const BY_THE_WAY: f32 = 6.0;
const WITHIN_A_RUN: f32 = 30.0;

impl Spawner {
    /// They are on top of the deal, and only the cap limits them. In a lull they get no hint.
    pub(super) fn catch_up(
        &mut self,
        plan: &Wanderers,
        (map, band): (&FlowMap, &[(usize, f32)]),
        rhythm: &Rhythm,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        let (campaign, furthest) = (&mut self.campaign, ctx.flow.furthest());
        let settled = std::mem::replace(&mut campaign.settled, furthest);
        let gained = furthest.max(HEAD_START) - settled.max(HEAD_START) - plan.pace * INTERVAL;
        let rate = plan.catch_up * ctx.scale() * ctx.team_scale();
        campaign.owed = (campaign.owed + rate * gained)
            .min(rate * MOST_OWED)
            .max(-rate * MOST_OWED);
        let cost = ctx.types.mean_cost(&plan.mix);
        if campaign.owed < cost || plan.count.is_some() || ctx.plan().textures.is_empty() {
            return;
        }
        let mut terms = JobSettings::new(SpawnSource::Wanderer, Default::default());
        terms.hint = !is_held_by_rhythm(&terms, 0.0, rhythm, ctx);
        let longest = if terms.hint { WITHIN_A_RUN } else { BY_THE_WAY };
        let least_flow = furthest + ctx.tuning.placement.least_distance;
        let ahead = band.iter().filter_map(|&(index, walk)| {
            let patch = &map.patches[index];
            let detour = detour(patch, walk, ctx);
            let suits = map.flow(patch.distances) > least_flow
                && detour < longest
                && !ctx.flow.has_seen(patch)
                && !is_emptied(patch, rhythm, ctx);
            suits.then_some((patch, detour))
        });
        let mut ahead = Vec::from_iter(ahead);
        ahead.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        let room = self
            .room_for_filling(ctx)
            .min(MOST_PER_PASS)
            .min((self.campaign.owed / cost) as usize);
        let (mut members, mut next, mut random) = (Vec::new(), None, ctx.random("catch up"));
        for (patch, _) in ahead {
            if members.len() < room
                && let Some(mut member) = next
                    .take()
                    .or_else(|| self.draw(&plan.mix, ctx, &mut random))
            {
                if place_on(patch, (&mut member, &terms), ctx, &mut random) {
                    member.target = ctx
                        .nearest_standing_player(member.spot.0)
                        .map(|player| player.id);
                    self.campaign.owed -= cost;
                    members.push(member);
                } else {
                    next = Some(member);
                }
            }
        }
        self.request_now(terms, members, ctx, output);
    }
}
