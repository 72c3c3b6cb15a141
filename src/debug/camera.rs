//! Picks the camera for the debug tools, and culls what they draw to its view.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// The culling limit in normalized device coordinates, where the edge of the view is 1.
const VIEW_MARGIN: f32 = 1.4;

/// Marks the camera that shows the world, for a game with several. Otherwise the tools take the
/// active camera with the lowest non-negative order.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct DebugCamera;

#[derive(SystemParam)]
pub(crate) struct DebugView<'w, 's> {
    cameras: Query<'w, 's, (Entity, &'static Camera, Has<DebugCamera>)>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
}

impl DebugView<'_, '_> {
    pub fn entity(&self) -> Option<Entity> {
        let active = self
            .cameras
            .iter()
            .filter(|(_, camera, _)| camera.is_active);
        let best = active
            .min_by_key(|(_, camera, is_marked)| (!is_marked, camera.order < 0, camera.order));
        best.map(|(entity, ..)| entity)
    }

    pub fn camera(&self) -> Option<(&Camera, &GlobalTransform)> {
        let (entity, camera, _) = self.cameras.get(self.entity()?).ok()?;
        Some((camera, self.transforms.get(entity).ok()?))
    }

    /// Culls `things` to the view, and keeps the `most` that are nearest to the camera and the screen's centre.
    pub fn nearest<T>(
        &self,
        most: u32,
        things: impl IntoIterator<Item = (Vec3, T)>,
    ) -> Vec<(Vec3, T)> {
        let to_clip = self
            .camera()
            .map(|(camera, placed)| camera.clip_from_view() * placed.to_matrix().inverse());
        let remoteness = |at: Vec3| {
            to_clip.map_or(Some(0.0), |matrix| {
                let clip = matrix * at.extend(1.0);
                let aside = clip.xy().abs().max_element();
                (aside < VIEW_MARGIN * clip.w).then_some(aside + clip.w)
            })
        };
        let ranked = |(at, thing)| Some((remoteness(at)?, (at, thing)));
        let mut shown = Vec::from_iter(things.into_iter().filter_map(ranked));
        if shown.len() > most as usize {
            shown.select_nth_unstable_by(most as usize, |(a, _), (b, _)| a.total_cmp(b));
            shown.truncate(most as usize);
        }
        shown.into_iter().map(|(_, placed)| placed).collect()
    }
}
