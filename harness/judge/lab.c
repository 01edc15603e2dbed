#include "judge/lab.h"

#include "base/cache.h"
#include "base/install.h"
#include "sandbox/janitor.h"

static char *make_fingerprint(const Lab *lab, const JudgeOptions *options)
{
    g_autofree char *simulator = device_find_simulator(NULL);
    g_autoptr(GChecksum) key = cache_key_new();
    const char *const texts[] = {lab->reference_hash, lab->device->name, lab->device->driver,
                                 simulator, options->no_sandbox ? "unconfined" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cache_key_add_text(key, texts[i]);
    /* POCL derives the buffer limit from free memory, which says nothing about speed. */
    clg_device facts = lab->device->facts;
    facts.max_buffer_bytes = 0;
    cache_key_add(key, &facts, sizeof facts);
    cache_key_add(key, &options->size, sizeof options->size);
    return g_strdup(g_checksum_get_string(key));
}

Lab *lab_new(const Task *task, const JudgeOptions *options, GError **error)
{
    g_autoptr(Lab) lab = g_new0(Lab, 1);
    lab->task = task;
    const char *hash = lab->reference_hash = reference_hash(task, error);
    g_autofree char *scratch = hash ? janitor_new_folder(error) : NULL;
    if (!scratch || !(lab->reference = reference_load(task, hash, scratch, error)) ||
        !(lab->workshop = workshop_new(options, error)))
        return NULL;
    lab->device = workshop_device(lab->workshop);
    lab->problems = reference_problems(lab->reference, &lab->device->facts, options->size,
                                       &lab->checked_count, error);
    if (!lab->problems)
        return NULL;
    lab->secret = options->seed ? g_strdup(options->seed)
                                : g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
    lab->fingerprint = make_fingerprint(lab, options);
    lab->reads_cache = !options->no_cache && !options->seed;

    lab->environment = cJSON_CreateObject();
    json_set_string(lab->environment, "device", lab->device->name);
    json_set_string(lab->environment, "driver", lab->device->driver);
    json_set_string(lab->environment, "clgrade", install_version());
    json_set_string(lab->environment, "seed", lab->secret);
    json_set_flag(lab->environment, "sandbox", !options->no_sandbox);
    return g_steal_pointer(&lab);
}

const Problem *lab_problem(const Lab *lab, guint index)
{
    return &g_array_index(lab->problems, Problem, index);
}

guint lab_benchmark_index(const Lab *lab)
{
    return lab->problems->len - 1;
}

GChecksum *lab_key(const Lab *lab)
{
    GChecksum *key = cache_key_new();
    cache_key_add_text(key, lab->fingerprint);
    return key;
}

void lab_free(Lab *lab)
{
    g_clear_pointer(&lab->problems, g_array_unref);
    g_clear_pointer(&lab->reference, reference_free);
    g_clear_pointer(&lab->workshop, workshop_free);
    cJSON_Delete(lab->environment);
    g_free(lab->secret);
    g_free(lab->fingerprint);
    g_free(lab->reference_hash);
    g_free(lab);
}
