//! Draws as Vulkan does: it shades all vertices, cuts the triangles into quads of fragments, shades many quads at
//! once, and then tests and blends them in their order.

mod canvas;
mod raster;
mod stream;

use crate::code::Interface;
use crate::machine::bytes::Bytes;
use crate::{Interpreted, Outcome};
use aclspv_common::reflection::{Interpolation, Kernel};
use aclspv_device::draw::{Cull, Draw, colour_output, source_of, varyings};
use aclspv_device::{Arg, Dispatch, Grid, Sort, failure};
use aclspv_dialects::spirv::enums::{BuiltIn, ExecutionMode};
use canvas::Canvas;
use raster::Fragment;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use stream::Stream;

/// The most fragments that one launch shades.
const MAX_WAITING: usize = 1 << 16;
/// The most vertices of a draw, over all its instances. The outputs of all are held at once.
const MAX_VERTICES: u32 = 1 << 24;
/// A multiple of four, so that a quad stays in one work-group.
const FRAGMENTS_IN_GROUP: usize = 128;

type Outputs = FxHashMap<Interface, Stream<'static>>;

/// An error has ended the draw. It is in the outcome.
struct Stopped;

struct Drawer<'a> {
    program: &'a Interpreted,
    draw: &'a Draw,
    vertex: &'a Kernel,
    fragment: &'a Kernel,
    /// The depth test comes before the fragment shader, so a fragment that fails it has no effects.
    tests_early: bool,
    /// The fragments of one pixel must not run together.
    is_interlocked: bool,
    outcome: RefCell<Outcome>,
}

fn built_in(built_in: BuiltIn) -> Interface {
    Interface::BuiltIn(built_in as u32)
}

impl Interpreted {
    /// The entry points are what [`Draw::check`] gave.
    pub fn draw(&self, draw: &Draw, [vertex, fragment]: [&Kernel; 2]) -> Outcome {
        use ExecutionMode::*;
        let has_mode = |wanted: &[ExecutionMode]| self.modes(&fragment.name).iter().any(|mode| wanted.contains(mode));
        let tests_early = has_mode(&[EarlyFragmentTests]);
        let is_interlocked = has_mode(&[
            PixelInterlockOrderedEXT,
            PixelInterlockUnorderedEXT,
            SampleInterlockOrderedEXT,
            SampleInterlockUnorderedEXT,
            ShadingRateInterlockOrderedEXT,
            ShadingRateInterlockUnorderedEXT,
        ]);
        let drawer =
            Drawer { program: self, draw, vertex, fragment, tests_early, is_interlocked, outcome: RefCell::default() };
        let mut canvas = Canvas::new(draw);
        _ = drawer.shade_vertices().and_then(|vertices| drawer.rasterise(&vertices, &mut canvas));
        let mut outcome = drawer.outcome.into_inner();
        outcome.diagnostics.extend(canvas.finish().err());
        outcome
    }
}

impl Drawer<'_> {
    /// Runs one stage in a row of invocations. `fill` writes each input that it reads.
    fn shade(
        &self,
        stage: &Dispatch,
        entry: &Kernel,
        [count, group]: [u32; 2],
        fill: &dyn Fn(Interface, &Stream),
    ) -> Result<Outputs, Stopped> {
        let mut dispatch =
            Dispatch { grid: Grid { global: [count, 1, 1], local: [group, 1, 1], ..Grid::SINGLE }, ..stage.clone() };
        for (arg, _) in dispatch.args.iter_mut().zip(&entry.args).filter(|(_, given)| given.sort() == Sort::Varying) {
            *arg = Arg::Null;
        }
        let outputs = RefCell::new(Outputs::default());
        let connect = |is_output, place, stride| -> Bytes<'static> {
            let stream = Stream::new(count, stride);
            if is_output {
                return outputs.borrow_mut().entry(place).or_insert(stream).bytes.clone();
            }
            fill(place, &stream);
            stream.bytes
        };
        let found = self.program.run_uniform(&dispatch, &self.program.settings(), Some(&connect));
        let has_failed = found.error().is_some();
        let mut outcome = self.outcome.borrow_mut();
        outcome.printed.extend(found.printed);
        let origin =
            format!("this is in a draw, whose invocations of '{}' are numbered as they are shaded", entry.name);
        outcome.diagnostics.extend(found.diagnostics.into_iter().map(|diagnostic| diagnostic.help(origin.clone())));
        if has_failed { Err(Stopped) } else { Ok(outputs.into_inner()) }
    }

    fn shade_vertices(&self) -> Result<Outputs, Stopped> {
        let [vertices, instances, _] = self.draw.vertex.grid.global;
        let count = vertices * instances;
        if count > MAX_VERTICES {
            let message = format!("a draw has {count} vertices, but the interpreter takes {MAX_VERTICES}");
            self.outcome.borrow_mut().diagnostics.push(failure("limit-exceeded", message));
            return Err(Stopped);
        }
        let fill = |place: Interface, stream: &Stream| {
            for (index, input) in varyings(self.vertex, false) {
                let (argument, Arg::Buffer(given)) = (&self.vertex.args[index], &self.draw.vertex.args[index]) else {
                    continue;
                };
                let Some(bytes) = Bytes::of(given, given.size()).filter(|_| Interface::of(argument) == place) else {
                    continue;
                };
                let given = Stream { bytes, stride: argument.type_size as usize };
                (0..count).for_each(|at| stream.set(at, input, given.get(at % vertices, input)));
            }
            if place == built_in(BuiltIn::VertexIndex) {
                (0..count).for_each(|at| stream.set_words(at, &[at % vertices]));
            } else if place == built_in(BuiltIn::InstanceIndex) {
                (0..count).for_each(|at| stream.set_words(at, &[at / vertices]));
            }
        };
        self.shade(&self.draw.vertex, self.vertex, [count, Grid::choose_local_size([count, 1, 1])[0]], &fill)
    }

    fn rasterise(&self, vertices: &Outputs, canvas: &mut Canvas) -> Result<(), Stopped> {
        let Some(positions) = vertices.get(&built_in(BuiltIn::Position)) else { return Ok(()) };
        let [clip, cull] = [BuiltIn::ClipDistance, BuiltIn::CullDistance].map(|which| vertices.get(&built_in(which)));
        let ([each, instances, _], mut waiting) = (self.draw.vertex.grid.global, Vec::new());
        let firsts = (0..instances).flat_map(|instance| (0..each / 3).map(move |index| instance * each + 3 * index));
        for first in firsts {
            let at_corners = |stream: &Stream, word| [0, 1, 2].map(|corner| stream.float(first + corner, word));
            let distances = |stream: Option<&Stream>| {
                Vec::from_iter(stream.into_iter().flat_map(|all| (0..all.stride / 4).map(|word| at_corners(all, word))))
            };
            if distances(cull).iter().any(|corners| corners.iter().all(|&distance| distance < 0.0)) {
                continue;
            }
            let corners = [0, 1, 2].map(|corner| [0, 1, 2, 3].map(|axis| positions.float(first + corner, axis)));
            for piece in raster::visible_pieces(first, corners, &distances(clip), self.draw.size()) {
                let side = if piece.faces_front { Cull::Front } else { Cull::Back };
                if self.draw.state.cull == side {
                    continue;
                }
                for mut quad in piece.quads() {
                    for fragment in quad.iter_mut().filter(|fragment| self.tests_early && !fragment.is_helper) {
                        fragment.is_helper = !canvas.test_depth(fragment.pixel, fragment.depth);
                    }
                    waiting.extend(quad);
                    if waiting.len() == MAX_WAITING {
                        self.shade_fragments(std::mem::take(&mut waiting), vertices, canvas)?;
                    }
                }
            }
            if self.is_interlocked {
                self.shade_fragments(std::mem::take(&mut waiting), vertices, canvas)?;
            }
        }
        self.shade_fragments(waiting, vertices, canvas)
    }

    fn shade_fragments(
        &self,
        mut fragments: Vec<Fragment>,
        vertices: &Outputs,
        canvas: &mut Canvas,
    ) -> Result<(), Stopped> {
        let Some(&last) = fragments.last() else { return Ok(()) };
        fragments.resize(fragments.len().next_multiple_of(FRAGMENTS_IN_GROUP), Fragment { is_helper: true, ..last });
        let fill = |place, stream: &Stream| {
            self.fill_built_in(place, stream, &fragments, vertices);
            self.interpolate(place, stream, &fragments, vertices);
        };
        let sizes = [fragments.len() as u32, FRAGMENTS_IN_GROUP as u32];
        let outputs = self.shade(&self.draw.fragment, self.fragment, sizes, &fill)?;

        let [dropped, depths, masks] = [BuiltIn::HelperInvocation, BuiltIn::FragDepth, BuiltIn::SampleMask]
            .map(|which| outputs.get(&built_in(which)));
        let colours = Vec::from_iter((0..self.draw.colours.len()).filter_map(|location| {
            let (index, output) = colour_output(self.fragment, location)?;
            Some((location, outputs.get(&Interface::of(&self.fragment.args[index]))?, output))
        }));
        for (at, fragment) in (0..).zip(&fragments) {
            let is_dropped = dropped.is_some_and(|dropped| dropped.word(at, 0) != 0)
                || masks.is_some_and(|masks| masks.word(at, 0) & 1 == 0);
            let depth = depths.map_or(fragment.depth, |depths| depths.float(at, 0) as f32);
            if !fragment.is_helper && !is_dropped && (self.tests_early || canvas.test_depth(fragment.pixel, depth)) {
                for &(location, stream, output) in &colours {
                    canvas.blend(location, fragment.pixel, stream.colour(at, output));
                }
            }
        }
        Ok(())
    }

    fn fill_built_in(&self, place: Interface, stream: &Stream, fragments: &[Fragment], vertices: &Outputs) {
        let Interface::BuiltIn(number) = place else { return };
        let each = self.draw.vertex.grid.global[0];
        for (at, fragment) in (0..).zip(fragments) {
            let ([x, y], first) = (fragment.pixel.map(|index| index as f32 + 0.5), fragment.first_vertex);
            match BuiltIn::from_u32(number) {
                Some(BuiltIn::FragCoord) => {
                    stream.set_words(at, &[x, y, fragment.depth, fragment.inverse_w].map(f32::to_bits));
                }
                Some(BuiltIn::FrontFacing) => stream.set_words(at, &[fragment.faces_front.into()]),
                Some(BuiltIn::HelperInvocation) => stream.set_words(at, &[fragment.is_helper.into()]),
                Some(BuiltIn::SampleMask) => stream.set_words(at, &[(!fragment.is_helper).into()]),
                Some(BuiltIn::SamplePosition) => stream.set_words(at, &[0.5f32.to_bits(); 2]),
                Some(BuiltIn::PrimitiveId) => stream.set_words(at, &[first % each / 3]),
                Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) if let Some(given) = vertices.get(&place) => {
                    let corner = |word, corner: usize| given.float(first + corner as u32, word);
                    let mixed = |word| (0..3).map(|index| fragment.weights[index] * corner(word, index)).sum::<f64>();
                    let words: Vec<u32> = (0..stream.stride / 4).map(|word| (mixed(word) as f32).to_bits()).collect();
                    stream.set_words(at, &words);
                }
                _ => {}
            }
        }
    }

    /// Fills the fragment stage's inputs at `place` from the vertex stage's outputs at the corners of each triangle.
    fn interpolate(&self, place: Interface, stream: &Stream, fragments: &[Fragment], vertices: &Outputs) {
        let inputs =
            varyings(self.fragment, false).filter(|&(index, _)| Interface::of(&self.fragment.args[index]) == place);
        for (_, input) in inputs {
            let Some((index, output)) = source_of(self.vertex, input) else { continue };
            let Some(given) = vertices.get(&Interface::of(&self.vertex.args[index])) else { continue };
            for (at, fragment) in (0..).zip(fragments) {
                let corners = [0, 1, 2].map(|corner| given.get(fragment.first_vertex + corner, output));
                let lanes = match input.interpolation {
                    Interpolation::Smooth => stream::mix(input.number, corners, fragment.weights),
                    Interpolation::NoPerspective => stream::mix(input.number, corners, fragment.screen_weights),
                    _ => corners[0],
                };
                stream.set(at, input, lanes);
            }
        }
    }
}
