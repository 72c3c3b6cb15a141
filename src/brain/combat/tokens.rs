//! Attack tokens: limit how many NPCs attack one target at once. Each NPC holds its own claim, so none can leak.

use std::cell::LazyCell;

use bevy::{ecs::query::QueryData, prelude::*, utils::Parallel};

use super::{
    claimants::{Claimants, is_claimant},
    contact::Touch,
};
use crate::actor::{
    ActorIndex, Condition, DueList, Faction, IndexRow, Pose, status::awareness::Awareness,
};
use crate::brain::{
    AttackKind, Attacking, Attacks, BrainTuning, Route, Travel,
    attack::{
        cooldowns::AttackCooldowns,
        token::{AttackToken, TokenClaim},
    },
    intent::expected_position,
    tasks::progress::OrderProgress,
};
use crate::knowledge::Contacts;
use crate::pacing::{Challenge, CounterTactics, EffectiveKnobs};
use crate::perception::Subject;
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, Tick};
use crate::space::Layout;

/// How far outside the melee waiting ring an NPC may request a token, in metres.
const REQUEST_MARGIN: f32 = 1.5;

settings! {
    /// How many NPCs attack one target at once.
    pub struct TokenTuning {
        /// The tokens that one faction has for one target, before the difficulty scales them. An
        /// attack that costs more than that takes them all.
        per_target: f32 = 4.0, [0.01, 100_000];
        /// The share of tokens that full encircle pressure adds.
        encircle_bonus: f32 = 0.5, [0, 10];
        /// How far beyond their range those who wait for a melee turn hold a ring, in metres.
        ring: f32 = 1.6, [0, 100, "m"];
        /// Seconds after which a turn that has led to no attack goes to the next in line.
        patience: f32 = 2.5, [0.1, 600, "s"];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Claimant {
    entity: Entity,
    row: &'static IndexRow,
    pose: &'static Pose,
    condition: &'static Condition,
    progress: &'static OrderProgress,
    route: &'static Route,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    attacks: &'static Attacks,
    attacking: &'static Attacking,
    cooldowns: &'static AttackCooldowns,
    token: &'static mut AttackToken,
}

impl ClaimantItem<'_, '_> {
    /// The first attack that could start now, or else a melee attack that a few steps would bring in range.
    fn wanted_attack(
        &self,
        layout: &Layout,
        clock: &Clock,
        tuning: &TokenTuning,
    ) -> Option<(StableId, u32)> {
        let intent = &self.progress.intent;
        let target = intent.attack?;
        self.awareness
            .of(target)
            .filter(|meter| meter.is_watched())?;
        let there = expected_position(self.contacts.about(Subject::Actor(target))?, clock);
        let (at, there) = (self.pose.at?, layout.axes.point(there));
        let distance = at.distance(there);
        let is_barred = LazyCell::new(|| layout.blocks_melee(at, there));
        let attacks = (0..).zip(self.attacks.iter());
        let mut attacks = attacks.filter(|(index, attack)| {
            attack.enabled
                && attack.kind != AttackKind::Contact
                && intent.using.is_none_or(|only| only == *index)
        });
        let ready = attacks.clone().find(|(index, attack)| {
            self.cooldowns.is_ready(*index)
                && attack.can_start_at(distance)
                && (attack.kind == AttackKind::Ranged || !*is_barred)
        });
        let near = || {
            attacks.find(|(_, attack)| {
                attack.kind == AttackKind::Melee
                    && attack.min_range == 0.0
                    && distance <= attack.range + tuning.ring + REQUEST_MARGIN
                    && (there.height - at.height).abs() < attack.range
                    && !*is_barred
            })
        };
        ready.or_else(near).map(|(index, _)| (target, index))
    }

    /// Whether it is out of range for its claim, and in a press of friends with one of them right in front of it.
    fn is_shut_out(&self, claim: TokenClaim, actors: &ActorIndex, layout: &Layout) -> Option<bool> {
        /// How many friends within three radii make a press.
        const PRESS: usize = 3;
        /// The cosine of the widest angle at which one is in front.
        const IN_FRONT: f32 = 0.7;
        let me = actors.at_row(self.entity, *self.row)?;
        let there = layout
            .axes
            .point(self.contacts.about(Subject::Actor(claim.target))?.position);
        let way = (there.ground - me.at.ground).normalize_or_zero();
        let (mut friends, mut is_behind) = (0, false);
        if me.at.distance(there) > self.attacks.get(claim.attack as usize)?.range {
            actors.for_each_near(me.at, me.radius * 3.0, |other| {
                if other.faction == me.faction && other.id != me.id {
                    friends += 1;
                    is_behind |= (other.at.ground - me.at.ground)
                        .normalize_or_zero()
                        .dot(way)
                        > IN_FRONT;
                }
            });
        }
        Some(is_behind && friends >= PRESS)
    }
}

/// Brings each NPC's claim up to date, and lists those who are after another NPC with a contact attack.
pub(crate) fn request_attack_tokens(
    mut npcs: Query<Claimant>,
    (due, mut claimants): (Res<DueList>, ResMut<Claimants>),
    (layout, clock, tuning): (Res<Layout>, Res<Clock>, Res<Live<BrainTuning>>),
    (knobs, actors): (Res<EffectiveKnobs>, Res<ActorIndex>),
) -> Vec<Touch> {
    let tuning = &tuning.tokens;
    let (mut found, mut touches) = (Parallel::<Vec<_>>::default(), Parallel::<Vec<_>>::default());
    due.par_for_each(&mut npcs, |mut npc| {
        if !is_claimant(&npc.token, npc.attacking) && npc.awareness.iter().next().is_none() {
            return;
        }
        if let Some(target) = npc.progress.intent.attack
            && npc
                .attacks
                .iter()
                .any(|attack| attack.kind == AttackKind::Contact)
            && !actors.is_protagonist(target)
        {
            touches.borrow_local_mut().push((npc.entity, target));
        }
        let is_able = npc.condition.can_act();
        let may_attack =
            is_able && !knobs.suppress_firing && npc.route.travel() != Travel::Crossing;
        let wanted = may_attack.then(|| npc.wanted_attack(&layout, &clock, tuning));
        let token = match (*npc.token, wanted.flatten()) {
            (AttackToken::Taken(_), _) if is_able && npc.attacking.swing().is_some() => *npc.token,
            (AttackToken::Granted(claim), Some(wanted))
                if wanted == (claim.target, claim.attack)
                    && clock.since(claim.since) < tuning.patience =>
            {
                *npc.token
            }
            (AttackToken::Waiting(claim), Some((target, attack))) if claim.target == target => {
                // One that cannot get through stays at the back of the queue, or its turn would be wasted.
                let is_blocked = npc.is_shut_out(claim, &actors, &layout) == Some(true);
                let since = if is_blocked {
                    clock.tick()
                } else {
                    claim.since
                };
                AttackToken::Waiting(TokenClaim {
                    target,
                    attack,
                    since,
                })
            }
            (_, Some((target, attack))) => AttackToken::Waiting(TokenClaim {
                target,
                attack,
                since: clock.tick(),
            }),
            (_, None) => AttackToken::None,
        };
        npc.token.set_if_neq(token);
        if is_claimant(&token, npc.attacking) {
            found.borrow_local_mut().push(npc.entity);
        }
    });
    claimants.extend(found.drain());
    touches.drain().collect()
}

/// One NPC's place in the queue for one target's tokens.
struct QueueEntry {
    queue: (Faction, StableId),
    /// False for a token holder, so that holders sort first.
    is_waiting: bool,
    priority: (Tick, StableId),
    npc: Entity,
    cost: f32,
}

/// The waiting entries of one sorted queue that get a token, out of `tokens` in all.
fn entries_to_grant(queue: &[QueueEntry], tokens: f32) -> impl Iterator<Item = &QueueEntry> {
    let mut taken = 0.0;
    queue.iter().filter(move |entry| {
        let fits = taken == 0.0 || taken + entry.cost <= tokens + 1e-3 || entry.cost == 0.0;
        // Strictly first in, first out, so that a costly attack does not starve. Free attacks are exempt.
        let is_refused = entry.is_waiting && !fits;
        taken += if is_refused {
            f32::INFINITY
        } else {
            entry.cost
        };
        entry.is_waiting && fits
    })
}

type TokenHolder<'a> = (
    &'a StableId,
    &'a Faction,
    &'a Attacks,
    &'a Attacking,
    &'a mut AttackToken,
);

/// Gives tokens to the NPCs at the front of each queue.
pub(crate) fn grant_attack_tokens(
    mut npcs: Query<TokenHolder, With<OrderProgress>>,
    (mut claimants, mut due): (ResMut<Claimants>, ResMut<DueList>),
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    (challenge, counter): (Res<Challenge>, Res<CounterTactics>),
) {
    use AttackToken::{Granted, Taken, Waiting};
    let (tuning, mut entries) = (&tuning.tokens, Vec::new());
    claimants.retain(|&npc| {
        let Ok((&id, &faction, attacks, attacking, token)) = npcs.get(npc) else {
            return false;
        };
        if let Waiting(claim) | Granted(claim) | Taken(claim) = token {
            let attack = attacks.get(claim.attack as usize);
            entries.push(QueueEntry {
                queue: (faction, claim.target),
                is_waiting: matches!(token, Waiting(_)),
                priority: (claim.since, id),
                npc,
                cost: attack.map_or(0.0, |attack| attack.tokens),
            });
        }
        is_claimant(token, attacking)
    });
    entries.sort_unstable_by_key(|entry| (entry.queue, entry.is_waiting, entry.priority));
    let tokens = tuning.per_target
        * challenge.grade.attack_tokens
        * (1.0 + counter.directive().encircle * tuning.encircle_bonus);
    let queues = entries.chunk_by(|a, b| a.queue == b.queue);
    for entry in queues.flat_map(|queue| entries_to_grant(queue, tokens)) {
        if let Ok((.., mut token)) = npcs.get_mut(entry.npc)
            && let Waiting(claim) = *token
        {
            let since = clock.tick();
            *token = Granted(TokenClaim { since, ..claim });
            due.wake(entry.npc);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The costs that are granted out of four tokens.
    fn granted(held: &[f32], waiting: &[f32]) -> Vec<f32> {
        let costs = held.iter().chain(waiting).enumerate();
        let queue = Vec::from_iter(costs.map(|(index, &cost)| QueueEntry {
            queue: default(),
            is_waiting: index >= held.len(),
            priority: default(),
            npc: Entity::PLACEHOLDER,
            cost,
        }));
        Vec::from_iter(entries_to_grant(&queue, 4.0).map(|entry| entry.cost))
    }

    #[test]
    fn the_tokens_that_are_not_held_go_to_the_front_of_the_queue() {
        assert_eq!(granted(&[1.0], &[2.0, 1.0, 0.5]), [2.0, 1.0]);
    }

    #[test]
    fn only_a_free_attack_passes_one_that_does_not_fit() {
        assert_eq!(granted(&[2.0], &[3.0, 1.0, 0.0]), [0.0]);
    }

    #[test]
    fn an_attack_that_costs_more_than_all_tokens_goes_alone() {
        assert_eq!(granted(&[], &[9.0, 1.0]), [9.0]);
    }
}
