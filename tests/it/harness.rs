//! A headless game that a test sets up and steps.

use bevy::ecs::{component::Mutable, schedule::SingleThreadedExecutor};
pub use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_ai_director::{
    actor::Station,
    brain::{Crossing, Interacting},
    commander::{Bark, PlanRefused, SquadStatus, Tactic},
    director::ReinforcementsRequested,
    knowledge::Contact,
    orders::{Duty, ObjectiveEnded, ObjectiveIssued},
    sandbox::Scenario,
    save::state_hash,
    space::Layout,
    watchdog::{Watchdog, WatchdogPlugin},
};
pub use bevy_ai_director::{
    brain::Fallback,
    orders::{Failure, OrderId, OrderIssued, OrderKind},
    pacing::Pacing,
    perception::{Source, Subject},
    prelude::*,
};

pub const HZ: f32 = 64.0;
pub const EAST: Vec2 = Vec2::X;
pub const WEST: Vec2 = Vec2::NEG_X;

pub fn at(x: f32, y: f32) -> Vec3 {
    Vec3::new(x, y, 0.0)
}

pub fn placed(position: Vec3, facing: Vec2) -> Transform {
    let rotation = Quat::from_rotation_arc_2d(Vec2::Y, facing.normalize());
    Transform::from_translation(position).with_rotation(rotation)
}

pub fn edited<T: Default>(edit: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    edit(&mut value);
    value
}

pub fn shipped(name: &str) -> Scenario {
    let (_, file) = Scenario::SHIPPED
        .iter()
        .find(|(known, _)| *known == name)
        .unwrap();
    Scenario::from_ron(file).unwrap()
}

#[track_caller]
pub fn assert_near(found: f32, wanted: f32, tolerance: f32) {
    assert!(
        (found - wanted).abs() <= tolerance,
        "{found} is not within {tolerance} of {wanted}"
    );
}

#[derive(Resource)]
struct Log<M>(Vec<M>);

/// Keeps every message of a type, for [`logged`].
pub fn record<M: Message + Clone>(app: &mut App) {
    let keep = |mut messages: MessageReader<M>, mut log: ResMut<Log<M>>| {
        log.0.extend(messages.read().cloned());
    };
    app.insert_resource(Log::<M>(Vec::new()))
        .add_systems(FixedLast, keep);
}

pub fn logged<M: Message>(world: &World) -> &[M] {
    &world.resource::<Log<M>>().0
}

#[derive(Deref, DerefMut)]
pub struct Game(App);

impl Game {
    /// A 2D game in metres, with pacing held still and every NPC in full detail.
    pub fn new() -> Self {
        Self::with(DirectorPlugin::xy())
    }

    pub fn with(plugin: DirectorPlugin) -> Self {
        Self::extended(plugin, |_| {})
    }

    /// A game with every setting at its default, under the watchdog.
    pub fn on_defaults(plugin: DirectorPlugin) -> Self {
        let mut game = Self::extended(plugin, |app| _ = app.add_plugins(WatchdogPlugin));
        game.insert_resource(Pacing::default())
            .insert_resource(Tuning::default());
        game
    }

    /// What the watchdog has found.
    pub fn alarms(&self) -> Vec<String> {
        self.res::<Watchdog>()
            .alarms()
            .map(ToString::to_string)
            .collect()
    }

    /// A 3D game in metres.
    pub fn solid() -> Self {
        Self::with(DirectorPlugin::default())
    }

    pub fn extended(plugin: DirectorPlugin, extend: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, plugin))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .insert_resource(Pacing::Off);
        record::<OrderIssued>(&mut app);
        record::<OrderEnded>(&mut app);
        record::<ObjectiveIssued>(&mut app);
        record::<ObjectiveEnded>(&mut app);
        record::<AlertChanged>(&mut app);
        record::<PlanRefused>(&mut app);
        record::<Interacting>(&mut app);
        record::<Strike>(&mut app);
        record::<Bark>(&mut app);
        record::<ReinforcementsRequested>(&mut app);
        record::<Shot>(&mut app);
        record::<Crossing>(&mut app);
        extend(&mut app);
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.world_mut()
            .resource_mut::<Tuning>()
            .pacing
            .detail
            .enabled = false;
        // The first update runs no tick.
        app.update();
        Self(app)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.world_mut().despawn(entity);
    }

    pub fn send(&mut self, message: impl Message) {
        self.world_mut().write_message(message);
    }

    pub fn player(&mut self, position: Vec3) -> Entity {
        self.spawn((Protagonist, Transform::from_translation(position)))
    }

    /// An NPC that runs on instinct, or on its Commander's orders.
    pub fn npc(&mut self, position: Vec3, facing: Vec2) -> Entity {
        self.spawn((Brain::default(), placed(position, facing)))
    }

    /// An NPC that does nothing unless it is told to.
    pub fn puppet(&mut self, position: Vec3, facing: Vec2) -> Entity {
        self.spawn((Brain::new(Fallback::KeepOrder), placed(position, facing)))
    }

    /// An NPC of one of the shipped types.
    pub fn of_type(&mut self, kind: &str, position: Vec3, facing: Vec2) -> Entity {
        let components = self.res::<NpcTypes>().get(kind).unwrap().components();
        self.spawn((components, placed(position, facing)))
    }

    /// A `guard` that stands at a post, facing east.
    pub fn sentry(&mut self, position: Vec3) -> Entity {
        let guard = self.of_type("guard", position, EAST);
        self.insert(guard, Station::post(position, Dir3::X));
        guard
    }

    /// Moves an actor one tick's worth along its path to a position.
    pub fn walk_toward(&mut self, actor: Entity, to: Vec3, speed: f32) {
        let from = self.position(actor);
        let path = self.layout().path(from, to, 0.3).unwrap_or_default();
        if let Some(corner) = path
            .steps()
            .iter()
            .map(|step| step.end())
            .find(|corner| corner.distance(from) > 0.01)
        {
            self.teleport(actor, from.move_towards(corner, speed / HZ));
        }
    }

    /// An NPC of a 3D game that does nothing unless it is told to.
    pub fn puppet_at(&mut self, position: Vec3) -> Entity {
        self.spawn((
            Brain::new(Fallback::KeepOrder),
            Transform::from_translation(position),
        ))
    }

    pub fn layout(&self) -> &Layout {
        self.res()
    }

    pub fn tactic(&self, squad: Entity) -> Tactic {
        self.get::<SquadStatus>(squad).tactic
    }

    pub fn wall(&mut self, middle: Vec3, width: f32, depth: f32) -> Entity {
        self.spawn((
            Obstacle::rectangle(width, depth),
            Transform::from_translation(middle),
        ))
    }

    /// A wall that is seen and shot through.
    pub fn fence(&mut self, middle: Vec3, width: f32, depth: f32) -> Entity {
        let fence = Obstacle::rectangle(width, depth).blocking(Blocks::Movement);
        self.spawn((fence, Transform::from_translation(middle)))
    }

    /// A level from rows of `.map` cells, the top row first.
    pub fn level(&mut self, rows: &[&str]) -> TileGrid {
        let rows: Vec<_> = rows.iter().rev().collect();
        let grid = TileGrid::from_rows(&rows).unwrap();
        self.spawn(grid.clone());
        grid
    }

    pub fn squad(&mut self, base: Option<Entity>, members: &[Entity]) -> Entity {
        let squad = self.spawn(Commander::default());
        if let Some(base) = base {
            self.insert(squad, SquadOf(base));
        }
        for &member in members {
            self.insert(member, MemberOf(squad));
        }
        squad
    }

    pub fn order(&mut self, npc: Entity, order: Order) -> OrderId {
        self.res_mut::<Orders>().issue(npc, order)
    }

    pub fn tick(&mut self) {
        self.update();
    }

    pub fn run(&mut self, seconds: f32) {
        self.until(seconds, |_| false);
    }

    /// Ticks until `done`, and gives the seconds that took, or `None` after `seconds`.
    pub fn until(&mut self, seconds: f32, mut done: impl FnMut(&mut Self) -> bool) -> Option<f32> {
        let tick = (1..=(seconds * HZ).round() as u32).find(|_| {
            self.tick();
            done(self)
        });
        tick.map(|tick| tick as f32 / HZ)
    }

    /// Gives an order, and runs until it ends or `seconds` have passed.
    pub fn carry_out(&mut self, npc: Entity, order: Order, seconds: f32) -> Option<Outcome> {
        let id = self.order(npc, order);
        self.until(seconds, |game| game.outcome(id).is_some());
        self.outcome(id)
    }

    /// How an order ended. It may have done so only once.
    pub fn outcome(&self, id: OrderId) -> Option<Outcome> {
        let mut ends = self
            .log::<OrderEnded>()
            .iter()
            .filter(|ended| ended.id == id);
        let outcome = ends.next().map(|ended| ended.outcome);
        assert!(ends.next().is_none(), "{id:?} ended twice");
        outcome
    }

    pub fn log<M: Message>(&self) -> &[M] {
        logged(self.world())
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).unwrap()
    }

    pub fn get_mut<C: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.world_mut().get_mut(entity).unwrap()
    }

    pub fn res<R: Resource>(&self) -> &R {
        self.world().resource()
    }

    pub fn res_mut<R: Resource<Mutability = Mutable>>(&mut self) -> Mut<'_, R> {
        self.world_mut().resource_mut()
    }

    pub fn id(&self, entity: Entity) -> StableId {
        *self.get(entity)
    }

    pub fn position(&self, entity: Entity) -> Vec3 {
        self.get::<Transform>(entity).translation
    }

    /// The way that an NPC of a 2D game faces.
    pub fn facing(&self, npc: Entity) -> Vec2 {
        self.get::<Transform>(npc).up().xy()
    }

    pub fn teleport(&mut self, entity: Entity, to: Vec3) {
        self.get_mut::<Transform>(entity).translation = to;
    }

    pub fn alert(&self, entity: Entity) -> AlertLevel {
        *self.get(entity)
    }

    pub fn doing(&self, npc: Entity) -> Option<OrderKind> {
        self.get::<Duty>(npc).order().map(Order::kind)
    }

    pub fn contacts(&self, mind: Entity) -> &[Contact] {
        self.get::<Contacts>(mind).all()
    }

    pub fn contact(&self, mind: Entity, target: Entity) -> Option<&Contact> {
        self.get::<Contacts>(mind)
            .about(Subject::Actor(self.id(target)))
    }

    pub fn watches(&self, npc: Entity, target: Entity) -> bool {
        self.get::<Awareness>(npc)
            .of(self.id(target))
            .is_some_and(|meter| meter.is_watched())
    }

    pub fn hash(&self) -> u64 {
        state_hash(self.world()).unwrap()
    }
}
