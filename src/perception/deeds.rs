//! When players and their companions last did violence, which decides who is a witness and when a companion fights.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{ActorIndex, ActorKind, Crime, Disguise, Fired, IndexedActor};
use crate::sim::{Clock, Inbox, StableId, Tick};

/// Seconds after which nothing asks about a deed any more. It is the limit of the settings that do.
const KEPT_FOR: f32 = 60.0;

/// The last time of each kind of deed.
#[derive(Reflect, Clone, Copy, Debug, Default)]
pub(crate) struct Deed {
    /// It attacked, or the game reported a crime.
    pub crime: Option<Tick>,
    /// It attacked, or was hurt.
    pub fight: Option<Tick>,
    /// It made the noise of gunfire.
    pub gunfire: Option<Tick>,
}

#[derive(Resource, Reflect, Clone, Default)]
#[reflect(Resource)]
pub(crate) struct Deeds(pub BTreeMap<StableId, Deed>);

impl Deeds {
    /// Whether an actor has done one kind of deed within the last `seconds`.
    pub fn has_done(
        &self,
        (actor, kind): (StableId, fn(&Deed) -> Option<Tick>),
        seconds: f32,
        clock: &Clock,
    ) -> bool {
        let last = self.0.get(&actor).and_then(kind);
        last.is_some_and(|tick| clock.since(tick) <= seconds)
    }

    /// Records a deed, if the actor is one whose deeds matter.
    pub fn record(&mut self, actor: &IndexedActor, edit: impl FnOnce(&mut Deed)) {
        if actor.may_pass || actor.kind == ActorKind::Protagonist {
            edit(self.0.entry(actor.id).or_default());
        }
    }

    pub fn record_attack(&mut self, actor: &IndexedActor, clock: &Clock) {
        let now = Some(clock.tick());
        self.record(actor, |deed| (deed.crime, deed.fight) = (now, now));
    }
}

/// The role that each player and each disguised actor had on the last tick, to tell when it changes clothes.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Resource)]
pub(crate) struct LastRoles(BTreeMap<StableId, Option<String>>);

/// Putting on a disguise is a crime to whoever sees it. The one that an actor starts in is not.
pub(super) fn record_changes_of_role(
    disguised: Query<(&StableId, &Disguise)>,
    (actors, clock): (Res<ActorIndex>, Res<Clock>),
    (mut last, mut deeds): (ResMut<LastRoles>, ResMut<Deeds>),
) {
    for (&id, Disguise { role, .. }) in &disguised {
        let before = last.0.entry(id).or_insert_with(|| Some(role.clone()));
        if before.as_ref() != Some(role) {
            *before = Some(role.clone());
            (actors.get(id).into_iter())
                .for_each(|actor| deeds.record(actor, |deed| deed.crime = Some(clock.tick())));
        }
    }
    last.0.retain(|&id, _| {
        actors
            .get(id)
            .is_some_and(|actor| disguised.contains(actor.entity))
    });
    for player in actors.protagonists() {
        last.0.entry(player.id).or_insert(None);
    }
}

pub(super) fn record_deeds(
    (mut crimes, mut shots): (Inbox<Crime>, Inbox<Fired, Deeds>),
    (ids, actors, clock): (Query<&StableId>, Res<ActorIndex>, Res<Clock>),
    mut deeds: ResMut<Deeds>,
) {
    let actor = |entity| actors.get(*ids.get(entity).ok()?);
    let is_kept = |tick| clock.since(tick) <= KEPT_FOR;
    (deeds.0).retain(|_, deed| deed.crime.max(deed.fight).is_some_and(is_kept));
    for culprit in crimes.read().iter().filter_map(|it| actor(it.culprit)) {
        deeds.record(culprit, |deed| deed.crime = Some(clock.tick()));
    }
    for shooter in shots.read().iter().filter_map(|it| actor(it.shooter)) {
        deeds.record_attack(shooter, &clock);
    }
}
