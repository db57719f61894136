//! Hands out the binding numbers of one kernel. They count up from left to right, and skip those that the source states.

use super::parameter::{Parameter, number};
use aclspv_common::profile::Api;
use aclspv_common::reflection::{Binding, Kernel};
use aclspv_dialects::keys;
use std::ops::Range;

pub struct Numbering {
    /// OpenGL has one set, and gives each element of an array a number of its own.
    is_opengl: bool,
    stated: Vec<Range<u32>>,
    next: u32,
    /// The latest, which the rest of an array of textures shares.
    last: u32,
}

impl Numbering {
    pub fn new(parameters: &[Parameter], api: Api) -> Numbering {
        let mut numbering = Numbering { is_opengl: api == Api::OpenGl4_5, stated: Vec::new(), next: 0, last: 0 };
        let stated = parameters.iter().filter_map(|one| Some(numbering.span(one, number(&one.attrs, keys::BINDING)?)));
        numbering.stated = stated.collect();
        numbering
    }

    fn span(&self, parameter: &Parameter, first: u32) -> Range<u32> {
        first..first.saturating_add(number(&parameter.attrs, keys::LENGTH).filter(|_| self.is_opengl).unwrap_or(1))
    }

    /// The set and the binding of the next parameter that has one.
    pub fn bind(&mut self, parameter: &Parameter) -> (u32, u32) {
        if let Some(stated) = number(&parameter.attrs, keys::BINDING) {
            self.last = stated;
        } else if number(&parameter.attrs, keys::INDEX).unwrap_or(0) == 0 {
            let mut span = self.span(parameter, self.next);
            while let Some(taken) = self.stated.iter().find(|taken| taken.start < span.end && span.start < taken.end) {
                span = self.span(parameter, taken.end);
            }
            (self.last, self.next) = (span.start, span.end);
        }
        (number(&parameter.attrs, keys::SET).filter(|_| !self.is_opengl).unwrap_or(0), self.last)
    }

    /// The first number after all of the parameters'.
    pub fn end(&self) -> u32 {
        self.stated.iter().map(|span| span.end).fold(self.next, u32::max)
    }

    /// What is wrong with the numbers that the source states, once all are handed out.
    pub fn fault(&self, parameters: &[Parameter], kernel: &Kernel) -> Option<String> {
        let mut taken: Vec<(u32, Range<u32>, &str)> = Vec::new();
        let stated = parameters.iter().zip(&kernel.args).filter(|(parameter, _)| parameter.attrs.has(keys::BINDING));
        for (parameter, argument) in stated.filter(|(_, argument)| argument.array_index.unwrap_or(0) == 0) {
            let Some(Binding { set, binding }) = argument.binding() else {
                return Some(format!("'{}' has no descriptor, so it cannot have a binding number", argument.name));
            };
            let (own, name) = (self.span(parameter, binding), &argument.name);
            let overlaps = |other: &Range<u32>| other.start < own.end && own.start < other.end;
            if let Some((.., other)) = taken.iter().find(|other| other.0 == set && overlaps(&other.1)) {
                return Some(format!("'{other}' and '{name}' are both at binding {binding} of set {set}"));
            }
            taken.push((set, own, name));
        }
        None
    }
}
