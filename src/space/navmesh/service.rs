//! Answering the tick's requests for paths under its budget, by a search each or by shared fields.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;
use serde::Serialize;

use super::{
    Access, Clearance,
    field::Field,
    graph::Spot,
    search::{Scratch, Search},
    trip::Trip,
};
use crate::sim::{Clock, RunState, StateAppExt, Tick};
use crate::space::{Layout, LinkKinds, NoPath, Path, PathRequest, PathRequests, Shunned};

/// A goal gets a field once it has taken this many searches and this many steps within a second.
const POPULAR: (u32, u32) = (24, 2000);
/// The most fields that are kept. Further goals are searched for.
const MOST_FIELDS: usize = 12;
/// Seconds after which one that nobody reads is dropped.
const KEPT: f32 = 5.0;
/// The same, while there is no room for another.
const IN_USE: f32 = 0.5;
/// The steps that reading a path off a field counts for.
const READING: u32 = 10;
/// The steps that each waiting request adds to the budget, where that comes to more than the tuning's.
const PER_REQUEST: usize = 2;

/// Those who can share a field: the mesh, the goal's polygon, and the links that they use.
type Bound = (Clearance, u32, LinkKinds);

enum Method {
    Search(Search),
    Field(Trip, (Spot, Spot)),
}

struct Job {
    request: PathRequest,
    /// One that shuns a link shares nothing.
    bound: Option<Bound>,
    method: Method,
}

/// Path work that spans ticks.
#[derive(Resource, Default)]
pub(crate) struct PathService {
    job: Option<Job>,
    scratch: Scratch,
    /// The searches and steps that each goal has taken in this second.
    demand: BTreeMap<Bound, (u32, u32)>,
    /// Each with when it was last read.
    fields: BTreeMap<Bound, (Field, Tick)>,
}

impl PathService {
    pub fn fields(&self) -> usize {
        self.fields.len()
    }

    fn begin(
        &mut self,
        request: PathRequest,
        layout: &Layout,
        clock: &Clock,
    ) -> ControlFlow<Result<Path, NoPath>, Job> {
        let [from, to] = [request.from, request.to].map(|at| layout.axes.point(at));
        let trip = Trip {
            mesh: layout.meshes.get(request.radius),
            access: Access::of(&request, layout),
            from,
            to,
        };
        let ends = trip.ends(layout.tuning.snap_distance)?;
        let bound = (request.shunned == Shunned::default()).then(|| {
            (
                layout.meshes.clearance(request.radius),
                ends.1.polygon,
                request.uses,
            )
        });
        let is_popular = |it: &Bound| {
            self.fields.contains_key(it)
                || self
                    .demand
                    .get(it)
                    .is_some_and(|it| it.0 >= POPULAR.0 && it.1 >= POPULAR.1)
        };
        let shared = bound.filter(is_popular);
        if self.fields.len() >= MOST_FIELDS {
            self.fields
                .retain(|_, (_, read)| clock.since(*read) < IN_USE);
        }
        let has_room = |it: &Bound| self.fields.len() < MOST_FIELDS || self.fields.contains_key(it);
        let Some(shared) = shared.filter(has_room) else {
            let search = Search::new(trip, ends, f32::INFINITY, &mut self.scratch);
            return ControlFlow::Continue(Job {
                request,
                bound,
                method: Method::Search(search),
            });
        };
        let is_current = |it: &Field| {
            Arc::ptr_eq(&it.mesh, &trip.mesh) && it.access.has_the_gates_of(&trip.access)
        };
        match self.fields.get_mut(&shared).filter(|it| is_current(&it.0)) {
            Some((_, read)) => *read = clock.tick(),
            None => {
                _ = self
                    .fields
                    .insert(shared, (Field::new(&trip, ends.1), clock.tick()))
            }
        }
        ControlFlow::Continue(Job {
            request,
            bound,
            method: Method::Field(trip, ends),
        })
    }

    /// The steps that it took, and the answer if that was enough.
    fn work(&mut self, job: &mut Job, budget: u32) -> (u32, Option<Result<Path, NoPath>>) {
        match (
            &mut job.method,
            job.bound.and_then(|it| self.fields.get_mut(&it)),
        ) {
            (Method::Search(search), _) => {
                let before = search.steps();
                let found = search.run(budget, &mut self.scratch);
                if let Some(bound) = job.bound.filter(|_| found.is_some()) {
                    let demand = self.demand.entry(bound).or_default();
                    *demand = (demand.0 + 1, demand.1.saturating_add(search.steps()));
                }
                (search.steps() - before, found)
            }
            (Method::Field(trip, ends), Some((field, _))) => {
                let before = field.steps;
                let found = field.read(trip, *ends, budget);
                (field.steps - before + READING, found)
            }
            (Method::Field(..), None) => (0, Some(Err(NoPath::Unreachable))),
        }
    }

    fn state(&self) -> impl Serialize {
        let job = self.job.as_ref().map(|job| match &job.method {
            Method::Search(search) => (&job.request, &search.trip.access, Some(search.steps())),
            Method::Field(trip, _) => (&job.request, &trip.access, None),
        });
        let fields = self
            .fields
            .iter()
            .map(|(bound, (it, read))| (bound, it.goal.at, &it.access, it.steps, read));
        (job, &self.demand, Vec::from_iter(fields))
    }
}

/// Answers requests, oldest first, until the tick's steps are spent.
pub(in crate::space) fn serve(
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut requests: ResMut<PathRequests>,
    mut service: ResMut<PathService>,
) {
    if clock.tick().0.is_multiple_of(clock.ticks(1.0).max(1)) {
        service.demand.clear();
        let in_use = service.job.as_ref().and_then(|job| job.bound);
        service
            .fields
            .retain(|&bound, (_, read)| clock.since(*read) < KEPT || Some(bound) == in_use);
    }
    let mut budget = layout
        .tuning
        .path_steps
        .max((requests.waiting() * PER_REQUEST) as u32);
    while budget > 0 {
        let mut job = match service.job.take() {
            Some(job) => job,
            None => {
                let Some(request) = requests.take() else {
                    return;
                };
                match service.begin(request, &layout, &clock) {
                    ControlFlow::Continue(job) => job,
                    ControlFlow::Break(answer) => {
                        requests.answer(request.ticket, answer);
                        budget -= 1;
                        continue;
                    }
                }
            }
        };
        // Starting again on each new mesh would never end while an obstacle keeps moving, so a job
        // ends on the mesh that it began on.
        let (steps, found) = service.work(&mut job, budget);
        budget = budget.saturating_sub(steps.max(1));
        match found {
            Some(answer) => requests.answer(job.request.ticket, answer),
            None => service.job = Some(job),
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    // A search's open list and a field's nodes follow from what is written here.
    app.init_resource::<PathService>().run_state(
        |world, bytes| RunState::write(&world.resource::<PathService>().state(), bytes),
        |world| world.insert_resource(PathService::default()),
    );
}
