#pragma once

#include <array>
#include <tuple>
#include <type_traits>

#include <kernsel/core/schema.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

template <class Problem, class Member, std::size_t LabelCount>
struct MemberField {
  static_assert(std::is_integral_v<Member> || std::is_enum_v<Member>,
                "a field of a problem is an integer, a bool or an enum");
  using Type = Member;

  std::string_view name;
  Role role;
  Member Problem::*member;
  std::array<std::string_view, LabelCount> labels;
  bool optional = false;
};

template <class... Fields>
struct ProblemDescription {
  static_assert(sizeof...(Fields) >= 1 && sizeof...(Fields) <= Schema::max_fields,
                "a problem has 1 to 64 fields");

  std::string_view name;
  std::tuple<Fields...> fields;
};

}  // namespace detail

/// A type, layout or flag. The labels name its values 0, 1, 2, ... in files and messages.
template <class Problem, class Member, std::size_t LabelCount>
constexpr auto kind(std::string_view name, Member Problem::*member,
                    const std::array<std::string_view, LabelCount>& labels) {
  return detail::MemberField<Problem, Member, LabelCount>{name, Role::kind, member, labels};
}

template <class Problem, class Member, class... Labels>
constexpr auto kind(std::string_view name, Member Problem::*member, const Labels*... labels) {
  return kind(name, member, std::array<std::string_view, sizeof...(Labels)>{labels...});
}

/// An integer that tables compare by distance and that models learn from.
template <class Problem, class Member>
constexpr auto size(std::string_view name, Member Problem::*member) {
  return detail::MemberField<Problem, Member, 0>{name, Role::size, member, {}};
}

/// An integer that only admission reads, such as a leading dimension.
template <class Problem, class Member>
constexpr auto extra(std::string_view name, Member Problem::*member) {
  return detail::MemberField<Problem, Member, 0>{name, Role::extra, member, {}};
}

/// What a problem type's `static constexpr auto describe()` returns. List every member that
/// decides whether a solution applies: the cache tells problems apart by these fields alone.
template <class... Fields>
constexpr auto problem(std::string_view name, Fields... fields) {
  return detail::ProblemDescription<Fields...>{name, {fields...}};
}

/// Specialise this for a type that cannot be given a `describe()` member.
template <class Problem>
struct Description {
  static constexpr auto value = Problem::describe();
};

namespace detail {

template <class Problem, class Visit>
constexpr void for_each_field(Visit visit) {
  std::apply([&](const auto&... field) { (visit(field), ...); },
             Description<Problem>::value.fields);
}

template <class Problem, class = void>
inline constexpr bool has_defaults = false;

template <class Problem>
inline constexpr bool
    has_defaults<Problem, std::void_t<decltype(std::declval<const Problem&>().completed())>> = true;

/// A problem type may have `completed()`, which fills in fields left at their defaults, together
/// with `is_complete()`, which says that there are none.
template <class Problem>
decltype(auto) completed(const Problem& problem) {
  if constexpr (has_defaults<Problem>) {
    return problem.completed();
  } else {
    return problem;
  }
}

template <class Problem>
bool is_complete(const Problem& problem) {
  if constexpr (has_defaults<Problem>) {
    return problem.is_complete();
  } else {
    return true;
  }
}

}  // namespace detail

template <class Problem>
[[nodiscard]] Schema schema_of() {
  Schema schema{std::string(Description<Problem>::value.name), {}};
  detail::for_each_field<Problem>([&](const auto& field) {
    schema.fields.push_back({std::string(field.name),
                             field.role,
                             {field.labels.begin(), field.labels.end()},
                             field.optional});
  });
  return schema;
}

template <class Problem>
[[nodiscard]] AnyProblem to_any(const Problem& problem) {
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    return problem;
  } else {
    const Problem& whole = detail::completed(problem);
    AnyProblem any;
    detail::for_each_field<Problem>([&](const auto& field) {
      any.values.push_back(static_cast<std::int64_t>(whole.*field.member));
    });
    return any;
  }
}

/// `any` holds the fields of `schema_of<Problem>()`, in order.
template <class Problem>
[[nodiscard]] Problem from_any(const AnyProblem& any) {
  if constexpr (std::is_same_v<Problem, AnyProblem>) {
    return any;
  } else {
    Problem problem{};
    std::size_t position = 0;
    detail::for_each_field<Problem>([&](const auto& field) {
      using Type = typename std::decay_t<decltype(field)>::Type;
      if (position < any.values.size()) {
        problem.*field.member = static_cast<Type>(any.values[position++]);
      }
    });
    return problem;
  }
}

KERNSEL_DETAIL_END_NAMESPACE
