#include "record/binding.h"

enum {
    MAX_TRIED = 4,
};

/* Data that is not known says nothing for a binding or against it. */
static int compare_bindings(gconstpointer left, gconstpointer right, void *unused G_GNUC_UNUSED)
{
    const Binding *a = left, *b = right;
    return (b->own == OWN_OUTPUT_RIGHT) - (a->own == OWN_OUTPUT_RIGHT) ?: a->doubts - b->doubts;
}

Bindings binding_keep_likeliest(Bindings all)
{
    if (all.count)
        g_qsort_with_data(all.items, (int)all.count, sizeof(Binding), compare_bindings, NULL);
    all.count = MIN(all.count, MAX_TRIED);
    while (all.count && all.items->own == OWN_OUTPUT_RIGHT &&
           all.items[all.count - 1].own != OWN_OUTPUT_RIGHT)
        all.count--;
    return all;
}

const Link *binding_link_for(const Binding *binding, const Step *write)
{
    const Link *repeated = NULL;
    for (const Link *link = binding->links; link < binding->links + binding->link_count; link++) {
        if (link->transfer == write)
            return link;
        if (!repeated && link->transfer->step.kind == STEP_UPLOAD &&
            write->step.kind == STEP_UPLOAD &&
            transfers_agree(link->transfer->call, write->call, link->bytes))
            repeated = link;
    }
    return repeated;
}

bool binding_reads_back(const Command *read, const GPtrArray *host_writes)
{
    FOR_EACH (const Step, write, host_writes)
        if (write->step.kind == STEP_UPLOAD &&
            step_buffer(write, 0) == step_buffer(read->step, 0) &&
            transfers_agree(write->call, read->call,
                            MIN(write->step.bytes, read->step->step.bytes)))
            return true;
    return false;
}
