//! The control: replicates the AI's components as they are, with no `DirectorRepliconPlugin`.

use bevy::prelude::*;
use bevy_ai_director::{
    brain::{Dodging, Rallied, Shield, Stance},
    commander::Bark,
    npc_type::NpcTypeName,
    prelude::*,
    sim::{Clock, Tick},
};
use bevy_ai_director_replicon::ShownTick;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

/// Carries the tick and the mood on a replicated entity.
#[derive(Component, Serialize, Deserialize, Default, PartialEq)]
struct RunState(Tick, Mood);

fn spawn_state(mut commands: Commands) {
    commands.spawn((Replicated, RunState::default()));
}

fn write_state(mut state: Single<&mut RunState>, clock: Res<Clock>, mood: Res<Mood>) {
    state.set_if_neq(RunState(clock.tick(), *mood));
}

fn read_state(state: Single<&RunState>, mut tick: ResMut<ShownTick>, mut mood: ResMut<Mood>) {
    (tick.0, *mood) = (state.0, state.1);
}

pub fn plugin(app: &mut App) {
    let write = write_state.run_if(in_state(ServerState::Running));
    app.replicate::<Attacking>()
        .replicate::<AlertLevel>()
        .replicate::<Dodging>()
        .replicate::<Shield>()
        .replicate::<Stance>()
        .replicate::<Awareness>()
        .replicate::<NpcTypeName>()
        .replicate::<RunState>()
        .add_message::<Strike>()
        .add_message::<Shot>()
        .add_message::<Bark>()
        .add_message::<Rallied>()
        .init_resource::<ShownTick>()
        .init_resource::<Mood>()
        .add_systems(OnEnter(ServerState::Running), spawn_state)
        .add_systems(FixedPostUpdate, write)
        .add_systems(Update, read_state.run_if(in_state(ClientState::Connected)));
}
