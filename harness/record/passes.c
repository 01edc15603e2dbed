#include "record/passes.h"

#include "record/repeats.h"

enum {
    MAX_PASSES = 48,
    MAX_STRETCHES = 8192,
    MAX_PLANS = 12,
    LEAST_REPEATED_PART = 4, /* A quarter of a pass's launches. */
};
/* Each search looks at the commands before it, and a recording could have many of both. */
static const double max_searched_commands = 4e7;

typedef struct {
    Stretch stretch;
    bool fits, is_exact, is_midway;
    OwnOutput own;
    const Step *read; /* That would be the answer. */
} Candidate;

typedef struct {
    const Commands *commands;
    const Reference *reference;
    BindingFinder *find;
    void *finder;
    LIST(Candidate) candidates;
    GHashTable *seen; /* The launches of every pass so far. */
    Passes result;
} Splitter;

static const Step *step_at(const Commands *commands, guint index)
{
    return commands->list.items[index].step;
}

static void block(Splitter *splitter, ObstacleKind kind, const RecordedCall *call)
{
    if (!splitter->result.obstacle.kind)
        splitter->result.obstacle = (Obstacle){kind, call};
}

bool passes_next_stretch(Stretch *stretch)
{
    const Commands *commands = stretch->commands;
    guint at = stretch->start = stretch->end;
    /* After a copy, a read may show what the read before it did not. */
    for (bool has_work = false; at < commands->list.count; at++) {
        const guint32 kind = step_at(commands, at)->step.kind;
        has_work |= kind == CLG_LAUNCH || (kind == CLG_COPY && stretch->start > 0);
        if (has_work && kind == STEP_READ)
            break;
    }
    stretch->end = at;
    stretch->read_count = 0;
    for (bool has_sent = false;
         at < commands->list.count && step_at(commands, at)->step.kind > CLG_COPY; at++) {
        /* The last of equal reads is the one that the program has surely waited for. But after the
         * host has sent more, it may no longer show what the kernels left. */
        has_sent |= step_is_host_write(step_at(commands, at));
        guint place = 0;
        while (place < stretch->read_count && stretch->reads[place].step != step_at(commands, at))
            place++;
        if (step_at(commands, at)->step.kind != STEP_READ ||
            place == G_N_ELEMENTS(stretch->reads) || (has_sent && place < stretch->read_count))
            continue;
        stretch->reads[place] = commands->list.items[at];
        stretch->read_count = MAX(stretch->read_count, place + 1);
    }
    return stretch->read_count;
}

GPtrArray *passes_kernel_names(const Commands *commands, guint start, guint end)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint at = start; at < end && names->len < CLG_MAX_BUFFERS; at++) {
        const clg_step *step = &step_at(commands, at)->step;
        if (step->kind == CLG_LAUNCH &&
            !g_ptr_array_find_with_equal_func(names, step->kernel, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)step->kernel);
    }
    return names;
}

static const Command *first_of_kind(const Commands *commands, guint start, guint end, guint32 kind)
{
    for (guint at = start; at < end; at++)
        if (step_at(commands, at)->step.kind == kind)
            return &commands->list.items[at];
    return NULL;
}

static guint count_launches(const Commands *commands, guint start, guint end)
{
    guint count = 0;
    for (guint at = start; at < end; at++)
        count += step_at(commands, at)->step.kind == CLG_LAUNCH;
    return count;
}

static const Link *last_output(const Binding *binding)
{
    return &binding->links[binding->link_count - 1];
}

static gboolean runs_same_kernel(gconstpointer one, gconstpointer other)
{
    const Step *left = one, *right = other;
    return left->program == right->program && g_str_equal(left->step.kernel, right->step.kernel);
}

/* Whether the output is read from a buffer that an input was sent to. */
static bool works_in_place(const Stretch *stretch, const Binding *binding)
{
    for (guint at = stretch->start; at < stretch->end; at++) {
        const Step *step = step_at(stretch->commands, at);
        if (step->step.kind == STEP_UPLOAD && binding_link_for(binding, step) &&
            step_buffer(step, 0) == step_buffer(last_output(binding)->transfer, 0))
            return true;
    }
    return false;
}

/* Whether the launches from the stretch's end up to end are all of kernels that it has used. */
static bool keeps_its_kernels(const Stretch *stretch, guint end)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint at = stretch->start; at < end; at++) {
        const Step *step = step_at(stretch->commands, at);
        if (step->step.kind != CLG_LAUNCH ||
            g_ptr_array_find_with_equal_func(known, step, runs_same_kernel, NULL))
            continue;
        if (at >= stretch->end || known->len == CLG_MAX_BUFFERS)
            return false;
        g_ptr_array_add(known, (void *)step);
    }
    return true;
}

/* Whether more launches build on the stretch's output, which is then not yet the answer. In place,
 * any that come before the host sends more must do so, since the input is gone. Otherwise they
 * could be another variant's, so they must be of the same kernels, and the output must be wrong so
 * far. */
static bool goes_on(const Stretch *stretch, const Binding *binding)
{
    Stretch next = *stretch;
    if ((binding->own == OWN_OUTPUT_RIGHT && !binding->input_is_answer) ||
        !passes_next_stretch(&next))
        return false;
    guint sent = stretch->end;
    while (sent < next.end && !step_is_host_write(step_at(stretch->commands, sent)))
        sent++;
    if (works_in_place(stretch, binding))
        return sent == next.end || first_of_kind(stretch->commands, stretch->end, sent, CLG_LAUNCH);
    return (binding->own == OWN_OUTPUT_WRONG || binding->input_is_answer) && sent == next.end &&
           keeps_its_kernels(stretch, sent);
}

static void find_candidates(Splitter *splitter)
{
    Stretch stretch = {.commands = splitter->commands};
    double searched = 0;
    for (guint start = 0; !splitter->result.obstacle.kind && passes_next_stretch(&stretch);) {
        searched += stretch.end;
        if (searched > max_searched_commands || splitter->candidates.count == MAX_STRETCHES)
            block(splitter, OBSTACLE_TOO_LONG, stretch.reads->call);
        Candidate candidate = {.stretch = stretch};
        candidate.stretch.start = start;
        if (!first_of_kind(splitter->commands, start, stretch.end, CLG_LAUNCH))
            continue;
        const Bindings bindings = splitter->find(splitter->finder, &candidate.stretch);
        if ((candidate.fits = bindings.count)) {
            candidate.own = bindings.items->own;
            candidate.is_exact = !bindings.items->is_inexact;
            candidate.read = last_output(bindings.items)->transfer;
            candidate.is_midway = goes_on(&candidate.stretch, bindings.items);
        }
        g_free(bindings.items);
        if (candidate.own == OWN_OUTPUT_RIGHT && !candidate.is_midway)
            start = stretch.end;
        *LIST_ADD(splitter->candidates) = candidate;
    }
}

/* A new buffer may stand for the same memory as a released one, whose data it does not have. */
static void drop_unused_writes(GPtrArray *steps, const RecordedObject *buffer)
{
    for (guint i = steps->len; i-- > 0;) {
        const Step *step = steps->pdata[i];
        if (step_uses(step, buffer) && !step_is_host_write(step))
            return;
        if (step_uses(step, buffer))
            g_ptr_array_remove_index(steps, i);
    }
}

/* The steps from start to end, but for those from cut to resume, after what the host has written
 * before them. */
static GPtrArray *collect_steps(const Commands *commands, guint start, guint cut, guint resume,
                                guint end)
{
    g_autoptr(GHashTable) buffers = commands_buffers(commands, start, end);
    GPtrArray *steps = commands_host_writes(commands, start, buffers);
    for (guint at = start; at < end; at = at + 1 == cut ? resume : at + 1) {
        const Step *step = step_at(commands, at);
        if (step->step.kind == STEP_NEW_BUFFER && steps->len <= CLG_MAX_STEPS)
            drop_unused_writes(steps, step_buffer(step, 0));
        if (step->step.kind <= CLG_COPY ||
            (step_is_host_write(step) && g_hash_table_contains(buffers, step_buffer(step, 0))))
            g_ptr_array_add(steps, (void *)step);
    }
    return steps;
}

/* NULL when it passes a limit. It may be one that the pass has already. */
static PassPlan *add_plan(const Splitter *splitter, Pass *pass, const Binding *binding,
                          GPtrArray *taken_steps)
{
    g_autoptr(GPtrArray) steps = taken_steps;
    PassPlan made;
    if (pass->plans.count == MAX_PLANS ||
        !pass_plan_make(splitter->reference, binding, steps, &made))
        return NULL;
    FOR_ITEMS (known, pass->plans)
        if (g_bytes_equal(known->plan, made.plan) &&
            !memcmp(&known->shape, &made.shape, sizeof made.shape)) {
            pass_plan_clear(&made);
            return known;
        }
    *LIST_ADD(pass->plans) = made;
    return &pass->plans.items[pass->plans.count - 1];
}

typedef enum {
    LAST_LAP,
    FIRST_LAP, /* With what comes before and after the laps. */
    EVERY_LAP,
} Laps;

/* Adds a plan for each binding. Returns whether there is any such. */
static bool add_laps(const Splitter *splitter, Pass *pass, const Bindings *bindings, guint start,
                     const RepeatedLaps *laps, guint end, Laps which)
{
    bool has_any = false;
    FOR_ITEMS (binding, *bindings) {
        PassPlan *plan =
            add_plan(splitter, pass, binding,
                     collect_steps(splitter->commands, which == LAST_LAP ? laps->last : start,
                                   which == FIRST_LAP ? laps->second : end,
                                   which == FIRST_LAP ? laps->end : end, end));
        if (plan)
            plan->has_every_lap |= which == EVERY_LAP;
        has_any |= plan != NULL;
    }
    return has_any;
}

/* The last lap is the likeliest, unless other kernels prepare for the laps. A wrong output may come
 * from what earlier laps have left, so then they are all replayed. So is a pass that repeats only a
 * few of its steps, which are then more likely part of its algorithm. */
static void add_plans(const Splitter *splitter, Pass *pass, const Bindings *bindings, guint start,
                      const RepeatedLaps *laps, guint end)
{
    const bool is_wrong = pass->own == OWN_OUTPUT_WRONG && !pass->is_overwritten;
    const bool repeats_little =
        count_launches(splitter->commands, laps->second, laps->end) * LEAST_REPEATED_PART <
        count_launches(splitter->commands, start, end);
    if ((is_wrong || repeats_little) &&
        add_laps(splitter, pass, bindings, start, laps, end, EVERY_LAP))
        return;
    g_autoptr(GPtrArray) in_last = passes_kernel_names(splitter->commands, laps->last, end);
    const bool has_one_plan = is_wrong || pass->is_overwritten;
    const bool is_prepared = !has_one_plan && in_last->len < pass->kernels->len;
    add_laps(splitter, pass, bindings, start, laps, end, is_prepared ? FIRST_LAP : LAST_LAP);
    if (has_one_plan)
        return;
    add_laps(splitter, pass, bindings, start, laps, end, is_prepared ? LAST_LAP : FIRST_LAP);
    add_laps(splitter, pass, bindings, start, laps, end, EVERY_LAP);
}

/* Two variants may end in the same laps, after other kernels have prepared the data. */
static bool is_new(const Splitter *splitter, const Pass *pass, const Binding *binding, guint start,
                   guint end)
{
    GByteArray *key = g_byte_array_new();
    const guint64 own = pass->own;
    g_byte_array_append(key, (const guint8 *)&own, sizeof own);
    g_byte_array_append(key, (const guint8 *)&binding->shape, sizeof binding->shape);
    FOR_EACH (const char, name, pass->kernels)
        g_byte_array_append(key, (const guint8 *)name, strlen(name) + 1);
    for (guint at = start; at < end; at++) {
        const Step *step = step_at(splitter->commands, at);
        if (step->step.kind == CLG_LAUNCH)
            g_byte_array_append(key, (const guint8 *)&step, sizeof(void *));
    }
    return g_hash_table_add(splitter->seen, g_byte_array_free_to_bytes(key));
}

/* Whether other kernels are timed before these laps, into the same buffer. */
static bool follows_other_laps(const Commands *commands, guint start, const RepeatedLaps *laps,
                               const RecordedObject *output)
{
    const RepeatedLaps earlier = repeats_find(commands, start, laps->start);
    const Command *launch = first_of_kind(commands, earlier.last, earlier.end, CLG_LAUNCH);
    g_autoptr(GHashTable) buffers = commands_buffers(commands, earlier.last, earlier.end);
    g_autoptr(GPtrArray) names = passes_kernel_names(commands, laps->last, laps->end);
    return earlier.last > earlier.start && launch && g_hash_table_contains(buffers, output) &&
           !g_ptr_array_find_with_equal_func(names, launch->step->step.kernel, g_str_equal, NULL);
}

static void add_pass(Splitter *splitter, Pass pass, const Bindings *bindings, guint start,
                     guint end)
{
    const Commands *commands = splitter->commands;
    const RepeatedLaps laps = repeats_find(commands, start, end);
    if (splitter->result.list.count < MAX_PASSES &&
        follows_other_laps(commands, start, &laps,
                           step_buffer(last_output(bindings->items)->transfer, 0))) {
        add_pass(splitter, (Pass){.own = OWN_OUTPUT_UNKNOWN, .is_overwritten = true}, bindings,
                 start, laps.start);
        start = laps.start;
    }
    pass.kernels = passes_kernel_names(commands, start, end);
    if (!is_new(splitter, &pass, bindings->items, laps.last, end)) {
        g_ptr_array_unref(pass.kernels);
        return;
    }
    const Command *launch = first_of_kind(commands, start, end, CLG_LAUNCH);
    const Command *partial_read =
        first_of_kind(commands, launch - commands->list.items, end, STEP_READ);
    pass.launch = launch->call;
    pass.binding = *bindings->items;
    pass.partial_read = partial_read ? partial_read->call : NULL;
    if (splitter->result.list.count < MAX_PASSES)
        add_plans(splitter, &pass, bindings, start, &laps, end);
    if (!pass.plans.count)
        block(splitter, OBSTACLE_TOO_LONG, pass.launch);
    *LIST_ADD(splitter->result.list) = pass;
}

static bool add_stretch(Splitter *splitter, const Stretch *stretch)
{
    const Bindings bindings =
        first_of_kind(splitter->commands, stretch->start, stretch->end, CLG_LAUNCH)
            ? splitter->find(splitter->finder, stretch)
            : (Bindings){0};
    if (bindings.count) {
        const Link *output = last_output(bindings.items);
        const Command *read = stretch->reads;
        while (read->step != output->transfer)
            read++;
        const Pass pass = {.read = read->call,
                           .answer_upload = bindings.items->answer_upload,
                           .own = bindings.items->own,
                           .unread_bytes =
                               output->bytes - MIN(output->bytes, read->step->step.bytes)};
        add_pass(splitter, pass, &bindings, stretch->start, stretch->end);
    }
    g_free(bindings.items);
    return bindings.count;
}

/* A read that is not shown to be right is the answer if the program treats it as it does a read
 * that is one, and the work does not go on after it. Otherwise it is of partial results. */
static void add_answers(Splitter *splitter)
{
    g_autoptr(GHashTable) answers = g_hash_table_new(NULL, NULL);
    const Candidate *last = NULL;
    FOR_ITEMS (candidate, splitter->candidates) {
        last = candidate->fits ? candidate : last;
        if (candidate->own == OWN_OUTPUT_RIGHT ||
            (candidate->own == OWN_OUTPUT_UNKNOWN && candidate->is_exact))
            g_hash_table_add(answers, (void *)candidate->read);
    }
    if (last)
        g_hash_table_add(answers, (void *)last->read);
    guint start = 0;
    FOR_ITEMS (candidate, splitter->candidates) {
        candidate->stretch.start = start;
        if (candidate->fits && g_hash_table_contains(answers, candidate->read) &&
            (!candidate->is_midway || (candidate == last && !splitter->result.list.count)) &&
            !splitter->result.obstacle.kind && add_stretch(splitter, &candidate->stretch))
            start = candidate->stretch.end;
    }
}

/* The kernels can be graded although the host reads too little of their output. */
static void add_short_read(Splitter *splitter)
{
    const Commands *commands = splitter->commands;
    const Command *launch = first_of_kind(commands, 0, commands->list.count, CLG_LAUNCH);
    if (!splitter->candidates.count) {
        block(splitter, OBSTACLE_NO_READ, launch ? launch->call : NULL);
        return;
    }
    Stretch stretch = splitter->candidates.items[splitter->candidates.count - 1].stretch;
    stretch.start = 0;
    stretch.allows_short_read = true;
    if (!add_stretch(splitter, &stretch))
        block(splitter, OBSTACLE_BUFFERS, stretch.reads->call);
}

Passes passes_find(const Commands *commands, const Reference *reference, BindingFinder *find,
                   void *finder)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Splitter splitter = {commands, reference,    find,
                         finder,   .seen = seen, .result.obstacle = commands->obstacle};
    find_candidates(&splitter);
    add_answers(&splitter);
    if (!splitter.result.list.count && !splitter.result.obstacle.kind)
        add_short_read(&splitter);
    g_free(splitter.candidates.items);
    return splitter.result;
}

void passes_clear(Passes *passes)
{
    FOR_ITEMS (pass, passes->list) {
        FOR_ITEMS (plan, pass->plans)
            pass_plan_clear(plan);
        g_free(pass->plans.items);
        g_ptr_array_unref(pass->kernels);
    }
    g_free(passes->list.items);
    *passes = (Passes){0};
}
