"""python -m benchmarks.recall.outdated

How often the model in config.yaml tells rightly whether a new fact outdates an old one. The pairs are model-written
and model-labelled. The question's wording was chosen on the first six of each list.
"""

import asyncio

from lessy_tui.backends.connect import connected
from lessy_tui.core.backend import Request
from lessy_tui.features.memory.questions import comparison
from lessy_tui.settings.config_file import load_config

OUTDATED = [
    ("Ysolde is alive and well.", "Ysolde was killed by a troll."),
    ("The user lives in Porto.", "The user has moved to Ghent."),
    ("Tam has 18 hit points.", "Tam has 11 hit points."),
    ("The north gate is locked.", "The north gate has been broken open."),
    ("The project uses npm.", "The project switched to pnpm."),
    ("Oren carries the amulet.", "Oren gave the amulet to Lisle."),
    ("Greve is the captain of the guard.", "Greve was dismissed from the guard."),
    ("The user is a vegetarian.", "The user eats meat again."),
    ("The release is on Friday.", "The release was moved to Monday."),
    ("The duke trusts the party.", "The duke has declared the party traitors."),
]
STILL_TRUE = [
    ("Ysolde is a smith.", "Ysolde has a daughter."),
    ("The user likes tea.", "The user likes jazz."),
    ("Tam has 18 hit points.", "Oren has 11 hit points."),
    ("The north gate is locked.", "The south gate is open."),
    ("The user is allergic to nuts.", "The user is allergic to penicillin."),
    ("Oren owes Lisle ten gold.", "Oren was wounded by a troll."),
    ("The user has a cat called Pip.", "The user has a dog called Rex."),
    ("The tests run with pytest.", "The tests need a database."),
    ("Greve is the captain of the guard.", "Greve fears the dark."),
    ("A troll killed Ysolde.", "A troll lives under the mill."),
]


async def main() -> None:
    config = load_config()
    async with connected(config.backend) as server:
        for label, pairs in (("contradicts", OUTDATED), ("adds", STILL_TRUE)):
            right = 0
            for old, new in pairs:
                ask = comparison(old, new)
                request = Request(config.model or "", list(ask.messages), config.num_ctx, schema=ask.schema)
                request.think, request.options, request.max_tokens = False, ask.options, ask.max_tokens
                reply = "".join([chunk.text async for chunk in server.stream(server.body(request))])
                right += f'"{label}"' in reply
                print(old, new, " ".join(reply.split()), flush=True)
            print(f"{label}: {right} of {len(pairs)}")


if __name__ == "__main__":
    asyncio.run(main())
