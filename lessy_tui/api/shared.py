"""What is slow to set up, and can serve several sessions."""

from lessy_tui.api.models import Models
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.settings.config import Config


class Shared:
    """Connections, token counters and running MCP servers. Whoever makes it closes it."""

    def __init__(self, config: Config) -> None:
        self.models = Models(config)
        self.toolbox = Toolbox(config)

    async def close(self) -> None:
        await self.toolbox.close()
        await self.models.close()
