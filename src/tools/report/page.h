#ifndef PX_TOOLS_PAGE_H
#define PX_TOOLS_PAGE_H

#include "tools/report/summary.h"

/* Writes one HTML page that has no script and loads nothing. */
void px_write_page(FILE *out, const char *title, const px_pattern *pattern,
                   const px_summary *summary);

#endif
