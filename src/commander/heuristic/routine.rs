//! Quiet times: posts, patrols, and looking into small things.

use bevy::prelude::*;

use super::desk::{Desk, failure, reason_of};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{MemberView, PlaceView, Role};
use crate::knowledge::Contact;
use crate::orders::{Order, OrderKind, Task};
use crate::sim::Tick;
use crate::space::PlaceKind;

/// How far a contact must move before it is looked into anew, in metres.
const MOVED: f32 = 2.5;

/// Seconds for which a member stands still after its routine order has failed.
const PAUSE: f32 = 5.0;

/// How far a sentinel pans to either side, in radians, and for how many seconds it looks each way.
const PAN: (f32, f32) = (0.7, 3.0);

pub(super) fn step(desk: &mut Desk, free: &[&MemberView]) {
    let mut idle = free.to_vec();
    look_into_things(desk, &mut idle);
    if idle.is_empty() {
        return;
    }
    let of = |desk: &Desk, role| {
        idle.iter()
            .copied()
            .filter(|it| desk.role(it) == role)
            .collect::<Vec<_>>()
    };
    let [anchors, scouts, handlers, mut troopers] =
        [Role::Anchor, Role::Scout, Role::Handler, Role::Trooper].map(|role| of(desk, role));
    troopers.extend(stay_close(desk, &handlers, free));

    // Every post of the designer's is manned. Of derived ones, only as many as leave a patrol.
    let view = desk.view;
    let mut posts: Vec<_> = view.turf.of_kind(PlaceKind::Post).collect();
    for anchor in anchors {
        match (!posts.is_empty()).then(|| posts.remove(0)) {
            Some(post) => man(desk, anchor, post),
            None => go_home(desk, anchor),
        }
    }
    if posts.first().is_some_and(|post| post.id.is_none()) {
        posts.truncate(troopers.len() / 3);
    }
    for post in posts {
        let has_it = |it: &&MemberView| it.order.as_ref().is_some_and(|o| is_post(o, post));
        let holder = troopers.iter().copied().find(has_it);
        if let Some(holder) =
            holder.or_else(|| desk.nearest(troopers.iter().copied(), post.position))
        {
            troopers.retain(|other| other.id != holder.id);
            man(desk, holder, post);
        }
    }
    let routes = view.turf.routes();
    for (index, trooper) in troopers.into_iter().enumerate() {
        let route = routes
            .get(index % routes.len().max(1))
            .cloned()
            .unwrap_or_default();
        patrol(desk, trooper, route, Reason::Routine);
    }
    for scout in scouts {
        let mut round: Vec<_> = view
            .turf
            .of_kind(PlaceKind::Exit)
            .map(|exit| exit.position)
            .collect();
        let bearing = |at: &Vec3| view.layout.axes.ground(*at - view.turf.middle()).to_angle();
        round.sort_by(|a, b| bearing(a).total_cmp(&bearing(b)));
        if round.len() < 3 {
            round.extend(routes.iter().flatten());
        }
        patrol(desk, scout, round, Reason::Scouting);
    }
}

/// Has handlers follow the scouts among `party`, and gives back those that have none.
pub(super) fn stay_close<'m>(
    desk: &mut Desk,
    handlers: &[&'m MemberView],
    party: &[&MemberView],
) -> Vec<&'m MemberView> {
    let scouts: Vec<_> = party
        .iter()
        .filter(|member| desk.role(member) == Role::Scout)
        .collect();
    if scouts.is_empty() {
        return handlers.to_vec();
    }
    for (index, handler) in handlers.iter().enumerate() {
        let rank = index / scouts.len();
        let offset = Vec2::new(
            if rank % 2 == 0 { 1.5 } else { -1.5 },
            -2.0 - (rank / 2) as f32 * 1.5,
        );
        desk.give(
            handler,
            Order::follow(scouts[index % scouts.len()].id, offset),
            Reason::StayingClose,
        );
    }
    Vec::new()
}

/// Sends someone to each thing that is merely suspicious, and takes them out of `idle`.
fn look_into_things(desk: &mut Desk, idle: &mut Vec<&MemberView>) {
    let view = desk.view;
    for odd in view
        .contacts
        .iter()
        .rev()
        .filter(|it| it.alarm == AlertLevel::Suspicious)
        .take(2)
    {
        let is_near = |order: &Order, metres: f32| matches!(order.task, Task::Investigate { at } if view.distance(at, odd.position) < metres);
        let ended = view
            .members
            .iter()
            .filter_map(|member| member.ended.as_ref());
        if ended.clone().any(|(order, _)| is_near(order, MOVED)) {
            continue;
        }
        let fitness = |member: &&MemberView| {
            let on_it = member
                .order
                .as_ref()
                .is_some_and(|order| is_near(order, MOVED * 4.0));
            let keenness = match desk.role(member) {
                Role::Scout => 0.4,
                Role::Anchor | Role::Handler => 4.0,
                _ => 1.0,
            };
            (
                !on_it,
                (desk.gap(member, odd.position) * keenness).to_bits(),
            )
        };
        let Some(member) = idle.iter().copied().min_by_key(fitness) else {
            return;
        };
        idle.retain(|other| other.id != member.id);
        if !member
            .order
            .as_ref()
            .is_some_and(|order| is_near(order, MOVED))
        {
            desk.give(member, Order::investigate(odd.position), odd.reason());
        }
    }
    // A sound is forgotten before they get there, and they see it through all the same.
    let suspicions = [
        Reason::HeardSomething,
        Reason::Glimpsed,
        Reason::SomethingAmiss,
    ];
    idle.retain(|member| !reason_of(member).is_some_and(|reason| suspicions.contains(reason)));
}

fn is_post(order: &Order, post: &PlaceView) -> bool {
    order.kind() == OrderKind::Hold && order.destination() == Some(post.position)
}

/// Gives a routine order, unless the member has one like it or has just failed at one.
fn settle(
    desk: &mut Desk,
    member: &MemberView,
    order: Order,
    reason: Reason,
    same: impl Fn(&Order) -> bool,
) {
    let quiet = [
        Reason::Routine,
        Reason::Scouting,
        Reason::GivingUp,
        Reason::TargetDown,
    ];
    let current = member
        .order
        .as_ref()
        .filter(|order| quiet.contains(&order.reason));
    if current.is_some_and(|order| same(order) || order.lasts.is_some()) {
        return;
    }
    if failure(member).is_some_and(|(failed, _)| same(failed)) {
        return desk.give(member, Order::hold().lasting(PAUSE), Reason::Routine);
    }
    desk.give(member, order, desk.standing_down.clone().unwrap_or(reason));
}

fn man(desk: &mut Desk, member: &MemberView, post: &PlaceView) {
    let order = Order::hold_at(post.position, Some(desk.ahead(post.position, post.facing)));
    settle(desk, member, order, Reason::Routine, |order| {
        is_post(order, post)
    });
}

fn go_home(desk: &mut Desk, member: &MemberView) {
    let order = Order::hold_at(
        member.home,
        Some(desk.ahead(member.home, member.home_facing)),
    );
    settle(desk, member, order, Reason::Routine, |order| {
        order.destination() == Some(member.home)
    });
}

/// Each walks the route from a stop and in a direction of its own, so that they do not go in a clump.
fn patrol(desk: &mut Desk, member: &MemberView, stops: Vec<Vec3>, reason: Reason) {
    if stops.is_empty() {
        return go_home(desk, member);
    }
    let mut random = desk
        .view
        .seed
        .stream(member.id, "patrol", desk.view.clock.tick());
    let mut route = stops.clone();
    route.rotate_left((random.unit() * stops.len() as f32) as usize % stops.len());
    let is_derived = desk
        .view
        .turf
        .places()
        .iter()
        .all(|it| it.id.is_none() || !stops.contains(&it.position));
    if is_derived && random.chance(0.5) {
        route.reverse();
    }
    settle(
        desk,
        member,
        Order::patrol(route),
        reason,
        |order| matches!(&order.task, Task::Patrol { route } if route.len() == stops.len() && stops.iter().all(|at| route.contains(at))),
    );
}

/// A member that cannot move shoots what it can, watches what is odd, and otherwise pans.
pub(super) fn keep_watch(desk: &mut Desk, member: &MemberView, enemy: Option<&Contact>) {
    let view = desk.view;
    if let Some(target) = enemy
        .filter(|it| desk.can_hit(member, it, 1.0))
        .and_then(Contact::enemy)
    {
        return desk.give(member, Order::attack(target), Reason::Engaging);
    }
    let odd = view
        .contacts
        .iter()
        .filter(|it| view.age(it) < PAN.1 && desk.has_line(member, it.position));
    if let Some(odd) = odd.max_by_key(|contact| (contact.alarm, contact.tick)) {
        return desk.give(
            member,
            Order::hold_at(member.position, Some(odd.position)),
            odd.reason(),
        );
    }
    let axes = view.layout.axes;
    let turn = [0.0, PAN.0, 0.0, -PAN.0][(view.clock.since(Tick(0)) / PAN.1) as usize % 4];
    let way = axes.lift(Vec2::from_angle(turn).rotate(axes.flatten(member.home_facing)));
    let order = Order::hold_at(member.position, Some(desk.ahead(member.position, way)));
    desk.give(member, order, Reason::Routine);
}
