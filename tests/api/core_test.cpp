#include "user.hpp"

namespace user {

struct Foreign {
  int length = 0;
};

}  // namespace user

template <>
struct kernsel::Description<user::Foreign> {
  static constexpr auto value = problem("foreign", size("length", &user::Foreign::length));
};

namespace user {

static_assert(KERNSEL_VERSION_MAJOR + KERNSEL_VERSION_MINOR + KERNSEL_VERSION_PATCH > 0);

TEST(Api, Errors) {
  const auto half = [](int number) -> Result<int> {
    if (number % 2 != 0) return fail(ErrorCode::invalid_value, "{} is odd", number);
    return number / 2;
  };
  const auto quarter = [&](int number) -> Status {
    KERNSEL_ASSIGN(const int halved, half(number));
    KERNSEL_TRY(half(halved));
    return {};
  };
  EXPECT_TRUE(quarter(8));
  EXPECT_EQ(quarter(6).error().at("here").message(), "here: 3 is odd");
  EXPECT_EQ(half(4).and_then(half).value_or(0), 1);
  const Failure failure = fail(Error::literal(ErrorCode::refused, "busy"));
  EXPECT_EQ(Status(failure).error().code(), Error(ErrorCode::refused, "busy").code());
}

TEST(Api, Problems) {
  const Schema schema = schema_of<Rows>();
  const AnyProblem any = to_any(Rows{8, 64, 1});
  EXPECT_EQ(schema.text(any), "rows=8 columns=64 type=f16 pitch=0");
  EXPECT_EQ(from_any<Rows>(any).columns, 64);
  EXPECT_THAT(schema.names(Role::size), ElementsAre("rows", "columns"));
  const Field& type = schema.fields[must(schema.position("type"))];
  EXPECT_EQ(type.parse(type.text(1)), 1);
  EXPECT_TRUE(schema == schema_of<Rows>() && any == any && AnyProblem{{1}} < any);
  EXPECT_EQ(schema_of<Foreign>().name, "foreign");
  EXPECT_GE(Schema::max_fields, 64U);
}

TEST(Api, DevicesAndRequests) {
  EXPECT_EQ(must(named_device("mi210")).name(), "gfx90a:104");
  alignas(256) const std::array<char, 32> bytes{};
  const Request request{Rows{}, Limits{Limits::unlimited, alignment_of({&bytes[16]})}};
  EXPECT_EQ(request.limits.alignment, 16U);
  EXPECT_EQ(alignment_of({bytes.data()}), Limits::full_alignment);
  EXPECT_EQ((Notes::fft | Notes::winograd) & Notes::fft, Notes::fft);
  EXPECT_EQ(id_of("a"), static_cast<Id>(0xAF63DC4C8601EC8CU));
  EXPECT_EQ(name_of(Origin::exact), "exact");
}

TEST(Api, Spans) {
  const std::vector<int> numbers{1, 2, 3};
  const Span<int> span = numbers;
  const Span<int>::value_type sum = span.front() + span[1] + span.back();
  EXPECT_EQ(sum, 6);
  EXPECT_EQ(span.subspan(1, 2).data(), span.begin() + 1);
  EXPECT_EQ(span.end(), span.begin() + span.size());
  EXPECT_TRUE(Span<int>().empty());
}

}  // namespace user
