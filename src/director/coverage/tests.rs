//! Coverage correction on views that are built by hand.

use super::*;
use crate::director::{ZoneView, point_tree::MEASURED};
use crate::sim::StableId;
use crate::space::Zone;

/// A base with a zone at each position, and squads of three that are each given as a turf and a destination.
fn base(zone: Zone, zones: &[Vec3], squads: &[(Vec3, Vec3)]) -> DirectorView {
    let id = StableId::chosen(0);
    let zones = zones.iter().map(|&position| ZoneView {
        id,
        position,
        zone,
        tags: default(),
    });
    let squads = (0..).map(StableId::chosen).zip(squads);
    let squads = squads.map(|(id, &(turf, bound_for))| SquadView {
        id,
        alert: AlertLevel::Calm,
        turf,
        units: vec![
            UnitView {
                id,
                position: turf,
                bound_for,
                can_move: true
            };
            3
        ],
        full_strength: 3,
        objective: None,
        ended: None,
        scripted: false,
    });
    DirectorView {
        id,
        clock: default(),
        alert: AlertLevel::Calm,
        zones: zones.collect(),
        squads: squads.collect(),
        contacts: Vec::new(),
        losses: Vec::new(),
        tuning: default(),
        layout: default(),
        seed: default(),
    }
}

fn corrections(view: &DirectorView) -> Vec<Option<Objective>> {
    let mut plan = DirectorPlan::default();
    Coverage::of(view).correct(&mut plan);
    let squads = view.squads.iter();
    squads
        .map(|squad| plan.objectives.remove(&squad.id)?)
        .collect()
}

/// The reason and unit count with which a squad of three is recalled after leaving for another zone.
fn recall(garrison: u32, capacity: u32) -> Option<(Reason, u32)> {
    let (home, away) = (Vec3::ZERO, Vec3::X * 100.0);
    let view = base(
        Zone::new(10.0, garrison, capacity),
        &[home, away],
        &[(home, away)],
    );
    let hold = corrections(&view).pop()??;
    assert_eq!((hold.kind, hold.position), (ObjectiveKind::Hold, home));
    Some((hold.reason, hold.units?))
}

#[test]
fn only_enough_units_are_recalled_to_meet_a_garrison_or_a_capacity() {
    assert_eq!(recall(0, 8), None);
    assert_eq!(recall(1, 8), Some((Reason::UnderGarrison, 1)));
    assert_eq!(recall(0, 1), Some((Reason::OverCapacity, 2)));
}

#[test]
fn a_squad_that_failed_to_reach_one_zone_is_still_the_nearest_for_another() {
    let zones = [Vec3::ZERO, Vec3::X * 30.0];
    let squads = [50.0, 70.0, 90.0].map(|x| (Vec3::X * x, Vec3::X * x));
    let mut view = base(Zone::new(10.0, 1, 8), &zones, &squads);
    let failed = Outcome::Failed(crate::orders::Failure::Stuck);
    view.squads[0].ended = Some((Objective::new(ObjectiveKind::Hold, zones[0]), failed));
    let held = corrections(&view)
        .into_iter()
        .map(|hold| Some(hold?.position));
    assert_eq!(Vec::from_iter(held), [Some(zones[1]), Some(zones[0]), None]);
}

#[test]
fn the_work_of_correcting_a_base_grows_far_slower_than_the_square_of_its_squads() {
    // Every other zone has no squad of its own, and all the squads are heading for the first.
    let measured = |count: usize| {
        let spot = |index: usize| Vec3::new((index % 30) as f32, 0.0, (index / 30) as f32) * 25.0;
        let zones = Vec::from_iter((0..count * 2).map(spot));
        let squads = Vec::from_iter((0..count).map(|index| (spot(index * 2), spot(0))));
        MEASURED.set(0);
        let holds = corrections(&base(Zone::new(10.0, 1, 8), &zones, &squads));
        assert!(holds.iter().all(Option::is_some));
        MEASURED.get()
    };
    let (few, many) = (measured(100), measured(1000));
    assert!(many < few * 25, "{few} and {many} distances");
}
