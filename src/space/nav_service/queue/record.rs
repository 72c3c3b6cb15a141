//! Saving the path service: what each search and flow field began from, and how many steps it has
//! taken. A load replays those steps.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FieldKey, Job, Method, PathService, SharedField, field_key, is_same_revision, trip};
use crate::sim::Tick;
use crate::space::nav::search::{Search, flow_field::FlowField};
use crate::space::nav::{access::Access, mesh::tile_set::MeshPoint};
use crate::space::{AreaCosts, Layout, NoPath, Path, PathRequest, PathRequests};
use crate::space::{level::passages::PassageStates, nav_service::rebuild::SiteRecord};

#[derive(Serialize, Deserialize, Default)]
pub(super) struct Record {
    job: Option<JobRecord>,
    demand: BTreeMap<FieldKey, (u32, u32)>,
    fields: BTreeMap<FieldKey, FieldRecord>,
}

#[derive(Serialize, Deserialize)]
struct JobRecord {
    request: PathRequest,
    bound: Option<FieldKey>,
    /// The steps that its A* search has taken, or `None` if it is waiting on a flow field.
    steps: Option<u32>,
    /// The revision, the mesh and the gates that it began with, if the level has changed since.
    level: Option<(u32, SiteRecord, Arc<PassageStates>)>,
    costs: AreaCosts,
    snap_distance: f32,
}

#[derive(Serialize, Deserialize)]
struct FieldRecord {
    /// The field's goal, steps and area costs. `None` if it is outdated and no job waits on it.
    spread: Option<(MeshPoint, u32, AreaCosts)>,
    read: Tick,
}

pub(crate) fn take(world: &World) -> Record {
    let (service, now) = (world.resource::<PathService>(), world.resource::<Layout>());
    let job = service.job.as_ref().map(|job| JobRecord::new(job, now));
    let awaited = job.as_ref().and_then(JobRecord::awaited);
    let fields = service.fields.iter().map(|(&key, shared)| {
        let field = shared.field.as_ref();
        let field =
            field.filter(|(_, layout)| is_same_revision(layout, now) || Some(key) == awaited);
        let spread = field.map(|(field, layout)| (field.goal, field.steps, layout.costs.clone()));
        let read = shared.read;
        (key, FieldRecord { spread, read })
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
    for (key, FieldRecord { spread, read }) in saved.fields.into_iter().take(super::MAX_FIELDS) {
        let awaiting = job.as_ref().filter(|(_, job)| job.awaited() == Some(key));
        let layout = awaiting.map_or(now, |(layout, _)| layout);
        let field = spread.and_then(|(goal, steps, costs)| {
            let (variant, polygon, uses, _) = key;
            let mut layout = layout.clone();
            layout.costs = costs;
            let mesh = layout.meshes.of_variant(variant);
            // The save may come from a build that bakes different polygons.
            let faces = mesh.tiles.of(goal.polygon)?.baked.faces.len();
            if goal.polygon.index as usize >= faces || goal.polygon != polygon {
                return None;
            }
            let mut field = FlowField::new(&mesh, &Access::new(&layout, uses), goal);
            field.catch_up(steps);
            Some((field.into(), layout))
        });
        service.fields.insert(key, SharedField { field, read });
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
    fn new(job: &Job, now: &Layout) -> Self {
        let layout = &job.layout;
        let level = (!is_same_revision(layout, now)).then(|| {
            let site = layout.meshes.source.record(now);
            (layout.revisions.latest, site, layout.gates.clone())
        });
        Self {
            request: job.request,
            bound: job.key,
            steps: match &job.method {
                Method::Search(search) => Some(search.steps()),
                Method::Field(..) => None,
            },
            level,
            costs: layout.costs.clone(),
            snap_distance: layout.tuning.snap_distance,
        }
    }

    /// The flow field that it is waiting on.
    fn awaited(&self) -> Option<FieldKey> {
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
        let has_its_field = self.awaited().is_some_and(|key| {
            let shared = service.fields.get(&key);
            Some(key) == field_key(&request, ends, &layout)
                && shared.is_some_and(|shared| shared.field.is_some())
        });
        let method = if has_its_field {
            Method::Field([trip.from, trip.to], ends)
        } else {
            let mut search = Search::new(trip, ends, f32::INFINITY, &mut service.scratch);
            if let Some(answer) = search.run(self.steps.unwrap_or(0), &mut service.scratch) {
                return ControlFlow::Break(answer);
            }
            Method::Search(search)
        };
        ControlFlow::Continue(Job {
            request,
            key: self.bound,
            method,
            layout,
        })
    }
}
