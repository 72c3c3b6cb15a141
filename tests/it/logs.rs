//! What the crate logs. Much is logged once per process, so each case is given its own.

use std::{env, process::Command, thread};

use bevy::log::{Level, tracing_subscriber};

const CASE: &str = "DIRECTOR_TEST_CASE";

/// Runs the calling test again for this case alone, and checks that it logs one warning or error for
/// each of `expected`, holding those words.
#[track_caller]
pub fn assert_logs(case: &str, expected: &[&str], play: impl FnOnce()) {
    if let Ok(wanted) = env::var(CASE) {
        if wanted == case {
            let log = tracing_subscriber::fmt()
                .with_max_level(Level::WARN)
                .with_ansi(false);
            log.with_writer(std::io::stderr).init();
            play();
            println!("played {case}");
        }
        return;
    }
    let test = thread::current().name().unwrap().to_owned();
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child
        .args([&test, "--exact", "--nocapture"])
        .env(CASE, case)
        .output()
        .unwrap();
    let [out, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success() && out.contains("played"),
        "{case}: {out}{log}"
    );
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains("bevy_ai_director") || line.contains("bevy_ecs"))
        .collect();
    let is_there = |words: &&str| lines.iter().any(|line| line.contains(words));
    assert!(
        lines.len() == expected.len() && expected.iter().all(is_there),
        "{case}: {log}"
    );
}
