//! Finds every access to one private object, or that its address gets away.

use aclspv_plugin::analyses::roots;
use aclspv_plugin::dialects::{keys, mem};
use aclspv_plugin::{Body, Module, Op, PointerUse, Use};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reads,
    Writes,
}

pub struct Access {
    pub op: Op,
    /// Which operand points into the object.
    pub operand: usize,
    pub role: Role,
    pub start: u64,
    pub size: u64,
}

impl Access {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }
}

pub struct Accesses {
    pub list: Vec<Access>,
    /// The offsets and casts on the way to them.
    pub pointers: Vec<Op>,
    /// Whether each is at a constant offset inside the object. Otherwise [`Access::start`] means nothing.
    pub are_at_constant_offsets: bool,
}

impl Accesses {
    /// `None` if the address goes anywhere but to plain accesses.
    pub fn of(body: &Body, module: &Module, alloca: Op) -> Option<Accesses> {
        if body.attrs(alloca).has(keys::SPEC_ID) {
            // Its size is the host's to set.
            return None;
        }
        let (mut list, mut are_at_constant_offsets) = (Vec::new(), true);
        let pointers = roots::follow(body, body.result(alloca), |Use { op, index: operand }, offset| {
            let role = match body.pointer_use(op, operand) {
                _ if mem::is_volatile(body, op) => return None,
                PointerUse::Reads => Role::Reads,
                PointerUse::Writes => Role::Writes,
                _ => return None,
            };
            let size = match body.kind(op) {
                mem::LOAD | mem::STORE => mem::size_of(module, mem::access_type(body, op)).into(),
                mem::COPY | mem::ZERO => mem::size(body, op),
                _ => return None,
            };
            let start = offset.and_then(|offset| u64::try_from(offset).ok());
            let start = start.filter(|start| size > 0 && start.saturating_add(size) <= mem::size(body, alloca));
            are_at_constant_offsets &= start.is_some();
            list.push(Access { op, operand, role, start: start.unwrap_or_default(), size });
            Some(())
        })?;
        Some(Accesses { list, pointers, are_at_constant_offsets })
    }

    pub fn has(&self, role: Role) -> bool {
        self.list.iter().any(|access| access.role == role)
    }

    pub fn are_all_copies(&self, body: &Body) -> bool {
        self.list.iter().all(|access| body.kind(access.op) == mem::COPY)
    }
}
