#include "record/repeats.h"

enum {
    MAX_STEPS_AFTER_LAPS = 4,
    /* Two launches of a kernel on other buffers are more likely two stages of one computation. */
    LEAST_LAPS_WITH_OTHER_BUFFERS = 3,
};

/* Buffers may change their parts from lap to lap, as when a sort swaps two an odd number of times.
 */
static bool are_alike(const Command *one, const Command *other, bool any_buffers)
{
    const clg_step *left = &one->step->step, *right = &other->step->step;
    if (left == right || !any_buffers)
        return left == right;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a step has no padding. */
    bool alike = memcmp(left, right, offsetof(clg_step, arguments)) == 0 &&
                 one->step->program == other->step->program;
    for (guint i = 0; alike && i < left->argument_count; i++) {
        const clg_argument *a = &left->arguments[i], *b = &right->arguments[i];
        alike = a->kind == b->kind && a->offset == b->offset &&
                (a->kind == CLG_BUFFER || a->value == b->value) &&
                !memcmp(a->more, b->more, sizeof a->more);
    }
    return alike;
}

/* How many of the last steps repeat a shorter sequence of whole laps, whose length it also gives.
 */
static guint repeated_ending(const Command *const *steps, guint count, bool any_buffers, guint *lap)
{
    /* The Knuth-Morris-Pratt table of the reversed steps gives the period of every ending. */
    const Command *const *last = steps + count - 1;
    g_autofree guint *border = g_new0(guint, count);
    guint repeated = 0;
    bool has_launch = count && last[0]->step->step.kind == CLG_LAUNCH;
    for (guint i = 1; i < count; i++) {
        const Command *command = *(last - i);
        guint length = border[i - 1];
        while (length > 0 && !are_alike(command, *(last - length), any_buffers))
            length = border[length - 1];
        border[i] = length + are_alike(command, *(last - length), any_buffers);
        has_launch |= command->step->step.kind == CLG_LAUNCH;
        const guint period = i + 1 - border[i];
        if (has_launch && (i + 1) % period == 0 && border[i] > (repeated ? repeated - *lap : 0)) {
            repeated = i + 1;
            *lap = period;
        }
    }
    return repeated;
}

RepeatedLaps repeats_find(const Commands *commands, guint start, guint end)
{
    const Command *all = commands->list.items;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (const Command *command = all + start; command < all + end; command++)
        if (command->step->step.kind <= STEP_UPLOAD)
            g_ptr_array_add(list, (void *)command);
    const Command *const *steps = (const Command *const *)list->pdata;
    RepeatedLaps laps = {start, end, start, end};
    guint most_saved = 0;
    for (guint after = 0; after <= MAX_STEPS_AFTER_LAPS && after < list->len; after++) {
        const guint count = list->len - after;
        guint lap = 0;
        guint repeated = repeated_ending(steps, count, true, &lap);
        if (repeated && repeated < LEAST_LAPS_WITH_OTHER_BUFFERS * lap) {
            lap = 0;
            repeated = repeated_ending(steps, count, false, &lap);
        }
        /* Laps that are cut in another place save no more. */
        if (repeated - lap <= most_saved)
            continue;
        most_saved = repeated - lap;
        laps = (RepeatedLaps){steps[count - repeated] - all, steps[count - repeated + lap] - all,
                              steps[count - lap] - all, steps[count - 1] - all + 1};
    }
    return laps;
}
