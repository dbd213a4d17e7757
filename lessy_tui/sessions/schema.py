"""The database's format. To change it, append a migration; never edit one that has been released.

An event's `place` is its session's number times 2**32, plus its seq. A session reads the places that its `spans`
name, so a fork copies no events, and a row lives for as long as any span covers it.
"""

SEQ_BITS = 32

MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE sessions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            parent TEXT,
            title TEXT NOT NULL DEFAULT '',
            branch TEXT NOT NULL DEFAULT '',
            module TEXT NOT NULL DEFAULT '',
            turns INTEGER NOT NULL DEFAULT 0,
            updated REAL NOT NULL,
            opened REAL NOT NULL,
            pid INTEGER NOT NULL,
            owner TEXT
        )""",
        "CREATE INDEX sessions_by_opening ON sessions (opened)",
        "CREATE INDEX open_sessions ON sessions (owner) WHERE owner IS NOT NULL",
        """CREATE TABLE spans (
            session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            start INTEGER NOT NULL,
            stop INTEGER NOT NULL,
            PRIMARY KEY (session, start)
        ) WITHOUT ROWID""",
        "CREATE INDEX spans_by_start ON spans (start)",
        "CREATE TABLE events (place INTEGER PRIMARY KEY, typed_at REAL, data TEXT NOT NULL)",
        "CREATE INDEX typed_events ON events (typed_at) WHERE typed_at IS NOT NULL",
        """CREATE TABLE texts (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            place INTEGER NOT NULL,
            base INTEGER,
            depth INTEGER NOT NULL,
            pieces BLOB NOT NULL
        )""",
        "CREATE INDEX texts_by_place ON texts (place)",
        "CREATE TABLE drafts (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, text TEXT NOT NULL)",
        "CREATE TABLE partials (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, data TEXT NOT NULL)",
        "CREATE VIRTUAL TABLE messages USING fts5(text, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0)",
    ),
    (
        # When each origin last used a session, which is what `-c` goes by.
        """CREATE TABLE uses (
            session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            origin TEXT NOT NULL,
            at REAL NOT NULL,
            PRIMARY KEY (session, origin)
        ) WITHOUT ROWID""",
        "INSERT INTO uses SELECT number, 'terminal', max(updated, opened) FROM sessions",
        # The sessions of one family hold different answers at the same turn.
        """CREATE TABLE versions (
            session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
            turn INTEGER NOT NULL,
            family INTEGER NOT NULL,
            PRIMARY KEY (session, turn)
        ) WITHOUT ROWID""",
        "CREATE INDEX versions_by_family ON versions (family)",
    ),
]

FORMAT_VERSION = len(MIGRATIONS)


def place(session: int, seq: int) -> int:
    return (session << SEQ_BITS) + seq


def seq_of(place: int) -> int:
    return place % (1 << SEQ_BITS)
