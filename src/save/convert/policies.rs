//! Save conversions for Commanders, Directors and their heuristics.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Recorded;
use crate::commander::{
    Assignment, Commander, HeuristicCommander, Role, SquadStatus, Tactic,
    barks::BarkCooldowns,
    heuristic::{
        Activity,
        fight::Fight,
        objective_task::ObjectiveTask,
        rescue::Rescues,
        search::{Search, belief::Belief},
    },
};
use crate::director::{Director, HeuristicDirector, UnitView, roster::SquadRoster};
use crate::save::schema::policies;
use crate::sim::StableId;

unchanged!(Assignment, Role, Tactic);

fields!(Commander => policies::Commander { heuristic, decided, again, middle; policy });
fields!(HeuristicCommander => policies::HeuristicCommander {
    roles, business, errand, rescues, unusable, patrols, radio_check, handled, wary_until; free
});
variants!(Activity => policies::Activity { Routine, Fight(fight), Search(search) });
fields!(Fight => policies::Fight {
    target, trail, tactic, since, tried, strength, planned_for, placed, flanked, taunted, place, assigned
});
fields!(Search => policies::Search { belief, ends, cause, sent });
fields!(Belief => policies::Belief { middle, radius, began, speed, updated, ahead, chances });
fields!(ObjectiveTask => policies::Errand { id, party, leader, arrived, sweep });
newtype!(Rescues => BTreeSet<StableId>);
fields!(SquadStatus => policies::SquadStatus { tactic, roles, belief });
fields!(BarkCooldowns => policies::BarkCooldowns { npcs, lines });

fields!(Director => policies::Director { heuristic, again, rosters; policy });
fields!(HeuristicDirector => policies::HeuristicDirector { fight, looked_into, next_request });
fields!(SquadRoster => policies::SquadRoster { units, full_strength });
fields!(UnitView => policies::Unit { id, position, bound_for, can_move });

/// Makes a heuristic always serialize as its record, since games embed heuristics in their own policies.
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
