//! Clips a triangle, and finds the pixels whose centres it covers.
//! Corners are snapped to a grid and edges are tested in integers, so two triangles that share an edge cover each of
//! its pixels once.

use std::array::from_fn;

/// The steps of the grid in one pixel.
const STEPS: i64 = 256;
/// A triangle is clipped this many half-screens from the centre, which keeps the edge tests within 64 bits.
const GUARD_BAND: f64 = 16.0;

#[derive(Clone, Copy)]
pub struct Fragment {
    pub pixel: [u32; 2],
    /// The index of its triangle's first vertex.
    pub first_vertex: u32,
    pub faces_front: bool,
    /// It lies outside the triangle, and only completes a quad.
    pub is_helper: bool,
    /// How much each vertex of the triangle counts here, with perspective.
    pub weights: [f64; 3],
    /// The same without perspective.
    pub screen_weights: [f64; 3],
    pub depth: f32,
    pub inverse_w: f32,
}

/// A corner of what is left of a triangle after clipping.
#[derive(Clone, Copy)]
struct Corner {
    /// It is the sum of the triangle's vertices with these weights.
    weights: [f64; 3],
    /// Where it is on the screen, in steps of the grid.
    place: [i64; 2],
    depth: f64,
    inverse_w: f64,
}

/// A triangle within the view, whose corners go round clockwise in the image.
pub struct Piece {
    corners: [Corner; 3],
    pub faces_front: bool,
    first_vertex: u32,
    vertex_ws: [f64; 3],
    size: [u32; 2],
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Twice the area of a triangle. It is positive if the corners go round clockwise, since y runs down.
fn area([ax, ay]: [i64; 2], [bx, by]: [i64; 2], [cx, cy]: [i64; 2]) -> i64 {
    (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
}

/// Keeps the part of a polygon in which a distance, given for each vertex, is not negative.
fn clipped(polygon: Vec<[f64; 3]>, distances: &[f64; 3]) -> Vec<[f64; 3]> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [before, after] = [from, to].map(|weights| dot(weights, *distances));
        if before >= 0.0 {
            kept.push(from);
        }
        if (before >= 0.0) != (after >= 0.0) {
            let share = before / (before - after);
            kept.push(from_fn(|vertex| from[vertex] + share * (to[vertex] - from[vertex])));
        }
    }
    kept
}

/// `positions` are clip coordinates. Each of `clip_distances` has a distance for each vertex.
pub fn visible_pieces(
    first_vertex: u32,
    positions: [[f64; 4]; 3],
    clip_distances: &[[f64; 3]],
    size: [u32; 2],
) -> Vec<Piece> {
    let [x, y, z, w] = from_fn(|axis| positions.map(|position| position[axis]));
    let within = |along: [f64; 3], sign: f64, reach: f64| from_fn(|vertex| reach * w[vertex] - sign * along[vertex]);
    let sides = [(x, 1.0), (x, -1.0), (y, 1.0), (y, -1.0)].map(|(along, sign)| within(along, sign, GUARD_BAND));
    let whole = vec![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let polygon = [z, within(z, 1.0, 1.0)].iter().chain(&sides).chain(clip_distances).fold(whole, clipped);

    let project = |weights: [f64; 3]| {
        let inverse_w = 1.0 / dot(weights, w);
        let on_screen = [x, y].map(|along| (dot(weights, along) * inverse_w).clamp(-GUARD_BAND, GUARD_BAND));
        let place =
            from_fn(|axis| ((on_screen[axis] + 1.0) * 0.5 * f64::from(size[axis]) * STEPS as f64).round() as i64);
        inverse_w.is_finite().then(|| Corner { weights, place, depth: dot(weights, z) * inverse_w, inverse_w })
    };
    let corners = Vec::from_iter(polygon.into_iter().filter_map(project));
    let piece = |index: usize| {
        let (first, second, third) = (corners[0], corners[index - 1], corners[index]);
        let area = area(first.place, second.place, third.place);
        let corners = if area > 0 { [first, second, third] } else { [first, third, second] };
        (area != 0).then_some(Piece { corners, faces_front: area < 0, first_vertex, vertex_ws: w, size })
    };
    (2..corners.len()).filter_map(piece).collect()
}

impl Piece {
    /// The squares of two by two pixels of which it covers any.
    pub fn quads(&self) -> impl Iterator<Item = [Fragment; 4]> {
        let [columns, rows] = from_fn(|axis| {
            let mut pixels = self.corners.map(|corner| corner.place[axis].div_euclid(STEPS));
            pixels.sort_unstable();
            let [first, end] = [pixels[0], pixels[2] + 1].map(|pixel| pixel.clamp(0, self.size[axis].into()) as u32);
            (first & !1..end).step_by(2)
        });
        let quads =
            rows.flat_map(move |y| columns.clone().map(move |x| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]));
        quads
            .filter(|quad| quad.iter().any(|&pixel| self.covers(pixel)))
            .map(|quad| quad.map(|pixel| self.fragment(pixel)))
    }

    /// The edge that lies opposite a corner.
    fn edge(&self, corner: usize) -> [[i64; 2]; 2] {
        [1, 2].map(|step| self.corners[(corner + step) % 3].place)
    }

    /// For each corner, the area between the pixel's centre and the edge opposite.
    fn areas(&self, pixel: [u32; 2]) -> [i64; 3] {
        let centre = pixel.map(|index| i64::from(index) * STEPS + STEPS / 2);
        from_fn(|corner| self.edge(corner)).map(|[from, to]| area(from, to, centre))
    }

    /// A centre that lies on an edge belongs to the triangle below it or to its right.
    fn covers(&self, pixel: [u32; 2]) -> bool {
        let is_top_or_left = |[from, to]: [[i64; 2]; 2]| to[1] < from[1] || to[1] == from[1] && to[0] > from[0];
        let is_inside = |(corner, area)| area > 0 || area == 0 && is_top_or_left(self.edge(corner));
        pixel[0] < self.size[0] && pixel[1] < self.size[1] && self.areas(pixel).into_iter().enumerate().all(is_inside)
    }

    fn fragment(&self, pixel: [u32; 2]) -> Fragment {
        let areas = self.areas(pixel);
        let shares = areas.map(|area| area as f64 / areas.iter().sum::<i64>() as f64);
        let on_screen = |value: &dyn Fn(Corner) -> f64| dot(shares, self.corners.map(value));
        let inverse_w = on_screen(&|corner| corner.inverse_w);
        let over_w: [f64; 3] = from_fn(|vertex| on_screen(&|corner| corner.weights[vertex] * corner.inverse_w));
        Fragment {
            pixel,
            first_vertex: self.first_vertex,
            faces_front: self.faces_front,
            is_helper: !self.covers(pixel),
            weights: over_w.map(|weight| weight / inverse_w),
            screen_weights: from_fn(|vertex| over_w[vertex] * self.vertex_ws[vertex]),
            depth: on_screen(&|corner| corner.depth) as f32,
            inverse_w: inverse_w as f32,
        }
    }
}
