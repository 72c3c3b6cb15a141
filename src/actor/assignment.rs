//! Where an NPC belongs: its squad, home, post or route.

pub(crate) mod home;
pub(crate) mod membership;
pub(crate) mod station;
