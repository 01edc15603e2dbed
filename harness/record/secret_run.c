#include "record/secret_run.h"

#include "job/conversion.h"
#include "record/task_binding.h"
#include "task/dataset.h"
#include "vgpu/gpu.h"

/* See RECORD_REPLACE_VARIABLE. NULL when an input was converted or not recorded. */
static GBytes *replacements(const Binding *binding, const Dataset *dataset)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    for (const Link *link = binding->links; link->transfer->step.kind != STEP_READ; link++) {
        g_autofree void *own = transfer_data(link->transfer->call, link->bytes);
        if (!own || !conversion_is_copy(link->mode))
            return NULL;
        g_byte_array_append(all, (const guint8 *)&link->bytes, sizeof link->bytes);
        g_byte_array_append(all, own, link->bytes);
        g_byte_array_append(all, (const guint8 *)dataset->regions[link->buffer]->data, link->bytes);
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&all));
}

static bool have_same_sources(const PassPlan *one, const PassPlan *other)
{
    bool same = one->programs.count == other->programs.count;
    for (guint i = 0; same && i < one->programs.count; i++)
        same = project_is_same_program(&one->programs.items[i], &other->programs.items[i]);
    return same;
}

static guint64 count_differences(const char *one, const char *other, gsize size)
{
    guint64 differences = 0;
    for (gsize i = 0; one && other && i < size; i++)
        differences += one[i] != other[i];
    return differences;
}

/* The answers for two inputs may be nearly the same, as when a few values are sorted. */
static guint64 answers_differ_by(const Pass *own, const Pass *secret)
{
    const guint64 bytes =
        MIN(own->read->record.transfer.bytes, secret->read->record.transfer.bytes);
    g_autofree char *one = transfer_data(own->read, bytes);
    g_autofree char *other = transfer_data(secret->read, bytes);
    return MIN(count_differences(one, other, bytes),
               own->binding.links[own->binding.link_count - 1].bytes);
}

/* The program has seen the secret inputs, so whatever differs could be its own work on them. */
static bool differs_little(const PassPlan *own, const PassPlan *secret, guint64 output_bytes)
{
    gsize size, secret_size;
    const char *one = g_bytes_get_data(own->plan, &size),
               *other = g_bytes_get_data(secret->plan, &secret_size);
    if (size != secret_size || !have_same_sources(own, secret))
        return false;
    return count_differences(one, other, size) <= output_bytes / ANSWER_BYTES_PER_HOST_BYTE;
}

/* It goes first, since the others hold for inputs that no replay has. */
static void add_plan(Pass *pass, PassPlan *taken, guint64 seed)
{
    taken->shape = pass->binding.shape;
    taken->seed = seed;
    LIST_ADD(pass->plans);
    memmove(pass->plans.items + 1, pass->plans.items, (pass->plans.count - 1) * sizeof *taken);
    pass->plans.items[0] = *taken;
    *taken = (PassPlan){0};
}

static void take_plan(const HostSetup *setup, const Recording *recording, Pass *pass, guint64 seed)
{
    g_auto(Commands) commands = commands_read(recording);
    g_autoptr(OwnInputs) own = own_inputs_new(setup->reference, setup->task->host->max_size);
    g_auto(Passes) passes = passes_find(&commands, setup->reference, task_binding_find,
                                        &(TaskBinder){setup->reference, setup->timed_shape, own});
    FOR_ITEMS (other, passes.list) {
        const guint64 output_bytes = other->read && pass->read ? answers_differ_by(pass, other) : 0;
        FOR_ITEMS (secret, other->plans)
            FOR_ITEMS (plan, pass->plans) {
                if (!differs_little(plan, secret, output_bytes))
                    continue;
                /* The host only looks at the partial results. */
                if (output_bytes && other->own == OWN_OUTPUT_RIGHT &&
                    g_bytes_equal(plan->plan, secret->plan))
                    pass->partial_read = NULL;
                else
                    add_plan(pass, secret, seed);
                return;
            }
    }
}

void secret_run_add_plan(const HostSetup *setup, HostProject *project, Pass *pass, guint64 seed)
{
    g_autoptr(GArray) problems =
        reference_one_problem(setup->reference, GPU_FACTS, &pass->binding.shape, NULL);
    g_autoptr(Dataset) dataset =
        problems ? dataset_new(setup->reference, (Problem *)problems->data, false, NULL) : NULL;
    g_autoptr(GBytes) bytes = dataset && dataset_generate(dataset, seed, NULL)
                                  ? replacements(&pass->binding, dataset)
                                  : NULL;
    g_auto(HostOutcome) outcome = {0};
    /* Its own check then fails, which is of no account. */
    if (bytes && host_project_run_replacing(project, bytes, &outcome, NULL))
        take_plan(setup, outcome.recording, pass, seed);
}
