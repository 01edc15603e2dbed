#include "worker/signature.h"

#include <string.h>

#include "sandbox/process.h"
#include "worker/compile.h"

enum {
    MAX_KERNELS = 64,
    MAX_PARAMETERS = 64,
};

static void set_scalar(cJSON *parameter, size_t bytes, bool is_real)
{
    json_set_number(parameter, "bytes", bytes);
    json_set_flag(parameter, "real", is_real);
}

static void describe_plain_scalar(cJSON *parameter, const char *type)
{
    static const struct {
        const char *name;
        size_t bytes;
        bool is_real;
    } types[] = {{"int", 4, false},   {"uint", 4, false}, {"long", 8, false},
                 {"ulong", 8, false}, {"float", 4, true}, {"double", 8, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(type, types[i].name))
            set_scalar(parameter, types[i].bytes, types[i].is_real);
}

static void describe_parameter(cJSON *parameter, cl_kernel kernel, cl_uint index)
{
    char name[256] = "", type[256] = "";
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                       NULL);
    json_set_string(parameter, "name", name);
    json_set_string(parameter, "type", type);
    json_set_string(parameter, "space",
                    space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global"
                    : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
                    : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local"
                                                              : "private");
    json_set_flag(parameter, "const", qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    describe_plain_scalar(parameter, type);
}

static void required_group(const Worker *worker, cl_kernel kernel, size_t group[3])
{
    memset(group, 0, 3 * sizeof *group);
    clGetKernelWorkGroupInfo(kernel, worker->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                             3 * sizeof *group, group, NULL);
}

static void describe_kernel(const Worker *worker, cl_kernel kernel, cJSON *json)
{
    char name[256] = "";
    cl_uint count = 0;
    size_t group[3];
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    required_group(worker, kernel, group);
    json_set_string(json, "name", name);
    json_set(json, "group", cJSON_CreateDoubleArray((double[]){group[0], group[1], group[2]}, 3));
    cJSON *parameters = json_set(json, "parameters", cJSON_CreateArray());
    for (cl_uint i = 0; i < MIN(count, MAX_PARAMETERS); i++)
        describe_parameter(json_append_object(parameters), kernel, i);
}

/* Drivers give a typedef's name but not its meaning, so the compiler is asked to spell that out in
 * a work-group size. Adding a long leaves a float at 4 bytes; adding a float leaves a double at 8.
 */
static void resolve_typedef(const Worker *worker, GBytes *source, const char *options,
                            const char *type, cJSON *answer)
{
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    g_string_append_printf(text,
                           "\n\n__attribute__((reqd_work_group_size(sizeof(%1$s), "
                           "sizeof((%1$s)0 + 0L), sizeof((%1$s)0 + 0.0f))))\n"
                           "__kernel void clgrade_type(__global int *unused) {}\n",
                           type);
    cl_int status;
    cl_program program = compile_source(worker, text->str, text->len, options, &status);
    cl_kernel kernel = status == CL_SUCCESS ? clCreateKernel(program, "clgrade_type", NULL) : NULL;
    size_t sizes[3];
    if (!kernel)
        return;
    required_group(worker, kernel, sizes);
    set_scalar(answer, sizes[0], sizes[1] == 4 || sizes[2] == 8);
}

static void resolve_typedefs(const Worker *worker, GBytes *source, const char *options,
                             cJSON *kernels)
{
    g_autoptr(cJSON) answers = cJSON_CreateObject();
    JSON_FOREACH (kernel, kernels)
        JSON_FOREACH (parameter, json_get(kernel, "parameters")) {
            if (!json_string_is(parameter, "space", "private") || json_get(parameter, "bytes"))
                continue;
            const char *type = json_string(parameter, "type", "");
            if (!json_get(answers, type))
                resolve_typedef(worker, source, options, type,
                                json_set(answers, type, cJSON_CreateObject()));
            const cJSON *answer = json_get(answers, type);
            set_scalar((cJSON *)parameter, json_number(answer, "bytes", 0),
                       json_flag(answer, "real"));
        }
}

bool signature_describe(const Worker *worker, cl_program program, GBytes *source,
                        const char *options, cJSON *kernels, GError **error)
{
    size_t count = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (count > MAX_KERNELS) {
        g_set_error(error, PROCESS_ERROR, PROCESS_OVER_DEVICE, "more than %d kernels in a file",
                    MAX_KERNELS);
        return false;
    }
    cl_kernel created[MAX_KERNELS];
    if (count && !worker_check(clCreateKernelsInProgram(program, count, created, NULL),
                               "list kernels", error))
        return false;
    for (size_t i = 0; i < count; i++)
        describe_kernel(worker, created[i], json_append_object(kernels));
    resolve_typedefs(worker, source, options, kernels);
    return true;
}
