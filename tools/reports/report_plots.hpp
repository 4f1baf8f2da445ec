#pragma once

#include <array>
#include <cmath>
#include <set>

#include <kernsel/core/schema.hpp>

#include "reports/report.hpp"

// Plots as inline SVG, so that a page needs no script or network to show them.

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Safe between tags and inside a quoted attribute.
inline std::string html_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    result +=
        special ? fmt::format("&#{};", int{letter}) : std::string(1, letter == 0 ? '?' : letter);
  }
  return result;
}

/// Colours from Paul Tol's schemes, which stay apart for colour-blind readers.
inline constexpr std::array<std::string_view, 9> plot_colours{"#4477aa", "#ee6677", "#228833",
                                                              "#ccbb44", "#66ccee", "#aa3377",
                                                              "#ee7733", "#332288", "#44aa99"};
inline constexpr std::string_view plot_grey = "#aaaaaa";

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string tip = {};  ///< A point of a line that has none gets no dot.
  double radius = 3.5;
};

struct PlotSeries {
  std::string name;
  std::string_view colour;
  std::vector<PlotPoint> points = {};
};

enum class PlotScale : std::uint8_t { linear, share, logarithmic };

class PlotAxis {
 public:
  PlotAxis(std::string axis_name, PlotScale scale) : name(std::move(axis_name)), scale_(scale) {}

  void include(double value) {
    low_ = std::min(low_, warp(value));
    high_ = std::max(high_, warp(value));
  }

  /// From 0 to 1, with a margin at both ends.
  [[nodiscard]] double place(double value) const {
    return high_ > low_ ? 0.04 + 0.92 * (warp(value) - low_) / (high_ - low_) : 0.5;
  }

  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> result;
    if (low_ > high_) return result;
    const double rough = std::max(high_ - low_, 1e-6) / 6;
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    if (scale_ != PlotScale::share) step = std::ceil(scale_ == PlotScale::linear ? step : rough);
    const double first = std::ceil(low_ / step - 1e-9);
    for (int i = 0; i < 12 && (first + i) * step <= high_ + 1e-9; ++i) {
      const double at = (first + i) * step;
      const double value = scale_ == PlotScale::logarithmic ? std::exp2(at) : at;
      result.emplace_back(value, label(value));
    }
    if (result.size() < 2 && scale_ == PlotScale::logarithmic) {
      result.clear();
      for (const double end : {low_, high_})
        result.emplace_back(std::exp2(end), label(std::exp2(end)));
    }
    return result;
  }

  std::string name;

 private:
  /// A size of 0 lies one octave below 1.
  [[nodiscard]] double warp(double value) const {
    return scale_ == PlotScale::logarithmic ? std::log2(value > 0 ? value : 0.5) : value;
  }

  [[nodiscard]] std::string label(double value) const {
    if (scale_ == PlotScale::share) return fmt::format("{:.4g}%", 100 * value + 0.0);
    std::size_t unit = 0;
    constexpr std::array<std::string_view, 5> units{"", "Ki", "Mi", "Gi", "Ti"};
    for (; value >= (unit == 0 ? 8192 : 1024) && unit + 1 < units.size(); ++unit) value /= 1024;
    return fmt::format("{:.4g}{}", value, units[unit]);
  }

  PlotScale scale_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

inline std::string legend_html(const std::vector<PlotSeries>& all) {
  std::string html = "<ul class=\"legend\">";
  for (const PlotSeries& series : all) {
    if (series.points.empty() || series.name.empty()) continue;
    html += fmt::format("<li><i style=\"background:{}\"></i>{}</li>", series.colour,
                        html_text(series.name));
  }
  return html + "</ul>";
}

enum class PlotStyle : std::uint8_t { dots, lines };

inline std::string plot_html(PlotAxis x, PlotAxis y, const std::vector<PlotSeries>& all,
                             PlotStyle style) {
  constexpr double left = 84, right = 540, top = 8, bottom = 300;
  for (const PlotSeries& series : all) {
    for (const PlotPoint& point : series.points) {
      x.include(point.x);
      y.include(point.y);
    }
  }
  const auto across = [&](double value) { return left + (right - left) * x.place(value); };
  const auto down = [&](double value) { return bottom - (bottom - top) * y.place(value); };
  std::string svg = fmt::format(R"(<svg viewBox="0 0 560 352" role="img" aria-label="{} over {}">)",
                                html_text(y.name), html_text(x.name));
  for (const auto& [value, label] : x.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/>)"
                       R"(<text x="{0:.1f}" y="321" text-anchor="middle">{3}</text>)",
                       across(value), top, bottom, label);
  }
  for (const auto& [value, label] : y.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{1} {0:.1f}H{2}"/>)"
                       R"(<text x="79" y="{0:.1f}" dy=".35em" text-anchor="end">{3}</text>)",
                       down(value), left, right, label);
  }
  svg += fmt::format(R"(<text x="312" y="346" text-anchor="middle">{}</text>)"
                     R"svg(<text transform="translate(16 153)rotate(-90)" text-anchor="middle">)svg"
                     "{}</text>",
                     html_text(x.name), html_text(y.name));
  // The first series matters most, so it is drawn last, on top.
  for (auto series = all.rbegin(); series != all.rend(); ++series) {
    std::string path;
    svg += fmt::format(R"(<g fill="{0}" stroke="{0}" stroke-width="0">)", series->colour);
    for (const PlotPoint& point : series->points) {
      if (style == PlotStyle::lines)
        path += fmt::format("{:.1f},{:.1f} ", across(point.x), down(point.y));
      if (point.tip.empty()) continue;
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"><title>{}</title></circle>)",
                         across(point.x), down(point.y), point.radius, html_text(point.tip));
    }
    if (!path.empty())
      svg += fmt::format(R"(<polyline points="{}" stroke="{}"/>)", path, series->colour);
    svg += "</g>";
  }
  return svg + "</svg>" + legend_html(all);
}

/// One bar for each name, in which each series has the share `points[bar].x`.
inline std::string bars_html(const std::vector<std::string>& bars,
                             const std::vector<PlotSeries>& all) {
  std::string html;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    html += fmt::format(R"(<p>{}</p><div class="bar">)", html_text(bars[bar]));
    for (const PlotSeries& series : all) {
      const double share = series.points[bar].x;
      if (share <= 0) continue;
      html += fmt::format(R"(<span style="flex:{:.5f};background:{}" title="{}: {}">{}</span>)",
                          share, series.colour, html_text(series.name), html_text(percent(share)),
                          share > 0.1 ? html_text(percent(share)) : "");
    }
    html += "</div>";
  }
  return html + legend_html(all);
}

/// The positions of the two sizes with most distinct values, or of the named ones. One, or none,
/// if the problems have no more.
inline Result<std::vector<std::size_t>> plot_axes(const Schema& schema,
                                                  const std::vector<AnyProblem>& problems,
                                                  const std::vector<std::string>& named) {
  std::vector<std::size_t> axes;
  for (const std::string& name : named) {
    KERNSEL_ASSIGN(axes.emplace_back(),
                   schema.position(schema.position(name) ? name : column_key(name)));
  }
  if (axes.size() > 2) return fail(ErrorCode::invalid_value, "a map has at most two axes");
  if (!axes.empty()) return axes;
  std::vector<std::pair<std::size_t, std::size_t>> variety;
  for (std::size_t position = 0; position < schema.fields.size(); ++position) {
    if (schema.fields[position].role != Role::size) continue;
    std::set<std::int64_t> values;
    for (const AnyProblem& problem : problems) values.insert(problem.values[position]);
    variety.emplace_back(values.size(), position);
  }
  std::stable_sort(variety.begin(), variety.end(),
                   [](auto a, auto b) { return a.first > b.first; });
  for (std::size_t i = 0; i < 2 && i < variety.size(); ++i) axes.push_back(variety[i].second);
  std::sort(axes.begin(), axes.end());
  return axes;
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
