//! The lab's runner, statistics, files and report.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex},
};

use bevy_ai_director::{
    lab::{Better, Experiments, Lab, Readings, Report, Testbed, Tier},
    sandbox::Sandbox,
    sim::{RandomStream, RunSeed, Tick},
};

use crate::harness::*;

/// A game with no AI: each tick finds a random amount of gold.
struct Panning;

#[derive(Resource, serde::Deserialize, Clone)]
#[serde(deny_unknown_fields)]
struct River {
    pan: Pan,
    cursed_seed: Option<u64>,
}

#[derive(serde::Deserialize, Clone)]
#[serde(deny_unknown_fields)]
struct Pan {
    width: f32,
    luck: f32,
}

#[derive(Resource)]
struct Haul(f32, RandomStream);

impl Testbed for Panning {
    type Scenario = River;
    const SHIPPED: &[(&str, &[u8])] = &[(
        "standard",
        b"// Gold.\nRiver(pan: /* tin */ Pan(width: 1, luck: 1) // old\n)",
    )];

    fn build(&self, river: &River, seed: u64) -> Result<App> {
        assert_ne!(river.cursed_seed, Some(seed), "cursed");
        let random = RunSeed::new(seed).stream(default(), &river.pan.width.to_string(), Tick(0));
        let mut app = App::new();
        app.insert_resource(river.clone())
            .insert_resource(Haul(0.0, random));
        app.add_systems(FixedUpdate, |river: Res<River>, mut haul: ResMut<Haul>| {
            haul.0 += river.pan.width * (1.0 + river.pan.luck * haul.1.between(-0.3, 0.3));
        });
        Ok(app)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        match variant {
            "purse" => world.resource_mut::<Haul>().0 += 1000.0,
            _ => world.resource_mut::<River>().pan.width += tier.grants() as f32,
        }
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        let gold = world.resource::<Haul>().0;
        Readings::default()
            .total("gold", Better::Higher, gold)
            .total("toll", Better::Lower, gold)
    }
}

fn file(text: &str) -> Experiments {
    Experiments::from_ron(text.as_bytes()).unwrap()
}

fn comparison(fields: &str) -> Experiments {
    file(&format!(
        "(compare: [(seconds: 0.125, seeds: 10, {fields})])"
    ))
}

#[test]
fn a_comparison_claims_one_effect_in_twenty_that_is_not_there_and_finds_one_that_is() {
    let planted = comparison(r#"metrics: ["gold"], variant: (pan: (width: 1.1))"#);
    let row = &Lab::new(Panning).calibrate(&planted, 200).unwrap().rows[0];
    assert_eq!(row.trials, 200);
    assert!(
        (0.02..=0.08).contains(&row.false_alarms.unwrap()),
        "{row:?}"
    );
    assert!(row.found.unwrap() > 0.75, "{row:?}");
    assert_near(
        (row.difference.unwrap() / row.baseline.unwrap()) as f32,
        0.1,
        0.01,
    );
}

#[test]
fn the_set_up_is_on_both_sides_and_in_no_total() {
    let fields = r#"metrics: ["gold"], warm_up: 1, both: [(pan: (luck: 0)), "purse", "wider"], variant: ("wider", 2)"#;
    let row = &Lab::new(Panning).compare(&comparison(fields)).unwrap().rows[0];
    assert_eq!(
        (row.baseline, row.variant),
        (Some(8.0 * 2.0), Some(8.0 * 5.0))
    );
}

#[test]
fn an_expectation_goes_by_the_direction_of_the_metric() {
    let failures = |metric: &str, expected: &str| {
        let fields = format!("metrics: [{metric:?}], variant: \"wider\", expect: {expected}");
        Lab::new(Panning)
            .compare(&comparison(&fields))
            .unwrap()
            .failures
    };
    let expectations = ["better", "not_worse", "worse", "no_difference"];
    assert_eq!(
        expectations.map(|wanted| failures("gold", wanted)),
        [0, 0, 1, 1]
    );
    assert_eq!(
        expectations.map(|wanted| failures("toll", wanted)),
        [1, 1, 0, 1]
    );
}

#[test]
fn a_run_that_panics_is_one_row_and_the_other_seeds_count() {
    let cursed = comparison(r#"metrics: ["gold"], variant: (cursed_seed: 20260419)"#);
    let results = Lab::new(Panning).compare(&cursed).unwrap();
    let rows: Vec<_> = results
        .rows
        .iter()
        .map(|row| (&*row.metric, row.pairs))
        .collect();
    assert_eq!(
        (rows, results.failures),
        (vec![("ERROR", 0), ("gold", 9)], 1)
    );
    assert!(
        results.rows[0]
            .note
            .as_ref()
            .unwrap()
            .starts_with("seed 20260419: it panicked")
    );
}

#[test]
fn stopping_keeps_what_was_finished_and_progress_counts_it() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let lab = Lab::new(Panning).threads(NonZeroUsize::MIN);
    let (stopper, log) = (lab.stopper(), seen.clone());
    let lab = lab.on_progress(move |progress| {
        log.lock().unwrap().push((progress.done, progress.total));
        if progress.done == 7 {
            stopper.stop();
        }
    });
    let results = lab.compare(&comparison(r#"metrics: ["gold"]"#)).unwrap();
    assert_eq!(
        (results.rows[0].pairs, results.interrupted, results.passed()),
        (3, true, false)
    );
    assert_eq!(
        *seen.lock().unwrap(),
        (0..=7).map(|done| (done, 20)).collect::<Vec<_>>()
    );
}

#[test]
fn the_results_do_not_depend_on_the_number_of_threads() {
    let list = file(r#"(sequence: [(seconds: 3, seeds: 3), (scenario: "horde", seconds: 6)])"#);
    let on = |threads| {
        Lab::new(Sandbox)
            .threads(NonZeroUsize::new(threads).unwrap())
            .sequence(&list)
            .unwrap()
    };
    let one = on(1);
    assert!(
        one.rows
            .iter()
            .any(|row| row.name == "standard" && row.least < row.most)
    );
    assert!(
        one.rows
            .iter()
            .any(|row| row.name == "horde" && row.metric == "spawned" && row.mean > Some(0.0))
    );
    assert_eq!(one, on(5));
}

#[test]
fn a_scenario_is_found_beside_its_experiments() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("wide river.ron"),
        "(pan: (width: 3, luck: 0))",
    )
    .unwrap();
    let path = folder.path().join("list.ron");
    std::fs::write(
        &path,
        r#"(sequence: [(scenario: "wide river.ron", seconds: 1)])"#,
    )
    .unwrap();
    let results = Lab::new(Panning)
        .sequence(&Experiments::load(path).unwrap())
        .unwrap();
    assert_eq!(results.rows[0].mean, Some(3.0 * 64.0));
}

#[test]
fn bad_experiments_are_refused_with_the_cause_before_anything_is_played() {
    let lab = Lab::new(Panning).on_progress(|_| panic!("it was played"));
    let cases = [
        (
            r#"(compare: [(metrics: ["gold"], variant: (pan: (wdth: 2)))])"#,
            "wdth",
        ),
        (
            r#"(compare: [(metrics: ["gold"], variant: 7)])"#,
            "`7` is not",
        ),
        (
            r#"(compare: [(metrics: ["gold"], scenario: "missing.ron")])"#,
            "the shipped scenarios are [\"standard\"]",
        ),
        (
            r#"(compare: [(metrics: ["gold"], seconds: -1)])"#,
            "-1 is not from 0",
        ),
        (
            r#"(compare: [(metrics: ["gold"], seeds: 1)])"#,
            "at least 2 seeds",
        ),
        (r#"(compare: [(metric: ["gold"])])"#, "line 1"),
        ("(compare: [()])", "needs a metric"),
        ("(ab: [])", "nothing to run in `compare`"),
        ("(version: 2)", "version 2"),
    ];
    for (text, words) in cases {
        let read = Experiments::from_ron(text.as_bytes()).map_err(|fault| fault.to_string());
        let cause = read
            .and_then(|file| lab.compare(&file).map_err(|fault| fault.to_string()))
            .unwrap_err();
        assert!(cause.contains(words), "{cause}");
    }
    let cause = Experiments::shipped::<Sandbox>()
        .unwrap()
        .only(&["amour"])
        .unwrap_err()
        .to_string();
    assert!(
        cause.contains("\"amour\"") && cause.contains("\"armour\""),
        "{cause}"
    );
}

#[test]
fn every_shipped_experiment_file_fits_its_scenarios() {
    let lab = Lab::new(Sandbox);
    lab.stopper().stop();
    for name in [
        "adaptive",
        "calibration",
        "counter_tactics",
        "feint",
        "sandbox",
        "search",
        "sneak",
        "tick_rates",
    ] {
        let file = Experiments::load(format!("assets/experiments/{name}.ron")).unwrap();
        assert!(lab.compare(&file).unwrap().interrupted);
    }
    assert!(
        lab.sequence(&Experiments::load("assets/experiments/rhythm.ron").unwrap())
            .unwrap()
            .interrupted
    );
    assert!(
        lab.sweep(&Experiments::shipped::<Sandbox>().unwrap())
            .unwrap()
            .interrupted
    );
}

#[test]
fn the_report_has_its_charts_and_keeps_names_as_text() {
    let name = "</text><script>alert('x')</script>";
    let tests = file(&format!(
        r#"(ab: [(name: {name:?}, variant: "damage", metric: "damage_dealt", seconds: 2)])"#
    ));
    let page = Report::default()
        .with(&Lab::new(Sandbox).ab(&tests).unwrap())
        .to_html();
    assert!(!page.contains("<script") && !page.contains("cannot be drawn"));
    // In the table, in the chart of effects, and above the run.
    assert_eq!(page.matches("&lt;script&gt;").count(), 3);
    // The effects, the intensity, and each side's map.
    assert_eq!(page.matches("<svg").count(), 4);
    assert!(page.matches("<circle").count() > 2 * 18);
}

#[test]
fn a_game_that_is_given_policies_still_saves_and_loads() {
    let game = bevy_ai_director::lab::WithPolicies::new(Sandbox);
    let [mut saved, mut loaded] = [(); 2].map(|()| game.build(&shipped("stealth"), 1).unwrap());
    let snapshot = game.save(saved.world_mut()).unwrap();
    assert!(game.load(loaded.world_mut(), &snapshot).unwrap().is_whole());
}
