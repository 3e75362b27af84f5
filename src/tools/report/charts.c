#include "tools/report/charts.h"

#include <inttypes.h>
#include <math.h>

/* The plotting area of a picture. The margins around it hold the axes. */
typedef struct frame {
    FILE *out;
    double left, top, width, height;
} frame;

typedef struct range_text {
    char text[96];
} range_text;

enum { WIDEST_RATIO = 10000 };
enum { PICTURE_WIDTH = 900, MOST_LABELS = 16, LEGEND_STEPS = 64 };
enum { MAP_SIDE = 640, SMALL_MAP_SIDE = 256, SMALL_PICTURE_WIDTH = 440 };
enum { RANK_LABEL_WIDTH = 32, CELL_LABEL_WIDTH = 64 }; /* the room that they need */

px_short_text px_format_count(uint64_t count)
{
    px_short_text digits;
    px_short_text result = {""};
    int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    for (int i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits.text[i];
    }
    return result;
}

/* As "rank 3" or "ranks 8 to 15", for a group that ends at last at the latest. */
static range_text format_range(const char *noun, size_t first, size_t group, size_t last)
{
    range_text result;
    if (first + group - 1 < last)
        last = first + group - 1;
    if (first == last)
        snprintf(result.text, sizeof result.text, "%s %zu", noun, first);
    else
        snprintf(result.text, sizeof result.text, "%ss %zu to %zu", noun, first, last);
    return result;
}

static frame begin_picture(FILE *out, const char *description, int picture_width, double width,
                           double height)
{
    fprintf(out, "<svg viewBox='0 0 %d %.0f' role='img' aria-label='%s'>\n", picture_width,
            height + 72, description);
    return (frame){out, 76, 24, width, height};
}

static void label(const frame *area, const char *style, double x, double y, const char *text)
{
    fprintf(area->out, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", style, area->left + x,
            area->top + y, text);
}

/* Leaves the tag open. */
static void begin_box(const frame *area, double x, double y, double width, double height)
{
    fprintf(area->out, "<rect x='%.2f' y='%.2f' width='%.2f' height='%.2f' ", area->left + x,
            area->top + y, width, height);
}

static void plain_box(const frame *area, const char *style, double x, double y, double width,
                      double height)
{
    begin_box(area, x, y, width, height);
    fprintf(area->out, "class='%s'/>\n", style);
}

static void end_box_with_tip(const frame *area, const char *subject, px_traffic traffic)
{
    fprintf(area->out, "><title>%s: %s in %s message%s</title></rect>\n", subject,
            px_format_bytes(traffic.bytes).text, px_format_count(traffic.messages).text,
            traffic.messages == 1 ? "" : "s");
}

/* From yellow at 0 to dark violet at 1, with lightness falling all the way. */
static void print_fill(FILE *out, double heat)
{
    static const double stops[][3] = {
        {250, 204, 80}, {243, 134, 50}, {204, 62, 78}, {122, 29, 109}, {35, 12, 74}};
    int low = heat < 1 ? (int)(heat * 4) : 3;
    double mix = heat * 4 - low;
    fputs("fill='#", out);
    for (int k = 0; k < 3; k++)
        fprintf(out, "%02x", (unsigned)(stops[low][k] + mix * (stops[low + 1][k] - stops[low][k])));
    fputc('\'', out);
}

typedef struct scale {
    double least, most;
    bool is_cut; /* some cells lie below it */
} scale;

static scale find_scale(const px_map *map)
{
    scale range = {INFINITY, 0, false};
    for (int i = 0; i < map->side * map->side; i++) {
        double bytes = (double)map->cells[i].bytes;
        if (bytes > 0)
            range = (scale){fmin(range.least, bytes), fmax(range.most, bytes), false};
    }
    /* Cells that are nearly equal should look so, and a stray byte should not make all look so. */
    range.least = fmin(range.least, fmax(range.most / 4, 0.5));
    range.is_cut = range.least < range.most / WIDEST_RATIO;
    if (range.is_cut)
        range.least = range.most / WIDEST_RATIO;
    return range;
}

static void draw_legend(const frame *area, scale range)
{
    double x = area->width + fmin(36, area->width / 16);
    double height = fmin(280, area->height - 78);
    label(area, "start strong", x, 8, "bytes in all");
    for (int i = 0; i < LEGEND_STEPS; i++) {
        begin_box(area, x, 28 + height * i / LEGEND_STEPS, 18, height / LEGEND_STEPS + 1);
        print_fill(area->out, 1 - i / (LEGEND_STEPS - 1.0));
        fputs("/>\n", area->out);
    }
    for (int i = 0; i <= 4; i++) {
        double bytes = range.most * pow(range.least / range.most, i / 4.0);
        label(area, "start", x + 26, 30 + (height - 4) * i / 4,
              px_format_bytes((uint64_t)round(bytes)).text);
    }
    if (range.is_cut)
        label(area, "start", x + 26, height + 40, "or less");
    plain_box(area, "ground", x, height + 60, 18, 18);
    label(area, "start", x + 26, height + 69, "nothing");
}

static void draw_map_axes(const frame *area, const px_map *map, double cell)
{
    int stride = 1;
    while (stride * cell < RANK_LABEL_WIDTH * (map->n_ranks > 10000 ? 2 : 1))
        stride *= 2;
    for (int i = 0; i < map->side; i += stride) {
        px_short_text rank;
        snprintf(rank.text, sizeof rank.text, "%d", i * map->ranks_per_cell);
        label(area, "end", -8, (i + 0.5) * cell, rank.text);
        label(area, "middle", (i + 0.5) * cell, area->height + 14, rank.text);
        plain_box(area, "grid", 0, i * cell, area->width, 1);
        plain_box(area, "grid", i * cell, 0, 1, area->height);
    }
    label(area, "end strong", -8, -14, "source");
    label(area, "middle strong", area->width / 2, area->height + 36, "destination");
}

void px_draw_map(FILE *out, const px_map *map, bool is_small)
{
    double side = is_small ? SMALL_MAP_SIDE : fmin(MAP_SIDE, 190 * fmax(map->side, 2));
    double cell = side / map->side;
    size_t group = (size_t)map->ranks_per_cell;
    size_t last = (size_t)map->n_ranks - 1;
    scale range = find_scale(map);
    frame area = begin_picture(out, "Heat map of bytes by source and destination",
                               is_small ? SMALL_PICTURE_WIDTH : PICTURE_WIDTH, side, side);
    plain_box(&area, "ground", 0, 0, side, side);
    draw_map_axes(&area, map, cell);
    for (int i = 0; i < map->side * map->side; i++) {
        int row = i / map->side;
        int column = i % map->side;
        px_traffic traffic = map->cells[i];
        if (traffic.messages == 0)
            continue;
        double heat =
            log(fmax((double)traffic.bytes / range.least, 1)) / log(range.most / range.least);
        char pair[2 * sizeof(range_text) + 16];
        snprintf(pair, sizeof pair, "%s &rarr; %s",
                 format_range("rank", (size_t)row * group, group, last).text,
                 format_range("rank", (size_t)column * group, group, last).text);
        begin_box(&area, column * cell, row * cell, cell, cell);
        print_fill(out, heat);
        end_box_with_tip(&area, pair, traffic);
        if (cell >= CELL_LABEL_WIDTH)
            label(&area, heat > 0.42 ? "middle on-dark" : "middle on-light", (column + 0.5) * cell,
                  (row + 0.5) * cell, px_format_bytes(traffic.bytes).text);
    }
    draw_legend(&area, range);
    fputs("</svg>\n", out);
}

/* The least of 1, 2, 5, 10, 20, ... that divides the span into at most that many parts. */
static uint64_t round_step(uint64_t span, uint64_t parts)
{
    static const uint64_t digits[] = {1, 2, 5};
    for (uint64_t power = 1;; power *= 10)
        for (int i = 0; i < 3; i++)
            if (digits[i] * power * parts >= span)
                return digits[i] * power;
}

static void draw_level(const frame *area, double fraction, const char *text)
{
    plain_box(area, "grid", 0, area->height * (1 - fraction), area->width, 1);
    label(area, "end", -8, area->height * (1 - fraction), text);
}

/* Whatever is not nothing stays visible. */
static void draw_bar(const frame *area, const char *style, double x, double width, double fraction,
                     const char *subject, px_traffic traffic)
{
    if (traffic.messages == 0)
        return;
    double height = fmax(area->height * fraction, 1.5);
    begin_box(area, x, area->height - height, width, height);
    fprintf(area->out, "class='%s'", style);
    end_box_with_tip(area, subject, traffic);
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)whole;
}

/* Returns the percentage at the top. */
static double draw_percent_axis(const frame *area, const px_summary *summary)
{
    double highest = 0;
    for (int k = 0; k < PX_SIZE_CLASSES; k++)
        highest = fmax(highest, fmax(percent(summary->sizes[k].messages, summary->total.messages),
                                     percent(summary->sizes[k].bytes, summary->total.bytes)));
    uint64_t step = round_step((uint64_t)ceil(highest), 5);
    double top = ceil(highest / (double)step) * (double)step;
    for (uint64_t level = 0; level <= (uint64_t)top; level += step) {
        px_short_text text;
        snprintf(text.text, sizeof text.text, "%" PRIu64 "%%", level);
        draw_level(area, (double)level / top, text.text);
    }
    return top;
}

void px_draw_sizes(FILE *out, const px_summary *summary)
{
    int first = 0;
    int end = PX_SIZE_CLASSES;
    while (summary->sizes[first].messages == 0)
        first++;
    while (summary->sizes[end - 1].messages == 0)
        end--;
    frame area =
        begin_picture(out, "Shares of messages and bytes by message size", PICTURE_WIDTH, 790, 200);
    double top = draw_percent_axis(&area, summary);
    double slot = fmin(area.width / (end - first), 160);
    int stride = 1 + (end - first - 1) / MOST_LABELS;
    for (int k = first; k <= end; k += stride)
        label(&area, "middle", (k - first) * slot, area.height + 14,
              px_format_bytes(UINT64_C(1) << k).text);
    for (int k = first; k < end; k++) {
        px_traffic traffic = summary->sizes[k];
        range_text sizes;
        snprintf(sizes.text, sizeof sizes.text, "%s to below %s",
                 px_format_bytes(UINT64_C(1) << k).text, px_format_bytes(UINT64_C(2) << k).text);
        draw_bar(&area, "first", (k - first + 0.1) * slot, 0.4 * slot,
                 percent(traffic.messages, summary->total.messages) / top, sizes.text, traffic);
        draw_bar(&area, "second", (k - first + 0.5) * slot, 0.4 * slot,
                 percent(traffic.bytes, summary->total.bytes) / top, sizes.text, traffic);
    }
    label(&area, "middle strong", area.width / 2, area.height + 36, "size of a message");
    fputs("</svg>\n", out);
}

/* Returns the bytes at the top. */
static double draw_bytes_axis(const frame *area, const px_summary *summary)
{
    uint64_t highest = 1;
    for (size_t i = 0; i < summary->n_bars; i++)
        highest = summary->bars[i].bytes > highest ? summary->bars[i].bytes : highest;
    uint64_t step = 1;
    while (5 * step < highest)
        step *= 2;
    uint64_t top = (highest + step - 1) / step * step;
    for (uint64_t level = 0; level <= top; level += step)
        draw_level(area, (double)level / (double)top, px_format_bytes(level).text);
    return (double)top;
}

void px_draw_rounds(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    frame area = begin_picture(out, "Bytes by round", PICTURE_WIDTH, 790, 200);
    double top = draw_bytes_axis(&area, summary);
    double slot = fmin(area.width / (double)summary->n_bars, 80);
    double gap = slot > 10 ? slot / 5 : 0;
    size_t group = summary->rounds_per_bar;
    for (size_t i = 0; i < summary->n_bars; i++)
        draw_bar(&area, "second", (double)i * slot + gap / 2, slot - gap,
                 (double)summary->bars[i].bytes / top,
                 format_range("round", i * group + 1, group, pattern->n_rounds).text,
                 summary->bars[i]);
    size_t step = round_step(pattern->n_rounds, 10);
    for (size_t round = 1; round <= pattern->n_rounds; round = (round / step + 1) * step)
        label(&area, "middle", ((double)round - 0.5) / (double)group * slot, area.height + 14,
              px_format_count(round).text);
    label(&area, "middle strong", area.width / 2, area.height + 36, "round");
    fputs("</svg>\n", out);
}
