#include "github/client.h"

#include <curl/curl.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "github/pace.h"

enum {
    MAX_RESPONSE_BYTES = 64 << 20,
    MAX_PAGES = 1000,
    MAX_REDIRECTS = 5,
    MAX_FAULT_RETRIES = 3,
    MAX_LIMIT_RETRIES = 5,
    MAX_WAIT_SECONDS = 3700,
    MAX_MESSAGE_BYTES = 400,
    MAX_LOGIN_BYTES = 200,
    TIMEOUT_SECONDS = 60,
    READS_PER_SECOND = 8, /* With the burst and a write a second: 880 of 900 points a minute. */
    READ_BURST = 100,
};

typedef struct {
    int limits, faults;
} Setbacks;

struct GitHub {
    char *api_url; /* Without a final slash. */
    char *token;
    GUri *api;
    CURL *curl;
    struct curl_slist *headers;
    GString *response;
    long status;
    bool should_look_again;
    Setbacks write_setbacks; /* Since the last write that ended for good. */
    gint64 reads_paid_until; /* Monotonic. */
    gint64 quota_returns;    /* Monotonic; in the past while requests remain. */
};

const char *github_token(void)
{
    const char *token = g_getenv("GITHUB_TOKEN");
    return token && *token ? token : NULL;
}

bool github_is_repository(const char *text)
{
    return text && text_has_match(text, "\\A[A-Za-z0-9_-]+/(?!\\.\\.?\\z)[A-Za-z0-9._-]+\\z");
}

bool github_check_repository(const char *option, const char *text, GError **error)
{
    /* The text is not repeated: it may be a URL with a token in it. */
    return github_is_repository(text) ||
           error_set(error, ERROR_USAGE, "%s takes a repository as OWNER/NAME", option);
}

bool github_is_commit(const char *text)
{
    return text && text_has_match(text, "\\A([0-9a-f]{40}|[0-9a-f]{64})\\z");
}

static size_t collect(char *data, size_t size, size_t count, void *response)
{
    if (((GString *)response)->len + size * count > MAX_RESPONSE_BYTES)
        return 0;
    g_string_append_len(response, data, size * count);
    return size * count;
}

static bool is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

static bool read_environment(GitHub *github, GError **error)
{
    const char *url = g_getenv("GITHUB_API_URL");
    github->api_url = g_strstrip(g_strdup(url && *url ? url : "https://api.github.com"));
    while (g_str_has_suffix(github->api_url, "/"))
        *strrchr(github->api_url, '/') = '\0';
    GUri *api = github->api = g_uri_parse(github->api_url, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (!api || !g_uri_get_host(api) || g_uri_get_userinfo(api) ||
        !(g_str_equal(g_uri_get_scheme(api), "https") ||
          (g_str_equal(g_uri_get_scheme(api), "http") && is_loopback(g_uri_get_host(api)))))
        return error_set(error, ERROR_USAGE,
                         "GITHUB_API_URL must be an https URL without a user name, such as "
                         "https://HOST/api/v3 for Enterprise Server.");

    github->token = github_token() ? g_strstrip(g_strdup(github_token())) : NULL;
    if (github->token && !text_has_match(github->token, "\\A[!-~]+\\z"))
        return error_set(error, ERROR_USAGE, "GITHUB_TOKEN has characters that no token has.");
    return true;
}

GitHub *github_new(GError **error)
{
    g_autoptr(GitHub) github = g_new0(GitHub, 1);
    github->response = g_string_new(NULL);
    if (!read_environment(github, error))
        return NULL;
    CURL *curl = github->curl = curl_easy_init();
    if (!curl)
        return error_set_null(error, ERROR_MACHINE, "libcurl cannot start.");
    g_autofree char *agent = g_strconcat("User-Agent: clgrade/", install_version(), NULL);
    g_autofree char *authorization =
        github->token ? g_strconcat("Authorization: Bearer ", github->token, NULL) : NULL;
    const char *const headers[] = {"Accept: application/vnd.github+json",
                                   "Content-Type: application/json",
                                   "X-GitHub-Api-Version: 2022-11-28",
                                   "Expect:",
                                   agent,
                                   authorization,
                                   NULL};
    for (const char *const *header = headers; *header; header++)
        github->headers = curl_slist_append(github->headers, *header);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, github->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, github->response);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    /* A proxy could read the token in a plain HTTP request. */
    if (is_loopback(g_uri_get_host(github->api)))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    return g_steal_pointer(&github);
}

void github_free(GitHub *github)
{
    curl_easy_cleanup(github->curl);
    curl_slist_free_all(github->headers);
    g_string_free(github->response, true);
    g_clear_pointer(&github->api, g_uri_unref);
    g_free(github->api_url);
    g_free(github->token);
    g_free(github);
}

int github_status(const GitHub *github)
{
    return github->status;
}

bool github_should_look_again(const GitHub *github)
{
    return github->should_look_again;
}

static const char *response_header(GitHub *github, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(github->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

/* Returns the URL rebuilt from its parts, so that libcurl cannot see another host in it. */
static char *url_on_api_host(const GitHub *github, const char *url, GError **error)
{
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    GUri *api = github->api;
    if (!uri || !g_uri_get_host(uri) ||
        !g_str_equal(g_uri_get_scheme(uri), g_uri_get_scheme(api)) ||
        g_ascii_strcasecmp(g_uri_get_host(uri), g_uri_get_host(api)) != 0 ||
        g_uri_get_port(uri) != g_uri_get_port(api))
        return error_set_null(error, ERROR_MACHINE,
                              "%s pointed to another host, where clgrade will not send the token.",
                              github->api_url);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(api), NULL, g_uri_get_host(api),
                      g_uri_get_port(api), g_uri_get_path(uri), g_uri_get_query(uri), NULL);
}

/* Seconds until the hourly quota returns by the server's own clock, or zero while some is left. */
static double seconds_without_quota(GitHub *github)
{
    if (g_strcmp0(response_header(github, "x-ratelimit-remaining"), "0") != 0)
        return 0;
    const char *text = response_header(github, "x-ratelimit-reset");
    const double reset = text ? g_ascii_strtod(text, NULL) : 0;
    const char *date = response_header(github, "date");
    const time_t now = date ? curl_getdate(date, NULL) : -1;
    return MAX(reset - (now > 0 ? now : time(NULL)), 0) + 1;
}

/* How long a rate limit asks us to wait, or zero when the answer is not about one. */
static double seconds_limited(GitHub *github, int retries)
{
    if (github->status != 403 && github->status != 429)
        return 0;
    const char *retry_after = response_header(github, "retry-after");
    const double asked = retry_after ? g_ascii_strtod(retry_after, NULL) : 0;
    if (asked > 0)
        return asked;
    if (strstr(github->response->str, "Resource not accessible"))
        return 0;
    const double quota = seconds_without_quota(github);
    if (quota > 0)
        return quota;
    return github->status == 429 || strstr(github->response->str, "rate limit") ? 60 << retries : 0;
}

static bool wait_for_quota(const GitHub *github)
{
    return pace_wait((double)(github->quota_returns - g_get_monotonic_time()) / G_USEC_PER_SEC,
                     "the token's hourly quota of requests is used up");
}

static void take_turn_to_read(GitHub *github)
{
    wait_for_quota(github);
    const gint64 now = g_get_monotonic_time();
    github->reads_paid_until =
        MAX(github->reads_paid_until, now) + G_USEC_PER_SEC / READS_PER_SECOND;
    pace_wait((double)(github->reads_paid_until - now) / G_USEC_PER_SEC -
                  (double)READ_BURST / READS_PER_SECOND,
              "GitHub limits requests a minute");
}

static CURLcode send_once(GitHub *github, const char *method, const char *url, const char *body)
{
    CURL *curl = github->curl;
    g_string_truncate(github->response, 0);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    /* libcurl silently sends a request again when a reused connection drops. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)!g_str_equal(method, "GET"));

    const CURLcode code = curl_easy_perform(curl);
    github->status = 0;
    if (code != CURLE_OK)
        return code;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &github->status);
    const double pause = seconds_without_quota(github);
    if (pause <= MAX_WAIT_SECONDS)
        github->quota_returns = g_get_monotonic_time() + pause * G_USEC_PER_SEC;
    return code;
}

static char *server_message(const GitHub *github)
{
    g_autoptr(cJSON) json = json_parse(github->response->str, github->response->len, NULL);
    g_autoptr(GString) text = g_string_new(json_string(json, "message", "no explanation"));
    JSON_FOREACH (item, json_get(json, "errors"))
        g_string_append_printf(text, "; %s",
                               cJSON_IsString(item) ? item->valuestring
                                                    : json_string(item, "message", "invalid"));
    if (github->token)
        g_string_replace(text, github->token, "***", 0);
    g_autofree char *shortened = text_shorten(text->str, MAX_MESSAGE_BYTES);
    return text_for_terminal(shortened);
}

static bool fail_request(GitHub *github, const char *method, const char *path, CURLcode code,
                         GError **error)
{
    const long status = github->status;
    if (code != CURLE_OK)
        return error_set(error, ERROR_MACHINE, "%s %s%s: %s", method, github->api_url, path,
                         code == CURLE_WRITE_ERROR ? "the answer is larger than 64 MiB"
                                                   : curl_easy_strerror(code));
    const ErrorCode kind = seconds_limited(github, 0) > 0   ? ERROR_LIMIT
                           : status == 404 || status == 410 ? ERROR_MISSING
                           : status == 401 || status == 403 ? ERROR_USAGE
                                                            : ERROR_MACHINE;
    g_autofree char *message = server_message(github);
    return error_set(error, kind, "GitHub answered %ld to %s %s: %s", status, method, path,
                     message);
}

/* Waits out a rate limit or a passing fault. False when another try would not help. */
static bool wait_out_setback(GitHub *github, CURLcode code, Setbacks *so_far)
{
    const double limited = seconds_limited(github, so_far->limits);
    const bool faulted = github->status >= 500 || (code && code != CURLE_WRITE_ERROR);
    if (limited > 0 && limited <= MAX_WAIT_SECONDS && so_far->limits++ < MAX_LIMIT_RETRIES)
        pace_wait(limited, "GitHub reports a rate limit");
    else if (faulted && so_far->faults < MAX_FAULT_RETRIES)
        pace_wait(1 << so_far->faults++, "GitHub did not answer");
    else
        return false;
    return true;
}

/* On success the answer is in github->response. path is for messages. */
static bool request(GitHub *github, const char *method, const char *first_url, const char *path,
                    const char *body, GError **error)
{
    const bool is_read = g_str_equal(method, "GET");
    Setbacks read_setbacks = {0}, *setbacks = is_read ? &read_setbacks : &github->write_setbacks;
    g_autofree char *url = g_strdup(first_url);
    for (int redirects = 0;;) {
        if (is_read)
            take_turn_to_read(github);
        /* A long wait makes whatever a write was based on stale. */
        github->should_look_again =
            !is_read && (wait_for_quota(github) || !pace_write(github->api_url));
        if (github->should_look_again)
            return error_set(error, ERROR_LIMIT, "GitHub's rate limits held up %s %s.", method,
                             path);

        const CURLcode code = send_once(github, method, url, body);
        const char *target = NULL;
        curl_easy_getinfo(github->curl, CURLINFO_REDIRECT_URL, &target);
        if (target && github->status / 100 == 3 && redirects++ < MAX_REDIRECTS) {
            g_free(url);
            url = url_on_api_host(github, target, error);
            if (!url)
                return false;
        } else if (!wait_out_setback(github, code, setbacks)) {
            *setbacks = (Setbacks){0};
            return github->status / 100 == 2 || fail_request(github, method, path, code, error);
        } else if (!is_read) {
            github->should_look_again = true;
            return fail_request(github, method, path, code, error);
        }
    }
}

static cJSON *get_json(GitHub *github, const char *url, const char *path, GError **error)
{
    if (!request(github, "GET", url, path, NULL, error))
        return NULL;
    return json_parse(github->response->str, github->response->len, NULL)
               ?: error_set_null(error, ERROR_MACHINE,
                                 "%s%s did not answer in JSON. Is GITHUB_API_URL right?",
                                 github->api_url, path);
}

cJSON *github_get(GitHub *github, GError **error, const char *path_format, ...)
{
    g_autofree char *path = TEXT_FROM_ARGUMENTS(path_format);
    g_autofree char *url = g_strconcat(github->api_url, path, NULL);
    return get_json(github, url, path, error);
}

static bool list_pages(GitHub *github, const char *key, const char *path, cJSON *all,
                       GError **error)
{
    g_autofree char *url =
        g_strconcat(github->api_url, path, strchr(path, '?') ? "&" : "?", "per_page=100", NULL);
    for (int pages = 0; pages < MAX_PAGES; pages++) {
        g_autoptr(cJSON) page = get_json(github, url, path, error);
        if (!page)
            return false;
        cJSON *items = key ? json_get(page, key) : page;
        if (!cJSON_IsArray(items))
            return error_set(error, ERROR_MACHINE, "GitHub's answer to %s is not a list.", path);
        while (items->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(items, items->child));

        g_auto(GStrv) next =
            text_match(response_header(github, "link") ?: "", "<([^<>]*)>\\s*;\\s*rel=\"next\"");
        if (!next)
            return true;
        g_free(url);
        url = url_on_api_host(github, next[1], error);
        if (!url)
            return false;
    }
    return error_set(error, ERROR_LIMIT, "%s has more than %d pages.", path, MAX_PAGES);
}

cJSON *github_list(GitHub *github, const char *key, GError **error, const char *path_format, ...)
{
    g_autofree char *path = TEXT_FROM_ARGUMENTS(path_format);
    g_autoptr(cJSON) all = cJSON_CreateArray();
    return list_pages(github, key, path, all, error) ? g_steal_pointer(&all) : NULL;
}

static const char *login_path(const GitHub *github)
{
    g_autofree char *key = g_strconcat(github->api_url, " ", github->token, NULL);
    return file_join(install_cache_path("github-logins"), text_hash(key));
}

const char *github_remembered_login(const GitHub *github)
{
    g_autoptr(GBytes) login = file_read(login_path(github), MAX_LOGIN_BYTES, NULL);
    return login ? text_intern(g_bytes_get_data(login, NULL)) : NULL;
}

static void remember_login(const GitHub *github)
{
    g_autoptr(cJSON) created = json_parse(github->response->str, github->response->len, NULL);
    const char *login = json_string(json_get(created, "user"), "login", NULL);
    if (login)
        file_update(login_path(github), login, strlen(login), NULL);
}

bool github_write(GitHub *github, const char *method, const char *path, const cJSON *body,
                  GError **error)
{
    g_autofree char *url = g_strconcat(github->api_url, path, NULL);
    g_autofree char *text = body ? json_print(body, false) : NULL;
    if (!request(github, method, url, path, text, error))
        return false;
    /* What is edited may be another's. */
    if (g_str_equal(method, "POST"))
        remember_login(github);
    return true;
}
