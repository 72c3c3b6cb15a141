//! Save conversions for spawning: jobs, budgets and tickets.

use crate::actor::{Class, Threat};
use crate::save::schema::spawning;
use crate::sim::StableId;
use crate::spawning::{
    Action, Composition, Direction, Directions, Favour, Shape, SpawnPlan, SpawnSource, SpawnTicket,
    Spawner, Telegraph, Texture, Wait,
    context::ActivePlan,
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage, Tickets},
    share::Shares,
    spawner::{Budget, NamedCue, SpawnedNpc},
    weighted_picker::WeightedPicker,
};

unchanged!(Action, Composition, Shape, SpawnPlan, Texture);
unchanged!(Direction, Directions, Favour);
unchanged!(Class, Threat, SpawnSource, Wait);

fields!(ActivePlan => spawning::SpawnScript { plan, keys, is_the_games_plan });
fields!(Spawner => spawning::Spawner {
    actions, triggers, refused, departed, turns, jobs, living, open, wave, tickets, kinds, shares,
    budget, next_batch, spent, directions, modifiers, named_cues, horde_surplus, horde_wait,
    campaign, supplies, needs
});
fields!(SpawnJob => spawning::SpawnJob { terms, cue, mix, allowance, members, wait, retry, stale });
fields!(JobSettings => spawning::SpawnTerms {
    source, wave, shape, hint, overrides_lull, squad, name, directions, favours
});
fields!(NamedCue => spawning::NamedCue { has_fired, waves });
variants!(Allowance => spawning::Allowance { Cost(cost), Units(count) });
fields!(PendingSpawn => spawning::PendingSpawn {
    ticket, kind, threat, stage, spot, target, refusals, wounds, modifiers, direction, unplaced_since
});
variants!(SpawnStage => spawning::SpawnStage { Waiting, Telegraphed(telegraph), Asked(tick) });
fields!(Telegraph => spawning::Telegraph { ticket, kind, class, position, began, due, wave_name });
fields!(SpawnedNpc => spawning::Spawned {
    kind, threat, source, wave, astray_since, reclaimed, wounds, hint, lost_since, gate_distance,
    modifiers, reclaimed_at
});
fields!(Shares => spawning::Shares { kills, owed });
fields!(Budget => spawning::Budget { beat, texture, savings, spent, next, wait, textures, shapes });

newtype!(SpawnTicket => spawning::Ticket);
newtype!(Tickets => spawning::Ticket);
newtype!(WeightedPicker<String> => spawning::Owed<String>);
newtype!(WeightedPicker<StableId> => spawning::Owed<StableId>);
newtype!(WeightedPicker<u32> => spawning::Owed<u32>);
newtype!(WeightedPicker<u64> => spawning::Owed<u64>);
