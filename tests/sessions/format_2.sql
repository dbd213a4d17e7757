-- Format 2: the sessions of format 1 as two versions of one turn, with approvals, and a use by a script.
-- Every later version must open this. Never edit it: add a dump beside it for each new format.
PRAGMA user_version = 2;
CREATE TABLE sessions (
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
);
CREATE INDEX sessions_by_opening ON sessions (opened);
CREATE INDEX open_sessions ON sessions (owner) WHERE owner IS NOT NULL;
CREATE TABLE spans (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    PRIMARY KEY (session, start)
) WITHOUT ROWID;
CREATE INDEX spans_by_start ON spans (start);
CREATE TABLE events (place INTEGER PRIMARY KEY, typed_at REAL, data TEXT NOT NULL);
CREATE INDEX typed_events ON events (typed_at) WHERE typed_at IS NOT NULL;
CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER NOT NULL,
    base INTEGER,
    depth INTEGER NOT NULL,
    pieces BLOB NOT NULL
);
CREATE INDEX texts_by_place ON texts (place);
CREATE TABLE drafts (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, text TEXT NOT NULL);
CREATE TABLE partials (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, data TEXT NOT NULL);
CREATE VIRTUAL TABLE messages USING fts5(text, tokenize = 'unicode61 remove_diacritics 2', columnsize = 0);
CREATE TABLE uses (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    origin TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session, origin)
) WITHOUT ROWID;
CREATE TABLE versions (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    family INTEGER NOT NULL,
    PRIMARY KEY (session, turn)
) WITHOUT ROWID;
CREATE INDEX versions_by_family ON versions (family);
INSERT INTO sessions VALUES (1, 'ece6b4cdd6', NULL, 'research: tides', '', 'Dealer', 3, 1.79890189439631652829e+09, 1.79908740832704830163e+09, 27525, NULL);
INSERT INTO sessions VALUES (2, '2aaf7648f7', 'ece6b4cdd6', 'research: tides', 'And low tide?', 'Lessy', 2, 1.7989018943967802524e+09, 1.79890189439651799205e+09, 0, '67196896d5ca3766');
INSERT INTO spans VALUES (1, 4294967296, 4294967297);
INSERT INTO spans VALUES (1, 4294967297, 8589934592);
INSERT INTO spans VALUES (2, 4294967297, 4294967309);
INSERT INTO spans VALUES (2, 8589934592, 8589934593);
INSERT INTO spans VALUES (2, 8589934605, 12884901888);
INSERT INTO events VALUES (4294967296, NULL, '{"type":"session","id":"ece6b4cdd6","seed":7,"parent":null,"seq":0,"at":1798901894.3346076}');
INSERT INTO events VALUES (4294967297, NULL, '{"type":"module","module":"Lessy","model":"small","path":"","seq":1,"at":1798901894.3349464}');
INSERT INTO events VALUES (4294967298, NULL, '{"type":"step","pipeline":"research","index":0,"total":2,"module":"Lessy","status":"started","input":"tides","seq":2,"at":1798901894.3349822}');
INSERT INTO events VALUES (4294967299, 1.79890189433506608013e+09, '{"type":"user","text":"When is high tide?","module":"Lessy","kind":"typed","memory":"scoped","input":"","part":0,"attachments":[{"name":"notes.txt","text":"moon","image":""}],"seq":3,"at":1798901894.335066}');
INSERT INTO events VALUES (4294967300, NULL, '{"type":"model_request","module":"Lessy","model":"small","purpose":"reply","body":1,"window":4096,"usage":{"persona":60,"module":40,"tools":120,"history":30,"results":0},"cuts":[],"backend":"ollama","url":"http://127.0.0.1:11434","digest":"abc123","options":{"seed":7},"secret":false,"seq":4,"at":1798901894.3354843}');
INSERT INTO events VALUES (4294967301, NULL, '{"type":"rendered","request":4,"text":2,"seq":5,"at":1798901894.3355875}');
INSERT INTO events VALUES (4294967302, NULL, '{"type":"model_call","module":"Lessy","request":4,"outcome":"calls","prompt_tokens":251,"completion_tokens":20,"content":"{\"name\": \"web_fetch\", \"arguments\": {\"url\": \"https://example.org/tides\",}}","raw_calls":[],"thinking":"","preamble":"Let me look.","reason":"","seconds":0.0,"first_token_seconds":0.0,"tokens_per_second":0.0,"secret":false,"seq":6,"at":1798901894.3356118}');
INSERT INTO events VALUES (4294967303, NULL, '{"type":"tool_call","module":"Lessy","name":"web_fetch","arguments":{"url":"https://example.org/tides"},"raw":"{\"name\": \"web_fetch\", \"arguments\": {\"url\": \"https://example.org/tides\",}}","verdict":"repaired","reason":"trailing comma","by":"model","secret":false,"seq":7,"at":1798901894.3356476}');
INSERT INTO events VALUES (4294967304, NULL, '{"type":"tool_result","module":"Lessy","call":7,"name":"web_fetch","ok":true,"text":"Harbour news.\nHigh tide is at 14:02.\nFerry fares.","shown":"High tide is at 14:02.","reminder":"Answer the user.","tokens":9,"seconds":0.2,"sources":[{"title":"Tide table","ref":"https://example.org/tides"}],"state":{},"untrusted":false,"secret":false,"seq":8,"at":1798901894.335676}');
INSERT INTO events VALUES (4294967305, NULL, '{"type":"model_request","module":"Lessy","model":"small","purpose":"reply","body":3,"window":4096,"usage":{"persona":60,"module":40,"tools":120,"history":30,"results":0},"cuts":["web_fetch: kept 1 of 3 passages"],"backend":"ollama","url":"http://127.0.0.1:11434","digest":"abc123","options":{"seed":7},"secret":false,"seq":9,"at":1798901894.3357813}');
INSERT INTO events VALUES (4294967306, NULL, '{"type":"rendered","request":9,"text":4,"seq":10,"at":1798901894.3358626}');
INSERT INTO events VALUES (4294967307, NULL, '{"type":"model_call","module":"Lessy","request":9,"outcome":"answer","prompt_tokens":270,"completion_tokens":8,"content":"At **14:02**.","raw_calls":[],"thinking":"","preamble":"","reason":"","seconds":1.5,"first_token_seconds":0.0,"tokens_per_second":40.0,"secret":false,"seq":11,"at":1798901894.335883}');
INSERT INTO events VALUES (4294967308, NULL, '{"type":"answer","module":"Lessy","text":"At **14:02**.","thinking":"","incomplete":null,"sources":[{"title":"Tide table","ref":"https://example.org/tides"}],"unverified_urls":["https://example.org/x"],"unverified_quotes":[],"secret":false,"seq":12,"at":1798901894.3359032}');
INSERT INTO events VALUES (4294967309, NULL, '{"type":"pin","target":12,"on":true,"seq":13,"at":1798901894.3359897}');
INSERT INTO events VALUES (4294967310, NULL, '{"type":"notice","message":"Remembered: the user sails.","seq":14,"at":1798901894.3360145}');
INSERT INTO events VALUES (4294967311, NULL, '{"type":"guidance","model":"small","on":true,"reason":"three unusable replies","seq":15,"at":1798901894.3360329}');
INSERT INTO events VALUES (4294967312, NULL, '{"type":"compaction","module":"Lessy","turns_before":3,"results_before":3,"summary":"The user asked about tides.","edited":false,"secret":false,"seq":16,"at":1798901894.336052}');
INSERT INTO events VALUES (4294967313, NULL, '{"type":"module","module":"Dealer","model":"small","path":"","seq":17,"at":1798901894.3360734}');
INSERT INTO events VALUES (4294967314, NULL, '{"type":"user","text":"Deal.","module":"Dealer","kind":"query","memory":"scoped","input":"","part":0,"attachments":[],"seq":18,"at":1798901894.3360918}');
INSERT INTO events VALUES (4294967315, NULL, '{"type":"model_request","module":"Dealer","model":"small","purpose":"reply","body":5,"window":4096,"usage":{"persona":60,"module":40,"tools":120,"history":30,"results":0},"cuts":[],"backend":"ollama","url":"http://127.0.0.1:11434","digest":"abc123","options":{"seed":7},"secret":false,"seq":19,"at":1798901894.3362293}');
INSERT INTO events VALUES (4294967316, NULL, '{"type":"model_call","module":"Dealer","request":19,"outcome":"calls","prompt_tokens":250,"completion_tokens":12,"content":"","raw_calls":[],"thinking":"","preamble":"","reason":"","seconds":0.0,"first_token_seconds":0.0,"tokens_per_second":0.0,"secret":false,"seq":20,"at":1798901894.3362646}');
INSERT INTO events VALUES (4294967317, NULL, '{"type":"tool_call","module":"Dealer","name":"deck_of_cards","arguments":{"action":"draw"},"raw":"{}","verdict":"ok","reason":"","by":"model","secret":false,"seq":21,"at":1798901894.3362846}');
INSERT INTO events VALUES (4294967318, NULL, '{"type":"tool_result","module":"Dealer","call":21,"name":"deck_of_cards","ok":true,"text":"K♥ 9♠, total 19","shown":null,"reminder":"","tokens":0,"seconds":0.0,"sources":[],"state":{"deck":["9♠"]},"untrusted":false,"secret":true,"seq":22,"at":1798901894.3363035}');
INSERT INTO events VALUES (4294967319, NULL, '{"type":"model_request","module":"Dealer","model":"small","purpose":"reply","body":6,"window":4096,"usage":{"persona":60,"module":40,"tools":120,"history":30,"results":0},"cuts":[],"backend":"ollama","url":"http://127.0.0.1:11434","digest":"abc123","options":{"seed":7},"secret":true,"seq":23,"at":1798901894.336399}');
INSERT INTO events VALUES (4294967320, NULL, '{"type":"rendered","request":23,"text":7,"seq":24,"at":1798901894.3364706}');
INSERT INTO events VALUES (4294967321, NULL, '{"type":"model_call","module":"Dealer","request":23,"outcome":"calls","prompt_tokens":262,"completion_tokens":9,"content":"","raw_calls":[],"thinking":"my hole card","preamble":"","reason":"","seconds":0.0,"first_token_seconds":0.0,"tokens_per_second":0.0,"secret":true,"seq":25,"at":1798901894.336489}');
INSERT INTO events VALUES (4294967322, NULL, '{"type":"tool_call","module":"Dealer","name":"pile","arguments":{"cards":"9♠"},"raw":"pile(9♠)","verdict":"rejected","reason":"no tool for 9♠","by":"model","secret":true,"seq":26,"at":1798901894.3365073}');
INSERT INTO events VALUES (4294967323, NULL, '{"type":"model_request","module":"Dealer","model":"small","purpose":"retry","body":8,"window":4096,"usage":{"persona":60,"module":40,"tools":120,"history":30,"results":0},"cuts":[],"backend":"ollama","url":"http://127.0.0.1:11434","digest":"abc123","options":{"seed":7},"secret":true,"seq":27,"at":1798901894.336592}');
INSERT INTO events VALUES (4294967324, NULL, '{"type":"rendered","request":27,"text":9,"seq":28,"at":1798901894.3366563}');
INSERT INTO events VALUES (4294967325, NULL, '{"type":"model_call","module":"Dealer","request":27,"outcome":"answer","prompt_tokens":262,"completion_tokens":9,"content":"I show K♥ and 9♠[Hidden].","raw_calls":[],"thinking":"my hole card","preamble":"","reason":"","seconds":0.0,"first_token_seconds":0.0,"tokens_per_second":0.0,"secret":true,"seq":29,"at":1798901894.336675}');
INSERT INTO events VALUES (4294967326, NULL, '{"type":"answer","module":"Dealer","text":"I show K♥ and 9♠[Hidden].","thinking":"my hole card","incomplete":null,"sources":[],"unverified_urls":[],"unverified_quotes":[],"secret":true,"seq":30,"at":1798901894.3366945}');
INSERT INTO events VALUES (4294967327, NULL, '{"type":"compaction","module":"Dealer","turns_before":3,"results_before":3,"summary":"The dealer has total 19.","edited":false,"secret":true,"seq":31,"at":1798901894.396274}');
INSERT INTO events VALUES (4294967328, 1.79890189439631652829e+09, '{"type":"user","text":"Hit","module":"Dealer","kind":"typed","memory":"scoped","input":"","part":0,"attachments":[],"seq":32,"at":1798901894.3963165}');
INSERT INTO events VALUES (4294967329, NULL, '{"type":"error","message":"The server is down.","draft":"Hit","withdraws":32,"seq":33,"at":1798901894.3964133}');
INSERT INTO events VALUES (4294967330, NULL, '{"type":"approval_asked","kind":"edit","question":"Change tides.py?","detail":"-a\n+b","secret":false,"seq":34,"at":1799087408.3274574,"run":0,"parent_run":0,"depth":0}');
INSERT INTO events VALUES (4294967331, NULL, '{"type":"approval","asked":34,"kind":"edit","choice":"once","seq":35,"at":1799087408.3275428,"run":0,"parent_run":0,"depth":0}');
INSERT INTO events VALUES (4294967332, NULL, '{"type":"state","state":{"deck":["9♠"]},"seq":36,"at":1799087408.3276117,"run":0,"parent_run":0,"depth":0}');
INSERT INTO events VALUES (8589934592, NULL, '{"type":"session","id":"2aaf7648f7","seed":7,"parent":"ece6b4cdd6","seq":0,"at":1798901894.3965263}');
INSERT INTO events VALUES (8589934605, 1.79890189439663982394e+09, '{"type":"user","text":"And low tide?","module":"Lessy","kind":"typed","memory":"scoped","input":"","part":0,"attachments":[],"seq":13,"at":1798901894.3966398}');
INSERT INTO texts VALUES (1, 4294967300, NULL, 0, X'91C4DB7B226D6F64656C223A2022736D616C6C222C20226F7074696F6E73223A207B2273656564223A20377D2C20226D65737361676573223A205B7B22726F6C65223A202273797374656D222C2022636F6E74656E74223A2022596F7520617265204C657373792C2077686F2072656164732074696465207461626C65732077697468206772656174206361726520616E642071756F746573207468656D2065786163746C792E227D2C207B22726F6C65223A202275736572222C2022636F6E74656E74223A20225768656E206973206869676820746964653F227D5D7D');
INSERT INTO texts VALUES (2, 4294967301, NULL, 0, X'91C4753C7C73797374656D7C3E0A596F7520617265204C657373792C2077686F2072656164732074696465207461626C65732077697468206772656174206361726520616E642071756F746573207468656D2065786163746C792E0A3C7C757365727C3E0A5768656E206973206869676820746964653F0A');
INSERT INTO texts VALUES (3, 4294967305, 1, 1, X'929200CCD9C4392C207B22726F6C65223A2022746F6F6C222C2022636F6E74656E74223A20224869676820746964652069732061742031343A30322E227D5D7D');
INSERT INTO texts VALUES (4, 4294967306, 2, 1, X'92920075C4203C7C746F6F6C7C3E0A4869676820746964652069732061742031343A30322E0A');
INSERT INTO texts VALUES (5, 4294967315, 3, 2, X'9292005BC4396465616C20626C61636B6A61636B2E227D2C207B22726F6C65223A202275736572222C2022636F6E74656E74223A20224465616C2E227D5D7D');
INSERT INTO texts VALUES (6, 4294967319, 5, 3, X'929200CC92C43C2C207B22726F6C65223A2022746F6F6C222C2022636F6E74656E74223A20224B5C753236363520395C75323636302C20746F74616C203139227D5D7D');
INSERT INTO texts VALUES (7, 4294967320, NULL, 0, X'91C44B3C7C73797374656D7C3E0A596F75206465616C20626C61636B6A61636B2E0A3C7C757365727C3E0A4465616C2E0A3C7C746F6F6C7C3E0A4BE299A52039E299A02C20746F74616C2031390A');
INSERT INTO texts VALUES (8, 4294967323, 6, 4, X'919200CCCE');
INSERT INTO texts VALUES (9, 4294967324, 7, 1, X'9192004B');
INSERT INTO drafts VALUES (2, 'Thanks, and');
INSERT INTO partials VALUES (2, '{"type":"answer","module":"Lessy","text":"Around eight","thinking":"","incomplete":null,"sources":[],"unverified_urls":[],"unverified_quotes":[],"secret":false,"seq":0,"at":0.0}');
INSERT INTO messages (rowid, text) VALUES (4294967299, 'When is high tide?');
INSERT INTO messages (rowid, text) VALUES (4294967308, 'At **14:02**.');
INSERT INTO messages (rowid, text) VALUES (4294967314, 'Deal.');
INSERT INTO messages (rowid, text) VALUES (4294967326, 'I show K♥ and ??[Hidden].');
INSERT INTO messages (rowid, text) VALUES (4294967328, 'Hit');
INSERT INTO messages (rowid, text) VALUES (8589934605, 'And low tide?');
INSERT INTO uses VALUES (1, 'script', 1.79908740832719683646e+09);
INSERT INTO uses VALUES (1, 'terminal', 1.79890189439631652829e+09);
INSERT INTO uses VALUES (2, 'terminal', 1.7989018943967802524e+09);
INSERT INTO versions VALUES (1, 1, 4294967297);
INSERT INTO versions VALUES (2, 1, 4294967297);
