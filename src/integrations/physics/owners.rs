//! Classifies a collider as part of an actor, a door or the level.

use bevy::ecs::{entity::EntityHashSet, system::SystemParam};
use bevy::prelude::*;

use crate::actor::Actor;
use crate::editor::AiDoor;
use crate::sim::Axes;
use crate::space::Door;

/// The colliders that form an actor's hull, where the `Actor` is on a child of the rigid body.
#[derive(Resource, Default)]
pub(crate) struct ActorHulls(EntityHashSet);

type IsChildActor = (With<Actor>, With<ChildOf>);

#[derive(SystemParam)]
pub(crate) struct HullFinder<'w, 's> {
    actors: Query<'w, 's, (Entity, &'static GlobalTransform), IsChildActor>,
    parents: Query<'w, 's, &'static ChildOf>,
    axes: Res<'w, Axes>,
    hulls: ResMut<'w, ActorHulls>,
}

impl HullFinder<'_, '_> {
    /// Tells an actor's own hull from a vehicle or platform that carries it: a hull is small and not underfoot.
    ///
    /// `colliders` lists those of a body, or none if it is static. It is `None` for an entity with no body or collider.
    /// `bounds` gives two opposite corners of a collider's box in the world.
    pub fn find(
        &mut self,
        colliders: impl Fn(Entity) -> Option<Vec<Entity>>,
        bounds: impl Fn(Entity) -> Option<[Vec3; 2]>,
    ) {
        /// The maximum width of a hull, in metres.
        const WIDEST: f32 = 2.5;
        /// A platform's top is less than this many metres above the transform of an actor that is on it.
        const FOOT_TOLERANCE: f32 = 0.2;
        self.hulls.0.clear();
        for (actor, transform) in &self.actors {
            let mut above = [actor]
                .into_iter()
                .chain(self.parents.iter_ancestors(actor));
            let own = above.find_map(&colliders).unwrap_or_default();
            let boxes = own.iter().filter_map(|&collider| bounds(collider));
            let whole = boxes.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
            let at = self.axes.point(transform.translation());
            let is_hull = whole.is_some_and(|corners| {
                let [min, max] = corners.map(|corner| self.axes.point(corner));
                // A flat shape that lies entirely below the actor is a platform.
                let is_underfoot = max.height < at.height + FOOT_TOLERANCE
                    && (FOOT_TOLERANCE / 100.0..1.0).contains(&(max.height - min.height));
                (max.ground - min.ground).max_element() < WIDEST && !is_underfoot
            });
            self.hulls.0.extend(own.into_iter().filter(|_| is_hull));
        }
    }
}

type IsDoor = Or<(With<Door>, With<AiDoor>)>;

#[derive(SystemParam)]
pub(crate) struct Owners<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    actors: Query<'w, 's, (), With<Actor>>,
    doors: Query<'w, 's, (), IsDoor>,
    hulls: Res<'w, ActorHulls>,
}

impl Owners<'_, '_> {
    /// A collider and its ancestors.
    pub fn of(&self, collider: Entity) -> impl Iterator<Item = Entity> {
        [collider]
            .into_iter()
            .chain(self.parents.iter_ancestors(collider))
    }

    pub fn can_hide(&self, collider: Entity, target: Entity) -> bool {
        !self.hulls.0.contains(&collider)
            && self
                .of(collider)
                .all(|owner| owner != target && !self.actors.contains(owner))
    }

    pub fn is_scenery(&self, collider: Entity) -> bool {
        !self.hulls.0.contains(&collider)
            && self
                .of(collider)
                .all(|owner| !self.actors.contains(owner) && !self.doors.contains(owner))
    }
}
