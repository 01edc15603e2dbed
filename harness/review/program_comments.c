#include "review/program_comments.h"

#include "base/language.h"
#include "base/text.h"
#include "review/build_comments.h"
#include "review/host_comments.h"

enum {
    MAX_BUILD_ERRORS = 5
};

cJSON *program_comments_error(Review *review, Rule rule, const char *message, const char *detail)
{
    cJSON *comment = comment_add(review, rule, SEVERITY_ERROR, "%s", message);
    json_set(comment, "path", NULL);
    if (detail && *detail)
        comment_set_detail(comment, detail);
    return comment;
}

cJSON *program_comments_review_reason(Review *review, const HostEvidence *host)
{
    static const char *const reasons[REVIEW_REASONS] = {
        [REVIEW_MACHINE_LACKS] =
            N_("The build needs something that the grading machine or its sandbox "
               "does not provide."),
        [REVIEW_STARTER_FAILS] =
            N_("The task's own starter fails here too, so the cause may be the task's "
               "commands or limits, or the machine. The starter's output follows."),
        [REVIEW_NO_STARTER] =
            N_("The project fails, and the cause may be the task's commands or the "
               "machine. To tell, the task needs a starter that builds."),
        [REVIEW_FILE_TROUBLE] = N_("The program cannot read or write a file. It can reach only the "
                                   "project's own folders, and only tools that this machine has."),
        [REVIEW_NO_PROGRAM] =
            N_("The build succeeds, but does not make the program that the task runs. "
               "Keep the target's name as it is in the starter."),
        [REVIEW_DEVICE_TOO_SMALL] =
            N_("The grading device does not have the resources for this call."),
        [REVIEW_GAVE_UP] =
            N_("The program exits with a failure before it launches a kernel, although no "
               "OpenCL call has failed."),
        [REVIEW_BUILDS_FOR_US] =
            N_("The program fails to build its kernels here, but they build outside "
               "it. Check the build options and included files."),
        [REVIEW_INCOMPLETE] =
            N_("The recording of the program's OpenCL calls is too long or damaged."),
        [REVIEW_UNDESCRIBED] =
            N_("The program uses a part of OpenCL that cannot be replayed, such as "
               "images, a very large argument or a program binary."),
        [REVIEW_TOO_LONG] =
            N_("The program has too many launches, buffers or variants to be replayed."),
        [REVIEW_NO_READ] = N_("The program launches a kernel, but no result is read back from the "
                              "device, so there is no answer to check."),
        [REVIEW_DATA_DEPENDENT] =
            N_("The host reads a partial result here and then launches more "
               "kernels. What it launches may depend on the data, so it cannot be "
               "replayed on other inputs."),
        [REVIEW_BUFFERS] = N_("This read, and what was sent before it, cannot be matched with the "
                              "task's outputs and inputs."),
        [REVIEW_FOREIGN_UPLOAD] =
            N_("The host sends data here that is neither an input nor a constant. If it computes "
               "that from the inputs, the kernels cannot be replayed on others."),
        [REVIEW_OTHER_API] = N_("The program launches no OpenCL kernel, and this file is for "
                                "another API, which is not graded automatically."),
        [REVIEW_OWN_RUN_DIFFERS] = N_("The program stops before it has launched every required "
                                      "kernel, and the cause may be the grading machine."),
        [REVIEW_ONLY_REDUCED] =
            N_("The program fails at a reduced size, and at its own size it does not finish on "
               "this machine. It may be right at that size."),
        [REVIEW_NOT_TIMED] = N_("The program is right at a reduced size, but could not be timed at "
                                "its own size on this machine."),
        [REVIEW_LINK] = N_("The build needs this symbolic link or submodule, which is never "
                           "followed. Put the files themselves in its place."),
        [REVIEW_CUDA_UNSUPPORTED] =
            N_("The program uses a part of CUDA that the virtual GPU cannot run."),
        [REVIEW_CUDA_UNUSED] =
            N_("The work is in this CUDA file, but the program chooses OpenCL and never runs it."),
        [REVIEW_CUDA_TOO_SLOW] = N_("The program does not finish in time on the virtual GPU, which "
                                    "is much slower than a real one."),
        [REVIEW_TOO_LARGE] = N_("The problem is larger than the task allows for a replay."),
        [REVIEW_TOO_SMALL] =
            N_("The problem is too small or too narrow for its result and speed to earn a grade."),
        [REVIEW_NOT_REPLAYABLE] = N_("These launches cannot be replayed outside the program."),
        [REVIEW_CHANGES_INPUT] =
            N_("The output is right, but the kernel overwrites its input, so it "
               "cannot be timed lap after lap."),
        [REVIEW_DIFFERS] =
            N_("Replayed on new inputs, these launches do not give the expected output, "
               "although the program itself found nothing wrong there. Either a kernel is "
               "wrong, or the host does part of the work."),
        [REVIEW_NEAR_MODEL] =
            N_("At a reduced size, the output is near the model solution's, but not within the "
               "tolerance. It may be right at the program's own size."),
        [REVIEW_OWN_INTERFACE] =
            N_("The kernel fails the task's checks when launched as the statement "
               "says, but the program launches it in a way of its own."),
    };
    const Rule rule = host_evidence_is_unsupported(host) ? RULE_UNSUPPORTED : RULE_NOT_REPLAYED;
    cJSON *comment =
        program_comments_error(review, rule, _(reasons[host->review_reason]), host->review_detail);
    host_comments_place(review, comment, &host->review_place);
    return comment;
}

static void add_build_errors(Review *review, const char *log)
{
    g_autoptr(Digest) digest = digest_from_text(log, strlen(log));
    g_autoptr(GHashTable) lines = text_table_new(NULL);
    FOR_EACH (const Diagnostic, diagnostic, digest->diagnostics) {
        const char *file = diagnostic->file ?: "";
        if (diagnostic->severity != DIAGNOSTIC_ERROR ||
            g_hash_table_size(lines) == MAX_BUILD_ERRORS ||
            !g_hash_table_add(lines, g_strdup_printf("%s:%d", file, diagnostic->line)))
            continue;
        cJSON *comment = build_comments_diagnostic(review, diagnostic);
        g_autofree char *path = g_canonicalize_filename(file, "/");
        HostPlace where = {.line = diagnostic->line};
        SET_TEXT(where.path, path + 1);
        host_comments_place(review, comment, &where);
        if (!json_get(comment, "line") && diagnostic->line > 0) {
            g_autofree char *detail = g_strdup_printf("%s:%d", file, diagnostic->line);
            comment_set_detail(comment, detail);
        }
    }
    if (g_hash_table_size(lines))
        return;
    g_autoptr(GString) tail = g_string_new(NULL);
    FOR_EACH (const char, line, digest->tail)
        g_string_append_printf(tail, "%s\n", line);
    program_comments_error(review, RULE_BUILD_ERROR, _("The project does not build."), tail->str);
}

void program_comments_stop(Review *review, const HostEvidence *host)
{
    static const char *const limits[] = {
        [COMMAND_OVER_TIME] = N_("It did not finish in %.0f s."),
        [COMMAND_OVER_TASKS] = N_("It had more than %.0f processes and threads at once."),
        [COMMAND_OVER_MEMORY] = N_("It used more than %.0f MiB of memory."),
        [COMMAND_OVER_DISK] = N_("It wrote more than %.0f MiB to disk, or too many files."),
        [COMMAND_OVER_FILE_SIZE] = N_("It wrote a file of more than %.0f MiB."),
        [COMMAND_OVER_OUTPUT] = N_("It printed more than %.0f MiB."),
    };
    const bool is_build = host->stop == HOST_STOPPED_IN_BUILD;
    if (host->ending >= COMMAND_OVER_TIME)
        comment_append(
            program_comments_error(
                review, host->ending == COMMAND_OVER_TIME ? RULE_TIMEOUT : RULE_OVER_LIMIT,
                is_build ? _("The build was stopped.") : _("The program was stopped."), NULL),
            _(limits[host->ending]), host->detail);
    else if (is_build)
        add_build_errors(review, host->output ?: "");
    else if (host->ending != COMMAND_EXITED || host->detail)
        program_comments_error(review, RULE_CRASH,
                               _("The program fails before it launches a kernel."), host->output);
    else
        program_comments_error(
            review, RULE_NO_LAUNCH,
            _("The program ends without launching a kernel. Only what the device computes is "
              "graded."),
            NULL);
}

void program_comments_replayed(Review *review, guint passes, const char *shape, int sampled)
{
    cJSON *note =
        comment_add(review, RULE_REPLAYED, SEVERITY_NOTE,
                    review->task->host->model
                        ? _("The launches were replayed and held against the model solution's "
                            "output (passes: %u; the last at %s).")
                        : _("The launches were replayed on new inputs (passes: %u; the last at "
                            "%s). Sizes that the program did not use were not tried."),
                    passes, shape);
    json_set(note, "path", NULL);
    if (sampled)
        comment_append(note,
                       _("At that size, safety was checked in the first, middle and last "
                         "work-groups (launches checked: %d)."),
                       sampled);
}
