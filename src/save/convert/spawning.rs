//! Converting spawning.

use crate::actor::{Class, Threat};
use crate::save::schema;
use crate::sim::StableId;
use crate::spawning::{
    Action, Composition, Shape, SpawnPlan, SpawnSource, SpawnTicket, Spawner, Telegraph, Texture,
    Wait,
    budget::Purse,
    cues::Script,
    dice::Dice,
    job::{Allowance, Job, Member, Stage, Terms, Tickets},
    living::Living,
    share::Shares,
};

unchanged!(Action, Composition, Shape, SpawnPlan, Texture);
unchanged!(Class, Threat, SpawnSource, Wait);

fields!(Script => schema::SpawnScript { plan, keys, is_the_games_plan });
fields!(Spawner => schema::Spawner {
    actions, triggers, refused, departed, turns, jobs, living, open, wave, tickets, kinds, shares,
    purse as budget, next_batch, spent
});
fields!(Job => schema::SpawnJob { terms, cue, mix, allowance, members, wait, retry, stale });
fields!(Terms => schema::SpawnTerms { source, wave, shape, hint, overrides_lull, squad });
variants!(Allowance => schema::Allowance { Cost(cost), Units(count) });
fields!(Member => schema::PendingSpawn { ticket, kind, threat, stage, spot, target, refusals, wounds });
variants!(Stage => schema::SpawnStage { Waiting, Telegraphed(telegraph), Asked(tick) });
fields!(Telegraph => schema::Telegraph { ticket, kind, class, position, began, due });
fields!(Living => schema::Spawned {
    kind, threat, source, wave, astray_since, reclaimed, wounds, hint, lost_since, gate_distance
});
fields!(Shares => schema::Shares { kills, dice as owed });
fields!(Purse => schema::Budget { beat, texture, savings, spent, next, wait, textures, shapes });

newtype!(SpawnTicket => schema::Ticket);
newtype!(Tickets => schema::Ticket);
newtype!(Dice<String> => schema::Owed<String>);
newtype!(Dice<StableId> => schema::Owed<StableId>);
newtype!(Dice<u32> => schema::Owed<u32>);
