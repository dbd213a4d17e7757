"""More questions that the harness may be tuned on, in looser wording. None is in the sample."""

from benchmarks.thesis.question import Question

QUESTIONS = [
    Question("search", "viaduct.opened", "{it} opening year?", 300),
    Question(
        "search",
        "festival.director",
        "Our band would love to play {it} next year. Who's the artistic director there? I'd like to write to them.",
        1800,
    ),
    Question("search", "software.author", "who originally created {it}, the time series database", 7000),
    Question(
        "search",
        "abbey.architect",
        "Get me the name of the architect responsible for the rebuilding work on the cloister at {it}.",
        36000,
    ),
    Question(
        "search",
        "observatory.plates",
        "My brother and I have a bet on how many photographic plates are in the archive at {it}. Can you settle it?",
        900,
    ),
    Question(
        "search",
        "company.founded",
        "What year did {it} go into business? It's for a supplier profile I'm putting together.",
        15000,
    ),
    Question("search", "festival.visitors", "whats the attendance figure for last summer's {it}", 3500),
    Question("url", "festival.director", "{url} - name of the artistic director please", 600),
    Question(
        "url",
        "viaduct.opened",
        "Grandad always wondered when trains first started running over {it}. I found {url} but it goes on forever. "
        "Could you dig out the year?",
        24000,
    ),
    Question("url", "lighthouse.island", "Open {url} and pull out which island supplied the granite.", 40000),
    Question(
        "url", "software.codename", "whats the latest release's codename on {url}? need it for our upgrade ticket", 4500
    ),
    Question(
        "feed",
        "school",
        "We're moving to {it} and I hear a new school has just opened. How many children can it take? "
        "The local paper's feed is {url}",
    ),
    Question("feed", "race", "{url} who was the winner of the marathon in {it}"),
    Question(
        "feed", "orchard", "Go through {url} and give me the number of pear trees that the volunteers put in at {it}."
    ),
    Question(
        "stat_block",
        "language",
        "Our bard wants to talk her way past the {it} instead of fighting. What language would she need to know?",
    ),
    Question("stat_block", "armor", "{it} armor class"),
    Question(
        "stat_block",
        "hit_points",
        "how much damage does it take to drop a {it} from full health? going by its stat block",
    ),
    Question(
        "library",
        "ship",
        "Book club is tomorrow and I've lost my notes. What was the brig called that {it} sailed home on?",
    ),
    Question("library", "horse", "what's {it}'s horse called in the story"),
    Question("library", "physician", "Check my books for the only physician {it} was willing to see."),
    Question(
        "two_hops",
        "festival.director.birthplace",
        "I'm introducing the artistic director of {it} at a dinner and want to mention their roots. "
        "What village were they born in?",
        700,
    ),
    Question("two_hops", "software.author.school", "where did the person who first wrote {it} go to college", 5000),
    Question(
        "two_hops", "lighthouse.keeper.memoir", "The first keeper of {it} wrote a memoir. Find its page count.", 1200
    ),
    Question(
        "rule",
        "Quick thing to remember for later: if I ever ask who should proofread a draft, tell me {it}, nobody else.",
        "ok i think that's enough for today. who should proofread this draft?",
    ),
    Question(
        "rule",
        "Please put the tag {it} in every email subject line I ask you for. Our mail filter depends on it.",
        "I'm emailing the members about Thursday's meeting being cancelled. Suggest a subject line.",
    ),
    Question("no_tool", "60|sixty", "minutes in an hour?"),
    Question(
        "no_tool",
        "gracias",
        "We're off to Madrid on Friday and I don't want to seem rude. How do you say thank you in Spanish?",
    ),
    Question(
        "no_tool",
        "Priya",
        "Here's the rota: Monday is Owen, Tuesday is Priya, Wednesday is Marcus. Tell me who's on for Tuesday.",
    ),
    Question("no_tool", "green", "my kid is asking what colour you get when you mix blue and yellow paint"),
    Question("absent", "observatory.founder", "who set up {it}? can't remember the astronomer's name", 1000),
    Question(
        "absent",
        "viaduct.length",
        "I'm building a scale model of {it}, so I need its length in metres. Is that on {url}?",
        9000,
    ),
    Question("absent", "company.staff", "Find the number of employees at {it}.", 2400),
]
