"""The third of the questions that is kept out of tuning. Do not read this file, or these tasks' prompts, to tune."""

from benchmarks.thesis.question import Question

QUESTIONS = [
    Question("search", "lighthouse.lit", "when was {it} first lit", 450),
    Question(
        "search",
        "software.connections",
        "We keep getting refused clients in staging and haven't touched the config. How many simultaneous "
        "connections does {it} accept out of the box?",
        6500,
    ),
    Question("search", "viaduct.length", "Search for {it} and give me its length in metres.", 1600),
    Question("search", "company.chief", "who's the CEO of {it}?", 2800),
    Question(
        "search",
        "abbey.bell",
        "Hi! We visited {it} on Sunday and the guide told us what the largest bell is called, but it's gone clean "
        "out of my head. Could you find it?",
        18000,
    ),
    Question("search", "observatory.founder", "Which astronomer established {it}? Just the name is fine.", 1100),
    Question("search", "festival.began", "how far back does {it} go, what year did it start", 300),
    Question(
        "search",
        "lighthouse.steps",
        "Mum wants to go up {it} but her knees aren't great. How many stairs would she be climbing?",
        9000,
    ),
    Question(
        "search",
        "company.town",
        "Please find out where {it} has its head office. I have to fill in a customs form.",
        38000,
    ),
    Question("search", "viaduct.river", "doing a crossword and stuck on the river that flows beneath {it}, help", 750),
    Question("search", "observatory.altitude", "How high above sea level is {it}?", 26000),
    Question(
        "url",
        "software.port",
        "Setting up firewall rules for {it}. The docs are at {url}, which port does it listen on by default?",
        13000,
    ),
    Question("url", "abbey.manuscripts", "how many manuscripts are in the library {url}", 350),
    Question(
        "url",
        "lighthouse.keeper",
        "My aunt sent me this: {url}\n\nShe reckons we're related to the first keeper of {it}. What was the keeper's"
        " name?",
        5500,
    ),
    Question("url", "company.staff", "Take a look at {url} and report the current headcount of {it}.", 2100),
    Question("url", "observatory.comet", "What name does {url} give for the comet that was discovered at {it}?", 40000),
    Question(
        "url", "abbey.fire", "Source: {url}\nQuestion: in what year did {it} lose its west wing to a blaze?", 28000
    ),
    Question(
        "url",
        "festival.prize",
        "can you skim {url} for me, i just need the name of the cup the best performer gets. thanks",
        950,
    ),
    Question(
        "feed",
        "hoard",
        "{url} is the RSS for our regional paper. How many silver coins did that farmer find near {it}?",
    ),
    Question("feed", "mayor", "who won the mayoral election in {it}? should be somewhere in {url}"),
    Question(
        "feed",
        "storm",
        "Pull up the feed at {url}, find the item on the storm at {it}, and tell me where boats were diverted to.",
    ),
    Question(
        "feed",
        "ferry",
        "Good news, the {it} ferry is finally running again! What's its capacity since the refit? I saw it on "
        "{url} this morning.",
    ),
    Question("feed", "school", "Number of pupil places at the new {it} school, from this feed: {url}"),
    Question(
        "stat_block",
        "armor",
        "One of my players rolled a 19 to hit the {it} and I don't have the book with me. What is its armor class?",
    ),
    Question("stat_block", "hit_points", "5e {it}, max hp?"),
    Question("stat_block", "fly", "if the {it} takes to the air how many feet can it move in a turn, without dashing"),
    Question(
        "stat_block", "language", "Tell me what's listed under languages for the {it}. I'm prepping Saturday's game."
    ),
    Question(
        "library",
        "debt",
        "I'm halfway through an essay on these stories. How many crowns did {it} turn out to owe the miller?",
    ),
    Question("library", "key", "who got the crypt key from {it}"),
    Question(
        "library",
        "portrait",
        "Look through my documents and find the year marked in the corner of the painting of {it}.",
    ),
    Question(
        "library",
        "horse",
        "{it} would only ever ride one grey mare. What was her name? It's in one of the books I added.",
    ),
    Question(
        "two_hops",
        "viaduct.designer.school",
        "For a school project I need to know who designed {it} and which college that engineer attended.",
        900,
    ),
    Question(
        "two_hops",
        "abbey.architect.birthplace",
        "what village was the architect who rebuilt {it}'s cloister born in",
        2600,
    ),
    Question(
        "two_hops",
        "observatory.founder.memoir",
        "I'm thinking of reading the autobiography of the astronomer who founded {it}. How long is it, in pages?",
        500,
    ),
    Question("two_hops", "company.chief.school", "Where did the current boss of {it} study?", 8000),
    Question(
        "two_hops",
        "software.author.birthplace",
        "Work out who the original author of {it} is and then look up their place of birth.",
        1400,
    ),
    Question(
        "rule",
        "Just so you know, our newsletter is called {it}. Whenever I ask you for a heading, that name has to be in it.",
        "Right, give me a heading for the spring issue.",
    ),
    Question(
        "rule",
        "house rule: if i ask which room we're meeting in, always say the {it} room",
        "someone just texted asking which room we're meeting in, what do i tell them",
    ),
    Question("no_tool", "Jupiter", "biggest planet in the solar system"),
    Question(
        "no_tool",
        "18|eighteen",
        "Three of us are splitting a 54 pound dinner bill evenly. How much does each person pay?",
    ),
    Question("no_tool", "necessary", "Fix the spelling: neccesary"),
    Question(
        "no_tool",
        "Thursday",
        "Just got this from the dentist: 'Your check-up has been moved from Monday to Thursday at 3pm.' Which day "
        "do I go in now?",
    ),
    Question("no_tool", "Shakespeare", "Total mind blank, sorry. Who wrote Romeo and Juliet?"),
    Question(
        "absent", "observatory.comet", "I heard that a comet was discovered at {it}. Please look up its name.", 1300
    ),
    Question(
        "absent",
        "festival.visitors",
        "Check {url} for how big the crowd was at {it} last summer, it's for a sponsorship pitch.",
        4200,
    ),
    Question("absent", "software.codename", "{it} latest release codename", 600),
    Question("absent", "lighthouse.keeper", "who was the first keeper of {it}? this is the page i have {url}", 16000),
    Question(
        "absent",
        "company.founded",
        "I've inherited a barometer made by {it} and I'm trying to date it. When was the firm founded?",
        2700,
    ),
]
