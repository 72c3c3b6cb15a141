//! Gathering what one step of spawning goes by.

use bevy::ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam};
use bevy::prelude::*;

use crate::actor::{
    ActorIndex, Alliances, Condition, Faction, Figure, Npc, PlayerView, Pose, Threat, Vitals,
};
use crate::knowledge::Contacts;
use crate::pacing::{
    Challenge, EffectiveKnobs, Intensity, Pacing, PlayerSnapshot, Players, RunProgress,
};
use crate::settings::Live;
use crate::sim::{Clock, EvenDisabled, Hierarchy, RunSeed, StableId};
use crate::space::{Layout, Place, PlaceKind, PlayerSight, Tags};
use crate::spawning::{
    Lead, SpawnTable, SpawnTicket, SpawningTuning,
    context::{ActivePlan, Headcount, Holder, Player, SpawnContext},
};

/// Seconds between looks at whether an NPC is a straggler, or has lost its player.
const LOOK: f32 = 1.0;

type Enemy<'a> = (&'a Threat, &'a Condition, &'a Faction, Has<SpawnTicket>);

#[derive(QueryData)]
struct Ticketed {
    ticket: &'static SpawnTicket,
    id: &'static StableId,
    condition: &'static Condition,
    vitals: &'static Vitals,
    pose: &'static Pose,
    contacts: Option<&'static Contacts>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
struct Rules<'w> {
    pacing: Res<'w, Pacing>,
    intensity: Res<'w, Intensity>,
    progress: Res<'w, RunProgress>,
    knobs: Res<'w, EffectiveKnobs>,
    challenge: Res<'w, Challenge>,
    script: Res<'w, ActivePlan>,
    catalogue: Res<'w, SpawnTable>,
    tuning: Res<'w, Live<SpawningTuning>>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
}

#[derive(SystemParam)]
pub(crate) struct Field<'w, 's> {
    pub layout: Res<'w, Layout>,
    rules: Rules<'w>,
    players: Res<'w, Players>,
    screens: Query<'w, 's, (&'static PlayerView, &'static Figure, Option<&'static Lead>)>,
    #[cfg(feature = "camera")]
    cameras: super::camera::Cameras<'w, 's>,
    enemies: Query<'w, 's, Enemy<'static>, With<Npc>>,
    holders: Query<'w, 's, Ticketed, EvenDisabled>,
    places: Query<'w, 's, (Entity, &'static StableId, &'static Place, &'static Tags)>,
    transforms: Hierarchy<'w, 's>,
    census: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
}

impl Field<'_, '_> {
    /// `holders` is only room to work in.
    pub fn with_situation(
        &self,
        sight: &PlayerSight,
        holders: &mut Vec<Holder>,
        work: impl FnOnce(&SpawnContext),
    ) {
        let rules = &self.rules;
        self.list_holders(holders);
        work(&SpawnContext {
            players: &self.players(),
            holders,
            standing: self.standing(),
            points: &self.points(),
            pacing: *rules.pacing,
            intensity: rules.intensity.highest(),
            progress: rules.progress.get(),
            knobs: **rules.knobs,
            challenge: *rules.challenge,
            script: &rules.script,
            catalogue: &rules.catalogue,
            tuning: &rules.tuning,
            layout: &self.layout,
            sight,
            clock: *rules.clock,
            seed: *rules.seed,
        });
    }

    fn list_holders(&self, holders: &mut Vec<Holder>) {
        let look = self.rules.clock.every(LOOK);
        let knows_of_nobody = |contacts: &Contacts| {
            contacts
                .all()
                .iter()
                .all(|contact| contact.enemy().is_none())
        };
        holders.clear();
        holders.extend(self.holders.iter().map(|npc| {
            let is_due = look.is_due(*npc.id) && !npc.is_disabled;
            Holder {
                ticket: *npc.ticket,
                id: *npc.id,
                condition: *npc.condition,
                wounds: 1.0 - npc.vitals.share(),
                is_disabled: npc.is_disabled,
                is_due,
                is_lost: is_due && npc.contacts.is_some_and(knows_of_nobody),
                position: npc.pose.position(&self.layout.axes),
            }
        }));
        holders.sort_unstable_by_key(|holder| (holder.ticket, holder.id));
        holders.dedup_by_key(|holder| holder.ticket);
    }

    /// Positions are the census's, because before pacing has run its snapshots are a tick old.
    fn players(&self) -> Vec<Player> {
        let players = self.census.protagonists().iter().filter_map(|actor| {
            let snapshot = self
                .players
                .iter()
                .find(|snapshot| snapshot.id == actor.id)?;
            let (&view, figure, lead) = self.screens.get(actor.entity).ok()?;
            let position = self.layout.axes.position(actor.at);
            Some(Player {
                snapshot: PlayerSnapshot {
                    position,
                    ..*snapshot
                },
                entity: actor.entity,
                velocity: actor.velocity,
                view,
                narrower: (view == PlayerView::Automatic).then(|| self.automatic_view(position)),
                eye_height: figure.eye_height,
                lead: lead.map(|lead| lead.0),
            })
        });
        players.collect()
    }

    fn automatic_view(
        &self,
        #[cfg_attr(not(feature = "camera"), expect(unused_variables))] player: Vec3,
    ) -> PlayerView {
        #[cfg(feature = "camera")]
        if let Some(view) = self.cameras.view_of(player, &self.layout.axes) {
            return view;
        }
        PlayerView::Cone {
            direction: *self.layout.axes.forward(),
            width: 360.0,
            range: self.rules.tuning.placement.sight_range,
        }
    }

    fn standing(&self) -> Headcount {
        let mut heads = Headcount::default();
        self.enemies
            .iter()
            .for_each(|(threat, condition, &faction, is_ours)| {
                if condition.is_standing()
                    && (is_ours || self.alliances.is_enemy(faction, self.census.protagonists()))
                {
                    heads.add(threat.class);
                }
            });
        heads
    }

    fn points(&self) -> Vec<(Vec3, Tags)> {
        let mut places: Vec<_> = self
            .places
            .iter()
            .filter(|it| it.2.kind == PlaceKind::SpawnPoint)
            .collect();
        places.sort_unstable_by_key(|it| *it.1);
        let points = places.into_iter().filter_map(|(entity, .., tags)| {
            let at = self
                .layout
                .axes
                .point(self.transforms.placement(entity)?.translation());
            at.is_usable()
                .then(|| (self.layout.axes.position(at), tags.clone()))
        });
        points.collect()
    }
}
