//! Spawning: decides which enemies appear, when, where and how many.
//!
//! A [`SpawnPlan`] says what may come. The crate announces each NPC with a [`Telegraph`], and then
//! asks the game for it with a [`SpawnRequest`]:
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::{prelude::*, spawning::{Composition, Reclaim, SpawnRequest, Texture}};
//! fn answer(
//!     (mut requests, mut stragglers): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
//!     types: Res<NpcTypes>,
//!     mut commands: Commands,
//! ) {
//!     for npc in requests.read().filter_map(|request| types.bundle_for(request)) {
//!         commands.spawn(npc);
//!     }
//!     for straggler in stragglers.read() {
//!         commands.entity(straggler.npc).try_despawn();
//!     }
//! }
//!
//! let mix = Composition::new([("grunt", 5.0), ("runner", 2.0), ("tank", 0.5)]);
//! App::new()
//!     .add_plugins(DirectorPlugin::default())
//!     .insert_resource(SpawnPlan::default().with_texture(Texture::new(mix)))
//!     .add_systems(FixedUpdate, answer.after(DirectorSystems::All));
//! ```

pub(crate) mod context;
pub(crate) mod job;
mod messages;
mod placement;
mod plan;
pub(crate) mod population;
pub(crate) mod share;
pub(crate) mod spawner;
#[cfg(test)]
mod tests;
mod tick;
pub(crate) mod waves;
pub(crate) mod weighted_picker;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

pub use context::filter::{SpawnCandidate, SpawnFilter};
pub use messages::{
    EventStarted, Reclaim, Reward, SpawnRequest, SpawnSource, SpawnTicket, SpawnWaiting,
    SupplyChanged, Telegraph, TelegraphCancelled, Wait, WaveEnded, WaveFailed,
};
pub use placement::{PlacementTuning, ShapeTuning};
pub use plan::{
    Action, Ambushes, Composition, Cue, Direction, Directions, Favour, Horde, Placed, SetPiece,
    SetPieces, Shape, SpawnPlan, Supply, Texture, Wanderers, Wave, When,
};
pub use population::{band::BandTuning, stragglers::StragglerTuning};
pub use share::{CoOpTuning, Lead};
pub use spawner::{
    CueState, Spawner,
    campaign::{Slot, SlotState},
};
pub use waves::{
    budget::{BudgetTuning, ClassLimit},
    counters::{SpawnCounter, SpawnCounterTuning},
};

pub(crate) use context::{SpawnTable, SpawnTableEntry, TriedPlaces};

use crate::actor::{WaveNumber, pool::Requested};
use crate::settings::{Live, settings};
use crate::sim::state::copies::{Cloned, Column};
use crate::sim::{EvenDisabled, RequiredAppExt, StateAppExt, Step, StepAppExt};

settings! {
    /// Every number in spawning.
    pub struct SpawningTuning {
        /// The most enemies that may be standing, from every source and the game's own together.
        cap: u32 = 60, [0, 1_000_000];
        /// Seconds from a telegraph to the appearance.
        telegraph: f32 = 1.5, [0, 60, "s"];
        /// The most NPCs that are telegraphed together.
        batch: u32 = 12, [1, 10_000];
        /// The fewest seconds between two batches, so that no backlog comes as a burst.
        batch_gap: f32 = 1.5, [0, 600, "s"];
        /// Seconds after which a spawn that has to wait is tried again.
        retry: f32 = 0.4, [0.01, 60, "s"];
        /// Seconds that the game has to answer a request.
        answer_time: f32 = 2.0, [0.1, 600, "s"];
        /// How far off a new wave's hint may be, in metres.
        hint_blur: f32 = 4.0, [0, 1000, "m"];
        /// Seconds for which one that was given a hint may know of no enemy before it gets another.
        hint_again_after: f32 = 4.0, [0, 1e6, "s"];
        /// Scales how far supplies follow need. At 0 they are as for a team in middling need.
        follows_need: f32 = 1.0, [0, 1, "×"];
        /// What the rhythm may spend, and the limit of each class.
        budget: BudgetTuning = default();
        /// Where is fair, and the shapes of waves.
        placement: PlacementTuning = default();
        /// Who is reclaimed.
        stragglers: StragglerTuning = default();
        /// Where the standing population is real.
        band: BandTuning = default();
        /// What the rhythm sends against each strategy.
        counters: SpawnCounterTuning = default();
        /// How several players share the enemies.
        co_op: CoOpTuning = default();
    }
}

/// Pooled NPCs lose their tickets too, because the next run reuses the numbers.
fn remove_tickets(world: &mut World) {
    let mut holders = world.query_filtered::<Entity, (With<SpawnTicket>, EvenDisabled)>();
    for npc in Vec::from_iter(holders.iter(world)) {
        world
            .entity_mut(npc)
            .remove::<(SpawnTicket, Requested)>()
            .insert(WaveNumber::default());
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::replace_on_load::<SpawnPlan>(app);
    crate::sim::register_set::<SpawnTicket>(app);
    app.init_resource::<Live<SpawningTuning>>()
        .keep_resource::<SpawnPlan>()
        .init_resource::<SpawnTable>()
        .add_plugins((
            waves::cues::plugin,
            context::holders::plugin,
            population::rewards::plugin,
        ))
        .add_output_message::<EventStarted>()
        .add_output_message::<SupplyChanged>()
        .add_output_message::<Telegraph>()
        .add_output_message::<TelegraphCancelled>()
        .add_output_message::<SpawnRequest>()
        .add_output_message::<SpawnWaiting>()
        .add_output_message::<Reclaim>()
        .add_output_message::<WaveEnded>()
        .add_output_message::<WaveFailed>()
        .add_step(
            Step::AskForSpawning,
            tick::request_sight_lines.run_if(tick::needs_sight),
        )
        .register_type::<(SpawnPlan, SpawnTicket, Lead)>()
        .register_saved_resource::<Spawner>()
        .add_observer(|despawn: On<Despawn, SpawnTicket>, world: DeferredWorld| {
            population::tracking::note_departure(world, despawn.entity);
        })
        .register_state::<SpawnTicket>(remove_tickets, Column::<Cloned<SpawnTicket>>::tracked())
        .add_step(
            Step::Spawn,
            (
                waves::cues::activate_plan,
                context::holders::update_index,
                tick::spawn,
                population::stragglers::mark_reclaimed,
                population::rewards::announce,
            ),
        );
}
