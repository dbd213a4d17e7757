"""The settings in `config.yaml`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class BackendConfig(Settings):
    kind: Literal["ollama", "openai"] = "ollama"
    url: str | None = None
    api_key_env: str | None = None


class WebConfig(Settings):
    searxng_url: str | None = None
    allow_hosts: list[str] = []


class DndConfig(Settings):
    url: str = "https://www.dnd5eapi.co"


class SpeechConfig(Settings):
    url: str | None = None
    voice: str = "alloy"
    model: str = "tts-1"


class LibraryConfig(Settings):
    chroma_url: str | None = None


class McpOAuth(Settings):
    """For a server that does not register clients by itself."""

    model_config = ConfigDict(extra="ignore")

    client_id: str | None = None
    client_secret: str | None = None
    issuer: str | None = None
    scopes: list[str] | None = None
    redirect_uri: str | None = None


class McpServer(Settings):
    model_config = ConfigDict(extra="ignore")

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    type: str | None = None
    headers: dict[str, str] = {}
    oauth: McpOAuth = Field(default_factory=McpOAuth)


class Config(Settings):
    model: str | None = None
    num_ctx: int = Field(32768, ge=512)
    options: dict[str, Any] = {}
    embedding_model: str | None = "nomic-embed-text"
    embedding_backend: BackendConfig | None = None
    rerank_model: str | None = None
    rerank_backend: BackendConfig | None = None
    read_ahead: bool | None = None
    persona: str | None = None
    backend: BackendConfig = Field(default_factory=BackendConfig)
    web: WebConfig = Field(default_factory=WebConfig)
    dnd: DndConfig = Field(default_factory=DndConfig)
    speech: SpeechConfig = Field(default_factory=SpeechConfig)
    library: LibraryConfig = Field(default_factory=LibraryConfig)
    mcp_servers: dict[str, McpServer] = {}
    mcp_tools: dict[str, list[str]] = {}
    theme: str = "lessy"
    keys: dict[str, str] = {}
