//! The fast ways to run many lanes: linear values, fused operations, accesses in bulk and wide batches.
//! Each must give what the plain way gives, at the edges of numbers, of buffers and of launches.

use crate::execution::{at_each_stage, interpreted};
use aclspv::run::{Interpreter, Launch, Program, Stage};

/// Global and local sizes: lines of whole vectors and of odd lengths, groups alone in a batch and together, batches that
/// lie across two lines of groups, and a last batch that is not full.
const GRIDS: [([u32; 3], [u32; 3]); 8] = [
    ([512, 1, 1], [256, 1, 1]),
    ([312, 1, 1], [24, 1, 1]),
    ([265, 1, 1], [5, 1, 1]),
    ([70, 1, 1], [1, 1, 1]),
    ([48, 12, 1], [16, 4, 1]),
    ([16, 2, 8], [8, 1, 4]),
    ([16, 4, 4], [8, 2, 2]),
    ([9, 10, 1], [3, 5, 1]),
];

const PLACE: &str = "#define PLACE \
    (get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2)))";

fn launch(kernel: &str, (global, local): ([u32; 3], [u32; 3])) -> Launch<'_> {
    Launch::new(kernel, global).local_size(local)
}

fn invocations(grid: ([u32; 3], [u32; 3])) -> usize {
    grid.0.iter().product::<u32>() as usize
}

fn optimised(source: &str) -> Program {
    interpreted(Interpreter::new().stage(Stage::Ssa), source)
}

#[test]
fn ids_are_right_in_every_kind_of_batch() {
    let source = "kernel void k(global uint4 *ids) {
        for (int axis = 0; axis < 3; axis++)
            ids[3 * PLACE + axis] = (uint4)(get_global_id(axis), get_local_id(axis), get_group_id(axis), 0);
    }";
    let program = optimised(&format!("{PLACE}\n{source}"));
    let wide = [([256 * 261, 1, 1], [256, 1, 1]), ([160, 424, 1], [32, 8, 1])];
    for grid @ ([width, height, _], local) in GRIDS.into_iter().chain(wide) {
        let mut ids = vec![[[0u32; 4]; 3]; invocations(grid)];
        program.run(launch("k", grid).buffer(&mut ids)).unwrap();
        for (at, ids) in (0..).zip(ids) {
            let global = [at % width, at / width % height, at / width / height];
            let expected =
                [0, 1, 2].map(|axis| [global[axis], global[axis] % local[axis], global[axis] / local[axis], 0]);
            assert_eq!(ids, expected, "in {grid:?}");
        }
    }
}

#[test]
fn arithmetic_on_ids_and_shared_numbers_equals_that_on_loaded_numbers() {
    const RESULTS: usize = 26;
    // What `loaded` reads from memory is in rows, so each of its operations runs lane by lane.
    let source = "static void results(global ulong *out, T x, T y, T a, T b) {
            T v = x * a + y + b, w = b - x;
            T all[] = {v, w, v - w, x << a, v << 3, v >> a, v >> 5, v & a, v & 31, v & 0xffffffffu,
                       v / b, v % b, x / a, x % a, v < b, v <= a, b < v, x == b, x != a, v < w,
                       min(v, b), max(v, a), max(v, w), a > 0 ? v : w};
            for (int i = 0; i < 24; i++) out[i] = all[i];
            out[24] = (uint)v, out[25] = (int)v;
        }
        kernel void ids(global ulong *out, global long4 *copy, long a, long b) {
            T x = get_global_id(0), y = 32 * get_local_id(1) + 1024 * get_group_id(0);
            copy[PLACE] = (long4)(x, y, a, b);
            results(out + 26 * PLACE, x, y, a, b);
        }
        kernel void loaded(global ulong *out, global long4 *copy) {
            long4 own = copy[PLACE];
            results(out + 26 * PLACE, own.x, own.y, own.z, own.w);
        }";
    let numbers: [i64; 11] = [0, 1, -1, 7, 32, 255, -300, 1 << 22, (1 << 31) - 200, -1 << 31, (1 << 32) + 1];
    for ty in ["int", "uint", "long", "ulong"] {
        let program = optimised(&format!("{PLACE}\ntypedef {ty} T;\n{source}"));
        let pairs = numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b)));
        for ((a, b), grid) in pairs.zip(GRIDS.into_iter().cycle()) {
            let mut copy = vec![[0i64; 4]; invocations(grid)];
            let [mut fast, mut plain] = [0, 1].map(|_| vec![[0u64; RESULTS]; invocations(grid)]);
            program.run(launch("ids", grid).buffer(&mut fast).buffer(&mut copy).value(&a).value(&b)).unwrap();
            program.run(launch("loaded", grid).buffer(&mut plain).buffer(&mut copy)).unwrap();
            let differing = fast.iter().zip(&plain).find(|(fast, plain)| fast != plain);
            assert_eq!(differing, None, "on {ty} with {a} and {b}, in {grid:?}");
        }
    }
}

#[test]
fn a_row_is_divided_exactly_by_one_number() {
    let program = optimised(
        "kernel void k(global uint4 *x, uint by) {
            uint own = x[get_global_id(0)].x;
            x[get_global_id(0)] = (uint4)(own / by, own % by, (int)own / (int)by, (int)own % (int)by);
        }",
    );
    let near_powers = || (0..32).flat_map(|log| [-1, 0, 1].map(|step| (1u32 << log).wrapping_add_signed(step)));
    let numbers = Vec::from_iter(near_powers().flat_map(|number| [number, number.wrapping_neg(), number / 7 * 5]));
    for &by in numbers.iter().filter(|&&by| by != 0) {
        let multiple = u32::MAX / by * by;
        let dividends = || numbers.iter().copied().chain([multiple, multiple - 1]);
        let mut x = Vec::from_iter(dividends().map(|own| [own; 4]));
        program.run(Launch::new("k", [x.len() as u32]).buffer(&mut x).value(&by)).unwrap();
        let signed = |own: u32| [(own as i32).wrapping_div(by as i32), (own as i32).wrapping_rem(by as i32)];
        let expected = dividends().map(|own| [own / by, own % by, signed(own)[0] as u32, signed(own)[1] as u32]);
        assert_eq!(x, Vec::from_iter(expected), "by {by}");
    }
}

/// Copies elements of `width` numbers, from `first + i * step` to the same place, in each invocation `i` that `every`
/// divides. Places may be outside the buffers, and the last element may lie across their end.
fn check_copies<T: bytemuck::Pod + PartialEq + std::fmt::Debug + From<u8>>(scalar: &str, width: usize) {
    let ty = if width == 1 { scalar.to_owned() } else { format!("{scalar}{width}") };
    let program = optimised(&format!(
        "{PLACE}
        kernel void k(global {ty} *out, global const {ty} *in, int first, int step, int every) {{
            int i = PLACE;
            if (i % every == 0) out[first + i * step] = in[first + i * step];
        }}"
    ));
    let walks = [(0, 1), (-3, 1), (400, 1), (5, 0), (600, 0), (1, 2), (599, -1), (100, -1)];
    let cases = walks.into_iter().flat_map(|walk| [1, 2, 13].map(|every| (walk, every)));
    for (((first, step), every), grid) in cases.flat_map(|case| [0, 2, 4].map(|index| (case, GRIDS[index]))) {
        let length = 600 * width + width / 2;
        let mut input = Vec::from_iter((0..length).map(|at| T::from((at % 251 + 1) as u8)));
        let (mut out, mut expected, mut strays) = (vec![T::from(0); length], vec![T::from(0); length], false);
        for place in (0..invocations(grid) as i32).step_by(every).map(|i| (first + i * step) * width as i32) {
            for at in place..place + width as i32 {
                match input.get(at as usize) {
                    Some(&number) => expected[at as usize] = number,
                    None => strays = true,
                }
            }
        }
        let launch = launch("k", grid).buffer(&mut out).buffer(&mut input).value(&first).value(&step);
        let outcome = program.run(launch.value(&(every as i32))).unwrap();
        let case = format!("{ty} from {first} by {step}, every {every} in {grid:?}");
        assert!(out == expected, "{case}");
        assert_eq!(!outcome.warnings().is_empty(), strays, "{case}");
    }
}

#[test]
fn accesses_in_bulk_touch_only_what_active_lanes_name() {
    for width in [1, 2, 8] {
        check_copies::<u8>("uchar", width);
        check_copies::<u16>("ushort", width);
        check_copies::<u32>("uint", width);
        check_copies::<u64>("ulong", width);
    }
}

#[test]
fn lanes_index_their_private_arrays_apart() {
    let source = "kernel void k(global uint *x, int odd) {
        uint i = get_global_id(0), stack[9] = {i, 1, 2}, depth = 3;
        for (uint rest = i; rest != 0; rest /= 4)
            if (rest % 4 != 1) stack[depth++] = rest;
        x[i] = stack[depth - 1] + stack[i % 3] + vload4(0, (uchar *)stack + i % 2 * odd).x;
    }";
    let expected = |i: u32| {
        let rests = std::iter::successors(Some(i), |rest| Some(rest / 4)).take_while(|&rest| rest != 0);
        let top = rests.filter(|rest| rest % 4 != 1).last().unwrap_or(2);
        top + [i, 1, 2][i as usize % 3] + (i >> (i % 2 * 8) & 0xff)
    };
    for program in at_each_stage(source) {
        let mut x = vec![0u32; 600];
        program.run(Launch::new("k", [600]).local_size([40]).buffer(&mut x).value(&1)).unwrap();
        assert_eq!(x, Vec::from_iter((0..600).map(expected)));
    }
}

const MIXER: &str = "kernel void k(global ulong *x) {
    ulong a = x[get_global_id(0)];
    uint b = a >> 7;
    for (int round = 0; round < (b & 3) + 1; round++) {
        ulong shared = a << 9;
        a = rotate(a, (ulong)b) ^ (a >> 3) ^ (shared & 0xf0f0f0f0f0f0) ^ (shared | b);
        if (a & 1) b ^= (b << 5 | b >> 11) & ~3u;
        else b = ((b << round) | (uint)a >> 30) ^ (ushort)(b << 12) & ~3u;
    }
    x[get_global_id(0)] = a + b;
}";

#[test]
fn fused_operations_keep_their_meaning() {
    let mix = |mut a: u64| {
        let (mut b, mut round) = ((a >> 7) as u32, 0);
        while round < (b & 3) + 1 {
            a = a.rotate_left(b) ^ (a >> 3) ^ (a << 9 & 0xf0f0_f0f0_f0f0) ^ (a << 9 | u64::from(b));
            b = match a & 1 {
                1 => b ^ (b << 5 | b >> 11) & !3,
                _ => (b << round | a as u32 >> 30) ^ u32::from((b << 12) as u16) & !3,
            };
            round += 1;
        }
        a.wrapping_add(b.into())
    };
    let seeds = || (1..=100u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    for program in at_each_stage(MIXER) {
        let mut x = Vec::from_iter(seeds());
        program.run(Launch::new("k", [100]).buffer(&mut x)).unwrap();
        assert_eq!(x, Vec::from_iter(seeds().map(mix)));
    }
}

#[test]
fn fused_code_takes_as_many_steps_as_checked_code() {
    // At this stage a checked run counts operations too, and has none fused.
    let ends = |check, steps| {
        let program = interpreted(Interpreter::new().stage(Stage::Spirv).check(check).max_steps(steps), MIXER);
        program.run(Launch::new("k", [3]).buffer(&mut [0x80u64, 0x12345, 0x1ff])).is_ok()
    };
    let limits = Vec::from_iter(1..512);
    let least = limits[limits.partition_point(|&steps| !ends(false, steps))];
    assert!(ends(true, least) && !ends(true, least - 1), "{least}");
}

#[test]
fn a_group_may_wait_for_the_one_before_through_volatile_memory() {
    let source = "kernel void k(volatile global int *done) {
        int group = get_group_id(0);
        if (get_local_id(0) != 0) return;
        if (group % 2) while (!done[group - 1]) {}
        done[group] = 1;
    }";
    for stage in [Stage::Ssa, Stage::Spirv] {
        // The other group may be on another thread, so the limit leaves that time to run.
        let (program, mut done) = (interpreted(Interpreter::new().stage(stage).max_steps(1 << 28), source), [0; 256]);
        program.run(Launch::new("k", [256 * 256]).local_size([256]).buffer(&mut done)).unwrap();
        assert_eq!(done, [1; 256]);
    }
}
