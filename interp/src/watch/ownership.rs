//! Finds accesses to memory that is not the kernel's to use in that way: a buffer that the host has made read-only or
//! write-only or has mapped, or a variable whose life has ended.

use super::access::{Access, Kind};
use super::findings::{Culprits, Findings};
use crate::machine::Machine;
use crate::scrutiny::BufferUse;
use aclspv_common::Diagnostic;
use aclspv_ir::Space;

/// What the host has stated of each argument's object, by the object's number.
pub struct Rights(Vec<BufferUse>);

impl Rights {
    /// One buffer may be passed as several arguments. It is then restricted only as far as all of them say.
    pub fn new(machine: &Machine) -> Rights {
        let of_object = |number: u64| {
            let uses = machine.plan.holders.iter().zip(machine.settings.buffers).filter(|pair| *pair.0 == number);
            let common = |all: BufferUse, next: BufferUse| BufferUse {
                is_read_only: all.is_read_only && next.is_read_only,
                is_write_only: all.is_write_only && next.is_write_only,
                ..all
            };
            uses.map(|pair| *pair.1).reduce(common).unwrap_or_default()
        };
        Rights((0..=machine.settings.buffers.len() as u64).map(of_object).collect())
    }

    /// Gives whether the object is alive.
    #[inline]
    pub fn check(&self, machine: &Machine, access: &Access, findings: &mut Findings) -> bool {
        if access.object.space == Space::Private {
            // Lanes run in the order of the code, so a variable lives exactly while some call is within its block.
            let life = &machine.program.variables[access.object.variable as usize].life.0;
            let is_alive = machine.call_path(machine.flow.address).any(|address| life.contains(&address));
            if !is_alive {
                report(machine, access, "dangling-pointer", "the life of {} has ended", findings);
            }
            return is_alive;
        }
        let stated = self.0.get(access.number as usize).copied().unwrap_or_default();
        if access.kind.writes() && access.object.space == Space::Constant {
            report(machine, access, "forbidden-access", "{} is in __constant memory", findings);
        } else if access.kind.writes() && stated.is_read_only {
            report(machine, access, "forbidden-access", "the host has made {} read-only", findings);
        } else if access.kind.writes() && stated.is_mapped {
            report(machine, access, "mapped-buffer", "the host has {} mapped for reading", findings);
        } else if access.kind != Kind::Write && stated.is_write_only {
            report(machine, access, "forbidden-access", "the host has made {} write-only", findings);
        }
        true
    }
}

/// `why` has `{}` for the name of the variable.
#[cold]
fn report(machine: &Machine, access: &Access, code: &'static str, why: &str, findings: &mut Findings) {
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(access.lanes) else { return };
    let variable = &machine.program.variables[access.object.variable as usize];
    findings.add(machine, (code, access.object.variable.into()), culprits, |loc| {
        let message = format!("{}, but {}", access.tell(machine, lane), why.replace("{}", &variable.describe()));
        variable.declared(Diagnostic::error(code, loc, message))
    });
}
