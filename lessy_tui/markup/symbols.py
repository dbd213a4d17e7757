"""LaTeX's names for characters."""

import unicodedata


def _table(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def _greek() -> dict[str, str]:
    letters: dict[str, str] = {}
    for code in range(ord("α"), ord("ω") + 1):
        name = unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
        letters |= {name: chr(code), f"var{name}": chr(code), name.title(): chr(code).upper()}
    return letters


SYMBOLS = {
    **_greek(),
    **_table("""
        times × cdot · div ÷ pm ± mp ∓ ast * star ⋆ circ ∘ bullet • oplus ⊕ otimes ⊗ odot ⊙ setminus ∖
        le ≤ leq ≤ leqslant ≤ ge ≥ geq ≥ geqslant ≥ lt < gt > ne ≠ neq ≠ ll ≪ gg ≫ approx ≈ sim ∼ simeq ≃ cong ≅
        equiv ≡ propto ∝ perp ⊥ parallel ∥ mid | nmid ∤ vert | lvert | rvert | Vert ‖ lVert ‖ rVert ‖ | ‖
        in ∈ notin ∉ ni ∋ subset ⊂ subseteq ⊆ supset ⊃ supseteq ⊇ cup ∪ cap ∩ bigcup ⋃ bigcap ⋂
        emptyset ∅ varnothing ∅ forall ∀ exists ∃ neg ¬ lnot ¬ land ∧ wedge ∧ lor ∨ vee ∨ top ⊤ bot ⊥ vdash ⊢
        to → rightarrow → longrightarrow ⟶ leftarrow ← gets ← leftrightarrow ↔ rightleftharpoons ⇌ mapsto ↦
        Rightarrow ⇒ implies ⇒ Leftarrow ⇐ Leftrightarrow ⇔ iff ⇔ uparrow ↑ downarrow ↓ therefore ∴ because ∵
        sum ∑ prod ∏ int ∫ iint ∬ iiint ∭ oint ∮ partial ∂ nabla ∇ infty ∞ hbar ℏ ell ℓ aleph ℵ prime ′
        degree ° angle ∠ triangle △ square □ checkmark ✓ dagger † dots … ldots … cdots ⋯ vdots ⋮ ddots ⋱
        langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ lbrace { rbrace } colon :
        spadesuit ♠ heartsuit ♥ diamondsuit ♦ clubsuit ♣ { { } } % % $ $ & & # # _ _
    """),
    **dict.fromkeys([",", ";", ":", " ", "\n", "quad", "qquad"], " "),
    **dict.fromkeys(["mod", "bmod"], " mod "),
}
FUNCTIONS = {
    *("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"),
    *("log", "ln", "lg", "exp", "lim", "min", "max", "sup", "inf", "arg", "det", "dim", "ker", "deg", "gcd", "Pr"),
}
SILENT = {
    *("!", "left", "right", "middle", "displaystyle", "textstyle", "limits", "nolimits", "nonumber"),
    *(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")),
}
ACCENTS = _table("hat \u0302 tilde \u0303 bar \u0304 overline \u0305 dot \u0307 ddot \u0308 vec \u20d7")
MATRICES = {"matrix": "[]", "bmatrix": "[]", "pmatrix": "()", "vmatrix": "||", "cases": "{}"}
SUPERSCRIPTS = dict(zip("0123456789+-=()inkmxyabtT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿᵏᵐˣʸᵃᵇᵗᵀ", strict=True))
SUBSCRIPTS = dict(zip("0123456789+-=()aeijkmnptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₚₜₓ", strict=True))
