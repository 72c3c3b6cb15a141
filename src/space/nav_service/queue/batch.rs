//! Request batching: takes requests off the queue in batches, to find their ends on the mesh in parallel.

use std::ops::ControlFlow;

use super::{MIN_CHUNK, trip};
use crate::sim::parallel;
use crate::space::nav::{mesh::Endpoints, search::trip::PathQuery};
use crate::space::{Layouts, NoPath, Path, PathRequest, PathRequests};

/// A request, with the endpoints to search between, or the answer if that needs no search.
pub(crate) struct LocatedRequest {
    pub request: PathRequest,
    pub trip: PathQuery,
    pub ends: ControlFlow<Result<Path, NoPath>, Endpoints>,
}

#[derive(Default)]
pub(crate) struct RequestBatch {
    /// Requests that are located but not yet served, oldest last.
    ahead: Vec<LocatedRequest>,
    taken: usize,
}

impl RequestBatch {
    /// The oldest request. `room` is about how many more there is time for on this tick.
    pub fn next(
        &mut self,
        requests: &mut PathRequests,
        room: usize,
        layouts: &Layouts,
    ) -> Option<LocatedRequest> {
        if self.ahead.is_empty() {
            // Take no more than were served so far, since the next request may use up the tick's budget.
            let batch = std::iter::from_fn(|| requests.take()).take(self.taken.min(room).max(1));
            self.ahead.extend(batch.map(|request| LocatedRequest {
                trip: trip(&request, layouts.by_digest(request.costs)),
                ends: ControlFlow::Break(Err(NoPath::Unreachable)),
                request,
            }));
            self.ahead.reverse();
            parallel::map_chunks_mut(&mut self.ahead, MIN_CHUNK, |_, part| {
                for located in part {
                    let (request, trip) = (&located.request, &located.trip);
                    let layout = layouts.by_digest(request.costs);
                    // A moving platform is small, so a path on one is found at once.
                    located.ends = if layout.platform_under(trip.from).is_some() {
                        let (ends, agent) = ([trip.from, trip.to], request.agent());
                        let access = (trip.access.clone(), f32::INFINITY);
                        ControlFlow::Break(layout.find_path(ends, agent, access))
                    } else {
                        trip.ends(layout.tuning.snap_distance)
                    };
                }
            });
        }
        self.taken += 1;
        self.ahead.pop()
    }

    /// Returns the requests that there was no time for to the front of the queue.
    pub fn put_back(self, requests: &mut PathRequests) {
        for located in self.ahead {
            requests.put_back(located.request);
        }
    }
}
