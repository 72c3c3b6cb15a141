//! Taking an NPC, and the places that it has in mind, along with the floor that it stands on.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use crate::actor::{Coasting, Figure, Home, Pose, Station};
use crate::brain::{Locomotion, Mover, Route, tasks::progress::OrderProgress};
use crate::orders::{Duty, OrderKind, Task};
use crate::sim::{Axes, EvenDisabled, Hierarchy, Point};
use crate::space::{Layout, MovingPlatform};

/// One that is this many metres from where it was on the last tick has been put there by the game.
const TELEPORTED: f32 = 1.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Rider {
    entity: Entity,
    pose: &'static mut Pose,
    locomotion: &'static Locomotion,
    home: &'static mut Home,
    station: Option<&'static mut Station>,
    duty: &'static mut Duty,
    route: &'static mut Route,
    conduct: &'static mut OrderProgress,
    coasting: &'static mut Coasting,
}

type Bodies<'w, 's> = Query<'w, 's, (&'static mut Transform, &'static Figure, &'static Mover)>;

pub(crate) fn ride(
    mut npcs: Query<Rider>,
    mut transforms: ParamSet<(Hierarchy, Bodies)>,
    parents: Query<&ChildOf, EvenDisabled>,
    layout: Res<Layout>,
) {
    if layout.decks.is_empty() {
        return;
    }
    let axes = layout.axes;
    for mut npc in &mut npcs {
        let last = npc.pose.at.filter(|_| !npc.locomotion.flies);
        let Some((last, deck)) = last.and_then(|at| Some((at, layout.deck_that_carries(at)?)))
        else {
            continue;
        };
        npc.carry_its_places(deck, &axes);
        if parents
            .iter_ancestors(npc.entity)
            .any(|ancestor| ancestor == deck.root)
        {
            continue;
        }
        let parent = parents.get(npc.entity).ok();
        let space = parent.map(|parent| transforms.p0().space(parent.0));
        let space = space.unwrap_or_default();
        if let Ok((mut transform, figure, Mover::Kinematic)) = transforms.p1().get_mut(npc.entity) {
            let feet = axes
                .point(space.transform_point(transform.translation))
                .raised(-figure.foot_offset);
            let step = axes.position(deck.moved(feet)) - axes.position(feet);
            let step = space.affine().inverse().transform_vector3(step);
            if feet.distance(last) < TELEPORTED && step.is_finite() {
                transform.translation += step;
                let facing = deck.turned(npc.pose.facing).normalize_or(npc.pose.facing);
                let turn = axes.turn(std::mem::replace(&mut npc.pose.facing, facing), facing);
                if figure.turning == crate::actor::Turning::WithTransform {
                    let outer = space.rotation();
                    transform.rotation =
                        (outer.inverse() * turn * outer * transform.rotation).normalize();
                }
            }
        }
    }
}

impl RiderItem<'_, '_> {
    /// Places that are not on the deck stay where they are.
    fn carry_its_places(&mut self, deck: &MovingPlatform, axes: &Axes) {
        let point = |at: Point| deck.carried(at).unwrap_or(at);
        let position = |at: &mut Vec3| {
            *at = deck
                .carried(axes.point(*at))
                .map_or(*at, |now| axes.position(now));
        };
        self.coasting.0 = false;
        // A path may lead off a slow deck.
        self.route.carry(
            |at| {
                if deck.is_slow() {
                    point(at)
                } else {
                    deck.moved(at)
                }
            },
            point,
        );
        if let Some((spot, facing)) = &mut self.home.0
            && let Some(now) = deck.carried(axes.point(*spot))
        {
            (*spot, *facing) = (
                axes.position(now),
                axes.lift(deck.turned(axes.flatten(*facing))),
            );
        }
        let turn = |facing: &mut Option<Dir3>| {
            *facing =
                facing.and_then(|way| Dir3::new(axes.lift(deck.turned(axes.flatten(*way)))).ok());
        };
        for stop in self
            .station
            .iter_mut()
            .flat_map(|station| &mut station.stops)
        {
            if deck.carried(axes.point(stop.position)).is_some() {
                position(&mut stop.position);
                turn(&mut stop.pause.facing);
            }
        }
        let OrderProgress {
            cover,
            intent,
            overruled,
            notes,
            ..
        } = &mut *self.conduct;
        for intent in overruled
            .iter_mut()
            .map(|own| &mut own.ordered)
            .chain([intent])
        {
            intent
                .go
                .iter_mut()
                .map(|go| &mut go.to)
                .chain(&mut intent.face)
                .for_each(position);
        }
        cover.iter_mut().for_each(|cover| position(&mut cover.spot));
        let Some(order) = self.duty.slot.current_mut() else {
            return;
        };
        if let Task::Patrol { route, pauses } = &mut order.task {
            let aboard = route
                .iter()
                .zip(pauses)
                .filter(|(at, _)| deck.carried(axes.point(**at)).is_some());
            aboard.for_each(|(_, pause)| turn(&mut pause.facing));
        }
        order.positions_mut().for_each(position);
        // The spot that an investigation or a patrol notes is a direction.
        if let Some(notes) = notes
            .as_mut()
            .filter(|_| !matches!(order.kind(), OrderKind::Investigate | OrderKind::Patrol))
        {
            notes.spot.iter_mut().for_each(position);
        }
    }
}
