//! Catching up: moves a companion that is left behind to its leader, while no player sees either place.

use std::f32::consts::TAU;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use crate::actor::{ActorIndex, CompanionOf, Figure, IndexedActor, PlayerView};
use crate::behaviour::BehaviourTuning;
use crate::brain::{Locomotion, Mover, Route, Travel};
use crate::orders::{Duty, Issuer};
use crate::pacing::Cameras;
use crate::settings::Live;
use crate::sim::{Clock, Hierarchy, Outbox, Point, StableId};
use crate::space::Layout;

/// Seconds between tries.
const INTERVAL: f32 = 1.0;

/// The distances from the leader at which places are tried, in metres.
const RINGS: [f32; 6] = [4.0, 7.0, 10.0, 14.0, 19.0, 25.0];

const BEARINGS: u8 = 12;

/// A companion was moved to its leader, unseen. With [`Mover::Game`] the crate only asks, and the game moves it.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CaughtUp {
    /// The companion.
    pub npc: Entity,
    /// Where its feet go.
    pub to: Vec3,
}

#[derive(QueryData)]
pub(in crate::behaviour) struct Straggler {
    entity: Entity,
    id: &'static StableId,
    leader: &'static CompanionOf,
    figure: &'static Figure,
    locomotion: &'static Locomotion,
    mover: &'static Mover,
    route: &'static Route,
    duty: &'static Duty,
    parent: Option<&'static ChildOf>,
}

pub(in crate::behaviour) fn catch_up(
    (npcs, ids): (Query<Straggler>, Query<&StableId>),
    (views, cameras, transforms): (Query<(&PlayerView, &Figure)>, Cameras, Hierarchy),
    (actors, layout): (Res<ActorIndex>, Res<Layout>),
    (clock, tuning): (Res<Clock>, Res<Live<BehaviourTuning>>),
    (mut messages, mut commands): (Outbox<CaughtUp>, Commands),
) {
    let (axes, tuning, cadence) = (layout.axes, &tuning.companion, clock.every(INTERVAL));
    for npc in npcs.iter().filter(|npc| cadence.is_due(*npc.id)) {
        let leader = ids.get(npc.leader.0).ok().and_then(|&id| actors.get(id));
        let Some((me, leader)) = actors.get(*npc.id).zip(leader) else {
            continue;
        };
        let (gap, travel) = (me.at.distance(leader.at), npc.route.travel());
        let is_cut_off = npc.route.falls_short() || matches!(travel, Travel::Blocked(_));
        let is_left_behind =
            gap > tuning.catch_up_beyond || (is_cut_off && gap > tuning.furthest * 2.0);
        let is_free = me.condition.can_act()
            && travel != Travel::Crossing
            && npc.duty.issuer() != Some(Issuer::Game);
        let sees = |player: &IndexedActor, at: Point| {
            let Ok((&view, figure)) = views.get(player.entity) else {
                return false;
            };
            let automatic = (view == PlayerView::Automatic)
                .then(|| cameras.view_of(axes.position(player.at), &axes));
            let (view, eye) = (
                automatic.flatten().unwrap_or(view),
                player.at.raised(figure.eye_height),
            );
            let side = (at.ground - eye.ground).normalize_or_zero().perp() * me.radius * 1.5;
            let parts = [0.2, npc.figure.eye_height].map(|height| at.raised(height));
            let mut points = parts
                .into_iter()
                .flat_map(|part| [part, part.moved(side), part.moved(-side)]);
            view.covers(eye, at, me.radius, &axes)
                && (!view.needs_a_line() || points.any(|point| layout.sees(eye, point)))
        };
        let is_seen = |at: Point| actors.protagonists().iter().any(|player| sees(player, at));
        if !is_left_behind || !is_free || is_seen(me.at) {
            continue;
        }
        let (there, agent) = (axes.position(leader.at), npc.locomotion.agent(npc.figure));
        let behind = (-leader.velocity)
            .normalize_or((me.at.ground - leader.at.ground).normalize_or(Vec2::X));
        let rings = RINGS
            .into_iter()
            .filter(|&metres| is_cut_off || metres < gap * 0.8);
        let columns = rings.flat_map(|metres| {
            // Straight behind first, and then to either side in turn.
            let turns = (0..BEARINGS)
                .map(|turn| f32::from(turn.div_ceil(2)) * if turn % 2 == 0 { 1.0 } else { -1.0 });
            turns.map(move |turn| {
                there
                    + axes.vector(
                        Vec2::from_angle(turn / f32::from(BEARINGS) * TAU).rotate(behind) * metres,
                    )
            })
        });
        let mut places =
            columns.filter_map(|column| layout.floors_at(column, me.radius).first().copied());
        let Some(to) = places.find(|&at| {
            let longest = axes.distance(at, there) * 2.0 + 4.0;
            layout.is_walkable(at, me.radius)
                && !is_seen(axes.point(at))
                && layout.connects(at, there, agent)
                && layout.path_up_to(at, there, agent, longest).is_ok()
        }) else {
            continue;
        };
        if *npc.mover != Mover::Game {
            let space = npc
                .parent
                .map_or(default(), |parent| transforms.space(parent.parent()));
            let mut transform = transforms.own(npc.entity);
            transform.translation += space
                .affine()
                .inverse()
                .transform_vector3(to - axes.position(me.at));
            commands.entity(npc.entity).try_insert(transform);
        }
        messages.push(
            me.id,
            CaughtUp {
                npc: npc.entity,
                to,
            },
        );
    }
    messages.send();
}
