//! Builds the `SpawnContext` from the ECS.

use std::cell::LazyCell;

use bevy::ecs::{entity_disabling::Disabled, query::QueryData, system::SystemParam};
use bevy::prelude::*;

use crate::actor::{
    ActorIndex, Alliances, Condition, Faction, Figure, Npc, PlayerView, Pose, Threat, Vitals,
};
use crate::knowledge::Contacts;
use crate::pacing::{
    Cameras, Challenge, CounterTactics, EffectiveKnobs, Flow, Intensity, Need, Pacing,
    PacingTuning, PlayerSnapshot, Players, RunProgress,
};
use crate::settings::Live;
use crate::sim::{Clock, EvenDisabled, Hierarchy, RunSeed, StableId};
use crate::space::{Layout, Place, PlaceKind, PlayerSight, Tags};
use crate::spawning::{
    Lead, SpawnFilter, SpawnTable, SpawnTicket, SpawningTuning,
    context::{
        ActivePlan, Headcount, MarkedSpot, Player, SpawnContext, TicketHolder, holders::HolderIndex,
    },
};

/// Seconds between checks of whether an NPC is a straggler, or has lost its player.
const CHECK_INTERVAL: f32 = 1.0;

/// A player who is slower than this many metres per second is heading the way that it looks.
const WALKING_SPEED: f32 = 1.0;

type Viewer<'a> = (&'a PlayerView, &'a Figure, &'a Pose, Option<&'a Lead>);
type Enemy<'a> = (&'a Threat, &'a Condition, &'a Faction, Has<SpawnTicket>);

#[derive(QueryData)]
struct TicketHolderData {
    ticket: &'static SpawnTicket,
    id: &'static StableId,
    condition: &'static Condition,
    vitals: &'static Vitals,
    pose: &'static Pose,
    contacts: Option<&'static Contacts>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
struct SpawnResources<'w> {
    pacing: Res<'w, Pacing>,
    intensity: Res<'w, Intensity>,
    progress: Res<'w, RunProgress>,
    knobs: Res<'w, EffectiveKnobs>,
    challenge: Res<'w, Challenge>,
    active_plan: Res<'w, ActivePlan>,
    types: Res<'w, SpawnTable>,
    tuning: Res<'w, Live<SpawningTuning>>,
    clock: Res<'w, Clock>,
    seed: Res<'w, RunSeed>,
    flow: Res<'w, Flow>,
    need: Res<'w, Need>,
    counter: Res<'w, CounterTactics>,
    pacing_tuning: Res<'w, Live<PacingTuning>>,
    filter: Option<Res<'w, SpawnFilter>>,
}

#[derive(SystemParam)]
pub(crate) struct SpawnInputs<'w, 's> {
    pub layout: Res<'w, Layout>,
    resources: SpawnResources<'w>,
    players: Res<'w, Players>,
    views: Query<'w, 's, Viewer<'static>>,
    cameras: Cameras<'w, 's>,
    enemies: Query<'w, 's, Enemy<'static>, With<Npc>>,
    holders: Query<'w, 's, TicketHolderData, EvenDisabled>,
    holder_ids: Query<'w, 's, (Entity, &'static StableId, &'static SpawnTicket)>,
    places: Query<'w, 's, (Entity, &'static StableId, &'static Place, &'static Tags)>,
    transforms: Hierarchy<'w, 's>,
    actors: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
}

impl SpawnInputs<'_, '_> {
    pub fn with_context(
        &self,
        sight: &PlayerSight,
        (watched, holders): (&[SpawnTicket], &[TicketHolder]),
        work: impl FnOnce(&SpawnContext),
    ) {
        let resources = &self.resources;
        work(&SpawnContext {
            players: &self.players(),
            watched,
            holders,
            standing: &LazyCell::new(|| self.standing()),
            points: &LazyCell::new(|| self.marked(PlaceKind::SpawnPoint)),
            supply_spots: &LazyCell::new(|| self.marked(PlaceKind::Supply)),
            actors: &self.actors,
            refuges: &default(),
            flow: &resources.flow,
            need: resources.need.get(),
            stray_distance: resources.pacing_tuning.flow.stray_distance,
            counter: (
                resources.counter.strategy(),
                resources.pacing_tuning.counter_tactics.strength,
            ),
            filter: resources.filter.as_deref(),
            pacing: *resources.pacing,
            intensity: resources.intensity.highest(),
            progress: resources.progress.get(),
            knobs: **resources.knobs,
            challenge: *resources.challenge,
            active_plan: &resources.active_plan,
            types: &resources.types,
            tuning: &resources.tuning,
            layout: &self.layout,
            sight,
            clock: *resources.clock,
            seed: *resources.seed,
        });
    }

    /// Calls `each` for the holders whose time-sliced checks run on this tick.
    pub fn for_each_due(&self, mut each: impl FnMut(Entity, SpawnTicket)) {
        let checks = self.resources.clock.every(CHECK_INTERVAL);
        self.holder_ids.iter().for_each(|(npc, &id, ticket)| {
            if checks.is_due(id) {
                each(npc, *ticket);
            }
        });
    }

    /// The holder of each ticket that has one. Of several, it is the one with the lowest id.
    pub fn holders_of(&self, tickets: &[SpawnTicket], index: &HolderIndex) -> Vec<TicketHolder> {
        let holders = tickets.iter().filter_map(|&ticket| {
            let holders = index.holders_of(ticket).filter_map(|npc| self.holder(npc));
            holders.min_by_key(|holder| holder.id)
        });
        holders.collect()
    }

    pub fn holder(&self, npc: Entity) -> Option<TicketHolder> {
        let npc = self.holders.get(npc).ok()?;
        let knows_of_nobody = |contacts: &Contacts| {
            let mut known = contacts.all().iter();
            known.all(|contact| contact.enemy().is_none())
        };
        let is_due = self.resources.clock.every(CHECK_INTERVAL).is_due(*npc.id) && !npc.is_disabled;
        Some(TicketHolder {
            ticket: *npc.ticket,
            id: *npc.id,
            condition: *npc.condition,
            wounds: 1.0 - npc.vitals.share(),
            is_disabled: npc.is_disabled,
            is_due,
            is_lost: is_due && npc.contacts.is_some_and(knows_of_nobody),
            position: npc.pose.position(&self.layout.axes),
        })
    }

    /// Positions come from the `ActorIndex`, because before pacing has run its snapshots are a tick old.
    fn players(&self) -> Vec<Player> {
        let players = self.actors.protagonists().iter().filter_map(|actor| {
            let snapshot = self.players.iter().find(|player| player.id == actor.id)?;
            let (&view, figure, pose, lead) = self.views.get(actor.entity).ok()?;
            let position = self.layout.axes.position(actor.at);
            let limited_view =
                (view == PlayerView::Automatic).then(|| self.automatic_view(position));
            let heading = match limited_view.unwrap_or(view) {
                _ if actor.velocity.length() >= WALKING_SPEED => actor.velocity,
                PlayerView::Cone {
                    direction,
                    width: ..360.0,
                    ..
                } => self.layout.axes.flatten(direction),
                _ => pose.facing,
            };
            Some(Player {
                snapshot: PlayerSnapshot {
                    position,
                    ..*snapshot
                },
                entity: actor.entity,
                velocity: actor.velocity,
                view,
                heading: heading.normalize_or(Vec2::X),
                limited_view,
                eye_height: figure.eye_height,
                lead: lead.map(|lead| lead.0),
            })
        });
        players.collect()
    }

    fn automatic_view(&self, player: Vec3) -> PlayerView {
        if let Some(view) = self.cameras.view_of(player, &self.layout.axes) {
            return view;
        }
        PlayerView::Cone {
            direction: *self.layout.axes.forward(),
            width: 360.0,
            range: self.resources.tuning.placement.sight_range,
        }
    }

    fn standing(&self) -> Headcount {
        let mut headcount = Headcount::default();
        let protagonists = self.actors.protagonists();
        self.enemies
            .iter()
            .for_each(|(threat, condition, &faction, is_ours)| {
                if condition.is_standing()
                    && (is_ours
                        || (!threat.is_civilian && self.alliances.is_enemy(faction, protagonists)))
                {
                    headcount.add(threat.class);
                }
            });
        headcount
    }

    fn marked(&self, kind: PlaceKind) -> Vec<MarkedSpot> {
        let (axes, mut places) = (&self.layout.axes, Vec::from_iter(&self.places));
        places.retain(|(_, _, place, _)| place.kind == kind);
        places.sort_unstable_by_key(|&(_, &id, ..)| id);
        let points = places.into_iter().filter_map(|(entity, &id, _, tags)| {
            let at = axes.point(self.transforms.placement(entity)?.translation());
            at.is_usable().then(|| MarkedSpot {
                id,
                entity,
                position: axes.position(at),
                tags: tags.clone(),
            })
        });
        points.collect()
    }
}
