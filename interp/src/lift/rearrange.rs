//! What `SPV_NV_cooperative_matrix2` does to a matrix that is already loaded: it changes its role, transposes it,
//! reduces it, or calls a function on each element.

use super::function::{Function, Instruction};
use super::spread::{Array, Gathered, Spread};
use super::table::Rule::{self, Custom};
use super::term::{Term, call};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{Matrix, Role};
use aclspv_dialects::spirv::enums::{CooperativeMatrixReduce, Op as Opcode};
use aclspv_ir::{Name, Type, Values};

pub fn rule(opcode: Opcode) -> Option<Rule> {
    Some(Custom(match opcode {
        // As with any conversion, `moved_for_new_role` does the rest.
        Opcode::CooperativeMatrixConvertNV => |_, instruction| Ok(instruction.args[0].clone()),
        Opcode::CooperativeMatrixTransposeNV => transpose,
        Opcode::CooperativeMatrixReduceNV => reduce,
        Opcode::CooperativeMatrixPerElementOpNV => per_element,
        _ => return None,
    }))
}

impl Function<'_, '_> {
    /// A conversion may make a left factor of an accumulator, and then the converted elements change hands.
    /// The result of any other instruction stays as it is.
    pub fn moved_for_new_role(&mut self, instruction: &Instruction, converted: Values) -> Result<Values> {
        use Opcode::*;
        let converts =
            matches!(instruction.opcode, FConvert | SConvert | UConvert | Bitcast | CooperativeMatrixConvertNV)
                || matches!(instruction.opcode, ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF);
        let Some(result) = instruction.result.filter(|_| converts) else { return Ok(converted) };
        let Some(made) = self.lifter.cooperative_matrix(result, self.loc)? else { return Ok(converted) };
        let given = self.matrix_of(instruction, Some(instruction.types[0]))?.with_element(made.matrix.element);
        if (given.rows(), given.columns(), given.is_of_group) != (made.rows(), made.columns(), made.is_of_group) {
            return Err(instruction.invalid());
        }
        if (given.matrix.role == Role::A) == (made.matrix.role == Role::A) {
            return Ok(converted);
        }
        let room = self.room_for(given)?;
        Ok(self.formula(&[room, converted], |args| {
            let gathered = given.gather(args[0][0], &args[1]);
            made.tabulate(args[0][0], |at| gathered.get(at.row, at.column))
        }))
    }

    /// The types of the first operand and of the result, which must have the same elements and the same sharers.
    fn given_and_made(&mut self, instruction: &Instruction) -> Result<(Spread, Spread)> {
        let given = self.matrix_of(instruction, Some(instruction.types[0]))?;
        let made = self.matrix_of(instruction, instruction.result)?;
        let fits = given.matrix.scalar() == made.matrix.scalar() && given.is_of_group == made.is_of_group;
        if fits { Ok((given, made)) } else { Err(instruction.invalid()) }
    }
}

fn transpose(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (given, made) = function.given_and_made(instruction)?;
    if (given.rows(), given.columns()) != (made.columns(), made.rows()) {
        return Err(instruction.invalid());
    }
    let room = function.room_for(given)?;
    Ok(function.formula(&[room, instruction.args[0].clone()], |args| {
        let gathered = given.gather(args[0][0], &args[1]);
        made.tabulate(args[0][0], |at| gathered.get(at.column, at.row))
    }))
}

/// The matrix is cut into windows: its rows, its columns, squares of two by two, or one for all of it. Each window is
/// combined into its first element, first along its rows and then down its first column.
fn reduce(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    use CooperativeMatrixReduce as Mode;
    let (given, made) = function.given_and_made(instruction)?;
    let (mode, ty) = (Mode::from_bits_retain(instruction.literal(0) as u32), given.matrix.scalar());
    let combine = function.callback(instruction, 1, &[ty, ty], ty)?;
    let side = if mode.contains(Mode::_2X2) { 2 } else { 1 };
    // The extent of a window along one axis. Where it is not the whole axis, each window has its own result.
    let extent = |is_whole: bool, given: i64, made: i64| match is_whole {
        true => Ok(given),
        false if made * side == given => Ok(side),
        false => Err(instruction.invalid()),
    };
    let height = extent(mode.contains(Mode::COLUMN), given.rows(), made.rows())?;
    let width = extent(mode.contains(Mode::ROW), given.columns(), made.columns())?;
    let room = function.room_for(given)?;
    Ok(function.formula(&[room, instruction.args[0].clone()], |args| {
        let (near, gathered) = (args[0][0], given.gather(args[0][0], &args[1]));
        combine_runs(given, near, gathered, &combine, [1, width], Direction::Across);
        combine_runs(given, near, gathered, &combine, [height, width], Direction::Down);
        made.tabulate(near, |at| gathered.get(at.row * height % given.rows(), at.column * width % given.columns()))
    }))
}

#[derive(Clone, Copy)]
enum Direction {
    Across,
    Down,
}

/// In each window, combines the first row or the first column into the first element.
fn combine_runs<'t>(
    spread: Spread,
    near: Term<'t>,
    gathered: Gathered<'t>,
    combine: &Name,
    [height, width]: [i64; 2],
    direction: Direction,
) {
    let (rows, columns) = ((spread.rows() / height) as u32, (spread.columns() / width) as u32);
    let windows = Spread { matrix: Matrix { rows, columns, ..spread.matrix }, ..spread };
    let (length, down, across) = match direction {
        Direction::Across => (width, 0, 1),
        Direction::Down => (height, 1, 0),
    };
    windows.for_each(near, |window| {
        let (top, left) = (window.row * height, window.column * width);
        let total = near.word(length - 1).times(&[gathered.get(top, left)], |index, total| {
            let next = gathered.get(top + (index + 1) * down, left + (index + 1) * across);
            vec![call(combine, &[total[0], next], next.ty)]
        });
        gathered.set(top, left, total[0]);
    });
    spread.wait_for_sharers(near);
}

/// The function is given a row, a column, and then the other operands. Of a matrix, it is given that one element.
fn per_element(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    function.compute_group_size()?;
    let (spread, _) = function.given_and_made(instruction)?;
    let is_matrix = Vec::from_iter(instruction.types.iter().map(|&ty| ty == instruction.types[0]));
    let mut params = vec![Type::I32; 2];
    for (scalars, &is_matrix) in instruction.args.iter().zip(&is_matrix) {
        params.extend(function.body.types(if is_matrix { &scalars[..1] } else { scalars }));
    }
    let callee = function.callback(instruction, 1, &params, spread.matrix.scalar())?;
    Ok(function.formula(&instruction.args, |args| {
        let arrays =
            Vec::from_iter(args.iter().zip(&is_matrix).map(|(own, is_matrix)| is_matrix.then(|| Array::holding(own))));
        spread.tabulate(args[0][0], |at| {
            let mut arguments = vec![at.row, at.column];
            for (scalars, array) in args.iter().zip(arrays) {
                arguments.extend(array.map_or_else(|| scalars.clone(), |array| vec![array.get(at.slot)]));
            }
            call(&callee, &arguments, spread.matrix.scalar())
        })
    }))
}
