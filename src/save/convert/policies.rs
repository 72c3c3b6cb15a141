//! Converting Commanders, Directors and their heuristics.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Recorded;
use crate::commander::{
    Commander, HeuristicCommander, Role, SquadStatus, Tactic,
    barks::Hush,
    heuristic::{
        Business, belief::Belief, errand::Errand, fight::Fight, rescue::Rescues, search::Search,
    },
};
use crate::director::{Director, HeuristicDirector, UnitView, muster::Muster};
use crate::save::schema;
use crate::sim::StableId;

unchanged!(Role, Tactic);

fields!(Commander => schema::Commander { heuristic, decided, again, middle; policy, plans });
fields!(HeuristicCommander => schema::HeuristicCommander {
    roles, business, errand, rescues, handled, wary_until; free
});
variants!(Business => schema::Activity { Routine, Fight(fight), Search(search) });
fields!(Fight => schema::Fight {
    target, trail, tactic, since, tried, strength, planned_for, placed, flanked, taunted, place
});
fields!(Search => schema::Search { belief, ends, cause, sent });
fields!(Belief => schema::Belief { middle, radius, began, speed, updated, ahead, chances });
fields!(Errand => schema::Errand { id, party, leader, arrived, sweep });
newtype!(Rescues => BTreeSet<StableId>);
fields!(SquadStatus => schema::SquadStatus { tactic, roles, belief });
fields!(Hush => schema::BarkCooldowns { npcs, lines });

fields!(Director => schema::Director { heuristic, again, musters as rosters; policy, plans });
fields!(HeuristicDirector => schema::HeuristicDirector { fight, looked_into, next_request });
fields!(Muster => schema::SquadRoster { units, full_strength });
fields!(UnitView => schema::Unit { id, position, bound_for, can_move });

/// A heuristic is its record wherever it is serialized, since games keep one in their own policies.
macro_rules! serialized_as_record {
    ($($heuristic:ty),*) => {$(
        impl Serialize for $heuristic {
            fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                self.record().serialize(output)
            }
        }

        impl<'de> Deserialize<'de> for $heuristic {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(input).map(Self::restore)
            }
        }
    )*};
}

serialized_as_record!(HeuristicCommander, HeuristicDirector);
