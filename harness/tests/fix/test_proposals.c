/* The edits that are proposed, before any is graded. */
#include <string.h>

#include "fix/accesses.h"
#include "fix/barriers.h"
#include "fix/build_errors.h"
#include "fix/guards.h"
#include "fix/patch.h"
#include "submission/submission.h"
#include "tests/support/support.h"

#define HEAD "kernel void k(global const float *a, global float *c, uint w, uint h)\n{\n"
#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE);"

typedef void (*Propose)(Editor *editor, const Finding *finding);

static SourceFile *file_of(const char *text)
{
    return source_file_new("k.cl", g_bytes_new(text, strlen(text)));
}

static void expect_first(const Proposals *proposals, const char *want)
{
    g_autofree char *got = proposals->count
                               ? g_strndup(g_bytes_get_data(proposals->items->bytes, NULL),
                                           g_bytes_get_size(proposals->items->bytes))
                               : g_strdup("nothing");
    assert_string_equal(got, want);
}

static void pad(Editor *editor, const Finding *finding)
{
    accesses_propose_padding(editor, finding->line);
}

static void stay(Editor *editor, const Finding *finding G_GNUC_UNUSED)
{
    guards_propose_instead_of_return(editor, function_named(editor->code, "k"));
}

/* The finding's lines count from the head's first, so a body starts on line 3. */
static const struct {
    Propose propose;
    Finding finding;
    const char *body, *want;
} faults[] = {
    {guards_propose,
     {.line = 4, .array = "c", .is_buffer = 1},
     "\tuint x = get_global_id(0), y = get_global_id(1); // Mine.\n\tc[y * w + x] = 1;\n",
     "\tuint x = get_global_id(0), y = get_global_id(1); // Mine.\n\tif (x >= w || y >= h)\n"
     "\t\treturn;\n\tc[y * w + x] = 1;\n"},
    {guards_propose,
     {.line = 5, .array = "c", .is_buffer = 1},
     "  uint x = get_global_id(0), y = get_global_id(1);\n  if (x > w || h < y) return;\n"
     "  c[y * w + x] = 1;\n",
     "  uint x = get_global_id(0), y = get_global_id(1);\n  if (x >= w || h <= y) return;\n"
     "  c[y * w + x] = 1;\n"},
    {guards_propose,
     {.line = 4, .array = "a", .is_buffer = 1},
     "  uint i = get_global_id(0);\n  t[l] = a[i];\n  " BARRIER "\n",
     "  uint i = get_global_id(0);\n  t[l] = i < h ? a[i] : 0;\n  " BARRIER "\n"},
    {guards_propose,
     {.line = 3, .array = "c", .is_buffer = 1},
     "  c[get_global_id(0)] = h;\n",
     "  if (get_global_id(0) >= w)\n    return;\n  c[get_global_id(0)] = h;\n"},
    {stay,
     {0},
     "  if (i >= w) return;\n  t[l] = a[i];\n  " BARRIER "\n  c[i] = t[0];\n",
     "  t[l] = i < w ? a[i] : 0;\n  " BARRIER "\n  if (i < w)\n    c[i] = t[0];\n"},
    {barriers_propose_for_race,
     {.line = 5, .other_line = 3, .array = "t", .is_local = 1},
     "  t[l] = 1;\n#pragma unroll\n  for (;;) s += t[j];\n",
     "  t[l] = 1;\n  " BARRIER "\n#pragma unroll\n  for (;;) s += t[j];\n"},
    {barriers_propose_for_race,
     {.line = 4, .other_line = 4, .array = "t", .is_local = 1},
     "  for (;;)\n    if (l < d) t[l] += t[l + d];\n",
     "  for (;;) {\n    if (l < d) t[l] += t[l + d];\n    " BARRIER "\n  }\n"},
    {barriers_propose_for_race,
     {.detail = DETAIL_WRONG_FENCE, .via_line = 3, .is_local = 1},
     "  barrier(CLK_GLOBAL_MEM_FENCE);\n",
     "  " BARRIER "\n"},
    {barriers_propose_outside_if,
     {.line = 5},
     "  if (l < d) {\n    t[l] = 1;\n    " BARRIER "\n  }\n",
     "  if (l < d) {\n    t[l] = 1;\n  }\n  " BARRIER "\n"},
    {barriers_propose_wait,
     {.line = 4, .other_line = 3},
     "  event_t e = async_work_group_copy(t, a, w, 0);\n  c[l] = t[l];\n",
     "  event_t e = async_work_group_copy(t, a, w, 0);\n  wait_group_events(1, &e);\n"
     "  c[l] = t[l];\n"},
    {accesses_propose_zero, {.line = 3, .element = "s"}, "  float r, s;\n", "  float r, s = 0;\n"},
    {accesses_propose_unaligned,
     {.line = 3},
     "  v = *(global float4 *)(a + i);\n",
     "  v = vload4(0, a + i);\n"},
    {pad,
     {.line = 4},
     "  local float t[T][T];\n  s = t[x][y];\n",
     "  local float t[T][T + 1];\n  s = t[x][y];\n"},
};

TEST(test_each_fault_gets_its_usual_cure_with_any_line_ends)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults) * G_N_ELEMENTS(line_ends); i++) {
        const size_t row = i / G_N_ELEMENTS(line_ends);
        g_autoptr(GString) text = g_string_new(NULL), want = g_string_new(NULL);
        g_string_printf(text, HEAD "%s}\n", faults[row].body);
        g_string_printf(want, HEAD "%s}\n", faults[row].want);
        g_string_replace(text, "\n", line_ends[i % G_N_ELEMENTS(line_ends)], 0);
        g_string_replace(want, "\n", line_ends[i % G_N_ELEMENTS(line_ends)], 0);
        SourceFile *file = file_of(text->str);
        g_auto(Proposals) proposals = {0};
        g_autoptr(Editor) editor = editor_new(file, false, RULE_CRASH, &proposals);
        faults[row].propose(editor, &faults[row].finding);
        expect_first(&proposals, want->str);
        source_file_free(file);
    }
}

static const struct {
    BuildError error;
    const char *text, *want;
} errors[] = {
    {{1, 6, "expected ';' after expression"}, "x = 1 // One.\ny = 2;", "x = 1; // One.\ny = 2;"},
    {{1, 5, "use of undeclared identifier 'idy'; did you mean 'idx'?"}, "x = idy;", "x = idx;"},
    {{1, 5, "use of undeclared identifier 'blockIdx'"}, "x = blockIdx.y;", "x = get_group_id(1);"},
    {{1, 8, "extraneous ')' before ';'"}, "x = (1));", "x = (1);"},
    {{1, 21, "pointer arguments to kernel functions must reside in '__global'"},
     "void k(const float *a) {}",
     "void k(__global const float *a) {}"},
    {{1, 43,
      "passing '__local int *' to parameter of type 'int *' changes address space of pointer"},
     "void f(int n, int *p) {} void k() { f(1,  t); }",
     "void f(int n, __local int *p) {} void k() { f(1,  t); }"},
    {{0, 0, ""}, "с[i] = а[i] − 1; // сумма", "c[i] = a[i] - 1; // сумма"},
    {{0, 0, ""}, "\xF1[i] = 1; // \xF1", "c[i] = 1; // \xF1"},
    {{0, 0, ""}, "int сумма;", "nothing"},
};

TEST(test_build_errors_are_mended)
{
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
        SourceFile *file = file_of(errors[i].text);
        g_auto(Proposals) proposals = {0};
        g_autoptr(Editor) editor = editor_new(file, false, RULE_BUILD_ERROR, &proposals);
        build_errors_mend(editor, &errors[i].error);
        build_errors_mend_characters(editor);
        editor_propose(editor);
        expect_first(&proposals, errors[i].want);
        source_file_free(file);
    }
}

/* Applies a patch as a reader of the JSON would. */
static void expect_patch_makes(const char *text, const cJSON *patch, GBytes *edited)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) made = g_string_new(NULL);
    for (int line = 1; lines[line]; line++)
        if (line == json_number(patch, "first_line", 0))
            g_string_append_printf(made, "%s\n", json_string(patch, "replacement", NULL));
        else if (line < json_number(patch, "first_line", 0) ||
                 line > json_number(patch, "last_line", 0))
            g_string_append_printf(made, "%s\n", lines[line - 1]);
    assert_int_equal(made->len, g_bytes_get_size(edited));
    assert_memory_equal(made->str, g_bytes_get_data(edited, NULL), made->len);
}

TEST(test_mangled_sources_give_patches_that_make_the_edit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int patches = 0;
    for (int round = 0; round < 3000; round++) {
        const size_t row = round % G_N_ELEMENTS(faults);
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, HEAD "%s}\n", faults[row].body);
        for (int slips = round % 5; slips--;)
            text->str[g_rand_int_range(random, 0, (int)text->len - 1)] =
                "(){}[];,=*\n "[g_rand_int_range(random, 0, 12)];
        SourceFile *file = file_of(text->str);
        g_auto(Proposals) proposals = {0};
        g_autoptr(Editor) editor = editor_new(file, false, RULE_CRASH, &proposals);
        if (round % 4 == 0)
            editor->steps_left = g_rand_int_range(random, 0, 2000);
        for (size_t other = 0; other < G_N_ELEMENTS(faults); other++)
            faults[other].propose(editor, &faults[row].finding);
        BuildError error = errors[round % G_N_ELEMENTS(errors)].error;
        error.line = g_rand_int_range(random, 1, 9);
        build_errors_mend(editor, &error);
        editor_propose(editor);
        FOR_ITEMS (proposal, proposals) {
            g_autoptr(cJSON) patch = patch_new(file, proposal->bytes);
            if (patch)
                expect_patch_makes(text->str, patch, proposal->bytes);
            patches += patch != NULL;
        }
        source_file_free(file);
    }
    assert_true(patches > 1500);
}

TEST(test_a_tangled_source_is_given_up)
{
    g_autoptr(GString) text = g_string_new(HEAD);
    for (int i = 0; i < 800; i++)
        g_string_append(text, "if (i <= w) ");
    for (int i = 0; i < 800; i++)
        g_string_append(text, "c[i] = ");
    SourceFile *file = file_of(g_string_append(text, "1;\n}\n")->str);
    g_auto(Proposals) proposals = {0};
    g_autoptr(Editor) editor = editor_new(file, false, RULE_CRASH, &proposals);
    const Finding finding = {
        .line = 3, .array = "c", .element = "c", .kernel = "k", .is_buffer = 1};
    for (size_t row = 0; row < G_N_ELEMENTS(faults); row++)
        faults[row].propose(editor, &finding);
    expect_first(&proposals, "nothing");
    source_file_free(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_fault_gets_its_usual_cure_with_any_line_ends),
        cmocka_unit_test(test_build_errors_are_mended),
        cmocka_unit_test(test_mangled_sources_give_patches_that_make_the_edit),
        cmocka_unit_test(test_a_tangled_source_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
