#pragma once

#include <kernsel/formats/detail/json_text.hpp>

#include "reports/report.hpp"

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// An object with `title`, `findings`, and an array of objects for each table.
inline std::string report_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  const auto value_of = [](const ReportCell& cell) {
    if (!cell.number) return cell.text.empty() ? Json() : Json(cell.text);
    const bool whole = *cell.number == std::floor(*cell.number) && std::abs(*cell.number) < 0x1p53;
    return whole ? Json(static_cast<std::int64_t>(*cell.number)) : Json(*cell.number);
  };
  Json json{{"title", report.title}, {"findings", report.findings}};
  for (const ReportTable& table : report.tables) {
    Json& rows = json[table.key] = Json::array();
    for (const auto& row : table.rows) {
      Json& object = rows.emplace_back(Json::object());
      for (std::size_t i = 0; i < row.size(); ++i) {
        object[column_key(table.columns[i])] = value_of(row[i]);
      }
    }
  }
  return json_text(json) + "\n";
}

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
