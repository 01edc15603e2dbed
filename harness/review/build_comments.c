#include "review/build_comments.h"

#include <string.h>

#include "base/language.h"
#include "base/text.h"
#include "review/hints.h"

enum {
    MAX_ERRORS = 5,
    MAX_WARNINGS = 3,
    MAX_LISTED_KERNELS = 4,
};

/* Compilers write a name as 'name', and our messages write code as `code`. */
static char *compiler_words(const char *message)
{
    g_autofree char *line = digest_shorten(message, 400);
    /* POCL gives the place where a macro was spelt, in its own copy of the source. */
    g_autofree char *bare = text_replace(line, "^<Spelling=.*?>: ", "");
    /* It also renames the built-in functions. */
    g_autoptr(GRegex) quoted = g_regex_new("(?<!\\w)'(?:_cl_)?([^'`]+)'", 0, 0, NULL);
    return g_regex_replace(quoted, bare, -1, 0, "`\\1`", 0, NULL);
}

static cJSON *add_missing_include(Review *review, const char *message)
{
    g_auto(GStrv) quoted = text_match(message, "^[^\"]*\"([^\"]+)");
    const char *name = quoted ? quoted[1] : NULL;
    if (!name)
        return comment_add(review, RULE_MISSING_INCLUDE, SEVERITY_ERROR,
                           _("Write the name of the included file in quotes, not as a macro."));
    if (text_has_match(name, "^(c?(std(io|lib|int|def|bool)|math|float|limits|string)(\\.h)?|"
                             "iostream|vector|algorithm|CL/.*)$"))
        return comment_add(review, RULE_MISSING_INCLUDE, SEVERITY_ERROR,
                           _("Remove this line: `%s` is for host programs. In a kernel, `printf`, "
                             "the mathematical functions and their constants are built in."),
                           name);
    return comment_add(review, RULE_MISSING_INCLUDE, SEVERITY_ERROR,
                       _("The included file `%s` is not in the submission. Only the submission's "
                         "own files can be included, by a relative path."),
                       name);
}

cJSON *build_comments_diagnostic(Review *review, const Diagnostic *diagnostic)
{
    if (strstr(diagnostic->message, UNIT_MISSING_INCLUDE))
        return add_missing_include(review, diagnostic->message);
    g_autofree char *words = compiler_words(diagnostic->message);
    if (diagnostic->severity == DIAGNOSTIC_WARNING)
        return comment_add(review, RULE_BUILD_WARNING, SEVERITY_WARNING,
                           _("The compiler warns: %s"), words);
    return comment_add(review, RULE_BUILD_ERROR, SEVERITY_ERROR, _("The compiler stops here: %s"),
                       words);
}

static void append_hint(const Review *review, cJSON *comment, const Unit *unit,
                        const Diagnostic *diagnostic)
{
    const char *hint = unit == review->submission->launch || comment_is_about_cuda(review)
                           ? hint_for_characters(unit, diagnostic->line)
                           : hint_for_build_error(unit, diagnostic->line, diagnostic->message);
    if (!hint)
        return;
    const char *words = json_string(comment, "message", "");
    if (!g_str_has_suffix(words, "?") && !g_str_has_suffix(words, "."))
        json_set_printf(comment, "message", "%s.", words);
    comment_append(comment, "%s", hint);
}

/* One comment for a line, since later errors there follow from the first. */
static int add_diagnostics(Review *review, const Unit *unit, const Digest *digest,
                           DiagnosticSeverity severity, int most)
{
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Diagnostic, diagnostic, digest->diagnostics) {
        if ((int)g_hash_table_size(lines) == most)
            break;
        /* Each compiler has its own name for the unit. Any other file is one of its headers. */
        const bool is_ours = diagnostic->file && !g_str_has_suffix(diagnostic->file, ".h");
        const SourceLine *place = is_ours ? unit_origin(unit, diagnostic->line) : NULL;
        /* POCL warns of every float16 on a CPU without AVX-512, which is no fault of the code. */
        const bool is_noise = !place || strstr(diagnostic->message, "changes the ABI");
        if (diagnostic->severity != severity || (severity == DIAGNOSTIC_WARNING && is_noise) ||
            !g_hash_table_add(lines, (void *)place))
            continue;
        cJSON *comment = build_comments_diagnostic(review, diagnostic);
        json_set_string(comment, "path", unit->file->path);
        comment_place(comment, place);
        if (place && severity == DIAGNOSTIC_ERROR)
            append_hint(review, comment, unit, diagnostic);
    }
    return g_hash_table_size(lines);
}

static bool is_utf16(const SourceFile *file)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(file->bytes, &size);
    return size >= 2 && (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0 ||
                         !data[0] != !data[1]);
}

static bool add_encoding_error(Review *review)
{
    FOR_EACH (const SourceFile, file, review->submission->files) {
        if (!is_utf16(file))
            continue;
        cJSON *comment = comment_add(review, RULE_ENCODING, SEVERITY_ERROR,
                                     _("This file is saved as UTF-16, which OpenCL compilers "
                                       "cannot read. Save it as UTF-8."));
        json_set_string(comment, "path", file->path);
        json_set_number(comment, "line", 1);
        return true;
    }
    return false;
}

/* Linkers give no line, and POCL's buries the name in statistics. */
static bool add_undefined_function(Review *review, const Unit *unit, const char *log)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "(?:Cannot find symbol |Unresolved extern function ')(\\w+)", log, 0, 0);
    if (g_strv_length(parts) < 2)
        return false;
    cJSON *comment = comment_add(review, RULE_BUILD_ERROR, SEVERITY_ERROR,
                                 _("`%s` is called, but it is not defined anywhere."), parts[1]);
    comment_place(comment, comment_function_place(unit, parts[1]));
    return true;
}

static bool add_missing_launch(Review *review, const Unit *unit, const char *log)
{
    if (unit != review->submission->launch || !strstr(log, "required symbol `launch'"))
        return false;
    cJSON *comment = comment_add(review, RULE_BUILD_ERROR, SEVERITY_ERROR,
                                 _("`%s` must define the function below."), unit->file->path);
    json_set_string(comment, "path", unit->file->path);
    comment_set_detail(
        comment, "void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)");
    return true;
}

static bool add_build(Review *review, const Unit *unit, const BuildResult *build)
{
    const char *log = build->log ?: "";
    const bool built = build->built;
    if ((built && !*log) || (!built && add_encoding_error(review)))
        return built;
    g_autoptr(Digest) digest = digest_from_text(log, strlen(log));
    if (built) {
        add_diagnostics(review, unit, digest, DIAGNOSTIC_WARNING, MAX_WARNINGS);
    } else if (!add_undefined_function(review, unit, log) &&
               !add_missing_launch(review, unit, log) &&
               !add_diagnostics(review, unit, digest, DIAGNOSTIC_ERROR, MAX_ERRORS)) {
        cJSON *comment =
            comment_add(review, RULE_BUILD_ERROR, SEVERITY_ERROR, _("The file does not compile."));
        json_set_string(comment, "path", unit->file->path);
        comment_set_detail(comment, log);
    }
    return built;
}

bool build_comments_add(Review *review)
{
    const Submission *submission = review->submission;
    const BuildResult *launch = review->evidence->launch_build;
    bool built = !launch || !submission->launch || add_build(review, submission->launch, launch);
    guint unit = 0;
    FOR_ITEMS (build, review->evidence->builds)
        if (unit < submission->units->len)
            built &= add_build(review, submission->units->pdata[unit++], build);
    return built;
}

static void append_signature(GString *text, const Signature *kernel)
{
    g_string_append_printf(text, "__kernel void %s(", kernel->name);
    static const char *const spaces[] = {"", "__global ", "__constant ", "__local "};
    FOR_ITEMS (parameter, kernel->parameters) {
        g_string_append_printf(
            text, "%s%s%s", parameter == kernel->parameters.items ? "" : ", ",
            spaces[parameter->space],
            parameter->is_const && parameter->space != PARAMETER_PRIVATE ? "const " : "");
        const char *type = parameter->type;
        const int base = strcspn(type, "*");
        g_string_append_printf(text, "%.*s %s%s", base, type, type + base, parameter->name);
    }
    g_string_append(text, ")\n");
}

static cJSON *add_signature_reason(Review *review, const Misfit *misfit, const Signatures *kernels)
{
    const char *kernel = misfit->kernel;
    const Rule rule = RULE_BAD_SIGNATURE;
    const char *parameter = misfit->parameter;
    if (misfit->reason == MISFIT_NAME && !kernels->count)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("There is no kernel here. The task launches `%s`, which must be "
                             "marked `__kernel`."),
                           kernel);
    if (misfit->reason == MISFIT_NAME)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("The task launches a kernel named `%s`, but this one is `%s`."),
                           kernel, kernels->items->name);
    if (misfit->reason == MISFIT_COUNT)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("`%s` does not take as many arguments as the task passes."), kernel);
    if (misfit->reason == MISFIT_ORDER)
        return comment_add(review, rule, SEVERITY_ERROR,
                           _("`%s` is `const`, but it stands where the output goes. Use the order "
                             "below, or mark exactly the inputs `const`."),
                           parameter);
    return comment_add(review, rule, SEVERITY_ERROR,
                       _("The type of `%s` is not the one that the task passes."), parameter);
}

static void append_signature_cure(const Review *review, cJSON *comment, const Signature *kernel)
{
    const Submission *submission = review->submission;
    if (submission->launch) {
        comment_append(comment, _("The launch comes from your `%s`, so the slip may be there."),
                       submission->launch->file->path);
        return;
    }
    bool has_local = false;
    for (guint i = 0; kernel && i < kernel->parameters.count; i++)
        has_local |= kernel->parameters.items[i].space == PARAMETER_LOCAL;
    if (has_local)
        comment_append(comment, _("Declare the `__local` array in the kernel's body, or pass it "
                                  "with `clg_local` from a `launch.c`."));
}

void build_comments_signature(Review *review, const Misfit *misfit)
{
    const Signatures *kernels = &review->evidence->kernels;
    const Signature *own = bind_find_kernel(kernels, misfit->kernel);
    cJSON *comment = add_signature_reason(review, misfit, kernels);
    append_signature_cure(review, comment, own);
    comment_place(comment, comment_kernel_place(review, own ? own->name : NULL));

    g_autoptr(GString) detail = g_string_new(NULL);
    g_string_printf(detail, "%s\n  %s\n", _("Wanted:"), misfit->wanted);
    int listed = 0;
    FOR_ITEMS (kernel, *kernels) {
        if ((own && kernel != own) || listed == MAX_LISTED_KERNELS)
            continue;
        if (listed++ == 0)
            g_string_append_printf(detail, "%s\n", _("Found:"));
        append_signature(g_string_append(detail, "  "), kernel);
    }
    comment_set_detail(comment, detail->str);
}

void build_comments_qualifiers(Review *review)
{
    const Misfit *constant = review->evidence->binding.large_constant;
    if (constant)
        comment_place(comment_add(review, RULE_LARGE_CONSTANT, SEVERITY_WARNING,
                                  _("`%s` is `__constant`, but many GPUs have only 64 KiB of such "
                                    "memory, and the launch would fail there. Declare it `__global "
                                    "const`."),
                                  constant->parameter),
                      comment_kernel_place(review, constant->kernel));
    FOR_ITEMS (inputs, review->evidence->binding.writable_inputs) {
        if (*inputs->value)
            comment_place(comment_add(review, RULE_MISSING_CONST, SEVERITY_NOTE,
                                      _("Declare the inputs `const` (%s). The compiler then stops "
                                        "an accidental write, and can cache the reads."),
                                      inputs->value),
                          comment_kernel_place(review, inputs->name));
    }
}
