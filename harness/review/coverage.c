#include "review/coverage.h"

#include "base/language.h"

enum {
    USUALLY_SAMPLED = 4,
};

cJSON *coverage_describe(const Review *review)
{
    const cJSON *units = json_get(json_get(review->evidence, "simulation"), "unreached");
    if (!units)
        return NULL;
    cJSON *coverage = cJSON_CreateObject();
    cJSON *unreached = json_set(coverage, "unreached", cJSON_CreateArray());
    for (guint i = 0; i < review->submission->units->len; i++)
        JSON_FOREACH (line, cJSON_GetArrayItem(units, i)) {
            const SourceLine *place =
                unit_origin(review->submission->units->pdata[i], line->valueint);
            if (!place)
                continue;
            cJSON *entry = json_append_object(unreached);
            json_set_string(entry, "path", place->file->path);
            json_set_number(entry, "line", place->line);
        }
    json_set_number(coverage, "sizes_in_part",
                    json_number(json_get(review->evidence, "simulation"), "sampled", 0));
    return coverage;
}

static cJSON *add_device_trouble(Review *review, const cJSON *trouble)
{
    const char *rule = "not-measured", *shape = json_string(trouble, "shape", "");
    if (*shape && json_first(json_get(json_get(review->evidence, "simulation"), "findings")))
        return comment_add(review, rule, "note",
                           _("There is no measured speed, because the unsafe code fails on this "
                             "machine at %s."),
                           shape);
    if (json_string_is(trouble, "kind", "timeout") && *shape)
        return comment_add(review, rule, "note",
                           _("There is no measured speed, because this machine's driver did not "
                             "finish at %s. The virtual GPU does, with the right output."),
                           shape);
    if (json_string_is(trouble, "kind", "wrong") ||
        (json_string_is(trouble, "kind", "crash") && *shape))
        return comment_add(review, rule, "note",
                           _("There is no measured speed, because this machine's driver runs the "
                             "code wrongly at %s. The virtual GPU gives the right output there."),
                           shape);
    cJSON *comment =
        comment_add(review, rule, "note",
                    _("There is no measured speed, because this machine's driver cannot "
                      "build or launch the code. It is valid OpenCL C, and the virtual "
                      "GPU has checked it."));
    comment_set_detail(comment, json_string(trouble, "detail", ""));
    return comment;
}

void coverage_add_notes(Review *review)
{
    const cJSON *trouble = json_get(review->evidence, "device_trouble");
    const int sampled = json_number(json_get(review->evidence, "simulation"), "sampled", 0);
    if (trouble)
        comment_append(add_device_trouble(review, trouble), _("That costs no further points."));
    /* The longest few sizes are sampled for many an ordinary kernel, as `coverage` says. */
    if (sampled > USUALLY_SAMPLED && !review->task->host)
        comment_add(review, "partly-simulated", "note",
                    _("The kernel does so much work that at the largest sizes only some of its "
                      "work-groups were checked for safety (sizes: %d)."),
                    sampled);
}
