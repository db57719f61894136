//! What crosses between the host and a loaded library. Each side runs its own copy of this file, and of `std`.
//! Invariant: a panic is caught by the side that raised it, or else ends the process with a message. The other side
//! could only abort.

use crate::{Attr, Body, Builder, Context, Diagnostic, Item, Loc, Module, PassContext, Plugin, Result};
use aclspv_common::Options;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::hash::BuildHasher;
use std::panic::{self, AssertUnwindSafe};
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};

/// The code of the diagnostic that a caught panic becomes.
pub const PANIC: &str = "plugin-panic";

pub struct Host {
    pub log: Dispatch,
    /// Reports a panic of the named plug-in, and exits.
    pub give_up: fn(&str, &str) -> !,
}

pub struct Guest {
    pub plugin: Plugin,
    /// Whether this thread is inside one of its passes.
    pub is_running: fn() -> bool,
}

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
    /// The panic on its way to the guard, with its place.
    static DESCRIPTION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Equal on two sides only if they agree on shared types. The layout stands in for the versions of other crates.
pub fn fingerprint() -> CString {
    let sizes = [
        size_of::<Attr>(),
        size_of::<Body>(),
        size_of::<Builder>(),
        size_of::<Context>(),
        size_of::<Host>(),
        size_of::<Item>(),
        size_of::<Metadata>(),
        size_of::<Module>(),
        size_of::<Options>(),
        size_of::<PassContext>(),
    ];
    let layout = rustc_hash::FxBuildHasher.hash_one((sizes, "text")) as u32;
    CString::new(format!("{}, layout {layout:08x}", env!("ACLSPV_BUILD"))).unwrap_or_default()
}

/// Runs in the library, once.
pub fn connect(host: Host, plugin: Plugin) -> Guest {
    _ = tracing::dispatcher::set_global_default(Dispatch::new(Forward(host.log)));
    panic::set_hook(Box::new(move |info| {
        if IS_GUARDED.get() && cfg!(panic = "unwind") {
            DESCRIPTION.set(Some(describe(info)));
        } else {
            (host.give_up)(plugin.name, &describe(info));
        }
    }));
    Guest { plugin, is_running: || IS_GUARDED.get() }
}

pub fn describe(info: &panic::PanicHookInfo) -> String {
    let place = info.location().map(|place| format!(", at {place}")).unwrap_or_default();
    format!("{}{place}", message(info.payload()))
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

pub(crate) fn catch_panic(run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    let was_guarded = IS_GUARDED.replace(true);
    // The failure ends the pipeline, so a half-changed module is never compiled further.
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|payload| {
        Err(Diagnostic::error(PANIC, Loc::UNKNOWN, DESCRIPTION.take().unwrap_or_else(|| message(&*payload).into())))
    })
}

/// The library's `tracing` consults its own list of subscribers, which the host's can only join in a wrapper.
struct Forward(Dispatch);

impl Subscriber for Forward {
    fn enabled(&self, metadata: &Metadata) -> bool {
        self.0.enabled(metadata)
    }

    fn new_span(&self, span: &Attributes) -> Id {
        self.0.new_span(span)
    }

    fn record(&self, span: &Id, values: &Record) {
        self.0.record(span, values);
    }

    fn record_follows_from(&self, span: &Id, follows: &Id) {
        self.0.record_follows_from(span, follows);
    }

    fn event(&self, event: &Event) {
        self.0.event(event);
    }

    fn enter(&self, span: &Id) {
        self.0.enter(span);
    }

    fn exit(&self, span: &Id) {
        self.0.exit(span);
    }

    fn clone_span(&self, span: &Id) -> Id {
        self.0.clone_span(span)
    }

    fn try_close(&self, span: Id) -> bool {
        self.0.try_close(span)
    }
}
