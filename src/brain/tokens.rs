//! Taking turns to attack. Each NPC holds its own claim, so a token cannot leak.

use std::cell::LazyCell;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{
    AttackKind, Attacking, Attacks, BrainTuning, Route, Travel, carry_out::expected_position,
    combat::Readiness, intend::Conduct,
};
use crate::actor::{Awake, Coasting, Condition, Faction, Pose};
use crate::knowledge::Contacts;
use crate::pacing::{Challenge, CounterTactics, EffectiveKnobs};
use crate::perception::{Awareness, Meter, Subject};
use crate::sim::{
    Clock, Live, StableId, Tick, settings,
    spread::{self, Finds},
};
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

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Claim {
    pub target: StableId,
    pub attack: u32,
    pub since: Tick,
}

#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub(crate) enum Turn {
    #[default]
    None,
    Waiting(Claim),
    Granted(Claim),
    /// Its attack has begun.
    Taken(Claim),
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Rival {
    pose: &'static Pose,
    condition: &'static Condition,
    conduct: &'static Conduct,
    route: &'static Route,
    coasting: &'static Coasting,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    attacks: &'static Attacks,
    attacking: &'static Attacking,
    readiness: &'static Readiness,
    turn: &'static mut Turn,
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
pub(super) fn claim(
    mut npcs: Query<Rival, Awake>,
    (layout, clock, tuning): (Res<Layout>, Res<Clock>, Res<Live<BrainTuning>>),
    knobs: Res<EffectiveKnobs>,
) {
    let tuning = &tuning.tokens;
    let may_claim = |npc: &RivalItem| {
        !npc.coasting.0 && (*npc.turn != Turn::None || npc.awareness.iter().next().is_some())
    };
    spread::each_if(&mut npcs, may_claim, |mut npc| {
        let is_able = npc.condition.can_act();
        let may_wish = is_able && !knobs.suppress_firing;
        let wish = may_wish
            .then(|| npc.wish(&layout, &clock, tuning))
            .flatten();
        let wish = wish.filter(|_| npc.route.travel() != Travel::Crossing);
        let turn = match (*npc.turn, wish) {
            (Turn::Taken(_), _) if is_able && npc.attacking.swing().is_some() => *npc.turn,
            (Turn::Granted(it), Some(wish))
                if wish == (it.target, it.attack) && clock.since(it.since) < tuning.patience =>
            {
                *npc.turn
            }
            (Turn::Waiting(it), Some((target, attack))) if it.target == target => {
                Turn::Waiting(Claim { attack, ..it })
            }
            (_, Some((target, attack))) => Turn::Waiting(Claim {
                target,
                attack,
                since: clock.tick(),
            }),
            (_, None) => Turn::None,
        };
        npc.turn.set_if_neq(turn);
    });
}

/// One NPC's place in the line for one target. Those that hold a token sort first.
type Place = ((Faction, StableId), (bool, Tick, StableId), Entity, f32);

/// Gives tokens to those at the front of each line.
pub(super) fn deal(
    mut npcs: Query<(Entity, &StableId, &Faction, &Attacks, &mut Turn), With<Conduct>>,
    mut coasting: Query<&mut Coasting>,
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    (challenge, counter): (Res<Challenge>, Res<CounterTactics>),
) {
    let (tuning, lines) = (&tuning.tokens, Finds::<Place>::default());
    spread::skim(
        &mut npcs.as_readonly(),
        |(npc, &id, &faction, attacks, turn)| {
            if let Turn::Waiting(claim) | Turn::Granted(claim) | Turn::Taken(claim) = turn {
                let cost = (attacks.get(claim.attack as usize)).map_or(0.0, |it| it.tokens);
                let rank = (matches!(turn, Turn::Waiting(_)), claim.since, id);
                lines.push(((faction, claim.target), rank, npc, cost));
            }
        },
    );
    let lines = lines.sorted(|place| (place.0, place.1));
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
                && let Turn::Waiting(claim) = *turn
            {
                *turn = Turn::Granted(Claim {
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
