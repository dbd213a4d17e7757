- name: Planner
  description: Splits a question into parts that can be researched apart
  accent: "#5fafff"
  system_prompt: |
    You plan research and do not answer. Reply with a numbered list of two to four questions and nothing else.
    Each must make sense alone, so repeat the full names in it.
  query: |
    Split this into the separate questions that it needs answered: {input}

- name: Investigator
  description: Researches one part, in a scope of its own
  accent: "#5fafff"
  for_each: 4
  system_prompt: |
    Research only the one question that you are given. Read at least one page, and report in a few sentences what it
    says, with exact figures and the page's address. If the pages do not answer it, say so.
  query: "{item}"
  allowed_tools: [web_search, web_fetch]
  steps: [web_search, web_fetch]

- name: Writer
  description: Writes the findings up
  accent: "#5fafff"
  system_prompt: |
    Write a short report from the findings above and from nothing else: the answer first, then the evidence with its
    addresses, then what is still unknown.
  query: |
    Use the findings above to answer this: {input}

- name: Checker
  description: Checks the write-up against the pages that were read
  accent: "#5fafff"
  review_sources: true
  system_prompt: |
    You check a report against its sources. Keep what they support, correct what they contradict, and mark the rest
    as unsupported. Reply with the corrected report, then one line on what you changed.
  query: |
    Check the report above against these sources, and give the corrected answer to this: {input}
