#include "record/repeats.h"

enum {
    MAX_STEPS_AFTER_LAPS = 4,
};

/* How many of the last steps repeat a shorter sequence of whole laps, whose length it also gives.
 */
static guint repeated_ending(const Command *const *steps, guint count, guint *lap)
{
    /* The Knuth-Morris-Pratt table of the reversed steps gives the period of every ending. */
    const Command *const *last = steps + count - 1;
    g_autofree guint *border = g_new0(guint, count);
    guint repeated = 0;
    bool has_launch = count && last[0]->step->step.kind == CLG_LAUNCH;
    for (guint i = 1; i < count; i++) {
        const Step *step = (*(last - i))->step;
        guint length = border[i - 1];
        while (length > 0 && step != (*(last - length))->step)
            length = border[length - 1];
        border[i] = length + (step == (*(last - length))->step);
        has_launch |= step->step.kind == CLG_LAUNCH;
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
        const guint repeated = repeated_ending(steps, count, &lap);
        /* Laps that are cut in another place save no more. */
        if (repeated - lap <= most_saved)
            continue;
        most_saved = repeated - lap;
        laps = (RepeatedLaps){steps[count - repeated] - all, steps[count - repeated + lap] - all,
                              steps[count - lap] - all, steps[count - 1] - all + 1};
    }
    return laps;
}
