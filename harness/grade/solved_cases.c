#include "grade/solved_cases.h"

#include <string.h>

enum {
    MAX_KEPT_BYTES = 128 << 20,
};

typedef struct {
    GMutex lock;
    Subject subject;
    bool is_kept;
    guint64 seed;
    Slice *solution;
} Entry;

struct SolvedCases {
    Entry *entries;
    guint count;
};

SolvedCases *solved_cases_new(const Reference *reference, const GArray *problems)
{
    SolvedCases *cases = g_new(SolvedCases, 1);
    *cases = (SolvedCases){g_new0(Entry, problems->len), problems->len};
    double bytes = 0;
    for (guint i = 0; i < cases->count; i++) {
        Entry *entry = &cases->entries[i];
        entry->subject = (Subject){reference, &g_array_index(problems, Problem, i), false};
        FOR_BUFFERS (b, &entry->subject)
            bytes += (double)entry->subject.problem->lengths[b] * sizeof(guint32);
        entry->is_kept = bytes <= MAX_KEPT_BYTES && !subject_is_elementwise(&entry->subject);
    }
    return cases;
}

Slice *solved_cases_get(SolvedCases *cases, const JobCase *one, guint64 seed)
{
    Entry *entry = one->number < cases->count ? &cases->entries[one->number] : NULL;
    if (!entry || !entry->is_kept ||
        memcmp(&one->problem.shape, &entry->subject.problem->shape, sizeof(clg_shape)) != 0)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&entry->lock);
    if (!entry->solution) {
        entry->seed = seed;
        entry->solution = slice_new_whole(&entry->subject, seed);
        /* The caller meets the same crash, and reports it. */
        if (!reference_guard(slice_solve, entry->solution, NULL))
            g_clear_pointer(&entry->solution, slice_unref);
    }
    return entry->seed == seed ? entry->solution : NULL;
}

void solved_cases_free(SolvedCases *cases)
{
    for (guint i = 0; i < cases->count; i++)
        g_clear_pointer(&cases->entries[i].solution, slice_unref);
    g_free(cases->entries);
    g_free(cases);
}
