// Such a loop is unrolled by eight, and the rest of it runs as it was.
/*!
[config]
name: tiny loops of any length
kernel_name: k
dimensions: 1
global_size: 1 0 0
[test]
name: length -2147483648
arg_out: 0 buffer uint[1] 0
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int -2147483648
[test]
name: length -3
arg_out: 0 buffer uint[1] 0
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int -3
[test]
name: length 0
arg_out: 0 buffer uint[1] 0
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int 0
[test]
name: length 7
arg_out: 0 buffer uint[1] 490
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int 7
[test]
name: length 8
arg_out: 0 buffer uint[1] 1420
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int 8
[test]
name: length 9
arg_out: 0 buffer uint[1] 4325
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int 9
[test]
name: length 27
arg_out: 0 buffer uint[1] 1652139172
arg_in: 1 buffer int[27] 1 -2 5 -10 17 -26 37 -50 65 -82 101 -122 145 -170 197 -226 257 -290 325 -362 401 -442 485 -530 577 -626 677
arg_in: 2 int 27
!*/
kernel void k(global uint *out, global const int *in, int count) {
  uint sum = 0;
  for (int i = 0; i < count; i++) sum = sum * 3 + in[i];
  *out = sum;
}
