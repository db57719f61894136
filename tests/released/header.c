/* What a C program may rely on since adb4e43. A header that breaks any of it does not compile here. */
#include <aclspv_compiler.h>

#define FIELD(record, name, type, index)                                                                  \
    _Static_assert(_Generic(((record *)0)->name, type: 1, default: 0), #name " has changed its type"); \
    _Static_assert(offsetof(record, name) == (index) * sizeof(void *), #name " has moved")

FIELD(aclspv_file, name, const char *, 0);
FIELD(aclspv_file, text, const char *, 1);
FIELD(aclspv_file, size, size_t, 2);
_Static_assert(sizeof(struct aclspv_file) == 3 * sizeof(void *), "users make arrays of files, so it cannot grow");

FIELD(struct aclspv_result, words, const uint32_t *, 0);
FIELD(aclspv_result, word_count, size_t, 1);
FIELD(aclspv_result, reflection, const char *, 2);
FIELD(aclspv_result, messages, const char *, 3);

aclspv_result *(*const compile)(const aclspv_file *, size_t, const char *) = aclspv_compile;
void (*const free_result)(aclspv_result *) = aclspv_free_result;
