//! Fog of war. A campaign places enemies and items where no player has a line of sight, which may be on screen.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ai_director::{
    prelude::*,
    sandbox::{Player, Scenario},
    space::Layout,
};

use super::Animation;
use crate::game::hud::Panels;

/// Seconds in which an NPC fades in, and out.
const FADE_IN: f32 = 0.1;
const FADE_OUT: f32 = 0.6;

#[derive(SystemParam)]
pub struct Fog<'w, 's> {
    players: Query<'w, 's, &'static Transform, With<Player>>,
    layout: Res<'w, Layout>,
    scenario: Res<'w, Scenario>,
    panels: Res<'w, Panels>,
}

impl Fog<'_, '_> {
    pub fn hides(&self, at: Vec3) -> bool {
        let sees = |player: &Transform| self.layout.can_see(player.translation, at, 1.0);
        self.scenario.exit.is_some() && !self.panels.mind && !self.players.iter().any(sees)
    }
}

pub fn fade(
    mut npcs: Query<(&mut Animation, &Transform, &Condition), With<Brain>>,
    fog: Fog,
    time: Res<Time<Real>>,
) {
    for (mut animation, transform, &condition) in &mut npcs {
        let hidden = match condition {
            Condition::Absent => 1.0,
            _ if fog.hides(transform.translation) => {
                animation.hidden + time.delta_secs() / FADE_OUT
            }
            _ => animation.hidden - time.delta_secs() / FADE_IN,
        };
        animation.hidden = hidden.clamp(0.0, 1.0);
    }
}
