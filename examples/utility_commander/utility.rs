//! A utility Commander: each tactic has a score, and the highest wins.

use bevy_ai_director::{
    commander::{CommanderView, Tactic},
    knowledge::Contact,
    prelude::*,
    thinker::{Thinking, action, big_brain::prelude::*, scorer},
};

/// Metres within which an enemy is rushed.
const CLOSE: f32 = 8.0;

fn enemy(view: &CommanderView) -> Option<&Contact> {
    view.contacts
        .iter()
        .find(|contact| contact.enemy().is_some() && view.age(contact) < 4.0)
}

/// 1 with the enemy on top of a member, falling to 0 at four times [`CLOSE`].
fn closeness(view: &CommanderView) -> f32 {
    let gaps = view
        .members
        .iter()
        .filter_map(|member| Some(view.distance(member.position, enemy(view)?.position)));
    1.0 - gaps.fold(4.0 * CLOSE, f32::min) / (4.0 * CLOSE)
}

fn wounds(view: &CommanderView) -> f32 {
    1.0 - view
        .members
        .iter()
        .map(|member| member.vitals.share())
        .sum::<f32>()
        / view.members.len() as f32
}

fn in_a_fight(score: fn(&CommanderView) -> f32) -> impl ScorerBuilder {
    scorer(move |view: &CommanderView| enemy(view).map_or(0.0, |_| score(view)))
}

fn tactic(tactic: Tactic) -> impl ActionBuilder {
    action(move |view: &CommanderView, draft| {
        draft.guidance = tactic.into();
        draft.guidance.place = (tactic == Tactic::FallBack).then(|| view.turf.middle());
        ActionState::Success
    })
}

/// Where nothing scores, the heuristic patrols and searches.
pub fn commander() -> Commander {
    let thinker = Thinker::build()
        .picker(HighestToScore::new(0.2))
        .when(in_a_fight(closeness), tactic(Tactic::Assault))
        .when(
            in_a_fight(|view| 0.25 * view.members.len().min(3) as f32),
            tactic(Tactic::PinAndFlank),
        )
        .when(
            in_a_fight(|view| 0.9 - closeness(view) * 1.5),
            tactic(Tactic::Advance),
        )
        .when(in_a_fight(wounds), tactic(Tactic::FallBack));
    Commander::new(Thinking::commander(thinker))
}
