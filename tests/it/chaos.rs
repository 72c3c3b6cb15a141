//! Random acts of a game, for a short while. `cargo bench --bench soak` keeps them up.

mod gremlin;

use bevy_ai_director::DirectorPlugin;

use crate::unpack;
use gremlin::{Gremlin, Meddling};

#[test]
fn random_acts_cause_no_panic_nan_or_leak_and_meddling_changes_nothing() {
    for seed in 0..6 {
        let plugin = if seed % 2 == 0 {
            DirectorPlugin::xy()
        } else {
            DirectorPlugin::default()
        };
        let [mut plain, mut gremlin] = [Meddling::No, Meddling::Yes]
            .map(|meddling| Gremlin::new(plugin.clone(), seed, meddling));
        gremlin.play_beside(&mut plain, 5_000);
        assert!(gremlin.strikes() > 0);
        gremlin.assert_nothing_is_left();
    }
}
