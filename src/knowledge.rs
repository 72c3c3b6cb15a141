//! What an NPC, a squad and a base believe. Reports go up, and alerts come down.
//!
//! An NPC turns what it senses into [`Contact`]s and calls them in, which takes a moment. Its
//! Commander tells the rest of the squad and the Director. Nothing else moves knowledge, so a guard
//! that is killed before its call ends takes what it saw with it.

pub(crate) mod alarms;
pub(crate) mod calls;
mod contact;
pub(crate) mod contacts;
mod losses;
mod tips;

use bevy::prelude::*;

pub use alarms::AlertChanged;
pub use calls::{Jammer, Radio};
pub use contact::Contact;
pub use contacts::Contacts;
pub use losses::{Loss, Losses};
pub use tips::{Forget, Tip};

pub(crate) use alarms::{Alarms, Nerves};

use crate::actor::{AlertLevel, MemberOf};
use crate::perception::Percepts;
use crate::sim::{
    Axes, Clock, InboxAppExt, Live, StableId, StateAppExt, Step, StepAppExt, clamp_changed,
    settings,
};

settings! {
    /// How long things are remembered, how fast news travels, and how alerts cool.
    pub struct KnowledgeTuning {
        /// Seconds for which something seen or touched is remembered.
        sight_memory: f32 = 20.0, [0.1, 3600, "s"];
        /// Seconds for which a sound is remembered.
        sound_memory: f32 = 5.0, [0.1, 3600, "s"];
        /// Seconds for which the bearing of a wound is remembered.
        damage_memory: f32 = 10.0, [0.1, 3600, "s"];
        /// Seconds for which a hint is remembered.
        hint_memory: f32 = 45.0, [0.1, 3600, "s"];
        /// How fast the radius of a contact that can move grows, in metres per second.
        spread: f32 = 1.5, [0, 100, "m/s"];
        /// Seconds that a call to the Commander takes. At 0 it is instant.
        call_time: f32 = 0.6, [0, 60, "s"];
        /// Seconds without news after which Combat cools to Alert.
        combat_lasts: f32 = 8.0, [0.1, 3600, "s"];
        /// Seconds after which Alert cools to Suspicious.
        alert_lasts: f32 = 20.0, [0.1, 3600, "s"];
        /// Seconds after which Suspicious cools to Calm.
        suspicion_lasts: f32 = 12.0, [0.1, 3600, "s"];
    }
}

fn learn(
    mut percepts: ResMut<Percepts>,
    mut npcs: Query<(&StableId, &mut Contacts, &mut Radio, Option<&MemberOf>)>,
    losses: Query<&Losses>,
    (axes, clock, tuning): (Res<Axes>, Res<Clock>, Res<Live<KnowledgeTuning>>),
    mut alarms: Alarms,
) {
    for percept in percepts.drain(..) {
        let observer = percept.observer;
        let Ok((&id, mut contacts, mut radio, squad)) = npcs.get_mut(observer) else {
            continue;
        };
        let recorded = squad.and_then(|squad| losses.get(squad.0).ok());
        if recorded.is_some_and(|losses| losses.covers(percept.subject)) {
            continue;
        }
        let contact = Contact::sensed(percept, id, &axes, &clock, &tuning);
        // A call about a glimpse would otherwise carry the enemy too, with no time left to stop it.
        if contact.alarm == AlertLevel::Combat && alarms.level(observer) < AlertLevel::Combat {
            radio.start_call_again();
        }
        alarms.raise(observer, contact.alarm, contact.reason());
        radio.note(contact.subject);
        contacts.learn(contact, &axes, &clock);
    }
    alarms.announce();
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<KnowledgeTuning>>()
        .add_announcement::<AlertChanged>()
        .add_inbox::<Tip, ()>()
        .add_inbox::<Forget, ()>()
        .register_type::<Jammer>()
        .run_component::<Contacts>()
        .run_component::<Nerves>()
        .run_component::<Radio>()
        .run_component::<Losses>()
        .add_step(
            Step::Learn,
            (
                contacts::fade,
                alarms::cool,
                losses::strike_off_the_revived,
                tips::apply,
                learn,
                clamp_changed::<Jammer>,
                calls::jam,
                calls::call.pipe(calls::deliver),
            ),
        );
}
