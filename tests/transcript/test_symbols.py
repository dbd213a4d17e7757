"""No number, name or path changes, in the chat or in an export."""

import random
import re
from html import unescape

import pytest

from lessy_tui.sessions.export.parser import markdown_parser
from lessy_tui.ui.transcript.document import Document, whole_document

AS_WRITTEN = [
    "So 5*6*7 = 210, and $2*3*4$ is 24.",
    "x**2 + y**2 = 2**3**4, a*b*c, (a+b)*(c+d)*e and 长*宽*高",
    "f(*args, **kwargs) gives n*m, and *ptr gives 2*3",
    "SELECT COUNT(*), t.* FROM t WHERE COUNT(*) > 1 AND a = '*' OR b = '*'",
    "*.py, src/*/test/*.py, **/*.js, **/node_modules/**, test_*, *.* and *.tar.*",
    "*/5 * * * * and /* a comment */",
    "Edit __init__.py, __name__ == __main__, _private_, __slots__, _fit and coef_",
    r"C:\Users\ann\.config, \\server\share\$data, C:\tmp\_build\*.txt, src\__init__.py, ..\..\[id] and D:\ ",
    r"^\d+\.\d+\(x\)$ and sed 's/\./\-/'",
    "It costs $5 or $10, US$3, $HOME/$USER, ${a}_${b}, $my_var$ and 5$ or 6$.",
    "handlers[name](event), a[hidden] and m[i][j](x)",
    r"$\unknown{x}_1 * y_2 * z$ and \(\frac{1\)",
]
READABLE = {
    r"Inline \( a_1 \) and $\{x\}_{i} \, \{y\}_{j}$.": "Inline a₁ and {x}ᵢ {y}ⱼ.",
    r"$x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}$": "x = (-b ± √(b² - 4ac))/(2a)",
    r"$2\frac{1}{2}$, $\frac{1}{2}x$, $\frac{3}{4}$ and $1/\frac{a}{b}$": "2(1/2), (1/2)x, 3/4 and 1/(a/b)",
    r"$6.02 \times 10^{23}$, $2^10$, $e^{i\pi}$, $90^\circ$, \(x_max\)": "6.02 × 10²³, 2¹⁰, e^(iπ), 90°, x_max",
    r"\[\sum_{i=1}^{n} i \le \left(\alpha\right) \text{ if a_b }\]": "∑ᵢ₌₁ⁿ i ≤ (α) if a_b",
    r"$$\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \in \mathbb{R}$$": "(1, 2; 3, 4) ∈ ℝ",
    "So:\n$$\n\\sin x\n- 3\n=\n\\sqrt{2}\n$$": "So:\nsin x - 3 = √2",
    "\\[\n\\begin{aligned}\na &= 1 \\\\\nb &= 2\n\\end{aligned}\n\\]": "a = 1\nb = 2",
    r"1\. not \*slanted\*, my\_long\_name, \[1\], \$5": "1. not *slanted*, my_long_name, [1], $5",
}
EMPHASIS = {
    "**注意：**这是重点。": "<strong>注意：</strong>这是重点。",
    "これは**「重要」**です、**값(value)**은": "これは<strong>「重要」</strong>です、<strong>값(value)</strong>은",
    "**5*6*7** and **__init__.py**": "<strong>5*6*7</strong> and <strong>__init__.py</strong>",
    "**A* search**, *so*. **Note:**text": "<strong>A* search</strong>, <em>so</em>. <strong>Note:</strong>text",
    "***both*** and **a *b***": "<em><strong>both</strong></em> and <strong>a <em>b</em></strong>",
    "**a**/**b**, **.env**": "<strong>a</strong>/<strong>b</strong>, <strong>.env</strong>",
    "**N**ew": "<strong>N</strong>ew",
    "_Pride and Prejudice_, *(aside)*": "<em>Pride and Prejudice</em>, <em>(aside)</em>",
    "**$5** to **$10**, **`a*`**": "<strong>$5</strong> to <strong>$10</strong>, <strong><code>a*</code></strong>",
    '*"Run!"* and *...then*': "<em>&quot;Run!&quot;</em> and <em>...then</em>",
}


def shown(document):
    return "\n".join(line.text.rstrip() for block in document.blocks() for line in block.lines(200))


def without_tags(html):
    return unescape(re.sub(r"<[^>]+>", "", html)).strip()


@pytest.mark.parametrize(("text", "expected"), {**{text: text.strip() for text in AS_WRITTEN}, **READABLE}.items())
def test_the_chat_and_the_exports_show_the_same_characters(text, expected):
    assert shown(whole_document(text)) == expected
    assert without_tags(markdown_parser().render(text)) == expected


@pytest.mark.parametrize(("text", "html"), EMPHASIS.items())
def test_emphasis_is_still_emphasis(text, html):
    assert markdown_parser().renderInline(text) == html
    assert shown(whole_document(text)) == without_tags(html)


def test_a_product_gains_no_mark_while_it_streams():
    document, text = Document(), "So 5*6*7 = 210 in __init__.py"
    for character in text:
        document.feed(character)
        assert text.startswith(shown(document))


def test_an_export_keeps_a_lists_own_numbers():
    assert '<li value="1939">' in markdown_parser().render("1914. One war\n1939. Another")


def test_no_mixture_of_marks_loses_a_letter_or_a_digit():
    pieces = [*"*_$\\{}^[]() \n`&~", "**", "$$", "\\(", "\\)", "\\[", "\\]", "7", "Ж", "\\frac", "\\sqrt", "\\text"]
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=14))
        for result in (shown(whole_document(text)), markdown_parser().render(text)):
            assert result.count("Ж") + result.count("%D0%96") >= text.count("Ж"), text
