//! Save conversions for order progress, link crossings, attacks, dodges and specialist state.

use bevy::prelude::*;

use super::Recorded;
use crate::brain::{
    AttackPhase, Attacking, DesiredMotion, Dodging, Effects, Notes, Route, Shield, Stance, Swing,
    Travel,
    attack::{
        cooldowns::{AttackCooldowns, AttackState},
        token::{AttackToken, TokenClaim},
    },
    combat::dodge::DodgeReflex,
    route::links::{self, LinkState},
    tasks::{cover::Cover, progress::OrderProgress},
};
use crate::save::schema::brain;
use crate::sim::Tick;
use crate::space::LinkKind;

unchanged!(AttackPhase, LinkKind);

fields!(OrderProgress => brain::OrderProgress {
    order, notes, passed, interacted, cover; intent, overruled, staring, has_intent
});
fields!(Cover => brain::Cover { spot, threat, until, is_cut_off });
fields!(Notes => brain::Notes { stage, count, amount, since, spot });
fields!(links::LinkRecord => brain::Links { next as crossing, deadline, automatic, landing, shunned, failures; delays });
newtype!(LinkState => Option<brain::Links>);

newtype!(Attacking => Option<brain::Swing>);
fields!(Swing => brain::Swing { attack, phase, started, ticks });
newtype!(AttackCooldowns => Option<brain::AttackCooldowns>);
fields!(AttackState => brain::AttackCooldowns { waits, cooled, target, aim, lunge });
variants!(AttackToken => brain::AttackToken { None, Waiting(claim), Granted(claim), Taken(claim) });
fields!(TokenClaim => brain::Claim { target, attack, since });

newtype!(Dodging => Option<(Vec3, Tick)>);
variants!(DodgeReflex => brain::DodgeReflex { Ready, ReactingUntil(tick), RestingUntil(tick) });

fields!(Effects => brain::Effects { speed, damage, until });
newtype!(Shield => Option<f32>);
fields!(Stance => brain::Stance { notes, fallen });

/// The path is left out: only the exact-resume part has it.
impl Recorded for Route {
    type Record = brain::Journey;

    fn record(&self) -> brain::Journey {
        let is_crossing = self.travel == Travel::Crossing;
        brain::Journey {
            travel: match self.travel {
                Travel::Going => Travel::Planning,
                other => other,
            },
            rest: self.rest,
            links: self.links.record().map(|links| brain::Links {
                crossing: links.crossing.filter(|_| is_crossing),
                ..links
            }),
        }
    }

    fn restore(record: brain::Journey) -> Self {
        Self::without_a_path(record.travel, record.rest, LinkState::restore(record.links))
    }
}

/// Only knock-back is kept.
impl Recorded for DesiredMotion {
    type Record = Vec3;

    fn record(&self) -> Vec3 {
        self.push
    }

    fn restore(push: Vec3) -> Self {
        let mut motion = Self::default();
        motion.push = push;
        motion
    }
}
