/* Compiles a kernel around the expression on the command line: just_in_time 'x * x + 1' */
#include <aclspv_compiler.h>

#include <stdio.h>
#include <string.h>

static const char SOURCE[] = "kernel void map(global float *data) {\n"
                             "    float x = data[get_global_id(0)];\n"
                             "    data[get_global_id(0)] =\n"
                             "#include \"expression.h\"\n"
                             "    ;\n"
                             "}\n";

int main(int argc, char **argv) {
    const char *expression = argc > 1 ? argv[1] : "x";
    aclspv_file files[] = {{"map.cl", SOURCE, strlen(SOURCE)}, {"expression.h", expression, strlen(expression)}};
    aclspv_result *result = aclspv_compile(files, 2, "--target vulkan1.2");
    int is_compiled = result->words != NULL;
    fputs(result->messages, stderr);
    if (is_compiled) printf("%zu words\n%s\n", result->word_count, result->reflection);
    aclspv_free_result(result);
    return !is_compiled;
}
