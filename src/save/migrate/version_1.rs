//! From version 1, which held 74 runtime structs as they were, to version 2.
//!
//! What version 2 keeps in its exact-resume part is dropped, and NPCs plan their paths again.

use std::collections::{BTreeMap, BTreeSet};

use ciborium::Value;

use super::value::{
    Reshaped, each, entries, items, named, only, optional, record, remove, renamed, take, tuple,
    with,
};
use crate::sim::{encode, parse};

/// Parts that became records as they were.
const UNCHANGED: [&str; 31] = [
    "last_id",
    "member_of",
    "squad_of",
    "link_of",
    "zone_of",
    "pose",
    "wave_number",
    "detail",
    "detail_hints",
    "awareness",
    "contacts",
    "alert_level",
    "radio",
    "losses",
    "effects",
    "shield",
    "stance",
    "squad_status",
    "rhythm",
    "intensity",
    "run_progress",
    "adaptive",
    "challenge",
    "kill_streak",
    "pacing_inputs",
    "pressure",
    "heat",
    "mood",
    "personality",
    "effective_knobs",
    "spawn_ticket",
];

/// Parts that were only renamed.
const RENAMED: [(&str, &str); 10] = [
    ("incoming", "incoming_shot"),
    ("nerves", "alert_decay"),
    ("duty", "order"),
    ("mission", "objective"),
    ("attacking", "attack"),
    ("readiness", "attack_cooldowns"),
    ("turn", "attack_token"),
    ("dodging", "dodge"),
    ("reflex", "dodge_reflex"),
    ("hush", "bark_cooldowns"),
];

/// Parts of paths, steering and caches. Only the states of doors and links are taken from the level.
const DROPPED: [&str; 8] = [
    "level",
    "navmesh",
    "path_requests",
    "path_work",
    "coasting",
    "cruise",
    "quirks",
    "players",
];

pub(crate) fn upgrade(mut old: Value) -> Reshaped {
    let (mut records, mut level) = (Vec::new(), None);
    for (name, bytes) in entries(take(&mut old, "parts")?)? {
        let (Value::Text(name), Value::Bytes(bytes)) = (name, bytes) else {
            return Err("a part is not bytes under a name".to_owned());
        };
        let within = |cause| format!("in its part {name:?}, {cause}");
        if name == "level" {
            level = Some(parse(&bytes).and_then(Passages::of).map_err(within)?);
        }
        if !DROPPED.contains(&name.as_str()) {
            let (name, bytes) = upgrade_part(&name, bytes).map_err(within)?;
            records.push((name.into(), Value::Bytes(bytes)));
        }
    }
    let level = level.unwrap_or_default();
    let actors = each(take(&mut old, "actors")?, |actor| level.add_state(actor))?;
    Ok(record([
        ("tick", take(&mut old, "tick")?),
        ("axes", take(&mut old, "axes")?),
        ("actors", actors),
        ("records", Value::Map(records)),
        ("game_records", Value::Map(Vec::new())),
        ("exact_resume", Value::Null),
    ]))
}

/// The name and the bytes of the record that a part becomes.
fn upgrade_part(name: &str, bytes: Vec<u8>) -> Result<(&str, Vec<u8>), String> {
    if UNCHANGED.contains(&name) {
        return Ok((name, bytes));
    }
    if let Some(&(_, new)) = RENAMED.iter().find(|(old, _)| *old == name) {
        return Ok((new, bytes));
    }
    let old: Value = parse(&bytes)?;
    let new = match name {
        "clock" => clock(old),
        "seed" => seed(old),
        "home" => each(old, |home| {
            optional(home, |home| named(home, ["position", "facing"]))
        }),
        "familiar" => each(old, |seen| match seen {
            Value::Null => Ok(Value::Array(Vec::new())),
            some => Ok(some),
        }),
        "game_orders" => named(old, ["issued", "requests"]),
        "ended_orders" | "ended_objectives" => each(old, |ended| {
            named(ended, ["holder", "entity", "id", "outcome"])
        }),
        "conduct" => each(old, |conduct| {
            only(conduct, &["order", "notes", "passed", "interacted"])
        }),
        "route" => each(old, journey),
        "desired_motion" => each(old, |mut motion| take(&mut motion, "push")),
        "commander" => each(old, |pair| named(pair, ["state", "policy"])),
        "director" => each(old, director),
        "counter_tactics" => renamed(old, "hush", "announce_in"),
        "spawn_script" => with(old, "is_the_games_plan", true.into()),
        "spawner" => spawner(old),
        _ => each(old, |unread| message(name, unread)),
    };
    let name = match name {
        "familiar" => "seen_bodies_and_objects",
        "conduct" => "order_progress",
        "route" => "journey",
        "desired_motion" => "knock_back",
        same => same,
    };
    Ok((name, encode(&new?)))
}

/// In version 1 a tick was one step of length `dt`, which was not yet known before the first tick.
fn clock(mut old: Value) -> Reshaped {
    let tick = take(&mut old, "tick")?;
    let length = remove(&mut old, "dt").filter(|_| tick != Value::from(0));
    let length = length.unwrap_or(Value::Null);
    Ok(record([
        ("tick", tick.clone()),
        ("tick_length", length.clone()),
        ("timestep", length),
        ("remainder", 0.0.into()),
        ("steps", tick),
    ]))
}

fn seed(old: Value) -> Reshaped {
    let [value, source] = tuple(old)?;
    let is_settled = source.as_text() != Some("Game");
    Ok(record([
        ("value", value),
        ("is_settled", is_settled.into()),
    ]))
}

/// The path is dropped, so a `Going` NPC becomes `Planning`, and forgets a link that it is not yet crossing.
fn journey(mut route: Value) -> Reshaped {
    let travel = take(&mut route, "travel")?;
    let links = optional(take(&mut route, "links")?, |mut links| {
        let next = take(&mut links, "next")?;
        let is_crossing = travel.as_text() == Some("Crossing");
        let crossing = if is_crossing { next } else { Value::Null };
        with(links, "crossing", crossing)
    })?;
    let travel = match travel.as_text() {
        Some("Going") => "Planning".into(),
        _ => travel,
    };
    Ok(record([
        ("travel", travel),
        ("rest", take(&mut route, "rest")?),
        ("links", links),
    ]))
}

fn director(old: Value) -> Reshaped {
    let [state, policy] = tuple(old)?;
    let state = renamed(state, "musters", "rosters")?;
    Ok(record([("state", state), ("policy", policy)]))
}

fn spawner(mut old: Value) -> Reshaped {
    let shares = renamed(take(&mut old, "shares")?, "dice", "owed")?;
    with(renamed(old, "purse", "budget")?, "shares", shares)
}

/// Upgrades one unread message of the given part.
fn message(part: &str, old: Value) -> Reshaped {
    let variant = |old, if_true, if_false| {
        let [npc, flag] = tuple(old)?;
        let is_true = flag.as_bool().ok_or("true or false is expected")?;
        Ok(record([(if is_true { if_true } else { if_false }, npc)]))
    };
    match part {
        "noises" => named(old, ["position", "range", "kind", "maker", "tags"]),
        "wounds_to_feel" | "wounds_to_count" => {
            named(old, ["target", "amount", "attacker", "direction"])
        }
        "shots_fired" => Ok(record([("shooter", old)])),
        "splits" => named(old, ["kind", "count", "position", "wave"]),
        "tips" => named(
            old,
            ["to", "subject", "position", "radius", "alarm", "tags"],
        ),
        "forgettings" => named(old, ["who", "subject"]),
        "impulses" => named(old, ["npc", "velocity"]),
        "attack_drives" => variant(old, "Advance", "Cancel"),
        "crossing_ends" => variant(old, "Done", "Failed"),
        _ => Err("version 1 has no such part".to_owned()),
    }
}

/// The doors and links of the level, by the numbers of their ids.
#[derive(Default)]
struct Passages {
    /// A link was `Closed` while it was enabled.
    states: BTreeMap<i128, Value>,
    links: BTreeSet<i128>,
}

fn number(id: &Value) -> Result<i128, String> {
    Ok(id.as_integer().ok_or("an id is expected")?.into())
}

impl Passages {
    fn of(mut level: Value) -> Result<Self, String> {
        let mut passages = Self::default();
        for (id, state) in entries(take(&mut level, "gates")?)? {
            passages.states.insert(number(&id)?, state);
        }
        for mut passage in items(take(&mut take(&mut level, "walls")?, "passages")?)? {
            if let Some(mut link) = remove(&mut passage, "Link") {
                passages.links.insert(number(&take(&mut link, "id")?)?);
            }
        }
        Ok(passages)
    }

    fn add_state(&self, mut actor: Value) -> Reshaped {
        let id = take(&mut actor, "id")?;
        let (number, actor) = (number(&id)?, with(actor, "id", id)?);
        match self.states.get(&number) {
            Some(state) if self.links.contains(&number) => {
                let is_enabled = state.as_text() == Some("Closed");
                with(actor, "link_enabled", is_enabled.into())
            }
            Some(state) => with(actor, "door", state.clone()),
            None => Ok(actor),
        }
    }
}
