//! What every editor's small level must show: its guard patrols, sees, gives chase and attacks.

use bevy::prelude::*;
use bevy_ai_director::{
    actor::{Members, Squads},
    prelude::*,
    space::{Door, DoorState, Place, PlaceKind, Tags, Zones},
};

use crate::{Game, Log};

/// Where things are in a level that has one guard, in the world.
pub struct Story {
    /// The stops of its route.
    stops: Vec<Vec3>,
    /// Where the player comes into its view.
    seen_at: Vec3,
    /// Where the player runs to, which is upstairs or round a wall.
    hides_at: Vec3,
    /// The middle of the sill of a locked door.
    door: Vec3,
    /// The way through that door.
    through_door: Vec3,
    /// A spot in the water.
    water: Vec3,
}

impl Story {
    /// That of the yard in 2D, whose cells are 16 units and a metre wide, and whose bottom left corner is the origin.
    pub fn flat() -> Self {
        let cell = |column: f32, row: f32| Vec3::new(column + 0.5, 11.5 - row, 0.0) * 16.0;
        Self {
            stops: vec![cell(5.0, 2.0), cell(5.0, 7.0), cell(2.0, 2.0)],
            seen_at: cell(3.0, 6.0),
            hides_at: cell(9.0, 7.0),
            door: cell(11.0, 2.0),
            through_door: Vec3::X * 16.0,
            water: cell(1.0, 10.0),
        }
    }

    /// That of the yard in 3D, which has stairs to a terrace, placed by this transform.
    pub fn solid(placed: Transform) -> Self {
        let at = |x, y, z| placed.transform_point(Vec3::new(x, y, z));
        Self {
            stops: vec![at(5.5, 0.0, 2.5), at(5.5, 0.0, 7.5), at(2.5, 0.0, 2.5)],
            seen_at: at(3.0, 0.0, 6.5),
            hides_at: at(12.0, 2.5, 8.0),
            door: at(11.5, 0.0, 2.5),
            through_door: placed.rotation * Vec3::X,
            water: at(2.0, 0.0, 10.5),
        }
    }

    /// Panics unless the level has all that, and a squad, a base, a zone and a spawn point tagged `"north"`.
    pub fn assert_in(&self, game: &mut Game) {
        game.wait_for(|game| !game.all::<Brain>().is_empty());
        game.run(0.3);
        self.assert_placed(game);
        let (guard, metre) = (game.only::<Brain>(), game.layout().axes().units_per_metre());
        // With no gun it has to go all the way.
        game.world_mut()
            .entity_mut(guard)
            .insert(Attacks::default());
        for &stop in &self.stops {
            let is_there =
                |game: &mut Game| game.layout().axes().distance(game.feet(guard), stop) < 0.4;
            assert!(
                game.tick_until(20.0, is_there),
                "the guard is at {}, and not at {stop}",
                game.feet(guard)
            );
        }
        assert!(!game.layout().can_see(self.seen_at, self.hides_at, 1.0));
        let player = game
            .world_mut()
            .spawn((
                Protagonist,
                Vitals::full(100.0),
                Transform::from_translation(self.seen_at),
            ))
            .id();
        assert!(game.tick_until(20.0, |game| *game.get::<AlertLevel>(guard)
            == AlertLevel::Combat));
        let path = game
            .layout()
            .path(self.seen_at, self.hides_at, crate::RADIUS)
            .expect("a way to run");
        for corner in path.steps().iter().map(|step| step.end()) {
            game.tick_until(20.0, |game| {
                let mut transform = game
                    .world_mut()
                    .get_mut::<Transform>(player)
                    .expect("a player");
                transform.translation = transform
                    .translation
                    .move_towards(corner, 3.5 * metre / 64.0);
                transform.translation == corner
            });
        }
        game.world_mut().resource_mut::<Log>().strikes = 0;
        let strikes = |game: &mut Game| game.world().resource::<Log>().strikes > 0;
        assert!(
            game.tick_until(30.0, strikes),
            "the guard is at {}",
            game.feet(guard)
        );
        assert!(
            game.layout()
                .axes()
                .distance(game.feet(guard), self.hides_at)
                < 2.5
        );
        assert_eq!(game.faults(), [""; 0]);
    }

    /// Panics unless saving the level with its squad misspelt reloads it, keeps the guard's id, and says so.
    pub fn assert_reloads(game: &mut Game, misspell: impl FnOnce(), label: &str) {
        game.wait_for(|game| !game.all::<MemberOf>().is_empty());
        let guard = game.only::<Brain>();
        let id = *game.get::<StableId>(guard);
        misspell();
        game.wait_for(|game| !game.faults().is_empty());
        game.run(3.0);
        let guard = game.only::<Brain>();
        assert_eq!(
            game.faults().last(),
            Some(&format!(
                r#"{label}: no squad is named "gaet"; the nearest is "gate""#
            ))
        );
        assert_eq!(
            (
                *game.get::<StableId>(guard),
                game.all::<MemberOf>().len(),
                game.all::<Door>().len()
            ),
            (id, 0, 1)
        );
    }

    fn assert_placed(&self, game: &mut Game) {
        let [guard, squad, base] = [
            game.only::<Brain>(),
            game.only::<Commander>(),
            game.only::<Director>(),
        ];
        assert_eq!(game.get::<Members>(squad)[..], [guard]);
        assert_eq!(game.get::<Squads>(base)[..], [squad]);
        assert_eq!(game.get::<Zones>(base).len(), 1);
        let (place, door) = (game.only::<Place>(), game.only::<Door>());
        assert_eq!(game.get::<Place>(place).kind, PlaceKind::SpawnPoint);
        assert!(game.get::<Tags>(place).contains("north"));
        assert!(!game.is_free(self.water));
        let [before, behind] = [-1.0, 1.0].map(|side| self.door + self.through_door * side);
        for (state, is_clear) in [(DoorState::Open, true), (DoorState::Locked, false)] {
            assert_eq!(game.layout().can_see(before, behind, 1.0), !is_clear);
            assert_eq!(
                game.layout().is_reachable(before, behind, crate::RADIUS),
                !is_clear
            );
            game.world_mut()
                .get_mut::<Door>(door)
                .expect("a door")
                .state = state;
            game.run(0.1);
        }
    }
}
