//! Converting an NPC's progress with its order, links, attacks, dodges and its specialty.

use bevy::prelude::*;

use super::Recorded;
use crate::brain::{
    AttackPhase, Attacking, DesiredMotion, Dodging, Effects, Notes, Route, Shield, Stance, Swing,
    Travel,
    combat::{Arms, Readiness},
    cover::Cover,
    crossing::{self, Links},
    dodge::Reflex,
    intend::Conduct,
    tokens::{Claim, Turn},
};
use crate::save::schema;
use crate::sim::Tick;
use crate::space::LinkKind;

unchanged!(AttackPhase, LinkKind);

fields!(Conduct => schema::OrderProgress {
    order, notes, passed, interacted, cover; intent, overruled, staring, has_intent
});
fields!(Cover => schema::Cover { spot, threat, until, is_cut_off });
fields!(Notes => schema::Notes { stage, count, amount, since, spot });
fields!(crossing::Record => schema::Links { next as crossing, deadline, automatic, landing, shunned, failures; delays });
newtype!(Links => Option<schema::Links>);

newtype!(Attacking => Option<schema::Swing>);
fields!(Swing => schema::Swing { attack, phase, started, ticks });
newtype!(Readiness => Option<schema::AttackCooldowns>);
fields!(Arms => schema::AttackCooldowns { waits, cooled, target, aim, lunge });
variants!(Turn => schema::AttackToken { None, Waiting(claim), Granted(claim), Taken(claim) });
fields!(Claim => schema::Claim { target, attack, since });

newtype!(Dodging => Option<(Vec3, Tick)>);
variants!(Reflex => schema::DodgeReflex { Ready, ReactingUntil(tick), RestingUntil(tick) });

fields!(Effects => schema::Effects { speed, damage, until });
newtype!(Shield => Option<f32>);
fields!(Stance => schema::Stance { notes, fallen });

/// The rest of it is the path.
impl Recorded for Route {
    type Record = schema::Journey;

    fn record(&self) -> schema::Journey {
        let is_crossing = self.travel == Travel::Crossing;
        schema::Journey {
            travel: match self.travel {
                Travel::Going => Travel::Planning,
                other => other,
            },
            rest: self.rest,
            links: self.links.record().map(|links| schema::Links {
                crossing: links.crossing.filter(|_| is_crossing),
                ..links
            }),
        }
    }

    fn restore(record: schema::Journey) -> Self {
        Self::without_a_path(record.travel, record.rest, Links::restore(record.links))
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
