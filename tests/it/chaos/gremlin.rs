//! A small game that does whatever it likes to its entities, and checks what the AI makes of it.

// The soak includes this file by its path.
#[path = "gremlin/acts.rs"]
mod acts;

use std::collections::{BTreeMap, BTreeSet};

use bevy::{
    ecs::{entity_disabling::Disabled, query::Allow, schedule::SingleThreadedExecutor},
    prelude::*,
    reflect::ReflectMut,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_ai_director::{
    actor::{Actor, Home, Modifiers, Scan, Station},
    brain::{Crossing, Dodge, EndCrossing, Impulse, Specialty},
    orders::{OrderId, OrderIssued},
    prelude::*,
    save::{Recycle, ResetRun, Snapshot, state_hash},
    sim::{Axes, RandomStream, RunSeed, StableIds, Tick},
    space::{Door, DoorState},
    spawning::{Composition, Reclaim, SpawnRequest, Texture},
};

use super::unpack;

/// Ticks between checks of the whole state.
const AUDIT: u64 = 500;

/// Marks whatever the game made, and counts them, so that two games pick the same one.
#[derive(Component)]
struct Made(u64);

#[derive(Resource)]
struct Paused;

/// Whether a gremlin also does things that must change nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Meddling {
    No,
    /// It plays after an earlier run and a reset, with a pool left over. Between ticks it pauses, and
    /// meanwhile disables entities, adds and removes components and changes the tick rate and back.
    Yes,
}

#[derive(Resource, Default)]
struct Books {
    open_orders: BTreeSet<OrderId>,
    strikes: u64,
    made: u64,
}

impl Books {
    fn next(&mut self) -> Made {
        self.made += 1;
        Made(self.made)
    }
}

pub struct Gremlin {
    app: App,
    random: RandomStream,
    /// How many entities there were before the game made any.
    at_first: usize,
    /// The random numbers of its meddling, if it does any.
    meddling: Option<RandomStream>,
    /// What the run before the reset left in a pool.
    pool: Vec<Entity>,
}

fn rules(
    (mut requests, mut reclaims): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    (mut crossings, mut ends): (MessageReader<Crossing>, MessageWriter<EndCrossing>),
    (mut issued, mut ended): (MessageReader<OrderIssued>, MessageReader<OrderEnded>),
    (mut strikes, mut hurts): (MessageReader<Strike>, MessageWriter<Hurt>),
    (types, mut books): (Res<NpcTypes>, ResMut<Books>),
    motions: Query<&DesiredMotion>,
    mut commands: Commands,
) {
    requests
        .read()
        .filter_map(|request| types.bundle_for(request))
        .for_each(|npc| _ = commands.spawn((npc, books.next())));
    reclaims
        .read()
        .for_each(|reclaim| commands.entity(reclaim.npc).try_despawn());
    ends.write_batch(
        crossings
            .read()
            .map(|crossing| EndCrossing::Done(crossing.npc)),
    );
    for strike in strikes.read() {
        books.strikes += 1;
        hurts.write(Hurt::new(strike.target, strike.damage).by(strike.attacker));
    }
    books
        .open_orders
        .extend(issued.read().map(|issued| issued.id));
    for end in ended.read() {
        books.open_orders.remove(&end.id);
    }
    assert!(
        motions
            .iter()
            .all(|motion| motion.velocity.is_finite() && motion.facing.is_finite())
    );
}

impl Gremlin {
    pub fn new(plugin: DirectorPlugin, seed: u64, meddling: Meddling) -> Self {
        let mut app = App::new();
        let mix = Composition::new([("grunt", 3.0), ("splitter", 1.0)]);
        app.add_plugins((TimePlugin, plugin.seed(seed)))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .insert_resource(SpawnPlan::default().with_texture(Texture::new(mix)))
            .init_resource::<Books>()
            .configure_sets(
                FixedUpdate,
                DirectorSystems::All.run_if(not(resource_exists::<Paused>)),
            )
            .add_systems(FixedUpdate, rules.after(DirectorSystems::All));
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        // A resource has an entity, which stays when it is removed.
        app.insert_resource(Paused)
            .world_mut()
            .remove_resource::<Paused>();
        app.update();
        let stream = |purpose| RunSeed::new(seed).stream(default(), purpose, Tick(0));
        let at_first = app.world().entities().count_spawned() as usize;
        let mut gremlin = Self {
            app,
            random: stream("earlier run"),
            at_first,
            meddling: None,
            pool: Vec::new(),
        };
        if meddling == Meddling::Yes {
            gremlin.play(1_000);
            gremlin.start_again(seed);
            gremlin.meddling = Some(stream("meddling"));
        }
        gremlin.random = stream("gremlin");
        gremlin
    }

    /// Pools every NPC, despawns the rest, and puts the game's half back as it was.
    fn start_again(&mut self, seed: u64) {
        for entity in self.all::<Made>() {
            self.app
                .world_mut()
                .entity_mut(entity)
                .remove::<(ChildOf, Disabled)>();
        }
        self.pool = self.all::<Brain>();
        self.app.update();
        for &npc in &self.pool {
            if let Ok(mut npc) = self.app.world_mut().get_entity_mut(npc) {
                npc.remove::<Made>().insert(Condition::Absent);
            }
        }
        for entity in self.all::<Made>() {
            self.app.world_mut().despawn(entity);
        }
        self.app
            .insert_resource(Tuning::default())
            .insert_resource(Time::<Fixed>::default());
        ResetRun::with_seed(seed).apply(self.app.world_mut());
        self.app.insert_resource(Books::default());
    }

    fn hash(&self) -> Option<u64> {
        state_hash(self.app.world())
    }

    /// Holds the AI for a few frames, with this tick's messages unread, and undoes all that it does meanwhile.
    fn meddle(&mut self, random: &mut RandomStream) {
        let all = self.all::<Made>();
        let world = self.app.world_mut();
        let timestep = world.resource::<Time<Fixed>>().timestep();
        let mut entities = Vec::from_iter(random.pick(&all).copied());
        entities.retain(|&entity| {
            !world.entity(entity).contains::<Disabled>()
                && !world.entity(entity).contains::<Station>()
                && !world.entity(entity).contains::<Scan>()
        });
        for &entity in &entities {
            world.entity_mut(entity).insert((
                Disabled,
                Station::post(Vec3::ZERO, Dir3::X),
                Scan::default(),
            ));
        }
        world.resource_mut::<Time<Fixed>>().set_timestep_hz(30.0);
        world.insert_resource(Paused);
        (0..random.between(1.0, 8.0) as u32).for_each(|_| self.app.update());
        let world = self.app.world_mut();
        world.remove_resource::<Paused>();
        world.resource_mut::<Time<Fixed>>().set_timestep(timestep);
        for entity in entities {
            let mut entity = world.entity_mut(entity);
            entity.remove::<(Disabled, Station, Scan)>();
            if entity.contains::<Brain>() {
                // These are always the defaults, which come back.
                entity.remove::<(Modifiers, Exposure, Mover)>();
            }
        }
    }

    /// Plays two games that differ only in meddling, and checks that they stay the same.
    pub fn play_beside(&mut self, other: &mut Self, ticks: u64) {
        for done in (0..ticks).step_by(AUDIT as usize) {
            self.play(AUDIT);
            other.play(AUDIT);
            if self.hash() != other.hash() {
                let [ours, theirs] = [&*self, &*other].map(|game| unpack::records(&game.save()));
                let differing = ours
                    .iter()
                    .zip(&theirs)
                    .filter(|(ours, theirs)| ours != theirs);
                let names = Vec::from_iter(differing.map(|((name, _), _)| name));
                panic!("meddling changed the run after tick {done}, in the records {names:?}");
            }
        }
    }

    pub fn strikes(&self) -> u64 {
        self.app.world().resource::<Books>().strikes
    }

    fn play(&mut self, ticks: u64) {
        for tick in 1..=ticks {
            while self.random.chance(0.15) {
                self.act();
            }
            if let Some(mut random) = self.meddling.take() {
                if random.chance(0.05) {
                    self.meddle(&mut random);
                }
                self.meddling = Some(random);
            }
            self.app.update();
            if tick % AUDIT == 0 {
                let save = self.save();
                assert_eq!(unpack::state_with_nan(self.app.world()), [""; 0]);
                let snapshot = Snapshot::from_bytes(&save).unwrap();
                assert!(
                    snapshot
                        .actors()
                        .iter()
                        .filter_map(|actor| actor.transform)
                        .all(|transform| transform.is_finite())
                );
            }
        }
    }

    /// Despawns everything, and checks that the AI lets go of it all.
    pub fn assert_nothing_is_left(&mut self) {
        self.app
            .insert_resource(SpawnPlan::default())
            .insert_resource(Tuning::default());
        for npc in std::mem::take(&mut self.pool) {
            _ = self.app.world_mut().try_despawn(npc);
        }
        for _ in 0..20 {
            self.all::<Made>()
                .into_iter()
                .for_each(|entity| _ = self.app.world_mut().try_despawn(entity));
            (0..200).for_each(|_| self.app.update());
        }
        let world = self.app.world();
        assert_eq!(world.entities().count_spawned() as usize, self.at_first);
        assert_eq!(world.resource::<StableIds>().iter().count(), 0);
        assert_eq!(world.resource::<Books>().open_orders, default());
        let size = unpack::inflated(&self.save()).len();
        assert!(
            size < 8_000,
            "{size} bytes of state are left: {:?}",
            unpack::records(&self.save())
        );
    }

    fn save(&self) -> Vec<u8> {
        Snapshot::take(self.app.world()).unwrap().to_bytes()
    }

    fn all<C: Component>(&mut self) -> Vec<Entity> {
        let world = self.app.world_mut();
        world
            .query_filtered::<(Entity, &Made), (With<C>, Allow<Disabled>)>()
            .iter(world)
            .map(|(entity, made)| (made.0, entity))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }
}
