//! Instrumentation. `#pragma signal count` before a loop of a kernel adds up its iterations in a new parameter.

use aclspv_plugin::dialects::{func, keys, mem, scf};
use aclspv_plugin::*;

const NAME: PassOption = PassOption::text("name", "The name of the new parameter. It is `iterations` by default.");

pub const PASS: PassDef =
    module_pass("count-iterations", "Counts the iterations of the loops that ask for it.", count).options(&[NAME]);

fn count(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let name = pass.text(&NAME).unwrap_or("iterations").to_owned();
    for kernel in module.items_mut().filter(|item| func::is_kernel(item)) {
        let mut loops = kernel.body.walk();
        loops.retain(|&op| {
            let is_marked = kernel.body.attrs(op).list(keys::ANNOTATIONS).contains(&"signal count".into());
            is_marked && kernel.body.flow(op) == Flow::Loop
        });
        if loops.is_empty() {
            continue;
        }
        let counts =
            func::add_kernel_parameter(kernel, &name, Type::I32.with_sign(Sign::Unsigned), Some(Space::Global));
        for (index, &repeat) in loops.iter().enumerate() {
            let (loc, body) = (kernel.body.loc(repeat), &mut kernel.body);
            let line = pass.cx.location(loc).map_or(0, |place| place.line);
            pass.remark(loc, format!("{name}[{index}] counts the loop in line {line}"));
            for jump in Vec::from_iter(scf::continues(body, repeat)) {
                let b = &mut Builder::before(pass.cx, body, jump);
                let operands = [mem::offset_by_bytes(b, counts, 4 * index as i64), b.constant(Type::I32, 1)];
                b.create(mem::ATOMIC_ADD, &operands, &[Type::I32], Attrs::NONE);
            }
        }
    }
    Ok(())
}
