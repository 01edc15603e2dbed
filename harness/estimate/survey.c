#include "estimate/survey.h"

#include <math.h>

#include "estimate/profiler.h"
#include "vgpu/group.h"
#include "vgpu/launch.h"

enum {
    FIRST_SAMPLES = 4,
    MOST_SAMPLES = 160,
    WORK_PER_GROUP = 4000000,
    /* Neighbours share blocks of memory, so small groups are run in a row of about this many items.
     */
    ITEMS_IN_A_ROW = 64,
    MOST_IN_A_ROW = 16,
};

/* Groups whose costs differ by less than this share count as alike. */
static const double tolerance = 0.03;

typedef struct {
    guint64 index;
    GroupCounts counts;
    double size; /* One figure by which to tell samples apart. */
    double new_blocks[CLG_MAX_BUFFERS][2],
        stride[CLG_MAX_BUFFERS]; /* From one group to the next. */
} Sample;

typedef struct {
    Machine *machine;
    Profiler *profiler;
    Group *group;
    const GpuModel *gpu;
    GArray *samples; /* By index. */
    guint64 groups;
    LaunchCounts launch;
} Survey;

/* One that waits for a group outside the sample is taken as far as that. */
static void run_group(Survey *survey, guint64 index, GroupCounts *counts)
{
    Machine *machine = survey->machine;
    machine->work_limit = machine->work + WORK_PER_GROUP;
    machine->launch.first_tick = machine->clock + 1;
    profiler_begin_group(survey->profiler, counts);
    group_start(machine, survey->group, index);
    for (guint64 changes = G_MAXUINT64; changes != machine->launch.changes;) {
        changes = machine->launch.changes;
        if (group_run(machine, survey->group))
            break;
    }
    profiler_end_group(survey->profiler);
    survey->launch.is_cut |= machine->ending == RUN_OVER_WORK;
    machine->ending = RUN_FINISHED;
    g_string_truncate(machine->printed, 0);
}

static int compare_indices(const void *left, const void *right)
{
    const guint64 a = ((const Sample *)left)->index, b = ((const Sample *)right)->index;
    return (a > b) - (a < b);
}

/* The groups before it are run first, to show what they leave in the cache. */
static void take_sample(Survey *survey, guint64 index)
{
    const guint row = CLAMP(ITEMS_IN_A_ROW / survey->launch.items, 1, MOST_IN_A_ROW);
    const guint before = MIN(index, row);
    Sample sample = {.index = index};
    profiler_empty_cache(survey->profiler);
    for (guint i = 0; i <= before; i++) {
        GroupCounts counts;
        run_group(survey, index - before + i, &counts);
        for (guint b = 0; b < CLG_MAX_BUFFERS && (i || !before); b++) {
            for (int writes = 0; writes < 2; writes++)
                sample.new_blocks[b][writes] += counts.new_blocks[b][writes] / MAX(before, 1);
            if (i && counts.first_offset[b] >= 0 && sample.counts.first_offset[b] >= 0)
                sample.stride[b] =
                    fabs((double)counts.first_offset[b] - sample.counts.first_offset[b]);
        }
        group_counts_clear(&sample.counts);
        sample.counts = counts;
    }
    for (guint i = 0; i < survey->launch.code->lines->len; i++)
        sample.size += sample.counts.lines[i].of[COUNT_SLOTS];
    g_array_append_val(survey->samples, sample);
    g_array_sort(survey->samples, compare_indices);
}

static Sample *sample_at(const Survey *survey, guint i)
{
    return &g_array_index(survey->samples, Sample, i);
}

/* Each group is counted like the sample nearest to it. The first, which often has work of its own,
 * stands only for itself. */
static double weight_of(const Survey *survey, guint i)
{
    if (i == 0)
        return 1;
    const double index = sample_at(survey, i)->index;
    const double from = i == 1 ? 1 : (sample_at(survey, i - 1)->index + index + 1) / 2;
    return (i + 1 == survey->samples->len ? survey->groups
                                          : (index + sample_at(survey, i + 1)->index + 1) / 2) -
           from;
}

/* The fractional parts of multiples of this are spread evenly, and in step with no grid. */
static double scatter(guint number)
{
    return fmod(number * 0.6180339887498949, 1);
}

/* A group inside the stretch about which least is known; zero when all are known well enough. */
static guint64 choose_next(const Survey *survey)
{
    double total = 0, change = 0, largest = 0, most_doubt = 0;
    for (guint i = 1; i < survey->samples->len; i++) {
        total += weight_of(survey, i) * sample_at(survey, i)->size;
        change += i > 1 ? fabs(sample_at(survey, i)->size - sample_at(survey, i - 1)->size) : 0;
        largest = fmax(largest, sample_at(survey, i)->size);
    }
    /* A step is found by halving. Costs that go up and down need samples everywhere. */
    const double noise =
        change > 1.5 * largest || (change > 0.2 * largest && survey->samples->len < 12)
            ? change / survey->samples->len * 4
            : 0;
    guint64 chosen = 0;
    double all_doubt = 0;
    for (guint i = 2; i < survey->samples->len; i++) {
        const Sample *left = sample_at(survey, i - 1), *right = sample_at(survey, i);
        const double between = right->index - left->index - 1;
        const double doubt = between * (noise ?: fabs(right->size - left->size));
        all_doubt += doubt;
        if (doubt > most_doubt) {
            most_doubt = doubt;
            chosen = left->index + 1 + between * (0.3 + 0.4 * scatter(survey->samples->len));
        }
    }
    return all_doubt > 2 * tolerance * total ? chosen : 0;
}

static void take_samples(Survey *survey, guint64 work)
{
    const guint64 until = survey->machine->work + work;
    take_sample(survey, 0);
    for (guint i = 0; i <= FIRST_SAMPLES && (i < 2 || survey->machine->work < until); i++) {
        const double share = i ? (i - 0.75 + scatter(i) / 2) / FIRST_SAMPLES : 0;
        const guint64 index = MAX(share * survey->groups, 1);
        if (index < survey->groups && index > sample_at(survey, survey->samples->len - 1)->index)
            take_sample(survey, index);
    }
    for (guint64 next; survey->samples->len < MOST_SAMPLES && survey->machine->work < until &&
                       (next = choose_next(survey));)
        take_sample(survey, next);
}

/* Groups that stride through a buffer wrap round and come back to its blocks. Those are still in
 * the cache if that happens before it has filled. */
static double memory_bytes(Survey *survey)
{
    double bytes[CLG_MAX_BUFFERS][2] = {0}, stride[CLG_MAX_BUFFERS] = {0}, all = 0, total = 0;
    for (guint i = 0; i < survey->samples->len; i++)
        for (guint b = 0; b < CLG_MAX_BUFFERS; b++) {
            const double weight = weight_of(survey, i);
            stride[b] += weight * sample_at(survey, i)->stride[b] / survey->groups;
            for (int writes = 0; writes < 2; writes++) {
                const double own =
                    weight * MEMORY_BLOCK_BYTES * sample_at(survey, i)->new_blocks[b][writes];
                bytes[b][writes] += own;
                all += own;
            }
        }
    const double cached_groups = survey->groups * survey->gpu->cache_bytes / fmax(all, 1);
    for (guint b = 0; b < CLG_MAX_BUFFERS; b++) {
        const double size = survey->machine->launch.objects[FIRST_BUFFER_OBJECT + b].bytes;
        const double reuse =
            size <= survey->gpu->cache_bytes ? INFINITY : fmax(cached_groups * stride[b] / size, 1);
        for (int writes = 0; writes < 2; writes++) {
            const double once = fmin(bytes[b][writes], size);
            /* A block that leaves the cache half written has to be read as well. */
            total += once + (1 + writes) * fmax(bytes[b][writes] / reuse - once, 0);
            survey->launch.buffer_bytes += once;
        }
    }
    return total;
}

/* An address that two samples both use is taken to be used by every group like them. */
static double busiest_address(const Survey *survey)
{
    double most = 0;
    const Sample *first = sample_at(survey, MIN(1, survey->samples->len - 1));
    GHashTableIter addresses;
    g_hash_table_iter_init(&addresses, first->counts.atomics);
    for (void *address, *own; g_hash_table_iter_next(&addresses, &address, &own);) {
        double count = 0, users = 0;
        for (guint i = 0; i < survey->samples->len; i++) {
            const double *found =
                g_hash_table_lookup(sample_at(survey, i)->counts.atomics, address);
            count += found ? *found * weight_of(survey, i) : 0;
            users += found != NULL;
        }
        most = fmax(most, users > 2 || survey->groups <= 2 ? count : *(double *)own);
    }
    return most;
}

static void add_up(Survey *survey)
{
    LaunchCounts *launch = &survey->launch;
    const guint line_count = launch->code->lines->len;
    launch->lines = g_new0(Counts, line_count);
    for (guint i = 0; i < survey->samples->len; i++) {
        const GroupCounts *counts = &sample_at(survey, i)->counts;
        Counts own = {0};
        for (guint line = 0; line < line_count; line++) {
            counts_add(&launch->lines[line], &counts->lines[line], weight_of(survey, i));
            counts_add(&own, &counts->lines[line], 1);
        }
        counts_add(&launch->total, &own, weight_of(survey, i));
        /* However many units there are, a group has only one. */
        const double alone = fmax(own.of[COUNT_SLOTS] / survey->gpu->instructions_per_cycle,
                                  own.of[COUNT_LOCAL_PASSES] + own.of[COUNT_LINE_PASSES]);
        /* Its place stays taken while it is started and cleared away, and while its own warps take
         * turns. */
        const double overhead = survey->gpu->group_cycles +
                                survey->gpu->warp_cycles * survey->machine->launch.warp_count;
        launch->cycles += weight_of(survey, i) * (counts->cycles + overhead + alone / 2);
        launch->most_cycles = fmax(launch->most_cycles, fmax(counts->cycles, alone));
        launch->contending_lanes = fmax(launch->contending_lanes, counts->retrying_lanes);
    }
    const double bytes = memory_bytes(survey);
    for (guint line = 0; line < line_count; line++)
        launch->lines[line].of[COUNT_MEMORY_BYTES] *=
            bytes / fmax(launch->total.of[COUNT_MEMORY_BYTES], 1);
    launch->total.of[COUNT_MEMORY_BYTES] = bytes;
    launch->contended = busiest_address(survey);
}

LaunchCounts survey_launch(Machine *machine, const CodeCosts *code, const GpuModel *gpu,
                           guint64 work)
{
    const Launch *launch = &machine->launch;
    g_autoptr(Profiler) profiler = profiler_new(machine, code, gpu);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Sample));
    const guint64 groups = launch->groups[0] * launch->groups[1] * launch->groups[2];
    Survey survey = {machine,
                     profiler,
                     launch_new_group(machine),
                     gpu,
                     samples,
                     groups,
                     {.code = code,
                      .groups = groups,
                      .items = launch->group_items,
                      .local_bytes = launch->local_bytes}};
    take_samples(&survey, work);
    add_up(&survey);
    for (guint i = 0; i < samples->len; i++)
        group_counts_clear(&sample_at(&survey, i)->counts);
    group_free(launch, survey.group);
    return survey.launch;
}
