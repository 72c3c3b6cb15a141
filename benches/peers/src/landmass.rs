//! landmass, which gives velocities and leaves the moving to its user.

use std::{sync::Arc, time::Instant};

use bevy::math::Vec2;
use landmass::{
    Agent, Archipelago, ArchipelagoOptions, FromAgentRadius, Island, NavigationMesh, Transform, XY,
};

use crate::detour::Mesh;
use crate::trial::{HZ, Measured, Result, Trial};

const RADIUS: f32 = 0.3;
const SPEED: f32 = 3.5;
const DT: f32 = 1.0 / HZ as f32;

/// Recast leaves a few slivers turned over, so not every polygon is to be reversed.
fn anticlockwise(polygon: &[usize], mesh: &Mesh) -> Vec<usize> {
    let corner = |index: usize| mesh.vertices[polygon[index]] - mesh.vertices[polygon[0]];
    let area: f32 = (2..polygon.len())
        .map(|index| corner(index - 1).perp_dot(corner(index)))
        .sum();
    let mut polygon = polygon.to_vec();
    if area < 0.0 {
        polygon.reverse();
    }
    polygon
}

pub fn run(trial: &Trial, mesh: &Mesh) -> Result<Measured> {
    let mut options = ArchipelagoOptions::<XY>::from_agent_radius(RADIUS);
    // Nothing holds its agents to the mesh, and by default one that strays 6 cm stops for good.
    options.point_sample_distance = 1.0;
    let mut level = Archipelago::new(options);
    let mesh = NavigationMesh {
        vertices: mesh
            .vertices
            .iter()
            .map(|vertex| vertex.to_array().into())
            .collect(),
        polygons: mesh
            .polygons
            .iter()
            .map(|polygon| anticlockwise(polygon, mesh))
            .collect(),
        polygon_type_indices: vec![0; mesh.polygons.len()],
        height_mesh: None,
    };
    level.add_island(Island::new(
        Transform::default(),
        Arc::new(mesh.validate()?),
    ));
    let (goal, starts) = trial.spots()?;
    let add = |start: Vec2| {
        let mut agent = Agent::<XY>::create(
            start.to_array().into(),
            Default::default(),
            RADIUS,
            SPEED,
            SPEED,
        );
        agent.current_target = Some(goal.to_array().into());
        (level.add_agent(agent), (start, start))
    };
    let (mut agents, mut times): (Vec<_>, _) = (starts.into_iter().map(add).collect(), Vec::new());
    for tick in 0..trial.ticks() {
        agents
            .extract_if(.., |(_, trip)| {
                trip.1.distance(goal) < trial.removes_within()
            })
            .for_each(|(id, _)| level.remove_agent(id));
        let began = Instant::now();
        level.update(DT);
        for (id, (before, now)) in &mut agents {
            let agent = level.get_agent_mut(*id).ok_or("an agent is missing")?;
            if tick + HZ == trial.ticks() {
                *before = *now;
            }
            agent.velocity = *agent.get_desired_velocity();
            agent.position += agent.velocity * DT;
            *now = agent.position.to_array().into();
        }
        times.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(trial.measure(
        times,
        &Vec::from_iter(agents.into_iter().map(|agent| agent.1)),
    ))
}
