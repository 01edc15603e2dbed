/* Programs. A binary is a mark, the options of its build and the source, with a NUL after each. */
#include "worker/standin/opencl/driver.h"

static const char binary_mark[] = "clgrade binary";

static cl_program program_new(cl_context context, GBytes *source, cl_int *status)
{
    cl_program program = handle_new(KIND_PROGRAM, sizeof *program, context, status);
    program->source = source;
    return program;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **parts,
                                     const size_t *lengths, cl_int *status)
{
    if (!handle_is(context, KIND_CONTEXT))
        return handle_refuse(status, CL_INVALID_CONTEXT);
    if (!count || !parts)
        return handle_refuse(status, CL_INVALID_VALUE);
    g_autoptr(GString) text = g_string_new(NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (!parts[i])
            return handle_refuse(status, CL_INVALID_VALUE);
        g_string_append_len(text, parts[i],
                            strnlen(parts[i], lengths && lengths[i] ? lengths[i] : G_MAXINT32));
    }
    return program_new(context, g_string_free_to_bytes(g_steal_pointer(&text)), status);
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *status)
{
    if (!handle_is(context, KIND_CONTEXT))
        return handle_refuse(status, CL_INVALID_CONTEXT);
    if (!count || !devices || !lengths || !*lengths || !binaries || !*binaries)
        return handle_refuse(status, CL_INVALID_VALUE);
    const char *binary = (const char *)*binaries, *last = binary + *lengths - 1;
    if (*lengths <= sizeof binary_mark || *last || !g_str_equal(binary, binary_mark))
        backend_give_up("another driver's program binary");
    const char *options = binary + sizeof binary_mark;
    const char *source = MIN(options + strlen(options) + 1, last);
    handle_refuse(binary_status, CL_SUCCESS);
    cl_program program = program_new(context, g_string_free_to_bytes(g_string_new(source)), status);
    program->binary_options = g_strdup(options);
    return program;
}

/* Those that only tune or inform are left out. NULL if one is no option of OpenCL's. */
static GStrv parse_options(const char *text)
{
    g_auto(GStrv) words = NULL;
    if (text[strspn(text, " \t\r\n")] && !g_shell_parse_argv(text, NULL, &words, NULL))
        return NULL;
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    for (char **word = words; word && *word; word++) {
        const char *start = *word;
        const bool takes_next = g_regex_match_simple("^-[DUI]$", start, G_REGEX_RAW, 0) && word[1];
        g_autofree char *option = g_strconcat(start, takes_next ? *++word : "", NULL);
        if (g_regex_match_simple("^-([DUI].|w$|cl-(std=|single-prec|fast-relaxed))", option,
                                 G_REGEX_RAW, 0))
            g_strv_builder_add(options, option);
        else if (!g_regex_match_simple("^-(cl-|W|O|g$|nv)", option, G_REGEX_RAW, 0))
            return NULL;
    }
    return g_strv_builder_end(options);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *text, void(CL_CALLBACK *callback)(cl_program, void *),
                            void *data)
{
    BACKEND_LOCKED;
    if (!handle_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!count != !devices || (data && !callback))
        return CL_INVALID_VALUE;
    if (devices && *devices != DRIVER_DEVICE)
        return CL_INVALID_DEVICE;
    g_free(program->options);
    program->options = g_strdup(program->binary_options ?: text ?: "");
    g_auto(GStrv) options = parse_options(program->options);
    if (!options)
        return CL_INVALID_BUILD_OPTIONS;
    program->compiled = backend_build(program->source, false, (const char *const *)options);
    if (callback)
        callback(program, data);
    return program->compiled->program ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             REPLY_PARAMETERS)
{
    if (!handle_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != DRIVER_DEVICE)
        return CL_INVALID_DEVICE;
    const Compiled *compiled = program->compiled;
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return REPLY_WITH(cl_build_status, !compiled           ? CL_BUILD_NONE
                                           : compiled->program ? CL_BUILD_SUCCESS
                                                               : CL_BUILD_ERROR);
    case CL_PROGRAM_BUILD_OPTIONS:
        return REPLY_TEXT(program->options ?: "");
    case CL_PROGRAM_BUILD_LOG:
        return REPLY_TEXT(compiled ? compiled->log : "");
    case CL_PROGRAM_BINARY_TYPE:
        return REPLY_WITH(cl_program_binary_type, compiled && compiled->program
                                                      ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                                                      : CL_PROGRAM_BINARY_TYPE_NONE);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_built_info(cl_program program, cl_program_info name, REPLY_PARAMETERS)
{
    const Program *built = program->compiled ? program->compiled->program : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES) {
        if (!built)
            return CL_INVALID_PROGRAM_EXECUTABLE;
        for (guint i = 0; i < built->kernels->len; i++)
            g_string_append_printf(text, "%s%s", i ? ";" : "",
                                   ((Kernel *)built->kernels->pdata[i])->name);
        return name == CL_PROGRAM_KERNEL_NAMES ? REPLY_TEXT(text->str)
                                               : REPLY_WITH(size_t, built->kernels->len);
    }
    const char *const parts[] = {binary_mark, program->options,
                                 g_bytes_get_data(program->source, NULL)};
    for (size_t i = 0; built && i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(text, parts[i], strlen(parts[i]) + 1);
    if (name == CL_PROGRAM_BINARY_SIZES)
        return REPLY_WITH(size_t, text->len);
    void *place = value && room >= sizeof place ? *(void **)value : NULL;
    if (place)
        memcpy(place, text->str, text->len);
    return REPLY_WITH(void *, place);
}

static cl_int get_program_info(cl_program program, cl_program_info name, REPLY_PARAMETERS)
{
    if (!handle_is(program, KIND_PROGRAM))
        return CL_INVALID_PROGRAM;
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return REPLY_WITH(cl_uint, program->handle.references);
    case CL_PROGRAM_CONTEXT:
        return REPLY_WITH(cl_context, program->handle.context);
    case CL_PROGRAM_NUM_DEVICES:
        return REPLY_WITH(cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return REPLY_WITH(cl_device_id, DRIVER_DEVICE);
    case CL_PROGRAM_SOURCE:
        return REPLY_TEXT(g_bytes_get_data(program->source, NULL));
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return get_built_info(program, name, room, value, size);
    default:
        return CL_INVALID_VALUE;
    }
}

void programs_install(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clBuildProgram = build_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetProgramInfo = get_program_info;
}
