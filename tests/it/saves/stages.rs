//! The game's half of each kept save: its level, settings and policies. None of it may change.

use std::time::Duration;

use bevy_ai_director::{
    behaviour::Behaviours,
    brain::SmartObject,
    commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander},
    director::{DirectorPlan, DirectorPolicy, DirectorView, HeuristicDirector},
    knowledge::Jammer,
    model::{Advisor, Answer, Answers, ModelError, ModelSettings, Pace, Request},
    pacing::{Difficulty, Wager},
    perception::Noticeable,
    space::{Door, DoorState, LevelMesh, LinkKind, NavLink, Place, PlaceKind, Tags, Zone},
    spawning::{Telegraph, TelegraphCancelled, WaveEnded},
};

use crate::{campaign, harness::*};

pub const DOOR: StableId = StableId::chosen(1);
pub const OPEN_DOOR: StableId = StableId::chosen(2);
pub const LADDER: StableId = StableId::chosen(3);
pub const BROKEN_LADDER: StableId = StableId::chosen(4);
pub const ZONE: StableId = StableId::chosen(5);
pub const SAFE: StableId = StableId::chosen(6);
pub const COUNTING_SQUAD: StableId = StableId::chosen(10);
pub const WRAPPING_SQUAD: StableId = StableId::chosen(11);
pub const ADVISED_SQUAD: StableId = StableId::chosen(12);
pub const WRAPPING_BASE: StableId = StableId::chosen(13);
pub const ADVISED_BASE: StableId = StableId::chosen(14);

/// Sends its member a metre further on each decision.
#[derive(Default)]
pub struct Counting(u8);

impl CommanderPolicy for Counting {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        self.0 += 1;
        let to = view.members[0].home + at(self.0.into(), 0.0);
        edited(|plan: &mut CommanderPlan| plan.order(view.members[0].id, Order::move_to(to)))
    }

    fn save(&self) -> Vec<u8> {
        vec![self.0]
    }

    fn load(&mut self, state: &[u8]) -> Result {
        self.0 = *state.first().ok_or("no count")?;
        Ok(())
    }
}

/// A policy of the game's that keeps one of the heuristics in its own state.
#[derive(Default)]
struct Wrapping<Heuristic>(Heuristic);

macro_rules! wrapping {
    ($policy:ident, $heuristic:ident, $view:ident, $plan:ident) => {
        impl $policy for Wrapping<$heuristic> {
            fn decide(&mut self, view: &$view) -> $plan {
                self.0.decide(view)
            }

            fn save(&self) -> Vec<u8> {
                self.0.save()
            }

            fn load(&mut self, state: &[u8]) -> Result {
                self.0.load(state)
            }
        }
    };
}

wrapping!(
    CommanderPolicy,
    HeuristicCommander,
    CommanderView,
    CommanderPlan
);
wrapping!(
    DirectorPolicy,
    HeuristicDirector,
    DirectorView,
    DirectorPlan
);

fn first_options(request: &Request) -> Result<Answers, ModelError> {
    let questions = request.questions.iter();
    Ok(questions
        .map(|(name, question)| (name.clone(), Answer::new(&question.options[0].0, 0.9)))
        .collect())
}

/// The world that a kept save is loaded into, with no actor in it.
pub fn stage(name: &str) -> Game {
    let plugin = match name {
        "floors" => DirectorPlugin::default(),
        "specialists" => DirectorPlugin::xy().units_per_metre(32.0),
        _ => DirectorPlugin::xy(),
    };
    let mut game = Game::extended(plugin.seed(17), |app| {
        record::<Telegraph>(app);
        record::<TelegraphCancelled>(app);
        record::<SpawnRequest>(app);
        record::<WaveEnded>(app);
    });
    match name {
        "arena" => _ = game.spawn(shipped("arena").ground),
        "base" => base(&mut game),
        "crowd" => crowd(&mut game),
        "floors" => floors(&mut game),
        "specialists" | "unstarted" => set_rate(&mut game, 60.0),
        "route" => route(&mut game),
        "village" => village(&mut game),
        "waves" => waves(&mut game),
        _ => panic!("no stage is named {name}"),
    }
    game
}

pub fn set_rate(game: &mut Game, hertz: f64) {
    let step = Duration::from_secs_f64(1.0 / hertz);
    game.res_mut::<Time<Fixed>>().set_timestep(step);
}

pub const LOCKER: StableId = StableId::chosen(200);

/// A kitchen that only guards may enter, a seat outside it, and a locker far away.
fn village(game: &mut Game) {
    crate::light::rule_area(game, r#"(allows: ["guard"])"#, at(6.0, 0.0), 10.0);
    game.spawn((
        LOCKER,
        SmartObject::new(SmartObject::HIDE),
        placed(at(300.0, 0.0), EAST),
    ));
    game.spawn((
        StableId::chosen(201),
        SmartObject::new("sit"),
        placed(at(0.0, 100.0), EAST),
    ));
    let file = br#"(behaviours: {"idler": (extends: "civilian", routine: [Use("sit", 10), Do("stretch", 60)])})"#;
    game.insert_resource(Behaviours::default().overlaid(file).unwrap());
}

fn base(game: &mut Game) {
    let (rooms, hall) = ("..........@".repeat(4), ".".repeat(44));
    let wall = "@@@@..@@@@@".repeat(4);
    let rows = [&rooms; 4].into_iter().chain([&wall, &hall, &hall, &hall]);
    let rows = rows.chain([&wall]).chain([&rooms; 4]);
    game.level(&Vec::from_iter(rows.map(String::as_str)));
    game.insert_resource(LevelBounds(Rect::new(0.0, -400.0, 400.0, 400.0)));
    game.spawn((ZONE, Zone::new(8.0, 1, 9), placed(at(5.0, 6.5), EAST)));
    game.spawn((
        SAFE,
        Noticeable::default(),
        Tags::new(["safe"]),
        placed(at(104.0, 100.0), EAST),
    ));
    game.spawn((Jammer::new(5.0), placed(at(300.0, 300.0), EAST)));
    let settings = edited(|settings: &mut ModelSettings| settings.pace = Pace::Waiting);
    let advisor = Advisor::with_settings(first_options, settings).unwrap();
    let heuristic = HeuristicCommander::default();
    game.spawn((COUNTING_SQUAD, Commander::new(Counting::default())));
    game.spawn((WRAPPING_SQUAD, Commander::new(Wrapping(heuristic))));
    game.spawn((ADVISED_SQUAD, Commander::new(advisor.commander())));
    let heuristic = HeuristicDirector::default();
    game.spawn((WRAPPING_BASE, Director::new(Wrapping(heuristic))));
    game.spawn((ADVISED_BASE, Director::new(advisor.director())));
}

/// A hall of 80 m by 40 m, with a pillar every 4 m from X = 24 on.
fn crowd(game: &mut Game) {
    let mut grid = TileGrid::new(80, 40);
    for (x, y) in (6..17).flat_map(|x| (0..10).map(move |y| (x, y))) {
        grid.block(IVec2::new(x * 4, y * 4 + x % 3));
    }
    game.spawn(grid);
}

/// A yard with a wall at X = 10 that has two doors, and a roof 3 m up that has two ladders.
fn floors(game: &mut Game) {
    let blocks = [
        ([0.0, -0.2, 0.0], [30.0, 0.0, 20.0]),
        ([10.0, 0.0, 0.0], [10.2, 2.8, 4.0]),
        ([10.0, 0.0, 6.0], [10.2, 2.8, 16.0]),
        ([10.0, 0.0, 18.0], [10.2, 2.8, 20.0]),
        ([20.0, 2.8, 0.0], [30.0, 3.0, 20.0]),
    ];
    for (min, max) in blocks.map(|(min, max)| (Vec3::from(min), Vec3::from(max))) {
        let middle = Transform::from_translation(min.midpoint(max));
        game.spawn((LevelMesh::cuboid(max - min), middle));
    }
    for (id, z, state) in [
        (DOOR, 5.0, DoorState::Closed),
        (OPEN_DOOR, 17.0, DoorState::Open),
    ] {
        let across = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
        let sill = Transform::from_xyz(10.1, 0.0, z).with_rotation(across);
        game.spawn((id, Door::new(2.0).with_state(state), sill));
    }
    for (id, z) in [(LADDER, 5.0), (BROKEN_LADDER, 15.0)] {
        let ladder = NavLink::new(LinkKind::Ladder, Vec3::new(2.0, 3.0, 0.0));
        game.spawn((id, ladder, Transform::from_xyz(19.0, 0.0, z)));
    }
}

fn waves(game: &mut Game) {
    let plan = br#"(
        textures: [(mix: {"grunt": 3, "runner": 2, "tank": 0.5}), (mix: {"runner": 1})],
        cues: [
            (when: At(1), action: Wave(budget: 3, mix: {"grunt": 1}, then: "cleared")),
            (when: At(19), action: Wave(budget: 30, mix: {"grunt": 1}, shape: Pincer)),
            (when: On("gate"), action: Wave(budget: 2, mix: {"runner": 1})),
        ],
    )"#;
    game.insert_resource(SpawnPlan::from_ron(plan).unwrap())
        .insert_resource(Pacing::On)
        .insert_resource(Difficulty::Adaptive)
        .insert_resource(Wager(2.0));
    let tuning = game.res_mut::<Tuning>().into_inner();
    (tuning.pacing.detail.enabled, tuning.spawning.co_op.enabled) = (true, true);
}

fn route(game: &mut Game) {
    let plan = br#"(
        wanderers: (mix: {"wanderer": 1}, count: 300, most: 10, catch_up: 0),
        set_pieces: (deck: [Boss("boss"), Boss("tank")], spacing: 50),
        supplies: [(item: "medkit", density: 100)],
    )"#;
    campaign::lay_street(game);
    for index in 0..20_u8 {
        let spot = placed(at(f32::from(index) * 10.0 + 5.0, 1.0), EAST);
        game.spawn((
            StableId::chosen(100 + u32::from(index)),
            Place::new(PlaceKind::Supply),
            spot,
        ));
    }
    game.insert_resource(SpawnPlan::from_ron(plan).unwrap())
        .insert_resource(Pacing::On)
        .add_systems(
            FixedUpdate,
            crate::spawning::answer.after(DirectorSystems::All),
        );
}
