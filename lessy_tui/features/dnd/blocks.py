"""An entry as a compact stat block, with each number beside its full label."""

from fractions import Fraction
from typing import Any

Entry = dict[str, Any]

ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
_TRAITS = ("damage_vulnerabilities", "damage_resistances", "damage_immunities", "condition_immunities", "senses")
SECTIONS = {
    "special_abilities": "Traits",
    "actions": "Actions",
    "reactions": "Reactions",
    "legendary_actions": "Legendary Actions",
}
_PLUMBING = ("index", "name", "url", "updated_at", "image", "_id", "desc")


def describe(collection: str, entry: Entry) -> str:
    lines = {"monsters": _monster, "spells": _spell}.get(collection, _other)(entry)
    return "\n".join(filter(None, lines))


def in_words(value: Any) -> str:
    """Any of the API's values in plain words. A reference gives its name, and a path of the API nothing."""
    if isinstance(value, list):
        return ", ".join(filter(None, map(in_words, value)))
    if isinstance(value, dict):
        if value.keys() >= {"name", "index"} or "desc" in value:
            return ": ".join(filter(None, (in_words(value.get("name")), in_words(value.get("desc")))))
        if value.keys() == {"quantity", "unit"}:
            return f"{value['quantity']} {value['unit']}"
        parts = ((key.replace("_", " "), in_words(inner)) for key, inner in value.items() if key not in _PLUMBING[2:])
        return ", ".join(f"{key} {inner}" for key, inner in parts if inner)
    if isinstance(value, bool):
        return "yes" if value else ""
    return "" if value is None or str(value).startswith("/api/") else str(value)


def _line(label: str, value: Any) -> str:
    text = in_words(value)
    return f"{label.replace('_', ' ').title()} {text}" if text else ""


def _paragraphs(value: Any) -> list[str]:
    return [in_words(paragraph) for paragraph in (value if isinstance(value, list) else [value])]


def aside(text: Any) -> str:
    return f" ({text})" if text else ""


def _monster(entry: Entry) -> list[str]:
    kind = f"{entry.get('size', '')} {entry.get('type', '')}{aside(entry.get('subtype'))}".strip()
    armors = entry.get("armor_class")
    rating = entry.get("challenge_rating")
    scores = [(ability, entry[ability]) for ability in ABILITIES if isinstance(entry.get(ability), int)]
    bonuses = [(in_words(each.get("proficiency")), each.get("value", 0)) for each in entry.get("proficiencies") or []]
    lines = [
        in_words([entry.get("name"), kind, entry.get("alignment")]),
        _line("armor class", [armor_class(armor) for armor in armors] if isinstance(armors, list) else armors),
        _line("hit points", entry.get("hit_points")) + aside(entry.get("hit_points_roll") or entry.get("hit_dice")),
        _line("speed", entry.get("speed")),
        _line("challenge rating", None if rating is None else Fraction(rating))
        + aside("xp" in entry and f"{entry['xp']} XP"),
        ", ".join(f"{ability.title()} {score} ({(score - 10) // 2:+})" for ability, score in scores),
        *(
            _line(f"{kind}s", [f"{name.partition(': ')[2]} {bonus:+}" for name, bonus in bonuses if kind in name])
            for kind in ("Saving Throw", "Skill")
        ),
        *(_line(key, entry.get(key)) for key in (*_TRAITS, "languages")),
    ]
    for key, heading in SECTIONS.items():
        if features := entry.get(key):
            lines.append(f"{heading}:")
            lines += (f"- {each.get('name')}{aside(usage_of(each))}. {in_words(each.get('desc'))}" for each in features)
    return [*lines, *_paragraphs(entry.get("desc"))]


def armor_class(armor: Entry) -> str:
    worn = in_words(armor.get("armor") or armor.get("spell") or armor.get("condition") or armor.get("desc"))
    return f"{armor.get('value')}{aside(worn or (armor.get('type') == 'natural' and 'natural armor'))}"


def usage_of(feature: Entry) -> str:
    usage = feature.get("usage") or {}
    if lowest := usage.get("min_value"):
        return f"Recharge {lowest}" + ("-6" if lowest < 6 else "")
    if rests := usage.get("rest_types"):
        return f"Recharges after a {' or '.join(rests)} rest"
    return f"{usage['times']}/day" if "times" in usage else ""


def _spell(entry: Entry) -> list[str]:
    level, school = entry.get("level"), in_words(entry.get("school"))
    kind = f"Level {level} {school} spell" if level else f"{school} cantrip (Level 0)"
    concentration = "Concentration, " if entry.get("concentration") else ""
    area = entry.get("area_of_effect") or {}
    return [
        f"{entry.get('name')}, {kind}{aside(entry.get('ritual') and 'ritual')}",
        _line("casting time", entry.get("casting_time")),
        _line("range", entry.get("range")),
        _line("area", area and f"{area.get('size')}-foot {area.get('type')}"),
        _line("components", entry.get("components")) + aside(entry.get("material")),
        _line("duration", concentration + in_words(entry.get("duration"))),
        _line("classes", entry.get("classes")),
        *_paragraphs(entry.get("desc")),
        _line("at higher levels:", entry.get("higher_level")),
    ]


def _other(entry: Entry) -> list[str]:
    facts = (_line(f"{key}:", value) for key, value in entry.items() if key not in _PLUMBING)
    return [in_words(entry.get("name")), *facts, *_paragraphs(entry.get("desc"))]
