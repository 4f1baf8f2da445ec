#pragma once

#include <kernsel/tree/detail/loader.hpp>
#include <kernsel/tree/detail/saver.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// Rows chosen by device. Exact rows are asked first, then those of a fallback chip, then those
/// borrowed from the nearest CU count, which may be another chip's with the same count.
class HardwareNode : public Node {
 public:
  HardwareNode(Loader& in, Value node) {
    in.allow_only(node, {"type", "rows"});
    for (const Value& row : in.list(node, "rows", Reader::node_cost)) {
      const Reader::Place place(in, "rows", rows_.size());
      in.allow_only(row, {"device", "node"});
      rows_.push_back({load_device_condition(in, row["device"]), in.node(row, "node")});
    }
  }

  bool offer(TreeSearch& search) const override {
    Query& query = search.query;
    bool matched = false;
    const bool done = follow(query, [&](const Row& row) {
      matched = true;
      return search.descend(*row.node, [&] { return row.text(query); });
    });
    if (!matched && search.observer != nullptr) {
      search.observer->skip_row({fmt::format("one of the devices {} (this is '{}')", description(),
                                             query.device.name())});
    }
    return done;
  }

  void list(Listing& listing) const override {
    const auto visit = [&](const Row& row) {
      listing.descend(*row.node, [&] { return row.text(listing.query); });
      return false;
    };
    if (listing.route == Listing::Route::everywhere) {
      for (const Row& row : rows_) visit(row);
    } else {
      follow(listing.query, visit);
    }
  }

  [[nodiscard]] bool routes_by_kind() const override { return true; }

  [[nodiscard]] std::string description() const override {
    std::vector<std::string> texts;
    for (const Row& row : rows_) texts.push_back(row.device.text());
    return join(texts, ", ");
  }

  void save(Saver& out, std::vector<Member>& fields) const override {
    const Device* device = out.device;
    const ChipMatching chips = chip_matching(out.borrows);
    const std::uint32_t lender = device != nullptr && out.borrows ? lender_for(*device, chips) : 0;
    std::vector<Value> rows;
    for (const Row& row : rows_) {
      if (device != nullptr && !row.serves(*device, device->cu_count, chips) &&
          !row.lends(*device, lender, chips)) {
        continue;
      }
      rows.push_back(out.arena.map(
          {{"device", stored(row.device, out.arena)}, {"node", out.node(*row.node)}}));
    }
    fields.push_back({"rows", out.arena.list(rows)});
  }

 private:
  struct Row {
    DeviceCondition device;
    NodePtr node;

    [[nodiscard]] bool serves(const Device& asking, std::uint32_t cu_count,
                              ChipMatching chips) const {
      return match(device, asking, cu_count, chips) != DeviceMatch::none;
    }
    [[nodiscard]] bool lends(const Device& borrower, std::uint32_t cu_count,
                             ChipMatching chips) const {
      return cu_count != 0 && device.cu_count == cu_count &&
             device.architecture == borrower.architecture &&
             (chips == ChipMatching::same_model || serves(borrower, cu_count, chips));
    }
    [[nodiscard]] std::string text(const Query& query) const {
      return device.text() + (query.in_borrowed_row ? " (borrowed)" : "");
    }
  };

  /// The CU count to borrow from: 0 if the device has a row of its own, or there is none to lend.
  [[nodiscard]] std::uint32_t lender_for(const Device& device, ChipMatching chips) const {
    const auto remoteness = [own = device.cu_count](std::uint32_t other) {
      // A tie goes to the larger device, as does a device whose count is unknown.
      return std::pair(own == 0 ? 0 : std::max(own, other) - std::min(own, other), ~other);
    };
    std::uint32_t nearest = 0;
    for (const Row& row : rows_) {
      const std::uint32_t count = row.device.cu_count;
      if (!row.lends(device, count, chips)) continue;
      if (row.serves(device, device.cu_count, chips)) return 0;
      if (nearest == 0 || remoteness(count) < remoteness(nearest)) nearest = count;
    }
    return nearest;
  }

  /// Visits the rows for the query's device, in order, until `visit` returns true.
  template <class Visit>
  bool follow(Query& query, const Visit& visit) const {
    const Device& device = query.device;
    const std::uint32_t own = query.cu_count;
    const ChipMatching chips = query.chip_matching;
    const bool borrows = query.options.borrow.value_or(false) && own == device.cu_count;
    const std::uint32_t lender = borrows ? lender_for(device, chips) : 0;

    const auto visit_borrowed = [&](const Row& row, std::uint32_t cu_count) {
      const bool was_borrowed = std::exchange(query.in_borrowed_row, true);
      query.cu_count = cu_count;
      const bool done = visit(row);
      query.cu_count = own;
      query.in_borrowed_row = was_borrowed;
      return done;
    };
    const auto visit_lenders_of = [&](bool own_chip) {
      return std::any_of(rows_.begin(), rows_.end(), [&](const Row& row) {
        return row.lends(device, lender, chips) && row.serves(device, lender, chips) == own_chip &&
               visit_borrowed(row, lender);
      });
    };
    const auto visit_lenders = [&] {
      return lender != 0 && (visit_lenders_of(true) || visit_lenders_of(false));
    };

    // A row for every device is no table of this device's own, so it waits for the borrowed ones.
    const bool borrows_first =
        lender != 0 && std::none_of(rows_.begin(), rows_.end(), [&](const Row& row) {
          return !row.device.architecture.empty() && row.serves(device, own, chips);
        });
    if (borrows_first && visit_lenders()) return true;
    bool has_fallbacks = false;
    for (const Row& row : rows_) {
      const DeviceMatch matched = match(row.device, device, own, chips);
      if (matched == DeviceMatch::exact && visit(row)) return true;
      has_fallbacks = has_fallbacks || matched == DeviceMatch::chip_fallback;
    }
    for (std::size_t i = 0; has_fallbacks && i < rows_.size(); ++i) {
      if (match(rows_[i].device, device, own, chips) != DeviceMatch::chip_fallback) continue;
      if (visit_borrowed(rows_[i], own)) return true;
    }
    return !borrows_first && visit_lenders();
  }

  std::vector<Row> rows_;
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
