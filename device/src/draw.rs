//! A draw: triangles that go through a vertex and a fragment entry point into images.
//! What does not fit together is refused here, so that every device refuses the same.

use crate::{Arg, Compare, Dispatch, Image, refusal};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind, Binding, Kernel, NumberClass, Reflection, Stage, Varying};

/// How a fragment's colour joins the one that is there. `a` is the fragment's alpha.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It takes its place.
    #[default]
    Replace,
    /// `a * new + (1 - a) * old`. The alpha becomes `a + (1 - a) * old`.
    Alpha,
    /// `new + (1 - a) * old`
    Premultiplied,
    /// `new + old`
    Add,
}

/// Which triangles are left out. One faces the front if its corners go round counter-clockwise in the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// All are drawn.
    #[default]
    None,
    /// Those that face away.
    Back,
    /// Those that face the front.
    Front,
}

/// All that a draw's shaders do not decide.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawState {
    pub depth_test: Compare,
    /// The depth image is only tested against.
    pub keeps_depth: bool,
    pub blend: Blend,
    pub cull: Cull,
}

#[derive(Clone, Debug)]
pub struct Draw {
    /// Its global size is the number of vertices, three for each triangle, and then that of instances.
    pub vertex: Dispatch,
    pub fragment: Dispatch,
    /// The image for each output location.
    pub colours: Vec<Image>,
    pub depth: Option<Image>,
    pub state: DrawState,
}

/// Each scalar or vector among the inputs of an entry point, or else its outputs, with the index of its argument.
pub fn varyings(entry: &Kernel, of_outputs: bool) -> impl Iterator<Item = (usize, Varying)> {
    let is_wanted = move |argument: &Argument| matches!(argument.kind, ArgumentKind::Output { .. }) == of_outputs;
    let arguments = entry.args.iter().enumerate().filter(move |(_, argument)| is_wanted(argument));
    arguments.flat_map(|(index, argument)| argument.located_parts().into_iter().map(move |part| (index, part)))
}

/// The output of the vertex stage that feeds an input of the fragment stage. It may have more lanes.
pub fn source_of(vertex: &Kernel, input: Varying) -> Option<(usize, Varying)> {
    let kind = |part: Varying| (part.location, part.component, part.number.class, part.number.size);
    varyings(vertex, true).find(|&(_, output)| kind(output) == kind(input) && output.number.lanes >= input.number.lanes)
}

/// The output of the fragment stage that goes to the colour image with this index.
pub fn colour_output(fragment: &Kernel, index: usize) -> Option<(usize, Varying)> {
    varyings(fragment, true).find(|(_, output)| output.location as usize == index && output.blend_index == 0)
}

impl Draw {
    /// The width and the height, which all of its images share.
    pub fn size(&self) -> [u32; 2] {
        self.images().next().map_or([0; 2], |image| [image.layout.size[0], image.layout.size[1]])
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.colours.iter().chain(&self.depth)
    }

    /// Fills in what the stages share, and gives their records if all fits.
    pub fn check<'r>(&mut self, record: &'r Reflection) -> Result<[&'r Kernel; 2]> {
        let vertex = self.vertex.check_stage(record, Stage::Vertex)?;
        self.share_bindings(vertex, record.entry(&self.fragment.kernel)?)?;
        let fragment = self.fragment.check_stage(record, Stage::Fragment)?;
        self.check_push_constants(vertex, fragment)?;
        self.check_vertex_inputs(vertex)?;
        check_varyings(vertex, fragment)?;
        self.check_images(fragment).map(|()| [vertex, fragment])
    }

    /// A fragment argument that is null takes what the vertex stage has at the same binding.
    fn share_bindings(&mut self, vertex: &Kernel, fragment: &Kernel) -> Result<()> {
        let clash = |Binding { set, binding }| {
            refusal(format!("two arguments have binding {binding} of set {set}"))
                .help("give each stage's arguments a descriptor set of their own, with aclspv_set")
                .help("or, to share the vertex stage's, declare both alike and pass null for the fragment stage's")
        };
        let is_taken = |&place: &Binding| {
            vertex.printf == Some(place) || vertex.args.iter().any(|argument| argument.binding() == Some(place))
        };
        for (parameter, arg) in fragment.args.iter().zip(&mut self.fragment.args) {
            let Some(place) = parameter.binding().filter(is_taken) else { continue };
            let descriptor = |argument: &Argument| (argument.kind.clone(), argument.array_index, argument.compares);
            let same = vertex.args.iter().position(|other| descriptor(other) == descriptor(parameter));
            match (same, &*arg, parameter.value_extent()) {
                (Some(index), Arg::Null, None) => *arg = self.vertex.args[index].clone(),
                _ => return Err(clash(place)),
            }
        }
        fragment.printf.filter(is_taken).map_or(Ok(()), |place| Err(clash(place)))
    }

    /// Each stage's push constants begin at offset 0, so they must agree where both have a value.
    fn check_push_constants(&self, vertex: &Kernel, fragment: &Kernel) -> Result<()> {
        let blocks = [(&self.vertex, vertex), (&self.fragment, fragment)];
        let [first, second] = blocks.map(|(stage, entry)| stage.value_blocks(entry, |_, _| 0).push_constants);
        let is_pushed = |entry: &Kernel, at: usize| {
            let unbound = entry.args.iter().filter(|value| value.binding().is_none());
            let mut extents = unbound.filter_map(Argument::value_extent);
            extents.any(|(offset, size)| (offset..offset + size).contains(&(at as u32)))
        };
        let clashes = |at: usize| first[at] != second[at] && is_pushed(vertex, at) && is_pushed(fragment, at);
        if (0..first.len().min(second.len())).any(clashes) {
            return Err(refusal("the stages share their push constants, but their by-value arguments differ")
                .help("begin both with the same by-value arguments, or pass one stage's in a __constant buffer"));
        }
        Ok(())
    }

    fn check_vertex_inputs(&self, vertex: &Kernel) -> Result<()> {
        let [vertices, instances, depth] = self.vertex.grid.global;
        if depth != 1 || vertices.checked_mul(instances).is_none() {
            return Err(refusal("the size of a draw is its vertices and its instances, fewer than 2^32 in all"));
        }
        for (input, arg) in vertex.args.iter().zip(&self.vertex.args) {
            let (name, stride) = (&input.name, input.type_size);
            let given = if let Arg::Buffer(view) = arg { view.size() } else { 0 };
            let is_located = matches!(input.kind, ArgumentKind::Input { location: Some(_) });
            if is_located && given < u64::from(vertices) * u64::from(stride) {
                let message =
                    format!("the input '{name}' has {given} bytes, too few for {vertices} vertices of {stride}");
                return Err(refusal(message));
            }
        }
        Ok(())
    }

    fn check_images(&self, fragment: &Kernel) -> Result<()> {
        let size = self.size();
        if self.images().any(|image| image.layout.size[..2] != size || image.layout.levels != 1) {
            return Err(refusal("the images of a target must have one size, and no mip levels"));
        }
        for (location, image) in self.colours.iter().enumerate() {
            let channel = image.layout.format.channel;
            if self.state.blend != Blend::Replace && !channel.is_float() {
                return Err(refusal(format!("an image of {channel:?} channels cannot be blended")));
            }
            let Some((index, output)) = colour_output(fragment, location) else { continue };
            let name = &fragment.args[index].name;
            if (output.number.class == NumberClass::Float) != channel.is_float() || output.number.size > 4 {
                return Err(refusal(format!("the output '{name}' does not fit an image of {channel:?} channels")));
            }
            let weighs_by_alpha = matches!(self.state.blend, Blend::Alpha | Blend::Premultiplied);
            if weighs_by_alpha && output.number.lanes < 4 {
                return Err(refusal(format!("the output '{name}' has no alpha to blend by")));
            }
        }
        Ok(())
    }
}

fn check_varyings(vertex: &Kernel, fragment: &Kernel) -> Result<()> {
    let Some((index, input)) = varyings(fragment, false).find(|&(_, input)| source_of(vertex, input).is_none()) else {
        return Ok(());
    };
    let (name, ty, location) = (&fragment.args[index].name, input.number.name().unwrap_or_default(), input.location);
    Err(refusal(format!("the input '{name}' needs a {ty} output of '{}' at location {location}", vertex.name)))
}
