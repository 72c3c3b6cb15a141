//! Light and concealment: how lit a place is, and how much of a sight line gets through foliage or smoke.

pub(super) mod eyesight;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Daylight, PerceptionTuning, Senses, deeds::Deeds};
use crate::actor::{ActorIndex, Condition, Figure, IndexedActor, Pose};
use crate::settings::{Edits, Live};
use crate::sim::{Axes, Clock, Hierarchy, Point, StableId};
use crate::space::{AreaRules, Lamp, LampState, Layout, SightLines};

/// Within this many metres a lamp lights whatever is there, so one that is carried lights its bearer.
const BESIDE_THE_LAMP: f32 = 0.6;

/// A shadow ray stops this many metres short of its lamp, so that the lamp's own fitting casts no shadow.
const FITTING: f32 = 0.25;

/// The share of a beam's solid angle, at its rim, over which it fades.
const PENUMBRA: f32 = 0.3;

/// A sight line that areas have dimmed to less than this is blocked.
const LEAST_CLARITY: f32 = 0.15;

/// How far a muzzle flash reaches in metres, and the seconds for which it shows.
const FLASH_RANGE: f32 = 3.0;
const FLASH_LASTS: f32 = 1.0;

/// How lit an actor is, from 0 to 1, for a light gem. The game inserts it, and the crate writes it on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub struct Illumination(f32);

impl Illumination {
    /// The light on the point of the actor that NPCs look for.
    pub fn get(self) -> f32 {
        self.0
    }
}

/// A lamp or a torch that is shining.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug)]
struct LightSource {
    id: StableId,
    at: Point,
    /// A unit vector, with the height as `y`.
    direction: Vec3,
    /// The cosine of half the beam's width.
    cosine: f32,
    range: f32,
    brightness: f32,
}

impl LightSource {
    fn new(id: StableId, (at, direction): (Point, Vec3), lamp: &Lamp) -> Self {
        Self {
            id,
            at,
            direction,
            cosine: match lamp.cone {
                360.0.. => -1.0,
                degrees => ops::cos(degrees.to_radians() / 2.0),
            },
            range: lamp.range,
            brightness: lamp.brightness,
        }
    }

    fn light_on(&self, point: Point, layout: &Layout) -> f32 {
        let offset = Vec3::from(point) - Vec3::from(self.at);
        let falloff = 1.0 - offset.length_squared() / (self.range * self.range);
        if falloff.is_nan() || falloff <= 0.0 {
            return 0.0;
        }
        let distance = offset.length();
        let in_beam = match self.cosine {
            _ if distance < BESIDE_THE_LAMP => 1.0,
            ..=-1.0 => 1.0,
            rim => (self.direction.dot(offset) / distance - rim) / ((1.0 - rim) * PENUMBRA),
        };
        let start = Vec3::from(self.at) + offset.clamp_length_max(FITTING);
        match in_beam > 0.0 && layout.sees(point, Point::new(start.xz(), start.y)) {
            true => self.brightness * falloff * falloff * in_beam.min(1.0),
            false => 0.0,
        }
    }
}

/// This tick's lights, in the order of their ids. A load restores them, since a game may ask before the next tick.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Resource)]
pub(crate) struct LightSources {
    all: Vec<LightSource>,
    /// Whether some places may be lighter than others.
    pub is_uneven: bool,
}

/// Tells a system how lit any place is, as of the last tick.
#[derive(SystemParam)]
pub struct Lighting<'w> {
    sources: Res<'w, LightSources>,
    daylight: Res<'w, Daylight>,
    layout: Res<'w, Layout>,
    rules: Res<'w, AreaRules>,
    tuning: Res<'w, Live<PerceptionTuning>>,
}

impl Lighting<'_> {
    /// The light at a position, from 0 for dark to 1 for as good as day.
    pub fn light_at(&self, position: Vec3) -> f32 {
        self.level(self.layout.axes.point(position))
    }

    /// The share of its sight range at which an NPC can see something at a position.
    pub fn sight_at(&self, position: Vec3) -> f32 {
        self.sight(self.layout.axes.point(position))
    }

    pub(crate) fn is_uneven(&self) -> bool {
        self.sources.is_uneven
    }

    pub(crate) fn sight(&self, point: Point) -> f32 {
        self.tuning.dark_sight.lerp(1.0, self.level(point))
    }

    fn level(&self, point: Point) -> f32 {
        let shades = self.rules.iter().filter(|(_, rule)| rule.darkness > 0.0);
        let darkness = shades
            .filter(|(name, _)| self.layout.encloses(name, point))
            .fold(0.0, |most, (_, rule)| rule.darkness.max(most));
        let mut level = self.daylight.light(&self.tuning) * (1.0 - darkness);
        for source in &self.sources.all {
            if level >= 1.0 {
                break;
            }
            level += source.light_on(point, &self.layout);
        }
        level.min(1.0)
    }
}

type Bearer<'a> = (
    &'a StableId,
    &'a Senses,
    &'a Pose,
    &'a Figure,
    &'a Condition,
);

type PlacedLamp<'a> = (
    Entity,
    &'a StableId,
    &'a Lamp,
    Option<(&'a Pose, &'a Figure)>,
);

/// Where an actor holds a light, and the way that it points.
fn held(pose: &Pose, figure: &Figure) -> Option<(Point, Vec3)> {
    let ahead = Point::new(pose.facing, 0.0).into();
    Some((pose.at?.raised(figure.seen_height), ahead))
}

/// The actors whose muzzle flash shows.
fn flashing<'a>(
    deeds: &'a Deeds,
    actors: &'a ActorIndex,
    clock: &'a Clock,
) -> impl Iterator<Item = &'a IndexedActor> {
    let has_fired =
        move |&&id: &&StableId| deeds.has_done((id, |it| it.gunfire), FLASH_LASTS, clock);
    let shooters = deeds.0.keys().filter(has_fired);
    shooters.filter_map(|&id| actors.get(id))
}

pub(super) fn gather_lights(
    lamps: Query<PlacedLamp>,
    (npcs, edits, mut torch_bearers): (Query<Bearer>, Edits<Senses>, Local<Vec<Entity>>),
    all_senses: Query<(Entity, &Senses), crate::sim::EvenDisabled>,
    (transforms, axes): (Hierarchy, Res<Axes>),
    (rules, tuning): (Res<AreaRules>, Res<Live<PerceptionTuning>>),
    (deeds, actors, daylight, clock): (Res<Deeds>, Res<ActorIndex>, Res<Daylight>, Res<Clock>),
    mut sources: ResMut<LightSources>,
) {
    if edits.any() {
        let bearers = all_senses.iter().filter(|(_, senses)| senses.torch > 0.0);
        *torch_bearers = bearers.map(|(npc, _)| npc).collect();
    }
    let lit = lamps
        .iter()
        .filter(|(_, _, lamp, _)| lamp.state == LampState::On);
    let lit = lit.filter_map(|(entity, &id, lamp, actor)| {
        let placed = match actor {
            Some((pose, figure)) => held(pose, figure)?,
            None => {
                let placed = transforms.placement(entity)?.affine();
                let ahead = Vec3::from(axes.point(placed.transform_vector3(*axes.forward())));
                let mut at = axes.point(placed.translation.into());
                // In 2D a lamp is as high as the point that NPCs look for.
                if axes.plane() == crate::sim::Plane::Xy {
                    at = at.raised(Figure::default().seen_height);
                }
                (at, ahead.normalize_or_zero())
            }
        };
        (placed.0.is_usable()).then(|| LightSource::new(id, placed, lamp))
    });
    let torches = npcs.iter_many(&*torch_bearers);
    let torches = torches.filter_map(|(&id, senses, pose, figure, condition)| {
        let torch = Lamp::new(senses.torch).with_cone(tuning.torch_cone);
        let placed = held(pose, figure).filter(|_| condition.is_standing())?;
        Some(LightSource::new(id, placed, &torch))
    });
    let LightSources { all, is_uneven } = &mut *sources;
    all.clear();
    all.extend(lit.chain(torches));
    *is_uneven = !all.is_empty()
        || *daylight == Daylight::Dark
        || rules.iter().any(|(_, rule)| rule.darkness > 0.0);
    let shooters = flashing(&deeds, &actors, &clock).filter(|_| *is_uneven);
    all.extend(shooters.map(|shooter| {
        let placed = (shooter.at.raised(shooter.seen_height), Vec3::ZERO);
        LightSource::new(shooter.id, placed, &Lamp::new(FLASH_RANGE))
    }));
    all.sort_by_key(|source| source.id);
}

pub(super) fn measure_light(
    mut actors: Query<(&Pose, &Figure, &mut Illumination)>,
    lighting: Lighting,
) {
    for (pose, figure, mut illumination) in &mut actors {
        if let Some(feet) = pose.at {
            let level = lighting.level(feet.raised(figure.seen_height));
            illumination.set_if_neq(Illumination(level));
        }
    }
}

/// A condition also runs while the AI is paused, when a resource that the game removed has not been restored.
pub(super) fn is_any_area_opaque(rules: Option<Res<AreaRules>>) -> bool {
    rules.is_some_and(|rules| rules.iter().any(|(_, rule)| rule.opacity > 0.0))
}

/// Beer-Lambert attenuation of NPCs' sight lines, by the metres of each area that they pass through.
/// A muzzle flash shows through, so that nobody can shoot from a bush unanswered.
pub(super) fn dim_sight_lines(
    mut lines: ResMut<SightLines>,
    rules: Res<AreaRules>,
    layout: Res<Layout>,
    (deeds, actors, clock): (Res<Deeds>, Res<ActorIndex>, Res<Clock>),
) {
    for (name, rule) in rules.iter().filter(|(_, rule)| rule.opacity > 0.0) {
        let shooters = Vec::from_iter(flashing(&deeds, &actors, &clock).map(|it| it.entity));
        for line in (lines.0.iter_mut()).filter(|line| !shooters.contains(&line.target)) {
            let [from, to] = [line.from, line.to].map(|end| layout.axes.point(end));
            line.dim(ops::powf(
                1.0 - rule.opacity,
                layout.metres_within(name, from, to),
            ));
            if line.clarity() < LEAST_CLARITY {
                line.dim(0.0);
            }
        }
    }
}
