//! What one decision of a squad costs, by the heuristic and by the shipped trained Commander:
//! `cargo bench --bench decision`.
//!
//! It times every decision of a fight in 20 minutes of `stealth.ron`, against the `average` bot.

use std::{
    hint::black_box,
    sync::mpsc::{Sender, channel},
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_ai_director::{
    commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander},
    lab::Testbed,
    prelude::*,
    sandbox::{BotKind, Headless, Sandbox, Scenario, Start},
    trained::{TrainedCommander, TrainedPolicy},
};

/// Times whole decisions, which include finding the places that the orders lead to.
struct Timed<P>(P, Sender<Duration>);

/// Times reading the view and running the networks. That comes first, so it meets cold caches.
struct TimedChoices(TrainedCommander, Sender<Duration>);

impl CommanderPolicy for TimedChoices {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let began = Instant::now();
        if black_box(self.0.choices(view)).is_some() {
            _ = self.1.send(began.elapsed());
        }
        self.0.decide(view)
    }
}

impl<P: CommanderPolicy> CommanderPolicy for Timed<P> {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let began = Instant::now();
        let plan = self.0.decide(view);
        if view.alert == AlertLevel::Combat {
            _ = self.1.send(began.elapsed());
        }
        plan
    }
}

fn measure<P: CommanderPolicy>(
    name: &str,
    scenario: &Scenario,
    policy: impl Fn(Sender<Duration>) -> P,
) {
    let (sender, receiver) = channel();
    for seed in 0..20 {
        let start = Start::new(scenario.clone(), seed).played_by(BotKind::Average);
        let mut game = Headless::new(start, default());
        let world = game.world_mut();
        for mut commander in world.query::<&mut Commander>().iter_mut(world) {
            *commander = Commander::new(policy(sender.clone()));
        }
        game.run_for(60.0);
    }
    let mut times = Vec::from_iter(receiver.try_iter());
    times.sort();
    let (count, mean) = (
        times.len(),
        times.iter().sum::<Duration>() / times.len() as u32,
    );
    let [median, p99, most] = [count / 2, count * 99 / 100, count - 1].map(|rank| times[rank]);
    println!(
        "{name}: {count} decisions; mean {mean:.1?}, median {median:.1?}, 99th percentile {p99:.1?}, most {most:.1?}"
    );
}

fn main() -> Result {
    let file = Sandbox::SHIPPED.iter().find(|it| it.0 == "stealth");
    let scenario = Scenario::from_ron(file.ok_or("no such scenario")?.1)?;
    let trained = || TrainedPolicy::shipped().commander();
    measure("trained, choices", &scenario, |to| {
        TimedChoices(trained(), to)
    });
    measure("trained, with orders", &scenario, |to| Timed(trained(), to));
    measure("heuristic, with orders", &scenario, |to| {
        Timed(HeuristicCommander::default(), to)
    });
    Ok(())
}
