//! The tree of bases, squads and NPCs.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_egui::egui::{Button, RichText, ScrollArea, TextEdit, Ui};

use super::{
    ink,
    moment::{Moment, Party, Rank},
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
    /// Bases start open and squads shut, and these are the other way.
    flipped: BTreeSet<StableId>,
    /// The selection that was last brought into view.
    revealed: Option<StableId>,
}

/// What to call someone, who may be gone by now.
pub(crate) fn name(world: &World, id: StableId) -> String {
    let entity = world
        .resource::<StableIds>()
        .entity(id)
        .and_then(|it| world.get_entity(it).ok());
    let name = entity.as_ref().map_or("gone", |it| {
        match (it.get::<Name>(), it.get::<NpcTypeName>()) {
            (Some(name), _) => name.as_str(),
            (_, Some(kind)) => kind.name(),
            _ if it.contains::<Director>() => "base",
            _ if it.contains::<Commander>() => "squad",
            _ if it.contains::<Protagonist>() => "protagonist",
            _ if it.contains::<crate::brain::Brain>() => "NPC",
            _ => "entity",
        }
    });
    format!("{name} {id}")
}

fn summary(party: &Party) -> String {
    let down = party.body.map(|it| it.condition).filter(|it| !it.can_act());
    match (down, party.rank, &party.decision) {
        (Some(condition), ..) => words(condition),
        (_, Rank::Squad(tactic), _) => words(tactic),
        (.., Some(decision)) => decision.what.words(),
        _ => words(party.alert),
    }
}

impl Tree {
    fn is_open(&self, party: &Party) -> bool {
        (party.rank == Rank::Base) != self.flipped.contains(&party.id)
    }

    fn flip(&mut self, id: StableId) {
        if !self.flipped.remove(&id) {
            self.flipped.insert(id);
        }
    }

    /// Each row's depth and party, and how many are straight under that.
    fn rows<'a>(&self, world: &World, moment: &'a Moment) -> Vec<(u8, &'a Party, usize)> {
        let minds = moment
            .parties
            .iter()
            .filter(|it| !matches!(it.rank, Rank::Protagonist | Rank::Bystander));
        let filter = self.filter.trim().to_lowercase();
        if !filter.is_empty() {
            let fits = |it: &&Party| {
                format!("{} {}", name(world, it.id), summary(it))
                    .to_lowercase()
                    .contains(&filter)
            };
            return minds.filter(fits).map(|it| (0, it, 0)).collect();
        }
        let level = |party: &Party| match party.rank {
            Rank::Base => 0,
            Rank::Squad(_) => 1,
            _ => 2,
        };
        let mut under = BTreeMap::<_, Vec<_>>::new();
        for party in minds {
            let above = party.above.filter(|&id| {
                moment
                    .get(id)
                    .is_some_and(|it| level(it) + 1 == level(party))
            });
            under.entry(above).or_default().push(party);
        }
        let mut left = Vec::from_iter(under.remove(&None).into_iter().flatten().map(|it| (0, it)));
        left.sort_by_key(|it| level(it.1));
        left.reverse();
        let mut rows = Vec::new();
        while let Some((depth, party)) = left.pop() {
            let own = under.remove(&Some(party.id)).unwrap_or_default();
            rows.push((depth, party, own.len()));
            if self.is_open(party) {
                left.extend(own.into_iter().rev().map(|it| (depth + 1, it)));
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
        ui.add(
            TextEdit::singleline(&mut self.filter)
                .hint_text("Find one, or right-click it in the world"),
        );
        let to_reveal = selected.filter(|_| *selected != self.revealed);
        let chain = std::iter::successors(to_reveal.and_then(|it| moment.get(it)), |it| {
            moment.get(it.above?)
        });
        for party in chain.skip(1).take(2) {
            if !self.is_open(party) {
                self.flip(party.id);
            }
        }
        let (rows, height) = (self.rows(world, moment), ui.spacing().interact_size.y);
        let mut area = ScrollArea::vertical()
            .id_salt("tree")
            .max_height(HEIGHT)
            .min_scrolled_height(HEIGHT)
            .auto_shrink(false);
        if let Some(index) = to_reveal.and_then(|id| rows.iter().position(|it| it.1.id == id)) {
            area = area.vertical_scroll_offset(
                (index as f32 * (height + ui.spacing().item_spacing.y) - HEIGHT / 2.0).max(0.0),
            );
        }
        // Only the rows that show are laid out.
        area.show_rows(ui, height, rows.len(), |ui, shown| {
            for &(depth, party, under) in &rows[shown] {
                ui.horizontal(|ui| {
                    ui.add_space(f32::from(depth) * 16.0);
                    let sign = if self.is_open(party) { "⏷" } else { "⏵" };
                    if under > 0
                        && ui
                            .add(Button::new(format!("{sign} {under}")).small().frame(false))
                            .clicked()
                    {
                        self.flip(party.id);
                    }
                    ui.selectable_value(selected, Some(party.id), name(world, party.id));
                    ui.label(RichText::new(summary(party)).color(ink(alert_color(party.alert))));
                });
            }
        });
        self.revealed = *selected;
        ui.separator();
    }
}
