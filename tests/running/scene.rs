//! The example's scene. Each pixel that is checked has its colour worked out here, from the geometry.

#[path = "../../examples/scene/scene.rs"]
mod example;

use crate::support::backends;
use example::{BOX, EYE, FLOOR, GLASS, TO_SUN, Vector, sky_colour, sum};

const SIZE: u32 = 96;
const AMBIENT: f32 = 0.3;

fn pixel_of([x, y, z]: Vector) -> usize {
    let columns = example::to_screen();
    let clip = |row: usize| columns.iter().zip([x, y, z, 1.0]).map(|(column, part)| column[row] * part).sum::<f32>();
    let [column, row] = [0, 1].map(|axis| ((clip(axis) / clip(3) + 1.0) / 2.0 * SIZE as f32) as usize);
    row * SIZE as usize + column
}

fn scaled([red, green, blue, _]: [f32; 4], by: f32) -> Vector {
    [red, green, blue].map(|channel| by * channel)
}

#[test]
fn the_scene_is_lit_and_shadowed_under_its_sky() {
    let in_sun = AMBIENT + (1.0 - AMBIENT) * TO_SUN[1];
    let behind_glass = |colour| sum(scaled(GLASS, GLASS[3]), colour, 1.0 - GLASS[3]);
    let expected = [
        ("the floor in the sun", [-2.0, 0.0, 2.0], scaled(FLOOR, in_sun)),
        ("the ball's shadow", [2.4, 0.0, 0.5], scaled(FLOOR, AMBIENT)),
        ("the box's shadow", [-1.1, 0.0, 1.1], scaled(FLOOR, AMBIENT)),
        ("the top of the box", [-1.6, 1.4, 0.0], scaled(BOX, in_sun)),
        ("its dark side, which hides the floor that is drawn later", [-1.8, 0.8, 0.7], scaled(BOX, AMBIENT)),
        ("the floor through the glass", [0.4, 0.2, 2.5], behind_glass(scaled(FLOOR, in_sun))),
        ("the sky", [-1.0, 4.2, 0.0], sky_colour(sum([-1.0, 4.2, 0.0], EYE, -1.0))),
    ];
    let pictures = Vec::from_iter(backends().iter().map(|backend| example::draw(backend, SIZE).unwrap()));
    for picture in &pictures {
        for (what, place, colour) in expected {
            let pixel = picture[pixel_of(place)];
            let is_close = (0..3).all(|channel| (f32::from(pixel[channel]) - 255.0 * colour[channel]).abs() < 5.0);
            assert!(is_close && pixel[3] == 255, "{what} is {pixel:?}, not {:?}", colour.map(|part| 255.0 * part));
        }
        let differs = |(a, b): &(&[u8; 4], &[u8; 4])| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 3);
        let unlike = picture.iter().zip(&pictures[0]).filter(differs).count();
        assert!(unlike < picture.len() / 500, "{unlike} pixels differ from the interpreter's");
    }
}
