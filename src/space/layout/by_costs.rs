//! One `Layout` for each distinct set of NPC area costs.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::Layout;
use crate::space::{AreaCosts, DefaultAreaCosts};

/// A layout for each set of area costs in use, keyed by the costs' digest. It is rebuilt on each tick.
#[derive(Resource, Default)]
pub(crate) struct LayoutsByCosts(BTreeMap<u64, Layout>);

#[derive(SystemParam)]
pub(crate) struct Layouts<'w> {
    /// The layout with the default costs.
    pub usual: Res<'w, Layout>,
    others: Res<'w, LayoutsByCosts>,
}

impl Layouts<'_> {
    #[inline]
    pub fn of(&self, costs: Option<&AreaCosts>) -> &Layout {
        match costs {
            Some(costs) if !self.others.0.is_empty() => self.by_digest(costs.digest()),
            _ => &self.usual,
        }
    }

    pub fn by_digest(&self, digest: u64) -> &Layout {
        self.others.0.get(&digest).unwrap_or(&self.usual)
    }
}

pub(crate) fn read_default_costs(costs: Option<Res<DefaultAreaCosts>>, mut layout: ResMut<Layout>) {
    if let Some(costs) = costs.filter(|costs| costs.0.digest() != layout.costs.digest()) {
        layout.costs = costs.0.clone();
        if layout.has_areas() {
            layout.revisions.change_all();
        }
    }
}

pub(crate) fn build_layouts_by_costs(
    npcs: Query<&AreaCosts>,
    layout: Res<Layout>,
    mut layouts: ResMut<LayoutsByCosts>,
) {
    layouts.0.clear();
    if layout.has_areas() {
        for costs in npcs.iter().filter(|costs| costs.digest() != 0) {
            let own = || layout.with_costs(costs);
            layouts.0.entry(costs.digest()).or_insert_with(own);
        }
    }
}
