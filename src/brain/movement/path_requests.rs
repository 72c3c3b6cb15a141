//! Deciding when an NPC needs a new path, and taking in the answer.

use bevy::{prelude::*, utils::Parallel};

use crate::actor::{Awake, Coasting, Figure, Pose};
use crate::brain::{
    BrainTuning, Locomotion, Route, Travel,
    route::{Course, Delays, Ending, ON_CORNER, staleness::Basis},
    tasks::progress::OrderProgress,
};
use crate::orders::Failure;
use crate::settings::Live;
use crate::sim::{Clock, Point, StableId, StableIds, parallel};
use crate::space::{AreaCosts, Layouts, NoPath, PathRequest, PathRequests, PathStep, STOREY};

/// A path falls short if it ends this many metres further from its goal than the NPC's radius.
const SHORT: f32 = 0.3;

/// An NPC this near to its goal keeps to its way round an obstacle until the goal has moved as far, in metres.
const CLOSE_QUARTERS: f32 = 12.0;

type Traveller<'a> = (
    &'a StableId,
    &'a Pose,
    &'a Figure,
    &'a Locomotion,
    &'a OrderProgress,
    &'a Coasting,
    Option<&'a AreaCosts>,
);

pub(crate) fn plan(
    mut npcs: Query<(Traveller, &mut Route), Awake>,
    (layouts, clock, tuning): (Layouts, Res<Clock>, Res<Live<BrainTuning>>),
    mut requests: ResMut<PathRequests>,
) {
    let check = clock.every(
        tuning
            .coasting
            .on_the_beat(tuning.route.stuck_window / 2.0, &clock),
    );
    let retry = clock.every(
        tuning
            .coasting
            .on_the_beat(tuning.route.retry_after, &clock),
    );
    let (axes, tuning) = (layouts.usual.axes, &tuning.route);
    let asking = Parallel::<Vec<_>>::default();
    parallel::for_each_if(
        &mut npcs,
        |npc| !npc.0.5.0,
        |((&id, pose, figure, locomotion, conduct, _, costs), mut route)| {
            if route.travel == Travel::Crossing {
                return;
            }
            let Some((at, destination)) = pose.at.zip(conduct.intent.go) else {
                if route.travel != Travel::Idle {
                    route.stop(Travel::Idle);
                    route.asked = None;
                }
                return;
            };
            let (route, layout) = (&mut *route, layouts.of(costs));
            let hull = locomotion.hull(figure);
            let goal = layout.before_any_door(axes.point(destination.to), at, hull);
            let distance = at.ground.distance(goal.ground);
            let jumped = route.goal.distance(goal) > tuning.slack + distance * tuning.goal_drift;
            route.goal = goal;
            let within = destination.within.max(ON_CORNER);
            let rise = (goal.height - at.height).abs();
            let is_level = rise < if locomotion.flies { within } else { STOREY };
            if distance <= within && is_level && !layout.is_barred(at, goal) {
                route.arrive(at.ground);
                (route.asked, route.falls_short) = (Some(goal), false);
                return;
            }
            if !locomotion.can_move() {
                route.stop(Travel::Blocked(Failure::Unable));
                return;
            }
            if jumped {
                route.start_over();
                route.falls_short = false;
            }
            let can_fly_there =
                || locomotion.flies && layout.is_lane_clear(at, goal, hull, hull.radius);
            let allowed = (distance * tuning.goal_drift).max(tuning.least_drift);
            // It keeps to one way round a fence, or an enemy that sways behind that would hold it at the middle.
            let is_committed = |drift: f32| {
                route.travel == Travel::Going
                    && route.corners.len() > 1
                    && distance.max(drift) < CLOSE_QUARTERS
                    && !layout.is_lane_clear(at, goal, hull, hull.radius)
            };
            let drift = route.asked.map(|asked| asked.distance(goal));
            let drifted = drift.is_none_or(|drift| {
                drift > allowed && (clock.is_crowded() || !is_committed(drift))
            });
            let may_have_a_way =
                route.falls_short && route.basis.is_old(layout) && check.is_due(id);
            let outdated = match route.travel {
                Travel::Idle => true,
                Travel::Arrived => {
                    let slack = if route.falls_short {
                        figure.radius
                    } else {
                        tuning.slack
                    };
                    at.ground.distance(route.origin.ground) > slack || may_have_a_way
                }
                Travel::Crossing => false,
                Travel::Planning => route.patience().is_some_and(|until| {
                    route.basis.is_old(layout) || clock.reached(until) || check.is_due(id)
                }),
                Travel::Blocked(Failure::Stuck) if retry.is_due(id) => true,
                Travel::Blocked(_) => route.basis.is_old(layout),
                Travel::Going => {
                    let is_outdated = may_have_a_way
                        || route.is_outdated((at, figure.radius), layout, check.is_due(id));
                    let cut_off =
                        |&next: &Point| match route.links.is_ahead() && route.corners.len() == 1 {
                            // The doorway is inside the door.
                            true => layout.is_barred(
                                at,
                                Point::new(
                                    next.ground.move_towards(at.ground, figure.radius),
                                    at.height,
                                ),
                            ),
                            false => !layout.is_lane_clear(at, next, route.hull(hull), 0.0),
                        };
                    let can_take_off = || route.course != Course::Airborne && can_fly_there();
                    let last_leg = route.corners.len() == 1 && route.ending == Ending::OnGoal;
                    let next = if last_leg {
                        Some(&goal)
                    } else {
                        route.corners.last()
                    };
                    is_outdated
                        || route.is_running_out(at)
                        || check.is_due(id) && (next.is_some_and(cut_off) || can_take_off())
                }
            };
            if (drifted || outdated) && can_fly_there() {
                (route.travel, route.is_asking, route.rest, route.asked) =
                    (Travel::Going, false, None, Some(goal));
                (route.course, route.ending, route.seen) =
                    (Course::Airborne, Ending::OnGoal, at.ground);
                route.basis = Basis::of(layout);
                (route.corners, route.falls_short) = (vec![goal], false);
                route.links.expect(None);
            } else if (drifted || outdated) && !route.is_asking {
                if route.travel != Travel::Going {
                    (route.travel, route.is_queueing) = (Travel::Planning, false);
                }
                route.requests = route.requests.wrapping_add(1);
                let [from, to] = [at, goal].map(|it| axes.position(it));
                let mut request = PathRequest::new(
                    id,
                    route.requests.into(),
                    from,
                    to,
                    locomotion.agent(figure),
                );
                request.or_closest = destination.or_closest && route.falls_short;
                request.costs = costs
                    .filter(|_| layout.has_areas())
                    .map_or(0, AreaCosts::digest);
                (request.shunned, route.origin, route.seen) =
                    (route.links.shunned(&clock), at, at.ground);
                (route.is_asking, route.asked) = (true, Some(goal));
                route.basis = Basis::of(layout);
                asking.borrow_local_mut().push(request);
            }
        },
    );
    for request in parallel::sorted(asking, |request| request.ticket.npc()) {
        requests.ask(request);
    }
}

pub(crate) fn accept(
    mut requests: ResMut<PathRequests>,
    mut routes: Query<(&mut Route, &mut Coasting, &OrderProgress, &Figure)>,
    (ids, layouts): (Res<StableIds>, Layouts),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
) {
    let (layout, axes) = (&*layouts.usual, layouts.usual.axes);
    for (ticket, answer) in requests.answers() {
        let route = ids
            .entity(ticket.npc())
            .and_then(|npc| routes.get_mut(npc).ok());
        let route =
            route.filter(|it| it.0.is_asking && u32::from(it.0.requests) == ticket.serial());
        let Some((route, mut coasting, conduct, figure)) = route else {
            continue;
        };
        let route = route.into_inner();
        if route.travel != Travel::Going {
            coasting.0 = false;
        }
        let path = match answer {
            Ok(path) => path,
            // Looking for the closest point costs more, so it is asked for only after a plain path.
            Err(NoPath::Unreachable | NoPath::GoalOffMesh)
                if !route.falls_short && conduct.intent.go.is_some_and(|go| go.or_closest) =>
            {
                (route.falls_short, route.is_asking, route.asked) = (true, false, None);
                coasting.0 = false;
                continue;
            }
            Err(_) if route.is_worth_waiting(layout, &clock, tuning.route.crossing_time) => {
                let delays = route.links.delays();
                route.stop(Travel::Planning);
                route.links.set_delays(delays);
                continue;
            }
            Err(why) => {
                route.stop(Travel::Blocked(Failure::NoPath(why)));
                continue;
            }
        };
        route.links.set_delays(Delays {
            patience: None,
            ..route.links.delays()
        });
        route.corners = Vec::with_capacity(path.steps().len());
        let mut link = None;
        for step in path.steps() {
            match *step {
                PathStep::Walk(corner) => route.corners.push(axes.point(corner)),
                PathStep::Cross { link: id, kind, to } => {
                    link = Some((id, kind, axes.point(to)));
                    break;
                }
            }
        }
        if link.is_some() && route.corners.is_empty() {
            route.corners.push(route.origin);
        }
        route.corners.reverse();
        route.links.expect(link);
        let is_level = route
            .corners
            .iter()
            .all(|it| (it.height - route.origin.height).abs() < 0.01);
        route.course = if is_level {
            Course::Level
        } else {
            Course::Graded
        };
        let usable = path
            .steps()
            .iter()
            .all(|step| axes.point(step.end()).is_usable());
        let Some(end) = route.corners.first().filter(|_| usable) else {
            error_once!(
                "a path with no steps, or with a position that is not a number, is refused"
            );
            route.stop(Travel::Blocked(Failure::Invalid));
            continue;
        };
        if let Some((last, asked)) = path
            .steps()
            .last()
            .zip(route.asked)
            .filter(|_| !path.is_partial())
        {
            route.falls_short = axes.point(last.end()).distance(asked) > figure.radius + SHORT;
        }
        route.ending = match route.asked {
            _ if link.is_some() || path.is_partial() => Ending::OnTheWay,
            Some(asked) if asked.ground.distance(end.ground) < 0.01 => Ending::OnGoal,
            _ => Ending::Nearby,
        };
        (route.travel, route.is_asking, route.rest) = (Travel::Going, false, None);
    }
}
