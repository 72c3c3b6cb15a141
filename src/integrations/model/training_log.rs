//! The training log: writes views, plans and outcomes as JSON Lines, to train a model on.

use std::{
    fmt,
    io::{self, Write},
    sync::{Arc, Mutex},
};

use bevy::{ecs::system::SystemParam, prelude::*};
use serde::Serialize;
use serde_json::json;

use super::{
    policy::{Advisable, Plan, View},
    queue::lock,
};
use crate::commander::{CommanderPolicy, HeuristicCommander};
use crate::director::{DirectorPolicy, HeuristicDirector};
use crate::orders::{ObjectiveEnded, ObjectiveIssued, OrderEnded, OrderIssued};
use crate::policy::PolicyReport;
use crate::sim::{Clock, DirectorSystems, StableId, TickSchedule};

/// Writes a line of JSON for each decision of the policies that it watches. As a plugin, added after
/// [`DirectorPlugin`](crate::DirectorPlugin), it adds one for each order and objective that begins or ends.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{commander::HeuristicCommander, model::TrainingLog, prelude::*};
/// # let (mut app, file) = (App::new(), std::io::sink());
/// let log = TrainingLog::new(std::io::BufWriter::new(file));
/// app.add_plugins((DirectorPlugin::default(), log.clone()));
/// app.world_mut().spawn(Commander::new(log.commander(HeuristicCommander::default())));
/// // Play.
/// log.flush()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct TrainingLog(Arc<Mutex<io::Result<Box<dyn Write + Send>>>>);

/// A policy whose decisions are logged. A shadow heuristic runs beside it, to know what a model would be asked.
struct Logged<P, O> {
    policy: P,
    shadow: O,
    log: TrainingLog,
}

impl TrainingLog {
    /// Creates a log that writes to `output`. Writes block the tick, so use a buffered writer.
    pub fn new(output: impl Write + Send + 'static) -> Self {
        let log = Self(Arc::new(Mutex::new(Ok(Box::new(output)))));
        log.write(json!({"kind": "header", "version": 1}));
        log
    }

    /// The same policy, with its decisions logged.
    pub fn commander<P: CommanderPolicy>(&self, policy: P) -> impl CommanderPolicy + use<P> {
        Logged {
            policy,
            shadow: HeuristicCommander::default(),
            log: self.clone(),
        }
    }

    /// The same policy, with its decisions logged.
    pub fn director<P: DirectorPolicy>(&self, policy: P) -> impl DirectorPolicy + use<P> {
        Logged {
            policy,
            shadow: HeuristicDirector::default(),
            log: self.clone(),
        }
    }

    /// Flushes the writer, or returns the error that stopped the log.
    pub fn flush(&self) -> io::Result<()> {
        match &mut *lock(&self.0) {
            Ok(output) => output.flush(),
            Err(fault) => Err(io::Error::new(fault.kind(), fault.to_string())),
        }
    }

    fn write(&self, line: impl Serialize) {
        let mut output = lock(&self.0);
        let Ok(open) = &mut *output else { return };
        if let Err(fault) = serde_json::to_writer(&mut *open, &line)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(open))
        {
            error!("the training log stops here: {fault}");
            *output = Err(fault);
        }
    }
}

impl fmt::Debug for TrainingLog {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TrainingLog").finish_non_exhaustive()
    }
}

#[derive(SystemParam)]
struct Readers<'w, 's> {
    orders: MessageReader<'w, 's, OrderIssued>,
    order_ends: MessageReader<'w, 's, OrderEnded>,
    objectives: MessageReader<'w, 's, ObjectiveIssued>,
    objective_ends: MessageReader<'w, 's, ObjectiveEnded>,
}

impl Plugin for TrainingLog {
    fn build(&self, app: &mut App) {
        let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
            error!("`TrainingLog` logs no outcomes unless it is added after `DirectorPlugin`");
            return;
        };
        let log = self.clone();
        let outcomes = move |mut read: Readers, ids: Query<&StableId>, clock: Res<Clock>| {
            let (tick, id) = (clock.tick(), |entity| ids.get(entity).ok());
            for new in read.orders.read() {
                log.write(json!({"kind": "order", "tick": tick, "id": new.id, "to": id(new.npc), "from": new.issuer, "order": new.order}));
            }
            for new in read.objectives.read() {
                log.write(json!({"kind": "objective", "tick": tick, "id": new.id, "to": id(new.commander), "from": new.issuer, "objective": new.objective}));
            }
            let orders = read.order_ends.read().map(|end| (end.id, end.outcome));
            let objectives = read.objective_ends.read().map(|end| (end.id, end.outcome));
            for (id, outcome) in orders.chain(objectives) {
                log.write(json!({"kind": "outcome", "tick": tick, "id": id, "outcome": outcome}));
            }
        };
        app.add_systems(schedule, outcomes.after(DirectorSystems::All));
    }
}

macro_rules! logged_policy {
    ($kind:literal, $policy:ident, $heuristic:ident) => {
        impl<P: $policy> $policy for Logged<P, $heuristic> {
            fn decide(&mut self, view: &View<$heuristic>) -> Plan<$heuristic> {
                let plan = self.policy.decide(view);
                self.shadow.decide(view);
                let request = Some(self.shadow.prompt(view, &default()).request)
                    .filter(|request| !request.questions.is_empty());
                #[derive(Serialize)]
                struct Line<'a> {
                    kind: &'a str,
                    tick: crate::sim::Tick,
                    view: &'a View<$heuristic>,
                    request: Option<super::Request>,
                    plan: &'a Plan<$heuristic>,
                }
                self.log.write(Line {
                    kind: $kind,
                    tick: view.clock.tick(),
                    view,
                    request,
                    plan: &plan,
                });
                plan
            }

            fn poll(&mut self, clock: &Clock) -> bool {
                self.policy.poll(clock)
            }

            fn report(&self) -> Option<PolicyReport> {
                self.policy.report()
            }

            fn save(&self) -> Vec<u8> {
                self.policy.save()
            }

            fn load(&mut self, state: &[u8]) -> Result {
                self.policy.load(state)
            }

            fn reset(&mut self) {
                self.shadow.reset();
                self.policy.reset();
            }
        }
    };
}

logged_policy!("commander", CommanderPolicy, HeuristicCommander);
logged_policy!("director", DirectorPolicy, HeuristicDirector);
