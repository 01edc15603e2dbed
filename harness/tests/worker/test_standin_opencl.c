/* The OpenCL driver that stands on the virtual GPU, through the usual loader. */
#include <CL/cl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/install.h"
#include "record/record.h"
#include "tests/support/support.h"

enum {
    N = 256,
    BYTES = N * sizeof(cl_uint),
};

/* The driver's compiled programs last as long as their process, and are never freed. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

static const char source[] =
    "# 1 \"src/step.cl\"\n"
    "kernel void step(global uint *to, global const uint *from, uint k)\n"
    "{ size_t i = get_global_id(0); to[i] = from[i] * FACTOR + k; }\n"
    "kernel __attribute__((reqd_work_group_size(64, 1, 1)))\n"
    "void mirror(global uint *a, local uint *tile)\n"
    "{ uint i = get_local_id(0); tile[i] += a[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  a[get_global_id(0)] = tile[63 - i]; a[1000 + i] = a[2000]; }\n"
    "kernel void say(global uint *a) { printf(\"a is %u\\n\", *a); }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static cl_program build(const char *text, const char *options, cl_int wanted)
{
    cl_program made = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    assert_int_equal(clBuildProgram(made, 0, NULL, options, NULL, NULL), wanted);
    return made;
}

static int set_up(void **state G_GNUC_UNUSED)
{
    g_setenv("OCL_ICD_VENDORS", install_helper_path("libclgrade-opencl.so"), true);
    cl_platform_id platform = NULL;
    assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    program = build(source, "-D FACTOR=3 -cl-mad-enable", CL_SUCCESS);
    return 0;
}

static cl_mem counting(size_t count)
{
    g_autofree cl_uint *values = g_new(cl_uint, count);
    for (size_t i = 0; i < count; i++)
        values[i] = i;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, NULL);
}

static cl_uint element(cl_mem buffer, size_t index)
{
    cl_uint value = 0;
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, true, index * sizeof value, sizeof value,
                                         &value, 0, NULL, NULL),
                     CL_SUCCESS);
    return value;
}

static cl_int launch(cl_kernel kernel, size_t offset, size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, local ? &local : NULL, 0,
                                  NULL, NULL);
}

static void step(cl_program from_program, cl_mem to, cl_mem from, cl_uint k, size_t offset,
                 size_t count)
{
    cl_kernel kernel = clCreateKernel(from_program, "step", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &to);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &from);
    clSetKernelArg(kernel, 2, sizeof k, &k);
    assert_int_equal(launch(kernel, offset, count, 0), CL_SUCCESS);
}

TEST(test_common_mistakes_get_their_codes)
{
    cl_mem a = counting(N);
    cl_kernel plain = clCreateKernel(program, "step", NULL);
    cl_kernel fixed = clCreateKernel(program, "mirror", NULL);
    const cl_ulong wide = 1;
    cl_uint values[N + 1];
    cl_int status = 0;
    assert_null(clCreateKernel(program, "absent", &status));
    assert_int_equal(status, CL_INVALID_KERNEL_NAME);
    assert_null(clCreateBuffer(context, CL_MEM_READ_ONLY, BYTES, values, &status));
    assert_int_equal(status, CL_INVALID_HOST_PTR);
    assert_int_equal(clSetKernelArg(plain, 3, 4, &wide), CL_INVALID_ARG_INDEX);
    assert_int_equal(clSetKernelArg(plain, 2, 8, &wide), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(plain, 0, 4, &a), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(plain, 0, 8, &wide), CL_INVALID_MEM_OBJECT);
    assert_int_equal(clSetKernelArg(fixed, 1, 8, &wide), CL_INVALID_ARG_VALUE);
    clSetKernelArg(plain, 0, sizeof(cl_mem), &a);
    clSetKernelArg(plain, 1, sizeof(cl_mem), &a);
    assert_int_equal(launch(plain, 0, N, 64), CL_INVALID_KERNEL_ARGS);
    clSetKernelArg(plain, 2, 4, &wide);
    assert_int_equal(launch(plain, 0, N, 48), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(plain, 0, 2048, 2048), CL_INVALID_WORK_GROUP_SIZE);
    clSetKernelArg(fixed, 0, sizeof(cl_mem), &a);
    clSetKernelArg(fixed, 1, 1 << 20, NULL);
    assert_int_equal(launch(fixed, 0, N, 32), CL_INVALID_WORK_GROUP_SIZE);
    assert_int_equal(launch(fixed, 0, N, 64), CL_OUT_OF_RESOURCES);
    assert_int_equal(clEnqueueReadBuffer(queue, a, true, 0, sizeof values, values, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueCopyBuffer(queue, a, a, 0, 4, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    assert_int_equal(element(a, 7), 7);
    assert_int_equal(clReleaseMemObject(a), CL_SUCCESS);
    assert_int_equal(clReleaseMemObject(a), CL_INVALID_MEM_OBJECT);
    assert_int_equal(launch(plain, 0, N, 64), CL_INVALID_MEM_OBJECT);
}

TEST(test_stray_accesses_do_no_harm_and_unwritten_memory_is_zeros)
{
    cl_mem a = counting(N);
    cl_kernel kernel = clCreateKernel(program, "mirror", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &a);
    clSetKernelArg(kernel, 1, 64 * sizeof(cl_uint), NULL);
    assert_int_equal(launch(kernel, 0, N, 64), CL_SUCCESS);
    assert_int_equal(element(a, 0), 63);
    assert_int_equal(element(a, N - 1), N - 64);
    assert_int_equal(element(clCreateBuffer(context, 0, BYTES, NULL, NULL), 9), 0);
}

TEST(test_sub_buffers_offsets_fills_and_maps)
{
    cl_mem a = counting(N), b = counting(N);
    cl_mem half = clCreateSubBuffer(a, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){BYTES / 2, BYTES / 2}, NULL);
    cl_event event = NULL;
    clEnqueueFillBuffer(queue, b, &(cl_uint){5}, 4, 40, 12, 0, NULL, &event);
    step(program, half, b, 1, 10, 4);
    const cl_uint wanted[] = {N / 2 + 9, 16, 16, 16, 40, N / 2 + 14};
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        assert_int_equal(element(a, N / 2 + 9 + i), wanted[i]);
    cl_uint *mapped = clEnqueueMapBuffer(queue, b, true, CL_MAP_WRITE, 40, 4, 0, NULL, NULL, NULL);
    *mapped = 100;
    assert_int_equal(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, NULL), CL_SUCCESS);
    step(program, half, b, 1, 10, 4);
    assert_int_equal(element(half, 10), 301);
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    assert_in_range(end - start, 1, 1000000);
}

/* The laps' states take more than the budget, so the one that is read has to be computed again. */
TEST(test_repeated_laps_give_what_running_them_would)
{
    const size_t count = 1 << 19, steps = 80;
    cl_mem start = counting(count), a = counting(count);
    for (size_t lap = 0; lap < 4; lap++) {
        clEnqueueCopyBuffer(queue, start, a, 0, 0, count * sizeof(cl_uint), 0, NULL, NULL);
        cl_uint wanted = 5;
        for (cl_uint k = 0; k < (lap == 2 ? 9 : steps); k++) {
            const cl_uint added = lap == 3 && k == 4 ? 1000 : k;
            step(program, a, a, added, 0, 8);
            wanted = wanted * 3 + added;
        }
        assert_int_equal(element(a, 5), wanted);
        assert_int_equal(element(a, 8), 8);
    }
}

/* Each state comes from two earlier ones, so computing them again carelessly would never end. */
TEST(test_states_that_were_dropped_are_computed_once_more)
{
    const size_t count = 1 << 19;
    cl_mem start = counting(count), pair[] = {counting(count), counting(count)};
    for (size_t lap = 0; lap < 2; lap++) {
        cl_uint wanted[] = {0, 0};
        for (size_t i = 0; i < 2; i++)
            step(program, pair[i], start, 0, 0, 1);
        for (cl_uint k = 0; k < 130 - 70 * lap; k++) {
            step(program, pair[k % 2], pair[1 - k % 2], k, 0, 1);
            wanted[k % 2] = wanted[1 - k % 2] * 3 + k;
        }
        assert_int_equal(element(pair[1], 0), wanted[1]);
    }
}

TEST(test_the_programs_own_memory_is_never_taken_as_unchanged)
{
    cl_uint values[N] = {1};
    cl_mem own = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, values, NULL);
    for (cl_uint lap = 0; lap < 4; lap++) {
        *values = lap % 2;
        step(program, own, own, 1, 0, 1);
        assert_int_equal(*values, lap % 2 * 3 + 1);
    }
}

TEST(test_builds_take_includes_and_binaries_and_give_logs)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "factor.h", "#define FACTOR 7\n");
    g_autofree char *text = g_strconcat("#include \"factor.h\"\n", source, NULL);
    g_autofree char *options = g_strdup_printf("-I \"%s\"", folder);
    cl_program first = build(text, options, CL_SUCCESS);
    size_t size = 0;
    clGetProgramInfo(first, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    g_autofree unsigned char *binary = g_malloc(size);
    clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    cl_program second = clCreateProgramWithBinary(context, 1, &device, &size,
                                                  (const unsigned char **)&binary, NULL, NULL);
    assert_int_equal(clBuildProgram(second, 0, NULL, NULL, NULL, NULL), CL_SUCCESS);
    cl_mem a = counting(N);
    step(second, a, a, 0, 0, N);
    assert_int_equal(element(a, 2), 14);

    char log[1000];
    clGetProgramBuildInfo(build(source, "", CL_BUILD_PROGRAM_FAILURE), device, CL_PROGRAM_BUILD_LOG,
                          sizeof log, log, NULL);
    assert_contains(log, "src/step.cl:2:");
    build(source, "--nonsense", CL_INVALID_BUILD_OPTIONS);
}

TEST(test_a_repeat_prints_again_and_an_image_ends_the_program)
{
    int ends[2] = {0}, status = 0;
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    if (fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        cl_kernel kernel = clCreateKernel(program, "say", NULL);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){counting(1)});
        launch(kernel, 0, 1, 1);
        launch(kernel, 0, 1, 1);
        clCreateImage(context, 0, NULL, NULL, NULL, NULL);
        _exit(0);
    }
    wait(&status);
    close(ends[1]);
    g_autoptr(GBytes) printed = file_read_descriptor(ends[0], "output", 1000, NULL);
    assert_string_equal(g_bytes_get_data(printed, NULL),
                        "a is 0\na is 0\n\n" RECORD_UNSUPPORTED_LINE "clCreateImage\n");
    assert_int_equal(WEXITSTATUS(status), RECORD_UNSUPPORTED_STATUS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_common_mistakes_get_their_codes),
        cmocka_unit_test(test_stray_accesses_do_no_harm_and_unwritten_memory_is_zeros),
        cmocka_unit_test(test_sub_buffers_offsets_fills_and_maps),
        cmocka_unit_test(test_repeated_laps_give_what_running_them_would),
        cmocka_unit_test(test_states_that_were_dropped_are_computed_once_more),
        cmocka_unit_test(test_the_programs_own_memory_is_never_taken_as_unchanged),
        cmocka_unit_test(test_builds_take_includes_and_binaries_and_give_logs),
        cmocka_unit_test(test_a_repeat_prints_again_and_an_image_ends_the_program),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
