#include "files/csv_notes.h"

static size_t count_padding(const struct csv_table *table, struct text record)
{
    size_t count = 0;
    while (count < record.size && record.data[record.size - count - 1] == table->syntax.separator)
        count++;
    return count;
}

bool csv_notes_has_shape(const struct csv_table *table, struct text record)
{
    size_t padding = count_padding(table, record);
    if (!padding || padding + 1 != table->column_count)
        return false;
    struct text first_cell = text_trim((struct text){record.data, record.size - padding});
    return memchr(first_cell.data, ' ', first_cell.size) != NULL;
}

bool csv_notes_take_row(struct csv_notes *notes, const struct csv_table *table, struct text record,
                        int64_t first_line, int64_t last_line)
{
    if (count_padding(table, record) == record.size) {
        notes->is_double_spaced = first_line == notes->gap_line + 2;
        notes->gap_line = last_line;
        return false;
    }
    bool is_note = first_line == notes->gap_line + 1 && !notes->is_double_spaced &&
                   csv_notes_has_shape(table, record);
    if (is_note)
        notes->gap_line = last_line;
    return is_note;
}
