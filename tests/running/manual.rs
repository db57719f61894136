//! The examples that `docs/rust.md` quotes.

#[test]
fn the_first_lines_of_rust_scale_a_slice() -> aclspv::Result {
    use aclspv::run::{Backend, Launch};

    let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
    let module = aclspv::Compiler::new().flags("--target vulkan1.2")?.compile("scale.cl", source)?;
    let program = Backend::default().load(&module)?; // the interpreter; or Backend::vulkan()?

    let mut x = [1.0f32, 2.0, 3.0];
    program.run(Launch::new("scale", [3]).buffer(&mut x).value(&2.0f32))?;
    assert_eq!(x, [2.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn the_lines_on_devices_keep_a_buffer() -> aclspv::Result {
    use aclspv::run::{Device, Dispatch};

    let device = Device::best()?; // the first of Device::list(), or the one that ACLSPV_DEVICE names
    let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
    let program = device.compile(&aclspv::Compiler::new(), "scale.cl", source)?;

    let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
    let double = Dispatch::new("scale", [3]).buffer(&x).value(&2.0f32);
    device.submit(&program, double.clone())?;
    let event = device.submit(&program, double)?;
    assert_eq!(x.read()?, [4.0, 8.0, 12.0]);
    println!("the second launch ran during {:?}", event.span());
    Ok(())
}
