//! Turns one step of a behaviour into an order, from what the NPC knows of the level and of its friends.

use std::{cell::OnceCell, collections::BTreeMap};

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::file::{Step, Target};
use super::state::{BehaviourState, Cause};
use super::{Behaviour, BehaviourTuning};
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, Condition, Faction, Figure, Home, IndexedActor, MemberOf,
    Pose, Posture, Reason, Vitals,
};
use crate::brain::{Attacks, Brain, Locomotion, SlotClaims, SmartObject};
use crate::knowledge::Contacts;
use crate::orders::{Failure, Gait, Order};
use crate::perception::Daylight;
use crate::settings::Live;
use crate::sim::{Clock, Hierarchy, RandomStream, RunSeed, StableId, StableIds, Tick};
use crate::space::{AreaCosts, Layout, Layouts, Place, PlaceKind, Tags};

/// Seconds for which an object that could not be used is not tried again.
pub(super) const AVOIDED_FOR: f32 = 60.0;

/// How far an NPC runs when there is no exit to escape by, in metres.
const ESCAPE_DISTANCE: f32 = 25.0;

/// How many of the nearest candidates are tested for a way there.
const MOST_TRIED: usize = 6;

#[derive(QueryData)]
pub(super) struct Npc {
    pub entity: Entity,
    pub id: &'static StableId,
    pub behaviour: &'static Behaviour,
    pub brain: &'static Brain,
    pub pose: &'static Pose,
    pub condition: &'static Condition,
    pub alert: &'static AlertLevel,
    pub contacts: &'static Contacts,
    pub vitals: &'static Vitals,
    pub tags: &'static Tags,
    pub is_in_a_squad: Has<MemberOf>,
    pub costs: Option<&'static AreaCosts>,
    home: &'static Home,
    faction: &'static Faction,
    figure: &'static Figure,
    locomotion: &'static Locomotion,
}

#[derive(SystemParam)]
pub(super) struct Surroundings<'w, 's> {
    pub clock: Res<'w, Clock>,
    pub daylight: Res<'w, Daylight>,
    pub tuning: Res<'w, Live<BehaviourTuning>>,
    pub layouts: Layouts<'w>,
    pub actors: Res<'w, ActorIndex>,
    pub claims: Res<'w, SlotClaims>,
    alliances: Res<'w, Alliances>,
    seed: Res<'w, RunSeed>,
    ids: Res<'w, StableIds>,
    objects: Query<'w, 's, (Entity, &'static StableId, &'static SmartObject)>,
    places: Query<'w, 's, (Entity, &'static StableId, &'static Place, &'static Tags)>,
    friends: Query<
        'w,
        's,
        (
            &'static Tags,
            Option<(&'static Attacks, &'static Locomotion)>,
        ),
    >,
    transforms: Hierarchy<'w, 's>,
}

/// The inputs of one NPC's decision.
pub(super) struct Mind<'a, 'n, 'w, 's> {
    pub npc: &'a NpcItem<'n, 'n>,
    pub world: &'a Surroundings<'w, 's>,
    pub position: Vec3,
    pub layout: &'a Layout,
    /// How many slots of each object are held. It is counted once a tick, if anyone asks.
    pub held: &'a OnceCell<BTreeMap<StableId, usize>>,
}

/// Something that an NPC might go to.
#[derive(Clone, Copy)]
struct Candidate {
    id: StableId,
    position: Vec3,
    facing: Vec2,
}

impl Mind<'_, '_, '_, '_> {
    pub fn distance(&self, to: Vec3) -> f32 {
        self.layout.axes.distance(self.position, to)
    }

    pub fn random(&self, purpose: &str) -> RandomStream {
        let clock = &self.world.clock;
        (self.world.seed).stream(*self.npc.id, purpose, Tick(clock.steps()))
    }

    /// The order that a step begins with. With `None` there is nothing to do, and the step is over.
    pub fn order_for(&self, step: &Step, state: &BehaviourState) -> Result<Option<Order>, Failure> {
        let cause = state.reaction.as_ref().map(|running| &running.cause);
        let danger = cause.map_or(self.position, |cause| cause.position);
        let facing_danger = || {
            Order::hold_at(
                self.position,
                Some(danger).filter(|&at| at != self.position),
            )
        };
        let order = match step {
            Step::Wait(_) | Step::Do(..) => Order::hold(),
            Step::GoTo(target) => Order::move_to(self.locate(target, danger)?).or_closest(),
            Step::RunTo(target) => {
                (Order::move_to(self.locate(target, danger)?).or_closest()).at(Gait::Run)
            }
            &Step::Wander(radius) => Order::move_to(self.stroll(radius)).or_closest(),
            Step::Patrol(tag, _) => {
                let mut stops = self.places(|_, tags| tags.contains(tag));
                stops.sort_unstable_by_key(|stop| stop.id);
                let gap = |index: &usize| self.distance(stops[*index].position).to_bits();
                let first = (0..stops.len()).min_by_key(gap).ok_or(Failure::Missing)?;
                stops.rotate_left(first);
                Order::patrol(stops.iter().map(|stop| stop.position)).or_closest()
            }
            Step::Follow(tag, _) => {
                let friends = self.friends(|_, tags, _| tags.contains(tag));
                let friend = self.nearest(friends, |_| 0.0).ok_or(Failure::Missing)?;
                Order::follow(friend.id, Vec2::new(1.0, -1.5)).or_closest()
            }
            Step::Use(activity, _) => Order::interact(self.choose_object(activity, state)?),
            Step::Startle => facing_danger().because(Reason::Startled),
            Step::Cower(_) => facing_danger().because(Reason::Cowering),
            &Step::Flee(metres) if self.distance(danger) >= metres => return Ok(None),
            &Step::Flee(metres) => Order::flee(danger, metres).because(Reason::Fleeing),
            Step::Escape => match self.escape(danger) {
                Some(order) => order.because(Reason::Fleeing),
                None => return self.order_for(&Step::Flee(ESCAPE_DISTANCE), state),
            },
            Step::Report => self
                .report(state)?
                .at(Gait::Run)
                .because(Reason::FetchingHelp),
            Step::Investigate => Order::investigate(danger).or_closest(),
            Step::Attack => {
                let enemy = cause.and_then(|cause: &Cause| cause.contact.as_ref()?.enemy());
                Order::attack(enemy.ok_or(Failure::LostTarget)?).because(Reason::Engaging)
            }
            _ => return Ok(None),
        };
        Ok(Some(order))
    }

    fn locate(&self, target: &Target, cause: Vec3) -> Result<Vec3, Failure> {
        let position = match target {
            Target::Home => self.npc.home.position(),
            Target::Cause => Some(cause),
            &Target::At(x, y, z) => Some(Vec3::new(x, y, z)),
            Target::Place(tag) => {
                if self
                    .world
                    .places
                    .iter()
                    .all(|(.., tags)| !tags.contains(tag))
                {
                    warn_once!(
                        "a behaviour goes to the place {tag:?}, but no `Place` has that tag"
                    );
                }
                let places = self.places(|_, tags| tags.contains(tag));
                self.nearest(places, |_| 0.0).map(|place| place.position)
            }
        };
        let position = position.ok_or(Failure::Missing)?;
        (self
            .layout
            .axes
            .point(position)
            .is_usable()
            .then_some(position))
        .ok_or(Failure::Invalid)
    }

    /// A spot within a radius of its home, in a straight line from there.
    fn stroll(&self, radius: f32) -> Vec3 {
        let (mut random, home) = (self.random("wander"), self.npc.home.position());
        let step = random.direction() * radius.min(self.world.tuning.reach) * random.unit().sqrt();
        let (home, step) = (home.unwrap_or(self.position), self.layout.axes.vector(step));
        (self.layout).slide_with_margin(home, step, self.npc.figure.radius, 0.2)
    }

    fn candidate(&self, entity: Entity, id: StableId) -> Option<Candidate> {
        let (placed, axes) = (self.world.transforms.placement(entity)?, self.layout.axes);
        let position = axes.position(axes.point(placed.translation()));
        (self.distance(position) <= self.world.tuning.reach).then(|| Candidate {
            id,
            position,
            facing: (axes.flatten(placed.rotation() * *axes.forward())).normalize_or(Vec2::X),
        })
    }

    fn places(&self, is_wanted: impl Fn(PlaceKind, &Tags) -> bool) -> Vec<Candidate> {
        let all = self.world.places.iter();
        all.filter(|(.., place, tags)| is_wanted(place.kind, tags))
            .filter_map(|(entity, &id, ..)| self.candidate(entity, id))
            .collect()
    }

    /// The nearest standing friends that are wanted. The test is also told whether one can move and attack.
    fn friends(&self, is_wanted: impl Fn(&IndexedActor, &Tags, bool) -> bool) -> Vec<Candidate> {
        let (world, axes) = (self.world, self.layout.axes);
        let is_friend = |faction| !world.alliances.are_hostile(*self.npc.faction, faction);
        let is_wanted = |other: &IndexedActor| {
            other.id != *self.npc.id
                && world.friends.get(other.entity).is_ok_and(|(tags, npc)| {
                    let can_fight =
                        npc.is_some_and(|(attacks, legs)| attacks.reach() > 0.0 && legs.can_move());
                    is_wanted(other, tags, can_fight)
                })
        };
        let within = (axes.point(self.position), world.tuning.reach);
        let npcs = (world.actors).nearest_by_faction(
            within,
            Posture::Standing,
            is_friend,
            MOST_TRIED,
            &is_wanted,
        );
        let players = world.actors.protagonists().iter();
        let players = players
            .filter(|it| is_friend(it.faction) && it.condition.is_standing() && is_wanted(it));
        let candidate = |friend: &IndexedActor| Candidate {
            id: friend.id,
            position: axes.position(friend.at),
            facing: Vec2::ZERO,
        };
        npcs.flatten().chain(players).map(candidate).collect()
    }

    /// The candidate with the least distance plus `extra`, of those that there is a way to.
    fn nearest(
        &self,
        mut all: Vec<Candidate>,
        extra: impl Fn(&Candidate) -> f32,
    ) -> Option<Candidate> {
        all.sort_by_cached_key(|it| ((self.distance(it.position) + extra(it)).to_bits(), it.id));
        let agent = self.npc.locomotion.agent(self.npc.figure);
        let mut tried = all.into_iter().take(MOST_TRIED);
        tried.find(|it| self.layout.connects(self.position, it.position, agent))
    }

    /// The objects for an activity that it has not found to be of no use, each with whether it has a slot for it.
    fn objects(&self, activity: &str, state: &BehaviourState) -> Vec<(Candidate, bool)> {
        let claims = &self.world.claims;
        let own = claims.by_npc.get(self.npc.id).map(|claim| claim.object);
        let all = self.world.objects.iter();
        let all = all.filter(|(_, id, object)| {
            object.activity == activity && !state.unusable.contains_key(id)
        });
        let with_room = |(entity, &id, object): (Entity, &StableId, &SmartObject)| {
            let held = self.held.get_or_init(|| claims.counts()).get(&id);
            let has_room = own == Some(id) || held.copied().unwrap_or(0) < object.slots.len();
            Some((self.candidate(entity, id)?, has_room))
        };
        all.filter_map(with_room).collect()
    }

    fn choose_object(&self, activity: &str, state: &BehaviourState) -> Result<StableId, Failure> {
        let all = self.objects(activity, state);
        let open = Vec::from_iter(all.iter().filter(|(_, has_room)| *has_room).map(|it| it.0));
        match (all.is_empty(), open.is_empty()) {
            (true, _) => {
                // The shipped behaviours sit if they can, in levels that need not have seats.
                let mut all = self.world.objects.iter();
                if activity != "sit" && all.all(|(.., object)| object.activity != activity) {
                    warn_once!(
                        "a behaviour uses {activity:?}, but no `SmartObject` has that activity"
                    );
                }
                Err(Failure::Missing)
            }
            (_, true) => Err(Failure::Taken),
            _ => (self.nearest(open, |_| 0.0).map(|object| object.id))
                .ok_or(Failure::NoPath(crate::space::NoPath::Unreachable)),
        }
    }

    /// Whether it believes an enemy to be at an object.
    pub fn is_held_by_an_enemy(&self, object: StableId) -> bool {
        /// In metres.
        const NEAR: f32 = 2.5;
        let entity = self.world.ids.entity(object);
        entity
            .and_then(|entity| self.candidate(entity, object))
            .is_some_and(|object| {
                self.npc.contacts.all().iter().any(|contact| {
                    contact.enemy().is_some()
                        && contact.alarm == AlertLevel::Combat
                        && self.layout.axes.distance(contact.position, object.position) < NEAR
                })
            })
    }

    /// The order to run to the nearest guard or alarm.
    pub fn report(&self, state: &BehaviourState) -> Result<Order, Failure> {
        let mut all = self.friends(|other, _, can_fight| {
            can_fight && other.is_combatant() && other.condition.can_act()
        });
        let alarms = self.objects(SmartObject::ALARM, state).into_iter();
        all.extend(alarms.filter_map(|(alarm, has_room)| has_room.then_some(alarm)));
        let nearest = self.nearest(all, |_| 0.0).ok_or(Failure::Missing)?;
        let order = match self.world.actors.get(nearest.id) {
            Some(guard) => Order::follow(guard.id, Vec2::Y * 1.5).or_closest(),
            None => Order::interact(nearest.id),
        };
        Ok(order)
    }

    /// The order to leave by the best marked exit, and to run on so as not to block it.
    fn escape(&self, danger: Vec3) -> Option<Order> {
        /// Someone within this many metres of an exit, on its outer side, is out already.
        const OUTSIDE_WITHIN: f32 = 30.0;
        /// A way that passes within this many metres of the danger costs more, by `DREAD` for each metre.
        const WIDE_BERTH: f32 = 10.0;
        const DREAD: f32 = 6.0;
        let axes = self.layout.axes;
        let [here, danger] = [self.position, danger].map(|at| axes.ground(at));
        let exits = self.places(|kind, _| kind == PlaceKind::Exit);
        let is_behind = |exit: &&Candidate| {
            let offset = here - axes.ground(exit.position);
            offset.dot(exit.facing) > 0.0 && offset.length() < OUTSIDE_WITHIN
        };
        let passed = exits.iter().filter(is_behind);
        let passed = passed.min_by_key(|exit| (self.distance(exit.position).to_bits(), exit.id));
        let passed = passed.copied();
        let dread = |exit: &Candidate| {
            let way = Segment2d::new(here, axes.ground(exit.position));
            let closest = way.closest_point(danger).distance(danger);
            (here.distance(danger).min(WIDE_BERTH) - closest).max(0.0) * DREAD
        };
        let exit = passed.or_else(|| self.nearest(exits, dread))?;
        // Each runs from a point of its own behind the exit, so the crowd fans out, and stops at its own distance.
        let mut random = self.random("escape");
        let behind = Vec2::from_angle(random.between(-0.9, 0.9)).rotate(exit.facing) * -4.0;
        let (from, metres) = (
            exit.position + axes.vector(behind),
            random.between(16.0, 36.0),
        );
        match passed {
            Some(_) if self.distance(from) >= metres => None,
            Some(_) => Some(Order::flee(from, metres)),
            None => Some(
                Order::flee(from, metres).via([exit.position + axes.vector(exit.facing * 1.5)]),
            ),
        }
    }
}
