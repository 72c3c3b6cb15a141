//! Taking requests off the queue in batches, so that their ends are found on the mesh on several threads.

use std::ops::ControlFlow;

use super::{FEWEST, trip};
use crate::sim::parallel;
use crate::space::{
    Layouts, NoPath, Path, PathRequest, PathRequests,
    nav::{mesh::Ends, search::trip::Trip},
};

/// A request, with the spots to search between, or the answer if that needs no search.
pub(crate) struct Located {
    pub request: PathRequest,
    pub trip: Trip,
    pub ends: ControlFlow<Result<Path, NoPath>, Ends>,
}

#[derive(Default)]
pub(crate) struct Intake {
    /// The oldest is last.
    ahead: Vec<Located>,
    taken: usize,
}

impl Intake {
    /// The oldest request. `room` is about how many more there is time for on this tick.
    pub fn next(
        &mut self,
        requests: &mut PathRequests,
        room: usize,
        layouts: &Layouts,
    ) -> Option<Located> {
        if self.ahead.is_empty() {
            // No more than have been served, since the next may use up the tick.
            let batch = std::iter::from_fn(|| requests.take()).take(self.taken.min(room).max(1));
            self.ahead.extend(batch.map(|request| Located {
                trip: trip(&request, layouts.by_digest(request.costs)),
                ends: ControlFlow::Break(Err(NoPath::Unreachable)),
                request,
            }));
            self.ahead.reverse();
            parallel::map_chunks_mut(&mut self.ahead, FEWEST, |_, part| {
                for Located {
                    request,
                    trip,
                    ends,
                } in part
                {
                    let layout = layouts.by_digest(request.costs);
                    // A deck is small, so a path on one is found at once.
                    *ends = if layout.deck_under(trip.from).is_some() {
                        let access = (trip.access.clone(), f32::INFINITY);
                        ControlFlow::Break(layout.find_path(
                            [trip.from, trip.to],
                            request.agent(),
                            access,
                        ))
                    } else {
                        trip.ends(layout.tuning.snap_distance)
                    };
                }
            });
        }
        self.taken += 1;
        self.ahead.pop()
    }

    /// Those that there was no time for keep their places.
    pub fn put_back(self, requests: &mut PathRequests) {
        for it in self.ahead {
            requests.put_back(it.request);
        }
    }
}
