"""A monster's entry as Markdown, in the order and wording of a printed stat block."""

import re
from fractions import Fraction

from lessy_tui.core.events import Source
from lessy_tui.features.dnd.blocks import ABILITIES, SECTIONS, Entry, armor_class, aside, in_words, usage_of
from lessy_tui.features.dnd.difficulty import RATINGS, xp_of
from lessy_tui.text import printable

DOCUMENT = Source("System Reference Document 5.1", "https://dnd.wizards.com/resources/systems-reference-document")
LICENCE = Source("The SRD's licence", "https://creativecommons.org/licenses/by/4.0/legalcode")
# The licence prescribes these words.
CREDIT = (
    "This work includes material taken from the System Reference Document 5.1 (“SRD 5.1”) by Wizards of the Coast "
    f"LLC and available at {DOCUMENT.ref}. The SRD 5.1 is licensed under the Creative Commons Attribution 4.0 "
    f"International License available at {LICENCE.ref}."
)

_MARKUP = re.compile(r"[\\`*_\[\]<|#]")
_ATTACK_LABEL = re.compile(r"(?:Melee|Ranged|Melee or Ranged) (?:Weapon|Spell) Attack:|\bHit:")
_DEFENCES = ("damage_vulnerabilities", "damage_resistances", "damage_immunities", "condition_immunities")


def literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def rating_of(monster: Entry) -> str:
    return str(Fraction(monster["challenge_rating"]))


def monster_xp(monster: Entry) -> int:
    """By the challenge rating, since the API's own figure is wrong for a few monsters. Rating 0 may be worth none."""
    rating = monster["challenge_rating"]
    return int(monster.get("xp", xp_of(0))) if rating == 0 else xp_of(rating)


def is_complete(monster: Entry) -> bool:
    return monster.get("challenge_rating") in RATINGS and bool(monster.get("name")) and "hit_points" in monster


def kind_of(monster: Entry) -> str:
    return f"{monster.get('size', '')} {monster.get('type', '')}{aside(monster.get('subtype'))}".strip()


def armor_of(monster: Entry) -> str:
    armors = monster.get("armor_class")
    return in_words([armor_class(armor) for armor in armors] if isinstance(armors, list) else armors)


def stat_block(monster: Entry) -> str:
    dice = re.sub(r"(?<=\d)([+-])", r" \1 ", monster.get("hit_points_roll") or monster.get("hit_dice") or "")
    basics = {
        "Armor Class": armor_of(monster),
        "Hit Points": f"{monster['hit_points']}{aside(dice)}",
        "Speed": _speed(monster.get("speed") or {}),
    }
    parts = [
        f"### {literal(monster['name'])}",
        f"*{literal(in_words([kind_of(monster), monster.get('alignment')]) or 'Monster')}*",
        _labelled(basics),
        _abilities(monster),
        _labelled(_details(monster)),
    ]
    for key, heading in SECTIONS.items():
        if features := monster.get(key):
            parts.append("---" if key == "special_abilities" else f"#### {heading}")
            parts += map(_feature, features)
    lines = "\n\n".join(filter(None, parts)).split("\n")
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def _labelled(values: dict[str, str]) -> str:
    return "  \n".join(f"**{label}** {literal(value)}" for label, value in values.items() if value)


def _speed(speeds: Entry) -> str:
    modes = [f"{mode} {far}" for mode, far in speeds.items() if mode not in ("walk", "hover")]
    return ", ".join([speeds.get("walk", "0 ft."), *modes]) + aside(speeds.get("hover") and "hover")


def _abilities(monster: Entry) -> str:
    scores = {ability[:3].upper(): monster[ability] for ability in ABILITIES if ability in monster}
    rows = [list(scores), [":-:"] * len(scores), [f"{score} ({(score - 10) // 2:+})" for score in scores.values()]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) if scores else ""


def _details(monster: Entry) -> dict[str, str]:
    bonuses: dict[str, list[str]] = {"Saving Throw": [], "Skill": []}
    for each in monster.get("proficiencies") or []:
        kind, _, name = in_words(each.get("proficiency")).partition(": ")
        bonuses.setdefault(kind, []).append(f"{name.title() if name.isupper() else name} {each.get('value', 0):+}")
    return {
        "Saving Throws": ", ".join(bonuses["Saving Throw"]),
        "Skills": ", ".join(bonuses["Skill"]),
        **{key.replace("_", " ").title(): in_words(monster.get(key)).lower() for key in _DEFENCES},
        "Senses": in_words(monster.get("senses")).replace("passive perception", "passive Perception"),
        "Languages": in_words(monster.get("languages")) or "—",
        "Challenge": f"{rating_of(monster)} ({monster_xp(monster):,} XP)",
    }


def _feature(feature: Entry) -> str:
    text = _ATTACK_LABEL.sub(r"*\g<0>*", literal(in_words(feature.get("desc"))))
    return f"***{literal(in_words(feature.get('name')))}{aside(usage_of(feature))}.*** {text}"
