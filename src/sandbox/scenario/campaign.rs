//! The parts of a scenario in which a team travels: their checks, and laying them out on another level.

use bevy::prelude::*;
use serde::Deserialize;

use super::Scenario;
use crate::sandbox::{
    Upgrade,
    ground::{WalkableArea, cell_centre},
};
use crate::sim::RandomStream;

const MOST_PLAYERS: u32 = 8;

/// The longest route that is picked on another level, in steps along the grid's axes.
const LONGEST_ROUTE: usize = 400;

/// How far apart the ends are kept, in metres, so that an area at the exit does not reach through a wall to the start.
const ENDS_APART: f32 = 25.0;

/// On another level there is a supply spot for every so many steps of the route, within so many cells of it.
const STEPS_PER_SPOT: usize = 9;
const CELLS_AROUND_SPOT: usize = 90;

/// A named rectangle of ground.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AreaSetup {
    /// What the spawn plan and the area rules call it.
    pub name: String,
    /// Its middle.
    pub at: Vec2,
    /// Its width and depth.
    pub size: Vec2,
}

impl Scenario {
    /// The one item that is not an upgrade.
    pub(crate) const MEDKIT: &str = "medkit";

    pub(super) fn check_campaign(&self) -> Result<(), String> {
        if !(1..=MOST_PLAYERS).contains(&self.players) {
            return Err(format!(
                "`players` is {}, but must be from 1 to {MOST_PLAYERS}",
                self.players
            ));
        }
        let spots = self.supply_spots.iter().map(|&at| ("supply spot", at));
        if let Some((what, at)) = spots
            .chain(self.exit.map(|at| ("exit", at)))
            .find(|&(_, at)| !self.is_free(at))
        {
            return Err(self.misplaced(what, at));
        }
        let has_no_size = |area: &&AreaSetup| {
            !(area.at.is_finite() && area.size.is_finite() && area.size.min_element() > 0.0)
        };
        if let Some(area) = self.areas.iter().find(has_no_size) {
            return Err(format!("the area at {} needs a size above zero", area.at));
        }
        let is_known = |item: &str| {
            item == Self::MEDKIT || Upgrade::ALL.iter().any(|upgrade| upgrade.name() == item)
        };
        match self
            .spawns
            .supplies
            .iter()
            .find(|supply| !is_known(&supply.item))
        {
            Some(supply) => Err(format!(
                "the item {:?} is neither \"medkit\" nor an upgrade",
                supply.item
            )),
            None => Ok(()),
        }
    }

    /// Picks a long route from about `near`. Areas are spread along it in their order, from its start to its exit.
    pub(super) fn lay_out_route(
        &mut self,
        ground: &WalkableArea,
        near: Vec2,
        random: &mut RandomStream,
    ) {
        let end = ground
            .longest_way(near, LONGEST_ROUTE / 2)
            .pop()
            .unwrap_or(near);
        let mut route = ground.longest_way(end, LONGEST_ROUTE);
        if let Some(last) = route
            .iter()
            .rposition(|at| at.distance(route[0]) >= ENDS_APART)
        {
            route.truncate(last + 1);
        }
        let (last, gaps) = (route.len() - 1, self.areas.len().saturating_sub(1).max(1));
        (self.start, self.exit) = (route[0], Some(route[last]));
        for (index, area) in self.areas.iter_mut().enumerate() {
            area.at = route[last * index / gaps];
        }
        if !self.supply_spots.is_empty() {
            let beside = |&at: &Vec2| {
                let cells = Vec::from_iter(ground.flood_fill(at).take(CELLS_AROUND_SPOT));
                random.pick(&cells).map(|&cell| cell_centre(cell))
            };
            self.supply_spots = route
                .iter()
                .step_by(STEPS_PER_SPOT)
                .filter_map(beside)
                .collect();
        }
    }
}
