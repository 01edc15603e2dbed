/* Recordings made by hand or at random, and what becomes of them: plans and findings. */
#include "record/buffer_mapping.h"
#include "record/host_calls.h"
#include "record/host_figures.h"
#include "tests/support/support.h"

enum {
    PROGRAM = 100,
    KERNEL,
    FIRST = 1,
    SECOND,
    THIRD
};

static uint64_t matrix_length(const clg_shape *shape, int buffer G_GNUC_UNUSED)
{
    return shape->size[0] * shape->size[1];
}

static const clg_task matrix_task = {
    .size_names = {"width", "height"},
    .buffers = {{"in", CLG_UINT, CLG_INPUT}, {"out", CLG_UINT, CLG_OUTPUT}},
    .length = matrix_length,
};

static void put(GByteArray *log, Record record, const char *text)
{
    record.payload_bytes = text ? strlen(text) : 0;
    g_byte_array_append(log, (guint8 *)&record, sizeof record);
    g_byte_array_append(log, (const guint8 *)(text ?: ""), record.payload_bytes);
}

static void transfer(GByteArray *log, RecordKind kind, uint64_t buffer, uint64_t bytes)
{
    const uint64_t flags = kind == RECORD_WRITE  ? TRANSFER_HAS_DATA | TRANSFER_BLOCKING
                           : kind == RECORD_READ ? TRANSFER_READS | TRANSFER_BLOCKING
                                                 : 0;
    put(log, (Record){.kind = kind, .object = buffer, .transfer = {.bytes = bytes, .flags = flags}},
        NULL);
}

static void launch(GByteArray *log, uint64_t from, uint64_t to, uint64_t a, uint64_t b)
{
    const uint64_t values[] = {from, to, a, b};
    for (uint64_t i = 0; i < G_N_ELEMENTS(values); i++)
        put(log,
            (Record){.kind = RECORD_SET_ARGUMENT,
                     .object = KERNEL,
                     .argument = {i, i < 2 ? sizeof(void *) : 4, values[i]}},
            NULL);
    put(log, (Record){.kind = RECORD_LAUNCH, .object = KERNEL, .launch.global = {60, 70}}, NULL);
}

/* Three buffers of 60 by 70 elements, and a kernel. */
enum {
    BYTES = 60 * 70 * 4
};
static GByteArray *log_new(void)
{
    GByteArray *log = g_byte_array_new();
    put(log, (Record){.kind = RECORD_CREATE_PROGRAM, .object = PROGRAM}, "source");
    put(log, (Record){.kind = RECORD_BUILD, .object = PROGRAM},
        " -D TILE=4 -I src -w -cl-mad-enable");
    put(log, (Record){.kind = RECORD_CREATE_KERNEL, .object = KERNEL, .program = PROGRAM}, "k");
    for (uint64_t buffer = FIRST; buffer <= THIRD; buffer++)
        transfer(log, RECORD_CREATE_BUFFER, buffer, BYTES);
    return log;
}

static void describe_reading(GString *text, const BufferMapping *reading)
{
    const clg_plan *plan = g_bytes_get_data(reading->plan, NULL);
    g_string_append_printf(text, "%lux%lu", reading->shape.size[0], reading->shape.size[1]);
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const bool is_copy = step->kind == CLG_COPY;
        g_string_append_printf(text, " %s%s%s", step->arguments[is_copy].name, is_copy ? "=" : ">",
                               step->arguments[!is_copy].name);
    }
}

/* The likeliest reading of each pass, or the obstacle's number. */
static char *describe(const GByteArray *log)
{
    g_autoptr(GBytes) bytes = g_bytes_new(log->data, log->len);
    g_autoptr(Recording) recording = recording_parse(bytes);
    g_autoptr(Passes) passes = passes_find(recording);
    Obstacle obstacle = passes->obstacle;
    GString *text = g_string_new(NULL);
    for (guint i = 0; !obstacle.kind && i < passes->passes->len; i++) {
        g_autoptr(GArray) readings = buffer_mappings_find(passes->passes->pdata[i], &matrix_task,
                                                          &(clg_shape){0}, &obstacle);
        if (readings->len)
            describe_reading(g_string_append(text, i ? "; " : ""), (BufferMapping *)readings->data);
    }
    if (obstacle.kind)
        g_string_printf(text, "%d", obstacle.kind);
    HostFindings findings = {0};
    host_calls_review(&(HostRun){recording, NULL, "", true}, &findings);
    g_free(findings.items);
    return g_string_free(text, FALSE);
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

TEST(test_the_last_laps_input_is_not_mistaken_for_this_ones)
{
    g_autoptr(GByteArray) log = log_new();
    transfer(log, RECORD_WRITE, FIRST, BYTES);
    launch(log, FIRST, SECOND, 60, 70);
    transfer(log, RECORD_WRITE, SECOND, BYTES);
    launch(log, SECOND, FIRST, 60, 70);
    launch(log, FIRST, SECOND, 60, 1);
    transfer(log, RECORD_READ, SECOND, BYTES);
    expect_plans(log, "60x70 in=out out>scratch scratch>out");
}

TEST(test_obstacles_are_named)
{
    g_autoptr(GByteArray) log = log_new();
    transfer(log, RECORD_WRITE, FIRST, BYTES);
    launch(log, FIRST, SECOND, 60, 70);
    expect_obstacle(log, OBSTACLE_NO_READ);
    transfer(log, RECORD_READ, SECOND, 4);
    expect_obstacle(log, OBSTACLE_BUFFERS);
    launch(log, FIRST, SECOND, 60, 70);
    transfer(log, RECORD_READ, SECOND, BYTES);
    expect_obstacle(log, OBSTACLE_DATA_DEPENDENT);
    put(log, (Record){.kind = RECORD_OTHER}, "clCreateImage");
    expect_obstacle(log, OBSTACLE_UNDESCRIBED);
    put(log, (Record){.kind = RECORD_FULL}, NULL);
    expect_obstacle(log, OBSTACLE_INCOMPLETE);

    g_autoptr(GByteArray) endless = log_new();
    transfer(endless, RECORD_WRITE, FIRST, BYTES);
    for (int i = 0; i < CLG_MAX_STEPS; i++)
        launch(endless, FIRST, SECOND, 60, i);
    transfer(endless, RECORD_READ, SECOND, BYTES);
    expect_obstacle(endless, OBSTACLE_TOO_LONG);
}

TEST(test_build_options_are_respelt)
{
    clg_plan plan = {0};
    replay_add_options(&plan, "-D TILE=4\t-I src -Iinclude -w  -cl-mad-enable -DA");
    assert_string_equal(plan.options, "-DTILE=4 -cl-mad-enable -DA");
}

static void add_random_call(GByteArray *log, GRand *random)
{
    const uint64_t a = g_rand_int_range(random, FIRST, THIRD + 1);
    const uint64_t b = g_rand_int_range(random, FIRST, THIRD + 1);
    const int choice = g_rand_int_range(random, 0, 10);
    if (choice < 4)
        launch(log, a, b, 60, 70);
    else if (choice < 8)
        transfer(log, choice % 2 ? RECORD_READ : RECORD_WRITE, a, BYTES);
    else
        put(log,
            (Record){.kind = g_rand_int_range(random, 0, RECORD_KINDS),
                     .object = a,
                     .transfer = {0, BYTES, g_rand_int_range(random, 0, 64), 0, b}},
            NULL);
}

TEST(test_any_recording_gives_plans_or_an_obstacle)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int plans = 0;
    for (int round = 0; round < 4000; round++) {
        g_autoptr(GByteArray) log = log_new();
        for (int calls = g_rand_int_range(random, 0, 12); calls > 0; calls--)
            add_random_call(log, random);
        for (int flips = round % 4; flips > 0; flips--)
            log->data[g_rand_int_range(random, 0, log->len)] = g_rand_int(random);
        g_autofree char *text = describe(log);
        assert_true(*text);
        plans += strchr(text, '>') != NULL;
    }
    assert_in_range(plans, 100, 3900);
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
        static const char *const names[] = {"",          "all-arrays", "one-array", "reads-only",
                                            "elements",  "bits",       "brackets",  "unit",
                                            "truncated", "zero",       "constant",  "formula"};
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
        cmocka_unit_test(test_back_and_forth_leaves_the_input_alone),
        cmocka_unit_test(test_the_last_laps_input_is_not_mistaken_for_this_ones),
        cmocka_unit_test(test_obstacles_are_named),
        cmocka_unit_test(test_build_options_are_respelt),
        cmocka_unit_test(test_any_recording_gives_plans_or_an_obstacle),
        cmocka_unit_test(test_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
