//! Views, plans and outcomes as JSON Lines, to train a model on.

use std::{
    fmt,
    io::{self, Write},
    sync::{Arc, Mutex},
};

use bevy::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::{queue::lock, slot::Office};
use crate::commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander};
use crate::director::{DirectorPlan, DirectorPolicy, DirectorView, HeuristicDirector};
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

/// A policy whose decisions are logged. The heuristic follows along, to know what a model would be asked.
struct Watched<P, O> {
    policy: P,
    shadow: O,
    log: TrainingLog,
}

impl TrainingLog {
    /// Writes to this, on the tick's own time, so give it a buffer.
    pub fn new(output: impl Write + Send + 'static) -> Self {
        let log = Self(Arc::new(Mutex::new(Ok(Box::new(output)))));
        log.write(json!({"kind": "header", "version": 1}));
        log
    }

    /// The same policy, with its decisions logged.
    pub fn commander<P: CommanderPolicy>(&self, policy: P) -> impl CommanderPolicy + use<P> {
        Watched {
            policy,
            shadow: HeuristicCommander::default(),
            log: self.clone(),
        }
    }

    /// The same policy, with its decisions logged.
    pub fn director<P: DirectorPolicy>(&self, policy: P) -> impl DirectorPolicy + use<P> {
        Watched {
            policy,
            shadow: HeuristicDirector::default(),
            log: self.clone(),
        }
    }

    /// Writes out what is buffered, or says why writing stopped.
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

impl Plugin for TrainingLog {
    fn build(&self, app: &mut App) {
        let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
            error!("`TrainingLog` logs no outcomes unless it is added after `DirectorPlugin`");
            return;
        };
        let log = self.clone();
        let outcomes = move |mut orders: (
            MessageReader<OrderIssued>,
            MessageReader<OrderEnded>,
        ),
                             mut objectives: (
            MessageReader<ObjectiveIssued>,
            MessageReader<ObjectiveEnded>,
        ),
                             (ids, clock): (Query<&StableId>, Res<Clock>)| {
            let (tick, id) = (clock.tick(), |entity| ids.get(entity).ok());
            for it in orders.0.read() {
                log.write(json!({"kind": "order", "tick": tick, "id": it.id, "to": id(it.npc), "from": it.issuer, "order": it.order}));
            }
            for it in objectives.0.read() {
                log.write(json!({"kind": "objective", "tick": tick, "id": it.id, "to": id(it.commander), "from": it.issuer, "objective": it.objective}));
            }
            let ends = orders
                .1
                .read()
                .map(|it| (it.id, it.outcome))
                .chain(objectives.1.read().map(|it| (it.id, it.outcome)));
            ends.for_each(|(id, outcome)| {
                log.write(json!({"kind": "outcome", "tick": tick, "id": id, "outcome": outcome}))
            });
        };
        app.add_systems(schedule, outcomes.after(DirectorSystems::All));
    }
}

macro_rules! watched {
    ($kind:literal, $policy:ident, $office:ident, $view:ident, $plan:ident) => {
        impl<P: $policy> $policy for Watched<P, $office> {
            fn decide(&mut self, view: &$view) -> $plan {
                let plan = self.policy.decide(view);
                self.shadow.decide(view);
                let request =
                    Some(self.shadow.brief(view).request).filter(|it| !it.questions.is_empty());
                #[derive(Serialize)]
                struct Line<'a> {
                    kind: &'a str,
                    tick: crate::sim::Tick,
                    view: &'a $view,
                    request: Option<super::Request>,
                    plan: &'a $plan,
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

watched!(
    "commander",
    CommanderPolicy,
    HeuristicCommander,
    CommanderView,
    CommanderPlan
);
watched!(
    "director",
    DirectorPolicy,
    HeuristicDirector,
    DirectorView,
    DirectorPlan
);
