//! Keys and mouse, through leafwing-input-manager.

use bevy::prelude::*;
use bevy_ai_director::{
    debug::Workbench,
    pacing::Difficulty,
    prelude::*,
    sandbox::{Bot, Controls, Loadout, SandboxSystems, Weapon},
    tuning::Preset,
};
use bevy_egui::{EguiOutput, input::EguiWantsInput};
use leafwing_input_manager::prelude::*;

use super::{
    IsYou,
    hud::Panels,
    session::{self, Notice, Session},
    touch::TouchControls,
};

/// Every key and what it does, as the HUD lists them.
pub const KEYS: [(&str, &str); 18] = [
    ("W A S D", "move"),
    ("Mouse", "aim"),
    ("Click, Space", "shoot"),
    ("Shift", "sneak"),
    ("E", "take down"),
    ("Q", "throw a decoy"),
    ("F", "drag a body"),
    ("X", "next weapon"),
    ("B", "let a bot play"),
    ("V", "what the AI knows"),
    ("Tab", "workbench"),
    ("P", "pause"),
    ("R", "restart"),
    ("N", "next scenario"),
    ("T", "pacing preset"),
    ("G", "difficulty"),
    ("K, L", "save, load"),
    ("H", "this list"),
];

/// An action that a button of the HUD asks for.
#[derive(Message, Clone, Copy)]
pub struct Requested(pub Action);

#[derive(Actionlike, Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    #[actionlike(DualAxis)]
    Move,
    Sneak,
    Shoot,
    TakeDown,
    Drag,
    Decoy,
    Weapon,
    Pause,
    Restart,
    NextScenario,
    Workbench,
    Close,
    Mind,
    Help,
    Bot,
    Preset,
    Difficulty,
    Save,
    Load,
}

fn bind(mut commands: Commands) {
    let keys = InputMap::new([
        (Action::Sneak, KeyCode::ShiftLeft),
        (Action::Sneak, KeyCode::ShiftRight),
        (Action::Shoot, KeyCode::Space),
        (Action::TakeDown, KeyCode::KeyE),
        (Action::Drag, KeyCode::KeyF),
        (Action::Decoy, KeyCode::KeyQ),
        (Action::Weapon, KeyCode::KeyX),
        (Action::Pause, KeyCode::KeyP),
        (Action::Restart, KeyCode::KeyR),
        (Action::NextScenario, KeyCode::KeyN),
        (Action::Workbench, KeyCode::Tab),
        (Action::Bot, KeyCode::KeyB),
        (Action::Preset, KeyCode::KeyT),
        (Action::Difficulty, KeyCode::KeyG),
        (Action::Close, KeyCode::Escape),
        (Action::Mind, KeyCode::KeyV),
        (Action::Help, KeyCode::KeyH),
        (Action::Save, KeyCode::KeyK),
        (Action::Load, KeyCode::KeyL),
    ]);
    commands.spawn(
        keys.with(Action::Shoot, MouseButton::Left)
            .with_dual_axis(Action::Move, VirtualDPad::wasd())
            .with_dual_axis(Action::Move, VirtualDPad::arrow_keys()),
    );
}

fn steer(
    actions: Single<&ActionState<Action>>,
    player: Single<(&mut Controls, &Transform), Without<Bot>>,
    camera: Single<(&Camera, &GlobalTransform)>,
    (window, touch): (Single<&Window>, Res<TouchControls>),
    (egui, outputs): (Res<EguiWantsInput>, Query<&EguiOutput>),
) {
    let ((mut controls, player), (camera, view)) = (player.into_inner(), *camera);
    if touch.is_in_use {
        *controls = touch.controls(player.up().xy());
        return;
    }
    let cursor = window
        .cursor_position()
        .and_then(|at| camera.viewport_to_world_2d(view, at).ok());
    let has_keys = !is_typing(outputs);
    let held = |action| actions.pressed(&action) && has_keys;
    controls.movement = actions.clamped_axis_pair(&Action::Move) * f32::from(has_keys);
    controls.aim = cursor.map_or(controls.movement, |at| at - player.translation.xy());
    controls.sneak = held(Action::Sneak);
    controls.fire = held(Action::Shoot) && !egui.wants_any_pointer_input();
    controls.take_down = held(Action::TakeDown);
    controls.drag = held(Action::Drag);
    controls.decoy = held(Action::Decoy);
}

/// The choice after the current one, round and round.
fn after<T: Copy + PartialEq>(choices: &[T], current: Option<T>) -> T {
    let index = choices.iter().position(|&choice| Some(choice) == current);
    choices[index.map_or(0, |index| (index + 1) % choices.len())]
}

fn command(
    (actions, mut requests): (Single<&ActionState<Action>>, MessageReader<Requested>),
    (players, mut loadouts): (Query<Entity, IsYou>, Query<&mut Loadout>),
    (knobs, mut tuning, mut difficulty): (Res<Knobs>, ResMut<Tuning>, ResMut<Difficulty>),
    (mut session, mut workbench): (ResMut<Session>, ResMut<Workbench>),
    (mut time, mut panels): (ResMut<Time<Virtual>>, ResMut<Panels>),
    mut commands: Commands,
) {
    let requested = requests.read().map(|request| request.0);
    for action in actions.get_just_pressed().into_iter().chain(requested) {
        match action {
            Action::Pause if time.is_paused() => time.unpause(),
            Action::Pause => time.pause(),
            Action::Workbench => workbench.toggle(),
            Action::Close => (*workbench, panels.keys) = (Workbench::Closed, false),
            Action::Mind => panels.mind = !panels.mind,
            Action::Help => panels.keys = !panels.keys,
            Action::Weapon => {
                for mut loadout in &mut loadouts {
                    loadout.weapon = after(Weapon::ALL, Some(loadout.weapon));
                }
            }
            Action::Restart => commands.queue(session.restart(*knobs, *tuning, *difficulty)),
            Action::Preset => {
                let preset = after(Preset::ALL, session.preset);
                (*tuning, session.preset) = (tuning.with_preset(preset), Some(preset));
                commands.write_message(Notice(format!("Pacing preset: {preset:?}")));
            }
            Action::Difficulty => {
                use Difficulty::{Adaptive, Easy, Hard, Normal};
                *difficulty = after(&[Easy, Normal, Hard, Adaptive], Some(*difficulty));
                commands.write_message(Notice(format!("Difficulty: {:?}", *difficulty)));
            }
            Action::Save => commands.queue(session::quick_save),
            Action::Load => commands.queue(session::quick_load),
            Action::NextScenario => commands.queue(session.next_scenario()),
            Action::Bot => {
                session.bot = session.bot.xor(Some(session.fitting_bot()));
                for player in &players {
                    match session.bot {
                        Some(kind) => commands.entity(player).try_insert(Bot::new(kind)),
                        None => commands.entity(player).try_remove::<Bot>(),
                    };
                }
                info!(
                    "{} has control",
                    session.bot.map_or("the keyboard", |_| "the bot")
                );
            }
            _ => {}
        }
    }
}

/// Tab gives a widget the focus too, so only a text field counts.
fn is_typing(outputs: Query<&EguiOutput>) -> bool {
    outputs
        .iter()
        .any(|output| output.platform_output.ime.is_some())
}

pub fn plugin(app: &mut App) {
    app.add_plugins(InputManagerPlugin::<Action>::default())
        .add_message::<Requested>()
        .add_systems(Startup, bind)
        .add_systems(FixedUpdate, steer.before(SandboxSystems::Players))
        .add_systems(Update, command.run_if(not(is_typing)));
}
