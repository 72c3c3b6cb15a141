//! Wanderers: dealt over the level as counts, made real in the band, and put back when they are left behind.
//!
//! The deal is a function of a patch's place in the flow map, so ground that the band has not reached costs nothing.

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::pacing::{Pacing, Rhythm};
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::{FlowMap, Patch};
use crate::spawning::{
    SpawnSource, Spawner, Wanderers,
    context::{SpawnContext, SpawnOutput},
    job::{JobSettings, PendingSpawn},
    placement::fairness::{check_fairness, is_vacant},
    spawner::campaign::Campaign,
};

/// About how many metres of the route lie between two crowded stretches.
const WAVELENGTH: f32 = 70.0;

/// The most wanderers that one pass makes real, and the most patches whose wanderers it moves.
pub(super) const MOST_PER_PASS: usize = 32;

/// How many places of a patch one pass tries.
const SPOTS_TRIED: usize = 2;

/// How a plan's wanderers are spread over a map.
#[derive(Clone, Copy)]
pub(crate) struct Deal {
    pub total: u32,
    area: f64,
    waves: f64,
    clumping: f64,
    phase: f64,
    offset: f64,
}

impl Deal {
    /// `scale` multiplies the number, and `route` tells the deals of one run apart.
    pub fn new(plan: &Wanderers, scale: f32, map: &FlowMap, (seed, route): (RunSeed, u32)) -> Self {
        let (area, mut random) = (
            f64::from(map.area()),
            seed.stream(default(), "deal", Tick(route.into())),
        );
        let total = plan
            .count
            .map_or(f64::from(plan.density) * area / 100.0, f64::from);
        Self {
            total: (total * f64::from(scale)).round() as u32,
            area,
            waves: (map.length / WAVELENGTH).round().max(1.0).into(),
            clumping: plan.clumping.into(),
            phase: random.unit().into(),
            offset: random.unit().into(),
        }
    }

    /// Systematic sampling: how many are on the first `cells` square metres, in the order of flow.
    fn before(&self, cells: u32) -> u32 {
        // Its slope goes from 1 - clumping to 1 + clumping / 2 and back in each whole step.
        let warped =
            |x: f64| x - self.clumping * x.fract() * (1.0 - x.fract()) * (1.0 - 2.0 * x.fract());
        let covered = f64::from(cells) / self.area * self.waves;
        let share = (warped(self.phase + covered) - warped(self.phase)) / self.waves;
        (share * f64::from(self.total) + self.offset) as u32
    }

    pub fn of(&self, patch: &Patch) -> u32 {
        self.before(patch.cells_before + patch.area())
            .saturating_sub(self.before(patch.cells_before))
    }
}

impl Campaign {
    /// A patch's dormant wanderers.
    #[cfg(feature = "gizmos")]
    pub fn count(&self, patch: &Patch, deal: &Deal) -> u32 {
        let (keys, overlaps) = patch.overlapping();
        let known = self.counts.range(keys).find(|(key, _)| overlaps(key));
        known.map_or_else(|| deal.of(patch), |(_, &count)| count)
    }

    /// A patch's dormant wanderers, which from now on no longer follow the deal.
    fn count_mut(&mut self, patch: &Patch, deal: &Deal) -> &mut u32 {
        let (keys, overlaps) = patch.overlapping();
        let known = self.counts.range(keys).map(|(&key, _)| key).find(overlaps);
        self.counts
            .entry(known.unwrap_or(patch.key()))
            .or_insert_with(|| deal.of(patch))
    }

    fn add(&mut self, patch: &Patch, deal: &Deal) {
        let count = self.count_mut(patch, deal);
        *count = count.saturating_add(1);
        self.drawn = self.drawn.saturating_sub(1);
    }

    /// Moves the wanderers of a patch that has been seen to the nearest that have not. Those that find no room stay
    /// dormant for good.
    fn displace(&mut self, from: usize, (map, deal): (&FlowMap, &Deal), ctx: &SpawnContext) {
        let mut left = std::mem::take(self.count_mut(&map.patches[from], deal));
        let mut near = map.walk_from([from], ctx.tuning.band.displacement);
        while left > 0
            && let Some((index, _)) = near.next()
        {
            let patch = &map.patches[index];
            if !ctx.flow.has_seen(patch) {
                let most = deal
                    .of(patch)
                    .saturating_mul(2)
                    .saturating_add(patch.area().div_ceil(8));
                let count = self.count_mut(patch, deal);
                let moved = most.saturating_sub(*count).min(left);
                (*count, left) = (*count + moved, left - moved);
            }
        }
    }
}

/// Whether a lull keeps wanderers off a patch. It is the same patches in every lull.
pub(super) fn is_emptied(patch: &Patch, rhythm: &Rhythm, ctx: &SpawnContext) -> bool {
    let is_thinned = |plan: &Wanderers| {
        let hash = xxh3_64_with_seed(&patch.cells_before.to_le_bytes(), ctx.seed.get());
        f32::from(hash as u16) / 65_536.0 >= plan.in_lulls
    };
    ctx.pacing == Pacing::On
        && rhythm.phase().is_quiet()
        && ctx.plan().wanderers.as_ref().is_some_and(is_thinned)
}

fn deal_of(plan: &Wanderers, map: &FlowMap, ctx: &SpawnContext) -> Deal {
    Deal::new(plan, ctx.scale(), map, (ctx.seed, ctx.flow.routes))
}

/// How many metres longer the leader's way to the exit would be through a patch that is `walk` metres from the team.
pub(super) fn detour(patch: &Patch, walk: f32, ctx: &SpawnContext) -> f32 {
    let direct = ctx
        .flow
        .leader()
        .map_or(0.0, |leader| leader.distances.to_exit);
    walk + patch.distances.to_exit - direct
}

/// Gives a wanderer a fair and vacant place on a patch, and says whether there was one.
pub(super) fn place_on(
    patch: &Patch,
    (member, terms): (&mut PendingSpawn, &JobSettings),
    ctx: &SpawnContext,
    random: &mut RandomStream,
) -> bool {
    let radius = ctx.npc_type(&member.kind).figure.radius;
    let is_fair =
        |&at: &Vec3| check_fairness(at, member, terms, ctx).is_ok() && is_vacant(at, radius, ctx);
    let turn = (random.unit() * 16.0) as usize;
    let found = patch
        .some_spots(turn, SPOTS_TRIED, radius, ctx.layout)
        .find(is_fair);
    if let Some(at) = found {
        member.spot = (at, at + ctx.layout.axes.vector(random.direction()));
    }
    found.is_some()
}

impl Spawner {
    /// Makes at most one wanderer of each patch real, so that a limit thins the band evenly. Those that the team is
    /// likeliest to meet come first.
    pub(super) fn realise_wanderers(
        &mut self,
        plan: &Wanderers,
        (map, band): (&FlowMap, &[(usize, f32)]),
        rhythm: &Rhythm,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        let (deal, mut random) = (deal_of(plan, map, ctx), ctx.random("wanderers"));
        self.campaign.dealt = deal.total;
        let room = (plan.most as usize).saturating_sub(self.present(SpawnSource::Wanderer));
        let room = room.min(MOST_PER_PASS).min(self.room_for_filling(ctx));
        let terms = JobSettings::new(SpawnSource::Wanderer, default());
        let (mut members, mut next, mut displaced) = (Vec::new(), None::<PendingSpawn>, 0);
        let mut band = Vec::from_iter(
            band.iter()
                .map(|&(index, walk)| (index, walk + detour(&map.patches[index], walk, ctx))),
        );
        band.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        for (index, _) in band {
            let patch = &map.patches[index];
            if *self.campaign.count_mut(patch, &deal) == 0 {
                continue;
            }
            if is_emptied(patch, rhythm, ctx) {
                // What a team walks through in a lull does not pile up ahead of it.
                if ctx.flow.has_seen(patch) {
                    *self.campaign.count_mut(patch, &deal) = 0;
                }
            } else if ctx.flow.has_seen(patch) {
                if displaced < MOST_PER_PASS {
                    displaced += 1;
                    self.campaign.displace(index, (map, &deal), ctx);
                }
            } else if members.len() < room
                && let Some(mut member) = next
                    .take()
                    .or_else(|| self.draw(&plan.mix, ctx, &mut random))
            {
                if !place_on(patch, (&mut member, &terms), ctx, &mut random) {
                    next = Some(member);
                    continue;
                }
                *self.campaign.count_mut(patch, &deal) -= 1;
                self.campaign.drawn = self.campaign.drawn.saturating_add(1);
                members.push(member);
            }
        }
        self.request_now(terms, members, ctx, output);
    }

    /// Puts a wanderer that was reclaimed or refused back as a count, where it was.
    pub(super) fn return_wanderer(&mut self, at: Vec3, ctx: &SpawnContext) {
        if let Some((plan, map)) = ctx.plan().wanderers.as_ref().zip(ctx.flow.map())
            && let Some((_, patch)) = ctx.flow.patch_at(at)
        {
            self.campaign.add(patch, &deal_of(plan, map, ctx));
        }
    }
}
