//! A camera that follows the player, at a scale that suits the screen.

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_ai_director::sandbox::Scenario;

use super::{IsYou, art::Animation};

/// The scale that keeps characters readable, in logical pixels per metre.
const PIXELS_PER_METRE: f32 = 30.0;

/// The least and the most metres that the screen's shorter side shows.
const SHORT_SIDE: (f32, f32) = (18.0, 27.0);

/// How far past the level's edge it may look, as a share of the view. The HUD covers some of the rim.
const MARGIN: f32 = 0.16;

/// The ground that is on screen, in metres.
#[derive(Resource, Default)]
pub struct View {
    pub area: Rect,
    metres_per_pixel: f32,
}

impl View {
    /// Where a position is on screen, in logical pixels from the top left.
    pub fn to_screen(&self, at: Vec2) -> Vec2 {
        Vec2::new(at.x - self.area.min.x, self.area.max.y - at.y) / self.metres_per_pixel
    }

    /// Whether any of a circle may be on screen.
    pub fn shows(&self, at: Vec2, radius: f32) -> bool {
        self.area.inflate(radius).contains(at)
    }
}

/// Moves the camera and writes the `View`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CameraSystems;

fn spawn(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off, Tonemapping::None));
}

fn metres_per_pixel(pixels: Vec2, scenario: &Scenario) -> f32 {
    let short = pixels.min_element();
    let usual = (short / PIXELS_PER_METRE).clamp(SHORT_SIDE.0, SHORT_SIDE.1) / short;
    // Spawning keeps out of the scenario's screen, so the camera shows as much of it as fits and no more.
    (scenario.screen).map_or(usual, |screen| (screen / pixels).min_element())
}

fn follow(
    camera: Single<(&mut Transform, &mut Projection)>,
    player: Single<&Animation, IsYou>,
    (window, mut view): (Single<&Window>, ResMut<View>),
    (scenario, time): (Res<Scenario>, Res<Time<Real>>),
    mut middle: Local<Vec2>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let pixels = window.size().max(Vec2::ONE);
    let scale = metres_per_pixel(pixels, &scenario);
    let (size, level) = (pixels * scale, scenario.ground.size().as_vec2());
    let inset = (size * (0.5 - MARGIN)).min(level / 2.0);
    let wanted = match scenario.screen {
        Some(_) => player.at,
        None => player.at.clamp(inset, level - inset),
    };
    if middle.distance(wanted) > size.min_element() / 2.0 {
        *middle = wanted;
    }
    middle.smooth_nudge(&wanted, 8.0, time.delta_secs());
    let shake = Vec2::from_angle(time.elapsed_secs() * 70.0) * player.flash * 0.1;
    transform.translation = (*middle + shake).extend(0.0);
    if let Projection::Orthographic(projection) = &mut *projection {
        projection.scale = scale;
    }
    view.area = Rect::from_center_size(*middle + shake, size);
    view.metres_per_pixel = scale;
}

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb_u8(7, 9, 14)))
        .init_resource::<View>()
        .add_systems(Startup, spawn)
        .add_systems(
            Update,
            follow
                .in_set(CameraSystems)
                .run_if(resource_exists::<Scenario>),
        );
}
