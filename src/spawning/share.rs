//! Co-op sharing: assigns each new enemy to a player.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Wait,
    context::{Player, SpawnContext},
    job::{JobSettings, PendingSpawn},
    weighted_picker::WeightedPicker,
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

/// How far ahead a protagonist is, in the game's own measure. Without this component, its kill count is used.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
pub struct Lead(pub f32);

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Shares {
    pub kills: BTreeMap<StableId, u32>,
    pub owed: WeightedPicker<StableId>,
}

/// The player with the strictly highest `measure`, or `None` on a tie.
fn unique_best(players: &[&Player], measure: impl Fn(&Player) -> f32) -> Option<StableId> {
    let best = players.iter().find(|player| {
        let beats = |other: &&Player| other.id == player.id || measure(player) > measure(other);
        players.iter().all(beats)
    });
    best.map(|player| player.id)
}

/// Whether a player has teammates, and is far from them all. Flow knows that better than straight lines do.
fn has_strayed(player: &Player, ctx: &SpawnContext) -> bool {
    let others = ctx.players.iter().filter(|other| other.id != player.id);
    let gaps = others.map(|other| ctx.layout.axes.distance(other.position, player.position));
    let along_the_level = ctx.flow.of(player.id).map(|own| own.has_strayed);
    along_the_level.unwrap_or_else(|| gaps.reduce(f32::min) > Some(ctx.stray_distance))
}

impl Shares {
    pub(super) fn count_kills(&mut self, ctx: &SpawnContext) {
        self.kills.retain(|&id, _| ctx.player(id).is_some());
        self.owed.0.retain(|&id, _| ctx.player(id).is_some());
        for player in ctx.players.iter().filter(|player| player.kills > 0) {
            let kills = self.kills.entry(player.id).or_default();
            *kills = kills.saturating_add(player.kills);
        }
    }

    /// Assigns a member a player as its target, unless it has one. A reinforcement needs none.
    pub(super) fn assign(
        &mut self,
        member: &mut PendingSpawn,
        terms: &JobSettings,
        ctx: &SpawnContext,
    ) -> Result<(), Wait> {
        if let Some((_, turf)) = terms.squad {
            member.target = ctx.nearest_standing_player(turf).map(|player| player.id);
            return Ok(());
        }
        let standing = Vec::from_iter(ctx.standing_players());
        // A member usually keeps its player, but sometimes picks again, since another player may have a fair place.
        let salt = Tick(member.ticket.0 ^ (ctx.clock.tick().0 << 32));
        let mut random = ctx.seed.stream(default(), "share", salt);
        let is_favoured = |player: &&Player| {
            !standing.is_empty() && terms.favours.downed > 0.0 && player.condition.can_be_woken()
        };
        let targets = || {
            standing
                .iter()
                .copied()
                .chain(ctx.players.iter().filter(is_favoured))
        };
        let has_one = targets().any(|player| Some(player.id) == member.target);
        if has_one && !random.chance(0.1) {
            return Ok(());
        }
        let tuning = &ctx.tuning.co_op;
        let kills = |player: &Player| self.kills.get(&player.id).copied().unwrap_or(0) as f32;
        let weakest =
            unique_best(&standing, |player| -player.vitals.share()).filter(|_| tuning.enabled);
        let leader = unique_best(&standing, |player| player.lead.unwrap_or(kills(player)))
            .filter(|_| tuning.enabled);
        let options = targets().map(|player| {
            let factor = |who, factor: f32| if who == Some(player.id) { factor } else { 1.0 };
            let weight = factor(leader, tuning.leader) * factor(weakest, tuning.weakest);
            let favour = match player.condition.is_standing() {
                true if has_strayed(player, ctx) => terms.favours.strayed,
                true => 1.0,
                false => terms.favours.downed,
            };
            (player.id, weight * favour)
        });
        let chosen = leader.filter(|_| member.threat.class >= Class::Elite && !has_one);
        member.target =
            chosen.or_else(|| self.owed.roll(&options.collect::<Vec<_>>(), &mut random));
        member.target.map(|_| ()).ok_or(Wait::NoPlayer)
    }
}
