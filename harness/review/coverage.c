#include "review/coverage.h"

#include "base/language.h"
#include "device/device.h"

enum {
    USUALLY_SAMPLED = 4,
};

cJSON *coverage_describe(const Review *review)
{
    const Simulation *simulation = &review->evidence->simulation;
    const GPtrArray *units = review->submission->units;
    if (!simulation->summary)
        return NULL;
    cJSON *coverage = cJSON_CreateObject();
    cJSON *unreached = json_set(coverage, "unreached", cJSON_CreateArray());
    FOR_ITEMS (line, simulation->summary->unreached) {
        const SourceLine *place = (guint)line->unit < units->len
                                      ? unit_origin(units->pdata[line->unit], line->line)
                                      : NULL;
        if (!place)
            continue;
        cJSON *entry = json_append_object(unreached);
        json_set_string(entry, "path", place->file->path);
        json_set_number(entry, "line", place->line);
    }
    json_set_number(coverage, "sizes_in_part", simulation->sampled);
    return coverage;
}

static cJSON *add_device_trouble(Review *review, const DeviceTrouble *trouble)
{
    const Rule rule = RULE_NOT_MEASURED;
    const char *shape = trouble->shape;
    if (*shape && review->evidence->simulation.findings.count)
        return comment_add(review, rule, SEVERITY_NOTE,
                           _("There is no measured speed, because the unsafe code fails on this "
                             "machine at %s."),
                           shape);
    if (trouble->kind == TROUBLE_TIMEOUT && *shape)
        return comment_add(review, rule, SEVERITY_NOTE,
                           _("There is no measured speed, because this machine's driver did not "
                             "finish at %s. The virtual GPU does, with the right output."),
                           shape);
    if (trouble->kind == TROUBLE_WRONG || (trouble->kind == TROUBLE_CRASH && *shape))
        return comment_add(review, rule, SEVERITY_NOTE,
                           _("There is no measured speed, because this machine's driver runs the "
                             "code wrongly at %s. The virtual GPU gives the right output there."),
                           shape);
    cJSON *comment =
        comment_add(review, rule, SEVERITY_NOTE,
                    _("There is no measured speed, because this machine's driver cannot "
                      "build or launch the code. It is valid OpenCL C, and the virtual "
                      "GPU has checked it."));
    comment_set_detail(comment, trouble->detail);
    return comment;
}

void coverage_add_notes(Review *review)
{
    const DeviceTrouble *trouble = review->evidence->device_trouble;
    const int sampled = review->evidence->simulation.sampled;
    if (trouble && g_str_equal(trouble->detail, DEVICE_LACKS_LANGUAGE))
        comment_add(review, RULE_NOT_MEASURED, SEVERITY_NOTE,
                    _("There is no measured speed, because only an NVIDIA GPU runs CUDA. "
                      "The virtual GPU has checked the code."));
    else if (trouble)
        comment_append(add_device_trouble(review, trouble), _("That costs no further points."));
    /* The longest few sizes are sampled for many an ordinary kernel, as `coverage` says. */
    if (sampled > USUALLY_SAMPLED && !review->task->host)
        comment_add(review, RULE_PARTLY_SIMULATED, SEVERITY_NOTE,
                    _("The kernel does so much work that at the largest sizes only some of its "
                      "work-groups were checked for safety (sizes: %d)."),
                    sampled);
}
