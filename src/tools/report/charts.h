/* The report's pictures, as inline SVG. Each needs a pattern with at least one message. */
#ifndef PX_TOOLS_CHARTS_H
#define PX_TOOLS_CHARTS_H

#include "tools/common/sheet.h"
#include "tools/report/summary.h"

/* Two small maps fit side by side. */
void px_draw_map(FILE *out, const px_map *map, bool is_small);
void px_draw_sizes(FILE *out, const px_summary *summary);
void px_draw_rounds(FILE *out, const px_pattern *pattern, const px_summary *summary);

/* As "12,212". */
px_short_text px_format_count(uint64_t count);

#endif
