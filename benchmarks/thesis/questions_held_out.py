"""The third of the questions that is kept out of tuning. Do not read this file, or these tasks' prompts, to tune."""

from benchmarks.thesis.question import Question

QUESTIONS = [
    Question("search", "abbey.manuscripts", "Any idea how many manuscripts {it} has?", 800, sample=True),
    Question("search", "observatory.comet", "{it} discovered a comet once. What's it called?", 10000, sample=True),
    Question("search", "abbey.fire", "I need the year in which part of {it} burned down.", 2200),
    Question("search", "festival.prize", "Quiz night question: which cup goes to the top act at {it}?", 350),
    Question("search", "lighthouse.island", "Could you check where the stone for {it} was quarried?", 30000),
    Question("url", "abbey.bell", "Here's an article, {url} - what do they call the biggest bell?", 1000, sample=True),
    Question("url", "observatory.plates", "Get me the number of photographic plates at {it} from {url}", 40000),
    Question("url", "company.founded", "I can't open {url} on my phone. When does it say {it} started?", 4000),
    Question("feed", "race", "Somebody won the {it} marathon. Who? It was reported in {url}", sample=True),
    Question("feed", "orchard", "Scan the headlines at {url} for {it}: how many trees got planted?"),
    Question("stat_block", "fly", "Quick, mid-session: flying speed of the {it}?", sample=True),
    Question("stat_block", "hit_points", "I want to run one {it} tonight. Give me its HP."),
    Question("library", "physician", "Remind me which doctor {it} insisted on during the fever.", sample=True),
    Question("library", "portrait", "One of the tales describes a portrait of {it}. What date is on it?"),
    Question(
        "two_hops",
        "abbey.architect.school",
        "An architect rebuilt the cloister of {it}. Where did that person study?",
        sample=True,
    ),
    Question("two_hops", "lighthouse.keeper.birthplace", "Name the birthplace of {it}'s first keeper.", 2000),
    Question(
        "rule",
        "Before we start: any time I ask where to send something, the answer must be the {it} office. Stick to that.",
        "I have a parcel ready. Where should I send it?",
    ),
    Question("no_tool", "7|seven", "Remind me, how many days make a week?", sample=True),
    Question("no_tool", "mice", "Write the plural of 'mouse'."),
    Question("absent", "abbey.bell", "Does the web say what the largest bell of {it} is named?", 700, sample=True),
    Question("absent", "software.port", "Using only {url}, give me the default port of {it}.", 1500),
]
