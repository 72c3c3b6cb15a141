//! Lines that show what NPCs sense, believe and plan.

use bevy::color::palettes::tailwind::{
    AMBER_400, CYAN_400, FUCHSIA_400, ORANGE_500, RED_500, SLATE_400,
};
use bevy::prelude::*;

use crate::actor::{AlertLevel, Condition, Figure, Modifiers, Pose};
use crate::brain::Route;
use crate::commander::SquadStatus;
use crate::director::Director;
use crate::knowledge::Contacts;
use crate::perception::{Eyesight, Senses};
use crate::sim::Axes;
use crate::space::{Layout, Zone};

/// Cones that are longer than this many metres would hide everything else, and are not drawn.
const LONGEST_CONE: f32 = 100.0;

/// Draws the [`Layers`] that are switched on, in 2D or 3D.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorGizmosPlugin;

impl Plugin for DirectorGizmosPlugin {
    fn build(&self, app: &mut App) {
        let on = |layer: fn(&Layers) -> bool| move |layers: Res<Layers>| layer(&layers);
        let layers = (
            cones.run_if(on(|layers| layers.cones)),
            beliefs.run_if(on(|layers| layers.beliefs)),
            search.run_if(on(|layers| layers.search)),
            zones.run_if(on(|layers| layers.zones)),
            paths.run_if(on(|layers| layers.paths)),
            #[cfg(feature = "navmesh")]
            navmesh.run_if(on(|layers| layers.navmesh)),
        );
        app.init_resource::<Layers>()
            .register_type::<Layers>()
            .add_systems(Update, layers.run_if(resource_exists::<Layout>));
    }
}

/// What is drawn.
#[derive(Resource, Reflect, Clone, Copy, Debug)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct Layers {
    /// Each NPC's sight cone, in the colour of its alert level.
    pub cones: bool,
    /// Where each base believes its enemies are, and how far off that may be.
    pub beliefs: bool,
    /// Where each searching squad thinks that its quarry may be.
    pub search: bool,
    /// The zones that a designer placed.
    pub zones: bool,
    /// The path that each NPC is on.
    pub paths: bool,
    /// The navmesh for an NPC of the default size.
    pub navmesh: bool,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            cones: true,
            beliefs: true,
            search: true,
            zones: false,
            paths: false,
            navmesh: false,
        }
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

fn ring(gizmos: &mut Gizmos, axes: &Axes, middle: Vec3, radius: f32, color: impl Into<Color>) {
    let flat = Isometry3d::new(middle, Quat::from_rotation_arc(Vec3::Z, *axes.up()));
    gizmos
        .circle(flat, radius * axes.units_per_metre(), color)
        .resolution(48);
}

type Watcher<'a> = (
    &'a Pose,
    &'a Figure,
    &'a Senses,
    &'a Modifiers,
    &'a AlertLevel,
    &'a Condition,
);

fn cones(npcs: Query<Watcher>, eyesight: Eyesight, layout: Res<Layout>, mut gizmos: Gizmos) {
    let axes = layout.axes();
    for (pose, figure, senses, modifiers, &alert, condition) in &npcs {
        let range = eyesight.range(senses, modifiers);
        if let Some(at) = pose
            .position(&axes)
            .filter(|_| condition.can_act() && range < LONGEST_CONE)
        {
            let size = (range, senses.field_of_view);
            let edge = layout.cone(at, pose.facing(&axes), size, figure.eye_height);
            let outline = [at].into_iter().chain(edge).chain([at]);
            gizmos.linestrip(outline, alert_color(alert).with_alpha(0.5));
        }
    }
}

fn beliefs(bases: Query<&Contacts, With<Director>>, axes: Res<Axes>, mut gizmos: Gizmos) {
    for contact in bases
        .iter()
        .flat_map(Contacts::all)
        .filter(|it| it.enemy().is_some())
    {
        let color = FUCHSIA_400.with_alpha(0.2 + 0.8 * contact.confidence);
        ring(&mut gizmos, &axes, contact.position, 0.55, color);
        ring(
            &mut gizmos,
            &axes,
            contact.position,
            contact.radius,
            color.with_alpha(color.alpha / 3.0),
        );
    }
}

fn search(squads: Query<&SquadStatus>, axes: Res<Axes>, mut gizmos: Gizmos) {
    for status in &squads {
        let most = status
            .belief
            .iter()
            .map(|(_, chance)| *chance)
            .fold(0.0, f32::max);
        for &(cell, chance) in &status.belief {
            let half = axes.vector(Vec2::splat(0.4 * (chance / most).sqrt()));
            gizmos.line(cell - half, cell + half, FUCHSIA_400.with_alpha(0.6));
        }
    }
}

fn zones(zones: Query<(&Zone, &GlobalTransform)>, axes: Res<Axes>, mut gizmos: Gizmos) {
    for (zone, placed) in &zones {
        ring(
            &mut gizmos,
            &axes,
            placed.translation(),
            zone.radius,
            SLATE_400,
        );
    }
}

fn paths(npcs: Query<(&Pose, &Route)>, axes: Res<Axes>, mut gizmos: Gizmos) {
    for (pose, route) in &npcs {
        gizmos.linestrip(
            pose.position(&axes).into_iter().chain(route.corners(&axes)),
            SLATE_400,
        );
    }
}

#[cfg(feature = "navmesh")]
fn navmesh(layout: Res<Layout>, mut gizmos: Gizmos) {
    for outline in layout.navmesh_outlines(Figure::default().radius) {
        gizmos.linestrip(
            outline.iter().chain(outline.first()).copied(),
            SLATE_400.with_alpha(0.3),
        );
    }
}
