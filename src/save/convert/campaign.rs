//! Save conversions for flow, need, what is dealt along a route, and rewards.

use crate::actor::Faction;
use crate::pacing::{Flow, Need, PlayerFlow, difficulty::need::PlayerNeed};
use crate::save::schema::campaign;
use crate::space::{Distances, GroundKey};
use crate::spawning::{
    SetPiece, SetPieces, Slot, SlotState,
    population::rewards::{Kill, Kills},
    spawner::campaign::{Campaign, SupplySpot},
};

unchanged!(i64, Faction, GroundKey, SetPiece, SetPieces, SlotState);

fields!(Flow => campaign::Flow { routes, players, furthest, cleared; level, still });
fields!(PlayerFlow => campaign::PlayerFlow { id, flow, has_strayed, distances });
fields!(Distances => campaign::Distances { from_start, to_exit });
fields!(Need => campaign::Need { team, players });
fields!(PlayerNeed => campaign::PlayerNeed { idle, given_away, wounds });
fields!(Campaign => campaign::Campaign { route, has_begun, counts, dealt, drawn, owed, settled, ambushes, deck, slots; reach });
fields!(Slot => campaign::Slot { share, piece, state, ticket });
fields!(SupplySpot => campaign::SupplySpot { item, count, is_seen });
fields!(Kills => campaign::Kills { counted, unannounced });
fields!(Kill => campaign::Kill { id, kind, threat, faction, tags, position });
