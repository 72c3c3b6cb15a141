//! Replanning: decides when an NPC requests a path, and turns the answer into its route.

use bevy::{ecs::query::QueryData, prelude::*, utils::Parallel};

use crate::actor::{DueList, Figure, Pose};
use crate::brain::{
    BrainTuning, Locomotion, Route, Travel,
    route::{CORNER_RADIUS, Delays, HeightMode, PathEnd, staleness::PathBasis},
    tasks::progress::OrderProgress,
};
use crate::orders::Failure;
use crate::settings::Live;
use crate::sim::{Clock, Point, StableId, StableIds, parallel};
use crate::space::{AreaCosts, Layouts, NoPath, PathRequest, PathRequests, PathStep, STOREY};

/// A path falls short if it ends this many metres further from its goal than the NPC's radius.
const SHORTFALL_MARGIN: f32 = 0.3;

/// Within this many metres of its goal, an NPC keeps its path round an obstacle until the goal moves this far too.
const COMMIT_DISTANCE: f32 = 12.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Traveller {
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    locomotion: &'static Locomotion,
    progress: &'static OrderProgress,
    costs: Option<&'static AreaCosts>,
    route: &'static mut Route,
}

pub(crate) fn request_paths(
    mut npcs: Query<Traveller>,
    due: Res<DueList>,
    (layouts, clock, tuning): (Layouts, Res<Clock>, Res<Live<BrainTuning>>),
    mut requests: ResMut<PathRequests>,
) {
    let [check, retry] = [tuning.route.stuck_window / 2.0, tuning.route.retry_after]
        .map(|seconds| clock.every(tuning.coasting.round_to_think_interval(seconds, &clock)));
    let (axes, tuning) = (layouts.usual.axes, &tuning.route);
    let asking = Parallel::<Vec<_>>::default();
    due.par_for_each(&mut npcs, |npc| {
        let (id, figure, locomotion, costs) = (*npc.id, npc.figure, npc.locomotion, npc.costs);
        let mut route = npc.route;
        if route.travel == Travel::Crossing {
            return;
        }
        let Some((at, destination)) = npc.pose.at.zip(npc.progress.intent.go) else {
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
        let within = destination.within.max(CORNER_RADIUS);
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
            route.replan();
            route.falls_short = false;
        }
        let can_fly_there =
            || locomotion.flies && layout.is_lane_clear(at, goal, hull, hull.radius);
        let allowed = (distance * tuning.goal_drift).max(tuning.least_drift);
        // Hysteresis: keep to one side of a fence, or an enemy swaying behind it would make the NPC oscillate.
        let is_committed = |drift: f32| {
            route.travel == Travel::Going
                && route.corners.len() > 1
                && distance.max(drift) < COMMIT_DISTANCE
                && !layout.is_lane_clear(at, goal, hull, hull.radius)
        };
        let drift = route.asked.map(|asked| asked.distance(goal));
        let drifted = drift
            .is_none_or(|drift| drift > allowed && (clock.is_crowded() || !is_committed(drift)));
        let may_have_a_way = route.falls_short && route.basis.is_old(layout) && check.is_due(id);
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
            Travel::Planning => route.links.delays().patience.is_some_and(|until| {
                route.basis.is_old(layout) || clock.reached(until) || check.is_due(id)
            }),
            Travel::Blocked(Failure::Stuck) if retry.is_due(id) => true,
            // The search that failed was for an earlier goal nearby, which had to be reached exactly.
            Travel::Blocked(Failure::NoPath(NoPath::Unreachable | NoPath::GoalOffMesh))
                if destination.or_closest && !route.falls_short =>
            {
                true
            }
            Travel::Blocked(_) => route.basis.is_old(layout),
            Travel::Going => {
                let is_outdated = may_have_a_way
                    || route.is_outdated((at, figure.radius), layout, check.is_due(id));
                let cut_off = |&next: &Point| {
                    if route.links.is_ahead() && route.corners.len() == 1 {
                        // The link's entry point is inside the closed door, so test a point just in front of it.
                        let in_front = next.ground.move_towards(at.ground, figure.radius);
                        layout.is_barred(at, Point::new(in_front, at.height))
                    } else {
                        !layout.is_lane_clear(at, next, route.hull(hull), 0.0)
                    }
                };
                let can_take_off = || route.course != HeightMode::Airborne && can_fly_there();
                let last_leg = route.corners.len() == 1 && route.ending == PathEnd::OnGoal;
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
                (HeightMode::Airborne, PathEnd::OnGoal, at.ground);
            route.basis = PathBasis::of(layout);
            (route.corners, route.falls_short) = (vec![goal], false);
            route.links.set_next(None);
        } else if (drifted || outdated) && !route.is_asking {
            if route.travel != Travel::Going {
                (route.travel, route.is_queueing) = (Travel::Planning, false);
            }
            route.requests = route.requests.wrapping_add(1);
            let [from, to] = [at, goal].map(|point| axes.position(point));
            let agent = locomotion.agent(figure);
            let mut request = PathRequest::new(id, route.requests.into(), from, to, agent);
            request.or_closest = destination.or_closest && route.falls_short;
            request.costs = costs
                .filter(|_| layout.has_areas())
                .map_or(0, AreaCosts::digest);
            (request.shunned, route.origin, route.seen) =
                (route.links.shunned(&clock), at, at.ground);
            (route.is_asking, route.asked) = (true, Some(goal));
            route.basis = PathBasis::of(layout);
            asking.borrow_local_mut().push(request);
        }
    });
    for request in parallel::sorted(asking, |request| request.ticket.npc()) {
        requests.ask(request);
    }
}

pub(crate) fn receive_paths(
    mut requests: ResMut<PathRequests>,
    mut routes: Query<(&mut Route, &OrderProgress, &Figure, Entity)>,
    mut due: ResMut<DueList>,
    (ids, layouts): (Res<StableIds>, Layouts),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
) {
    let (layout, axes) = (&*layouts.usual, layouts.usual.axes);
    for (ticket, answer) in requests.answers() {
        let npc = ids.entity(ticket.npc());
        let Some((route, progress, figure, npc)) = npc.and_then(|npc| routes.get_mut(npc).ok())
        else {
            continue;
        };
        if !route.is_asking || u32::from(route.requests) != ticket.serial() {
            continue;
        }
        let route = route.into_inner();
        if route.travel != Travel::Going {
            due.wake(npc);
        }
        let path = match answer {
            Ok(path) => path,
            // A closest-point search costs more, so it is requested only after a plain search has failed.
            Err(NoPath::Unreachable | NoPath::GoalOffMesh)
                if !route.falls_short && progress.intent.go.is_some_and(|go| go.or_closest) =>
            {
                (route.falls_short, route.is_asking, route.asked) = (true, false, None);
                due.wake(npc);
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
        route.links.set_next(link);
        let is_level = |corner: &Point| (corner.height - route.origin.height).abs() < 0.01;
        route.course = match route.corners.iter().all(is_level) {
            true => HeightMode::Level,
            false => HeightMode::Graded,
        };
        let steps = path.steps();
        let usable = steps.iter().all(|step| axes.point(step.end()).is_usable());
        let Some(end) = route.corners.first().filter(|_| usable) else {
            error_once!(
                "a path with no steps, or with a position that is not a number, is refused"
            );
            route.stop(Travel::Blocked(Failure::Invalid));
            continue;
        };
        if let Some((last, asked)) = steps.last().zip(route.asked)
            && !path.is_partial()
        {
            route.falls_short =
                axes.point(last.end()).distance(asked) > figure.radius + SHORTFALL_MARGIN;
        }
        route.ending = match route.asked {
            _ if link.is_some() || path.is_partial() => PathEnd::OnTheWay,
            Some(asked) if asked.ground.distance(end.ground) < 0.01 => PathEnd::OnGoal,
            _ => PathEnd::Nearby,
        };
        (route.travel, route.is_asking, route.rest) = (Travel::Going, false, None);
    }
}
