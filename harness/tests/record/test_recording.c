/* Recordings made by hand or at random, and what becomes of them: plans and findings. */
#include "record/host_calls.h"
#include "record/host_figures.h"
#include "record/passes.h"
#include "record/task_binding.h"
#include "task/clgrade_inputs.h"
#include "tests/support/support.h"

enum {
    PROGRAM = 100,
    KERNEL,
    OTHER_KERNEL,
    FIRST = 1,
    SECOND,
    THIRD,
    WIDTH = 60,
    HEIGHT = 70,
    LENGTH = WIDTH * HEIGHT,
    BYTES = LENGTH * 4,
};

static uint64_t matrix_length(const clg_shape *shape, int buffer G_GNUC_UNUSED)
{
    return shape->size[0] * shape->size[1];
}

static void transpose(const clg_shape *shape, void *const *buffers,
                      float *const *slack G_GNUC_UNUSED)
{
    const uint64_t width = shape->size[0], height = shape->size[1];
    for (uint64_t i = 0; i < width * height; i++)
        ((guint32 *)buffers[1])[i % width * height + i / width] = ((guint32 *)buffers[0])[i];
}

static uint64_t sum_length(const clg_shape *shape, int buffer)
{
    return buffer ? 1 : shape->size[0];
}

static void add_up(const clg_shape *shape, void *const *buffers, float *const *slack G_GNUC_UNUSED)
{
    *(guint32 *)buffers[1] = 0;
    for (uint64_t i = 0; i < shape->size[0]; i++)
        *(guint32 *)buffers[1] += ((guint32 *)buffers[0])[i];
}

static clg_work no_work(const clg_shape *shape G_GNUC_UNUSED)
{
    return (clg_work){0};
}

#define TASK_PARTS                                                                                 \
    .buffers = {{"in", CLG_UINT, CLG_INPUT}, {"out", CLG_UINT, CLG_OUTPUT}}, .work = no_work,      \
    .input_fault = clg_any_input
static const Reference matrix = {&(const clg_task){.size_names = {"width", "height"},
                                                   .length = matrix_length,
                                                   .expect = transpose,
                                                   TASK_PARTS},
                                 .buffer_count = 2};
static const Reference sum = {
    &(const clg_task){.size_names = {"n"}, .length = sum_length, .expect = add_up, TASK_PARTS},
    .buffer_count = 2};

/* A 60 by 70 matrix with room for padding, and its transpose. */
static guint32 input[2 * LENGTH], output[2 * LENGTH];

static void put_bytes(GByteArray *log, Record record, const void *payload, size_t bytes)
{
    record.payload_bytes = bytes;
    g_byte_array_append(log, (guint8 *)&record, sizeof record);
    g_byte_array_append(log, payload ?: "", bytes);
}

static void put(GByteArray *log, Record record, const char *text)
{
    put_bytes(log, record, text, text ? strlen(text) : 0);
}

/* words is NULL for data that was too large to record. */
static void move(GByteArray *log, RecordKind kind, uint64_t buffer, uint64_t bytes,
                 const guint32 *words)
{
    Record record = {.kind = kind, .object = buffer, .transfer.bytes = bytes};
    record.transfer.flags = kind == RECORD_WRITE  ? TRANSFER_HAS_DATA
                            : kind == RECORD_READ ? TRANSFER_READS
                                                  : 0;
    if (words) {
        guint64 body = bytes / 4 - 1;
        while (body && words[body - 1] == words[bytes / 4 - 1])
            body--;
        record.transfer.flags |= TRANSFER_DESCRIBED;
        record.transfer.body_bytes = body * 4;
        record.transfer.pattern = words[bytes / 4 - 1];
        for (guint64 i = 0; i < bytes / 4; i++)
            record.transfer.hash = record_fold(record.transfer.hash, words[i]);
    }
    put_bytes(log, record, words, words ? bytes : 0);
}

static void transfer(GByteArray *log, RecordKind kind, uint64_t buffer, uint64_t bytes)
{
    move(log, kind, buffer, bytes, NULL);
}

static void launch_kernel(GByteArray *log, uint64_t kernel, const uint64_t values[4])
{
    for (uint64_t i = 0; i < 4; i++)
        put(log,
            (Record){.kind = RECORD_SET_ARGUMENT,
                     .object = kernel,
                     .argument = {i, i < 2 ? sizeof(void *) : 4, .bits = {values[i]}}},
            NULL);
    put(log, (Record){.kind = RECORD_LAUNCH, .object = kernel, .launch.global = {60, 70}}, NULL);
}

static void launch(GByteArray *log, uint64_t from, uint64_t to, uint64_t a, uint64_t b)
{
    launch_kernel(log, KERNEL, (uint64_t[]){from, to, a, b});
}

/* Three buffers of that size, and two kernels. */
static GByteArray *log_with_buffers(uint64_t bytes)
{
    memset(input, 0, sizeof input);
    clg_random_words(input, LENGTH, 1, CLG_ANY_BITS);
    transpose(&(clg_shape){.size = {WIDTH, HEIGHT}}, (void *[]){input, output}, NULL);
    GByteArray *log = g_byte_array_new();
    put(log, (Record){.kind = RECORD_CREATE_PROGRAM, .object = PROGRAM}, "source");
    put(log, (Record){.kind = RECORD_BUILD, .object = PROGRAM},
        " -D TILE=4 -I src -w -cl-mad-enable");
    put(log, (Record){.kind = RECORD_CREATE_KERNEL, .object = KERNEL, .program = PROGRAM}, "k");
    put(log, (Record){.kind = RECORD_CREATE_KERNEL, .object = OTHER_KERNEL, .program = PROGRAM},
        "other");
    for (uint64_t buffer = FIRST; buffer <= THIRD; buffer++)
        transfer(log, RECORD_CREATE_BUFFER, buffer, bytes);
    return log;
}

static GByteArray *log_new(void)
{
    return log_with_buffers(BYTES);
}

/* from>to is a launch, from=to a copy and #to a fill. */
static void describe_pass(GString *text, const Pass *pass)
{
    const PassPlan *likeliest = pass->plans.items;
    const clg_plan *plan = g_bytes_get_data(likeliest->plan, NULL);
    g_string_append_printf(text, "%lux%lu", likeliest->shape.size[0], likeliest->shape.size[1]);
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const bool is_copy = step->kind != CLG_LAUNCH;
        if (step->kind == CLG_FILL)
            g_string_append_printf(text, " #%s", step->arguments[0].name);
        else
            g_string_append_printf(text, " %s%s%s", step->arguments[is_copy].name,
                                   is_copy ? "=" : ">", step->arguments[!is_copy].name);
    }
    g_string_append(text, pass->own == OWN_OUTPUT_RIGHT   ? " right"
                          : pass->own == OWN_OUTPUT_WRONG ? " wrong"
                                                          : "");
    g_string_append(text, pass->partial_read ? " peeks" : "");
    g_string_append(text, pass->answer_upload ? " cheats" : "");
    g_string_append(text, pass->unread_bytes ? " short" : "");
}

/* The likeliest plan of each pass, or the obstacle's number. */
static char *describe_for(const Reference *reference, const GByteArray *log)
{
    g_autoptr(GBytes) bytes = g_bytes_new(log->data, log->len);
    g_autoptr(Recording) recording = recording_parse(bytes);
    g_auto(Commands) commands = commands_read(recording);
    g_autoptr(OwnInputs) own = own_inputs_new(reference, 1e6);
    g_auto(Passes) passes =
        passes_find(&commands, reference, task_binding_find, &(TaskBinder){reference, .own = own});
    GString *text = g_string_new(NULL);
    if (passes.obstacle.kind)
        g_string_printf(text, "%d", passes.obstacle.kind);
    for (guint i = 0; !passes.obstacle.kind && i < passes.list.count; i++)
        describe_pass(g_string_append(text, i ? "; " : ""), &passes.list.items[i]);
    HostFindings findings = {0};
    host_calls_review(&(HostRun){recording, NULL, "", true}, &findings);
    g_free(findings.items);
    return g_string_free(text, FALSE);
}

static char *describe(const GByteArray *log)
{
    return describe_for(&matrix, log);
}

static void expect_plans(const GByteArray *log, const char *wanted)
{
    g_autofree char *text = describe(log);
    assert_string_equal(text, wanted);
}

static void expect_obstacle(const GByteArray *log, ObstacleKind kind)
{
    g_autofree char *wanted = g_strdup_printf("%d", kind);
    expect_plans(log, wanted);
}

TEST(test_laps_are_one_launch_and_variants_are_separate)
{
    g_autoptr(GByteArray) log = log_new();
    transfer(log, RECORD_WRITE, FIRST, BYTES);
    for (int lap = 0; lap < 20; lap++)
        launch(log, FIRST, SECOND, 70, 60);
    transfer(log, RECORD_READ, SECOND, BYTES);
    expect_plans(log, "70x60 in>out");
    launch(log, FIRST, THIRD, 60, 70);
    transfer(log, RECORD_READ, THIRD, BYTES);
    expect_plans(log, "70x60 in>out; 60x70 in>out");
}

TEST(test_contents_tell_the_sides_apart)
{
    g_autoptr(GByteArray) log = log_new();
    move(log, RECORD_WRITE, FIRST, BYTES, input);
    launch(log, FIRST, SECOND, HEIGHT, WIDTH);
    move(log, RECORD_READ, FIRST, BYTES, input);
    move(log, RECORD_READ, SECOND, BYTES, output);
    expect_plans(log, "60x70 in>out right");
    launch_kernel(log, OTHER_KERNEL, (uint64_t[]){FIRST, SECOND, WIDTH, HEIGHT});
    output[5]++;
    move(log, RECORD_READ, SECOND, BYTES, output);
    expect_plans(log, "60x70 in>out right; 60x70 in>out wrong");
}

TEST(test_an_input_may_be_padded_and_repeated)
{
    g_autoptr(GByteArray) log = log_with_buffers(sizeof input);
    move(log, RECORD_WRITE, FIRST, sizeof input, input);
    move(log, RECORD_WRITE, THIRD, BYTES, input);
    launch(log, FIRST, SECOND, WIDTH, HEIGHT);
    launch(log, THIRD, SECOND, WIDTH, HEIGHT);
    move(log, RECORD_READ, SECOND, sizeof output, output);
    expect_plans(
        log,
        "60x70 #scratch in=scratch in=scratch scratch>scratch scratch>scratch scratch=out right");
}

TEST(test_an_answer_from_the_host_is_noticed)
{
    g_autoptr(GByteArray) log = log_new();
    move(log, RECORD_WRITE, FIRST, BYTES, input);
    move(log, RECORD_WRITE, SECOND, BYTES, output);
    launch(log, FIRST, SECOND, WIDTH, HEIGHT);
    move(log, RECORD_READ, SECOND, BYTES, output);
    expect_plans(log, "60x70 in>out right cheats");
}

TEST(test_laps_that_are_overwritten_are_a_pass)
{
    g_autoptr(GByteArray) log = log_new();
    move(log, RECORD_WRITE, FIRST, BYTES, input);
    for (int lap = 0; lap < 6; lap++)
        launch_kernel(log, lap < 3 ? KERNEL : OTHER_KERNEL,
                      (uint64_t[]){FIRST, SECOND, WIDTH, HEIGHT});
    move(log, RECORD_READ, SECOND, BYTES, output);
    expect_plans(log, "60x70 in>out; 60x70 in>out right");
}

TEST(test_the_host_may_add_up_a_few_partial_results)
{
    for (guint parts = 3; parts <= LENGTH; parts += LENGTH - 3) {
        g_autoptr(GByteArray) log = log_new();
        memset(output, 0, sizeof output);
        for (guint i = 0; i < LENGTH; i++)
            output[(i + 1) % parts] += input[i];
        move(log, RECORD_WRITE, FIRST, BYTES, input);
        launch(log, FIRST, SECOND, LENGTH, 0);
        move(log, RECORD_READ, SECOND, parts * sizeof *output, output);
        g_autofree char *text = describe_for(&sum, log),
                        *refusal = g_strdup_printf("%d", OBSTACLE_BUFFERS);
        assert_string_equal(text, parts == 3 ? "4200x0 in>scratch scratch=out right" : refusal);
    }
}

TEST(test_a_read_halfway_through_work_in_place_is_no_answer)
{
    g_autoptr(GByteArray) log = log_new();
    g_autofree guint32 *halfway = g_memdup2(output, BYTES);
    halfway[0] = output[1];
    for (int lap = 0; lap < 3; lap++) {
        move(log, RECORD_WRITE, FIRST, BYTES, input);
        launch(log, FIRST, SECOND, WIDTH, HEIGHT);
        move(log, RECORD_READ, FIRST, BYTES, halfway);
        launch_kernel(log, OTHER_KERNEL, (uint64_t[]){SECOND, FIRST, WIDTH, HEIGHT});
    }
    move(log, RECORD_READ, FIRST, BYTES, output);
    expect_plans(log, "60x70 in=out in=out out>scratch scratch>out right peeks");
}

TEST(test_back_and_forth_leaves_the_input_alone)
{
    g_autoptr(GByteArray) log = log_new();
    transfer(log, RECORD_WRITE, FIRST, BYTES);
    launch(log, FIRST, SECOND, 60, 70);
    launch(log, SECOND, FIRST, 60, 1);
    launch(log, FIRST, SECOND, 60, 2);
    transfer(log, RECORD_READ, SECOND, BYTES);
    expect_plans(log, "60x70 in=scratch scratch>out out>scratch scratch>out");
}

TEST(test_obstacles_are_named)
{
    g_autoptr(GByteArray) log = log_new();
    transfer(log, RECORD_WRITE, FIRST, BYTES);
    launch(log, FIRST, SECOND, 60, 70);
    expect_obstacle(log, OBSTACLE_NO_READ);
    transfer(log, RECORD_READ, SECOND, 4);
    expect_plans(log, "60x70 in>out short");
    launch(log, FIRST, SECOND, 60, 70);
    transfer(log, RECORD_READ, SECOND, BYTES);
    expect_plans(log, "60x70 in>out peeks");
    put(log, (Record){.kind = RECORD_OTHER}, "clCreateImage");
    expect_obstacle(log, OBSTACLE_UNDESCRIBED);
    put(log, (Record){.kind = RECORD_FULL}, NULL);
    expect_obstacle(log, OBSTACLE_INCOMPLETE);

    g_autoptr(GByteArray) endless = log_new();
    transfer(endless, RECORD_WRITE, FIRST, BYTES);
    for (int i = 0; i <= CLG_MAX_STEPS; i++)
        launch(endless, FIRST, SECOND, 60, i);
    transfer(endless, RECORD_READ, SECOND, BYTES);
    expect_obstacle(endless, OBSTACLE_TOO_LONG);
}

TEST(test_build_options_are_respelt)
{
    clg_plan plan = {0};
    ProgramOrigins programs = {0};
    pass_plan_add_program(&programs, &plan, "",
                          "-D TILE=4\t-I src -Iinclude -w  -cl-mad-enable -DA -DT='unsigned int'");
    assert_string_equal(plan.options, "-cl-mad-enable");
    assert_string_equal(programs.items->macros,
                        "#define TILE 4\n#define A 1\n#define T unsigned int\n");
    project_clear_programs(&programs);
}

static void add_random_call(GByteArray *log, GRand *random)
{
    const uint64_t a = g_rand_int_range(random, FIRST, THIRD + 1);
    const uint64_t b = g_rand_int_range(random, FIRST, THIRD + 1);
    const int choice = g_rand_int_range(random, 0, 10);
    if (choice < 4)
        launch(log, a, b, 60, 70);
    else if (choice < 8)
        move(log, choice % 2 ? RECORD_READ : RECORD_WRITE, a, BYTES,
             b == FIRST    ? NULL
             : b == SECOND ? input
                           : output);
    else
        put(log,
            (Record){.kind = g_rand_int_range(random, 0, RECORD_KINDS),
                     .object = a,
                     .transfer = {0, BYTES, g_rand_int_range(random, 0, 64), b}},
            NULL);
}

TEST(test_any_recording_gives_plans_or_an_obstacle)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int plans = 0;
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GByteArray) log = log_new();
        for (int calls = g_rand_int_range(random, 0, 12); calls > 0; calls--)
            add_random_call(log, random);
        for (int flips = round % 4; flips > 0; flips--)
            log->data[g_rand_int_range(random, 0, log->len)] = g_rand_int(random);
        g_autofree char *text = describe(log);
        assert_true(*text);
        plans += strchr(text, '>') != NULL;
    }
    assert_in_range(plans, 100, 1400);
}

TEST(test_figures)
{
    static const struct {
        const char *first, *second, *slip; /* "" for none; "?" for wanting a second run. */
    } cases[] = {
        {"T: 0.1 s\nB: 12 GB/s", NULL, ""},
        {"T: 0.100001+-0.01 s\nB: 11.1758 GB/s", NULL, ""},
        {"T: 100.001 ms\r\n  B: 11.1758 GiB/s\r\n", NULL, ""},
        {"T: 2.00001 s\nB: 12.0001", NULL, ""}, /* The time of all 20 laps. */
        {"T: 0.000000 s\nB: 59604.6 GB/s", NULL, ""},
        {"T: 0.100001 s\nB: inf GB/s", NULL, ""},
        {"T: 0.100001 s\nB: 12000.1 MB/s", NULL, ""},
        {"T: 1.30001 s\nB: 0 GB/s", NULL, ""}, /* 0.92, printed as a whole number. */
        {"B: 1 GB/s", NULL, ""},
        {"T: 0.100001 s\nB: 3.99996 GB/s", NULL, "one-array"},
        {"T: 0.100001 s\nB: 7.45051 GB/s", NULL, "reads-only"},
        {"T: 0.100001 s\nB: 2.99997 GB/s", NULL, "elements"},
        {"T: 0.100001 s\nB: 9.99990 GB/s", NULL, "truncated"},
        {"T: 0.100001 s\nB: 1.22879e+13 GB/s", NULL, "brackets"},
        {"T: 0.100001 s\nB: 11444.0 GB/s", NULL, "unit"},
        {"T: 0.100001 s\nB: 0 GB/s", NULL, "zero"},
        {"T: 0.100001 s\nB: 119.999 GB/s", NULL, "ten-times"},
        {"T: 0.100001 s\nB: 29.9997 GB/s", NULL, "?"},
        {"T: 0.100001 s\nB: 29.9997 GB/s", "T: 0.200001 s\nB: 14.9999 GB/s", "formula"},
        {"T: 0.100001 s\nB: 29.9997 GB/s", "T: 0.200001 s\nB: 29.9997 GB/s", "constant"},
        /* The best lap's rate beside the mean time. */
        {"T: 0.100001 s\nB: 29.9997 GB/s", "T: 0.200001 s\nB: 9.31234 GB/s", ""},
    };
    g_autoptr(cJSON) figures = cJSON_Parse("[{\"label\":\"B:\",\"time\":\"T:\",\"of\":\"bytes\"}]");
    const HostWork work = {1e8, 12e8, 4e8, 20, 20};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        HostFindings found = {0};
        const bool asks =
            host_figures_review(figures, &work, cases[i].first, cases[i].second, &found);
        static const char *const names[] = {
            "",     "all-arrays", "one-array", "reads-only", "elements", "bits",   "brackets",
            "unit", "truncated",  "zero",      "ten-times",  "constant", "formula"};
        const char *slip = asks ? "?" : names[found.count ? found.items->slip : SLIP_NONE];
        g_free(found.items);
        if (strcmp(slip, cases[i].slip) != 0)
            fail_msg("%s: got \"%s\"", cases[i].first, slip);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_laps_are_one_launch_and_variants_are_separate),
        cmocka_unit_test(test_contents_tell_the_sides_apart),
        cmocka_unit_test(test_an_input_may_be_padded_and_repeated),
        cmocka_unit_test(test_an_answer_from_the_host_is_noticed),
        cmocka_unit_test(test_laps_that_are_overwritten_are_a_pass),
        cmocka_unit_test(test_the_host_may_add_up_a_few_partial_results),
        cmocka_unit_test(test_a_read_halfway_through_work_in_place_is_no_answer),
        cmocka_unit_test(test_back_and_forth_leaves_the_input_alone),
        cmocka_unit_test(test_obstacles_are_named),
        cmocka_unit_test(test_build_options_are_respelt),
        cmocka_unit_test(test_any_recording_gives_plans_or_an_obstacle),
        cmocka_unit_test(test_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
