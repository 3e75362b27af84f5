#include "tools/report/page.h"

#include "tools/report/charts.h"

#include <pexch.h>
#include <string.h>

static const char style[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:900px;"
    "margin:32px auto;padding:0 20px}\n"
    "h1{font-size:26px;margin:0}h2{font-size:19px;margin:36px 0 2px}\n"
    "h1,.comment{overflow-wrap:anywhere}.comment{white-space:pre-line}\n"
    "p,footer,dt,th{color:#566070}p{margin:2px 0 10px}footer{margin-top:36px;font-size:13px}\n"
    "dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(190px,1fr));gap:10px}\n"
    "dl div{background:#f3f5f8;border-radius:6px;padding:8px 14px}\n"
    "dt{font-size:13px}dd{margin:0;font-size:20px;font-weight:600}\n"
    ".wide{overflow-x:auto}svg{display:block;width:100%;min-width:680px}\n"
    "rect{shape-rendering:crispEdges}\n"
    "text{font-size:12px;fill:#566070;dominant-baseline:central;pointer-events:none}\n"
    ".middle{text-anchor:middle}.end{text-anchor:end}.strong{font-weight:600;fill:#1d2430}\n"
    ".on-dark{fill:#fff}.on-light{fill:#000}.ground{fill:#f3f5f8}.grid{fill:#dde1e8}\n"
    ".first{fill:#f38632;background:#f38632}.second{fill:#7a1d6d;background:#7a1d6d}\n"
    "i{display:inline-block;height:11px;width:11px}rect:has(title):hover{stroke:#08c;"
    "stroke-width:2}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:right;padding:3px 10px;border-bottom:1px solid #dde1e8;white-space:nowrap}\n"
    "th{font-weight:500;font-size:13px}th:last-child,td:last-child{text-align:left;width:30%}\n";

/* For what the user wrote. */
static void print_escaped(FILE *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

static void print_head(FILE *out, const char *title, const char *comment)
{
    fputs("<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
          "<meta name='viewport' content='width=device-width,initial-scale=1'>\n<title>",
          out);
    print_escaped(out, title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", style);
    print_escaped(out, title);
    fputs("</h1>\n<p class='comment'>", out);
    print_escaped(out, comment);
    fputs("</p>\n", out);
}

static void print_total(FILE *out, const char *name, px_short_text value)
{
    fprintf(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value.text);
}

static void print_totals(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    fputs("<dl>\n", out);
    print_total(out, "Ranks", px_format_count((uint64_t)pattern->n_ranks));
    print_total(out, "Rounds", px_format_count(pattern->n_rounds));
    print_total(out, "Messages", px_format_count(summary->total.messages));
    print_total(out, "Volume", px_format_bytes(summary->total.bytes));
    print_total(out, "Pairs that communicate", px_format_count(summary->n_pairs));
    print_total(out, "Empty rounds", px_format_count(summary->n_empty_rounds));
    print_total(out, "Median message", px_format_bytes(summary->median_bytes));
    print_total(out, "Largest message", px_format_bytes(summary->most_bytes));
    fputs("</dl>\n", out);
}

static void print_charts(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    fputs("<h2>Who sends to whom</h2>\n<p>", out);
    if (summary->ranks_per_cell > 1)
        fprintf(out, "A cell adds up %d sources and %d destinations. ", summary->ranks_per_cell,
                summary->ranks_per_cell);
    fputs("The scale is logarithmic. Point at a cell or a bar for its figures.</p>\n"
          "<div class='wide'>",
          out);
    px_draw_map(out, pattern, summary);

    fputs("</div>\n<h2>Message sizes</h2>\n<p><i class='first'></i> Share of the messages &emsp; "
          "<i class='second'></i> Share of the bytes</p>\n<div class='wide'>",
          out);
    px_draw_sizes(out, summary);

    fputs("</div>\n<h2>Volume by round</h2>\n<p>Bytes that all ranks send", out);
    if (summary->rounds_per_bar > 1)
        fprintf(out, "; a bar adds up %zu rounds", summary->rounds_per_bar);
    fputs(".</p>\n<div class='wide'>", out);
    px_draw_rounds(out, pattern, summary);
    fputs("</div>\n", out);
}

static void print_share(FILE *out, const char *colour, uint64_t part, uint64_t whole)
{
    fprintf(out, "<i class='%s' style='width:%.1f%%'></i>", colour,
            99 * (double)part / (double)whole);
}

static void print_ranks(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    uint64_t most = summary->ranks[0].sent.bytes + summary->ranks[0].received.bytes;
    double mean = 2 * (double)summary->total.bytes / pattern->n_ranks;
    fprintf(out,
            "<h2>The busiest ranks</h2>\n<p>By bytes sent and received. The busiest moves %.2f "
            "times as much as the mean rank.</p>\n<div class='wide'><table>\n"
            "<tr><th>Rank<th>Sent<th>Received<th>Messages sent<th>Destinations"
            "<th><i class='first'></i> sent &ensp; <i class='second'></i> received\n",
            (double)most / mean);
    for (size_t i = 0; i < summary->n_active_ranks && i < PX_LISTED; i++) {
        const px_rank_traffic *rank = &summary->ranks[i];
        fprintf(out, "<tr><td>%d<td>%s<td>%s<td>%s<td>%s<td>", rank->rank,
                px_format_bytes(rank->sent.bytes).text, px_format_bytes(rank->received.bytes).text,
                px_format_count(rank->sent.messages).text,
                px_format_count(rank->destinations).text);
        print_share(out, "first", rank->sent.bytes, most);
        print_share(out, "second", rank->received.bytes, most);
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
}

static void print_pairs(FILE *out, const px_summary *summary)
{
    fputs("<h2>The heaviest pairs</h2>\n<div class='wide'><table>\n"
          "<tr><th>Source<th>Destination<th>Volume<th>Messages<th>\n",
          out);
    for (size_t i = 0; i < summary->n_pairs && i < PX_LISTED; i++) {
        const px_pair_traffic *pair = &summary->pairs[i];
        fprintf(out, "<tr><td>%d<td>%d<td>%s<td>%s<td>", pair->source, pair->destination,
                px_format_bytes(pair->traffic.bytes).text,
                px_format_count(pair->traffic.messages).text);
        print_share(out, "second", pair->traffic.bytes, summary->pairs[0].traffic.bytes);
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
}

void px_write_page(FILE *out, const char *title, const px_pattern *pattern,
                   const px_summary *summary)
{
    print_head(out, title, pattern->comment);
    print_totals(out, pattern, summary);
    if (summary->total.messages > 0) {
        print_charts(out, pattern, summary);
        print_ranks(out, pattern, summary);
        print_pairs(out, summary);
    } else {
        fputs("<p>No rank sends anything in this pattern.</p>\n", out);
    }
    fprintf(out, "<footer>Made by pexch-report %s</footer>\n</body>\n</html>\n", pexch_version());
}
