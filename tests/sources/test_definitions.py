import re

import pytest

from copydesk.sources.library import Library
from tests.sources.made import source_of

# Each line that has a mark such as @Log.add stands in that definition. @- stands in none.
SAMPLES = {
    "a.py": """
def size(log): return len(log)  # @size
def head(log): return log[0]  # @head

# A remark on the whole file. @-

try:
    def fast(): ...  # @fast
except ImportError:  # @-
    pass
class Log:
    # Adds. @Log.add
    @traced
    def add(self):
        def undo(): ...  # @Log.add.undo
        return undo  # @Log.add
    LIMIT = 3  # @Log
""",
    "a.go": """
func (l *Log) Len() int { return len(l.entries) } // @Log.Len
func (l *Log) Cap() int { return cap(l.entries) } // @Log.Cap

const limit = 64 // @-

// Usage explains. @Usage
func Usage(
\tname string,
) string {
\ttext := `
func Fake() {
`
\tif name == "" {
\t\tgoto done
\t}
done:
\treturn text // @Usage
}

var closed = errors.New("closed") // @-
""",
    "a.ts": """
export class Log {
  limit = 3; // @Log
  /**
   * function fake() {
   */
  async add(entry: string): Promise<void> {
    if (entry) {
      save(entry, () => {
        done(); // @Log.add
      });
    }
  }
  get size() { return this.entries.length; } // @Log.size
  clear = () => {
    this.entries = []; // @Log.clear
  };
}
const log = new Log(); // @-
describe("log", () => {
  run(); // @-
});
""",
    "A.cs": """
namespace Store
{
    public class Log
    {
        public int Size() { return size; } // @Log.Size
        public int Head() => head; // @Log.Head
        private int limit = 3; // @Log
        void Clear()
        {
            Reset(size); // @Log.Clear
        }
    }
}
""",
    "a.c": """
#include <log.h> /* @- */
int size(struct log *l) { return l->size; } /* @size */
static int
add(struct log *l)
{
    struct entry e; /* @add */
#ifdef SYNC
    sync(l);
#endif
out:
    return 0; /* @add */
}
#define LIMIT 64 /* @- */

int total = 0; /* @- */
""",
    "a.rs": """
mod store {
    impl<T: Clone> Drop for Log<T> {
        fn drop(&mut self) {
            self.sync(); // @Log.drop
        }
        const LIMIT: usize = 3; // @Log
    }
}
static TOTAL: u8 = 0; // @-
""",
    "a.rb": """
class Log
  def self.open
    new # @Log.open
  rescue IOError
    nil # @Log.open
  end
  LIMIT = 3 # @Log
  def empty?
    true # @Log.empty?
  end
end
run # @-
""",
    "a.sh": """
clean() {
  rm -r build/* # @clean
}
clean # @-
""",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_code_is_credited_to_the_definition_that_holds_it(name):
    source = source_of(name, SAMPLES[name])
    marks = list(re.finditer(r"(?<=[^ ] )@(\S+)", source.text))
    assert [source.heading_at(mark.start()) or "-" for mark in marks] == [mark[1] for mark in marks]


@pytest.mark.parametrize("name", SAMPLES)
def test_no_passage_or_sentence_runs_into_another_definition(name):
    source = source_of(name, SAMPLES[name])
    library = Library([source])
    for passage in library.passages:
        for receipt in [passage, *library.whole_sentences(passage)]:
            assert source.heading_at(receipt.start) == source.heading_at(receipt.end - 1)


@pytest.mark.parametrize(
    ("name", "code", "definitions"),
    [
        ("a.py", 'class A:\n    """\ndef no():\n"""\n    async def b(self): ...\nx = 1', ["A", "A.b", ""]),
        ("a.go", "type Log struct {\n}\n// Add adds.\nfunc (l *Log) Add() {\n\treturn f(x)\n}", ["Log", "Log.Add"]),
        ("a.rs", "pub struct A;\nimpl Drop for A {\n    pub(crate) async fn b() {}\n}", ["A", "A", "A.b"]),
        ("a.ts", "export const a = async (b) => {\n  if (b) {\n}};\nexport default function c() {}", ["a", "c"]),
        ("a.c", "static int a(void);\nint b(int c)\n{\n  if (c) {\n  }\n}\nstruct d {\n};", ["b", "d"]),
        ("A.java", "public class A {\n    private int b;\n    public int c() {\n    }\n}", ["A", "A.c"]),
    ],
)
def test_definitions(name, code, definitions):
    assert [heading.title for heading in source_of(name, code).headings] == definitions
