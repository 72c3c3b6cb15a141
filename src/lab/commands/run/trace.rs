//! The `--trace` file: a run's pacing, decisions and spawns, as JSON Lines.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde_json::{Value, json};

use super::needs_plugin;
use crate::actor::ActorIndex;
use crate::behaviour::{Behaviour, BehaviourState, Behaviours, Reported};
use crate::commander::Bark;
use crate::lab::{LabError, play::history::Role};
use crate::orders::{ObjectiveIssued, OrderIssued};
use crate::pacing::{Flow, PacingInputs, Pressure};
use crate::prelude::*;
use crate::sim::{Axes, Clock, TickSchedule};
use crate::spawning::{Reclaim, SpawnRequest, SpawnWaiting, SupplyChanged, Telegraph};

#[derive(Resource)]
pub(crate) struct Trace {
    path: PathBuf,
    /// The file, or why writing to it stopped.
    file: io::Result<BufWriter<File>>,
}

impl Trace {
    pub fn begin(app: &mut App, path: &Path) -> Result<(), LabError> {
        let schedule = app.world().get_resource::<TickSchedule>();
        let schedule = schedule.ok_or_else(|| needs_plugin("--trace"))?.0;
        let file = File::create(path).map_err(LabError::io(path))?;
        let decided = (route, pacing, decisions, steps, spawns)
            .chain()
            .after(DirectorSystems::Execution);
        app.add_systems(schedule, decided.in_set(DirectorSystems::All))
            .insert_resource(Self {
                path: path.to_owned(),
                file: Ok(BufWriter::new(file)),
            });
        Ok(())
    }

    pub fn end(app: &mut App) -> Result<(), LabError> {
        let Some(Self { path, file }) = app.world_mut().remove_resource() else {
            return Ok(());
        };
        let flushed = file.and_then(|mut file| file.flush());
        flushed.map_err(LabError::io(path))
    }
}

#[derive(SystemParam)]
struct TraceWriter<'w, 's> {
    trace: ResMut<'w, Trace>,
    clock: Res<'w, Clock>,
    axes: Res<'w, Axes>,
    names: Query<'w, 's, (&'static StableId, Option<&'static Name>)>,
}

impl TraceWriter<'_, '_> {
    fn write(&mut self, kind: &str, who: Option<Entity>, mut line: Value) {
        (line["tick"], line["kind"]) = (json!(self.clock.tick()), json!(kind));
        if let Some((id, name)) = who.and_then(|who| self.names.get(who).ok()) {
            (line["who"], line["name"]) = (json!(id), json!(name.map(Name::as_str)));
        }
        if let Ok(file) = &mut self.trace.file
            && let Err(fault) = writeln!(file, "{line}")
        {
            self.trace.file = Err(fault);
        }
    }
}

fn route(flow: Res<Flow>, mut written: Local<u32>, mut lines: TraceWriter) {
    if let Some(map) = flow.map()
        && let Some(((start, _), (exit, _))) = map.route.first().zip(map.route.last())
        && std::mem::replace(&mut *written, flow.routes) != flow.routes
    {
        lines.write(
            "route",
            None,
            json!({ "start": start.ground, "exit": exit.ground, "length": map.length }),
        );
    }
}

fn pacing(
    (inputs, pressure, heat): (Res<PacingInputs>, Res<Pressure>, Res<Heat>),
    (personality, mood): (Res<Personality>, Res<Mood>),
    (intensity, rhythm, flow): (Res<Intensity>, Res<Rhythm>, Res<Flow>),
    mut lines: TraceWriter,
) {
    let mut line = json!({
        "hp": inputs.vitals.health,
        "hp_max": inputs.vitals.max,
        "alive": inputs.enemies,
        "projectiles": inputs.projectiles,
        "streak": inputs.streak,
        "nearest_enemy": inputs.nearest_enemy,
        "pressure": pressure.total(),
        "heat": heat.get(),
        "personality": *personality,
        "mood": *mood,
        "intensity": intensity.highest(), "phase": rhythm.phase(),
    });
    if let Some(leader) = flow.leader() {
        line["flow"] = json!(leader.flow);
    }
    lines.write("pacing", None, line);
}

fn decisions(
    mut alerts: MessageReader<AlertChanged>,
    mut objectives: MessageReader<ObjectiveIssued>,
    mut orders: MessageReader<OrderIssued>,
    mut lines: TraceWriter,
) {
    for alert in alerts.read() {
        let line = json!({ "level": alert.level, "reason": alert.reason.to_string() });
        lines.write("alert", Some(alert.who), line);
    }
    for issued in objectives.read() {
        let what = &issued.objective;
        let line = json!({
            "what": what.kind,
            "pos": lines.axes.ground(what.position),
            "by": issued.issuer,
            "reason": what.reason.to_string(),
        });
        lines.write("objective", Some(issued.commander), line);
    }
    for issued in orders.read() {
        let what = &issued.order;
        let line = json!({
            "what": what.kind(),
            "pos": what.destination().map(|at| lines.axes.ground(at)),
            "by": issued.issuer,
            "reason": what.reason.to_string(),
        });
        lines.write("order", Some(issued.npc), line);
    }
}

/// Writes each change in the step that an NPC's behaviour is at, each report, and each bark.
fn steps(
    npcs: Query<(&StableId, Entity, &Behaviour, &BehaviourState)>,
    (behaviours, mut last): (Res<Behaviours>, Local<BTreeMap<StableId, Value>>),
    (mut reports, mut barks): (MessageReader<Reported>, MessageReader<Bark>),
    mut lines: TraceWriter,
) {
    for (&id, npc, behaviour, state) in npcs.iter().sort::<&StableId>() {
        let running = behaviours
            .steps_of(behaviour, state)
            .into_iter()
            .find(|step| step.is_running);
        let line = json!({
            "step": running.map(|step| step.text), "reaction": state.reaction(),
            "failed": state.failure().map(|(step, why)| format!("{step}: {why}")),
        });
        if last.insert(id, line.clone()).as_ref() != Some(&line) {
            lines.write("step", Some(npc), line);
        }
    }
    for report in reports.read() {
        let guard = lines.names.get(report.guard).ok().map(|(&id, _)| id);
        lines.write("report", Some(report.witness), json!({ "to": guard }));
    }
    for bark in barks.read() {
        lines.write(
            "bark",
            Some(bark.npc),
            json!({ "says": bark.reason.to_string() }),
        );
    }
}

fn spawns(
    (mut requests, mut telegraphs): (MessageReader<SpawnRequest>, MessageReader<Telegraph>),
    (mut waits, mut reclaims): (MessageReader<SpawnWaiting>, MessageReader<Reclaim>),
    mut supplies: MessageReader<SupplyChanged>,
    (actors, flow, types): (Res<ActorIndex>, Res<Flow>, Res<NpcTypes>),
    mut lines: TraceWriter,
) {
    for telegraph in telegraphs.read() {
        let at = lines.axes.ground(telegraph.position);
        let line = json!({ "pos": at, "archetype": telegraph.kind, "ticket": telegraph.ticket });
        lines.write("telegraph", None, line);
    }
    for wait in waits.read() {
        let line = json!({ "source": wait.source, "reason": wait.why.to_string() });
        lines.write("wait", None, line);
    }
    let players = || Vec::from_iter(actors.protagonists().iter().map(|player| player.at.ground));
    for reclaim in reclaims.read() {
        let npc = lines
            .names
            .get(reclaim.npc)
            .ok()
            .and_then(|(&id, _)| actors.get(id));
        let line = json!({ "pos": npc.map(|npc| npc.at.ground), "players": players() });
        lines.write("reclaim", Some(reclaim.npc), line);
    }
    for change in supplies.read() {
        let line = json!({ "pos": lines.axes.ground(change.position), "item": change.item, "players": players() });
        lines.write("supply", None, line);
    }
    for request in requests.read().filter(|request| request.source.is_fair()) {
        let at = lines.axes.ground(request.transform.translation);
        let players = players();
        let mut line = json!({
            "pos": at, "archetype": request.kind, "players": players,
            "min_distance": players.iter().map(|player| player.distance(at)).reduce(f32::min),
            "ticket": request.ticket, "source": request.source, "wave": request.wave,
        });
        if flow.length().is_some() {
            line["role"] = json!(Role::of(request, &types));
            line["flow"] = json!(flow.at(request.transform.translation));
            line["direction"] = json!(request.direction);
        }
        lines.write("spawn", None, line);
    }
}
