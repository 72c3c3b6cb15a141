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
pub(crate) struct Lens<'w, 's> {
    cameras: Query<'w, 's, (Entity, &'static Camera, Has<DebugCamera>)>,
    places: Query<'w, 's, &'static GlobalTransform>,
}

impl Lens<'_, '_> {
    pub fn entity(&self) -> Option<Entity> {
        let active = self.cameras.iter().filter(|it| it.1.is_active);
        active
            .min_by_key(|(_, camera, is_marked)| (!is_marked, camera.order < 0, camera.order))
            .map(|it| it.0)
    }

    pub fn camera(&self) -> Option<(&Camera, &GlobalTransform)> {
        let entity = self.entity()?;
        Some((
            self.cameras.get(entity).ok()?.1,
            self.places.get(entity).ok()?,
        ))
    }

    /// As many things as may be drawn: of those in view, the nearest to the camera and to the middle.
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
                (aside < RIM * clip.w).then_some(aside + clip.w)
            })
        };
        let mut shown = Vec::from_iter(
            things
                .into_iter()
                .filter_map(|it| Some((remoteness(it.0)?, it))),
        );
        if shown.len() > most as usize {
            shown.select_nth_unstable_by(most as usize, |a, b| a.0.total_cmp(&b.0));
            shown.truncate(most as usize);
        }
        shown.into_iter().map(|(_, it)| it).collect()
    }
}
