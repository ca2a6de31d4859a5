/* Finds the cells in a pasted row of MuMMI's training page. The page gives the frequency, the ranks and the threads
 * twice: the copies among the numbers at the row's end locate those among its words. */
#include "formats/sheet/training_page.h"

#include <string.h>

#include "base/number.h"

enum { APPLICATION, SYSTEM, PROCESSORS, RANKS, THREADS, INPUT, FREQUENCY, EXECUTABLE, SCENARIO, NUMBERS };
enum { RANKS_FROM_END = 3, THREADS_FROM_END = 2 };

static size_t check_boxes(const struct rows *header)
{
    return header->count && cell_is(&header->cells[0], "Train");
}

bool training_page_has_header(const struct rows *header)
{
    static const char *const first[] = {"application_name", "system_name", "processors", "num_mpi",
                                        "num_omppn",        "input",       "frequency",  "executable_name",
                                        "scenario",         "frequency"};
    size_t skip = check_boxes(header);
    if (header->count < skip + COUNT_OF(first) + RANKS_FROM_END)
        return false;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (!cell_is(&header->cells[skip + i], first[i]))
            return false;
    const struct cell *end = header->cells + header->count;
    return cell_is(end - RANKS_FROM_END, "num_mpi") && cell_is(end - THREADS_FROM_END, "num_omppn");
}

static bool is_number(const struct cell *cell)
{
    double value;
    return number_parse(cell->text, cell->length, &value);
}

/* The words from `first` up to `end`, with the spaces between them. */
static struct cell join(const struct cell *first, const struct cell *end)
{
    if (first == end)
        return (struct cell){"", 0, false};
    return (struct cell){first->text, (size_t)(end[-1].text + end[-1].length - first->text), false};
}

static bool refuse(const char *reason, struct error *err)
{
    return error_set(err, ERR_INVALID, NULL,
                     "the row's cells cannot be told apart for certain, since %s; paste the page with its tabs, or "
                     "save it as CSV",
                     reason);
}

/* Some browsers copy a check box as a sign of its own. */
static void drop_check_box(struct rows *rows)
{
    static const char *const signs[] = {"\u2610", "\u2611", "\u2612", "\u2713", "\u2714", "[x]", "[]", "[", "]"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (rows->count > 1 && cell_is(&rows->cells[0], signs[i]))
            rows_drop_first(rows);
}

static bool regroup_words(size_t number_count, struct rows *rows, struct error *err)
{
    drop_check_box(rows);
    /* Only the input may be empty. */
    if (rows->count < NUMBERS - 1 + number_count)
        return refuse("some are empty and have vanished", err);
    struct cell *words = rows->cells, *end = words + rows->count, *numbers = end - number_count;
    struct cell *frequency = numbers - (NUMBERS - FREQUENCY), *processors = NULL;
    if (!cell_equal(frequency, numbers) || is_number(numbers - 1))
        return refuse("one is empty, or the executable or the scenario holds a space", err);
    for (struct cell *word = words + PROCESSORS; word + 3 <= frequency; word++) {
        if (!is_number(word) || !cell_equal(word + 1, end - RANKS_FROM_END) ||
            !cell_equal(word + 2, end - THREADS_FROM_END))
            continue;
        if (processors)
            return refuse(
                "the system's name or the input holds numbers like those of processors, num_mpi and num_omppn", err);
        processors = word;
    }
    if (!processors)
        return refuse("num_mpi and num_omppn do not stand twice with the same values", err);

    struct cell head[FREQUENCY] = {words[APPLICATION], join(words + SYSTEM, processors), processors[0], processors[1],
                                   processors[2],      join(processors + 3, frequency)};
    size_t start = (size_t)(frequency - words), rest = rows->count - start;
    if (start < FREQUENCY)
        rows_insert(rows, start++);
    memmove(rows->cells + FREQUENCY, rows->cells + start, rest * sizeof *rows->cells);
    memcpy(rows->cells, head, sizeof head);
    rows->count = FREQUENCY + rest;
    return true;
}

bool training_page_align(const struct rows *header, struct rows *rows, struct error *err)
{
    size_t skip = check_boxes(header);
    /* A program that separates cells by spaces quotes those that hold one. */
    bool quoted = false;
    for (size_t i = 0; i < rows->count; i++)
        quoted |= rows->cells[i].quoted;
    if (rows->separator == ' ' && !quoted && !regroup_words(header->count - skip - NUMBERS, rows, err))
        return false;
    if (skip && rows->count + 1 == header->count)
        rows_insert(rows, 0);
    return true;
}
