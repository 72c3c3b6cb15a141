//! What a client may know of one entity: reading it on the server, finding what changed, and writing it on the client.

use std::sync::Arc;

use bevy::ecs::{component::Mutable, query::QueryData};
use bevy::prelude::*;
use bevy_ai_director::{
    brain::{Dodging, Shield, Stance},
    npc_type::NpcTypeName,
    perception::Meter,
    prelude::*,
    sim::Tick,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::wire::{dequantise, quantise};

/// The components that a [`ShownState`] is made from.
#[derive(QueryData)]
pub(crate) struct Sources {
    attacking: Option<&'static Attacking>,
    name: Option<&'static NpcTypeName>,
    dodging: Option<&'static Dodging>,
    shield: Option<&'static Shield>,
    stance: Option<&'static Stance>,
    alert: Option<&'static AlertLevel>,
    awareness: Option<&'static Awareness>,
}

/// A detection meter without the point that the NPC aims at.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub(crate) struct ShownMeter {
    target: StableId,
    level: u8,
    in_sight: bool,
}

impl ShownMeter {
    fn of(meter: &Meter) -> Self {
        // A full meter means that the target is noticed, so rounding must not fill one.
        let highest = u8::MAX - u8::from(meter.level() < 1.0);
        Self {
            target: meter.target(),
            level: quantise(meter.level()).min(highest),
            in_sight: meter.is_in_sight(),
        }
    }

    fn meter(&self) -> Meter {
        Meter::new(self.target, dequantise(self.level), self.in_sight)
    }
}

type Meters = SmallVec<[ShownMeter; 4]>;

/// A specialist's stage, and when it began. The rest of its notes are its plans.
type ShownStance = (u32, Option<Tick>);

/// A new value of one component. `None` means that it was removed.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) enum Part {
    Attacking(Option<Attacking>),
    Name(Option<Arc<NpcTypeName>>),
    Dodging(Option<Dodging>),
    Shield(Option<Shield>),
    Stance(Option<ShownStance>),
    Alert(Option<AlertLevel>),
    Awareness(Option<Meters>),
}

/// The shown components of one entity. `None` means that it lacks that one.
#[derive(Default)]
pub(crate) struct ShownState {
    attacking: Option<Attacking>,
    name: Option<Arc<NpcTypeName>>,
    dodging: Option<Dodging>,
    shield: Option<Shield>,
    stance: Option<ShownStance>,
    alert: Option<AlertLevel>,
    awareness: Option<Meters>,
}

impl ShownState {
    /// Reads the server's components, with only the meters of the targets in `players`. An unchanged name is `old`'s.
    pub fn read(sources: &SourcesItem, players: &[StableId], old: &Self) -> Self {
        let name = |name: &NpcTypeName| {
            let same = old.name.clone().filter(|old| **old == *name);
            same.unwrap_or_else(|| Arc::new(name.clone()))
        };
        let meters = |awareness: &Awareness| {
            let meters = awareness.iter().filter(|it| players.contains(&it.target()));
            meters.map(ShownMeter::of).collect()
        };
        let notes = sources.stance.map(Stance::notes);
        Self {
            attacking: sources.attacking.copied(),
            name: sources.name.map(name),
            dodging: sources.dodging.copied(),
            shield: sources.shield.copied(),
            stance: notes.map(|notes| (notes.stage, notes.since)),
            alert: sources.alert.copied(),
            awareness: sources.awareness.map(meters),
        }
    }

    /// The parts that turn `old` into this.
    pub fn changes_from(&self, old: &Self) -> impl Iterator<Item = Part> + use<> {
        let parts = [
            (self.attacking != old.attacking).then_some(Part::Attacking(self.attacking)),
            // Next to the attack, whose index is into the type that this names.
            (self.name != old.name).then(|| Part::Name(self.name.clone())),
            (self.dodging != old.dodging).then_some(Part::Dodging(self.dodging)),
            (self.shield != old.shield).then_some(Part::Shield(self.shield)),
            (self.stance != old.stance).then_some(Part::Stance(self.stance)),
            (self.alert != old.alert).then_some(Part::Alert(self.alert)),
            (self.awareness != old.awareness).then(|| Part::Awareness(self.awareness.clone())),
        ];
        parts.into_iter().flatten()
    }

    /// A bit for the component if `part` is a value that must be shown, and 0 if a later one will do instead.
    pub fn discrete_bit(&self, part: &Part) -> u8 {
        let stage = |stance: &Option<ShownStance>| stance.map(|(stage, _)| stage);
        match part {
            Part::Attacking(_) => 1 << 0,
            Part::Dodging(_) => 1 << 1,
            Part::Shield(_) => 1 << 2,
            Part::Stance(new) if stage(new) != stage(&self.stance) => 1 << 3,
            Part::Alert(_) => 1 << 4,
            // A specialist may restart its stage on every tick.
            Part::Stance(_) | Part::Name(_) | Part::Awareness(_) => 0,
        }
    }

    pub fn set(&mut self, part: Part) {
        match part {
            Part::Name(new) => self.name = new,
            Part::Attacking(new) => self.attacking = new,
            Part::Dodging(new) => self.dodging = new,
            Part::Shield(new) => self.shield = new,
            Part::Stance(new) => self.stance = new,
            Part::Alert(new) => self.alert = new,
            Part::Awareness(new) => self.awareness = new,
        }
    }

    /// Makes a client's entity match, and touches only the components that differ.
    pub fn write(&self, world: &mut World, entity: Entity) {
        let stance = self.stance.map(|(stage, since)| Stance::new(stage, since));
        let meters = self.awareness.as_ref();
        let awareness = meters.map(|it| Awareness::from_iter(it.iter().map(ShownMeter::meter)));
        write_if_neq(world, entity, self.attacking);
        write_name(world, entity, self.name.as_deref());
        write_if_neq(world, entity, self.dodging);
        write_if_neq(world, entity, self.shield);
        write_if_neq(world, entity, stance);
        write_if_neq(world, entity, self.alert);
        write_if_neq(world, entity, awareness);
    }
}

/// A new name is inserted, so that the game's observers can change the NPC's looks.
fn write_name(world: &mut World, entity: Entity, wanted: Option<&NpcTypeName>) {
    if world.get(entity) != wanted
        && let Ok(mut entity) = world.get_entity_mut(entity)
    {
        match wanted {
            Some(name) => entity.insert(name.clone()),
            None => entity.remove::<NpcTypeName>(),
        };
    }
}

/// The entity is looked up each time, because an observer of the last insertion may have despawned it.
fn write_if_neq<C>(world: &mut World, entity: Entity, wanted: Option<C>)
where
    C: Component<Mutability = Mutable> + PartialEq,
{
    let Ok(mut entity) = world.get_entity_mut(entity) else {
        return;
    };
    match (entity.get_mut::<C>(), wanted) {
        (Some(mut present), Some(wanted)) => _ = present.set_if_neq(wanted),
        (None, Some(wanted)) => _ = entity.insert(wanted),
        (Some(_), None) => _ = entity.remove::<C>(),
        (None, None) => {}
    }
}
