description: Dark, with teal and amber
dark: true
background: "#15171a"
surface: "#24272c"
panel: "#43484f"
foreground: "#dde1e6"
muted: "#8e96a1"
primary: "#6cb6f5"
secondary: "#b79cf2"
accent: "#4fd1b8"
success: "#9ad06f"
warning: "#f0b95c"
error: "#f5767f"
