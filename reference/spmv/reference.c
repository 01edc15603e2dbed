/* y = A x in floats or modulo 2^32, for a sparse matrix A in compressed rows (CSR). */
#include "clgrade_forms.h"

#define TYPE CLG_TYPE_OR(CLG_FLOAT)

enum {
    ROW_STARTS,
    COLUMNS,
    VALUES,
    X,
    Y
};

typedef enum {
    VARIED, /* Rows of any length up to twice the mean. */
    EVEN,   /* Rows of one length, with positive values. */
    SKEWED, /* A few rows hold most of the matrix. */
    GAPPED, /* Three rows in four are empty, and the values are of wide magnitudes. */
} Pattern;

/* An imitating variant holds the lengths of the shortest and the longest row above the patterns.
 * It has 53 bits, so that JSON keeps it. */
enum {
    SHORTEST_SHIFT = 2,
    LONGEST_SHIFT = 24,
    MAX_SHORTEST = (1 << 22) - 1,
    MAX_LONGEST = (1 << 29) - 1
};

static const clg_shape checked[] = {
    {{1, 1, 1}, 0},
    {{1, 700, 600}, EVEN},
    {{2, 9001, 17001}, EVEN},
    {{300, 1, 200}, 0},
    {{33, 65, 100}, GAPPED},
    {{256, 256, 8192}, EVEN},
    {{257, 5000, 9001}, SKEWED},
    {{1031, 259, 2003}, GAPPED},
    {{5003, 70001, 100003}, SKEWED},
    {{70001, 5003, 300007}, 0},
    {{0}, 0},
};
static const clg_shape simulated[] = {
    {{1, 1, 1}, 0}, {{67, 41, 701}, GAPPED}, {{259, 300, 1200}, 0}, {{0}, 0}};

static clg_shape benchmark(const clg_device *device, uint64_t requested)
{
    const uint64_t row_length = 32;
    const uint64_t rows = requested ? requested : clg_beyond_cache(device, 2) / row_length + 21;
    return (clg_shape){{rows, rows, rows * row_length}, 0};
}

static uint64_t length(const clg_shape *shape, int buffer)
{
    const uint64_t rows = shape->size[0], width = shape->size[1], nonzeros = shape->size[2];
    return buffer == ROW_STARTS ? rows + 1 : buffer == X ? width : buffer == Y ? rows : nonzeros;
}

static double row_weight(Pattern pattern, uint64_t seed, uint64_t row)
{
    const uint32_t bits = clg_random(seed, row);
    const double uniform = (bits + 1.0) * 0x1p-32;
    switch (pattern) {
    case EVEN:
        return 1;
    case SKEWED:
        return 1 / (uniform * uniform + 1e-5);
    case GAPPED:
        return bits % 4 ? 1e-12 : uniform;
    default:
        return uniform;
    }
}

/* Shares the nonzeros among the rows by weight. */
static void generate_rows(const clg_shape *shape, uint64_t seed, uint32_t *row_starts)
{
    const uint64_t rows = shape->size[0], nonzeros = shape->size[2];
    double total = 0, sum = 0;
    for (uint64_t row = 0; row < rows; row++)
        total += row_weight(shape->variant, seed, row);
    for (uint64_t row = 0; row < rows; row++) {
        row_starts[row] = (uint32_t)(sum / total * nonzeros + 0.5);
        sum += row_weight(shape->variant, seed, row);
    }
    row_starts[rows] = nonzeros;
}

static void imitate(clg_shape *shape, void *const *inputs)
{
    const uint32_t *row_starts = inputs[ROW_STARTS];
    uint64_t shortest = MAX_SHORTEST, longest = 1;
    for (uint64_t row = 0; row < shape->size[0]; row++) {
        const uint64_t count = row_starts[row + 1] - row_starts[row];
        shortest = count < shortest ? count : shortest;
        longest = count > longest ? count : longest;
    }
    longest = longest < MAX_LONGEST ? longest : MAX_LONGEST;
    shape->variant = longest << LONGEST_SHIFT | shortest << SHORTEST_SHIFT;
}

/* A length near the mean of what is left, such that the rows after it can hold the rest. */
static double next_length(clg_interval lengths, double rows, double left, uint32_t bits)
{
    const double mean = left / rows, reach = fmin(mean - lengths.low, lengths.high - mean);
    const double drawn =
        floor(mean + reach * ((bits >> 12) * 0x1p-19 - 1) + (bits & 0xFFF) * 0x1p-12);
    return fmin(fmax(drawn, fmax(lengths.low, left - (rows - 1) * lengths.high)),
                fmin(lengths.high, left - (rows - 1) * lengths.low));
}

/* The bounds give way only if the sizes are no longer those of the imitated matrix. */
static void imitate_rows(const clg_shape *shape, uint64_t seed, uint32_t *row_starts)
{
    const uint64_t rows = shape->size[0];
    double left = shape->size[2], open = rows;
    const clg_interval lengths = {
        fmin(shape->variant >> SHORTEST_SHIFT & MAX_SHORTEST, floor(left / open)),
        fmax(shape->variant >> LONGEST_SHIFT, ceil(left / open))};
    const double others = left - lengths.low - lengths.high;
    uint64_t shortest_row = rows, longest_row = rows;
    if (rows > 1 && others >= (open - 2) * lengths.low && others <= (open - 2) * lengths.high) {
        shortest_row = clg_random(~seed, 0) % rows;
        longest_row = (shortest_row + 1 + clg_random(~seed, 1) % (rows - 1)) % rows;
        left = others;
        open -= 2;
    }
    row_starts[0] = 0;
    for (uint64_t row = 0; row < rows; row++) {
        double count = row == shortest_row ? lengths.low : lengths.high;
        if (row != shortest_row && row != longest_row) {
            count = next_length(lengths, open--, left, clg_random(seed, row));
            left -= count;
        }
        row_starts[row + 1] = row_starts[row] + (uint32_t)count;
    }
}

/* Each entry has whole columns to itself, unless the row is longer than the width. */
static void imitate_matrix(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    uint32_t *row_starts = buffers[ROW_STARTS], *columns = buffers[COLUMNS];
    imitate_rows(shape, clg_stream(seed, ROW_STARTS), row_starts);
    clg_random_words(columns, shape->size[2], clg_stream(seed, COLUMNS), CLG_ANY_BITS);
    for (uint64_t row = 0; row < shape->size[0]; row++) {
        const uint64_t count = row_starts[row + 1] - row_starts[row];
        uint32_t *entries = columns + row_starts[row];
        for (int64_t i = 0, first = 0; i < (int64_t)count; i++) {
            const int64_t end = (int64_t)((i + 1) * shape->size[1] / count);
            entries[i] = clg_scale_word(entries[i], first, end - 1);
            first = end;
        }
    }
}

static void generate_matrix(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    uint32_t *row_starts = buffers[ROW_STARTS], *columns = buffers[COLUMNS];
    generate_rows(shape, clg_stream(seed, ROW_STARTS), row_starts);

    /* Each of a row's entries falls in its own share of the width, so columns never descend. */
    clg_random_words(columns, shape->size[2], clg_stream(seed, COLUMNS), CLG_ANY_BITS);
    for (uint64_t row = 0; row < shape->size[0]; row++) {
        const int count = (int)(row_starts[row + 1] - row_starts[row]);
        const double share = (double)shape->size[1] / (count ? count : 1);
        uint32_t *entries = columns + row_starts[row];
        for (int i = 0; i < count; i++)
            entries[i] = (int32_t)((i + (int32_t)(entries[i] >> 12) * 0x1p-20) * share);
    }
}

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
{
    if (shape->variant >> LONGEST_SHIFT)
        imitate_matrix(shape, seed, buffers);
    else
        generate_matrix(shape, seed, buffers);

    const clg_float_distribution distribution = shape->variant == EVEN     ? CLG_POSITIVE
                                                : shape->variant == GAPPED ? CLG_WIDE
                                                                           : CLG_UNIT;
    for (int buffer = VALUES; buffer <= X; buffer++)
        if (TYPE == CLG_FLOAT && !CLG_HAS_RANGE)
            clg_random_floats(buffers[buffer], length(shape, buffer), clg_stream(seed, buffer),
                              distribution);
        else
            clg_random_elements(buffers[buffer], length(shape, buffer), clg_stream(seed, buffer),
                                TYPE, CLG_ANY_BITS);
}

static void expect_integers(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (void)slack;
    const uint32_t *row_starts = buffers[ROW_STARTS], *columns = buffers[COLUMNS];
    const uint32_t *values = buffers[VALUES], *x = buffers[X];
    uint32_t *y = buffers[Y];
    for (uint64_t row = 0; row < shape->size[0]; row++) {
        uint32_t sum = 0;
        for (uint32_t i = row_starts[row]; i < row_starts[row + 1]; i++)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
}

static void expect_floats(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    const uint32_t *row_starts = buffers[ROW_STARTS], *columns = buffers[COLUMNS];
    const float *values = buffers[VALUES], *x = buffers[X];
    float *y = buffers[Y];
    for (uint64_t row = 0; row < shape->size[0]; row++) {
        double sum = 0, magnitude = 0;
        for (uint32_t i = row_starts[row]; i < row_starts[row + 1]; i++) {
            const double product = (double)values[i] * x[columns[i]];
            sum += product;
            magnitude += fabs(product);
        }
        y[row] = (float)sum;
        slack[Y][row] = clg_sum_slack(row_starts[row + 1] - row_starts[row], magnitude);
    }
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
{
    (TYPE == CLG_FLOAT ? expect_floats : expect_integers)(shape, buffers, slack);
}

static const char *input_fault(const clg_shape *shape, void *const *buffers, int buffer,
                               uint64_t index)
{
    const uint32_t *words = buffers[buffer];
    if (buffer == COLUMNS)
        return words[index] < shape->size[1] ? NULL : "a column is less than the length of x";
    if (buffer != ROW_STARTS)
        return TYPE == CLG_FLOAT ? clg_moderate_floats(shape, buffers, buffer, index) : NULL;
    if (index == 0)
        return words[0] == 0 ? NULL : "the first row starts at 0";
    if (words[index] < words[index - 1])
        return "no row starts before the one above it";
    return index < shape->size[0] || words[index] == shape->size[2]
               ? NULL
               : "the last of row_starts is the number of values";
}

static clg_work work(const clg_shape *shape)
{
    clg_work least = {0};
    for (int buffer = ROW_STARTS; buffer <= Y; buffer++)
        least.bytes += 4.0 * length(shape, buffer);
    return least;
}

static void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
{
    (void)device;
    if (TYPE != CLG_FLOAT)
        clg_option(plan, "-DCLG_ELEMENT=uint");
    const uint64_t rows = shape->size[0];
    clg_launch(plan, "spmv", CLG_RANGE(rows), CLG_RANGE(128), clg_buffer(plan, "row_starts"),
               clg_buffer(plan, "columns"), clg_buffer(plan, "values"), clg_buffer(plan, "x"),
               clg_buffer(plan, "y"), clg_integer("rows", rows));
}

const clg_task task = {
    .size_names = {"rows", "width", "nonzeros"},
    .buffers = {{"row_starts", CLG_UINT, CLG_INPUT},
                {"columns", CLG_UINT, CLG_INPUT},
                {"values", TYPE, CLG_INPUT},
                {"x", TYPE, CLG_INPUT},
                {"y", TYPE, CLG_OUTPUT}},
    .input_fault = input_fault,
    .imitate = imitate,
    .has_forms = true,
    CLG_SAME_NAMES,
};
