//! Taking turns to attack. Each NPC holds its own claim, so a token cannot leak.

use std::cell::LazyCell;

use bevy::ecs::query::QueryData;
use bevy::{prelude::*, utils::Parallel};

use crate::actor::{
    Awake, Coasting, Condition, Faction, Pose,
    status::awareness::{Awareness, Meter},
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
use crate::sim::{Clock, StableId, Tick, parallel};
use crate::space::Layout;

/// How far outside the ring an NPC may ask for its turn, in metres.
const EARSHOT: f32 = 1.5;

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
pub(crate) struct Rival {
    pose: &'static Pose,
    condition: &'static Condition,
    conduct: &'static OrderProgress,
    route: &'static Route,
    coasting: &'static Coasting,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    attacks: &'static Attacks,
    attacking: &'static Attacking,
    readiness: &'static AttackCooldowns,
    turn: &'static mut AttackToken,
}

impl RivalItem<'_, '_> {
    /// The first attack that it could start now, or else a melee one that it is about to.
    fn wish(
        &self,
        layout: &Layout,
        clock: &Clock,
        tuning: &TokenTuning,
    ) -> Option<(StableId, u32)> {
        let intent = &self.conduct.intent;
        let target = intent
            .attack
            .filter(|&it| self.awareness.of(it).is_some_and(Meter::is_watched))?;
        let there = expected_position(self.contacts.about(Subject::Actor(target))?, clock);
        let (at, there) = (self.pose.at?, layout.axes.point(there));
        let (distance, is_barred) = (
            at.distance(there),
            LazyCell::new(|| layout.stops_a_blow(at, there)),
        );
        let attacks = (0..).zip(self.attacks.iter());
        let mut attacks = attacks
            .filter(|(index, it)| it.enabled && intent.using.is_none_or(|only| only == *index));
        let ready = attacks.clone().find(|(index, it)| {
            self.readiness.is_ready(*index)
                && (it.min_range..=it.range).contains(&distance)
                && (it.kind == AttackKind::Ranged || !*is_barred)
        });
        let near = || {
            attacks.find(|(_, it)| {
                it.kind == AttackKind::Melee
                    && it.min_range == 0.0
                    && distance <= it.range + tuning.ring + EARSHOT
                    && !*is_barred
            })
        };
        ready.or_else(near).map(|(index, _)| (target, index))
    }
}

/// Brings each NPC's claim up to date.
pub(crate) fn claim(
    mut npcs: Query<Rival, Awake>,
    (layout, clock, tuning): (Res<Layout>, Res<Clock>, Res<Live<BrainTuning>>),
    knobs: Res<EffectiveKnobs>,
) {
    let tuning = &tuning.tokens;
    let may_claim = |npc: &RivalItem| {
        !npc.coasting.0 && (*npc.turn != AttackToken::None || npc.awareness.iter().next().is_some())
    };
    parallel::for_each_if(&mut npcs, may_claim, |mut npc| {
        let is_able = npc.condition.can_act();
        let may_wish = is_able && !knobs.suppress_firing;
        let wish = may_wish
            .then(|| npc.wish(&layout, &clock, tuning))
            .flatten();
        let wish = wish.filter(|_| npc.route.travel() != Travel::Crossing);
        let turn = match (*npc.turn, wish) {
            (AttackToken::Taken(_), _) if is_able && npc.attacking.swing().is_some() => *npc.turn,
            (AttackToken::Granted(it), Some(wish))
                if wish == (it.target, it.attack) && clock.since(it.since) < tuning.patience =>
            {
                *npc.turn
            }
            (AttackToken::Waiting(it), Some((target, attack))) if it.target == target => {
                AttackToken::Waiting(TokenClaim { attack, ..it })
            }
            (_, Some((target, attack))) => AttackToken::Waiting(TokenClaim {
                target,
                attack,
                since: clock.tick(),
            }),
            (_, None) => AttackToken::None,
        };
        npc.turn.set_if_neq(turn);
    });
}

/// One NPC's place in the line for one target. Those that hold a token sort first.
type Place = ((Faction, StableId), (bool, Tick, StableId), Entity, f32);

/// Gives tokens to those at the front of each line.
pub(crate) fn deal(
    mut npcs: Query<(Entity, &StableId, &Faction, &Attacks, &mut AttackToken), With<OrderProgress>>,
    mut coasting: Query<&mut Coasting>,
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    (challenge, counter): (Res<Challenge>, Res<CounterTactics>),
) {
    let (tuning, lines) = (&tuning.tokens, Parallel::<Vec<Place>>::default());
    parallel::for_each_cheap(
        &mut npcs.as_readonly(),
        |(npc, &id, &faction, attacks, turn)| {
            if let AttackToken::Waiting(claim)
            | AttackToken::Granted(claim)
            | AttackToken::Taken(claim) = turn
            {
                let cost = (attacks.get(claim.attack as usize)).map_or(0.0, |it| it.tokens);
                let rank = (matches!(turn, AttackToken::Waiting(_)), claim.since, id);
                lines
                    .borrow_local_mut()
                    .push(((faction, claim.target), rank, npc, cost));
            }
        },
    );
    let lines = parallel::sorted(lines, |place| (place.0, place.1));
    let tokens = tuning.per_target
        * challenge.grade.attack_tokens
        * (1.0 + counter.directive().encircle * tuning.encircle_bonus);
    for line in lines.chunk_by(|a, b| a.0 == b.0) {
        let mut taken = 0.0;
        for &(_, (waits, ..), npc, cost) in line {
            // Nobody who needs a token passes one who waits, or a heavy attack would never come.
            let fits = taken == 0.0 || taken + cost <= tokens + 1e-3 || cost == 0.0;
            taken += if fits || !waits { cost } else { f32::INFINITY };
            if waits
                && fits
                && let Ok((.., mut turn)) = npcs.get_mut(npc)
                && let AttackToken::Waiting(claim) = *turn
            {
                *turn = AttackToken::Granted(TokenClaim {
                    since: clock.tick(),
                    ..claim
                });
                coasting
                    .get_mut(npc)
                    .into_iter()
                    .for_each(|mut it| it.0 = false);
            }
        }
    }
}
