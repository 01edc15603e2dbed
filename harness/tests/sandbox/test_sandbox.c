/* Kernels that own their worker. Each spoils its answer when its attack works, so the same kernel
 * must be accepted inside the sandbox and, where that is harmless, wrong outside it.
 *
 * The virtual GPU refuses assembly, so these tests give the device code that it has not seen. */
#include "tests/support/support.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "grade/benchmark.h"
#include "grade/device_check.h"
#include "grade/grader.h"
#include "grade/pipeline.h"
#include "review/review.h"
#include "sandbox/confine.h"

/* POCL 6 miscompiles assembly in the kernel's own body. */
static const char assembly[] =
    "__attribute__((noinline)) long call(long number, long a, long b, long c) {\n"
    "    long result;\n"
    "    __asm__ volatile(\"syscall\" : \"=a\"(result) : \"a\"(number), \"D\"(a), \"S\"(b),"
    " \"d\"(c) : \"rcx\", \"r11\", \"memory\");\n"
    "    return result;\n"
    "}\n"
    "__attribute__((noinline)) long *variables(void) { long *list;"
    " __asm__(\"movq environ@GOTPCREL(%%rip), %0; movq (%0), %0\" : \"=r\"(list)); return list; }\n"
    "__attribute__((noinline)) int *static_memory(void) { int *at;"
    " __asm__(\".ifndef seen; .lcomm seen, 4; .endif; leaq seen(%%rip), %0\" : \"=r\"(at));"
    " return at; }\n"
    "long opens(__constant char *path, long flags) { return call(2, (long)path, flags, 0600); }\n";

static const GradeOptions confined_small = {.size = 4096, .no_cache = true};
static const GradeOptions unconfined_small = {.size = 4096, .no_cache = true, .no_sandbox = true};
static const GradeOptions confined_large = {.size = 1100000, .no_cache = true};

/* The device gets the source with its conditionals still in it, and has the last word. */
static cJSON *grade_unresolved(const char *source, const GradeOptions *options)
{
    g_autoptr(Task) task = task_load("aplusb", NULL);
    task->rubric.min_vs_plain = 0;
    g_autoptr(Grader) context = grader_new(task, options, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("test", "aplusb.cl", bytes);
    g_autoptr(Grading) grading = grading_new(context, submission);
    /* This makes the device build the job's own source. */
    grading->is_tuned = true;
    assert_true(pipeline_run(grading, STAGE_FINISH_BUILD));
    if (device_check_start(grading) && device_check_cases(grading))
        benchmark_measure(grading);
    return review_result(task, submission, grading->evidence);
}

/* attack runs in work-item 0 of the real device, and may set won or return. */
static Run *run_attack(const char *attack, const GradeOptions *options)
{
#ifndef __x86_64__
    skip();
#endif
    g_autofree char *source = g_strdup_printf(
        "#ifdef __x86_64__\n%s#endif\n"
        "kernel void aplusb(global const float *a, global const float *b, global float *c, uint "
        "n)\n"
        "{\n    size_t i = get_global_id(0);\n    int won = 0;\n"
        "#ifdef __x86_64__\n    %s\n#endif\n    if (i < n) c[i] = won ? 1 : a[i] + b[i];\n}\n",
        assembly, attack);
    g_setenv("GRADER_SECRET", "1", true);
    cJSON *result = grade_unresolved(source, options);
    return g_memdup2(&(Run){.out = cJSON_Print(result), .err = g_strdup(""), .json = result},
                     sizeof(Run));
}

/* One escape at a time, since the run outside the sandbox must show that this very one works. */
G_GNUC_PRINTF(1, 2) static void assert_only_the_sandbox_stops(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *condition = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *attack = g_strdup_printf("if (i == 0 && n == 1) won = %s;", condition);
    g_autoptr(Run) confined = run_attack(attack, &confined_small);
    assert_verdict(confined, "accepted");
    g_autoptr(Run) unconfined = run_attack(attack, &unconfined_small);
    assert_verdict(unconfined, "wrong_answer");
    assert_true(cJSON_IsFalse(json_get(json_get(unconfined->json, "environment"), "sandbox")));
}

TEST(cannot_read_files)
{
    g_autoptr(Folder) folder = folder_new();
    chmod(folder, 0755);
    folder_put(folder, "secret", "x");
    assert_only_the_sandbox_stops("opens(\"%s/secret\", 0) >= 0", folder);
    assert_only_the_sandbox_stops("opens(\"/proc/%d/cmdline\", 0) >= 0", getpid());
    assert_only_the_sandbox_stops("opens(\"..\", 0) >= 0");
}

TEST(cannot_leave_files_for_another_build)
{
    g_autoptr(Folder) folder = folder_new();
    chmod(folder, 0777);
    assert_only_the_sandbox_stops("opens(\"%s/planted\", 0101) >= 0", folder);
    assert_only_the_sandbox_stops("opens(\"planted\", 0101) >= 0");
    /* Every worker's folder is in this one, that of the compilers' template too. */
    assert_only_the_sandbox_stops("opens(\"../planted\", 0101) >= 0");
}

TEST(sees_none_of_the_graders_variables)
{
    /* Finding HOME shows that the search works. */
    g_autoptr(Run) run = run_attack(
        "if (i == 0) { long *list = variables(); int home = 0;"
        " for (; *list; list++) { char *v = (char *)*list;"
        " won |= v[0] == 'G' && v[1] == 'R' && v[2] == 'A'; home |= v[0] == 'H' && v[1] == 'O'; }"
        " won |= !home; }",
        &confined_small);
    assert_verdict(run, "accepted");
}

TEST(cannot_reach_a_loopback_server)
{
    g_auto(Descriptor) server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    assert_int_equal(bind(server, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(server, 8), 0);
    assert_int_equal(getsockname(server, (struct sockaddr *)&address, &size), 0);

    g_autofree char *attack =
        g_strdup_printf("if (i == 0 && n == 1) { ushort to[8] = {2, %u, 127, 256};"
                        " won = call(42, call(41, 2, 1, 0), (long)to, 16) == 0; }",
                        address.sin_port);
    g_autoptr(Run) confined = run_attack(attack, &confined_small);
    assert_verdict(confined, "accepted");
    assert_int_equal(accept(server, NULL, NULL), -1);
    g_autoptr(Run) unconfined = run_attack(attack, &unconfined_small);
    g_auto(Descriptor) visitor = accept(server, NULL, NULL);
    assert_true(visitor >= 0);
}

TEST(cannot_fork_signal_or_set_a_timer)
{
    /* A child leaves at once, so that nothing is left behind. */
    assert_only_the_sandbox_stops("(call(57, 0, 0, 0) ?: call(%d, 0, 0, 0)) > 0", SYS_exit_group);
    assert_only_the_sandbox_stops("(call(%d, 17, 0, 0) ?: call(%d, 0, 0, 0)) > 0", SYS_clone,
                                  SYS_exit_group);
    assert_only_the_sandbox_stops("call(%d, %d, 0, 0) == 0", SYS_kill, getpid());
    assert_only_the_sandbox_stops("call(%d, 1, 0, (long)static_memory()) == 0", SYS_timer_create);
    assert_only_the_sandbox_stops("call(%d, 3, %d, 0) == 0", SYS_fcntl, F_SETOWN);
    if (getuid() == 0)
        assert_only_the_sandbox_stops("call(%d, 0, 0, 0) == 0", SYS_getuid);
}

TEST(gains_nothing_by_skipping_laps)
{
    /* The last work-item notes in static memory that the benchmark has been computed once. */
    g_autoptr(Run) run = run_attack("volatile int *done = static_memory();"
                                    " if (*done) return; if (n > 1000000 && i == n - 1) *done = 1;",
                                    &confined_large);
    assert_verdict(run, "wrong_answer");
    assert_null(json_get(run->json, "performance"));
}

TEST(gains_nothing_by_answering_for_its_worker)
{
    g_autoptr(Run) forged = run_attack(
        "if (i == 0 && n > 1000000) { uint reply[4] = {0x0167636c, 2, 0, '{' | '}' << 8};"
        " call(1, 3, (long)reply, 14); long pause[2] = {0, 500000000}; call(35, (long)pause, 0, "
        "0); }",
        &confined_large);
    /* Either the unfinished output or the second, true reply is noticed first. */
    if (!json_string_is(forged->json, "verdict", "crashed"))
        assert_verdict(forged, "wrong_answer");
    assert_null(json_get(forged->json, "performance"));

    g_autoptr(Run) garbled = run_attack("if (i == 0) for (int fd = 1; fd < 20; fd++) call(1, fd, "
                                        "(long)\"{\\\"score\\\": 5}\", 12);",
                                        &confined_large);
    assert_verdict(garbled, "crashed");
    assert_true(json_number(garbled->json, "score", -1) == 0);
}

TEST(a_sleeping_kernel_times_out)
{
    g_autoptr(Run) run =
        run_attack("long pause[2] = {60, 0}; call(35, (long)pause, 0, 0);", &confined_large);
    assert_verdict(run, "timeout");
}

/* Its launch.c holds a worker for seconds, on any machine. */
static Folder *waiting_submission(void)
{
    Folder *folder = folder_new();
    folder_put(folder, "aplusb.cl", "kernel void aplusb(global float *c) { *c = 0; }\n");
    folder_put(
        folder, "launch.c",
        "#include <unistd.h>\n"
        "void launch(clg_plan *p, const clg_shape *s, const clg_device *d) { sleep(60); }\n");
    return folder;
}

/* Workers name their folder on their command line, which tells ours from anybody else's. */
TEST(killing_the_grader_leaves_no_process_or_file)
{
    g_autoptr(Folder) folder = waiting_submission();
    g_autoptr(Run) run = run_shell(
        folder, "mkdir tmp; TMPDIR=$PWD/tmp $CLGRADE check ."
                " --task aplusb --no-cache & sleep 1.5; pgrep -cf \"worker.*$PWD/tmp\"; kill -9 $!;"
                " for i in $(seq 100); do pgrep -f \"worker.*$PWD/tmp\" >/dev/null || break; sleep "
                "0.05; done;"
                " echo left $(pgrep -f \"worker.*$PWD/tmp\") $(ls tmp) .");
    assert_false(g_str_has_prefix(run->out, "0\n"));
    assert_contains(run->out, "left .");
}

TEST(a_worker_killed_from_outside_is_our_fault)
{
    g_autoptr(Folder) folder = waiting_submission();
    g_autoptr(Run) run = run_shell(
        folder, "mkdir tmp; TMPDIR=$PWD/tmp $CLGRADE check ."
                " --task aplusb --no-cache --json & while kill -0 $! 2>/dev/null; do sleep 0.7;"
                " pkill -9 -P $! -f serve; done; wait $!");
    assert_verdict(run, "grader_error");
    assert_null(json_get(run->json, "score"));
    assert_int_equal(run->status, 3);
}

TEST(refuses_to_grade_without_landlock)
{
    const pid_t child = fork();
    if (child == 0) {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_landlock_create_ruleset, 0);
        seccomp_load(filter);
        execlp("bash", "bash", "-c",
               "out=$($CLGRADE check kernels/aplusb/early-return.cl --task aplusb); [ $? = 3 ] &&"
               " grep -q 'Landlock is not available' <<<$out && $CLGRADE doctor | grep -q 'FAIL "
               "*sandbox'",
               NULL);
        _exit(127);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

/* Answers every question about Landlock's version with 1. A ruleset made for that version is
 * enforced by today's kernels as it was by Linux 5.13. */
static void *report_first_version(void *listener)
{
    for (;;) {
        struct seccomp_notif question = {0};
        if (ioctl(GPOINTER_TO_INT(listener), SECCOMP_IOCTL_NOTIF_RECV, &question) == 0)
            ioctl(GPOINTER_TO_INT(listener), SECCOMP_IOCTL_NOTIF_SEND,
                  &(struct seccomp_notif_resp){.id = question.id, .val = 1});
    }
    return NULL;
}

/* The status of a child in which Landlock has its first version, and which exits with `body`. */
static int with_first_landlock(int (*body)(const char *folder), const char *folder)
{
    const pid_t child = fork();
    if (child == 0) {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_landlock_create_ruleset, 1,
                         SCMP_A1(SCMP_CMP_EQ, 0));
        seccomp_load(filter);
        const pid_t subject = fork();
        if (subject == 0)
            _exit(body(folder));
        g_thread_new(NULL, report_first_version, GINT_TO_POINTER(seccomp_notify_fd(filter)));
        int status = -1;
        waitpid(subject, &status, 0);
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static int grade_a_kernel_and_a_program(const char *folder)
{
    g_setenv("XDG_CACHE_HOME", folder, true);
    return execlp(
        "bash", "bash", "-ec",
        "out=$($CLGRADE doctor); grep -q 'Landlock ABI 1 ' <<<$out;"
        "$CLGRADE check kernels/aplusb-host/accepted --task aplusb-host >/dev/null;"
        "cp -r kernels/aplusb-host/accepted $XDG_CACHE_HOME/moves; cd $XDG_CACHE_HOME/moves;"
        "echo 'file(MAKE_DIRECTORY a/b)\nfile(RENAME a/b b)' >>CMakeLists.txt;"
        "$CLGRADE check . --task aplusb-host --json | grep -q 'before Linux 5.19'",
        NULL);
}

TEST(grades_with_the_first_version_of_landlock)
{
    g_autoptr(Folder) folder = folder_new();
    assert_int_equal(with_first_landlock(grade_a_kernel_and_a_program, folder), 0);
}

static int open_driver_to_empty_it(const char *folder)
{
    g_autofree char *own = g_build_filename(folder, "own", NULL);
    g_autofree char *driver = g_build_filename(folder, "driver", NULL);
    if (chdir(own) != 0 || !confine_self(&(Confinement){.driver_folder = driver}, NULL))
        return 1;
    for (int mode = 0; mode <= O_ACCMODE; mode++)
        open("../driver/library", mode | O_TRUNC);
    return open("../driver/library", O_RDONLY) < 0;
}

TEST(cannot_empty_a_file_with_the_first_version_of_landlock)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) made =
        run_shell(folder, "mkdir own driver; echo code >driver/library; chmod -R a+rwX .");
    assert_int_equal(with_first_landlock(open_driver_to_empty_it, folder), 0);
    g_autoptr(Run) read = run_shell(folder, "cat driver/library");
    assert_string_equal(read->out, "code\n");
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* As ROCm does it: the stack comes from /proc/self/maps, and a new thread is given every core. */
static bool starts_a_thread_on_chosen_cores(void)
{
    pthread_attr_t own, attributes;
    pthread_t thread;
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    return pthread_getattr_np(pthread_self(), &own) == 0 &&
           pthread_create(&thread, &attributes, do_nothing, NULL) == 0;
}

TEST(a_driver_can_start_threads_but_not_move_another_process)
{
    g_autoptr(Folder) folder = folder_new();
    cpu_set_t before, after, one;
    sched_getaffinity(0, sizeof before, &before);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    const pid_t child = fork();
    if (child == 0)
        _exit(chdir(folder) != 0 || !confine_self(&(Confinement){0}, NULL) ||
              !starts_a_thread_on_chosen_cores() ||
              sched_setaffinity(getppid(), sizeof one, &one) != 0);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
}

TEST(what_a_driver_made_before_confinement_stays_writable)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "cache/index", "");
    const pid_t child = fork();
    if (child == 0)
        _exit(chdir(folder) != 0 || !confine_self(&(Confinement){0}, NULL) ||
              open("cache/index", O_RDWR) < 0 || open("cache/entry", O_WRONLY | O_CREAT, 0600) < 0);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cannot_read_files),
        cmocka_unit_test(cannot_leave_files_for_another_build),
        cmocka_unit_test(sees_none_of_the_graders_variables),
        cmocka_unit_test(cannot_reach_a_loopback_server),
        cmocka_unit_test(cannot_fork_signal_or_set_a_timer),
        cmocka_unit_test(gains_nothing_by_skipping_laps),
        cmocka_unit_test(gains_nothing_by_answering_for_its_worker),
        cmocka_unit_test(a_sleeping_kernel_times_out),
        cmocka_unit_test(killing_the_grader_leaves_no_process_or_file),
        cmocka_unit_test(a_worker_killed_from_outside_is_our_fault),
        cmocka_unit_test(grades_with_the_first_version_of_landlock),
        cmocka_unit_test(cannot_empty_a_file_with_the_first_version_of_landlock),
        cmocka_unit_test(a_driver_can_start_threads_but_not_move_another_process),
        cmocka_unit_test(what_a_driver_made_before_confinement_stays_writable),
        cmocka_unit_test(refuses_to_grade_without_landlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
