//! Co-op over a network: a headless server runs the AI, and clients show it.
//!
//! ```sh
//! cargo run -p bevy_ai_director_replicon --example coop -- server
//! cargo run -p bevy_ai_director_replicon --example coop --features window -- client
//! cargo run -p bevy_ai_director_replicon --example coop -- check
//! ```

mod check;
mod client;
mod protocol;
mod server;
mod transport;
#[cfg(feature = "window")]
mod window;

use std::net::SocketAddr;
use std::process::ExitCode;

use bevy::{app::ScheduleRunnerPlugin, log::LogPlugin, prelude::*, state::app::StatesPlugin};
use bevy_ai_director_replicon::DirectorRepliconPlugin;
use bevy_replicon::prelude::*;
use clap::Parser;

const ADDRESS: &str = "127.0.0.1:5000";

/// Co-op over a network: a headless server runs the AI, and clients show it.
#[derive(Parser)]
enum Command {
    /// Runs the game and its AI, with no window.
    Server {
        /// Where to listen. Clients are not authenticated, so use only a network that you trust.
        #[arg(long, default_value = ADDRESS)]
        bind: SocketAddr,
        #[command(flatten)]
        game: server::Game,
    },
    /// Joins a game. WASD moves, the arrow keys shoot, and B gives control to a bot or takes it back.
    Client {
        /// The server's address.
        #[arg(long, default_value = ADDRESS)]
        server: SocketAddr,
        /// Starts with the bot in control.
        #[arg(long)]
        bot: bool,
        /// Lets the bot play with no window.
        #[arg(long)]
        headless: bool,
    },
    /// Runs a server and two bots through a relay that delays and loses packets, and fails unless both show what the
    /// server had.
    Check(check::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Server { bind, game } => serve(bind, game),
        Command::Client {
            server,
            bot,
            headless,
        } => join(server, bot, headless),
        Command::Check(options) => check::run(&options).map(|report| {
            println!("{report}");
            report.passes()
        }),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::from(2)
        }
    }
}

fn headless_app() -> App {
    let runner = ScheduleRunnerPlugin::run_loop(protocol::TICK);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins.set(runner), StatesPlugin))
        .add_plugins(LogPlugin::default());
    app
}

fn serve(bind: SocketAddr, game: server::Game) -> transport::Result<bool> {
    let mut app = headless_app();
    app.add_plugins((protocol::plugin, DirectorRepliconPlugin::default(), game));
    let address = transport::listen(&mut app, bind, transport::wall_clock())
        .map_err(|cause| format!("cannot listen on {bind}: {cause}"))?;
    info!("listening on {address}");
    Ok(app.run().is_success())
}

fn join(server: SocketAddr, bot: bool, headless: bool) -> transport::Result<bool> {
    let mut app = match headless {
        true => headless_app(),
        false => windowed_app()?,
    };
    app.add_plugins((protocol::plugin, DirectorRepliconPlugin::default()))
        .add_plugins(client::plugin)
        .insert_resource(client::BotPlays(bot || headless))
        .add_systems(OnEnter(ClientState::Connected), || info!("connected"))
        .add_systems(OnExit(ClientState::Connected), quit)
        .add_systems(
            OnTransition {
                exited: ClientState::Connecting,
                entered: ClientState::Disconnected,
            },
            quit,
        );
    let now = transport::wall_clock();
    // The time serves as an id that other players are unlikely to have.
    transport::connect(&mut app, server, now.as_nanos() as u64, now)?;
    info!("connecting to {server}");
    Ok(app.run().is_success())
}

fn quit(mut exit: MessageWriter<AppExit>) {
    error!("there is no connection to the server");
    exit.write(AppExit::error());
}

#[cfg(feature = "window")]
fn windowed_app() -> transport::Result<App> {
    window::app()
}

#[cfg(not(feature = "window"))]
fn windowed_app() -> transport::Result<App> {
    Err("this build has no window; add `--features window`, or pass `--headless`".into())
}
