#include "record/task_binding.h"

#include <math.h>

#include "job/conversion.h"

enum {
    MAX_SIZE_CHOICES = 20,
    MAX_SOURCES = 8,
    MAX_ASSIGNMENTS = 2000,
    /* The host may add up one partial result for this many elements, or this few in any case. */
    ELEMENTS_PER_PARTIAL = 16,
    FEW_PARTIALS = 64,
    WORD = sizeof(guint32),
};

/* What makes a binding less likely. */
enum {
    DOUBT_OLDER_UPLOAD = 1,
    DOUBT_OUT_OF_ORDER = 1,
    DOUBT_SIZE_NOT_PASSED = 8,
    DOUBT_UNUSUAL = 6, /* Padding, wide elements, or a read of another length. */
    DOUBT_CONSTANT_INPUT = 30,
    DOUBT_UNEXPLAINED_UPLOAD = 40,
};

typedef struct {
    const TaskBinder *binder;
    const clg_task *task;
    const Stretch *stretch;
    const GPtrArray *writes;
    const Step *sources[MAX_SOURCES]; /* That may be inputs, the latest first. */
    guint source_count;
    guint64 sizes[MAX_SIZE_CHOICES];
    guint size_count;
    GHashTable *arguments; /* The integers that kernels are given. */
    guint assignments;
    Bindings found;
} Search;

static void add_sources(Search *search, guint32 kind)
{
    for (guint i = search->writes->len; i-- > 0 && search->source_count < MAX_SOURCES;) {
        const Step *write = search->writes->pdata[i];
        if (write->step.kind == kind && write->call->record.kind != RECORD_FILL)
            search->sources[search->source_count++] = write;
    }
}

/* A program that tests with constants has only fills to send. */
static void find_sources(Search *search)
{
    guint inputs = 0;
    for (int b = 0; b < search->binder->reference->buffer_count; b++)
        inputs += search->task->buffers[b].role == CLG_INPUT;
    add_sources(search, STEP_UPLOAD);
    if (search->source_count < inputs)
        add_sources(search, CLG_FILL);
}

static void add_size(Search *search, guint64 size)
{
    for (guint i = 0; i < search->size_count; i++)
        if (search->sizes[i] == size)
            return;
    if (size > 0 && size <= G_MAXUINT32 && search->size_count < MAX_SIZE_CHOICES)
        search->sizes[search->size_count++] = size;
}

/* A number that a launch is given may be a side of a matrix, or a length without its padding. */
static void add_related_size(Search *search, guint64 number)
{
    for (guint i = 0; number > 1 && i < search->source_count; i++) {
        const Record *record = &search->sources[i]->call->record;
        const guint64 length = record->transfer.bytes / WORD;
        if (record->transfer.body_bytes && number <= length &&
            number >= record->transfer.body_bytes / WORD) {
            add_size(search, number);
        } else if (reference_size_count(search->task) > 1 && length % number == 0) {
            add_size(search, number);
            add_size(search, length / number);
        }
    }
}

static void add_launch_sizes(Search *search, const clg_step *launch, int round)
{
    for (guint i = 0; i < launch->argument_count; i++) {
        const guint64 number = launch->arguments[i].value;
        if (launch->arguments[i].kind != CLG_INTEGER)
            continue;
        g_hash_table_add(search->arguments, GSIZE_TO_POINTER(number));
        if (round == 0)
            add_related_size(search, number);
        else if (round == 2)
            add_size(search, number);
    }
    for (guint i = 0; round == 1 && i < G_N_ELEMENTS(launch->global.size); i++)
        add_related_size(search, launch->global.size[i]);
}

static void find_sizes(Search *search)
{
    const Stretch *stretch = search->stretch;
    for (guint i = 0; i < search->source_count; i++)
        add_size(search, search->sources[i]->step.bytes / WORD);
    for (guint i = 0; i < MIN(stretch->read_count, 2); i++)
        add_size(search, stretch->reads[i].step->step.bytes / WORD);
    for (int round = 0; round < 3; round++) {
        for (guint at = stretch->end; at-- > stretch->start;)
            if (stretch->commands->list.items[at].step->step.kind == CLG_LAUNCH)
                add_launch_sizes(search, &stretch->commands->list.items[at].step->step, round);
        for (guint i = 0; round == 1 && i < search->source_count; i++) {
            const Record *record = &search->sources[i]->call->record;
            add_size(search, (guint64)sqrt(record->transfer.bytes / (double)WORD));
            add_size(search, record->transfer.bytes / sizeof(guint64));
            add_size(search, record->transfer.body_bytes / WORD);
        }
    }
}

/* Whether the upload is that many bytes, perhaps with one value repeated after them. */
static bool holds(const Step *source, guint64 bytes, bool is_passed)
{
    const guint64 body = source->call->record.transfer.body_bytes, whole = source->step.bytes;
    /* Any data ends in a run of one element, which is padding only if a launch says so. */
    return bytes == whole || (body && body <= bytes && bytes < whole &&
                              (is_passed || whole - body > sizeof(guint64)));
}

typedef struct {
    Link link;
    OwnOutput own;
    bool is_inexact;
} Output;

static void consider(Output *best, const Slice *solution, const Command *read, Link link)
{
    const clg_step *step = &read->step->step;
    const guint64 skipped = link.offset - step->to_offset;
    const Output output = {link, own_inputs_compare(solution, &link, read->call, skipped),
                           link.bytes != step->bytes || link.mode & CONVERSION_ADDS_UP};
    if (!best->link.transfer || output.own > best->own ||
        (output.own == best->own && best->is_inexact && !output.is_inexact))
        *best = output;
}

/* The host may add up all that it read, or only its start. */
static void consider_partials(Output *best, const Slice *solution, const Command *read, Link link)
{
    const guint element = conversion_source_element_bytes(link.mode);
    const guint64 count = read->step->step.bytes / element;
    link.mode |= CONVERSION_ADDS_UP;
    link.bytes = count * element;
    consider(best, solution, read, link);
    g_autofree char *data = solution ? transfer_data(read->call, link.bytes) : NULL;
    if (!data || (link.mode & CONVERSION_TYPE) == CLG_FLOAT)
        return;
    guint32 total = 0, word;
    for (guint64 i = 0; i < count && best->own != OWN_OUTPUT_RIGHT; i++) {
        memcpy(&word, data + i * element, sizeof word);
        total += word;
        link.bytes = (i + 1) * element;
        if (i > 0 && total == *(const guint32 *)solution->buffers[link.buffer])
            consider(best, solution, read, link);
    }
}

static void consider_read(const Search *search, const Binding *binding, const Slice *solution,
                          const Command *read, Link link, Output *best)
{
    const clg_step *step = &read->step->step;
    const guint element = conversion_source_element_bytes(link.mode);
    const guint64 length = search->task->length(&binding->shape, (int)link.buffer);
    const guint64 count = step->bytes / element;
    link.transfer = read->step;
    link.offset = step->to_offset;
    link.bytes = length * element;
    if (length == 1 && count > 1) {
        const bool are_few =
            count <= MAX(reference_shape_size(search->task, &binding->shape) / ELEMENTS_PER_PARTIAL,
                         FEW_PARTIALS);
        if (are_few && !solution)
            consider_partials(best, solution, read, link);
        if (are_few || solution)
            consider(best, solution, read, link);
        if (are_few && solution)
            consider_partials(best, solution, read, link);
        if (!are_few && best->link.transfer == read->step && best->own != OWN_OUTPUT_RIGHT)
            *best = (Output){0};
    } else if (count >= length) {
        consider(best, solution, read, link);
        link.offset += step->bytes - link.bytes;
        if (count > length && solution)
            consider(best, solution, read, link);
    } else if (search->stretch->allows_short_read &&
               link.offset + link.bytes <= recording_buffer_bytes(step_buffer(read->step, 0))) {
        consider(best, solution, read, link);
    }
}

static bool is_linked(const Binding *binding, const Step *transfer)
{
    for (guint i = 0; i < binding->link_count; i++)
        if (binding->links[i].transfer == transfer)
            return true;
    return false;
}

static bool add_output(const Search *search, Binding *binding, const Slice *solution, guint buffer,
                       bool is_wide)
{
    Output best = {0};
    const Stretch *stretch = search->stretch;
    const Link link = {.buffer = buffer, .mode = search->task->buffers[buffer].type};
    for (int other_width = 0; other_width <= (solution != NULL); other_width++)
        for (const Command *read = stretch->reads; read < stretch->reads + stretch->read_count;
             read++) {
            Link sized = link;
            sized.mode |= is_wide != other_width ? CONVERSION_FROM_WIDE : 0;
            Output output = {0};
            if (!is_linked(binding, read->step))
                consider_read(search, binding, solution, read, sized, &output);
            const bool needs_proof = other_width || binding_reads_back(read, search->writes);
            if (output.link.transfer && (!needs_proof || output.own == OWN_OUTPUT_RIGHT) &&
                (!best.link.transfer || output.own > best.own ||
                 (output.own == best.own && best.is_inexact && !output.is_inexact)))
                best = output;
        }
    binding->links[binding->link_count++] = best.link;
    binding->own = MIN(binding->own, best.own);
    binding->is_inexact |= best.is_inexact;
    binding->doubts += best.is_inexact * DOUBT_UNUSUAL;
    return best.link.transfer;
}

static void note_other_uploads(const Search *search, Binding *binding, const Slice *solution)
{
    const Link *output = &binding->links[binding->link_count - 1];
    FOR_EACH (const Step, write, search->writes) {
        const Link *input = binding_link_for(binding, write);
        const bool is_input = input;
        const bool is_answer =
            (input ? input->bytes : write->step.bytes) == output->bytes &&
            own_inputs_compare(solution, output, write->call, 0) == OWN_OUTPUT_RIGHT;
        /* Sorted keys are their own answer, but others that were sent are the likelier input,
         * unless an earlier pass has sorted those. */
        const bool is_odd =
            is_input ? is_answer && search->stretch->start == 0 : write->step.kind == STEP_UPLOAD;
        binding->doubts += is_odd * DOUBT_UNEXPLAINED_UPLOAD;
        binding->input_is_answer |= is_answer && is_input;
        if (is_answer && !is_input)
            binding->answer_upload = write->call;
    }
}

/* With its inputs chosen. */
static void finish_binding(Search *search, Binding binding, bool is_wide)
{
    bool is_invalid = false;
    const Slice *solution = own_inputs_solve(search->binder->own, &binding, &is_invalid);
    binding.own = OWN_OUTPUT_RIGHT;
    for (int b = 0; b < search->binder->reference->buffer_count; b++)
        if (search->task->buffers[b].role == CLG_OUTPUT &&
            !add_output(search, &binding, solution, b, is_wide))
            return;
    if (is_invalid) {
        binding.own = OWN_OUTPUT_WRONG;
        binding.doubts += DOUBT_UNEXPLAINED_UPLOAD;
    }
    note_other_uploads(search, &binding, solution);
    binding.shape = solution ? solution->shape : binding.shape;
    *LIST_ADD(search->found) = binding;
}

static void assign_inputs(Search *search, const Binding *binding, int buffer, guint last,
                          bool is_wide)
{
    const int count = search->binder->reference->buffer_count;
    while (buffer < count && search->task->buffers[buffer].role != CLG_INPUT)
        buffer++;
    if (buffer == count && search->assignments++ < MAX_ASSIGNMENTS)
        finish_binding(search, *binding, is_wide);
    const guint64 length = buffer < count ? search->task->length(&binding->shape, buffer) : 0;
    const guint64 bytes = length * (is_wide ? sizeof(guint64) : WORD);
    for (guint i = 0; length && i < search->source_count; i++) {
        const Step *source = search->sources[i];
        if (is_linked(binding, source) ||
            !holds(source, bytes,
                   g_hash_table_contains(search->arguments, GSIZE_TO_POINTER(length))))
            continue;
        Binding next = *binding;
        next.links[next.link_count++] =
            (Link){source, buffer, .offset = source->step.to_offset, .bytes = bytes,
                   .mode = search->task->buffers[buffer].type | (is_wide ? CONVERSION_TO_WIDE : 0)};
        next.doubts += (int)i * DOUBT_OLDER_UPLOAD + (i > last) * DOUBT_OUT_OF_ORDER +
                       (bytes != source->step.bytes) * DOUBT_UNUSUAL +
                       (source->step.kind == CLG_FILL) * DOUBT_CONSTANT_INPUT;
        assign_inputs(search, &next, buffer + 1, i, is_wide);
    }
}

static void choose_sizes(Search *search, Binding *binding, guint chosen)
{
    for (guint i = 0; chosen < reference_size_count(search->task) && i < search->size_count; i++) {
        const int doubt =
            DOUBT_SIZE_NOT_PASSED *
            !g_hash_table_contains(search->arguments, GSIZE_TO_POINTER(search->sizes[i]));
        binding->shape.size[chosen] = search->sizes[i];
        binding->doubts += doubt;
        choose_sizes(search, binding, chosen + 1);
        binding->doubts -= doubt;
    }
    /* Past 2^60 the task's arithmetic could wrap round and match by accident. */
    if (chosen < reference_size_count(search->task) ||
        reference_shape_size(search->task, &binding->shape) > 0x1p60)
        return;
    assign_inputs(search, binding, 0, MAX_SOURCES, false);
    binding->doubts += DOUBT_UNUSUAL;
    assign_inputs(search, binding, 0, MAX_SOURCES, true);
    binding->doubts -= DOUBT_UNUSUAL;
}

/* An input's buffer may be filled between the launches, to serve as scratch. */
static void add_replaced_uploads(const Stretch *stretch, GHashTable *buffers, GPtrArray *writes)
{
    guint launch = stretch->start;
    while (stretch->commands->list.items[launch].step->step.kind != CLG_LAUNCH)
        launch++;
    g_autoptr(GPtrArray) first = commands_host_writes(stretch->commands, launch, buffers);
    FOR_EACH (const Step, upload, first) {
        bool is_there = upload->step.kind != STEP_UPLOAD;
        FOR_EACH (const Step, write, writes)
            is_there |= write->step.kind == STEP_UPLOAD &&
                        write->step.from_offset == upload->step.from_offset;
        if (!is_there)
            g_ptr_array_insert(writes, 0, (void *)upload);
    }
}

Bindings task_binding_find(void *binder, const Stretch *stretch)
{
    g_autoptr(GHashTable) buffers =
        commands_buffers(stretch->commands, stretch->start, stretch->end);
    g_autoptr(GPtrArray) writes = commands_host_writes(stretch->commands, stretch->end, buffers);
    add_replaced_uploads(stretch, buffers, writes);
    g_autoptr(GHashTable) arguments = g_hash_table_new(NULL, NULL);
    Search search = {binder, .stretch = stretch, .writes = writes, .arguments = arguments};
    search.task = search.binder->reference->task;
    find_sources(&search);
    find_sizes(&search);
    choose_sizes(&search, &(Binding){.shape = search.binder->model}, 0);
    return binding_keep_likeliest(search.found);
}
