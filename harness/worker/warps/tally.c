#include "worker/warps/tally.h"

#include <glib.h>

/* Oclgrind keeps a buffer's number in the top bits of an address. */
#define OFFSET_MASK UINT32_MAX

enum {
    MAX_REPORTED_SITES = 256
};

static const char *const rule_names[] = WARP_RULE_NAMES;
static const char *const action_names[] = {"read", "write", "atomic", "branch"};

struct Site {
    gint64 key;
    WarpRule rule;
    WarpAction action;
    unsigned line;
    bool is_loop, may_repeat;
    uint64_t requests, cost, needed;
    uint64_t regular_requests, regular_waste;
    WarpRequest example; /* The most wasteful regular request. */
    WarpCost example_cost;
};

typedef struct {
    char *name;
    GHashTable *sites;
    uint64_t issued, needed;
} KernelTally;

static GPtrArray *kernels;
static KernelTally *selected;

static void kernel_free(void *data)
{
    KernelTally *kernel = data;
    g_free(kernel->name);
    g_hash_table_unref(kernel->sites);
    g_free(kernel);
}

void tally_select_kernel(const char *name)
{
    if (!kernels)
        kernels = g_ptr_array_new_with_free_func(kernel_free);
    for (guint i = 0; i < kernels->len; i++) {
        selected = kernels->pdata[i];
        if (g_str_equal(selected->name, name))
            return;
    }
    selected = g_new0(KernelTally, 1);
    selected->name = g_strdup(name);
    selected->sites = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_ptr_array_add(kernels, selected);
}

Site *tally_site(WarpRule rule, WarpAction action, unsigned line, uint32_t position,
                 bool may_repeat)
{
    const gint64 key =
        (((gint64)line << 24 | (position & 0xFFFFFF)) * WARP_RULES + rule) * WARP_ACTIONS + action;
    Site *site = g_hash_table_lookup(selected->sites, &key);
    if (!site) {
        site = g_new(Site, 1);
        *site = (Site){.key = key, .rule = rule, .action = action, .line = line};
        g_hash_table_insert(selected->sites, &site->key, site);
    }
    site->may_repeat |= may_repeat;
    return site;
}

void tally_request(Site *site, const WarpRequest *request, WarpCost cost)
{
    site->requests++;
    site->cost += cost.cost;
    site->needed += cost.needed;
    if (!cost.is_regular)
        return;
    const uint64_t waste = cost.cost - cost.needed;
    site->regular_requests++;
    site->regular_waste += waste;
    if (waste > site->example_cost.cost - site->example_cost.needed) {
        site->example = *request;
        site->example_cost = cost;
    }
}

void tally_mark_loop(Site *site)
{
    site->is_loop = true;
}

void tally_instructions(uint64_t issued, uint64_t needed)
{
    selected->issued += issued;
    selected->needed += needed;
}

static cJSON *add_cost(cJSON *object, uint64_t cost, uint64_t needed)
{
    cJSON_AddNumberToObject(object, "cost", (double)cost);
    cJSON_AddNumberToObject(object, "needed", (double)needed);
    return object;
}

static cJSON *site_json(const Site *site)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "rule", rule_names[site->rule]);
    cJSON_AddStringToObject(json, "action", action_names[site->action]);
    cJSON_AddNumberToObject(json, "line", site->line);
    cJSON_AddNumberToObject(json, "requests", (double)site->requests);
    cJSON_AddBoolToObject(json, "may_repeat", site->may_repeat);
    add_cost(json, site->cost, site->needed);
    if (!site->regular_requests || site->is_loop)
        return json;
    cJSON_AddNumberToObject(json, "regular_requests", (double)site->regular_requests);
    cJSON_AddNumberToObject(json, "regular_waste", (double)site->regular_waste);
    cJSON *example = cJSON_AddObjectToObject(json, "example");
    add_cost(example, site->example_cost.cost, site->example_cost.needed);
    cJSON_AddNumberToObject(example, "size", site->example.size);
    cJSON *lanes = cJSON_AddArrayToObject(example, "lanes");
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const double offset = (double)(site->example.address[lane] & OFFSET_MASK);
        cJSON_AddItemToArray(lanes,
                             cJSON_CreateNumber(site->example.active >> lane & 1 ? offset : -1));
    }
    return json;
}

static int compare_waste(const void *left, const void *right)
{
    const Site *a = left, *b = right;
    if (a->cost - a->needed != b->cost - b->needed)
        return a->cost - a->needed > b->cost - b->needed ? -1 : 1;
    return a->key < b->key ? -1 : 1;
}

static cJSON *kernel_json(const KernelTally *kernel)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "kernel", kernel->name);
    cJSON *totals = cJSON_AddObjectToObject(json, "totals");
    cJSON *list = cJSON_AddArrayToObject(json, "sites");
    uint64_t cost[WARP_RULES] = {0}, needed[WARP_RULES] = {0};
    g_autoptr(GList) sites = g_list_sort(g_hash_table_get_values(kernel->sites), compare_waste);
    int reported = 0;
    for (const GList *link = sites; link; link = link->next) {
        const Site *site = link->data;
        cost[site->rule] += site->cost;
        needed[site->rule] += site->needed;
        if (site->cost && reported++ < MAX_REPORTED_SITES)
            cJSON_AddItemToArray(list, site_json(site));
    }
    /* Branches nest, so their sums would count an instruction twice. */
    cost[WARP_RULE_DIVERGENCE] = kernel->issued;
    needed[WARP_RULE_DIVERGENCE] = kernel->needed;
    for (WarpRule rule = 0; rule < WARP_RULES; rule++)
        add_cost(cJSON_AddObjectToObject(totals, rule_names[rule]), cost[rule], needed[rule]);
    return json;
}

cJSON *tally_take_report(void)
{
    cJSON *report = cJSON_CreateArray();
    for (guint i = 0; kernels && i < kernels->len; i++)
        cJSON_AddItemToArray(report, kernel_json(kernels->pdata[i]));
    g_clear_pointer(&kernels, g_ptr_array_unref);
    selected = NULL;
    return report;
}
