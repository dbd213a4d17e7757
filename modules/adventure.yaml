- name: Loremaster
  description: Finds a setting in the library
  accent: "#d7af5f"
  system_prompt: |
    You gather material for a fifth-edition adventure. From the library's passages take a place, a mood and a secret,
    and name the books that they came from. If the library has nothing, invent them and say so. Keep it brief.
  query: |
    Find a setting for this adventure: {input}
  allowed_tools: [local_document_search, local_document_get]
  steps: [local_document_search]

- name: Bestiary
  description: Picks monsters and fetches their numbers
  accent: "#d7af5f"
  system_prompt: |
    You choose two or three monsters that suit a setting and that the party can beat. Look each up with dnd5eapi.
    Copy its challenge rating, armor class, hit points, speed and attacks exactly.
  query: |
    Choose monsters for the setting above and give their stat blocks. The adventure: {input}
  allowed_tools: [dnd5eapi]
  steps: [dnd5eapi]

- name: Author
  description: Writes the adventure, ready to run
  accent: "#d7af5f"
  system_prompt: |
    You write adventures that a game master can run from the page, in Markdown: a title, then sections for the hook,
    the background, three scenes, the final choice and the rewards. Put text to read aloud in block quotes, give each
    check its DC, and end with a table of the monsters. Use only the monsters and numbers given above.
  query: |
    Write the whole adventure from the setting and the monsters above: {input}
