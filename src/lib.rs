//! Enemy AI for Bevy: NPCs that notice, tell each other, plan and fight, and a director that paces
//! them.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_ai_director::prelude::*;
//!
//! fn setup(mut commands: Commands) {
//!     commands.spawn((Protagonist, Vitals::full(100.0), Transform::from_xyz(0.0, 0.0, 30.0)));
//!     commands.spawn((Obstacle::rectangle(8.0, 1.0), Transform::from_xyz(0.0, 0.0, 12.0)));
//!
//!     let base = commands.spawn(Director::default()).id();
//!     let squad = commands.spawn((Commander::default(), SquadOf(base))).id();
//!     commands.spawn((Brain::default(), MemberOf(squad), Transform::default()));
//! }
//!
//! fn take_hits(mut strikes: MessageReader<Strike>, mut victims: Query<&mut Vitals>) {
//!     for strike in strikes.read() {
//!         if let Ok(mut vitals) = victims.get_mut(strike.target) {
//!             vitals.health -= strike.damage;
//!         }
//!     }
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, DirectorPlugin::default()))
//!     .add_systems(Startup, setup)
//!     .add_systems(FixedUpdate, take_hits.after(DirectorSystems::All))
//!     .update();
//! ```
//!
//! That gives a guard who patrols, notices, raises the alarm and attacks.
//!
//! # Who decides what
//!
//! | Layer | Knows | Decides |
//! |---|---|---|
//! | [`Brain`](brain::Brain), one NPC | its senses and its order | how: path, steering, aim |
//! | [`Commander`](commander::Commander), one squad | what its members reported | who does what, where |
//! | [`Director`](director::Director), one base | what its Commanders know | objectives and the alert level |
//!
//! [Knowledge](knowledge) goes up, and alerts and [orders] go down. [Pacing](pacing) stands apart: it
//! reads the truth about the player, and reaches NPCs only as numbers with no position in them.
//! [Spawning](spawning) follows its rhythm, and asks the game for NPCs where that is fair.
//!
//! # The game owns the game
//!
//! The game writes transforms, [`Vitals`](actor::Vitals), [`Condition`](actor::Condition),
//! [`Noise`](actor::Noise) and [`Hurt`](actor::Hurt). The crate writes
//! [`DesiredMotion`](brain::DesiredMotion), and announces each [`Strike`](brain::Strike) and
//! [`Shot`](brain::Shot). It never changes health. Its [`Mover`](brain::Mover) can be switched off for
//! a character controller. Positions are in the game's axes and units, and tuning is in metres and
//! seconds.
//!
//! # Telling it what happens
//!
//! NPCs find out only what they sense, so the game reports its sounds and wounds, and says who is dead.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::prelude::*;
//! fn shoot(commands: &mut Commands, player: Entity, from: Vec3, guard: Entity, vitals: &mut Vitals) {
//!     commands.write_message(Noise::gunfire(from, 30.0).by(player));
//!     commands.write_message(Hurt::new(guard, 25.0).by(player));
//!     vitals.health -= 25.0;
//!     if vitals.health <= 0.0 {
//!         // The body stays, for a friend to find.
//!         commands.entity(guard).insert(Condition::Dead);
//!     }
//! }
//! ```
//!
//! # Shots and doors
//!
//! A [`Strike`](brain::Strike) has hit already. A [`Shot`](brain::Shot) is the game's to fly and to test for a hit, and a
//! door is the game's to open.
//!
//! ```
//! # use bevy::prelude::*;
//! use bevy_ai_director::{prelude::*, space::{Door, DoorState}};
//!
//! #[derive(Component)]
//! struct Bullet {
//!     damage: f32,
//! }
//!
//! fn fire(mut shots: MessageReader<Shot>, mut commands: Commands) {
//!     for shot in shots.read() {
//!         commands.spawn((
//!             Bullet { damage: shot.damage },
//!             Projectile::new(Faction::ENEMIES, shot.velocity),
//!             Transform::from_translation(shot.from),
//!         ));
//!     }
//! }
//!
//! fn open(mut arrivals: MessageReader<Crossing>, mut doors: Query<&mut Door>, mut commands: Commands) {
//!     for crossing in arrivals.read() {
//!         if let Ok(mut door) = doors.get_mut(crossing.link) {
//!             door.state = DoorState::Open;
//!             commands.write_message(EndCrossing::Done(crossing.npc));
//!         }
//!     }
//! }
//! ```
//!
//! # Giving an order
//!
//! The game's order outranks a Commander's, and its end is announced once.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::prelude::*;
//! fn send_to_the_gate(guard: Single<Entity, With<Brain>>, mut orders: ResMut<Orders>) {
//!     orders.issue(*guard, Order::move_to(Vec3::new(10.0, 0.0, 4.0)));
//! }
//!
//! fn notice(mut ends: MessageReader<OrderEnded>) {
//!     for end in ends.read() {
//!         info!("{}: {:?}", end.npc, end.outcome);
//!     }
//! }
//! ```
//!
//! # A paced horde
//!
//! A plan says what may come. The crate picks when and where, and the game spawns it.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::prelude::*;
//! fn spawn(mut requests: MessageReader<SpawnRequest>, types: Res<NpcTypes>, mut commands: Commands) {
//!     for npc in requests.read().filter_map(|request| types.bundle_for(request)) {
//!         commands.spawn(npc);
//!     }
//! }
//!
//! fn reclaim(mut stragglers: MessageReader<Reclaim>, mut commands: Commands) {
//!     for straggler in stragglers.read() {
//!         commands.entity(straggler.npc).despawn();
//!     }
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((MinimalPlugins, DirectorPlugin::xy().units_per_metre(32.0)))
//!     .insert_resource(SpawnPlan::from_ron(br#"(textures: [(mix: {"grunt": 8, "runner": 2})])"#)?)
//!     .add_systems(FixedUpdate, (spawn, reclaim).after(DirectorSystems::All));
//! let screen = PlayerView::Around(Vec2::new(1280.0, 720.0));
//! app.world_mut().spawn((Protagonist, Vitals::full(100.0), screen));
//! # app.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
//! # (0..64 * 20).for_each(|_| app.update());
//! # assert!(app.world_mut().query::<&Brain>().iter(app.world()).count() > 0);
//! # Ok::<(), BevyError>(())
//! ```
//!
//! Pacing is there to be read, for music or a HUD.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::prelude::*;
//! fn listen(mut changes: MessageReader<PhaseChanged>, heat: Res<Heat>, intensity: Res<Intensity>) {
//!     for change in changes.read() {
//!         info!("{:?} at heat {} and intensity {}", change.phase, heat.get(), intensity.highest());
//!     }
//! }
//! ```
//!
//! # Going further
//!
//! | To | See |
//! |---|---|
//! | tune it from files that reload | [`DesignFiles`](files::DesignFiles) |
//! | place NPCs in Blender, TrenchBroom, LDtk or Tiled | [`editor`] |
//! | fill a level from a start to an exit | [`Flow`](pacing::Flow), [`Wanderers`](spawning::Wanderers) |
//! | make a survivors game | [`Horde`](spawning::Horde) |
//! | have light and shadow, disguises or smart objects | [`Lamp`](space::Lamp), [`Disguise`](actor::Disguise), [`SmartObject`](brain::SmartObject) |
//! | add civilians, routines or a companion | [`behaviour`], [`CompanionOf`](actor::CompanionOf) |
//! | save and load | [`Snapshot`](save::Snapshot) |
//! | give a guard its own post or route | [`Station`](actor::Station) |
//! | learn when enemies look stupid, and why | [`WatchdogPlugin`](watchdog::WatchdogPlugin) |
//! | decide for a squad or a base yourself | [`CommanderPolicy`](commander::CommanderPolicy), [`DirectorPolicy`](director::DirectorPolicy) |
//! | add a kind of enemy | [`NpcTypes`](npc_type::NpcTypes), [`Specialist`](brain::Specialist) |
//!
//! The `docs` folder of the repository is the manual.
//!
//! # Features
//!
//! | Feature | Brings |
//! |---|---|
//! | `navmesh` (default) | built-in paths |
//! | `camera` (default) | spawns that keep out of what Bevy's `Camera` shows |
//! | `lights` | lamps that follow Bevy's `PointLight` and `SpotLight` |
//! | `recast` | paths over a 3D level's triangles |
//! | `avian2d`, `avian3d` | Avian's colliders as the level, and NPCs as its bodies |
//! | `rapier2d`, `rapier3d` | the same for Rapier, and its character controller |
//! | `model`, `big-brain` | a decision model, or a big-brain `Thinker`, as a Commander or a Director |
//! | `gizmos`, `inspector` | drawing of what the AI senses and believes; the designer's workbench |
//! | `sandbox`, `lab` | a small reference game with bots; headless experiments on any game |
//! | `arena`, `outpost` | the window and input of the examples of those names |

pub mod actor;
pub mod behaviour;
pub mod brain;
pub mod commander;
mod config;
#[cfg(feature = "gizmos")]
pub mod debug;
pub mod diagnostics;
pub mod director;
pub mod editor;
mod integrations;
pub mod knowledge;
#[cfg(feature = "lab")]
pub mod lab;
pub mod orders;
pub mod pacing;
pub mod perception;
mod plugin;
mod policy;
pub mod rollback;
#[cfg(feature = "sandbox")]
pub mod sandbox;
pub mod save;
mod settings;
pub mod sim;
pub mod space;
pub mod spawning;
pub mod trained;
pub mod watchdog;

pub use config::{files, npc_type, tuning};
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub use integrations::avian;
#[cfg(feature = "lights")]
pub use integrations::lights::LampFromLight;
#[cfg(feature = "model")]
pub use integrations::model;
#[cfg(any(feature = "rapier2d", feature = "rapier3d"))]
pub use integrations::rapier;
#[cfg(feature = "big-brain")]
pub use integrations::thinker;
pub use plugin::DirectorPlugin;

/// What most games need. It avoids names that games define themselves, such as [`space::Door`],
/// [`space::Place`], [`pacing::Phase`], [`spawning::Telegraph`] and [`commander::Bark`].
pub mod prelude {
    pub use crate::{
        DirectorPlugin,
        actor::{
            AlertLevel, Condition, Exposure, Faction, Figure, Fired, Hurt, MemberOf, Noise,
            PlayerView, Projectile, Protagonist, Reason, SquadOf, Vitals,
        },
        brain::{
            Attack, Attacking, Attacks, Brain, Crossing, DesiredMotion, EndCrossing, Interacting,
            Locomotion, Mover, Shot, Strike,
        },
        commander::{Commander, Turf},
        director::Director,
        files::DesignFiles,
        knowledge::{AlertChanged, Contacts},
        npc_type::{NpcType, NpcTypes},
        orders::{Gait, Objective, ObjectiveKind, Order, OrderEnded, Orders, Outcome},
        pacing::{Heat, Intensity, KillStreak, Knobs, Mood, Personality, PhaseChanged, Rhythm},
        perception::{Awareness, Senses},
        save::Snapshot,
        sim::{DirectorSystems, StableId},
        space::{Blocks, LevelBounds, Obstacle, TileGrid},
        spawning::{Reclaim, SpawnPlan, SpawnRequest, SpawnWaiting, Spawner},
        tuning::Tuning,
    };
}
