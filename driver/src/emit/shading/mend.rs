//! Changes to naga's form of a module, for what SPIR-V cannot tell it or it does not read.
//! naga wants each expression after those that it uses, so these replace expressions in place, or append them.

use naga::{
    Arena, AtomicFunction, BinaryOperator, Block, Expression, Function, Handle, ImageQuery, LocalVariable, Module,
    Span, Statement, TypeInner,
};

/// naga writes a value that is used once where it is used. Past this depth it gets a name, as compilers limit the depth.
const MAX_EXPRESSION_DEPTH: u32 = 10;
/// The variable for the word that an exchange found. No variable of C has this name.
const FOUND: &str = "found.word";

pub fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    module.functions.iter_mut().map(|(_, function)| function)
}

/// Visits inner statements first, so `visit` does not meet those that it makes.
pub fn for_each_statement(block: &mut Block, visit: &mut impl FnMut(&mut Statement)) {
    for statement in block.iter_mut() {
        let inner = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|block| for_each_statement(block, visit));
        visit(statement);
    }
}

pub fn name_deep_expressions(module: &mut Module) {
    for function in functions(module) {
        let mut depths: Vec<u32> = Vec::with_capacity(function.expressions.len());
        for (handle, expression) in function.expressions.iter() {
            let deepest =
                |operands: &[Handle<Expression>]| operands.iter().map(|operand| depths[operand.index()]).max();
            let inner = match *expression {
                Expression::Binary { left, right, .. } => deepest(&[left, right]),
                Expression::Select { condition, accept, reject } => deepest(&[condition, accept, reject]),
                Expression::Math { arg, arg1, arg2, .. } => deepest(&[arg, arg1.unwrap_or(arg), arg2.unwrap_or(arg)]),
                Expression::Unary { expr, .. } | Expression::As { expr, .. } | Expression::Bitcast { expr, .. } => {
                    deepest(&[expr])
                }
                Expression::Compose { ref components, .. } => deepest(components),
                _ => None,
            };
            let depth = match *expression {
                Expression::AccessIndex { base, .. } => depths[base.index()],
                _ => inner.map_or(0, |depth| depth + 1),
            };
            if depth > MAX_EXPRESSION_DEPTH {
                function.named_expressions.entry(handle).or_insert_with(|| "partial".into());
            }
            depths.push(if function.named_expressions.contains_key(&handle) { 0 } else { depth });
        }
    }
}

/// The size of an image array has its layers as a third lane in SPIR-V, and as a query of their own in naga.
pub fn query_layers(module: &mut Module) {
    for (_, function) in module.functions.iter_mut() {
        let expressions = &mut function.expressions;
        let is_array = |image: &Expression| {
            let Expression::GlobalVariable(global) = *image else { return false };
            matches!(module.types[module.global_variables[global].ty].inner, TypeInner::Image { arrayed: true, .. })
        };
        for handle in handles(expressions) {
            if let Expression::AccessIndex { base, index: 2 } = expressions[handle]
                && let Expression::ImageQuery { image, query: ImageQuery::Size { .. } } = expressions[base]
                && is_array(&expressions[image])
            {
                expressions[handle] = Expression::ImageQuery { image, query: ImageQuery::NumLayers };
            }
        }
    }
}

pub fn handles<T>(arena: &Arena<T>) -> Vec<Handle<T>> {
    arena.iter().map(|(handle, _)| handle).collect()
}

/// The compare-and-exchange of WGSL and MSL may fail for no reason. It is tried until it succeeds or finds another value.
pub fn retry_weak_exchanges(module: &mut Module) {
    for (_, Function { body, expressions, local_variables, .. }) in module.functions.iter_mut() {
        for_each_statement(body, &mut |statement| {
            let Statement::Atomic { fun: AtomicFunction::Exchange { compare: Some(expected) }, result, .. } = statement
            else {
                return;
            };
            let Some(old_result) = *result else { return };
            let Expression::AtomicResult { ty, .. } = expressions[old_result] else { return };
            let TypeInner::Struct { ref members, .. } = module.types[ty].inner else { return };
            let variable = LocalVariable { name: Some(FOUND.into()), ty: members[0].ty, init: None };
            let (expected, variable) = (*expected, local_variables.append(variable, Span::UNDEFINED));

            // The old result becomes the variable, so what read its `old_value` now loads that.
            let attempt = std::mem::replace(&mut expressions[old_result], Expression::LocalVariable(variable));
            let attempt = *result.insert(expressions.append(attempt, Span::UNDEFINED));
            let start = expressions.len();
            let mut add = |expression| expressions.append(expression, Span::UNDEFINED);
            let [found, is_exchanged] = [0, 1].map(|index| add(Expression::AccessIndex { base: attempt, index }));
            let differs = add(Expression::Binary { op: BinaryOperator::NotEqual, left: found, right: expected });
            let is_done = add(Expression::Binary { op: BinaryOperator::LogicalOr, left: is_exchanged, right: differs });
            let body = vec![
                statement.clone(),
                Statement::Emit(expressions.range_from(start)),
                Statement::Store { pointer: old_result, value: found },
                Statement::If { condition: is_done, accept: vec![Statement::Break].into(), reject: Block::new() },
            ];
            *statement = Statement::Loop { body: body.into(), continuing: Block::new(), break_if: None };
        });
        for handle in handles(expressions) {
            if let Expression::AccessIndex { base, index: 0 } = expressions[handle]
                && let Expression::LocalVariable(variable) = expressions[base]
                && local_variables[variable].name.as_deref() == Some(FOUND)
            {
                expressions[handle] = Expression::Load { pointer: base };
            }
        }
    }
}
