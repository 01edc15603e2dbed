#include "record/model.h"

#include <math.h>

#include "record/passes.h"

enum {
    INPUTS,
    RESULTS,
    MAX_ANSWERS = 16,
    WORD = sizeof(guint32),
};

/* The task's two buffers are the uploads, and the reads, one after another. */
typedef struct {
    GPtrArray *transfers[2]; /* RecordedCall */
    double tolerance;
} Answer;

struct Model {
    GPtrArray *answers;
};

static const Answer *answer_of(const clg_shape *shape)
{
    return GSIZE_TO_POINTER(shape->variant);
}

static guint64 words_of(const RecordedCall *transfer)
{
    return transfer->record.transfer.bytes / WORD;
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    guint64 words = 0;
    FOR_EACH (const RecordedCall, transfer,
              shape->variant ? answer_of(shape)->transfers[buffer] : NULL)
        words += words_of(transfer);
    return MAX(words, 1);
}

static void load(const clg_shape *shape, int buffer, guint32 *words)
{
    FOR_EACH (const RecordedCall, transfer, answer_of(shape)->transfers[buffer]) {
        g_autofree void *data = transfer_data(transfer, words_of(transfer) * WORD);
        memcpy(words, data, words_of(transfer) * WORD);
        words += words_of(transfer);
    }
}

static void generate(const clg_shape *shape, uint64_t seed G_GNUC_UNUSED, void *const *buffers)
{
    load(shape, INPUTS, buffers[INPUTS]);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack G_GNUC_UNUSED)
{
    load(shape, RESULTS, buffers[RESULTS]);
}

static clg_work work(const clg_shape *shape G_GNUC_UNUSED)
{
    return (clg_work){0};
}

/* For floats, the sum of the errors over the sum of the values. Otherwise the share of elements
 * that differ. Integers, seen as floats, are tiny or not numbers. */
static double mean_error(const float *expected, const float *actual, guint64 count)
{
    double errors = 0, values = 0, largest = 0, different = 0, strays = 0;
    bool are_floats = true;
    for (guint64 i = 0; i < count; i++) {
        const double value = fabsf(expected[i]), error = fabs((double)actual[i] - expected[i]);
        are_floats &= value == 0 || (value > 1e-30 && value < 1e30);
        different += memcmp(&expected[i], &actual[i], WORD) != 0; /* NOLINT(bugprone-*,cert-*) */
        largest = fmax(largest, value);
        values += value;
        strays += !isfinite(error);
        errors += isfinite(error) ? error : 0;
    }
    return are_floats && values > 0 ? (errors + strays * largest) / values : different / count;
}

static bool matches(const RecordedCall *model_read, const void *actual, double tolerance)
{
    g_autofree float *expected = transfer_data(model_read, words_of(model_read) * WORD);
    return mean_error(expected, actual, words_of(model_read)) <= tolerance;
}

static bool is_close(const clg_shape *shape, const guint32 *actual, double tolerances)
{
    FOR_EACH (const RecordedCall, read, answer_of(shape)->transfers[RESULTS]) {
        if (!matches(read, actual, tolerances * answer_of(shape)->tolerance))
            return false;
        actual += words_of(read);
    }
    return true;
}

Reference *model_reference(void)
{
    static const clg_task task = {
        .size_names = {"results"},
        .buffers = {{"inputs", CLG_FLOAT, CLG_INPUT}, {"results", CLG_FLOAT, CLG_OUTPUT}},
        .length = length,
        .generate = generate,
        .expect = expect,
        .work = work,
    };
    return g_memdup2(&(Reference){&task, 2, .descriptor = -1, .is_close = is_close},
                     sizeof(Reference));
}

static bool is_known(const RecordedCall *transfer)
{
    return words_of(transfer) && transfer->record.transfer.bytes <= RECORD_MAX_DATA_BYTES &&
           (transfer->data || recording_is_uniform(transfer));
}

static GPtrArray *writes_before(const Stretch *stretch)
{
    g_autoptr(GHashTable) buffers =
        commands_buffers(stretch->commands, stretch->start, stretch->end);
    return commands_host_writes(stretch->commands, stretch->end, buffers);
}

static void answer_free(void *data)
{
    Answer *answer = data;
    g_ptr_array_unref(answer->transfers[INPUTS]);
    g_ptr_array_unref(answer->transfers[RESULTS]);
    g_free(answer);
}

/* One value over and over, such as a guard band or a flag, is no test of a kernel. */
static Answer *answer_new(const Stretch *stretch, double tolerance)
{
    Answer *answer =
        g_memdup2(&(Answer){{g_ptr_array_new(), g_ptr_array_new()}, tolerance}, sizeof *answer);
    g_autoptr(GPtrArray) writes = writes_before(stretch);
    bool is_usable = true;
    FOR_EACH (const Step, write, writes)
        if (write->step.kind == STEP_UPLOAD) {
            is_usable &= is_known(write->call);
            g_ptr_array_add(answer->transfers[INPUTS], (void *)write->call);
        }
    for (const Command *read = stretch->reads; read < stretch->reads + stretch->read_count; read++)
        if (read->call->data && is_known(read->call) && !binding_reads_back(read, writes))
            g_ptr_array_add(answer->transfers[RESULTS], (void *)read->call);
    if (is_usable && answer->transfers[RESULTS]->len)
        return answer;
    answer_free(answer);
    return NULL;
}

Model *model_new(const Commands *commands, double tolerance)
{
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(answer_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Stretch stretch = {.commands = commands};
    while (answers->len < MAX_ANSWERS && passes_next_stretch(&stretch)) {
        g_autoptr(GPtrArray) names = passes_kernel_names(commands, stretch.start, stretch.end);
        g_ptr_array_add(names, NULL);
        g_autofree char *key = g_strjoinv(" ", (char **)names->pdata);
        Answer *answer = g_hash_table_contains(seen, key) ? NULL : answer_new(&stretch, tolerance);
        if (answer) {
            g_ptr_array_add(answers, answer);
            g_hash_table_add(seen, g_steal_pointer(&key));
        }
    }
    return answers->len ? g_memdup2(&(Model){g_steal_pointer(&answers)}, sizeof(Model)) : NULL;
}

static void link_inputs(const Answer *answer, const GPtrArray *writes, Binding *binding)
{
    FOR_EACH (const Step, write, writes) {
        guint64 offset = 0;
        const guint before = binding->link_count;
        FOR_EACH (const RecordedCall, upload, answer->transfers[INPUTS]) {
            const guint64 bytes = words_of(upload) * WORD;
            if (write->step.kind == STEP_UPLOAD && binding->link_count == before &&
                before < BINDING_MAX_LINKS / 2 &&
                write->step.bytes == upload->record.transfer.bytes &&
                transfers_agree(write->call, upload, bytes))
                binding->links[binding->link_count++] =
                    (Link){write, INPUTS, offset, write->step.to_offset, bytes, CLG_FLOAT};
            offset += bytes;
        }
        binding->doubts += write->step.kind == STEP_UPLOAD && binding->link_count == before;
    }
}

/* The program must read as much as the model does, in the same order. */
static bool link_results(const Answer *answer, const Stretch *stretch, const GPtrArray *writes,
                         Binding *binding)
{
    const Command *read = stretch->reads, *end = read + stretch->read_count;
    guint64 offset = 0;
    FOR_EACH (const RecordedCall, wanted, answer->transfers[RESULTS]) {
        const guint64 bytes = words_of(wanted) * WORD;
        while (read < end && read->step->step.bytes / WORD != words_of(wanted))
            read++;
        if (read == end)
            return false;
        g_autofree void *own = transfer_data(read->call, bytes);
        binding->own =
            MIN(binding->own, !own                                      ? OWN_OUTPUT_UNKNOWN
                              : matches(wanted, own, answer->tolerance) ? OWN_OUTPUT_RIGHT
                                                                        : OWN_OUTPUT_WRONG);
        FOR_EACH (const Step, write, writes) {
            g_autofree void *sent =
                binding_link_for(binding, write) ? NULL : transfer_data(write->call, bytes);
            if (sent && matches(wanted, sent, answer->tolerance))
                binding->answer_upload = write->call;
        }
        binding->links[binding->link_count++] =
            (Link){read->step, RESULTS, offset, read->step->step.to_offset, bytes, CLG_FLOAT};
        offset += bytes;
        read++;
    }
    return true;
}

Bindings model_find_bindings(void *model, const Stretch *stretch)
{
    g_autoptr(GPtrArray) writes = writes_before(stretch);
    Bindings found = {0};
    FOR_EACH (const Answer, answer, ((const Model *)model)->answers) {
        Binding binding = {.shape.variant = GPOINTER_TO_SIZE(answer), .own = OWN_OUTPUT_RIGHT};
        binding.shape.size[0] = length(&binding.shape, RESULTS);
        link_inputs(answer, writes, &binding);
        if (link_results(answer, stretch, writes, &binding))
            *LIST_ADD(found) = binding;
    }
    /* The model's own variants agree, so one that is matched is enough. */
    found = binding_keep_likeliest(found);
    found.count = found.count && found.items->own == OWN_OUTPUT_RIGHT ? 1 : found.count;
    return found;
}

void model_free(Model *model)
{
    g_ptr_array_unref(model->answers);
    g_free(model);
}
