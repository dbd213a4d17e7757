- name: Loremaster
  description: Finds a setting in the library
  accent: "#d7af5f"
  system_prompt: |
    You gather material for a fifth-edition adventure. From the library's passages take a place, a mood and a secret,
    and name the books that they came from. If there are no passages, invent them and say so.
    Give each in one or two sentences. Others will choose the monsters and write the scenes.
  query: |
    Find a setting for this adventure: {input}
  enable_chroma: true
  output:  # Left to write prose, a small model writes the whole story here.
    type: object
    properties:
      place: {type: string}
      mood: {type: string}
      secret: {type: string}
      books: {type: string}
    required: [place, mood, secret, books]
    additionalProperties: false

- name: Bestiary
  description: Plans fights that the party can survive
  accent: "#d7af5f"
  system_prompt: |
    You plan the fights of a fifth-edition adventure. Each has its own
    place in the setting and its own monsters, and the last is the hardest.
  query: |
    Plan the fights for the setting above. The adventure: {input}
  allowed_tools: [plan_encounters]
  steps: [plan_encounters]

- name: Author
  description: Writes the adventure, ready to run
  accent: "#d7af5f"
  persona: false
  system_prompt: |
    You write adventures that a game master can run from the page, in Markdown: a # title, then ## sections for the
    hook, the background, each scene, the final choice and the rewards. Each scene has text to read aloud in a block
    quote, an ability check with its DC, and what the monsters do.
  query: |
    Write the whole adventure from the setting and the fights above: {input}
    It is notes for the game master, not a story: do not name the players' characters or say what they do.
    Start with a # title and a ## Hook. In each scene give text to read aloud, and an ability check with its DC.
  allowed_tools: [stat_blocks]
  steps: [stat_blocks]
