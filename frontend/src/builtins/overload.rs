//! Overload resolution, by clang's ranks. Where clang finds a call ambiguous, this takes the overload that narrows
//! the fewest arguments, and warns.

use super::catalog::{self, Definition, Named};
use super::instance::Instance;
use super::{Caller, Origin, Overload};
use crate::types::{Access, Qualified, Qualifiers, Scalar, Space, Type, Types};
use aclspv_common::Options;
use smallvec::{SmallVec, smallvec};

/// How well an argument fits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    Splat,
}

struct Candidate {
    instance: Instance,
    params: SmallVec<[Type; 4]>,
    ranks: SmallVec<[Rank; 4]>,
}

impl Candidate {
    fn cost(&self) -> u32 {
        self.ranks.iter().map(|&rank| rank as u32).sum()
    }

    fn beats(&self, other: &Candidate) -> bool {
        let is_no_worse = self.ranks.iter().zip(&other.ranks).all(|(own, theirs)| own <= theirs);
        self.params == other.params || is_no_worse && self.ranks != other.ranks
    }

    fn narrowings(&self, args: &[Type]) -> usize {
        self.params.iter().zip(args).filter(|(param, arg)| param.element() < arg.element()).count()
    }
}

pub fn best(
    name: &str,
    args: &[Type],
    caller: Caller,
    options: &Options,
    types: &mut Types,
) -> Result<Overload, String> {
    let mut candidates = Vec::new();
    for (definition, named) in catalog::functions(name, caller) {
        if definition.parameters().count() == args.len() && definition.applies_under(options) {
            add_candidates(definition, named, args, types, &mut candidates);
        }
    }
    let Some(cheapest) = candidates.iter().min_by_key(|candidate| candidate.cost()) else {
        return Err(super::refusal(name).unwrap_or_else(|| no_match(name, args, types)));
    };
    let is_ambiguous = !candidates.iter().all(|other| cheapest.beats(other));
    let safest = candidates.iter().min_by_key(|candidate| (candidate.narrowings(args), candidate.cost()));
    let Candidate { instance, params, .. } = safest.filter(|_| is_ambiguous).unwrap_or(cheapest);
    let warning = is_ambiguous.then(|| {
        let (given, taken) = (spell_all(args, types), spell_all(params, types));
        format!("the call {name}({given}) is ambiguous; it is taken as {name}({taken})")
    });
    let result = result_type(instance, params, types);
    let symbol = symbol(name, params, types);
    Ok(Overload {
        symbol,
        params: params.to_vec(),
        result,
        warning,
        origin: Origin::Template(*instance),
        fixed: Vec::new(),
    })
}

fn no_match(name: &str, args: &[Type], types: &Types) -> String {
    let forms = super::prototypes(name);
    let given = spell_all(args, types);
    match forms.is_empty() {
        true => format!("'{name}' is no built-in function"),
        false => format!("no overload of '{name}' takes ({given}); there is {}", forms.join("; ")),
    }
}

pub fn spell_all(list: &[Type], types: &Types) -> String {
    list.iter().map(|&ty| types.spell(ty)).collect::<Vec<_>>().join(", ")
}

/// An identifier that tells this overload from the others of its name.
pub fn symbol(name: &str, params: &[Type], types: &Types) -> String {
    let mut symbol = name.to_owned();
    for &param in params {
        let spelling = types.spell(param).replace('*', " p");
        spelling.split([' ', '_']).filter(|word| !word.is_empty()).for_each(|word| symbol.extend(["_", word]));
    }
    symbol + if params.is_empty() { "_void" } else { "" }
}

/// Tries each type of the template, at each width that the name or an argument suggests.
fn add_candidates(definition: Definition, named: Named, args: &[Type], types: &mut Types, found: &mut Vec<Candidate>) {
    let mut widths: SmallVec<[u8; 4]> =
        args.iter().map(|&arg| types.pointee(arg).map_or(arg, |to| to.ty).lanes()).collect();
    widths.retain(|&mut lanes| lanes > 1);
    widths.dedup();
    widths.extend(widths.is_empty().then_some(1));
    let own_widths = named.lanes.as_ref().map_or(&widths[..], std::slice::from_ref);
    let other_widths = if definition.clause("m").is_some() { &widths[..] } else { &[1] };
    let mut pairs: SmallVec<[_; 4]> =
        own_widths.iter().flat_map(|&n| other_widths.iter().map(move |&m| (n, m))).collect();
    if let Some(Type::Image(image)) = args.first() {
        // A cube is sampled by a direction, which has one more coordinate than a face.
        let shape = image.shape.on_device();
        let axes = (shape.axes() + usize::from(shape.is_cube()) + usize::from(shape.is_array())) as u8;
        pairs = smallvec![(axes, axes.next_power_of_two())];
    }
    pairs.retain(|&mut (n, m)| definition.allows_width("n", n) && definition.allows_width("m", m));

    let (destination, word) = (named.destination.unwrap_or(Scalar::Bool), named.word);
    for (lanes, other_lanes) in pairs {
        for element in named.element.map_or_else(|| definition.scalars("T"), |element| smallvec![element]) {
            found.extend(candidate(
                Instance { definition, element, destination, lanes, other_lanes, word },
                args,
                types,
            ));
        }
    }
}

fn candidate(instance: Instance, args: &[Type], types: &mut Types) -> Option<Candidate> {
    let mut candidate = Candidate { instance, params: SmallVec::new(), ranks: SmallVec::new() };
    for ((pattern, _), &arg) in instance.definition.parameters().zip(args) {
        let (param, rank) = match (pattern.strip_suffix('*'), arg) {
            (Some(pointee), _) => fit_pointer(&instance, pointee, types.pointee(arg)?, types)?,
            (None, Type::Image(_)) => fits_image(&instance, pattern, arg).then_some((arg, Rank::Exact))?,
            (None, _) => {
                let param = plain_type(&instance, pattern.trim(), types)?;
                (param, rank(arg, param)?)
            }
        };
        candidate.params.push(param);
        candidate.ranks.push(rank);
    }
    Some(candidate)
}

fn plain_type(instance: &Instance, word: &str, types: &Types) -> Option<Type> {
    match word {
        "void" => Some(Type::Void),
        "size_t" => Some(Type::Scalar(types.size_t)),
        "event_t" => Some(Type::Event),
        "sampler_t" => Some(Type::Sampler),
        "cl_mem_fence_flags" | "cluster_size" => Some(Type::Scalar(Scalar::UInt)),
        "memory_order" | "memory_scope" => Some(Type::INT),
        _ => instance.value_type(word),
    }
}

fn rank(arg: Type, param: Type) -> Option<Rank> {
    match (arg, param) {
        _ if arg == param => Some(Rank::Exact),
        (Type::Scalar(from), Type::Scalar(to)) => {
            let is_promotion = from.promoted() == to || from.is_float() && to > from;
            Some(if is_promotion { Rank::Promotion } else { Rank::Conversion })
        }
        (Type::Scalar(_), Type::Vector(..)) => Some(Rank::Splat),
        (_, Type::Event | Type::Sampler) if arg.is_integer() => Some(Rank::Conversion),
        _ => None,
    }
}

/// A pattern with no address space takes the argument's, and `shared` takes either global or local.
fn fit_pointer(instance: &Instance, pattern: &str, given: Qualified, types: &mut Types) -> Option<(Type, Rank)> {
    let mut qualifiers = Qualifiers { space: given.qualifiers.space, ..Qualifiers::default() };
    let mut ty = Type::Void;
    for word in pattern.split_whitespace() {
        match (word, qualifiers.space) {
            ("const", _) => qualifiers.is_const = true,
            ("volatile", _) => qualifiers.is_volatile = true,
            ("global", Space::Global) | ("local", Space::Local) => {}
            ("shared", Space::Global | Space::Local | Space::Generic) => {}
            _ => ty = plain_type(instance, word, types)?,
        }
    }
    let is_read_only = given.qualifiers.is_const || given.qualifiers.space == Space::Constant;
    let without_sign = |ty: Type| Some((ty.element().filter(|element| element.is_integer())?.signed(), ty.lanes()));
    let rank = match ty {
        _ if is_read_only && !qualifiers.is_const => return None,
        _ if ty == given.ty || ty == Type::Void => Rank::Exact,
        // Only a pointer of a fixed type forgives a sign: otherwise the value beside it could choose the overload.
        _ if without_sign(ty)? == without_sign(given.ty)? && pattern.trim() == "int" => Rank::Conversion,
        _ => return None,
    };
    Some((types.pointer_to(Qualified { ty, qualifiers }), rank))
}

/// `Image` is any shape that the pragma lists. `readable` and `writable` narrow its access.
fn fits_image(instance: &Instance, pattern: &str, arg: Type) -> bool {
    let Type::Image(image) = arg else { return false };
    let shape = image.shape.name();
    pattern.split_whitespace().all(|word| match word {
        "readable" => image.access != Access::WriteOnly,
        "writable" => image.access != Access::ReadOnly,
        "Image" => instance.definition.clause("Image").is_none_or(|mut shapes| shapes.any(|listed| listed == shape)),
        _ => false,
    })
}

/// A result that is a pointer has the first parameter's type.
fn result_type(instance: &Instance, params: &[Type], types: &Types) -> Type {
    match instance.definition.result() {
        pointer if pointer.ends_with('*') => params[0],
        word => plain_type(instance, word, types).unwrap_or_else(|| unreachable!("the library names the type {word}")),
    }
}
