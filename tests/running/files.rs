//! The files that `aclspv run` reads and writes, with real NumPy and Pillow at the other end.

use crate::support::{Scratch, skip};

const TYPES: &str = "typedef struct { uchar tag; float x; } Point;
    typedef struct { float re, im; } Complex;
    typedef struct {
        struct { short a; } one; struct { char b; long c; } two;
        Point points[2]; float3 at; int grid[2][2]; half h; bool on; char name[4]; union { int i; float f; } u;
    } Body;";

/// A folder in which Python has run `script`. Debian's packages are not on the path of every `python3`.
fn written_by(script: &str) -> Option<Scratch> {
    let folder = Scratch::new();
    python(&folder, script).map(|_| folder)
}

fn python(folder: &Scratch, script: &str) -> Option<String> {
    const IMPORTS: &str = "import numpy as np; from PIL import Image";
    let works = |python: &&str| {
        std::process::Command::new(python).args(["-c", IMPORTS]).output().is_ok_and(|output| output.status.success())
    };
    let Some(python) = ["/usr/bin/python3", "python3"].into_iter().find(works) else {
        skip("no Python has NumPy and Pillow");
        return None;
    };
    let lines = Vec::from_iter([IMPORTS].into_iter().chain(script.lines().map(str::trim)));
    std::fs::write(folder.path("script.py"), lines.join("\n")).unwrap();
    Some(folder.run(python, "script.py").success())
}

/// Runs `kernel void k(parameters) { body }`.
fn run(folder: &Scratch, parameters: &str, body: &str, options: &str) -> crate::support::Finished {
    std::fs::write(folder.path("k.cl"), format!("{TYPES}\nkernel void k({parameters}) {{ {body} }}")).unwrap();
    folder.aclspv(&format!("run k.cl --stage cl --global 1 {options}"))
}

#[track_caller]
fn assert_reads(folder: &Scratch, ty: &str, file: &str, values: &str) {
    let printed = run(folder, &format!("global {ty} *a"), "", &format!("--arg @{file}")).success();
    assert_eq!(printed.split_once(" = ").unwrap().1.trim_end(), values, "{file} as {ty}");
}

#[test]
fn arrays_keep_their_values_in_any_type_and_order() {
    let script = "np.save('complex', np.array([1+2j, -3-4.5j]))
        np.save('big-complex', np.array([1+2j], '>c8'))
        np.save('fortran', np.asfortranarray(np.arange(-6, 6).reshape(2, 3, 2)))
        np.save('transposed', np.array([[1j, 2j], [3, 4]]).T)
        np.save('bool', np.array([True, False]))
        np.save('half', np.array([-0.5, np.inf], '>f2'))
        np.save('scalar', np.uint64(2**64 - 1))
        np.save('vectors', np.array([(1, 2, 3, 9)], [(('x', 's0'), 'f4'), ('y', 'f8'), ('z', 'i2'), ('padding0', 'f4')]))
        np.lib.format.write_array(open('third.npy', 'wb'), np.array([(7, -8)], [('\u{3b1}', 'i1'), ('b', '>i8')]), (3, 0))";
    let Some(folder) = written_by(script) else { return };
    assert_reads(&folder, "float2", "complex.npy", "(1.0, 2.0) (-3.0, -4.5)");
    assert_reads(&folder, "double", "big-complex.npy", "1.0 2.0");
    assert_reads(&folder, "char", "fortran.npy", "-6 -5 -4 -3 -2 -1 0 1 2 3 4 5");
    assert_reads(&folder, "float2", "transposed.npy", "(0.0, 1.0) (3.0, 0.0) (0.0, 2.0) (4.0, 0.0)");
    assert_reads(&folder, "atomic_int", "bool.npy", "1 0");
    assert_reads(&folder, "float", "half.npy", "-0.5 inf");
    assert_reads(&folder, "ulong", "scalar.npy", "18446744073709551615");
    assert_reads(&folder, "float3", "vectors.npy", "(1.0, 2.0, 3.0)");
    assert_reads(&folder, "short", "third.npy", "7 -8");
    let rows = run(&folder, "global float *out, global float (*m)[4]", "*out = m[2][1];", "--arg 0 --arg @fortran.npy");
    assert!(rows.success().starts_with("out: float[1] = 3.0\n"));
}

#[test]
fn records_are_converted_field_by_field() {
    let script = "np.save('packed', np.array([(1, 1.5), (200, -2.5)], [('tag', 'u1'), ('x', 'f4')]))
        np.save('aligned', np.array([(1, 1.5), (200, -2.5)], np.dtype([('tag', 'u1'), ('x', 'f4')], align=True)))
        np.save('swapped', np.array([(1.5, 1), (-2.5, 200)], [('x', '>f8'), ('tag', '>i8')]))
        np.save('unnamed', np.array([(1, 1.5), (200, -2.5)], 'i4,f2'))
        np.save('padded', np.array([(1, 9, 1.5), (200, 9, -2.5)], [('tag', 'u1'), ('pad', 'u1', 3), ('x', 'f4')]))
        np.save('complex', np.array([0, 200 - 2.5j]))
        np.save('rows', np.array([[0, 0], [200, -2.5]]))
        point = [('tag', 'i8'), ('x', 'f8')]
        body = [('one', [('a', 'i8')]), ('two', [('b', 'i8'), ('c', '>i8')]), ('points', point, 2), ('at', 'f8', 3)]
        body += [('grid', 'i8', (2, 2)), ('h', 'f8'), ('on', '?'), ('name', 'S3'), ('u', [('f', 'f8')])]
        np.save('body', np.array(((-1,), (-2, -2**40), [(3, 4), (5, 6)], (7, 8, 9), [[10, 11], [12, 13]], 0.5, True, b'abc', (14,)), body))";
    let Some(folder) = written_by(script) else { return };
    let sum = |parameter: &str, sum: &str, file: &str| {
        let options = format!("--arg 0 --arg @{file}.npy --print 0 --save 1=saved.npy");
        run(&folder, &format!("global float *out, {parameter}"), &format!("*out = {sum};"), &options).success()
    };
    for file in ["packed", "aligned", "swapped", "unnamed", "padded"] {
        assert_eq!(sum("global Point *p", "p[1].tag + p[1].x", file), "out: float[1] = 197.5\n", "{file}");
    }
    std::fs::rename(folder.path("saved.npy"), folder.path("bytes.npy")).unwrap();
    assert_eq!(sum("global Point *p", "p[1].tag + p[1].x", "bytes"), "out: float[1] = 197.5\n");
    for file in ["complex", "rows"] {
        assert_eq!(sum("global Complex *z", "z[1].re + z[1].im", file), "out: float[1] = 197.5\n", "{file}");
    }
    let print = r#"printf("%d %d %ld %g %v3hlg %d %g %d %c%d %g", b.one.a, b.two.b, b.two.c, b.points[1].x, b.at,
        b.grid[1][0], (float)b.h, b.on, b.name[2], b.name[3], b.u.f);"#;
    let printed = run(&folder, "Body b", print, "--arg @body.npy").success();
    assert_eq!(printed, "-1 -2 -1099511627776 6 7,8,9 12 0.5 1 c0 14");
}

#[test]
fn what_cannot_keep_its_value_is_refused() {
    let script = "np.save('large', np.array([1, 3000000000]))
        np.save('negative', np.array([-1], 'i4'))
        np.save('huge', np.array([1e300]))
        np.save('tag', np.array([(1, 0), (256, 0)], [('tag', 'i8'), ('x', 'f4')]))
        np.save('float-tag', np.array([(1, 0)], [('tag', 'f8'), ('x', 'f4')]))
        np.save('missing', np.zeros(2, [('x', 'f8')]))
        np.save('crossed', np.zeros(2, [('x', 'u1'), ('y', 'f4')]))
        np.save('array', np.zeros(2, [('tag', 'u1'), ('x', 'f4', 2)]))
        np.save('text', np.array(['a']))
        np.save('objects', np.array([{}]))
        np.save('padded', np.zeros((3, 4)))
        np.savez('archive', a=np.zeros(2))
        open('short.npy', 'wb').write(open('tag.npy', 'rb').read()[:-1])
        np.save('deep', np.zeros(1, eval('[(\"a\", ' * 14 + '\"f4\"' + ')]' * 14)))";
    let Some(folder) = written_by(script) else { return };
    for (ty, file, reason) in [
        ("int", "large.npy", "at [1], 3000000000 does not fit the type int"),
        ("uint", "negative.npy", "-1 does not fit the type uint"),
        ("float", "huge.npy", "1e300 does not fit the type float"),
        ("long", "huge.npy", "is a float, but the type is long"),
        ("Point", "tag.npy", "at [1].tag, 256 does not fit the type uchar"),
        ("Point", "float-tag.npy", "at [0].tag, 1.0 is a float"),
        ("Point", "missing.npy", "the file's fields (x) do not match the members (tag, x)"),
        ("Point", "crossed.npy", "the file's fields (x, y) do not match"),
        ("Point", "array.npy", "in the field .x, the file has 2 numbers where the kernel has 1 number"),
        ("Point", "padded.npy", "holds 2 numbers, but the file's shape is [3, 4]"),
        ("float4", "tag.npy", "the file has 2 numbers where the kernel has 4"),
        ("float3", "padded.npy", "its last axis is 4"),
        ("uint", "text.npy", "no type like its '<U1'"),
        ("uint", "objects.npy", "no type like its '|O'"),
        ("float", "archive.npz", "it is an archive"),
        ("Point", "short.npy", "its 23 bytes of data"),
        ("float", "deep.npy", "nest too deep"),
    ] {
        run(&folder, &format!("global {ty} *a"), "", &format!("--arg @{file}")).assert_failure(1, reason);
    }
}

#[test]
fn numpy_reads_a_saved_buffer_in_its_shape() {
    let Some(folder) = written_by("np.save('in', np.arange(6, dtype='>f8').reshape(2, 1, 3))") else { return };
    run(&folder, "global float3 *a", "a[1].z = -6.5f;", "--arg @in.npy --save 0=out.npy --save a=out.bin").success();
    let found = python(&folder, "a = np.load('out.npy'); print(a.dtype, a.tolist())").unwrap();
    assert_eq!(found, "float32 [[[0.0, 1.0, 2.0]], [[3.0, 4.0, -6.5]]]\n");
    assert_eq!(folder.read("out.bin").len(), 32, "raw vectors keep their padding");
}

#[test]
fn large_files_keep_their_places_when_they_are_read_and_written_side_by_side() {
    let [first, second] = [1, 2].map(|byte| vec![byte; 3 << 20]);
    let folder = Scratch::new().with("a.bin", &first).with("b.bin", &second);
    let words = "--arg @a.bin --arg @b.bin --save 1=b.out --save 0=a.out --save 1=again.out";
    run(&folder, "global uchar *a, global uchar *b", "a[0] = b[7];", words).success();
    assert!(folder.read("a.out") == [&[2], &first[1..]].concat());
    assert!(folder.read("b.out") == second && folder.read("again.out") == second);
}

#[test]
fn pictures_of_every_kind_give_their_colours() {
    let script = "rgb = Image.fromarray(np.array([[[255, 0, 0], [1, 2, 3]]], 'u1'))
        rgb.save('rgb.png'); rgb.save('keyed.png', transparency=(255, 0, 0))
        rgb.save('animated.png', save_all=True, append_images=[rgb.rotate(180)])
        palette = Image.new('P', (2, 1)); palette.putpalette([1, 2, 3, 255, 0, 0]); palette.putpixel((0, 0), 1)
        palette.save('palette.png', bits=1); palette.save('clear.png', transparency=1)
        grey = Image.fromarray(np.array([[200, 7]], 'u1'))
        grey.convert('P').save('grey-palette.png'); grey.point(lambda x: 255 * (x > 99)).convert('1').save('bit.png')
        Image.merge('LA', [grey, grey.point(lambda x: x + 1)]).save('grey-alpha.png')
        Image.fromarray(np.array([[300, 65535]], 'u2')).save('deep.png')";
    let Some(folder) = written_by(script) else { return };
    for file in ["rgb.png", "animated.png", "palette.png"] {
        assert_reads(&folder, "uchar4", file, "(255, 0, 0, 255) (1, 2, 3, 255)");
    }
    for file in ["keyed.png", "clear.png"] {
        assert_reads(&folder, "uchar4", file, "(255, 0, 0, 0) (1, 2, 3, 255)");
    }
    assert_reads(&folder, "uchar", "grey-palette.png", "200 7");
    assert_reads(&folder, "uchar3", "grey-palette.png", "(200, 200, 200) (7, 7, 7)");
    assert_reads(&folder, "float", "bit.png", "1.0 0.0");
    assert_reads(&folder, "uchar2", "grey-alpha.png", "(200, 201) (7, 8)");
    assert_reads(&folder, "ushort", "deep.png", "300 65535");

    let copy = "float4 red = read_imagef(in, (int2)0); *out = red.x; write_imagef(copy, (int2)0, red);";
    let options = "--arg 0 --arg bgra-unorm8:@palette.png --arg bgra-unorm8:zeros:1x1 --print 0 --save 2=copy.png";
    let finished = run(&folder, "global float *out, image2d_t in, write_only image2d_t copy", copy, options);
    assert_eq!(finished.success(), "out: float[1] = 1.0\n");
    assert_eq!(python(&folder, "print(Image.open('copy.png').getpixel((0, 0)))").unwrap(), "(255, 0, 0, 255)\n");
}
