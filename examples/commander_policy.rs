//! A Commander of the game's own: it wraps the heuristic, keeps state, and pulls the wounded out.

use std::collections::BTreeSet;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{
    commander::{CommanderPlan, CommanderPolicy, CommanderView, HeuristicCommander},
    prelude::*,
};

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Merciful {
    usual: HeuristicCommander,
    excused: BTreeSet<StableId>,
}

impl CommanderPolicy for Merciful {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let mut plan = self.usual.decide(view);
        for member in &view.members {
            if member.vitals.share() < 0.5 && self.excused.insert(member.id) {
                println!("{} is excused", member.id);
            }
            if self.excused.contains(&member.id) {
                let why = Reason::Custom("patching myself up".to_owned());
                plan.order(member.id, Order::hold_at(member.home, None).because(why));
            }
        }
        plan
    }

    fn save(&self) -> Vec<u8> {
        ron::to_string(self).unwrap_or_default().into()
    }

    fn load(&mut self, state: &[u8]) -> Result {
        *self = ron::de::from_bytes(state)?;
        Ok(())
    }

    fn reset(&mut self) {
        *self = default();
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, DirectorPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(64));
    let world = app.world_mut();
    let squad = world.spawn(Commander::new(Merciful::default())).id();
    world.spawn((Brain::default(), MemberOf(squad)));
    world.spawn((Brain::default(), MemberOf(squad), Vitals::new(30.0, 100.0)));
    (0..3).for_each(|_| app.update());
}
