//! Bots that play as people do who have found what the AI cannot answer.

use bevy::prelude::*;

use super::{
    level::{Hut, Level},
    rules::wound,
};
use crate::actor::{ActorIndex, ActorKind, IndexedActor};
use crate::brain::Impulse;
use crate::prelude::*;
use crate::sim::{Clock, Point, RandomStream, Tick};
use crate::space::{Door, DoorState, Layout};

/// In metres per second.
const SPEED: f32 = 4.8;
/// How far a bot shoots, in metres.
const RANGE: f32 = 28.0;
/// How far it throws, in metres.
const THROW: f32 = 12.0;
/// How near an enemy comes before a bot that kites changes sides, in metres.
const TOO_NEAR: f32 = 2.5;

#[derive(Clone, Copy)]
enum Trick {
    /// Stays on a crate, in a pen, in a doorway or in the open.
    Stand(Vec3),
    LockIn(Hut),
    /// Leans on the first side of a fence, and runs round to the other when an enemy gets to it.
    Kite([Vec3; 2]),
    /// Steps from one place to another and back.
    Pace([Vec3; 2]),
}

#[derive(Clone, Copy, PartialEq)]
enum Weapon {
    None,
    Gun,
    SilentGun,
    /// Stuns, knocks out and knocks back.
    Darts,
    Bottles,
}

pub(crate) struct Cheat {
    entity: Entity,
    at: Vec3,
    trick: Trick,
    weapon: Weapon,
    /// The corners ahead, the next one last.
    path: Vec<Vec3>,
    next_trick: Tick,
    next_use: Tick,
}

impl Cheat {
    pub fn spawn(world: &mut World, level: &Level, random: &mut RandomStream) -> Self {
        let (at, view) = (
            level.spot(random),
            PlayerView::Around(Vec2::new(28.0, 18.0)),
        );
        Self {
            entity: world
                .spawn((Protagonist, view, Transform::from_translation(at)))
                .id(),
            at,
            trick: Trick::Stand(at),
            weapon: Weapon::None,
            path: Vec::new(),
            next_trick: Tick(0),
            next_use: Tick(0),
        }
    }

    pub fn play(&mut self, world: &mut World, level: &Level, random: &mut RandomStream) {
        let clock = *world.resource::<Clock>();
        if clock.reached(self.next_trick) {
            self.next_trick = clock.after(random.between(18.0, 45.0));
            self.choose(world, level, random);
        }
        if let Some(&corner) = self.path.last() {
            self.at = self.at.move_towards(corner, SPEED * clock.dt());
            self.path.pop_if(|corner| *corner == self.at);
            world
                .entity_mut(self.entity)
                .insert(Transform::from_translation(self.at));
        } else {
            self.keep_it_up(world);
        }
        if clock.reached(self.next_use) {
            self.next_use = clock.after(random.between(0.5, 2.5));
            self.use_weapon(world, random);
        }
    }

    fn choose(&mut self, world: &mut World, level: &Level, random: &mut RandomStream) {
        self.set_door(world, DoorState::Open);
        let (spot, layout) = (level.spot(random), world.resource::<Layout>());
        let step = layout.slide(spot, layout.axes.vector(random.direction() * 3.0), 0.3);
        let tricks = [
            random.pick(&level.perches).copied().map(Trick::Stand),
            random.pick(&level.perches).copied().map(Trick::Stand),
            random.pick(&level.huts).copied().map(Trick::LockIn),
            random
                .pick(&level.huts)
                .map(|hut| Trick::Stand(hut.doorway)),
            random.pick(&level.fences).copied().map(Trick::Kite),
            random
                .pick(&level.fences)
                .map(|sides| Trick::Stand(sides[0])),
            Some(Trick::Pace([spot, step])),
            Some(Trick::Stand(spot)),
        ];
        let tricks = Vec::from_iter(tricks.into_iter().flatten());
        let weapons = [
            Weapon::None,
            Weapon::Gun,
            Weapon::Gun,
            Weapon::SilentGun,
            Weapon::Darts,
            Weapon::Bottles,
        ];
        self.trick = random.pick(&tricks).copied().unwrap_or(self.trick);
        self.weapon = random.pick(&weapons).copied().unwrap_or(self.weapon);
        let (Trick::Stand(goal)
        | Trick::LockIn(Hut { inside: goal, .. })
        | Trick::Kite([goal, _])
        | Trick::Pace([goal, _])) = self.trick;
        self.head_for(goal, world.resource());
    }

    /// It walks as far as it can, and then climbs or vaults.
    fn head_for(&mut self, goal: Vec3, layout: &Layout) {
        let agent = Locomotion::default().agent(&default());
        let foot = layout
            .closest_approach(self.at, goal, agent)
            .unwrap_or(goal);
        let path = layout.path(self.at, foot, 0.3).unwrap_or_default();
        self.path = path
            .steps()
            .iter()
            .map(|step| step.end())
            .chain([goal])
            .rev()
            .collect();
    }

    fn keep_it_up(&mut self, world: &mut World) {
        let is_pressed = |enemy: &IndexedActor| {
            !world
                .resource::<Layout>()
                .is_barred(enemy.at, self.point(world))
        };
        match self.trick {
            Trick::LockIn(_) => self.set_door(world, DoorState::Locked),
            Trick::Kite([here, there])
                if self
                    .nearest_enemy(world, TOO_NEAR)
                    .is_some_and(|enemy| is_pressed(&enemy)) =>
            {
                self.trick = Trick::Kite([there, here]);
                self.head_for(there, world.resource());
            }
            Trick::Pace([here, there]) => {
                self.trick = Trick::Pace([there, here]);
                self.head_for(there, world.resource());
            }
            _ => {}
        }
    }

    fn set_door(&self, world: &mut World, state: DoorState) {
        if let Trick::LockIn(hut) = self.trick
            && let Some(mut door) = world
                .get_mut::<Door>(hut.door)
                .filter(|door| door.state != state)
        {
            door.state = state;
        }
    }

    fn point(&self, world: &World) -> Point {
        world.resource::<Layout>().axes.point(self.at)
    }

    /// The nearest NPC in sight.
    fn nearest_enemy(&self, world: &World, within: f32) -> Option<IndexedActor> {
        let (layout, at) = (world.resource::<Layout>(), self.point(world));
        let enemies = world.resource::<ActorIndex>().all().iter().filter(|npc| {
            npc.role == ActorKind::Npc
                && npc.at.distance(at) < within
                && world
                    .get::<Condition>(npc.entity)
                    .is_some_and(|condition| condition.is_standing())
                && layout.sees(at.raised(1.6), npc.at.raised(npc.seen_height))
        });
        enemies
            .min_by_key(|npc| npc.at.distance(at).to_bits())
            .copied()
    }

    fn use_weapon(&self, world: &mut World, random: &mut RandomStream) {
        let axes = world.resource::<Layout>().axes;
        let victim = self.nearest_enemy(world, RANGE);
        match (self.weapon, victim) {
            (Weapon::Bottles, _) => {
                let landing =
                    self.at + axes.vector(random.direction() * random.between(4.0, THROW));
                world.write_message(Noise::disturbance(landing, 15.0).thrown_from(self.at));
            }
            (Weapon::Darts, Some(victim)) => {
                let effects = [
                    (Condition::Stunned, 1.5),
                    (Condition::Stunned, 0.3),
                    (Condition::Unconscious, 12.0),
                ];
                let way = (axes.position(victim.at) - self.at).normalize_or_zero();
                wound(
                    world,
                    Hurt::new(victim.entity, 1.0).travelling(way),
                    random.pick(&effects).copied(),
                );
                world.write_message(Impulse::new(
                    victim.entity,
                    axes.vector(axes.ground(way) * 5.0),
                ));
            }
            (Weapon::Gun | Weapon::SilentGun, Some(victim)) => {
                wound(
                    world,
                    Hurt::new(victim.entity, random.between(1.0, 12.0)).by(self.entity),
                    None,
                );
                if self.weapon == Weapon::Gun {
                    world.write_message(Noise::gunfire(self.at, 40.0).by(self.entity));
                }
            }
            _ => {}
        }
    }
}
