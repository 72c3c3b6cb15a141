//! The flags of every command that plays many runs, and the lab that they make.

use std::{num::NonZeroUsize, path::PathBuf, process};

use clap::Args;
use indicatif::ProgressBar;

use super::Status;
use crate::lab::{Lab, LabError, Testbed, files::read, output::progress};
use crate::sim::RunSeed;
use crate::space::TileGrid;

#[derive(Args)]
pub(crate) struct Common {
    /// The first seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// How many runs to play at once, instead of one on each core. It does not change the results.
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// A `.map` level to play on instead of the scenario's own.
    #[arg(long)]
    pub map: Option<PathBuf>,
}

impl Common {
    /// A lab that shows its progress on the bar, and that Ctrl-C stops.
    pub fn lab<T: Testbed>(&self, game: T) -> Result<(Lab<T>, ProgressBar), LabError> {
        let bar = progress(0);
        let shown = bar.clone();
        let mut lab = Lab::new(game).seed(self.seed).on_progress(move |progress| {
            shown.set_length(progress.total as u64);
            shown.set_position(progress.done as u64);
        });
        if let Some(threads) = self.threads {
            lab = lab.threads(threads);
        }
        if let Some(path) = &self.map {
            lab = lab.on_map(read(path, TileGrid::from_map)?);
        }
        let stopper = lab.stopper();
        // This fails only if the game has installed its own Ctrl-C handler, which then stays in charge.
        _ = ctrlc::set_handler(move || {
            if stopper.is_stopped() {
                process::exit(Status::Interrupted as i32);
            }
            stopper.stop();
        });
        Ok((lab, bar))
    }
}
