#include "judge/simulation.h"

#include <math.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/text.h"
#include "judge/build.h"
#include "judge/oclgrind_log.h"
#include "judge/warps.h"
#include "source/tokens.h"

static const Limits shape_limits = {6, WORKER_MEMORY_BYTES, 1};

static bool refuse(GError **error, const char *log)
{
    g_autofree char *text = text_shorten(log, 1000);
    g_set_error_literal(error, PROCESS_ERROR, PROCESS_CRASH, text);
    return false;
}

static bool build_for_simulator(const Candidate *candidate, Process *simulator, GError **error)
{
    const clg_plan *plan = candidate->plans->pdata[0];
    for (guint i = 0; i < candidate->submission->units->len; i++) {
        g_autoptr(Message) request = message_new("build");
        request->blob = build_source(candidate->submission->units->pdata[i]);
        /* Optimised code uses instructions that Oclgrind lacks, and can lose a real fault. */
        json_set_printf(request->json, "options", "-cl-opt-disable %s", plan->options);
        g_autoptr(Message) reply = process_call(simulator, request, &build_limits, error);
        if (!reply)
            return false;
        if (!json_flag(reply->json, "built"))
            return refuse(error, json_string(reply->json, "log", ""));
    }
    return true;
}

/* Where the kernel first takes that buffer among its arguments; NAN if it does not. */
static double argument_of(const clg_plan *plan, const char *kernel, double buffer)
{
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        for (guint32 i = 0; g_str_equal(step->kernel, kernel) && i < step->argument_count; i++)
            if (step->arguments[i].kind == CLG_BUFFER && step->arguments[i].value == buffer)
                return i;
    return NAN;
}

static void name_findings(cJSON *findings, const clg_plan *plan, const Problem *problem)
{
    for (cJSON *finding = findings->child; finding; finding = finding->next) {
        if (json_get(finding, "shape"))
            continue;
        json_set_string(finding, "shape", problem->text);
        const double index = json_number(finding, "buffer", CLG_MAX_BUFFERS);
        const clg_plan_buffer *buffer =
            index < plan->buffer_count ? &plan->buffers[(int)index] : NULL;
        json_set_string(finding, "buffer", buffer ? buffer->name : NULL);
        json_set_number(finding, "argument",
                        argument_of(plan, json_string(finding, "kernel", ""), index));
        if (buffer)
            json_set_number(finding, "length", (guint64)(buffer->bytes / sizeof(guint32)));
    }
}

bool simulation_ask(Process *simulator, const Message *request, const clg_plan *plan,
                    const Problem *problem, cJSON *simulation, GError **error)
{
    g_autoptr(Message) reply = process_call(simulator, request, &shape_limits, error);
    if (!reply)
        return false;
    g_autofree char *log = text_from_bytes(reply->blob);
    /* Later shapes are still counted, but their faults would mostly repeat the first. */
    g_autoptr(cJSON) repeats = cJSON_CreateArray();
    cJSON *findings = json_get(simulation, "findings");
    findings = findings->child ? repeats : findings;
    const bool completed = oclgrind_log_parse(log, json_get(reply->json, "addresses"), findings);
    name_findings(findings, plan, problem);
    return completed || refuse(error, strstr(log, "OCLGRIND FATAL ERROR"));
}

static bool simulate_shape(const Candidate *candidate, Process *simulator, guint index,
                           cJSON *simulation, GError **error)
{
    const Lab *lab = candidate->lab;
    g_autoptr(Dataset) dataset = dataset_new(lab->reference, lab_problem(lab, index), false, error);
    if (!dataset ||
        !dataset_generate(dataset, dataset_seed(lab->secret, "simulation", index), error))
        return false;
    g_autoptr(Message) request =
        candidate_plan_request(candidate, "simulate", index, dataset->regions);
    return simulation_ask(simulator, request, candidate->plans->pdata[index],
                          lab_problem(lab, index), simulation, error);
}

/* mode is an operation that changes the simulator's checks, or NULL. */
static Process *hire(const Candidate *candidate, const char *mode, guint64 buffer_bytes,
                     GError **error)
{
    g_autoptr(Process) simulator =
        workshop_hire(candidate->lab->workshop, ROLE_SIMULATOR, buffer_bytes, error);
    g_autoptr(Message) request = message_new(mode);
    g_autoptr(Message) reply =
        simulator && mode ? process_call(simulator, request, LIMITS_TRUSTED, error) : NULL;
    if (!simulator || (mode && !reply) || !build_for_simulator(candidate, simulator, error))
        return NULL;
    process_distrust(simulator);
    return g_steal_pointer(&simulator);
}

Process *simulation_hire_for_groups(const Candidate *candidate, GError **error)
{
    return hire(candidate, "only_groups", plan_total_bytes(candidate->plans->pdata[0]), error);
}

void simulation_note_error(cJSON *simulation, const GError *error)
{
    if (error && g_error_matches(error, PROCESS_ERROR, PROCESS_TIMEOUT))
        json_set_string(simulation, "timeout", error->message);
    else if (error)
        json_set_string(simulation, error->domain == PROCESS_ERROR ? "obstacle" : "fault",
                        error->message);
}

static cJSON *simulate(const Candidate *candidate, bool tracks_initialisation)
{
    const Lab *lab = candidate->lab;
    cJSON *simulation = cJSON_CreateObject();
    json_set(simulation, "findings", cJSON_CreateArray());
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) simulator =
        hire(candidate, tracks_initialisation ? NULL : "stop_tracking", 0, &error);
    guint done = 0;
    for (guint i = lab->checked_count; !error && i < lab_benchmark_index(lab); i++)
        if (!candidate_skips(candidate, i))
            done += simulate_shape(candidate, simulator, i, simulation, &error);
    if (!error)
        warps_collect(candidate, simulator, simulation);
    json_set_number(simulation, "shapes", done);
    simulation_note_error(simulation, error);
    return simulation;
}

static bool uses_long_vectors(const Candidate *candidate)
{
    g_autoptr(GRegex) name =
        g_regex_new("(char|short|int|long|float|double|load)(8|16)\\b", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < candidate->submission->units->len; i++) {
        const GString *text = ((const Unit *)candidate->submission->units->pdata[i])->text;
        g_autoptr(GArray) tokens = tokens_scan(text->str, text->len);
        for (guint t = 0; t < tokens->len; t++) {
            const Token *token = &g_array_index(tokens, Token, t);
            if (g_regex_match_full(name, token->text, token->length, 0, 0, NULL, NULL))
                return true;
        }
    }
    return false;
}

/* Oclgrind 21.10 tracks initialisation wrongly through vector shuffles: an unused lane crashes it,
 * and lane 11, which only vectors of 8 or 16 reach, always counts as uninitialised. Gives the
 * simulation's "untracked", or NULL when it can be believed. */
static cJSON *tracking_mishap(const Candidate *candidate, const cJSON *simulation)
{
    JSON_FOREACH (finding, json_get(simulation, "findings"))
        if (json_string_is(finding, "kind", "uninitialised") && uses_long_vectors(candidate))
            return cJSON_Duplicate(finding, true);
    return json_string_is(simulation, "obstacle", "SIGSEGV") ? cJSON_CreateObject() : NULL;
}

/* Not of the device, so that a machine without Oclgrind can use another's simulation. */
static char *simulation_key(const Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    g_autoptr(GChecksum) key = cache_key_new();
    cache_key_add_text(key, lab->reference_hash);
    for (guint i = 0; i < candidate->submission->units->len; i++) {
        const GString *text = ((const Unit *)candidate->submission->units->pdata[i])->text;
        cache_key_add(key, text->str, text->len);
    }
    for (guint i = lab->checked_count; i < lab_benchmark_index(lab); i++)
        plan_add_to_key(candidate->plans->pdata[i], key);
    if (candidate->stretched)
        plan_add_to_key(candidate->stretched, key);
    return g_strdup(g_checksum_get_string(key));
}

cJSON *simulation_run(const Candidate *candidate)
{
    g_autofree char *key = simulation_key(candidate), *simulator = device_find_simulator(NULL);
    cJSON *simulation =
        simulator || !candidate->lab->reads_cache ? NULL : cache_get_json("simulations", key);
    if (simulation)
        return simulation;
    simulation = simulate(candidate, true);
    cJSON *mishap = tracking_mishap(candidate, simulation);
    if (mishap) {
        cJSON_Delete(simulation);
        simulation = simulate(candidate, false);
        json_set(simulation, "untracked", mishap);
    }
    if (!json_get(simulation, "fault") && json_flag(candidate->lab->environment, "sandbox"))
        cache_put_json("simulations", key, simulation);
    return simulation;
}
