//! The device layer under the library: queues that wait for events, and copies of blocks.

use crate::devices::backends;
use aclspv::run::Backend;
use aclspv_device::{
    ChannelOrder, ChannelType, Command, Event, ImageFormat, ImageLayout, ImageShape, Place, Queue, Report, Status,
    Strided, Transfer, View, code, failure,
};
use std::sync::mpsc;
use std::time::Duration;

fn queue(backend: &Backend) -> Queue {
    Queue::new(backend.device(), Default::default())
}

#[test]
fn a_command_waits_for_its_events_and_fails_with_them() {
    for backend in backends() {
        let (first, second) = (queue(&backend), queue(&backend));
        let (memory, gate) = (backend.device().allocate(4).unwrap(), Event::default());
        let fill = |byte| Command::fill(memory.clone(), &[byte]).unwrap();
        first.run(fill(1), Vec::new());
        let gated = first.submit(fill(2), vec![gate.clone()]);
        let dependent = second.submit(fill(3), vec![gated.clone()]);
        assert!(dependent.wait_for(Duration::from_millis(10)).is_none() && gated.status() == Status::Queued);

        gate.complete(failure("test", "the gate fails").into());
        assert_eq!(dependent.wait().error().unwrap().code, code::DEPENDENCY_FAILED);
        let seen = View::on_host(4).unwrap();
        assert!(!first.run(Transfer::between(memory, seen.clone()).unwrap().into(), Vec::new()).has_failed());
        assert_eq!(seen.to_vec().unwrap(), [1; 4]);
    }
}

#[test]
fn callbacks_come_in_order_and_commands_outlive_their_queue() {
    let (gate, (sender, calls)) = (Event::default(), mpsc::channel());
    let event = queue(&Backend::default()).submit(Command::MARKER, vec![gate.clone()]);
    for status in [Status::Complete, Status::Submitted, Status::Running] {
        let sender = sender.clone();
        event.on(status, move |event| sender.send((status, event.status() >= status)).unwrap());
    }
    gate.complete(Report::default());
    let expected = [Status::Submitted, Status::Running, Status::Complete].map(|status| (status, true));
    assert_eq!(Vec::from_iter(calls.iter().take(3)), expected);
}

/// Copies and fills seeded blocks among the host, a buffer and two images, with no wait between them.
/// Gives all that they hold at the end.
fn shuffle(backend: &Backend, seed: u64) -> Vec<Vec<u8>> {
    const SIZE: u64 = 8 * 6 * 5 * 2;
    let (device, queue, mut random) = (backend.device(), queue(backend), fastrand::Rng::with_seed(seed));
    let format = ImageFormat { order: ChannelOrder::Rg, channel: ChannelType::Uint8 };
    let image = |shape| device.create_image(ImageLayout::new(format, shape, [8, 6, 5])).unwrap();
    let images = [image(ImageShape::D3), image(ImageShape::D2Array)];
    let buffers = [View::on_host(SIZE).unwrap(), device.allocate(SIZE).unwrap(), device.allocate(SIZE).unwrap()];
    let place = |which: usize, [x, y, z]: [u32; 3]| match buffers.get(which) {
        Some(view) => Place::Linear(Strided::tight(view.clone(), [16, 6, 5]).moved([2 * x, y, z].map(u64::from))),
        None => images[which - buffers.len()].place([x, y, z]),
    };
    let copy = |from, to, extent| _ = queue.submit(Transfer::new(from, to, extent).unwrap().into(), Vec::new());
    let whole = |view: &View| Place::tight(view.clone(), [16, 6, 5]);

    for which in 0..5 {
        let noise = View::holding(&Vec::from_iter((0..SIZE).map(|_| random.u8(..)))).unwrap();
        copy(whole(&noise), place(which, [0; 3]), [16, 6, 5]);
    }
    for _ in 0..60 {
        let (from, step) = (random.usize(..5), random.usize(1..5));
        let size = [8, 6, 5].map(|most| random.u32(1..=most));
        let mut origin = || [0, 1, 2].map(|axis| random.u32(0..=[8, 6, 5][axis] - size[axis]));
        copy(place(from, origin()), place((from + step) % 5, origin()), [2 * size[0], size[1], size[2]].map(u64::from));
        let pattern = Vec::from_iter((0..1 << random.u32(..4)).map(|_| random.u8(..)));
        let filled = buffers[1].slice(random.u64(..400), pattern.len() as u64 * random.u64(..9)).unwrap();
        queue.submit(Command::fill(filled, &pattern).unwrap(), Vec::new());
    }
    let results = [(); 5].map(|()| View::on_host(SIZE).unwrap());
    (0..5).for_each(|which| copy(place(which, [0; 3]), whole(&results[which]), [16, 6, 5]));
    queue.finish();
    results.iter().map(|view| view.to_vec().unwrap()).collect()
}

#[test]
fn every_device_copies_blocks_as_the_host_does() {
    for backend in &backends()[1..] {
        for seed in 0..20 {
            assert_eq!(shuffle(backend, seed), shuffle(&Backend::default(), seed), "seed {seed} on {backend:?}");
        }
    }
}

#[test]
fn a_command_starts_though_the_caller_breaks_its_habit_of_waiting() {
    for backend in backends() {
        let (queue, (sender, ended)) = (queue(&backend), mpsc::channel());
        for round in 1..40 {
            let event = queue.submit(Command::MARKER, Vec::new());
            if round % 8 == 0 {
                let sender = sender.clone();
                event.on(Status::Complete, move |_| sender.send(round).unwrap());
                assert_eq!(ended.recv(), Ok(round));
            } else {
                assert!(event.wait().error().is_none());
            }
        }
    }
}

#[test]
fn a_queue_that_is_done_lets_go_of_its_device_when_it_is_dropped() {
    let Ok(backend) = Backend::vulkan() else { return crate::support::skip("there is no Vulkan device") };
    let device = backend.device();
    let holders = std::sync::Arc::strong_count(&device);
    for _ in 0..20 {
        let queue = queue(&backend);
        assert!(queue.submit(Command::MARKER, Vec::new()).wait_for(Duration::from_secs(60)).is_some());
        drop(queue);
        assert_eq!(std::sync::Arc::strong_count(&device), holders);
    }
}
