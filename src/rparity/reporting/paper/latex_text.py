"""Any text as LaTeX that prints it. pdfLaTeX stops at a Greek letter or a mathematical sign."""

import re
import unicodedata

_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa "
    "λlambda μmu νnu ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi "
    "ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
# Only those of plain LaTeX, so that a table needs no further package.
_SIGNS = (
    "∞infty ×times ≤leq ≥geq ⩽leq ⩾geq ≦leq ≧geq ≠neq ≈approx ≃simeq ≅cong ∼sim ≡equiv ∝propto "
    "≪ll ≫gg ≺prec ≻succ ∓mp ⋅cdot ∙cdot ∗ast ⋆star ★star ∘circ ●bullet ⊕oplus ⊗otimes √surd "
    "∑sum ∏prod ∫int ∂partial ∇nabla ∆Delta ∈in ∉notin ∩cap ∪cup ⊂subset ⊃supset ⊆subseteq "
    "⊇supseteq ∅emptyset ∀forall ∃exists ∧wedge ∨vee ⊥perp ∥parallel ∣mid ⋯cdots ℓell "
    "↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↗nearrow ↘searrow ↦mapsto"
)
_SPELLINGS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, either would be read as an option of the `\\` before it.
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        "′": "$'$",
        "—": r"\textemdash{}",
    }
    | dict.fromkeys("\u200b\u200e\u200f\u2060", "")  # Unseen in text copied from a web page.
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο⁄∕∶ʼ", "ABEZHIKMNOPTXo//:'", strict=True))
    | {each[0]: f"$\\{each[1:]}$" for each in f"{_GREEK} {_SIGNS}".split()}
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
# As on a mean or an estimate, where Unicode has no letter with the accent.
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot"}


def latex_text(text: str) -> str:
    letters = re.findall(f"(?s)(.)([{''.join(_ACCENTS)}]?)", unicodedata.normalize("NFC", text))
    return re.sub("-(?=-)", "-{}", "".join(_accented(*letter) for letter in letters))


def _accented(letter: str, accent: str) -> str:
    spelled = _spelled(letter)
    return f"$\\{_ACCENTS[accent]}{{\\mbox{{{spelled}}}}}$" if accent else spelled


def _spelled(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    if not kind.startswith("<") or (character < "\u0100" and kind not in _SCRIPTS):
        return character
    # Unicode says what it is made of: ₂ is a lowered 2, ⅓ is 1/3 and Ⅳ is IV.
    parts = latex_text("".join(chr(int(code, 16)) for code in codes))
    if kind == "<fraction>":
        return f"\\,{parts}"  # Else 1⅓ would read 11/3.
    return f"{_SCRIPTS[kind]}{{{parts}}}" if kind in _SCRIPTS else parts
