/* The parts of a multipart body lie one after another in a single spool. */
#include "http/body.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { PARTS_MAX = 100000, PART_HEADERS_SIZE = 32 << 10 };

struct part {
    const char *field, *file_name, *charset;
    size_t start, size;
};

static const char *charset_of(struct arena *arena, const char *content_type)
{
    const char *found = content_type ? strcasestr(content_type, "charset=") : NULL;
    if (!found)
        return NULL;
    found += strlen("charset=");
    found += *found == '"';
    return arena_slice(arena, found, strcspn(found, "\"; \t"));
}

static const char *mended(struct arena *arena, const char *text)
{
    char *copy = arena_text(arena, text);
    if (copy)
        text_mend(copy);
    return copy;
}

static enum MHD_Result take_piece(void *context, enum MHD_ValueKind kind, const char *field, const char *file_name,
                                  const char *content_type, const char *encoding, const char *bytes, uint64_t offset,
                                  size_t size)
{
    (void)kind;
    (void)encoding;
    struct body *body = context;
    struct arena *arena = &body->request->arena;
    struct part *last = body->part_count ? &body->parts[body->part_count - 1] : NULL;
    /* The library may announce a part with no bytes, and then give its first bytes at offset 0 again. */
    bool announced =
        last && last->size == 0 && text_equal(last->field, field) && text_equal(last->file_name, file_name);
    if (!last || (offset == 0 && !announced)) {
        if (body->part_count == PARTS_MAX)
            return error_set(body->err, ERR_TOO_LARGE, NULL, "a body may have %d parts at most", PARTS_MAX);
        body->parts = arena_grow(arena, body->parts, body->part_count, sizeof *body->parts);
        last = &body->parts[body->part_count++];
        *last = (struct part){arena_text(arena, field), arena_text(arena, file_name), charset_of(arena, content_type),
                              body->spool.size, 0};
    }
    last->size += size;
    return spool_add(&body->spool, bytes, size, body->err);
}

static bool refuse_multipart(struct body *body)
{
    return body->err->code == ERR_NONE &&
           error_set(body->err, ERR_UNREADABLE, NULL,
                     "the multipart body is malformed or cut short; send files as `curl -F file=@NAME` does, and let "
                     "it set Content-Type");
}

bool body_begin(struct body *body, struct MHD_Connection *connection, struct request *request, const char *spool_dir,
                struct error *err)
{
    *body = (struct body){.request = request, .err = err, .spool.folder = spool_dir};
    const char *type = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_TYPE);
    const char *coding = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (coding && strcasecmp(coding, "identity") != 0)
        return error_set(err, ERR_UNREADABLE, NULL, "Content-Encoding is not supported; send the body uncompressed");
    if (!type || strncasecmp(type, "multipart/", strlen("multipart/")) != 0) {
        body->charset = charset_of(&request->arena, type);
        return true;
    }
    body->multipart = MHD_create_post_processor(connection, PART_HEADERS_SIZE, take_piece, body);
    return body->multipart || refuse_multipart(body);
}

bool body_add(struct body *body, const char *bytes, size_t size)
{
    if (!body->multipart)
        return spool_add(&body->spool, bytes, size, body->err);
    return MHD_post_process(body->multipart, bytes, size) == MHD_YES || refuse_multipart(body);
}

/* One short line without a file's name, and not JSON. */
static bool is_plain_field(const struct part *part, const char *bytes)
{
    return part->field && !part->file_name && part->size <= RUN_TEXT_MAX && !memchr(bytes, '\n', part->size) &&
           text_valid_length(bytes, part->size) == part->size && (part->size == 0 || !strchr("{[", *bytes));
}

static void add_file(struct body *body, const struct part *part, const char *bytes)
{
    struct request *request = body->request;
    request->files = arena_grow(&request->arena, request->files, request->file_count, sizeof *request->files);
    request->files[request->file_count++] =
        (struct input){mended(&request->arena, part->file_name), part->charset, bytes, part->size, body->spool.on_disk};
}

bool body_end(struct body *body)
{
    struct MHD_PostProcessor *multipart = body->multipart;
    body->multipart = NULL;
    if (multipart && MHD_destroy_post_processor(multipart) != MHD_YES)
        return refuse_multipart(body);
    const char *bytes = spool_contents(&body->spool, body->err);
    if (!bytes)
        return false;
    if (!multipart && body->spool.size)
        add_file(body, &(struct part){.charset = body->charset, .size = body->spool.size}, bytes);
    struct arena *arena = &body->request->arena;
    for (size_t i = 0; i < body->part_count; i++) {
        const struct part *part = &body->parts[i];
        if (is_plain_field(part, bytes + part->start))
            texts_add(arena, &body->request->query, mended(arena, part->field),
                      arena_slice(arena, bytes + part->start, part->size));
        else
            add_file(body, part, bytes + part->start);
    }
    return true;
}

void body_free(struct body *body)
{
    if (body->multipart)
        MHD_destroy_post_processor(body->multipart);
    body->multipart = NULL;
    spool_free(&body->spool);
}
