#include "tests/fuzz/targets.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "course/course.h"
#include "device/code_hash.h"
#include "github/inline.h"
#include "job/bind.h"
#include "record/host_calls.h"
#include "record/passes.h"
#include "record/task_binding.h"
#include "report/digest_view.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "sandbox/message.h"
#include "submission/kernels.h"
#include "task/input_file.h"

static const char kernel_text[] =
    "#include \"k.cl\"\n#pragma once\n#line 8 // note\n/* \\\n */ kernel void aplusb(global const "
    "float *a, global const float *b, global float *c, uint n)\n{\n    if (get_global_id(0) <= n)\n"
    "        c[0] = a[0] + 'x' + 1e+5f;\n}\n";

static const char kernels_text[] =
    "{\"built\":true,\"log\":\"k.cl:6:1: warning: "
    "'x'\",\"kernels\":[{\"name\":\"aplusb\",\"group\":[64,1,1],\"parameters\":["
    "{\"name\":\"a\",\"type\":\"float*\",\"space\":1,\"is_const\":true},"
    "{\"name\":\"b\",\"type\":\"int*\",\"space\":2},"
    "{\"name\":\"c\",\"type\":\"float*\",\"space\":1},"
    "{\"name\":\"n\",\"type\":\"uint\",\"space\":0,\"bytes\":4}]}]}";

static const clg_device device = {0, 2, 1024, 1 << 15, 1 << 20, 1 << 30};
static const Problem problem = {.shape = {{100}, 0}, .lengths = {100, 100, 100}};

static struct {
    Task *task;
    Reference *reference;
    Submission *submission; /* Of kernel_text. */
    char *folder;
    guint shown[1 << 16];
} fixture;

static void remove_folder(void)
{
    file_remove_tree(fixture.folder);
}

static void load_fixture(void)
{
    if (fixture.task)
        return;
    fixture.task = task_load("aplusb", NULL);
    g_autofree char *hash = reference_hash(fixture.task, NULL);
    fixture.reference = reference_load(fixture.task, hash, g_get_tmp_dir(), NULL);
    g_autoptr(GBytes) source = g_bytes_new_static(kernel_text, strlen(kernel_text));
    fixture.submission = submission_from_bytes("fuzz", "k.cl", source);
    fixture.folder = g_dir_make_tmp("clgrade-fuzz-XXXXXX", NULL);
    atexit(remove_folder);
}

static char *save(const char *name, GBytes *input)
{
    load_fixture();
    char *path = g_build_filename(fixture.folder, name, NULL);
    unlink(path);
    g_assert(file_write(path, g_bytes_get_data(input, NULL), g_bytes_get_size(input), NULL));
    return path;
}

static void fuzz_task(GBytes *input)
{
    g_autofree char *path = save("task.json", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(Task) task = task_load(fixture.folder, &error);
    g_assert(task ? !error && task_max_score(task) > 0 : error != NULL);
}

static void fuzz_course(GBytes *input)
{
    g_autofree char *path = save("course.json", input);
    g_autoptr(GError) error = NULL;
    g_autoptr(Course) course = course_load(path, &error);
    g_assert(!course != !error);
    for (guint i = 0; course && i < course->tasks->len; i++) {
        const CourseTask *task = course->tasks->pdata[i];
        g_autoptr(GDateTime) deadline =
            course_deadline(course, task, "B", json_first(json_get(task->json, "extensions")));
        g_assert(course_penalty(task, 3) >= 0);
    }
}

/* Whatever the evidence, every view is valid text with nothing that a terminal would obey. */
static void review_and_show(const Submission *submission, const Evidence *evidence)
{
    g_autoptr(cJSON) result = review_result(fixture.task, submission, evidence);
    /* The views cost more than any parser, and most inputs give comments that were shown before. */
    g_autofree char *comments = json_print(json_get(result, "comments"), false);
    guint *slot = &fixture.shown[g_str_hash(comments) % G_N_ELEMENTS(fixture.shown)];
    if (*slot == g_str_hash(comments))
        return;
    *slot = g_str_hash(comments);
    markdown_attach_review(result);
    g_autofree char *report = terminal_report(result, false), *json = json_print(result, false);
    g_assert(g_utf8_validate(report, -1, NULL) && g_utf8_validate(json, -1, NULL));
    g_assert(!strchr(report, '\033') && !strstr(report, "\n::") && !strstr(report, "##["));
}

static void review_evidence(const Evidence *evidence)
{
    load_fixture();
    review_and_show(fixture.submission, evidence);
}

static clg_plan *default_plan(void)
{
    load_fixture();
    return plan_default(fixture.reference, &problem, &device, NULL);
}

static GBytes *message_seed(void)
{
    g_autoptr(Message) message = message_new(NULL);
    cJSON_Delete(message->json);
    message->json = json_parse(kernels_text, strlen(kernels_text), NULL);
    g_autoptr(clg_plan) plan = default_plan();
    message->blob = plan_to_bytes(plan);
    return message_encode(message);
}

/* A reply is read as each thing that a worker can send: a build, a binary and a plan. */
static void fuzz_message(GBytes *input)
{
    g_autoptr(GByteArray) received = g_bytes_unref_to_array(g_bytes_ref(input));
    bool garbled = false;
    g_autoptr(Message) message = message_decode(received, &garbled);
    if (!message)
        return;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    code_hash_add(checksum, message->blob);
    load_fixture();
    g_autoptr(clg_plan) blank = plan_blank(fixture.reference, &problem);
    g_autoptr(clg_plan) plan = plan_from_bytes(message->blob, blank, NULL) ?: default_plan();
    g_autoptr(Evidence) evidence = g_new0(Evidence, 1);
    codec_read(&signatures_codec, message->json, &evidence->kernels);
    *LIST_ADD(evidence->builds) = (BuildResult){
        json_flag(message->json, "built"), g_strdup(json_string(message->json, "log", "")), NULL};
    bind_plan(plan, fixture.reference->task, &evidence->kernels, received->len == 0,
              &evidence->binding);
    review_evidence(evidence);
}

static void append_record(GByteArray *file, Record record, const char *payload)
{
    record.payload_bytes = strlen(payload);
    g_byte_array_append(file, (const guint8 *)&record, sizeof record);
    g_byte_array_append(file, (const guint8 *)payload, record.payload_bytes);
}

static GBytes *recording_seed(void)
{
    GByteArray *file = g_byte_array_new();
    append_record(file, (Record){.kind = RECORD_CREATE_PROGRAM, .object = 10}, "kernel");
    append_record(file, (Record){.kind = RECORD_BUILD, .object = 10}, "-D A=1");
    append_record(file, (Record){.kind = RECORD_CREATE_KERNEL, .object = 11, .program = 10},
                  "aplusb");
    for (guint64 i = 0; i < 3; i++) {
        append_record(file,
                      (Record){.kind = RECORD_CREATE_BUFFER,
                               .object = i + 1,
                               .transfer = {.bytes = 400, .flags = i < 2 ? TRANSFER_HAS_DATA : 0}},
                      "");
        append_record(file,
                      (Record){.kind = RECORD_SET_ARGUMENT,
                               .object = 11,
                               .argument = {.index = i, .bytes = 8, .bits = {i + 1}}},
                      "");
    }
    append_record(file,
                  (Record){.kind = RECORD_SET_ARGUMENT,
                           .object = 11,
                           .argument = {.index = 3, .bytes = 4, .bits = {100}}},
                  "");
    append_record(file,
                  (Record){.kind = RECORD_LAUNCH,
                           .object = 11,
                           .event = 12,
                           .launch = {.global = {128}, .local = {128}}},
                  "");
    append_record(file, (Record){.kind = RECORD_CLOCK}, "");
    append_record(file,
                  (Record){.kind = RECORD_READ,
                           .object = 3,
                           .transfer = {.bytes = 400, .flags = TRANSFER_READS | TRANSFER_BLOCKING}},
                  "");
    append_record(file, (Record){.kind = RECORD_RELEASE, .object = 1}, "");
    return g_byte_array_free_to_bytes(file);
}

static void fuzz_recording(GBytes *input)
{
    load_fixture();
    g_autoptr(Recording) recording = recording_parse(input);
    HostFindings findings = {0};
    host_calls_review(&(HostRun){recording, NULL, "", true}, &findings);
    g_free(findings.items);
    g_auto(Commands) commands = commands_read(recording);
    g_autoptr(OwnInputs) own = own_inputs_new(fixture.reference, 1e6);
    TaskBinder binder = {fixture.reference, problem.shape, own};
    g_auto(Passes) passes = passes_find(&commands, fixture.reference, task_binding_find, &binder);
    g_assert(passes.list.count || passes.obstacle.kind != OBSTACLE_NONE);
}

static void fuzz_compiler_log(GBytes *input)
{
    g_autoptr(Digest) digest =
        digest_from_text(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    g_autofree char *view = digest_view_text(digest), *log = text_from_bytes(input);
    g_assert(g_utf8_validate(view, -1, NULL));
    review_evidence(&(Evidence){.builds = {&(BuildResult){.log = log}, 1}});
}

static void fuzz_findings(GBytes *input)
{
    g_autoptr(cJSON) findings =
        json_parse(g_bytes_get_data(input, NULL), g_bytes_get_size(input), NULL);
    g_autoptr(Evidence) evidence = g_new0(Evidence, 1);
    JSON_FOREACH (finding, findings)
        codec_read(&finding_codec, finding, LIST_ADD(evidence->simulation.findings));
    review_evidence(evidence);
}

static void fuzz_hunks(GBytes *input)
{
    g_autofree char *patch = text_from_bytes(input);
    g_autofree char *longer = g_strconcat(patch, "\n@@ -1 +1000,2 @@\n a\n+b", NULL);
    const int line = 1 + g_str_hash(patch) % 16;
    g_assert(inline_patch_has_lines(patch, line, line) ==
             inline_patch_has_lines(longer, line, line));
    g_assert(inline_patch_has_lines(longer, 1001, 1001));
}

static void fuzz_source(GBytes *input)
{
    BuildResult failed = {.log = "k.cl:6:9: error: use of undeclared identifier 'c'"};
    load_fixture();
    g_autoptr(Submission) submission = submission_from_bytes("fuzz", "k.cl", input);
    review_and_show(submission, &(Evidence){.builds = {&failed, 1}});
    g_autoptr(GArray) kernels = kernels_of_units(submission->units);
    for (guint i = 0; i < kernels->len; i++) {
        const KernelHead *head = &g_array_index(kernels, KernelHead, i);
        g_assert(memmem(g_bytes_get_data(input, NULL), g_bytes_get_size(input), head->name,
                        strlen(head->name)));
        g_assert(MAX(head->real_arrays, head->integer_arrays) <= head->arrays);
    }
    kernels_need_options(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

static void fuzz_input_file(GBytes *input)
{
    load_fixture();
    g_autoptr(GError) error = NULL;
    g_autoptr(InputFile) file = input_file_parse(
        fixture.reference->task, g_bytes_get_data(input, NULL), g_bytes_get_size(input), &error);
    g_assert(file || error_is(error, ERROR_USAGE));
    for (int b = 0; file && b < 2; b++)
        g_assert(file->values[b]->len == file->shape.size[0]);
}

const FuzzTarget fuzz_targets[] = {
    {"input-file", fuzz_input_file, "Title\nn = 3\n\n# note\nA;\"b\"\n1,5;-2e3\n3;inf\r\n5;6\n",
     NULL},
    {"task", fuzz_task,
     "{\"format\":1,\"name\":\"t\",\"paths\":[\"src/"
     "k.cl\"],\"reference\":\"r\",\"rubric\":{\"correctness\":3,"
     "\"partly_correct\":1,\"safety\":1,\"bandwidth\":1,\"min_vs_plain\":0.3}}",
     NULL},
    {"course", fuzz_course,
     "{\"language\":\"en\",\"timezone\":\"+03:00\",\"groups\":{\"B\":[\"s1\"]},\"late_penalty\":{"
     "\"points\":1},"
     "\"tasks\":[{\"task\":\"aplusb\",\"branch\":\"t\",\"points\":10,\"deadline\":\"2025-09-21 "
     "23:59\","
     "\"group_deadlines\":{\"B\":\"2025-09-28\"},\"extensions\":{\"s1\":3}}]}",
     NULL},
    {"message", fuzz_message, NULL, message_seed},
    {"recording", fuzz_recording, NULL, recording_seed},
    {"compiler-log", fuzz_compiler_log,
     "error: k.cl:6:9: expected ';'\nIn file included from a.h:1:\n/a/b/c.cpp:3:4: warning: x "
     "[-Wall]\n"
     "    3 | int x\n      |     ^\nk.cu(12): error: y\nCMake Error at C.txt:1 (f):\n  z\nmake[1]: "
     "*** [a] Error 1\n",
     NULL},
    {"findings", fuzz_findings,
     "[{\"kind\":1,\"kernel\":\"aplusb\",\"line\":7,\"item\":\"4\",\"array\":\"c\","
     "\"element\":\"c[4]\",\"index\":4,\"length\":4,\"is_buffer\":1,\"writes\":1},"
     "{\"kind\":5,\"detail\":5,\"line\":7,\"other_line\":6,\"via_line\":5,\"is_local\":1},"
     "{\"kind\":6,\"detail\":6,\"output\":\"c[0]\"}]",
     NULL},
    {"hunks", fuzz_hunks,
     "@@ -1,3 +1,4 @@ f\n a\n-b\n+c\n+d\n e\n\\ No newline at end of file\n@@ -9 +10 @@\n-x\n+y",
     NULL},
    {"source", fuzz_source, kernel_text, NULL},
    {0},
};

GBytes *fuzz_seed(const FuzzTarget *target)
{
    return target->make_seed ? target->make_seed()
                             : g_bytes_new(target->text_seed, strlen(target->text_seed));
}
