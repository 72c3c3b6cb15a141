//! The yard, the house and everyone in them, as colliders and markers.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{
    actor::{CompanionOf, SightPoints},
    avian::Translucent,
    perception::Illumination,
    prelude::*,
    space::{Door, LinkKind, NavLink, Place, PlaceKind, Tags},
};

use super::{alarm::Drill, doors::Leaf, intruder::Intruder};

/// The height of the upper floor.
pub const UPSTAIRS: f32 = 3.0;
/// The house, on the ground axes.
pub const HOUSE: Rect = Rect {
    min: Vec2::new(-7.0, -5.0),
    max: Vec2::new(7.0, 5.0),
};
/// How far a body's transform is above its feet.
pub const WAIST: f32 = 0.9;
pub const START: Vec3 = Vec3::new(-14.0, WAIST, 11.0);

/// A box of the level: what it is made of, and its size.
#[derive(Component, Clone, Copy)]
pub struct Block(pub Stuff, pub Vec3);

#[derive(Clone, Copy, PartialEq)]
pub enum Stuff {
    Ground,
    Floor,
    Wall,
    Crate,
    Glass,
    /// A ramp to physics, and steps to the eye.
    Stairs,
}

#[derive(Component)]
pub struct Plans;

/// The stuff, and the extent along X, Y and Z.
type Extent = (Stuff, [f32; 2], [f32; 2], [f32; 2]);

const LOWER: [f32; 2] = [0.0, 2.8];
const SLAB: [f32; 2] = [2.8, 3.0];
const UPPER: [f32; 2] = [3.0, 5.6];
const RAIL: [f32; 2] = [3.0, 3.9];

#[rustfmt::skip]
const BLOCKS: &[Extent] = {
    use Stuff::*;
    &[
        (Ground, [-17.0, 17.0], [-0.4, 0.0], [-12.0, 14.0]),
        (Wall, [-17.0, 17.0], [0.0, 1.2], [-12.0, -11.7]), (Wall, [-17.0, 17.0], [0.0, 1.2], [13.7, 14.0]),
        (Wall, [-17.0, -16.7], [0.0, 1.2], [-11.7, 13.7]), (Wall, [16.7, 17.0], [0.0, 1.2], [-11.7, 13.7]),
        (Crate, [-12.5, -10.5], [0.0, 2.0], [8.5, 12.0]), (Crate, [-12.5, -11.0], [0.0, 1.0], [1.0, 2.5]),
        (Crate, [-1.0, 1.0], [0.0, 1.0], [10.5, 11.5]), (Crate, [10.0, 12.0], [0.0, 2.0], [7.0, 9.0]),
        // The ground floor, with a hall to the west and a store to the east.
        (Wall, [-7.0, 7.0], LOWER, [-5.0, -4.8]), (Wall, [-7.0, -6.8], LOWER, [-4.8, 4.8]),
        (Wall, [-7.0, -3.7], LOWER, [4.8, 5.0]), (Wall, [-2.3, 7.0], LOWER, [4.8, 5.0]),
        (Wall, [6.8, 7.0], LOWER, [-4.8, 1.3]), (Wall, [6.8, 7.0], LOWER, [2.7, 4.8]),
        (Wall, [2.4, 2.6], LOWER, [-4.8, -0.7]), (Wall, [2.4, 2.6], LOWER, [0.7, 4.8]),
        // The upper floor, around the stairwell: a terrace to the west and the office to the east.
        (Floor, [-7.0, 7.0], SLAB, [-3.2, 5.0]), (Floor, [-7.0, -5.0], SLAB, [-5.0, -3.2]), (Floor, [1.0, 7.0], SLAB, [-5.0, -3.2]),
        (Wall, [-5.1, 0.6], RAIL, [-3.2, -3.1]), (Wall, [-5.1, -5.0], RAIL, [-4.8, -3.2]),
        (Wall, [-7.0, 2.4], [2.8, 3.9], [-5.0, -4.8]), (Wall, [-7.0, 2.4], RAIL, [4.8, 5.0]),
        (Wall, [-7.0, -6.8], RAIL, [-4.8, 1.3]), (Wall, [-7.0, -6.8], RAIL, [2.7, 4.8]),
        (Wall, [2.4, 7.0], UPPER, [-5.0, -4.8]), (Glass, [2.4, 7.0], UPPER, [4.8, 5.0]), (Wall, [6.8, 7.0], UPPER, [-4.8, 4.8]),
        (Wall, [2.4, 2.6], UPPER, [-4.8, -0.7]), (Wall, [2.4, 2.6], UPPER, [0.7, 4.8]),
        (Crate, [-3.5, -2.0], [3.0, 4.0], [0.5, 2.0]),
    ]
};

/// Each door's sill, and a direction through it.
const DOORS: [(Vec3, Vec3); 4] = [
    (Vec3::new(-3.0, 0.0, 4.9), Vec3::Z),
    (Vec3::new(6.9, 0.0, 2.0), Vec3::X),
    (Vec3::new(2.5, 0.0, 0.0), Vec3::X),
    (Vec3::new(2.5, UPSTAIRS, 0.0), Vec3::X),
];

fn solid(stuff: Stuff, size: Vec3, at: Transform) -> impl Bundle {
    (
        Block(stuff, size),
        RigidBody::Static,
        Collider::cuboid(size.x, size.y, size.z),
        at,
    )
}

pub fn body(feet: Vec3) -> impl Bundle {
    let mut figure = Figure::default();
    figure.foot_offset = WAIST;
    (
        (
            RigidBody::Dynamic,
            Collider::capsule(0.28, 1.24),
            LockedAxes::ROTATION_LOCKED,
            SleepingDisabled,
        ),
        Friction::ZERO.with_combine_rule(CoefficientCombine::Min),
        figure,
        Transform::from_translation(feet + Vec3::Y * WAIST),
    )
}

pub fn build(mut commands: Commands) {
    for &(stuff, x, y, z) in BLOCKS {
        let [min, max] = [0, 1].map(|end| Vec3::new(x[end], y[end], z[end]));
        let mut block = commands.spawn(solid(
            stuff,
            max - min,
            Transform::from_translation(min.midpoint(max)),
        ));
        if stuff == Stuff::Glass {
            block.insert(Translucent(0.4));
        }
    }
    let (foot, head) = (Vec3::new(-5.0, 0.0, -4.0), Vec3::new(1.0, UPSTAIRS, -4.0));
    let tilt = Quat::from_rotation_arc(Vec3::X, (head - foot).normalize());
    let ramp =
        Transform::from_translation(foot.midpoint(head) - tilt * Vec3::Y * 0.1).with_rotation(tilt);
    commands.spawn(solid(
        Stuff::Stairs,
        Vec3::new(foot.distance(head), 0.2, 1.6),
        ramp,
    ));
    for (sill, through) in DOORS {
        let mut door = Door::new(1.4);
        door.height = 2.6;
        let leaf = (
            Leaf,
            Collider::cuboid(1.4, 2.6, 0.1),
            Transform::from_xyz(0.0, 1.3, 0.0),
        );
        commands.spawn((
            door,
            RigidBody::Static,
            Transform::from_translation(sill).looking_to(through, Vec3::Y),
            children![leaf],
        ));
    }
    commands.spawn((
        NavLink::new(LinkKind::Ladder, Vec3::new(1.4, UPSTAIRS, 0.0)),
        Transform::from_xyz(-7.5, 0.0, 2.0),
    ));
    commands.spawn((Plans, Transform::from_xyz(5.5, UPSTAIRS + 0.6, 2.5)));

    let points = SightPoints::new([0.4, 1.1, 1.7].map(|height| Vec3::Y * height));
    let intruder = (
        Intruder::default(),
        Protagonist,
        Illumination::default(),
        points,
    );
    let intruder = commands
        .spawn((intruder, body(START - Vec3::Y * WAIST)))
        .id();

    // With no Director over them, only the alarm tells one squad what the other has found.
    let yard = [
        [-5.0, 0.0, 8.5],
        [9.0, 0.0, 5.8],
        [10.0, 0.0, -8.0],
        [-9.5, 0.0, -8.0],
        [-9.5, 0.0, 6.5],
    ];
    let house = [
        [-1.0, UPSTAIRS, 3.5],
        [5.0, UPSTAIRS, -2.5],
        [-4.0, 0.0, 1.0],
        [5.0, 0.0, -2.0],
    ];
    let (turf, mut squads) = (
        Turf::new(Vec3::ZERO, 20.0).with_radio_check(45.0),
        Vec::new(),
    );
    for (route, (name, stops, starts)) in
        (0..).zip([("Yard", &yard[..], [1, 2]), ("House", &house[..], [1, 3])])
    {
        let squad = commands
            .spawn((Name::new(name), Commander::new(Drill::default()), turf))
            .id();
        squads.push(squad);
        for start in starts {
            let post = Vec3::from(stops[start]);
            commands.spawn((
                Brain::default(),
                Mover::Physics,
                MemberOf(squad),
                Tags::new([name]),
                body(post),
            ));
        }
        for (stop, &at) in (0..).zip(stops) {
            commands.spawn((
                Place::new(PlaceKind::PatrolStop { route, stop }),
                Tags::new([name]),
                Transform::from_translation(at.into()),
            ));
        }
    }

    // The captain goes where he likes with a torch, and knows every face from close by.
    let mut senses = Senses::guard();
    (senses.torch, senses.sees_through) = (9.0, 2.5);
    commands.spawn((
        Brain::default(),
        senses,
        Mover::Physics,
        MemberOf(squads[0]),
        body(Vec3::new(13.0, 0.0, 3.0)),
    ));
    commands.entity(squads[0]).insert(turf.with_free_patrols(1));

    let mut senses = Senses::guard();
    (
        senses.field_of_view,
        senses.notice_time,
        senses.minds_bodies,
    ) = (360.0, 0.0, false);
    let partner = (
        Brain::default(),
        senses,
        Mover::Physics,
        body(Vec3::new(-15.5, 0.0, 12.5)),
    );
    commands.spawn(partner).insert(CompanionOf(intruder));
}
