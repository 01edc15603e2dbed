#include "submission/fetch/github_transport.h"

#include <curl/curl.h>
#include <git2/sys/transport.h>
#include <string.h>

#include "submission/url.h"

enum {
    MAX_REDIRECTS = 5,
    POLL_MS = 1000,
};

#define LIST_REFS "/info/refs?service=git-upload-pack"
#define SEND_PACK "/git-upload-pack"

/* libgit2 has one request open at a time, so the transport is also its only stream. */
typedef struct {
    git_smart_subtransport base;
    git_smart_subtransport_stream stream;
    GitHubSession *session;
    CURLM *multi;
    CURL *curl;
    struct curl_slist *headers;
    char *repository; /* Its URL, after any redirects. */
    int redirects;
    long token_refusal; /* The status that made us go on without the token, or zero. */
    bool lists_refs, is_sent, is_answered;
    GByteArray *request, *answer;
    size_t delivered; /* Of the answer. */
} Transport;

static long status_of(const Transport *transport)
{
    long status = 0;
    curl_easy_getinfo(transport->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_data(char *data, size_t one G_GNUC_UNUSED, size_t size, void *context)
{
    Transport *transport = context;
    if (status_of(transport) == 200)
        g_byte_array_append(transport->answer, (guint8 *)data, size);
    return size;
}

static void send_request(Transport *transport)
{
    CURL *curl = transport->curl;
    g_autofree char *url = g_build_path("/", transport->repository,
                                        transport->lists_refs ? LIST_REFS : SEND_PACK, NULL);
    curl_multi_remove_handle(transport->multi, curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)transport->request->len);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transport->request->data);
    curl_easy_setopt(curl, CURLOPT_POST, (long)!transport->lists_refs);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transport->lists_refs ? NULL : transport->headers);
    curl_multi_add_handle(transport->multi, curl);
    transport->is_sent = true;
}

/* That is how a renamed repository is found. */
static bool follow_redirect(Transport *transport, const char *target)
{
    if (!url_is_on_github(target) || !transport->lists_refs ||
        !g_str_has_suffix(target, LIST_REFS) || ++transport->redirects > MAX_REDIRECTS) {
        transport->session->fault = g_strdup_printf("a redirect to %s is not followed", target);
        return false;
    }
    g_free(transport->repository);
    transport->repository = g_strndup(target, strlen(target) - strlen(LIST_REFS));
    send_request(transport);
    return true;
}

/* GitHub refuses an expired token even for a public repository. */
static bool go_on_without_token(Transport *transport)
{
    transport->token_refusal = status_of(transport);
    curl_easy_setopt(transport->curl, CURLOPT_USERNAME, NULL);
    curl_easy_setopt(transport->curl, CURLOPT_PASSWORD, NULL);
    send_request(transport);
    return true;
}

static bool end_request(Transport *transport, CURLcode code)
{
    GitHubSession *session = transport->session;
    const char *target = NULL;
    curl_easy_getinfo(transport->curl, CURLINFO_REDIRECT_URL, &target);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        session->distrust = curl_easy_strerror(code);
    else if (code != CURLE_OK)
        session->fault = g_strdup(curl_easy_strerror(code));
    else if (target)
        return follow_redirect(transport, target);
    else if ((status_of(transport) == 401 || status_of(transport) == 403) &&
             transport->lists_refs && !transport->token_refusal)
        return go_on_without_token(transport);
    else if (status_of(transport) != 200)
        session->refusal = transport->token_refusal ?: status_of(transport);
    else
        transport->is_answered = true;
    return transport->is_answered;
}

/* The caller's alarm ends a wait for a silent server. */
static bool receive_more(Transport *transport)
{
    int count = 0;
    const CURLMcode code = curl_multi_perform(transport->multi, &count);
    if (code != CURLM_OK) {
        transport->session->fault = g_strdup(curl_multi_strerror(code));
        return false;
    }
    const CURLMsg *ended = curl_multi_info_read(transport->multi, &count);
    if (ended)
        return end_request(transport, ended->data.result);
    if (!transport->answer->len)
        curl_multi_poll(transport->multi, NULL, 0, POLL_MS, NULL);
    return true;
}

static int read_answer(git_smart_subtransport_stream *stream, char *buffer, size_t room,
                       size_t *got)
{
    Transport *transport = (Transport *)stream->subtransport;
    GByteArray *answer = transport->answer;
    if (!transport->is_sent)
        send_request(transport);
    if (transport->delivered == answer->len)
        transport->delivered = g_byte_array_set_size(answer, 0)->len;
    while (!answer->len && !transport->is_answered)
        if (!receive_more(transport))
            return GIT_ERROR;
    *got = MIN(room, answer->len - transport->delivered);
    if (*got)
        memcpy(buffer, answer->data + transport->delivered, *got);
    transport->delivered += *got;
    return 0;
}

static int write_request(git_smart_subtransport_stream *stream, const char *data, size_t size)
{
    g_byte_array_append(((Transport *)stream->subtransport)->request, (const guint8 *)data, size);
    return 0;
}

static void forget_request(git_smart_subtransport_stream *stream)
{
    Transport *transport = (Transport *)stream->subtransport;
    curl_multi_remove_handle(transport->multi, transport->curl);
    g_byte_array_set_size(transport->request, 0);
    g_byte_array_set_size(transport->answer, 0);
    transport->delivered = 0;
    transport->is_sent = transport->is_answered = false;
}

static int begin_request(git_smart_subtransport_stream **out, git_smart_subtransport *base,
                         const char *url, git_smart_service_t service)
{
    Transport *transport = (Transport *)base;
    transport->repository = transport->repository ?: g_strdup(url);
    transport->lists_refs = service == GIT_SERVICE_UPLOADPACK_LS;
    *out = &transport->stream;
    return 0;
}

static int stay_open(git_smart_subtransport *base G_GNUC_UNUSED)
{
    return 0;
}

static void transport_free(git_smart_subtransport *base)
{
    Transport *transport = (Transport *)base;
    curl_easy_cleanup(transport->curl);
    curl_multi_cleanup(transport->multi);
    curl_slist_free_all(transport->headers);
    g_byte_array_unref(transport->request);
    g_byte_array_unref(transport->answer);
    g_free(transport->repository);
    g_free(transport);
}

static int transport_new(git_smart_subtransport **out, git_transport *owner G_GNUC_UNUSED,
                         void *session)
{
    Transport *transport = g_new(Transport, 1);
    *transport = (Transport){
        .base = {begin_request, stay_open, transport_free},
        .stream = {&transport->base, read_answer, write_request, forget_request},
        .session = session,
        .multi = curl_multi_init(),
        .curl = curl_easy_init(),
        .request = g_byte_array_new(),
        .answer = g_byte_array_new(),
    };
    static const char *const headers[] = {"Content-Type: application/x-git-upload-pack-request",
                                          "Accept: application/x-git-upload-pack-result",
                                          "Expect:"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        transport->headers = curl_slist_append(transport->headers, headers[i]);
    CURL *curl = transport->curl;
    /* Servers look for "git/". */
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "git/2.0 (clgrade)");
    /* The token goes unasked, since GitHub throttles anonymous reads without asking for one. */
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BASIC);
    curl_easy_setopt(curl, CURLOPT_USERNAME, "x-access-token");
    curl_easy_setopt(curl, CURLOPT_PASSWORD, transport->session->token);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transport);
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    *out = &transport->base;
    return 0;
}

int github_transport_new(git_transport **out, git_remote *owner, void *session)
{
    git_smart_subtransport_definition definition = {transport_new, .rpc = true, .param = session};
    return git_transport_smart(out, owner, &definition);
}
