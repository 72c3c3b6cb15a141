//! Records that a game adds to its saves.

use bevy_ai_director::save::{SaveAppExt, SaveError};
use serde::{Deserialize, Serialize, Serializer, ser::Error};

use super::{assert_same, entity, load, through_bytes};
use crate::harness::*;

#[derive(Resource, Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
struct Quest {
    gold: u32,
    escorted: Option<StableId>,
}

#[derive(Component, Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Carrying(#[entities] Entity);

#[derive(Resource, Default)]
struct LevelName(String);

fn with_records() -> Game {
    Game::extended(DirectorPlugin::xy(), |app| {
        app.init_resource::<LevelName>()
            .save_resource::<Quest>("quest")
            .save_component::<Carrying>("carrying")
            .add_record(
                "level",
                |world| world.resource::<LevelName>().0.clone(),
                |name, world| world.insert_resource(LevelName(name.unwrap_or("first".into()))),
            );
    })
}

#[test]
fn they_come_back_in_another_world_with_their_entities() {
    let (mut old, mut new) = (with_records(), with_records());
    let (player, body) = (old.player(Vec3::ZERO), old.puppet(Vec3::X, EAST));
    let hash = old.hash();
    old.insert(player, Carrying(body));
    assert_eq!(old.hash(), hash);
    let escorted = Some(old.id(body));
    old.insert_resource(Quest { gold: 7, escorted });
    old.res_mut::<LevelName>().0 = "docks".into();
    let snapshot = through_bytes(&Snapshot::take(old.world()).unwrap());
    assert_eq!(snapshot.record("level"), Ok(Some("docks".to_owned())));

    (0..9).for_each(|_| _ = new.spawn(()));
    load(&mut new, &snapshot);
    let [player, body] = [player, body].map(|actor| entity(&new, old.id(actor)));
    assert_eq!(*new.res::<Quest>(), Quest { gold: 7, escorted });
    assert_eq!(*new.get::<Carrying>(player), Carrying(body));
    assert_eq!(new.res::<LevelName>().0, "docks");
    assert_same(old.world(), new.world());
}

#[test]
fn what_was_added_after_the_save_goes_again() {
    let mut game = with_records();
    let player = game.player(Vec3::ZERO);
    let snapshot = Snapshot::take(game.world()).unwrap();
    game.insert(player, Carrying(player));
    game.insert_resource(Quest::default());
    load(&mut game, &snapshot);
    assert!(game.world().get::<Carrying>(player).is_none());
    assert!(!game.world().contains_resource::<Quest>());
}

#[test]
fn a_record_that_only_one_side_has_is_reported() {
    let (mut plain, mut game) = (Game::new(), with_records());
    let (_, player) = (plain.player(Vec3::ZERO), game.player(Vec3::ZERO));
    game.insert(player, Carrying(player));
    game.insert_resource(edited(|quest: &mut Quest| quest.gold = 7));
    let [without, with] = [&plain, &game].map(|game| Snapshot::take(game.world()).unwrap());

    let restored = without.restore(game.world_mut()).unwrap();
    assert_eq!(restored.missing_records, ["quest", "carrying", "level"]);
    assert!(!restored.is_whole());
    assert_eq!(*game.res::<Quest>(), Quest::default());
    assert_eq!(*game.get::<Carrying>(player), Carrying(player));
    assert_eq!(game.res::<LevelName>().0, "first");

    let restored = with.restore(plain.world_mut()).unwrap();
    assert_eq!(restored.unused_records, ["carrying", "level", "quest"]);
}

#[test]
fn one_that_cannot_be_read_refuses_the_save_and_changes_nothing() {
    let mut game = with_records();
    let mut snapshot = Snapshot::take(game.world()).unwrap();
    snapshot.insert_record("quest", &"of another type").unwrap();
    game.player(Vec3::ZERO);
    game.run(0.1);
    let hash = game.hash();
    let cause = snapshot.restore(game.world_mut()).unwrap_err();
    assert!(matches!(cause, SaveError::Record { name, .. } if name == "quest"));
    assert!(snapshot.rebuild_actors(game.world_mut()).is_err());
    assert_eq!(game.hash(), hash);
}

#[derive(Deserialize)]
struct Unwritable;

impl Serialize for Unwritable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom("it is in use"))
    }
}

#[test]
fn one_that_cannot_be_written_or_shares_its_name_makes_no_save() {
    let refusal = |game: &Game| Snapshot::take(game.world()).unwrap_err().to_string();
    let mut game = with_records();
    game.save_resource::<Quest>("quest");
    assert!(Snapshot::take(game.world()).is_ok());
    game.save_component::<Carrying>("quest");
    assert!(refusal(&game).contains("two records have this name"));
    let mut game = Game::new();
    game.add_record("broken", |_| Unwritable, |_, _| {});
    assert!(refusal(&game).contains("\"broken\"") && refusal(&game).contains("it is in use"));
}
