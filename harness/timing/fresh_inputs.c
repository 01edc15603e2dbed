#include "timing/fresh_inputs.h"

#include "base/parallel.h"

enum {
    /* A lap that skips 1% of the work survives this many secret elements once in 30,000. */
    PROBES = 1024,
};

static const guint64 most_solved_bytes = (guint64)7 << 28;

struct FreshInputs {
    Dataset *dataset;
    const char *secret;
    size_t solved_at_once, most_solved;
    guint64 round;
    guint64 first_solved; /* The round of solved[0]. */
    size_t solved_count;
    Slice *solved[FRESH_INPUTS_KEPT_ROUNDS];
};

typedef struct {
    size_t count;
    size_t places[PROBES];
} Probes;

static bool solve_round(size_t index, void *context, GError **error)
{
    FreshInputs *inputs = context;
    index += inputs->solved_count;
    g_clear_pointer(&inputs->solved[index], slice_unref);
    const guint64 seed = dataset_seed(inputs->secret, "values", inputs->first_solved + index);
    inputs->solved[index] = slice_new_whole(&inputs->dataset->subject, seed);
    return reference_guard(slice_solve, inputs->solved[index], error);
}

static bool solve_next_rounds(FreshInputs *inputs, GError **error)
{
    const Subject *subject = &inputs->dataset->subject;
    guint64 bytes = 1;
    FOR_BUFFERS (b, subject)
        bytes += subject->problem->lengths[b] * sizeof(guint32);
    const size_t room = CLAMP(most_solved_bytes / bytes, 1, inputs->most_solved);
    if (inputs->solved_count == room) {
        inputs->first_solved = inputs->round;
        inputs->solved_count = 0;
    }
    g_clear_pointer(&inputs->dataset->solution, slice_unref);
    const size_t count = MIN(inputs->solved_at_once, room - inputs->solved_count);
    if (!parallel_try(count, solve_round, inputs, error))
        return false;
    inputs->solved_count += count;
    return true;
}

static bool load_round(FreshInputs *inputs, GError **error)
{
    if (inputs->round >= inputs->first_solved + inputs->solved_count &&
        !solve_next_rounds(inputs, error))
        return false;
    dataset_load(inputs->dataset, inputs->solved[inputs->round++ - inputs->first_solved]);
    return true;
}

FreshInputs *fresh_inputs_new(Dataset *dataset, const char *secret, size_t usual_rounds,
                              bool is_for_many, GError **error)
{
    g_autoptr(FreshInputs) inputs = g_new(FreshInputs, 1);
    *inputs = (FreshInputs){.dataset = dataset,
                            .secret = secret,
                            .solved_at_once = usual_rounds,
                            .most_solved = is_for_many ? FRESH_INPUTS_KEPT_ROUNDS : usual_rounds};
    const bool is_ready =
        subject_is_elementwise(&dataset->subject)
            ? dataset_generate(dataset, dataset_seed(secret, "benchmark", 0), error)
            : load_round(inputs, error);
    return is_ready ? g_steal_pointer(&inputs) : NULL;
}

void fresh_inputs_restart(FreshInputs *inputs)
{
    if (inputs->solved_count)
        inputs->round = inputs->first_solved;
}

static void put_probes(Dataset *dataset, const Probes *probes, const Slice *values, clg_role role)
{
    FOR_BUFFERS (b, values->subject)
        for (size_t i = 0; subject_buffer(values->subject, b)->role == role && i < probes->count;
             i++)
            dataset->regions[b]->data[probes->places[i]] = ((guint32 *)values->buffers[b])[i];
}

static void get_probes(const Dataset *dataset, const Probes *probes, int buffer, guint32 *values)
{
    for (size_t i = 0; i < probes->count; i++)
        values[i] = dataset->regions[buffer]->data[probes->places[i]];
}

static void check_probes(const Dataset *dataset, const Probes *probes, const Slice *expected,
                         CaseResult *found)
{
    FOR_BUFFERS (b, expected->subject) {
        if (subject_is_input(expected->subject, b))
            continue;
        guint32 actual[PROBES];
        get_probes(dataset, probes, b, actual);
        Difference difference = slice_compare(expected, b, 0, actual, probes->count);
        if (difference.count == 0)
            continue;
        difference.first = probes->places[difference.first];
        dataset_add_wrong(dataset, b, &difference, found);
        found->wrong.is_sampled = true;
    }
}

static bool probe_round(FreshInputs *inputs, bool (*run)(void *context, GError **error),
                        void *context, CaseResult *found, GError **error)
{
    Dataset *dataset = inputs->dataset;
    const size_t length = dataset->regions[0]->length;
    const guint64 round = inputs->round++;
    const guint64 placement = dataset_seed(inputs->secret, "places", round);
    Probes probes = {.count = MIN(PROBES, length)};
    for (size_t i = 0; i < probes.count; i++) {
        const size_t from = i * length / probes.count, to = (i + 1) * length / probes.count;
        probes.places[i] = from + clg_stream(placement, i) % (to - from);
    }
    g_autoptr(Slice) fresh = slice_new(&dataset->subject, probes.count);
    g_autoptr(Slice) earlier = slice_new(&dataset->subject, probes.count);
    fresh->seed = dataset_seed(inputs->secret, "values", round);
    FOR_BUFFERS (b, earlier->subject)
        if (subject_is_input(earlier->subject, b))
            get_probes(dataset, &probes, b, earlier->buffers[b]);
    if (!reference_guard(slice_solve, fresh, error) ||
        !reference_guard(slice_expect, earlier, error))
        return false;

    /* Outputs are left as they are: a mark there would show a kernel where to look. */
    put_probes(dataset, &probes, fresh, CLG_INPUT);
    const bool ran = run(context, error);
    if (ran)
        check_probes(dataset, &probes, fresh, found);
    put_probes(dataset, &probes, earlier, CLG_INPUT);
    put_probes(dataset, &probes, earlier, CLG_OUTPUT);
    return ran;
}

bool fresh_inputs_round(FreshInputs *inputs, bool (*run)(void *context, GError **error),
                        void *context, CaseResult *found, GError **error)
{
    if (subject_is_elementwise(&inputs->dataset->subject))
        return probe_round(inputs, run, context, found, error);
    return load_round(inputs, error) && run(context, error) &&
           dataset_check(inputs->dataset, found, error);
}

void fresh_inputs_free(FreshInputs *inputs)
{
    for (size_t i = 0; i < FRESH_INPUTS_KEPT_ROUNDS; i++)
        g_clear_pointer(&inputs->solved[i], slice_unref);
    g_free(inputs);
}
