//! The arena's looks. All of it is made in code, and painted each frame into one mesh.

mod animation;
mod atlas;
mod canvas;
mod cast;
mod figures;
mod fog;
mod level;
mod light;
mod mood;
mod particles;
mod pickups;
mod telegraphs;

use bevy::prelude::*;
use bevy_ai_director::sandbox::Scenario;

pub use animation::Animation;

use super::camera::CameraSystems;

pub fn plugin(app: &mut App) {
    // Within a layer, what is painted later is on top.
    let paint = (
        (light::ambient, light::lamps, light::sight_cones).chain(),
        (level::floor, level::props, level::objects, level::walls).chain(),
        (pickups::goals_and_items, figures::paint, pickups::shots).chain(),
        (telegraphs::wind_ups, telegraphs::states, telegraphs::spawns).chain(),
        (particles::emit, particles::paint, mood::paint).chain(),
        canvas::upload,
    );
    let frame = (
        (animation::add, animation::advance, fog::fade)
            .chain()
            .before(CameraSystems),
        paint.chain().after(CameraSystems),
    );
    app.init_resource::<canvas::Canvas>()
        .init_resource::<cast::Cast>()
        .init_resource::<particles::Particles>()
        .add_systems(FixedFirst, animation::remember)
        .add_systems(Update, frame.run_if(resource_exists::<Scenario>));
}
