//! An NPC type with its own way of carrying out Move: it scurries, and freezes, by turns.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{
    brain::{BrainView, Intent, Notes, Progress, Ways},
    orders::OrderKind,
    prelude::*,
};

fn scurry(view: &BrainView, notes: &mut Notes) -> Progress {
    let began = *notes.since.get_or_insert(view.clock.tick());
    if view.clock.since(began) % 2.0 < 1.0 {
        view.as_usual(notes)
    } else {
        Intent::default().into()
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, DirectorPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(64));
    // Make this once, and clone it onto every NPC of the type.
    let rat = Ways::default().with(OrderKind::Move, scurry);
    let world = app.world_mut();
    let npc = world.spawn((Brain::default(), rat.clone())).id();
    let order = Order::move_to(Vec3::X * 20.0).at(Gait::Run);
    world.resource_mut::<Orders>().issue(npc, order);
    for second in 0..7 {
        app.update();
        if let Some(transform) = app.world().get::<Transform>(npc) {
            println!("{second} s: {:.1} m", transform.translation.x);
        }
    }
}
