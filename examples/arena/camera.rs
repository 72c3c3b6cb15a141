//! A camera that follows the player.

use bevy::{camera::ScalingMode, prelude::*};
use bevy_ai_director::sandbox::Scenario;

/// How many metres the window shows from top to bottom.
const HEIGHT: f32 = 36.0;

/// How far past the level's edge it may look, in metres. The HUD covers some of the rim.
const MARGIN: f32 = 4.0;

fn spawn(mut commands: Commands) {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical {
            viewport_height: HEIGHT,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::Orthographic(projection)));
}

fn follow(
    mut camera: Single<&mut Transform, With<Camera>>,
    player: Single<&GlobalTransform, crate::IsYou>,
    window: Single<&Window>,
    (scenario, time): (Res<Scenario>, Res<Time<Real>>),
) {
    let size = scenario.ground.size().as_vec2();
    let half = Vec2::new(window.width() / window.height().max(1.0), 1.0) * HEIGHT / 2.0 - MARGIN;
    let half = half.min(size / 2.0);
    let wanted = player
        .translation()
        .xy()
        .clamp(half, size - half)
        .extend(0.0);
    camera
        .translation
        .smooth_nudge(&wanted, 5.0, time.delta_secs());
}

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(8, 10, 15)))
        .add_systems(Startup, spawn)
        .add_systems(Update, follow.run_if(resource_exists::<Scenario>));
}
