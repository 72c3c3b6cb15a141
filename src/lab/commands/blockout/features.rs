//! Generators for the parts of a block-out: terrain, walls, buildings, stairs and clutter.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::Builder;

impl Builder {
    /// A slab, a huge slab, a sheet, four slabs with cracks between them, or rolling hills.
    pub(super) fn ground(&mut self, side: f32) {
        let half = side / 2.0;
        match (self.random.unit() * 10.0) as u8 {
            0 => {
                let half = self.length(250.0, 1000.0, 50.0);
                self.block([-half, -1.0, -half], [half, 0.0, half]);
            }
            1 => self.hills(side, 1, 0.0),
            2 => {
                let crack = self.length(0.0, 0.04, 0.01);
                let starts = [-half, crack];
                for (x, z) in starts.into_iter().flat_map(|x| starts.map(|z| (x, z))) {
                    let top = self.length(-0.2, 0.0, 0.1);
                    self.block([x, -1.0, z], [x + half, top, z + half]);
                }
            }
            3 => {
                let depth = self.length(0.2, 3.0, 0.1);
                self.hills(side, (side / 1.5) as u16, depth);
            }
            _ => self.block([-half, -0.5, -half], [half, 0.0, half]),
        }
    }

    fn hills(&mut self, side: f32, cells: u16, depth: f32) {
        let waves = [(); 4].map(|()| self.random.between(0.15, 0.6));
        let corner = |x: u16, z: u16| {
            let [x, z] = [x, z].map(|index| (f32::from(index) / f32::from(cells) - 0.5) * side);
            let wave =
                ops::sin(x * waves[0] + z * waves[1]) * ops::cos(z * waves[2] - x * waves[3]);
            Vec3::new(x, (wave - 0.5) * depth / 2.0, z)
        };
        let squares = (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z)));
        let square = |(x, z): (u16, u16)| [(x, z), (x, z + 1), (x + 1, z + 1), (x + 1, z)];
        let quads = squares.map(|cell| square(cell).map(|(x, z)| corner(x, z)).to_vec());
        self.mesh(quads, None);
    }

    pub(super) fn feature(&mut self) {
        let all = [
            Self::posts,
            Self::column,
            Self::wall,
            Self::room,
            Self::house,
            Self::platform,
            Self::bridge,
            Self::clutter,
            Self::beam,
        ];
        if let Some(feature) = self.random.pick(&all) {
            feature(self);
        }
    }

    fn posts(&mut self) {
        let (half, apart) = (self.length(0.025, 0.3, 0.025), self.length(0.5, 2.5, 0.5));
        for index in 0..self.length(1.0, 5.0, 1.0) as u8 {
            let x = f32::from(index) * apart;
            self.block([x - half, 0.0, -half], [x + half, 2.5, half]);
        }
    }

    /// A round column, with no bottom face.
    fn column(&mut self) {
        const SIDES: u8 = 12;
        let (radius, height) = (self.length(0.2, 1.5, 0.1), self.length(0.3, 4.0, 0.5));
        let rim = |side: u8, y: f32| {
            let way = Vec2::from_angle(-f32::from(side % SIDES) / f32::from(SIDES) * TAU) * radius;
            Vec3::new(way.x, y, way.y)
        };
        let quad = |a: u8, b: u8| vec![rim(a, 0.0), rim(b, 0.0), rim(b, height), rim(a, height)];
        let sides = (0..SIDES).map(|side| quad(side, side + 1));
        let top = (0..SIDES).map(|side| rim(side, height)).collect();
        let scale = Vec3::new(radius * 1.36, height, radius * 1.36);
        let core = Transform::from_xyz(0.0, height / 2.0, 0.0).with_scale(scale);
        self.mesh(sides.chain([top]), Some(core));
    }

    /// A kerb, a fence, a wall or a solid block.
    fn wall(&mut self) {
        let (length, height) = (self.length(1.0, 12.0, 1.0), self.length(0.1, 4.0, 0.2));
        let most = if self.random.chance(0.25) { 5.0 } else { 0.5 };
        let thickness = self.length(0.02, most, 0.1);
        self.block([0.0; 3], [length, height, thickness]);
    }

    fn room(&mut self) {
        let size = [(); 2].map(|()| self.length(3.0, 9.0, 1.0));
        let height = self.length(2.4, 3.4, 0.2);
        self.walls(size, 0.0, height);
        if self.random.chance(0.5) {
            self.block([0.0, height, 0.0], [size[0], height + 0.2, size[1]]);
        }
    }

    /// Four walls, with a doorway in the first and perhaps in others.
    fn walls(&mut self, [width, depth]: [f32; 2], bottom: f32, top: f32) {
        let thickness = self.length(0.1, 0.4, 0.1);
        for side in 0..4 {
            let (length, across) = [
                (width, 0.0),
                (width, depth - thickness),
                (depth, 0.0),
                (depth, width - thickness),
            ][side];
            let door = self.length(0.8, 2.0, 0.2) * f32::from(side == 0 || self.random.chance(0.3));
            let post = self.length(0.5, length - door - 0.5, 0.5);
            for (from, to, low) in [
                (0.0, post, bottom),
                (post, post + door, bottom + 2.1),
                (post + door, length, bottom),
            ] {
                let [mut min, mut max] = [[from, low, across], [to, top, across + thickness]];
                if side >= 2 {
                    min.reverse();
                    max.reverse();
                }
                self.block(min, max);
            }
        }
    }

    /// Two or three storeys, with stairs along one wall.
    fn house(&mut self) {
        let size = [self.length(10.0, 13.0, 1.0), self.length(5.0, 9.0, 1.0)];
        let storey = self.length(2.6, 3.4, 0.2);
        for floor in (0..self.length(1.0, 2.4, 1.0) as u8).map(f32::from) {
            let (bottom, top) = (floor * storey, (floor + 1.0) * storey);
            let well = size[1] - self.length(1.6, 2.4, 0.2);
            let run = self.length(3.6, 6.0, 0.4);
            self.walls(size, bottom, top - 0.2);
            let flight = Vec3::new(run, storey, size[1] - well);
            self.stairs(Vec3::new(2.0, bottom, well), flight, floor == 0.0);
            for [x, z] in [
                [[0.0, size[0]], [0.0, well]],
                [[0.0, 2.0], [well, size[1]]],
                [[2.0 + run, size[0]], [well, size[1]]],
            ] {
                self.block([x[0], top - 0.2, z[0]], [x[1], top, z[1]]);
            }
        }
    }

    /// A flight that rises along X and fills a box, with solid steps or with treads alone.
    fn stairs(&mut self, corner: Vec3, size: Vec3, may_be_solid: bool) {
        let steps = (size.y / self.length(0.15, 0.44, 0.05)).ceil();
        let (step, is_solid) = (size / steps, may_be_solid && self.random.chance(0.5));
        for index in (0..steps as u8).map(f32::from) {
            let top = corner + Vec3::new(step.x * (index + 1.0), step.y * (index + 1.0), size.z);
            let bottom = if is_solid { corner.y } else { top.y - 0.06 };
            self.block([top.x - step.x, bottom, corner.z], top.into());
        }
    }

    /// Stairs or a ramp, rising along X to `height` at X = 0. The ramp may be too steep to walk.
    fn way_up(&mut self, height: f32, width: f32) {
        let angle = self.length(12.0, 55.0, 5.0).to_radians();
        let run = height / ops::tan(angle);
        if self.random.chance(0.4) {
            let flight = Vec3::new(run, height, width);
            self.stairs(Vec3::new(-run, 0.0, 0.0), flight, true);
        } else {
            let rotation = Quat::from_rotation_z(angle);
            let translation = Vec3::new(-run, height, width) / 2.0 - rotation * Vec3::Y * 0.1;
            self.placed(Transform {
                translation,
                rotation,
                scale: Vec3::new(ops::hypot(run, height), 0.2, width),
            });
        }
    }

    fn platform(&mut self) {
        let height = self.length(0.5, 3.0, 0.5);
        let [length, width] = [(); 2].map(|()| self.length(2.0, 6.0, 1.0));
        self.block([0.0; 3], [length, height, width]);
        let way = self.length(1.0, width, 0.5);
        self.way_up(height, way);
    }

    /// A deck on posts, that can be walked under.
    fn bridge(&mut self) {
        let height = self.length(1.5, 4.0, 0.5);
        let (length, width) = (self.length(3.0, 12.0, 1.0), self.length(1.0, 3.0, 0.5));
        self.block([0.0, height - 0.2, 0.0], [length, height, width]);
        for x in [0.0, length - 0.2] {
            self.block([x, 0.0, 0.0], [x + 0.2, height - 0.2, 0.2]);
        }
        self.way_up(height, width);
    }

    /// Boxes that overlap, lean and sink into the ground.
    fn clutter(&mut self) {
        for _ in 0..self.length(2.0, 10.0, 1.0) as u8 {
            let scale = Vec3::from([(); 3].map(|()| self.length(0.1, 1.6, 0.25)));
            let [x, z] = [(); 2].map(|()| self.length(-3.0, 3.0, 0.5));
            let lean = self.length(0.0, 60.0, 45.0) * f32::from(self.random.chance(0.3));
            let rotation = Quat::from_rotation_y(self.length(0.0, 180.0, 45.0).to_radians())
                * Quat::from_rotation_x(lean.to_radians());
            self.placed(Transform {
                translation: Vec3::new(x, scale.y / 2.0, z),
                rotation,
                scale,
            });
        }
    }

    /// Something overhead, that may or may not leave headroom.
    fn beam(&mut self) {
        let height = self.length(1.0, 2.6, 0.2);
        let (length, width) = (self.length(2.0, 10.0, 1.0), self.length(0.1, 2.0, 0.1));
        self.block([0.0, height, 0.0], [length, height + 0.3, width]);
    }
}
