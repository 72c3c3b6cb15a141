//! Path work as a save holds it: what each search and field began from, and how many steps it has
//! taken. A load takes those steps again.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Bound, Job, Method, PathService, Shared, bound, have_the_same_ways, trip};
use crate::sim::Tick;
use crate::space::{
    AreaCosts, Layout, NoPath, Path, PathRequest, PathRequests,
    level::passages::PassageStates,
    nav::{
        access::Access,
        mesh::tile_set::Spot,
        search::{Search, flow_field::Field},
    },
    nav_service::rebuild::SiteRecord,
};

#[derive(Serialize, Deserialize, Default)]
pub(super) struct Record {
    job: Option<JobRecord>,
    demand: BTreeMap<Bound, (u32, u32)>,
    fields: BTreeMap<Bound, FieldRecord>,
}

#[derive(Serialize, Deserialize)]
struct JobRecord {
    request: PathRequest,
    bound: Option<Bound>,
    /// The steps of its own search. With `None` it is waiting on a field.
    steps: Option<u32>,
    /// The revision, the mesh and the gates that it began with, if the level has changed since.
    level: Option<(u32, SiteRecord, Arc<PassageStates>)>,
    costs: AreaCosts,
    snap_distance: f32,
}

#[derive(Serialize, Deserialize)]
struct FieldRecord {
    /// Its goal, its steps and its costs of areas, unless it is outdated and no job waits on it.
    spread: Option<(Spot, u32, AreaCosts)>,
    read: Tick,
}

pub(crate) fn take(world: &World) -> Record {
    let (service, now) = (world.resource::<PathService>(), world.resource::<Layout>());
    let job = service.job.as_ref().map(
        |Job {
             request,
             bound,
             method,
             layout,
         }| JobRecord {
            request: *request,
            bound: *bound,
            steps: match method {
                Method::Search(search) => Some(search.steps()),
                Method::Field(..) => None,
            },
            level: (!have_the_same_ways(layout, now)).then(|| {
                (
                    layout.revisions.latest,
                    layout.meshes.site.record(now),
                    layout.gates.clone(),
                )
            }),
            costs: layout.costs.clone(),
            snap_distance: layout.tuning.snap_distance,
        },
    );
    let awaited = job.as_ref().and_then(JobRecord::awaited);
    let fields = service
        .fields
        .iter()
        .map(|(&bound, Shared { field, read })| {
            let field = field
                .as_ref()
                .filter(|it| have_the_same_ways(&it.1, now) || Some(bound) == awaited);
            (
                bound,
                FieldRecord {
                    spread: field
                        .map(|(field, layout)| (field.goal, field.steps, layout.costs.clone())),
                    read: *read,
                },
            )
        });
    Record {
        fields: fields.collect(),
        demand: service.demand.clone(),
        job,
    }
}

pub(crate) fn put(saved: Option<Record>, world: &mut World) {
    let (saved, now) = (saved.unwrap_or_default(), world.resource::<Layout>());
    let mut service = PathService {
        demand: saved.demand,
        ..default()
    };
    let job = saved.job.map(|mut job| (job.layout(now), job));
    for (bound, FieldRecord { spread, read }) in saved.fields.into_iter().take(super::MOST_FIELDS) {
        let awaiting = job.as_ref().filter(|(_, job)| job.awaited() == Some(bound));
        let layout = awaiting.map_or(now, |(layout, _)| layout);
        let field = spread.and_then(|(goal, steps, costs)| {
            let layout = Layout {
                costs,
                ..layout.clone()
            };
            let mesh = layout.meshes.of_variant(bound.0);
            // Another build may bake other polygons.
            mesh.tiles
                .of(goal.polygon)?
                .draft
                .faces
                .get(goal.polygon.index as usize)
                .filter(|_| goal.polygon == bound.1)?;
            let mut field = Field::new(&mesh, &Access::new(&layout, bound.2), goal);
            field.catch_up(steps);
            Some((field, layout))
        });
        service.fields.insert(bound, Shared { field, read });
    }
    if let Some((layout, job)) = job {
        match job.resume(layout, &mut service) {
            ControlFlow::Continue(job) => service.job = Some(job),
            ControlFlow::Break(answer) => world
                .resource_mut::<PathRequests>()
                .answer(job.request.ticket, answer),
        }
    }
    world.insert_resource(service);
}

impl JobRecord {
    fn awaited(&self) -> Option<Bound> {
        self.bound.filter(|_| self.steps.is_none())
    }

    fn layout(&mut self, now: &Layout) -> Layout {
        let mut layout = now.clone();
        if let Some((revision, site, gates)) = self.level.take() {
            (layout.revisions.latest, layout.meshes, layout.gates) =
                (revision, site.meshes(now), gates);
        }
        layout.costs = self.costs.clone();
        layout.tuning.snap_distance = self.snap_distance;
        layout
    }

    fn resume(
        &self,
        layout: Layout,
        service: &mut PathService,
    ) -> ControlFlow<Result<Path, NoPath>, Job> {
        let request = self.request;
        let trip = trip(&request, &layout);
        let ends = trip.ends(self.snap_distance)?;
        let has_its_field = self.awaited().is_some_and(|it| {
            Some(it) == bound(&request, ends, &layout)
                && service.fields.get(&it).is_some_and(|it| it.field.is_some())
        });
        let method = if has_its_field {
            Method::Field(trip, ends)
        } else {
            let mut search = Search::new(trip, ends, f32::INFINITY, &mut service.scratch);
            if let Some(answer) = search.run(self.steps.unwrap_or(0), &mut service.scratch) {
                return ControlFlow::Break(answer);
            }
            Method::Search(search)
        };
        ControlFlow::Continue(Job {
            request,
            bound: self.bound,
            method,
            layout,
        })
    }
}
