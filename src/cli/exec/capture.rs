//! Writes a captured launch as a test file, whose expected results are those that the launch had.

use crate::cli::test::file::{CAPTURE_VERSION, PROGRAM_SECTION};
use crate::launch::element::{Class, Element, Scalar};
use crate::launch::image::{address_mode_name, format_named, format_names};
use crate::run::Sampler;
use aclspv_driver::exec::{Capture, CapturedArg, MANIFEST};
use std::fmt::Write;
use std::path::Path;

const VALUES_PER_LINE: usize = 16;

pub fn read(folder: &Path) -> Option<Capture> {
    serde_json::from_slice(&std::fs::read(folder.join(MANIFEST)).ok()?).ok()
}

pub fn test_file(Capture { launch, device, origin, args, .. }: &Capture, folder: &Path) -> Result<String, String> {
    let options = shlex::try_join(origin.options.iter().map(String::as_str)).map_err(|why| why.to_string())?;
    let sizes = |sizes: &[u32]| Vec::from_iter(sizes.iter().map(u32::to_string)).join(" ");
    let mut text = format!(
        "# Launch {} of a program, on {device}.\n[config]\ncapture_version: {CAPTURE_VERSION}\nbuild_options: {options}\n\n\
         [test]\nkernel_name: {}\ndimensions: {}\nglobal_size: {}\nlocal_size: {}\nglobal_offset: {}\n",
        launch.number,
        launch.kernel,
        launch.global.len(),
        sizes(&launch.global),
        sizes(&launch.local),
        sizes(&launch.offset),
    );
    for (index, arg) in args.iter().enumerate() {
        let [before, after] =
            ["in", "out"].map(|when| std::fs::read(folder.join(format!("{index}.{when}"))).unwrap_or_default());
        let uses = if let CapturedArg::Buffer { uses, .. } = arg { &uses[..] } else { &[] };
        let uses: String = uses.iter().flat_map(|word| [word, " "]).collect();
        _ = writeln!(text, "arg_in: {index} {uses}{}", argument(arg, &before)?);
        if matches!(arg, CapturedArg::Buffer { .. } | CapturedArg::Image { .. }) && before != after {
            _ = writeln!(text, "arg_out: {index} {}", argument(arg, &after)?);
        }
    }
    Ok(origin.texts.iter().fold(text, |text, source| format!("{text}\n{PROGRAM_SECTION}\n{source}")))
}

fn argument(arg: &CapturedArg, bytes: &[u8]) -> Result<String, String> {
    let named = |name: &Option<String>| name.as_deref().and_then(Element::named);
    Ok(match arg {
        CapturedArg::Value { number }
            if let Some(element) = named(number)
                && element.size() == bytes.len()
                && element.scalar == exact_scalar(Some(element), bytes) =>
        {
            let lanes: Vec<String> = element.unpack(bytes).map(|lane| element.scalar.show(lane)).collect();
            format!("{element} {}", lanes.join(" "))
        }
        CapturedArg::Buffer { number, .. } | CapturedArg::Value { number } => {
            let scalar = exact_scalar(named(number), bytes);
            format!("buffer {scalar}[{}] {}", bytes.len() / scalar.size, values(scalar, bytes))
        }
        CapturedArg::Image { format, size: [width, height, depth] } => {
            let unknown = || format!("a test has no images of the format {format:#x?}");
            let (order, channel) = format_names(*format).ok_or_else(unknown)?;
            let (_, texel) = format_named(order, channel).ok_or_else(unknown)?;
            let scalar = exact_scalar(Some(texel), bytes);
            format!(
                "image {scalar} {} \\\n    image_width {width} image_height {height} image_depth {depth} \
                 image_channel_order {} image_channel_data_type {channel}",
                values(scalar, bytes),
                order.to_uppercase(),
            )
        }
        &CapturedArg::Sampler(bits) => {
            let Sampler { normalized, address, linear } = Sampler::from_bits(bits);
            let address = address_mode_name(address).to_uppercase().replace('-', "_");
            let filter = if linear { "LINEAR" } else { "NEAREST" };
            format!("sampler normalized_coords {} addressing_mode {address} filter_mode {filter}", u8::from(normalized))
        }
        CapturedArg::Local(size) => format!("buffer uchar[{size}] NULL"),
        CapturedArg::Null => "buffer uchar[1] NULL".into(),
        CapturedArg::SameAs(holder) => format!("same {holder}"),
    })
}

/// The scalar type of `element` if its digits keep every bit, which a NaN's do not. Otherwise words or bytes.
fn exact_scalar(element: Option<Element>, bytes: &[u8]) -> Scalar {
    let is_exact = |scalar: &Scalar| {
        bytes.len().is_multiple_of(scalar.size)
            && !bytes.chunks(scalar.size).any(|it| scalar.load(it).to_f64().is_nan())
    };
    let word = Scalar { class: Class::Unsigned, size: 4 };
    element.map(|element| element.scalar).into_iter().chain([word]).find(is_exact).unwrap_or(Scalar::BYTE)
}

fn values(scalar: Scalar, bytes: &[u8]) -> String {
    let (show, all) = (|one: &[u8]| scalar.show(scalar.load(one)), || bytes.chunks(scalar.size));
    if all().len() > 1 && all().all(|one| one == &bytes[..scalar.size]) {
        return format!("repeat {}", show(bytes));
    }
    let line = |line: &[u8]| Vec::from_iter(line.chunks(scalar.size).map(show)).join(" ");
    Vec::from_iter(bytes.chunks(VALUES_PER_LINE * scalar.size).map(line)).join(" \\\n    ")
}
