//! A line on screen for each thing that the AI decides, with the reason that it had.

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_ai_director::{
    commander::{SquadStatus, Tactic},
    orders::{Mission, ObjectiveIssued},
    pacing::{Phase, PhaseCause, Strategy, StrategyCountered},
    perception::Source,
    prelude::*,
    sandbox::Scenario,
    sim::{Clock, Tick},
    spawning::{Direction, EventStarted, SpawnSource, SupplyChanged},
};
use bevy_egui::{
    EguiContexts,
    egui::{Align2, Color32, FontId, TextFormat, TextWrapMode, text::LayoutJob},
};

use super::{FAINT, GAP, Screen, TEXT, area, panel};
use crate::game::touch::TouchControls;

/// Seconds for which a line stays up.
const SHOWN: f32 = 8.0;

/// Seconds between two lines about a kind of spawn or about supplies, which come in streams.
const PAUSE: f32 = 7.0;

/// Who decides on pacing, spawns and supplies.
const PACING: &str = "The director";

struct Line {
    who: String,
    what: String,
    why: String,
    /// Seconds into the run.
    at: f32,
}

#[derive(Resource, Default)]
pub struct Narration {
    lines: Vec<Line>,
    now: f32,
    tactics: HashMap<Entity, Tactic>,
    /// When each stream was last spoken of.
    spoken: HashMap<String, f32>,
}

impl Narration {
    fn say(&mut self, who: impl Into<String>, what: impl Into<String>, why: impl Into<String>) {
        let (who, what, why, at) = (who.into(), what.into(), why.into(), self.now);
        // A squad's new plan outdates its last.
        self.lines.retain(|line| line.who != who || who == PACING);
        self.lines.push(Line { who, what, why, at });
    }

    fn is_due(&mut self, stream: String) -> bool {
        let is_due = self
            .spoken
            .get(&stream)
            .is_none_or(|last| self.now - last > PAUSE);
        if is_due {
            self.spoken.insert(stream, self.now);
        }
        is_due
    }
}

fn expire(scenario: Res<Scenario>, clock: Res<Clock>, mut narration: ResMut<Narration>) {
    let now = clock.since(Tick(0));
    if scenario.is_changed() {
        *narration = default();
    }
    narration.now = now;
    narration.lines.retain(|line| now - line.at < SHOWN);
}

/// The newest thing that a squad knows, which is all that its Commander can go by.
fn knowledge(contacts: &Contacts, clock: &Clock) -> String {
    let contacts = contacts.all().iter();
    let Some(newest) = contacts.max_by_key(|contact| (contact.enemy().is_some(), contact.tick))
    else {
        return "it knows of no intruder".to_owned();
    };
    let news = match newest.source {
        _ if newest.enemy().is_none() => return newest.reason().to_string(),
        Source::Sight | Source::Touch => "it saw you",
        Source::Sound => "it heard you",
        Source::Damage => "it came under fire",
        _ => "it was told where you were",
    };
    match clock.since(newest.tick) {
        age if age < 1.5 => format!("{news} just now"),
        age => format!("{news} {age:.0} s ago"),
    }
}

fn squads(
    squads: Query<(Entity, &Name, &SquadStatus, &Contacts, &Mission)>,
    clock: Res<Clock>,
    mut narration: ResMut<Narration>,
) {
    for (squad, name, status, contacts, mission) in &squads {
        if narration.tactics.insert(squad, status.tactic) == Some(status.tactic) {
            continue;
        }
        let what = match status.tactic {
            Tactic::Routine => "mans its posts and patrols",
            Tactic::Hold => "holds its ground",
            Tactic::Assault => "rushes you",
            Tactic::PinAndFlank => "pins you down and sends others round",
            Tactic::Ambush => "lies in wait",
            Tactic::Bait => "sends a scout to lure you",
            Tactic::Advance => "closes in under cover",
            Tactic::FallBack => "falls back to cover",
            Tactic::Regroup => "gathers before it goes in",
            Tactic::Search => "searches where you could be",
            _ => "moves out",
        };
        let why = match mission.objective() {
            Some(_) if status.tactic == Tactic::Errand => "the base told it to".to_owned(),
            _ => knowledge(contacts, &clock),
        };
        // At the start all squads have the same to say.
        let who = match status.tactic == Tactic::Routine && narration.now < 1.0 {
            true => "Each squad".to_owned(),
            false => format!("{name} squad"),
        };
        narration.say(who, what, why);
    }
}

fn bases(
    (mut alerts, mut objectives): (MessageReader<AlertChanged>, MessageReader<ObjectiveIssued>),
    (bases, guards): (Query<(), With<Director>>, Query<(), With<MemberOf>>),
    names: Query<&Name>,
    mut narration: ResMut<Narration>,
) {
    for alert in alerts.read() {
        let why = alert.reason.to_string();
        if bases.contains(alert.who) {
            let level = format!("{:?}", alert.level).to_lowercase();
            narration.say("The base", format!("goes to {level}"), why);
        } else if guards.contains(alert.who)
            && (alert.from, alert.level) == (AlertLevel::Calm, AlertLevel::Suspicious)
            && !matches!(alert.reason, Reason::SquadAlerted | Reason::BaseAlerted)
        {
            narration.say("A guard", "grows suspicious", why);
        }
    }
    for issued in objectives.read() {
        if let Ok(squad) = names.get(issued.commander) {
            let kind = issued.objective.kind.to_string().to_lowercase();
            let why = issued.objective.reason.to_string();
            narration.say("The base", format!("tells {squad} squad to {kind}"), why);
        }
    }
}

fn pacing(
    (mut phases, mut counters): (
        MessageReader<PhaseChanged>,
        MessageReader<StrategyCountered>,
    ),
    (mut events, mut supplies): (MessageReader<EventStarted>, MessageReader<SupplyChanged>),
    plan: Res<SpawnPlan>,
    mut narration: ResMut<Narration>,
) {
    // Without waves to pace, the rhythm changes nothing that a player sees.
    let is_paced = !plan.textures.is_empty();
    for change in phases.read().filter(|_| is_paced) {
        let what = match change.phase {
            Phase::BuildUp => "builds the pressure up",
            Phase::Peak => "holds the peak",
            Phase::Fade => "stops sending enemies",
            Phase::Relax => "gives you a rest",
        };
        let why = match (change.cause, change.from) {
            (PhaseCause::Script, _) => "the level calls for it",
            (PhaseCause::Flow, _) => "you have moved on",
            (PhaseCause::Intensity, Phase::BuildUp) => "the fight is as hard as it meant",
            (PhaseCause::Intensity, _) => "the fight has died down",
            (_, Phase::Relax) => "you have had your rest",
            _ => "that has gone on long enough",
        };
        narration.say(PACING, what, why);
    }
    for countered in counters.read().filter(|_| is_paced) {
        let (what, why) = match countered.strategy {
            Strategy::Camping => ("spreads them out to surround you", "you are camping"),
            Strategy::Kiting => ("rushes them to cut you off", "you keep running"),
            Strategy::Brawling => ("keeps their guns back", "you fight up close"),
            _ => ("closes in from the sides", "you fight from afar"),
        };
        narration.say(PACING, what, why);
    }
    for event in events.read() {
        narration.say(
            PACING,
            format!("sets off the {}", event.name),
            "you came to its place on the route",
        );
    }
    for item in supplies.read().filter_map(|supply| supply.item.as_deref()) {
        if item == "medkit" && narration.is_due(item.to_owned()) {
            narration.say(
                PACING,
                "leaves a medkit ahead",
                "supplies follow how the team is doing",
            );
        }
    }
}

fn spawns(
    mut requests: MessageReader<SpawnRequest>,
    (rhythm, intensity): (Res<Rhythm>, Res<Intensity>),
    mut narration: ResMut<Narration>,
) {
    for request in requests.read() {
        if !narration.is_due(format!("{:?}", request.source)) {
            continue;
        }
        let from = match request.direction {
            Some(Direction::Ahead) => " from ahead",
            Some(Direction::Behind) => " from behind",
            _ => "",
        };
        let (kind, wave) = (&request.kind, format!("sends a wave{from}"));
        let (what, why) = match request.source {
            SpawnSource::Rhythm => {
                let [felt, aim] = [intensity.highest(), rhythm.aim()].map(|share| share * 100.0);
                (
                    wave,
                    format!("your intensity is {felt:.0}%, and it aims for {aim:.0}%"),
                )
            }
            SpawnSource::Wave => (wave, "the level calls for one".to_owned()),
            SpawnSource::Horde => (
                "fills the emptiest sides, off screen".to_owned(),
                "the horde is short of its size".to_owned(),
            ),
            SpawnSource::Wanderer => (
                "places wanderers out of sight".to_owned(),
                "you have not cleared that ground".to_owned(),
            ),
            SpawnSource::Ambush => (
                format!("hides a {kind} ahead"),
                "your route passes there".to_owned(),
            ),
            SpawnSource::SetPiece => (
                format!("deals a {kind}"),
                "you are near its place on the route".to_owned(),
            ),
            SpawnSource::Reinforcement => (
                "sends reinforcements".to_owned(),
                "the base asked for them".to_owned(),
            ),
            _ => continue,
        };
        narration.say(PACING, what, why);
    }
}

pub fn show(
    mut contexts: EguiContexts,
    (narration, screen, touch): (Res<Narration>, Res<Screen>, Res<TouchControls>),
) -> Result {
    let is_small = screen.is_narrow() || screen.is_short();
    let (most, size) = if is_small { (1, 14.0) } else { (3, 16.0) };
    let lines = &narration.lines[narration.lines.len().saturating_sub(most)..];
    let is_between_sticks = touch.is_in_use && screen.size.x > screen.size.y;
    let sides = if is_between_sticks { 145.0 } else { 0.0 };
    let width = (screen.size.x - (sides + GAP * 2.0) * 2.0 - 2.0).min(720.0);
    if lines.is_empty() {
        return Ok(());
    }
    panel(
        contexts.ctx_mut()?,
        area("narration", Align2::CENTER_BOTTOM, 0.0),
        |ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Wrap);
            ui.set_max_width(width);
            if !is_small {
                ui.colored_label(FAINT, "What the AI just decided, and why");
            }
            for line in lines {
                let (mut text, age) = (LayoutJob::default(), narration.now - line.at);
                for (words, color) in [
                    (format!("{} ", line.who), Color32::from_rgb(125, 211, 252)),
                    (format!("{}: ", line.what), TEXT),
                    (line.why.clone(), FAINT),
                ] {
                    let color = color.gamma_multiply((SHOWN - age).clamp(0.2, 1.0));
                    text.append(
                        &words,
                        0.0,
                        TextFormat::simple(FontId::proportional(size), color),
                    );
                }
                ui.label(text);
            }
        },
    );
    Ok(())
}

pub fn plugin(app: &mut App) {
    let listen = (expire, bases, squads, pacing, spawns).chain();
    app.init_resource::<Narration>()
        .add_systems(Update, listen.run_if(resource_exists::<Scenario>));
}
