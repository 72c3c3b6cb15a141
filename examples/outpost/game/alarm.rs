//! The guards' drill, and what they use: the alarm panel, and a comrade who needs waking.

use bevy::prelude::*;
use bevy_ai_director::{
    behaviour::{ActionPhase, ObjectUsed},
    brain::{Interacting, SmartObject},
    commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander},
    orders::{Duty, OrderId, OrderKind},
    perception::Noticeable,
    prelude::*,
    sim::{Clock, Tick},
};

use super::intruder::Out;

/// The tag of a door that no guard opened.
pub const LEFT_OPEN: &str = "left open";
/// Seconds for which the alarm rings.
const RINGS: f32 = 15.0;
/// Seconds that waking someone takes.
const FUMBLE: f32 = 1.0;

/// Until when the alarm rings.
#[derive(Resource, Default)]
pub struct Alarm(pub Tick);

/// The usual Commander, but whoever finds an open door first runs to the panel.
#[derive(Default)]
pub struct Drill {
    usual: HeuristicCommander,
    /// The number of the id of whoever is running.
    runner: Option<u64>,
    /// Finds up to this tick have had their alarm.
    answered: Tick,
}

impl CommanderPolicy for Drill {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let mut plan = self.usual.decide(view);
        keep_to_their_own_rounds(view, &mut plan);
        let mut objects = view.objects.iter();
        let panel = objects.find(|object| object.activity == SmartObject::ALARM);
        let Some(run) = panel.map(|panel| Order::interact(panel.id)) else {
            return plan;
        };
        let run = run
            .at(Gait::Run)
            .because(Reason::Custom("sound the alarm!".to_owned()));
        let mut running = (view.members.iter())
            .filter(|member| member.order.as_ref() == Some(&run))
            .map(|member| member.id);
        let mut runner = running.find(|id| Some(id.get()) == self.runner);
        for find in view
            .contacts
            .iter()
            .filter(|contact| contact.tags.contains(LEFT_OPEN))
        {
            if find.tick > self.answered {
                self.answered = find.tick;
                runner = runner.or(find
                    .witness
                    .filter(|&witness| view.member(witness).is_some()));
            }
        }
        self.runner = runner.map(StableId::get);
        plan.orders.extend(runner.map(|runner| (runner, run)));
        plan
    }

    fn save(&self) -> Vec<u8> {
        let own = [self.runner.unwrap_or(0), self.answered.0];
        own.into_iter()
            .flat_map(u64::to_le_bytes)
            .chain(self.usual.save())
            .collect()
    }

    fn load(&mut self, state: &[u8]) -> Result {
        let (&runner, rest) = state.split_first_chunk().ok_or("it is cut short")?;
        let (&answered, usual) = rest.split_first_chunk().ok_or("it is cut short")?;
        self.runner = Some(u64::from_le_bytes(runner)).filter(|&number| number != 0);
        self.answered = Tick(u64::from_le_bytes(answered));
        self.usual.load(usual)
    }

    fn reset(&mut self) {
        *self = default();
    }
}

/// Both squads' turfs hold both routes, and each guard is to walk the one that has its tags.
fn keep_to_their_own_rounds(view: &CommanderView, plan: &mut CommanderPlan) {
    for member in &view.members {
        if let Some(order) = plan
            .orders
            .get_mut(&member.id)
            .filter(|order| order.kind() == OrderKind::Patrol)
        {
            let mut stops: Vec<_> = view
                .turf
                .places()
                .iter()
                .filter(|stop| stop.tags == member.tags)
                .map(|stop| stop.position)
                .collect();
            let home = (0..stops.len())
                .min_by_key(|&index| view.distance(stops[index], member.home).to_bits());
            stops.rotate_left(home.unwrap_or(0));
            *order = Order::patrol(stops).because(Reason::Routine);
        }
    }
}

pub fn ring(
    mut uses: MessageReader<ObjectUsed>,
    (objects, doors): (Query<&SmartObject>, Query<Entity, With<Noticeable>>),
    (clock, mut alarm): (Res<Clock>, ResMut<Alarm>),
    mut commands: Commands,
) {
    let done = uses.read().filter(|it| it.phase == ActionPhase::Done);
    let mut used = objects.iter_many(done.map(|it| it.object));
    if used.any(|object| object.activity == SmartObject::ALARM) {
        alarm.0 = clock.after(RINGS);
        info!("the alarm rings");
        for door in &doors {
            commands.entity(door).remove::<Noticeable>();
        }
    }
}

/// Someone is waking this friend, under this order, and is done on this tick.
#[derive(Component)]
pub struct Waking(Entity, Option<OrderId>, Tick);

pub fn wake_the_fallen(
    mut interactions: MessageReader<Interacting>,
    npcs: Query<(Entity, &Duty, Option<&Waking>)>,
    mut fallen: Query<(&mut Condition, &mut Vitals)>,
    (clock, mut orders): (Res<Clock>, ResMut<Orders>),
    mut commands: Commands,
) {
    for it in interactions.read() {
        if let Ok((_, duty, _)) = npcs.get(it.npc) {
            commands
                .entity(it.npc)
                .insert(Waking(it.target, duty.id(), clock.after(FUMBLE)));
        }
    }
    for (npc, duty, waking) in &npcs {
        let Some(&Waking(friend, ..)) =
            waking.filter(|it| it.1 == duty.id() && clock.reached(it.2))
        else {
            continue;
        };
        commands.entity(npc).remove::<Waking>();
        orders.complete_interaction(npc);
        if let Ok((mut condition, mut vitals)) = fallen.get_mut(friend) {
            (*condition, vitals.health) = (Condition::Active, vitals.max / 2.0);
            commands.entity(friend).remove::<Out>();
        }
    }
}
