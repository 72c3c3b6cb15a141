//! Validation of a scenario as a whole.

use bevy::prelude::*;

use super::{NpcSetup, Prop, Scenario, Shade, SquadSetup, ZoneSetup};
use crate::commander::Turf;
use crate::settings::{check, file::FileError};

impl Scenario {
    /// Validates the scenario, and returns the first problem found.
    pub fn check(&self) -> Result<(), FileError> {
        let refuse = |cause: String| Err(FileError::Inconsistent(cause));
        check(&self.player).map_err(|fault| fault.within("player"))?;
        check(&self.knobs).map_err(|fault| fault.within("knobs"))?;
        self.spawns.check(|kind| self.types.get(kind).is_some())?;
        self.actions
            .iter()
            .try_for_each(|action| action.check(self))?;
        self.check_campaign().map_err(FileError::Inconsistent)?;
        self.check_fixtures()?;
        self.bot_route.check().map_err(FileError::Inconsistent)?;
        if let Some(heat) = self.heat.filter(|heat| !(1.0..=10.0).contains(heat)) {
            return refuse(format!("`heat` is {heat}, but must be from 1 to 10"));
        }
        if let Some(rate) = self.tick_rate.filter(|rate| !(10.0..=240.0).contains(rate)) {
            return refuse(format!("`tick_rate` is {rate}, but must be from 10 to 240"));
        }
        let is_a_size = |size: &Vec2| size.is_finite() && size.min_element() > 0.0;
        if let Some(size) = self.screen.filter(|size| !is_a_size(size)) {
            return refuse(format!("`screen` is {size}, but must be a size above zero"));
        }
        let (wager, most) = (self.wager.0, self.tuning.pacing.difficulty.most_wagered);
        if !(1.0..=most).contains(&wager) {
            return refuse(format!("`wager` is {wager}, but must be from 1 to {most}"));
        }
        for ZoneSetup { at, zone } in self.bases.iter().flat_map(|base| &base.zones) {
            check(zone).map_err(|fault| fault.within(format!("the zone at {at}")))?;
        }

        for squad in self.squads() {
            let turf = squad.with_routine(Turf::default());
            check(&turf).map_err(|fault| fault.within(format!("the squad {:?}", squad.name)))?;
        }
        for (name, kind) in self.types.iter() {
            let behaviour = kind.behaviour.name();
            if !behaviour.is_empty() && !self.behaviours.contains(behaviour) {
                let known = Vec::from_iter(self.behaviours.names());
                return refuse(format!(
                    "the type {name:?} has the behaviour {behaviour:?}, but there are {known:?}"
                ));
            }
        }
        for kind in self.npcs().map(|npc| &npc.kind).chain(&self.companions) {
            if self.types.get(kind).is_none() {
                let known: Vec<_> = self.types.iter().map(|(name, _)| name).collect();
                return refuse(format!(
                    "no NPC type is named {kind:?}; there are {known:?}"
                ));
            }
        }
        let npcs = self.npcs().map(|npc| (npc.kind.as_str(), npc.at));
        let goals = self.goals.iter().map(|&at| ("goal", at));
        let points = self.spawn_points.iter().map(|&at| ("spawn point", at));
        let start = [("start", self.start)];
        for (what, at) in npcs.chain(goals).chain(points).chain(start) {
            if !self.is_free(at) {
                return refuse(self.misplaced(what, at));
            }
        }
        if let Some(NpcSetup {
            kind, at, facing, ..
        }) = self.npcs().find(|npc| !npc.facing.is_finite())
        {
            return refuse(format!("the {kind} at {at} faces {facing}"));
        }
        let size = |prop: &Prop| prop.size.unwrap_or(Vec2::splat(prop.radius));
        let props = self.props.iter().map(|prop| ("prop", prop.at, size(prop)));
        let shade = |shade: &Shade| ("shade", shade.at, Vec2::splat(shade.radius));
        let turf = |squad: &SquadSetup| ("turf", squad.at, Vec2::splat(squad.radius));
        let shapes = props.chain(self.shades.iter().map(shade));
        for (what, at, size) in shapes.chain(self.squads().map(turf)) {
            if !at.is_finite() || !size.is_finite() || size.min_element() <= 0.0 {
                return refuse(format!(
                    "the {what} at {at} needs a size or a radius above zero"
                ));
            }
        }
        Ok(())
    }
}
