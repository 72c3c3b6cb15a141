//! The input of a Commander's policy: a snapshot of the squad and of what its members have reported.

use bevy::prelude::*;
use serde::Serialize;

use super::{CommanderTuning, ObjectView, Turf, TurfMap, terrain_budget::TerrainBudget};
use crate::actor::{AlertLevel, Condition, Figure, Reason, Scan, Station, Vitals};
use crate::brain::{AttackKind, Attacks, Locomotion, attack::reach::AttackReach};
use crate::knowledge::{Contact, Loss};
use crate::orders::{Objective, Order, OrderId, Outcome, Task};
use crate::perception::Senses;
use crate::sim::{Clock, RandomStream, RunSeed, StableId, Tick};
use crate::space::{Layout, Tags, TerrainGrid, Zone};

/// Everything that a Commander knows. No enemy's true position is in it.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct CommanderView {
    /// The Commander.
    pub id: StableId,
    /// The time.
    pub clock: Clock,
    /// The squad's alert level.
    pub alert: AlertLevel,
    /// The squad's turf.
    pub turf: TurfMap,
    /// The smart objects in the turf, and up to 25 m beyond it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<ObjectView>,
    /// The roster: members that are standing and not jammed, sorted by id.
    pub members: Vec<MemberView>,
    /// The contacts that members have reported.
    pub contacts: Vec<Contact>,
    /// The bodies that members have found.
    pub losses: Vec<Loss>,
    /// What the squad has been told to achieve.
    pub objective: Option<ObjectiveView>,
    /// The tuning in force.
    #[serde(skip)]
    pub tuning: CommanderTuning,
    /// The level geometry, without actors.
    #[serde(skip)]
    pub layout: Layout,
    #[serde(skip)]
    pub(super) turf_settings: Turf,
    /// The zones whose middles are in the turf, if it has free patrols.
    #[serde(skip)]
    pub(super) zones: Vec<(Vec3, Zone)>,
    #[serde(skip)]
    pub(super) seed: RunSeed,
    #[serde(skip)]
    pub(super) budget: TerrainBudget,
}

impl CommanderView {
    /// The member with this id, if it is on the roster.
    pub fn member(&self, id: StableId) -> Option<&MemberView> {
        let index = self.members.binary_search_by_key(&id, |member| member.id);
        index.ok().map(|index| &self.members[index])
    }

    /// Metres between two positions.
    pub fn distance(&self, a: Vec3, b: Vec3) -> f32 {
        self.layout.axes.distance(a, b)
    }

    /// Seconds since a contact was last sensed.
    pub fn age(&self, contact: &Contact) -> f32 {
        self.clock.since(contact.tick)
    }

    /// A deterministic random stream for this decision. Each `purpose` gets its own.
    pub fn random(&self, purpose: &str) -> RandomStream {
        self.seed.stream(self.id, purpose, self.clock.tick())
    }

    /// A grid that reaches `radius` metres around a position, whose work counts against this decision's budget.
    pub(super) fn grid(&self, middle: Vec3, radius: f32) -> TerrainGrid<'_> {
        TerrainGrid::new(&self.layout, &[middle], radius, &self.budget.spent)
    }
}

/// One member of a squad, as its Commander knows it.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct MemberView {
    /// Who it is.
    pub id: StableId,
    /// Where its feet are.
    pub position: Vec3,
    /// The way it faces, as a unit vector.
    pub facing: Vec3,
    /// Its home position.
    pub home: Vec3,
    /// The way it faces at home.
    pub home_facing: Vec3,
    /// Whether the game placed it on its squad's turf. False if a wave spawned it or its home is off the turf.
    pub is_placed: bool,
    /// The post or the route that it owns.
    pub station: Option<Station>,
    /// How it sweeps its gaze at a post.
    pub scan: Option<Scan>,
    /// Whether it has no path to its order's destination, or to an attacker that it is hiding from.
    pub falls_short: bool,
    /// Its health.
    pub vitals: Vitals,
    /// Whether it is active or stunned.
    pub condition: Condition,
    /// Its size.
    pub figure: Figure,
    /// Its senses. The sight range already includes night, the knobs and its modifiers.
    pub senses: Senses,
    /// Its speeds.
    pub locomotion: Locomotion,
    /// Its attacks.
    pub attacks: Attacks,
    /// The game's tags.
    pub tags: Tags,
    /// The order from this Commander that it is carrying out.
    pub order: Option<Order>,
    /// Seconds since it was given its current order.
    pub order_age: f32,
    /// Its last order and how that ended, if it has had none since.
    pub ended: Option<(Order, Outcome)>,
    /// Whether it has an order from the game or is in a reaction of its own, in which case a plan's order for it is ignored.
    pub scripted: bool,
}

impl MemberView {
    /// Whether it has an attack that is enabled.
    pub(super) fn is_armed(&self) -> bool {
        self.attacks.reach() > 0.0
    }

    pub(super) fn task(&self) -> Option<&Task> {
        self.order.as_ref().map(|order| &order.task)
    }

    pub(super) fn reason(&self) -> Option<&Reason> {
        self.order.as_ref().map(|order| &order.reason)
    }

    pub(super) fn has_reason(&self, reason: Reason) -> bool {
        self.reason() == Some(&reason)
    }

    pub(super) fn destination(&self) -> Option<Vec3> {
        self.order.as_ref()?.destination()
    }

    /// Whether its order is to attack a target, and not from a fixed spot.
    pub(super) fn is_attacking(&self, target: StableId) -> bool {
        self.task() == Some(&Order::attack(target).task)
    }

    /// The order that it has just failed at.
    pub(super) fn failure(&self) -> Option<(&Order, Outcome)> {
        let (order, outcome) = self.ended.as_ref()?;
        matches!(outcome, Outcome::Failed(_)).then_some((order, *outcome))
    }

    /// How far it can both shoot and see, in metres. It is zero with no enabled ranged attack.
    pub(crate) fn firing_range(&self) -> f32 {
        let enabled = self.attacks.iter().filter(|attack| attack.enabled);
        let guns = enabled.filter(|attack| attack.kind == AttackKind::Ranged);
        let range = guns.map(|gun| gun.range).fold(0.0, f32::max);
        range.min(self.senses.sight_range)
    }

    pub(super) fn reach<'a>(&'a self, layout: &'a Layout) -> AttackReach<'a> {
        AttackReach {
            position: self.position,
            figure: &self.figure,
            locomotion: &self.locomotion,
            attacks: &self.attacks,
            layout,
        }
    }
}

/// The objective that a Commander has.
#[derive(Serialize, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectiveView {
    /// Its id.
    pub id: OrderId,
    /// The objective itself.
    pub objective: Objective,
    /// When it was given.
    pub since: Tick,
}

#[cfg(test)]
pub(super) mod fixtures {
    use super::*;
    use crate::commander::turf::TurfMapCache;
    use crate::perception::{Source, Subject};

    /// A squad at the origin of an empty level, with a member for each speed. Their ids count from 1.
    pub fn squad(speeds: &[f32]) -> CommanderView {
        let members = (1..).zip(speeds).map(|(number, &speed)| MemberView {
            id: StableId::chosen(number),
            position: Vec3::ZERO,
            facing: Vec3::X,
            home: Vec3::ZERO,
            home_facing: Vec3::X,
            is_placed: true,
            station: None,
            scan: None,
            falls_short: false,
            vitals: default(),
            condition: default(),
            figure: default(),
            senses: default(),
            locomotion: Locomotion {
                sneak: speed,
                walk: speed,
                run: speed,
                ..default()
            },
            attacks: default(),
            tags: default(),
            order: None,
            order_age: 0.0,
            ended: None,
            scripted: false,
        });
        CommanderView {
            id: StableId::chosen(100),
            clock: default(),
            alert: AlertLevel::Calm,
            turf: TurfMapCache::default().map(Vec3::ZERO, 10.0, &[], &default()),
            objects: Vec::new(),
            turf_settings: default(),
            zones: Vec::new(),
            members: members.collect(),
            contacts: Vec::new(),
            losses: Vec::new(),
            objective: None,
            tuning: default(),
            layout: default(),
            seed: default(),
            budget: default(),
        }
    }

    /// An enemy that was seen on the first tick, so many metres from the origin.
    pub fn enemy(number: u32, metres: f32) -> Contact {
        Contact {
            subject: Subject::Actor(StableId::chosen(number)),
            source: Source::Sight,
            position: Vec3::X * metres,
            velocity: Vec3::ZERO,
            confidence: 1.0,
            radius: 0.0,
            alarm: AlertLevel::Combat,
            tick: Tick(0),
            expires: Tick(u64::MAX),
            witness: None,
            condition: None,
            tags: default(),
            is_recurring: false,
            guise: None,
        }
    }
}
