//! Every verdict and every shape, from real runs of the sandbox with faulty variants.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy_ai_director::{
    lab::{Experiments, Lab, Readings, Shape, Testbed, Tier, Verdict},
    sandbox::{Sandbox, Scenario, Score},
};

use crate::harness::*;

/// Shots at three enemies that cannot die, so that damage dealt follows the shot's damage exactly.
const RANGE: &str = r#"seconds: 2, both: (knobs: (enemy_health: 100), actions: [(act: Ring(kind: "grunt", count: 3, radius: 4))])"#;

#[derive(Default)]
struct Faulty {
    runs: AtomicU32,
}

#[derive(Resource)]
struct Applied(String);

impl Testbed for Faulty {
    type Scenario = Scenario;
    const SHIPPED: &[(&str, &[u8])] = Sandbox::SHIPPED;

    fn build(&self, scenario: &Scenario, seed: u64) -> Result<App> {
        let mut app = Sandbox.build(scenario, seed)?;
        app.add_systems(
            FixedUpdate,
            |If(applied): If<Res<Applied>>, score: Res<Score>| {
                let is_explosive = applied.0 == "explosive";
                assert!(!is_explosive || score.shots < 3, "the barrel burst");
            },
        );
        Ok(app)
    }

    fn apply(&self, world: &mut World, variant: &str, tier: Tier) -> Result {
        let by_tier = |percents: [f32; 4]| percents[tier.0 as usize];
        let percent = match variant {
            "unwired" => 50.0,
            "idle" | "explosive" => 0.0,
            "blunt" => -30.0,
            "flaky" => {
                by_tier([50.0; 4])
                    * (1 + 3 * (self.runs.fetch_add(1, Ordering::Relaxed) % 2)) as f32
            }
            "capped" => by_tier([20.0, 21.0, 21.0, 21.0]),
            "fading" => by_tier([40.0, 30.0, 20.0, 10.0]),
            "runaway" => by_tier([5.0, 10.0, 20.0, 400.0]),
            "late" => by_tier([0.0, 0.0, 10.0, 20.0]),
            _ => return Sandbox.apply(world, variant, tier),
        };
        world.resource_mut::<Scenario>().player.shot_damage *= 1.0 + percent / 100.0;
        if variant != "unwired" {
            world.insert_resource(Applied(variant.to_owned()));
        }
        Ok(())
    }

    fn report(&self, world: &mut World) -> Readings {
        let (readings, shots) = (Sandbox.report(world), world.resource::<Score>().shots);
        match world.get_resource::<Applied>() {
            Some(applied) => readings.triggers(&applied.0, shots),
            None => readings,
        }
    }
}

fn file(text: String) -> Experiments {
    Experiments::from_ron(text.as_bytes()).unwrap()
}

#[test]
fn each_verdict_is_reached_and_a_panic_is_one_row() {
    let tests = [
        ("explosive", "damage_dealt", 5, Verdict::Error),
        ("unwired", "damage_dealt", 5, Verdict::Broken),
        ("flaky", "damage_dealt", 5, Verdict::Noisy),
        ("damage", "damage_dealt", 25, Verdict::Proven),
        ("damage", "damage_dealt", 26, Verdict::Weak),
        ("idle", "damage_dealt", 0, Verdict::NoEffect),
        ("blunt", "damage_dealt", 5, Verdict::NoEffect),
        ("armour", "damage_taken", 15, Verdict::Proven),
        ("damage", "takedowns", 5, Verdict::NoEffect),
        ("damage", "kils", 5, Verdict::Error),
        ("damag", "kills", 5, Verdict::Error),
    ];
    let lines = tests.map(|(variant, metric, least, _)| {
        format!("(variant: {variant:?}, metric: {metric:?}, min_percent: {least}, {RANGE})")
    });
    let results = Lab::new(Faulty::default())
        .ab(&file(format!("(ab: [{}])", lines.join(","))))
        .unwrap();
    let rows = &results.rows;
    assert_eq!(
        rows.iter().map(|row| row.verdict).collect::<Vec<_>>(),
        tests.map(|(.., verdict)| verdict)
    );
    assert_eq!((results.failures, results.passed()), (9, false));
    let note = |row: usize| rows[row].note.as_deref().unwrap_or_default();
    assert!(note(0).contains("the barrel burst"), "{}", note(0));
    assert_near(rows[1].improvement.unwrap() as f32, 50.0, 0.1);
    assert_eq!((note(5), note(6)), ("", "it got 30.0% worse"));
    assert_eq!(
        (rows[8].baseline, rows[8].improvement),
        (Some(0.0), Some(0.0))
    );
    assert!(
        note(9).contains("\"kils\"") && note(9).contains("\"kills\""),
        "{}",
        note(9)
    );
    assert!(note(10).contains("rapid_fire"), "{}", note(10));
}

#[test]
fn each_shape_is_reached_and_the_baseline_is_played_once() {
    let swept = [
        ("idle", Shape::Flat, 1.0),
        ("late", Shape::Exponential, 99.0),
        ("fading", Shape::Inverted, 0.25),
        ("capped", Shape::Flat, 1.05),
        ("damage", Shape::Linear, 4.0),
        ("runaway", Shape::Exponential, 80.0),
        ("explosive", Shape::Error, 0.0),
    ];
    let lines = swept.map(|(name, ..)| format!("(variant: {name:?}, metric: \"damage_dealt\")"));
    let text = format!(
        "(sweep: (templates: [({RANGE})], repeats: 1, variants: [{}]))",
        lines.join(",")
    );
    let lab =
        Lab::new(Faulty::default()).on_progress(|progress| assert_eq!(progress.total, 1 + 7 * 4));
    let results = lab.sweep(&file(text)).unwrap();
    assert_eq!((results.rows.len(), results.failures), (7, 1));
    for (row, (_, shape, factor)) in results.rows.iter().zip(swept) {
        assert_eq!(row.shape, shape, "{row:?}");
        assert_near(row.factor.unwrap_or(0.0) as f32, factor, 0.05);
    }
}
