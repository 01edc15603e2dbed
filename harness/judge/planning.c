#include "judge/planning.h"

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "judge/build.h"

static const Limits plan_limits = {2, WORKER_MEMORY_BYTES, 1};

static bool add_headers(cJSON *headers, GError **error)
{
    g_autofree char *folder = install_data_path("include");
    g_autoptr(GPtrArray) names = file_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GBytes) bytes = file_read(path, SOURCE_MAX_BYTES, error);
        if (!bytes)
            return false;
        json_set_string(headers, names->pdata[i], g_bytes_get_data(bytes, NULL));
    }
    return names->len ||
           error_set(error, ERROR_MACHINE, "%s is missing: reinstall clgrade", folder);
}

static Process *build_planner(Candidate *candidate, GError **error)
{
    Workshop *workshop = candidate->lab->workshop;
    g_autoptr(Process) planner = workshop_hire(workshop, ROLE_PLANNER, 0, error);
    g_autoptr(Message) request = message_new("build_launch");
    if (!planner || !add_headers(json_set(request->json, "headers", cJSON_CreateObject()), error))
        return NULL;
    request->blob = build_source(candidate->submission->launch);
    g_autoptr(Message) reply = process_call(planner, request, &build_limits, error);
    if (!reply)
        return NULL;
    const cJSON *build =
        build_note(json_set(candidate->evidence, "launch_build", cJSON_CreateObject()), reply);
    if (!json_flag(build, "built") || !workshop_seal(workshop, planner, error))
        return NULL;
    return g_steal_pointer(&planner);
}

/* The planner gets sizes and nothing else: it never shares memory with a dataset. */
static clg_plan *ask_planner(const Lab *lab, Process *planner, const Problem *problem,
                             GError **error)
{
    g_autoptr(clg_plan) blank = plan_blank(lab->reference, problem);
    GByteArray *question = g_byte_array_new();
    g_byte_array_append(question, (const guint8 *)&problem->shape, sizeof problem->shape);
    g_byte_array_append(question, (const guint8 *)&lab->device->facts, sizeof lab->device->facts);
    g_byte_array_append(question, (const guint8 *)blank, sizeof *blank);
    g_autoptr(Message) request = message_new("plan");
    request->blob = g_byte_array_free_to_bytes(question);
    g_autoptr(Message) reply = process_call(planner, request, &plan_limits, error);
    return reply ? plan_from_bytes(reply->blob, blank, error) : NULL;
}

static void apply_host_choices(const Submission *submission, clg_plan *plan)
{
    if (submission->options && *submission->options)
        clg_option(plan, submission->options);
    for (guint i = 0; submission->group[0] && i < plan->step_count; i++)
        memcpy(plan->steps[i].local.size, submission->group, sizeof submission->group);
}

bool planning_run(Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) planner = NULL;
    if (candidate->submission->launch && !(planner = build_planner(candidate, &error)))
        return error && candidate_fail(candidate, "plan", NULL, error);

    for (guint i = 0; i < lab->problems->len; i++) {
        const Problem *problem = lab_problem(lab, i);
        clg_plan *plan = planner
                             ? ask_planner(lab, planner, problem, &error)
                             : plan_default(lab->reference, problem, &lab->device->facts, &error);
        if (plan) {
            apply_host_choices(candidate->submission, plan);
            g_ptr_array_add(candidate->plans, plan);
        }
        if (plan && !g_str_equal(plan->options, ((clg_plan *)candidate->plans->pdata[0])->options))
            error_set(&error, planner ? ERROR_LIMIT : ERROR_USAGE,
                      "the build options depend on the shape; pass sizes as arguments instead");
        if (error)
            return candidate_fail(candidate, "plan", problem, error);
    }
    return true;
}
