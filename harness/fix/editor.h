/* editor.h: makes edited copies of one file. Bytes that no change touches stay as they are, and new
 * lines get the file's own indentation and line ends. */
#pragma once

#include "base/list.h"
#include "fix/statements.h"
#include "submission/unit.h"
#include "task/rule.h"

/* A file as it would be after an edit that may cure a fault. */
typedef struct {
    Rule rule;
    const char *path; /* Interned. */
    GBytes *bytes;
} Proposal;

typedef LIST(Proposal) Proposals;

typedef struct {
    const char *from, *to, *text;
} Splice;

typedef struct {
    const Syntax *code; /* Without directives. */
    const SourceFile *file;
    bool is_cuda;
    Rule rule;
    /* The rest is the editor's own. */
    const char *start, *end, *newline;
    Proposals *proposals;
    LIST(Splice) changes;
    GArray *tokens;
    GStringChunk *strings;
    Syntax syntax;
    long steps_left;
} Editor;

/* NULL when the file is too long to search. */
Editor *editor_new(const SourceFile *file, bool is_cuda, Rule rule, Proposals *proposals);

/* Adds the file with the changes so far to the proposals, if there are any, and starts afresh. */
void editor_propose(Editor *editor);

/* These strings last as long as the editor. */
const char *editor_printf(Editor *editor, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *editor_text(Editor *editor, Span span);
const char *editor_word(Editor *editor, int at);

/* The blanks that start a token's line, and those that the file adds for one more level. */
const char *editor_indent(Editor *editor, int at);
const char *editor_indent_step(Editor *editor, int at);

bool editor_starts_line(const Editor *editor, int at);

/* The changes. One that names a token which does not exist does nothing. */
void editor_change_bytes(Editor *editor, const char *from, const char *to, const char *text);
void editor_replace(Editor *editor, Span span, const char *text);
void editor_replace_word(Editor *editor, int at, const char *text);
void editor_put_before(Editor *editor, int at, const char *text);
void editor_put_after(Editor *editor, int at, const char *text);

/* Adds one to an array's size. */
void editor_lengthen(Editor *editor, Span size);

/* Takes the tokens' lines away too, if nothing else is on them. */
void editor_delete(Editor *editor, Span span);
void editor_delete_tokens(Editor *editor, const Token *first, const Token *last);

/* Puts a statement after a token: on a new line with that indentation if the token ends its own. */
void editor_add_statement(Editor *editor, int after, const char *indent, const char *text);

/* Puts one before or after the nest's statement at that level, adding braces where needed. */
void editor_add_beside(Editor *editor, const Nest *nest, int level, bool after, const char *text);

void editor_free(Editor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Editor, editor_free)

void proposals_clear(Proposals *proposals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proposals, proposals_clear)
