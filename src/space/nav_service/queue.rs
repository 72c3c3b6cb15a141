//! Answering the tick's requests for paths under its budget, by a search each or by shared fields.

mod intake;
mod record;

use std::{collections::BTreeMap, ops::ControlFlow};

use bevy::prelude::*;

use super::rebuild::NavWork;
use crate::sim::{Clock, StateAppExt, Tick, parallel};
use crate::space::{
    AvoidedLinks, Layout, Layouts, LinkKinds, NoPath, Path, PathRequest, PathRequests, PathTicket,
    nav::{
        access::Access,
        mesh::{Ends, tile_set::PolygonId, variants::Variant},
        search::{
            Scratch, Search,
            flow_field::{Entry, Field},
            trip::Trip,
        },
    },
};
use intake::{Intake, Located};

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
/// Fewer requests than this are not worth a thread.
const FEWEST: usize = 48;

/// Those who can share a field: the mesh, the goal's polygon, the links that they use, and the digest
/// of their costs of areas.
type Bound = (Variant, PolygonId, LinkKinds, u64);

/// One that shuns a link shares nothing.
fn bound(request: &PathRequest, ends: Ends, layout: &Layout) -> Option<Bound> {
    let variant = layout.meshes.variant(request.agent());
    (request.shunned == AvoidedLinks::default()).then(|| {
        (
            variant,
            ends.goal.polygon,
            request.uses,
            layout.costs.digest(),
        )
    })
}

enum Method {
    Search(Search),
    Field(Trip, Ends),
}

struct Job {
    request: PathRequest,
    bound: Option<Bound>,
    method: Method,
    /// The level as it was when the job began.
    layout: Layout,
}

/// What came of a request.
enum Found {
    Answer(Result<Path, NoPath>),
    /// A path that has yet to be read off a field.
    Unread(Bound, Entry, Trip, Ends),
}

struct Shared {
    /// With the level that it is for. A save drops one that is outdated, and keeps its place.
    field: Option<(Field, Layout)>,
    read: Tick,
}

fn have_the_same_ways(a: &Layout, b: &Layout) -> bool {
    a.revisions.latest == b.revisions.latest
}

fn trip(request: &PathRequest, layout: &Layout) -> Trip {
    let [from, to] = [request.from, request.to].map(|at| layout.axes.point(at));
    let access = Access::of(request, layout);
    let closest = (request.or_closest && layout.deck_under(from).is_none())
        .then(|| layout.closest_point([from, to], request.agent(), &access));
    Trip {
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
    demand: BTreeMap<Bound, (u32, u32)>,
    fields: BTreeMap<Bound, Shared>,
}

impl PathService {
    pub fn fields(&self) -> usize {
        self.fields.len()
    }

    fn begin(
        &mut self,
        Located {
            request,
            trip,
            ends,
        }: Located,
        layout: &Layout,
        clock: &Clock,
    ) -> ControlFlow<Result<Path, NoPath>, Job> {
        let ends = ends?;
        let bound = bound(&request, ends, layout);
        let is_popular = |it: &Bound| {
            self.fields.contains_key(it)
                || self
                    .demand
                    .get(it)
                    .is_some_and(|it| it.0 >= POPULAR.0 && it.1 >= POPULAR.1)
        };
        let shared = bound.filter(is_popular);
        if self.fields.len() >= MOST_FIELDS {
            self.fields.retain(|_, it| clock.since(it.read) < IN_USE);
        }
        let has_room = |it: &Bound| self.fields.len() < MOST_FIELDS || self.fields.contains_key(it);
        let method = match shared.filter(has_room) {
            None => Method::Search(Search::new(trip, ends, f32::INFINITY, &mut self.scratch)),
            Some(shared) => {
                let kept = self
                    .fields
                    .remove(&shared)
                    .and_then(|it| it.field)
                    .filter(|it| have_the_same_ways(&it.1, layout));
                let field = kept.or_else(|| {
                    Some((
                        Field::new(&trip.mesh, &trip.access, ends.goal),
                        layout.clone(),
                    ))
                });
                self.fields.insert(
                    shared,
                    Shared {
                        field,
                        read: clock.tick(),
                    },
                );
                Method::Field(trip, ends)
            }
        };
        ControlFlow::Continue(Job {
            request,
            bound,
            method,
            layout: layout.clone(),
        })
    }

    /// Takes steps out of the budget, and keeps the job for the next tick if those were not enough.
    fn work(&mut self, mut job: Job, budget: &mut u32) -> Option<(PathTicket, Found)> {
        let field =
            (job.bound).and_then(|it| Some((it, self.fields.get_mut(&it)?.field.as_mut()?)));
        let (ticket, most) = (job.request.ticket, *budget);
        let mut spend = |steps: u32| *budget = most.saturating_sub(steps.max(1));
        job.method = match (job.method, field) {
            (Method::Search(mut search), _) => {
                let before = search.steps();
                let found = search.run(most, &mut self.scratch);
                spend(search.steps() - before);
                if let Some(answer) = found {
                    if let Some(bound) = job.bound {
                        let demand = self.demand.entry(bound).or_default();
                        *demand = (
                            demand.0.saturating_add(1),
                            demand.1.saturating_add(search.steps()),
                        );
                    }
                    return Some((ticket, Found::Answer(answer)));
                }
                Method::Search(search)
            }
            (Method::Field(trip, ends), Some((bound, (field, _)))) => {
                let before = field.steps;
                let found = field.reach(ends.start, most);
                spend(field.steps - before + READING);
                match found {
                    Some(Ok(it)) => return Some((ticket, Found::Unread(bound, it, trip, ends))),
                    Some(Err(why)) => return Some((ticket, Found::Answer(Err(why)))),
                    None => Method::Field(trip, ends),
                }
            }
            (Method::Field(..), None) => {
                spend(0);
                return Some((ticket, Found::Answer(Err(NoPath::Unreachable))));
            }
        };
        self.job = Some(job);
        None
    }

    /// Reads the paths that are still unread, and gives the answers in order.
    fn answer(&self, mut all: Vec<(PathTicket, Found)>, requests: &mut PathRequests) {
        let read = |found: &mut Found| match found {
            Found::Answer(answer) => std::mem::replace(answer, Err(NoPath::Unreachable)),
            Found::Unread(bound, entry, trip, ends) => {
                let field = self.fields.get(bound).and_then(|it| it.field.as_ref());
                Ok(field
                    .ok_or(NoPath::Unreachable)?
                    .0
                    .read(*entry, trip, *ends))
            }
        };
        let answers = parallel::map_chunks_mut(&mut all, FEWEST, |_, part| {
            Vec::from_iter(part.iter_mut().map(|(ticket, it)| (*ticket, read(it))))
        });
        for (ticket, answer) in answers.into_iter().flatten() {
            requests.answer(ticket, answer);
        }
    }
}

/// Answers requests, oldest first, until the tick's steps are spent.
pub(crate) fn serve(
    (layouts, clock, work): (Layouts, Res<Clock>, Res<NavWork>),
    mut requests: ResMut<PathRequests>,
    mut service: ResMut<PathService>,
) {
    let layout = &*layouts.usual;
    if work.is_loading() {
        // Their meshes are baked before any others.
        requests
            .iter()
            .for_each(|request| drop(layout.meshes.get(request.agent())));
        return;
    }
    if clock.begins_period(1.0) {
        service.demand.clear();
        let in_use = service.job.as_ref().and_then(|job| job.bound);
        service
            .fields
            .retain(|&bound, it| clock.since(it.read) < KEPT || Some(bound) == in_use);
    }
    let mut budget = layout
        .tuning
        .path_steps
        .max((requests.waiting() * PER_REQUEST) as u32);
    // Starting again on each new mesh would never end while an obstacle keeps moving, so a job ends on
    // the mesh that it began on. It is answered first, as the next may replace its field.
    if let Some(job) = service.job.take() {
        let found = service.work(job, &mut budget);
        service.answer(Vec::from_iter(found), &mut requests);
    }
    let (mut intake, mut found) = (Intake::default(), Vec::new());
    while budget > 0
        && let Some(next) = intake.next(&mut requests, (budget / READING) as usize, &layouts)
    {
        let (ticket, layout) = (next.request.ticket, layouts.by_digest(next.request.costs));
        match service.begin(next, layout, &clock) {
            ControlFlow::Continue(job) => found.extend(service.work(job, &mut budget)),
            ControlFlow::Break(answer) => {
                found.push((ticket, Found::Answer(answer)));
                budget -= 1;
            }
        }
    }
    intake.put_back(&mut requests);
    service.answer(found, &mut requests);
}

pub(crate) fn plugin(app: &mut App) {
    let reset = |world: &mut World| world.insert_resource(PathService::default());
    app.init_resource::<PathService>()
        .register_state::<PathService>(reset)
        .register_exact_state::<PathService, _>("path_work", record::take, record::put);
}
