//! Debug drawing: gizmo layers that show what NPCs sense, believe and plan.

mod flow;
mod level;
mod npcs;

use bevy::color::palettes::tailwind::{
    AMBER_400, BLUE_400, CYAN_400, FUCHSIA_400, GREEN_400, ORANGE_500, RED_500, SLATE_400,
};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::actor::AlertLevel;
use crate::settings::settings;
use crate::sim::Axes;
use crate::space::Layout;
use crate::spawning::{TriedPlaces, Wait};

/// The colour of beliefs, such as an enemy's last known position.
pub(crate) const BELIEF_COLOR: Srgba = FUCHSIA_400;

/// Draws the [`Layers`] that are switched on, in 2D or 3D.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorGizmosPlugin;

/// The systems that draw the layers. They show live state, so the workbench stops them while scrubbing.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerSystems;

impl Plugin for DirectorGizmosPlugin {
    /// Not unique, because `WorkbenchPlugin` adds this plugin too.
    fn is_unique(&self) -> bool {
        false
    }

    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<TriedPlaces>() {
            return;
        }
        let on = |layer: fn(&Layers) -> bool| move |layers: Res<Layers>| layer(&layers);
        let layers = (
            npcs::cones.run_if(on(|layers| layers.cones)),
            npcs::sounds.run_if(on(|layers| layers.sounds)),
            npcs::beliefs.run_if(on(|layers| layers.beliefs)),
            npcs::search.run_if(on(|layers| layers.search)),
            npcs::paths.run_if(on(|layers| layers.paths)),
            #[cfg(feature = "navmesh")]
            level::navmesh.run_if(on(|layers| layers.navmesh)),
            level::cover.run_if(on(|layers| layers.cover)),
            level::light.run_if(on(|layers| layers.light)),
            level::zones.run_if(on(|layers| layers.zones)),
            level::spawns.run_if(on(|layers| layers.spawns)),
            flow::flow.run_if(on(|layers| layers.flow)),
            flow::population.run_if(on(|layers| layers.population)),
        );
        let layers = layers
            .run_if(resource_exists::<Layout>)
            .run_if(resource_exists::<GizmoConfigStore>);
        app.init_resource::<Layers>()
            .init_resource::<TriedPlaces>()
            .register_type::<Layers>()
            .add_systems(Update, layers.in_set(LayerSystems));
    }
}

settings! {
    /// What is drawn.
    #[derive(Resource)]
    #[reflect(Resource)]
    pub struct Layers {
        /// Each NPC's sight cone, in the colour of its alert level.
        cones: bool = true;
        /// How far noises and the players' footsteps carry over open ground.
        sounds: bool = false;
        /// Where an enemy is believed to be, how far off that may be, and a line to where it is.
        beliefs: bool = true;
        /// Where each searching squad thinks that its quarry may be.
        search: bool = true;
        /// The path that each NPC is on.
        paths: bool = false;
        /// The navmesh for an NPC of the default size.
        navmesh: bool = false;
        /// The places in each turf: cover is green, posts are blue, choke points amber and exits grey.
        cover: bool = false;
        /// Each zone, with a dot for each unit in it and a cross for each that its garrison lacks.
        zones: bool = false;
        /// The places that were last tried for spawns, in the colour of the rule that refused them.
        spawns: bool = false;
        /// The route, and arrows toward the exit whose colour goes round the wheel in every 100 m of flow.
        flow: bool = false;
        /// The band in cyan and cleared ground in green; dormant wanderers as dots; set pieces and supplies as rings.
        population: bool = false;
        /// How lit the ground round each player is: a yellow cross that grows with the light.
        light: bool = false;
        /// The most NPCs that a layer draws: those nearest to the middle of the view.
        most_npcs: u32 = 100, [1, 100_000];
    }
}

/// The colour that the tools give an alert level.
pub fn alert_color(level: AlertLevel) -> Color {
    Color::from(match level {
        AlertLevel::Calm => CYAN_400,
        AlertLevel::Suspicious => AMBER_400,
        AlertLevel::Alert => ORANGE_500,
        AlertLevel::Combat => RED_500,
    })
}

/// The colour of a spawn candidate, by the rule that rejected it. `None` means that it was accepted.
pub(crate) fn rule_color(rule: Option<Wait>) -> Srgba {
    match rule {
        None => GREEN_400,
        Some(Wait::TooNear) => AMBER_400,
        Some(Wait::InSight) => RED_500,
        Some(Wait::Unreachable) => BLUE_400,
        Some(_) => SLATE_400,
    }
}

/// Draws on the ground. Sizes are in metres.
#[derive(SystemParam)]
struct GroundGizmos<'w, 's> {
    gizmos: Gizmos<'w, 's>,
    axes: Res<'w, Axes>,
}

impl GroundGizmos<'_, '_> {
    fn line(&mut self, points: impl IntoIterator<Item = Vec3>, color: impl Into<Color>) {
        // Lift the line, to avoid z-fighting with the floor.
        let lift = self.axes.up() * 0.05 * self.axes.units_per_metre();
        self.gizmos
            .linestrip(points.into_iter().map(|at| at + lift), color);
    }

    fn ring(&mut self, middle: Vec3, radius: f32, color: impl Into<Color>) {
        let corners = (radius * 16.0).clamp(10.0, 48.0) as u8;
        self.line(circle(*self.axes, middle, radius, corners), color);
    }

    fn cross(&mut self, middle: Vec3, size: f32, color: impl Into<Color> + Copy) {
        for way in [Vec2::ONE, Vec2::new(1.0, -1.0)] {
            let half = self.axes.vector(way * size / 2.0);
            self.line([middle - half, middle + half], color);
        }
    }
}

/// A closed outline on the ground.
pub(crate) fn circle(
    axes: Axes,
    middle: Vec3,
    radius: f32,
    corners: u8,
) -> impl Iterator<Item = Vec3> {
    let step = std::f32::consts::TAU / f32::from(corners);
    (0..=corners).map(move |corner| {
        middle + axes.vector(Vec2::from_angle(f32::from(corner) * step) * radius)
    })
}
