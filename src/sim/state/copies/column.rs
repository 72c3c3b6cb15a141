//! Copies one mutable component of every entity, a table at a time.

use bevy::ecs::{
    change_detection::Tick, component::ComponentId, entity::EntityHashMap,
    entity_disabling::Disabled,
};
use bevy::prelude::*;

use super::copier::Copier;
use super::part::{Part, Respawned, Scope, Slot, Span, refill};

/// The copy of a column, in the order of its query.
struct Rows<T> {
    entities: Vec<Entity>,
    values: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        let (entities, values) = default();
        Self { entities, values }
    }
}

/// Naming `Disabled` lets disabled entities in.
type Holders<C> = QueryState<(Entity, &'static mut C, Has<Disabled>)>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    State,
    Tracked,
    Borrowed,
}

pub(crate) struct Column<K: Copier> {
    kind: Kind,
    holders: Option<Holders<K::Live>>,
    /// The latest copy of a tracked column, and when it was taken.
    latest: Option<(Slot, Tick)>,
}

impl<K: Copier> Column<K> {
    fn new(kind: Kind) -> Self {
        let (holders, latest) = default();
        Self {
            kind,
            holders,
            latest,
        }
    }

    /// For plain data that the AI writes. It is copied every time, because some passes bypass change detection.
    pub fn of_state() -> Self {
        Self::new(Kind::State)
    }

    /// For what the game writes, and for state that owns memory. It is copied only when change detection reports an edit.
    pub fn tracked() -> Self {
        Self::new(Kind::Tracked)
    }

    /// For a tracked column with [`Scope::Borrowed`].
    pub fn borrowed() -> Self {
        Self::new(Kind::Borrowed)
    }

    /// The latest copy, if the column still equals it.
    fn unchanged(&mut self, world: &mut World, now: Tick) -> Option<Slot> {
        let (slot, after) = self.latest.clone()?;
        let mut rest = &slot.downcast_ref::<Rows<K::Kept>>()?.entities[..];
        for (entities, values, _) in self.holders.as_mut()?.contiguous_iter_mut(world).ok()? {
            rest = rest.strip_prefix(entities)?;
            if (Span { after, now }).contains_any(values.changed_ticks_slice()) {
                return None;
            }
        }
        rest.is_empty().then_some(slot)
    }

    /// Writes the rows that are where they were in their tables, and returns the numbers of the others.
    fn write_in_place(
        &mut self,
        world: &mut World,
        rows: &Rows<K::Kept>,
        changes: Span,
        respawned: &mut Respawned,
    ) -> Vec<usize> {
        let (mut first, mut moved, is_state) = (0, Vec::new(), self.kind == Kind::State);
        let tables = self.holders.as_mut();
        let tables = tables.and_then(|holders| holders.contiguous_iter_mut(world).ok());
        for (entities, mut values, _) in tables.into_iter().flatten() {
            let span = first..rows.entities.len().min(first + entities.len());
            let (saved, kept) = (&rows.entities[span.clone()], &rows.values[span.clone()]);
            first = span.end;
            let has_changed = changes.contains_any(values.changed_ticks_slice());
            if saved == entities && respawned.is_empty() && (is_state || !has_changed) {
                if is_state {
                    let live = values.bypass_change_detection().iter_mut();
                    live.zip(kept).for_each(|(to, from)| *to = K::revive(from));
                }
                if has_changed {
                    mark_again(values.changed_ticks_slice_mut(), changes);
                }
                continue;
            }
            for (row, number) in span.enumerate() {
                if saved[row] != entities[row] {
                    moved.push(number);
                    continue;
                }
                let has_changed = changes.contains(values.changed_ticks_slice()[row]);
                let live = &mut values.bypass_change_detection()[row];
                if put::<K>(live, &kept[row], is_state || has_changed, respawned) || has_changed {
                    values.changed_ticks_slice_mut()[row] = changes.now;
                }
            }
        }
        moved.extend(first..rows.entities.len());
        moved
    }
}

fn mark_again(ticks: &mut [Tick], changes: Span) {
    for tick in ticks {
        if changes.contains(*tick) {
            *tick = changes.now;
        }
    }
}

/// Overwrites one value if it may differ, and returns whether it named a respawned entity.
#[inline]
fn put<K: Copier>(
    live: &mut K::Live,
    kept: &K::Kept,
    may_differ: bool,
    respawned: &mut Respawned,
) -> bool {
    if may_differ {
        *live = K::revive(kept);
    }
    respawned.apply(|respawned| Component::map_entities(live, respawned))
}

impl<K: Copier> Part for Column<K> {
    fn scope(&self, world: &mut World) -> Scope {
        let id = world.register_component::<K::Live>();
        match self.kind {
            Kind::Borrowed => Scope::Borrowed(id),
            Kind::State | Kind::Tracked => Scope::Own(id),
        }
    }

    fn prepare(&mut self, world: &mut World, own: &[ComponentId]) {
        let mut holders = QueryBuilder::new(world);
        if self.kind == Kind::Borrowed {
            holders.or(|any| own.iter().for_each(|&id| _ = any.with_id(id)));
        }
        (self.holders, self.latest) = (Some(holders.build()), None);
    }

    fn take(&mut self, world: &mut World, slot: &mut Option<Slot>, now: Tick) {
        if let Some(unchanged) = self.unchanged(world, now) {
            *slot = Some(unchanged);
            return;
        }
        let Some(holders) = &mut self.holders else {
            return;
        };
        let latest = self.latest.take().filter(|_| K::SHARES_ROWS);
        refill(slot, |rows: &mut Rows<K::Kept>| {
            rows.entities.clear();
            rows.values.clear();
            if K::SHARES_ROWS
                && let Some((earlier, after)) = &latest
                && let Some(earlier) = earlier.downcast_ref::<Rows<K::Kept>>()
                && let Ok(tables) = holders.contiguous_iter_mut(world)
            {
                let changes = Span { after: *after, now };
                for (entities, values, _) in tables {
                    let ticks = values.changed_ticks_slice();
                    for ((&entity, live), &tick) in entities.iter().zip(&*values).zip(ticks) {
                        let row = rows.entities.len();
                        let is_same =
                            earlier.entities.get(row) == Some(&entity) && !changes.contains(tick);
                        rows.entities.push(entity);
                        match is_same.then(|| K::share(&earlier.values[row])).flatten() {
                            Some(shared) => rows.values.push(shared),
                            None => K::keep(std::slice::from_ref(live), &mut rows.values),
                        }
                    }
                }
                return;
            }
            let mut keep = |entities: &[Entity], values: &[K::Live]| {
                rows.entities.extend_from_slice(entities);
                K::keep(values, &mut rows.values);
            };
            if let Ok(tables) = holders.contiguous_iter(world) {
                return tables.for_each(|(entities, values, _)| keep(entities, values));
            }
            // A sparse set has no slices.
            for (entity, value, _) in holders.iter(world) {
                keep(&[entity], std::slice::from_ref(value));
            }
        });
        if self.kind != Kind::State {
            self.latest = slot.clone().map(|slot| (slot, now));
        }
    }

    fn insert(
        &mut self,
        world: &mut World,
        slot: &Slot,
        lacking: &EntityHashMap<Entity>,
        respawned: &mut Respawned,
    ) -> bool {
        let rows = slot.downcast_ref::<Rows<K::Kept>>();
        let Some(rows) = rows.filter(|_| !lacking.is_empty()) else {
            return false;
        };
        for (old, kept) in rows.entities.iter().zip(&rows.values) {
            if let Some(Ok(mut entity)) = lacking.get(old).map(|&new| world.get_entity_mut(new)) {
                let mut live = K::revive(kept);
                Component::map_entities(&mut live, respawned);
                entity.insert(live);
            }
        }
        true
    }

    fn write(&mut self, world: &mut World, slot: &Slot, changes: Span, respawned: &mut Respawned) {
        let Some(rows) = slot.downcast_ref::<Rows<K::Kept>>() else {
            return;
        };
        for row in self.write_in_place(world, rows, changes, respawned) {
            if let Some(mut live) = world.get_mut::<K::Live>(respawned.get(rows.entities[row])) {
                let has_changed = changes.contains(live.last_changed());
                let may_differ = self.kind == Kind::State || has_changed;
                let value = live.bypass_change_detection();
                if put::<K>(value, &rows.values[row], may_differ, respawned) || has_changed {
                    live.set_changed();
                }
            }
        }
    }
}
