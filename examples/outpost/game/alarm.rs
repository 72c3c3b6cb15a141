//! The guards' drill, and what they use: the alarm panel, and a comrade who needs waking.

use bevy::prelude::*;
use bevy_ai_director::{
    brain::Interacting,
    commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander},
    knowledge::Tip,
    orders::{Duty, OrderId, OrderKind},
    perception::{Noticeable, Subject},
    prelude::*,
    sim::{Clock, Tick},
    space::Tags,
};

use super::intruder::Out;

/// The tag of the alarm panel.
pub const PANEL: &str = "alarm";
/// The tag of a door that no guard opened.
pub const LEFT_OPEN: &str = "left open";
/// Seconds for which the alarm rings.
const RINGS: f32 = 15.0;
/// Seconds that using something takes.
const FUMBLE: f32 = 1.0;

/// Until when the alarm rings.
#[derive(Resource, Default)]
pub struct Alarm(pub Tick);

/// The usual Commander, but whoever finds an open door or a body first runs to the panel.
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
        let panel = view
            .turf
            .places()
            .iter()
            .find(|place| place.tags.contains(PANEL));
        let Some(run) = panel.and_then(|panel| panel.id).map(Order::interact) else {
            return plan;
        };
        let run = run
            .at(Gait::Run)
            .because(Reason::Custom("sound the alarm!".to_owned()));
        let mut running = (view.members.iter())
            .filter(|member| member.order.as_ref() == Some(&run))
            .map(|member| member.id);
        let mut runner = running.find(|id| Some(id.get()) == self.runner);
        for find in view.contacts.iter().filter(|contact| {
            contact.tags.contains(LEFT_OPEN) || matches!(contact.subject, Subject::Body(_))
        }) {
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

/// A guard is at something, under this order, and is done with it on this tick.
#[derive(Component)]
pub struct Using(Entity, Option<OrderId>, Tick);

type Guard<'a> = (Entity, &'a Duty, Option<&'a Using>, &'a MemberOf);

type Squad<'a> = (Entity, &'a Contacts);

pub fn use_things(
    mut interactions: MessageReader<Interacting>,
    (guards, squads): (Query<Guard>, Query<Squad, With<Commander>>),
    (tags, mut conditions): (Query<&Tags>, Query<&mut Condition>),
    doors: Query<Entity, With<Noticeable>>,
    (clock, mut alarm, mut orders): (Res<Clock>, ResMut<Alarm>, ResMut<Orders>),
    mut commands: Commands,
) {
    for it in interactions.read() {
        if let Ok((_, duty, ..)) = guards.get(it.npc) {
            commands
                .entity(it.npc)
                .insert(Using(it.target, duty.id(), clock.after(FUMBLE)));
        }
    }
    for (guard, duty, using, squad) in &guards {
        let Some(&Using(target, ..)) =
            using.filter(|using| using.1 == duty.id() && clock.reached(using.2))
        else {
            continue;
        };
        commands.entity(guard).remove::<Using>();
        orders.complete_interaction(guard);
        if let Ok(mut condition) = conditions.get_mut(target) {
            *condition = Condition::Active;
            commands.entity(target).remove::<Out>();
        } else if tags.get(target).is_ok_and(|tags| tags.contains(PANEL)) {
            alarm.0 = clock.after(RINGS);
            info!("the alarm rings");
            doors
                .iter()
                .for_each(|door| _ = commands.entity(door).remove::<Noticeable>());
            let known = squads.get(squad.0).map_or(&[][..], |squad| squad.1.all());
            if let Some(find) = known
                .iter()
                .max_by_key(|contact| (contact.alarm, contact.tick))
            {
                squads.iter().for_each(|(squad, _)| {
                    _ = commands.write_message(Tip::new(squad, Subject::Unknown, find.position))
                });
            }
        }
    }
}
