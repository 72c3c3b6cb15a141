//! A camera that opens on the whole level, and then follows the player at a scale that suits the screen.

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_ai_director::{
    sandbox::Scenario,
    sim::{Clock, Tick},
};

use super::{IsYou, art::Animation};

/// The scale that keeps characters readable, in logical pixels per metre.
const PIXELS_PER_METRE: f32 = 30.0;

/// The least and the most metres that the screen's shorter side shows.
const SHORT_SIDE: (f32, f32) = (18.0, 27.0);

/// How far past the level's edge it may look, as a share of the view. The HUD covers some of the rim.
const MARGIN: f32 = 0.14;

/// Seconds for which a level with goals is shown whole, unless the player moves first.
const OVERVIEW: f32 = 10.0;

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

/// Where the camera is, and its scale.
#[derive(Clone, Copy, Default)]
struct Framing {
    middle: Vec2,
    metres_per_pixel: f32,
}

impl Framing {
    /// The whole level, below the panels at the top.
    fn overview(pixels: Vec2, level: Vec2) -> Self {
        let metres_per_pixel = (level / (pixels * Vec2::new(1.0, 0.85))).max_element();
        Self {
            middle: level / 2.0 + Vec2::Y * pixels.y * 0.05 * metres_per_pixel,
            metres_per_pixel,
        }
    }

    fn following(player: Vec2, pixels: Vec2, scenario: &Scenario) -> Self {
        // Spawning keeps out of the scenario's screen, so the camera shows as much of it as fits and no more.
        if let Some(screen) = scenario.screen {
            return Self {
                middle: player,
                metres_per_pixel: (screen / pixels).min_element(),
            };
        }
        let (short, level) = (pixels.min_element(), scenario.ground.size().as_vec2());
        let metres_per_pixel = (short / PIXELS_PER_METRE).clamp(SHORT_SIDE.0, SHORT_SIDE.1) / short;
        let inset = (pixels * metres_per_pixel * (0.5 - MARGIN)).min(level / 2.0);
        Self {
            middle: player.clamp(inset, level - inset),
            metres_per_pixel,
        }
    }
}

fn follow(
    camera: Single<(&mut Transform, &mut Projection)>,
    player: Single<&Animation, IsYou>,
    (window, mut view): (Single<&Window>, ResMut<View>),
    (scenario, clock, time): (Res<Scenario>, Res<Clock>, Res<Time<Real>>),
    mut framing: Local<Framing>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    let pixels = window.size().max(Vec2::ONE);
    let is_opening = clock.since(Tick(0)) < OVERVIEW && player.at.distance(scenario.start) < 0.1;
    let wanted = match is_opening && !scenario.goals.is_empty() {
        true => Framing::overview(pixels, scenario.ground.size().as_vec2()),
        false => Framing::following(player.at, pixels, &scenario),
    };
    if scenario.is_changed() {
        *framing = wanted;
    }
    let Framing {
        middle,
        metres_per_pixel,
    } = &mut *framing;
    middle.smooth_nudge(&wanted.middle, 6.0, time.delta_secs());
    metres_per_pixel.smooth_nudge(&wanted.metres_per_pixel, 6.0, time.delta_secs());
    let shake = Vec2::from_angle(time.elapsed_secs() * 70.0) * player.flash * 0.1;
    transform.translation = (*middle + shake).extend(0.0);
    if let Projection::Orthographic(projection) = &mut *projection {
        projection.scale = *metres_per_pixel;
    }
    view.area = Rect::from_center_size(*middle + shake, pixels * *metres_per_pixel);
    view.metres_per_pixel = *metres_per_pixel;
}

pub fn plugin(app: &mut App) {
    let follow = follow.run_if(resource_exists::<Scenario>);
    app.init_resource::<View>()
        .add_systems(Startup, spawn)
        .add_systems(Update, follow.in_set(CameraSystems));
}
