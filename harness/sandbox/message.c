#include "sandbox/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    guint32 magic, json_bytes, blob_bytes;
} Header;

enum {
    MAGIC = 0x0167636c,
};

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * MESSAGE_MAX_DESCRIPTORS)];
} Control;

Message *message_new(const char *operation)
{
    Message *message = g_new0(Message, 1);
    message->json = cJSON_CreateObject();
    if (operation)
        json_set_string(message->json, "operation", operation);
    return message;
}

void message_free(Message *message)
{
    cJSON_Delete(message->json);
    g_bytes_unref(message->blob);
    g_free(message);
}

GBytes *message_encode(const Message *message)
{
    g_autofree char *json = json_print(message->json, false);
    const Header header = {MAGIC, strlen(json),
                           message->blob ? g_bytes_get_size(message->blob) : 0};
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)&header, sizeof header);
    g_byte_array_append(bytes, (const guint8 *)json, header.json_bytes);
    if (header.blob_bytes)
        g_byte_array_append(bytes, g_bytes_get_data(message->blob, NULL), header.blob_bytes);
    return g_byte_array_free_to_bytes(bytes);
}

static Header header_so_far(const GByteArray *received)
{
    Header header = {.magic = MAGIC};
    if (received->len)
        memcpy(&header, received->data, MIN(received->len, sizeof header));
    return header;
}

bool message_is_too_large(const GByteArray *received)
{
    const Header header = header_so_far(received);
    return header.magic == MAGIC && header.blob_bytes > MESSAGE_MAX_BLOB_BYTES;
}

Message *message_decode(GByteArray *received, bool *garbled)
{
    const Header header = header_so_far(received);
    *garbled = header.magic != MAGIC || header.json_bytes > MESSAGE_MAX_JSON_BYTES ||
               header.blob_bytes > MESSAGE_MAX_BLOB_BYTES;
    const size_t total = sizeof header + header.json_bytes + header.blob_bytes;
    if (*garbled || received->len < total)
        return NULL;

    const char *body = (const char *)received->data + sizeof header;
    g_autoptr(cJSON) json = json_parse(body, header.json_bytes, NULL);
    *garbled = !cJSON_IsObject(json);
    if (*garbled)
        return NULL;
    Message *message = g_new0(Message, 1);
    message->json = g_steal_pointer(&json);
    message->blob = g_bytes_new(body + header.json_bytes, header.blob_bytes);
    g_byte_array_remove_range(received, 0, total);
    return message;
}

ssize_t message_send_part(int socket, const Message *message, GBytes *encoded, size_t offset)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(encoded, &size);
    struct iovec part = {(char *)data + offset, size - offset};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    Control control = {0};
    if (offset == 0 && message->descriptor_count) {
        const size_t bytes = sizeof(int) * message->descriptor_count;
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), message->descriptors, bytes);
        envelope.msg_control = &control;
        envelope.msg_controllen = CMSG_SPACE(bytes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL));
}

bool message_send(int socket, const Message *message)
{
    g_autoptr(GBytes) encoded = message_encode(message);
    for (size_t offset = 0; offset < g_bytes_get_size(encoded);) {
        const ssize_t sent = message_send_part(socket, message, encoded, offset);
        if (sent < 0)
            return false;
        offset += sent;
    }
    return true;
}

/* clgrade waits for each reply, so nothing here belongs to a later request. */
Message *message_receive(int socket)
{
    g_autoptr(GByteArray) received = g_byte_array_new();
    Control first = {0};
    Message *message = NULL;
    for (bool garbled = false; !message && !garbled;) {
        guint8 block[65536];
        struct iovec part = {block, sizeof block};
        struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
        if (received->len == 0) {
            envelope.msg_control = &first;
            envelope.msg_controllen = sizeof first;
        }
        const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC));
        if (got <= 0)
            return NULL;
        message = message_decode(g_byte_array_append(received, block, got), &garbled);
    }
    if (message && first.header.cmsg_len) {
        const size_t bytes = first.header.cmsg_len - CMSG_LEN(0);
        memcpy(message->descriptors, CMSG_DATA(&first.header), bytes);
        message->descriptor_count = bytes / sizeof(int);
    }
    return message;
}
