//! An NPC that walks on paths from `bevy_landmass`, with the `navmesh` feature off.
//!
//! The level is a ramp that turns back on itself, up to a gallery right over its foot. The program
//! fails unless the NPC gets up there, and is told that an island cannot be reached.

use std::sync::Arc;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{
    brain::Fallback,
    orders::Failure,
    prelude::*,
    sim::BackendSystems,
    space::{NoPath, Path, PathRequest, PathRequests},
};
use bevy_landmass::{FindPathError, NavMeshHandle, PathStep, PermittedAnimationLinks, prelude::*};

/// This is the whole back end.
fn answer(mut requests: ResMut<PathRequests>, archipelago: Single<&Archipelago3d>) {
    while let Some(request) = requests.take() {
        requests.answer(request.ticket, find(&archipelago, &request));
    }
}

fn find(archipelago: &Archipelago3d, request: &PathRequest) -> Result<Path, NoPath> {
    let reach = &archipelago.get_agent_options().point_sample_distance;
    let start = archipelago
        .sample_point(request.from, reach)
        .map_err(|_| NoPath::StartOffMesh)?;
    let goal = archipelago
        .sample_point(request.to, reach)
        .map_err(|_| NoPath::GoalOffMesh)?;
    // A game with animation links gives each to `Path::then_cross`.
    let links = PermittedAnimationLinks::Kinds(default());
    let steps = archipelago
        .find_path(&start, &goal, &default(), links)
        .map_err(|_: FindPathError| NoPath::Unreachable)?;
    // The first waypoint is the start.
    Ok(Path::walk(steps.into_iter().skip(1).filter_map(
        |step| match step {
            PathStep::Waypoint(at) => Some(at),
            PathStep::AnimationLink { .. } => None,
        },
    )))
}

fn lay_out(mut meshes: ResMut<Assets<NavMesh3d>>, mut commands: Commands) -> Result {
    // Each pair of vertices lies across the way: X, the height, and the two Zs.
    let across = [
        (0.0, 0.0, 0.0, 2.0),
        (8.0, 1.5, 0.0, 2.0),
        (10.0, 1.5, 0.0, 2.0),
        (10.0, 1.5, 4.0, 6.0),
        (8.0, 1.5, 4.0, 6.0),
        (2.0, 3.0, 4.0, 6.0),
        (0.0, 3.0, 4.0, 6.0),
        (0.0, 3.0, 0.0, 2.0),
        (2.0, 3.0, 0.0, 2.0),
        (20.0, 0.0, 0.0, 2.0),
        (22.0, 0.0, 0.0, 2.0),
    ];
    let vertices = across
        .iter()
        .flat_map(|&(x, y, near, far)| [near, far].map(|z| Vec3::new(x, y, z)));
    let quads = [
        [0, 2, 3, 1],
        [2, 4, 5, 3],
        [3, 5, 6, 8],
        [8, 6, 7, 9],
        [10, 8, 9, 11],
        [12, 10, 11, 13],
        [15, 17, 10, 12],
        [14, 16, 17, 15],
        [18, 20, 21, 19],
    ];
    let mesh = NavigationMesh3d {
        vertices: vertices.collect(),
        polygons: quads.map(Vec::from).into(),
        polygon_type_indices: vec![0; quads.len()],
        height_mesh: None,
    };
    let nav_mesh = NavMeshHandle(meshes.add(NavMesh3d {
        nav_mesh: Arc::new(mesh.validate()?),
    }));
    let archipelago = commands
        .spawn(Archipelago3d::new(ArchipelagoOptions::from_agent_radius(
            1.0,
        )))
        .id();
    commands.spawn((
        Island3dBundle {
            island: Island,
            archipelago_ref: ArchipelagoRef3d::new(archipelago),
            nav_mesh,
        },
        Transform::default(),
    ));
    Ok(())
}

fn walk(app: &mut App, npc: Entity, goal: Vec3) -> Outcome {
    let id = app
        .world_mut()
        .resource_mut::<Orders>()
        .issue(npc, Order::move_to(goal).lasting(60.0));
    loop {
        app.update();
        if let Some(ended) = app
            .world_mut()
            .resource_mut::<Messages<OrderEnded>>()
            .drain()
            .find(|link| link.id == id)
        {
            return ended.outcome;
        }
    }
}

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin))
        .add_plugins((Landmass3dPlugin::default(), DirectorPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, lay_out)
        .add_systems(FixedUpdate, answer.in_set(BackendSystems::Paths));
    (0..3).for_each(|_| app.update());

    let npc = app
        .world_mut()
        .spawn((
            Brain::new(Fallback::KeepOrder),
            Transform::from_xyz(0.5, 0.1, 1.0),
        ))
        .id();
    let gallery = Vec3::new(0.5, 3.0, 1.0);
    assert_eq!(walk(&mut app, npc, gallery), Outcome::Done);
    let at = app
        .world()
        .get::<Transform>(npc)
        .map(|transform| transform.translation);
    assert!(
        at.is_some_and(|at| at.distance(gallery) < 0.25),
        "it is at {at:?}"
    );
    let seconds = app.world().resource::<Time<Fixed>>().elapsed_secs();
    // The way is 19 m, which is 11 s at a walk, and it may cut each corner by a metre.
    assert!(seconds > 9.0, "it took a short cut, in {seconds} s");
    println!("It got to the gallery overhead in {seconds:.1} s.");

    let outcome = walk(&mut app, npc, Vec3::new(21.0, 0.0, 1.0));
    assert_eq!(
        outcome,
        Outcome::Failed(Failure::NoPath(NoPath::Unreachable))
    );
    println!("The island cannot be reached.");
}
