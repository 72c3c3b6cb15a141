//! How far sound travels around walls: by A* to one listener, or by one Dijkstra search to many.

use std::borrow::Cow;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Layout;
use crate::sim::Point;
#[cfg(feature = "navmesh")]
use crate::space::nav::{access::Access, search::flow_field::FlowField};
use crate::space::{Agent, LinkKinds};

/// Sound passes no shut door and takes no link.
fn sound_agent(clearance: f32) -> Agent {
    Agent::new(clearance, LinkKinds::NONE, default())
}

impl Layout {
    /// The metres and the corners of a sound's way between two points, through gaps that a circle of
    /// radius `clearance` fits. It gives up on ways of over `longest` metres.
    pub(crate) fn sound_path(
        &self,
        ends: [Point; 2],
        clearance: f32,
        longest: f32,
    ) -> Option<(f32, usize)> {
        let [start, end] = ends.map(|at| self.axes.position(at));
        let layout = match self.has_areas() {
            true => Cow::Owned(self.without_costs()),
            false => Cow::Borrowed(self),
        };
        let path = (layout.path_up_to(start, end, sound_agent(clearance), longest)).ok()?;
        let corners = path.steps().len().saturating_sub(1);
        Some((path.length(start, &self.axes), corners))
    }
}

/// One search from the source of a sound, which all its listeners share. A save holds only how far it has
/// got, and the first query after a load replays those steps.
#[derive(Serialize, Deserialize, Default)]
pub(crate) struct SoundField {
    /// The revision of the level that it was made on.
    revision: u32,
    steps: u32,
    #[cfg(feature = "navmesh")]
    #[serde(skip)]
    search: Option<Box<FlowField>>,
}

/// A copy is what a load would give: it replays the search when it is first used.
impl Clone for SoundField {
    fn clone(&self) -> Self {
        Self {
            #[cfg(feature = "navmesh")]
            search: None,
            ..*self
        }
    }
}

impl SoundField {
    /// The search steps that it has taken since the level last changed.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// About the same as [`Layout::sound_path`]. Every call must have the same source and clearance.
    pub fn path(
        &mut self,
        layout: &Layout,
        [source, listener]: [Point; 2],
        clearance: f32,
        longest: f32,
    ) -> Option<(f32, usize)> {
        if self.revision != layout.revisions.latest {
            *self = default();
            self.revision = layout.revisions.latest;
        }
        #[cfg(feature = "navmesh")]
        if layout.platform_under(source).is_none()
            && let Some(field) = self.search(layout, source, clearance)
        {
            let snap = layout.tuning.snap_distance;
            let ends = field.mesh.ends([source, listener], snap, &field.access);
            let (first, last) = (field.goal, ends.ok()??.goal);
            let (found, steps) = (field.measure(last, longest), field.steps);
            self.steps = steps;
            let (metres, corners) = found?;
            let off_mesh = source.ground.distance(first.at) + listener.ground.distance(last.at);
            let rise = listener.height - source.height;
            return Some((Vec2::new(metres + off_mesh, rise).length(), corners));
        }
        layout.sound_path([source, listener], clearance, longest)
    }

    /// The search, which is begun on first use. There is none for a source that is off the mesh.
    #[cfg(feature = "navmesh")]
    fn search(&mut self, layout: &Layout, source: Point, clearance: f32) -> Option<&mut FlowField> {
        if self.search.is_none() {
            let agent = sound_agent(clearance);
            let access = Access::new(&layout.without_costs(), agent.uses);
            let (mesh, snap) = (layout.meshes.get(agent), layout.tuning.snap_distance);
            let start = mesh.ends([source; 2], snap, &access).ok()??.start;
            let mut field = FlowField::new(&mesh, &access, start);
            field.catch_up(self.steps);
            self.search = Some(Box::new(field));
        }
        self.search.as_deref_mut()
    }
}
