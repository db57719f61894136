//! Expressions without effects. Each has exactly the type that it is asked for, and floats hold only exact values.

use super::types::{Kind, Ty};
use super::{Generator, Place};
use crate::shrink::replaceable;

impl Generator {
    /// A value to store in a `ty`.
    pub fn value(&mut self, ty: Ty, depth: u32) -> String {
        if ty.kind != Kind::Float {
            return self.integer(ty, depth);
        }
        format!("convert_{ty}({})", self.integer(Ty { kind: Kind::Signed, bits: 16, ..ty }, depth))
    }

    pub fn index(&mut self, length: u32, depth: u32) -> String {
        match depth {
            _ if self.random.chance(35) => self.random.below(length).to_string(),
            0 => format!(
                "{} % {length}u",
                self.random.pick_where(&self.scope.readings, |_| true).map_or("0".into(), |it| it.text)
            ),
            _ => format!("{} % {length}u", self.integer(Ty::UINT, depth - 1)),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let ty = self.integer_type();
        let text = match self.random.below(16) {
            0 if depth > 0 => format!("({} && {})", self.condition(depth - 1), self.condition(depth - 1)),
            1 if depth > 0 => format!("({} || {})", self.condition(depth - 1), self.condition(depth - 1)),
            2 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            3 if depth > 0 => self.pointer_comparison(depth - 1),
            4 => {
                let mask = Ty { kind: Kind::Signed, lanes: self.random.pick(&[2, 3, 4]), ..ty };
                format!("{}({})", self.random.pick(&["any", "all"]), self.integer(mask, depth))
            }
            5..=7 => format!("({} & {})", self.integer(ty, depth), 1 << self.random.below(4)),
            12.. => format!("(hash & {})", 1 << self.random.below(8)),
            _ => format!("({} {} {})", self.integer(ty, depth), self.relation(), self.integer(ty, depth)),
        };
        replaceable(&text, if self.random.chance(50) { "1" } else { "0" })
    }

    fn relation(&mut self) -> &'static str {
        self.random.pick(&["<", "<=", ">", ">=", "==", "!="])
    }

    pub fn integer(&mut self, ty: Ty, depth: u32) -> String {
        let text = match depth {
            _ if self.random.chance(12) => return self.constant(ty),
            1.. if self.random.chance(70) => self.operation(ty, depth - 1),
            _ => self.reading(ty, depth),
        };
        replaceable(&text, &format!("({ty})(1)"))
    }

    pub fn constant(&mut self, ty: Ty) -> String {
        let top = 1u64 << (ty.bits - 1);
        let (small, power, any) = (self.random.below(9).into(), 1 << self.random.below(ty.bits), self.random.bits());
        let bits = self.random.pick(&[small, small, power, power - 1, top, top - 1, u64::MAX, any, any]);
        let scalar = format!("({}){:#x}U", ty.with_lanes(1), bits & (top - 1 + top));
        if ty.lanes > 1 { format!("(({ty})({scalar}))") } else { format!("({scalar})") }
    }

    fn reading(&mut self, ty: Ty, depth: u32) -> String {
        let fixed = self.random.pick_where(&self.scope.readings, |_| true).filter(|_| self.random.chance(20));
        match fixed.or_else(|| self.place(false, depth)) {
            Some(place) => self.converted(place, ty),
            None => self.constant(ty),
        }
    }

    /// A float is read as its bits, since other types may have written it.
    pub fn converted(&mut self, Place { mut text, ty: mut from }: Place, to: Ty) -> String {
        if from.kind == Kind::Float {
            from.kind = Kind::Signed;
            text = format!("as_{from}({text})");
        }
        if from.lanes > 1 && (from.lanes != to.lanes || self.random.chance(30)) {
            let lanes: String = (0..to.lanes).map(|_| format!("{:x}", self.random.below(from.lanes))).collect();
            (text, from) = (format!("({text}).s{lanes}"), from.with_lanes(to.lanes));
        }
        match from.lanes {
            _ if from == to => text,
            _ if from.lanes == to.lanes && self.random.chance(8) => format!("convert_{to}_sat({text})"),
            1 if to.lanes > 1 => format!("(({to})(({}){text}))", to.with_lanes(1)),
            1 => format!("(({to}){text})"),
            _ => format!("convert_{to}({text})"),
        }
    }

    fn operation(&mut self, ty: Ty, depth: u32) -> String {
        // Scalars would be promoted to a signed `int`, which can overflow.
        let wrapping = Ty { kind: Kind::Unsigned, bits: if ty.lanes > 1 { ty.bits } else { ty.bits.max(32) }, ..ty };
        let cast =
            |to: Ty, text: String| if to.lanes > 1 { format!("as_{to}({text})") } else { format!("(({to})({text}))") };
        let mut operand = |this: &mut Self| this.integer(ty, depth);
        let text = match self.random.below(20) {
            0..=5 => {
                let operator = self.random.pick(&["+", "+", "-", "*", "<<"]);
                format!("{} {operator} {}", cast(wrapping, operand(self)), cast(wrapping, operand(self)))
            }
            6..=8 => format!("{} {} {}", operand(self), self.random.pick(&["&", "|", "^", ">>"]), operand(self)),
            9 => format!("{} {} {}", operand(self), self.random.pick(&["/", "%"]), self.divisor(ty, depth)),
            10 => format!("{} {} {}", operand(self), self.relation(), operand(self)),
            11 => format!("{} ? {} : {}", self.condition(depth), operand(self), operand(self)),
            12 => format!("{}({})", self.random.pick(&["~", "!", "clz", "popcount"]), operand(self)),
            13 | 14 => {
                let functions = ["min", "max", "add_sat", "sub_sat", "mul_hi", "rotate", "hadd", "abs_diff"];
                format!("{}({})", self.random.pick(&functions), self.several(2, 2, &mut operand).join(", "))
            }
            15 => self.through_floats(ty, depth),
            16 if ty.lanes > 1 => {
                let parts = if ty.lanes == 3 { [2, 1] } else { [ty.lanes / 2; 2] };
                format!("({ty})({})", parts.map(|lanes| self.integer(ty.with_lanes(lanes), depth)).join(", "))
            }
            17 if ty.lanes != 3 && (2..=16).contains(&ty.size()) => {
                let bits = self.integer_type().bits.min(ty.size() * 8);
                return format!("as_{ty}({})", self.integer(Ty { bits, lanes: ty.size() * 8 / bits, ..ty }, depth));
            }
            _ => {
                let other = self.integer_type().with_lanes(ty.lanes);
                let text = self.integer(other, depth);
                return self.converted(Place { text, ty: other }, ty);
            }
        };
        cast(ty, text)
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, ty: Ty, depth: u32) -> String {
        let sign = if ty.kind == Kind::Signed && self.random.chance(30) { "-" } else { "" };
        match self.random.chance(50) {
            true => format!("({ty})({sign}{})", self.random.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 64, 100])),
            false => format!("({ty})({sign}(({} & ({ty})(63)) + ({ty})(2)))", self.integer(ty, depth)),
        }
    }

    /// Sums and products of bytes and quarters are exact, however they are fused.
    fn through_floats(&mut self, ty: Ty, depth: u32) -> String {
        let bits = if self.fits_webgpu { 32 } else { self.integer_type().bits.max(32) };
        let float = Ty { kind: Kind::Float, bits, ..ty };
        let byte = Ty { kind: Kind::Signed, bits: 8, ..ty };
        let [a, b, c] = [(); 3].map(|()| format!("convert_{float}({})", self.integer(byte, depth.saturating_sub(1))));
        let exact = match self.random.below(5) {
            0 => format!("{a} * {b} + {c}"),
            1 => format!("{}({a} * 0.25f) - {b}", self.random.pick(&["floor", "ceil", "rint", "trunc", "fabs", "-"])),
            2 => format!("fmin({a}, fmax({b}, {c}))"),
            3 => format!("{a} {} {b} ? {c} : 1.0f", self.relation()),
            _ => format!("({a} - {b}) * 0.5f * -{c}"),
        };
        format!("convert_{ty}(convert_{}({exact}))", Ty { bits: 32, ..byte })
    }
}
