#include "base/language.h"
#include "tests/support/support.h"

TEST(test_russian_needs_no_locale_and_english_ignores_one)
{
    static const char *const environments[] = {"", "LANG=C", "LC_ALL=C", "LANG=C.UTF-8",
                                               "LANG=ru_RU.KOI8-R LANGUAGE=de:ru"};
    for (size_t i = 0; i < G_N_ELEMENTS(environments); i++) {
        g_autoptr(Run) run = run_shell(NULL,
                                       "env -i %s $CLGRADE digest /dev/null --lang ru;"
                                       "env -i %s $CLGRADE digest /dev/null",
                                       environments[i], environments[i]);
        assert_contains(run->out, "Строк: 0");
        assert_contains(run->out, "Lines: 0");
    }
}

TEST(test_language_changes_both_ways)
{
    const char *message = "No compiler error was found. The log ends:";
    assert_true(language_select("ru", NULL));
    assert_contains(_(message), "Конец лога");
    assert_false(language_select("fr", NULL));
    assert_string_equal(language_current(), "ru");
    assert_true(language_select("en", NULL));
    assert_string_equal(_(message), message);
}

TEST(test_every_message_is_translated)
{
    g_autoptr(Run) run =
        run_shell(NULL, "for catalogue in harness/po/*.po; do msgcmp $catalogue "
                        "\"$(dirname \"$CLGRADE\")/generated/clgrade.pot\" || exit; done");
    if (run->status != 0)
        fail_msg("Run make update-po and fill in the empty translations:\n%s", run->err);
}

/* A statement may give the English term once, in brackets. */
TEST(test_russian_keeps_to_its_glossary)
{
    g_autoptr(Run) run = run_shell(
        NULL, "(msgexec -i harness/po/ru.po 0 | tr '\\0' '\\n';"
              " cat tasks/*/statement.ru.md harness/authoring/template/statement.ru.md) |"
              " grep -P '(?<!\\()work-item|Gi?B/s|[KM]iB|GFlops|идеокарт|анк-конфл|томик|ядр[оа]'");
    assert_string_equal(run->out, "");
    assert_string_equal(run->err, "");
}

TEST(test_full_marks_in_russian)
{
    g_autoptr(Run) run = run_shell(
        NULL, "LANG=C $CLGRADE check reference/aplusb/plain.cl --task aplusb --lang ru --json");
    assert_string_equal(json_string(run->json, "summary", ""),
                        "Всё хорошо, задача зачтена, 5/5 баллов");
    assert_contains(json_string(run->json, "review", ""), "Верный результат");
    assert_contains(json_string(run->json, "review", ""), "ГиБ/с");
    assert_lacks(json_string(run->json, "review", ""), "B/s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_russian_needs_no_locale_and_english_ignores_one),
        cmocka_unit_test(test_language_changes_both_ways),
        cmocka_unit_test(test_every_message_is_translated),
        cmocka_unit_test(test_russian_keeps_to_its_glossary),
        cmocka_unit_test(test_full_marks_in_russian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
