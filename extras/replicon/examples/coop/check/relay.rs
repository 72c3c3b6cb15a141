//! A UDP relay on loopback, for one client, that delays, loses and counts packets.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bevy_ai_director::sim::RandomStream;

/// What was sent one way, whether or not it was then lost.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub packets: u64,
    pub lost: u64,
    /// The bytes of UDP payload.
    pub bytes: u64,
}

pub struct Relay {
    socket: UdpSocket,
    server: SocketAddr,
    /// The first address other than the server's that sent something.
    client: Option<SocketAddr>,
    delay: Duration,
    loss: f32,
    random: RandomStream,
    /// Each packet with the time that it is due and where it goes.
    in_flight: VecDeque<(Duration, SocketAddr, Vec<u8>)>,
    pub to_client: Traffic,
    pub to_server: Traffic,
}

impl Relay {
    /// `delay` and `loss` apply each way.
    pub fn new(
        server: SocketAddr,
        delay: Duration,
        loss: f32,
        random: RandomStream,
    ) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            server,
            client: None,
            delay,
            loss,
            random,
            in_flight: VecDeque::new(),
            to_client: Traffic::default(),
            to_server: Traffic::default(),
        })
    }

    /// The address for the client to connect to.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Takes in the packets that have come, as of `now`.
    pub fn collect(&mut self, now: Duration) -> io::Result<()> {
        let mut buffer = [0; 2048];
        loop {
            let (length, from) = match self.socket.recv_from(&mut buffer) {
                Ok(packet) => packet,
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(()),
                // Windows reports here that an earlier packet found no socket.
                Err(cause) if cause.kind() == ErrorKind::ConnectionReset => continue,
                Err(cause) => return Err(cause),
            };
            let (traffic, to) = match self.client {
                Some(client) if from == self.server => (&mut self.to_client, client),
                client if from != self.server && client.is_none_or(|it| it == from) => {
                    self.client = Some(from);
                    (&mut self.to_server, self.server)
                }
                _ => continue,
            };
            traffic.packets += 1;
            traffic.bytes += length as u64;
            if self.random.chance(self.loss) {
                traffic.lost += 1;
            } else {
                let packet = (now + self.delay, to, buffer[..length].to_vec());
                self.in_flight.push_back(packet);
            }
        }
    }

    /// Sends on the packets whose delay is over.
    pub fn deliver(&mut self, now: Duration) -> io::Result<()> {
        while let Some((_, to, bytes)) = self.in_flight.pop_front_if(|packet| packet.0 <= now) {
            self.socket.send_to(&bytes, to)?;
        }
        Ok(())
    }
}
