//! Devices as users have them: buffers that stay, launches that do not wait, and events.

use crate::support::{compiler, vulkan};
use aclspv::ErrorKind;
use aclspv::run::{Backend, Device, DeviceKind, Dispatch, Interpreter, Program, Stage, Vulkan};
use aclspv_runtime::Adapter;
use std::time::Duration;

const SOURCE: &str = r#"
kernel void add(global int *x, global const int *y, int by) { x[get_global_id(0)] += by * y[get_global_id(0)]; }
kernel void say(int n) { printf("%d\n", n); }
kernel void spin(volatile global int *x) { while (x[0] == 0) x[1]++; }
"#;

/// The interpreter, and Vulkan both as it is and staging every copy as on a discrete GPU.
pub fn backends() -> Vec<Backend> {
    let staged = |_| aclspv_runtime::Vulkan::open(Adapter::choose(None).unwrap()).unwrap().without_mapping();
    let staged = vulkan().map(staged).map(Vulkan::from_open).map(Backend::from);
    [Backend::default()].into_iter().chain(vulkan().cloned()).chain(staged).collect()
}

fn opened(backend: impl Into<Device>) -> (Device, Program) {
    let device: Device = backend.into();
    let program = device.compile(&compiler(""), "k.cl", SOURCE).unwrap();
    (device, program)
}

#[test]
fn buffers_keep_their_contents_over_many_launches() {
    for (device, program) in backends().into_iter().map(opened) {
        let (x, y) = (device.zeros::<i32>(1001).unwrap(), device.buffer(&Vec::from_iter(-500..=500)).unwrap());
        for by in 0..600 {
            device.submit(&program, Dispatch::new("add", [1001]).buffer(&x).buffer(&y).value(&by)).unwrap();
        }
        assert_eq!(x.read().unwrap(), Vec::from_iter((-500..=500).map(|y| y * 599 * 300)));
    }
}

#[test]
fn slices_are_views_of_the_same_elements() {
    for (device, program) in backends().into_iter().map(opened) {
        let all = device.buffer(&Vec::from_iter(0..200)).unwrap();
        let (tail, head) = (all.slice(64..).unwrap(), all.slice(..70).unwrap());
        device.submit(&program, Dispatch::new("add", [3]).buffer(&tail).buffer(&head).value(&-1)).unwrap();
        all.slice(1..3).unwrap().copy_from(&tail.slice(2..4).unwrap()).unwrap();
        all.slice(3..5).unwrap().fill(&-9).unwrap();
        assert_eq!(all.slice(..6).unwrap().read().unwrap(), [0, 64, 67, -9, -9, 5]);

        let odd = Dispatch::new("add", [1]).buffer(&all.slice(1..).unwrap()).buffer(&head).value(&1);
        assert!(device.submit(&program, odd).unwrap_err().to_string().contains("no multiple of 256"));
        assert_eq!(all.slice(199..201).unwrap_err().kind(), ErrorKind::Launch);
        assert_eq!(head.copy_from(&all.slice(1..71).unwrap()).unwrap_err().kind(), ErrorKind::Launch);
        assert_eq!(head.write(&[1]).unwrap_err().kind(), ErrorKind::Launch);
    }
}

#[test]
fn a_write_through_one_slice_is_read_through_those_that_overlap_it() {
    let source = "
        kernel void other(read_only image2d_t image, constant int *table, global int *x) { *x = *table; }
        kernel void k(global int *last, global int *first, global const uchar *middle, global int2 *apart) {
            first[128] = -2;
            last[1] = last[0] * 3;
            last[63] = first[129] + middle[260];
            apart[0].y = last[63];
        }";
    for device in backends().into_iter().map(Device::from) {
        for flags in ["-O2", "-O0 -g", "--target vulkan1.1 --memory-model glsl450 --disable int8,storage8"] {
            let program = device.compile(&compiler(flags), "k.cl", source).unwrap();
            for start in [0, 64] {
                let all = device.zeros::<i32>(512).unwrap();
                let slices =
                    [128..192, 0..130, 64..140, 192..194].map(|at| all.slice(start + at.start..start + at.end));
                let dispatch =
                    slices.iter().fold(Dispatch::new("k", [1]), |so_far, it| so_far.buffer(it.as_ref().unwrap()));
                device.submit(&program, dispatch).unwrap();
                let changed = all.read().unwrap().into_iter().zip(0..).filter(|&(value, _)| value != 0);
                let expected = [(-2, 128), (-6, 129), (244, 191), (244, 193)].map(|(value, at)| (value, start + at));
                assert_eq!(Vec::from_iter(changed), expected, "with {flags} on {device:?}");
            }
        }
    }
}

#[test]
fn a_copy_larger_than_the_staging_buffer_arrives_whole() {
    let data = Vec::from_iter((0..3_000_001u32).map(|index| index.wrapping_mul(0x9E37_79B1)));
    for device in backends().into_iter().map(Device::from) {
        assert!(device.buffer(&data).unwrap().read().unwrap() == data);
    }
}

#[test]
fn events_have_times_and_output() {
    for (device, program) in backends().into_iter().map(opened) {
        let events = [-1, 2, 3].map(|n: i32| device.submit(&program, Dispatch::new("say", [1]).value(&n)).unwrap());
        assert_eq!(events[1].wait().unwrap().printed(), b"2\n");
        assert_eq!(device.finish().unwrap().printed(), b"-1\n3\n");
        assert_eq!(device.finish().unwrap().printed(), b"");
        let spans = events.map(|event| event.span().unwrap());
        assert!(spans.iter().all(|span| span.start < span.end) && spans[0].end <= spans[2].start, "{spans:?}");
    }
}

#[test]
fn a_fault_that_nobody_waited_for_fails_the_next_read() {
    let (device, program) = opened(Interpreter::new());
    let x = device.zeros::<i32>(2).unwrap();
    device.submit(&program, Dispatch::new("spin", [1]).buffer(&x)).unwrap();
    let error = x.read().unwrap_err();
    assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("infinite loop"), "{error}");
    assert!(x.read().unwrap()[1] > 1000);
    device.finish().unwrap();
}

#[test]
fn an_endless_kernel_is_stopped_and_holds_up_no_other_device() {
    let (device, program) = opened(Interpreter::new().max_steps(0));
    let x = device.zeros::<i32>(2).unwrap();
    let endless = device.submit(&program, Dispatch::new("spin", [2048]).buffer(&x)).unwrap();
    let behind = x.fill(&1).unwrap();
    assert!(!endless.wait_for(Duration::from_millis(20)));

    let (other, program) = opened(Interpreter::new());
    let y = other.buffer(&[1; 4096]).unwrap();
    other.submit(&program, Dispatch::new("add", [4096]).buffer(&y).buffer(&y).value(&2)).unwrap();
    assert_eq!(y.read().unwrap(), [3; 4096]);

    endless.cancel();
    assert_eq!(endless.wait().unwrap_err().kind(), ErrorKind::Cancelled);
    behind.wait().unwrap();
}

#[test]
fn a_pointer_kept_in_a_buffer_outlives_its_launch() {
    let source = "
        kernel void keep(global ulong *kept, global int *x) { *kept = (ulong)(x + 2); }
        kernel void follow(global ulong *kept) { global int *p = (global int *)*kept; p[-1] = p[1] * -3; }";
    let stages = [Stage::Cl, Stage::Ssa, Stage::Spirv].map(|stage| Interpreter::new().stage(stage).into());
    for device in stages.into_iter().chain(vulkan().cloned()).map(|backend: Backend| Device::from(backend)) {
        let program = device.compile(&compiler("--addressing physical"), "k.cl", source).unwrap();
        let (kept, x) = (device.zeros::<u64>(1).unwrap(), device.buffer(&[1, 2, 3, 4]).unwrap());
        device.submit(&program, Dispatch::new("keep", [1]).buffer(&kept).buffer(&x)).unwrap();
        device.submit(&program, Dispatch::new("follow", [1]).buffer(&kept)).unwrap();
        assert_eq!(x.read().unwrap(), [1, -12, 3, 4], "on {device:?}");
    }
}

#[test]
fn what_belongs_to_another_device_is_refused() {
    let Some(backend) = vulkan() else { return };
    let ((gpu, for_gpu), (cpu, for_cpu)) = (opened(backend.clone()), opened(Interpreter::new()));
    let (on_gpu, on_cpu) = (gpu.zeros::<i32>(1).unwrap(), cpu.zeros::<i32>(1).unwrap());
    let add = |buffer| Dispatch::new("add", [1]).buffer(buffer).buffer(buffer).value(&1);
    let attempts = [
        gpu.submit(&for_gpu, add(&on_cpu)),
        gpu.submit(&for_cpu, add(&on_gpu)),
        cpu.submit(&for_gpu, add(&on_cpu)),
        cpu.submit(&for_cpu, add(&on_gpu)),
        on_cpu.copy_from(&on_gpu),
        on_gpu.copy_from(&on_cpu),
    ];
    for attempt in attempts {
        let error = attempt.unwrap_err();
        assert!(error.kind() == ErrorKind::Launch && error.to_string().contains("another device"), "{error}");
    }
}

#[test]
fn the_list_ends_with_the_interpreter_and_names_what_opens() {
    let list = Device::list();
    assert_eq!(list.last().unwrap().kind, DeviceKind::Interpreter);
    for (index, listed) in list.iter().enumerate() {
        assert_eq!(Device::open(&index.to_string()).unwrap().info().name, listed.name);
        assert_eq!(Device::open(&listed.name).unwrap().info().kind, listed.kind);
    }
    assert_eq!(Device::open("no such thing").unwrap_err().kind(), ErrorKind::NoDevice);
    assert!(Device::open("interp").unwrap().zeros::<u64>(usize::MAX).is_err());
}

#[test]
fn a_pushed_offset_reaches_every_function_of_every_kernel() {
    let source = "
        __attribute__((noinline)) uint place(void) { return 1000 * get_global_id(1) + get_global_id(0); }
        kernel void small(global uint *x, uint by) { x[get_global_id(0) - get_global_offset(0)] = by * place(); }
        kernel void large(global uint *x, uint16 a, uint16 b) { x[get_local_id(0)] = (a.s0 + b.sf) * place(); }";
    for device in backends().into_iter().map(Device::from) {
        let module = compiler("--push-offset").compile("k.cl", source).unwrap();
        let program = device.load(&aclspv::Module::from_bytes(&module.to_bytes()).unwrap()).unwrap();
        assert!(program.reflection().kernels.iter().all(|kernel| kernel.global_offset_spec_ids.is_none()));
        let x = device.zeros::<u32>(2).unwrap();
        for [column, row] in [[0, 0], [7, 0], [3, 900], [0, 0]] {
            let dispatch = |kernel| Dispatch::new(kernel, [2, 1]).offset([column, row]).buffer(&x);
            for dispatch in [dispatch("small").value(&2), dispatch("large").value(&[1; 16]).value(&[1; 16])] {
                x.fill(&0).and(device.submit(&program, dispatch)).unwrap();
                assert_eq!(x.read().unwrap(), [0, 1].map(|index| 2 * (1000 * row + column + index)));
            }
        }
    }
}
