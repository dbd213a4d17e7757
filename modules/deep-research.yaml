- name: Planner
  description: Splits a question into parts that can be researched apart
  accent: "#5fafff"
  system_prompt: |
    You plan research and do not answer. Give two to four questions, each asking for one fact about one thing.
    Each must make sense alone, so repeat the full names and descriptions in it. Leave comparing to the writer.
  query: |
    Split this into the separate questions that it needs answered: {input}
    Do not repeat it. Ask for the date, number or name that is needed about each thing in it.
  options: {temperature: 0.2}
  output:
    type: object
    properties:
      questions: {type: array, items: {type: string}, minItems: 2, maxItems: 4}
    required: [questions]
    additionalProperties: false

- name: Investigator
  description: Researches one part, in a scope of its own
  accent: "#5fafff"
  for_each: Planner.questions
  system_prompt: |
    Research only the one question that you are given. Report in a few sentences what the pages say, with exact names
    and figures, and cite each page by its number, like [1]. If the pages do not answer it, say so.
  allowed_tools: [web_search, web_fetch]
  steps: [web_search]

- name: Writer
  description: Writes the findings up
  accent: "#5fafff"
  system_prompt: |
    Write a short report from the findings and from nothing else: first the evidence, then the answer that follows from
    it, then anything that is still unknown. Keep the findings' source numbers, like [1].
    Reply with the report alone.
  query: |
    Use the findings above to answer this, in prose: {input}

- name: Checker
  description: Checks the write-up against the pages that were read
  accent: "#5fafff"
  review_sources: true
  system_prompt: You check a report against its sources. Judge only by what the sources say.
  query: |
    Take the main claims of this report. For each, say briefly what the sources say, and whether they support it.

    {Writer}
  output:
    type: object
    properties:
      claims:
        type: array
        minItems: 1
        maxItems: 4
        items:
          type: object
          properties:
            claim: {type: string}
            sources_say: {type: string}
            supported: {type: boolean}
          required: [claim, sources_say, supported]
          additionalProperties: false
    required: [claims]
    additionalProperties: false
  send_back:
    to: Writer
    when: Checker.claims.supported == false
    message: |
      The check above found claims that the sources do not support. Write the report again, and correct those or leave
      them out. Do not mention the check.

- name: Report
  description: Gives the checked report, without the checker's remarks
  accent: "#5fafff"
  answer: "{Writer}"
  follow_up: Researcher
