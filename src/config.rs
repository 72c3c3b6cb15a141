//! Configuration that a designer edits: the tuning, NPC types, and hot reloading of their files.

pub mod files;
pub mod npc_type;
pub mod tuning;
