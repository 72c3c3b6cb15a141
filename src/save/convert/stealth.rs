//! Save conversions for disguises, smart objects, behaviours and a squad's precautions.

use std::collections::BTreeMap;

use crate::behaviour::{
    BehaviourState, ChallengeStage, Composure,
    state::{Cause, Cursor, Running},
    trespass::{Challenge, Challenges},
};
use crate::brain::{SlotClaims, smart_object::Claim};
use crate::commander::heuristic::{
    objects::Unusable,
    routine::{free_patrols::FreePatrols, radio_check::RadioCheck},
};
use crate::orders::Failure;
use crate::perception::{
    KnownDisguises,
    deeds::{Deed, Deeds},
    recognition::{Guise, KnownDisguise, Verdict},
};
use crate::save::schema::{knowledge, stealth};
use crate::sim::{StableId, Tick};

unchanged!(ChallengeStage, Composure, Failure);

fields!(Guise => knowledge::Guise { role, verdict });
variants!(Verdict => knowledge::Verdict { Passes, Trespassing, Exposed });
newtype!(KnownDisguises => Option<Vec<stealth::KnownDisguise>>);
fields!(KnownDisguise => stealth::KnownDisguise { actor, role, warnings, is_blown });
newtype!(Deeds => BTreeMap<StableId, stealth::Deed>);
fields!(Deed => stealth::Deed { crime, fight, gunfire });
newtype!(Challenges => BTreeMap<StableId, stealth::Challenge>);
fields!(Challenge => stealth::Challenge { guard, stage, ends, furthest });

fields!(SlotClaims => stealth::SlotClaims { by_npc, last_used });
fields!(Claim => stealth::Claim { object, slot, order, since });

fields!(BehaviourState => stealth::BehaviourState {
    routine, next_round, reaction, ended, flags, order, action, unusable, failure, untold, caught, calmed
});
fields!(Cursor => stealth::Cursor { digest, step, spent });
fields!(Running => stealth::Running { name, cursor, cause, panic });
fields!(Cause => stealth::Cause { position, contact, panic });

newtype!(Unusable => BTreeMap<StableId, Tick>);
fields!(FreePatrols => stealth::FreePatrols { looked, first_sign, entries, incident });
fields!(RadioCheck => stealth::RadioCheck { roll, called });
