#include "review/host_comments.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "submission/tokens.h"
#include "task/host_settings.h"

void host_comments_place(const Review *review, cJSON *comment, const cJSON *finding)
{
    const SourceFile *file = submission_file(review->submission, json_string(finding, "path", ""));
    const double line = json_number(finding, "line", 0);
    g_autofree char *text =
        file && line >= 1 && line <= G_MAXINT ? source_file_line(file, line) : NULL;
    json_set_string(comment, "path", file ? file->path : NULL);
    if (text)
        comment_place(comment, &(SourceLine){file, line});
}

#define ADD(...) comment_add(review, json_string(finding, "rule", ""), "warning", __VA_ARGS__)

static const char *subject(const cJSON *finding)
{
    return json_string(finding, "subject", "");
}

static double fact(const cJSON *finding, const char *key)
{
    return json_number(finding, key, 0);
}

static cJSON *add_leak(Review *review, const cJSON *finding)
{
    if (g_str_equal(subject(finding), "clReleaseEvent"))
        return ADD(_("The event that this call returns is never released (left at exit: %.0f). "
                     "Each call makes a new one, so call `clReleaseEvent` after waiting for it, or "
                     "pass `NULL` and wait with `clFinish`."),
                   fact(finding, "count"));
    return ADD(
        _("The object made here is never released (left at exit: %.0f), so the driver keeps "
          "its memory for as long as the program runs. Call `%s` when you are done with it."),
        fact(finding, "count"), subject(finding));
}

static cJSON *add_unfinished_read(Review *review, const cJSON *finding)
{
    cJSON *comment =
        g_str_equal(subject(finding), "never")
            ? ADD(_("This read does not block, and nothing waits for it afterwards."))
        : fact(finding, "used_line") > 0
            ? ADD(_("This read does not block, and line %.0f uses its result before anything waits "
                    "for it."),
                  fact(finding, "used_line"))
            : ADD(_("This read does not block, and its result is used before anything waits for "
                    "it."));
    comment_append(comment, _("The data may not have arrived yet. Pass `CL_TRUE`, or wait for the "
                              "read's event first."));
    return comment;
}

static cJSON *add_zero_copy(Review *review, const cJSON *finding)
{
    return ADD(_("This transfer is timed, but it copied nothing: the buffer was made with "
                 "`CL_MEM_USE_HOST_PTR` over this very array, and this device shares the host's "
                 "memory. A bandwidth computed from that time is not real. Create the buffer "
                 "without that flag."));
}

static cJSON *add_unwaited_timing(Review *review, const cJSON *finding)
{
    return ADD(_("The clock is read before anything waits for this `%s`, so the time is that of "
                 "queueing the command, not of running it. Call `clWaitForEvents` or `clFinish` "
                 "before reading the clock."),
               subject(finding));
}

static cJSON *add_argument_size(Review *review, const cJSON *finding)
{
    return ADD(
        _("Argument %.0f is given as %.0f bytes, which is not the size of the kernel's "
          "parameter, so a strict driver refuses it (`CL_INVALID_ARG_SIZE`). Use one type on both "
          "sides, such as `cl_uint` for `uint`, and `sizeof(cl_mem)` for a buffer."),
        fact(finding, "index"), fact(finding, "bytes"));
}

static cJSON *add_failed_call(Review *review, const cJSON *finding)
{
    return ADD(_("`%s` fails here with error code %.0f. Look the code up in `CL/cl.h`."),
               subject(finding), fact(finding, "code"));
}

static cJSON *add_cpu_device(Review *review, const cJSON *finding)
{
    return ADD(_("Offered both a CPU and a GPU, the program makes this context for the CPU. Look "
                 "through every platform for a GPU first, and take a CPU only if there is none."));
}

static cJSON *add_small_problem(Review *review, const cJSON *finding)
{
    return ADD(_("The problem's size here is %.0f, and the task asks for at least %.0f. On so "
                 "little data the timings show caches and the cost of a launch, not the device's "
                 "speed."),
               fact(finding, "size"), fact(finding, "wanted"));
}

static cJSON *add_tiny_launches(Review *review, const cJSON *finding)
{
    return ADD(_("The program makes %.0f launches of at most %.0f work-items each. Starting a "
                 "kernel costs more than so little work, and most of a GPU stays idle. Cover the "
                 "range with a few large launches."),
               fact(finding, "launches"), fact(finding, "items"));
}

static cJSON *add_ignored_error(Review *review, const cJSON *finding)
{
    return ADD(_("The error code of `%s` is ignored: when this call was made to fail, the program "
                 "went on as usual and said nothing. Check the code, so that a failure is reported "
                 "where it happens."),
               subject(finding));
}

static cJSON *add_lost_build_log(Review *review, const cJSON *finding)
{
    return ADD(_("When this build was made to fail, the program never fetched the build log, so a "
                 "mistake in the kernel would show no compiler message. Print "
                 "`CL_PROGRAM_BUILD_LOG` before acting on the error code."));
}

static cJSON *add_program_failed(Review *review, const cJSON *finding)
{
    cJSON *comment = json_string_is(finding, "kind", "signal")
                         ? ADD(_("The program launched its kernels, but then it crashed."))
                         : ADD(_("The program launched its kernels, but then it exited with status "
                                 "%.0f."),
                               fact(finding, "detail"));
    if (*json_string(finding, "output", ""))
        comment_set_detail(comment, json_string(finding, "output", ""));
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

static cJSON *add_wrong_figure(Review *review, const cJSON *finding)
{
    static const struct {
        const char *name, *hint;
    } slips[] = {
        {"all-arrays", N_("It looks as if every array is counted, but only the result is copied.")},
        {"one-array",
         N_("It looks as if one array is counted. Count all that are read or written.")},
        {"reads-only", N_("It looks as if only the reads are counted. Count the writes too.")},
        {"elements", N_("It looks as if elements are counted instead of bytes.")},
        {"bits", N_("It looks as if bits are counted instead of bytes.")},
        {"brackets",
         N_("It looks as if brackets are missing: `x / 1024 * 1024 * 1024` divides once "
            "and multiplies twice.")},
        {"unit", N_("Check the conversion to giga-.")},
        {"truncated", N_("It looks as if integers are divided, which drops the fraction.")},
        {"zero", N_("It is zero: either still a placeholder, or a division of integers.")},
        {"constant", N_("It stays the same when the time changes.")},
    };
    const char *label = json_string(finding, "label", "");
    const double ratio = fact(finding, "ratio"), work = fact(finding, "work");
    const bool counts_flops = json_string_is(finding, "of", "flops");
    cJSON *comment =
        json_string_is(finding, "slip", "constant") || ratio == 0
            ? ADD(_("The figure printed after `%s` does not follow from the printed time."), label)
        : counts_flops ? ADD(_("The figure printed after `%s` is %.3g times what the printed time "
                               "and %.0f operations give."),
                             label, ratio, work)
                       : ADD(_("The figure printed after `%s` is %.3g times what the printed time "
                               "and %.0f bytes give."),
                             label, ratio, work);
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        if (json_string_is(finding, "slip", slips[i].name))
            comment_append(comment, "%s", _(slips[i].hint));
    return comment;
}

static cJSON *add_finding(Review *review, const cJSON *finding)
{
    static const struct {
        const char *rule;
        cJSON *(*add)(Review *review, const cJSON *finding);
    } rules[] = {
        {"leak", add_leak},
        {"unfinished-read", add_unfinished_read},
        {"zero-copy-transfer", add_zero_copy},
        {"timing-without-wait", add_unwaited_timing},
        {"argument-size", add_argument_size},
        {"failed-call", add_failed_call},
        {"cpu-device", add_cpu_device},
        {"small-problem", add_small_problem},
        {"tiny-launches", add_tiny_launches},
        {"ignored-error", add_ignored_error},
        {"lost-build-log", add_lost_build_log},
        {"program-failed", add_program_failed},
        {"wrong-figure", add_wrong_figure},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (json_string_is(finding, "rule", rules[i].rule))
            return rules[i].add(review, finding);
    return NULL;
}

static void list_other_lines(cJSON *comment, const cJSON *lines)
{
    g_autoptr(GString) list = g_string_new(NULL);
    JSON_FOREACH (line, lines)
        g_string_append_printf(list, "%s%d", list->len ? ", " : "", line->valueint);
    if (list->len)
        comment_append(comment, _("The same goes for these lines: %s."), list->str);
}

/* Slips that spoil a result or a figure come before untidiness, which a cap may cut off. */
static bool is_untidiness(const cJSON *finding)
{
    return json_string_is(finding, "rule", "leak") ||
           json_string_is(finding, "rule", "ignored-error");
}

double host_comments_add(Review *review)
{
    g_autoptr(cJSON) unpaid = cJSON_Duplicate(review->task->host->penalties, true);
    double penalty = 0;
    for (int untidy = 0; untidy < 2; untidy++) {
        JSON_FOREACH (finding, json_get(json_get(review->evidence, "host"), "findings")) {
            cJSON *comment = is_untidiness(finding) == untidy ? add_finding(review, finding) : NULL;
            if (!comment)
                continue;
            host_comments_place(review, comment, finding);
            if (json_get(finding, "label")) {
                const SourceLine place =
                    find_label(review->submission, json_string(finding, "label", ""));
                comment_place(comment, place.file ? &place : NULL);
            }
            list_other_lines(comment, json_get(finding, "other_lines"));

            const char *rule = json_string(finding, "rule", "");
            const double points = json_number(unpaid, rule, 0);
            if (points <= 0)
                continue;
            g_autofree char *text = text_score(points);
            comment_append(comment, _("Points taken off for this: %s."), text);
            json_set_string(comment, "severity", "error");
            json_set_number(unpaid, rule, 0);
            penalty += points;
        }
    }
    return penalty;
}
