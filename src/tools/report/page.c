#include "tools/report/page.h"

#include "tools/report/charts.h"

#include <pexch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
    "th{font-weight:500;font-size:13px}th:last-child,td:last-child{text-align:left;width:30%}\n"
    ".left{text-align:left}td.name{white-space:normal;overflow-wrap:anywhere;min-width:140px}\n"
    ".names th:last-child,.names td:last-child{width:90px}\n"
    "bdi{white-space:pre-wrap}em,small{color:#566070}small{display:block;font-size:13px}\n"
    ".maps{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));"
    "gap:16px 20px;margin-top:16px}\n"
    "figure{margin:0;min-width:0}figure svg{min-width:0;max-width:440px}\n"
    "figcaption{margin-bottom:8px}figcaption "
    "b{display:block;overflow:hidden;text-overflow:ellipsis}"
    "figcaption bdi{white-space:pre}\n";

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

/* Control characters show as the file spells them. */
static void print_name(FILE *out, const px_pattern_name *name)
{
    fputs(*name->text != '\0' ? "<bdi>" : "<bdi><em>no name</em>", out);
    for (const char *at = name->text; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            fprintf(out, "\\x%02x", (unsigned)*at);
        else
            print_escaped(out, (char[]){*at, '\0'});
    }
    fputs("</bdi>", out);
}

/* Turns the line that the library puts first into a sentence. Returns the rest of the comment. */
static const char *print_date(FILE *out, const char *comment)
{
    static const char opening[] = "exchanges recorded by pexch, begun ";
    static const char label[] = "Unix time in microseconds ";
    const char *end = comment + strcspn(comment, "\n");
    const char *stamp = strstr(comment, label);
    if (strncmp(comment, opening, strlen(opening)) != 0 || !stamp || stamp > end)
        return comment;
    const time_t seconds = (time_t)(strtoll(stamp + strlen(label), NULL, 10) / 1000000);
    struct tm parts;
    char date[64];
    if (seconds <= 0 || !gmtime_r(&seconds, &parts) ||
        strftime(date, sizeof date, "%B %Y at %H:%M:%S", &parts) == 0)
        return comment;
    fprintf(out, "Recorded by pexch on %d %s UTC", parts.tm_mday, date);
    return end;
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
    print_escaped(out, print_date(out, comment));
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

static void print_share(FILE *out, const char *colour, uint64_t part, uint64_t whole)
{
    fprintf(out, "<i class='%s' style='width:%.1f%%'></i>", colour,
            99 * (double)part / (double)whole);
}

/* A file of version 1 has one kind of round, and no names. */
static bool has_names(const px_pattern *pattern)
{
    return pattern->n_names > 1 || pattern->names->kind != PX_KIND_CHANNEL ||
           *pattern->names->text != '\0';
}

static void print_name_figures(FILE *out, const px_name_traffic *row, const px_summary *summary)
{
    const px_traffic traffic = row->traffic;
    fprintf(out, "<td>%s<td>%s<td>%s<td>%s<td>%.1f%%<td>", px_format_count(row->n_rounds).text,
            px_format_count(traffic.messages).text,
            traffic.messages > 0 ? px_format_bytes(traffic.bytes / traffic.messages).text : "",
            px_format_bytes(traffic.bytes).text,
            100 * (double)traffic.bytes / (double)summary->total.bytes);
    print_share(out, "second", traffic.bytes, summary->total.bytes);
    fputc('\n', out);
}

static void print_names(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    fputs("<h2>Volume by name</h2>\n<div class='wide'><table class='names'>\n"
          "<tr><th class='left'>Name"
          "<th class='left'>Kind<th>Rounds<th>Messages<th>Mean message<th>Volume<th>Share"
          "<th>\n",
          out);
    for (size_t i = 0; i < summary->n_listed_names; i++) {
        const px_name_traffic *row = &summary->names[i];
        fputs("<tr><td class='left name'>", out);
        print_name(out, row->name);
        fprintf(out, "<td class='left'>%s", px_pattern_kinds[row->name->kind]);
        print_name_figures(out, row, summary);
    }
    const size_t n_others = pattern->n_names - summary->n_listed_names;
    if (n_others > 0) {
        fprintf(out, "<tr><td class='left'><em>%s more</em><td>", px_format_count(n_others).text);
        print_name_figures(out, &summary->other_names, summary);
    }
    fputs("</table></div>\n", out);
}

static void print_grouping(FILE *out, const px_map *map)
{
    if (map->ranks_per_cell > 1)
        fprintf(out, "A cell adds up %d sources and %d destinations. ", map->ranks_per_cell,
                map->ranks_per_cell);
}

static void print_name_maps(FILE *out, const px_summary *summary)
{
    fputs("<h2>Who sends to whom, by name</h2>\n<p>", out);
    print_grouping(out, summary->name_maps);
    fputs("Each map has a scale of its own.</p>\n<div class='maps'>\n", out);
    for (size_t i = 0; i < summary->n_listed_names && summary->names[i].traffic.bytes > 0; i++) {
        const px_name_traffic *row = &summary->names[i];
        fputs("<figure><figcaption><b>", out);
        print_name(out, row->name);
        fprintf(out, "</b><small>%s, %s in %s round%s</small></figcaption>\n",
                px_pattern_kinds[row->name->kind], px_format_bytes(row->traffic.bytes).text,
                px_format_count(row->n_rounds).text, row->n_rounds == 1 ? "" : "s");
        px_draw_map(out, &summary->name_maps[i], true);
        fputs("</figure>\n", out);
    }
    fputs("</div>\n", out);
}

static void print_maps(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    fputs("<h2>Who sends to whom</h2>\n<p>", out);
    print_grouping(out, &summary->map);
    fputs("The scale is logarithmic. Point at a cell or a bar for its figures.</p>\n"
          "<div class='wide'>",
          out);
    px_draw_map(out, &summary->map, false);
    fputs("</div>\n", out);
    if (pattern->n_names > 1)
        print_name_maps(out, summary);
}

static void print_charts(FILE *out, const px_pattern *pattern, const px_summary *summary)
{
    fputs("<h2>Message sizes</h2>\n<p><i class='first'></i> Share of the messages &emsp; "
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
        if (has_names(pattern))
            print_names(out, pattern, summary);
        print_maps(out, pattern, summary);
        print_charts(out, pattern, summary);
        print_ranks(out, pattern, summary);
        print_pairs(out, summary);
    } else {
        fputs("<p>No rank sends anything in this pattern.</p>\n", out);
    }
    fprintf(out, "<footer>Made by pexch-report %s</footer>\n</body>\n</html>\n", pexch_version());
}
