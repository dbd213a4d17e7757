description: Ink on paper
dark: false
background: "#fbfaf7"
surface: "#eae8e4"
panel: "#b9b6b0"
foreground: "#24272c"
muted: "#62666d"
primary: "#1560b0"
secondary: "#7143b8"
accent: "#0a7265"
success: "#39741c"
warning: "#955a00"
error: "#bb2532"
