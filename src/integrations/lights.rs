//! Lamps that follow Bevy's own point lights and spot lights.

use bevy::light::{PointLight, SpotLight};
use bevy::prelude::*;

use crate::sim::{Axes, Step, StepAppExt};
use crate::space::{Lamp, LampState};

/// Makes the `PointLight` or the `SpotLight` on this entity a [`Lamp`], with the light's range and cone.
///
/// The two are switched together. A light that the game hides is `Off`, and one whose lamp is not `On` is hidden.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
#[require(Lamp)]
pub struct LampFromLight {
    /// Whether the light was showing on the last tick.
    was_shown: Option<bool>,
}

type Light<'a> = (
    &'a mut LampFromLight,
    &'a mut Lamp,
    &'a mut Visibility,
    AnyOf<(&'a PointLight, &'a SpotLight)>,
);

fn follow_lights(mut lights: Query<Light>, axes: Res<Axes>) {
    for (mut link, mut lamp, mut visibility, (point, spot)) in &mut lights {
        let (range, cone) = match spot {
            Some(spot) => (spot.range, spot.outer_angle.to_degrees() * 2.0),
            None => (point.map_or(0.0, |point| point.range), 360.0),
        };
        let is_shown = *visibility != Visibility::Hidden;
        let state = match (link.was_shown, is_shown, lamp.state) {
            (None | Some(true), false, LampState::On) => LampState::Off,
            (Some(false), true, _) => LampState::On,
            (.., state) => state,
        };
        let range = range / axes.units_per_metre();
        lamp.set_if_neq(Lamp {
            range,
            cone,
            state,
            ..*lamp
        });
        let shines = state == LampState::On;
        if shines != is_shown {
            *visibility = if shines {
                Visibility::Inherited
            } else {
                Visibility::Hidden
            };
        }
        link.was_shown = Some(shines);
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<LampFromLight>()
        .add_step(Step::ReadLights, follow_lights);
}
