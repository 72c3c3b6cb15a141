//! Using smart objects: gives out slots, times each use, and applies what an alarm, a hiding place or a gun does.
//!
//! A claim names the order that made it, and is dropped once that order is not the NPC's. So none can leak.

use std::collections::BTreeSet;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{ActionPhase, BehaviourState};
use crate::actor::{
    ActorIndex, AlertLevel, Alliances, Condition, Hiders, HidingIn, IndexedActor, MemberOf, Pose,
};
use crate::brain::{
    Attack, Attacks, SlotClaims, SmartObject, smart_object::Claim, tasks::progress::OrderProgress,
};
use crate::knowledge::{Contact, KnowledgeTuning, Losses, Network};
use crate::orders::{Duty, Failure, Order, OrderLog, Outcome, Task};
use crate::perception::{Percept, Source, Subject, deeds::Deeds, recognition::Sightings};
use crate::settings::{InRange, Live};
use crate::sim::{Axes, Clock, Hierarchy, StableId, StableIds};

/// An NPC began or stopped using a [`SmartObject`]. An alarm rings when its use is `Done`.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ObjectUsed {
    /// Who uses it, or `Entity::PLACEHOLDER` if it has been despawned.
    pub npc: Entity,
    /// The object, or `Entity::PLACEHOLDER` if it has been despawned.
    pub object: Entity,
    /// The index of the slot.
    pub slot: usize,
    /// Whether the use begins or ends. One with no `duration` ends as `Interrupted`.
    pub phase: ActionPhase,
}

/// A guard has found an enemy in a hiding place. The crate has removed its [`HidingIn`], and the game gets it out.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HiderFound {
    /// The guard.
    pub guard: Entity,
    /// Who was hiding.
    pub hider: Entity,
    /// The hiding place.
    pub object: Entity,
}

type ObjectOrGunner = Or<(With<SmartObject>, With<Manning>)>;

/// Whether there is any object, or anything left to undo after the last one has gone.
pub(super) fn are_in_use(
    entities: Query<(), ObjectOrGunner>,
    (claims, sightings): (Option<Res<SlotClaims>>, Res<Sightings>),
) -> bool {
    !(entities.is_empty()
        && claims.is_none_or(|claims| claims.by_npc.is_empty() && claims.last_used.is_empty())
        && sightings.hiding_places.is_empty())
}

#[derive(SystemParam)]
pub(super) struct Uses<'w, 's> {
    objects: Query<'w, 's, &'static SmartObject>,
    ids: Res<'w, StableIds>,
    clock: Res<'w, Clock>,
    log: ResMut<'w, OrderLog<Order>>,
    messages: MessageWriter<'w, ObjectUsed>,
}

impl Uses<'_, '_> {
    fn announce(&mut self, npc: StableId, claim: &Claim, phase: ActionPhase) {
        let [npc, object] =
            [npc, claim.object].map(|id| self.ids.entity(id).unwrap_or(Entity::PLACEHOLDER));
        let slot = claim.slot as usize;
        self.messages.write(ObjectUsed {
            npc,
            object,
            slot,
            phase,
        });
    }

    /// Drops the claims whose order, NPC, object or slot is gone.
    fn release(
        &mut self,
        claims: &mut SlotClaims,
        duty_of: impl Fn(Entity) -> Option<crate::orders::OrderId>,
    ) {
        claims.by_npc.retain(|&npc, claim| {
            let object = self
                .ids
                .entity(claim.object)
                .and_then(|it| self.objects.get(it).ok());
            let is_held = self.ids.entity(npc).and_then(&duty_of) == Some(claim.order)
                && object.is_some_and(|object| (claim.slot as usize) < object.slots.len());
            if !is_held && claim.since.is_some() {
                self.announce(npc, claim, ActionPhase::Interrupted);
            }
            is_held
        });
    }
}

/// Gives the nearest free slot to each new Interact order on a smart object, in the order of the NPCs' ids.
pub(super) fn claim_slots(
    mut npcs: Query<(&Pose, &mut Duty)>,
    (mut uses, mut claims): (Uses, ResMut<SlotClaims>),
    (transforms, axes): (Hierarchy, Res<Axes>),
) {
    uses.release(&mut claims, |npc| npcs.get(npc).ok()?.1.id());
    if uses.objects.is_empty() {
        return;
    }
    let wanted = uses
        .log
        .issued
        .iter()
        .filter_map(|(holder, id, order, _)| match order.task {
            Task::Interact { target } => Some((holder.id, holder.entity, *id, target)),
            _ => None,
        });
    let mut wanted = Vec::from_iter(wanted);
    wanted.sort_unstable_by_key(|&(npc, _, order, _)| (npc, order));
    let held = claims.by_npc.values().filter(|_| !wanted.is_empty());
    let mut held = BTreeSet::from_iter(held.map(|claim| (claim.object, claim.slot)));
    for (id, npc, order, object) in wanted {
        let found = uses
            .ids
            .entity(object)
            .and_then(|it| Some((uses.objects.get(it).ok()?, transforms.placement(it)?)));
        let npc_data = npcs
            .get_mut(npc)
            .ok()
            .filter(|(_, duty)| duty.id() == Some(order));
        let Some(((offered, placed), (pose, mut duty))) = found.zip(npc_data) else {
            continue;
        };
        let position = pose.position(&axes).unwrap_or_default();
        let free = (0..)
            .zip(&offered.slots)
            .filter(|&(slot, _)| !held.contains(&(object, slot)));
        match free.min_by_key(|&(_, &at)| placed.transform_point(at).distance(position).to_bits()) {
            Some((slot, _)) => {
                held.insert((object, slot));
                claims.by_npc.insert(
                    id,
                    Claim {
                        object,
                        slot,
                        order,
                        since: None,
                    },
                );
            }
            None => duty.end(
                (id, npc),
                Outcome::Failed(Failure::Taken),
                &uses.clock,
                &mut uses.log,
            ),
        }
    }
}

pub(super) fn release_slots(duties: Query<&Duty>, mut uses: Uses, mut claims: ResMut<SlotClaims>) {
    uses.release(&mut claims, |npc| duties.get(npc).ok()?.id());
}

/// Begins and ends uses, and returns the NPC and the object of each that has run its course.
pub(super) fn time_uses(
    mut npcs: Query<(&Condition, &OrderProgress, &mut Duty)>,
    (mut uses, mut claims): (Uses, ResMut<SlotClaims>),
) -> Vec<(StableId, StableId)> {
    uses.release(&mut claims, |npc| npcs.get(npc).ok()?.2.id());
    claims
        .last_used
        .retain(|&object, _| uses.ids.entity(object).is_some());
    let (mut done, clock) = (Vec::new(), *uses.clock);
    claims.by_npc.retain(|&id, claim| {
        let entities = uses.ids.entity(id).zip(uses.ids.entity(claim.object));
        let Some((npc, (Ok((condition, progress, mut duty)), Ok(object)))) =
            entities.map(|(npc, object)| (npc, (npcs.get_mut(npc), uses.objects.get(object))))
        else {
            return false;
        };
        let (is_working, duration) = (object.is_working, object.duration);
        // After a load with no exact resume, an NPC has no intent until it next thinks.
        let is_at_it = match progress.has_intent {
            true => progress.order == Some(claim.order) && progress.ordered().interact.is_some(),
            false => claim.since.is_some(),
        };
        let is_using = is_at_it && condition.can_act() && is_working;
        if is_using != claim.since.is_some() {
            claim.since = is_using.then(|| clock.tick());
            uses.announce(
                id,
                claim,
                if is_using {
                    ActionPhase::Began
                } else {
                    ActionPhase::Interrupted
                },
            );
        }
        let outcome = match claim.since.zip(duration) {
            _ if is_at_it && !is_working => Outcome::Failed(Failure::Broken),
            Some((since, duration)) if clock.since(since) >= duration => {
                uses.announce(id, claim, ActionPhase::Done);
                done.push((id, claim.object));
                Outcome::Done
            }
            _ => return true,
        };
        duty.end((id, npc), outcome, &clock, &mut uses.log);
        false
    });
    done
}

#[derive(SystemParam)]
pub(super) struct Consequences<'w, 's> {
    network: Network<'w, 's>,
    actors: Res<'w, ActorIndex>,
    alliances: Res<'w, Alliances>,
    ids: Query<'w, 's, &'static StableId>,
    squads: Query<'w, 's, &'static MemberOf>,
    commanders: Query<'w, 's, (), With<Losses>>,
    states: Query<'w, 's, &'static BehaviourState>,
    deeds: ResMut<'w, Deeds>,
    axes: Res<'w, Axes>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<KnowledgeTuning>>,
    finds: MessageWriter<'w, HiderFound>,
    commands: Commands<'w, 's>,
}

pub(super) fn apply_uses(
    In(done): In<Vec<(StableId, StableId)>>,
    objects: Query<(Entity, &SmartObject, Option<&Hiders>)>,
    (ids, mut claims): (Res<StableIds>, ResMut<SlotClaims>),
    mut world: Consequences,
) {
    for (npc, id) in done {
        let object = ids.entity(id).and_then(|object| objects.get(object).ok());
        let Some(((entity, object, hiders), user)) = object.zip(world.actors.get(npc).copied())
        else {
            continue;
        };
        if object.activity == SmartObject::ALARM {
            claims.last_used.insert(id, world.clock.tick());
            world.raise_alarm(&user, object.range);
        }
        let mut hiders = Vec::from_iter(hiders.into_iter().flat_map(|hiders| hiders.iter()));
        // The order in which they got in is not part of the state.
        hiders.sort_by_key(|&hider| world.ids.get(hider).ok().copied());
        for hider in hiders {
            world.uncover(&user, hider, entity);
        }
    }
    world.network.announce();
}

impl Consequences<'_, '_> {
    fn squad_of(&self, npc: Entity) -> Option<Entity> {
        let squad = self.squads.get(npc).ok().map(|squad| squad.0);
        squad.filter(|&squad| self.commanders.contains(squad))
    }

    /// Tells every friend in range of the most alarming thing that the user or its squad knows.
    fn raise_alarm(&mut self, user: &IndexedActor, range: f32) {
        let (who, told) = (
            (user.id, user.entity),
            (&*self.axes, &*self.clock, &**self.tuning),
        );
        let reaction = self
            .states
            .get(user.entity)
            .ok()
            .and_then(|state| state.reaction.as_ref());
        let cause = reaction.map(|running| running.cause.testimony(who, told));
        let minds = [user.entity].into_iter().chain(self.squad_of(user.entity));
        let known = minds
            .flat_map(|mind| self.network.known_to(mind))
            .cloned()
            .chain(cause);
        let mut news = known
            .max_by_key(|contact| (contact.alarm, contact.tick))
            .unwrap_or_else(|| {
                let here = Percept::new(user.entity, Subject::Unknown, Source::Hint, user.at);
                Contact::sensed(here, user.id, told.0, told.1, told.2)
            });
        (news.source, news.alarm) = (Source::Hint, AlertLevel::Alert);
        (news.tick, news.expires) = (
            self.clock.tick(),
            self.clock.after(self.tuning.sight_memory),
        );
        let mut listeners = Vec::new();
        self.actors
            .for_each_near(user.at, range.clamp(0.0, 10_000.0), |actor| {
                if actor.condition.can_act()
                    && !self.alliances.are_hostile(user.faction, actor.faction)
                {
                    let mind = self.squad_of(actor.entity).unwrap_or(actor.entity);
                    listeners.extend(self.ids.get(mind).map(|&id| (id, mind, actor.is_civilian)));
                }
            });
        listeners.sort_unstable();
        listeners.dedup_by_key(|&mut (id, ..)| id);
        // Only guards are given a description.
        let bell = Contact {
            guise: None,
            ..news.clone()
        };
        for (_, mind, is_civilian) in listeners {
            self.network
                .tell(mind, if is_civilian { &bell } else { &news });
        }
    }

    fn uncover(&mut self, guard: &IndexedActor, hider: Entity, object: Entity) {
        let found = self.ids.get(hider).ok().and_then(|&id| self.actors.get(id));
        let Some(found) =
            found.filter(|found| self.alliances.are_hostile(guard.faction, found.faction))
        else {
            return;
        };
        let percept = Percept {
            alarm: AlertLevel::Combat,
            ..Percept::new(
                guard.entity,
                Subject::Actor(found.id),
                Source::Touch,
                found.at,
            )
        };
        let contact = Contact::sensed(percept, guard.id, &self.axes, &self.clock, &self.tuning);
        self.network.hand_over(guard.entity, contact);
        self.deeds
            .record(found, |deed| deed.crime = Some(self.clock.tick()));
        self.commands.entity(hider).try_remove::<HidingIn>();
        self.finds.write(HiderFound {
            guard: guard.entity,
            hider,
            object,
        });
    }
}

/// Marks an NPC whose `Attacks` may have an object's attack.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(super) struct Manning;

/// Gives each user of an object with an attack that attack, last in its list, and takes it from everyone else.
pub(super) fn hand_out_guns(
    mut npcs: Query<&mut Attacks>,
    manning: Query<(Entity, &StableId), With<Manning>>,
    (objects, claims, ids): (Query<&SmartObject>, Res<SlotClaims>, Res<StableIds>),
    mut commands: Commands,
) {
    let users = claims
        .by_npc
        .keys()
        .filter_map(|&id| Some((ids.entity(id)?, id)));
    for (npc, id) in users.chain(manning.iter().map(|(npc, &id)| (npc, id))) {
        let object = claims
            .used_by(id)
            .and_then(|object| objects.get(ids.entity(object)?).ok());
        let gun = object.and_then(|object| object.attack.as_ref());
        if gun.is_some_and(|gun| !gun.is_in_range()) {
            error_once!(
                "the attack of a `SmartObject` has a setting out of range, and is not used"
            );
        }
        let gun = gun.filter(|gun| gun.is_in_range()).map(|gun| Attack {
            name: SmartObject::MOUNTED_ATTACK.to_owned(),
            ..gun.clone()
        });
        match (gun.is_some(), manning.contains(npc)) {
            (true, false) => _ = commands.entity(npc).try_insert(Manning),
            (false, true) => _ = commands.entity(npc).try_remove::<Manning>(),
            _ => {}
        }
        let is_mounted = |attack: &Attack| attack.name == SmartObject::MOUNTED_ATTACK;
        if let Ok(mut attacks) = npcs.get_mut(npc)
            && attacks.iter().find(|attack| is_mounted(attack)) != gun.as_ref()
        {
            attacks.retain(|attack| !is_mounted(attack));
            attacks.extend(gun);
        }
    }
}
