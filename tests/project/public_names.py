"""Lists what kernsel's headers make public. It relies on the layout that clang-format gives them."""
import re
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include/kernsel"
COMMENT_OR_TEXT = re.compile(r"""//.*|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])'""")
# Their members are public, though users never write their names.
UNNAMED_TYPES = ("EngineBuilder",)


def declarations(text):
    """Each declaration in a scope, as its head and what its braces hold."""
    start = opening = depth = 0
    for at, letter in enumerate(text):
        if letter in "({":
            if depth == 0 and letter == "{" and not opening:
                opening = at
            depth += 1
        depth -= letter in ")}"
        if depth == 0 and (letter == ";" or letter == "}" and not re.match(r"\s*[;,{]", text[at + 1:at + 40])):
            yield (text[start:opening], text[opening + 1:text.rindex("}", 0, at + 1)]) if opening else (text[start:at], "")
            start, opening = at + 1, 0


def without_angles(head):
    head, count = re.subn(r"<[^<>]*>", " ", head)
    return without_angles(head) if count else head


def names_in(text, owner="", public=True):
    """Pairs of the enclosing type, if any, and a name."""
    for head, body in declarations(text):
        for label in re.findall(r"\b(public|private|protected):(?!:)", head):
            public = label == "public"
        head = re.sub(r"\[\[.*?\]\]|KERNSEL_DETAIL_\w+|alignas\(\d+\)|\b(public|private|protected):", "", head)
        plain = without_angles(head.replace("template", "")).split("=")[0]
        if scope := re.match(r"\s*namespace (\w+)", plain):
            yield from names_in(body, public=public and scope[1] != "detail")
        elif kind := re.match(r"\s*(enum class|class|struct) +(\w+)\b(?!::)", plain):
            if body and public:
                yield owner, kind[2]
            if public and kind[1] == "enum class":
                yield from ((kind[2], value) for value in re.findall(r"(?:^|,)\s*(\w+)", body))
            elif public or kind[2] in UNNAMED_TYPES:
                yield from names_in(body, kind[2], kind[1] == "struct")
        elif public and not re.search(r"\boperator\b|->|~|\w::\w+ *(\(|$)|^\s*struct|using tl::", plain.split(") :")[0]):
            if owner and "detail::" in re.sub(r"\) *:.*|(?<!using )\b\w+ =.*", "", head, flags=re.DOTALL):
                continue
            declared = re.findall(r"\b([a-zA-Z]\w*)\s*(?:,|$)", plain.split("(")[0])
            yield from ((owner, name) for name in declared if name != owner)


def public_names(header):
    text = COMMENT_OR_TEXT.sub("", header.read_text()).replace("\\\n", "")
    macros = re.findall(r"^#define (KERNSEL_(?!DETAIL_)\w+)", text, re.MULTILINE)
    return [("", macro) for macro in macros] + list(dict.fromkeys(names_in(re.sub(r"(?m)^#.*", "", text))))
