/* A false comment does more harm than a missed one, so each rule is silent unless it is sure. */
#include "record/host_calls.h"

#include <string.h>

#include "base/text.h"

enum {
    MANY_LAUNCHES = 1000,
    TINY_LAUNCH_ITEMS = 4096,
    MAX_FINDINGS = 64,
};

typedef struct {
    const HostRun *run;
    const Recording *recording;
    GHashTable *places; /* Site -> its item of run->places. */
    HostFindings *findings;
} Reviewer;

static const cJSON *place_of(const Reviewer *reviewer, const RecordedCall *call)
{
    return g_hash_table_lookup(reviewer->places, GUINT_TO_POINTER(call->record.site));
}

/* Whether the student's own code makes the call, rather than a library that it uses. */
static bool is_direct(const Reviewer *reviewer, const RecordedCall *call)
{
    return json_flag(place_of(reviewer, call), "direct");
}

static HostPlace read_place(const cJSON *json)
{
    HostPlace place = {.line = CLAMP(json_number(json, "line", 0), 0, G_MAXINT)};
    SET_TEXT(place.path, json_string(json, "path", ""));
    return place;
}

HostPlace host_call_place(const cJSON *places, const RecordedCall *call)
{
    g_autofree char *site = g_strdup_printf("%u", call ? call->record.site : 0);
    return read_place(json_get(places, site));
}

char *host_call_describe(const cJSON *places, const RecordedCall *call)
{
    const RecordedObject *object = call->object;
    if (call->record.kind == RECORD_OTHER)
        return text_shorten(call->text ?: "", 64);
    GString *text = g_string_new(recording_function_name(&call->record));
    if (object && object->kind == OBJECT_KERNEL) {
        g_autofree char *name = text_shorten(object->creation->text, 64);
        g_string_append_printf(text, ": %s", name);
    } else if (object && object->kind == OBJECT_BUFFER) {
        const HostPlace made = host_call_place(places, object->creation);
        g_string_append_printf(text, ": %" G_GUINT64_FORMAT " B, %s(%" G_GUINT64_FORMAT " B)",
                               call->record.transfer.bytes,
                               recording_function_name(&object->creation->record),
                               recording_buffer_bytes(object));
        if (made.line)
            g_string_append_printf(text, " %s:%d", made.path, made.line);
    }
    return g_string_free(text, false);
}

static void list_line(HostFinding *finding, int line)
{
    int i = 0;
    while (i < HOST_MAX_OTHER_LINES && finding->other_lines[i] && finding->other_lines[i] != line)
        i++;
    if (i < HOST_MAX_OTHER_LINES && line != finding->place.line)
        finding->other_lines[i] = line;
}

/* Keeps one finding for a rule, a subject and a file, with the first amounts that are given. */
static void report_amounts(const Reviewer *reviewer, Rule rule, const char *subject,
                           const RecordedCall *call, double first, double second)
{
    HostFinding added = {rule, read_place(place_of(reviewer, call)), .count = 1,
                         .amounts = {first, second}};
    SET_TEXT(added.subject, subject);
    FOR_ITEMS (finding, *reviewer->findings)
        if (finding->rule == rule && g_str_equal(finding->subject, subject) &&
            g_str_equal(finding->place.path, added.place.path)) {
            finding->count++;
            list_line(finding, added.place.line);
            return;
        }
    if (reviewer->findings->count < MAX_FINDINGS)
        *LIST_ADD(*reviewer->findings) = added;
}

static void report(const Reviewer *reviewer, Rule rule, const char *subject,
                   const RecordedCall *call)
{
    report_amounts(reviewer, rule, subject, call, 0, 0);
}

static const char *function_of(const RecordedCall *call)
{
    return recording_function_name(&call->record);
}

static bool is_programs_call(const Record *record)
{
    return record->kind < RECORD_CALL_KINDS && record->cuda_function != CUDA_IMPLIED;
}

static bool is_wait(const Record *record)
{
    switch (record->kind) {
    case RECORD_WAIT:
    case RECORD_FINISH:
    case RECORD_EVENT_INFO:
        return true;
    case RECORD_READ:
    case RECORD_WRITE:
    case RECORD_MAP:
        return record->transfer.flags & TRANSFER_BLOCKING;
    default:
        return false;
    }
}

/* leak: the subject is the function that would release the objects. */
static void find_leaks(const Reviewer *reviewer)
{
    static const char *const releases[OBJECT_KINDS] = {
        [OBJECT_CONTEXT] = "clReleaseContext",  [OBJECT_QUEUE] = "clReleaseCommandQueue",
        [OBJECT_BUFFER] = "clReleaseMemObject", [OBJECT_PROGRAM] = "clReleaseProgram",
        [OBJECT_KERNEL] = "clReleaseKernel",    [OBJECT_EVENT] = "clReleaseEvent",
    };
    static const char *const cuda_releases[OBJECT_KINDS] = {[OBJECT_QUEUE] = "cudaStreamDestroy",
                                                            [OBJECT_BUFFER] = "cudaFree",
                                                            [OBJECT_EVENT] = "cudaEventDestroy"};
    const GPtrArray *objects = reviewer->recording->objects;
    for (guint i = 0; i < objects->len; i++) {
        const RecordedObject *object = objects->pdata[i];
        const char *release =
            (object->creation->record.cuda_function ? cuda_releases : releases)[object->kind];
        if (object->references > 0 && release && is_direct(reviewer, object->creation))
            report(reviewer, RULE_LEAK, release, object->creation);
    }
}

/* argument-size, failed-call and cpu-device. */
static void find_marked_calls(const Reviewer *reviewer)
{
    bool follows_failure = false;
    for (guint i = 0; i < reviewer->recording->calls->len; i++) {
        const RecordedCall *call = recording_call(reviewer->recording, i);
        const Record *record = &call->record;
        if (record->kind == RECORD_CPU_CHOSEN && is_direct(reviewer, call))
            report(reviewer, RULE_CPU_DEVICE, "", call);
        const bool has_wrong_size =
            record->kind == RECORD_SET_ARGUMENT && record->argument.refused_bytes;
        if (has_wrong_size)
            report_amounts(reviewer, RULE_ARGUMENT_SIZE, "", call, record->argument.index,
                           record->argument.refused_bytes);
        /* Asking for a kind of device that is not there is how programs look for one, and a
         * failed build has comments of its own. */
        if (record->status == 0 || record->kind >= RECORD_CALL_KINDS ||
            record->kind == RECORD_CREATE_CONTEXT_FROM_TYPE)
            continue;
        if (!follows_failure && !has_wrong_size && record->kind != RECORD_BUILD)
            report_amounts(reviewer, RULE_FAILED_CALL, function_of(call), call, record->status, 0);
        follows_failure = true;
    }
}

/* The next record that is a clock reading, a wait, a launch or a read; calls->len for none. */
static guint next_moment(const Recording *recording, guint index)
{
    while (++index < recording->calls->len) {
        const Record *record = &recording_call(recording, index)->record;
        if (record->kind == RECORD_CLOCK || record->kind == RECORD_LAUNCH ||
            record->kind == RECORD_READ || is_wait(record))
            break;
    }
    return MIN(index, recording->calls->len);
}

static RecordKind kind_at(const Recording *recording, guint index)
{
    return index < recording->calls->len ? recording_call(recording, index)->record.kind
                                         : RECORD_KINDS;
}

/* Reading the clock after the call and again after a wait measures both on purpose. */
static bool times_the_wait_too(const Recording *recording, guint clock)
{
    const guint next = next_moment(recording, clock);
    const RecordKind kind = kind_at(recording, next);
    return (kind == RECORD_WAIT || kind == RECORD_FINISH || kind == RECORD_EVENT_INFO) &&
           kind_at(recording, next_moment(recording, next)) == RECORD_CLOCK;
}

/* timing-without-wait: most of the spans between two clock readings that hold a launch, or most of
 * those that hold only reads, end with that work still queued. */
static void find_unwaited_timing(const Reviewer *reviewer, RecordKind kind)
{
    const Recording *recording = reviewer->recording;
    const RecordedCall *queued = NULL, *culprit = NULL;
    bool timing = false, has_work = false;
    guint spans = 0, unwaited = 0;
    for (guint i = 0; i < recording->calls->len; i++) {
        const RecordedCall *call = recording_call(recording, i);
        if (call->record.kind == kind && call->record.status == 0 && timing) {
            queued = call;
            has_work = true;
        }
        if (is_wait(&call->record))
            queued = NULL;
        /* A clock that was read before the setting up is not timing this command. */
        timing &= call->record.kind > RECORD_BUILD || !is_programs_call(&call->record);
        if (call->record.kind != RECORD_CLOCK)
            continue;
        spans += has_work;
        if (queued && !times_the_wait_too(recording, i)) {
            culprit = queued;
            unwaited++;
        }
        timing = true;
        has_work = false;
        queued = NULL;
    }
    if (2 * unwaited > spans)
        report(reviewer, RULE_TIMING_WITHOUT_WAIT, function_of(culprit), culprit);
}

/* zero-copy-transfer: only where the clock is read around nothing but the transfer, since sharing
 * memory with the device is otherwise a good thing. */
static void find_timed_zero_copies(const Reviewer *reviewer)
{
    const RecordedCall *transfer = NULL;
    bool only_transfers = false;
    for (guint i = 0; i < reviewer->recording->calls->len; i++) {
        const RecordedCall *call = recording_call(reviewer->recording, i);
        const RecordKind kind = call->record.kind;
        if ((kind == RECORD_READ || kind == RECORD_WRITE) &&
            call->record.transfer.flags & TRANSFER_ZERO_COPY)
            transfer = call;
        only_transfers &= kind != RECORD_LAUNCH;
        if (kind != RECORD_CLOCK)
            continue;
        if (transfer && only_transfers)
            report(reviewer, RULE_ZERO_COPY_TRANSFER, function_of(transfer), transfer);
        transfer = NULL;
        only_transfers = true;
    }
}

/* unfinished-read: the line is there when the use was seen, in the same file. The second
 * amount is not zero for CUDA. */
static void find_unfinished_reads(const Reviewer *reviewer)
{
    const RecordedCall *pending = NULL;
    for (guint i = 0; i < reviewer->recording->calls->len; i++) {
        const RecordedCall *call = recording_call(reviewer->recording, i);
        if (is_wait(&call->record))
            pending = NULL;
        else if (call->record.kind == RECORD_READ && call->record.status == 0)
            pending = call;
        if (call->record.kind != RECORD_TOUCH || !pending)
            continue;
        const HostPlace use = read_place(place_of(reviewer, call));
        const bool is_same_file =
            g_str_equal(use.path, read_place(place_of(reviewer, pending)).path);
        report_amounts(reviewer, RULE_UNFINISHED_READ, "used", pending, is_same_file ? use.line : 0,
                       pending->record.cuda_function);
        pending = NULL;
    }
    if (pending && reviewer->run->succeeded)
        report_amounts(reviewer, RULE_UNFINISHED_READ, "never", pending, 0,
                       pending->record.cuda_function);
}

/* tiny-launches: laps of a benchmark, which read the clock, do not count. */
static void find_tiny_launches(const Reviewer *reviewer)
{
    guint launches = 0, most = 0;
    double largest = 0, reported_largest = 0;
    const RecordedCall *culprit = NULL;
    bool arguments_changed = false;
    for (guint i = 0; i < reviewer->recording->calls->len; i++) {
        const RecordedCall *call = recording_call(reviewer->recording, i);
        if (call->record.kind == RECORD_CLOCK)
            launches = largest = 0;
        arguments_changed |= call->record.kind == RECORD_SET_ARGUMENT;
        if (call->record.kind != RECORD_LAUNCH || call->record.status != 0)
            continue;
        const uint64_t *global = call->record.launch.global;
        const double items = (double)global[0] * MAX(global[1], 1) * MAX(global[2], 1);
        if (items <= TINY_LAUNCH_ITEMS && (arguments_changed || call->record.launch.offset[0])) {
            largest = MAX(largest, items);
            if (++launches > most) {
                most = launches;
                reported_largest = largest;
                culprit = call;
            }
        }
        arguments_changed = false;
    }
    if (most >= MANY_LAUNCHES)
        report_amounts(reviewer, RULE_TINY_LAUNCHES, "", culprit, most, reported_largest);
}

/* Times and rates differ from run to run. A minus sign stays, for a program that prints codes. */
static char *without_numbers(const char *text)
{
    g_autoptr(GRegex) number =
        g_regex_new("[0-9][0-9.]*(e[-+]?[0-9]+)?|-?\\b(inf|nan)\\b", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(number, text ? text : "", -1, 0, "#", 0, NULL);
}

static bool printed_nothing_new(const char *usual, const char *printed)
{
    g_autofree char *text = without_numbers(printed);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        usual = strstr(usual, *line);
        if (!usual)
            return false;
        usual += strlen(*line);
    }
    return true;
}

/* The index of the call that a probe made fail, or of the last record. */
static guint probed_call(const Recording *recording, guint probe)
{
    guint index = probe + 1;
    while (index + 1 < recording->calls->len &&
           recording_call(recording, index)->record.cuda_function == CUDA_IMPLIED)
        index++;
    return index;
}

/* Whether the probe made the very calls that the program made after the one at that site. */
static bool took_usual_path(const Recording *recording, guint index)
{
    const RecordProbe *probe = &recording_call(recording, index)->record.probe;
    uint64_t calls = 0, path = 0;
    for (index = probed_call(recording, index) + 1; index < recording->calls->len; index++) {
        const Record *record = &recording_call(recording, index)->record;
        if (!is_programs_call(record))
            continue;
        if (calls == probe->calls && probe->ending == PROBE_USED_RESULTS)
            break;
        calls++;
        path = record_fold(path, record->site);
    }
    return calls == probe->calls && path == probe->path;
}

static char *line_key(const Reviewer *reviewer, const RecordedCall *call)
{
    const cJSON *place = place_of(reviewer, call);
    return g_strdup_printf("%s:%g:%s", json_string(place, "path", ""),
                           json_number(place, "line", 0), function_of(call));
}

/* ignored-error and lost-build-log. A helper's line is reached from several stacks, and counts as
 * ignoring its code only if all of them do. */
static void review_probes(const Reviewer *reviewer)
{
    const Recording *recording = reviewer->recording;
    g_autofree char *usual = without_numbers(reviewer->run->output);
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) ignoring = g_ptr_array_new();
    for (guint i = 0, count = 0; i + 1 < recording->calls->len && count < RECORD_MAX_PROBES; i++) {
        const RecordedCall *probe = recording_call(recording, i);
        if (probe->record.kind != RECORD_PROBE)
            continue;
        const RecordedCall *call = recording_call(recording, probed_call(recording, i));
        if (call->record.site != probe->record.site || call->record.status != 0 ||
            !is_direct(reviewer, call))
            continue;
        count++;
        const RecordProbe *outcome = &probe->record.probe;
        const bool went_on =
            outcome->ending == PROBE_FINISHED || outcome->ending == PROBE_USED_RESULTS;
        if (went_on && probe->record.payload_bytes < RECORD_MAX_PROBE_OUTPUT &&
            took_usual_path(recording, i) && printed_nothing_new(usual, probe->text))
            g_ptr_array_add(ignoring, (void *)call);
        else
            g_hash_table_add(checked, line_key(reviewer, call));
        if (call->record.kind == RECORD_BUILD && outcome->ending != PROBE_UNKNOWN &&
            !outcome->asked_for_log)
            report(reviewer, RULE_LOST_BUILD_LOG, "", call);
    }
    for (guint i = 0; i < ignoring->len; i++) {
        g_autofree char *key = line_key(reviewer, ignoring->pdata[i]);
        if (!g_hash_table_contains(checked, key))
            report(reviewer, RULE_IGNORED_ERROR, function_of(ignoring->pdata[i]),
                   ignoring->pdata[i]);
    }
}

void host_calls_review(const HostRun *run, HostFindings *findings)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    JSON_FOREACH (place, run->places)
        if (place->string)
            g_hash_table_insert(places, GUINT_TO_POINTER(g_ascii_strtoull(place->string, NULL, 10)),
                                (void *)place);
    const Reviewer reviewer = {run, run->recording, places, findings};

    find_marked_calls(&reviewer);
    find_tiny_launches(&reviewer);
    if (!run->recording->is_complete)
        return;
    if (run->succeeded)
        find_leaks(&reviewer);
    review_probes(&reviewer);
    /* A call that is not described may have been a wait. */
    if (recording_find(run->recording, RECORD_OTHER))
        return;
    find_unfinished_reads(&reviewer);
    find_timed_zero_copies(&reviewer);
    if (!recording_find(run->recording, RECORD_PROFILING_INFO)) {
        find_unwaited_timing(&reviewer, RECORD_LAUNCH);
        find_unwaited_timing(&reviewer, RECORD_READ);
    }
}
