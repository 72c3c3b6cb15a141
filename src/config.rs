//! What a designer edits: the whole tuning, NPC types, and the files that reload them.

pub mod files;
pub mod npc_type;
pub mod tuning;
