//! Save conversions for orders, objectives and the game's requests.

use bevy::prelude::*;

use super::{EntityNames, Recorded, RecordedWithEntities};
use crate::orders::{
    Duty, Issuer, Mission, Objective, Order, OrderId, OrderLog, Orders, Outcome,
    log::Holder,
    script::Request,
    slot::{Held, Latest, Slot},
};
use crate::save::schema::{self, orders};
use crate::sim::EntityMap;

unchanged!(Order, Objective, Issuer, Outcome);

macro_rules! slots {
    ($($what:ty),*) => {$(
        fields!(Slot<$what> => schema::Slot<$what> { latest, issued });
        variants!(Latest<$what> => schema::Latest<$what> { Nothing, Held(held), Ended(what, how) });
        fields!(Held<$what> => schema::Held<$what> { id, what, issuer, since });
    )*};
}

slots!(Order, Objective);
fields!(OrderId => orders::OrderId { owner, serial });
fields!(Duty => orders::Duty { slot, heard, failed });
fields!(Mission => orders::Mission { slot, member_is_free });
variants!(Request => orders::Request {
    Order(id, order), Objective(id, objective), Release, Finish(outcome)
});

impl RecordedWithEntities for Orders {
    type Record = orders::GameOrders;

    fn record(&self, names: &mut EntityNames) -> Self::Record {
        let Self { issued, requests } = self;
        let requests = requests.iter();
        orders::GameOrders {
            issued: *issued,
            requests: requests
                .map(|(who, request)| (names.name(*who), request.record()))
                .collect(),
        }
    }

    fn restore(record: Self::Record, entities: &EntityMap) -> Self {
        let requests = record.requests.into_iter();
        Self {
            issued: record.issued,
            requests: requests
                .map(|(who, request)| (who.find(entities), Request::restore(request)))
                .collect(),
        }
    }
}

/// Between ticks the log holds only the orders that ended because their holder was despawned.
impl<T: Send + Sync> RecordedWithEntities for OrderLog<T> {
    type Record = Vec<orders::Ended>;

    fn record(&self, names: &mut EntityNames) -> Self::Record {
        let mut ended = self.ended.clone();
        ended.sort_by_key(|(holder, ..)| holder.id);
        let record = |(holder, id, outcome): (Holder, OrderId, _)| orders::Ended {
            holder: holder.id,
            entity: names.name(holder.entity),
            id: id.record(),
            outcome,
        };
        ended.into_iter().map(record).collect()
    }

    fn restore(record: Self::Record, entities: &EntityMap) -> Self {
        let restore = |ended: orders::Ended| {
            let (id, entity) = (ended.holder, ended.entity.find(entities));
            let order = OrderId::restore(ended.id);
            (Holder { id, entity }, order, ended.outcome)
        };
        Self {
            ended: record.into_iter().map(restore).collect(),
            ..default()
        }
    }
}
