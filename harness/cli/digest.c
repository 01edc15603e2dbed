#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"
#include "cli/commands.h"
#include "report/digest_view.h"

static Digest *read_log(const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return digest_from_descriptor(STDIN_FILENO, "standard input", error);
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    Digest *digest = fd >= 0 ? digest_from_descriptor(fd, path, error) : NULL;
    if (fd < 0)
        error_from_errno(error, "cannot open %s", path);
    if (!digest)
        (*error)->code = ERROR_USAGE;
    return digest;
}

static bool print_digest(const Digest *digest, bool as_json, GError **error)
{
    if (as_json) {
        g_autoptr(cJSON) json = digest_view_json(digest);
        return cli_print_json(json, error);
    }
    g_autofree char *text = digest_view_text(digest);
    g_autofree char *safe = text_for_terminal(text);
    return cli_print(safe, error);
}

ExitStatus command_digest(int argc, char **argv)
{
    gboolean as_json = false;
    g_autofree char *language = NULL;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every diagnostic as JSON", NULL},
        {"lang", 0, 0, G_OPTION_ARG_STRING, &language, "The language of the summary", "en|ru"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, "LOG", (const GOptionEntry *[]){entries, NULL}, &error) ||
        (language && !language_select(language, &error)))
        return cli_fail(error);
    if (argc != 2) {
        error_set(&error, ERROR_USAGE, "digest takes one log file, or - for standard input");
        return cli_fail(error);
    }
    g_autoptr(Digest) digest = read_log(argv[1], &error);
    return digest && print_digest(digest, as_json, &error) ? STATUS_OK : cli_fail(error);
}
