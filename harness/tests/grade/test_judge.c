/* The grader's decisions and parsers, and the promise that slim builds change nothing. */
#include "tests/support/support.h"

#include <math.h>

#include "base/file.h"
#include "base/install.h"
#include "device/code_hash.h"
#include "device/opencl.h"
#include "grade/grader.h"
#include "grade/grading.h"
#include "sandbox/usage.h"
#include "timing/fresh_inputs.h"
#include "timing/stopping_rule.h"

static char *hash_of_build(Context *context, const char *source, bool slim)
{
    g_autoptr(GBytes) bytes = g_bytes_new(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("test", "k.cl", bytes);
    g_autoptr(Grading) grading = grading_new(context, submission);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, bytes);
    assert_true(opencl_build_once(&grading->runner, sources, slim, "", NULL));
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    code_hash_add(checksum, grading->runner.programs.items->code);
    return g_strdup(g_checksum_get_string(checksum));
}

TEST(the_code_hash_follows_the_code_and_not_its_spelling_or_build)
{
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(Context) context = context_new(task, &(GradeOptions){.device = "POCL"}, NULL);
    static const char one[] = "kernel void k(global float *a, global int *n) { local float t[4];"
                              " t[get_local_id(0)] = sqrt(a[0]); barrier(CLK_LOCAL_MEM_FENCE);"
                              " atomic_inc(n); vstore4(vload4(0, t), get_global_id(0), a); }";
    static const char renamed[] =
        "// Note\nkernel void k(global float *x, global int *y) { local float u[4];\n"
        " u[get_local_id(0)] = sqrt(x[0]); barrier(CLK_LOCAL_MEM_FENCE);"
        " atomic_inc(y); vstore4(vload4(0, u), get_global_id(0), x); }";
    g_autofree char *slim = hash_of_build(context, one, true),
                    *full = hash_of_build(context, one, false);
    g_autofree char *same = hash_of_build(context, renamed, true);
    g_autofree char *other =
        hash_of_build(context, "kernel void k(global float *a) { a[0] = 1; }", true);
    assert_string_equal(slim, full);
    assert_string_equal(slim, same);
    assert_string_not_equal(slim, other);
}

TEST(a_warm_compiler_and_its_cached_library_give_the_same_code_whatever_the_builtins)
{
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(Context) context =
        context_new(task, &(GradeOptions){.device = "POCL", .keep_warm = true}, NULL);
    assert_int_equal(worker_pool_compiler(context->pool), ROLE_WARM_COMPILER);
    worker_pool_prepare(context->pool, ROLE_WARM_COMPILER);
    g_autoptr(GPtrArray) cached = file_list(install_cache_path("builtins"));
    assert_true(cached->len > 0);
    g_autoptr(Context) later = context_new(task, &(GradeOptions){.device = "POCL"}, NULL);
    assert_int_equal(worker_pool_compiler(later->pool), ROLE_COMPILER);
    static const char *const sources[] = {
        "kernel void k(global float *a) { a[get_global_id(0)] = sqrt(min(a[0], 2.0f)); }",
        "kernel void k(global float *a) { a[get_global_id(0)] = sqrt(cospi(a[0])); }",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *warm = hash_of_build(context, sources[i], true);
        g_autofree char *full = hash_of_build(context, sources[i], false);
        g_autofree char *cold = hash_of_build(later, sources[i], true);
        assert_string_equal(warm, full);
        assert_string_equal(cold, full);
    }
}

static Evidence *grade_aplusb(const char *source, guint64 size)
{
    g_autoptr(Task) task = task_load("aplusb", NULL);
    g_autoptr(Grader) grader =
        grader_new(task, &(GradeOptions){.device = "POCL", .size = size}, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("test", "k.cl", bytes);
    Evidence *evidence = NULL;
    grader_run_into(grader, &submission, 1, &evidence);
    return evidence;
}

TEST(the_plain_kernels_answer_never_passes_for_the_submissions)
{
    g_autoptr(Evidence) evidence =
        grade_aplusb("kernel void aplusb(global const float *a, global const float *b, global "
                     "float *c, uint n) {"
                     " uint i = get_global_id(0); if (i < n && i != 900000) c[i] = a[i] + b[i]; }",
                     1000000);
    const WrongOutput *wrong = &evidence->cases.items[evidence->cases.count - 1].wrong;
    assert_int_equal(wrong->first.index, 900000);
    assert_int_equal(wrong->unwritten, 1);
}

TEST(a_kernel_finds_the_c_library_once_it_is_loaded)
{
    static const char source[] =
        "typedef struct { float x[999]; } Block;"
        "kernel void aplusb(global const float *a, global const float *b, global float *c, uint n) "
        "{"
        " uint i = get_global_id(0); if (n == 3000000000u) *(global Block *)c = *(global Block *)a;"
        " if (i < n) c[i] = n == 3000000001u ? __builtin_fmodf(a[i], b[i]) : a[i] + b[i]; }";
    g_autoptr(Evidence) evidence = grade_aplusb(source, 999);
    assert_non_null(evidence->timing);
}

static float input_from_seed(const char *task_name, int buffer, size_t index)
{
    g_autoptr(Task) task = task_load(task_name, NULL);
    g_autoptr(Context) context =
        context_new(task, &(GradeOptions){.device = "POCL", .size = 10000}, NULL);
    g_autoptr(Dataset) dataset =
        dataset_new(context->reference, context_timed_problem(context), false, NULL);
    assert_true(dataset_generate(dataset, dataset_seed("1", "case", 512), NULL));
    return ((float *)dataset->regions[buffer]->data)[index];
}

/* Results that users have stored name their seeds. */
TEST(a_seed_gives_the_inputs_that_it_always_gave)
{
    assert_true(input_from_seed("aplusb", 0, 9000) == -2.45984734e+17F);
    assert_true(input_from_seed("spmv", 2, 9000) == -0.438759059F);
}

typedef struct {
    const Dataset *dataset;
    GHashTable *seen;
    guint32 mistake;
} Summer;

static bool add_up(void *user_data, GError **error G_GNUC_UNUSED)
{
    const Summer *summer = user_data;
    Region *const *regions = summer->dataset->regions;
    assert_int_equal(regions[1]->data[0], REGION_POISON);
    regions[1]->data[0] = summer->mistake;
    for (size_t i = 0; i < regions[0]->length; i++)
        regions[1]->data[0] += regions[0]->data[i];
    assert_true(g_hash_table_add(summer->seen, GUINT_TO_POINTER(regions[0]->data[0])));
    return true;
}

TEST(no_worker_meets_the_same_inputs_twice_and_each_lap_is_checked)
{
    g_autoptr(Task) task = task_load("sum", NULL);
    g_autoptr(Context) context =
        context_new(task, &(GradeOptions){.device = "POCL", .size = 300000}, NULL);
    g_autoptr(Dataset) dataset =
        dataset_new(context->reference, context_timed_problem(context), false, NULL);
    g_autoptr(FreshInputs) inputs = fresh_inputs_new(dataset, "secret", 2, true, NULL);
    static const int laps[] = {3, 8, 1, 14, 4};
    for (size_t worker = 0; worker < G_N_ELEMENTS(laps); worker++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        fresh_inputs_restart(inputs);
        for (int lap = 1; lap <= laps[worker]; lap++) {
            CaseResult found = {0};
            Summer summer = {dataset, seen, lap == laps[worker]};
            assert_true(fresh_inputs_round(inputs, add_up, &summer, &found, NULL));
            assert_int_equal(found.wrong.count, summer.mistake);
        }
    }
    /* The plain kernel must not run on what a crashed worker has left. */
    const guint32 first = dataset->regions[0]->data[0]++;
    assert_true(dataset_restore(dataset, NULL));
    assert_int_equal(dataset->regions[0]->data[0], first);
}

TEST(a_shared_case_is_the_one_that_its_seed_and_shape_give)
{
    g_autoptr(Task) task = task_load("sum", NULL);
    g_autoptr(Context) context = context_new(task, &(GradeOptions){.device = "POCL"}, NULL);
    JobCase one = {CASE_CHECKED, g_array_index(context->problems, Problem, 4), NULL, 4};
    const Slice *shared = solved_cases_get(context->solved, &one, 7);
    g_autoptr(Dataset) dataset = dataset_new(context->reference, &one.problem, false, NULL);
    assert_true(dataset_generate(dataset, 7, NULL) && shared->has_answer);
    assert_memory_equal(shared->buffers[0], dataset->regions[0]->data,
                        one.problem.lengths[0] * sizeof(guint32));
    assert_ptr_equal(solved_cases_get(context->solved, &one, 7), shared);
    assert_null(solved_cases_get(context->solved, &one, 8));
    one.problem.shape.size[0]++;
    assert_null(solved_cases_get(context->solved, &one, 7));
}

/* Laps whose times are off by up to a factor of noise either way. */
static Laps run_race(GRand *random, double ratio, double noise, double disturbance)
{
    Laps laps = {.pass_mark = 1.0 / 3, .precision = 0.02};
    for (double spent = 0; laps_needs_lap(&laps, spent); laps.count++) {
        laps.baseline[laps.count] =
            (Lap){0.01 * pow(noise, g_rand_double_range(random, -1, 1)), disturbance};
        laps.own[laps.count] =
            (Lap){0.01 / ratio * pow(noise, g_rand_double_range(random, -1, 1)), disturbance};
        spent += laps.baseline[laps.count].seconds + laps.own[laps.count].seconds;
    }
    return laps;
}

TEST(noise_never_moves_a_kernel_across_the_mark)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        const Laps right = run_race(random, 1, 2.5, 0.5), slow = run_race(random, 0.13, 2.5, 0.5);
        assert_true(laps_is_too_noisy(&right) || laps_ratio(&right).median > right.pass_mark);
        assert_true(laps_is_too_noisy(&slow) || laps_ratio(&slow).median < slow.pass_mark);
    }
}

TEST(laps_are_few_when_calm_and_many_near_the_mark)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    assert_int_equal(run_race(random, 1, 1.01, 0).count, 3);
    const Laps calm = run_race(random, 1.0 / 3, 1.05, 0), busy = run_race(random, 1.0 / 3, 3, 0.5);
    assert_int_equal(calm.count, LAPS_MAX);
    assert_false(laps_is_too_noisy(&calm));
    assert_true(laps_is_too_noisy(&busy));
}

TEST(a_disturbed_lap_never_beats_the_peak_or_sets_it)
{
    const Laps laps = {.count = 3, .own = {{1, 0.75}, {1, 0.75}, {1, 0.75}}};
    assert_float_equal(laps_seconds(&laps, 0.5).median, 1, 1e-6);
    assert_float_equal(laps_seconds(&laps, 2).median, 4, 1e-6);
    assert_true(laps_best_calm_seconds(&laps) == 0);
    assert_true(laps_best_calm_seconds(&(Laps){.count = 3, .own = {{1, 0.5}, {3, 0}, {2, 0.05}}}) ==
                2);
}

TEST(a_baseline_lap_is_shared_only_when_fresh_calm_and_far_from_the_mark)
{
    const Lap calm = {0.01, 0}, disturbed = {0.01, 0.5};
    Laps laps = {.pass_mark = 1.0 / 3};
    assert_true(laps_shares_baseline(&laps, &calm, 0.02));
    assert_false(laps_shares_baseline(&laps, &calm, 1));
    assert_false(laps_shares_baseline(&laps, &disturbed, 0.02));
    laps = (Laps){.pass_mark = 1.0 / 3, .count = 1, .own = {calm}, .baseline = {calm}};
    assert_true(laps_shares_baseline(&laps, &calm, 0.02));
    laps = (Laps){.pass_mark = 0, .count = 2, .own = {calm, calm}, .baseline = {calm, calm}};
    assert_false(laps_shares_baseline(&laps, &calm, 0.02));
    laps = (Laps){.pass_mark = 1.0 / 3, .count = 1, .own = {{0.02, 0}}, .baseline = {calm}};
    assert_false(laps_shares_baseline(&laps, &calm, 0.02));
}

TEST(a_lap_between_two_of_the_baseline_goes_against_their_mean)
{
    Laps laps = {.pass_mark = 1.0 / 3, .precision = 0.01};
    static const double baselines[] = {0.04, 0.04, 0.01};
    for (; laps.count < G_N_ELEMENTS(baselines); laps.count++) {
        laps_set_baseline(&laps, &(Lap){baselines[laps.count], 0}, laps.count == 1);
        laps.own[laps.count] = (Lap){0.01, 0};
    }
    assert_float_equal(laps_ratio(&laps).median, 2, 1e-6);
    laps.own[0].seconds = laps.own[2].seconds = 0.005;
    laps.baseline[2].seconds = 0.03;
    assert_true(laps_is_decided(&laps) && laps_needs_lap(&laps, 0.1));
    laps.most_laps = 3;
    assert_false(laps_needs_lap(&laps, 0.1));
}

TEST(two_laps_share_a_baseline_and_are_enough_only_if_they_agree)
{
    const Lap lap = {0.01, 0};
    Laps laps = {
        .precision = 0.04, .usual_laps = 2, .count = 1, .own = {lap, lap}, .baseline = {lap, lap}};
    assert_true(laps_needs_lap(&laps, 0.02));
    assert_true(laps_shares_baseline(&laps, &lap, 0.02));
    laps.count = 2;
    assert_false(laps_needs_lap(&laps, 0.04));
    laps.own[1].seconds = 0.012;
    assert_true(laps_needs_lap(&laps, 0.04));
}

TEST(a_few_tiny_laps_do_not_cost_a_point)
{
    const Laps laps = {.pass_mark = 1.0 / 3,
                       .count = 3,
                       .own = {{1e-3, 0}, {1e-3, 0}, {1e-3, 0}},
                       .baseline = {{4e-5, 0}, {4e-5, 0}, {4e-5, 0}}};
    assert_true(laps_needs_lap(&laps, 0.01));
}

TEST(a_lap_is_charged_only_for_its_own_time)
{
    static const struct {
        Usage after;
        double seconds;
    } laps[] = {
        {{10, 20, 0, 0, {10, 10}}, 10},  /* Two cores to itself. */
        {{30, 20, 40, 0, {30, 30}}, 10}, /* A third of each. */
        {{25, 20, 0, 15, {10, 10}}, 10}, /* Finished while we waited to read the clock. */
        {{60, 20, 40, 0, {60, 0}}, 20},  /* One thread does it all, on a busy machine. */
        {{50, 2, 0, 0, {1, 1}}, 50},     /* Asleep. */
        {{10, 20, 80, 0, {10, 10, 10, 10, 10, 10, 10, 10, 10, 10}}, 10}, /* Crowding itself. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(laps); i++)
        assert_float_equal(usage_lap_seconds(&(Usage){0}, &laps[i].after, 2), laps[i].seconds,
                           1e-6);
}

TEST(floats_must_match_in_bits_but_for_nan_and_flushing)
{
    static const struct {
        guint32 expected, actual;
        bool flushes;
        float slack;
        size_t wrong;
    } cases[] = {
        {0x7FC00000, 0xFFC00001, false, 0, 0}, {0x80000000, 0x00000000, false, 0, 1},
        {0x00000001, 0x00000000, false, 0, 1}, {0x00000001, 0x00000000, true, 0, 0},
        {0x3F800000, 0x3F800001, false, 0, 1}, {0x3F800000, 0x3F800001, false, 1e-6F, 0},
        {0x3F800000, 0x7FC00000, false, 9, 1}, {0x7F7FFFFF, 0x7F800000, false, INFINITY, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Comparison comparison = {CLG_FLOAT,        cases[i].flushes, &cases[i].expected,
                                       &cases[i].actual, &cases[i].slack,  1};
        assert_int_equal(compare_arrays(&comparison).count, cases[i].wrong);
    }
}

TEST(a_message_arrives_whole_in_pieces_of_any_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Message) sent = message_new("run");
    sent->blob = g_bytes_new_take(g_strnfill(300, '\n'), 301);
    g_autoptr(GBytes) encoded = message_encode(sent);
    const guint8 *bytes = g_bytes_get_data(encoded, NULL);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GByteArray) received = g_byte_array_new();
        g_autoptr(Message) message = NULL;
        bool garbled = false;
        for (size_t at = 0, piece; at < g_bytes_get_size(encoded); at += piece) {
            assert_null(message);
            piece = g_rand_int_range(random, 1, MIN(40, g_bytes_get_size(encoded) - at) + 1);
            message = message_decode(g_byte_array_append(received, bytes + at, piece), &garbled);
            assert_false(garbled);
        }
        assert_true(message && cJSON_Compare(message->json, sent->json, true) &&
                    g_bytes_equal(message->blob, sent->blob));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_code_hash_follows_the_code_and_not_its_spelling_or_build),
        cmocka_unit_test(noise_never_moves_a_kernel_across_the_mark),
        cmocka_unit_test(laps_are_few_when_calm_and_many_near_the_mark),
        cmocka_unit_test(a_disturbed_lap_never_beats_the_peak_or_sets_it),
        cmocka_unit_test(
            a_warm_compiler_and_its_cached_library_give_the_same_code_whatever_the_builtins),
        cmocka_unit_test(a_kernel_finds_the_c_library_once_it_is_loaded),
        cmocka_unit_test(no_worker_meets_the_same_inputs_twice_and_each_lap_is_checked),
        cmocka_unit_test(a_baseline_lap_is_shared_only_when_fresh_calm_and_far_from_the_mark),
        cmocka_unit_test(a_lap_between_two_of_the_baseline_goes_against_their_mean),
        cmocka_unit_test(a_seed_gives_the_inputs_that_it_always_gave),
        cmocka_unit_test(the_plain_kernels_answer_never_passes_for_the_submissions),
        cmocka_unit_test(two_laps_share_a_baseline_and_are_enough_only_if_they_agree),
        cmocka_unit_test(a_shared_case_is_the_one_that_its_seed_and_shape_give),
        cmocka_unit_test(a_few_tiny_laps_do_not_cost_a_point),
        cmocka_unit_test(a_lap_is_charged_only_for_its_own_time),
        cmocka_unit_test(floats_must_match_in_bits_but_for_nan_and_flushing),
        cmocka_unit_test(a_message_arrives_whole_in_pieces_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
