//! The client's window: the keyboard, and a line drawing of what the client has been sent.

use std::f32::consts::TAU;

use bevy::{camera::ScalingMode, color::palettes::tailwind::*, prelude::*};
use bevy_ai_director::{
    brain::{AttackPhase, Dodging, Shield},
    commander::Bark,
    npc_type::NpcTypeName,
    prelude::*,
};
use bevy_ai_director_replicon::ShownTick;
use bevy_replicon::prelude::*;

use crate::client::{BotPlays, OwnId};
use crate::protocol::{BULLET_SECONDS, GROUND, Input, Launch, Placement, Player, WALLS};
use crate::transport::Result;

const RADIUS: f32 = 0.4;
/// The size of a pixel of text, in metres.
const TEXT_SCALE: f32 = 0.03;
const BARK_SECONDS: f32 = 2.0;

/// Where an actor is drawn. It follows the server's position smoothly.
#[derive(Component)]
struct DrawnAt(Vec2);

#[derive(Component)]
struct StatusLine;

/// The time at which a bark's words go.
#[derive(Component)]
struct Expires(f32);

pub fn app() -> Result<App> {
    let needs_x11 = cfg!(all(unix, not(target_os = "macos")));
    if needs_x11 && std::env::var_os("DISPLAY").is_none_or(|display| display.is_empty()) {
        return Err("there is no display; pass `--headless`".into());
    }
    let window = WindowPlugin {
        primary_window: Some(Window {
            title: "bevy_ai_director co-op".to_owned(),
            ..default()
        }),
        ..default()
    };
    let keyboard = send_keys
        .run_if(in_state(ClientState::Connected))
        .run_if(resource_equals(BotPlays(false)));
    let drawing = (follow, draw_level, draw_actors, draw_npcs, draw_bullets);
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(window))
        .add_systems(Startup, setup)
        .add_systems(FixedUpdate, keyboard)
        .add_systems(Update, (toggle_bot, drawing.chain(), show_barks, show_mood));
    Ok(app)
}

fn text(words: String, at: Vec2) -> impl Bundle {
    let transform = Transform::from_translation(at.extend(1.0));
    let scale = Vec3::splat(TEXT_SCALE);
    (Text2d::new(words), transform.with_scale(scale))
}

fn setup(mut commands: Commands) {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::AutoMin {
            min_width: GROUND.x + 2.0,
            min_height: GROUND.y + 5.0,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::Orthographic(projection)));
    let top = Vec2::Y * (GROUND.y / 2.0 + 1.2);
    let help = "WASD moves. The arrow keys shoot. B gives control to the bot, or takes it back.";
    commands.spawn(text(help.to_owned(), -top));
    commands.spawn((text(String::new(), top), StatusLine));
}

fn send_keys(keys: Res<ButtonInput<KeyCode>>, mut inputs: MessageWriter<Input>) {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
    let axis = |less: KeyCode, more: KeyCode| {
        f32::from(i8::from(keys.pressed(more)) - i8::from(keys.pressed(less)))
    };
    inputs.write(Input {
        movement: Vec2::new(axis(KeyA, KeyD), axis(KeyS, KeyW)),
        fire: Vec2::new(axis(ArrowLeft, ArrowRight), axis(ArrowDown, ArrowUp)),
    });
}

fn toggle_bot(keys: Res<ButtonInput<KeyCode>>, mut bot: ResMut<BotPlays>) {
    if keys.just_pressed(KeyCode::KeyB) {
        bot.0 = !bot.0;
        info!("{} control", if bot.0 { "the bot has" } else { "you have" });
    }
}

fn follow(
    mut actors: Query<(Entity, &Placement, Option<&mut DrawnAt>)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (actor, placement, drawn) in &mut actors {
        let position = placement.position();
        match drawn {
            Some(mut drawn) => drawn.0.smooth_nudge(&position, 20.0, time.delta_secs()),
            None => _ = commands.entity(actor).try_insert(DrawnAt(position)),
        }
    }
}

fn draw_level(mut gizmos: Gizmos) {
    for (middle, size) in WALLS.into_iter().chain([(Vec2::ZERO, GROUND)]) {
        gizmos.rect_2d(middle, size, SLATE_400);
    }
}

fn alert_color(alert: AlertLevel) -> Srgba {
    match alert {
        AlertLevel::Calm => SLATE_300,
        AlertLevel::Suspicious => YELLOW_300,
        AlertLevel::Alert => ORANGE_400,
        AlertLevel::Combat => RED_500,
    }
}

/// A horizontal line that is a metre long when `share` is 1.
fn draw_bar(gizmos: &mut Gizmos, middle: Vec2, share: f32, color: Srgba) {
    let left = middle - Vec2::X * 0.5;
    gizmos.line_2d(left, left + Vec2::X * share, color);
}

type Body<'a> = (&'a DrawnAt, &'a Placement, &'a Vitals, &'a Condition);

fn draw_actors(
    actors: Query<(Body, Option<&Player>, Option<&AlertLevel>)>,
    id: Res<OwnId>,
    mut gizmos: Gizmos,
) {
    for ((&DrawnAt(at), placement, vitals, condition), player, alert) in &actors {
        let color = match player {
            _ if !condition.is_standing() => SLATE_600,
            Some(player) if player.0 == id.0 => GREEN_400,
            Some(_) => SKY_400,
            None => alert_color(alert.copied().unwrap_or_default()),
        };
        gizmos.circle_2d(at, RADIUS, color);
        gizmos.line_2d(at, at + placement.facing() * RADIUS * 1.6, color);
        draw_bar(&mut gizmos, at - Vec2::Y * 0.7, vitals.share(), color);
    }
}

type Npc<'a> = (
    (&'a DrawnAt, &'a Placement),
    (&'a Attacking, &'a Dodging),
    (Option<&'a Shield>, Option<&'a Awareness>),
);

fn draw_npcs(
    npcs: Query<Npc>,
    players: Query<(&Player, &StableId)>,
    (id, now): (Res<OwnId>, Res<ShownTick>),
    mut gizmos: Gizmos,
) {
    let own = players.iter().find(|(player, _)| player.0 == id.0);
    for ((&DrawnAt(at), placement), (attacking, dodging), (shield, awareness)) in &npcs {
        let mut arc = |angle: f32, radius: f32, color: Srgba| {
            let start = Vec2::Y.angle_to(placement.facing()) - angle / 2.0;
            let isometry = Isometry2d::new(at, Rot2::radians(start));
            gizmos.arc_2d(isometry, angle, radius, color);
        };
        if let Some(swing) = attacking.swing() {
            let progress = swing.progress(now.0);
            match swing.phase {
                AttackPhase::WindUp => arc(TAU * progress, 0.9, AMBER_300),
                AttackPhase::Strike => arc(TAU, 1.1, RED_400),
                AttackPhase::Recovery => arc(TAU * (1.0 - progress), 0.9, SLATE_500),
            }
        }
        if let Some(degrees) = shield.and_then(Shield::arc) {
            arc(degrees.to_radians(), 0.65, CYAN_300);
        }
        if let Some(velocity) = dodging.velocity() {
            gizmos.line_2d(at, at - velocity.xy() * 0.2, SLATE_100);
        }
        if let Some(meter) = awareness.zip(own).and_then(|(it, (_, &own))| it.of(own)) {
            draw_bar(&mut gizmos, at + Vec2::Y * 0.7, meter.level(), FUCHSIA_400);
        }
    }
}

/// Flies each bullet until it meets a wall or seems to hit. The server decides what it really did.
fn draw_bullets(
    mut launches: MessageReader<Launch>,
    mut bullets: Local<Vec<(Launch, f32)>>,
    actors: Query<(&DrawnAt, &Condition, Has<Player>)>,
    time: Res<Time>,
    mut gizmos: Gizmos,
) {
    let now = time.elapsed_secs();
    bullets.extend(launches.read().map(|&launch| (launch, now)));
    bullets.retain(|&(launch, fired)| {
        let at = launch.from + launch.velocity * (now - fired);
        let color = if launch.is_friendly {
            GREEN_300
        } else {
            RED_300
        };
        gizmos.line_2d(at, at - launch.velocity * 0.02, color);
        let mut walls = WALLS.into_iter();
        let in_wall = walls.any(|(middle, size)| Rect::from_center_size(middle, size).contains(at));
        let hits = actors.iter().any(|(actor, condition, is_player)| {
            is_player != launch.is_friendly
                && condition.is_standing()
                && actor.0.distance(at) < RADIUS
        });
        now - fired < BULLET_SECONDS && !in_wall && !hits
    });
}

fn show_barks(
    mut barks: MessageReader<Bark>,
    speakers: Query<(&Placement, &NpcTypeName)>,
    labels: Query<(Entity, &Expires)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    let now = time.elapsed_secs();
    for bark in barks.read() {
        if let Ok((placement, kind)) = speakers.get(bark.npc) {
            let words = format!("{}: {}", kind.name(), bark.reason);
            let label = text(words, placement.position() + Vec2::Y * 1.5);
            commands.spawn((label, Expires(now + BARK_SECONDS)));
        }
    }
    for (label, _) in labels.iter().filter(|(_, expires)| expires.0 < now) {
        commands.entity(label).despawn();
    }
}

/// The base is the one entity that has an alert level and no place.
fn show_mood(
    mood: Res<Mood>,
    bases: Query<&AlertLevel, Without<Placement>>,
    mut line: Single<&mut Text2d, With<StatusLine>>,
    mut background: ResMut<ClearColor>,
) {
    background.0 = Color::srgb(0.03 + 0.12 * mood.dread, 0.04, 0.06 + 0.06 * mood.calm);
    line.0 = match bases.iter().next() {
        Some(alert) => format!(
            "Base: {alert:?}    tension {:.2}    dread {:.2}    calm {:.2}",
            mood.tension, mood.dread, mood.calm
        ),
        None => "Connecting".to_owned(),
    };
}
