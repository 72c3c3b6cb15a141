//! A guard notices an intruder, raises the alarm and attacks. It needs no window.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::prelude::*;

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, DirectorPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, setup)
        .add_systems(
            FixedUpdate,
            (report, take_hits).chain().after(DirectorSystems::All),
        );
    for _ in 0..64 * 40 {
        app.update();
    }
}

fn setup(mut commands: Commands) {
    commands.spawn((Protagonist, Transform::from_xyz(3.0, 0.0, -4.0)));
    commands.spawn((
        Obstacle::rectangle(2.0, 1.0),
        Transform::from_xyz(-2.0, 0.0, -5.0),
    ));

    let base = commands
        .spawn((Name::new("base"), Director::default()))
        .id();
    let squad = (Name::new("squad"), Commander::default(), SquadOf(base));
    let squad = commands.spawn(squad).id();
    commands.spawn((Name::new("guard"), Brain::default(), MemberOf(squad)));
}

fn report(mut alerts: MessageReader<AlertChanged>, names: Query<&Name>) {
    for alert in alerts.read() {
        if let Ok(name) = names.get(alert.who) {
            println!("{name}: {:?} ({})", alert.level, alert.reason);
        }
    }
}

/// The crate announces hits, and the game decides what they do.
fn take_hits(mut strikes: MessageReader<Strike>, mut victims: Query<&mut Vitals>) {
    for strike in strikes.read() {
        if let Ok(mut vitals) = victims.get_mut(strike.target) {
            vitals.health -= strike.damage;
            println!("the intruder is hit, and has {} health", vitals.health);
        }
    }
}
