//! Finishes a function: labels become addresses, and values share registers, so that few rows are in use at once.
//! Invariant: a register that is live across a loop's border is live in all of that loop.

use super::control::WHILE_LIVE;
use super::loops;
use crate::code::{Action, Address, Instruction, Loop};

/// Loops that nest deeper are never packed. That bounds how often an instruction is looked at for them.
const MAX_PACKED_DEPTH: usize = 16;

/// Both ends are included, and count from the start of the function.
type Span = (usize, usize);

/// Gives the number of registers that the function needs, from `first_slot` on, and the loops that may be packed.
pub fn finish(
    code: &mut [Instruction],
    start: Address,
    labels: &[Address],
    locals: u32,
    first_slot: usize,
    is_optimised: bool,
) -> (usize, Vec<Loop>) {
    let mut loops = Vec::new();
    for (at, instruction) in code.iter_mut().enumerate() {
        instruction.action.for_each_target(|target| {
            *target = labels[*target as usize];
            loops.extend(Some(((*target - start) as usize, at)).filter(|span| span.0 <= at));
        });
    }
    let loops = Loops::new(loops, code.len());
    let lives = lives(code, locals, &loops);
    for Instruction { action, outputs, .. } in code.iter_mut() {
        if let Action::Assign(spared) = action {
            *spared = if *spared == WHILE_LIVE {
                0..start + 1 + outputs.iter().map(|slot| lives[slot.index as usize].1).max().unwrap_or(0) as Address
            } else {
                labels[spared.start as usize]..labels[spared.start as usize] + 1
            };
        }
    }
    let mut packable = Vec::new();
    if is_optimised {
        mark_last_uses(code, &lives);
        let life = |local: u32| start + lives[local as usize].0 as Address..=start + lives[local as usize].1 as Address;
        let describe = |(head, end): Span| loops::describe(&mut code[head..=end], start + head as Address, life);
        packable.extend(loops.down_to(MAX_PACKED_DEPTH).filter_map(describe));
    }
    let (registers, count) = share(&lives, code);
    let in_code = code.iter_mut().flat_map(|instruction| instruction.inputs.iter_mut().chain(&mut instruction.outputs));
    let carried = packable.iter_mut().flat_map(|looped| &mut looped.carried).map(|carried| &mut carried.slot);
    for slot in in_code.chain(carried) {
        if slot.is_local {
            slot.index = first_slot as u32 + registers[slot.index as usize];
        }
    }
    (count, packable)
}

/// Properly nested loops.
struct Loops {
    /// Each with the loop around it.
    spans: Vec<(Span, Option<usize>)>,
    /// For each instruction.
    innermost: Vec<Option<usize>>,
}

impl Loops {
    fn new(mut back_edges: Vec<Span>, length: usize) -> Loops {
        back_edges.sort_unstable_by_key(|&(head, end)| (head, std::cmp::Reverse(end)));
        let (mut loops, mut edges) =
            (Loops { spans: Vec::new(), innermost: Vec::new() }, back_edges.into_iter().peekable());
        let mut current = None;
        for at in 0..length {
            current = loops.around(current).find(|&index| loops.spans[index].0.1 >= at);
            while let Some(span) = edges.next_if(|span| span.0 == at) {
                // Cycles made by `goto` may overlap. The earlier one then grows to hold the later.
                let mut outer = current;
                while let Some((around, parent)) =
                    outer.map(|index| &mut loops.spans[index]).filter(|it| it.0.1 < span.1)
                {
                    (around.1, outer) = (span.1, *parent);
                }
                loops.spans.push((span, current));
                current = Some(loops.spans.len() - 1);
            }
            loops.innermost.push(current);
        }
        loops
    }

    fn around(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(innermost, |&index| self.spans[index].1)
    }

    /// The loops that have fewer than `depth` around them.
    fn down_to(&self, depth: usize) -> impl Iterator<Item = Span> {
        self.spans.iter().filter(move |it| self.around(it.1).take(depth).count() < depth).map(|it| it.0)
    }

    /// The outermost loop that holds `inside` but not `outside`.
    fn crossed(&self, inside: usize, outside: usize) -> Option<Span> {
        let spans = self.around(self.innermost[inside]).map(|index| self.spans[index].0);
        spans.take_while(|span| !(span.0..=span.1).contains(&outside)).last()
    }
}

fn lives(code: &[Instruction], locals: u32, loops: &Loops) -> Vec<Span> {
    let mut lives = vec![(usize::MAX, 0); locals as usize];
    for (at, instruction) in code.iter().enumerate() {
        for slot in instruction.inputs.iter().chain(&instruction.outputs).filter(|slot| slot.is_local) {
            let life = &mut lives[slot.index as usize];
            *life = (life.0.min(at), at);
        }
    }
    for life in lives.iter_mut().filter(|life| life.0 <= life.1) {
        let (first, last) = *life;
        *life = (
            loops.crossed(first, last).map_or(first, |span| span.0),
            loops.crossed(last, first).map_or(last, |span| span.1),
        );
    }
    lives
}

fn mark_last_uses(code: &mut [Instruction], lives: &[Span]) {
    let mut is_read_later = vec![false; lives.len()];
    for (at, instruction) in code.iter_mut().enumerate() {
        // One instruction may read a register twice.
        for slot in instruction.inputs.iter_mut().rev().filter(|slot| slot.is_local) {
            let local = slot.index as usize;
            slot.is_last_use = lives[local].1 == at && !std::mem::replace(&mut is_read_later[local], true);
        }
    }
}

/// A register for each life, and how many there are. The one freed last is taken first, since its row is in the cache.
fn share(lives: &[Span], code: &[Instruction]) -> (Vec<u32>, usize) {
    const BEGINS: usize = 1;
    let mut events = Vec::with_capacity(2 * lives.len());
    for (local, &(first, last)) in lives.iter().enumerate().filter(|(_, life)| life.0 <= life.1) {
        // A computation reads all that it needs before it writes, so its result may take an operand's register.
        let ends_early = first < last && matches!(code[last].action, Action::Compute(..));
        let end = 3 * last + if ends_early { BEGINS - 1 } else { BEGINS + 1 };
        events.extend([3 * first + BEGINS, end].map(|time| (time as u64) << 32 | local as u64));
    }
    events.sort_unstable();
    let (mut registers, mut free, mut count) = (vec![0; lives.len()], Vec::new(), 0);
    for (time, local) in events.into_iter().map(|event| ((event >> 32) as usize, event as u32 as usize)) {
        if time % 3 == BEGINS {
            registers[local] = free.pop().unwrap_or(count);
            count = count.max(registers[local] + 1);
        } else {
            free.push(registers[local]);
        }
    }
    (registers, count as usize)
}
