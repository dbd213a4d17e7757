"""python -m benchmarks.library quality | indexing | search | pdf | memory | kills | reading | folders"""

import os
import tempfile
from pathlib import Path

import click

from benchmarks.library import kills, memory, quality, reading, speed


@click.group(
    commands=[
        quality.quality,
        speed.indexing,
        speed.search,
        speed.pdf,
        memory.memory,
        kills.kills,
        reading.reading,
        reading.folders,
    ]
)
@click.option("--home", type=Path, help="Keep the library here, so that a second run need not index again.")
@click.pass_context
def main(ctx: click.Context, home: Path | None) -> None:
    os.environ["LESSY_HOME"] = str(home or ctx.with_resource(tempfile.TemporaryDirectory()))


main()
