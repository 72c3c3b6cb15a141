//! Player modelling: classifies the player's strategy, and blends in the directive that counters it.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::PlayerSnapshot;
use crate::settings::settings;
use crate::sim::Axes;

settings! {
    /// How all NPCs adjust their tactics to counter the player's. Zero is neutral.
    pub struct Directive {
        /// How many more of them come in from the side.
        flank_bias: f32 = 0.0, [0, 1];
        /// How much further and faster round they go, and how many more may attack at once.
        encircle: f32 = 0.0, [0, 1];
        /// How much straighter and faster they close in.
        rush_bias: f32 = 0.0, [0, 1];
        /// How much more they allow for the target's movement.
        aim_lead: f32 = 0.0, [0, 1];
        /// How much further off those with guns keep, or under zero how much nearer.
        hold_range: f32 = 0.0, [-1, 1];
    }
}

impl Directive {
    fn of([flank_bias, encircle, rush_bias, aim_lead, hold_range]: [f32; 5]) -> Self {
        Self {
            flank_bias,
            encircle,
            rush_bias,
            aim_lead,
            hold_range,
        }
    }

    fn parts(self) -> [f32; 5] {
        [
            self.flank_bias,
            self.encircle,
            self.rush_bias,
            self.aim_lead,
            self.hold_range,
        ]
    }
}

settings! {
    /// How the player's [`Strategy`] is read, and the answer to each. Times are in seconds and
    /// lengths in metres.
    pub struct CounterTacticsTuning {
        /// Scales every answer. At 0 NPCs ignore the player's strategy.
        strength: f32 = 1.0, [0, 1, "×"];
        /// The player is read only while an enemy within this distance has noticed it and has it in sight.
        fight_range: f32 = 25.0, [1, 1000, "m"];
        /// About how much fighting the speed and the distance are averaged over.
        memory: f32 = 4.0, [0.1, 600, "s"];
        /// How far the player can move and still be in one place.
        camp_radius: f32 = 3.0, [0.1, 100, "m"];
        /// How much fighting from one place is camping.
        camp_time: f32 = 5.0, [0.1, 600, "s"];
        /// The speed from which the player is on the move, in metres per second.
        moving_speed: f32 = 2.5, [0, 100, "m/s"];
        /// The fighting distance under which the player is brawling.
        close_range: f32 = 4.5, [0, 1000, "m"];
        /// The fighting distance over which a player who is not on the move is sniping.
        long_range: f32 = 14.0, [0, 1000, "m"];
        /// How long a new reading must last before it is accepted.
        confirm_time: f32 = 2.5, [0, 600, "s"];
        /// How long the directive takes to go from one end to the other.
        blend_time: f32 = 2.0, [0.01, 600, "s"];
        /// The least time between two announcements.
        announce_interval: f32 = 12.0, [0, 3600, "s"];
        /// The answer to camping.
        camping: Directive = Directive::of([0.6, 1.0, 0.0, 0.0, 0.6]);
        /// The answer to kiting.
        kiting: Directive = Directive::of([0.0, 0.0, 1.0, 1.0, -0.6]);
        /// The answer to brawling.
        brawling: Directive = Directive::of([0.3, 0.7, 0.0, 0.3, 1.0]);
        /// The answer to sniping.
        sniping: Directive = Directive::of([0.8, 0.0, 0.6, 0.0, -1.0]);
    }
}

/// The way that the player mostly fights. A team is read as one player, at its mean position and speed.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strategy {
    /// No dominant strategy.
    #[default]
    Mixed,
    /// From one place.
    Camping,
    /// On the move, keeping its distance.
    Kiting,
    /// Up close.
    Brawling,
    /// From far off.
    Sniping,
}

/// NPCs have begun to counter a new [`Strategy`]. Rate-limited, so it can be shown in a kill feed.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StrategyCountered {
    /// What the player is doing.
    pub strategy: Strategy,
}

/// The player's classified strategy, and the directive that counters it. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
pub struct CounterTactics {
    /// Recent speed and fighting distance.
    pub(crate) habits: Option<Vec2>,
    /// The possible camping spot, and the seconds spent fighting from it.
    pub(crate) camp: (Vec3, f32),
    /// The latest classification, and the seconds that it has lasted.
    pub(crate) reading: (Strategy, f32),
    pub(crate) strategy: Strategy,
    pub(crate) directive: Directive,
    pub(crate) announced: Strategy,
    /// Seconds until the next announcement is allowed.
    pub(crate) announce_in: f32,
}

/// The mean position and speed of the players who can act, and the mean fighting distance of those in a fight.
fn as_one(
    players: &[PlayerSnapshot],
    tuning: &CounterTacticsTuning,
) -> Option<(PlayerSnapshot, f32)> {
    let team = || players.iter().filter(|player| player.condition.can_act());
    let gaps = team()
        .filter(|player| !player.is_unwatched)
        .filter_map(|player| player.nearest_enemy);
    let gaps = gaps.filter(|&gap| gap < tuning.fight_range);
    let (count, fighting) = (team().count() as f32, gaps.clone().count() as f32);
    let mean = PlayerSnapshot {
        position: team().map(|player| player.position).sum::<Vec3>() / count,
        speed: team().map(|player| player.speed).sum::<f32>() / count,
        ..default()
    };
    (fighting > 0.0).then(|| (mean, gaps.sum::<f32>() / fighting))
}

impl CounterTactics {
    /// The player's dominant strategy.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// How NPCs counter that strategy.
    pub fn directive(&self) -> Directive {
        self.directive
    }

    /// Advances by `dt` seconds.
    pub(super) fn step(
        &mut self,
        players: &[PlayerSnapshot],
        axes: &Axes,
        dt: f32,
        tuning: &CounterTacticsTuning,
    ) -> Option<StrategyCountered> {
        if players.is_empty() {
            *self = default();
            return None;
        }
        if let Some((player, gap)) = as_one(players, tuning) {
            let reading = self.classify(&player, gap, axes, dt, tuning);
            let (last, lasted) = self.reading;
            let lasted = if reading == last { lasted + dt } else { 0.0 };
            self.reading = (reading, lasted);
            if lasted >= tuning.confirm_time {
                self.strategy = reading;
            }
        }
        let answer = match self.strategy {
            Strategy::Mixed => default(),
            Strategy::Camping => tuning.camping,
            Strategy::Kiting => tuning.kiting,
            Strategy::Brawling => tuning.brawling,
            Strategy::Sniping => tuning.sniping,
        };
        let (mut parts, most) = (self.directive.parts(), dt / tuning.blend_time);
        for (part, wanted) in parts.iter_mut().zip(answer.parts()) {
            *part = (wanted * tuning.strength).clamp(*part - most, *part + most);
        }
        self.directive = Directive::of(parts);

        self.announce_in = (self.announce_in - dt).max(0.0);
        let is_news = ![self.announced, Strategy::Mixed].contains(&self.strategy);
        (is_news && self.announce_in == 0.0 && tuning.strength > 0.0).then(|| {
            (self.announced, self.announce_in) = (self.strategy, tuning.announce_interval);
            StrategyCountered {
                strategy: self.strategy,
            }
        })
    }

    fn classify(
        &mut self,
        player: &PlayerSnapshot,
        gap: f32,
        axes: &Axes,
        dt: f32,
        tuning: &CounterTacticsTuning,
    ) -> Strategy {
        let now = Vec2::new(player.speed, gap);
        let smoothing = (dt / tuning.memory).min(1.0);
        let habits = self.habits.unwrap_or(now).lerp(now, smoothing);
        self.habits = Some(habits);
        let (spot, camped) = &mut self.camp;
        if axes.distance(*spot, player.position) > tuning.camp_radius {
            (*spot, *camped) = (player.position, 0.0);
        }
        *camped += dt;
        match habits.into() {
            _ if *camped >= tuning.camp_time => Strategy::Camping,
            (_, distance) if distance < tuning.close_range => Strategy::Brawling,
            (speed, _) if speed >= tuning.moving_speed => Strategy::Kiting,
            // Require some movement, because a stationary player will soon be classed as camping.
            (speed, distance) if distance > tuning.long_range && speed > 0.1 => Strategy::Sniping,
            _ => Strategy::Mixed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_announced_seldom_and_it_is_neutral_with_no_player() {
        const DT: f32 = 1.0 / 64.0;
        let (mut counter, mut announced) = (CounterTactics::default(), Vec::new());
        let mut player = PlayerSnapshot::default();
        for tick in 0..64 * 60 {
            // The player runs constantly, and alternates between near and far.
            (player.speed, player.position.x) = (4.0, tick as f32 / 16.0);
            player.nearest_enemy = Some(if tick / (64 * 6) % 2 == 0 { 8.0 } else { 0.5 });
            let news = counter.step(&[player], &default(), DT, &default());
            announced.extend(news.map(|_| tick));
        }
        let is_spaced = |pair: &[i32]| pair[1] - pair[0] >= 64 * 12;
        assert!(announced.len() >= 3 && announced.windows(2).all(is_spaced));
        assert_ne!(counter.directive(), Directive::default());
        counter.step(&[], &default(), DT, &default());
        assert_eq!((counter.strategy(), counter.directive()), default());
    }
}
