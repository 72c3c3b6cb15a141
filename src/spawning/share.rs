//! Which player each new enemy is for.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Wait,
    context::{Player, SpawnContext},
    dice::WeightedPicker,
    job::{JobSettings, PendingSpawn},
};
use crate::actor::Class;
use crate::settings::settings;
use crate::sim::{StableId, Tick};

settings! {
    /// How several players share the enemies.
    pub struct CoOpTuning {
        /// Whether the leader draws more and the weakest fewer. If not, all draw the same.
        enabled: bool = false;
        /// The leader's share, against 1 for any other. Elites and bosses all go to the leader.
        leader: f32 = 2.0, [0.01, 100, "×"];
        /// The share of the player with the least health.
        weakest: f32 = 0.4, [0.01, 100, "×"];
    }
}

/// How far ahead a protagonist is, in the game's own measure. Without it, its kills count.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
pub struct Lead(pub f32);

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Shares {
    pub kills: BTreeMap<StableId, u32>,
    pub dice: WeightedPicker<StableId>,
}

/// The one player who has more than every other.
fn foremost(players: &[&Player], measure: impl Fn(&Player) -> f32) -> Option<StableId> {
    let beats_all = |it: &&&Player| {
        players
            .iter()
            .all(|other| other.id == it.id || measure(it) > measure(other))
    };
    players.iter().find(beats_all).map(|it| it.id)
}

impl Shares {
    pub(super) fn keep_score(&mut self, now: &SpawnContext) {
        self.kills.retain(|&id, _| now.player(id).is_some());
        self.dice.retain(|&id| now.player(id).is_some());
        for player in now.players.iter().filter(|player| player.kills > 0) {
            let kills = self.kills.entry(player.id).or_default();
            *kills = kills.saturating_add(player.kills);
        }
    }

    /// Gives a member a standing player, unless it has one. A reinforcement needs none.
    pub(super) fn assign(
        &mut self,
        member: &mut PendingSpawn,
        terms: &JobSettings,
        now: &SpawnContext,
    ) -> Result<(), Wait> {
        let standing: Vec<_> = now
            .players
            .iter()
            .filter(|it| it.condition.is_standing())
            .collect();
        if let Some((_, turf)) = terms.squad {
            let gap = |it: &&&Player| now.layout.axes.distance(it.position, turf).to_bits();
            member.target = standing.iter().min_by_key(gap).map(|it| it.id);
            return Ok(());
        }
        // It stays with its player for a while, and then tries another, who may have a fair place.
        let mut random = now.seed.stream(
            default(),
            "share",
            Tick(member.ticket.0 ^ (now.clock.tick().0 << 32)),
        );
        let has_one = standing.iter().any(|it| Some(it.id) == member.target);
        if has_one && !random.chance(0.1) {
            return Ok(());
        }
        let tuning = &now.tuning.co_op;
        let kills = |it: &Player| self.kills.get(&it.id).copied().unwrap_or(0) as f32;
        let weakest = foremost(&standing, |it| -it.vitals.share()).filter(|_| tuning.enabled);
        let leader =
            foremost(&standing, |it| it.lead.unwrap_or(kills(it))).filter(|_| tuning.enabled);
        let options = standing.iter().map(|it| {
            let factor =
                |who: Option<StableId>, factor: f32| if who == Some(it.id) { factor } else { 1.0 };
            (
                it.id,
                factor(leader, tuning.leader) * factor(weakest, tuning.weakest),
            )
        });
        let chosen = leader.filter(|_| member.threat.class >= Class::Elite && !has_one);
        member.target =
            chosen.or_else(|| self.dice.roll(&options.collect::<Vec<_>>(), &mut random));
        member.target.map(|_| ()).ok_or(Wait::NoPlayer)
    }
}
