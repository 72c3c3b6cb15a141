//! A survivors game whose horde grows to 5,000: `cargo run --release --example survivors`.
//!
//! It needs no window. A bot runs in a circle with an aura that hurts what is near, and the score is printed.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{
    brain::Impulse,
    prelude::*,
    spawning::{Composition, Horde, Reward},
    tuning::Preset,
};

const SECONDS: u32 = 40;

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, enemies, game))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    for second in 1..=SECONDS {
        (0..64).for_each(|_| app.update());
        if second % 5 == 0 {
            let alive = app.world_mut().query::<&Brain>().iter(app.world()).len();
            let Score { experience, damage } = app.world().resource();
            println!(
                "{second} s: {alive} alive, {experience:.0} experience, {damage:.0} damage taken"
            );
        }
    }
}

/// This and `spawn` are all that the AI needs.
fn enemies(app: &mut App) {
    let horde = Horde::new(Composition::of("swarmer"), [(0.0, 50), (30.0, 5000)]);
    app.add_plugins(DirectorPlugin::xy())
        .insert_resource(Tuning::default().with_preset(Preset::Survivors))
        .insert_resource(SpawnPlan::default().with_horde(horde))
        .add_systems(FixedUpdate, spawn.after(DirectorSystems::All));
    // With a `Camera` there is no need to say what the screen shows.
    let screen = PlayerView::Around(Vec2::new(32.0, 18.0));
    app.world_mut().spawn((Protagonist, screen));
}

fn spawn(
    (mut requests, mut outrun): (MessageReader<SpawnRequest>, MessageReader<Reclaim>),
    types: Res<NpcTypes>,
    mut commands: Commands,
) {
    let npcs = requests
        .read()
        .filter_map(|request| types.bundle_for(request));
    commands.spawn_batch(Vec::from_iter(npcs));
    for reclaim in outrun.read() {
        commands.entity(reclaim.npc).try_despawn();
    }
}

#[derive(Resource, Default)]
struct Score {
    experience: f32,
    damage: f32,
}

fn game(app: &mut App) {
    let rules = (run_in_a_circle, aura, keep_score).chain();
    app.init_resource::<Score>()
        .add_systems(FixedUpdate, rules.before(DirectorSystems::All));
}

fn run_in_a_circle(mut player: Single<&mut Transform, With<Protagonist>>, time: Res<Time>) {
    let heading = Vec2::from_angle(time.elapsed_secs() * 0.2).extend(0.0);
    player.translation += heading * 4.0 * time.delta_secs();
}

/// Hurts the enemies within 3 m, and pushes them away.
fn aura(
    player: Single<&Transform, With<Protagonist>>,
    mut npcs: Query<(Entity, &Transform, &mut Vitals), With<Brain>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (npc, at, mut vitals) in &mut npcs {
        let away = at.translation - player.translation;
        if away.length() < 3.0 {
            vitals.health -= 15.0 * time.delta_secs();
            match vitals.health > 0.0 {
                true => {
                    _ = commands.write_message(Impulse::new(npc, away.normalize_or_zero() * 0.3))
                }
                false => commands.entity(npc).despawn(),
            }
        }
    }
}

fn keep_score(
    mut rewards: MessageReader<Reward>,
    mut strikes: MessageReader<Strike>,
    mut score: ResMut<Score>,
) {
    score.experience += rewards.read().map(|reward| reward.amount).sum::<f32>();
    score.damage += strikes.read().map(|strike| strike.damage).sum::<f32>();
}
