#include "task/challenge.h"

#include "base/parallel.h"

enum {
    /* A lap that skips 1% of the work survives this many secret elements once in 30,000. */
    PROBES = 1024,
    SOLVED_AT_ONCE = 3,
};

static const guint64 most_solved_bytes = (guint64)7 << 28;

struct Challenge {
    Dataset *dataset;
    const char *secret;
    size_t most_solved;
    guint64 round;
    guint64 first_solved; /* The round of solved[0]. */
    size_t solved_count;
    Slice *solved[CHALLENGE_KEPT_ROUNDS];
};

typedef struct {
    size_t count;
    size_t places[PROBES];
} Probes;

static bool solve_round(size_t index, void *context, GError **error)
{
    Challenge *challenge = context;
    index += challenge->solved_count;
    g_clear_pointer(&challenge->solved[index], slice_unref);
    const guint64 seed = dataset_seed(challenge->secret, "values", challenge->first_solved + index);
    challenge->solved[index] = slice_new_whole(&challenge->dataset->subject, seed);
    return reference_guard(slice_solve, challenge->solved[index], error);
}

static bool solve_next_rounds(Challenge *challenge, GError **error)
{
    const Subject *subject = &challenge->dataset->subject;
    guint64 bytes = 1;
    FOR_BUFFERS (b, subject)
        bytes += subject->problem->lengths[b] * sizeof(guint32);
    const size_t room = CLAMP(most_solved_bytes / bytes, 1, challenge->most_solved);
    if (challenge->solved_count == room) {
        challenge->first_solved = challenge->round;
        challenge->solved_count = 0;
    }
    g_clear_pointer(&challenge->dataset->solution, slice_unref);
    const size_t count = MIN(SOLVED_AT_ONCE, room - challenge->solved_count);
    if (!parallel_try(count, solve_round, challenge, error))
        return false;
    challenge->solved_count += count;
    return true;
}

static bool load_round(Challenge *challenge, GError **error)
{
    if (challenge->round >= challenge->first_solved + challenge->solved_count &&
        !solve_next_rounds(challenge, error))
        return false;
    dataset_load(challenge->dataset,
                 challenge->solved[challenge->round++ - challenge->first_solved]);
    return true;
}

Challenge *challenge_new(Dataset *dataset, const char *secret, bool is_for_many, GError **error)
{
    g_autoptr(Challenge) challenge = g_new(Challenge, 1);
    *challenge = (Challenge){.dataset = dataset,
                             .secret = secret,
                             .most_solved = is_for_many ? CHALLENGE_KEPT_ROUNDS : SOLVED_AT_ONCE};
    const bool is_ready =
        subject_is_elementwise(&dataset->subject)
            ? dataset_generate(dataset, dataset_seed(secret, "benchmark", 0), error)
            : load_round(challenge, error);
    return is_ready ? g_steal_pointer(&challenge) : NULL;
}

void challenge_restart(Challenge *challenge)
{
    if (challenge->solved_count)
        challenge->round = challenge->first_solved;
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
                         cJSON *found)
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
        difference.last = probes->places[difference.last];
        json_set_number(dataset_add_wrong(dataset, b, &difference, found), "sampled",
                        probes->count);
    }
}

static bool probe_round(Challenge *challenge, bool (*run)(void *context, GError **error),
                        void *context, cJSON *found, GError **error)
{
    Dataset *dataset = challenge->dataset;
    const size_t length = dataset->regions[0]->length;
    const guint64 round = challenge->round++;
    const guint64 placement = dataset_seed(challenge->secret, "places", round);
    Probes probes = {.count = MIN(PROBES, length)};
    for (size_t i = 0; i < probes.count; i++) {
        const size_t from = i * length / probes.count, to = (i + 1) * length / probes.count;
        probes.places[i] = from + clg_stream(placement, i) % (to - from);
    }
    g_autoptr(Slice) fresh = slice_new(&dataset->subject, probes.count);
    g_autoptr(Slice) earlier = slice_new(&dataset->subject, probes.count);
    fresh->seed = dataset_seed(challenge->secret, "values", round);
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

bool challenge_round(Challenge *challenge, bool (*run)(void *context, GError **error),
                     void *context, cJSON *found, GError **error)
{
    if (subject_is_elementwise(&challenge->dataset->subject))
        return probe_round(challenge, run, context, found, error);
    return load_round(challenge, error) && run(context, error) &&
           dataset_check(challenge->dataset, found, error);
}

void challenge_free(Challenge *challenge)
{
    for (size_t i = 0; i < CHALLENGE_KEPT_ROUNDS; i++)
        g_clear_pointer(&challenge->solved[i], slice_unref);
    g_free(challenge);
}
