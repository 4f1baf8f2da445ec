#include <random>

#include <kernsel/formats/detail/table_reader.hpp>
#include <kernsel/formats/detail/table_writer.hpp>

#include "support/files.hpp"
#include "support/results.hpp"

namespace kernsel::test {
namespace {

/// Each row as `name size time`, or the error.
std::string rows_of(const TextSource& source) {
  auto table = detail::TableReader::open(source, {"name", "size", "time_us"});
  if (!table) return error_of(table);
  std::string rows;
  const Status status = table->for_each_row([&]() -> Status {
    KERNSEL_ASSIGN(const auto size, table->integer(*table->find("size")));
    KERNSEL_ASSIGN(const auto time, table->real(*table->find("time_us")));
    rows += fmt::format("{} {} {}|", table->text(*table->find("name")), size, time);
    return {};
  });
  return status ? rows : error_of(status);
}

std::string rows_in(std::string_view text) { return rows_of(TextSource::memory(text, "t.csv")); }

TEST(TableReader, GivesTheSameRowsHoweverTheTableWasSaved) {
  for (const std::string_view text : {
           "name,size,time_us\na,1024,1.5\nb,8,2\n",
           "name,size,time_us\na,1024,1.5\nb,8,2",
           "\xEF\xBB\xBFname,size,time_us\r\na,1024,1.5\r\nb,8,2\r\n",
           "name,size,time_us\ra,1024,1.5\rb,8,2\r",
           "sep=;\nname;size;time_us\na;1024;1,5\nb;8;2\n;;\n",
           "name\tnote\tsize\ttime_us\na\t\t1024\t1.5\nb\t\t8\t2\n",
           "Times, \"final\" run\n\nNAME , Size,Time us\n a , 1024.0 ,15e-1\n  \n# off\nb,8,2\n",
           "\"time_us\",\"size\",\"name\",\n\"1.5\",\"1024\",\"a\",\n2,8,b,\n",
           "```csv\nname,size,time_us\na,1024,1.5\nname,size,time_us\nb,8,2\n```\n",
       }) {
    EXPECT_EQ(rows_in(text), "a 1024 1.5|b 8 2|") << text;
  }
}

TEST(TableReader, NamesThePlaceAndCauseOfAFault) {
  const std::string header = "title\nname,size,time_us\n";
  EXPECT_THAT(rows_in(header + "a,12abc,1\n"), mentions("t.csv, line 3", "'size'", "'12abc'"));
  EXPECT_THAT(rows_in(header + "a,2.000,1\n"), mentions("line 3", "thousands"));
  EXPECT_THAT(rows_in(header + "a,1e30,1\n"), mentions("line 3", "too large"));
  EXPECT_THAT(rows_in(header + "a,1,\n"), mentions("'time_us'", "empty"));
  EXPECT_THAT(rows_in(header + "\na,1,024,1\n"), mentions("line 4", "4 cells", "has 3"));
  EXPECT_THAT(rows_in(header + "Total,1,1\n"), mentions("line 3", "totals"));
  EXPECT_THAT(rows_in(header + "#N/A,1\n"), mentions("line 3", "2 cells"));
  EXPECT_THAT(rows_in(header + "\"a,1,1\nb,1,1\n"), mentions("line 3", "never closed"));
  EXPECT_THAT(rows_in(header + "a\"b,1,1\n"), mentions("line 3", "quote"));
  EXPECT_THAT(rows_in("name;size;time_us\na;1;1,5\nb;1;1.234\n"), mentions("line 3", "ambiguous"));
  EXPECT_THAT(rows_in("name;size;time_us\na;1;768\nb;1;1.024\n"), mentions("line 3", "thousands"));
  EXPECT_THAT(rows_in("title\nname,size\n"), mentions("line 2", "no column 'time_us'"));
  EXPECT_THAT(rows_in("name,size,size,time_us\n"), mentions("'size' twice"));
  EXPECT_THAT(rows_in("\n"), mentions("t.csv is empty"));
  EXPECT_THAT(rows_in("\xFF\xFEn"), mentions("UTF-16"));
  EXPECT_THAT(rows_in(header + std::string(2 << 20, 'x')), mentions("line 3", "limit"));
  EXPECT_THAT(rows_of("/no/such.csv"), mentions("/no/such.csv", "No such file"));
  EXPECT_THAT(rows_of("/"), mentions("directory"));
}

TEST(TableReader, ReadsGzipAcrossBuffersAndNoticesWhenItIsCutShort) {
  std::string text = "name,size,time_us\r\n";
  for (int i = 0; i < 30000; ++i) text += fmt::format("a,{},1\r\n", i);
  const TemporaryFolder folder;
  gzFile file = gzopen(folder.path("t.gz").c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  auto table = must(detail::TableReader::open(folder.path("t.gz"), {"size"}));
  std::int64_t count = 0;
  must(table.for_each_row([&]() -> Status {
    const bool right = table.integer(1) == count && table.line() == std::size_t(count) + 2;
    ++count;
    return right ? Status{} : table.failure("wrong row");
  }));
  EXPECT_EQ(count, 30000);
  const std::string whole = contents_of(folder.path("t.gz"));
  EXPECT_THAT(rows_of(folder.write("cut.gz", whole.substr(0, whole.size() - 9))),
              mentions("cut.gz", "cut short"));
}

TEST(TableWriter, KeepsFormulasAsText) {
  detail::TableWriter writer;
  writer.row("=1+1", "@x", " -2", -2, 0.1, "a[b=1,c=2]", "x;=1");
  EXPECT_EQ(writer.take(), "'=1+1,'@x,' -2,-2,0.1,\"a[b=1,c=2]\",\"x;=1\"\n");
}

TEST(TableWriter, WritesAnyTextSoThatItIsReadBackUnchanged) {
  constexpr std::string_view letters = "a=+-@'\",; \t\r\n#`";
  std::mt19937 random(1);
  std::vector<std::string> texts(3000);
  detail::TableWriter writer;
  writer.row("text", "number");
  for (std::string& text : texts) {
    for (auto left = random() % 6; left > 0; --left) text += letters[random() % letters.size()];
    writer.row(text, 1);
  }
  const std::string csv = writer.take();
  auto table = must(detail::TableReader::open(TextSource::memory(csv), {"text"}));
  std::vector<std::string> read;
  must(table.for_each_row([&] {
    read.emplace_back(table.text(0));
    return Status{};
  }));
  EXPECT_EQ(read, texts);
}

}  // namespace
}  // namespace kernsel::test
