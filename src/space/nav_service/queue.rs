//! The path service: answers requests within the tick's step budget, by A* or from shared flow fields.

mod batch;
mod record;

use std::{collections::BTreeMap, ops::ControlFlow};

use bevy::prelude::*;

use super::rebuild::RebuildState;
use crate::sim::{Clock, StateAppExt, Tick, parallel};
use crate::space::nav::mesh::{Endpoints, tile_set::PolygonId, variants::Variant};
use crate::space::nav::search::flow_field::{FlowEntry, FlowField};
use crate::space::nav::search::{Scratch, Search, trip::PathQuery};
use crate::space::{
    AvoidedLinks, Layout, Layouts, LinkKinds, NoPath, Path, PathRequest, PathRequests, PathTicket,
    nav::access::Access,
};
use batch::{LocatedRequest, RequestBatch};

/// A goal gets a flow field once it has taken this many searches within a second, and `POPULAR_STEPS` steps.
const POPULAR_SEARCHES: u32 = 24;
/// The search steps that a goal must take within a second to get a flow field.
const POPULAR_STEPS: u32 = 2000;
/// The most flow fields that are kept. Further goals use A*.
const MAX_FIELDS: usize = 12;
/// Seconds after which an unread field is dropped.
const FIELD_LIFETIME: f32 = 5.0;
/// The shorter lifetime that applies while `MAX_FIELDS` fields exist.
const CROWDED_LIFETIME: f32 = 0.5;
/// The cost of reading a path off a field, in steps.
const READ_COST: u32 = 10;
/// The step budget per waiting request. It applies when the total exceeds `path_steps`.
const STEPS_PER_REQUEST: usize = 2;
/// Fewer requests than this are not worth a thread.
const MIN_CHUNK: usize = 48;

/// What requests must have in common to share a flow field: the mesh, the goal's polygon, the link
/// kinds, and the digest of the area costs.
type FieldKey = (Variant, PolygonId, LinkKinds, u64);

/// A request that avoids a link cannot share a field.
fn field_key(request: &PathRequest, ends: Endpoints, layout: &Layout) -> Option<FieldKey> {
    let variant = layout.meshes.variant(request.agent());
    let (goal, costs) = (ends.goal.polygon, layout.costs.digest());
    (request.shunned == AvoidedLinks::default()).then_some((variant, goal, request.uses, costs))
}

enum Method {
    Search(Search),
    Field(PathQuery, Endpoints),
}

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
    Unread(FieldKey, FlowEntry, PathQuery, Endpoints),
}

struct SharedField {
    /// The field and the layout it was built on. A save drops an outdated field, but keeps its entry.
    field: Option<(FlowField, Layout)>,
    read: Tick,
}

fn is_same_revision(a: &Layout, b: &Layout) -> bool {
    a.revisions.latest == b.revisions.latest
}

fn trip(request: &PathRequest, layout: &Layout) -> PathQuery {
    let [from, to] = [request.from, request.to].map(|at| layout.axes.point(at));
    let access = Access::of(request, layout);
    let closest = (request.or_closest && layout.platform_under(from).is_none())
        .then(|| layout.closest_point([from, to], request.agent(), &access));
    PathQuery {
        mesh: layout.meshes.get(request.agent()),
        to: closest.flatten().unwrap_or(to),
        access,
        from,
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

impl PathService {
    pub fn fields(&self) -> usize {
        self.fields.len()
    }

    /// Chooses between A* and a flow field, or gives the answer if the request needs neither.
    fn begin(
        &mut self,
        located: LocatedRequest,
        layout: &Layout,
        clock: &Clock,
    ) -> ControlFlow<Result<Path, NoPath>, Job> {
        let (request, trip, ends) = (located.request, located.trip, located.ends?);
        let (key, fields) = (field_key(&request, ends, layout), &mut self.fields);
        let is_popular = |key: &FieldKey| {
            let (searches, steps) = self.demand.get(key).copied().unwrap_or_default();
            fields.contains_key(key) || (searches >= POPULAR_SEARCHES && steps >= POPULAR_STEPS)
        };
        let popular = key.filter(is_popular);
        if fields.len() >= MAX_FIELDS {
            fields.retain(|_, shared| clock.since(shared.read) < CROWDED_LIFETIME);
        }
        let has_room = |key: &FieldKey| fields.len() < MAX_FIELDS || fields.contains_key(key);
        let method = match popular.filter(has_room) {
            None => Method::Search(Search::new(trip, ends, f32::INFINITY, &mut self.scratch)),
            Some(key) => {
                let kept = fields.remove(&key).and_then(|shared| shared.field);
                let kept = kept.filter(|(_, built_on)| is_same_revision(built_on, layout));
                let new = || FlowField::new(&trip.mesh, &trip.access, ends.goal);
                let field = kept.or_else(|| Some((new(), layout.clone())));
                let read = clock.tick();
                fields.insert(key, SharedField { field, read });
                Method::Field(trip, ends)
            }
        };
        ControlFlow::Continue(Job {
            request,
            key,
            method,
            layout: layout.clone(),
        })
    }

    /// Takes steps out of the budget, and keeps the job for the next tick if those were not enough.
    fn work(&mut self, mut job: Job, budget: &mut u32) -> Option<(PathTicket, JobResult)> {
        let shared = job.key.and_then(|key| self.fields.get_mut(&key));
        let field = job.key.zip(shared.and_then(|shared| shared.field.as_mut()));
        let (ticket, most) = (job.request.ticket, *budget);
        let mut spend = |steps: u32| *budget = most.saturating_sub(steps.max(1));
        job.method = match (job.method, field) {
            (Method::Search(mut search), _) => {
                let before = search.steps();
                let found = search.run(most, &mut self.scratch);
                spend(search.steps() - before);
                if let Some(answer) = found {
                    if let Some(key) = job.key {
                        let (searches, steps) = self.demand.entry(key).or_default();
                        *searches = searches.saturating_add(1);
                        *steps = steps.saturating_add(search.steps());
                    }
                    return Some((ticket, JobResult::Answer(answer)));
                }
                Method::Search(search)
            }
            (Method::Field(trip, ends), Some((key, (field, _)))) => {
                let before = field.steps;
                let found = field.reach(ends.start, most);
                spend(field.steps - before + READ_COST);
                match found {
                    Some(Ok(entry)) => {
                        return Some((ticket, JobResult::Unread(key, entry, trip, ends)));
                    }
                    Some(Err(why)) => return Some((ticket, JobResult::Answer(Err(why)))),
                    None => Method::Field(trip, ends),
                }
            }
            (Method::Field(..), None) => {
                spend(0);
                return Some((ticket, JobResult::Answer(Err(NoPath::Unreachable))));
            }
        };
        self.job = Some(job);
        None
    }

    /// Reads the paths that are still unread, and gives the answers in order.
    fn answer(&self, mut all: Vec<(PathTicket, JobResult)>, requests: &mut PathRequests) {
        let read = |found: &mut JobResult| match found {
            JobResult::Answer(answer) => std::mem::replace(answer, Err(NoPath::Unreachable)),
            JobResult::Unread(key, entry, trip, ends) => {
                let shared = self.fields.get(key).ok_or(NoPath::Unreachable)?;
                let (field, _) = shared.field.as_ref().ok_or(NoPath::Unreachable)?;
                Ok(field.read(*entry, trip, *ends))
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

/// Answers requests, oldest first, until the tick's steps are spent.
pub(crate) fn serve(
    layouts: Layouts,
    clock: Res<Clock>,
    rebuild: Res<RebuildState>,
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
    let for_backlog = (requests.waiting() * STEPS_PER_REQUEST) as u32;
    let mut budget = layout.tuning.path_steps.max(for_backlog);
    // A job finishes on the mesh that it began on, since restarting on each new mesh would never end while an
    // obstacle keeps moving. Answer it first, because the next job may replace its flow field.
    if let Some(job) = service.job.take() {
        let found = service.work(job, &mut budget);
        service.answer(Vec::from_iter(found), &mut requests);
    }
    let (mut batch, mut found) = (RequestBatch::default(), Vec::new());
    while budget > 0
        && let Some(next) = batch.next(&mut requests, (budget / READ_COST) as usize, &layouts)
    {
        let (ticket, layout) = (next.request.ticket, layouts.by_digest(next.request.costs));
        match service.begin(next, layout, &clock) {
            ControlFlow::Continue(job) => found.extend(service.work(job, &mut budget)),
            ControlFlow::Break(answer) => {
                found.push((ticket, JobResult::Answer(answer)));
                budget -= 1;
            }
        }
    }
    batch.put_back(&mut requests);
    service.answer(found, &mut requests);
}

pub(crate) fn plugin(app: &mut App) {
    let reset = |world: &mut World| world.insert_resource(PathService::default());
    app.init_resource::<PathService>()
        .register_state::<PathService>(reset)
        .register_exact_state::<PathService, _>("path_work", record::take, record::put);
}
