//! Records of budgets, waves and telegraphs.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::Vec3;

use super::campaign::{Campaign, SupplySpot};
use crate::actor::{Class, Threat, WaveNumber};
use crate::sim::{StableId, Tick};
use crate::spawning::{
    Action, Composition, Direction, Directions, Favour, Shape, SpawnPlan, SpawnSource, Texture,
    Wait,
};

/// The number of a `SpawnTicket`.
pub type Ticket = u64;
/// The deficit counter of each option of a weighted picker.
pub type Owed<K> = BTreeMap<K, f32>;

records! {
    /// The plan in force, saved so that cues that have fired can be matched to those of the game's next plan.
    pub struct SpawnScript {
        /// The plan.
        pub plan: SpawnPlan,
        /// A key for each of its cues.
        pub keys: Vec<u64>,
        /// Whether this was the game's current plan. If not, the game had just replaced it.
        pub is_the_games_plan: bool,
    }

    /// The spawner's state.
    pub struct Spawner {
        /// What the game has asked for since the last tick.
        pub actions: Vec<Action>,
        /// The triggers that have been pulled since then.
        pub triggers: Vec<String>,
        /// The requests that the game has refused since then.
        pub refused: BTreeSet<Ticket>,
        /// The requests whose NPC was spawned and removed again since then.
        #[serde(default)]
        pub departed: BTreeSet<Ticket>,
        /// How often each cue has fired, by its key.
        pub turns: BTreeMap<u64, u64>,
        /// NPCs that are yet to appear, oldest first.
        pub jobs: Vec<SpawnJob>,
        /// Spawned NPCs that are still standing.
        pub living: BTreeMap<Ticket, Spawned>,
        /// The waves that have not ended, each with the trigger to fire when it ends.
        pub open: BTreeMap<WaveNumber, (SpawnTerms, Option<String>)>,
        /// The latest wave.
        pub wave: WaveNumber,
        /// The latest ticket.
        pub tickets: Ticket,
        /// The weighted picker of NPC types.
        pub kinds: Owed<String>,
        /// How players share the enemies.
        pub shares: Shares,
        /// What the rhythm may spend.
        pub budget: Budget,
        /// When the next batch may be telegraphed.
        pub next_batch: Tick,
        /// The total cost of the run's spawns.
        pub spent: f64,
        /// The weighted picker of directions, by a hash of the shares and the direction.
        #[serde(default)]
        pub directions: Owed<u64>,
        /// The weighted picker of elite modifiers.
        #[serde(default)]
        pub modifiers: Owed<String>,
        /// The cues that have a name.
        #[serde(default)]
        pub named_cues: BTreeMap<String, NamedCue>,
        /// How many more of the horde there are than its curve asks for.
        #[serde(default)]
        pub horde_surplus: u32,
        /// Why the horde is short of its curve.
        #[serde(default)]
        pub horde_wait: Option<Wait>,
        /// What is dealt along the route.
        #[serde(default)]
        pub campaign: Campaign,
        /// Each supply spot that has been stocked or seen.
        #[serde(default)]
        pub supplies: BTreeMap<StableId, SupplySpot>,
        /// The needs that the game has set, by item.
        #[serde(default)]
        pub needs: BTreeMap<String, f32>,
    }

    /// The cues of one name.
    pub struct NamedCue {
        /// Whether any has fired.
        pub has_fired: bool,
        /// Their waves that may still be open.
        pub waves: Vec<WaveNumber>,
    }

    /// NPCs that were asked for together.
    pub struct SpawnJob {
        /// What they have in common.
        pub terms: SpawnTerms,
        /// The key of the cue that asked.
        pub cue: Option<u64>,
        /// The NPC types that further members are picked from.
        pub mix: Composition,
        /// The cost or number of members still to be picked.
        pub allowance: Allowance,
        /// The members picked so far.
        pub members: Vec<PendingSpawn>,
        /// Why it is waiting.
        pub wait: Option<Wait>,
        /// When it is tried again.
        pub retry: Tick,
        /// For a rhythm job, when members that still cannot spawn are dropped.
        pub stale: Tick,
    }

    /// What the NPCs of a job have in common.
    pub struct SpawnTerms {
        /// What asked for them.
        pub source: SpawnSource,
        /// Their wave.
        pub wave: WaveNumber,
        /// Where they appear.
        pub shape: Shape,
        /// Whether they are told where their player is.
        pub hint: bool,
        /// Whether they come in a lull.
        pub overrides_lull: bool,
        /// The Commander that they join, and the middle of its turf.
        pub squad: Option<(StableId, Vec3)>,
        /// The name of their wave or texture.
        #[serde(default)]
        pub name: Option<String>,
        /// Where they come from.
        #[serde(default)]
        pub directions: Directions,
        /// Which players they go for.
        #[serde(default)]
        pub favours: Favour,
    }

    /// A job's remaining budget for new members.
    pub enum Allowance {
        /// A total threat cost.
        Cost(f32),
        /// A number of NPCs.
        Units(u32),
    }

    /// An NPC whose type has been picked, and that has yet to appear.
    pub struct PendingSpawn {
        /// Its ticket.
        pub ticket: Ticket,
        /// Its type.
        pub kind: String,
        /// Its cost and class.
        pub threat: Threat,
        /// How far it has got.
        pub stage: SpawnStage,
        /// Where it is to appear, and the position that it faces.
        pub spot: (Vec3, Vec3),
        /// The player that it is for.
        pub target: Option<StableId>,
        /// How many times the game has refused or ignored the request.
        pub refusals: u32,
        /// Its elite modifiers.
        #[serde(default)]
        pub modifiers: Vec<String>,
        /// The direction that it was given.
        #[serde(default)]
        pub direction: Option<Direction>,
        /// When it first found no fair place.
        #[serde(default)]
        pub unplaced_since: Option<Tick>,
        /// The fraction of health that it is missing when it spawns.
        #[serde(default)]
        pub wounds: f32,
    }

    /// How far a spawn has got.
    pub enum SpawnStage {
        /// It has no place yet.
        Waiting,
        /// It has been announced.
        Telegraphed(Telegraph),
        /// The game was asked for it at this time.
        Asked(Tick),
    }

    /// A telegraph that is showing.
    pub struct Telegraph {
        /// Its ticket.
        pub ticket: Ticket,
        /// The NPC's type.
        pub kind: String,
        /// Its class.
        pub class: Class,
        /// Where.
        pub position: Vec3,
        /// When it began.
        pub began: Tick,
        /// When the NPC is to appear.
        pub due: Tick,
        /// The name of its wave or texture.
        #[serde(default)]
        pub wave_name: Option<String>,
    }

    /// A spawned NPC that is standing.
    pub struct Spawned {
        /// Its type.
        pub kind: String,
        /// Its cost and class.
        pub threat: Threat,
        /// What asked for it.
        pub source: SpawnSource,
        /// Its wave.
        pub wave: WaveNumber,
        /// Since when it has been a straggler.
        pub astray_since: Option<Tick>,
        /// Whether the game has been asked to take it away.
        pub reclaimed: bool,
        /// The fraction of health that it was missing when it was reclaimed.
        #[serde(default)]
        pub wounds: f32,
        /// Whether it was given a hint.
        #[serde(default)]
        pub hint: bool,
        /// Since when it has known of no enemy.
        #[serde(default)]
        pub lost_since: Option<Tick>,
        /// How far from its player it appeared, in metres, if that was in a horde or at one of the designer's points.
        #[serde(default)]
        pub gate_distance: f32,
        /// Its elite modifiers.
        #[serde(default)]
        pub modifiers: Vec<String>,
        /// Where it was when it was reclaimed.
        #[serde(default)]
        pub reclaimed_at: Option<Vec3>,
    }

    /// How several players share the enemies.
    pub struct Shares {
        /// Each player's kills.
        pub kills: BTreeMap<StableId, u32>,
        /// The weighted picker of who the next enemy is for.
        pub owed: Owed<StableId>,
    }

    /// The rhythm's budget in one beat.
    pub struct Budget {
        /// The beat.
        pub beat: Option<u32>,
        /// The encounter template that was picked for it, and its wave.
        pub texture: Option<(Texture, WaveNumber)>,
        /// What is saved up.
        pub savings: f32,
        /// What the beat has cost.
        pub spent: f32,
        /// When the next batch may be rolled.
        pub next: Tick,
        /// Why the rhythm is not picking new NPCs.
        #[serde(default)]
        pub wait: Option<Wait>,
        /// The weighted picker of encounter templates, by index.
        pub textures: Owed<u32>,
        /// The weighted picker of shapes, by index.
        pub shapes: Owed<u32>,
    }
}
