#include "review/host_verdict.h"

#include <string.h>

#include "base/language.h"
#include "review/build_comments.h"
#include "review/digest.h"
#include "review/host_comments.h"
#include "submission/project.h"
#include "task/host_settings.h"
#include "task/starter.h"

enum {
    MAX_BUILD_ERRORS = 5
};

static cJSON *add_error(Review *review, const char *rule, const char *message, const char *detail)
{
    cJSON *comment = comment_add(review, rule, "error", "%s", message);
    json_set(comment, "path", NULL);
    if (detail && *detail)
        comment_set_detail(comment, detail);
    return comment;
}

static const char *explain_doubt(Review *review, const cJSON *doubt)
{
    static const struct {
        const char *name, *message;
    } reasons[] = {
        {"machine-lacks", N_("The build needs something that the grading machine or its sandbox "
                             "does not provide.")},
        {"starter-fails",
         N_("The task's own starter fails here too, so the cause may be the task's "
            "commands or limits, or the machine. The starter's output follows.")},
        {"no-starter", N_("The project fails, and the cause may be the task's commands or the "
                          "machine. To tell, the task needs a starter that builds.")},
        {"file-trouble", N_("The program cannot read or write a file. It can reach only the "
                            "project's own folders, and only tools that this machine has.")},
        {"no-program", N_("The build succeeds, but does not make the program that the task runs. "
                          "Keep the target's name as it is in the starter.")},
        {"device-too-small", N_("The grading device does not have the resources for this call.")},
        {"gave-up", N_("The program exits with a failure before it launches a kernel, although no "
                       "OpenCL call has failed.")},
        {"builds-for-us", N_("The program fails to build its kernels here, but they build outside "
                             "it. Check the build options and included files.")},
        {"incomplete", N_("The recording of the program's OpenCL calls is too long or damaged.")},
        {"undescribed", N_("The program uses a part of OpenCL that cannot be replayed, such as "
                           "images, sub-buffers, a global offset or a program binary.")},
        {"too-long", N_("The program has too many launches, buffers or variants to be replayed.")},
        {"no-read", N_("The program launches a kernel, but no result is read back from the "
                       "device, so there is no answer to check.")},
        {"data-dependent", N_("The host reads a partial result here and then launches more "
                              "kernels. What it launches may depend on the data, so it cannot be "
                              "replayed on other inputs.")},
        {"buffers", N_("The buffers that this launch uses cannot be matched with the task's inputs "
                       "and outputs.")},
        {"too-large", N_("The problem is larger than the task allows for a replay.")},
        {"too-small",
         N_("The problem is too small or too narrow for its result and speed to earn a grade.")},
        {"not-replayable", N_("These launches cannot be replayed outside the program.")},
        {"changes-input", N_("The output is right, but the kernel overwrites its input, so it "
                             "cannot be timed lap after lap.")},
        {"differs", N_("Replayed on new inputs, these launches do not give the expected output, "
                       "although the program itself found nothing wrong there. Either a kernel is "
                       "wrong, or the host does part of the work.")},
        {"own-interface", N_("The kernel fails the task's checks when launched as the statement "
                             "says, but the program launches it in a way of its own.")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (json_string_is(doubt, "rule", reasons[i].name))
            host_comments_place(review,
                                add_error(review, "not-replayed", _(reasons[i].message),
                                          json_string(doubt, "detail", NULL)),
                                doubt);
    return "needs_review";
}

static void add_build_errors(Review *review, const char *log)
{
    g_autoptr(Digest) digest = digest_from_text(log, strlen(log));
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < digest->diagnostics->len; i++) {
        const Diagnostic *diagnostic = digest->diagnostics->pdata[i];
        const char *file = diagnostic->file ?: "";
        if (diagnostic->severity != DIAGNOSTIC_ERROR ||
            g_hash_table_size(lines) == MAX_BUILD_ERRORS ||
            !g_hash_table_add(lines, g_strdup_printf("%s:%d", file, diagnostic->line)))
            continue;
        cJSON *comment = build_comments_diagnostic(review, diagnostic);
        g_autofree char *path = g_canonicalize_filename(file, "/");
        g_autoptr(cJSON) place = cJSON_CreateObject();
        json_set_string(place, "path", path + 1);
        json_set_number(place, "line", diagnostic->line);
        host_comments_place(review, comment, place);
        if (!json_get(comment, "line") && diagnostic->line > 0) {
            g_autofree char *where = g_strdup_printf("%s:%d", file, diagnostic->line);
            comment_set_detail(comment, where);
        }
    }
    if (g_hash_table_size(lines))
        return;
    g_autoptr(GString) tail = g_string_new(NULL);
    for (guint i = 0; i < digest->tail->len; i++)
        g_string_append_printf(tail, "%s\n", (char *)digest->tail->pdata[i]);
    add_error(review, "build-error", _("The project does not build."), tail->str);
}

/* NULL when no limit was passed. */
static const char *explain_limit(Review *review, const cJSON *stop)
{
    static const struct {
        const char *kind, *format;
    } limits[] = {
        {"time", N_("It did not finish in %.0f s.")},
        {"tasks", N_("It had more than %.0f processes and threads at once.")},
        {"memory", N_("It used more than %.0f MiB of memory.")},
        {"disk", N_("It wrote more than %.0f MiB to disk, or too many files.")},
        {"file", N_("It wrote a file of more than %.0f MiB.")},
        {"output", N_("It printed more than %.0f MiB.")},
    };
    const bool is_timeout = json_string_is(stop, "kind", "time");
    const char *what = json_string_is(stop, "stage", "build") ? _("The build was stopped.")
                                                              : _("The program was stopped.");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (!json_string_is(stop, "kind", limits[i].kind))
            continue;
        comment_append(add_error(review, is_timeout ? "timeout" : "over-limit", what, NULL),
                       _(limits[i].format), json_number(stop, "detail", 0));
        return is_timeout ? "timeout" : "over_limit";
    }
    return NULL;
}

static const char *explain_stop(Review *review, const cJSON *stop)
{
    const char *output = json_string(stop, "output", "");
    const char *verdict = explain_limit(review, stop);
    if (verdict)
        return verdict;
    if (json_string_is(stop, "stage", "build")) {
        add_build_errors(review, output);
        return "build_error";
    }
    if (!json_string_is(stop, "kind", "no-launch")) {
        add_error(review, "crash", _("The program fails before it launches a kernel."), output);
        return "crashed";
    }
    add_error(review, "no-launch",
              _("The program ends without launching a kernel. Only what the device computes is "
                "graded."),
              NULL);
    return starter_is_untouched(review->task, review->submission) ? "not_submitted"
                                                                  : "wrong_answer";
}

static Outcome decide_replay(Review *review, const cJSON *host)
{
    const Outcome outcome = verdict_decide_kernels(review);
    if (outcome.correctness != CHECK_PASSED || review->task->host->fixed_interface)
        return outcome;
    cJSON *note = comment_add(review, "replayed", "note",
                              _("The launches were replayed on new inputs at the program's own "
                                "size (variants checked: %.0f; the fastest is timed). Other sizes "
                                "were not tried."),
                              json_number(host, "passes", 1));
    json_set(note, "path", NULL);
    const int sampled = json_number(json_get(review->evidence, "simulation"), "sampled", 0);
    if (outcome.safety == CHECK_PASSED && sampled)
        comment_append(note,
                       _("At that size, safety was checked in the first, middle and last "
                         "work-groups (launches checked: %d)."),
                       sampled);
    return outcome;
}

Outcome host_verdict_decide(Review *kernels)
{
    Review *review = &(Review){kernels->task, kernels->whole, kernels->evidence, kernels->comments,
                               kernels->whole};
    const cJSON *host = json_get(review->evidence, "host");
    const char *fault = json_string(review->evidence, "fault", NULL);
    if (review->submission->state != SUBMISSION_READY)
        return verdict_decide_kernels(review);
    if (!review->submission->project) {
        add_error(review, "not-submitted",
                  _("This task takes the whole project, with its host code and build files, and "
                    "not the kernel alone."),
                  NULL);
        return (Outcome){.verdict = "not_submitted"};
    }
    if (fault)
        return (Outcome){.verdict = verdict_grader_error(review, fault)};

    Outcome outcome = {0};
    if (json_get(host, "doubt"))
        outcome.verdict = explain_doubt(review, json_get(host, "doubt"));
    else if (json_get(host, "stop"))
        outcome =
            (Outcome){explain_stop(review, json_get(host, "stop")), .correctness = CHECK_FAILED};
    else
        outcome = decide_replay(kernels, host);
    outcome.penalty = host_comments_add(review);
    return outcome;
}

Submission *host_verdict_kernels(const Submission *submission, const cJSON *evidence)
{
    const cJSON *programs = json_get(json_get(evidence, "host"), "programs");
    return programs && submission->project ? project_kernels(submission, programs) : NULL;
}

void host_verdict_unplace(cJSON *comments)
{
    for (cJSON *comment = comments->child; comment; comment = comment->next) {
        if (g_str_has_prefix(json_string(comment, "path", ""), PROJECT_NO_FILE)) {
            json_set(comment, "path", NULL);
            json_set(comment, "line", NULL);
        }
    }
}
