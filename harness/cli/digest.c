#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/cli.h"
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

static bool print_digest(const Digest *digest, GError **error)
{
    if (cli_json) {
        g_autoptr(cJSON) json = digest_view_json(digest);
        return cli_print_json(json, error);
    }
    g_autofree char *text = digest_view_text(digest);
    return cli_printf(error, "%s", text);
}

bool command_digest(Invocation *call, GError **error)
{
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &cli_json, "Print every diagnostic as JSON", NULL},
        {"lang", 0, 0, G_OPTION_ARG_STRING, &cli_language, "The language of the summary", "en|ru"},
        G_OPTION_ENTRY_NULL,
    };
    if (!cli_parse(call, error, "LOG", entries, NULL))
        return false;
    if (call->argc != 2)
        return error_set(error, ERROR_USAGE, "digest takes one log file, or - for standard input");
    g_autoptr(Digest) digest = read_log(call->argv[1], error);
    return digest && print_digest(digest, error);
}
