"""Which files hold secrets, by their names, and the keys that other text may hold, by their forms."""

import re
from pathlib import PurePath

REMOVED = "[key removed]"

_SECRET_NAME = re.compile(
    r"\.(?:\w*env(?:rc)?|env[_-].*|dev\.vars)|.*\.env|env\.(?:local|dev\w*|prod\w*|staging)"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|tfvars|tfstate|secrets?)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|[._]netrc"
    r"|\.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|vault-token|s3cfg|boto|dockercfg|terraformrc|my\.cnf)"
    r"|\.(?:ssh|aws|azure|gnupg|kube|docker|password-store|mozilla)|\..*_history"
    r"|(?:.*[._-])?(?:secrets?|credentials?|service[_-]?account)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|txt|cfg|conf|csv)"
    r"|\.?(?:token|auth|local\.settings)\.json|kubeconfig|\.(?:secrets?|credentials?)",
    re.IGNORECASE,
)
_BARE_NAMES = ("secret", "secrets", "credential", "credentials")
# A name that goes on like this is a pattern for a secret file, or code about one.
_HARMLESS_ENDINGS = (
    ".example", ".sample", ".template", ".dist", ".md", ".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx",
    ".go", ".rs", ".java", ".kt", ".rb", ".c", ".h", ".cs",
)  # fmt: skip

_GAP = r"""(?:\\[rn]|[\s"'`+,;#*>\\])*+"""  # What stands between a key's lines, in a file or in a string.
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)"
    rf"((?:{_GAP}[A-Z][\w-]+: [^\n\\]*+){{0,4}}(?:{_GAP}[A-Za-z0-9+/=]{{32,}}+)+"
    rf"(?:(?:{_GAP}[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}-----END))?)"
)
_TOKEN = re.compile(
    r"\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|hf_|npm_|pypi-|AIza)([\w-]{24,})"
    r"|\b(?:glpat-|xox[abprs]-)([\w-]{20,})|\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    re.ASCII,
)
_SETTING = re.compile(
    r"^((?:export )?[A-Z0-9_]*(?:SECRET|PASSWORD|PASSWD|TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_KEY)=)"
    r"""(?:"[^"$\n]{6,}"|'[^'\n]{6,}'|[^\s"'$(`]{6,})$""",
    re.MULTILINE,
)


def is_secret_name(name: str) -> bool:
    """A copy or a variant of a secret file is one too: `prod.env.local`, `terraform.tfvars.json`, `site.pem~`."""
    if PurePath(name).suffix.lower() in _HARMLESS_ENDINGS or name.lower() in (".venv", ".virtualenv"):
        return False
    name = name.strip("~#")
    stems = [name[:place] for place, character in enumerate(name) if character == "." and place]
    return name.lower() in _BARE_NAMES or any(_SECRET_NAME.fullmatch(each) for each in [name, *stems])


def without_keys(text: str) -> str:
    """Every line stays where it was."""
    text = _PRIVATE_KEY.sub(lambda key: key[1] + REMOVED + "\n" * key[2].count("\n"), text)
    text = _TOKEN.sub(lambda token: REMOVED if _looks_random(token[1] or token[2] or token[3]) else token[0], text)
    return _SETTING.sub(lambda setting: setting[1] + REMOVED, text)


def _looks_random(body: str) -> bool:
    """A name is made of words, which are short or have few capitals and digits."""
    longest = max(re.split(r"[_-]", body), key=len)
    return len(longest) >= 10 and sum(not character.islower() for character in longest) >= len(longest) / 4
