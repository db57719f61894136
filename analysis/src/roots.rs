//! Follows pointers back to their *roots*, the globals and parameters that they are derived from, and forwards to their
//! uses. Pointer lowering has an analysis of its own, which tells calls apart and follows pointers through any memory.

use crate::address;
use aclspv_dialects::{func, gpu, mem};
use aclspv_ir::{Body, Item, Name, Op, PointerUse, Space, Type, Use, Value, ValueDef, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// The buffers and local memory that some functions may write to.
#[derive(Debug, Default)]
pub struct Written {
    /// By their names.
    pub globals: FxHashSet<Name>,
    /// The parameters that are written through, each as the places of its function and of itself.
    pub parameters: FxHashSet<(usize, usize)>,
    /// A pointer that may write to a buffer could not be followed, as when it was made from a number.
    pub has_unknown_root: bool,
}

impl Written {
    /// A function that is not among `functions` may write through all that it is given.
    pub fn by<'a>(functions: impl IntoIterator<Item = &'a Item>) -> Written {
        let functions: Vec<&Item> = functions.into_iter().collect();
        let defined = functions.iter().enumerate().filter(|(_, item)| !item.body.is_empty());
        let places: FxHashMap<&Name, usize> = defined.map(|(place, item)| (&item.name, place)).collect();
        let (mut pending, mut calls) = (Vec::new(), vec![Vec::new(); functions.len()]);
        for (function, Item { body, .. }) in functions.iter().enumerate() {
            for op in body.walk() {
                match func::callee(body, op).and_then(|name| places.get(name)) {
                    Some(&callee) => calls[callee].push((function, op)),
                    None => pending.extend(body.written_pointers(op).map(|pointer| (function, pointer))),
                }
            }
        }

        let (mut written, mut seen) = (Written::default(), FxHashSet::default());
        while let Some((function, pointer)) = pending.pop() {
            let body = &functions[function].body;
            let space = body.ty(pointer).space();
            let may_be_buffer = matches!(space, Some(Space::Global | Space::Generic | Space::Physical));
            if !(may_be_buffer || space == Some(Space::Local)) || !seen.insert((function, pointer)) {
                continue;
            }
            if let Some(name) = mem::addressed_global(body, pointer) {
                written.globals.insert(name.clone());
            } else if let Some(index) = body.params().iter().position(|&param| param == pointer) {
                written.parameters.insert((function, index));
                let argument = |&(caller, call): &(usize, Op)| (caller, functions[caller].body.operand(call, index));
                pending.extend(calls[function].iter().map(argument));
            } else if let Some(sources) = sources(body, pointer) {
                pending.extend(sources.into_iter().map(|source| (function, source)));
            } else {
                written.has_unknown_root |= may_be_buffer;
            }
        }
        written
    }
}

/// The pointers of the same function that this one may be derived from, if those are all that it may be.
fn sources(body: &Body, pointer: Value) -> Option<Values> {
    if let Some((join, index)) = body.join_of(pointer) {
        return Some(body.senders(join).map(|sender| body.operand(sender, index)).collect());
    }
    let op = match body.value_def(pointer) {
        ValueDef::Constant(_) | ValueDef::Undef => return Some(Values::new()),
        ValueDef::Argument(_) => return None,
        ValueDef::Result(op) => op,
    };
    match body.kind(op) {
        gpu::PRINTF_BUFFER => Some(Values::new()),
        mem::LOAD => {
            let variable = mem::Load::at(body, op).pointer;
            body.defined_by(variable, mem::ALLOCA).and(sole_access_type(body, variable))?;
            Some(body.uses(variable).filter_map(|used| Some(mem::Store::of(body, used.op)?.value)).collect())
        }
        _ => {
            let derived = body.pointer_uses(op).filter(|&(_, usage)| usage == PointerUse::Derives);
            Some(derived.map(|(source, _)| source).collect()).filter(|sources: &Values| !sources.is_empty())
        }
    }
}

/// The one type that is loaded and stored through a pointer, if nothing else is done with it.
pub fn sole_access_type(body: &Body, pointer: Value) -> Option<Type> {
    let mut types = body.uses(pointer).map(|used| {
        let is_access = matches!(body.kind(used.op), mem::LOAD | mem::STORE) && used.index == 0;
        is_access.then(|| mem::access_type(body, used.op))
    });
    types.next()?.filter(|&first| types.all(|ty| ty == Some(first)))
}

/// Follows `pointer` forwards through offsets and casts, and returns those. `visit` gets every other use, with its bytes
/// from `pointer` where they are a constant. If it returns `None`, so does the walk, at once.
pub fn follow(body: &Body, pointer: Value, mut visit: impl FnMut(Use, Option<i64>) -> Option<()>) -> Option<Vec<Op>> {
    let (mut steps, mut pending) = (Vec::new(), vec![(pointer, Some(0_i64))]);
    while let Some((pointer, bytes)) = pending.pop() {
        for used in body.uses(pointer) {
            let step = match body.kind(used.op) {
                mem::OFFSET => address::constant_step(body, used.op),
                mem::CAST => Some(0),
                _ => {
                    visit(used, bytes)?;
                    continue;
                }
            };
            pending.push((body.result(used.op), bytes.zip(step).and_then(|(bytes, step)| bytes.checked_add(step))));
            steps.push(used.op);
        }
    }
    Some(steps)
}

/// What a function does with a pointer, and with those that are offsets or casts of it.
#[derive(Default)]
#[non_exhaustive]
pub struct Usage {
    /// The loads and copies that read through it.
    pub reads: Vec<Op>,
    /// Something stores through it.
    pub is_written: bool,
    /// It is compared, or goes where this analysis does not follow.
    pub escapes: bool,
    /// It is moved by an index that is no constant.
    #[doc(hidden)]
    pub has_dynamic_offset: bool,
}

impl Usage {
    /// Follows `pointer` forwards.
    pub fn of(body: &Body, pointer: Value) -> Usage {
        let mut usage = Usage::default();
        let steps = follow(body, pointer, |used, _| {
            match body.pointer_use(used.op, used.index) {
                PointerUse::Reads => usage.reads.push(used.op),
                PointerUse::Writes | PointerUse::Updates => usage.is_written = true,
                _ => usage.escapes = true,
            }
            Some(())
        });
        let mut offsets = steps.into_iter().flatten().filter_map(|step| mem::Offset::of(body, step));
        Usage { has_dynamic_offset: offsets.any(|offset| body.as_constant(offset.index).is_none()), ..usage }
    }

    /// Whether the function is sure to leave the object as it is.
    pub fn is_only_read(&self) -> bool {
        !self.is_written && !self.escapes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `@k` writes to, given the buffers `@a`, `@b` and `@c` and the parameter `%p`.
    fn written(code: &str) -> (Vec<String>, bool) {
        let globals = ["a", "b", "c"].map(|name| format!("mem.global @{name} -> ptr<global>\n")).concat();
        let addresses = ["a", "b", "c"].map(|name| format!("%{name} = mem.address @{name} : ptr<global>\n")).concat();
        let text = format!(
            "func.func @k(%p: ptr<global>, %x: i1) {{\n{addresses}{code}\nfunc.return\n}}\n{globals}
            func.func @copy(%to: ptr<global>, %from: ptr<global>) {{
                mem.copy %to, %from size=4 align=4
                func.return
            }}"
        );
        let module = aclspv_ir::text::parse(&mut aclspv_dialects::context(), "k.ir", &text).unwrap();
        let written = Written::by(module.items());
        let mut names: Vec<_> = written.globals.iter().map(|name| name.to_string()).collect();
        names.extend(written.parameters.contains(&(0, 0)).then(|| "p".into()));
        names.sort();
        (names, written.has_unknown_root)
    }

    #[test]
    fn a_call_writes_only_what_its_callee_does() {
        assert_eq!(written("func.call @copy(%p, %a)\nmem.store %b, %c align=4"), (vec!["b".into(), "p".into()], false));
    }

    #[test]
    fn a_pointer_is_followed_around_a_loop_and_through_a_variable() {
        let code = "%variable = mem.alloca size=4 align=4
            mem.store %variable, %b align=4
            scf.loop %a { ^again(%q: ptr<global>):
                mem.store %q, 1 align=4
                scf.if %x { scf.exit ^again } else { scf.exit }
                %next = mem.load %variable align=4 : ptr<global>
                scf.continue %next
            }";
        assert_eq!(written(code), (vec!["a".into(), "b".into()], false));
    }

    #[test]
    fn a_pointer_from_a_buffer_may_point_anywhere() {
        assert_eq!(written("%q = mem.load %a align=4 : ptr<global>\nmem.store %q, 1 align=4"), (vec![], true));
    }
}
