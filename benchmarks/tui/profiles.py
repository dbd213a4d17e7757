"""How each client is started and pointed at the fake server."""

from dataclasses import dataclass, field

from benchmarks.tui.server import MODEL


@dataclass(frozen=True)
class Profile:
    """How to drive one client. `$URL` in env and files stands for the fake server."""

    command: str
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # under HOME; a *.db is SQL to run
    submit: str = "\r"


OTERM_STORE = f"""
CREATE TABLE chat (id INTEGER PRIMARY KEY, name, model, system, provider, parameters, tools, thinking);
CREATE TABLE message (id INTEGER PRIMARY KEY, chat_id, author, text, images DEFAULT '[]');
INSERT INTO chat VALUES (1, 'bench', '{MODEL}', NULL, 'ollama', '{{}}', '[]', 0);
PRAGMA user_version = {26 << 8};"""
ELIA_CONFIG = f'default_model = "ollama_chat/{MODEL}"\n[[models]]\nname = "ollama_chat/{MODEL}"\n'
LESSY_CONFIG = "web: {searxng_url: '$URL'}\ndnd: {url: '$URL'}\n"
LITELLM_ENV = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OLLAMA_API_BASE": "$URL"}
PROFILES = {
    "lessy": Profile("lessy", {"LESSY_MODEL": MODEL}, {".config/lessy/config.yaml": LESSY_CONFIG}),
    "oterm": Profile(
        "oterm",
        {"OLLAMA_URL": "$URL"},
        {".local/share/oterm/config.json": '{"splash-screen": false}', ".local/share/oterm/store.db": OTERM_STORE},
    ),
    "elia": Profile("elia", LITELLM_ENV, {".config/elia/config.toml": ELIA_CONFIG}, submit="\n"),
}
