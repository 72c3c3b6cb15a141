//! Bosses, events and ambushes: dealt to slots along the route, and placed as the team comes near.

use std::mem::discriminant;

use bevy::prelude::*;

use crate::sim::{RandomStream, Tick};
use crate::space::{FlowMap, Patch};
use crate::spawning::{
    Composition, EventStarted, SetPiece, SetPieces, SpawnSource, SpawnTicket, Spawner,
    context::{SpawnContext, SpawnOutput},
    job::{JobSettings, PendingSpawn},
    placement::fairness::{check_fairness, is_vacant},
    spawner::campaign::{Slot, SlotState},
};

/// The most slots that a route has.
const MOST_SLOTS: f32 = 1000.0;

/// How many metres of the route are searched for a place to wait.
const STRETCH: f32 = 30.0;

/// How many patches of that stretch are tried, and how many fair places are compared.
const MOST_TRIED: usize = 120;
const MOST_COMPARED: usize = 12;

/// A place to wait should be hidden from the route this many metres before it.
const APPROACH: [f32; 4] = [30.0, 22.0, 15.0, 9.0];

/// Deals a card to each slot. A card is put off while it would follow itself.
fn deal(plan: &SetPieces, length: f32, random: &mut RandomStream) -> Vec<Slot> {
    let count = ((plan.to - plan.from) * length / plan.spacing)
        .round()
        .clamp(1.0, MOST_SLOTS);
    let (mut slots, mut hand) = (Vec::<Slot>::new(), Vec::new());
    for index in 0..count as u16 {
        let may_follow = |card: &SetPiece| {
            let is_of_its_sort = |other: &&SetPiece| discriminant(*other) == discriminant(card);
            let mut dealt = slots.iter().rev().map(|slot| &slot.piece);
            match plan
                .deck
                .iter()
                .filter(is_of_its_sort)
                .any(|other| other != card)
            {
                true => dealt.find(is_of_its_sort) != Some(card),
                false => *card == SetPiece::Nothing || dealt.next() != Some(card),
            }
        };
        if !hand.iter().any(may_follow) {
            hand.clone_from(&plan.deck);
        }
        let allowed = Vec::from_iter((0..hand.len()).filter(|&card| may_follow(&hand[card])));
        let piece = random
            .pick(&allowed)
            .map_or(SetPiece::Nothing, |&card| hand.remove(card));
        let along = (f32::from(index) + random.between(0.25, 0.75)) / count;
        slots.push(Slot {
            share: plan.from.lerp(plan.to, along),
            piece,
            state: SlotState::Ahead,
            ticket: None,
        });
    }
    slots
}

/// A fair place by the route from `flow` on, and the part of the route that it watches. The best is hidden from a
/// team that is coming, and then the nearest to the route.
fn find_lair(
    flow: f32,
    member: &PendingSpawn,
    terms: &JobSettings,
    map: &FlowMap,
    ctx: &SpawnContext,
) -> Option<(Vec3, Vec3)> {
    let (axes, figure) = (ctx.layout.axes, ctx.npc_type(&member.kind).figure);
    let own_flow = |patch: &Patch| map.flow(patch.distances);
    let stretch = map.patches[map.patches.partition_point(|patch| own_flow(patch) < flow)..].iter();
    let mut patches = Vec::from_iter(
        stretch
            .take_while(|patch| own_flow(patch) < flow + STRETCH)
            .filter(|patch| {
                map.detour(patch.distances) <= ctx.tuning.band.furthest_lair
                    && !ctx.flow.has_seen(patch)
            }),
    );
    patches.sort_by_key(|patch| {
        (map.detour(patch.distances) + (own_flow(patch) - flow) / 4.0).to_bits()
    });
    let is_fair = |&at: &Vec3| {
        check_fairness(at, member, terms, ctx).is_ok() && is_vacant(at, figure.radius, ctx)
    };
    let turn = (ctx.random("lair").unit() * 16.0) as usize;
    let fair = patches.into_iter().take(MOST_TRIED).filter_map(|patch| {
        Some((
            patch
                .some_spots(turn, 3, figure.radius, ctx.layout)
                .find(is_fair)?,
            own_flow(patch),
        ))
    });
    let route_at = |flow: f32| Some(axes.position(map.route_in(flow..f32::MAX).first()?.0));
    let exposure = |&(at, flow): &(Vec3, f32)| {
        let before = APPROACH
            .into_iter()
            .filter_map(|metres| route_at(flow - metres));
        before
            .filter(|&from| ctx.layout.can_see(from, at, figure.eye_height))
            .count()
    };
    let (at, flow) = fair.take(MOST_COMPARED).min_by_key(exposure)?;
    Some((at, route_at(flow - 3.0).unwrap_or(at)))
}

impl Spawner {
    /// Asks for one of a mix to wait at about `flow`, or as soon after it as is fair.
    fn plant(
        &mut self,
        (mix, source): (&Composition, SpawnSource),
        (flow, map): (f32, &FlowMap),
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) -> Option<SpawnTicket> {
        let flow = flow.max(ctx.flow.leader()?.flow + ctx.tuning.placement.least_distance);
        let terms = JobSettings::new(source, default());
        if self.room_under_cap(ctx) == 0 {
            return None;
        }
        // A roll that finds no place is taken back, so that it does not use up its type's turn.
        let before = (self.kinds.clone(), self.tickets);
        let mut member = self.draw(mix, ctx, &mut ctx.random("plant"))?;
        let Some(spot) = find_lair(flow, &member, &terms, map, ctx) else {
            (self.kinds, self.tickets) = before;
            return None;
        };
        member.spot = spot;
        let ticket = member.ticket;
        self.request_now(terms, vec![member], ctx, output);
        Some(ticket)
    }

    pub(super) fn lay_ambush(
        &mut self,
        map: &FlowMap,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        let Some(plan) = ctx.plan().ambushes.as_ref().filter(|_| ctx.scale() > 0.0) else {
            return;
        };
        let furthest = ctx.flow.furthest();
        // Those that the team has gone past are left out.
        let index = self
            .campaign
            .ambushes
            .max((furthest / plan.spacing - 0.5) as u32);
        let mut random = ctx.seed.stream(
            default(),
            "ambush",
            Tick(u64::from(ctx.flow.routes) << 32 | u64::from(index)),
        );
        let flow = (index as f32 + random.between(0.5, 1.25)) * plan.spacing;
        let is_due = flow < map.length && flow < furthest + ctx.band();
        let is_laid = is_due
            && self
                .plant((&plan.mix, SpawnSource::Ambush), (flow, map), ctx, output)
                .is_some();
        self.campaign.ambushes = index.saturating_add(is_laid.into());
    }

    pub(super) fn play_set_pieces(
        &mut self,
        map: &FlowMap,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        let (plan, furthest) = (&ctx.plan().set_pieces, ctx.flow.furthest());
        if self.campaign.deck != *plan {
            self.deal_again(plan.clone(), map, ctx);
        }
        let Some(plan) = plan else { return };
        for index in 0..self.campaign.slots.len() {
            let slot = self.campaign.slots[index].clone();
            let flow = slot.share * map.length;
            let state = match slot.piece {
                _ if slot.state != SlotState::Ahead => continue,
                SetPiece::Boss(_) if furthest > (flow + plan.spacing).min(map.length - 1.0) => {
                    SlotState::Missed
                }
                SetPiece::Boss(kind) if flow < furthest + ctx.band() => {
                    let kind = self.unlike_the_last_boss(kind, plan);
                    let boss = (&Composition::of(&kind), SpawnSource::SetPiece);
                    // Bosses come in their order, so a later one waits for this.
                    let Some(ticket) = self.plant(boss, (flow, map), ctx, output) else {
                        return;
                    };
                    let slot = &mut self.campaign.slots[index];
                    (slot.piece, slot.ticket) = (SetPiece::Boss(kind), Some(ticket));
                    SlotState::Played
                }
                SetPiece::Event(name) if ctx.flow.share() >= Some(slot.share) => {
                    self.triggers.push(name.clone());
                    output.events.push(EventStarted { name });
                    SlotState::Played
                }
                SetPiece::Nothing if furthest >= flow => SlotState::Played,
                _ => continue,
            };
            self.campaign.slots[index].state = state;
        }
    }

    /// Keeps the slots that are behind the team or have been played, and deals the rest of the route anew.
    fn deal_again(&mut self, plan: Option<SetPieces>, map: &FlowMap, ctx: &SpawnContext) {
        let mut random = ctx
            .seed
            .stream(default(), "set pieces", Tick(ctx.flow.routes.into()));
        let slots = &mut self.campaign.slots;
        slots.retain(|slot| slot.state != SlotState::Ahead);
        let covered = slots
            .iter()
            .map(|slot| slot.share)
            .chain(ctx.flow.share())
            .fold(0.0, f32::max);
        let dealt = plan
            .iter()
            .flat_map(|plan| deal(plan, map.length, &mut random));
        slots.extend(dealt.filter(|slot| slot.share >= covered));
        self.campaign.deck = plan;
    }

    /// The dealt boss, or another of the deck's if a missed slot has left it next to itself.
    fn unlike_the_last_boss(&self, kind: String, plan: &SetPieces) -> String {
        let last = self
            .campaign
            .slots
            .iter()
            .filter(|slot| slot.ticket.is_some())
            .max_by_key(|slot| slot.ticket);
        let other = plan.deck.iter().find_map(|card| match card {
            SetPiece::Boss(other) if *other != kind => Some(other.clone()),
            _ => None,
        });
        let is_a_repeat =
            last.is_some_and(|last| matches!(&last.piece, SetPiece::Boss(last) if *last == kind));
        other.filter(|_| is_a_repeat).unwrap_or(kind)
    }

    /// Has a boss that the game refused placed again.
    pub(super) fn unplay_slot(&mut self, ticket: SpawnTicket) {
        for slot in self
            .campaign
            .slots
            .iter_mut()
            .filter(|slot| slot.ticket == Some(ticket))
        {
            (slot.state, slot.ticket) = (SlotState::Ahead, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::RunSeed;

    fn dealt(deck: &[SetPiece], seed: u64) -> Vec<SetPiece> {
        let mut random = RunSeed::new(seed).stream(default(), "test", Tick(0));
        let slots = deal(&SetPieces::new(deck.to_vec(), 10.0), 400.0, &mut random);
        assert!(slots.is_sorted_by(|a, b| a.share < b.share));
        slots.into_iter().map(|slot| slot.piece).collect()
    }

    #[test]
    fn no_boss_follows_itself_even_across_empty_slots_and_a_new_shuffle() {
        let boss = |kind: &str| SetPiece::Boss(kind.to_owned());
        let deck = [
            boss("a"),
            boss("a"),
            boss("b"),
            SetPiece::Event("c".to_owned()),
            SetPiece::Nothing,
        ];
        for seed in 0..50 {
            let all = dealt(&deck, seed);
            assert_eq!(all.len(), 30);
            assert!(deck.iter().all(|card| all.contains(card)));
            let bosses =
                Vec::from_iter(all.iter().filter(|card| matches!(card, SetPiece::Boss(_))));
            assert!(bosses.windows(2).all(|pair| pair[0] != pair[1]), "{all:?}");
        }
        assert_ne!(dealt(&deck, 1), dealt(&deck, 2));
        let alone = dealt(&[boss("a")], 1);
        assert_eq!(alone[..3], [boss("a"), SetPiece::Nothing, boss("a")]);
    }
}
