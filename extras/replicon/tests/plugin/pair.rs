//! A server and a client with no transport, whose messages a test delivers, holds back or drops.

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_ai_director::prelude::*;
use bevy_ai_director_replicon::DirectorRepliconPlugin;
use bevy_replicon::{
    bytes::Bytes, prelude::*, shared::server_entity_map::ServerEntityMap,
    test_app::ServerTestAppExt,
};

use crate::{check::network::finish, protocol::TICK};

/// Hides an entity from every client.
#[derive(Component)]
#[component(immutable)]
pub struct Hidden;

impl VisibilityFilter for Hidden {
    type ClientComponent = Self;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, _: Option<&Self>) -> bool {
        false
    }
}

/// Hides only an entity's name.
#[derive(Component)]
#[component(immutable)]
pub struct Nameless;

impl VisibilityFilter for Nameless {
    type ClientComponent = Self;
    type Scope = SingleComponent<Name>;

    fn is_visible(&self, _: Entity, _: Option<&Self>) -> bool {
        false
    }
}

/// Each alert level that a frame of the client found to be written.
#[derive(Resource, Default)]
struct ShownAlerts(Vec<(Entity, AlertLevel)>);

fn note_alerts(
    alerts: Query<(Entity, &AlertLevel), Changed<AlertLevel>>,
    mut shown: ResMut<ShownAlerts>,
) {
    shown.0.extend(alerts.iter().map(|(who, &it)| (who, it)));
}

/// Every message of one type that the client has read.
#[derive(Resource)]
pub struct Heard<M>(pub Vec<M>);

fn listen<M: Message + Clone>(mut messages: MessageReader<M>, mut heard: ResMut<Heard<M>>) {
    heard.0.extend(messages.read().cloned());
}

/// A channel and a message on it.
pub type Packet = (usize, Bytes);

pub struct Pair {
    pub server: App,
    pub client: App,
}

impl Pair {
    /// Only a test that needs the AI has it, because it takes most of a tick's time.
    pub fn apart(ai: Option<DirectorPlugin>) -> Self {
        Self::with(ai, default())
    }

    pub fn with(ai: Option<DirectorPlugin>, plugin: DirectorRepliconPlugin) -> Self {
        let [mut server, mut client] = [(); 2].map(|()| {
            let mut app = App::new();
            let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
            app.add_plugins((MinimalPlugins, StatesPlugin, replicon))
                .add_plugins(plugin.clone().ignoring_filter::<Nameless>())
                .add_visibility_filter::<Hidden>()
                .add_visibility_filter::<Nameless>()
                .insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
            app
        });
        if let Some(ai) = ai {
            server.add_plugins(ai);
        }
        client
            .init_resource::<ShownAlerts>()
            .add_systems(Update, note_alerts);
        finish(&mut server);
        finish(&mut client);
        server.update();
        Self { server, client }
    }

    pub fn connected() -> Self {
        let mut pair = Self::apart(None);
        pair.connect();
        pair
    }

    pub fn connect(&mut self) {
        self.server.connect_client(&mut self.client);
        self.run(16);
    }

    pub fn listen_for<M: Message + Clone>(&mut self) {
        let client = self.client.insert_resource(Heard::<M>(Vec::new()));
        client.add_systems(Update, listen::<M>);
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn((Replicated, bundle)).id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(entity)
    }

    /// Runs a tick of the server, and takes what it sends.
    pub fn tick(&mut self) -> Vec<Packet> {
        self.server.update();
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        let sent = messages.drain_sent();
        sent.map(|(_, channel, bytes)| (channel, bytes)).collect()
    }

    /// Gives packets to the client, and runs a frame of it.
    pub fn frame(&mut self, packets: impl IntoIterator<Item = Packet>) {
        let mut messages = self.client.world_mut().resource_mut::<ClientMessages>();
        for (channel, bytes) in packets {
            messages.insert_received(channel, bytes);
        }
        self.client.update();
    }

    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let packets = self.tick();
            self.frame(packets);
        }
    }

    /// The channel of the plugin's log.
    pub fn log_channel(&self) -> usize {
        let channels = self.server.world().resource::<RepliconChannels>();
        channels.server_channels().len() - 1
    }

    /// The client's counterpart of an entity.
    pub fn local(&self, entity: Entity) -> Option<Entity> {
        let map = self.client.world().resource::<ServerEntityMap>();
        map.to_client().get(&entity).copied()
    }

    pub fn shown<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.client.world().get(self.local(entity)?)
    }

    pub fn shown_alerts(&self, entity: Entity) -> Vec<AlertLevel> {
        let shown = self.client.world().resource::<ShownAlerts>().0.iter();
        let own = shown.filter(|(who, _)| Some(*who) == self.local(entity));
        own.map(|&(_, level)| level).collect()
    }
}
