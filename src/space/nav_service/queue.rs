//! The path service: answers requests within the tick's step budget, by A* or from shared flow fields.

mod record;

use std::{collections::BTreeMap, ops::ControlFlow};

use bevy::prelude::*;

use super::rebuild::RebuildState;
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Clock, Point, Shared, StableId, StateAppExt, Tick, parallel};
use crate::space::nav::mesh::{Endpoints, tile_set::PolygonId, variants::Variant};
use crate::space::nav::search::flow_field::{FlowEntry, FlowField};
use crate::space::nav::search::{Scratch, Search, trip::PathQuery};
use crate::space::{
    AvoidedLinks, Layout, Layouts, LinkKinds, NoPath, Path, PathRequest, PathRequests, PathTicket,
    nav::access::Access,
};

/// A goal gets a flow field once it has taken this many searches within a second, and `POPULAR_STEPS` steps.
const POPULAR_SEARCHES: u32 = 24;
/// The search steps that a goal must take within a second to get a flow field.
const POPULAR_STEPS: u32 = 2000;
/// In a crowd, this many searches and steps are enough too, so that a few long searches do not hold up the queue.
const POPULAR_IF_FAR: (u32, u32) = (8, 6000);
/// The most flow fields that are kept. Further goals use A*.
const MAX_FIELDS: usize = 12;
/// Seconds after which an unread field is dropped.
const FIELD_LIFETIME: f32 = 5.0;
/// The shorter lifetime that applies while `MAX_FIELDS` fields exist.
const CROWDED_LIFETIME: f32 = 0.5;
/// The cost of any request, in steps: finding its ends on the mesh, and handing the answer over.
const REQUEST_COST: u32 = 3;
/// The cost of reading a path off a field, in steps.
const READ_COST: u32 = 3;
/// The cost of looking for the closest reachable point, or for a path on a moving platform, in steps.
const SIDE_SEARCH_COST: u32 = 40;
/// The steps that a crowd adds to `path_steps`, for each hundred of it.
const STEPS_PER_HUNDRED: usize = 20;
/// Fewer requests than this are not worth a thread.
const MIN_CHUNK: usize = 128;

/// What requests must have in common to share a flow field: the mesh, the goal's polygon, the link
/// kinds, and the digest of the area costs.
type FieldKey = (Variant, PolygonId, LinkKinds, u64);

/// A request that avoids a link cannot share a field.
fn field_key(request: &PathRequest, ends: Endpoints, layout: &Layout) -> Option<FieldKey> {
    let variant = layout.meshes.variant(request.agent());
    let (goal, costs) = (ends.goal.polygon, layout.costs.digest());
    (request.shunned == AvoidedLinks::default()).then_some((variant, goal, request.uses, costs))
}

#[derive(Clone)]
enum Method {
    Search(Search),
    Field([Point; 2], Endpoints),
}

#[derive(Clone)]
struct Job {
    request: PathRequest,
    key: Option<FieldKey>,
    method: Method,
    /// The level as it was when the job began.
    layout: Layout,
}

/// The outcome of a request.
enum JobResult {
    Answer(Result<Path, NoPath>),
    /// A path that has yet to be read off a field.
    Unread(FieldKey, FlowEntry, [Point; 2], Endpoints),
}

#[derive(Clone)]
struct SharedField {
    /// The field and the layout it was built on. A save drops an outdated field, but keeps its entry.
    field: Option<(Shared<FlowField>, Layout)>,
    read: Tick,
}

fn is_same_revision(a: &Layout, b: &Layout) -> bool {
    a.revisions.latest == b.revisions.latest
}

/// The points that a request's path joins.
fn points(request: &PathRequest, layout: &Layout, access: &Access) -> [Point; 2] {
    let [from, to] = [request.from, request.to].map(|at| layout.axes.point(at));
    let closest = (request.or_closest && layout.platform_under(from).is_none())
        .then(|| layout.closest_point([from, to], request.agent(), access));
    [from, closest.flatten().unwrap_or(to)]
}

fn trip(request: &PathRequest, layout: &Layout) -> PathQuery {
    let access = Access::of(request, layout);
    let [from, to] = points(request, layout, &access);
    PathQuery {
        mesh: layout.meshes.get(request.agent()),
        access,
        from,
        to,
    }
}

/// The last query of this tick. Most requests differ from the one before only in their ends, so they
/// reuse its mesh and its filter.
#[derive(Default)]
struct LastQuery(Option<(PathRequest, PathQuery)>);

impl LastQuery {
    fn update(&mut self, request: &PathRequest, layout: &Layout) -> &PathQuery {
        let kind = |of: &PathRequest| (of.radius, of.uses, of.jumps, of.shunned, of.costs);
        match &mut self.0 {
            Some((last, query)) if kind(last) == kind(request) => {
                [query.from, query.to] = points(request, layout, &query.access);
            }
            other => *other = None,
        }
        let new = || (*request, trip(request, layout));
        &self.0.get_or_insert_with(new).1
    }
}

/// Path work that spans ticks.
#[derive(Resource, Default)]
pub(crate) struct PathService {
    job: Option<Job>,
    scratch: Scratch,
    /// The searches and steps that each goal has taken in this second.
    demand: BTreeMap<FieldKey, (u32, u32)>,
    fields: BTreeMap<FieldKey, SharedField>,
}

impl Clone for PathService {
    fn clone(&self) -> Self {
        // The scratch storage means nothing between searches.
        let scratch = self.job.as_ref().map(|_| self.scratch.clone());
        Self {
            job: self.job.clone(),
            scratch: scratch.unwrap_or_default(),
            demand: self.demand.clone(),
            fields: self.fields.clone(),
        }
    }
}

impl PathService {
    pub fn fields(&self) -> usize {
        self.fields.len()
    }

    /// Serves a request out of the budget, and keeps it as the job for the next tick if that was not enough.
    fn begin(
        &mut self,
        (request, trip): (&PathRequest, &PathQuery),
        layout: &Layout,
        clock: &Clock,
        budget: &mut u32,
    ) -> Option<JobResult> {
        let is_on_a_platform = layout.platform_under(trip.from).is_some();
        let side_search = u32::from(is_on_a_platform || request.or_closest) * SIDE_SEARCH_COST;
        *budget = budget.saturating_sub(REQUEST_COST + side_search);
        // A moving platform is small, so a path on one is found at once.
        if is_on_a_platform {
            let access = (trip.access.clone(), f32::INFINITY);
            let path = layout.find_path([trip.from, trip.to], request.agent(), access);
            return Some(JobResult::Answer(path));
        }
        let ends = match trip.ends(layout.tuning.snap_distance) {
            ControlFlow::Continue(ends) => ends,
            ControlFlow::Break(answer) => return Some(JobResult::Answer(answer)),
        };
        let key = field_key(request, ends, layout);
        let new_field = || FlowField::new(&trip.mesh, &trip.access, ends.goal);
        let mut method = if key.is_some_and(|key| self.share(key, layout, clock, new_field)) {
            Method::Field([trip.from, trip.to], ends)
        } else {
            Method::Search(Search::new(
                trip.clone(),
                ends,
                f32::INFINITY,
                &mut self.scratch,
            ))
        };
        let found = self.work(key, &mut method, budget);
        if found.is_none() {
            self.job = Some(Job {
                request: *request,
                key,
                method,
                layout: layout.clone(),
            });
        }
        found
    }

    /// Whether a goal has a flow field, after making one if it is popular or its field is outdated.
    fn share(
        &mut self,
        key: FieldKey,
        layout: &Layout,
        clock: &Clock,
        new_field: impl Fn() -> FlowField,
    ) -> bool {
        let (fields, read) = (&mut self.fields, clock.tick());
        if let Some(shared) = fields.get_mut(&key) {
            let is_current = |(_, built_on): &(_, Layout)| is_same_revision(built_on, layout);
            if !shared.field.as_ref().is_some_and(is_current) {
                shared.field = Some((new_field().into(), layout.clone()));
            }
            shared.read = read;
            return true;
        }
        let (searches, steps) = self.demand.get(&key).copied().unwrap_or_default();
        let reaches = |least: (u32, u32)| searches >= least.0 && steps >= least.1;
        if !(reaches((POPULAR_SEARCHES, POPULAR_STEPS))
            || clock.is_crowded() && reaches(POPULAR_IF_FAR))
        {
            return false;
        }
        if fields.len() >= MAX_FIELDS {
            fields.retain(|_, shared| clock.since(shared.read) < CROWDED_LIFETIME);
        }
        let has_room = fields.len() < MAX_FIELDS;
        if has_room {
            let field = Some((new_field().into(), layout.clone()));
            fields.insert(key, SharedField { field, read });
        }
        has_room
    }

    /// Takes steps out of the budget, and gives the result if those were enough.
    fn work(
        &mut self,
        key: Option<FieldKey>,
        method: &mut Method,
        budget: &mut u32,
    ) -> Option<JobResult> {
        match method {
            Method::Search(search) => {
                let before = search.steps();
                let found = search.run(*budget, &mut self.scratch);
                *budget = budget.saturating_sub(search.steps() - before);
                let answer = found?;
                if let Some(key) = key {
                    let (searches, steps) = self.demand.entry(key).or_default();
                    *searches = searches.saturating_add(1);
                    *steps = steps.saturating_add(search.steps());
                }
                Some(JobResult::Answer(answer))
            }
            Method::Field(points, ends) => {
                let shared = key.and_then(|key| self.fields.get_mut(&key)?.field.as_mut());
                let Some((key, (field, _))) = key.zip(shared) else {
                    return Some(JobResult::Answer(Err(NoPath::Unreachable)));
                };
                let before = field.steps;
                // A field that a rollback snapshot shares is copied only if it has to expand.
                let known = field.reached(ends.start);
                let found = known.or_else(|| field.reach(ends.start, *budget));
                *budget = budget.saturating_sub(field.steps - before + READ_COST);
                Some(match found? {
                    Ok(entry) => JobResult::Unread(key, entry, *points, *ends),
                    Err(why) => JobResult::Answer(Err(why)),
                })
            }
        }
    }

    /// Reads the paths that are still unread, and gives the answers in order.
    fn answer(&self, mut all: Vec<(PathTicket, JobResult)>, requests: &mut PathRequests) {
        let read = |found: &mut JobResult| match found {
            JobResult::Answer(answer) => std::mem::replace(answer, Err(NoPath::Unreachable)),
            JobResult::Unread(key, entry, points, ends) => {
                let shared = self.fields.get(key).ok_or(NoPath::Unreachable)?;
                let (field, _) = shared.field.as_ref().ok_or(NoPath::Unreachable)?;
                Ok(field.read(*entry, *points, *ends))
            }
        };
        let answers = parallel::map_chunks_mut(&mut all, MIN_CHUNK, |_, part| {
            Vec::from_iter(part.iter_mut().map(|(id, found)| (*id, read(found))))
        });
        for (ticket, answer) in answers.into_iter().flatten() {
            requests.answer(ticket, answer);
        }
    }
}

/// A tick's steps. They follow the size of a crowd and not its backlog, so that a burst of requests is
/// served at an even rate.
fn tick_budget(layout: &Layout, crowd: usize) -> u32 {
    let for_crowd = (crowd * STEPS_PER_HUNDRED / 100) as u32;
    layout.tuning.path_steps.saturating_add(for_crowd)
}

/// Answers requests, oldest first, until the tick's steps are spent.
pub(crate) fn serve(
    layouts: Layouts,
    clock: Res<Clock>,
    rebuild: Res<RebuildState>,
    population: Query<(), With<StableId>>,
    mut requests: ResMut<PathRequests>,
    mut service: ResMut<PathService>,
) {
    let layout = &*layouts.usual;
    if rebuild.is_loading() {
        // Marks their meshes as used, so that those are baked before any others.
        for request in requests.iter() {
            layout.meshes.get(request.agent());
        }
        return;
    }
    if clock.begins_period(1.0) {
        service.demand.clear();
        let in_use = service.job.as_ref().and_then(|job| job.key);
        let fields = &mut service.fields;
        fields.retain(|&key, shared| {
            clock.since(shared.read) < FIELD_LIFETIME || Some(key) == in_use
        });
    }
    let crowd = clock.is_crowded().then(|| population.iter().len());
    let mut budget = tick_budget(layout, crowd.unwrap_or(0));
    // A job finishes on the mesh that it began on, since restarting on each new mesh would never end while an
    // obstacle keeps moving. Answer it first, because the next job may replace its flow field.
    if let Some(mut job) = service.job.take() {
        match service.work(job.key, &mut job.method, &mut budget) {
            Some(found) => service.answer(vec![(job.request.ticket, found)], &mut requests),
            None => service.job = Some(job),
        }
    }
    let most = requests.waiting().min((budget / REQUEST_COST) as usize);
    let (mut last, mut found) = (LastQuery::default(), Vec::with_capacity(most));
    while budget > 0
        && let Some(request) = requests.take()
    {
        let layout = layouts.by_digest(request.costs);
        let trip = last.update(&request, layout);
        let result = service.begin((&request, trip), layout, &clock, &mut budget);
        found.extend(result.map(|result| (request.ticket, result)));
    }
    service.answer(found, &mut requests);
}

pub(crate) fn plugin(app: &mut App) {
    let reset = |world: &mut World| world.insert_resource(PathService::default());
    app.init_resource::<PathService>()
        .register_state::<PathService>(reset, ResourceCopy::<PathService>::default())
        .register_exact_state::<PathService, _>("path_work", record::take, record::put);
}
