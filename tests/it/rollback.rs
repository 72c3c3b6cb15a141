//! Rollback in memory: a run that keeps going back from wrong futures equals the unbroken run.

use bevy::ecs::{entity::EntityHashMap, entity_disabling::Disabled};
use bevy_ai_director::{
    commander::{CommanderPlan, CommanderPolicy, CommanderView},
    rollback::{MemorySnapshot, RollbackAppExt, RollbackError},
    sandbox::{Headless, Scenario, Start, Stepping},
    save::{ResetRun, state_hash},
    sim::StableIds,
    space::{Door, DoorState, LevelMesh},
};

use crate::harness::*;

fn step(world: &mut World) {
    world.run_schedule(FixedUpdate);
}

fn taken(world: &mut World) -> MemorySnapshot {
    let mut snapshot = MemorySnapshot::default();
    snapshot.take(world).unwrap();
    snapshot
}

#[track_caller]
fn go_back(snapshot: &MemorySnapshot, world: &mut World) -> EntityHashMap<Entity> {
    let respawned = snapshot.rebuild_entities(world).unwrap();
    assert!(snapshot.restore(world, &respawned).unwrap().is_whole());
    respawned
}

fn world_of(plugin: DirectorPlugin) -> World {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), plugin.seed(3)));
    std::mem::take(app.world_mut())
}

fn by_id(world: &World, number: u32) -> Entity {
    let ids = world.resource::<StableIds>();
    ids.entity(StableId::chosen(number)).unwrap()
}

/// Does something that the true run does not. Which thing, and to whom, follows from the number.
fn mispredict(number: usize, snapshot: &MemorySnapshot, world: &mut World) {
    let all = Vec::from_iter(snapshot.entities());
    let some = all.iter().copied().skip(number / 16 % 3).step_by(3);
    let ids = world.resource::<StableIds>().iter();
    let npcs = ids.filter(|&(_, entity)| world.entity(entity).contains::<Brain>());
    let npcs = Vec::from_iter(npcs.map(|(_, npc)| npc).skip(number / 16 % 2).step_by(2));
    let spot = npcs.first().and_then(|&npc| world.get::<Transform>(npc));
    let spot = spot.copied().unwrap_or_default();
    let mut each = |edit: &dyn Fn(&mut EntityWorldMut)| {
        npcs.iter()
            .for_each(|&npc| edit(&mut world.entity_mut(npc)));
    };
    match number % 16 {
        1 => each(&|npc| _ = npc.insert((Condition::Dead, Vitals::new(0.0, 1.0)))),
        3 => each(&|npc| _ = npc.remove::<(Brain, MemberOf)>()),
        5 => each(&|npc| _ = npc.insert(Disabled)),
        7 => some.for_each(|entity| _ = world.despawn(entity)),
        9 => _ = world.spawn((Obstacle::circle(2.0), spot)),
        11 => {
            let squad = world.spawn(Commander::default()).id();
            world.spawn((Brain::default(), MemberOf(squad), spot));
            world.write_message(Noise::gunfire(spot.translation, 50.0));
        }
        13 if number % 64 == 13 => ResetRun::with_seed(9).apply(world),
        15 if number % 64 == 15 => all.iter().for_each(|&entity| _ = world.despawn(entity)),
        _ => {}
    }
}

/// Before each tick one of two runs goes into a wrong future and back. `tick` gets the tick's number.
fn assert_rolls_back<G>(
    name: &str,
    [mut unbroken, mut rolled]: [G; 2],
    ticks: usize,
    world: fn(&mut G) -> &mut World,
    tick: impl Fn(&mut G, usize),
) {
    let mut snapshot = MemorySnapshot::default();
    for number in 0..ticks {
        snapshot.take(world(&mut rolled)).unwrap();
        // The true tick comes first, so that the AI has read whatever was waiting.
        tick(&mut rolled, number);
        let now = taken(world(&mut rolled));
        mispredict(number, &now, world(&mut rolled));
        tick(&mut rolled, usize::MAX);
        go_back(&snapshot, world(&mut rolled));
        let [wanted, found] = [&mut unbroken, &mut rolled].map(|game| {
            tick(game, number);
            state_hash(world(game))
        });
        assert_eq!(found, wanted, "{name}, on tick {number}");
    }
}

#[test]
fn each_shipped_scenario_goes_on_as_if_nothing_had_been_undone() {
    for (name, _) in Scenario::SHIPPED {
        let games = [(); 2].map(|()| {
            let scenario = shipped(name);
            let start = Start::new(scenario.clone(), 5).played_by(scenario.bot);
            let mut game = Headless::new(start, Stepping::default());
            game.run_for(8.0);
            game
        });
        let tick = |game: &mut Headless, _| game.run_for(1.0 / HZ);
        assert_rolls_back(name, games, 96, |game| game.world_mut(), tick);
    }
}

/// A player who is heard behind a wall with a door, and NPCs in squads of ten.
fn yard(npcs: u32) -> World {
    let mut world = world_of(DirectorPlugin::xy());
    // Searches and flow fields then span several ticks.
    world.resource_mut::<Tuning>().space.path_steps = 40;
    world.spawn((Protagonist, StableId::chosen(0), placed(at(0.0, 6.0), EAST)));
    world.spawn((Door::new(2.0), StableId::chosen(1)));
    for x in [-11.0, 11.0] {
        world.spawn((
            Obstacle::rectangle(20.0, 1.0),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
        for row in 1..6 {
            let pillar = Transform::from_xyz(x / row as f32, row as f32 * -4.5, 0.0);
            world.spawn((Obstacle::circle(0.4), pillar));
        }
    }
    let mut squad = Entity::PLACEHOLDER;
    for number in 0..npcs {
        if number % 10 == 0 {
            squad = world.spawn(Commander::default()).id();
        }
        let spot = at(
            (number % 20) as f32 * 1.5 - 15.0,
            (number / 20) as f32 * -1.5 - 3.0,
        );
        let id = StableId::chosen(10 + number);
        world.spawn((Brain::default(), id, MemberOf(squad), placed(spot, Vec2::Y)));
    }
    world
}

/// The game acts after the AI, so each of these is still waiting when a snapshot is taken.
fn yard_tick(world: &mut World, number: usize) {
    step(world);
    if number == usize::MAX {
        return;
    }
    let [player, door, npc] = [0, 1, 10 + number as u32 % 7].map(|id| by_id(world, id));
    let mut crates = world.query_filtered::<Entity, (With<Obstacle>, With<Faction>)>();
    match number % 30 {
        0 => _ = world.write_message(Noise::gunfire(at(0.0, 6.0), 60.0).by(player)),
        4 | 14 => _ = world.write_message(Hurt::new(npc, 1.0).by(player)),
        6 => world.get_mut::<Door>(door).unwrap().state = DoorState::Locked,
        8 => {
            _ = world.spawn((
                Obstacle::circle(1.0),
                Faction::ENEMIES,
                placed(at(3.0, -2.0), EAST),
            ))
        }
        10 => _ = (world.resource_mut::<Orders>()).issue(npc, Order::move_to(at(5.0, 9.0))),
        16 => world.get_mut::<Door>(door).unwrap().state = DoorState::Closed,
        20 => *world.get_mut::<Condition>(npc).unwrap() = Condition::Dead,
        24 => _ = crates.single(world).map(|old| world.despawn(old)),
        _ => world.get_mut::<Transform>(player).unwrap().translation.x += 0.05,
    }
}

#[test]
fn doors_walls_messages_and_searches_that_are_under_way_are_rolled_back() {
    assert_rolls_back("yard", [20; 2].map(yard), 200, |world| world, yard_tick);
}

#[test]
fn a_crowd_is_rolled_back() {
    assert_rolls_back("crowd", [300; 2].map(yard), 64, |world| world, yard_tick);
}

#[test]
fn a_moving_floor_and_its_rider_are_rolled_back() {
    let worlds = [(); 2].map(|()| {
        let mut world = world_of(DirectorPlugin::default());
        let deck = LevelMesh::cuboid(Vec3::new(8.0, 1.0, 8.0));
        world.spawn((
            deck,
            StableId::chosen(0),
            Transform::from_xyz(0.0, -0.5, 0.0),
        ));
        world.spawn((Brain::new(Fallback::Hold), StableId::chosen(1)));
        world
    });
    assert_rolls_back(
        "deck",
        worlds,
        90,
        |world| world,
        |world: &mut World, number: usize| {
            step(world);
            if (10..90).contains(&number) {
                let [deck, rider] = [0, 1].map(|id| by_id(world, id));
                world.get_mut::<Transform>(deck).unwrap().translation.x += 0.05;
                let carried = world.get::<Transform>(rider).unwrap().translation.x;
                assert!(number < 60 || carried > 2.0, "{carried}");
            }
        },
    );
}

#[test]
fn a_respawned_entity_has_every_component_that_it_had() {
    for (name, _) in Scenario::SHIPPED {
        let mut game = Headless::new(Start::new(shipped(name), 5), Stepping::default());
        game.run_for(3.0);
        let world = game.world_mut();
        let snapshot = taken(world);
        let archetype = |world: &mut World, entity: Entity| {
            // A name is the game's.
            world.entity_mut(entity).remove::<Name>().archetype().id()
        };
        let before = Vec::from_iter(snapshot.entities().map(|old| (old, archetype(world, old))));
        before.iter().for_each(|&(old, _)| _ = world.despawn(old));
        let respawned = go_back(&snapshot, world);
        for (old, had) in before {
            assert_eq!(archetype(world, respawned[&old]), had, "{name}");
        }
    }
}

/// Gives an order that depends on how often it has decided.
#[derive(Clone)]
struct Counting {
    decisions: u8,
    is_cloned: bool,
}

impl CommanderPolicy for Counting {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        self.decisions = self.decisions.wrapping_add(1);
        let mut plan = CommanderPlan::default();
        for member in &view.members {
            plan.order(member.id, Order::move_to(at(self.decisions.into(), -9.0)));
        }
        plan
    }

    fn save(&self) -> Vec<u8> {
        Vec::from_iter((!self.is_cloned).then_some(self.decisions))
    }

    fn load(&mut self, state: &[u8]) -> Result {
        self.decisions = *state.first().ok_or("no count")?;
        Ok(())
    }

    fn clone_box(&self) -> Option<Box<dyn CommanderPolicy>> {
        self.is_cloned.then(|| Box::new(self.clone()) as _)
    }
}

#[test]
fn a_policy_is_rolled_back_by_a_clone_or_by_its_save_even_if_its_commander_was_despawned() {
    for is_cloned in [false, true] {
        let worlds = [(); 2].map(|()| {
            let mut world = world_of(DirectorPlugin::xy());
            let decisions = 0;
            let squad = world
                .spawn(Commander::new(Counting {
                    decisions,
                    is_cloned,
                }))
                .id();
            world.spawn((Brain::default(), MemberOf(squad)));
            world
        });
        assert_rolls_back("policy", worlds, 150, |world| world, |world, _| step(world));
    }
}

#[test]
fn snapshots_can_be_restored_in_any_order_and_more_than_once() {
    let mut world = yard(10);
    let moments = Vec::from_iter((0..40).map(|number| {
        let before = taken(&mut world);
        yard_tick(&mut world, number);
        (before, state_hash(&world))
    }));
    for number in [30, 3, 39, 9, 9, 25, 0, 21] {
        go_back(&moments[number].0, &mut world);
        yard_tick(&mut world, number);
        assert_eq!(state_hash(&world), moments[number].1, "{number}");
    }
}

#[test]
fn a_games_own_state_is_rolled_back_and_follows_respawned_entities() {
    #[derive(Component, Clone)]
    #[component(storage = "SparseSet")]
    struct Leash(#[entities] Entity);
    #[derive(Resource, Clone)]
    struct Gold(u32);

    let mut app = App::new();
    app.add_plugins(DirectorPlugin::xy())
        .roll_back_component::<Leash>()
        .roll_back_resource::<Gold>();
    let world = app.world_mut();
    let poor = taken(world);
    let dog = world.spawn(Brain::default()).id();
    let post = world.spawn((Leash(dog), Transform::default())).id();
    world.insert_resource(Gold(1));
    let rich = taken(world);
    world.despawn(dog);
    world.resource_mut::<Gold>().0 = 2;
    world.get_mut::<Transform>(post).unwrap().translation.x = 4.0;

    let respawned = go_back(&rich, world);
    assert_eq!(world.get::<Leash>(post).unwrap().0, respawned[&dog]);
    assert_eq!(world.get(post), Some(&Transform::default()));
    assert_eq!(world.resource::<Gold>().0, 1);
    go_back(&poor, world);
    assert!(!world.contains_resource::<Gold>() && world.get_entity(post).is_err());
}

#[test]
fn an_entity_that_became_part_of_the_level_is_kept_without_that_part() {
    let mut world = yard(1);
    let prop = world.spawn(Transform::default()).id();
    let snapshot = taken(&mut world);
    world.entity_mut(prop).insert(Obstacle::circle(1.0));
    go_back(&snapshot, &mut world);
    let prop = world.entity(prop);
    assert!(prop.contains::<Transform>() && !prop.contains::<Obstacle>());
}

#[test]
fn a_restore_marks_nothing_as_changed_that_was_left_alone() {
    let mut world = yard(1);
    (0..3).for_each(|_| step(&mut world));
    let snapshot = taken(&mut world);
    step(&mut world);
    world.clear_trackers();
    go_back(&snapshot, &mut world);
    let mut changed = world.query_filtered::<(), Or<(Changed<Obstacle>, Changed<Senses>)>>();
    assert_eq!(changed.iter(&world).count(), 0);
    assert!(!world.is_resource_changed::<Tuning>());
}

#[test]
fn entities_that_were_not_rolled_back_are_reported_and_the_run_goes_on() {
    let mut world = yard(10);
    let snapshot = taken(&mut world);
    let gone = by_id(&world, 10);
    world.despawn(gone);
    let new = world.spawn(Brain::default()).id();
    let outcome = snapshot.restore(&mut world, &default()).unwrap();
    assert_eq!((outcome.missing, outcome.extra), (vec![gone], vec![new]));
    let ids = world.resource::<StableIds>();
    assert_eq!(ids.entity(StableId::chosen(10)), None);
    assert_eq!(ids.entity(*world.get(new).unwrap()), Some(new));
    (0..70).for_each(|_| step(&mut world));
    assert_ne!(world.get(new), Some(&Transform::default()));
}

#[test]
fn a_snapshot_that_is_empty_or_of_another_world_is_refused() {
    let (mut world, mut empty) = (yard(1), MemorySnapshot::default());
    let hash = state_hash(&world);
    assert_eq!(empty.take(&mut World::new()), Err(RollbackError::NoPlugin));
    assert_eq!(
        empty.restore(&mut world, &default()),
        Err(RollbackError::Empty)
    );
    let foreign = taken(&mut yard(2));
    assert_eq!(
        foreign.rebuild_entities(&mut world),
        Err(RollbackError::OtherWorld)
    );
    assert_eq!(state_hash(&world), hash);
}
