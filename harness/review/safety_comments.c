#include "review/safety_comments.h"

#include "base/language.h"
#include "base/text.h"
#include "review/index_guard.h"

typedef struct {
    Review *review;
    Rule rule;
    Severity severity;
    const Unit *unit;
} Topic;

G_GNUC_PRINTF(2, 3) static cJSON *say(const Topic *topic, const char *format, ...)
{
    g_autofree char *message = TEXT_FROM_ARGUMENTS(format);
    return comment_add(topic->review, topic->rule, topic->severity, "%s", message);
}

/* The physical line; zero if there is none. */
static int physical(const Topic *topic, int line)
{
    const SourceLine *place = unit_origin(topic->unit, line);
    return place ? place->line : 0;
}

static void append_bounds_cure(const Topic *topic, const Finding *finding, cJSON *comment)
{
    const Unit *unit = topic->unit;
    const bool is_just_past = finding->index == finding->length && finding->is_buffer;
    const bool are_several = finding->detail == DETAIL_SEVERAL_ITEMS;
    const IndexGuard guard =
        index_guard_find(unit->text->str, unit->text->len, finding->line, finding->array);
    const SourceLine *place = unit_origin(unit, guard.line),
                     *access = unit_origin(unit, finding->line);
    if (is_just_past && !are_several && guard.kind == GUARD_LOOSE && place && access &&
        place->file == access->file)
        comment_append(comment,
                       _("The guard on line %d is off by one: an index equal to the size is "
                         "already outside."),
                       place->line);
    else if (is_just_past &&
             (guard.kind == GUARD_MISSING || (are_several && guard.kind == GUARD_LOOSE)))
        comment_append(comment, _("The launch is rounded up to whole work-groups, so compare the "
                                  "index with the size before every access."));
    comment_append(comment, _("The output may still look right, but on a GPU this can corrupt "
                              "other data or crash."));
}

static cJSON *add_out_of_bounds(const Topic *topic, const Finding *finding)
{
    cJSON *comment = NULL;
    if (!*finding->array)
        comment = say(topic, _("At %s, work-item %s uses a pointer that points into no array."),
                      finding->shape, finding->item);
    else if (finding->is_lone)
        comment =
            say(topic,
                finding->writes
                    ? _("At %s, work-item %s writes outside `%s`, which is a single variable.")
                    : _("At %s, work-item %s reads outside `%s`, which is a single variable."),
                finding->shape, finding->item, finding->array);
    else if (finding->index >= 0 && finding->index < finding->length)
        comment = say(topic,
                      _("At %s, work-item %s accesses a vector at `%s` that runs past the "
                        "last index, %.0f."),
                      finding->shape, finding->item, finding->element, finding->length - 1);
    else if (finding->is_buffer)
        comment =
            say(topic,
                finding->writes
                    ? _("At %s, work-item %s writes `%s`, but the indices run from 0 to %.0f.")
                    : _("At %s, work-item %s reads `%s`, but the indices run from 0 to %.0f."),
                finding->shape, finding->item, finding->element, finding->length - 1);
    else
        comment =
            say(topic,
                finding->writes ? _("At %s, work-item %s writes `%s`, but the array is only `%s`.")
                                : _("At %s, work-item %s reads `%s`, but the array is only `%s`."),
                finding->shape, finding->item, finding->element, finding->extent);
    append_bounds_cure(topic, finding, comment);
    return comment;
}

static cJSON *add_misaligned(const Topic *topic, const Finding *finding)
{
    return say(topic,
               _("At %s, work-item %s uses `%s` through a pointer whose type needs an address "
                 "that is a multiple of %d bytes. This one is not, which crashes on a GPU. "
                 "Use `vloadN` and `vstoreN` for such addresses."),
               finding->shape, finding->item, finding->element, finding->alignment);
}

static cJSON *add_input_written(const Topic *topic, const Finding *finding)
{
    return say(topic,
               _("At %s, work-item %s writes `%s`, which is an input. The caller still needs "
                 "its inputs: declare them `const`, and write only to the output."),
               finding->shape, finding->item, finding->element);
}

static cJSON *add_not_awaited(const Topic *topic, const Finding *finding)
{
    cJSON *comment =
        finding->other_line
            ? say(topic,
                  _("At %s, work-item %s uses `%s` while the copy started on line %d may "
                    "still be running. A barrier does not wait for it."),
                  finding->shape, finding->item, finding->element,
                  physical(topic, finding->other_line))
            : say(topic, _("At %s, the kernel ends while this copy may still be running."),
                  finding->shape);
    comment_append(comment,
                   _("Let every work-item call `wait_group_events` with its event first."));
    return comment;
}

static void append_race_cure(const Topic *topic, const Finding *finding, cJSON *comment)
{
    const char *fence = finding->is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
    if (finding->detail == DETAIL_BETWEEN_GROUPS || finding->detail == DETAIL_UNFENCED)
        comment_append(comment,
                       _("They are in different work-groups, which no barrier orders. Give "
                         "each its own element, use an atomic for every access, or split "
                         "the work into two launches."));
    else if (finding->detail == DETAIL_WRONG_FENCE)
        comment_append(comment,
                       _("The barrier on line %d does not order this memory: pass it `%s`."),
                       physical(topic, finding->via_line), fence);
    else if (finding->writes && finding->other_writes && finding->line == finding->other_line)
        comment_append(comment, _("Give each work-item its own element, or use an atomic."));
    else if (finding->line == finding->other_line)
        comment_append(
            comment,
            _("Read into a private variable, call `barrier(%s)`, and only then write. In a "
              "loop, a barrier must also end each round."),
            fence);
    else if (finding->other_line > finding->line)
        comment_append(comment,
                       _("Put `barrier(%s)` after line %d, before the loop comes round again."),
                       fence, physical(topic, finding->other_line));
    else
        comment_append(comment, _("Put `barrier(%s)` between the two."), fence);
    if (finding->detail == DETAIL_UNFENCED || finding->detail == DETAIL_SIGNALLED)
        comment_append(comment,
                       _("To hand a value over within one launch, write it, call "
                         "`mem_fence(CLK_GLOBAL_MEM_FENCE)`, and then signal by an atomic."));
}

static cJSON *add_race(const Topic *topic, const Finding *finding)
{
    const char *format =
        !finding->writes
            ? _("At %s, work-item %s reads `%s` here, and work-item %s writes it on line %d.")
        : finding->other_writes
            ? _("At %s, work-item %s writes `%s` here, and work-item %s writes it on line %d.")
            : _("At %s, work-item %s writes `%s` here, and work-item %s reads it on line %d.");
    cJSON *comment =
        say(topic, format, finding->shape, finding->item, finding->element, finding->other_item,
            physical(topic, finding->other_line ?: finding->line));
    comment_append(comment, _("Nothing orders them, so the result depends on which comes first."));
    append_race_cure(topic, finding, comment);
    return comment;
}

static cJSON *add_barrier(const Topic *topic, const Finding *finding)
{
    if (finding->detail == DETAIL_OUTSIDE_MASK)
        return say(topic,
                   _("At %s, thread %s makes this call with a mask that leaves it out. "
                     "The mask must have the bit of every thread that makes the call."),
                   finding->shape, finding->item);
    cJSON *comment =
        finding->other_line
            ? say(topic, _("At %s, work-item %s waits here while work-item %s waits on line %d."),
                  finding->shape, finding->item, finding->other_item,
                  physical(topic, finding->other_line))
            : say(topic, _("At %s, work-item %s waits here, but work-item %s ends without coming."),
                  finding->shape, finding->item, finding->other_item);
    if (finding->via_line)
        comment_append(comment,
                       _("The first came through the call on line %d, and each call of a function "
                         "counts as a different place."),
                       physical(topic, finding->via_line));
    comment_append(comment,
                   finding->detail == DETAIL_SUB_GROUP
                       ? _("All work-items of a sub-group must make this call together.")
                       : _("That can hang a GPU. All work-items of a group must reach the same "
                           "barrier: do not return before it, and keep it out of conditions that "
                           "differ between work-items."));
    return comment;
}

static cJSON *add_unset(const Topic *topic, const Finding *finding)
{
    cJSON *comment =
        !*finding->item     ? say(topic,
                                  _("`%s` is declared here without a value, and at %s it is used "
                                        "before it gets one."),
                                  finding->element, finding->shape)
        : *finding->element ? say(topic, _("At %s, work-item %s reads `%s`, which was never set."),
                                  finding->shape, finding->item, finding->element)
                            : say(topic,
                                  _("At %s, work-item %s takes a value from a work-item that "
                                    "is not there."),
                                  finding->shape, finding->item);
    const int line = physical(topic, finding->other_line);
    if (finding->detail == DETAIL_REACHES_OUTPUT)
        comment_append(comment, _("That value reaches `%s`."), finding->output);
    else if (line)
        comment_append(comment,
                       finding->detail == DETAIL_REACHES_BRANCH
                           ? _("That value decides the branch on line %d.")
                           : _("That value becomes part of an address on line %d."),
                       line);
    comment_append(comment,
                   _("On a GPU it is whatever was there before, which may be a NaN: set it "
                     "first."));
    return comment;
}

static cJSON *add_order(const Topic *topic, const Finding *finding)
{
    return say(topic,
               _("At %s, the output depends on whether work-item %s or work-item %s comes "
                 "first to `%s`. An atomic keeps them from overlapping, but a GPU runs them "
                 "in any order. Work out each one's place from its index, as a prefix sum "
                 "does."),
               finding->shape, finding->item, finding->other_item, finding->element);
}

static bool has_kind(const Findings *findings, FindingKind kind)
{
    FOR_ITEMS (finding, *findings)
        if (finding->kind == (int)kind)
            return true;
    return false;
}

#define BIT(kind) (1U << FINDING_##kind)

static void add_simulated(Review *review, const Findings *findings, Severity severity)
{
    static const struct { /* NOLINT(clang-analyzer-optin.performance.Padding): the order of reading.
                           */
        Rule rule;
        cJSON *(*add)(const Topic *, const Finding *);
        guint causes; /* Kinds that bring this one about, so that it would only repeat them. */
    } kinds[FINDING_KINDS] = {
        [FINDING_BARRIER] = {RULE_BARRIER_DIVERGENCE, add_barrier, 0},
        [FINDING_OUT_OF_BOUNDS] = {RULE_OUT_OF_BOUNDS, add_out_of_bounds, 0},
        [FINDING_MISALIGNED] = {RULE_MISALIGNED, add_misaligned, 0},
        [FINDING_INPUT_WRITTEN] = {RULE_CHANGED_INPUT, add_input_written, 0},
        [FINDING_NOT_AWAITED] = {RULE_COPY_NOT_AWAITED, add_not_awaited, BIT(BARRIER)},
        [FINDING_RACE] = {RULE_DATA_RACE, add_race, BIT(BARRIER) | BIT(NOT_AWAITED)},
        [FINDING_UNSET] = {RULE_UNINITIALISED, add_unset,
                           BIT(BARRIER) | BIT(OUT_OF_BOUNDS) | BIT(NOT_AWAITED) | BIT(RACE)},
        [FINDING_ORDER] = {RULE_ORDER_DEPENDENT, add_order, 0},
    };
    guint present = 0;
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++) {
        FOR_ITEMS (finding, *findings) {
            if (finding->kind != (int)kind || present & kinds[kind].causes)
                continue;
            const Topic topic = {review, kinds[kind].rule, severity,
                                 comment_kernel_unit(review, finding->kernel)};
            comment_place(kinds[kind].add(&topic, finding), unit_origin(topic.unit, finding->line));
        }
        present |= has_kind(findings, kind) << kind;
    }
}

/* What the device's guard bands have shown, at the first case that shows it. */
static bool add_observed(Review *review, Rule rule, Severity severity, const char *format)
{
    FOR_ITEMS (found, review->evidence->cases) {
        const BufferElement *at =
            rule == RULE_OUT_OF_BOUNDS ? &found->overrun : &found->changed_input;
        if (!at->length)
            continue;
        g_autofree char *element =
            g_strdup_printf("%s[%.0f]", comment_buffer_name(review, at->buffer), at->index);
        comment_place(comment_add(review, rule, severity, format, found->shape, element),
                      comment_kernel_place(review, found->kernel));
        return true;
    }
    return false;
}

bool safety_comments_add(Review *review, Severity severity)
{
    const Findings *findings = &review->evidence->simulation.findings;
    const WrongCause *cause = review->evidence->cause;
    /* With its arguments mixed up, a kernel does everything to the wrong arrays. */
    if (!cause || cause->kind != CAUSE_ARGUMENTS)
        add_simulated(review, findings, severity);
    const bool overran =
        !has_kind(findings, FINDING_OUT_OF_BOUNDS) && !has_kind(findings, FINDING_BARRIER) &&
        add_observed(review, RULE_OUT_OF_BOUNDS, severity,
                     _("At %s the kernel writes `%s`, which is outside the array. Compare the "
                       "index with the size before every access."));
    const bool changed = !has_kind(findings, FINDING_INPUT_WRITTEN) &&
                         add_observed(review, RULE_CHANGED_INPUT, severity,
                                      _("At %s the kernel changes `%s`, which is an input. The "
                                        "caller still needs its inputs: "
                                        "declare them `const`, and write only to the output."));
    return findings->count || overran || changed;
}
