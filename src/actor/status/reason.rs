//! The reasons given for orders, objectives and alert changes.

use std::fmt;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! reasons {
    ($($name:ident: $words:literal,)*) => {
        /// Why an order or an objective was given, or an alert level changed.
        ///
        /// It displays as a few plain words.
        #[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("\"", $words, "\"")] $name,)*
            /// The game's own words.
            Custom(String),
        }

        impl fmt::Display for Reason {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$name => $words,)*
                    Self::Custom(words) => words,
                })
            }
        }
    };
}

reasons! {
    Unstated: "no reason given",
    Routine: "routine",
    NoOrders: "no orders",
    Glimpsed: "saw something",
    HeardSomething: "heard something",
    HeardGunfire: "heard gunfire",
    Hurt: "under attack",
    EnemySpotted: "enemy spotted",
    FoundBody: "found a body",
    SomethingAmiss: "that is not right",
    WakingFriend: "wake up",
    Tipped: "got a tip",
    SquadAlerted: "the squad is alerted",
    BaseAlerted: "the base is alerted",
    CalmingDown: "calming down",
    Engaging: "engaging",
    LostTarget: "lost him",
    SendingHelp: "sending help",
    FollowingObjective: "following the objective",
    Scouting: "scouting",
    StayingClose: "staying close",
    HoldingGround: "holding this ground",
    Pinning: "keep his head down",
    FlankingLeft: "flanking left",
    FlankingRight: "flanking right",
    Advancing: "moving up",
    Covering: "covering",
    LyingInWait: "lying in wait",
    SurpriseAttack: "going in",
    Baiting: "bringing him to you",
    SpringingTrap: "now!",
    FallingBack: "falling back",
    Regrouping: "regroup",
    Searching: "searching",
    WatchingExit: "watching the exit",
    GivingUp: "he is gone",
    TargetDown: "target down",
    UnderGarrison: "the zone is short of men",
    OverCapacity: "the zone is overcrowded",
    HeavyLosses: "heavy losses",
    Advised: "new orders",
    Recurring: "that is no accident",
    OutOfReach: "cannot get at him",
    Challenging: "you cannot be here",
    Escorting: "this way out",
    RaisingAlarm: "sound the alarm!",
    AlarmRaised: "the alarm!",
    ManningGun: "I have the gun",
    SawHiding: "I saw you go in there",
    CheckingHidingPlace: "anyone in here?",
    WatchingEntry: "he came this way",
    MissingGuard: "he does not answer",
    Startled: "what was that?",
    Fleeing: "run!",
    Cowering: "leave me alone",
    FetchingHelp: "guards!",
    Reacting: "reacting",
    TakingCover: "keeping out of sight",
    MakingWay: "after you",
}
