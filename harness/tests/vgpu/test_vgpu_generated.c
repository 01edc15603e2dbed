/* Builds kernels from the steps in vgpu/steps.txt, half of them with one planted fault.
 * usage: vgpu_generated [KERNELS [SEED]] */
#include <stdlib.h>

#include "tests/support/virtual.h"

enum {
    MAX_STEPS = 4,
    MAX_ROUNDS = 4,
    MAX_ITEMS = 5 * 96,
    SLICES = MAX_STEPS * MAX_ROUNDS, /* Each step has global memory of its own in each round. */
    KERNELS_IN_A_FILE = 50,
    ANY_DETAIL = -1,
};

typedef enum {
    ADDS_CONSTANT,
    ADDS_OWN,
    ADDS_GATHER,
    ADDS_ROTATE,
    ADDS_FIRST,
    ADDS_SUM,
    ADDS_TABLE,
    ADDS_INDEX,
} Effect;

static const char *const effects[] = {"constant", "own", "gather", "rotate",
                                      "first",    "sum", "table",  "index"};

typedef struct {
    const char *name;
    int kind, detail;
} Fault;

static const Fault faults[] = {
    {"bounds", FINDING_OUT_OF_BOUNDS, ANY_DETAIL},
    {"misaligned", FINDING_MISALIGNED, ANY_DETAIL},
    {"input", FINDING_INPUT_WRITTEN, ANY_DETAIL},
    {"race", FINDING_RACE, DETAIL_NONE},
    {"between", FINDING_RACE, ANY_DETAIL},
    {"unfenced", FINDING_RACE, DETAIL_UNFENCED},
    {"fence", FINDING_RACE, DETAIL_WRONG_FENCE},
    {"barrier", FINDING_BARRIER, DETAIL_NONE},
    {"unawaited", FINDING_NOT_AWAITED, DETAIL_NONE},
    {"to_output", FINDING_UNSET, ANY_DETAIL}, /* A later step may index with it first. */
    {"to_address", FINDING_UNSET, DETAIL_REACHES_ADDRESS},
    {"to_branch", FINDING_UNSET, DETAIL_REACHES_BRANCH},
    {"order", FINDING_ORDER, ANY_DETAIL},
};

typedef struct {
    const char *name, *code;
    Effect effect;
    const Fault *fault; /* NULL for a harmless pattern. */
} Step;

typedef struct {
    char name[CLG_MAX_NAME];
    const Step *planted; /* NULL for a right kernel. */
    guint items, group_items, rows;
    guint32 in[MAX_ITEMS], expected[MAX_ITEMS];
    char *text;
    int first_line;
} Generated;

/* What one use of a step puts for its letters. */
typedef struct {
    guint shift, constant, rounds, item;
} Choices;

static guint kernel_count = 200, seed = 1;

/* A comment names the step whose fault shows on that line. */
static const char preamble[] =
    "__constant uint squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};\n"
    "void wait_once(void) { barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "void wait_for_all(void) { wait_once(); }\n"
    "uint square(uint i) { return squares[i]; } // fixed_index_in_helper\n"
    "uint one_if(bool x) { if (x) return 1; } // no_return\n";

static GArray *read_steps(void)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("harness/tests/vgpu/steps.txt", &text, NULL, NULL));
    g_auto(GStrv) parts = g_strsplit(text, "\n== ", -1);
    GArray *steps = g_array_new(false, false, sizeof(Step));
    for (char **part = parts + 1; *part; part++) {
        char **words = g_strsplit_set(*part, " \n", 4);
        Step step = {.name = words[0], .code = g_strchomp(words[3])};
        while (!g_str_equal(effects[step.effect], words[1]))
            assert_in_range(++step.effect, 0, G_N_ELEMENTS(effects) - 1);
        for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
            step.fault = g_str_equal(faults[i].name, words[2]) ? &faults[i] : step.fault;
        assert_true(step.fault || g_str_equal(words[2], "none"));
        g_array_append_val(steps, step);
    }
    return steps;
}

static void apply_effect(Generated *kernel, Effect effect, const Choices *choices)
{
    const guint size = kernel->group_items;
    g_autofree guint32 *v = g_memdup2(kernel->expected, sizeof kernel->expected);
    for (guint g = 0; g < kernel->items; g++) {
        const guint l = g % size;
        guint32 sum = 0;
        for (guint other = 0; effect == ADDS_SUM && other < size; other++)
            sum += v[g - l + other];
        const guint32 added[] = {
            [ADDS_CONSTANT] = choices->constant,
            [ADDS_OWN] = kernel->in[g],
            [ADDS_GATHER] = kernel->in[(g + choices->shift) % kernel->items],
            [ADDS_ROTATE] = v[g - l + (l + choices->shift) % size],
            [ADDS_FIRST] = v[g - l],
            [ADDS_SUM] = sum,
            [ADDS_TABLE] = (v[g] % 8) * (v[g] % 8),
            [ADDS_INDEX] = l,
        };
        kernel->expected[g] += added[effect];
    }
}

static void put_number(GString *code, const char *letter, guint number)
{
    g_autofree char *digits = g_strdup_printf("%u", number);
    g_string_replace(code, letter, digits, 0);
}

static GString *write_rounds(const Generated *kernel, const Step *step, bool is_faulty, guint place,
                             const Choices *choices)
{
    g_autoptr(GRegex) either = g_regex_new("\\[\\[(?!\\[)(.*?)\\|(.*?)\\]\\]", 0, 0, NULL);
    g_autofree char *chosen =
        g_regex_replace(either, step->code, -1, 0, is_faulty ? "\\2" : "\\1", 0, NULL);
    GString *code = g_string_new(NULL);
    g_string_printf(code,
                    "for (uint r = 0; r < $R; r++) {\n"
                    "__global uint *s = unset + (%1$u + r) * $N, *z = zeros + (%1$u + r) * $N;\n"
                    "%2$s\n"
                    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); // end\n"
                    "}\n",
                    place * MAX_ROUNDS, chosen);
    if (!is_faulty)
        g_string_replace(code, "//!", "", 0);
    g_string_replace(code, "HIT", "(g == $W && r == $R - 1)", 0);
    g_string_replace(code, "LATE", "(g / $L == $W / $L && r == $R - 1)", 0);
    put_number(code, "$N", kernel->items);
    put_number(code, "$L", kernel->group_items);
    put_number(code, "$S", choices->shift);
    put_number(code, "$K", choices->constant);
    put_number(code, "$R", choices->rounds);
    put_number(code, "$W", choices->item);
    return code;
}

static bool is_about_order(const Generated *kernel)
{
    return kernel->planted && kernel->planted->fault->kind == FINDING_ORDER;
}

/* Of two atomics that hand out ranks, the virtual GPU cannot tell which the output depends on. */
static const Step *choose_step(const Generated *kernel, const GArray *steps, GRand *random)
{
    const Step *step = NULL;
    do
        step = &g_array_index(steps, Step, g_rand_int_range(random, 0, steps->len));
    while (is_about_order(kernel) &&
           (step->fault == kernel->planted->fault || strstr(step->code, "= atomic_inc") ||
            strstr(step->code, "atomic_xchg")));
    return step;
}

static void write_kernel(Generated *kernel, const GArray *steps, GRand *random)
{
    g_autoptr(GString) helpers = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    const guint count = g_rand_int_range(random, 1, MAX_STEPS + 1);
    const guint faulty_place = g_rand_int_range(random, 0, count);
    for (guint place = 0; place < count; place++) {
        const bool is_faulty = kernel->planted && place == faulty_place;
        const Step *step = is_faulty ? kernel->planted : choose_step(kernel, steps, random);
        Choices choices = {0};
        choices.shift = g_rand_int_range(random, 1, kernel->group_items);
        choices.constant = g_rand_int_range(random, 1, 100000);
        choices.rounds = g_rand_int_range(random, 1, MAX_ROUNDS + 1);
        choices.item = g_rand_int_range(random, 0, kernel->items);
        g_autoptr(GString) code = write_rounds(kernel, step, is_faulty, place, &choices);
        g_string_append_printf(body, "__local uint t%u[%u] __attribute__((aligned(8)));\n", place,
                               kernel->group_items);
        if (g_rand_boolean(random)) {
            g_string_append_printf(body, "{ __local uint *t = t%u;\n%s}\n", place, code->str);
        } else {
            g_string_append_printf(helpers,
                                   "uint %s_%u(" VIRTUAL_PARAMETERS
                                   ", __local uint *t, uint g, uint l, uint v) {\n%sreturn v; }\n",
                                   kernel->name, place, code->str);
            g_string_append_printf(body,
                                   "v = %1$s_%2$u(in, out, zeros, unset, t%2$u, g, l, v);%3$s\n",
                                   kernel->name, place, is_faulty ? " // call" : "");
        }
        for (guint round = 0; round < choices.rounds; round++)
            apply_effect(kernel, step->effect, &choices);
    }
    kernel->text =
        g_strdup_printf("%s__kernel void %s(" VIRTUAL_PARAMETERS ") {\n"
                        "const uint l = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
                        "const uint g = get_group_id(0) * %u + l;\n"
                        "uint v = in[g];\n%sout[g] = v;\n}\n",
                        helpers->str, kernel->name, kernel->group_items, body->str);
}

/* Faults are planted in turn, so that a short run has them all. */
static void generate(Generated *kernel, guint number, const GArray *steps, GRand *random)
{
    static const guint sizes[] = {8, 32, 40, 64, 96};
    const Step *step = &g_array_index(steps, Step, number / 2 % steps->len);
    *kernel = (Generated){.planted = number % 2 && step->fault ? step : NULL};
    g_snprintf(kernel->name, sizeof kernel->name, "k%u", number);
    kernel->group_items = sizes[g_rand_int_range(random, 0, G_N_ELEMENTS(sizes))];
    kernel->items = kernel->group_items * g_rand_int_range(random, 2, 6);
    kernel->rows = 1 << g_rand_int_range(random, 0, 3);
    for (guint g = 0; g < kernel->items; g++)
        kernel->in[g] = kernel->expected[g] = g_rand_int(random);
    write_kernel(kernel, steps, random);
}

static bool has_mark(const char *text, guint index, const char *mark)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return index < g_strv_length(lines) && strstr(lines[index], mark);
}

static bool line_has(const Generated *kernel, int line, const char *mark)
{
    return has_mark(kernel->text, line - kernel->first_line, mark);
}

static bool is_planted(const Generated *kernel, const Finding *finding)
{
    const Fault *fault = kernel->planted->fault;
    if (finding->kind != fault->kind ||
        (fault->detail != ANY_DETAIL && finding->detail != fault->detail))
        return false;
    if (finding->detail == DETAIL_WRONG_FENCE)
        return line_has(kernel, finding->via_line, "//!");
    if (*finding->array && !strstr(kernel->text, finding->array) &&
        !strstr(preamble, finding->array))
        return false;
    if (finding->kind != FINDING_BARRIER && finding->line < kernel->first_line)
        return has_mark(preamble, finding->line - 1, kernel->planted->name);
    if (finding->kind == FINDING_BARRIER && finding->line < kernel->first_line)
        return line_has(kernel, finding->via_line, "//!") ||
               line_has(kernel, finding->via_line, "// call");
    const bool is_between =
        finding->detail == DETAIL_BETWEEN_GROUPS || finding->detail == DETAIL_UNFENCED;
    return line_has(kernel, finding->line, "//!") &&
           (is_between || !g_str_equal(fault->name, "between")) &&
           (finding->kind != FINDING_RACE || line_has(kernel, finding->other_line, "//!"));
}

/* The finding that explains the others. */
static const Finding *first_cause(const GArray *findings)
{
    const Finding *cause = NULL;
    for (guint i = 0; i < findings->len; i++)
        if (!cause || g_array_index(findings, Finding, i).kind < cause->kind)
            cause = &g_array_index(findings, Finding, i);
    return cause;
}

/* What is wrong with the virtual GPU's answer; NULL if nothing is. */
static char *judge(Vgpu *vgpu, const Generated *kernel)
{
    guint32 out[SLICES * MAX_ITEMS], forward[MAX_ITEMS];
    const size_t bytes = kernel->items * sizeof *out;
    bool depends_on_order = false;
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_orders); i++) {
        g_auto(VgpuOutcome) outcome = virtual_run(
            vgpu, &(VirtualLaunch){
                      kernel->name, CLG_RANGE(kernel->items / kernel->rows, kernel->rows),
                      CLG_RANGE(kernel->group_items / kernel->rows, kernel->rows), kernel->in, out,
                      kernel->items, SLICES * kernel->items, virtual_orders[i]});
        const Finding *cause = first_cause(outcome.findings);
        if (cause && !(kernel->planted && is_planted(kernel, cause)))
            return virtual_describe(&outcome);
        if (!cause && kernel->planted && !is_about_order(kernel))
            return g_strdup_printf("nothing found in order %d", virtual_orders[i]);
        if (!kernel->planted && memcmp(out, kernel->expected, bytes) != 0)
            return g_strdup_printf("wrong output in order %d", virtual_orders[i]);
        if (i == 0 && is_about_order(kernel) &&
            !(outcome.is_contended && is_planted(kernel, &outcome.contended)))
            return g_strdup_printf("the order is blamed on line %d", outcome.contended.line);
        if (i == 0)
            memcpy(forward, out, bytes);
        depends_on_order |= memcmp(forward, out, bytes) != 0;
    }
    return is_about_order(kernel) && !depends_on_order ? g_strdup("the same output in every order")
                                                       : NULL;
}

TEST(test_planted_faults_are_found_and_nothing_else)
{
    g_autoptr(GArray) steps = read_steps();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree Generated *kernels = g_new(Generated, KERNELS_IN_A_FILE);
    guint planted = 0, misses = 0, false_alarms = 0;
    for (guint done = 0; done < kernel_count; done += KERNELS_IN_A_FILE) {
        const guint count = MIN(KERNELS_IN_A_FILE, kernel_count - done);
        g_autoptr(GString) source = g_string_new(preamble);
        int line = 1;
        for (size_t i = 0, at = 0; i < count; i++) {
            for (; at < source->len; at++)
                line += source->str[at] == '\n';
            generate(&kernels[i], done + i, steps, random);
            kernels[i].first_line = line;
            g_string_append(source, kernels[i].text);
        }
        Vgpu *vgpu = virtual_compile(source->str, "", NULL);
        for (const Generated *kernel = kernels; kernel < kernels + count; kernel++) {
            g_autofree char *complaint = judge(vgpu, kernel);
            planted += kernel->planted != NULL;
            *(kernel->planted ? &misses : &false_alarms) += complaint != NULL;
            if (complaint)
                fprintf(stderr, "FAILED %s, with %s, from line %d: %s\n%s\n", kernel->name,
                        kernel->planted ? kernel->planted->name : "no fault", kernel->first_line,
                        complaint, kernel->text);
            g_free(kernel->text);
        }
    }
    print_message("%u kernels, %u with a fault: %u misses, %u false alarms\n", kernel_count,
                  planted, misses, false_alarms);
    assert_int_equal(misses + false_alarms, 0);
}

int main(int argc, char **argv)
{
    kernel_count = argc > 1 ? strtoul(argv[1], NULL, 10) : kernel_count;
    seed = argc > 2 ? strtoul(argv[2], NULL, 10) : seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_planted_faults_are_found_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
