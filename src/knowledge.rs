//! Memory and communication: what an NPC, a squad and a base believe. Reports go up, and alerts come down.
//!
//! An NPC turns what it senses into [`Contact`]s and calls them in, which takes a moment. Its
//! Commander tells the rest of the squad and the Director. Nothing else moves knowledge, so a guard
//! that is killed before its call ends has told nobody.

mod alarms;
pub(crate) mod briefing;
mod calls;
mod contact;
pub(crate) mod contacts;
mod learning;
mod losses;
mod network;
pub(crate) mod radio;
mod tips;
pub(crate) mod wariness;

use bevy::prelude::*;

pub use alarms::AlertChanged;
pub use contact::Contact;
pub use contacts::Contacts;
pub use losses::{Loss, Losses};
pub use radio::{Jammer, Radio};
pub use tips::{Forget, Tip};

pub(crate) use alarms::{Alarms, AlertDecay};
pub(crate) use network::Network;

use crate::settings::{Live, clamp_changed, settings};
use crate::sim::{InboxAppExt, StateAppExt, Step, StepAppExt};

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
        /// Seconds over which an NPC's count of noises and glimpses falls to about a third.
        suspicion_fades: f32 = 120.0, [0.1, 36_000, "s"];
        /// The count from which one more alerts it. Over 5 none does.
        alarmed_after: f32 = 2.5, [1, 10];
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<KnowledgeTuning>>()
        .add_output_message::<AlertChanged>()
        .add_inbox::<Tip, ()>()
        .add_inbox::<Forget, ()>()
        .register_type::<Jammer>()
        .register_saved_component::<Contacts>()
        .register_saved_component::<AlertDecay>()
        .register_saved_component::<Radio>()
        .register_saved_component::<Losses>()
        .add_step(
            Step::Learn,
            (
                contacts::fade,
                alarms::decay_alerts,
                losses::remove_revived,
                tips::apply,
                learning::notice_own_knockout,
                learning::learn_percepts,
                clamp_changed::<Jammer>,
                radio::jam,
                calls::advance_calls.pipe(network::deliver),
            ),
        );
}
