//! Elites: a budget that plain enemies would take past the cap buys modifiers instead.

use crate::sim::RandomStream;
use crate::spawning::{
    Composition, Spawner,
    context::{Headcount, SpawnContext},
    job::{Allowance, PendingSpawn},
};

/// How many plain enemies of a mix a budget would buy for each that fits under the cap.
pub(crate) fn crowding(
    budget: Allowance,
    mix: &Composition,
    expected: &Headcount,
    ctx: &SpawnContext,
) -> f32 {
    let room = ctx.tuning.cap.saturating_sub(expected.total()).max(1);
    match budget {
        Allowance::Cost(cost) => cost / ctx.types.mean_cost(mix) / room as f32,
        Allowance::Units(_) => 0.0,
    }
}

impl Spawner {
    /// Gives a member modifiers until it is worth `crowding` plain ones, and takes what they cost from the allowance.
    pub(crate) fn promote(
        &mut self,
        member: &mut PendingSpawn,
        crowding: f32,
        allowance: &mut Allowance,
        ctx: &SpawnContext,
        random: &mut RandomStream,
    ) {
        while member.modifiers.len() < ctx.tuning.budget.most_modifiers as usize
            && ctx.types.cost_factor(&member.modifiers) < crowding - 1e-3
        {
            let extra =
                |name: &String| Some(member.threat.cost * (ctx.types.modifiers.get(name)? - 1.0));
            let options = ctx.plan().elites.0.iter().filter(|(name, _)| {
                !member.modifiers.contains(name)
                    && extra(name).and_then(|cost| allowance.less(cost)).is_some()
            });
            let options = Vec::from_iter(options.map(|(name, &weight)| (name.clone(), weight)));
            let Some(name) = self.modifiers.roll(&options, random) else {
                return;
            };
            let extra = extra(&name).unwrap_or(0.0);
            *allowance = allowance.less(extra).unwrap_or(Allowance::NOTHING);
            member.threat.cost += extra;
            member.modifiers.push(name);
        }
    }
}
