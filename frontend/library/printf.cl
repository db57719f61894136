//! The device's side of printf. A call appends a record to a buffer of words, whose first word counts those taken.
//! A record is its length in words, then the format and each argument as a length in bytes and whole words.

#pragma overload
#define BUFFER __builtin_op(global uint *, "gpu.printf_buffer")
#define BUFFER_WORDS (1 << 18)

// Where the record's items go, or 0 if it does not fit. The first test keeps the count from wrapping around.
static cold uint reserve_record(uint words) {
    if (__builtin_op(uint, "mem.atomic_load", BUFFER) >= BUFFER_WORDS) return 0;
    uint at = atomic_add(BUFFER, words + 1) + 1;
    if (at + words >= BUFFER_WORDS) return 0;
    BUFFER[at] = words;
    return at + 1;
}

static cold uint string_length(const char *text) {
    uint length = 0;
    while (text[length]) length++;
    return length;
}

static uint string_words(const char *text) { return 1 + (string_length(text) + 3) / 4; }

static cold uint print_string(uint at, const char *text) {
    uint length = 0, word = 0;
    for (uint letter; (letter = (uchar)text[length]) != 0; length++) {
        word = (length % 4 ? word : 0) | letter << 8 * length;
        BUFFER[at + 1 + length / 4] = word;
    }
    BUFFER[at] = length;
    return at + 1 + (length + 3) / 4;
}

static uint print_word(uint at, uint word) {
    BUFFER[at] = word;
    return at + 1;
}

#pragma overload T(char, uchar, short, ushort, int, uint)
static uint print_lane(uint at, T x) { return print_word(at, x); }

#pragma overload T(half, float)
static uint print_lane(uint at, T x) { return print_word(at, as_uint((float)x)); }

#pragma overload T(long, ulong, double)
static uint print_lane(uint at, T x) { return print_word(print_word(at, as_uint2(x).x), as_uint2(x).y); }
