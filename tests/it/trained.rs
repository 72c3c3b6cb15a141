//! Trained policies: their file, their training, and what must hold with one in command.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    sync::mpsc::{Sender, channel},
};

use bevy_ai_director::{
    commander::{Assignment, CommanderPlan, CommanderPolicy, CommanderView, PlanRefused, Tactic},
    lab::{Course, Experiments, Lab},
    orders::ObjectiveIssued,
    sandbox::Sandbox,
    save::Snapshot,
    trained::{Choices, TrainedCommander, TrainedPolicy},
};

use crate::harness::*;

/// A policy whose networks each always favour one option.
fn favouring(heads: &[(&str, usize, usize)]) -> String {
    let network = |&(name, inputs, option): &(&str, usize, usize)| {
        let mut weights = vec![0.0; (inputs + 1) * 24 + 25 * 8];
        let biases = weights.len() - 8;
        weights[biases + option] = 1.0;
        format!("{name}: {weights:?},")
    };
    format!(
        "(version: 1, {})",
        String::from_iter(heads.iter().map(network))
    )
}

fn policy(text: &str) -> TrainedPolicy {
    TrainedPolicy::from_ron(text.as_bytes()).unwrap()
}

/// A base of two squads under a policy, or under the heuristic.
fn stage(policy: Option<&TrainedPolicy>) -> (Game, [Entity; 2]) {
    let mut game = Game::on_defaults(DirectorPlugin::xy().seed(3));
    game.wall(at(-4.0, 6.0), 1.0, 6.0);
    let base = game.spawn(policy.map_or_else(default, |it| Director::new(it.director())));
    let squads = [0.0, -40.0].map(|x| {
        let npcs = [-2.0, 0.0, 2.0].map(|y| game.of_type("guard", at(x, y), EAST));
        let squad = game.squad(Some(base), &npcs);
        if let Some(policy) = policy {
            game.insert(squad, Commander::new(policy.commander()));
        }
        squad
    });
    let player = game.player(at(16.0, 0.0));
    game.send(Noise::gunfire(game.position(player), 20.0).by(player));
    (game, squads)
}

fn orders(policy: Option<&TrainedPolicy>) -> String {
    let mut game = stage(policy).0;
    game.run(20.0);
    assert!(game.log::<PlanRefused>().is_empty());
    format!("{:?}", game.log::<OrderIssued>())
}

#[test]
fn the_shipped_policy_decides_for_itself_and_an_empty_one_as_the_heuristic_does() {
    let (shipped, heuristic) = (TrainedPolicy::shipped(), orders(None));
    assert!(orders(Some(&policy("(version: 1)"))) == heuristic);
    assert!(orders(Some(&shipped)) != heuristic);
    assert_eq!(policy(&shipped.to_ron()), shipped);
}

#[test]
fn its_choices_can_be_read_without_changing_what_it_does() {
    struct Reader(TrainedCommander, Sender<Choices>);
    impl CommanderPolicy for Reader {
        fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
            if let Some(choices) = self.0.choices(view) {
                self.1.send(choices).unwrap();
            }
            self.0.decide(view)
        }
    }
    let holding = policy(&favouring(&[("tactic", 33, 7), ("assignment", 63, 3)]));
    let ((mut game, squads), (sender, read)) = (stage(Some(&holding)), channel());
    game.insert(
        squads[0],
        Commander::new(Reader(holding.commander(), sender)),
    );
    game.run(20.0);
    assert!(format!("{:?}", game.log::<OrderIssued>()) == orders(Some(&holding)));
    let choices = read.try_recv().unwrap();
    assert_eq!(choices.tactic, Tactic::Hold);
    let parts = Vec::from_iter(choices.assignments.into_values());
    assert_eq!(parts, [Assignment::Stand; 3]);
}

#[test]
fn whichever_options_are_chosen_the_plans_are_valid() {
    let stories = (0..8).map(|option| {
        let heads = [
            ("tactic", 33, option),
            ("assignment", 63, option * 5 % 6),
            ("objective", 22, option % 6),
        ];
        orders(Some(&policy(&favouring(&heads))))
    });
    assert!(BTreeSet::from_iter(stories).len() >= 6);
}

#[test]
fn a_trained_director_gives_the_objective_that_it_chose() {
    let (mut game, squads) = stage(Some(&policy(&favouring(&[("objective", 22, 5)]))));
    game.run(8.0);
    let mut given = game.log::<ObjectiveIssued>().iter();
    let last = &given
        .rfind(|it| it.commander == squads[1])
        .unwrap()
        .objective;
    assert_eq!(
        (last.kind, &last.reason),
        (ObjectiveKind::Sweep, &Reason::Advised)
    );
}

#[test]
fn a_run_with_it_replays_and_goes_on_from_a_save() {
    let heads = [
        ("tactic", 33, 1),
        ("assignment", 63, 2),
        ("objective", 22, 1),
    ];
    for policy in [TrainedPolicy::shipped(), policy(&favouring(&heads))] {
        let [mut unbroken, mut loaded] = [(); 2].map(|()| stage(Some(&policy)).0);
        for _ in 0..12 {
            let bytes = Snapshot::take(loaded.world()).unwrap().to_bytes();
            let snapshot = Snapshot::from_bytes(&bytes).unwrap();
            loaded.run(0.9);
            snapshot.rebuild_actors(loaded.world_mut()).unwrap();
            assert!(snapshot.restore(loaded.world_mut()).unwrap().is_whole());
            unbroken.run(1.3);
            loaded.run(1.3);
            assert_eq!(loaded.hash(), unbroken.hash());
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = favouring(&[("tactic", 33, 0)]);
    for (text, cause) in [
        (good.replace("tactic", "objective"), "and needs 752"),
        (good.replace("1.0", "NaN"), "the weight NaN"),
        (good.replace("1.0", "1e30"), "the largest is"),
        (good.replace("version: 1", "version: 2"), "version"),
        (good.replace("tactic", "tactics"), "tactics"),
        (good.clone() + &" ".repeat(1 << 20), "1 MiB"),
    ] {
        let fault = TrainedPolicy::from_ron(text.as_bytes()).unwrap_err();
        assert!(fault.to_string().contains(cause), "{cause}: {fault}");
    }
}

/// Three grunts and a player who stands and does no harm, for 12 s.
const YARD: &str = r#"scenario: "standard", seconds: 12, both: (
    tick_rate: 16, bot: still, actions: [],
    bases: [(squads: [(name: "a", at: (28, 20), radius: 12, members: [
        (kind: "grunt", at: (28, 19), facing: 180), (kind: "grunt", at: (28, 21), facing: 180),
        (kind: "grunt", at: (30, 20), facing: 180),
    ])])],
)"#;

fn course(fields: &str) -> Course {
    Course::from_ron(format!("({fields}, lessons: [({YARD})])").as_bytes()).unwrap()
}

#[test]
fn it_imitates_and_then_learns_a_reward_that_the_heuristic_is_bad_at() {
    let sparing =
        r#"reward: {"damage_taken": -1}, imitation: 8, rounds: 8, runs: 10, confirm: 5, step: 4"#;
    let trained = Lab::new(Sandbox).train(&course(sparing)).unwrap();
    assert!(trained.imitated > 0.9 && trained.passed, "{trained:?}");
    let all = trained.results.last().unwrap();
    assert!(all.trained > all.heuristic * 0.3, "{all:?}");

    let folder = tempfile::tempdir().unwrap();
    let [file, policy] = ["compare.ron", "mine.policy.ron"].map(|name| folder.path().join(name));
    std::fs::write(policy, trained.policy.unwrap().to_ron()).unwrap();
    let metrics = r#"metrics: ["damage_taken", "fallbacks"]"#;
    let text = format!(r#"(compare: [({YARD}, seeds: 4, variant: "mine.policy.ron", {metrics})])"#);
    std::fs::write(&file, text).unwrap();
    let compared = Lab::new(Sandbox).compare(&Experiments::load(file).unwrap());
    let rows = compared.unwrap().rows;
    assert!(rows[0].high < Some(0.0), "{rows:?}");
    assert_eq!(rows[1].variant, Some(0.0));
}

#[test]
fn training_both_roles_gives_the_same_weights_on_any_number_of_threads() {
    let course = course(
        r#"roles: [commander, director], reward: {"score": 1}, imitation: 3, rounds: 1, runs: 3, confirm: 2"#,
    );
    let [one, three] = [1, 3].map(|threads| {
        let lab = Lab::new(Sandbox).threads(NonZeroUsize::new(threads).unwrap());
        lab.train(&course).unwrap().policy.unwrap().to_ron()
    });
    assert!(one == three && !one.contains("None"));
}

#[test]
fn a_course_with_nothing_to_learn_from_says_so() {
    let text = br#"(reward: {"score": 1}, imitation: 1, lessons: [(seconds: 1)])"#;
    let fault = Lab::new(Sandbox).train(&Course::from_ron(text).unwrap());
    let fault = fault.unwrap_err().to_string();
    assert!(fault.contains("no Commander met an enemy"), "{fault}");
}
