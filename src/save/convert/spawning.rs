//! Save conversions for spawning: jobs, budgets and tickets.

use crate::actor::{Class, Threat};
use crate::save::schema::spawning;
use crate::sim::StableId;
use crate::spawning::{
    Action, Composition, Shape, SpawnPlan, SpawnSource, SpawnTicket, Spawner, Telegraph, Texture,
    Wait,
    context::ActivePlan,
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage, Tickets},
    share::Shares,
    spawner::{Budget, SpawnedNpc},
    weighted_picker::WeightedPicker,
};

unchanged!(Action, Composition, Shape, SpawnPlan, Texture);
unchanged!(Class, Threat, SpawnSource, Wait);

fields!(ActivePlan => spawning::SpawnScript { plan, keys, is_the_games_plan });
fields!(Spawner => spawning::Spawner {
    actions, triggers, refused, departed, turns, jobs, living, open, wave, tickets, kinds, shares,
    budget, next_batch, spent
});
fields!(SpawnJob => spawning::SpawnJob { terms, cue, mix, allowance, members, wait, retry, stale });
fields!(JobSettings => spawning::SpawnTerms { source, wave, shape, hint, overrides_lull, squad });
variants!(Allowance => spawning::Allowance { Cost(cost), Units(count) });
fields!(PendingSpawn => spawning::PendingSpawn { ticket, kind, threat, stage, spot, target, refusals, wounds });
variants!(SpawnStage => spawning::SpawnStage { Waiting, Telegraphed(telegraph), Asked(tick) });
fields!(Telegraph => spawning::Telegraph { ticket, kind, class, position, began, due });
fields!(SpawnedNpc => spawning::Spawned {
    kind, threat, source, wave, astray_since, reclaimed, wounds, hint, lost_since, gate_distance
});
fields!(Shares => spawning::Shares { kills, owed });
fields!(Budget => spawning::Budget { beat, texture, savings, spent, next, wait, textures, shapes });

newtype!(SpawnTicket => spawning::Ticket);
newtype!(Tickets => spawning::Ticket);
newtype!(WeightedPicker<String> => spawning::Owed<String>);
newtype!(WeightedPicker<StableId> => spawning::Owed<StableId>);
newtype!(WeightedPicker<u32> => spawning::Owed<u32>);
