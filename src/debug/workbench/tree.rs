//! The tree view of bases, squads and NPCs, with a text filter.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_egui::egui::{Button, RichText, ScrollArea, TextEdit, Ui};

use super::{
    color32,
    moment::{Moment, Record, RecordKind},
    words,
};
use crate::actor::Protagonist;
use crate::commander::Commander;
use crate::config::npc_type::NpcTypeName;
use crate::debug::alert_color;
use crate::director::Director;
use crate::sim::{StableId, StableIds};

const HEIGHT: f32 = 170.0;

#[derive(Default)]
pub(crate) struct Tree {
    filter: String,
    /// The nodes toggled from their default state, which is expanded for bases and collapsed for squads.
    toggled: BTreeSet<StableId>,
    /// The selection that was last brought into view.
    revealed: Option<StableId>,
}

/// A display name for an entity, which may have been despawned.
pub(crate) fn name(world: &World, id: StableId) -> String {
    let entity = world.resource::<StableIds>().entity(id);
    let entity = entity.and_then(|entity| world.get_entity(entity).ok());
    let name = entity.as_ref().map_or("gone", |entity| {
        match (entity.get::<Name>(), entity.get::<NpcTypeName>()) {
            (Some(name), _) => name.as_str(),
            (_, Some(kind)) => kind.name(),
            _ if entity.contains::<Director>() => "base",
            _ if entity.contains::<Commander>() => "squad",
            _ if entity.contains::<Protagonist>() => "protagonist",
            _ if entity.contains::<crate::brain::Brain>() => "NPC",
            _ => "entity",
        }
    });
    format!("{name} {id}")
}

fn summary(record: &Record) -> String {
    let down = record
        .body
        .map(|body| body.condition)
        .filter(|condition| !condition.can_act());
    match (down, record.kind, &record.decision) {
        (Some(condition), ..) => words(condition),
        (_, RecordKind::Squad(tactic), _) => words(tactic),
        (.., Some(decision)) => decision.what.words(),
        _ => words(record.alert),
    }
}

impl Tree {
    fn is_open(&self, record: &Record) -> bool {
        (record.kind == RecordKind::Base) != self.toggled.contains(&record.id)
    }

    fn toggle(&mut self, id: StableId) {
        if !self.toggled.remove(&id) {
            self.toggled.insert(id);
        }
    }

    /// Each row's depth, record and number of direct children.
    fn rows<'a>(&self, world: &World, moment: &'a Moment) -> Vec<(u8, &'a Record, usize)> {
        let has_ai = |record: &&Record| {
            !matches!(record.kind, RecordKind::Protagonist | RecordKind::Bystander)
        };
        let minds = moment.records.iter().filter(has_ai);
        let filter = self.filter.trim().to_lowercase();
        if !filter.is_empty() {
            let fits = |record: &&Record| {
                let text = format!("{} {}", name(world, record.id), summary(record));
                text.to_lowercase().contains(&filter)
            };
            return minds.filter(fits).map(|record| (0, record, 0)).collect();
        }
        let level = |record: &Record| match record.kind {
            RecordKind::Base => 0,
            RecordKind::Squad(_) => 1,
            _ => 2,
        };
        let mut under = BTreeMap::<_, Vec<_>>::new();
        for record in minds {
            let is_parent = |parent: &Record| level(parent) + 1 == level(record);
            let parent = record
                .parent
                .filter(|&id| moment.get(id).is_some_and(is_parent));
            under.entry(parent).or_default().push(record);
        }
        let mut left = Vec::from_iter(
            under
                .remove(&None)
                .into_iter()
                .flatten()
                .map(|root| (0, root)),
        );
        left.sort_by_key(|&(_, record)| level(record));
        left.reverse();
        let mut rows = Vec::new();
        while let Some((depth, record)) = left.pop() {
            let own = under.remove(&Some(record.id)).unwrap_or_default();
            rows.push((depth, record, own.len()));
            if self.is_open(record) {
                left.extend(own.into_iter().rev().map(|child| (depth + 1, child)));
            }
        }
        rows
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        world: &World,
        moment: &Moment,
        selected: &mut Option<StableId>,
    ) {
        let filter = TextEdit::singleline(&mut self.filter);
        ui.add(filter.hint_text("Find one, or right-click it in the world"));
        let to_reveal = selected.filter(|_| *selected != self.revealed);
        let chain = std::iter::successors(to_reveal.and_then(|id| moment.get(id)), |record| {
            moment.get(record.parent?)
        });
        for record in chain.skip(1).take(2) {
            if !self.is_open(record) {
                self.toggle(record.id);
            }
        }
        let (rows, height) = (self.rows(world, moment), ui.spacing().interact_size.y);
        let mut area = ScrollArea::vertical()
            .id_salt("tree")
            .max_height(HEIGHT)
            .min_scrolled_height(HEIGHT)
            .auto_shrink(false);
        if let Some(index) =
            to_reveal.and_then(|id| rows.iter().position(|(_, record, _)| record.id == id))
        {
            area = area.vertical_scroll_offset(
                (index as f32 * (height + ui.spacing().item_spacing.y) - HEIGHT / 2.0).max(0.0),
            );
        }
        // Lay out only the visible rows.
        area.show_rows(ui, height, rows.len(), |ui, shown| {
            for &(depth, record, under) in &rows[shown] {
                ui.horizontal(|ui| {
                    ui.add_space(f32::from(depth) * 16.0);
                    let sign = if self.is_open(record) { "⏷" } else { "⏵" };
                    let arrow = Button::new(format!("{sign} {under}")).small().frame(false);
                    if under > 0 && ui.add(arrow).clicked() {
                        self.toggle(record.id);
                    }
                    ui.selectable_value(selected, Some(record.id), name(world, record.id));
                    ui.label(
                        RichText::new(summary(record)).color(color32(alert_color(record.alert))),
                    );
                });
            }
        });
        self.revealed = *selected;
        ui.separator();
    }
}
