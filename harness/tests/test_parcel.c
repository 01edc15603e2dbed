#include "tests/support/support.h"

#include <string.h>

#include "cluster/parcel.h"
#include "submission/project.h"

static Task task = {.name = "aplusb"};
static CourseTask course_task = {.task = &task};

static Intake *empty_intake(void)
{
    Intake *intake = intake_new(NULL);
    g_ptr_array_add(intake->tasks, &course_task);
    return intake;
}

static Intake *sample_intake(void)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "cl/k.cl", "#include \"../\xe0%41.h\"\r\n#include \"absent.h\"\nkernel");
    folder_put(folder, "\xe0%41.h", "// \xff\n");
    folder_put(folder, "cl/launch.c", "#include \"k.cl\"\n");
    folder_put(folder, "main.c", "");
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    Intake *intake = empty_intake();
    for (int i = 0; i < 3; i++) {
        const char *paths[] = {i < 2 ? "cl/k.cl" : "missing.cl", NULL};
        Handin *handin = intake_add(intake, &course_task, submission_from_tree("id", tree, paths));
        json_set_number(handin->facts, "pull_request", i);
        handin->submission->launch_is_inferred = i == 0;
        if (i == 1)
            submission_add_project(handin->submission, tree);
    }
    return intake;
}

static void assert_same_files(const GPtrArray *left, const GPtrArray *right)
{
    assert_int_equal(left ? (int)left->len : -1, right ? (int)right->len : -1);
    for (guint i = 0; left && right && i < left->len; i++) {
        const SourceFile *a = left->pdata[i], *b = right->pdata[i];
        assert_string_equal(a->path, b->path);
        assert_true(g_bytes_equal(a->bytes, b->bytes));
    }
}

TEST(submissions_come_back_as_they_were)
{
    g_autoptr(Intake) before = sample_intake();
    g_autoptr(Folder) store = folder_new();
    size_t size = 0;
    g_autoptr(cJSON) packed = parcel_pack(before->handins, store, &size, NULL);
    assert_int_equal(cJSON_GetArraySize(json_get(packed, "contents")), 4);
    g_autofree char *text = json_print(packed, false);
    g_autoptr(cJSON) parcel = json_parse(text, strlen(text), NULL);
    g_autoptr(Intake) after = empty_intake();
    assert_true(parcel_unpack(parcel, store, after, NULL));
    assert_int_equal(after->handins->len, 3);

    for (guint i = 0; i < 3; i++) {
        const Handin *sent = before->handins->pdata[i], *received = after->handins->pdata[i];
        const Submission *a = sent->submission, *b = received->submission;
        assert_true(cJSON_Compare(sent->facts, received->facts, true));
        assert_int_equal(b->state, i < 2 ? SUBMISSION_READY : SUBMISSION_MISSING);
        assert_int_equal(g_strcmp0(a->problem, b->problem), 0);
        assert_int_equal(g_strcmp0(a->sha256, b->sha256), 0);
        assert_int_equal(b->project != NULL, i == 1);
        assert_int_equal(b->launch_is_inferred, i == 0);
        assert_same_files(a->files, b->files);
        assert_same_files(a->project, b->project);
        assert_int_equal(b->units->len, i < 2);
        if (i == 2)
            continue;
        assert_string_equal(((Unit *)a->units->pdata[0])->text->str,
                            ((Unit *)b->units->pdata[0])->text->str);
        assert_string_equal(a->launch->text->str, b->launch->text->str);
    }
}

TEST(a_damaged_parcel_is_refused)
{
    static const char *const damage[][2] = {
        {"\"content\":1", "\"content\":9"}, {"\"content\":1", "\"content\":-1"},
        {"\"units\":[0]", "\"units\":[7]"}, {"\"launch\":2", "\"launch\":\"x\""},
        {"\"aplusb\"", "\"sum\""},          {"%E0", "%ZZ"},
    };
    g_autoptr(Intake) before = sample_intake();
    g_autoptr(Folder) store = folder_new();
    size_t size = 0;
    g_autoptr(cJSON) packed = parcel_pack(before->handins, store, &size, NULL);
    g_autofree char *whole = json_print(packed, false);
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        g_autoptr(GString) text = g_string_new(whole);
        assert_int_equal(g_string_replace(text, damage[i][0], damage[i][1], 1), 1);
        g_autoptr(cJSON) parcel = json_parse(text->str, text->len, NULL);
        g_autoptr(Intake) after = empty_intake();
        assert_false(parcel_unpack(parcel, store, after, NULL));
    }
    folder_put(store, json_first(json_get(packed, "contents"))->valuestring, "cut sh");
    g_autoptr(Intake) after = empty_intake();
    assert_false(parcel_unpack(packed, store, after, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(submissions_come_back_as_they_were),
        cmocka_unit_test(a_damaged_parcel_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
