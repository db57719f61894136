// `size_t`, `ptrdiff_t` and `NULL` are part of the language.
#pragma once

#define offsetof(type, member) __builtin_offsetof(type, member)
