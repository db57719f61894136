//! A kernel is lifted and decoded once for each set of specialisation constants. A launch only binds it and runs it.

use crate::bind::{Binder, Connect};
use crate::code::{Program, Variable};
use crate::machine::Job;
use crate::machine::batch::Batches;
use crate::schedule::{self, Pace};
use crate::scrutiny::Extras;
use crate::{Outcome, Settings, decode, entry_point, lift, memory, partial, variation};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Kernel, Reflection};
use aclspv_common::{Sources, with_deep_stack};
use aclspv_device::{Dispatch, Executable, Variants, printf};
use aclspv_dialects::spirv::enums::ExecutionMode;
use aclspv_dialects::{func, gpu, keys, mem, spirv};
use aclspv_ir::{Context, Module, Space, Type};
use std::collections::BTreeMap;

/// A module that the interpreter runs again and again.
pub struct Interpreted {
    cx: Context,
    module: Module,
    /// The module's own record, if its arguments are bound.
    bound: Option<Reflection>,
    reflection: Reflection,
    check: bool,
    extras: Extras,
    max_steps: u64,
    subgroup_size: u32,
    variants: Variants<Prepared>,
}

/// A module, and the record of the kernel to run if the module takes its arguments by it.
#[derive(Clone, Copy)]
pub struct Entry<'m> {
    cx: &'m Context,
    module: &'m Module,
    record: Option<&'m Kernel>,
    connect: Option<Connect<'m>>,
}

pub struct Prepared {
    /// What the code was decoded from, where that is not the module itself.
    lifted: Option<Module>,
    program: Program,
    /// The variable of each argument, for reports.
    arguments: Vec<u32>,
    /// It turns integers into pointers, which may point into any of the interpreter's memory.
    follows_addresses: bool,
    pace: Pace,
}

impl Interpreted {
    /// `reflection` says what the module's kernels take. The other two are as in [`Settings`].
    pub fn new(cx: Context, module: Module, reflection: Reflection, check: bool, max_steps: u64) -> Interpreted {
        Interpreted {
            bound: own_record(&module),
            cx,
            module,
            reflection,
            check,
            extras: Extras::default(),
            max_steps,
            subgroup_size: Settings::default().subgroup_size,
            variants: Variants::default(),
        }
    }

    /// Sets the size of sub-groups, for the kernels that require none.
    pub fn with_subgroup_size(self, subgroup_size: u32) -> Interpreted {
        Interpreted { subgroup_size, ..self }
    }

    /// Has its checks look for these too.
    pub fn with_extras(self, extras: Extras) -> Interpreted {
        Interpreted { extras, ..self }
    }

    pub fn sources(&self) -> &Sources {
        &self.cx.sources
    }

    /// The module as IR text.
    pub fn text(&self) -> String {
        with_deep_stack(|| aclspv_ir::text::print(&self.cx, &self.module))
    }

    pub fn settings(&self) -> Settings<'static> {
        Settings {
            check: self.check,
            extras: self.extras,
            max_steps: self.max_steps,
            subgroup_size: self.subgroup_size,
            ..Settings::default()
        }
    }

    /// The execution modes of an entry point, if the module is SPIR-V.
    pub(crate) fn modes(&self, name: &str) -> Vec<ExecutionMode> {
        let entry = spirv::entry_points(&self.module).find(|entry| *entry.name == *name);
        entry.into_iter().flat_map(|entry| entry.modes).map(|mode| mode.0).collect()
    }

    pub fn preflight(&self) -> Result<()> {
        with_deep_stack(|| crate::preflight(&self.cx, &self.module))
    }

    /// Runs a dispatch on this thread and its helpers.
    pub fn run(&self, dispatch: &Dispatch, settings: &Settings) -> Outcome {
        partial::run_in_parts(dispatch, Some(&self.reflection), settings, |part, settings| {
            self.run_uniform(part, settings, None)
        })
    }

    /// Runs groups of one size. A draw connects the inputs and outputs of its stages.
    pub(crate) fn run_uniform(&self, dispatch: &Dispatch, settings: &Settings, connect: Option<Connect>) -> Outcome {
        let run = |entry: Entry| {
            let entry = Entry { connect, ..entry };
            // Only the code for its own settings is kept.
            if settings.detail() != self.settings().detail() || settings.subgroup_size != self.subgroup_size {
                return entry.run_once(dispatch, settings);
            }
            let (constants, key) = (entry.constants(dispatch), entry.constants(dispatch));
            let prepared =
                self.variants.get_or_prepare(dispatch, key, |_| entry.prepare(dispatch, &constants, settings))?;
            prepared.run(entry, dispatch, &constants, settings)
        };
        Entry::new(&self.cx, &self.module, self.bound.as_ref(), dispatch).and_then(run).unwrap_or_else(Outcome::from)
    }
}

impl Executable for Interpreted {
    fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    fn check(&self, dispatch: &Dispatch) -> Result<()> {
        let kernel = dispatch.check(&self.reflection)?;
        let subgroup_size = kernel.subgroup_size.unwrap_or(self.subgroup_size);
        Batches::new(dispatch, subgroup_size, 1)?;
        dispatch.grid.check_subgroups(kernel, subgroup_size)
    }
}

pub fn own_record(module: &Module) -> Option<Reflection> {
    gpu::record(module).cloned()
}

impl<'m> Entry<'m> {
    /// Fails unless the dispatch fits its kernel. A plain function has no record to fit.
    pub fn new(
        cx: &'m Context,
        module: &'m Module,
        record: Option<&'m Reflection>,
        dispatch: &Dispatch,
    ) -> Result<Self> {
        let function = module.items.get(dispatch.kernel.as_str());
        let is_plain = function.is_some_and(|item| item.def.kind == func::FUNC && !func::is_kernel(item));
        let record = match record.filter(|_| !is_plain) {
            Some(record) => Some(dispatch.check(record)?),
            None => dispatch.grid.check(&Kernel::default()).map(|()| None)?,
        };
        Ok(Entry { cx, module, record, connect: None })
    }

    fn required_subgroup_size(&self, dispatch: &Dispatch) -> Option<u32> {
        let of_function = || self.module.items.get(dispatch.kernel.as_str())?.attrs.int(keys::SUBGROUP_SIZE);
        self.record.and_then(|kernel| kernel.subgroup_size).or_else(|| of_function().map(|size| size as u32))
    }

    fn subgroup_size(&self, dispatch: &Dispatch, settings: &Settings) -> u32 {
        self.required_subgroup_size(dispatch).unwrap_or(settings.subgroup_size)
    }

    fn constants(&self, dispatch: &Dispatch) -> BTreeMap<u32, u64> {
        dispatch.spec_values(self.record.unwrap_or(&Kernel::default()))
    }

    pub fn run_once(self, dispatch: &Dispatch, settings: &Settings) -> Result<Outcome> {
        let constants = self.constants(dispatch);
        self.prepare(dispatch, &constants, settings)?.run(self, dispatch, &constants, settings)
    }

    fn prepare(self, dispatch: &Dispatch, constants: &BTreeMap<u32, u64>, settings: &Settings) -> Result<Prepared> {
        let (detail, subgroup_size) = (settings.detail(), self.subgroup_size(dispatch, settings));
        // Lifting divides by the size, so a wrong one is refused first.
        Batches::new(dispatch, subgroup_size, 1)?;
        with_deep_stack(|| {
            let (name, spec) = (dispatch.kernel.as_str(), &|id| constants.get(&id).copied());
            let lifted = spirv::is_stage_of(self.module)
                .then(|| lift::lift(self.cx, self.module, Some(dispatch), spec, subgroup_size));
            let lifted = lifted.transpose()?;
            let (cx, module) = lifted.as_ref().map_or((self.cx, self.module), |(cx, module)| (cx, module));
            let request = decode::Request { cx, module, record: self.record, spec, detail };
            let mut program = decode::decode(request, [entry_point(module, name)?])?;
            if detail.is_watched && lifted.is_none() {
                program.count_iterations();
            }
            let named = |name: &str| Variable { name: Some(name.into()), ..Variable::default() };
            let arguments = match self.record {
                Some(kernel) => kernel.args.iter().map(|argument| program.variable(named(&argument.name))).collect(),
                None => program.functions[0].params.clone(),
            };
            let follows_addresses = has_wide_pointers(module) && program.makes_pointers();
            let lifted = lifted.map(|(_, module)| module);
            Ok(Prepared { lifted, program, arguments, follows_addresses, pace: Pace::default() })
        })
    }
}

pub fn has_wide_pointers(module: &Module) -> bool {
    mem::size_of(module, Type::pointer(Space::Generic)) == 8
}

impl Prepared {
    fn run(
        &self,
        entry: Entry,
        dispatch: &Dispatch,
        constants: &BTreeMap<u32, u64>,
        settings: &Settings,
    ) -> Result<Outcome> {
        let _span = tracing::info_span!("interpret", kernel = dispatch.kernel).entered();
        let (module, program) = (self.lifted.as_ref().unwrap_or(entry.module), &self.program);
        let elsewhere = if self.follows_addresses { memory::all() } else { Vec::new() };
        let binder = Binder {
            module,
            entry: entry_point(module, &dispatch.kernel)?,
            record: entry.record,
            program,
            spec: &|id| constants.get(&id).copied(),
            connect: entry.connect,
            plan: Default::default(),
        };
        let plan = binder.bind(dispatch, &self.arguments, &elsewhere)?;
        let most_groups = schedule::groups_at_once(program, &plan, dispatch.grid, settings);
        let batches = Batches::new(dispatch, entry.subgroup_size(dispatch, settings), most_groups)?;
        let batches =
            batches.widened(most_groups.min(schedule::groups_worth_joining(program, &plan, batches, settings)));
        let batches = if entry.record.is_some() { batches.with_ids_of_the_part() } else { batches };
        let job = Job { module, program, plan: &plan, batches, settings, cx: entry.cx, dispatch };
        // Lifted code is made for one size of sub-groups.
        let fixes_subgroups = self.lifted.is_some() || entry.required_subgroup_size(dispatch).is_some();
        let mut outcome = variation::run(job, &self.pace, fixes_subgroups)?;
        if let Some(buffer) = &plan.printf {
            let mut calls = vec![0; buffer.len()];
            buffer.copy_to(0, &mut calls);
            printf::render_buffer(&calls, &mut outcome.printed);
        }
        Ok(outcome)
    }
}
