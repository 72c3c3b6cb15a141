//! Paths and path requests: the queue that the navmesh or the game answers.

use std::collections::VecDeque;

use bevy::{platform::collections::HashMap, prelude::*};
use serde::{Deserialize, Serialize};

use super::agent::{Agent, JumpLimits};
use crate::sim::{Axes, StableId};
use crate::space::{LinkKind, LinkKinds};

/// The way to a goal.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Path {
    steps: Vec<PathStep>,
    is_partial: bool,
}

/// One step of a [`Path`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PathStep {
    /// Walk in a straight line to this position.
    Walk(Vec3),
    /// Stop, announce a `Crossing`, and wait for the game. See [`Path::then_cross`].
    #[non_exhaustive]
    Cross {
        /// The entity of the door or the link. A jump that the bake found has an id, and no entity.
        link: StableId,
        /// The action needed to cross it.
        kind: LinkKind,
        /// The far end. For a door it is the doorway.
        to: Vec3,
    },
}

impl PathStep {
    /// Where the step ends.
    pub fn end(&self) -> Vec3 {
        let (Self::Walk(end) | Self::Cross { to: end, .. }) = self;
        *end
    }
}

impl Path {
    /// A path through these corners. The start is not one of them, and the goal is the last.
    pub fn walk(corners: impl IntoIterator<Item = Vec3>) -> Self {
        Self::default().then_walk(corners)
    }

    /// Appends a walk through these corners.
    pub fn then_walk(mut self, corners: impl IntoIterator<Item = Vec3>) -> Self {
        self.steps.extend(corners.into_iter().map(PathStep::Walk));
        self
    }

    /// Appends a link crossing. The link may be any entity with a [`StableId`]. An NPC asks for a new path
    /// from the far side.
    pub fn then_cross(mut self, link: StableId, kind: LinkKind, to: Vec3) -> Self {
        self.steps.push(PathStep::Cross { link, kind, to });
        self
    }

    /// Marks the path as going only part of the way. An NPC asks for more before it gets to the end.
    pub fn partial(mut self) -> Self {
        self.is_partial = true;
        self
    }

    /// Whether it goes only part of the way.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The steps, in order.
    pub fn steps(&self) -> &[PathStep] {
        &self.steps
    }

    /// The path with every position mapped by `place`.
    #[cfg(feature = "navmesh")]
    pub(crate) fn moved(mut self, place: impl Fn(Vec3) -> Vec3) -> Self {
        for PathStep::Walk(end) | PathStep::Cross { to: end, .. } in &mut self.steps {
            *end = place(*end);
        }
        self
    }

    /// Its length in metres when walked from `start`.
    pub fn length(&self, start: Vec3, axes: &Axes) -> f32 {
        let ends = self.steps.iter().map(PathStep::end);
        let starts = [start].into_iter().chain(ends.clone());
        starts.zip(ends).map(|(a, b)| axes.distance(a, b)).sum()
    }
}

/// Why there is no path.
#[derive(thiserror::Error, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoPath {
    /// The start is not near walkable ground.
    #[error("the start is not near walkable ground")]
    StartOffMesh,
    /// The goal is not near walkable ground.
    #[error("the goal is not near walkable ground")]
    GoalOffMesh,
    /// No route between the start and the goal is wide enough.
    #[error("no way to the goal is wide enough")]
    Unreachable,
}

/// Names one request, so that an answer that comes too late is dropped.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathTicket {
    npc: StableId,
    serial: u32,
}

impl PathTicket {
    /// The NPC that asked.
    pub fn npc(&self) -> StableId {
        self.npc
    }

    pub(crate) fn serial(&self) -> u32 {
        self.serial
    }
}

/// An NPC's request for a path.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathRequest {
    /// To be handed back with the answer.
    pub ticket: PathTicket,
    /// Where the NPC is.
    pub from: Vec3,
    /// Where it wants to be.
    pub to: Vec3,
    /// The clearance it needs, in metres.
    pub radius: f32,
    /// The kinds of link that it can use.
    pub uses: LinkKinds,
    /// An earlier search for this goal failed, so the path may end at the closest reachable point.
    pub or_closest: bool,
    pub(crate) shunned: AvoidedLinks,
    pub(crate) jumps: JumpLimits,
    /// The digest of the NPC's own area costs.
    pub(crate) costs: u64,
}

/// The links that an NPC has lately failed to cross, the latest first.
pub(crate) type AvoidedLinks = [Option<StableId>; 4];

/// The requests for paths that nobody has taken yet, oldest first.
///
/// To supply paths, add a system to [`BackendSystems::Paths`](crate::sim::BackendSystems::Paths)
/// that [takes](Self::take) requests and [answers](Self::answer) them, on that tick or a later one.
/// Requests that it does not take go to the navmesh, or without that feature get a straight line.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Default, Debug)]
#[reflect(Resource)]
#[type_path = "bevy_ai_director::space::paths"]
pub struct PathRequests {
    queue: VecDeque<PathRequest>,
    answers: Vec<(PathTicket, Result<Path, NoPath>)>,
    #[serde(skip)]
    #[reflect(ignore)]
    index: QueueIndex,
}

/// Where each NPC's request is in the queue. It is rebuilt after a load.
#[derive(Clone, Default, Debug)]
struct QueueIndex {
    /// The places count on from `taken`, so that taking a request moves no other.
    places: HashMap<StableId, usize>,
    taken: usize,
}

impl PathRequests {
    /// Takes the oldest request, which the caller must then answer.
    pub fn take(&mut self) -> Option<PathRequest> {
        let request = self.queue.pop_front()?;
        self.index.places.remove(&request.ticket.npc);
        self.index.taken = self.index.taken.wrapping_add(1);
        Some(request)
    }

    /// How many are waiting to be taken.
    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// Answers a request.
    pub fn answer(&mut self, ticket: PathTicket, path: Result<Path, NoPath>) {
        self.answers.push((ticket, path));
    }

    /// Queues a request. If the NPC already has one waiting, this replaces it and keeps its place.
    pub(crate) fn ask(&mut self, request: PathRequest) {
        let QueueIndex { places, taken } = &mut self.index;
        if places.len() != self.queue.len() {
            let npcs = self.queue.iter().map(|request| request.ticket.npc);
            (*places, *taken) = (npcs.zip(0..).collect(), 0);
        }
        let last = taken.wrapping_add(self.queue.len());
        let place = *places.entry(request.ticket.npc).or_insert(last);
        match self.queue.get_mut(place.wrapping_sub(*taken)) {
            Some(waiting) => *waiting = request,
            None => self.queue.push_back(request),
        }
    }

    /// The waiting requests, oldest first.
    #[cfg(feature = "navmesh")]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &PathRequest> {
        self.queue.iter()
    }

    pub(crate) fn answers(&mut self) -> impl Iterator<Item = (PathTicket, Result<Path, NoPath>)> {
        self.answers.drain(..)
    }
}

impl PathRequest {
    /// Whether its path may lead over a link: the NPC can use the kind, and has not just failed there.
    pub fn may_cross(&self, link: StableId, kind: LinkKind) -> bool {
        self.uses.contains(kind) && !self.shunned.contains(&Some(link))
    }

    pub(crate) fn new(npc: StableId, serial: u32, from: Vec3, to: Vec3, agent: Agent) -> Self {
        Self {
            ticket: PathTicket { npc, serial },
            from,
            to,
            radius: agent.radius,
            uses: agent.uses,
            or_closest: false,
            shunned: default(),
            jumps: agent.jumps,
            costs: 0,
        }
    }

    #[cfg(feature = "navmesh")]
    pub(crate) fn agent(&self) -> Agent {
        Agent::new(self.radius, self.uses, self.jumps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_request_takes_the_place_of_the_first_after_a_load_too() {
        let request = |npc, serial| {
            let (npc, agent) = (StableId::chosen(npc), Agent::plain(0.3));
            PathRequest::new(npc, serial, Vec3::ZERO, Vec3::X, agent)
        };
        let mut requests = PathRequests::default();
        (1..=4).for_each(|npc| requests.ask(request(npc, 0)));
        requests.take();
        requests.ask(request(3, 1));
        requests.index = default();
        requests.take();
        requests.ask(request(1, 1));
        requests.ask(request(4, 1));
        let left = Vec::from_iter(std::iter::from_fn(|| requests.take()));
        assert_eq!(left, [3, 4, 1].map(|npc| request(npc, 1)));
    }
}
