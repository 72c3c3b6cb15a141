//! Bevy diagnostics for the AI: the time of each stage of a tick, and counts of its work.

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::prelude::*;

use crate::actor::ActorIndex;
use crate::sim::{DirectorSystems, TickSchedule};
use crate::space::{PathRequests, SightLines};

/// Measures the last tick of each frame. Add it after [`DirectorPlugin`](crate::DirectorPlugin).
///
/// ```
/// # use bevy::{diagnostic::LogDiagnosticsPlugin, prelude::*};
/// # use bevy_ai_director::{diagnostics::DirectorDiagnosticsPlugin, prelude::*};
/// App::new().add_plugins((DirectorPlugin::default(), DirectorDiagnosticsPlugin, LogDiagnosticsPlugin::default()));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorDiagnosticsPlugin;

impl DirectorDiagnosticsPlugin {
    /// Milliseconds in [`DirectorSystems::Perception`].
    pub const PERCEPTION: DiagnosticPath = DiagnosticPath::const_new("director/perception");
    /// Milliseconds in [`DirectorSystems::Knowledge`].
    pub const KNOWLEDGE: DiagnosticPath = DiagnosticPath::const_new("director/knowledge");
    /// Milliseconds in [`DirectorSystems::Decision`].
    pub const DECISION: DiagnosticPath = DiagnosticPath::const_new("director/decision");
    /// Milliseconds in [`DirectorSystems::Execution`].
    pub const EXECUTION: DiagnosticPath = DiagnosticPath::const_new("director/execution");
    /// The NPCs that are in the world.
    pub const NPCS: DiagnosticPath = DiagnosticPath::const_new("director/npcs");
    /// The sight lines that the level left open.
    pub const SIGHT_LINES: DiagnosticPath = DiagnosticPath::const_new("director/sight_lines");
    /// The requests for paths that have to wait for another tick.
    pub const WAITING_FOR_PATHS: DiagnosticPath =
        DiagnosticPath::const_new("director/waiting_for_paths");
    /// The goals that have a shared field. It is not measured without the `navmesh` feature.
    pub const FIELDS: DiagnosticPath = DiagnosticPath::const_new("director/fields");
}

/// The diagnostics that are times, in milliseconds.
pub(crate) const TIMES: [DiagnosticPath; 4] = [
    Paths::PERCEPTION,
    Paths::KNOWLEDGE,
    Paths::DECISION,
    Paths::EXECUTION,
];
pub(crate) const COUNTS: [DiagnosticPath; 4] = [
    Paths::NPCS,
    Paths::SIGHT_LINES,
    Paths::WAITING_FOR_PATHS,
    Paths::FIELDS,
];

type Paths = DirectorDiagnosticsPlugin;

/// When the stage that is running began.
#[derive(Resource)]
// Bevy's `Instant` is the standard one only where that exists.
#[allow(clippy::disallowed_types)]
struct Stopwatch(bevy::platform::time::Instant);

#[allow(clippy::disallowed_types)]
impl Default for Stopwatch {
    fn default() -> Self {
        Self(bevy::platform::time::Instant::now())
    }
}

impl Plugin for DirectorDiagnosticsPlugin {
    /// The workbench adds it too.
    fn is_unique(&self) -> bool {
        false
    }

    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<Stopwatch>() {
            return;
        }
        use DirectorSystems::{All, Decision, Execution, Knowledge, Perception};
        let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
            error!(
                "`DirectorDiagnosticsPlugin` does nothing unless it is added after `DirectorPlugin`"
            );
            return;
        };
        for path in TIMES {
            app.register_diagnostic(Diagnostic::new(path).with_suffix("ms"));
        }
        for path in COUNTS {
            app.register_diagnostic(Diagnostic::new(path));
        }
        let start = |mut watch: ResMut<Stopwatch>| *watch = default();
        let lap = |path: DiagnosticPath| {
            move |mut watch: ResMut<Stopwatch>, mut diagnostics: Diagnostics| {
                let began = std::mem::take(&mut *watch).0;
                diagnostics.add_measurement(&path, || (watch.0 - began).as_secs_f64() * 1000.0);
            }
        };
        let systems = (
            start.before(Perception),
            lap(Self::PERCEPTION).after(Perception).before(Knowledge),
            lap(Self::KNOWLEDGE).after(Knowledge).before(Decision),
            lap(Self::DECISION).after(Decision).before(Execution),
            lap(Self::EXECUTION).after(Execution),
            count,
        );
        app.init_resource::<Stopwatch>()
            .add_systems(schedule, systems.chain_ignore_deferred().in_set(All));
    }
}

fn count(
    (actors, lines, requests): (Res<ActorIndex>, Res<SightLines>, Res<PathRequests>),
    #[cfg(feature = "navmesh")] service: Res<crate::space::PathService>,
    mut diagnostics: Diagnostics,
) {
    diagnostics.add_measurement(&Paths::NPCS, || actors.npcs() as f64);
    diagnostics.add_measurement(&Paths::SIGHT_LINES, || lines.0.len() as f64);
    diagnostics.add_measurement(&Paths::WAITING_FOR_PATHS, || requests.waiting() as f64);
    #[cfg(feature = "navmesh")]
    diagnostics.add_measurement(&Paths::FIELDS, || service.fields() as f64);
}
