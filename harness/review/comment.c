#include "review/comment.h"

#include "base/text.h"
#include "job/job.h"
#include "submission/tokens.h"

enum {
    MAX_MESSAGE_BYTES = 1500,
    MAX_EXCERPT_BYTES = 200,
    MAX_DETAIL_BYTES = 2000,
};

static void set_text(cJSON *comment, const char *key, const char *text, size_t max_bytes)
{
    g_autofree char *shortened = text_shorten(text, max_bytes);
    g_autofree char *printable = text_printable(shortened);
    json_set_string(comment, key, g_strchomp(printable));
}

const char *comment_severity_name(Severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

cJSON *comment_new(cJSON *comments, Rule rule, Severity severity, const char *message)
{
    cJSON *comment = json_append_object(comments);
    json_set_string(comment, "rule", rule_name(rule));
    json_set_string(comment, "severity", comment_severity_name(severity));
    json_set(comment, "path", NULL);
    json_set(comment, "line", NULL);
    json_set_string(comment, "message", message);
    return comment;
}

cJSON *comment_add(Review *review, Rule rule, Severity severity, const char *format, ...)
{
    g_autofree char *message = TEXT_FROM_ARGUMENTS(format);

    const GPtrArray *files = review->submission->files;
    cJSON *comment = comment_new(review->comments, rule, severity, NULL);
    json_set_string(comment, "path", files->len ? ((SourceFile *)files->pdata[0])->path : NULL);
    set_text(comment, "message", message, MAX_MESSAGE_BYTES);
    return comment;
}

void comment_append(cJSON *comment, const char *format, ...)
{
    g_autofree char *sentence = TEXT_FROM_ARGUMENTS(format);
    g_autofree char *message = g_strjoin(" ", json_string(comment, "message", ""), sentence, NULL);
    set_text(comment, "message", message, MAX_MESSAGE_BYTES);
}

void comment_place(cJSON *comment, const SourceLine *place)
{
    if (!place)
        return;
    json_set_string(comment, "path", place->file->path);
    json_set_number(comment, "line", place->line);
    g_autofree char *excerpt = source_file_line(place->file, place->line);
    if (excerpt)
        set_text(comment, "excerpt", excerpt, MAX_EXCERPT_BYTES);
}

void comment_set_detail(cJSON *comment, const char *detail)
{
    set_text(comment, "detail", detail, MAX_DETAIL_BYTES);
}

bool comment_is_about_cuda(const Review *review)
{
    const GPtrArray *units = review->submission->units;
    return units->len && job_language(units->pdata[0]) == PROGRAM_CUDA;
}

const Unit *comment_kernel_unit(const Review *review, const char *kernel)
{
    const GPtrArray *units = review->submission->units;
    const Signature *found = bind_find_kernel(&review->evidence->kernels, kernel);
    return units->pdata[found ? MIN((guint)found->unit, units->len - 1) : 0];
}

const SourceLine *comment_function_place(const Unit *unit, const char *name)
{
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    FOR_VALUES (const Token, token, tokens)
        if (!token->in_directive && token_is(token, name) && token_is(token + 1, "("))
            return unit_origin(unit, token->line);
    return NULL;
}

const SourceLine *comment_string_place(const Unit *unit, const char *text)
{
    g_autoptr(GArray) tokens = tokens_scan(unit->text->str, unit->text->len);
    g_autofree char *quoted = g_strdup_printf("\"%s\"", text);
    FOR_VALUES (const Token, token, tokens)
        if (token_is(token, quoted))
            return unit_origin(unit, token->line);
    return NULL;
}

const SourceLine *comment_kernel_line(const Review *review, const char *kernel, int line)
{
    return unit_origin(comment_kernel_unit(review, kernel), line);
}

const SourceLine *comment_kernel_place(const Review *review, const char *kernel)
{
    const Signatures *kernels = &review->evidence->kernels;
    if (!kernel || !*kernel)
        kernel = kernels->count ? kernels->items->name : "";
    return comment_function_place(comment_kernel_unit(review, kernel), kernel);
}

const char *comment_buffer_name(const Review *review, const char *buffer)
{
    const NamePair *pair = bind_find_pair(&review->evidence->binding.buffer_names, buffer);
    return pair && *pair->value ? pair->value : buffer;
}
