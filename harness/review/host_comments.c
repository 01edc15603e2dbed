#include "review/host_comments.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "submission/tokens.h"
#include "task/host_settings.h"

void host_comments_place(const Review *review, cJSON *comment, const HostPlace *place)
{
    const SourceFile *file = submission_file(review->submission, place->path);
    g_autofree char *text = file && place->line ? source_file_line(file, place->line) : NULL;
    json_set_string(comment, "path", file ? file->path : NULL);
    if (text)
        comment_place(comment, &(SourceLine){file, place->line});
}

#define ADD(...) comment_add(review, finding->rule, SEVERITY_WARNING, __VA_ARGS__)

static cJSON *add_leak(Review *review, const HostFinding *finding)
{
    if (g_str_equal(finding->subject, "clReleaseEvent"))
        return ADD(_("The event that this call returns is never released (left at exit: %.0f). "
                     "Each call makes a new one, so call `clReleaseEvent` after waiting for it, or "
                     "pass `NULL` and wait with `clFinish`."),
                   (double)finding->count);
    return ADD(
        _("The object made here is never released (left at exit: %.0f), so the driver keeps "
          "its memory for as long as the program runs. Call `%s` when you are done with it."),
        (double)finding->count, finding->subject);
}

static bool is_about_cuda(const HostFinding *finding)
{
    return g_str_has_prefix(finding->subject, "cuda");
}

/* NULL where OpenCL's words will do. */
static cJSON *add_in_cuda_words(Review *review, const HostFinding *finding)
{
    const bool is_launch = g_str_equal(finding->subject, "cudaLaunchKernel");
    if (finding->rule == RULE_TIMING_WITHOUT_WAIT)
        return ADD(_("The clock is read before anything waits for this call, so the time is that "
                     "of queueing the work, not of doing it. Call `cudaDeviceSynchronize` before "
                     "reading the clock, or time it with events."));
    if (finding->rule == RULE_FAILED_CALL && is_launch)
        return ADD(_("This launch fails with error code %.0f, so the kernel does not run. The "
                     "numbers of blocks and of threads must be above 0, and a block can have at "
                     "most 1024 threads and 48 KiB of shared memory."),
                   finding->amounts[0]);
    if (finding->rule == RULE_FAILED_CALL)
        return ADD(_("`%s` fails here with error code %.0f, which `cudaGetErrorString` explains."),
                   finding->subject, finding->amounts[0]);
    if (finding->rule == RULE_IGNORED_ERROR && is_launch)
        return ADD(_("When this launch was made to fail, the program went on as usual and said "
                     "nothing. A launch returns no code, so check `cudaGetLastError()` after it."));
    return NULL;
}

static cJSON *add_unfinished_read(Review *review, const HostFinding *finding)
{
    cJSON *comment =
        g_str_equal(finding->subject, "never")
            ? ADD(_("This read does not block, and nothing waits for it afterwards."))
        : finding->amounts[0] > 0
            ? ADD(_("This read does not block, and line %.0f uses its result before anything waits "
                    "for it."),
                  finding->amounts[0])
            : ADD(_("This read does not block, and its result is used before anything waits for "
                    "it."));
    if (finding->amounts[1] > 0)
        comment_append(comment, _("The data may not have arrived yet. Call "
                                  "`cudaStreamSynchronize` first, or use `cudaMemcpy`."));
    else
        comment_append(comment, _("The data may not have arrived yet. Pass `CL_TRUE`, or wait for "
                                  "the read's event first."));
    return comment;
}

static cJSON *add_program_failed(Review *review, const HostFinding *finding)
{
    const HostEvidence *host = review->evidence->host;
    cJSON *comment = host->ending == COMMAND_CRASHED
                         ? ADD(_("The program launched its kernels, but then it crashed."))
                         : ADD(_("The program launched its kernels, but then it exited with status "
                                 "%.0f."),
                               host->detail);
    if (host->output && *host->output)
        comment_set_detail(comment, host->output);
    return comment;
}

/* The one string in the student's code that starts with the label; no file if there is not one. */
static SourceLine find_label(const Submission *submission, const char *label)
{
    SourceLine place = {0};
    for (guint i = 0; i < submission->files->len; i++) {
        const SourceFile *file = submission->files->pdata[i];
        g_autoptr(GArray) tokens =
            tokens_scan(g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
        for (guint t = 0; t < tokens->len; t++) {
            const Token *token = &g_array_index(tokens, Token, t);
            if (token->kind != TOKEN_STRING ||
                !memmem(token->text, token->length, label, strlen(label)))
                continue;
            if (place.file)
                return (SourceLine){0};
            place = (SourceLine){file, token->line};
        }
    }
    return place;
}

static cJSON *add_wrong_figure(Review *review, const HostFinding *finding)
{
    static const char *const hints[SLIP_FORMULA + 1] = {
        [SLIP_ALL_ARRAYS] =
            N_("It looks as if every array is counted, but only the result is copied."),
        [SLIP_ONE_ARRAY] =
            N_("It looks as if one array is counted. Count all that are read or written."),
        [SLIP_READS_ONLY] = N_("It looks as if only the reads are counted. Count the writes too."),
        [SLIP_ELEMENTS] = N_("It looks as if elements are counted instead of bytes."),
        [SLIP_BITS] = N_("It looks as if bits are counted instead of bytes."),
        [SLIP_BRACKETS] =
            /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
        N_("It looks as if brackets are missing: `x / 1024 * 1024 * 1024` divides once "
           "and multiplies twice."),
        [SLIP_UNIT] = N_("Check the conversion to giga-."),
        [SLIP_TRUNCATED] = N_("It looks as if integers are divided, which drops the fraction."),
        [SLIP_ZERO] = N_("It is zero: either still a placeholder, or a division of integers."),
        [SLIP_TEN_TIMES] =
            N_("Check the power of ten: a billion is `1e9`, and `10e9` is ten billion."),
        [SLIP_CONSTANT] = N_("It stays the same when the time changes."),
    };
    const char *label = finding->subject;
    const double ratio = finding->amounts[0], work = finding->amounts[1];
    cJSON *comment =
        finding->slip == SLIP_CONSTANT || ratio == 0
            ? ADD(_("The figure printed after `%s` does not follow from the printed time."), label)
        : finding->counts_flops
            ? ADD(_("The figure printed after `%s` is %.3g times what the printed time "
                    "and %.0f operations give."),
                  label, ratio, work)
            : ADD(_("The figure printed after `%s` is %.3g times what the printed time "
                    "and %.0f bytes give."),
                  label, ratio, work);
    if (hints[finding->slip])
        comment_append(comment, "%s", _(hints[finding->slip]));
    return comment;
}

static cJSON *add_finding(Review *review, const HostFinding *finding)
{
    cJSON *comment = is_about_cuda(finding) ? add_in_cuda_words(review, finding) : NULL;
    if (comment)
        return comment;
    switch (finding->rule) {
    case RULE_LEAK:
        return add_leak(review, finding);
    case RULE_UNFINISHED_READ:
        return add_unfinished_read(review, finding);
    case RULE_ZERO_COPY_TRANSFER:
        return ADD(
            _("This transfer is timed, but it copied nothing: the buffer was made with "
              "`CL_MEM_USE_HOST_PTR` over this very array, and this device shares the host's "
              "memory. A bandwidth computed from that time is not real. Create the buffer "
              "without that flag."));
    case RULE_TIMING_WITHOUT_WAIT:
        return ADD(
            _("The clock is read before anything waits for this `%s`, so the time is that of "
              "queueing the command, not of running it. Call `clWaitForEvents` or `clFinish` "
              "before reading the clock."),
            finding->subject);
    case RULE_ARGUMENT_SIZE:
        return ADD(_("Argument %.0f is given as %.0f bytes, which is not the size of the kernel's "
                     "parameter, so a strict driver refuses it (`CL_INVALID_ARG_SIZE`). Use one "
                     "type on both "
                     "sides, such as `cl_uint` for `uint`, and `sizeof(cl_mem)` for a buffer."),
                   finding->amounts[0], finding->amounts[1]);
    case RULE_FAILED_CALL:
        return ADD(_("`%s` fails here with error code %.0f. Look the code up in `CL/cl.h`."),
                   finding->subject, finding->amounts[0]);
    case RULE_CPU_DEVICE:
        return ADD(
            _("Offered both a CPU and a GPU, the program makes this context for the CPU. Look "
              "through every platform for a GPU first, and take a CPU only if there is none."));
    case RULE_SMALL_PROBLEM:
        return ADD(
            _("The problem's size here is %.0f, and the task asks for at least %.0f. On so "
              "little data the timings show caches and the cost of a launch, not the device's "
              "speed."),
            finding->amounts[0], finding->amounts[1]);
    case RULE_TINY_LAUNCHES:
        return ADD(
            _("The program makes %.0f launches of at most %.0f work-items each. Starting a "
              "kernel costs more than so little work, and most of a GPU stays idle. Cover the "
              "range with a few large launches."),
            finding->amounts[0], finding->amounts[1]);
    case RULE_IGNORED_ERROR:
        return ADD(
            _("The error code of `%s` is ignored: when this call was made to fail, the program "
              "went on as usual and said nothing. Check the code, so that a failure is reported "
              "where it happens."),
            finding->subject);
    case RULE_LOST_BUILD_LOG:
        return ADD(
            _("When this build was made to fail, the program never fetched the build log, so a "
              "mistake in the kernel would show no compiler message. Print "
              "`CL_PROGRAM_BUILD_LOG` before acting on the error code."));
    case RULE_SHORT_READ:
        return ADD(
            _("This read takes %.0f bytes, but the result has %.0f, so the host never sees the "
              "rest. The size is in bytes: the number of elements times the size of one."),
            finding->amounts[0], finding->amounts[1]);
    case RULE_SIZE_IN_BYTES:
        return ADD(
            _("This launch gives `%s` the value %.0f, which is the array's size in bytes. The "
              "array has %.0f elements, and a kernel's index counts elements."),
            finding->subject, finding->amounts[0], finding->amounts[1]);
    case RULE_ANSWER_FROM_HOST:
        return ADD(_("The host sends the finished answer to the device here. Only what the kernels "
                     "compute from the inputs is graded."));
    case RULE_PROGRAM_FAILED:
        return add_program_failed(review, finding);
    case RULE_WRONG_FIGURE:
        return add_wrong_figure(review, finding);
    default:
        return NULL;
    }
}

static void place_finding(const Review *review, cJSON *comment, const HostFinding *finding)
{
    host_comments_place(review, comment, &finding->place);
    if (finding->rule == RULE_WRONG_FIGURE) {
        const SourceLine place = find_label(review->submission, finding->subject);
        comment_place(comment, place.file ? &place : NULL);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < HOST_MAX_OTHER_LINES && finding->other_lines[i]; i++)
        g_string_append_printf(list, "%s%.0f", i ? ", " : "", finding->other_lines[i]);
    if (list->len)
        comment_append(comment, _("The same goes for these lines: %s."), list->str);
}

double host_comments_add(Review *review)
{
    bool is_paid[RULE_COUNT] = {0};
    double penalty = 0;
    /* Slips that spoil a result or a figure come before untidiness, which a cap may cut off. */
    for (int untidy = 0; untidy < 2; untidy++) {
        FOR_ITEMS (finding, review->evidence->host->findings) {
            const Rule rule = finding->rule;
            const bool is_untidy = rule == RULE_LEAK || rule == RULE_IGNORED_ERROR;
            cJSON *comment = is_untidy == untidy ? add_finding(review, finding) : NULL;
            if (!comment)
                continue;
            place_finding(review, comment, finding);
            const double points = json_number(review->task->host->penalties, rule_name(rule), 0);
            if (points <= 0 || is_paid[rule])
                continue;
            const char *text = text_score(points);
            comment_append(comment, _("Points taken off for this: %s."), text);
            json_set_string(comment, "severity", comment_severity_name(SEVERITY_ERROR));
            is_paid[rule] = true;
            penalty += points;
        }
    }
    return penalty;
}
