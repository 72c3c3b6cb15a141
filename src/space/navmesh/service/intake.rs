//! Taking requests off the queue in batches, so that their ends are found on the mesh on several threads.

use std::ops::ControlFlow;

use super::{FEWEST, Spot, Trip, trip};
use crate::sim::spread;
use crate::space::{Layout, NoPath, Path, PathRequest, PathRequests};

/// A request, with the spots to search between, or the answer if that needs no search.
pub(super) struct Located {
    pub request: PathRequest,
    pub trip: Trip,
    pub ends: ControlFlow<Result<Path, NoPath>, (Spot, Spot)>,
}

#[derive(Default)]
pub(super) struct Intake {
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
        layout: &Layout,
    ) -> Option<Located> {
        if self.ahead.is_empty() {
            // No more than have been served, since the next may use up the tick.
            let batch = std::iter::from_fn(|| requests.take()).take(self.taken.min(room).max(1));
            self.ahead.extend(batch.map(|request| Located {
                trip: trip(&request, layout),
                ends: ControlFlow::Break(Err(NoPath::Unreachable)),
                request,
            }));
            self.ahead.reverse();
            spread::parts(&mut self.ahead, FEWEST, |_, part| {
                for it in part {
                    it.ends = it.trip.ends(layout.tuning.snap_distance);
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
