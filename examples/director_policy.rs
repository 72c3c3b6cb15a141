//! A Director of the game's own, as a closure: any disturbance has every squad sweep the place.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{
    director::{DirectorPlan, DirectorView},
    orders::ObjectiveIssued,
    prelude::*,
};

fn jumpy(view: &DirectorView) -> DirectorPlan {
    let mut plan = DirectorPlan::default();
    if let Some(contact) = view.contacts.last() {
        plan.alert = Some((AlertLevel::Alert, contact.reason()));
        plan.assign_all(
            view,
            &Objective::new(ObjectiveKind::Sweep, contact.position),
        );
    }
    plan
}

fn report(mut objectives: MessageReader<ObjectiveIssued>) {
    for issued in objectives.read() {
        println!("{} is told to {}", issued.commander, issued.objective.kind);
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, DirectorPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(64))
        .add_systems(Update, report);
    let world = app.world_mut();
    let base = world.spawn(Director::new(jumpy)).id();
    for x in [0.0, 50.0] {
        let squad = world.spawn((Commander::default(), SquadOf(base))).id();
        world.spawn((
            Brain::default(),
            MemberOf(squad),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
    world.write_message(Noise::disturbance(Vec3::new(5.0, 0.0, 0.0), 10.0));
    (0..3).for_each(|_| app.update());
}
