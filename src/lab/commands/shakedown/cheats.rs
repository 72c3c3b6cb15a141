//! Exploit bots: they perch out of reach, lock doors and kite, as players do to break an AI.

use bevy::prelude::*;

use super::{
    level::{Hut, Level},
    rules::deal_damage,
};
use crate::actor::{ActorIndex, ActorKind, CompanionOf, HidingIn, IndexedActor};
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
/// The enemy distance at which a kiting bot switches sides of its fence, in metres.
const TOO_NEAR: f32 = 2.5;

#[derive(Clone, Copy)]
enum Exploit {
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

pub(crate) struct ExploitBot {
    entity: Entity,
    at: Vec3,
    exploit: Exploit,
    weapon: Weapon,
    /// The corners ahead, the next one last.
    path: Vec<Vec3>,
    next_exploit: Tick,
    next_use: Tick,
}

impl ExploitBot {
    pub fn spawn(world: &mut World, level: &Level, random: &mut RandomStream) -> Self {
        let at = level.random_spot(random);
        let view = PlayerView::Around(Vec2::new(28.0, 18.0));
        let player = (Protagonist, view, Transform::from_translation(at));
        Self {
            entity: world.spawn(player).id(),
            at,
            exploit: Exploit::Stand(at),
            weapon: Weapon::None,
            path: Vec::new(),
            next_exploit: Tick(0),
            next_use: Tick(0),
        }
    }

    pub fn play(&mut self, world: &mut World, level: &Level, random: &mut RandomStream) {
        let clock = *world.resource::<Clock>();
        if clock.reached(self.next_exploit) {
            self.next_exploit = clock.after(random.between(18.0, 45.0));
            self.choose(world, level, random);
        }
        if let Some(&corner) = self.path.last() {
            self.at = self.at.move_towards(corner, SPEED * clock.dt());
            self.path.pop_if(|corner| *corner == self.at);
            let transform = Transform::from_translation(self.at);
            world
                .entity_mut(self.entity)
                .insert(transform)
                .remove::<HidingIn>();
        } else {
            self.continue_exploit(world);
        }
        if clock.reached(self.next_use) {
            self.next_use = clock.after(random.between(0.5, 2.5));
            self.use_weapon(world, random);
        }
    }

    fn choose(&mut self, world: &mut World, level: &Level, random: &mut RandomStream) {
        self.set_door(world, DoorState::Open);
        let (spot, layout) = (level.random_spot(random), world.resource::<Layout>());
        let step = layout.slide(spot, layout.axes.vector(random.direction() * 3.0), 0.3);
        let (huts, fences) = (&level.huts, &level.fences);
        let exploits = [
            random.pick(&level.perches).copied().map(Exploit::Stand),
            random.pick(&level.perches).copied().map(Exploit::Stand),
            random.pick(huts).copied().map(Exploit::LockIn),
            random.pick(huts).map(|hut| Exploit::Stand(hut.doorway)),
            random.pick(fences).copied().map(Exploit::Kite),
            random.pick(fences).map(|sides| Exploit::Stand(sides[0])),
            Some(Exploit::Pace([spot, step])),
            Some(Exploit::Stand(spot)),
        ];
        let exploits = Vec::from_iter(exploits.into_iter().flatten());
        let weapons = [
            Weapon::None,
            Weapon::Gun,
            Weapon::Gun,
            Weapon::SilentGun,
            Weapon::Darts,
            Weapon::Bottles,
        ];
        self.exploit = random.pick(&exploits).copied().unwrap_or(self.exploit);
        self.weapon = random.pick(&weapons).copied().unwrap_or(self.weapon);
        let (Exploit::Stand(goal)
        | Exploit::LockIn(Hut { inside: goal, .. })
        | Exploit::Kite([goal, _])
        | Exploit::Pace([goal, _])) = self.exploit;
        self.head_for(goal, world.resource());
    }

    /// Paths as near to `goal` as the navmesh allows, and then goes straight to it, as if climbing or vaulting.
    fn head_for(&mut self, goal: Vec3, layout: &Layout) {
        let agent = Locomotion::default().agent(&default());
        let foot = layout.closest_approach(self.at, goal, agent);
        let path = layout.path(self.at, foot.unwrap_or(goal), 0.3);
        let path = path.unwrap_or_default();
        let corners = path.steps().iter().map(|step| step.end());
        self.path = corners.chain([goal]).rev().collect();
    }

    fn continue_exploit(&mut self, world: &mut World) {
        let is_pressed = || {
            let (layout, enemy) = (
                world.resource::<Layout>(),
                self.nearest_enemy(world, TOO_NEAR),
            );
            enemy.is_some_and(|enemy| !layout.is_barred(enemy.at, self.point(world)))
        };
        match self.exploit {
            Exploit::LockIn(_) => self.set_door(world, DoorState::Locked),
            Exploit::Kite([here, there]) if is_pressed() => {
                self.exploit = Exploit::Kite([there, here]);
                self.head_for(there, world.resource());
            }
            Exploit::Pace([here, there]) => {
                self.exploit = Exploit::Pace([there, here]);
                self.head_for(there, world.resource());
            }
            _ => {}
        }
    }

    fn set_door(&self, world: &mut World, state: DoorState) {
        if let Exploit::LockIn(hut) = self.exploit
            && let Some(mut door) = world.get_mut::<Door>(hut.door)
            && door.state != state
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
            let condition = world.get::<Condition>(npc.entity);
            npc.kind == ActorKind::Npc
                && world.get::<CompanionOf>(npc.entity).is_none()
                && npc.at.distance(at) < within
                && condition.is_some_and(|condition| condition.is_standing())
                && layout.sees(at.raised(1.6), npc.at.raised(npc.seen_height))
        });
        let nearest = enemies.min_by_key(|npc| npc.at.distance(at).to_bits());
        nearest.copied()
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
                let hurt = Hurt::new(victim.entity, 1.0).travelling(way);
                deal_damage(world, hurt, random.pick(&effects).copied());
                let push = axes.vector(axes.ground(way) * 5.0);
                world.write_message(Impulse::new(victim.entity, push));
            }
            (Weapon::Gun | Weapon::SilentGun, Some(victim)) => {
                let hurt = Hurt::new(victim.entity, random.between(1.0, 12.0));
                deal_damage(world, hurt.by(self.entity), None);
                if self.weapon == Weapon::Gun {
                    world.write_message(Noise::gunfire(self.at, 40.0).by(self.entity));
                }
            }
            _ => {}
        }
    }
}
