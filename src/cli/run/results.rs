//! What `run` does with the buffers afterwards. The requests are checked before the run, which may be long.

use crate::launch::argument::Given;
use crate::launch::element::Element;
use crate::launch::{image, npy, picture, refused, structs};
use crate::reflection::{Kernel, Struct};
use crate::run::Outcome;
use crate::{Result, output};
use aclspv_common::launch::Sort;
use std::borrow::Cow;
use std::path::Path;

#[derive(clap::Args)]
pub struct Wanted {
    /// Write a buffer or image afterwards: raw, .npy or .png. I is its index or name
    #[arg(long = "save", value_name = "I=PATH", value_parser = crate::launch::options::pair)]
    saves: Vec<(String, String)>,
    /// Print all of this buffer. With neither --save nor --print, each is printed, a long one by its ends
    #[arg(long = "print", value_name = "I")]
    prints: Vec<String>,
}

/// What is [`Wanted`], by the index of the argument that holds the data.
pub struct Plan<'a> {
    saves: Vec<(usize, &'a Path)>,
    prints: Vec<usize>,
    prints_whole: bool,
}

impl Wanted {
    pub fn plan(&self, kernel: &Kernel, given: &[Given]) -> Result<Plan<'_>> {
        let holds_data = |index: usize| {
            given.get(index).and_then(Given::array).is_some() && !matches!(kernel.args[index].sort(), Sort::Value(_))
        };
        let find = |name: &String| {
            let index = name.parse().ok().or_else(|| kernel.args.iter().position(|parameter| parameter.name == *name));
            let holder =
                index.map(|index| if let Some(&Given::SameAs(other)) = given.get(index) { other } else { index });
            let missing = || refused(format!("argument {name} of '{}' is no buffer or image", kernel.name));
            holder.filter(|&index| holds_data(index)).ok_or_else(missing)
        };
        let saves =
            self.saves.iter().map(|(name, path)| Ok((find(name)?, path.as_ref()))).collect::<Result<Vec<_>>>()?;
        self.saves.iter().try_for_each(|(_, path)| output::check(path.as_ref()))?;
        let prints = match saves.is_empty() && self.prints.is_empty() {
            true => (0..given.len()).filter(|&index| holds_data(index)).collect(),
            false => self.prints.iter().map(find).collect::<Result<_>>()?,
        };
        Ok(Plan { saves, prints, prints_whole: !self.prints.is_empty() })
    }
}

impl Plan<'_> {
    /// Writes the files, and gives the text to print. `grid` is the global size, slowest axis first.
    pub fn deliver(&self, kernel: &Kernel, structs: &[Struct], given: &[Given], grid: &[usize]) -> Result<String> {
        let array = |index: usize| given[index].array().expect("planned");
        let files = self.saves.iter().map(|&(index, path)| {
            encode(&given[index], path, grid).map_err(|why| output::failure(path, std::io::Error::other(why)))
        });
        let files = files.collect::<Result<Vec<_>>>()?;
        output::write_all(
            &self.saves.iter().zip(&files).map(|(&(_, path), file)| (path, &**file)).collect::<Vec<_>>(),
        )?;
        let line = |&index: &usize| {
            let (parameter, array) = (&kernel.args[index], array(index));
            let by_members = structs::show(parameter, structs, &array.bytes, self.prints_whole);
            by_members.unwrap_or_else(|| array.show(&parameter.name, self.prints_whole))
        };
        Ok(self.prints.iter().map(line).collect())
    }
}

fn encode<'a>(given: &'a Given, path: &Path, grid: &[usize]) -> Result<Cow<'a, [u8]>, String> {
    let array = given.array().expect("planned");
    Ok(match crate::launch::extension(path).as_str() {
        "npy" => npy::write(array)?.into(),
        "png" => {
            let mut pixels = array.clone();
            if let Given::Image { format, .. } = *given {
                image::swap_red_and_blue(format, &mut pixels);
            }
            picture::write(&pixels, *grid.first_chunk().unwrap_or(&[1, array.shape.iter().product()]))?.into()
        }
        _ => (&array.bytes).into(),
    })
}

/// The lines on what a host function returned, and on how long the repeated runs took.
pub fn summary(kernel: &Kernel, outcome: &Outcome) -> String {
    let mut text = String::new();
    if let Some(element) = Element::of(kernel.result_data_type) {
        let lanes = outcome.results.iter().map(|bits| element.scalar.load(&bits.to_le_bytes()));
        text += &format!("{} returned {}\n", kernel.name, element.show(lanes));
    }
    let mut times: Vec<_> = outcome.times().iter().map(|time| time.as_secs_f64() * 1e3).collect();
    times.sort_by(f64::total_cmp);
    if let (Some(least), Some(most)) = (times.first(), times.last()) {
        let (median, runs) = (times[times.len() / 2], times.len());
        text +=
            &format!("kernel time: {median:.4} ms (median of {runs} runs; fastest {least:.4}, slowest {most:.4})\n");
    }
    text
}
