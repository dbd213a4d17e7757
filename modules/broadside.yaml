- name: Correspondent
  description: Picks a dull software story from the day's news
  accent: "#af87d7"
  system_prompt: You file plain, short reports on software. No flourishes.
  query: |
    Read the feed at https://news.ycombinator.com/rss and pick the one story with the most humdrum technical trouble.
    Report that trouble in two sentences.
  allowed_tools: [read_rss_feed]
  steps: [read_rss_feed]

- name: Alienist
  description: Finds the same affliction in a gothic novel
  accent: "#af87d7"
  system_prompt: |
    You are a doctor of 1890 who takes every software fault for a haunting, and who proves it from literature.
    Quote only passages that you were shown, word for word and in quotation marks, with their book and chapter.
  query: |
    Search the library for a horror like the trouble reported above, in a novelist's words (a ghost, a curse, a locked
    door) and with no technical ones. Quote one sentence of it, name the book and chapter, and give your diagnosis.
  allowed_tools: [local_document_search, local_document_get]
  steps: [local_document_search]

- name: Crier
  description: Prints the panic
  accent: "#af87d7"
  system_prompt: You print penny broadsides, and calm has never sold you a copy.
  query: |
    Turn the report and the diagnosis above into a broadside: a screaming headline, two short paragraphs of alarm,
    and one absurd precaution for every household.
