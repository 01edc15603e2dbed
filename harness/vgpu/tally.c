#include "vgpu/tally.h"

#include <math.h>

#include "task/warp_rubric.h"
#include "vgpu/cost.h"
#include "vgpu/joining.h"

enum {
    MAX_REPORTED_SITES = 256
};

typedef enum {
    ACTION_READ,
    ACTION_WRITE,
    ACTION_ATOMIC,
    ACTION_BRANCH,
    ACTIONS,
} Action;

struct Site {
    guint key;
    WarpRule rule;
    Action action;
    const Instruction *instruction;
    Object array; /* That it accesses. */
    double requests, cost, needed;
    double regular_requests, regular_waste;
    WarpRequest example; /* The most wasteful regular request. */
    WarpCost example_cost;
};

typedef struct {
    const Kernel *kernel;
    GHashTable *sites;
    double issued, needed;
} KernelTally;

struct Tally {
    GArray *kernels; /* KernelTally */
    double weight;
};

Tally *tally_new(void)
{
    return g_memdup2(&(Tally){g_array_new(false, false, sizeof(KernelTally)), 1}, sizeof(Tally));
}

void tally_set_weight(Tally *tally, double weight)
{
    tally->weight = weight;
}

static KernelTally *kernel_tally(const Machine *machine)
{
    GArray *kernels = machine->tally->kernels;
    guint i = 0;
    while (i < kernels->len &&
           g_array_index(kernels, KernelTally, i).kernel != machine->launch.kernel)
        i++;
    if (i == kernels->len)
        g_array_append_vals(
            kernels, &(KernelTally){machine->launch.kernel, g_hash_table_new(NULL, NULL), 0, 0}, 1);
    return &g_array_index(kernels, KernelTally, i);
}

static Site *find_site(const Machine *machine, const Instruction *instruction, WarpRule rule,
                       Action action)
{
    GHashTable *sites = kernel_tally(machine)->sites;
    const guint key = (machine_pc(machine, instruction) * WARP_RULES + rule) * ACTIONS + action;
    Site *site = g_hash_table_lookup(sites, GUINT_TO_POINTER(key));
    if (!site) {
        site = g_new(Site, 1);
        *site = (Site){.key = key, .rule = rule, .action = action, .instruction = instruction};
        g_hash_table_insert(sites, GUINT_TO_POINTER(key), site);
    }
    return site;
}

static void add_request(const Tally *tally, Site *site, const WarpRequest *request, WarpCost cost)
{
    site->requests += tally->weight;
    site->cost += tally->weight * cost.cost;
    site->needed += tally->weight * cost.needed;
    if (!cost.is_regular)
        return;
    const guint64 waste = cost.cost - cost.needed;
    site->regular_requests += tally->weight;
    site->regular_waste += tally->weight * waste;
    if (waste > site->example_cost.cost - site->example_cost.needed) {
        site->example = *request;
        site->example_cost = cost;
    }
}

void tally_access(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes)
{
    WarpRequest request = {.active = lanes, .size = bytes};
    FOR_EACH_LANE (lane, lanes)
        request.address[lane] = offsets->u64[lane];
    const bool is_atomic = use->instruction->opcode == DO_ATOMIC;
    const WarpRule rule = is_atomic                           ? WARP_RULE_ATOMIC_CONTENTION
                          : use->object->space == SPACE_LOCAL ? WARP_RULE_BANK_CONFLICT
                                                              : WARP_RULE_UNCOALESCED;
    static WarpCost (*const costs[])(const WarpRequest *) = {
        [WARP_RULE_UNCOALESCED] = cost_in_sectors,
        [WARP_RULE_BANK_CONFLICT] = cost_in_passes,
        [WARP_RULE_ATOMIC_CONTENTION] = cost_in_turns};
    Site *site = find_site(use->machine, use->instruction, rule,
                           is_atomic     ? ACTION_ATOMIC
                           : use->writes ? ACTION_WRITE
                                         : ACTION_READ);
    site->array = *use->object;
    const Tally *tally = use->machine->tally;
    const Joining joining = joining_note(use, offsets, lanes, bytes);
    const WarpCost cost = joining.follows ? (WarpCost){1, 1, false} : costs[rule](&request);
    add_request(tally, site, &request, cost);
    WideAccess *wide = joining.wide;
    if (wide && !joining.follows) {
        wide->site = site;
        wide->waste = cost.is_regular ? cost.cost - cost.needed : 0;
    } else if (wide && joining.is_new_word && wide->waste) {
        /* This word comes with a pass that the first access was charged for. */
        wide->waste--;
        wide->site->cost -= tally->weight;
        wide->site->regular_waste -= tally->weight;
    }
}

static void close_split(const Machine *machine, Warp *warp)
{
    const Split *split = &warp->splits[--warp->split_count];
    WarpRequest request = {.active = split->ways[0] | split->ways[1]};
    FOR_EACH_LANE (lane, split->ways[1])
        request.address[lane] = 1;
    const SplitShape shape = cost_split_shape(request.active, split->ways[0], warp->first_item,
                                              machine->launch.step->local.size[0]);
    /* Idle lanes at a boundary have no work to be given, so only a second way is waste there. */
    const guint64 idle = (split->work[0] * __builtin_popcount(split->ways[1]) +
                          split->work[1] * __builtin_popcount(split->ways[0])) /
                         WARP_LANES;
    const guint64 waste = shape == SPLIT_BOUNDARY ? MIN(split->work[0], split->work[1]) : idle;
    const guint64 cost = split->work[0] + split->work[1];
    /* That lanes leave a loop at different times is no fault of indexing. */
    const bool is_regular =
        waste && shape != SPLIT_SCATTERED && !split->site->instruction->leaves_loop;
    add_request(machine->tally, split->site, &request, (WarpCost){cost, cost - waste, is_regular});
}

void tally_block(Machine *machine, Warp *warp, const Instruction *first, const Instruction *last,
                 LaneMask lanes)
{
    const guint work = last - first + 1;
    KernelTally *kernel = kernel_tally(machine);
    kernel->issued += machine->tally->weight * work;
    kernel->needed += machine->tally->weight * work * __builtin_popcount(lanes) /
                      __builtin_popcount(warp->members);
    for (guint i = 0; i < warp->split_count; i++) {
        Split *split = &warp->splits[i];
        const bool in_first = lanes & split->ways[0], in_second = lanes & split->ways[1];
        if (in_first != in_second)
            split->work[in_second] += work;
        else
            while (warp->split_count > i)
                close_split(machine, warp);
    }
}

void tally_branch(Machine *machine, Warp *warp, const Instruction *branch, LaneMask first,
                  LaneMask second)
{
    Site *site = find_site(machine, branch, WARP_RULE_DIVERGENCE, ACTION_BRANCH);
    if (first && second && warp->split_count < WARP_LANES)
        warp->splits[warp->split_count++] = (Split){site, {first, second}, {0, 0}};
    else
        add_request(machine->tally, site, NULL, (WarpCost){0});
}

void tally_end_group(Machine *machine, Group *group)
{
    for (Warp *warp = group->warps; warp < group->warps + machine->launch.warp_count; warp++)
        while (warp->split_count)
            close_split(machine, warp);
}

static cJSON *add_cost(cJSON *object, double cost, double needed)
{
    json_set_number(object, "cost", round(cost));
    json_set_number(object, "needed", round(needed));
    return object;
}

static void add_site(cJSON *json, const Site *site)
{
    json_set_number(json, "rule", site->rule);
    json_set_flag(json, "is_atomic", site->action == ACTION_ATOMIC);
    json_set_number(json, "line", site->instruction->line);
    json_set_number(json, "requests", round(site->requests));
    json_set_flag(json, "may_repeat", site->instruction->is_in_loop);
    add_cost(json, site->cost, site->needed);
    const Object *array = &site->array;
    json_set_number(json, "row_bytes", array->row_length * array->element_bytes);
    if (array->row_length)
        json_set_printf(json, "padded", "%.64s[%lu][%lu]", array->name,
                        array->bytes / array->element_bytes / array->row_length,
                        array->row_length + 1);
    if (!site->regular_requests)
        return;
    json_set_number(json, "regular_requests", round(site->regular_requests));
    json_set_number(json, "regular_waste", round(site->regular_waste));
    cJSON *example = add_cost(json_set(json, "example", cJSON_CreateObject()),
                              site->example_cost.cost, site->example_cost.needed);
    json_set_number(example, "size", site->example.size);
    cJSON *lanes = json_set(example, "lanes", cJSON_CreateArray());
    for (int lane = 0; lane < WARP_LANES; lane++)
        cJSON_AddItemToArray(lanes, cJSON_CreateNumber(site->example.active >> lane & 1
                                                           ? (double)site->example.address[lane]
                                                           : -1));
}

static int compare_waste(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    if (a->cost - a->needed != b->cost - b->needed)
        return a->cost - a->needed > b->cost - b->needed ? -1 : 1;
    return a->key < b->key ? -1 : 1;
}

static void add_kernel(cJSON *json, const KernelTally *kernel)
{
    json_set_string(json, "kernel", kernel->kernel->name);
    cJSON *totals = json_set(json, "totals", cJSON_CreateArray());
    cJSON *list = json_set(json, "sites", cJSON_CreateArray());
    double cost[WARP_RULES] = {0}, needed[WARP_RULES] = {0};
    g_autoptr(GList) sites = g_list_sort(g_hash_table_get_values(kernel->sites), compare_waste);
    int reported = 0;
    for (const GList *link = sites; link; link = link->next) {
        const Site *site = link->data;
        cost[site->rule] += site->cost;
        needed[site->rule] += site->needed;
        if (site->cost && reported++ < MAX_REPORTED_SITES)
            add_site(json_append_object(list), site);
    }
    /* Branches nest, so their sums would count an instruction twice. */
    cost[WARP_RULE_DIVERGENCE] = kernel->issued;
    needed[WARP_RULE_DIVERGENCE] = kernel->needed;
    for (WarpRule rule = 0; rule < WARP_RULES; rule++)
        add_cost(json_append_object(totals), cost[rule], needed[rule]);
}

cJSON *tally_to_json(const Tally *tally)
{
    cJSON *report = cJSON_CreateArray();
    for (guint i = 0; i < tally->kernels->len; i++)
        add_kernel(json_append_object(report), &g_array_index(tally->kernels, KernelTally, i));
    return report;
}
