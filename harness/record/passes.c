#include "record/passes.h"

#include "record/repeats.h"

enum {
    MAX_PASSES = 48,
    MAX_STRETCHES = 8192,
    MAX_PLANS = 8,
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
    for (; at < commands->list.count && step_at(commands, at)->step.kind > CLG_COPY; at++) {
        /* The last of equal reads is the one that the program has surely waited for. */
        guint place = 0;
        while (place < stretch->read_count && stretch->reads[place].step != step_at(commands, at))
            place++;
        if (step_at(commands, at)->step.kind != STEP_READ || place == G_N_ELEMENTS(stretch->reads))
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

static const Link *last_output(const Binding *binding)
{
    return &binding->links[binding->link_count - 1];
}

static gboolean runs_same_kernel(gconstpointer one, gconstpointer other)
{
    const Step *left = one, *right = other;
    return left->program == right->program && g_str_equal(left->step.kernel, right->step.kernel);
}

/* Whether the stretch's output is not yet the answer, and the work up to the next read builds on
 * it: nothing is sent, and either the same kernels run once more or the input is gone. */
static bool goes_on(const Stretch *stretch, const Binding *binding)
{
    bool is_in_place = false;
    for (guint at = stretch->start; at < stretch->end; at++) {
        const Step *step = step_at(stretch->commands, at);
        is_in_place |= step->step.kind == STEP_UPLOAD && binding_link_for(binding, step) &&
                       step_buffer(step, 0) == step_buffer(last_output(binding)->transfer, 0);
    }
    if (!binding->input_is_answer &&
        binding->own > (is_in_place ? OWN_OUTPUT_UNKNOWN : OWN_OUTPUT_WRONG))
        return false;
    Stretch next = *stretch;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    if (!passes_next_stretch(&next))
        return false;
    for (guint at = stretch->start; at < next.end && known->len < CLG_MAX_BUFFERS; at++) {
        const Step *step = step_at(stretch->commands, at);
        const bool is_new = step->step.kind == CLG_LAUNCH &&
                            !g_ptr_array_find_with_equal_func(known, step, runs_same_kernel, NULL);
        if (at >= stretch->end && is_new && !is_in_place)
            return false;
        /* The next lap may start before the next read. */
        if (at >= stretch->end && step_is_host_write(step))
            return is_in_place && first_of_kind(stretch->commands, stretch->end, at, CLG_LAUNCH);
        if (is_new)
            g_ptr_array_add(known, (void *)step);
    }
    return known->len < CLG_MAX_BUFFERS;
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

/* The steps from start to end, but for those from cut to resume, after what the host has written
 * before them. */
static GPtrArray *collect_steps(const Commands *commands, guint start, guint cut, guint resume,
                                guint end)
{
    g_autoptr(GHashTable) buffers = commands_buffers(commands, start, end);
    GPtrArray *steps = commands_host_writes(commands, start, buffers);
    for (guint at = start; at < end; at = at + 1 == cut ? resume : at + 1) {
        const Step *step = step_at(commands, at);
        if (step->step.kind <= CLG_COPY ||
            (step_is_host_write(step) && g_hash_table_contains(buffers, step_buffer(step, 0))))
            g_ptr_array_add(steps, (void *)step);
    }
    return steps;
}

static bool add_plan(const Splitter *splitter, Pass *pass, const Binding *binding,
                     GPtrArray *taken_steps)
{
    g_autoptr(GPtrArray) steps = taken_steps;
    PassPlan made;
    if (pass->plans.count == MAX_PLANS ||
        !pass_plan_make(splitter->reference, binding, steps, &made))
        return false;
    FOR_ITEMS (known, pass->plans)
        if (g_bytes_equal(known->plan, made.plan) &&
            !memcmp(&known->shape, &made.shape, sizeof made.shape)) {
            pass_plan_clear(&made);
            return true;
        }
    *LIST_ADD(pass->plans) = made;
    return true;
}

/* A wrong output may come from what earlier laps have left, so then they are all replayed. */
static void add_plans(const Splitter *splitter, Pass *pass, const Bindings *bindings, guint start,
                      const RepeatedLaps *laps, guint end)
{
    const Commands *commands = splitter->commands;
    FOR_ITEMS (binding, *bindings)
        if (pass->own != OWN_OUTPUT_WRONG || pass->is_overwritten ||
            !add_plan(splitter, pass, binding, collect_steps(commands, start, end, end, end)))
            add_plan(splitter, pass, binding, collect_steps(commands, laps->last, end, end, end));
    if (pass->own == OWN_OUTPUT_WRONG || pass->is_overwritten)
        return;
    FOR_ITEMS (binding, *bindings) {
        add_plan(splitter, pass, binding,
                 collect_steps(commands, start, laps->second, laps->end, end));
        add_plan(splitter, pass, binding, collect_steps(commands, start, end, end, end));
    }
}

static bool is_new(const Splitter *splitter, const Pass *pass, const Binding *binding, guint start,
                   guint end)
{
    GByteArray *key = g_byte_array_new();
    const guint64 own = pass->own;
    g_byte_array_append(key, (const guint8 *)&own, sizeof own);
    g_byte_array_append(key, (const guint8 *)&binding->shape, sizeof binding->shape);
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
    if (!is_new(splitter, &pass, bindings->items, laps.last, end))
        return;
    const Command *launch = first_of_kind(commands, start, end, CLG_LAUNCH);
    const Command *partial_read =
        first_of_kind(commands, launch - commands->list.items, end, STEP_READ);
    pass.launch = launch->call;
    pass.binding = *bindings->items;
    pass.partial_read = partial_read ? partial_read->call : NULL;
    pass.kernels = passes_kernel_names(commands, start, end);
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
            (!candidate->is_midway || candidate == last) && !splitter->result.obstacle.kind &&
            add_stretch(splitter, &candidate->stretch))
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
