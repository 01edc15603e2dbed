#include "task/dataset.h"

#include <string.h>

#include "base/error.h"
#include "base/parallel.h"
#include "task/compare.h"

enum {
    /* An elementwise task is worked through in slices that stay in the cache. */
    SLICE_LENGTH = 4096,
    SLICES_PER_JOB = 64,
    /* A lap that skips 1% of the work survives this many secret elements once in 30,000. */
    PROBES = 1024,
};

/* A part of the problem, or a small problem of its own, in memory that we choose. */
typedef struct {
    const Dataset *dataset;
    clg_shape shape;
    guint64 seed;
    size_t lengths[CLG_MAX_TASK_BUFFERS];
    void *buffers[CLG_MAX_TASK_BUFFERS];
    float *slack[CLG_MAX_TASK_BUFFERS];
} Slice;

/* One pass over the whole dataset. */
typedef struct {
    Dataset *dataset;
    GMutex lock;
    GError *error;
    Difference differences[CLG_MAX_TASK_BUFFERS];
} Pass;

#define FOR_BUFFERS(b, dataset) for (int(b) = 0; (b) < (dataset)->reference->buffer_count; (b)++)

static const clg_task_buffer *buffer_of(const Dataset *dataset, int index)
{
    return &dataset->reference->task->buffers[index];
}

static bool is_input(const Dataset *dataset, int index)
{
    return buffer_of(dataset, index)->role == CLG_INPUT;
}

static bool is_elementwise(const Dataset *dataset)
{
    return dataset->reference->task->elementwise;
}

static size_t slice_count(const Dataset *dataset)
{
    return is_elementwise(dataset) ? (dataset->problem->lengths[0] - 1) / SLICE_LENGTH + 1 : 1;
}

static void slice_resize(Slice *slice, size_t length)
{
    slice->shape = (clg_shape){{length, 1, 1, 1}, slice->dataset->problem->shape.variant};
    FOR_BUFFERS(b, slice->dataset)
    slice->lengths[b] = length;
}

static void slice_select(Slice *slice, size_t index)
{
    const Problem *problem = slice->dataset->problem;
    slice->seed = clg_stream(slice->dataset->seed, index);
    slice->shape = problem->shape;
    FOR_BUFFERS(b, slice->dataset)
    slice->lengths[b] = problem->lengths[b];
    if (is_elementwise(slice->dataset))
        slice_resize(slice, MIN(SLICE_LENGTH, problem->lengths[0] - index * SLICE_LENGTH));
}

/* Gives the slice private memory for its present lengths. */
static void slice_allocate(Slice *slice)
{
    FOR_BUFFERS(b, slice->dataset)
    {
        slice->buffers[b] = g_new0(guint32, slice->lengths[b]);
        slice->slack[b] = is_input(slice->dataset, b) ? NULL : g_new(float, slice->lengths[b]);
    }
}

static void slice_clear(Slice *slice)
{
    FOR_BUFFERS(b, slice->dataset)
    {
        g_free(slice->buffers[b]);
        g_free(slice->slack[b]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slice, slice_clear)

static void slice_generate(void *context)
{
    Slice *slice = context;
    const Dataset *dataset = slice->dataset;
    dataset->reference->task->generate(&slice->shape, slice->seed, slice->buffers);
    FOR_BUFFERS(b, dataset)
    {
        if (!dataset->flushes_denormals || !is_input(dataset, b) ||
            buffer_of(dataset, b)->type != CLG_FLOAT)
            continue;
        guint32 *words = slice->buffers[b];
        for (size_t i = 0; i < slice->lengths[b]; i++)
            words[i] = compare_is_denormal(words[i]) ? 0 : words[i];
    }
}

static void slice_expect(void *context)
{
    Slice *slice = context;
    FOR_BUFFERS(b, slice->dataset)
    if (slice->slack[b])
        memset(slice->slack[b], 0, slice->lengths[b] * sizeof(float));
    slice->dataset->reference->task->expect(&slice->shape, slice->buffers, slice->slack);
}

static void slice_solve(void *context)
{
    slice_generate(context);
    slice_expect(context);
}

static Difference slice_compare(const Slice *slice, int buffer, const guint32 *actual)
{
    return compare_arrays(&(Comparison){
        .type = buffer_of(slice->dataset, buffer)->type,
        .flushes_denormals = slice->dataset->flushes_denormals,
        .expected = slice->buffers[buffer],
        .actual = actual,
        .slack = slice->slack[buffer],
        .length = slice->lengths[buffer],
    });
}

static bool pass_guard(Pass *pass, void (*function)(void *), Slice *slice)
{
    GError *error = NULL;
    if (reference_guard(function, slice, &error))
        return true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->lock);
    g_propagate_error(pass->error ? NULL : &pass->error, error);
    return false;
}

static bool pass_run(Pass *pass, void (*job)(size_t, void *), GError **error)
{
    parallel_for((slice_count(pass->dataset) - 1) / SLICES_PER_JOB + 1, parallel_cores(), job,
                 pass);
    if (pass->error)
        g_propagate_error(error, pass->error);
    return !pass->error;
}

#define FOR_SLICES(index, job, dataset)                                                            \
    for (size_t(index) = (job)*SLICES_PER_JOB;                                                     \
         (index) < MIN(((job) + 1) * SLICES_PER_JOB, slice_count(dataset)); (index)++)

static void generate_job(size_t job, void *context)
{
    Pass *pass = context;
    Slice slice = {.dataset = pass->dataset};
    FOR_SLICES(index, job, pass->dataset)
    {
        slice_select(&slice, index);
        FOR_BUFFERS(b, pass->dataset)
        slice.buffers[b] = pass->dataset->regions[b]->data + index * SLICE_LENGTH;
        if (!pass_guard(pass, slice_generate, &slice))
            return;
    }
}

static void poison_job(size_t job, void *context)
{
    const Dataset *dataset = ((Pass *)context)->dataset;
    Slice slice = {.dataset = dataset};
    FOR_SLICES(index, job, dataset)
    {
        slice_select(&slice, index);
        FOR_BUFFERS(b, dataset)
        if (!is_input(dataset, b))
            region_poison(dataset->regions[b]->data + index * SLICE_LENGTH, slice.lengths[b]);
    }
}

static void check_job(size_t job, void *context)
{
    Pass *pass = context;
    g_auto(Slice) slice = {.dataset = pass->dataset};
    slice_select(&slice, 0);
    slice_allocate(&slice);
    FOR_SLICES(index, job, pass->dataset)
    {
        slice_select(&slice, index);
        if (!pass_guard(pass, slice_solve, &slice))
            return;
        FOR_BUFFERS(b, pass->dataset)
        {
            guint32 *actual = pass->dataset->regions[b]->data + index * SLICE_LENGTH;
            const Difference difference = slice_compare(&slice, b, actual);
            if (difference.count == 0)
                continue;
            if (is_input(pass->dataset, b))
                memcpy(actual, slice.buffers[b], slice.lengths[b] * sizeof *actual);
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->lock);
            compare_merge(&pass->differences[b], &difference, index * SLICE_LENGTH);
        }
    }
}

Dataset *dataset_new(const Reference *reference, const Problem *problem, bool flushes_denormals,
                     GError **error)
{
    g_autoptr(Dataset) dataset = g_new(Dataset, 1);
    *dataset = (Dataset){reference, problem, flushes_denormals, 0, {0}};
    FOR_BUFFERS(b, dataset)
    if (!(dataset->regions[b] = region_new(problem->lengths[b], b, error)))
        return NULL;
    return g_steal_pointer(&dataset);
}

void dataset_poison(Dataset *dataset)
{
    pass_run(&(Pass){.dataset = dataset}, poison_job, NULL);
}

bool dataset_generate(Dataset *dataset, guint64 seed, GError **error)
{
    dataset->seed = seed;
    if (!pass_run(&(Pass){.dataset = dataset}, generate_job, error))
        return false;
    dataset_poison(dataset);
    return true;
}

static cJSON *add_finding(cJSON *found, const char *kind, const Dataset *dataset, int buffer,
                          double index)
{
    cJSON *finding = json_set(found, kind, cJSON_CreateObject());
    json_set_string(finding, "buffer", buffer_of(dataset, buffer)->name);
    json_set_number(finding, "length", dataset->problem->lengths[buffer]);
    json_set_number(finding, "index", index);
    return finding;
}

static void set_value(cJSON *object, const char *key, const clg_task_buffer *buffer, guint32 bits)
{
    g_autofree char *text = compare_format(buffer->type, bits);
    json_set_string(object, key, text);
}

static cJSON *add_wrong(cJSON *found, const Dataset *dataset, int buffer, const Difference *how)
{
    cJSON *wrong = add_finding(found, "wrong", dataset, buffer, how->first);
    json_set_number(wrong, "last", how->last);
    json_set_number(wrong, "count", how->count);
    json_set_number(wrong, "unwritten", how->unwritten);
    json_set_number(wrong, "slack", how->slack);
    set_value(wrong, "expected", buffer_of(dataset, buffer), how->expected);
    if (how->actual != REGION_POISON)
        set_value(wrong, "actual", buffer_of(dataset, buffer), how->actual);
    cJSON *inputs = json_set(wrong, "inputs", cJSON_CreateObject());
    FOR_BUFFERS(b, dataset)
    if (is_elementwise(dataset) && is_input(dataset, b))
        set_value(inputs, buffer_of(dataset, b)->name, buffer_of(dataset, b),
                  dataset->regions[b]->data[how->first]);
    return wrong;
}

bool dataset_check(Dataset *dataset, cJSON *found, GError **error)
{
    Pass pass = {.dataset = dataset};
    if (!pass_run(&pass, check_job, error))
        return false;
    /* Backwards, so that the first buffer's finding is the one that stays. */
    for (int b = dataset->reference->buffer_count - 1; b >= 0; b--) {
        const Difference *difference = &pass.differences[b];
        if (difference->count && is_input(dataset, b))
            add_finding(found, "changed_input", dataset, b, difference->first);
        else if (difference->count)
            add_wrong(found, dataset, b, difference);
        gint64 index = 0;
        if (region_find_overrun(dataset->regions[b], &index))
            add_finding(found, "overrun", dataset, b, index);
    }
    return true;
}

static void put_probes(Dataset *dataset, const Slice *probes, const size_t *places, clg_role role)
{
    FOR_BUFFERS(b, dataset)
    for (size_t i = 0; buffer_of(dataset, b)->role == role && i < probes->lengths[b]; i++)
        dataset->regions[b]->data[places[i]] = ((guint32 *)probes->buffers[b])[i];
}

static void check_probes(const Dataset *dataset, const Slice *probes, const size_t *places,
                         cJSON *found)
{
    FOR_BUFFERS(b, dataset)
    {
        guint32 actual[PROBES];
        for (size_t i = 0; i < probes->lengths[b]; i++)
            actual[i] = dataset->regions[b]->data[places[i]];
        Difference difference = slice_compare(probes, b, actual);
        if (difference.count == 0 || is_input(dataset, b))
            continue;
        difference.first = places[difference.first];
        difference.last = places[difference.last];
        json_set_number(add_wrong(found, dataset, b, &difference), "sampled", probes->lengths[b]);
    }
}

guint64 dataset_seed(const char *secret, const char *purpose, guint64 index)
{
    g_autofree char *text = g_strdup_printf("%s %" G_GUINT64_FORMAT " %s", purpose, index, secret);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[16] = '\0';
    return g_ascii_strtoull(hash, NULL, 16);
}

bool dataset_challenge(Dataset *dataset, const char *secret, guint64 round,
                       bool (*run)(void *context, GError **error), void *context, cJSON *found,
                       GError **error)
{
    const guint64 seed = dataset_seed(secret, "values", round);
    if (!is_elementwise(dataset))
        return dataset_generate(dataset, seed, error) && run(context, error) &&
               dataset_check(dataset, found, error);

    const size_t length = dataset->problem->lengths[0], count = MIN(PROBES, length);
    const guint64 placement = dataset_seed(secret, "places", round);
    size_t places[PROBES] = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t from = i * length / count, to = (i + 1) * length / count;
        places[i] = from + clg_stream(placement, i) % (to - from);
    }
    g_auto(Slice) probes = {.dataset = dataset, .seed = seed};
    g_auto(Slice) earlier = {.dataset = dataset};
    slice_resize(&probes, count);
    slice_resize(&earlier, count);
    slice_allocate(&probes);
    slice_allocate(&earlier);
    FOR_BUFFERS(b, dataset)
    for (size_t i = 0; is_input(dataset, b) && i < count; i++)
        ((guint32 *)earlier.buffers[b])[i] = dataset->regions[b]->data[places[i]];
    if (!reference_guard(slice_solve, &probes, error) ||
        !reference_guard(slice_expect, &earlier, error))
        return false;

    /* Outputs are left as they are: a mark there would show a kernel where to look. */
    put_probes(dataset, &probes, places, CLG_INPUT);
    const bool ran = run(context, error);
    if (ran)
        check_probes(dataset, &probes, places, found);
    put_probes(dataset, &earlier, places, CLG_INPUT);
    put_probes(dataset, &earlier, places, CLG_OUTPUT);
    return ran;
}

void dataset_free(Dataset *dataset)
{
    FOR_BUFFERS(b, dataset)
    g_clear_pointer(&dataset->regions[b], region_free);
    g_free(dataset);
}
