#pragma once

#include "reports/report_plots.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

// The policy forbids every request, so the page is the same offline.
inline constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --line: #dde1e6; --paper: #fff }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ed; --soft: #9aa4af; --line: #353c45; --paper: #14181d }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 1200px; margin: 0 auto; padding: 1rem 1.25rem 3rem }
h1 { font-size: 1.4rem } h2 { font-size: 1.05rem; margin: 1.6rem 0 .1rem }
h1, h2, li { overflow-wrap: anywhere }
.note { color: var(--soft); margin: 0 0 .5rem; font-size: .9rem }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr));
         gap: 0 2rem }
svg { width: 100% } svg text { font-size: 12px; fill: var(--soft) } .grid { stroke: var(--line) }
circle { fill-opacity: .8 } circle:hover { stroke: var(--ink); stroke-width: 2 }
polyline { fill: none; stroke-width: 2 }
.legend { list-style: none; display: flex; flex-wrap: wrap; gap: 0 1rem; padding: 0; margin: .4rem 0;
          font-size: .8rem }
.legend i { display: inline-block; width: .8em; height: .8em; border-radius: 50%; margin-right: .4em }
.bar { display: flex; height: 2.6rem; line-height: 2.6rem; text-align: center; color: #fff;
       text-shadow: 0 0 3px #000; font-weight: 600 }
.bar span { min-width: 2px; overflow: hidden } .plots p:not(.note) { margin: .9rem 0 .2rem }
.rows { max-height: 26rem; overflow: auto; border: 1px solid var(--line) }
table { border-collapse: collapse; width: 100%; font-size: .85rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .6rem; border-bottom: 1px solid var(--line);
         vertical-align: top }
td { overflow-wrap: break-word; max-width: 30rem } .number { text-align: right; white-space: nowrap }
td.long { max-width: 26rem; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
td.short { white-space: nowrap } td.long:focus { white-space: normal; overflow-wrap: anywhere }
th { position: sticky; top: 0; background: var(--paper); white-space: nowrap }
th button { all: unset; cursor: pointer } th button:focus-visible { outline: 2px solid #4477aa }
th[aria-sort=ascending] button::after { content: " \25B2" }
th[aria-sort=descending] button::after { content: " \25BC" }
input { font: inherit; margin-bottom: .4rem; padding: .15rem .4rem }
/* Each row of a wide table becomes a card, and a plot's text keeps its size as the plot shrinks. */
@media (max-width: 640px) {
  body { padding: .5rem .75rem 2rem } h1 { font-size: 1.15rem } body > ul { padding-left: 1.1rem }
  svg text { font-size: 19px } circle { stroke: inherit; stroke-width: 1.5 }
  .rows { max-height: 80vh } table, thead, tbody { display: block }
  thead { position: sticky; top: 0; background: var(--paper) } th { position: static; color: var(--soft) }
  tr { display: flex; flex-wrap: wrap; gap: 0 .8rem; padding: .35rem .5rem; border-bottom: 1px solid var(--line) }
  tr[hidden], td:empty { display: none } th, td { padding: 0; border: 0 }
  td, td.short, td.long { white-space: normal; overflow-wrap: anywhere; max-width: 100% }
  td::before { content: attr(data-name) " "; color: var(--soft); font-weight: 400 }
  td.long:not(:focus) { max-height: 4.35em } td.long { flex-basis: 100% }
  td[data-name=Problem] { order: -1; flex-basis: 100%; font-weight: 600 }
  td[data-name=Problem]::before { content: none }
}
</style>
)";

inline constexpr std::string_view page_script = R"(<script>
const order = new Intl.Collator("en", { numeric: true });
for (const header of document.querySelectorAll("th")) header.onclick = () => {
  const numbers = header.classList.contains("number"), body = header.closest("table").tBodies[0];
  const rising = header.ariaSort ? header.ariaSort === "descending" : !numbers;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.ariaSort = rising ? "ascending" : "descending";
  const rows = [...body.rows].map(row => {
    const cell = row.cells[header.cellIndex];
    return { row, key: numbers ? Number(cell.dataset.value ?? -Number.MAX_VALUE) : cell.textContent };
  });
  rows.sort((a, b) => (rising ? 1 : -1) * (numbers ? a.key - b.key : order.compare(a.key, b.key)));
  body.replaceChildren(...rows.map(entry => entry.row));
};
for (const box of document.querySelectorAll("input")) box.oninput = () => {
  const words = box.value.toLowerCase().split(/\s+/);
  for (const row of box.nextElementSibling.querySelector("tbody").rows) {
    const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every(word => text.includes(word));
  }
};
</script>
</html>
)";

inline std::string cell_html(const ReportCell& cell, std::string_view column) {
  const std::string start = fmt::format(R"(<td data-name="{}")", html_text(column));
  const std::string text = html_text(cell.text) + "</td>";
  if (cell.number)
    return fmt::format(R"({} class="number" data-value="{:.9g}">{})", start, *cell.number, text);
  if (cell.text.size() <= 40) return start + R"( class="short">)" + text;
  // A kernel's name can run to hundreds of characters; a click shows all of it.
  const bool folded = cell.text.size() > (cell.text.find(' ') == std::string::npos ? 60 : 300);
  return start + (folded ? R"( class="long" tabindex="0">)" : ">") + text;
}

inline std::string table_html(const ReportTable& table) {
  constexpr std::size_t max_rows = 3000;
  constexpr std::size_t max_without_filter = 15;
  const std::size_t count = std::min(table.rows.size(), max_rows);
  std::string html =
      fmt::format(R"(<section id="{}"><h2>{}</h2><p class="note">{})", html_text(table.key),
                  html_text(table.title), html_text(table.note));
  if (count == 0) return html + "</p><p>None.</p></section>\n";
  if (count < table.rows.size()) {
    html += fmt::format(" These are the first {} of {} rows; the JSON form has all.", count,
                        table.rows.size());
  }
  html += "</p>";
  if (count > max_without_filter) {
    html += R"(<input type="search" placeholder="Filter" aria-label="Filter the rows">)";
  }
  html += R"(<div class="rows"><table><thead><tr>)";
  const std::vector<std::size_t> columns = table.filled_columns();
  for (const std::size_t column : columns) {
    html += fmt::format("<th{}><button>{}</button>",
                        holds_numbers(table, column) ? R"( class="number")" : "",
                        html_text(table.columns[column]));
  }
  html += "<tbody>";
  for (std::size_t row = 0; row < count; ++row) {
    html += "\n<tr>";
    for (const std::size_t column : columns)
      html += cell_html(table.rows[row][column], table.columns[column]);
  }
  return html + "</table></div></section>\n";
}

/// One self-contained page, with the plots and with tables that can be sorted and filtered.
inline std::string report_html(const Report& report) {
  std::string html(page_head);
  html += fmt::format("<title>{0}</title>\n<h1>{0}</h1>\n<ul>", html_text(report.title));
  for (const std::string& finding : report.findings) html += "<li>" + html_text(finding) + "</li>";
  html += "</ul>\n";
  for (const ReportTable& table : report.tables) html += table.leads ? table_html(table) : "";
  html += "<div class=\"plots\">\n";
  for (const ReportPlot& plot : report.plots) {
    html += fmt::format("<section><h2>{}</h2><p class=\"note\">{}</p>{}</section>\n",
                        html_text(plot.title), html_text(plot.note), plot.html);
  }
  html += "</div>\n";
  for (const ReportTable& table : report.tables) html += table.leads ? "" : table_html(table);
  return html.append(page_script);
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
