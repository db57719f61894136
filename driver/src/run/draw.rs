//! What a draw goes into, and the draw itself.

use super::program::Code;
use super::{Blend, Compare, Cull, Image, Launch, Outcome, Program};
use crate::{Error, Result};
use aclspv_device::draw::{Draw, DrawState};
use aclspv_device::launch::Loan;
use aclspv_device::{ImageShape, Queue, QueueOptions, refusal};

/// The images that a draw goes into, and how. They keep their texels where nothing is drawn.
#[derive(Debug)]
#[must_use = "a target does nothing until a program draws into it"]
pub struct Target<'a> {
    colours: Vec<Image<'a>>,
    depth: Option<Image<'a>>,
    state: DrawState,
}

impl<'a> Target<'a> {
    /// A target that takes the fragment stage's output at location 0.
    pub fn new(colour: Image<'a>) -> Target<'a> {
        Target { colours: vec![colour], depth: None, state: DrawState::default() }
    }

    /// A target that takes only depths, as a shadow map does. See [`depth`](Self::depth).
    pub fn depth_only(depths: Image<'a>, test: Compare) -> Target<'a> {
        Target { colours: Vec::new(), depth: None, state: DrawState::default() }.depth(depths, test)
    }

    /// Adds the image for the output at the next location.
    pub fn colour(mut self, colour: Image<'a>) -> Target<'a> {
        self.colours.push(colour);
        self
    }

    /// Keeps only the fragments whose depth passes `test` against the one in `depths`, which has one channel of
    /// `Float32` or `Unorm16`. An [`output`](Image::output) then takes their depth, and an [`input`](Image::input) stays.
    pub fn depth(self, depths: Image<'a>, test: Compare) -> Target<'a> {
        let state = DrawState { depth_test: test, keeps_depth: depths.is_input(), ..self.state };
        Target { depth: Some(depths), state, ..self }
    }

    /// Sets how a fragment's colour joins the one that is there.
    pub fn blend(self, blend: Blend) -> Target<'a> {
        Target { state: DrawState { blend, ..self.state }, ..self }
    }

    /// Leaves out the triangles that face one way.
    pub fn cull(self, cull: Cull) -> Target<'a> {
        Target { state: DrawState { cull, ..self.state }, ..self }
    }
}

impl Program {
    /// Draws triangles into one image, with no depth test, blending or culling. See [`draw_into`](Self::draw_into).
    pub fn draw<'a>(&self, vertex: Launch<'a>, fragment: Launch<'a>, target: Image<'a>) -> Result {
        self.draw_into(vertex, fragment, Target::new(target)).map(drop)
    }

    /// Draws a list of triangles, and waits for it.
    ///
    /// The global size of `vertex` is the number of vertices, and then any number of instances. Each of its inputs with
    /// a location takes an [`input`](Launch::input) of one value a vertex. The other inputs and outputs take
    /// [`null`](Launch::null), and so does a fragment argument that shares its binding with the vertex stage.
    /// The sizes of `fragment` are not read.
    #[allow(unsafe_code)]
    pub fn draw_into<'a>(&self, vertex: Launch<'a>, fragment: Launch<'a>, target: Target<'a>) -> Result<Outcome> {
        let (queue, record) = (Queue::new(self.device(), QueueOptions::default()), self.reflection());
        let lend_and_draw = || {
            // SAFETY: the draw is run by this thread, and ends here.
            let mut loan = unsafe { Loan::new(&queue) };
            let (vertex, fragment) = (vertex.lend(&mut loan, record)?, fragment.lend(&mut loan, record)?);
            let mut lend = |Image(image): Image<'a>, is_depth| {
                let layout =
                    image.layout(ImageShape::D2, is_depth).map_err(|why| refusal(format!("the target {why}")))?;
                loan.image(image.texels, layout, true)
            };
            let colours = target.colours.into_iter().map(|colour| lend(colour, false)).collect::<Result<_, _>>()?;
            let depth = target.depth.map(|depths| lend(depths, true)).transpose()?;
            let mut draw = Draw { vertex, fragment, colours, depth, state: target.state };
            let entries = draw.check(record)?;
            let outcome = match &self.code {
                Code::Interpreted(interpreted) => {
                    Outcome::of_interpreter(interpreted.draw(&draw, entries), interpreted)
                }
                Code::Native(module, device) => {
                    Outcome { printed: device.0.draw(module, &draw, entries)?, ..Outcome::default() }
                }
            };
            loan.repay().map(|()| outcome)
        };
        lend_and_draw().map_err(Error::placeless)?.checked()
    }
}
