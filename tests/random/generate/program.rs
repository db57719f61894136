//! Whole programs: types, tables, functions that call only earlier ones, and the kernel `k`.
//! A function ends by folding all its variables into `hash`, so that a wrong value anywhere shows.

use super::memory::{Pointer, REGION_SIZE, Region, Space};
use super::statement::MAX_LOOP_DEPTH;
use super::types::{Kind, Ty};
use super::{Function, GROUP_SIZE, Generator, Parameter, Place, Scope};
use crate::shrink::optional;

pub const VALUES: &str = "typedef struct { uchar bytes[6]; short half_word; uint words[2]; } Values;\n";
pub const SIGNATURE: &str = "kernel void k(global uint *hashes, global uint *a, global uint *b, global uchar *tight,\n\
                             global uint *totals, constant uint *given, Values values";

impl Generator {
    pub(super) fn program(&mut self) -> String {
        let mut text = String::from(VALUES);
        for space in self.spaces() {
            let (attribute, pointer) = (self.inlining(), format!("{space} void *"));
            let function =
                format!("{pointer}either_{space}(int first, {pointer}p, {pointer}q) {{ return first ? p : q; }}\n");
            text += &optional(format!("{attribute}{function}"));
        }
        text += &self.several(1, 3, Self::define_aggregate).concat();
        text += &self.several(1, 2, Self::define_table).concat();
        text += &self.several(0, 3, Self::define_function).concat();
        text + &self.define_kernel()
    }

    fn spaces(&self) -> Vec<Space> {
        let named = [Space::Private, Space::Global, Space::Local, Space::Constant];
        named.into_iter().chain(self.has_generic_pointers.then_some(Space::Generic)).collect()
    }

    fn inlining(&mut self) -> &'static str {
        if self.random.chance(35) { "__attribute__((noinline)) " } else { "" }
    }

    fn region(&mut self, start: String, space: Space) -> Region {
        Region { start, space, element: self.dense_type(), is_punned: self.random.chance(50) }
    }

    fn define_table(&mut self) -> String {
        let name = self.name("table");
        let mut table = self.region(name.clone(), Space::Constant);
        table.element.kind = Kind::Unsigned;
        let (ty, length) = (table.element, REGION_SIZE / table.element.size());
        let values = self.several(2, 4, |this| this.constant(ty)).join(", ");
        self.tables.push(table);
        optional(format!("constant {ty} {name}[{length}] __attribute__((aligned(16))) = {{{values}}};\n"))
    }

    fn enter_function(&mut self, is_kernel: bool) {
        let readings =
            ["hash"].into_iter().map(String::from).chain((0..MAX_LOOP_DEPTH).map(|depth| format!("i{depth}")));
        let readings = readings.map(|text| Place { text, ty: Ty::UINT }).collect();
        self.scope = Scope { readings, regions: self.tables.clone(), is_kernel, ..Scope::default() };
    }

    fn define_function(&mut self) -> String {
        self.enter_function(false);
        let (parameters, declarations): (Vec<_>, Vec<_>) = self.several(1, 4, Self::parameter).into_iter().unzip();
        let name = self.name("f");
        let head = format!("{}uint {name}(uint hash, {})", self.inlining(), declarations.join(", "));
        let text = format!("{head} {{\n{}{}{}return hash;\n}}\n", self.locals(), self.passage(7), self.summary());
        self.functions.push(Function { name, parameters });
        optional(text)
    }

    fn parameter(&mut self) -> (Parameter, String) {
        let (name, aggregate) = (self.name("arg"), self.random.below(self.aggregates.len() as u32) as usize);
        match self.random.below(8) {
            0..=3 => {
                let (space, pointee) = (self.random.pick(&self.spaces()), self.dense_type());
                self.scope.pointers.push(Pointer { text: name.clone(), space, pointee, length: None });
                (Parameter::Pointer(space, pointee), format!("{space} {pointee} *{name}"))
            }
            4 => {
                self.scope.aggregates.push((name.clone(), aggregate));
                (Parameter::Aggregate(aggregate), format!("R{aggregate} {name}"))
            }
            5 => {
                self.scope.aggregates.push((format!("(*{name})"), aggregate));
                (Parameter::AggregatePointer(aggregate), format!("R{aggregate} *{name}"))
            }
            _ => {
                let ty = self.any_type();
                self.scope.variables.push(Place { text: name.clone(), ty });
                (Parameter::Value(ty), format!("{ty} {name}"))
            }
        }
    }

    fn locals(&mut self) -> String {
        let counters: Vec<_> = (0..MAX_LOOP_DEPTH).map(|depth| format!("i{depth} = {depth}")).collect();
        let mut declarations = vec![format!("uint {}; int fuel = 4;", counters.join(", "))];
        declarations.extend(self.several(1, 4, |this| {
            let (text, ty) = (this.name("v"), this.any_type());
            let declaration = format!("{ty} {text} = {};", this.value(ty, 1));
            this.scope.variables.push(Place { text, ty });
            declaration
        }));
        let aggregates = if self.scope.is_kernel { self.aggregates.len() as u32 } else { 0 };
        for aggregate in (0..aggregates).chain([self.random.below(self.aggregates.len() as u32)]) {
            let name = self.name("r");
            declarations.push(format!("R{aggregate} {name} = {};", self.aggregate_initializer(aggregate as usize)));
            self.scope.aggregates.push((name, aggregate as usize));
        }
        declarations.extend(self.several(self.scope.is_kernel.into(), 2, Self::private_region));
        declarations.extend(self.several(0, 3, Self::pointer_variable).into_iter().flatten());
        declarations.into_iter().map(|declaration| optional(declaration + "\n")).collect()
    }

    fn private_region(&mut self) -> String {
        let name = self.name("array");
        let region = self.region(name.clone(), Space::Private);
        let (ty, length) = (region.element, REGION_SIZE / region.element.size());
        let values = self.several(1, 3, |this| this.value(ty, 0)).join(", ");
        self.scope.regions.push(region);
        format!("{ty} {name}[{length}] __attribute__((aligned(16))) = {{{values}}};")
    }

    /// A pointer alone, in an array, or in a struct beside a number.
    fn pointer_variable(&mut self) -> Option<String> {
        let ((space, pointee), name) = (self.pointer_type(false)?, self.name("p"));
        let (first, second) = (self.window(space, pointee, 1)?, self.window(space, pointee, 0)?);
        let (declaration, text, length) = match self.random.below(5) {
            0 => (format!("{space} {pointee} *{name}[2] = {{{first}, {second}}};"), name, Some(2)),
            1 => {
                self.scope.variables.push(Place { text: format!("{name}.number"), ty: Ty::UINT });
                let ty = format!("struct {{ uint number; {space} {pointee} *to[2]; }}");
                (format!("{ty} {name} = {{hash, {{{first}, {second}}}}};"), format!("{name}.to"), Some(2))
            }
            _ => (format!("{space} {pointee} *{name} = {first};"), name, None),
        };
        self.scope.pointers.push(Pointer { text, space, pointee, length });
        Some(declaration)
    }

    fn summary(&mut self) -> String {
        let mut places: Vec<(String, Place)> =
            self.scope.variables.iter().map(|it| (String::new(), it.clone())).collect();
        for (name, aggregate) in self.scope.aggregates.clone() {
            places.extend(self.several(2, 2, |this| (String::new(), this.member(&name, aggregate, 0))));
        }
        for region in self.scope.regions.iter().filter(|region| matches!(region.space, Space::Private | Space::Local)) {
            let each = format!("for (int at = 0; at < {}; at++) ", REGION_SIZE / region.element.size());
            places.push((each, Place { text: format!("{}[at]", region.start), ty: region.element }));
        }
        let fold = |(each, place): (String, Place)| {
            let mut words = vec![self.converted(place.clone(), Ty::UINT)];
            words.extend((place.ty.lanes > 1).then(|| self.converted(place.clone(), Ty::UINT)));
            if place.ty.bits == 64 {
                words.push(format!("(uint)({} >> 32)", self.converted(place, Ty { bits: 64, ..Ty::UINT })));
            }
            optional(format!("{each}hash = hash * 31 + {};\n", words.join(" + 3 * ")))
        };
        places.into_iter().map(fold).collect()
    }

    fn define_kernel(&mut self) -> String {
        self.enter_function(true);
        let mut text = match self.fits_webgpu {
            true => format!("{SIGNATURE}) {{\nlocal uint lent[16 * {GROUP_SIZE}] __attribute__((aligned(16)));\n"),
            false => format!("{SIGNATURE}, local uint *lent) {{\n"),
        };
        text += "uint gid = get_global_id(0), lid = get_local_id(0), hash = a[gid * 16];\n";
        text += &self.shared_memory();
        text += &self.locals();
        for _ in 0..1 + self.random.below(3) {
            let passage = self.passage(8) + &self.exchange();
            text += &match self.random.below(5) {
                0 => format!("for (uint round = 0; round < given[0] % 2 + 2; round++) {{\n{passage}}}\n"),
                1 => format!("if (get_group_id(0) == 1) {{\n{passage}}}\n"),
                _ => passage,
            };
        }
        text += &self.summary();
        text += &optional("barrier(CLK_LOCAL_MEM_FENCE); hash += counts[lid] * 5 + near[3 * (lid ^ 1) + 1];\n".into());
        text + "hashes[gid] = hash;\n}\n"
    }

    /// Gives each work-item its regions of the arguments and of local memory.
    fn shared_memory(&mut self) -> String {
        for text in ["gid", "lid", "values.words[1]"] {
            self.scope.readings.push(Place { text: text.into(), ty: Ty::UINT });
        }
        let words = |start: &str, space| Region { start: start.into(), space, element: Ty::UINT, is_punned: true };
        self.scope.regions.extend([words("(a + gid * 16)", Space::Global), words("(b + gid * 16)", Space::Global)]);
        self.scope.regions.push(words("given", Space::Constant));
        if self.random.chance(50) {
            self.scope.variables.push(Place { text: "values.bytes[hash % 6]".into(), ty: Ty::UCHAR });
        }

        let (own, lent) = (self.region(String::new(), Space::Local), self.region(String::new(), Space::Local));
        let length = GROUP_SIZE * REGION_SIZE / own.element.size();
        let mut text = format!("local {} own[{length}] __attribute__((aligned(16)));\n", own.element);
        text += &format!("local uint counts[{GROUP_SIZE}]; local uchar near[3 * {GROUP_SIZE}];\n");
        text += "counts[lid] = lid; for (int at = 0; at < 3; at++) near[3 * lid + at] = hash >> at;\n";
        for (array, region) in [("own".into(), own), (format!("(local {} *)lent", lent.element), lent)] {
            let (ty, length) = (region.element, REGION_SIZE / region.element.size());
            let start = format!("({array} + lid * {length})");
            text += &format!(
                "for (int at = 0; at < {length}; at++) {start}[at] = ({ty})(({})(uchar)(hash + at));\n",
                ty.with_lanes(1)
            );
            self.scope.regions.push(Region { start, ..region });
        }
        text + "barrier(CLK_LOCAL_MEM_FENCE);\n"
    }
}
