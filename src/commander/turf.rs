//! Turf: a squad's area, and the tactical places in it, marked or derived by terrain analysis.

use std::{
    collections::BTreeMap,
    mem::discriminant,
    sync::{Arc, OnceLock},
};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::actor::Stop;
use crate::brain::{SlotClaims, SmartObject};
use crate::settings::settings;
use crate::sim::{Axes, Hierarchy, StableId, time_slicing::StepCounter};
use crate::space::{Layout, Place, PlaceKind, Tags, TerrainGrid, Zone};

/// How far terrain analysis extends beyond the turf, in metres, to tell exits from dead ends.
const MARGIN: f32 = 8.0;

type Middle = Option<Vec3>;

settings! {
    /// The ground that a squad looks after. The game sets it.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Turf {
        /// Its middle. With `None` that is the middle of where the squad's first members stood.
        middle: Middle = None;
        /// Its radius, in metres.
        radius: f32 = 10.0, [1, 90, "m"];
        /// How many members keep no place, and go wherever is worth most and was looked at longest ago. After an
        /// incident they pair up, and watch the way that the intruder came.
        free_patrols: u32 = 0, [0, 1000];
        /// Seconds between two radio checks, which find out that a member is missing. At 0 there are none.
        radio_check: f32 = 0.0, [0, 36_000, "s"];
    }
}

impl Turf {
    /// The ground within so many metres of a position.
    pub fn new(middle: Vec3, metres: f32) -> Self {
        let (middle, radius) = (Some(middle), metres);
        Self {
            middle,
            radius,
            ..default()
        }
    }

    /// Sets how many members patrol freely.
    pub fn with_free_patrols(self, free_patrols: u32) -> Self {
        Self {
            free_patrols,
            ..self
        }
    }

    /// Asks for a radio check every so many seconds.
    pub fn with_radio_check(self, radio_check: f32) -> Self {
        Self {
            radio_check,
            ..self
        }
    }
}

/// A [`Place`], as a Commander knows it.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlaceView {
    /// The id of the designer's entity, or `None` for a place derived from the level.
    pub id: Option<StableId>,
    /// What it is for.
    pub kind: PlaceKind,
    /// Where it is.
    pub position: Vec3,
    /// The way that it faces, as a unit vector.
    pub facing: Vec3,
    /// Seconds that a patrol waits there, if the designer said.
    pub wait: Option<f32>,
    /// The game's tags.
    pub tags: Tags,
}

/// A [`SmartObject`], as a Commander knows it. Whether it works is not known.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ObjectView {
    /// The target for an Interact order.
    pub id: StableId,
    /// What it is for.
    pub activity: String,
    /// Where its first slot is.
    pub position: Vec3,
    /// How many of its slots nobody holds.
    pub free_slots: usize,
    /// How far its attack reaches, or else how far it is heard as an alarm, in metres.
    pub range: f32,
    /// When it was last raised, if it is an alarm, or last given a thought, if it is a hiding place.
    pub last_used: Option<crate::sim::Tick>,
    /// The game's tags.
    pub tags: Tags,
}

/// What a Commander knows of its ground. Cloning it is cheap.
///
/// Posts, patrol stops, cover, choke points and exits come from the designer's markers. Any kind with
/// no marker in the turf is derived from the level on first use.
#[derive(Clone, Debug)]
pub struct TurfMap(Arc<TurfData>);

#[derive(Debug)]
struct TurfData {
    middle: Vec3,
    radius: f32,
    marked: Vec<PlaceView>,
    layout: Layout,
    all: OnceLock<Vec<PlaceView>>,
    doorways: OnceLock<Vec<Vec3>>,
    /// No budget reads this, because what is added depends on whether the results were cached.
    steps: StepCounter,
}

impl TurfMap {
    /// Its middle.
    pub fn middle(&self) -> Vec3 {
        self.0.middle
    }

    /// Its radius, in metres.
    pub fn radius(&self) -> f32 {
        self.0.radius
    }

    /// Every place in it. Derived posts come best first.
    pub fn places(&self) -> &[PlaceView] {
        self.0.all.get_or_init(|| self.0.derive())
    }

    /// The places of one kind.
    pub fn of_kind(&self, kind: PlaceKind) -> impl Iterator<Item = &PlaceView> {
        self.places().iter().filter(move |place| place.kind == kind)
    }

    /// About how many steps it takes to find the doorways. A budget counts this, whether or not they are cached.
    pub(super) fn steps_for_doorways(&self) -> usize {
        let reach = self.0.radius + MARGIN;
        let layers = if self.0.layout.has_floors() { 2 } else { 1 };
        (reach * reach * 6.0) as usize * layers
    }

    /// The same estimate for deriving the places.
    pub(super) fn steps_for_places(&self) -> usize {
        let samples = self.0.radius / self.0.lookout_spacing() as f32;
        let rays = (samples * samples * 40.0) as usize;
        self.steps_for_doorways() + rays * self.0.layout.steps_per_ray()
    }

    pub(super) fn has_marked_routes(&self) -> bool {
        let mut places = self.0.marked.iter();
        places.any(|place| matches!(place.kind, PlaceKind::PatrolStop { .. }))
    }

    /// The stops of each patrol route, in order, with the wait and the facing at each.
    pub fn stops(&self) -> Vec<Vec<Stop>> {
        let mut routes: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        for place in self.places() {
            if let PlaceKind::PatrolStop { route, stop } = place.kind {
                let mut own = Stop::at(place.position);
                own.pause.wait = place.wait;
                own.pause.facing = place.wait.and(Dir3::new(place.facing).ok());
                routes.entry(route).or_default().push((stop, own));
            }
        }
        let in_order = |mut stops: Vec<(u32, Stop)>| {
            stops.sort_by_key(|(stop, _)| *stop);
            stops.into_iter().map(|(_, at)| at).collect()
        };
        routes.into_values().map(in_order).collect()
    }

    /// The designer's choke points if there are any, or else the gaps in walls in and around the turf.
    pub(super) fn doorways(&self) -> &[Vec3] {
        self.0.doorways.get_or_init(|| {
            let marked = self.marked(PlaceKind::ChokePoint);
            let marked = Vec::from_iter(marked.map(|place| place.position));
            if !marked.is_empty() {
                return marked;
            }
            let (grid, start) = self.0.grid();
            let around = grid.flood(start, self.0.radius + MARGIN, |_| 1.0);
            let cells = grid.doorways(&around).into_iter();
            cells.map(|cell| grid.position(cell)).collect()
        })
    }

    /// The places that the designer marked, which need no deriving.
    pub(super) fn marked(&self, kind: PlaceKind) -> impl Iterator<Item = &PlaceView> {
        self.0.marked.iter().filter(move |place| place.kind == kind)
    }
}

impl Serialize for TurfMap {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut fields = output.serialize_struct("TurfMap", 3)?;
        fields.serialize_field("middle", &self.middle())?;
        fields.serialize_field("radius", &self.radius())?;
        fields.serialize_field("places", self.places())?;
        fields.end()
    }
}

impl TurfData {
    /// Metres between the places whose view is measured. Rays among triangles are too slow for as many.
    fn lookout_spacing(&self) -> i32 {
        if self.layout.has_mesh() { 3 } else { 2 }
    }

    /// A grid over the turf, and its free cell that is nearest to the middle.
    fn grid(&self) -> (TerrainGrid<'_>, Option<usize>) {
        let axes = self.layout.axes;
        let grid = TerrainGrid::new(
            &self.layout,
            &[self.middle],
            self.radius + MARGIN,
            &self.steps,
        );
        let start = grid.cell_at(self.middle).or_else(|| {
            let free = (0..grid.len()).filter(|&cell| grid.is_free(cell));
            free.min_by_key(|&cell| axes.distance(grid.position(cell), self.middle).to_bits())
        });
        (grid, start)
    }

    fn derive(&self) -> Vec<PlaceView> {
        let (axes, (grid, start)) = (self.layout.axes, self.grid());
        let [inside, wider] =
            [0.0, MARGIN].map(|more| grid.flood(start, self.radius + more, |_| 1.0));
        let outward = |cell| grid.ground(cell) - axes.ground(self.middle);

        let spacing = self.lookout_spacing();
        let sampled = inside
            .iter()
            .filter(|(cell, _)| grid.coordinates(*cell) % spacing == IVec2::ZERO);
        let mut views: Vec<_> = sampled
            .map(|(cell, _)| (cell, grid.outlook(grid.point(cell)).0))
            .collect();
        views.sort_by(|&(a, a_openness), &(b, b_openness)| {
            let nearer = outward(a).length().total_cmp(&outward(b).length());
            b_openness.total_cmp(&a_openness).then(nearer)
        });
        let posts = grid.thinned(views.into_iter().map(|(cell, _)| cell), self.radius * 0.7);
        let mut round = posts.clone();
        round.sort_by(|&a, &b| outward(a).to_angle().total_cmp(&outward(b).to_angle()));

        let stops = (0..)
            .zip(round)
            .map(|(stop, cell)| (PlaceKind::PatrolStop { route: 0, stop }, cell));
        let found = [
            (PlaceKind::Post, posts),
            (PlaceKind::Cover, grid.cover(&inside)),
            (PlaceKind::ChokePoint, grid.choke_points(&inside)),
            (PlaceKind::Exit, grid.exits(&wider, self.radius)),
        ];
        let found = found
            .into_iter()
            .flat_map(|(kind, cells)| cells.into_iter().map(move |cell| (kind, cell)));
        let mut places = self.marked.clone();
        for (kind, cell) in found.chain(stops) {
            let is_same_kind = |place: &PlaceView| discriminant(&place.kind) == discriminant(&kind);
            if self.marked.iter().any(is_same_kind) {
                continue;
            }
            let (_, mut facing) = grid.outlook(grid.point(cell));
            if kind == PlaceKind::Exit {
                facing = outward(cell).normalize_or(facing);
            }
            places.push(PlaceView {
                id: None,
                kind,
                position: grid.position(cell),
                facing: axes.lift(facing),
                wait: None,
                tags: default(),
            });
        }
        places
    }
}

/// A Commander's cached map, valid until the level, the turf or its places change.
#[derive(Component, Default)]
pub(crate) struct TurfMapCache(pub Option<TurfMap>);

impl TurfMapCache {
    pub fn map(
        &mut self,
        middle: Vec3,
        radius: f32,
        marked: &[PlaceView],
        layout: &Layout,
    ) -> TurfMap {
        let own = marked
            .iter()
            .filter(|place| layout.axes.distance(place.position, middle) <= radius);
        // Derived places depend on geometry beyond the turf, and on sight lines from there, so check a wider area.
        let around =
            Rect::from_center_half_size(layout.axes.ground(middle), Vec2::splat(radius + 32.0));
        let current = self.0.take().filter(|TurfMap(old)| {
            (old.middle, old.radius) == (middle, radius)
                && old.layout.is_the_same_in(layout, around)
                && old.marked.iter().eq(own.clone())
        });
        let map = current.unwrap_or_else(|| {
            TurfMap(Arc::new(TurfData {
                middle,
                radius,
                marked: own.cloned().collect(),
                layout: layout.with_doors_open(),
                all: default(),
                doorways: default(),
                steps: default(),
            }))
        });
        self.0.insert(map).clone()
    }
}

/// Moves a derived turf along with the moving platform that it is on.
pub(crate) fn follow_platforms(mut commanders: Query<&mut super::Commander>, layout: Res<Layout>) {
    for platform in layout.platforms.iter() {
        for mut commander in &mut commanders {
            let middle = commander.middle.map(|at| layout.axes.point(at));
            if let Some(now) = middle.and_then(|at| platform.carried(at)) {
                commander.middle = Some(layout.axes.position(now));
            }
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Places<'w, 's> {
    places: Query<'w, 's, (Entity, &'static StableId, &'static Place, &'static Tags)>,
    objects: Query<
        'w,
        's,
        (
            Entity,
            &'static StableId,
            &'static SmartObject,
            &'static Tags,
        ),
    >,
    zones: Query<'w, 's, (Entity, &'static StableId, &'static Zone)>,
    claims: Res<'w, SlotClaims>,
    transforms: Hierarchy<'w, 's>,
}

impl Places<'_, '_> {
    /// Every smart object, in the order of their ids.
    pub fn objects(&self, axes: &Axes) -> Vec<ObjectView> {
        let held = self.claims.counts();
        let views = self
            .objects
            .iter()
            .filter_map(|(entity, &id, object, tags)| {
                let placed = self.transforms.placement(entity)?;
                let at = axes.point(placed.transform_point(*object.slots.first()?));
                at.is_usable().then(|| ObjectView {
                    id,
                    activity: object.activity.clone(),
                    position: axes.position(at),
                    free_slots: object
                        .slots
                        .len()
                        .saturating_sub(held.get(&id).copied().unwrap_or(0)),
                    range: object
                        .attack
                        .as_ref()
                        .map_or(object.range, |attack| attack.range),
                    last_used: self.claims.last_used.get(&id).copied(),
                    tags: tags.clone(),
                })
            });
        let mut views = Vec::from_iter(views);
        views.sort_unstable_by_key(|object| object.id);
        views
    }

    /// Every zone and its middle, in the order of their ids.
    pub fn zones(&self, axes: &Axes) -> Vec<(Vec3, Zone)> {
        let all = self.zones.iter().sort::<&StableId>();
        let middle = |entity| {
            Some(axes.position(axes.point(self.transforms.placement(entity)?.translation())))
        };
        all.filter_map(|(entity, _, &zone)| Some((middle(entity)?, zone)))
            .collect()
    }

    /// Every place that the designer marked, in the order of their ids.
    pub fn all(&self, axes: &Axes) -> Vec<PlaceView> {
        let views = self.places.iter().filter_map(|(entity, &id, place, tags)| {
            let placed = self.transforms.placement(entity)?;
            let facing = axes.flatten(placed.rotation() * *axes.forward());
            Some(PlaceView {
                id: Some(id),
                kind: place.kind,
                position: axes.position(axes.point(placed.translation())),
                facing: axes.lift(facing.normalize_or(Vec2::X)),
                wait: place.wait.map(|wait| wait.clamp(0.0, f32::MAX).max(0.0)),
                tags: tags.clone(),
            })
        });
        let mut views: Vec<_> = views.collect();
        views.sort_unstable_by_key(|place| place.id);
        views
    }
}
