//! The geometry of a cube map: which face a direction meets, and which texel lies beyond a face's edge.

pub const FACES: u32 = 6;

/// For each face, the axis and the sign of three directions: along its rows, down its columns, and out of the cube.
const FRAMES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

#[derive(Clone, Copy)]
pub struct Face(pub u32);

impl Face {
    /// On an edge, z goes before y, and y before x.
    pub fn towards(direction: [f64; 3]) -> Face {
        let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
        Face(2 * axis as u32 + u32::from(direction[axis] < 0.0))
    }

    fn in_frame(self, vector: [f64; 3]) -> [f64; 3] {
        FRAMES[self.0 as usize].map(|(axis, sign)| sign * vector[axis])
    }

    /// Where a direction meets it, from 0 to 1.
    pub fn place(self, direction: [f64; 3]) -> [f64; 2] {
        let [along, down, out] = self.in_frame(direction);
        [along, down].map(|part| 0.5 * part / out + 0.5)
    }

    /// How that place moves when the direction does.
    pub fn gradient(self, direction: [f64; 3], change: [f64; 3]) -> [f64; 2] {
        let (direction, change) = (self.in_frame(direction), self.in_frame(change));
        [0, 1].map(|axis| 0.5 * (change[axis] * direction[2] - direction[axis] * change[2]) / direction[2].powi(2))
    }

    /// The face and the texel that stand for one just outside this face, which is `size` texels wide.
    pub fn beyond(self, texel: [i64; 2], size: u32) -> (Face, [u32; 2]) {
        let [along, down] = texel.map(|index| (2 * index + 1) as f64 / f64::from(size) - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), part) in FRAMES[self.0 as usize].into_iter().zip([along, down, 1.0]) {
            direction[axis] = sign * part;
        }
        let face = Face::towards(direction);
        (face, face.place(direction).map(|part| ((part * f64::from(size)) as u32).min(size - 1)))
    }
}
