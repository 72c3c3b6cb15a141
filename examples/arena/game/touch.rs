//! Touch controls: a stick under each thumb, and two buttons.

use bevy::{input::InputSystems, prelude::*};
use bevy_ai_director::sandbox::{Bot, Controls};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{Align2, Color32, FontId, LayerId, Order, Stroke, pos2},
};

use super::IsYou;

/// How far a stick travels, in logical pixels.
const TRAVEL: f32 = 52.0;

/// The shares of that below which a stick does nothing, and below which the player sneaks.
const DEAD_ZONE: f32 = 0.15;
const SNEAK_ZONE: f32 = 0.7;

const BUTTON_RADIUS: f32 = 27.0;

/// How far a decoy is thrown, in metres.
const THROW: f32 = 9.0;

#[derive(Clone, Copy, PartialEq)]
enum Control {
    Move,
    Shoot,
    TakeDown,
    Decoy,
}

impl Control {
    const BUTTONS: [Self; 2] = [Self::TakeDown, Self::Decoy];

    fn label(self) -> &'static str {
        match self {
            Self::Move => "move",
            Self::Shoot => "shoot",
            Self::TakeDown => "take\ndown",
            Self::Decoy => "decoy",
        }
    }

    /// Where it rests on a screen of this size. A stick goes to wherever a finger lands on its half.
    fn home(self, screen: Vec2) -> Vec2 {
        // An upright screen has the narration below them.
        let screen = screen - Vec2::Y * if screen.x < screen.y { 44.0 } else { 0.0 };
        match self {
            Self::Move => Vec2::new(84.0, screen.y - 84.0),
            Self::Shoot => screen - 84.0,
            Self::TakeDown => screen - Vec2::new(42.0, 176.0),
            Self::Decoy => screen - Vec2::new(112.0, 176.0),
        }
    }
}

struct Finger {
    id: u64,
    control: Control,
    start: Vec2,
    at: Vec2,
}

#[derive(Resource, Default)]
pub struct TouchControls {
    /// Whether the last input was a touch, and not a key.
    pub is_in_use: bool,
    fingers: Vec<Finger>,
}

impl TouchControls {
    fn finger(&self, control: Control) -> Option<&Finger> {
        self.fingers.iter().find(|finger| finger.control == control)
    }

    /// A stick's deflection in the world's axes, up to a length of 1.
    fn stick(&self, control: Control) -> Option<Vec2> {
        let finger = self.finger(control)?;
        let pushed = (finger.at - finger.start) * Vec2::new(1.0, -1.0) / TRAVEL;
        (pushed.length() > DEAD_ZONE).then(|| pushed.clamp_length_max(1.0))
    }

    pub(super) fn controls(&self, facing: Vec2) -> Controls {
        let (movement, aim) = (self.stick(Control::Move), self.stick(Control::Shoot));
        let mut controls = Controls::default();
        controls.movement = movement.map_or(Vec2::ZERO, Vec2::normalize);
        controls.sneak = movement.is_some_and(|pushed| pushed.length() < SNEAK_ZONE);
        controls.aim = aim.or(movement).unwrap_or(facing).normalize() * THROW;
        controls.fire = aim.is_some();
        controls.take_down = self.finger(Control::TakeDown).is_some();
        controls.decoy = self.finger(Control::Decoy).is_some();
        controls
    }
}

fn track(
    (touches, keys): (Res<Touches>, Res<ButtonInput<KeyCode>>),
    window: Single<&Window>,
    mut contexts: EguiContexts,
    mut touch: ResMut<TouchControls>,
) {
    touch.is_in_use &= keys.get_just_pressed().len() == 0;
    touch.fingers.retain_mut(|finger| {
        let held = touches.get_pressed(finger.id);
        held.inspect(|held| finger.at = held.position()).is_some()
    });
    let Ok(context) = contexts.ctx_mut() else {
        return;
    };
    for new in touches.iter_just_pressed() {
        touch.is_in_use = true;
        let (start, screen) = (new.start_position(), window.size());
        let layer = context.layer_id_at(pos2(start.x, start.y));
        if layer.is_some_and(|layer| layer.order != Order::Background) {
            continue;
        }
        let is_under = |button: &Control| button.home(screen).distance(start) < BUTTON_RADIUS * 1.3;
        let control = match Control::BUTTONS.into_iter().find(is_under) {
            Some(button) => button,
            None if start.x < screen.x / 2.0 => Control::Move,
            None => Control::Shoot,
        };
        touch.fingers.push(Finger {
            id: new.id(),
            control,
            start,
            at: new.position(),
        });
    }
}

fn draw(
    mut contexts: EguiContexts,
    (touch, window): (Res<TouchControls>, Single<&Window>),
    _: Single<(), (IsYou, Without<Bot>)>,
) -> Result {
    let painter = contexts.ctx_mut()?.layer_painter(LayerId::background());
    let rim = Stroke::new(1.5_f32, Color32::from_white_alpha(70));
    for control in [Control::Move, Control::Shoot]
        .into_iter()
        .chain(Control::BUTTONS)
    {
        let (mut at, finger) = (control.home(window.size()), touch.finger(control));
        if !Control::BUTTONS.contains(&control) {
            let middle = finger.map_or(at, |finger| finger.start);
            at = finger.map_or(at, |finger| {
                middle + (finger.at - middle).clamp_length_max(TRAVEL)
            });
            let shade = Color32::from_black_alpha(70);
            painter.circle(pos2(middle.x, middle.y), TRAVEL, shade, rim);
        }
        let fill = finger.map_or(Color32::from_black_alpha(190), |_| Color32::from_gray(90));
        let (at, font) = (pos2(at.x, at.y), FontId::proportional(13.0));
        painter.circle(at, BUTTON_RADIUS, fill, rim);
        painter.text(
            at,
            Align2::CENTER_CENTER,
            control.label(),
            font,
            Color32::WHITE,
        );
    }
    Ok(())
}

pub(super) fn plugin(app: &mut App) {
    let is_in_use = |touch: Res<TouchControls>| touch.is_in_use;
    app.init_resource::<TouchControls>()
        .add_systems(PreUpdate, track.after(InputSystems))
        .add_systems(EguiPrimaryContextPass, draw.run_if(is_in_use));
}
