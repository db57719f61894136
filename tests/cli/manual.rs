//! What the comments in the manual's examples claim. `scripts/check_manual.py` runs the examples themselves.

use crate::support::Scratch;

#[test]
fn the_parameters_are_bound_where_their_comments_say() {
    let mut blocks = include_str!("../../docs/targets.md").split("```");
    let example = blocks.find_map(|block| block.strip_prefix("c\n")).unwrap();
    let table = Scratch::new().with("k.cl", example).aclspv("reflect k.cl").success();
    let places = ["storage buffer set 0, binding 0", "image set 0, binding 1", "uniform buffer set 0, binding 2"];
    let table = Vec::from_iter(table.split_whitespace()).join(" ");
    assert!(places.iter().chain(&["offset 0", "offset 4"]).all(|place| table.contains(place)), "{table}");
}
