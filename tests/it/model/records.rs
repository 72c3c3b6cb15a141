//! Tapes, saves and the training log.

use bevy_ai_director::{
    commander::HeuristicCommander, director::HeuristicDirector, model::TrainingLog, save::Snapshot,
};
use serde_json::Value;

use super::*;

#[test]
fn a_live_run_replays_from_its_tape_to_the_same_hash_on_every_tick() {
    let uneven = |request: &Request| {
        thread::sleep(Duration::from_millis(request.state.len() as u64 % 9));
        last_options(request)
    };
    let hashes = |advisor: Option<&Advisor>| {
        let (mut scene, mut all) = (Scene::new(advisor), Vec::new());
        scene.game.until(12.0, |game| {
            all.push(game.hash());
            false
        });
        (all, scene.story())
    };
    let live = paced(uneven, Pace::Live);
    let first = hashes(Some(&live));
    let replay = Advisor::replaying(&live.tape().unwrap()).unwrap();
    assert!(first == hashes(Some(&replay)) && first.1 != hashes(None).1);
    assert!(live.stats().used > 5 && live.stats().used == replay.stats().used);
}

#[test]
fn the_tape_of_version_1_opens_whole() {
    let kept = include_str!("../../saves/version_1.tape");
    Advisor::replaying(kept.as_bytes()).unwrap();
    let cut = kept.trim_end().trim_end_matches('}');
    let fault = Advisor::replaying(cut.as_bytes()).unwrap_err().to_string();
    let lines = kept.lines().count();
    assert!(
        lines > 20 && fault.contains(&format!("line {lines}")),
        "{fault}"
    );
}

#[test]
fn a_bad_tape_is_refused_with_the_cause() {
    let fault = |tape: &str| Advisor::replaying(tape.as_bytes()).unwrap_err().to_string();
    assert!(fault(r#"{"version":2}"#).contains("format version 2"));
    assert!(fault("{\"version\":1}\n\n{\"who\":").starts_with("line 3"));
    assert!(fault(r#"{"version":1,"settings":{"most_in_flight":0}}"#).contains("from 1 to 64"));
}

#[test]
fn loading_a_save_drops_pending_requests_and_keeps_the_advice_that_stands() {
    let advisor = paced(last_options, Pace::Waiting);
    let mut scene = Scene::new(Some(&advisor));
    let pending = || {
        let stats = advisor.stats();
        stats.asked - stats.used - stats.late - stats.refused - stats.outdated - stats.failed
    };
    scene.game.run(4.0);
    scene.game.until(3.0, |_| pending() > 0).unwrap();
    let (save, used) = (
        Snapshot::take(scene.game.world()).unwrap(),
        advisor.stats().used,
    );
    save.restore(scene.game.world_mut()).unwrap();
    assert_eq!(pending(), 0);
    scene.game.tick();
    assert_eq!(advisor.stats().used, used);
    let report = scene
        .game
        .get::<Commander>(scene.squads[0])
        .report()
        .unwrap();
    assert!(
        report.state.starts_with("following the model"),
        "{report:?}"
    );
}

#[test]
fn the_training_log_has_views_plans_and_outcomes_and_changes_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = TrainingLog::new(file.reopen().unwrap());
    let game = Game::extended(DirectorPlugin::xy().seed(3), |app| {
        _ = app.add_plugins(log.clone())
    });
    let (mut logged, mut plain) = (Scene::within(game, None), Scene::new(None));
    logged.game.insert(
        logged.base,
        Director::new(log.director(HeuristicDirector::default())),
    );
    logged.game.insert(
        logged.squads[0],
        Commander::new(log.commander(HeuristicCommander::default())),
    );
    for scene in [&mut logged, &mut plain] {
        scene.game.run(8.0);
    }
    assert!(logged.story() == plain.story());
    log.flush().unwrap();
    let text = std::fs::read_to_string(file.path()).unwrap();
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let of_kind = |kind: &'static str| lines.iter().filter(move |line| line["kind"] == kind);
    assert_eq!(
        of_kind("order").count(),
        logged.game.log::<OrderIssued>().len()
    );
    assert!(of_kind("outcome").any(|end| of_kind("order").any(|order| order["id"] == end["id"])));
    assert!(of_kind("director").any(|line| line["view"]["squads"][1].is_object()));
    let last = of_kind("commander").next_back().unwrap();
    assert!(
        last["view"]["contacts"][0].is_object() && last["plan"]["status"]["tactic"].is_string()
    );
    assert!(last["request"]["questions"]["tactic"].is_object());
}
