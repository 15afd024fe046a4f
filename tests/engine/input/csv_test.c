#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <trainstop/dataset.h>

#include "base/checked.h"
#include "base/file.h"
#include "support/test.h"

static const char *const towns[] = {"Köln", "St. \"Ives\", UK", "Two\nlines"};

static tstop_status open_table(const char *path, const tstop_format_options *options,
                               const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    const tstop_input_feature features[] = {
        {"x", .columns = TSTOP_STRINGS("area", "price"), .as = {TSTOP_F64, .defaults = TSTOP_NUMBERS(-1)}},
        {"town",
         .as = {TSTOP_I64, .vocabulary = {towns, TSTOP_COUNT(towns)}, .unknown = TSTOP_UNKNOWN_IS_IGNORED}},
    };
    tstop_data data = {
        .files = TSTOP_STRINGS(path), .features = features, .feature_count = 2, .options = *options};
    return tstop_dataset_open(&data, batching, out, err);
}

/* Each row as "area price town|", or else the error. The result lasts until the next call. */
static const char *read_file(const char *path, const tstop_format_options *options) {
    static tstop_error result;
    tstop_dataset *dataset;
    tstop_batch batch = {0};
    if (open_table(path, options, &(tstop_batching){.batch_size = 100}, &dataset, &result) == TSTOP_OK &&
        tstop_dataset_next(dataset, &batch, &result) == TSTOP_OK)
        result.message[0] = '\0';
    for (size_t row = 0; row < batch.rows; row++) {
        const double *x = batch.tensors[0].data;
        const int64_t *town = batch.tensors[1].data;
        tstop_error_append(&result, "%.10g %.10g %" PRId64 "|", x[2 * row], x[2 * row + 1], town[row]);
    }
    tstop_dataset_free(dataset);
    return result.message;
}

#define read_with(text, ...) \
    read_file(test_write("table.csv", (text)), &(tstop_format_options){.csv = {__VA_ARGS__}})
#define read_text(text) read_with((text), .header_line = 0)

static const char *const clean = "1.5 1200 0|2 3.25 0|";

static void however_a_table_was_saved_it_gives_the_same_rows(void **state) {
    (void)state;
    static const char *const files[] = {
        "area,price,town\n1.5,1200,Köln\n2,3.25,Köln\n",
        "\uFEFFarea,price,town\r\n1.5,1200,Köln\r\n2,3.25,Köln",
        "area,price,town\r1.5,1200,Köln\r2,3.25,Köln\r\x1A",
        "area;price;town\n1,5;1.200;Köln\n2;3,25;Köln\n",
        "area\tprice\ttown\n1.5\t1,200\tKöln\n2\t3.25\tKöln\n",
        "sep=:\narea:price:town\n1.5:1200:Köln\n2:3.25:Köln\n",
        "area,price,town\n\"1,5\",\"1.200,00 €\",Köln\n2,\"3,25 €\",Köln\n",
        "area,price,town\n1.5,1200,K\xF6ln\n2,3.25,K\xF6ln\n",
        "\"area\", \"price\", \"town\"\n\"1.5\", \"$1,200\" , \" Köln\u00A0\"\n2, $3.25, köln\n",
        " Town ,notes,PRICE,Area\nKöln,5\" pipe,1200,1.5\nKöln,\"a,\nb\",3.25,2\n",
        "\n,,\narea,price,town,,\n1.5,1200,Köln,,\n,,,,\n \n2,3.25,Köln\n,,,,\n\n",
        "Sales, by town\nExported:,2024-01-31,\n\nSize,,Place\narea,price,town\n1.5,1200,Köln\n2,3.25,Köln\n",
        "# Source: a, b, c, d\narea,price,town\n1.5,1200,Köln\n2,3.25,Köln\n",
        ",area,price,town\n0,1.5,1200,Köln\n1,2,3.25,Köln\n",
        "#,area,price,town\n1,1.5,1200,Köln\n2,2,3.25,Köln\n",
        "area,price,town,2023,2024\n1.5,1200,Köln,1,1\n2,3.25,Köln,1,1\n",
        "area,price,town,2024\n1.5,1200,Köln,1\n2,3.25,Köln,1\n",
        "area,price,town\nm²,EUR,\n1.5,1200,Köln\n2,3.25,Köln\n",
        "town,area,price\nKöln,1.5,1200\nKöln,2,3.25\nTotal,3.5,1203.25\n,,\n",
    };
    for (size_t i = 0; i < TSTOP_COUNT(files); i++) {
        const char *rows = read_text(files[i]);
        test_require(strcmp(rows, clean) == 0, "%s\ngave %s", files[i], rows);
    }
}

static const char *write_utf16(const char *latin1, bool is_big_endian) {
    tstop_text wide = {0};
    tstop_text_append(&wide, is_big_endian ? "\xFE\xFF" : "\xFF\xFE");
    for (const char *at = latin1; *at; at++)
        tstop_text_append_bytes(&wide, (const char[]){'\0', *at, '\0'} + !is_big_endian, 2);
    tstop_error err;
    assert_ok(tstop_file_replace(test_path("wide.txt"), wide.bytes, wide.length, 0600, &err));
    tstop_text_release(&wide);
    return test_path("wide.txt");
}

static void utf16_is_read_in_either_byte_order(void **state) {
    (void)state;
    const char *text = "area\tprice\ttown\r\n1.5\t1200\t\"K\xF6ln\"\r\n2\t3.25\tK\xF6ln\r\n";
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++)
        assert_string_equal(read_file(write_utf16(text, is_big_endian), &(tstop_format_options){0}), clean);
}

static void quotes_hold_delimiters_quotes_and_line_breaks(void **state) {
    (void)state;
    assert_string_equal(
        read_text("area,price,town\r\n1,2,\"St. \"\"Ives\"\", UK\"\r\n3,4,\"Two\r\nlines\"\r\n"),
        "1 2 1|3 4 2|");
    assert_contains(read_text("area,price,town\n1,2,\"Two\nlines\"\n\n3,x,Köln\n"), "line 5");
}

static void absent_cells_take_the_default(void **state) {
    (void)state;
    assert_string_equal(read_text("area,price,town\n,n/a,Köln\n#DIV/0!,NaN,\n1,2,Köln\n"),
                        "-1 -1 0|-1 -1 -1|1 2 0|");
    assert_string_equal(
        read_with("area,price,town\n1,TBD,Köln\n999,2,Köln\n", .missing = TSTOP_STRINGS("tbd", "999")),
        "1 -1 0|-1 2 0|");
}

static void rows_are_left_out_only_for_a_column_that_is_read(void **state) {
    (void)state;
    const char *text = "area,price,town,sold\n1,,Köln,\n2,3,Köln,\n";
    assert_string_equal(read_with(text, .skip_rows_without = TSTOP_STRINGS("price")), "2 3 0|");
    assert_string_equal(read_with(text, .skip_rows_without = TSTOP_STRINGS("sold")), "1 -1 0|2 3 0|");
}

static void a_row_that_is_left_out_keeps_its_number(void **state) {
    (void)state;
    tstop_error err;
    tstop_dataset *dataset;
    tstop_batch batch;
    const char *path = test_write("gaps.csv", "area,price,town\n1,,Köln\n2,3,Köln\n");
    tstop_format_options options = {.csv.skip_rows_without = TSTOP_STRINGS("price")};
    assert_ok(open_table(path, &options, &(tstop_batching){0}, &dataset, &err));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_int_equal(batch.rows, 1);
    assert_int_equal(batch.origins[0].number, 1);
    tstop_dataset_free(dataset);
}

static void a_number_with_two_meanings_is_refused_until_something_settles_it(void **state) {
    (void)state;
    const char *text = "area;price;town\n1;1.250;Köln\n";
    assert_contains(read_text(text),
                    "\"1.250\", which is 1.25 if \"decimal_mark\" is \".\" and 1250 if it is \",\"");
    assert_string_equal(read_with(text, .decimal_mark = ','), "1 1250 0|");
    assert_string_equal(read_text("area;price;town\n1,5;1.250;Köln\n"), "1.5 1250 0|");
    assert_string_equal(read_text("area,price,town\n1,1.250,Köln\n"), "1 1.25 0|");
    assert_contains(read_text("area,price,town\n1,\"1,250\",Köln\n"), "decimal_mark");
    assert_string_equal(read_with("area;price;town\n1;1.250;Köln\n2;0.5;Köln\n", .decimal_mark = ','),
                        "1 1.25 0|2 0.5 0|");
}

static void a_date_with_two_meanings_is_refused_until_something_settles_it(void **state) {
    (void)state;
    const char *text = "area,price,town\n01/02/2024,1,Köln\n";
    assert_contains(read_text(text), "may start with the day or the month");
    assert_string_equal(read_with(text, .dates = "mdy"), "45293 1 0|");
    assert_string_equal(read_text("area,price,town\n01/02/2024,1,Köln\n13/02/2024,1,Köln\n"),
                        "45323 1 0|45335 1 0|");
}

static void options_say_what_the_file_does_not_show(void **state) {
    (void)state;
    assert_string_equal(
        read_with("1.5,1200,Köln\n2,3.25,Köln\n", .column_names = TSTOP_STRINGS("area", "price", "town")),
        clean);
    assert_string_equal(read_with("a,b,c\narea,price,town\n1.5,1200,Köln\n2,3.25,Köln\n", .header_line = 2),
                        clean);
    assert_string_equal(read_with("area price town\n1.5 1200 K\x9Aln\n2 3.25 K\x9Aln\n", .delimiter = ' ',
                                  .encoding = "macintosh"),
                        clean);
    assert_contains(read_with("area,price,town\n", .encoding = "latin-99"), "no encoding \"latin-99\"");
    assert_contains(read_with("area,price,town\n", .header_line = 3), "no row starts on that line");
}

static void damage_is_named_with_its_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"1,2,St. Ives, UK\n", "has 4 cells, but the table has 3"},
        {"1,2\n", "has 2 of the table's 3 cells"},
        {"1%,about 2,Köln\n", "column \"price\" has \"about 2\", which is not a number"},
        {"1,2,\"Köln\n3,4,Köln\n", "never closed"},
        {"1,2,\"Köln\n3,4,\"Köln\"\n", "not closed where a cell ends"},
        {"1%,€2,Köln\n", "\"€2\" among values in $"},
        {"0.5,$2,Köln\n", "\"0.5\" among values in %"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        char text[128];
        (void)snprintf(text, sizeof text, "area,price,town\n1%%,$2,Köln\n1%%,$2,Köln\n%s", cases[i][0]);
        const char *message = read_text(text);
        assert_contains(message, "table.csv: record 2 at line 4");
        assert_contains(message, cases[i][1]);
    }
    assert_contains(read_text("area,price,price,town\n1,2,3,Köln\n"), "several columns are named \"price\"");
    assert_contains(read_text("area,prise,town\n1,2,Köln\n"), "Did you mean \"prise\"?");
    assert_contains(read_text(",,\n"), "empty");
    assert_contains(read_file(test_write("book.xlsx", "PK\3\4\1\2\3"), &(tstop_format_options){0}),
                    "save it as CSV");
}

static void a_streamed_table_goes_on_from_a_cursor_with_the_right_lines(void **state) {
    (void)state;
    tstop_text text = {0};
    tstop_text_append(&text, "Title\r\narea;price;town\r\n");
    for (int row = 0; row < 2000; row++)
        tstop_text_format(&text, "%d;%s;\"Two\r\nlines\"\r\n;;\r\n", row, row % 4 ? "0,5" : "");
    const char *path = write_utf16(text.bytes, false);
    tstop_text_release(&text);

    tstop_error err;
    tstop_cursor cursor = {0};
    int64_t rows = 0, sum = 0;
    for (tstop_batch batch = {.rows = 1}; batch.rows > 0;) {
        tstop_dataset *dataset;
        tstop_batching batching = {.batch_size = 300, .shuffle = true, .window_bytes = 8192};
        tstop_format_options options = {.csv.skip_rows_without = TSTOP_STRINGS("price")};
        assert_ok(open_table(path, &options, &batching, &dataset, &err));
        assert_ok(tstop_dataset_seek(dataset, &cursor, &err));
        assert_ok(tstop_dataset_next(dataset, &batch, &err));
        for (size_t i = 0; i < batch.rows; i++, rows++) {
            int64_t row = (int64_t)((const double *)batch.tensors[0].data)[2 * i];
            assert_int_equal(batch.origins[i].line, 3 + 3 * row);
            sum += row;
        }
        cursor = tstop_dataset_cursor(dataset);
        tstop_dataset_free(dataset);
    }
    assert_int_equal(rows, 1500);
    assert_int_equal(sum, 1500 * 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(however_a_table_was_saved_it_gives_the_same_rows),
        cmocka_unit_test(utf16_is_read_in_either_byte_order),
        cmocka_unit_test(quotes_hold_delimiters_quotes_and_line_breaks),
        cmocka_unit_test(absent_cells_take_the_default),
        cmocka_unit_test(rows_are_left_out_only_for_a_column_that_is_read),
        cmocka_unit_test(a_row_that_is_left_out_keeps_its_number),
        cmocka_unit_test(a_number_with_two_meanings_is_refused_until_something_settles_it),
        cmocka_unit_test(a_date_with_two_meanings_is_refused_until_something_settles_it),
        cmocka_unit_test(options_say_what_the_file_does_not_show),
        cmocka_unit_test(damage_is_named_with_its_line),
        cmocka_unit_test(a_streamed_table_goes_on_from_a_cursor_with_the_right_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
