#include <iterator>
#include <sstream>

#include "support/tool.hpp"
#include "user.hpp"

namespace user {

inline std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

TEST(Api, TheCommandKeepsItsFlags) {
  const std::vector<std::pair<std::string, std::string>> released{
      {"select",
       "-d --device --top --all --format --full-names --time --borrow --no-top-up --layout --type "
       "-m --m -n --n -k --k --batch --trans-a --trans_a --trans-b --trans_b --a-type --a_type "
       "--b-type --b_type --d-type --d_type --lda --ldb --ldd --epilogue --workspace --set"},
      {"explain",
       "-d --device --top --full-names --borrow --no-top-up --layout --type -m --m -n --n -k --k "
       "--batch --trans-a --trans_a --trans-b --trans_b --a-type --a_type --b-type --b_type "
       "--d-type --d_type --lda --ldb --ldd --epilogue --workspace --set"},
      {"inspect", "-d --device --tree --solutions --index"},
      {"pack", "-d --device -o --output"},
      {"problems", "--layout --type --format"},
      {"report",
       "--problem -d --device --cache --fields --engine --no-locks --layout --type -o --html "
       "--format --borrow --kind --axes"},
      {"diff", "-d --device --new-device --borrow --layout --type -o --html --format"},
      {"export",
       "-d --device --format -o --output --from --like --git-version --extend --within --list "
       "--layout --type"},
      {"learn",
       "--kind -d --device --keep --model --feature --seed --threads --problem --cache --fields "
       "--engine --no-locks -o --output --curve --propose --among"},
      {"evaluate",
       "--kind -d --device --keep --model --feature --seed --threads --problem --cache --fields "
       "--engine --no-locks --hold-out --test --library"},
      {"results list",
       "--problem -d --device --cache --fields --engine --no-locks --entries --winners"},
      {"results export",
       "--problem -d --device --cache --fields --engine --no-locks -o --output --all"},
      {"results merge", "-o --output --no-locks"},
      {"replay", "--strategy --budget --seeds --first-seed --format"},
      {"policies", "--plugin --overrides --format"},
  };
  for (const auto& [command, flags] : released) {
    const std::string help = kernsel::test::run_tool(words_of(command + " --help")).out;
    for (const std::string& flag : words_of(flags)) {
      EXPECT_THAT(help, ::testing::ContainsRegex("\n  (-[^ ]*,)?" + flag + "[ ,\n]")) << command;
    }
  }
}

}  // namespace user
