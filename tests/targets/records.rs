//! A module's embedded record is held against the module.

use crate::support::compiler;
use aclspv::Module;
use serde_json::{Value, json};

const MARK: &str = "aclspv.reflection:";
const SOURCE: &str = r#"#include <aclspv.h>
    typedef struct { int n; float3 at; } Body;
    kernel void k(global long *out, global const float *in, constant int *table, local short *cells, Body body, char c,
                  image2d_t image, write_only image1d_t row) {
        aclspv_specid(20) const long scale = 3;
        local int fixed[16];
        fixed[get_local_id(0)] = cells[get_local_id(0)] = table[get_global_id(0)] + get_work_dim();
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = (in ? *in : get_num_groups(0)) * scale + cells[c] + fixed[body.n] + get_image_channel_order(image);
        write_imagef(row, 0, read_imagef(image, (int2)c));
        printf("%d", c);
    }
    __attribute__((reqd_work_group_size(2, 1, 1))) kernel void fixed(int unused) {}"#;

/// The module with another record in the place of its own.
fn with_record(module: &Module, record: &str) -> aclspv::Result<Module> {
    let (header, mut rest) = module.words().split_at(5);
    let mut words = header.to_vec();
    while let Some(instruction) = rest.first().and_then(|&first| rest.split_off(..first as usize >> 16)) {
        let [first, id, text @ ..] = instruction else {
            words.extend(instruction);
            continue;
        };
        if !bytemuck::cast_slice(text).starts_with(MARK.as_bytes()) {
            words.extend(instruction);
            continue;
        }
        let text = format!("{MARK}{record}\0\0\0\0");
        let text = text.as_bytes().as_chunks().0;
        words.extend([(text.len() as u32 + 2) << 16 | first & 0xffff, *id]);
        words.extend(text.iter().copied().map(u32::from_le_bytes));
    }
    Module::from_bytes(bytemuck::cast_slice(&words))
}

#[test]
fn each_field_that_a_host_relies_on_is_checked() {
    let damage = [
        ("/format_version", json!(2)),
        ("/features", json!([])),
        ("/spec_constants", json!([])),
        ("/spec_constants/0/id", json!(0)),
        ("/spec_constants/0/size", json!(4)),
        ("/structs", json!([])),
        ("/structs/0/size", json!(16)),
        ("/structs/0/members/1/offset", json!(4_294_967_295u32)),
        ("/structs/0/members/1/data_type", json!({"kind": "struct", "index": 0})),
        ("/kernels", json!([])),
        ("/kernels/0/name", json!("other")),
        ("/kernels/0/name", json!("fixed")),
        ("/kernels/0/stage", json!("vertex")),
        ("/kernels/0/workgroup_size_spec_ids", json!([0, 0, 2])),
        ("/kernels/0/workgroup_size_spec_ids", json!([1, 0, 2])),
        ("/kernels/0/workgroup_size_spec_ids", json!(null)),
        ("/kernels/0/global_offset_spec_ids", json!(null)),
        ("/kernels/0/global_offset_spec_ids", json!([5, 4, 3])),
        ("/kernels/0/group_count_spec_ids", json!([0, 1, 2])),
        ("/kernels/0/work_dim_spec_id", json!(99)),
        ("/kernels/0/push_constant_size", json!(4_000_000_000u32)),
        ("/kernels/0/workgroup_memory_size", json!(8)),
        ("/kernels/0/printf", json!(null)),
        ("/kernels/0/printf/binding", json!(0)),
        ("/kernels/0/args", json!([])),
        ("/kernels/0/args/0/binding", json!(1)),
        ("/kernels/0/args/0/set", json!(1)),
        ("/kernels/0/args/0/kind", json!("sampler")),
        ("/kernels/0/args/0/read_only", json!(true)),
        ("/kernels/0/args/0/type_size", json!(4)),
        ("/kernels/0/args/1/null_spec_id", json!(null)),
        ("/kernels/0/args/2/kind", json!("storage_buffer")),
        ("/kernels/0/args/2/max_size", json!(1 << 30)),
        ("/kernels/0/args/3/spec_id", json!(0)),
        ("/kernels/0/args/3/spec_id", json!(null)),
        ("/kernels/0/args/3/element_size", json!(64)),
        ("/kernels/0/args/4/size", json!(4)),
        ("/kernels/0/args/5/offset", json!(0)),
        ("/kernels/0/args/5/offset", json!(33)),
        ("/kernels/0/args/5/offset", json!(4_000_000_000u32)),
        ("/kernels/0/args/6/shape", json!("3d")),
        ("/kernels/0/args/6/kind", json!("storage_image")),
        ("/kernels/0/args/6/image_format_spec_ids", json!(null)),
        ("/kernels/0/args/7/read_only", json!(true)),
        ("/kernels/1/workgroup_size", json!([0, 1, 1])),
        ("/kernels/1/args/0/offset", json!(1 << 30)),
    ];
    for flags in ["", "--target opengl4.5 -O0"] {
        let module = compiler(flags).compile("k.cl", SOURCE).unwrap();
        let intact: Value = serde_json::to_value(module.reflection()).unwrap();
        assert_eq!(with_record(&module, &intact.to_string()).unwrap().reflection(), module.reflection());
        for (field, value) in &damage {
            let mut record = intact.clone();
            *record.pointer_mut(field).unwrap() = value.clone();
            let refusal = with_record(&module, &record.to_string()).err().map(|error| error.to_string());
            assert!(refusal.is_some_and(|why| why.contains("record is damaged")), "{field} = {value} with '{flags}'");
        }
        assert!(with_record(&module, "{\"kernels\": [").unwrap_err().to_string().contains("record is damaged"));
    }
}

#[test]
fn parameters_are_recorded_as_opencl_reports_them() {
    let source = "typedef float real; typedef struct { int n; } Body; struct Node { int n; }; enum Mode { A, B };
        typedef global const real *Reals; typedef image3d_t Volume;
        kernel void k(global const volatile unsigned int *restrict a, constant real *b, local Body *c,
                      global struct Node *d, const Body e, enum Mode f, Reals g, global real h[][4], global size_t *i,
                      write_only image2d_t j, Volume l, sampler_t m, global void *n, unsigned char o) { d->n = *a; }";
    let expected = json!([
        {"type": "uint*", "address_space": "global", "const": true, "restrict": true, "volatile": true},
        {"type": "real*", "address_space": "constant", "const": true},
        {"type": "Body*", "address_space": "local"},
        {"type": "struct Node*", "address_space": "global"},
        {"type": "Body", "address_space": "private"},
        {"type": "enum Mode", "address_space": "private"},
        {"type": "Reals", "address_space": "global", "const": true},
        {"type": "real[4]*", "address_space": "global"},
        {"type": "size_t*", "address_space": "global"},
        {"type": "image2d_t", "address_space": "global", "access": "write_only"},
        {"type": "Volume", "address_space": "global", "access": "read_only"},
        {"type": "sampler_t", "address_space": "private"},
        {"type": "void*", "address_space": "global"},
        {"type": "uchar", "address_space": "private"},
    ]);
    for flags in ["-O0", "-O2"] {
        let module = compiler(flags).compile("k.cl", source).unwrap();
        let arguments = &module.reflection().kernels[0].args;
        assert_eq!(json!(Vec::from_iter(arguments.iter().map(|argument| &argument.declared))), expected);
        let types = Vec::from_iter(arguments[..9].iter().map(|argument| &*argument.type_name)).join(", ");
        assert_eq!(types, "uint, float, struct Body, struct Node, struct Body, uint, float, float[4], uint");
    }
}

#[test]
fn structs_without_a_name_are_told_apart() {
    let source = "struct S { struct { int i; } a; struct { float f; } b[2][3]; }; kernel void k(global struct S *s) {}";
    let record = crate::record("", source);
    let members = record["structs"][2]["members"].as_array().unwrap();
    let facts = Vec::from_iter(members.iter().map(|member| json!([member["data_type"]["index"], member["count"]])));
    assert_eq!(json!(facts), json!([[0, null], [1, 6]]));
    assert_eq!(record["structs"][1]["members"][0]["data_type"]["class"], "float");
}
