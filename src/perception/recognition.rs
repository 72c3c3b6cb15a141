//! Recognition: what an NPC takes a hostile actor for, given its disguise, its deeds and where it is.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{
    Meter, PerceptionTuning,
    deeds::{Deed, Deeds},
};
use crate::actor::{AlertLevel, CompanionOf, Disguise, HidingIn, IndexedActor};
use crate::settings::Live;
use crate::sim::{Clock, Shared, StableId};
use crate::space::{AreaRules, Layout};

/// The most disguises that one NPC remembers. A new one evicts the oldest.
const MOST_KNOWN: usize = 32;

/// Seconds after it has hurt someone for which a companion is not overlooked.
const COMPANION_EXPOSED_FOR: f32 = 6.0;

/// The disguises that an NPC knows to be blown, from what it saw or was told. The crate writes it.
///
/// A [`Forget`](crate::knowledge::Forget) about an actor clears that actor's.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component)]
pub struct KnownDisguises(pub(crate) Option<Shared<Vec<KnownDisguise>>>);

/// What an NPC holds against one actor in one role.
#[derive(Reflect, Clone, Debug)]
pub(crate) struct KnownDisguise {
    pub actor: StableId,
    pub role: String,
    /// How often this NPC has challenged it.
    pub warnings: u32,
    pub is_blown: bool,
}

impl KnownDisguises {
    /// Whether it would take this actor for an enemy in this role.
    pub fn is_blown(&self, actor: StableId, role: &str) -> bool {
        let mut all = self.0.iter().flat_map(|all| all.iter());
        all.any(|known| known.is_blown && known.actor == actor && known.role == role)
    }

    pub(crate) fn entry(&mut self, actor: StableId, role: &str) -> &mut KnownDisguise {
        let all = &mut **self.0.get_or_insert_default();
        let is_it = |known: &KnownDisguise| known.actor == actor && known.role == role;
        let index = all.iter().position(is_it).unwrap_or_else(|| {
            all.drain(..(all.len() + 1).saturating_sub(MOST_KNOWN));
            all.push(KnownDisguise {
                actor,
                role: role.to_owned(),
                warnings: 0,
                is_blown: false,
            });
            all.len() - 1
        });
        &mut all[index]
    }

    pub(crate) fn forget(&mut self, actor: StableId) {
        self.0.take_if(|all| {
            all.retain(|known| known.actor != actor);
            all.is_empty()
        });
    }
}

/// A disguise, as it was seen.
#[derive(Reflect, serde::Serialize, serde::Deserialize, Clone, Debug, PartialEq)]
pub(crate) struct Guise {
    pub role: String,
    pub verdict: Verdict,
}

/// What an observer made of a disguised actor.
#[derive(Reflect, serde::Serialize, serde::Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passes,
    Trespassing,
    Exposed,
}

/// What an observer takes a hostile actor for, if it sees that actor.
#[derive(Clone, Copy)]
pub(super) enum Regard<'a> {
    /// An enemy, with the role of a disguise that does not protect it.
    Enemy(Option<&'a str>),
    /// An enemy in a disguise, caught in the act. It is noticed at once.
    Culprit(&'a str),
    Trespasser(&'a str),
    /// Someone who belongs there.
    Passes(&'a str),
    /// A companion, who is not noticed before its leader is.
    Overlooked,
    /// It is inside this object.
    Hidden(Entity),
}

impl Regard<'_> {
    /// The disguise to put in a percept, for a target that the observer is now sure of.
    pub fn guise(self) -> Option<Shared<Guise>> {
        let (role, verdict) = match self {
            Self::Enemy(Some(role)) | Self::Culprit(role) => (role, Verdict::Exposed),
            Self::Trespasser(role) => (role, Verdict::Trespassing),
            Self::Passes(role) => (role, Verdict::Passes),
            _ => return None,
        };
        let role = role.to_owned();
        Some(Guise { role, verdict }.into())
    }
}

/// What NPCs saw on this tick that they act on by themselves. Each entry begins with the observer.
#[derive(Resource, Default)]
pub(crate) struct Sightings {
    pub trespassers: Vec<(StableId, StableId)>,
    /// The objects that they saw an enemy get into.
    pub hiding_places: Vec<(StableId, Entity)>,
}

type Appearance<'a> = (Option<&'a Disguise>, Option<&'a HidingIn>, Has<CompanionOf>);

#[derive(SystemParam)]
pub(super) struct Recognition<'w, 's> {
    appearances: Query<'w, 's, Appearance<'static>>,
    known: Query<'w, 's, &'static KnownDisguises>,
    deeds: Res<'w, Deeds>,
    rules: Res<'w, AreaRules>,
    layout: Res<'w, Layout>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<PerceptionTuning>>,
}

impl Recognition<'_, '_> {
    pub fn regard(
        &self,
        (me, sees_through, alert): (&IndexedActor, f32, AlertLevel),
        target: &IndexedActor,
        meter: Option<&Meter>,
    ) -> Regard<'_> {
        let appearance = target.may_pass.then(|| self.appearances.get(target.entity));
        let Some(Ok((disguise, hiding, is_companion))) = appearance else {
            return Regard::Enemy(None);
        };
        let has_offended = |seconds| {
            let crime = (target.id, (|deed| deed.crime) as fn(&Deed) -> _);
            self.deeds.has_done(crime, seconds, &self.clock)
        };
        let has_attacked = || {
            let attack = (|deed| deed.crime.filter(|_| deed.crime == deed.fight)) as fn(&Deed) -> _;
            self.deeds
                .has_done((target.id, attack), self.tuning.crime_lasts, &self.clock)
        };
        // Whoever attacks from a hiding place shows itself.
        if let Some(hiding) = hiding.filter(|_| !has_attacked()) {
            return Regard::Hidden(hiding.0);
        }
        let is_noticed = meter.is_some_and(|meter| meter.noticed);
        if is_companion
            && self.tuning.overlooks_companions
            && alert < AlertLevel::Combat
            && !is_noticed
            && !has_offended(COMPANION_EXPOSED_FOR)
        {
            return Regard::Overlooked;
        }
        let Some(disguise) = disguise else {
            return Regard::Enemy(None);
        };
        let role = disguise.role.as_str();
        if has_offended(self.tuning.crime_lasts) {
            return Regard::Culprit(role);
        }
        let known = self.known.get(me.entity);
        if is_noticed
            || disguise.is_suspicious
            || me.at.distance(target.at) < sees_through
            || known.is_ok_and(|known| known.is_blown(target.id, role))
        {
            return Regard::Enemy(Some(role));
        }
        let broken = self
            .layout
            .rules_at(&self.rules, target.at, |rule| rule.forbids(role));
        match broken.map(|rule| rule.attack_on_sight).max() {
            None => Regard::Passes(role),
            Some(false) if alert < AlertLevel::Alert => Regard::Trespasser(role),
            Some(_) => Regard::Enemy(Some(role)),
        }
    }
}
