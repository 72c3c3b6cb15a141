//! Combat systems: attack tokens, strikes and shots, and dodging.

pub(crate) mod claimants;
pub(crate) mod contact;
pub(crate) mod dodge;
pub(crate) mod strikes;
pub(crate) mod tokens;
