//! Opens the UDP transport, which is renet's netcode with no authentication.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::{
    RenetChannelsExt, RenetClient, RenetServer,
    netcode::{
        ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
        ServerConfig,
    },
    renet::ConnectionConfig,
};

use crate::client::OwnId;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROTOCOL_ID: u64 = 1;
const MOST_CLIENTS: usize = 8;

/// The time since the Unix epoch, by which netcode dates its tokens.
pub fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn connection_config(app: &App) -> ConnectionConfig {
    let channels = app.world().resource::<RepliconChannels>();
    ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..default()
    }
}

/// Makes the app a server, and returns the address that it got. Call it once every message is registered.
pub fn listen(app: &mut App, address: SocketAddr, now: Duration) -> Result<SocketAddr> {
    let socket = UdpSocket::bind(address)?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: now,
        max_clients: MOST_CLIENTS,
        protocol_id: PROTOCOL_ID,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Unsecure,
    };
    let server = RenetServer::new(connection_config(app));
    app.insert_resource(NetcodeServerTransport::new(config, socket)?)
        .insert_resource(server);
    Ok(address)
}

/// Makes the app a client. Call it once every message is registered.
pub fn connect(app: &mut App, server: SocketAddr, id: u64, now: Duration) -> Result<()> {
    let own: IpAddr = match server.ip() {
        loopback if loopback.is_loopback() => loopback,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((own, 0))?;
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: PROTOCOL_ID,
        client_id: id,
        server_addr: server,
        user_data: None,
    };
    let client = RenetClient::new(connection_config(app));
    app.insert_resource(NetcodeClientTransport::new(now, authentication, socket)?)
        .insert_resource(client)
        .insert_resource(OwnId(id));
    Ok(())
}
