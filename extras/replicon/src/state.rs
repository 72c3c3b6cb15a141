//! What a client may know of one entity: reading it on the server, finding what changed, and writing it on the client.

use bevy::ecs::{component::Mutable, query::QueryData};
use bevy::prelude::*;
use bevy_ai_director::{
    brain::{Dodging, Shield, Stance},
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
    Dodging(Option<Dodging>),
    Shield(Option<Shield>),
    Stance(Option<ShownStance>),
    Alert(Option<AlertLevel>),
    Awareness(Option<Meters>),
}

impl Part {
    /// A bit for each component whose every value must be shown. Meters are continuous, so the latest will do.
    pub fn discrete_bit(&self) -> u8 {
        match self {
            Self::Attacking(_) => 1 << 0,
            Self::Dodging(_) => 1 << 1,
            Self::Shield(_) => 1 << 2,
            Self::Stance(_) => 1 << 3,
            Self::Alert(_) => 1 << 4,
            Self::Awareness(_) => 0,
        }
    }
}

/// The shown components of one entity. `None` means that it lacks that one.
#[derive(Default)]
pub(crate) struct ShownState {
    attacking: Option<Attacking>,
    dodging: Option<Dodging>,
    shield: Option<Shield>,
    stance: Option<ShownStance>,
    alert: Option<AlertLevel>,
    awareness: Option<Meters>,
}

impl ShownState {
    /// Reads the server's components, with only the meters of the targets in `players`.
    pub fn read(sources: &SourcesItem, players: &[StableId]) -> Self {
        let meters = |awareness: &Awareness| {
            let meters = awareness.iter().filter(|it| players.contains(&it.target()));
            meters.map(ShownMeter::of).collect()
        };
        let notes = sources.stance.map(Stance::notes);
        Self {
            attacking: sources.attacking.copied(),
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
            (self.dodging != old.dodging).then_some(Part::Dodging(self.dodging)),
            (self.shield != old.shield).then_some(Part::Shield(self.shield)),
            (self.stance != old.stance).then_some(Part::Stance(self.stance)),
            (self.alert != old.alert).then_some(Part::Alert(self.alert)),
            (self.awareness != old.awareness).then(|| Part::Awareness(self.awareness.clone())),
        ];
        parts.into_iter().flatten()
    }

    pub fn set(&mut self, part: Part) {
        match part {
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
        write_if_neq(world, entity, self.dodging);
        write_if_neq(world, entity, self.shield);
        write_if_neq(world, entity, stance);
        write_if_neq(world, entity, self.alert);
        write_if_neq(world, entity, awareness);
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
