//! The private world that one Thinker runs in.

use std::marker::PhantomData;

use bevy015::prelude::{App, IntoSystemConfigs, Last, Update, World};
use big_brain::{BigBrainPlugin, BigBrainSet, thinker::ThinkerBuilder};

use super::{Draft, Seen, View, closures};

/// big-brain needs one update for each step of starting, cancelling and replacing an action.
const MOST_UPDATES: usize = 8;

type Extension = Box<dyn Fn(&mut App) + Send + Sync>;

pub(crate) struct ThinkerWorld<V> {
    thinker: ThinkerBuilder,
    extensions: Vec<Extension>,
    world: Option<World>,
    view: PhantomData<V>,
}

impl<V: View> ThinkerWorld<V> {
    pub fn new(thinker: ThinkerBuilder) -> Self {
        Self {
            thinker,
            extensions: Vec::new(),
            world: None,
            view: PhantomData,
        }
    }

    pub fn extend(&mut self, add: impl Fn(&mut App) + Send + Sync + 'static) {
        self.extensions.push(Box::new(add));
    }

    pub fn reset(&mut self) {
        self.world = None;
    }

    /// Updates the Thinker until an action has written to the draft.
    pub fn think(&mut self, view: &V) -> Option<V::Draft> {
        let world = self.world.get_or_insert_with(|| {
            let mut app = App::empty();
            app.add_plugins(BigBrainPlugin::new(Update)).add_systems(
                Update,
                (
                    closures::score::<V>.before(BigBrainSet::Scorers),
                    closures::act::<V>.in_set(BigBrainSet::Actions),
                ),
            );
            self.extensions.iter().for_each(|add| add(&mut app));
            // Keep only the `World`, because an `App` is not `Send`.
            let mut world = std::mem::take(app.world_mut());
            world.spawn(self.thinker.clone());
            world
        });
        world.insert_resource(Seen(view.clone()));
        world.insert_resource(Draft::<V> {
            value: Default::default(),
            is_written: false,
        });
        for _ in 0..MOST_UPDATES {
            world.run_schedule(Update);
            world.run_schedule(Last);
            world.clear_trackers();
            if world.get_resource::<Draft<V>>()?.is_written {
                let draft = world.remove_resource::<Draft<V>>()?.value;
                return (draft != Default::default()).then_some(draft);
            }
        }
        None
    }
}
