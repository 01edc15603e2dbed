/* y = A x in single precision, for a sparse matrix A in compressed rows (CSR). */
#include "clgrade_inputs.h"
#include "clgrade_plan.h"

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

static void generate(const clg_shape *shape, uint64_t seed, void *const *buffers)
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

    const clg_float_distribution distribution = shape->variant == EVEN     ? CLG_POSITIVE
                                                : shape->variant == GAPPED ? CLG_WIDE
                                                                           : CLG_UNIT;
    for (int buffer = VALUES; buffer <= X; buffer++)
        clg_random_floats(buffers[buffer], length(shape, buffer), clg_stream(seed, buffer),
                          distribution);
}

static void expect(const clg_shape *shape, void *const *buffers, float *const *slack)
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

static const char *input_fault(const clg_shape *shape, void *const *buffers, int buffer,
                               uint64_t index)
{
    const uint32_t *words = buffers[buffer];
    if (buffer == COLUMNS)
        return words[index] < shape->size[1] ? NULL : "a column is less than the length of x";
    if (buffer != ROW_STARTS)
        return clg_moderate_floats(shape, buffers, buffer, index);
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
    const uint64_t rows = shape->size[0];
    clg_launch(plan, "spmv", CLG_RANGE(rows), CLG_RANGE(128), clg_buffer(plan, "row_starts"),
               clg_buffer(plan, "columns"), clg_buffer(plan, "values"), clg_buffer(plan, "x"),
               clg_buffer(plan, "y"), clg_integer("rows", rows));
}

const clg_task task = {
    .size_names = {"rows", "width", "nonzeros"},
    .buffers = {{"row_starts", CLG_UINT, CLG_INPUT},
                {"columns", CLG_UINT, CLG_INPUT},
                {"values", CLG_FLOAT, CLG_INPUT},
                {"x", CLG_FLOAT, CLG_INPUT},
                {"y", CLG_FLOAT, CLG_OUTPUT}},
    .input_fault = input_fault,
    CLG_SAME_NAMES,
};
