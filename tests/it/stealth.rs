//! The three stealth rules, and how news spreads.

use bevy_ai_director::{knowledge::Losses, orders::ObjectiveIssued};

use crate::harness::*;

/// Two squads of a base, far apart. Every guard faces east, and the game holds it at its post.
struct Base {
    game: Game,
    base: Entity,
    squads: [Entity; 2],
    /// The first squad: `victim` stands behind `finder`, and `comrade` far to one side.
    victim: Entity,
    finder: Entity,
    comrade: Entity,
    stranger: Entity,
    player: Entity,
}

const HIDEOUT: Vec3 = Vec3::new(-300.0, 0.0, 0.0);

fn base() -> Base {
    let mut game = Game::new();
    let posts = [at(-6.0, 0.0), at(0.0, 0.0), at(0.0, 40.0), at(0.0, 120.0)];
    let guards = posts.map(|post| game.npc(post, EAST));
    for guard in guards {
        game.order(guard, Order::hold());
    }
    let base = game.spawn(Director::default());
    let squads = [&guards[..3], &guards[3..]].map(|members| game.squad(Some(base), members));
    game.insert(squads[0], Turf::new(Vec3::ZERO, 10.0));
    let player = game.player(HIDEOUT);
    game.run(1.0);
    let [victim, finder, comrade, stranger] = guards;
    Base {
        game,
        base,
        squads,
        victim,
        finder,
        comrade,
        stranger,
        player,
    }
}

impl Base {
    fn kill(&mut self) {
        self.game.insert(self.victim, Condition::Dead);
        self.game
            .send(Hurt::new(self.victim, 100.0).by(self.player));
    }

    fn turn_to_the_body(&mut self) {
        self.game.order(
            self.finder,
            Order::hold_at(at(0.0, 0.0), Some(at(-6.0, 0.0))),
        );
    }

    fn minds(&self) -> [Entity; 6] {
        [
            self.finder,
            self.comrade,
            self.stranger,
            self.squads[0],
            self.squads[1],
            self.base,
        ]
    }
}

#[test]
fn a_silent_kill_only_shrinks_the_roster() {
    use bevy_ai_director::commander::{CommanderPolicy, CommanderView, HeuristicCommander};
    use std::sync::{Arc, Mutex};

    let mut base = base();
    let (roster, mut usual) = (Arc::new(Mutex::new(0)), HeuristicCommander::default());
    let counted = roster.clone();
    let counting = move |view: &CommanderView| {
        *counted.lock().unwrap() = view.members.len();
        usual.decide(view)
    };
    base.game.insert(base.squads[0], Commander::new(counting));
    base.game.res_mut::<Orders>().release(base.comrade);
    base.game.run(2.0);
    assert_eq!(*roster.lock().unwrap(), 3);
    base.game.order(base.comrade, Order::hold());

    base.kill();
    base.game.run(30.0);
    assert_eq!(*roster.lock().unwrap(), 2);
    let game = &base.game;
    assert!(game.log::<AlertChanged>().is_empty() && game.log::<ObjectiveIssued>().is_empty());
    assert!(
        game.log::<OrderIssued>()
            .iter()
            .all(|issued| issued.order.kind() != OrderKind::Investigate)
    );
    assert!(
        base.minds()
            .iter()
            .all(|&mind| game.contacts(mind).is_empty())
    );
    assert!(
        game.get::<Losses>(base.squads[0]).is_empty() && game.get::<Losses>(base.base).is_empty()
    );
}

#[test]
fn a_body_behind_a_wall_is_not_found() {
    let mut base = base();
    let wall = base.game.wall(at(-3.0, 0.0), 1.0, 6.0);
    base.kill();
    base.turn_to_the_body();
    base.game.run(10.0);
    assert!(base.game.log::<AlertChanged>().is_empty());
    base.game.despawn(wall);
    base.game.run(1.0);
    assert_eq!(base.game.alert(base.finder), AlertLevel::Alert);
}

#[test]
fn a_found_body_is_recorded_and_alerts_its_own_squad_and_no_other() {
    let mut base = base();
    base.kill();
    base.turn_to_the_body();
    base.game.run(12.0);
    let game = &base.game;
    let losses = game.get::<Losses>(base.squads[0]);
    assert_eq!(losses.len(), 1);
    assert_eq!(
        (losses[0].who, losses[0].position),
        (game.id(base.victim), at(-6.0, 0.0))
    );
    for own in [base.finder, base.comrade, base.squads[0]] {
        assert_eq!(game.alert(own), AlertLevel::Alert);
    }
    let others = [base.stranger, base.squads[1], base.base];
    assert!(
        game.log::<AlertChanged>()
            .iter()
            .all(|change| !others.contains(&change.who))
    );
    // Nobody learns where the killer is.
    assert!(
        base.minds()
            .iter()
            .all(|&mind| game.contact(mind, base.player).is_none())
    );
}

#[test]
fn when_a_squad_finds_the_player_the_director_knows_and_alerts_everyone() {
    let mut base = base();
    base.game.res_mut::<Orders>().release(base.stranger);
    base.game.teleport(base.player, at(5.0, 0.0));
    base.game.run(3.0);
    let game = &base.game;
    assert_eq!(
        game.contact(base.base, base.player).unwrap().position,
        at(5.0, 0.0)
    );
    assert_eq!(game.alert(base.base), AlertLevel::Combat);
    assert_eq!(
        game.contact(base.comrade, base.player).unwrap().source,
        Source::Report
    );
    assert_eq!(
        [base.stranger, base.squads[1]].map(|far| game.alert(far)),
        [AlertLevel::Alert; 2]
    );
    let help = &game.log::<ObjectiveIssued>()[0];
    assert_eq!(
        (help.commander, help.objective.kind),
        (base.squads[1], ObjectiveKind::Reinforce)
    );
}

#[test]
fn ten_escapes_past_a_known_body_are_each_noticed_and_the_base_calms_down() {
    let mut base = base();
    base.kill();
    base.turn_to_the_body();
    for _ in 0..10 {
        base.game.teleport(base.player, at(-5.0, 1.0));
        let found = base
            .game
            .until(4.0, |game| game.alert(base.base) == AlertLevel::Combat);
        assert!(found.is_some());
        base.game.teleport(base.player, HIDEOUT);
        let minds = base.minds();
        let calm = |game: &mut Game| {
            minds
                .iter()
                .all(|&mind| game.alert(mind) == AlertLevel::Calm)
        };
        assert!(base.game.until(180.0, calm).is_some());
    }
    let changes = base.game.log::<AlertChanged>();
    assert_eq!(base.game.get::<Losses>(base.squads[0]).len(), 1);
    assert!(
        changes
            .iter()
            .filter(|change| change.who == base.squads[0] && change.reason == Reason::FoundBody)
            .count()
            <= 1
    );
    let cooling = changes.iter().filter(|change| change.level < change.from);
    assert!(cooling.clone().count() >= 30);
    assert!(
        cooling
            .into_iter()
            .all(|change| change.from as u8 == change.level as u8 + 1)
    );
}

#[test]
fn a_guard_who_first_had_a_glimpse_still_takes_a_whole_call_to_report_the_enemy() {
    for distance in [4.0, 6.0, 8.0, 10.0, 12.0] {
        let mut base = base();
        base.game.teleport(base.player, at(distance, 0.0));
        let mut wait_for = |mind| {
            let found = |game: &mut Game| game.alert(mind) == AlertLevel::Combat;
            base.game.until(20.0, found).unwrap()
        };
        wait_for(base.finder);
        let call = wait_for(base.squads[0]);
        assert!((0.55..0.65).contains(&call), "{call} s at {distance} m");
    }
}
