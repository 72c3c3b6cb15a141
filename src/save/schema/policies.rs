//! Records of Commanders, Directors and their heuristics.
//!
//! A game's policy may keep a heuristic inside its own bytes, where no migration reaches. So
//! [`HeuristicCommander`] and [`HeuristicDirector`] must go on reading every form that they have had.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::Vec3;
use serde_bytes::ByteBuf;

use super::OrderId;
use crate::actor::Reason;
use crate::commander::{Assignment, Role, Tactic};
use crate::sim::{StableId, Tick};

records! {
    /// A Commander or a Director.
    pub struct WithPolicy<T> {
        /// The crate's own state.
        pub state: T,
        /// The bytes that a game's own policy returned from `save`.
        pub policy: Option<ByteBuf>,
    }

    /// A Commander.
    pub struct Commander {
        /// The built-in policy.
        pub heuristic: HeuristicCommander,
        /// When it last decided.
        pub decided: Option<Tick>,
        /// When it asked to decide again.
        pub again: Option<Tick>,
        /// The middle of its turf, where the game gave none.
        pub middle: Option<Vec3>,
    }

    /// What the built-in Commander remembers.
    pub struct HeuristicCommander {
        /// Each member's role.
        pub roles: BTreeMap<StableId, Role>,
        /// What the members that are not on an objective are doing.
        pub business: Activity,
        /// What the members on an objective are doing.
        pub errand: Option<Errand>,
        /// The fallen NPCs that a member has tried to wake.
        pub rescues: BTreeSet<StableId>,
        /// The smart objects that a member could not use, and when.
        #[serde(default)]
        pub unusable: BTreeMap<StableId, Tick>,
        /// What its free patrols remember.
        #[serde(default)]
        pub patrols: super::stealth::FreePatrols,
        /// Its radio check.
        #[serde(default)]
        pub radio_check: super::stealth::RadioCheck,
        /// Contacts up to this time have been acted on.
        pub handled: Tick,
        /// It keeps its squad suspicious until this time.
        pub wary_until: Tick,
    }

    /// What a squad does with no objective.
    pub enum Activity {
        /// Posts and patrols.
        Routine,
        /// A fight.
        Fight(Fight),
        /// A search.
        Search(Search),
    }

    /// A fight that is under way.
    pub struct Fight {
        /// The enemy.
        pub target: StableId,
        /// Its position and velocity when it was last sensed, and when that was.
        pub trail: (Vec3, Vec3, Tick),
        /// The tactic.
        pub tactic: Tactic,
        /// When that began.
        pub since: Tick,
        /// When each tactic last ended.
        pub tried: BTreeMap<Tactic, Tick>,
        /// The sum of the members' shares of health at the start.
        pub strength: f32,
        /// Where the enemy was when positions were chosen.
        pub planned_for: Vec3,
        /// Who has been given a position.
        pub placed: BTreeSet<StableId>,
        /// The members that have already been sent to flank.
        pub flanked: BTreeSet<StableId>,
        /// When the scout got to the enemy.
        pub taunted: Option<Tick>,
        /// The position that another policy guided the fight to.
        #[serde(default)]
        pub place: Option<Vec3>,
        /// The members that another policy has given parts of their own.
        #[serde(default)]
        pub assigned: BTreeMap<StableId, Assignment>,
    }

    /// A search that is under way.
    pub struct Search {
        /// Where the enemy may be.
        pub belief: Belief,
        /// When it is given up.
        pub ends: Tick,
        /// Why it began.
        pub cause: Reason,
        /// For each member, the 4 m square and storey that it was sent to, and the probability there at the time.
        pub sent: BTreeMap<StableId, ([i32; 3], f32)>,
    }

    /// An occupancy map. Its cells are numbered as `TerrainGrid` numbers those around its middle.
    pub struct Belief {
        /// Where the enemy set out from.
        pub middle: Vec3,
        /// The longest path distance that is considered, in metres.
        pub radius: f32,
        /// When it set out.
        pub began: Tick,
        /// In metres per second.
        pub speed: f32,
        /// When the probabilities were last updated.
        pub updated: Tick,
        /// The cells that the enemy cannot have reached yet, each with its path distance and probability.
        pub ahead: Vec<(u32, f32, f32)>,
        /// The probability that the enemy is in each cell.
        pub chances: Vec<f32>,
    }

    /// How far a squad has got with its objective.
    pub struct Errand {
        /// The objective.
        pub id: OrderId,
        /// Who was sent.
        pub party: BTreeSet<StableId>,
        /// The member that leads the party.
        pub leader: Option<StableId>,
        /// When they got there, or last had something to do there.
        pub arrived: Option<Tick>,
        /// The search of a Sweep.
        pub sweep: Option<Search>,
    }

    /// A squad's last plan, as it is shown.
    pub struct SquadStatus {
        /// What it is doing.
        pub tactic: Tactic,
        /// Each member's role.
        pub roles: BTreeMap<StableId, Role>,
        /// In a search, the centre of each cell with its probability.
        pub belief: Vec<(Vec3, f32)>,
    }

    /// Cooldowns on barks.
    pub struct BarkCooldowns {
        /// Until when each NPC says nothing.
        pub npcs: BTreeMap<StableId, Tick>,
        /// Until when each squad does not repeat each line.
        pub lines: BTreeMap<(Option<StableId>, Reason), Tick>,
    }

    /// A Director.
    pub struct Director {
        /// The built-in policy.
        pub heuristic: HeuristicDirector,
        /// When it is to decide again, once it has decided at all.
        pub again: Option<Tick>,
        /// The roster of each of its squads, by the Commander.
        pub rosters: BTreeMap<StableId, SquadRoster>,
    }

    /// What the built-in Director remembers.
    pub struct HeuristicDirector {
        /// Where the fight is.
        pub fight: Option<Vec3>,
        /// Tips and gunfire up to this time have been investigated.
        pub looked_into: Tick,
        /// When it may next ask for reinforcements.
        pub next_request: Tick,
    }

    /// A squad as its Director last knew it.
    pub struct SquadRoster {
        /// Its members, including losses that nobody has reported.
        pub units: Vec<Unit>,
        /// The largest size that the squad has had.
        pub full_strength: u32,
    }

    /// An NPC as a Director last knew it.
    pub struct Unit {
        /// Who.
        pub id: StableId,
        /// Where it was.
        pub position: Vec3,
        /// Where it was going.
        pub bound_for: Vec3,
        /// Whether it could be sent anywhere.
        pub can_move: bool,
    }
}
