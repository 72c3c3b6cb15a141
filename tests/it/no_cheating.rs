//! Design rule 1: where an unperceived player is makes no difference to anyone.

use crate::harness::*;

/// Sealed rooms on either side of the base, inside everyone's sight range.
const ROOMS: [Vec3; 2] = [Vec3::new(1.5, 5.5, 0.0), Vec3::new(28.5, 5.5, 0.0)];

/// Everything that NPCs do over 40 s, with the player in the open at first, and then in a room.
fn conduct(seconds_in_the_open: f32, room: Vec3) -> (Vec<String>, usize) {
    let mut game = Game::new();
    game.level(&[
        "@@@........................@@@",
        "@@@........@@@@@...........@@@",
        "@@@........................@@@",
        "@@@....@@..........@@......@@@",
        "@.@....@@..........@@......@.@",
        "@@@........................@@@",
        "@@@...........@............@@@",
        "@@@...........@............@@@",
        "@@@...........@............@@@",
        "@@@........................@@@",
    ]);
    let guard = game.res::<Archetypes>().get("guard").unwrap().clone();
    let posts = [
        at(5.0, 2.0),
        at(10.0, 4.0),
        at(22.0, 7.0),
        at(24.0, 2.0),
        at(17.0, 2.0),
    ];
    let npcs = posts.map(|post| game.spawn((guard.components(), placed(post, EAST))));
    game.insert(npcs[4], Senses::horde());
    let base = game.spawn(Director::default());
    game.squad(Some(base), &npcs[..2]);
    game.squad(Some(base), &npcs[2..4]);
    let player = game.player(at(15.0, 5.0));
    game.run(seconds_in_the_open);
    game.teleport(player, room);
    let mut story = Vec::new();
    game.until(40.0, |game| {
        let states = npcs.map(|npc| (game.get::<DesiredMotion>(npc), game.get::<Attacking>(npc)));
        story.push(format!("{states:?}"));
        false
    });
    story.extend(
        game.log::<OrderIssued>()
            .iter()
            .map(|order| format!("{order:?}")),
    );
    story.extend(game.log::<Shot>().iter().map(|shot| format!("{shot:?}")));
    (story, game.log::<Shot>().len())
}

#[test]
fn a_player_who_was_never_perceived_changes_nothing() {
    let [west, east] = ROOMS.map(|room| conduct(0.0, room));
    assert!(west == east);
}

#[test]
fn a_player_who_has_broken_contact_changes_nothing() {
    let [west, east] = ROOMS.map(|room| conduct(3.0, room));
    assert!(west.1 > 0, "there was no fight to break off");
    assert!(west == east);
}
