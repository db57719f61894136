/* Compiles OpenCL C to SPIR-V from memory. Link with -laclspv_c. Any number of threads may compile at once. */
#ifndef ACLSPV_COMPILER_H
#define ACLSPV_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A file held in memory. Its name is UTF-8; its text need not end in a zero. */
typedef struct aclspv_file {
    const char *name;
    const char *text;
    size_t size;
} aclspv_file;

/* What a compile gave. Only the library makes these, so later versions may add fields at the end. */
typedef struct aclspv_result {
    /* The validated module, or NULL if the source or the options were refused. */
    const uint32_t *words;
    size_t word_count;
    /* The reflection record as JSON, or NULL with no module. */
    const char *reflection;
    /* The errors and warnings as the command prints them. Empty if there are none, and never NULL. */
    const char *messages;
} aclspv_result;

/* Compiles files[0]. `#include` finds the other files before any on disk.
 * `options` are those of the command line, quoted as in a shell, or NULL. The result is never NULL. */
aclspv_result *aclspv_compile(const aclspv_file *files, size_t file_count, const char *options);

/* Frees a result and all that it points to. NULL is allowed. */
void aclspv_free_result(aclspv_result *result);

#ifdef __cplusplus
}
#endif

#endif
