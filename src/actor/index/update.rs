//! Keeps the `ActorIndex` up with the world. What has not changed is not read again.

use bevy::ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam};
use bevy::prelude::*;

use super::{ActorIndex, ActorKind, Group, IndexRow, IndexedActor};
use crate::actor::{
    Actor, CompanionOf, Condition, Disguise, Exposure, Faction, Figure, HidingIn, Npc, Pose,
    Protagonist, SightPoints, ThinkRate, Threat,
};
use crate::settings::Edits;
use crate::sim::{Clock, StableId};
use crate::space::Tags;

/// How much wider than the usual body a cell of the grid is, in metres: the default personal space.
const CELL_MARGIN: f32 = 0.35;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct ActorData {
    entity: Entity,
    row: &'static IndexRow,
    rate: Option<&'static mut ThinkRate>,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    exposure: &'static Exposure,
    faction: &'static Faction,
    condition: &'static Condition,
    tags: &'static Tags,
    is_protagonist: Has<Protagonist>,
    is_npc: Has<Npc>,
    has_sight_points: Has<SightPoints>,
    threat: Option<&'static Threat>,
    is_disguised: Has<Disguise>,
    is_hiding: Has<HidingIn>,
    is_companion: Has<CompanionOf>,
}

impl ActorDataItem<'_, '_> {
    #[inline]
    fn entry(&self) -> Option<IndexedActor> {
        Some(IndexedActor {
            at: self
                .pose
                .at
                .filter(|_| *self.condition != Condition::Absent)?,
            id: *self.id,
            entity: self.entity,
            velocity: self.pose.velocity,
            radius: self.figure.radius,
            seen_height: self.figure.seen_height,
            exposure: match self.is_hiding {
                true => Exposure {
                    visibility: 0.0,
                    loudness: 0.0,
                },
                false => *self.exposure,
            },
            faction: *self.faction,
            condition: *self.condition,
            kind: match (self.is_protagonist, self.is_npc) {
                (true, _) => ActorKind::Protagonist,
                (_, true) => ActorKind::Npc,
                _ => ActorKind::Bystander,
            },
            has_tags: *self.tags != Tags::default(),
            has_sight_points: self.has_sight_points,
            may_pass: self.is_disguised || self.is_hiding || self.is_companion,
            is_hiding: self.is_hiding,
            is_civilian: self.is_npc && self.threat.is_some_and(|threat| threat.is_civilian),
        })
    }
}

type EditsOfOthers<'w, 's, C> = Edits<'w, 's, C, (With<Actor>, Without<Protagonist>)>;

/// Changes to anything in an entry but its pose. Protagonists are read on every tick.
#[derive(SystemParam)]
pub(crate) struct ActorEdits<'w, 's> {
    ids: EditsOfOthers<'w, 's, StableId>,
    figures: EditsOfOthers<'w, 's, Figure>,
    exposures: EditsOfOthers<'w, 's, Exposure>,
    factions: EditsOfOthers<'w, 's, Faction>,
    conditions: EditsOfOthers<'w, 's, Condition>,
    tags: EditsOfOthers<'w, 's, Tags>,
    threats: EditsOfOthers<'w, 's, Threat>,
}

impl ActorEdits<'_, '_> {
    fn any(&self) -> bool {
        self.ids.any()
            || self.figures.any()
            || self.exposures.any()
            || self.factions.any()
            || self.conditions.any()
            || self.tags.any()
            || self.threats.any()
    }
}

/// The components whose presence decides what an entry says.
type Classifiers = (
    Actor,
    Protagonist,
    Npc,
    SightPoints,
    Disabled,
    Disguise,
    HidingIn,
    CompanionOf,
);

pub(crate) fn mark_stale<E: EntityEvent>(_: On<E, Classifiers>, index: Option<ResMut<ActorIndex>>) {
    index
        .into_iter()
        .for_each(|mut index| index.is_stale = true);
}

/// Has the next tick read every actor again.
pub(crate) fn invalidate(world: &mut World) {
    world.resource_mut::<ActorIndex>().is_stale = true;
}

type Actors<'w, 's> = Query<'w, 's, ActorData, With<Actor>>;
type Poses<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        &'static IndexRow,
        Ref<'static, Pose>,
        &'static Condition,
    ),
    With<Actor>,
>;

/// Updates the index, and gives the clock the actor count, which it uses to stagger work.
pub(crate) fn update(
    In(has_moved): In<bool>,
    mut actors: ParamSet<(Actors, Query<&mut IndexRow>, Poses)>,
    players: Query<Entity, With<Protagonist>>,
    edits: ActorEdits,
    (index, mut clock): (ResMut<ActorIndex>, ResMut<Clock>),
    mut last_count: Local<usize>,
) {
    let (index, count) = (index.into_inner(), actors.p0().iter().len());
    let is_current = !std::mem::take(&mut index.is_stale)
        & (std::mem::replace(&mut *last_count, count) == count)
        && !edits.any()
        && index.read_protagonists(&mut actors.p0(), players.iter())
        && (!has_moved || index.read_poses(&actors.p2()));
    if !is_current {
        index.read_everything(&mut actors.p0());
        index.number_rows(&mut actors.p1());
        index.classify();
        let cell = index.usual_radius * 2.0 + CELL_MARGIN;
        index.grid.rebuild(cell, &index.points);
    }
    index
        .grid
        .set_unsorted(index.protagonists.iter().map(IndexedActor::point));
    for group in index.groups.iter_mut().chain([&mut index.stunned]) {
        group.index.take();
    }
    clock.set_stagger_block(index.entries.len());
}

impl ActorIndex {
    /// Returns `false` if one has come, gone or changed its group.
    fn read_protagonists(
        &mut self,
        actors: &mut Actors,
        players: impl Iterator<Item = Entity>,
    ) -> bool {
        self.protagonists.clear();
        for player in players {
            let Ok(mut player) = actors.get_mut(player) else {
                continue;
            };
            player.wake_if_its_condition_changed();
            let class = |actor: &IndexedActor| (actor.id, actor.faction, actor.condition);
            let (old, new) = (self.at_row(player.entity, *player.row), player.entry());
            if old.map(class) != new.as_ref().map(class) {
                return false;
            }
            if let Some(new) = new {
                self.entries[player.row.0 as usize] = new;
                self.protagonists.push(new);
            }
        }
        self.protagonists.sort_unstable_by_key(|player| player.id);
        true
    }

    /// Returns `false` if an actor has gained or lost its position.
    fn read_poses(&mut self, actors: &Poses) -> bool {
        let (entries, points) = (&mut self.entries[..], &mut self.points[..]);
        let (mut is_whole, mut moved, few) = (true, Vec::new(), entries.len() / 8);
        for (entity, row, pose, condition) in actors {
            if !pose.is_changed() {
                continue;
            }
            let entry = entries.get_mut(row.0 as usize);
            match (entry.filter(|entry| entry.entity == entity), pose.at) {
                (Some(entry), Some(at)) => {
                    (entry.at, entry.velocity) = (at, pose.velocity);
                    let point = &mut points[row.0 as usize];
                    if !point.x.is_nan() {
                        *point = Vec4::new(at.ground.x, at.ground.y, at.height, entry.radius);
                        if moved.len() < few {
                            moved.push(row.0);
                        }
                    }
                }
                (None, None) => {}
                (None, Some(_)) => is_whole &= *condition == Condition::Absent,
                (Some(_), None) => is_whole = false,
            }
        }
        match moved.len() < few {
            _ if !is_whole => {}
            true => self.grid.update(points, &moved),
            false => self.grid.rebuild(self.grid.cell(), points),
        }
        is_whole
    }

    /// Rewrites each entry in its place, so that a few arrivals and departures need no sort of them all.
    fn read_everything(&mut self, actors: &mut Actors) {
        let (mut is_kept, mut added) = (vec![false; self.entries.len()], Vec::new());
        actors.iter_mut().for_each(|mut actor| {
            actor.wake_if_its_condition_changed();
            let Some(new) = actor.entry() else {
                return;
            };
            let row = actor.row.0 as usize;
            match self.entries.get_mut(row) {
                Some(old) if (old.entity, old.id) == (new.entity, new.id) => {
                    (*old, is_kept[row]) = (new, true);
                }
                _ => added.push(new),
            }
        });
        let mut is_kept = is_kept.into_iter();
        self.entries.retain(|_| is_kept.next() == Some(true));
        self.entries.append(&mut added);
        // Only the stable sort exploits presorted runs.
        if !self.entries.is_sorted_by_key(|entry| entry.id) {
            self.entries.sort_by_key(|entry| entry.id);
        }
    }

    fn number_rows(&mut self, rows: &mut Query<&mut IndexRow>) {
        self.entities
            .resize(self.entries.len(), Entity::PLACEHOLDER);
        for ((row, entry), entity) in (0..).zip(&self.entries).zip(&mut self.entities) {
            *entity = entry.entity;
            if let Ok(mut own) = rows.get_mut(entry.entity) {
                own.0 = row;
            }
        }
    }

    /// Sorts the entries into groups, and sizes the grid's cells.
    fn classify(&mut self) {
        self.groups.iter_mut().for_each(|group| group.rows.clear());
        (self.npcs, self.stunned, self.bystanders, self.civilians) = default();
        self.protagonists.clear();
        self.points.clear();
        let mut radii = Vec::with_capacity(self.entries.len());
        for (row, actor) in (0..).zip(&self.entries) {
            let is_in_grid = actor.condition.is_standing() && actor.kind != ActorKind::Protagonist;
            self.points
                .push(if is_in_grid { actor.point() } else { Vec4::NAN });
            radii.extend(is_in_grid.then_some(actor.radius.to_bits()));
            match actor.kind {
                ActorKind::Protagonist => self.protagonists.push(*actor),
                ActorKind::Npc => self.npcs += 1,
                ActorKind::Bystander => self.bystanders.push(row),
            }
            if is_in_grid && actor.is_civilian {
                self.civilians.push(row);
            }
            if actor.condition == Condition::Stunned {
                self.stunned.rows.push(row);
            }
            if let key @ Some(_) = actor.group() {
                let found = self.groups.binary_search_by_key(&key, |group| group.key);
                let place = found.unwrap_or_else(|place| {
                    self.groups.insert(place, Group { key, ..default() });
                    place
                });
                self.groups[place].rows.push(row);
            }
        }
        self.groups.retain(|group| !group.rows.is_empty());
        let usual = (!radii.is_empty()).then(|| {
            let rank = radii.len() * 7 / 8;
            f32::from_bits(*radii.select_nth_unstable(rank).1)
        });
        self.usual_radius = usual.unwrap_or_default();
        self.largest_radius = f32::from_bits(radii.into_iter().max().unwrap_or_default());
        let large = (0..)
            .zip(&self.points)
            .filter(|(_, point)| point.w > self.usual_radius);
        self.large = large.map(|(row, _)| row).collect();
    }
}

impl ActorDataItem<'_, '_> {
    #[inline]
    fn wake_if_its_condition_changed(&mut self) {
        if let Some(rate) = self
            .rate
            .as_mut()
            .filter(|rate| !rate.suits(*self.condition))
        {
            **rate = ThinkRate::EveryTick;
        }
    }
}
