/* Builds of a small course: what is kept, and that nothing stale is. The build command ends by
 * running the program, so its output shows both what was done and what was made. */
#include <string.h>

#include "base/file.h"
#include "base/list.h"
#include "device/worker_pool.h"
#include "record/host_build.h"
#include "record/precompiled.h"
#include "record/snapshot.h"
#include "record/toolchain.h"
#include "submission/project.h"
#include "tests/support/support.h"

#define CONFIGURE "cmake -S . -B build && cmake --build build --target one two"
#define LISTS                                                                                      \
    "cmake_minimum_required(VERSION 3.10)\nproject(course C)\nadd_subdirectory(libs)\n"            \
    "add_library(core src/core.c ${CMAKE_SOURCE_DIR}/src/kernel_cl.h)\n"                           \
    "add_executable(two src/two.c)\ntarget_link_libraries(two core course)\n"
/* Like a real course's, it does not say what the kernel includes. */
#define EMBED(options)                                                                             \
    "add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/src/kernel_cl.h DEPENDS src/kernel.cl\n"        \
    " COMMAND cc -E -P -xc " options " ${CMAKE_SOURCE_DIR}/src/kernel.cl\n"                        \
    " -o ${CMAKE_SOURCE_DIR}/src/kernel_cl.h)\n"
#define ONE "add_executable(one src/one.c)\ntarget_link_libraries(one core course)\n"
#define OPTION(value)                                                                              \
    "option(X \"x\" " value ")\nif(X)\ntarget_compile_options(one PRIVATE -DX=8)\nendif()\n"
#define MAIN(size)                                                                                 \
    "#include <stdio.h>\n#ifndef X\n#define X " size "\n#endif\nint core(void), library(void);\n"  \
    "int main(void) { printf(\"=%d,%d,%d=\", library(), core(), X); }\n"

/* Paths and their text, up to a NULL path. NULL text deletes the file. */
typedef const char *const Edits[][2];
#define EDITS(...) ((Edits){__VA_ARGS__, {NULL}})
#define NO_EDITS ((Edits){{NULL}})

static Edits cmake_course = {
    {"CMakeLists.txt", LISTS EMBED("") ONE OPTION("OFF")},
    {"libs/CMakeLists.txt", "add_library(course library.c)\n"},
    {"libs/library.c", "int library(void) { return 1; }\n"},
    {"src/core.c", "int core(void) { return\n#include \"kernel_cl.h\"\n; }\n"},
    {"src/kernel.cl", "#include \"helper.cl\"\n"},
    {"src/helper.cl", "2\n"},
    {"src/one.c", MAIN("3")},
    {"src/two.c", MAIN("4")},
    {NULL},
};

typedef struct {
    HostSettings settings;
    Task task;
    HostSetup setup;
    cJSON *json;
} Course;

static GPtrArray *edited(const GPtrArray *files, Edits edits)
{
    GPtrArray *result = g_ptr_array_new_with_free_func(source_file_free);
    FOR_EACH (const SourceFile, file, files) {
        size_t i = 0;
        while (edits[i][0] && !g_str_equal(edits[i][0], file->path))
            i++;
        if (!edits[i][0])
            g_ptr_array_add(result, source_file_new(file->path, g_bytes_ref(file->bytes)));
    }
    for (size_t i = 0; edits[i][0]; i++)
        if (edits[i][1])
            g_ptr_array_add(result, source_file_new(edits[i][0],
                                                    g_bytes_new(edits[i][1], strlen(edits[i][1]))));
    return result;
}

static Course *course_new(Edits files, const char *prepare, const char *build, const char *program)
{
    Course *course = g_new0(Course, 1);
    course->json = cJSON_CreateObject();
    course->settings =
        (HostSettings){.prepare = prepare,
                       .build = build,
                       .run = json_set(course->json, "run", cJSON_CreateStringArray(&program, 1)),
                       .libraries = json_set(course->json, "libraries",
                                             cJSON_CreateStringArray((const char *[]){"libs"}, 1)),
                       .memory_bytes = 1 << 30};
    course->task =
        (Task){.name = "small", .folder = "tasks/aplusb-host", .host = &course->settings};
    course->setup = (HostSetup){.task = &course->task,
                                .environment = worker_pool_environment(),
                                .course = edited(NULL, files),
                                .toolchain = g_new0(char *, 1)};
    return course;
}

static void course_free(Course *course)
{
    g_clear_pointer(&course->setup.precompiled, precompiled_free);
    g_ptr_array_unref((GPtrArray *)course->setup.course);
    g_strfreev(course->setup.environment);
    g_strfreev(course->setup.toolchain);
    cJSON_Delete(course->json);
    g_free(course);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Course, course_free)

static Course *cmake_course_new(void)
{
    return course_new(cmake_course, CONFIGURE, "cmake --build build --target one && build/one",
                      "build/one");
}

/* What the build printed. Interned. */
static const char *build(const Course *course, const char *sha256, Edits edits)
{
    g_autoptr(GPtrArray) files = edited(course->setup.course, edits);
    g_auto(HostOutcome) outcome = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(HostProject) project =
        host_project_build(&course->setup, files, sha256, false, &outcome, &error);
    return text_intern(project ? outcome.output : error->message);
}

TEST(test_only_what_has_changed_is_built)
{
    g_autoptr(Course) course = cmake_course_new();
    const char *output = build(course, "a", EDITS({"src/one.c", MAIN("5")}));
    assert_contains(output, "=1,2,5=");
    assert_lacks(output, "library.c");
    assert_lacks(output, "core.c");
    assert_lacks(output, "Generating");
    assert_contains(build(course, "b", NO_EDITS), "=1,2,3=");
}

TEST(test_nothing_stale_is_kept)
{
    g_autoptr(Course) course = cmake_course_new();
    assert_contains(build(course, NULL, EDITS({"src/helper.cl", "6"})), "=1,6,3=");
    assert_contains(build(course, NULL, EDITS({"src/helper.cl", "6"}, {"src/kernel_cl.h", "7"})),
                    "=1,6,3=");
    assert_contains(build(course, NULL, EDITS({"src/helper.cl", NULL})), "helper.cl: No such file");
    assert_contains(
        build(course, NULL, EDITS({"CMakeLists.txt", LISTS EMBED("") ONE OPTION("ON")})),
        "=1,2,8=");
    assert_lacks(build(course, NULL, EDITS({"CMakeLists.txt", LISTS EMBED("")})), "=1,2,3=");
    assert_contains(build(course, "c", EDITS({"src/helper.cl", "__INT_MAX__ % 2"})), "=1,1,3=");
    assert_contains(
        build(course, "c",
              EDITS({"src/helper.cl", "__INT_MAX__ % 2"},
                    {"CMakeLists.txt", LISTS EMBED("-D__INT_MAX__=4") ONE OPTION("OFF")})),
        "=1,0,3=");
}

TEST(test_an_option_that_the_command_gives_may_change_its_default)
{
    g_autoptr(Course) course =
        course_new(cmake_course, "cmake -S . -B build -DX=OFF",
                   "cmake --build build --target one && build/one", "build/one");
    const char *output =
        build(course, NULL, EDITS({"CMakeLists.txt", LISTS EMBED("") ONE OPTION("ON")}));
    assert_contains(output, "=1,2,3=");
    /* After a clean start, `prepare` would have done this. */
    assert_contains(output, "Configuring done");
}

TEST(test_a_submissions_programs_share_a_build)
{
    g_autoptr(Course) first = cmake_course_new();
    g_autoptr(Course) second = course_new(
        cmake_course, CONFIGURE, "cmake --build build --target two && build/two", "build/two");
    assert_contains(build(first, "d", EDITS({"src/helper.cl", "6"}, {"src/one.c", MAIN("5")})),
                    "=1,6,5=");
    const char *output =
        build(second, "d", EDITS({"src/helper.cl", "6"}, {"src/two.c", MAIN("7")}));
    assert_contains(output, "=1,6,7=");
    assert_lacks(output, "core.c");
    output = build(first, "d", EDITS({"src/helper.cl", "6"}));
    assert_contains(output, "=1,6,3=");
    assert_lacks(output, "core.c");
}

#define MAKEFILE(options)                                                                          \
    "one: one.o libs/library.o\n\tcc -o one one.o libs/library.o\n"                                \
    "one.o: one.c\n\tcc -c one.c\nlibs/library.o:\n\tcc -c -o $@ " options " libs/library.c\n"

TEST(test_make_with_a_starter_that_does_not_compile)
{
    g_autoptr(Course) course =
        course_new(EDITS({"Makefile", MAKEFILE("-DL=1")},
                         {"libs/library.c", "int library(void) { return L; }"}, {"size.h", "TODO"},
                         {"one.c", "#include \"size.h\"\n" MAIN("3")}),
                   "make", "make && ./one", "one");
    const char *output = build(course, "e", EDITS({"size.h", "int core(void) { return 2; }"}));
    assert_contains(output, "=1,2,3=");
    assert_lacks(output, "library.c");
    assert_contains(build(course, "e", EDITS({"size.h", "int core(void) { return 5; }"})),
                    "=1,5,3=");
    assert_contains(
        build(course, NULL,
              EDITS({"size.h", "int core(void) { return 2; }"}, {"Makefile", MAKEFILE("-DL=9")})),
        "=9,2,3=");
}

TEST(test_libraries_that_do_not_compile_are_not_the_students_fault)
{
    g_autoptr(Course) course = course_new(
        EDITS({"Makefile", MAKEFILE("")}, {"libs/library.c", "int n = L;"}, {"one.c", MAIN("3")}),
        "make", "make", "one");
    for (int i = 0; i < 2; i++)
        assert_contains(build(course, NULL, NO_EDITS), "do not compile here: libs/library.c:1:9");
}

TEST(test_a_large_build_is_kept_on_disk)
{
    g_autoptr(GPtrArray) snapshot = snapshot_new();
    const size_t size = 70 << 20;
    char *data = g_malloc0(size);
    data[size - 1] = 1;
    g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
    snapshot_add_source(snapshot, "libs/large.a", bytes, 1);
    snapshot_save(snapshot, (const char *[]){"large", NULL});
    g_autoptr(GPtrArray) loaded = snapshot_load("large");
    assert_true(g_bytes_equal(((SnapshotFile *)loaded->pdata[0])->bytes, bytes));

    g_autoptr(Course) course =
        course_new(EDITS({"libs/name", ""}, {"one.c", ""}), "truncate -s 70M libs/large.a",
                   "wc -c libs/large.a", "one");
    assert_contains(build(course, NULL, NO_EDITS), "73400320");
}

#define CPP_MAIN(top)                                                                              \
    top "#include <library.h>\nextern \"C\" int printf(const char *, ...);\n"                      \
        "int main() { printf(\"=%d=\", value); }\n"

TEST(test_precompiled_headers_change_nothing)
{
    g_autoptr(Course) course = course_new(
        EDITS({"libs/library.h", "#pragma once\n#ifndef V\n#define V 1\n#endif\nint value = V;\n"},
              {"options", ""}, {"one.cpp", CPP_MAIN("")}),
        "true", "c++ -H -I. -Ilibs $(cat opt*) -c one.cpp && cc one.o -o one && ./one", "one");
    course->setup.precompiled = precompiled_new();
    for (int i = 0; i < 4; i++)
        assert_lacks(build(course, NULL, NO_EDITS), ".gch");
    const char *output = build(course, NULL, EDITS({"one.cpp", CPP_MAIN("// Mine\n")}));
    assert_contains(output, ".gch");
    assert_contains(output, "=1=");
    assert_contains(build(course, NULL, EDITS({"one.cpp", CPP_MAIN("#define V 2\n")})), "=2=");
    assert_contains(build(course, NULL, EDITS({"options", "-DV=3"})), "=3=");
    assert_contains(build(course, NULL, EDITS({"library.h", "int value = 4;"})), "=4=");
}

TEST(test_a_toolchain_is_found_and_cannot_be_written)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "kit/include/kit.h", "int kit(void);\n");
    folder_put(folder, "kit/bin/cc", "#!/bin/sh\nexit 1\n");
    folder_put(folder, "kit/bin/tool", "#!/bin/sh\necho tool ran\n");
    g_autoptr(Run) made =
        run_shell(folder, "mkdir kit/lib; echo 'int kit(void) { return 7; }' | "
                          "cc -shared -xc - -o kit/lib/libkit.so; "
                          "cp kit/lib/libkit.so kit/lib/libOpenCL.so.1; chmod -R 777 .");
    g_autoptr(Course) course = course_new(
        EDITS({"one.c", "#include <kit.h>\nint main(void) { return kit(); }"}), "true",
        "tool; echo >$CMAKE_PREFIX_PATH/new; cc one.c -Wl,--no-as-needed -lkit -lOpenCL -o one; "
        "./one; echo status $?; LD_TRACE_LOADED_OBJECTS=1 ./one",
        "one");
    course->settings.toolchain =
        json_set(course->json, "toolchain", cJSON_CreateString(file_join(folder, "kit")));
    g_strfreev(course->setup.toolchain);
    course->setup.toolchain = toolchain_open(&course->task, NULL, NULL);
    const char *output = build(course, NULL, NO_EDITS);
    assert_contains(output, "tool ran");
    assert_contains(output, "Permission denied");
    assert_contains(output, "status 7");
    assert_contains(output, "kit/lib/libkit.so");
    assert_lacks(output, "kit/lib/libOpenCL");
}

TEST(test_unsafe_toolchains_are_refused)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) made = run_shell(folder, "mkdir -p kit/bin empty; ln -s / root");
    const char *const cases[][2] = {
        {"/", "system or home"},
        {g_get_home_dir(), "system or home"},
        {file_join(folder, "root"), "system or home"},
        {g_get_user_cache_dir(), "cache"},
        {"..", "holds the task"},
        {file_join(folder, "kit"), "holds the results"},
        {file_join(folder, "empty"), "has no bin"},
        {file_join(folder, "absent"), "is not a folder"},
    };
    g_autoptr(Course) course = course_new(NO_EDITS, NULL, "", "one");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        course->settings.toolchain =
            json_set(course->json, "toolchain", cJSON_CreateStringArray(&cases[i][0], 1));
        g_autoptr(GError) error = NULL;
        assert_null(toolchain_open(&course->task, file_join(folder, "kit/out"), &error));
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(test_pictures_that_do_not_fit_are_left_out)
{
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Run) made = run_shell(folder, "truncate -s 20M a.png b.PNG; truncate -s 3M c.c");
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    g_autoptr(GPtrArray) files = project_read(tree, NULL);
    assert_int_equal(files->len, 2);
    assert_string_equal(((SourceFile *)files->pdata[0])->path, "a.png");
    assert_string_equal(((SourceFile *)files->pdata[1])->path, "c.c");
}

int main(void)
{
    g_autofree char *cache = g_dir_make_tmp("clgrade-test-XXXXXX", NULL);
    g_setenv("XDG_CACHE_HOME", cache, true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_what_has_changed_is_built),
        cmocka_unit_test(test_nothing_stale_is_kept),
        cmocka_unit_test(test_an_option_that_the_command_gives_may_change_its_default),
        cmocka_unit_test(test_a_submissions_programs_share_a_build),
        cmocka_unit_test(test_make_with_a_starter_that_does_not_compile),
        cmocka_unit_test(test_libraries_that_do_not_compile_are_not_the_students_fault),
        cmocka_unit_test(test_a_large_build_is_kept_on_disk),
        cmocka_unit_test(test_precompiled_headers_change_nothing),
        cmocka_unit_test(test_a_toolchain_is_found_and_cannot_be_written),
        cmocka_unit_test(test_unsafe_toolchains_are_refused),
        cmocka_unit_test(test_pictures_that_do_not_fit_are_left_out),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    file_remove_tree(cache);
    return failures;
}
