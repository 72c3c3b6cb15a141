//! The camera that the tools look through.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// How far past the edge of the view something still counts as in it, where the edge is 1.
const RIM: f32 = 1.4;

/// Marks the camera that shows the world, for a game with several. Otherwise the tools take the
/// active one that has the lowest order from zero up.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct DebugCamera;

#[derive(SystemParam)]
pub(super) struct Lens<'w, 's> {
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform, Has<DebugCamera>)>,
}

impl Lens<'_, '_> {
    pub fn camera(&self) -> Option<(&Camera, &GlobalTransform)> {
        let active = self.cameras.iter().filter(|it| it.0.is_active);
        active
            .min_by_key(|(camera, _, is_marked)| (!is_marked, camera.order < 0, camera.order))
            .map(|it| (it.0, it.1))
    }

    /// As many things as may be drawn: those that are nearest to the middle of the view.
    pub fn nearest<T>(
        &self,
        most: u32,
        things: impl IntoIterator<Item = (Vec3, T)>,
    ) -> Vec<(Vec3, T)> {
        let to_clip = self
            .camera()
            .map(|(camera, placed)| camera.clip_from_view() * placed.to_matrix().inverse());
        let off_centre = |at: Vec3| {
            to_clip.map_or(Some(0.0), |matrix| {
                let clip = matrix * at.extend(1.0);
                Some(clip.xy().abs().max_element() / clip.w).filter(|it| (0.0..RIM).contains(it))
            })
        };
        let mut shown = Vec::from_iter(
            things
                .into_iter()
                .filter_map(|it| Some((off_centre(it.0)?, it))),
        );
        if shown.len() > most as usize {
            shown.select_nth_unstable_by(most as usize, |a, b| a.0.total_cmp(&b.0));
            shown.truncate(most as usize);
        }
        shown.into_iter().map(|(_, it)| it).collect()
    }
}
